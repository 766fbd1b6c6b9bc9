// Converts glTF primitives, with or without Draco compression, to triangle lists.
#include "level/formats/mesh/gltf/meshes.h"

#include "level/formats/mesh/gltf/buffers.h"
#include "level/formats/mesh/gltf/draco.h"
#include "level/formats/mesh/gltf/materials.h"

typedef enum primitive_mode : uint32_t {
    MODE_TRIANGLES = 4, // The lower modes are points and lines.
    MODE_TRIANGLE_STRIP,
    MODE_TRIANGLE_FAN,
} primitive_mode;

typedef struct gltf_decoded_attribute {
    const char *name;
    gltf_float_array array;
    struct gltf_decoded_attribute *next;
} gltf_decoded_attribute;

vc_status vci_gltf_read_attribute(gltf_document *document, const gltf_primitive *primitive,
                                  const char *name, gltf_float_array *array) {
    for (const gltf_decoded_attribute *attribute = primitive->draco_attributes; attribute;
         attribute = attribute->next)
        if (strcmp(attribute->name, name) == 0) {
            *array = attribute->array;
            return VC_OK;
        }
    return vci_gltf_read_optional_floats(document, json_object_get(primitive->source, "attributes"),
                                         name, array);
}

static bool is_attribute_needed(const gltf_document *document, const char *name) {
    static const char *const prefixes[] = {"POSITION", "JOINTS_", "WEIGHTS_", "TEXCOORD_",
                                           "COLOR_0"};
    constexpr size_t geometry_prefix_count = 3;
    size_t count = document->scene->files->desc->art ? countof(prefixes) : geometry_prefix_count;
    for (size_t i = 0; i < count; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

static vc_status copy_draco_attribute(gltf_document *document, const draco_geometry *geometry,
                                      const json_t *attribute_ids, const char *name,
                                      gltf_primitive *primitive) {
    uint32_t id = 0, accessor_index = VC_NONE;
    RETURN_IF_ERROR(vci_gltf_read_integer(document, attribute_ids, name, VC_NONE, &id));
    RETURN_IF_ERROR(vci_gltf_read_optional_index(document,
                                                 json_object_get(primitive->source, "attributes"),
                                                 name, "accessors", &accessor_index));
    RETURN_IF_ERROR(vci_gltf_count_elements(document, geometry->vertex_count));
    draco_attribute_format format = {};
    if (!vci_draco_get_attribute_format(geometry, id, &format))
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "%s: the data has no attribute %u of a glTF type", name, id);
    uint8_t *bytes =
        vci_arena_allocate(document->scratch, geometry->vertex_count, format.element_size);
    gltf_decoded_attribute *attribute = vci_arena_allocate(document->scratch, 1, sizeof *attribute);
    if (!bytes || !attribute) return vci_set_memory_error(document->error);
    if (!vci_draco_copy_attribute(geometry, id, bytes))
        return vci_set_error(document->error, VC_ERROR_DATA, "%s: a vertex has no value", name);
    *attribute = (gltf_decoded_attribute){name, .next = primitive->draco_attributes};
    primitive->draco_attributes = attribute;
    const json_t *accessor = gltf_get_item(document, "accessors", accessor_index);
    gltf_elements elements = {bytes,
                              format.element_size,
                              geometry->vertex_count,
                              format.component_count,
                              format.component_type,
                              json_is_true(json_object_get(accessor, "normalized"))};
    return vci_gltf_convert_to_floats(document, &elements, &attribute->array);
}

static vc_status copy_draco_geometry(gltf_document *document, const draco_geometry *geometry,
                                     json_t *attribute_ids, gltf_primitive *primitive,
                                     gltf_index_array *indices) {
    const char *name = nullptr;
    const json_t *id = nullptr;
    json_object_foreach(attribute_ids, name, id) {
        if (is_attribute_needed(document, name))
            RETURN_IF_ERROR(
                copy_draco_attribute(document, geometry, attribute_ids, name, primitive));
    }
    if (!geometry->triangle_count) return VC_OK;
    RETURN_IF_ERROR(vci_gltf_count_elements(document, 3ULL * geometry->triangle_count));
    uint32_t *values =
        vci_arena_allocate(document->scratch, geometry->triangle_count, 3 * sizeof *values);
    if (!values) return vci_set_memory_error(document->error);
    vci_draco_copy_indices(geometry, values);
    *indices = vci_gltf_describe_indices(values, 3 * geometry->triangle_count);
    return VC_OK;
}

// Sets `indices` to a triangle list, unless the data is a point cloud.
static vc_status decode_draco(gltf_document *document, const json_t *extension,
                              gltf_primitive *primitive, gltf_index_array *indices) {
    uint32_t view_index = 0;
    byte_span data = {};
    RETURN_IF_ERROR(
        vci_gltf_read_index(document, extension, "bufferView", "bufferViews", &view_index));
    RETURN_IF_ERROR(vci_gltf_read_buffer_view(document, view_index, &data));
    draco_geometry geometry = {};
    vc_status status = vci_draco_decode_geometry(data.bytes, data.size, &geometry);
    if (status == VC_OK)
        status = copy_draco_geometry(document, &geometry, json_object_get(extension, "attributes"),
                                     primitive, indices);
    else if (status == VC_ERROR_MEMORY) status = vci_set_memory_error(document->error);
    else
        status = vci_set_error(document->error, status, "the data in buffer view %u is corrupt",
                               view_index);
    vci_draco_release_geometry(&geometry);
    return status;
}

static vc_status read_vertex_indices(gltf_document *document, const gltf_primitive *primitive,
                                     gltf_index_array *indices) {
    uint32_t index = VC_NONE;
    RETURN_IF_ERROR(
        vci_gltf_read_optional_index(document, primitive->source, "indices", "accessors", &index));
    if (index != VC_NONE)
        return vci_add_error_context(document->error,
                                     vci_gltf_read_indices(document, index, indices), "indices");
    RETURN_IF_ERROR(vci_gltf_count_elements(document, primitive->vertex_count));
    uint32_t *values =
        vci_arena_allocate(document->scratch, primitive->vertex_count, sizeof *values);
    if (!values) return vci_set_memory_error(document->error);
    for (uint32_t i = 0; i < primitive->vertex_count; i++) values[i] = i;
    *indices = (gltf_index_array){values, primitive->vertex_count, primitive->vertex_count - 1};
    return VC_OK;
}

static vc_status assemble_primitive(gltf_document *document, uint32_t mode,
                                    const gltf_index_array *indices, imported_primitive *imported) {
    if (mode < MODE_TRIANGLES || indices->count < 3) {
        imported->point_indices = indices->values;
        imported->point_count = indices->count;
        return vci_gltf_count_elements(document, indices->count);
    }
    if (mode == MODE_TRIANGLES) {
        imported->triangle_indices = indices->values;
        imported->triangle_count = indices->count / 3;
        return VC_OK;
    }
    imported->triangle_count = indices->count - 2;
    RETURN_IF_ERROR(vci_gltf_count_elements(document, 3ULL * imported->triangle_count));
    uint32_t *output =
        vci_arena_allocate(document->scratch, imported->triangle_count, 3 * sizeof *output);
    if (!output) return vci_set_memory_error(document->error);
    imported->triangle_indices = output;
    for (uint32_t i = 0; i < imported->triangle_count; i++) {
        bool swaps = mode == MODE_TRIANGLE_STRIP && i % 2;
        *output++ = indices->values[mode == MODE_TRIANGLE_FAN ? 0 : i];
        *output++ = indices->values[i + (swaps ? 2 : 1)];
        *output++ = indices->values[i + (swaps ? 1 : 2)];
    }
    return VC_OK;
}

static vc_status read_primitive(gltf_document *document, gltf_primitive *primitive,
                                imported_primitive *imported) {
    if (!json_is_object(json_object_get(primitive->source, "attributes")))
        return vci_set_error(document->error, VC_ERROR_DATA, "\"attributes\" is not an object");
    uint32_t mode = 0;
    RETURN_IF_ERROR(
        vci_gltf_read_integer(document, primitive->source, "mode", MODE_TRIANGLES, &mode));
    if (mode > MODE_TRIANGLE_FAN)
        return vci_set_error(document->error, VC_ERROR_DATA, "\"mode\" is %u; expected 0 to 6",
                             mode);
    gltf_index_array indices = {};
    const json_t *draco = gltf_get_extension(primitive->source, "KHR_draco_mesh_compression");
    if (draco)
        RETURN_IF_ERROR(vci_add_error_context(
            document->error, decode_draco(document, draco, primitive, &indices), "Draco"));
    if (indices.values && mode > MODE_TRIANGLES) mode = MODE_TRIANGLES;

    gltf_float_array positions = {};
    RETURN_IF_ERROR(vci_gltf_read_attribute(document, primitive, "POSITION", &positions));
    RETURN_IF_ERROR(vci_gltf_check_shape(document, &positions, "POSITION", 3, VC_NONE));
    if (!positions.count) return VC_OK;
    if (positions.first_non_finite != VC_NONE)
        return vci_set_error(document->error, VC_ERROR_BOUNDS, "its vertex %u is not finite",
                             positions.first_non_finite);
    imported->positions = positions.values;
    imported->vertex_count = primitive->vertex_count = positions.count;
    if (!indices.values) RETURN_IF_ERROR(read_vertex_indices(document, primitive, &indices));
    if (indices.max_value >= positions.count)
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "the index %u is not less than the vertex count %u", indices.max_value,
                             positions.count);
    RETURN_IF_ERROR(assemble_primitive(document, mode, &indices, imported));
    return vci_gltf_apply_material(document, primitive->source, &primitive->material_index,
                                   imported);
}

vc_status vci_gltf_read_mesh(gltf_document *document, uint32_t index, gltf_mesh **mesh) {
    *mesh = document->meshes[index].undeformed;
    if (*mesh) return VC_OK;
    const json_t *array = json_object_get(gltf_get_item(document, "meshes", index), "primitives");
    if (!json_is_array(array))
        return vci_set_error(document->error, VC_ERROR_DATA, "\"primitives\" is not an array");
    size_t count = json_array_size(array);
    gltf_primitive *sources = vci_arena_allocate(document->scratch, count, sizeof *sources);
    imported_primitive *primitives =
        vci_arena_allocate(document->scratch, count, sizeof *primitives);
    *mesh = vci_arena_allocate(document->scratch, 1, sizeof **mesh);
    if (!sources || !primitives || !*mesh) return vci_set_memory_error(document->error);
    **mesh = (gltf_mesh){{primitives}, sources};
    imported_mesh *imported = &(*mesh)->imported;
    for (size_t i = 0; i < count; i++) {
        gltf_primitive source = {json_array_get(array, i)};
        imported_primitive primitive = {};
        RETURN_IF_ERROR(vci_add_error_context(
            document->error, read_primitive(document, &source, &primitive), "primitive %zu", i));
        if (!primitive.triangle_count && !primitive.point_count) continue;
        imported->deforms |= json_array_size(json_object_get(source.source, "targets")) > 0;
        if (json_object_get(json_object_get(source.source, "attributes"), "JOINTS_0"))
            (*mesh)->has_joints = true;
        sources[imported->primitive_count] = source;
        primitives[imported->primitive_count++] = primitive;
    }
    document->meshes[index].undeformed = *mesh;
    return VC_OK;
}
