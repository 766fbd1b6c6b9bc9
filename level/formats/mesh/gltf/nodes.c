// Validates the node hierarchy of a glTF, and converts its default scene to imported nodes.
#include "level/formats/mesh/gltf/nodes.h"

#include "level/formats/mesh/gltf/deformation.h"
#include "level/formats/mesh/gltf/transforms.h"

#include <math.h>

// With GPU instances. Each takes about 600 bytes during the load.
constexpr uint32_t MAX_NODE_COUNT = 1U << 22;

static vc_status link_node(gltf_document *document, uint32_t index) {
    const json_t *source = gltf_get_item(document, "nodes", index);
    if (!json_is_object(source))
        return vci_set_error(document->error, VC_ERROR_DATA, "it is not an object");
    const json_t *children = json_object_get(source, "children");
    if (children && !json_is_array(children) && !json_is_null(children))
        return vci_set_error(document->error, VC_ERROR_DATA, "\"children\" is not an array");
    for (size_t i = 0; i < json_array_size(children); i++) {
        uint32_t child = 0;
        RETURN_IF_ERROR(vci_gltf_check_index(document, json_array_get(children, i), "children",
                                             "nodes", &child));
        if (document->nodes[child].parent != VC_NONE)
            return vci_set_error(document->error, VC_ERROR_DATA,
                                 "its child %u has another parent, node %u", child,
                                 document->nodes[child].parent);
        document->nodes[child].parent = index;
    }
    const json_t *lods = json_object_get(gltf_get_extension(source, "MSFT_lod"), "ids");
    for (size_t i = 0; i < json_array_size(lods); i++) {
        uint32_t lod = 0;
        RETURN_IF_ERROR(
            vci_gltf_check_index(document, json_array_get(lods, i), "MSFT_lod.ids", "nodes", &lod));
        document->nodes[index].is_lod = document->nodes[lod].is_lod = true;
    }
    return VC_OK;
}

vc_status vci_gltf_link_nodes(gltf_document *document) {
    uint32_t count = gltf_get_count(document, "nodes");
    for (uint32_t i = 0; i < count; i++) document->nodes[i].parent = VC_NONE;
    for (uint32_t i = 0; i < count; i++)
        RETURN_IF_ERROR(
            vci_add_error_context(document->error, link_node(document, i), "node %u", i));
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t node = i, depth = 0; node != VC_NONE; node = document->nodes[node].parent)
            if (++depth > MAX_NODE_DEPTH)
                return vci_set_error(
                    document->error, VC_ERROR_LIMIT,
                    "node %u: its ancestors form a cycle, or are nested deeper than %u", i,
                    MAX_NODE_DEPTH);
    return VC_OK;
}

// Returns a string as it is, and the strings of an array joined with commas; otherwise nullptr.
static const char *convert_string(const json_t *value, memory_arena *arena) {
    if (json_is_string(value)) return json_string_value(value);
    size_t size = 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *string = json_string_value(json_array_get(value, i));
        if (string) size += strlen(string) + 1;
    }
    char *joined = size > 0 ? vci_arena_allocate(arena, size, 1) : nullptr, *end = joined;
    if (!joined) return nullptr;
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *string = json_string_value(json_array_get(value, i));
        if (!string) continue;
        if (end != joined) *end++ = ',';
        end = stpcpy(end, string);
    }
    return *joined ? joined : nullptr;
}

static void convert_extras(json_t *extras, memory_arena *arena, imported_node *node) {
    if (!json_object_size(extras)) return;
    imported_property *properties =
        vci_arena_allocate(arena, json_object_size(extras), sizeof *properties);
    if (!properties) return;
    node->properties = properties;
    const char *key = nullptr;
    const json_t *value = nullptr;
    json_object_foreach(extras, key, value) {
        double number = json_is_number(value) ? json_number_value(value) : (double)NAN;
        if (json_is_boolean(value)) number = json_is_true(value);
        if (!json_is_null(value))
            properties[node->property_count++] =
                (imported_property){key, convert_string(value, arena), number};
    }
}

static vc_status reserve_nodes(gltf_document *document, size_t added_count) {
    mesh_scene *scene = document->scene;
    size_t count = scene->imported_nodes.count + added_count;
    if (count > MAX_NODE_COUNT)
        return vci_set_error(scene->error, VC_ERROR_LIMIT,
                             "the scene exceeds the limit of %u nodes and instances",
                             MAX_NODE_COUNT);
    if (scene->scratch.failed ||
        !ARRAY_RESERVE(&scene->scratch.allocator, scene->imported_nodes, count))
        return vci_set_memory_error(scene->error);
    return VC_OK;
}

static void copy_instance_values(const gltf_float_array *array, size_t instance, double *values) {
    for (size_t k = 0; array->values && k < array->component_count; k++)
        values[k] = array->values[instance * array->component_count + k];
}

// Moves the mesh of the last imported node to one new child for each instance.
static vc_status add_instances(gltf_document *document, json_t *attributes) {
    // Every attribute has one element for each instance, and there may be only custom ones.
    const char *first_name = json_object_iter_key(json_object_iter(attributes));
    uint32_t accessor = 0, count = 0;
    RETURN_IF_ERROR(vci_gltf_read_index(document, attributes, first_name, "accessors", &accessor));
    RETURN_IF_ERROR(vci_gltf_read_integer(document, gltf_get_item(document, "accessors", accessor),
                                          "count", VC_NONE, &count));
    static const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE"};
    gltf_float_array arrays[countof(names)] = {};
    for (size_t i = 0; i < countof(names); i++) {
        RETURN_IF_ERROR(vci_gltf_read_optional_floats(document, attributes, names[i], &arrays[i]));
        RETURN_IF_ERROR(
            vci_gltf_check_shape(document, &arrays[i], names[i], i == 1 ? 4 : 3, count));
    }
    RETURN_IF_ERROR(reserve_nodes(document, count));
    auto nodes = &document->scene->imported_nodes;
    imported_node *parent = &nodes->items[nodes->count - 1];
    imported_node instance = {parent->name,
                              nodes->count - 1,
                              .properties = parent->properties,
                              .property_count = parent->property_count,
                              .mesh = parent->mesh,
                              .is_instance = true};
    // Each instance gets a copy of the name, and has its properties searched.
    uint64_t instance_cost = parent->property_count + strlen(parent->name) / 16;
    RETURN_IF_ERROR(vci_gltf_count_elements(document, count * instance_cost));
    parent->mesh = nullptr;
    parent->has_instances = true;
    for (uint32_t i = 0; i < count; i++) {
        gltf_trs trs = gltf_identity_trs;
        copy_instance_values(&arrays[0], i, trs.translation);
        copy_instance_values(&arrays[1], i, trs.rotation);
        copy_instance_values(&arrays[2], i, trs.scale);
        vci_gltf_compose_matrix(&trs, instance.local);
        nodes->items[nodes->count++] = instance;
    }
    return VC_OK;
}

static vc_status add_node(gltf_document *document, uint32_t index, uint32_t parent) {
    const json_t *source = gltf_get_item(document, "nodes", index);
    const gltf_node_state *state = &document->nodes[index];
    bool invisible = json_is_false(
        json_object_get(gltf_get_extension(source, "KHR_node_visibility"), "visible"));
    bool is_rigid_body =
        json_object_get(gltf_get_extension(source, "KHR_physics_rigid_bodies"), "motion");
    imported_node node = {gltf_get_string(source, "name"), parent,
                          .hidden = invisible && !state->visibility_animated,
                          .animated = state->animated || is_rigid_body,
                          .conditional = invisible || state->visibility_animated || state->is_lod};
    if (!*node.name) {
        char name[32];
        snprintf(name, sizeof name, "nodes[%u]", index);
        node.name = vci_arena_copy_string(document->scratch, name);
    }
    convert_extras(json_object_get(source, "extras"), document->scratch, &node);
    RETURN_IF_ERROR(vci_gltf_read_local_matrix(document, source, node.local));
    uint32_t mesh_index = VC_NONE;
    RETURN_IF_ERROR(vci_gltf_read_optional_index(document, source, "mesh", "meshes", &mesh_index));
    if (mesh_index != VC_NONE) {
        gltf_mesh *mesh = nullptr;
        vc_status status = vci_gltf_read_posed_mesh(document, source, mesh_index, &mesh);
        RETURN_IF_ERROR(vci_add_error_context(document->error, status, "mesh %u", mesh_index));
        if (mesh->imported.primitive_count) node.mesh = &mesh->imported;
        node.conditional |=
            vci_is_lod_name(gltf_get_string(gltf_get_item(document, "meshes", mesh_index), "name"));
    }
    RETURN_IF_ERROR(reserve_nodes(document, 1));
    document->scene->imported_nodes.items[document->scene->imported_nodes.count++] = node;
    json_t *attributes =
        json_object_get(gltf_get_extension(source, "EXT_mesh_gpu_instancing"), "attributes");
    if (!node.mesh || !json_object_size(attributes)) return VC_OK;
    return vci_add_error_context(document->error, add_instances(document, attributes),
                                 "EXT_mesh_gpu_instancing");
}

static vc_status add_subtree(gltf_document *document, uint32_t index, uint32_t parent) {
    const json_t *source = gltf_get_item(document, "nodes", index);
    uint32_t imported_index = document->scene->imported_nodes.count;
    vc_status status = add_node(document, index, parent);
    if (status != VC_OK) {
        const char *name = gltf_get_string(source, "name");
        return *name ? vci_add_error_context(document->error, status, "node \"%.100s\"", name)
                     : vci_add_error_context(document->error, status, "node %u", index);
    }
    const json_t *children = json_object_get(source, "children");
    for (size_t i = 0; i < json_array_size(children); i++) // vci_gltf_link_nodes checked them.
        RETURN_IF_ERROR(add_subtree(
            document, (uint32_t)json_number_value(json_array_get(children, i)), imported_index));
    return VC_OK;
}

vc_status vci_gltf_import_nodes(gltf_document *document) {
    if (!gltf_get_count(document, "scenes"))
        return vci_set_error(document->error, VC_ERROR_DATA, "it has no scene");
    uint32_t scene = VC_NONE;
    RETURN_IF_ERROR(
        vci_gltf_read_optional_index(document, document->root, "scene", "scenes", &scene));
    if (scene == VC_NONE) scene = 0;
    const json_t *roots = json_object_get(gltf_get_item(document, "scenes", scene), "nodes");
    for (size_t i = 0; i < json_array_size(roots); i++) {
        uint32_t root = 0;
        vc_status status =
            vci_gltf_check_index(document, json_array_get(roots, i), "nodes", "nodes", &root);
        RETURN_IF_ERROR(vci_add_error_context(document->error, status, "scene %u", scene));
        if (document->nodes[root].is_scene_root)
            return vci_set_error(document->error, VC_ERROR_DATA, "scene %u lists node %u twice",
                                 scene, root);
        document->nodes[root].is_scene_root = true;
        RETURN_IF_ERROR(add_subtree(document, root, VC_NONE));
    }
    return VC_OK;
}
