// Reads a Quake 3 map: locates its lumps, parses the shader scripts, and runs the steps of map.h.
#include "level/formats/quake3/map.h"

#include "common/base/message.h"
#include "level/formats/quake3/holes.h"

#include <string.h>

constexpr size_t MAX_TOTAL_SCRIPT_SIZE = 16 << 20;
constexpr uint32_t MAX_SHADER_COUNT = 1 << 16;

static vc_status read_header(const file_buffer *file, q3_header *header, vc_error *error) {
    if (file->size < 4 || memcmp(file->bytes, "IBSP", 4) != 0)
        return vci_set_error(error, VC_ERROR_DATA,
                             "this is not a Quake 3 map: it does not start with IBSP");
    if (file->size < sizeof *header)
        return vci_set_error(error, VC_ERROR_DATA,
                             "the map is truncated: it has %zu bytes, and its header needs %zu",
                             file->size, sizeof *header);
    memcpy(header, file->bytes, sizeof *header);
    if (header->version == Q3_VERSION) return VC_OK;
    return vci_set_error(error, VC_ERROR_UNSUPPORTED,
                         "the map is IBSP version %u; only Quake 3's, version %u, is read",
                         header->version, Q3_VERSION);
}

static vc_status locate_lumps(q3_map *map, const file_buffer *file) {
#define LUMP(index, name, member)                                                                  \
    {                                                                                              \
        index, name, &map->member.items, &map->member.count, sizeof *map->member.items             \
    }
    const struct {
        int index;
        const char *name;
        void *items;
        uint32_t *count;
        uint32_t item_size;
    } lumps[] = {
        LUMP(Q3_LUMP_ENTITIES, "entity", entity_text),
        LUMP(Q3_LUMP_SHADERS, "shader", shaders),
        LUMP(Q3_LUMP_PLANES, "plane", planes),
        LUMP(Q3_LUMP_NODES, "node", nodes),
        LUMP(Q3_LUMP_LEAVES, "leaf", leaves),
        LUMP(Q3_LUMP_LEAF_SURFACES, "leaf surface", leaf_surfaces),
        LUMP(Q3_LUMP_MODELS, "model", models),
        LUMP(Q3_LUMP_VERTICES, "vertex", vertices),
        LUMP(Q3_LUMP_INDICES, "index", indices),
        LUMP(Q3_LUMP_SURFACES, "surface", surfaces),
        LUMP(Q3_LUMP_LIGHTMAPS, "lightmap", lightmaps),
        LUMP(Q3_LUMP_VISIBILITY, "visibility", visibility),
    };
#undef LUMP
    q3_header header = {};
    RETURN_IF_ERROR(read_header(file, &header, map->error));
    for (size_t i = 0; i < countof(lumps); i++) {
        uint32_t offset = header.lumps[lumps[i].index].offset;
        uint32_t size = header.lumps[lumps[i].index].size;
        if (!q3_is_valid_range(offset, size, (uint32_t)file->size))
            return vci_set_error(map->error, VC_ERROR_DATA,
                                 "the map is damaged or truncated: its %s lump ends past the "
                                 "file's end (offset %u + size %u exceeds %zu)",
                                 lumps[i].name, offset, size, file->size);
        if (size % lumps[i].item_size)
            return vci_set_error(map->error, VC_ERROR_DATA,
                                 "the %s lump has %u bytes, which is not a multiple of %u",
                                 lumps[i].name, size, lumps[i].item_size);
        const void *items = file->bytes + (size ? offset : 0);
        if (offset % sizeof(uint32_t)) items = vci_arena_copy(&map->scratch, items, size, 1);
        if (!items) return vci_set_memory_error(map->error);
        memcpy(lumps[i].items, &items, sizeof items);
        *lumps[i].count = size / lumps[i].item_size;
    }
    if (map->models.count && map->leaves.count) return VC_OK;
    return vci_set_error(map->error, VC_ERROR_DATA, "the map has no %s",
                         map->models.count ? "leaves" : "world model");
}

static vc_status read_script(q3_map *map, const char *name, size_t *remaining_size) {
    file_buffer file = {};
    RETURN_IF_ERROR(vci_read_data_file(map->loader, name, *remaining_size, &file, map->error));
    *remaining_size -= file.size;
    bool succeeded =
        !file.bytes || vci_shader_table_parse_script(&map->shader_table, file.bytes, file.size);
    vci_file_buffer_free(map->loader, &file);
    return succeeded ? VC_OK : vci_set_memory_error(map->error);
}

static vc_status read_scripts(q3_map *map) {
    if (map->shaders.count > MAX_SHADER_COUNT)
        return vci_set_error(map->error, VC_ERROR_LIMIT, "the map has %u shaders, maximum %u",
                             map->shaders.count, MAX_SHADER_COUNT);
    map->shader_indices = vci_arena_allocate(&map->scratch, map->shaders.count, sizeof(uint32_t));
    if (!map->shader_indices) return vci_set_memory_error(map->error);
    for (uint32_t i = 0; i < map->shaders.count; i++) {
        const char *name = map->shaders.items[i].name;
        map->shader_indices[i] =
            vci_shader_table_add_name(&map->shader_table, name, strnlen(name, Q3_NAME_SIZE));
        if (map->shader_indices[i] == VC_NONE) return vci_set_memory_error(map->error);
    }
    file_name_list names = {};
    size_t remaining_size = MAX_TOTAL_SCRIPT_SIZE;
    vc_status status = vci_list_data_files(map->loader, "scripts/", ".shader", &names, map->error);
    // The game reads scripts in reverse search order, and takes a shader's first definition.
    for (uint32_t i = names.count; status == VC_OK && i--;)
        status = vci_add_error_context(
            map->error, read_script(map, names.items[i], &remaining_size), "%s", names.items[i]);
    ARRAY_FREE(&map->loader->desc->allocator, names);
    return status;
}

static vc_status add_culling_data(q3_map *map) {
    vc_bsp_portals *portals = vci_arena_allocate(map->arena, 1, sizeof *portals);
    vc_occluders *solid = vci_arena_allocate(map->arena, 1, sizeof *solid);
    bsp_surface_info surfaces;
    if (!portals || !solid || !vci_q3_init_surface_info(map, &surfaces))
        return vci_set_memory_error(map->error);
    RETURN_IF_ERROR(vci_bsp_build_portals_with_surfaces(map->bsp, &surfaces, map->arena, portals,
                                                        solid, map->error));
    if (!vci_bsp_refine_leaf_lists_with_passages(map->bsp, surfaces.passage_leaves,
                                                 map->level->entities, map->level->entity_count,
                                                 map->arena))
        return vci_set_memory_error(map->error);
    RETURN_IF_ERROR(vci_level_set_data(map->level, VC_DATA_BSP, map->bsp, map->error));
    RETURN_IF_ERROR(vci_level_set_data(map->level, VC_DATA_BSP_PORTALS, portals, map->error));
    return vci_level_set_data(map->level, VC_DATA_OCCLUDERS, solid, map->error);
}

static vc_status read_map(q3_map *map, const file_buffer *file) {
    RETURN_IF_ERROR(locate_lumps(map, file));
    RETURN_IF_ERROR(read_scripts(map));
    RETURN_IF_ERROR(vci_q3_read_tree(map));
    RETURN_IF_ERROR(vci_q3_read_entity_lump(map));
    RETURN_IF_ERROR(vci_q3_find_area_portals(map));
    RETURN_IF_ERROR(vci_q3_read_surfaces(map));
    if (map->loader->desc->art) RETURN_IF_ERROR(vci_q3_read_render_data(map));
    map->level->up = VC_AXIS_Z;
    map->level->chain = "portal";
    return add_culling_data(map);
}

vc_status vci_read_quake3_level(file_loader *loader, const file_buffer *file, vc_level *level,
                                vc_error *error) {
    q3_map map = {.loader = loader,
                  .level = level,
                  .arena = vci_level_get_arena(level),
                  .scratch.allocator = loader->desc->allocator,
                  .error = error,
                  .file_size = file->size,
                  .shader_table.arena.allocator = loader->desc->allocator};
    vc_status status = read_map(&map, file);
    vci_shader_table_free(&map.shader_table);
    vci_arena_free(&map.scratch);
    return status;
}
