// Converts JSON values to structs, by their field tables.
#include "common/base/ascii.h"
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "level/formats/json/schema.h"

// The smallest double that rounds to an infinite float.
constexpr double FLOAT_OVERFLOW_THRESHOLD = 0x1.ffffffp127;

// The first comparison is a shortcut: most keys differ in their first letter.
static bool matches_key(const char *actual, const char *key) {
    return (actual[0] | ' ') == (key[0] | ' ') && ascii_strcasecmp(actual, key) == 0;
}

json_t *vci_json_find_member(json_t *object, const char *key) {
    for (void *member = json_object_iter(object); member != nullptr;
         member = json_object_iter_next(object, member))
        if (matches_key(json_object_iter_key(member), key) &&
            !json_is_null(json_object_iter_value(member)))
            return json_object_iter_value(member);
    return nullptr;
}

static vc_status set_type_error(const json_reader *reader, const char *expected,
                                const json_t *value) {
    static const char *const TYPE_NAMES[] = {[JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array",
                                             [JSON_INTEGER] = "a number", [JSON_REAL] = "a number",
                                             [JSON_TRUE] = "true",        [JSON_FALSE] = "false",
                                             [JSON_NULL] = "null"};
    if (json_is_string(value))
        return vci_set_error(reader->error, VC_ERROR_DATA, "expected %s, not the string \"%.60s\"",
                             expected, json_string_value(value));
    return vci_set_error(reader->error, VC_ERROR_DATA, "expected %s, not %s", expected,
                         TYPE_NAMES[json_typeof(value)]);
}

static bool is_float_type(field_type type) {
    return type == FIELD_FLOAT || type == FIELD_COORDINATE;
}

static vc_status read_number(const json_reader *reader, field_type type, const json_t *value,
                             void *element) {
    if (!json_is_number(value)) return set_type_error(reader, "a number", value);
    const double number = json_number_value(value);
    if (type == FIELD_DOUBLE) {
        *(double *)element = number;
        return VC_OK;
    }
    if (is_float_type(type)) {
        if (fabs(number) >= FLOAT_OVERFLOW_THRESHOLD)
            return vci_set_error(reader->error, VC_ERROR_BOUNDS, "%g is too large for a float",
                                 number);
        *(float *)element = (float)(fabs(number) > FLT_MAX ? copysign(FLT_MAX, number) : number);
        return VC_OK;
    }
    const double min = type == FIELD_INT32 ? INT32_MIN : 0;
    const double max = type == FIELD_UINT8   ? UINT8_MAX
                       : type == FIELD_INT32 ? INT32_MAX
                                             : (double)UINT32_MAX;
    if (number < min || number > max || number != floor(number))
        return vci_set_error(reader->error, VC_ERROR_DATA,
                             "expected an integer from %.0f to %.0f, not %.15g", min, max, number);
    if (type == FIELD_UINT8) *(uint8_t *)element = (uint8_t)number;
    else *(uint32_t *)element = (uint32_t)(int64_t)number;
    return VC_OK;
}

static vc_status read_enum(const json_reader *reader, const data_field *field, const json_t *value,
                           uint32_t *index) {
    if (!json_is_string(value)) return set_type_error(reader, "a string", value);
    char choices[128] = "";
    for (*index = 0; field->choices[*index] != nullptr; ++*index) {
        const char *choice = field->choices[*index];
        if (choice[0] == 0) continue;
        if (ascii_strcasecmp(choice, json_string_value(value)) == 0) return VC_OK;
        vci_append_format(choices, sizeof choices, "%s\"%s\"", choices[0] ? ", " : "", choice);
    }
    return vci_set_error(reader->error, VC_ERROR_UNKNOWN, "\"%.60s\" is none of %s",
                         json_string_value(value), choices);
}

static vc_status read_element(const json_reader *reader, const data_field *field, json_t *value,
                              void *element) {
    switch (field->type) {
    case FIELD_BOOL:
    case FIELD_FLAG:
        if (!json_is_boolean(value)) return set_type_error(reader, "true or false", value);
        if (field->type == FIELD_BOOL) *(bool *)element = json_is_true(value);
        else if (json_is_true(value)) *(uint32_t *)element |= field->flag_mask;
        return VC_OK;
    case FIELD_STRING:
    case FIELD_DOOR:
        if (!json_is_string(value)) return set_type_error(reader, "a string", value);
        *(char **)element = vci_arena_copy_string(reader->arena, json_string_value(value));
        return *(char **)element != nullptr ? VC_OK : vci_set_memory_error(reader->error);
    case FIELD_ENUM: return read_enum(reader, field, value, element);
    case FIELD_ENUM_SET:
        if (!json_is_array(value)) return set_type_error(reader, "an array", value);
        for (size_t i = 0; i < json_array_size(value); i++) {
            uint32_t index = 0;
            RETURN_IF_ERROR(read_enum(reader, field, json_array_get(value, i), &index));
            *(uint32_t *)element |= 1U << index;
        }
        return VC_OK;
    case FIELD_STRUCT:
        return vci_json_read_struct(reader, field->schema, field->json_hooks, value, element);
    case FIELD_CUSTOM: return VC_OK;
    default: return read_number(reader, field->type, value, element);
    }
}

// Prefixes the error message with the `index` of `value` in its array, and its name if it has one.
static vc_status add_element_context(const json_reader *reader, vc_status status,
                                     const data_field *field, json_t *value, size_t index) {
    if (field->type != FIELD_STRUCT)
        return vci_add_error_context(reader->error, status, "\"%s\", item %zu", field->key, index);
    const char *noun = field->schema->noun;
    const char *name = json_string_value(vci_json_find_member(value, "name"));
    if (name == nullptr) return vci_add_error_context(reader->error, status, "%s %zu", noun, index);
    return vci_add_error_context(reader->error, status, "%s %zu \"%.80s\"", noun, index, name);
}

// A float array of variable length is either flat, or has an array of three numbers for each point.
static bool is_array_of_points(const data_field *field, const json_t *array) {
    return is_float_type(field->type) &&
           (field->layout == LAYOUT_COUNTED_ARRAY || field->layout == LAYOUT_DERIVED_ARRAY) &&
           json_is_array(json_array_get(array, 0));
}

static size_t count_elements(const data_field *field, const json_t *array) {
    return json_array_size(array) * (is_array_of_points(field, array) ? 3 : 1);
}

static vc_status read_elements(const json_reader *reader, const data_field *field,
                               const json_t *array, char *elements) {
    static const data_field POINT = {"point", FIELD_FLOAT, LAYOUT_INLINE_ARRAY, .width = 3};
    const bool has_points = is_array_of_points(field, array);
    const size_t stride = get_element_size(field) * (has_points ? 3 : 1);
    const size_t count = json_array_size(array);
    for (size_t i = 0; i < count; i++, elements += stride) {
        json_t *value = json_array_get(array, i);
        const vc_status status = has_points ? vci_json_read_field(reader, &POINT, value, elements)
                                            : read_element(reader, field, value, elements);
        if (status != VC_OK) return add_element_context(reader, status, field, value, i);
    }
    return VC_OK;
}

// Sets `*length` to the element count of `array`, and validates it. That of a derived array is
// validated later, when the whole struct has been read.
static vc_status get_array_length(const json_reader *reader, const data_field *field,
                                  const json_t *array, size_t *length) {
    if (!json_is_array(array)) return set_type_error(reader, "an array", array);
    *length = count_elements(field, array);
    if (field->layout == LAYOUT_DERIVED_ARRAY) return VC_OK;
    if (field->layout != LAYOUT_COUNTED_ARRAY && *length != field->width)
        return vci_set_error(reader->error, VC_ERROR_DATA, "expected %u %s, not %zu", field->width,
                             is_string_field(field) ? "names" : "numbers", *length);
    if (*length % field->width != 0)
        return vci_set_error(reader->error, VC_ERROR_DATA,
                             "it has %zu numbers, which is not a multiple of %u", *length,
                             field->width);
    return VC_OK;
}

vc_status vci_json_read_field(const json_reader *reader, const data_field *field, json_t *value,
                              void *item) {
    char *member = (char *)item + field->offset;
    size_t length = 0;
    if (field->layout == LAYOUT_OPTIONAL) ((bool *)item)[field->control_offset] = true;
    const vc_status status = field->layout == LAYOUT_SINGLE || field->layout == LAYOUT_OPTIONAL
                                 ? read_element(reader, field, value, member)
                                 : get_array_length(reader, field, value, &length);
    if (status != VC_OK) return vci_add_error_context(reader->error, status, "\"%s\"", field->key);
    if (length == 0) return VC_OK;
    // A struct is many times the size of a number, so check the types before allocating.
    for (size_t i = 0; field->type == FIELD_STRUCT && i < length; i++)
        if (!json_is_object(json_array_get(value, i)))
            return add_element_context(
                reader, set_type_error(reader, "an object", json_array_get(value, i)), field,
                nullptr, i);
    char *elements = member;
    if (is_indirect_field(field)) {
        elements = vci_arena_allocate(reader->arena, length, get_element_size(field));
        if (elements == nullptr) return vci_set_memory_error(reader->error);
        memcpy(member, &elements, sizeof elements);
    }
    if (field->layout == LAYOUT_COUNTED_ARRAY)
        *get_field_count(field, item) = (uint32_t)(length / field->width);
    return read_elements(reader, field, value, elements);
}

static vc_status find_field(const data_schema *schema, const char *key, const data_field **result,
                            vc_error *error) {
    for (*result = schema->fields; (*result)->key != nullptr; ++*result)
        if (matches_key(key, (*result)->key)) return VC_OK;
    name_suggestion suggestion = {.unknown_name = key};
    for (const data_field *field = schema->fields; field->key != nullptr; field++)
        vci_add_name_candidate(&suggestion, field->key);
    return vci_set_unknown_name_error(error, "key", &suggestion);
}

// Requires the derived array `field` of `object` to be empty, or as long as its count implies.
static vc_status validate_derived_length(const data_schema *schema, const data_field *field,
                                         json_t *object, const void *item, vc_error *error) {
    const size_t length = count_elements(field, vci_json_find_member(object, field->key));
    if (length == 0 || length == get_field_length(field, item)) return VC_OK;
    const data_field *count_field = schema->fields;
    while (count_field->offset != field->control_offset &&
           count_field->control_offset != field->control_offset)
        count_field++;
    return vci_set_error(error, VC_ERROR_DATA, "\"%s\": expected %.0f numbers for %u %s, not %zu",
                         field->key, (double)get_field_length(field, item),
                         *get_field_count(field, item), count_field->key, length);
}

vc_status vci_json_read_struct(const json_reader *reader, const data_schema *schema,
                               const json_hooks *hooks, json_t *object, void *item) {
    if (!json_is_object(object)) return set_type_error(reader, "an object", object);
    uint32_t present_mask = 0; // A bit for each field that has been read.
    const char *key = nullptr;
    json_t *value = nullptr;
    json_object_foreach(object, key, value) {
        const data_field *field = nullptr;
        RETURN_IF_ERROR(find_field(schema, key, &field, reader->error));
        if (json_is_null(value)) continue;
        const uint32_t bit = 1U << (field - schema->fields);
        if (present_mask & bit)
            return vci_set_error(reader->error, VC_ERROR_DATA, "\"%s\" is given twice", field->key);
        present_mask |= bit;
        RETURN_IF_ERROR(vci_json_read_field(reader, field, value, item));
    }
    for (const data_field *field = schema->fields; field->key; field++, present_mask >>= 1) {
        if (field->presence == KEY_REQUIRED && !(present_mask & 1))
            return vci_set_error(reader->error, VC_ERROR_DATA, "\"%s\" is missing", field->key);
        if (field->layout == LAYOUT_DERIVED_ARRAY)
            RETURN_IF_ERROR(validate_derived_length(schema, field, object, item, reader->error));
    }
    return hooks != nullptr && hooks->after_read != nullptr
               ? hooks->after_read(reader, object, item)
               : VC_OK;
}

vc_status vci_json_validate_box(json_t *object, const vc_box *box, bool *has_box, vc_error *error) {
    *has_box = vci_json_find_member(object, "min") != nullptr;
    if (*has_box != (vci_json_find_member(object, "max") != nullptr))
        return vci_set_error(error, VC_ERROR_DATA, "\"%s\" is missing", *has_box ? "max" : "min");
    return *has_box ? vci_validate_aabb(box, error) : VC_OK;
}
