// Reading and writing JSON objects as the C structs that a field table describes.
#ifndef LEVEL_FORMATS_JSON_SCHEMA_H
#define LEVEL_FORMATS_JSON_SCHEMA_H

#include "common/data/schema.h"

#include <jansson.h>

typedef struct json_reader {
    memory_arena *arena; // Receives the strings and arrays that are read.
    vc_error *error;
} json_reader;

// What a struct needs beyond its field table. Either function may be nullptr.
typedef struct json_hooks {
    // Validates and completes `item`, whose fields were read from `object`.
    vc_status (*after_read)(const json_reader *reader, json_t *object, void *item);
    // Adjusts `object`, which has the fields of `item`. Returns false if allocation fails.
    bool (*after_write)(const void *item, json_t *object);
} json_hooks;

// Returns VC_ERROR_LIMIT if parsing the `size` bytes of `text` would take too much memory.
vc_status vci_json_check_size(const char *text, size_t size, vc_error *error);

// Parses `text`, after any byte order mark. The caller owns `*value`. An error message gives the
// column, and the line unless `is_single_line`.
vc_status vci_json_parse(const char *text, size_t size, bool is_single_line, json_t **value,
                         vc_error *error);

// Returns the value of `key`, in any letter case, or nullptr if it is absent or null.
json_t *vci_json_find_member(json_t *object, const char *key);

// Reads `object` into `item`, which is zero or holds defaults. `hooks` may be nullptr.
vc_status vci_json_read_struct(const json_reader *reader, const data_schema *schema,
                               const json_hooks *hooks, json_t *object, void *item);
// Reads `value` into one `field` of `item`.
vc_status vci_json_read_field(const json_reader *reader, const data_field *field, json_t *value,
                              void *item);
// Requires `object` to have both "min" and "max", which were read into a valid `box`, or neither.
vc_status vci_json_validate_box(json_t *object, const vc_box *box, bool *has_box, vc_error *error);

// Returns a new object, or nullptr if allocation fails, a number is not finite or a required string
// is null. `hooks` may be nullptr.
json_t *vci_json_write_struct(const data_schema *schema, const json_hooks *hooks, const void *item);

static inline void remove_box_keys(json_t *object) {
    json_object_del(object, "min");
    json_object_del(object, "max");
}

#endif
