// The state of the Quake 3 map reader, and its steps in the order in which they run.
#ifndef LEVEL_FORMATS_QUAKE3_MAP_H
#define LEVEL_FORMATS_QUAKE3_MAP_H

#include "level/formats/quake3/format.h"
#include "level/formats/quake3/shaders.h"
#include "level/load.h"

// A lump as an array.
#define Q3_LUMP(type)                                                                              \
    struct {                                                                                       \
        const type *items;                                                                         \
        uint32_t count;                                                                            \
    }

// What the entity lump says of a submodel.
typedef struct q3_placement {
    bool is_placed;
    float origin[3];
    vc_box copy_offsets;   // Bounds the offsets from `origin` of all its instances.
    const char *door;      // Its name if it is a door; otherwise null.
    bool is_mover;         // It opens an area portal while it is away from its first position.
    bool joins_areas;      // It is a mover that touches two or more areas.
    vc_box contact_bounds; // Its local bounds, expanded as the game does to find the areas that it
                           // touches.
    vc_box world_contact_bounds;
} q3_placement;

typedef enum surface_opacity : uint8_t {
    NOT_OPAQUE,
    OPAQUE_FROM_FRONT,
    OPAQUE_FROM_BOTH_SIDES,
} surface_opacity;

typedef struct q3_map {
    file_loader *loader;
    vc_level *level;
    memory_arena *arena;  // The level's.
    memory_arena scratch; // Freed when the map has been read.
    vc_error *error;
    size_t file_size;

    Q3_LUMP(char) entity_text;
    Q3_LUMP(q3_shader) shaders;
    Q3_LUMP(q3_plane) planes;
    Q3_LUMP(q3_node) nodes;
    Q3_LUMP(q3_leaf) leaves;
    Q3_LUMP(uint32_t) leaf_surfaces;
    Q3_LUMP(q3_model) models;
    Q3_LUMP(q3_vertex) vertices;
    Q3_LUMP(uint32_t) indices;
    Q3_LUMP(q3_surface) surfaces;
    Q3_LUMP(uint8_t) lightmaps;
    Q3_LUMP(uint8_t) visibility;

    shader_table shader_table;
    uint32_t *shader_indices; // By entry of the shader lump: its index in `shader_table`.
    vc_bsp *bsp;
    q3_placement *placements;     // By model.
    surface_opacity *opacities;   // By surface.
    vc_art_surface *art_surfaces; // By surface; null unless vc_level_desc.art is set.
} q3_map;

static inline bool q3_is_valid_range(uint32_t first, uint32_t count, uint32_t limit) {
    return count == 0 || (uint64_t)first + count <= limit;
}

vc_status vci_q3_read_tree(q3_map *map);
// Reads the positions of the submodels, the doors and the spawn points.
vc_status vci_q3_read_entity_lump(q3_map *map);
vc_status vci_q3_find_area_portals(q3_map *map);
vc_status vci_q3_read_surfaces(q3_map *map);
vc_status vci_q3_read_render_data(q3_map *map);

#endif
