// Generates levels of plain triangles, for the baker's tests and its benchmark.
#ifndef TESTS_LEVEL_BAKE_BUILDING_H
#define TESTS_LEVEL_BAKE_BUILDING_H

#include "common/base/memory.h"
#include "common/geometry/vector.h"

#include <viscell/level.h>

// Room (x, z) is a box whose minimum corner is (x, 0, z) * ROOM_PITCH. Its walls face inward.
constexpr double ROOM_PITCH = 9;
constexpr double ROOM_SIZE = 8;
constexpr double ROOM_HEIGHT = 4;

// Zero it, then add to it. The functions below abort if memory runs out.
typedef struct test_building {
    vc_level level;
    DYNAMIC_ARRAY(vc_level_entity) entities;
    DYNAMIC_ARRAY(float) pending_triangles;
    DYNAMIC_ARRAY(dvec3) cracks; // A point in each hairline gap.
    memory_arena arena;
    uint64_t random;
    const float *transform; // If not nullptr, it is applied to each point before rounding.
} test_building;

typedef struct room_grid_desc {
    uint32_t rooms_per_side; // Along x and along z.
    uint32_t detail;         // Each room has three curved meshes of 4 * detail * detail triangles.
    double doorway_probability; // For each pair of adjacent rooms.
    double flaw_probability;    // For each crack, missing face and loose triangle.
} room_grid_desc;

dvec3 transform_building_point(const test_building *building, dvec3 point);
// Adds two pending triangles that face along u x v.
void add_rectangle(test_building *building, dvec3 corner, dvec3 u, dvec3 v);
// Makes an entity of the pending triangles, and returns its id.
uint32_t finish_entity(test_building *building, uint32_t flags);
// Adds an entity of one small triangle that occludes nothing, and returns its id.
uint32_t add_marker(test_building *building, dvec3 position);

// A doorway is 2 wide and 3 high, at the center of its wall. The walls consist of strips that meet
// in T-junctions, and some strips are slivers.
void add_room_grid(test_building *building, room_grid_desc desc);
dvec3 get_room_center(uint32_t x, uint32_t z);

void free_building(test_building *building);

#endif
