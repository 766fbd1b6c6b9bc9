// FBX geometry as meshes. Faces name their materials by index into each model's own list, so two
// models that share a geometry share a mesh only if the same faces are opaque in both.
#include "common/base/message.h"
#include "level/formats/mesh/fbx_objects.h"

typedef struct fbx_geometry {
    const face_batch *batches;
    uint32_t batch_count;
    bool deforms;
} fbx_geometry;

static bool is_drawn_geometry(const fbx_connection *source) {
    const fbx_object *object = source->object;
    return !*source->property && is_fbx_type(object, "Geometry") &&
           (strcmp(object->subtype, "Mesh") == 0 || strcmp(object->subtype, "Line") == 0);
}

// A value for each polygon, or one for all. Empty if the layer has any other mapping.
typedef struct polygon_layer {
    const fbx_array *values;
    bool is_uniform;
} polygon_layer;

static vc_status decode_layer(fbx_importer *importer, const fbx_record *record, const char *name,
                              fbx_array *values, polygon_layer *layer) {
    const char *mapping =
        vci_get_fbx_string(vci_find_fbx_child(record, "MappingInformationType"), 0);
    *layer = (polygon_layer){values, strcmp(mapping, "AllSame") == 0};
    bool is_supported = layer->is_uniform || strcmp(mapping, "ByPolygon") == 0;
    return vci_decode_fbx_array(&importer->document, is_supported ? record : nullptr, name, values);
}

// VC_NONE if the layer has no valid value for the polygon.
static uint32_t get_layer_value(const polygon_layer *layer, uint32_t polygon_index) {
    uint32_t index = layer->is_uniform ? 0 : polygon_index;
    double value = index < layer->values->count ? layer->values->items[index] : -1;
    return value >= 0 && value < VC_NONE ? (uint32_t)value : VC_NONE;
}

// The last index of each polygon or polyline is stored as its bitwise complement.
static vc_status add_faces(fbx_importer *importer, const fbx_record *record, bool is_line) {
    polygon_layer materials, holes;
    RETURN_IF_ERROR(vci_decode_fbx_array(&importer->document, record,
                                         is_line ? "PointsIndex" : "PolygonVertexIndex",
                                         &importer->indices));
    RETURN_IF_ERROR(decode_layer(importer, vci_find_fbx_child(record, "LayerElementMaterial"),
                                 "Materials", &importer->values, &materials));
    RETURN_IF_ERROR(decode_layer(importer, vci_find_fbx_child(record, "LayerElementHole"), "Hole",
                                 &importer->attributes, &holes));
    face_list *faces = &importer->faces;
    for (uint32_t i = 0, polygon_index = 0; i < importer->indices.count; i++) {
        double value = importer->indices.items[i];
        uint32_t index = 0;
        RETURN_IF_ERROR(vci_convert_fbx_index(importer, value < 0 ? -value - 1 : value,
                                              faces->vertex_count, &index));
        if (!ARRAY_PUSH(&importer->scene->scratch.allocator, faces->corners, index))
            return vci_set_memory_error(importer->scene->error);
        if (value >= 0 && i + 1 < importer->indices.count) continue;
        uint32_t hole = get_layer_value(&holes, polygon_index);
        face_type type = hole && hole != VC_NONE ? FACE_HOLE : FACE_POLYGON;
        RETURN_IF_ERROR(vci_add_face(faces, is_line ? FACE_POINTS : type,
                                     get_layer_value(&materials, polygon_index++)));
    }
    return VC_OK;
}

static vc_status read_geometry(fbx_importer *importer, fbx_object *object, const fbx_object *model,
                               const double geometry_to_world[16]) {
    mesh_scene *scene = importer->scene;
    bool is_line = strcmp(object->subtype, "Line") == 0;
    RETURN_IF_ERROR(vci_decode_fbx_array(&importer->document, object->record,
                                         is_line ? "Points" : "Vertices", &importer->vertices));
    if (importer->vertices.count % 3)
        return vci_set_error(scene->error, VC_ERROR_DATA,
                             "it has %u vertex coordinates, which is not a multiple of 3",
                             importer->vertices.count);
    fbx_geometry *geometry = vci_arena_allocate(&scene->scratch, 1, sizeof *geometry);
    float *positions = vci_arena_allocate(&scene->scratch, importer->vertices.count, sizeof(float));
    if (!geometry || !positions) return vci_set_memory_error(scene->error);
    object->geometry = geometry;
    if (!importer->vertices.count) return VC_OK;
    for (const fbx_connection *source = object->sources; source; source = source->next)
        geometry->deforms |= is_fbx_type(source->object, "Deformer");
    RETURN_IF_ERROR(vci_deform_fbx_vertices(importer, object, model, geometry_to_world));
    for (uint32_t i = 0; i < importer->vertices.count; i++)
        positions[i] = (float)importer->vertices.items[i];
    importer->faces.positions = positions;
    importer->faces.vertex_count = importer->vertices.count / 3;
    RETURN_IF_ERROR(add_faces(importer, object->record, is_line));
    return vci_finish_batches(&importer->faces, &geometry->batches, &geometry->batch_count);
}

// Lists the model's materials, and writes the key of its mesh. False when memory runs out.
static bool list_materials(fbx_importer *importer, const fbx_object *model) {
    constexpr size_t MAX_ITEM_SIZE = 16;
    const vc_allocator *allocator = &importer->scene->scratch.allocator;
    importer->materials.count = importer->mesh_key.count = 0;
    for (const fbx_connection *source = model->sources; source; source = source->next) {
        if (!ARRAY_RESERVE(allocator, importer->mesh_key, importer->mesh_key.count + MAX_ITEM_SIZE))
            return false;
        char *item = importer->mesh_key.items + importer->mesh_key.count;
        *item = 0;
        if (is_drawn_geometry(source)) {
            snprintf(item, MAX_ITEM_SIZE, "g%u", (uint32_t)(source->object - importer->objects));
        } else if (!*source->property && is_fbx_type(source->object, "Material")) {
            const surface_material *material = vci_get_fbx_material(importer, source->object);
            if (!material || !ARRAY_PUSH(allocator, importer->materials, material)) return false;
            snprintf(item, MAX_ITEM_SIZE, "%c", material->is_opaque ? 'o' : 't');
        }
        importer->mesh_key.count += (uint32_t)strlen(item);
    }
    return true;
}

static vc_status create_mesh(fbx_importer *importer, const fbx_object *model, size_t batch_count,
                             imported_mesh **output) {
    mesh_scene *scene = importer->scene;
    importer->primitive_count += batch_count;
    if (importer->primitive_count > VC_MAX_LEVEL_TRIANGLES)
        return vci_set_error(scene->error, VC_ERROR_LIMIT, "the scene has more than %u primitives",
                             VC_MAX_LEVEL_TRIANGLES);
    imported_primitive *primitives =
        vci_arena_allocate(&scene->scratch, batch_count, sizeof *primitives);
    imported_mesh *mesh = *output = vci_arena_allocate(&scene->scratch, 1, sizeof *mesh);
    if (!primitives || !mesh || !ARRAY_PUSH(&scene->scratch.allocator, importer->meshes, mesh))
        return vci_set_memory_error(scene->error);
    mesh->primitives = primitives;
    // A renderer may give any of the model's materials to a face with no valid index.
    const surface_material *fallback = &default_material;
    for (uint32_t i = 0; i < importer->materials.count; i++)
        if (i == 0 || !importer->materials.items[i]->is_opaque)
            fallback = importer->materials.items[i];
    for (const fbx_connection *source = model->sources; source; source = source->next) {
        if (!is_drawn_geometry(source)) continue;
        const fbx_geometry *geometry = source->object->geometry;
        mesh->deforms |= geometry->deforms;
        for (uint32_t i = 0; i < geometry->batch_count; i++) {
            uint32_t index = geometry->batches[i].material_index;
            primitives[mesh->primitive_count++] = apply_material(
                &geometry->batches[i],
                index < importer->materials.count ? importer->materials.items[index] : fallback);
        }
    }
    return VC_OK;
}

vc_status vci_get_fbx_mesh(fbx_importer *importer, const fbx_object *model,
                           const double geometry_to_world[16], imported_mesh **mesh) {
    mesh_scene *scene = importer->scene;
    size_t batch_count = 0;
    *mesh = nullptr;
    for (const fbx_connection *source = model->sources; source; source = source->next) {
        if (!is_drawn_geometry(source)) continue;
        if (!source->object->geometry)
            RETURN_IF_ERROR(read_geometry(importer, source->object, model, geometry_to_world));
        batch_count += source->object->geometry->batch_count;
    }
    if (!batch_count) return VC_OK;
    if (!list_materials(importer, model)) return vci_set_memory_error(scene->error);
    uint32_t index = vci_name_table_insert(&importer->mesh_keys, &scene->scratch.allocator,
                                           importer->mesh_key.items);
    if (index == VC_NONE) return vci_set_memory_error(scene->error);
    if (index == importer->meshes.count) return create_mesh(importer, model, batch_count, mesh);
    *mesh = importer->meshes.items[index];
    return VC_OK;
}
