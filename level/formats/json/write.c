// Converts structs to JSON values, by their field tables. Each function returns a new reference, or
// nullptr on failure.
#include "level/formats/json/json_string.h"
#include "level/formats/json/schema.h"

#include <math.h>

// Appends `element` to `array`, and returns `array`. Takes ownership of both references.
static json_t *append_element(json_t *array, json_t *element) {
    if (json_array_append_new(array, element) == 0) return array;
    json_decref(array);
    return nullptr;
}

static json_t *write_enum_set(const data_field *field, uint32_t mask) {
    json_t *array = json_array();
    for (uint32_t i = 0; field->choices[i] != nullptr; i++)
        if (mask >> i & 1) array = append_element(array, json_string(field->choices[i]));
    return array;
}

static json_t *write_enum(const data_field *field, uint32_t index) {
    for (uint32_t i = 0; field->choices[i] != nullptr; i++)
        if (i == index) return json_string(field->choices[i]);
    return nullptr;
}

// Writes a short decimal if that is the same float: 2 and 0.1, not 2.0 and 0.100000001.
static json_t *write_float(float number) {
    // Four digits after the point and five before it are the nine that are printed.
    constexpr double FRACTION_SCALE = 1e4;
    constexpr double MAGNITUDE_LIMIT = 1e5;
    const double rounded = rint(number * FRACTION_SCALE) / FRACTION_SCALE;
    if (!(fabs(rounded) < MAGNITUDE_LIMIT) || (float)rounded != number) return json_real(number);
    return rounded == rint(rounded) ? json_integer((json_int_t)rounded) : json_real(rounded);
}

static json_t *write_element(const data_field *field, const void *element) {
    switch (field->type) {
    case FIELD_BOOL: return json_boolean(*(const bool *)element);
    case FIELD_FLAG: return json_boolean(*(const uint32_t *)element & field->flag_mask);
    case FIELD_STRING:
    case FIELD_DOOR: return make_json_string(*(const char *const *)element);
    case FIELD_UINT8: return json_integer(*(const uint8_t *)element);
    case FIELD_INT32: return json_integer(*(const int32_t *)element);
    case FIELD_UINT32: return json_integer(*(const uint32_t *)element);
    case FIELD_FLOAT:
    case FIELD_COORDINATE: return write_float(*(const float *)element);
    case FIELD_DOUBLE: return json_real(*(const double *)element);
    case FIELD_ENUM: return write_enum(field, *(const uint32_t *)element);
    case FIELD_ENUM_SET: return write_enum_set(field, *(const uint32_t *)element);
    default: return vci_json_write_struct(field->schema, field->json_hooks, element);
    }
}

static json_t *write_elements(const data_field *field, const char *elements, size_t count) {
    json_t *array = elements != nullptr || count == 0 ? json_array() : nullptr;
    const size_t element_size = get_element_size(field);
    for (size_t i = 0; array != nullptr && i < count; i++)
        array = append_element(array, write_element(field, elements + i * element_size));
    return array;
}

static json_t *write_field(const data_field *field, const void *item) {
    const char *elements = get_field_elements(field, item);
    if (field->layout == LAYOUT_SINGLE || field->layout == LAYOUT_OPTIONAL)
        return write_element(field, elements);
    const size_t length = (size_t)get_field_length(field, item);
    if (field->layout != LAYOUT_COUNTED_ARRAY || field->width != 3 || elements == nullptr)
        return write_elements(field, elements, length);
    json_t *points = json_array();
    for (size_t i = 0; points != nullptr && i < length; i += 3)
        points = append_element(points,
                                write_elements(field, elements + i * get_element_size(field), 3));
    return points;
}

static bool is_omitted(const data_field *field, const void *item) {
    if (field->type == FIELD_CUSTOM) return true;
    if (field->presence != KEY_OMITTED_IF_ZERO) return false;
    if (field->layout == LAYOUT_OPTIONAL) return !((const bool *)item)[field->control_offset];
    const void *elements = get_field_elements(field, item);
    const size_t length = (size_t)get_field_length(field, item);
    if (field->layout == LAYOUT_COUNTED_ARRAY) return length == 0;
    if (is_indirect_field(field)) return elements == nullptr || length == 0;
    if (field->type == FIELD_FLAG) return !(*(const uint32_t *)elements & field->flag_mask);
    size_t size = length * get_element_size(field);
    while (size > 0 && ((const char *)elements)[size - 1] == 0) size--;
    return size == 0;
}

json_t *vci_json_write_struct(const data_schema *schema, const json_hooks *hooks,
                              const void *item) {
    json_t *object = json_object();
    bool is_ok = object != nullptr;
    for (const data_field *field = schema->fields; is_ok && field->key != nullptr; field++)
        is_ok = is_omitted(field, item) ||
                json_object_set_new(object, field->key, write_field(field, item)) == 0;
    if (is_ok && hooks != nullptr && hooks->after_write != nullptr)
        is_ok = hooks->after_write(item, object);
    if (is_ok) return object;
    json_decref(object);
    return nullptr;
}
