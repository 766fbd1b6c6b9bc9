// Accessors, as tightly packed arrays of floats or of indices.
#ifndef LEVEL_FORMATS_MESH_GLTF_ACCESSORS_H
#define LEVEL_FORMATS_MESH_GLTF_ACCESSORS_H

#include "level/formats/mesh/gltf/component_type.h"
#include "level/formats/mesh/gltf/document.h"

typedef struct gltf_float_array {
    const float *values; // count * component_count; nullptr for an absent attribute.
    uint32_t count, component_count;
    uint32_t first_non_finite; // The index of an element, or VC_NONE.
} gltf_float_array;

typedef struct gltf_index_array {
    const uint32_t *values;
    uint32_t count, max_value;
} gltf_index_array;

typedef struct gltf_accessor {
    gltf_float_array floats;
    gltf_index_array indices;
} gltf_accessor;

// Elements as they are stored, with any alignment.
typedef struct gltf_elements {
    const uint8_t *bytes;
    size_t stride;
    uint32_t count, component_count;
    gltf_component_type component_type;
    bool normalized;
} gltf_elements;

vc_status vci_gltf_convert_to_floats(gltf_document *document, const gltf_elements *elements,
                                     gltf_float_array *array);

// `index` is a valid index into "accessors".
vc_status vci_gltf_read_floats(gltf_document *document, uint32_t index, gltf_float_array *array);
vc_status vci_gltf_read_indices(gltf_document *document, uint32_t index, gltf_index_array *array);

// Reads the accessor that the member `key` names, if there is one.
vc_status vci_gltf_read_optional_floats(gltf_document *document, const json_t *object,
                                        const char *key, gltf_float_array *array);
// Accepts an absent array. `expected_count` may be VC_NONE. `name` is for the message.
vc_status vci_gltf_check_shape(const gltf_document *document, const gltf_float_array *array,
                               const char *name, uint32_t component_count, uint32_t expected_count);

gltf_index_array vci_gltf_describe_indices(const uint32_t *values, uint32_t count);
// The index of the first element with a NaN or an infinity, or VC_NONE.
uint32_t vci_gltf_find_non_finite(const float *values, uint32_t count, uint32_t component_count);

#endif
