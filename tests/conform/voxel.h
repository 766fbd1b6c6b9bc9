// A voxel world as a third party would write it: a plugin with its own kind of level data, and a
// level for it.
#ifndef TESTS_CONFORM_VOXEL_H
#define TESTS_CONFORM_VOXEL_H

#include <viscell/builder.h>
#include <viscell/cell.h>

// An object with "size" (three counts of voxels, each a multiple of VOXEL_CHUNK_SIZE), "origin",
// "edge" (of one voxel), "layers" (of the terrain), and the voxels, with x varying fastest: either
// "rows", a string of '#' (solid) and '.' for each row, or "voxels", a list of 1 and 0.
#define VOXEL_DATA_KIND "test.voxels/1"

constexpr int VOXEL_CHUNK_SIZE = 4;

// The value of the plugin's option "fault".
typedef enum voxel_fault {
    FAULT_NONE,
    FAULT_IGNORES_LAYERS,
    FAULT_TREATS_ANY_LAYER_AS_TERRAIN,
    FAULT_ASSIGNS_ENTITY_BY_CENTER,
    FAULT_CLAMPS_ENTITY_TO_GRID,
    FAULT_VISITS_CHUNK_ONCE,
    FAULT_LIMITS_FLOOD_DEPTH,
    FAULT_TESTS_CHUNK_CENTER,
    FAULT_OMITS_ONE_FACE_PAIR,
    FAULT_CONNECTS_FIRST_COMPONENT_ONLY,
    FAULT_IGNORES_NEAR_PLANE,
    FAULT_IGNORES_NEAR_FACE_CORNERS,
    FAULT_IGNORES_START_IN_SOLID,
    FAULT_IGNORES_FROM,
    FAULT_STARTS_MIRROR_AT_FROM_ONLY,
    FAULT_STARTS_PARALLEL_AT_EYE,
    FAULT_UPDATE_KEEPS_CONNECTIVITY,
    FAULT_UPDATE_STOPS_AT_FIRST_CHUNK,
    FAULT_UPDATE_SKIPS_SMALL_CHANGES,
    FAULT_UPDATE_IGNORES_REMOVAL,
    VOXEL_FAULT_COUNT
} voxel_fault;

// voxel_plugin.c
extern const vc_plugin voxel_plugin;

// voxel_level.c: tunnels in solid rock, with a mesh for each chunk.
typedef struct voxel_level_desc {
    uint64_t seed;
    uint32_t size[3], tunnel_count;
    float origin[3], edge;
    uint32_t layers;
    bool has_number_list; // The data has "voxels" in place of "rows".
    bool is_two_sided;
} voxel_level_desc;

// `desc` must outlive the builder.
vc_builder make_voxel_level_builder(const voxel_level_desc *desc);

#endif
