/* A generated city, as a level in memory: metres, with y up. */
#ifndef LEVELS_CITY_CITY_H
#define LEVELS_CITY_CITY_H

#include "common/base/memory.h"

#include <viscell/level.h>

constexpr int CITY_BUILDINGS = 5000;
constexpr int CITY_MAX_BUILDINGS = 100000;
constexpr int CITY_ENTITIES_PER_BUILDING = 20;

// Returns blocks of four buildings on a grid of straight streets, or nullptr if allocation fails.
// The buildings have the first ids, and then the ground; only they occlude. The other entities are
// outdoor props, and the spawn points are in the streets. `arena` owns the level.
const vc_level *city_create(uint32_t building_count, memory_arena *arena);

// Returns whether a ground position is between the blocks. The grid is infinite.
bool city_is_street(float x, float z);

#endif
