// Field tables that describe C structs. One table drives every operation on its struct: the deep
// copy, comparison and translation here, and the JSON and .vcb formats in level/formats.
#ifndef COMMON_DATA_SCHEMA_H
#define COMMON_DATA_SCHEMA_H

#include "common/base/name_table.h"

// The type of one element of a field.
typedef enum field_type : uint8_t {
    FIELD_BOOL,
    FIELD_FLAG, // The bit `flag_mask` of a uint32_t.
    FIELD_STRING,
    FIELD_DOOR, // A string that names a door.
    FIELD_UINT8,
    FIELD_INT32,
    FIELD_UINT32,
    FIELD_FLOAT,
    FIELD_COORDINATE, // A float of a world position: x, y and z in turn.
    FIELD_DOUBLE,
    FIELD_ENUM,     // A uint32_t index in `choices`.
    FIELD_ENUM_SET, // A uint32_t with a bit for each index in `choices`.
    FIELD_STRUCT,   // A struct that `schema` describes.
    FIELD_CUSTOM,   // A JSON key with no storage, which is left to the JSON hooks.
} field_type;

// How the elements of a field are stored. The member at `offset` is:
typedef enum field_layout : uint8_t {
    LAYOUT_SINGLE,        // one element;
    LAYOUT_OPTIONAL,      // one element, which is in use if the bool at `control_offset` is true;
    LAYOUT_INLINE_ARRAY,  // `width` elements;
    LAYOUT_FIXED_POINTER, // nullptr, or a pointer to `width` elements;
    LAYOUT_COUNTED_ARRAY, // a pointer to `width` elements times the uint32_t at `control_offset`;
    LAYOUT_DERIVED_ARRAY, // nullptr, or a pointer to get_length(that uint32_t) elements.
} field_layout;

// Whether a field's key appears in JSON.
typedef enum key_presence : uint8_t {
    KEY_OMITTED_IF_ZERO,
    KEY_ALWAYS_WRITTEN,
    KEY_REQUIRED, // Always written, and an error if it is missing.
} key_presence;

typedef struct data_field {
    const char *key; // In JSON.
    field_type type;
    field_layout layout;
    key_presence presence;
    size_t offset, control_offset; // In bytes, from the start of the struct.
    uint32_t width, flag_mask;
    uint64_t (*get_length)(uint32_t count);
    const char *const *choices; // Ends with nullptr. An empty string is not a valid choice.
    const struct data_schema *schema;
    const struct json_hooks *json_hooks; // For a FIELD_STRUCT in a table of the JSON format.
} data_field;

typedef struct data_schema {
    const char *noun; // What messages call one such struct.
    size_t size;
    const data_field *fields; // At most 32, and then one whose key is nullptr.
} data_schema;

// Initializers for the layout of `member` in the struct type `owner`.
#define MEMBER(owner, member) .offset = offsetof(owner, member)
#define OPTIONAL_MEMBER(owner, member, is_set)                                                     \
    .layout = LAYOUT_OPTIONAL, MEMBER(owner, member), .control_offset = offsetof(owner, is_set)
#define INLINE_ARRAY(owner, member, length)                                                        \
    .layout = LAYOUT_INLINE_ARRAY, MEMBER(owner, member), .width = (length)
#define FIXED_POINTER(owner, member, length)                                                       \
    .layout = LAYOUT_FIXED_POINTER, MEMBER(owner, member), .width = (length)
#define COUNTED_ARRAY(owner, member, count, item_width)                                            \
    .layout = LAYOUT_COUNTED_ARRAY, MEMBER(owner, member),                                         \
    .control_offset = offsetof(owner, count), .width = (item_width)
#define DERIVED_ARRAY(owner, member, count, length_function)                                       \
    .layout = LAYOUT_DERIVED_ARRAY, MEMBER(owner, member),                                         \
    .control_offset = offsetof(owner, count), .get_length = (length_function)

// The two fields, "min" and "max", of a vc_box.
#define BOX_CORNER_FIELD(owner, member, corner, box_presence)                                      \
    {#corner, FIELD_COORDINATE, INLINE_ARRAY(owner, member.corner, 3), .presence = (box_presence)}
#define BOX_FIELDS(owner, member, box_presence)                                                    \
    BOX_CORNER_FIELD(owner, member, min, box_presence),                                            \
        BOX_CORNER_FIELD(owner, member, max, box_presence)

static inline bool is_string_field(const data_field *field) {
    return field->type == FIELD_STRING || field->type == FIELD_DOOR;
}

// Returns whether the member is a pointer to the elements.
static inline bool is_indirect_field(const data_field *field) {
    return field->layout >= LAYOUT_FIXED_POINTER;
}

static inline size_t get_element_size(const data_field *field) {
    switch (field->type) {
    case FIELD_BOOL: return sizeof(bool);
    case FIELD_STRING:
    case FIELD_DOOR: return sizeof(char *);
    case FIELD_UINT8: return sizeof(uint8_t);
    case FIELD_DOUBLE: return sizeof(double);
    case FIELD_STRUCT: return field->schema->size;
    case FIELD_CUSTOM: return 0;
    default: return sizeof(uint32_t);
    }
}

// Returns the address of the count of a counted or derived array in the struct `item`.
static inline uint32_t *get_field_count(const data_field *field, const void *item) {
    return (void *)((char *)item + field->control_offset);
}

// Returns the address of the first element of `field` in the struct `item`, or nullptr.
static inline char *get_field_elements(const data_field *field, const void *item) {
    char *elements = (char *)item + field->offset;
    if (is_indirect_field(field)) memcpy(&elements, elements, sizeof(char *));
    return elements;
}

// Returns how many elements `field` has in the struct `item`, if its pointer is not null.
static inline uint64_t get_field_length(const data_field *field, const void *item) {
    switch (field->layout) {
    case LAYOUT_INLINE_ARRAY:
    case LAYOUT_FIXED_POINTER: return field->width;
    case LAYOUT_COUNTED_ARRAY: return (uint64_t)*get_field_count(field, item) * field->width;
    case LAYOUT_DERIVED_ARRAY: return field->get_length(*get_field_count(field, item));
    default: return 1;
    }
}

// Turns `item`, a shallow copy of a valid struct, into a deep copy in `arena`, and adds the doors
// that it names to `doors`, which may be nullptr. An allocation failure sets `arena->failed`.
void vci_deep_copy_struct(const data_schema *schema, void *item, memory_arena *arena,
                          name_table *doors);

// Compares numbers bit by bit, and strings by content. `other` need not be valid.
bool vci_are_structs_equal(const data_schema *schema, const void *valid_item, const void *other);

// Adds `offset` to each world position of `item`, which must be a deep copy.
void vci_translate_struct(const data_schema *schema, void *item, const float offset[3]);

// Either string may be nullptr.
static inline bool are_strings_equal(const char *a, const char *b) {
    return a != nullptr && b != nullptr ? strcmp(a, b) == 0 : a == b;
}

#endif
