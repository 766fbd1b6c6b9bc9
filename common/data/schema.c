// The deep copy, comparison and translation of any struct that has a field table.
#include "common/data/schema.h"

static bool has_pointers(const data_schema *schema) {
    for (const data_field *field = schema->fields; field->key != nullptr; field++)
        if (is_indirect_field(field) || is_string_field(field) ||
            (field->type == FIELD_STRUCT && has_pointers(field->schema)))
            return true;
    return false;
}

static void copy_strings(const char **strings, size_t count, memory_arena *arena,
                         name_table *doors) {
    for (size_t i = 0; i < count; i++) {
        if (strings[i] == nullptr) continue;
        if (doors != nullptr &&
            vci_name_table_insert(doors, &arena->allocator, strings[i]) == VC_NONE)
            arena->failed = true;
        strings[i] = vci_arena_copy_string(arena, strings[i]);
    }
}

void vci_deep_copy_struct(const data_schema *schema, void *item, memory_arena *arena,
                          name_table *doors) {
    for (const data_field *field = schema->fields; field->key != nullptr; field++) {
        const size_t length = (size_t)get_field_length(field, item);
        const size_t element_size = get_element_size(field);
        char *elements = get_field_elements(field, item);
        if (is_indirect_field(field)) {
            elements = vci_arena_copy(arena, elements, length, element_size);
            memcpy((char *)item + field->offset, &elements, sizeof elements);
        }
        if (elements == nullptr) continue;
        if (is_string_field(field))
            copy_strings((void *)elements, length, arena,
                         field->type == FIELD_DOOR ? doors : nullptr);
        if (field->type == FIELD_STRUCT && has_pointers(field->schema))
            for (size_t i = 0; i < length; i++)
                vci_deep_copy_struct(field->schema, elements + i * element_size, arena, doors);
    }
}

static bool are_fields_equal(const data_field *field, const char *valid_item, const char *other) {
    if (field->layout == LAYOUT_OPTIONAL &&
        valid_item[field->control_offset] != other[field->control_offset])
        return false;
    const uint64_t length = get_field_length(field, valid_item);
    if (length != get_field_length(field, other)) return false;
    if (length == 0) return true;
    const void *a = get_field_elements(field, valid_item), *b = get_field_elements(field, other);
    if (a == nullptr || b == nullptr) return a == b;
    const size_t element_size = get_element_size(field);
    if (!is_string_field(field) && field->type != FIELD_STRUCT)
        return memcmp(a, b, (size_t)length * element_size) == 0;
    for (size_t i = 0; i < length; i++)
        if (is_string_field(field)
                ? !are_strings_equal(((const char *const *)a)[i], ((const char *const *)b)[i])
                : !vci_are_structs_equal(field->schema, (const char *)a + i * element_size,
                                         (const char *)b + i * element_size))
            return false;
    return true;
}

bool vci_are_structs_equal(const data_schema *schema, const void *valid_item, const void *other) {
    for (const data_field *field = schema->fields; field->key != nullptr; field++)
        if (!are_fields_equal(field, valid_item, other)) return false;
    return true;
}

void vci_translate_struct(const data_schema *schema, void *item, const float offset[3]) {
    for (const data_field *field = schema->fields; field->key != nullptr; field++) {
        void *elements = get_field_elements(field, item);
        const size_t length = elements != nullptr ? (size_t)get_field_length(field, item) : 0;
        if (field->type == FIELD_COORDINATE)
            for (size_t i = 0; i < length; i++) ((float *)elements)[i] += offset[i % 3];
        if (field->type == FIELD_STRUCT)
            for (size_t i = 0; i < length; i++)
                vci_translate_struct(field->schema, (char *)elements + i * field->schema->size,
                                     offset);
    }
}
