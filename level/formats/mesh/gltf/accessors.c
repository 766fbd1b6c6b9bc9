// Decodes glTF accessors of any component type, stride and sparsity.
#include "level/formats/mesh/gltf/accessors.h"

#include "level/formats/mesh/gltf/buffers.h"

#include <math.h>

// An accessor without a buffer view is all zeros, so a tiny file could claim any amount of memory.
// Each of its elements counts this many times against the limit. A sparse one costs less, since
// exporters store morph targets that way.
constexpr uint64_t UNBACKED_ELEMENT_COST = 100;
constexpr uint64_t SPARSE_ELEMENT_COST = 8;

// 0 for an invalid type.
static size_t get_component_size(gltf_component_type type) {
    switch (type) {
    case GLTF_INT8:
    case GLTF_UINT8: return 1;
    case GLTF_INT16:
    case GLTF_UINT16: return 2;
    case GLTF_UINT32:
    case GLTF_FLOAT: return 4;
    }
    return 0;
}

// Assigns `expression` of each stored `component` to the next element of `output`.
#define CONVERT_COMPONENTS(type, expression)                                                       \
    for (size_t i = 0; i < elements->count; i++)                                                   \
        for (size_t k = 0; k < elements->component_count; k++) {                                   \
            type component;                                                                        \
            memcpy(&component, elements->bytes + i * elements->stride + k * sizeof component,      \
                   sizeof component);                                                              \
            *output++ = (expression);                                                              \
        }

static float convert_integer(float value, float max_value, bool normalized) {
    return !normalized ? value : value < -max_value ? -1 : value / max_value;
}

static void copy_as_floats(const gltf_elements *elements, float *output) {
    bool normalized = elements->normalized;
    switch (elements->component_type) {
    case GLTF_INT8:
        CONVERT_COMPONENTS(int8_t, convert_integer(component, INT8_MAX, normalized)) break;
    case GLTF_UINT8:
        CONVERT_COMPONENTS(uint8_t, convert_integer(component, UINT8_MAX, normalized)) break;
    case GLTF_INT16:
        CONVERT_COMPONENTS(int16_t, convert_integer(component, INT16_MAX, normalized)) break;
    case GLTF_UINT16:
        CONVERT_COMPONENTS(uint16_t, convert_integer(component, UINT16_MAX, normalized)) break;
    case GLTF_UINT32: CONVERT_COMPONENTS(uint32_t, (float)component) break;
    case GLTF_FLOAT: CONVERT_COMPONENTS(float, component) break;
    }
}

static void copy_as_indices(const gltf_elements *elements, uint32_t *output) {
    switch (get_component_size(elements->component_type)) {
    case 1: CONVERT_COMPONENTS(uint8_t, component) break;
    case 2: CONVERT_COMPONENTS(uint16_t, component) break;
    default: CONVERT_COMPONENTS(uint32_t, component) break;
    }
}

// `result_type` is GLTF_FLOAT or GLTF_UINT32. Elements without bytes are zeros.
static void *copy_elements(gltf_document *document, const gltf_elements *elements,
                           gltf_component_type result_type) {
    void *output = vci_arena_allocate(document->scratch, elements->count,
                                      elements->component_count * sizeof(float));
    if (!output || !elements->bytes) return output;
    if (result_type == GLTF_FLOAT) copy_as_floats(elements, output);
    else copy_as_indices(elements, output);
    return output;
}

// As copy_elements, but elements that already have the result's layout are used in place.
static const void *pack_elements(gltf_document *document, const gltf_elements *elements,
                                 gltf_component_type result_type) {
    bool is_packed = elements->bytes && elements->component_type == result_type &&
                     elements->stride == elements->component_count * sizeof(float) &&
                     (uintptr_t)elements->bytes % alignof(float) == 0;
    return is_packed ? elements->bytes : copy_elements(document, elements, result_type);
}

static vc_status read_component_type(const gltf_document *document, const json_t *object,
                                     bool is_index, gltf_elements *elements) {
    uint32_t type = 0;
    RETURN_IF_ERROR(vci_gltf_read_integer(document, object, "componentType", VC_NONE, &type));
    elements->component_type = (gltf_component_type)type;
    if (type <= GLTF_FLOAT && get_component_size(elements->component_type) &&
        !(is_index && type == GLTF_FLOAT))
        return VC_OK;
    return vci_set_error(document->error, VC_ERROR_DATA, "\"componentType\" %u is invalid%s", type,
                         is_index ? " for indices" : "");
}

// Sets `bytes` and `stride` from the members bufferView and byteOffset of `object`.
static vc_status locate_elements(gltf_document *document, const json_t *object,
                                 gltf_elements *elements) {
    uint32_t view_index = 0, offset = 0, stride = 0;
    byte_span view = {};
    RETURN_IF_ERROR(
        vci_gltf_read_index(document, object, "bufferView", "bufferViews", &view_index));
    RETURN_IF_ERROR(vci_gltf_read_integer(document, object, "byteOffset", 0, &offset));
    RETURN_IF_ERROR(vci_gltf_read_integer(
        document, gltf_get_item(document, "bufferViews", view_index), "byteStride", 0, &stride));
    RETURN_IF_ERROR(vci_gltf_read_buffer_view(document, view_index, &view));
    size_t element_size = elements->component_count * get_component_size(elements->component_type);
    elements->stride = stride ? stride : element_size;
    if (elements->stride < element_size)
        return vci_set_error(
            document->error, VC_ERROR_DATA,
            "\"byteStride\" %u of buffer view %u is less than the element size %zu", stride,
            view_index, element_size);
    uint64_t end = offset;
    if (elements->count) end += (uint64_t)(elements->count - 1) * elements->stride + element_size;
    if (end > view.size)
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "its %u elements end at byte %llu, but buffer view %u has %zu bytes",
                             elements->count, (unsigned long long)end, view_index, view.size);
    elements->bytes = view.bytes + offset;
    return VC_OK;
}

static vc_status apply_sparse_values(gltf_document *document, const json_t *sparse,
                                     const gltf_elements *base, gltf_component_type result_type,
                                     uint8_t *output) {
    gltf_elements indices = {.component_count = 1}, values = *base;
    RETURN_IF_ERROR(vci_gltf_read_integer(document, sparse, "count", VC_NONE, &indices.count));
    RETURN_IF_ERROR(vci_gltf_count_elements(document, indices.count));
    values.count = indices.count;
    RETURN_IF_ERROR(
        read_component_type(document, json_object_get(sparse, "indices"), true, &indices));
    RETURN_IF_ERROR(locate_elements(document, json_object_get(sparse, "indices"), &indices));
    RETURN_IF_ERROR(locate_elements(document, json_object_get(sparse, "values"), &values));
    const uint32_t *targets = pack_elements(document, &indices, GLTF_UINT32);
    const uint8_t *replacements = pack_elements(document, &values, result_type);
    if (!targets || !replacements) return vci_set_memory_error(document->error);
    size_t element_size = base->component_count * sizeof(float);
    for (size_t i = 0; i < indices.count; i++) {
        if (targets[i] >= base->count)
            return vci_set_error(document->error, VC_ERROR_DATA,
                                 "index %u is not less than the accessor's \"count\" %u",
                                 targets[i], base->count);
        memcpy(output + targets[i] * element_size, replacements + i * element_size, element_size);
    }
    return VC_OK;
}

static vc_status read_component_count(const gltf_document *document, const json_t *accessor,
                                      bool is_index, gltf_elements *elements) {
    static const struct {
        const char *name;
        uint32_t component_count;
    } types[] = {{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
    const char *type = gltf_get_string(accessor, "type");
    for (size_t i = 0; i < (is_index ? 1 : countof(types)); i++) {
        if (strcmp(type, types[i].name) != 0) continue;
        elements->component_count = types[i].component_count;
        return VC_OK;
    }
    return vci_set_error(document->error, VC_ERROR_DATA, "\"type\" is \"%.20s\"; expected %s", type,
                         is_index ? "SCALAR for indices" : "SCALAR, VEC2, VEC3, VEC4 or MAT4");
}

static vc_status decode_accessor(gltf_document *document, uint32_t index,
                                 gltf_component_type result_type, gltf_elements *elements,
                                 const void **values) {
    const json_t *accessor = gltf_get_item(document, "accessors", index);
    const json_t *sparse = json_object_get(accessor, "sparse");
    bool is_backed = json_object_get(accessor, "bufferView");
    *elements =
        (gltf_elements){.normalized = json_is_true(json_object_get(accessor, "normalized"))};
    RETURN_IF_ERROR(vci_gltf_read_integer(document, accessor, "count", VC_NONE, &elements->count));
    RETURN_IF_ERROR(read_component_type(document, accessor, result_type != GLTF_FLOAT, elements));
    RETURN_IF_ERROR(read_component_count(document, accessor, result_type != GLTF_FLOAT, elements));
    uint64_t element_cost = (elements->component_count + 3) / 4;
    if (!is_backed) element_cost *= sparse ? SPARSE_ELEMENT_COST : UNBACKED_ELEMENT_COST;
    RETURN_IF_ERROR(vci_gltf_count_elements(document, elements->count * element_cost));
    if (is_backed) RETURN_IF_ERROR(locate_elements(document, accessor, elements));
    else if (document->unknown_required_extension && !sparse)
        return vci_set_error(
            document->error, VC_ERROR_UNSUPPORTED,
            "it has no \"bufferView\", and the required extension %.100s is unknown",
            document->unknown_required_extension);
    if (!sparse) {
        *values = pack_elements(document, elements, result_type);
        return *values ? VC_OK : vci_set_memory_error(document->error);
    }
    uint8_t *output = copy_elements(document, elements, result_type);
    if (!output) return vci_set_memory_error(document->error);
    *values = output;
    return vci_add_error_context(
        document->error, apply_sparse_values(document, sparse, elements, result_type, output),
        "\"sparse\"");
}

uint32_t vci_gltf_find_non_finite(const float *values, uint32_t count, uint32_t component_count) {
    for (size_t i = 0; i < (size_t)count * component_count; i++)
        if (!isfinite(values[i])) return (uint32_t)(i / component_count);
    return VC_NONE;
}

static gltf_float_array describe_floats(const float *values, const gltf_elements *elements) {
    return (gltf_float_array){
        values, elements->count, elements->component_count,
        vci_gltf_find_non_finite(values, elements->count, elements->component_count)};
}

vc_status vci_gltf_convert_to_floats(gltf_document *document, const gltf_elements *elements,
                                     gltf_float_array *array) {
    const float *values = pack_elements(document, elements, GLTF_FLOAT);
    if (!values) return vci_set_memory_error(document->error);
    *array = describe_floats(values, elements);
    return VC_OK;
}

vc_status vci_gltf_read_floats(gltf_document *document, uint32_t index, gltf_float_array *array) {
    gltf_float_array *cached = &document->accessors[index].floats;
    if (!cached->values) {
        gltf_elements elements = {};
        const void *values = nullptr;
        vc_status status = decode_accessor(document, index, GLTF_FLOAT, &elements, &values);
        RETURN_IF_ERROR(vci_add_error_context(document->error, status, "accessor %u", index));
        *cached = describe_floats(values, &elements);
    }
    *array = *cached;
    return VC_OK;
}

vc_status vci_gltf_read_indices(gltf_document *document, uint32_t index, gltf_index_array *array) {
    gltf_index_array *cached = &document->accessors[index].indices;
    if (!cached->values) {
        gltf_elements elements = {};
        const void *values = nullptr;
        vc_status status = decode_accessor(document, index, GLTF_UINT32, &elements, &values);
        RETURN_IF_ERROR(vci_add_error_context(document->error, status, "accessor %u", index));
        *cached = vci_gltf_describe_indices(values, elements.count);
    }
    *array = *cached;
    return VC_OK;
}

gltf_index_array vci_gltf_describe_indices(const uint32_t *values, uint32_t count) {
    uint32_t max_value = 0;
    for (uint32_t i = 0; i < count; i++) max_value = values[i] > max_value ? values[i] : max_value;
    return (gltf_index_array){values, count, max_value};
}

vc_status vci_gltf_read_optional_floats(gltf_document *document, const json_t *object,
                                        const char *key, gltf_float_array *array) {
    uint32_t index = VC_NONE;
    *array = (gltf_float_array){};
    RETURN_IF_ERROR(vci_gltf_read_optional_index(document, object, key, "accessors", &index));
    if (index == VC_NONE) return VC_OK;
    return vci_add_error_context(document->error, vci_gltf_read_floats(document, index, array),
                                 "%s", key);
}

vc_status vci_gltf_check_shape(const gltf_document *document, const gltf_float_array *array,
                               const char *name, uint32_t component_count,
                               uint32_t expected_count) {
    if (array->values && array->component_count != component_count)
        return vci_set_error(document->error, VC_ERROR_DATA, "%s has %u components; expected %u",
                             name, array->component_count, component_count);
    if (array->values && expected_count != VC_NONE && array->count != expected_count)
        return vci_set_error(document->error, VC_ERROR_DATA, "%s has %u elements; expected %u",
                             name, array->count, expected_count);
    return VC_OK;
}
