// Reads a glTF, OBJ or FBX file into a level, with the rooms, portals, groups and doors that its
// artist has marked.
#include "level/formats/mesh/scene.h"

#include "common/base/message.h"
#include "level/formats/mesh/gltf/import.h"

// The usual causes are a panel that was modeled open, and a role on a node with no mesh and no
// children.
static vc_status warn_of_unused_doors(mesh_scene *scene, const vc_rooms *rooms,
                                      const vc_groups *groups) {
    const vc_allocator *allocator = &scene->scratch.allocator;
    name_table used_doors = {};
    bool ok = true;
    for (uint32_t i = 0; i < rooms->portal_count; i++)
        if (rooms->portals[i].door)
            ok &= vci_name_table_insert(&used_doors, allocator, rooms->portals[i].door) != VC_NONE;
    for (uint32_t i = 0; i < groups->group_count; i++)
        for (uint32_t k = 0; k < groups->groups[i].door_count; k++)
            ok &= vci_name_table_insert(&used_doors, allocator, groups->groups[i].doors[k]) !=
                  VC_NONE;
    for (uint32_t i = 0; ok && i < scene->nodes.count; i++) {
        const scene_node *node = &scene->nodes.items[i];
        if (node->role == ROLE_DOOR && vci_name_table_find(&used_doors, node->label) == VC_NONE)
            vci_log(&scene->files->desc->logger, VC_LOG_WARNING,
                    "%s: node \"%.100s\": the door shuts nothing; model opaque panels closed in a "
                    "portal's plane, or name it in a portal's property door",
                    scene->file->path, node->name);
    }
    vci_name_table_free(&used_doors, allocator);
    return ok ? VC_OK : vci_set_memory_error(scene->error);
}

static vc_status import_scene(mesh_scene *scene) {
    const file_buffer *file = scene->file;
    if (!file->size) return vci_set_error(scene->error, VC_ERROR_DATA, "the file is empty");
    RETURN_IF_ERROR(vci_reject_utf16(file->bytes, file->size, scene->error));
    if (vci_path_has_extension(file->path, ".obj")) return vci_import_obj_scene(scene);
    if (vci_path_has_extension(file->path, ".fbx")) return vci_import_fbx_scene(scene);
    RETURN_IF_ERROR(vci_gltf_import_scene(scene));
    if (scene->gltf) return VC_OK;
#ifdef HAVE_ASSIMP
    return vci_assimp_import_scene(scene);
#else
    return vci_set_error(scene->error, VC_ERROR_UNSUPPORTED,
                         "this build reads no glTF 1 files: it was made without Assimp");
#endif
}

static vc_status read_scene(mesh_scene *scene) {
    vc_rooms *rooms = vci_arena_allocate(scene->arena, 1, sizeof *rooms);
    vc_groups *groups = vci_arena_allocate(scene->arena, 1, sizeof *groups);
    if (!rooms || !groups) return vci_set_memory_error(scene->error);
    RETURN_IF_ERROR(import_scene(scene));
    RETURN_IF_ERROR(vci_create_scene_nodes(scene));
    RETURN_IF_ERROR(vci_create_scene_entities(scene));
    if (scene->gltf && scene->files->desc->art) RETURN_IF_ERROR(vci_gltf_create_art(scene->gltf));
    RETURN_IF_ERROR(vci_create_scene_rooms(scene, rooms));
    RETURN_IF_ERROR(vci_create_scene_portals(scene, rooms));
    RETURN_IF_ERROR(vci_create_scene_groups(scene, rooms, groups));
    // With no portals the scene is for a bake, which finds what each door shuts.
    if (rooms->portal_count) RETURN_IF_ERROR(warn_of_unused_doors(scene, rooms, groups));

    vc_level *level = scene->level;
    level->chain = groups->group_count ? "visgroup" : "octree";
    level->chain_is_default = !groups->group_count && !rooms->portal_count;
    if (rooms->portal_count) level->chain = groups->group_count ? "portal,visgroup" : "portal";
    else if (rooms->room_count)
        vci_log(&scene->files->desc->logger, VC_LOG_WARNING,
                "%s: it has rooms but no portals, so its own chain does not use them; put a plane "
                "whose name ends in -portal in each opening",
                scene->file->path);
    if (rooms->room_count)
        RETURN_IF_ERROR(vci_level_set_data(level, VC_DATA_ROOMS, rooms, scene->error));
    if (groups->group_count)
        RETURN_IF_ERROR(vci_level_set_data(level, VC_DATA_GROUPS, groups, scene->error));
    return vci_validate_level_data(level, scene->error);
}

vc_status vci_read_mesh_level(file_loader *files, const file_buffer *file, vc_level *level,
                              vc_error *error) {
    const vc_allocator *allocator = &files->desc->allocator;
    mesh_scene scene = {
        files,         file, level, vci_level_get_arena(level), .scratch.allocator = *allocator,
        .error = error};
    vc_status status = read_scene(&scene);
    vci_gltf_release_document(scene.gltf);
    ARRAY_FREE(allocator, scene.imported_nodes);
    ARRAY_FREE(allocator, scene.nodes);
    ARRAY_FREE(allocator, scene.key_buffer);
    vci_name_table_free(&scene.aliases, allocator);
    ARRAY_FREE(allocator, scene.alias_nodes);
    vci_arena_free(&scene.scratch);
    return status;
}
