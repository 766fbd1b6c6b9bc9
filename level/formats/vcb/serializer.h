// A bidirectional binary serializer: the same calls write a value or read it, so that the two
// directions cannot disagree. Writing does not modify its arguments. Reading fills in zeroed memory
// through the same const pointers. After the first failure, every call does nothing.
#ifndef LEVEL_FORMATS_VCB_SERIALIZER_H
#define LEVEL_FORMATS_VCB_SERIALIZER_H

#include "common/base/message.h"
#include "common/data/schema.h"
#include "level/formats/vcb/codec.h"

typedef struct vcb_serializer {
    // For reading. `arena` receives the arrays and strings, and is nullptr when writing.
    memory_arena *arena;
    const char *cursor, *end; // The unread bytes.
    // For writing.
    const vc_allocator *allocator;
    vcb_buffer *output;

    uint32_t version; // Of the .vcb format.
    vc_status status; // The first failure.
    vc_error *error;
} vcb_serializer;

static inline bool is_reading(const vcb_serializer *stream) { return stream->arena != nullptr; }

// Records a failure, unless there is an earlier one.
PRINTF_FORMAT(3, 4)
void vci_serializer_fail(vcb_serializer *stream, vc_status status, const char *format, ...);

void vci_serialize_bytes(vcb_serializer *stream, const void *bytes, size_t size);

// Serializes an lvalue that has no pointer, bool or padding.
#define SERIALIZE_PLAIN(stream, value) vci_serialize_bytes(stream, &(value), sizeof(value))

// Writes `value` as a byte, or ignores it and reads one. Returns the value that is in the stream.
bool vci_serialize_condition(vcb_serializer *stream, bool value);
void vci_serialize_bool(vcb_serializer *stream, const bool *value);
// `*string` may be nullptr.
void vci_serialize_string(vcb_serializer *stream, const char *const *string);

// `pointer` is the address of a pointer to `count` elements of `size` bytes. When reading,
// allocates them. Returns the elements, or nullptr after a failure.
const void *vci_prepare_array(vcb_serializer *stream, const void *pointer, uint64_t count,
                              size_t size);

// As vci_prepare_array, and also serializes the elements, which have no pointer, bool or padding.
void vci_serialize_plain_array(vcb_serializer *stream, const void *pointer, uint64_t count,
                               size_t size);

// Serializes `count`, prepares the array `items`, and starts a loop over it with the index `i`.
#define SERIALIZE_EACH(stream, items, count)                                                       \
    SERIALIZE_PLAIN(stream, count);                                                                \
    vci_prepare_array(stream, &(items), count, sizeof *(items));                                   \
    for (uint32_t i = 0; i < (count) && (stream)->status == VC_OK; i++)

// Serializes one field, or each field in turn, of the struct `item`.
void vci_serialize_field(vcb_serializer *stream, const data_field *field, const void *item);
void vci_serialize_struct(vcb_serializer *stream, const data_schema *schema, const void *item);

#endif
