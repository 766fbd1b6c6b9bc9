// The tree of records in an FBX file, which is the same for the binary and the text encoding.
#ifndef LEVEL_FORMATS_MESH_FBX_RECORDS_H
#define LEVEL_FORMATS_MESH_FBX_RECORDS_H

#include "level/io/files.h"

#include <locale.h>

typedef enum fbx_value_type : uint8_t {
    FBX_NUMBER,
    FBX_STRING,
    FBX_TEXT_ARRAY,
    FBX_BINARY_ARRAY,
} fbx_value_type;

typedef struct fbx_value {
    fbx_value_type type;
    char element_type;  // Of a binary array: its type code.
    bool is_compressed; // Of a binary array.
    union {
        struct {
            double number;
            uint64_t id; // The same number, with all its bits if it is an integer.
        };
        const char *string;
        struct {
            const char *bytes; // In the file; decoded on demand.
            uint32_t byte_count, element_count;
        };
    };
} fbx_value;

typedef struct fbx_record {
    const char *name;
    const fbx_value *values;
    uint32_t value_count;
    const struct fbx_record *first_child, *next;
} fbx_record;

// Set the first four members, and leave the rest zero.
typedef struct fbx_document {
    const file_buffer *file;
    memory_arena *arena;
    vc_error *error;
    locale_t c_locale;
    fbx_record root;
    uint64_t decoded_element_count;
} fbx_document;

typedef DYNAMIC_ARRAY(double) fbx_array;

vc_status vci_parse_fbx_records(fbx_document *document);
// Decodes the array of the child `name` into `array`, which is emptied if there is none. The array
// grows with the allocator of the document's arena.
vc_status vci_decode_fbx_array(fbx_document *document, const fbx_record *record, const char *name,
                               fbx_array *array);

// These accept a null `record`. A missing value gives "", 0 or `fallback`.
const fbx_record *vci_find_fbx_child(const fbx_record *record, const char *name);
const char *vci_get_fbx_string(const fbx_record *record, uint32_t index);
uint64_t vci_get_fbx_id(const fbx_record *record, uint32_t index);
double vci_get_fbx_number(const fbx_record *record, uint32_t index, double fallback);

static inline const fbx_record *get_first_fbx_child(const fbx_record *record) {
    return record ? record->first_child : nullptr;
}

#endif
