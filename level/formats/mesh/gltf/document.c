// Reads and validates the indices and numbers in a glTF's JSON.
#include "level/formats/mesh/gltf/document.h"

#include <math.h>

static bool is_integer_below(const json_t *value, double limit) {
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number < limit && number == floor(number);
}

vc_status vci_gltf_check_index(const gltf_document *document, const json_t *value,
                               const char *field, const char *collection, uint32_t *index) {
    if (!json_is_number(value))
        return vci_set_error(document->error, VC_ERROR_DATA, "\"%s\" is %s", field,
                             value ? "not a number" : "missing");
    uint32_t count = gltf_get_count(document, collection);
    if (!is_integer_below(value, count))
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "\"%s\": %.10g is not an index into \"%s\", whose length is %u", field,
                             json_number_value(value), collection, count);
    *index = (uint32_t)json_number_value(value);
    return VC_OK;
}

vc_status vci_gltf_read_index(const gltf_document *document, const json_t *object, const char *key,
                              const char *collection, uint32_t *index) {
    return vci_gltf_check_index(document, json_object_get(object, key), key, collection, index);
}

vc_status vci_gltf_read_optional_index(const gltf_document *document, const json_t *object,
                                       const char *key, const char *collection, uint32_t *index) {
    const json_t *value = json_object_get(object, key);
    *index = VC_NONE;
    if (!value || json_is_null(value)) return VC_OK;
    return vci_gltf_check_index(document, value, key, collection, index);
}

vc_status vci_gltf_read_integer(const gltf_document *document, const json_t *object,
                                const char *key, uint32_t fallback, uint32_t *integer) {
    const json_t *value = json_object_get(object, key);
    *integer = fallback;
    if (!value && fallback != VC_NONE) return VC_OK;
    if (!json_is_number(value))
        return vci_set_error(document->error, VC_ERROR_DATA, "\"%s\" is %s", key,
                             value ? "not a number" : "missing");
    if (!is_integer_below(value, VC_NONE))
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "\"%s\" is %.10g; expected an integer from 0 to %u", key,
                             json_number_value(value), VC_NONE - 1);
    *integer = (uint32_t)json_number_value(value);
    return VC_OK;
}

vc_status vci_gltf_read_numbers(const gltf_document *document, const json_t *object,
                                const char *key, size_t count, double *numbers) {
    const json_t *array = json_object_get(object, key);
    if (!array || json_is_null(array)) return VC_OK;
    bool valid = json_array_size(array) == count;
    for (size_t i = 0; valid && i < count; i++) {
        valid = json_is_number(json_array_get(array, i));
        numbers[i] = json_number_value(json_array_get(array, i));
    }
    return valid ? VC_OK
                 : vci_set_error(document->error, VC_ERROR_DATA,
                                 "\"%s\" is not an array of %zu numbers", key, count);
}

vc_status vci_gltf_count_elements(gltf_document *document, uint64_t count) {
    document->element_count += count;
    if (document->element_count <= GLTF_MAX_ELEMENT_COUNT) return VC_OK;
    return vci_set_error(document->error, VC_ERROR_LIMIT,
                         "the meshes exceed the limit of %llu vertices and indices",
                         (unsigned long long)GLTF_MAX_ELEMENT_COUNT);
}
