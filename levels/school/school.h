/* The bundled school, as a level in memory. */
#ifndef LEVELS_SCHOOL_SCHOOL_H
#define LEVELS_SCHOOL_SCHOOL_H

#include "common/base/memory.h"

#include <viscell/level.h>

constexpr int SCHOOL_MAX_BUILDING_COUNT = 100;

// Returns a row of `building_count` buildings, each with thirty classrooms around a yard, or
// nullptr if allocation fails. `arena` owns the level.
const vc_level *school_create(uint32_t building_count, memory_arena *arena);

#endif
