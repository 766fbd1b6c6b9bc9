// The binary encoding of numbers, strings, arrays, and structs that have a field table.
#include "level/formats/vcb/serializer.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied without conversion");

// No element is more than this many times as large in memory as in the stream, so a corrupt count
// cannot cause a large allocation.
constexpr size_t MAX_EXPANSION_FACTOR = 4;

// A field table has at most this many fields.
constexpr uint32_t MAX_FIELD_COUNT = 32;

void vci_serializer_fail(vcb_serializer *stream, vc_status status, const char *format, ...) {
    if (stream->status != VC_OK) return;
    va_list arguments;
    va_start(arguments, format);
    stream->status = vci_set_error_v(stream->error, status, format, arguments);
    va_end(arguments);
}

// Returns whether `size` more bytes can be read or written, and nothing has failed.
static bool require_bytes(vcb_serializer *stream, uint64_t size) {
    if (is_reading(stream) && size > (size_t)(stream->end - stream->cursor))
        vci_serializer_fail(stream, VC_ERROR_DATA, "a count is larger than the remaining %zu bytes",
                            (size_t)(stream->end - stream->cursor));
    if (!is_reading(stream) && size > VCB_MAX_BODY_SIZE - stream->output->count)
        vci_serializer_fail(stream, VC_ERROR_LIMIT, "the level is larger than the limit of %u GiB",
                            VCB_MAX_BODY_SIZE >> 30);
    return stream->status == VC_OK;
}

void vci_serialize_bytes(vcb_serializer *stream, const void *bytes, size_t size) {
    if (!require_bytes(stream, size) || size == 0) return;
    vcb_buffer *output = stream->output;
    if (is_reading(stream)) {
        memcpy((void *)bytes, stream->cursor, size);
        stream->cursor += size;
    } else if (ARRAY_RESERVE(stream->allocator, *output, output->count + size)) {
        memcpy(output->items + output->count, bytes, size);
        output->count += (uint32_t)size;
    } else {
        stream->status = vci_set_memory_error(stream->error);
    }
}

bool vci_serialize_condition(vcb_serializer *stream, bool value) {
    uint8_t byte = value;
    SERIALIZE_PLAIN(stream, byte);
    if (byte > 1) vci_serializer_fail(stream, VC_ERROR_DATA, "a bool is %u, expected 0 or 1", byte);
    return byte == 1 && stream->status == VC_OK;
}

void vci_serialize_bool(vcb_serializer *stream, const bool *value) {
    const bool stored_value = vci_serialize_condition(stream, *value);
    if (is_reading(stream)) *(bool *)value = stored_value;
}

const void *vci_prepare_array(vcb_serializer *stream, const void *pointer, uint64_t count,
                              size_t size) {
    const void *elements = nullptr;
    if (!require_bytes(stream, count * ((size + MAX_EXPANSION_FACTOR - 1) / MAX_EXPANSION_FACTOR)))
        return nullptr;
    if (is_reading(stream) && count > 0) {
        elements = vci_arena_allocate(stream->arena, count, size);
        memcpy((void *)pointer, &elements, sizeof elements);
        if (elements == nullptr) stream->status = vci_set_memory_error(stream->error);
    } else {
        memcpy(&elements, pointer, sizeof elements);
        if (elements == nullptr && count > 0)
            vci_serializer_fail(stream, VC_ERROR_DATA, "an array is NULL, but its length is %.0f",
                                (double)count);
    }
    return elements;
}

void vci_serialize_plain_array(vcb_serializer *stream, const void *pointer, uint64_t count,
                               size_t size) {
    if (require_bytes(stream, count * size))
        vci_serialize_bytes(stream, vci_prepare_array(stream, pointer, count, size), count * size);
}

void vci_serialize_string(vcb_serializer *stream, const char *const *string) {
    // The size includes the terminator, and is 0 for nullptr.
    uint32_t size = *string != nullptr ? (uint32_t)strnlen(*string, VCB_MAX_BODY_SIZE) + 1 : 0;
    SERIALIZE_PLAIN(stream, size);
    vci_serialize_plain_array(stream, string, size, 1);
    if (size > 0 && stream->status == VC_OK && memchr(*string, 0, size) != *string + size - 1)
        vci_serializer_fail(stream, VC_ERROR_DATA,
                            "a string's terminator is not the last of its %u bytes", size);
}

static bool is_numeric_field(const data_field *field) {
    return field->type != FIELD_BOOL && field->type != FIELD_STRUCT && !is_string_field(field);
}

// One bool of a struct, or consecutive numeric fields, which are copied together.
typedef struct field_span {
    size_t offset, size;
    bool is_bool;
} field_span;

// Returns the number of `spans` of a struct that has only inline numbers and bools, or else 0.
static uint32_t find_spans(const data_schema *schema, field_span spans[MAX_FIELD_COUNT]) {
    uint32_t count = 0;
    for (const data_field *field = schema->fields; field->key != nullptr; field++) {
        const bool is_bool = field->type == FIELD_BOOL && field->layout == LAYOUT_SINGLE;
        const bool is_inline =
            field->layout == LAYOUT_SINGLE || field->layout == LAYOUT_INLINE_ARRAY;
        if (!is_bool && !(is_inline && is_numeric_field(field))) return 0;
        const size_t size =
            get_element_size(field) * (field->layout == LAYOUT_SINGLE ? 1 : field->width);
        if (count > 0 && !is_bool && !spans[count - 1].is_bool &&
            spans[count - 1].offset + spans[count - 1].size == field->offset)
            spans[count - 1].size += size;
        else spans[count++] = (field_span){field->offset, size, is_bool};
    }
    return count;
}

static void serialize_structs(vcb_serializer *stream, const data_schema *schema, const char *items,
                              size_t count) {
    field_span spans[MAX_FIELD_COUNT];
    const uint32_t span_count = find_spans(schema, spans);
    if (span_count == 1 && !spans[0].is_bool && spans[0].size == schema->size) {
        vci_serialize_bytes(stream, items, count * schema->size);
        return;
    }
    for (; count > 0 && stream->status == VC_OK; count--, items += schema->size) {
        if (span_count == 0) vci_serialize_struct(stream, schema, items);
        for (const field_span *span = spans; span < spans + span_count; span++)
            if (span->is_bool) vci_serialize_bool(stream, (const bool *)(items + span->offset));
            else vci_serialize_bytes(stream, items + span->offset, span->size);
    }
}

void vci_serialize_field(vcb_serializer *stream, const data_field *field, const void *item) {
    const void *elements = (const char *)item + field->offset;
    if (field->layout == LAYOUT_OPTIONAL)
        vci_serialize_bool(stream, (const bool *)item + field->control_offset);
    else if (field->layout == LAYOUT_COUNTED_ARRAY)
        SERIALIZE_PLAIN(stream, *get_field_count(field, item));
    else if (is_indirect_field(field) &&
             !vci_serialize_condition(stream, get_field_elements(field, item) != nullptr))
        return;
    const uint64_t length = get_field_length(field, item);
    const size_t element_size = get_element_size(field);
    if (is_indirect_field(field))
        elements = vci_prepare_array(stream, elements, length, element_size);
    if (stream->status != VC_OK) return;
    if (is_numeric_field(field)) vci_serialize_bytes(stream, elements, length * element_size);
    else if (field->type == FIELD_STRUCT)
        serialize_structs(stream, field->schema, elements, length);
    for (size_t i = 0; field->type == FIELD_BOOL && i < length; i++)
        vci_serialize_bool(stream, (const bool *)elements + i);
    for (size_t i = 0; is_string_field(field) && i < length && stream->status == VC_OK; i++) {
        const char *const *string = (const char *const *)elements + i;
        vci_serialize_string(stream, string);
        if (*string == nullptr && is_indirect_field(field))
            vci_serializer_fail(stream, VC_ERROR_DATA, "%s[%zu] is NULL", field->key, i);
    }
}

void vci_serialize_struct(vcb_serializer *stream, const data_schema *schema, const void *item) {
    for (const data_field *field = schema->fields; field->key != nullptr; field++)
        vci_serialize_field(stream, field, item);
}
