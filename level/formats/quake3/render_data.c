// Fills in the vc_art of a map: its materials, images and lightmaps.
#include "common/base/message.h"
#include "level/formats/quake3/map.h"

#include <math.h>

constexpr uint32_t LIGHTMAP_BYTE_COUNT = 3 * VC_LIGHTMAP_SIZE * VC_LIGHTMAP_SIZE;

// As in the game, a script may name one image format where the archive has another.
static vc_status read_image(q3_map *map, vc_material *material, size_t *remaining_size) {
    static const char *const extensions[] = {".tga", ".jpg", ".jpeg", ".png"};
    const char *stem = material->image;
    material->image = nullptr;
    for (size_t i = 0; stem && !material->image && i < countof(extensions); i++) {
        const char *name = vci_arena_concat(&map->scratch, stem, extensions[i], "");
        if (!name) return vci_set_memory_error(map->error);
        file_buffer file = {};
        size_t max_size =
            *remaining_size < VC_MAX_ARCHIVED_BYTES ? *remaining_size : VC_MAX_ARCHIVED_BYTES;
        RETURN_IF_ERROR(vci_add_error_context(
            map->error, vci_read_data_file(map->loader, name, max_size, &file, map->error), "%s",
            name));
        if (!file.bytes) continue;
        material->image = vci_arena_copy_string(map->arena, name);
        material->image_bytes = vci_arena_copy(map->arena, file.bytes, file.size, 1);
        material->image_size = file.size;
        *remaining_size -= file.size;
        vci_file_buffer_free(map->loader, &file);
        if (map->arena->failed) return vci_set_memory_error(map->error);
    }
    return VC_OK;
}

// Compilers leave arbitrary bits in the UVs that they do not use.
static void zero_nonfinite_uvs(vc_art_vertex *vertices, size_t count) {
    for (vc_art_vertex *vertex = vertices; count--; vertex++)
        for (int k = 0; k < 2; k++) {
            if (!isfinite(vertex->uv[k])) vertex->uv[k] = 0;
            if (!isfinite(vertex->lightmap_uv[k])) vertex->lightmap_uv[k] = 0;
        }
}

vc_status vci_q3_read_render_data(q3_map *map) {
    uint32_t count = map->shader_table.properties.count;
    vc_art *art = vci_arena_allocate(map->arena, 1, sizeof *art);
    vc_material *materials = vci_arena_allocate(map->arena, count, sizeof *materials);
    const uint8_t *lightmaps =
        vci_arena_copy(map->arena, map->lightmaps.items, map->lightmaps.count, 1);
    if (map->arena->failed) return vci_set_memory_error(map->error);
    *art = (vc_art){map->art_surfaces, map->surfaces.count,
                    materials,         count,
                    lightmaps,         map->lightmaps.count / LIGHTMAP_BYTE_COUNT};

    size_t remaining_size = VC_MAX_FILE_BYTES;
    for (uint32_t i = 0; i < count; i++) {
        materials[i] = map->shader_table.properties.items[i].material;
        materials[i].name =
            vci_arena_copy_string(map->arena, map->shader_table.names.list.items[i]);
        if (!materials[i].name) return vci_set_memory_error(map->error);
        RETURN_IF_ERROR(read_image(map, &materials[i], &remaining_size));
    }
    for (uint32_t id = 0; id < map->surfaces.count; id++) {
        const q3_surface *surface = &map->surfaces.items[id];
        vc_art_surface *out = &map->art_surfaces[id];
        out->material = map->shader_indices[surface->shader];
        out->lightmap = surface->lightmap < art->lightmap_count ? surface->lightmap : VC_NONE;
        zero_nonfinite_uvs((vc_art_vertex *)out->vertices,
                           3 * (size_t)map->level->entities[id].triangle_count);
    }
    map->level->art = art;
    return VC_OK;
}
