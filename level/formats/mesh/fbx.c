// The FBX importer. Each model is a node, in the order of the file's connections.
#include "common/base/message.h"
#include "level/formats/mesh/fbx_models.h"
#include "level/formats/mesh/matrix.h"

constexpr uint32_t MIN_VERSION = 7000;
// A model with several parents is a node under each, so nodes can outnumber objects.
constexpr uint32_t MAX_EXTRA_NODE_COUNT = 1U << 20;

typedef struct node_walker {
    fbx_importer *importer;
    fbx_model_properties defaults;
    DYNAMIC_ARRAY(const fbx_object *) models; // For each imported node.
} node_walker;

// False when memory runs out.
static bool list_properties(memory_arena *scratch, const fbx_record *model, imported_node *node) {
    const fbx_record *first = get_first_fbx_property(model);
    size_t count = 0;
    for (const fbx_record *record = first; record; record = record->next) count++;
    imported_property *properties = vci_arena_allocate(scratch, count, sizeof *properties);
    node->properties = properties;
    for (const fbx_record *record = first; properties && record; record = record->next) {
        const char *string = vci_get_fbx_string(record, FBX_PROPERTY_VALUE);
        properties[node->property_count++] =
            (imported_property){vci_get_fbx_string(record, 0), *string ? string : nullptr,
                                vci_get_fbx_number(record, FBX_PROPERTY_VALUE, NAN)};
    }
    return properties;
}

// Reads the model for its first instance, and copies that node for later ones.
static vc_status add_node(node_walker *walker, fbx_object *object, uint32_t parent,
                          const fbx_pose *parent_pose, fbx_pose *pose) {
    mesh_scene *scene = walker->importer->scene;
    imported_node node;
    if (object->model) {
        node = scene->imported_nodes.items[object->first_node_index];
        *pose = vci_compute_fbx_pose(object->model, parent_pose);
    } else {
        fbx_model model = vci_read_fbx_model(object, &walker->defaults);
        *pose = vci_compute_fbx_pose(&model, parent_pose);
        const char *name = vci_get_fbx_string(object->record, 1);
        if (strncmp(name, "Model::", strlen("Model::")) == 0) name += strlen("Model::");
        // Engines differ on whether they draw a hidden model, so it is not a hidden entity.
        node = (imported_node){name, .ignores_parent_transform = true,
                               .animated = model.is_animated, .conditional = model.is_conditional};
        object->first_node_index = scene->imported_nodes.count;
        object->model = vci_arena_copy(&scene->scratch, &model, 1, sizeof model);
        object->world = vci_arena_copy(&scene->scratch, pose->world, 16, sizeof(double));
        if (!object->model || !object->world ||
            !list_properties(&scene->scratch, object->record, &node))
            return vci_set_memory_error(scene->error);
    }
    node.parent = parent;
    multiply_matrices(pose->world, object->model->geometry_to_model, node.local);
    return ARRAY_PUSH(&scene->scratch.allocator, scene->imported_nodes, node) &&
                   ARRAY_PUSH(&scene->scratch.allocator, walker->models, object)
               ? VC_OK
               : vci_set_memory_error(scene->error);
}

static vc_status add_children(node_walker *walker, const fbx_object *object, uint32_t node_index,
                              const fbx_pose *pose, uint32_t depth) {
    mesh_scene *scene = walker->importer->scene;
    for (const fbx_connection *child = object->sources; child; child = child->next) {
        if (*child->property || !is_fbx_type(child->object, "Model")) continue;
        uint32_t child_index = scene->imported_nodes.count;
        if (depth >= MAX_NODE_DEPTH)
            return vci_set_error(scene->error, VC_ERROR_LIMIT,
                                 "nodes are nested deeper than %u, or form a cycle",
                                 MAX_NODE_DEPTH);
        if (child_index > walker->importer->object_count + MAX_EXTRA_NODE_COUNT)
            return vci_set_error(scene->error, VC_ERROR_LIMIT,
                                 "models with several parents repeat more than %u nodes",
                                 MAX_EXTRA_NODE_COUNT);
        fbx_pose child_pose;
        RETURN_IF_ERROR(add_node(walker, child->object, node_index, pose, &child_pose));
        RETURN_IF_ERROR(add_children(walker, child->object, child_index, &child_pose, depth + 1));
    }
    return VC_OK;
}

static vc_status check_version(const fbx_document *document) {
    const fbx_record *header = vci_find_fbx_child(&document->root, "FBXHeaderExtension");
    double version = vci_get_fbx_number(vci_find_fbx_child(header, "FBXVersion"), 0, NAN);
    if (isnan(version))
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "it has no FBXVersion, so it is not FBX");
    if (version >= MIN_VERSION) return VC_OK;
    return vci_set_error(
        document->error, VC_ERROR_UNSUPPORTED,
        "its FBXVersion is %g, and the minimum is %u; export it as FBX 2011 or later", version,
        MIN_VERSION);
}

static vc_status read_nodes(node_walker *walker) {
    fbx_importer *importer = walker->importer;
    mesh_scene *scene = importer->scene;
    fbx_document *document = &importer->document;
    if (!document->c_locale) return vci_set_memory_error(scene->error);
    RETURN_IF_ERROR(vci_parse_fbx_records(document));
    RETURN_IF_ERROR(check_version(document));
    RETURN_IF_ERROR(vci_link_fbx_objects(importer));
    const fbx_record *settings = vci_find_fbx_child(&document->root, "GlobalSettings");
    double up_axis =
        vci_get_fbx_number(vci_find_fbx_property(settings, "UpAxis"), FBX_PROPERTY_VALUE, 1);
    scene->level->up = up_axis == 0 ? VC_AXIS_X : up_axis == 2 ? VC_AXIS_Z : VC_AXIS_Y;
    importer->material_template = vci_find_fbx_template(document, "Material");
    walker->defaults = vci_read_fbx_model_defaults(document);
    importer->objects[0].world = identity_matrix;
    RETURN_IF_ERROR(add_children(walker, &importer->objects[0], VC_NONE, nullptr, 0));
    // Meshes come second, since a skin needs the transforms of all its bones.
    for (uint32_t i = 0; i < walker->models.count; i++) {
        imported_node *node = &scene->imported_nodes.items[i];
        const fbx_object *model = walker->models.items[i];
        if (model->first_node_index < i)
            node->mesh = scene->imported_nodes.items[model->first_node_index].mesh;
        else
            RETURN_IF_ERROR(vci_add_error_context(
                scene->error, vci_get_fbx_mesh(importer, model, node->local, &node->mesh),
                "node \"%.100s\"", node->name));
    }
    return VC_OK;
}

vc_status vci_import_fbx_scene(mesh_scene *scene) {
    const vc_allocator *allocator = &scene->scratch.allocator;
    fbx_importer importer = {
        scene,
        {scene->file, &scene->scratch, scene->error, newlocale(LC_ALL_MASK, "C", (locale_t){})},
        .faces = create_face_list(scene)};
    node_walker walker = {&importer};
    vc_status status = read_nodes(&walker);
    if (importer.document.c_locale) freelocale(importer.document.c_locale);
    vci_release_face_list(&importer.faces);
    ARRAY_FREE(allocator, walker.models);
    ARRAY_FREE(allocator, importer.vertices);
    ARRAY_FREE(allocator, importer.indices);
    ARRAY_FREE(allocator, importer.values);
    ARRAY_FREE(allocator, importer.attributes);
    ARRAY_FREE(allocator, importer.materials);
    ARRAY_FREE(allocator, importer.mesh_key);
    ARRAY_FREE(allocator, importer.meshes);
    vci_name_table_free(&importer.mesh_keys, allocator);
    return status;
}
