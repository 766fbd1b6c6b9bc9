// The OBJ importer. Each object or group is a node. Normals and texture coordinates are skipped.
#include "common/base/message.h"
#include "level/formats/mesh/matrix.h"
#include "level/formats/mesh/mtl.h"
#include "level/formats/mesh/obj_text.h"

#include <stdlib.h>

typedef struct obj_importer {
    mesh_scene *scene;
    statement_reader reader;
    material_library library;
    face_list faces;
    DYNAMIC_ARRAY(float) positions;

    uint32_t preceding_vertex_count; // What a negative index is relative to.
    uint32_t material_index;         // VC_NONE for the default.
    const char *node_name;           // Null before the first object or group.
    const char *group_name;          // Of the last g statement that took effect.
    bool is_in_marked_object;
    bool is_in_lod_object; // Its groups are levels of detail too, whatever their names.
} obj_importer;

// A fourth number is a homogeneous weight. With more, those after the third are a color.
static vc_status read_vertex(obj_importer *importer) {
    mesh_scene *scene = importer->scene;
    char *arguments[5];
    int count = 0;
    while (count < 5 && (arguments[count] = vci_read_argument(&importer->reader))) count++;
    if (count < 3)
        return vci_set_error(scene->error, VC_ERROR_DATA, "a vertex needs three numbers");
    double numbers[4] = {[3] = 1};
    for (int k = 0; k < (count == 4 ? 4 : 3); k++) {
        numbers[k] = vci_parse_number(arguments[k], importer->library.c_locale);
        // An explicit NaN is an error only if a face uses the vertex.
        if (isnan(numbers[k]) && !strpbrk(arguments[k], "nN"))
            return vci_set_error(scene->error, VC_ERROR_DATA,
                                 "the coordinate \"%.40s\" is not a number", arguments[k]);
    }
    for (int k = 0; k < 3; k++)
        if (!ARRAY_PUSH(&scene->scratch.allocator, importer->positions,
                        (float)(numbers[k] / numbers[3])))
            return vci_set_memory_error(scene->error);
    return VC_OK;
}

// The first pass, since a face may precede its vertices and its material's library.
static vc_status read_definition(obj_importer *importer) {
    if (has_keyword(&importer->reader, "v")) return read_vertex(importer);
    if (has_keyword(&importer->reader, "mtllib"))
        return vci_read_material_files(&importer->library, importer->reader.arguments);
    return VC_OK;
}

static vc_status read_face(obj_importer *importer, face_type type) {
    mesh_scene *scene = importer->scene;
    face_list *faces = &importer->faces;
    for (const char *argument; (argument = vci_read_argument(&importer->reader));) {
        char *end = nullptr;
        long long number = strtoll(argument, &end, 10);
        if (!number || (*end && *end != '/'))
            return vci_set_error(scene->error, VC_ERROR_DATA,
                                 "the vertex index \"%.40s\" is not a nonzero integer", argument);
        long long index = number > 0 ? number - 1 : importer->preceding_vertex_count + number;
        if (index < 0 || index >= faces->vertex_count)
            return vci_set_error(
                scene->error, VC_ERROR_DATA,
                "the vertex index %lld is out of range; there are %u vertices", number,
                number > 0 ? faces->vertex_count : importer->preceding_vertex_count);
        if (!ARRAY_PUSH(&scene->scratch.allocator, faces->corners, (uint32_t)index))
            return vci_set_memory_error(scene->error);
    }
    return vci_add_face(faces, type, importer->material_index);
}

// Adds the current node, with the faces read since it started.
static vc_status finish_node(obj_importer *importer) {
    mesh_scene *scene = importer->scene;
    imported_node node = {importer->node_name ? importer->node_name : "defaultobject", VC_NONE};
    node.conditional = importer->is_in_lod_object;
    memcpy(node.local, identity_matrix, sizeof node.local);
    if (importer->faces.batches.count) {
        const face_batch *batches = nullptr;
        uint32_t count = 0;
        RETURN_IF_ERROR(vci_finish_batches(&importer->faces, &batches, &count));
        imported_primitive *primitives =
            vci_arena_allocate(&scene->scratch, count, sizeof *primitives);
        node.mesh = vci_arena_allocate(&scene->scratch, 1, sizeof *node.mesh);
        if (!primitives || !node.mesh) return vci_set_memory_error(scene->error);
        *node.mesh = (imported_mesh){primitives, count};
        for (uint32_t i = 0; i < count; i++) {
            uint32_t index = batches[i].material_index;
            primitives[i] = apply_material(
                &batches[i],
                index == VC_NONE ? &default_material : &importer->library.materials.items[index]);
        }
    } else if (!importer->node_name) {
        return VC_OK;
    }
    return ARRAY_PUSH(&scene->scratch.allocator, scene->imported_nodes, node)
               ? VC_OK
               : vci_set_memory_error(scene->error);
}

// A marked object keeps its groups in it, since their names would not have its mark.
static vc_status start_node(obj_importer *importer, bool is_group) {
    const char *name = importer->reader.arguments;
    if (is_group ? importer->is_in_marked_object || strcmp(name, importer->group_name) == 0
                 : !*name)
        return VC_OK;
    name = vci_arena_copy_string(&importer->scene->scratch, name);
    if (!name) return vci_set_memory_error(importer->scene->error);
    if (is_group) importer->group_name = name;
    else importer->is_in_marked_object = vci_parse_role_suffix(name) != ROLE_NONE;
    if (!importer->node_name || strcmp(name, importer->node_name) != 0)
        RETURN_IF_ERROR(finish_node(importer));
    if (!is_group) importer->is_in_lod_object = vci_is_lod_name(name);
    importer->node_name = name;
    return VC_OK;
}

static vc_status read_element(obj_importer *importer) {
    const statement_reader *reader = &importer->reader;
    importer->preceding_vertex_count += has_keyword(reader, "v");
    if (has_keyword(reader, "f") || has_keyword(reader, "fo"))
        return read_face(importer, FACE_POLYGON);
    if (has_keyword(reader, "l") || has_keyword(reader, "p"))
        return read_face(importer, FACE_POINTS);
    if (has_keyword(reader, "o") || has_keyword(reader, "g"))
        return start_node(importer, has_keyword(reader, "g"));
    if (has_keyword(reader, "usemtl") &&
        (*reader->arguments || vci_name_table_find(&importer->library.names, "") != VC_NONE))
        return vci_find_material(&importer->library, reader->arguments, &importer->material_index);
    return VC_OK;
}

static vc_status run_pass(obj_importer *importer, vc_status (*handle_statement)(obj_importer *)) {
    vc_error *error = importer->scene->error;
    vci_rewind_statements(&importer->reader, importer->scene->file);
    while (vci_read_statement(&importer->reader)) {
        vc_status status = handle_statement(importer);
        if (status != VC_OK)
            return vci_add_error_context(error, status, "line %zu", importer->reader.line_number);
    }
    return importer->reader.is_out_of_memory ? vci_set_memory_error(error) : VC_OK;
}

// A file with only vertices is one node, named after the file.
static vc_status add_point_cloud(obj_importer *importer) {
    mesh_scene *scene = importer->scene;
    const char *slash = strrchr(scene->file->path, '/');
    importer->node_name = slash ? slash + 1 : scene->file->path;
    for (uint32_t i = 0; i < importer->faces.vertex_count; i++)
        if (!ARRAY_PUSH(&scene->scratch.allocator, importer->faces.corners, i))
            return vci_set_memory_error(scene->error);
    return vci_add_face(&importer->faces, FACE_POINTS, VC_NONE);
}

static vc_status read_nodes(obj_importer *importer) {
    mesh_scene *scene = importer->scene;
    if (!importer->library.c_locale) return vci_set_memory_error(scene->error);
    RETURN_IF_ERROR(run_pass(importer, read_definition));
    importer->faces.vertex_count = importer->positions.count / 3;
    importer->faces.positions = vci_arena_copy(&scene->scratch, importer->positions.items,
                                               importer->positions.count, sizeof(float));
    ARRAY_FREE(&scene->scratch.allocator, importer->positions);
    if (scene->scratch.failed) return vci_set_memory_error(scene->error);
    RETURN_IF_ERROR(run_pass(importer, read_element));
    if (!importer->node_name && !importer->faces.batches.count)
        RETURN_IF_ERROR(add_point_cloud(importer));
    return finish_node(importer);
}

vc_status vci_import_obj_scene(mesh_scene *scene) {
    scene->level->up = VC_AXIS_Y;
    obj_importer importer = {scene,
                             {&scene->scratch.allocator},
                             {scene, newlocale(LC_ALL_MASK, "C", (locale_t){})},
                             create_face_list(scene),
                             .material_index = VC_NONE,
                             .group_name = ""};
    vc_status status = read_nodes(&importer);
    if (importer.library.c_locale) freelocale(importer.library.c_locale);
    vci_release_material_library(&importer.library);
    vci_release_face_list(&importer.faces);
    ARRAY_FREE(&scene->scratch.allocator, importer.positions);
    ARRAY_FREE(&scene->scratch.allocator, importer.reader.buffer);
    return status;
}
