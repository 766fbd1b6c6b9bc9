// What Quake 3's own renderer leaves out of a map: the areas behind closed doors, and the clusters
// outside the PVS. A solid leaf alone hides nothing, because its faces may be transparent or
// undrawn.
#ifndef TOOLS_COMMON_MAP_VISIBILITY_H
#define TOOLS_COMMON_MAP_VISIBILITY_H

#include "tools/common/segment.h"

#include <viscell/level.h>
#include <viscell/observer.h>

// Returns the level's BSP tree if it has solid leaves and does not come from a bake, and otherwise
// NULL.
const vc_bsp *find_map_tree(const vc_level *level);

typedef struct map_visibility {
    const vc_bsp *tree;     // NULL if the level is not a map
    const uint8_t *pvs_row; // of the eye's cluster; NULL if every cluster is visible
    bool *reachable_areas;  // by area; NULL if every area is reachable
} map_visibility;

// Computes the visibility from `eye`, for the current state of the Stage's doors. `tree` may be
// NULL.
map_visibility create_map_visibility(const vc_bsp *tree, const vc_stage *stage, dvec3 eye);
void release_map_visibility(map_visibility *visibility);

// Returns true if the game does not draw a surface at `point`, which must be just in front of it.
// The PVS counts only if `is_behind_solid`, so that a PVS that omits a clear line of sight is
// reported.
bool is_culled_by_map(const map_visibility *visibility, dvec3 point, bool is_behind_solid);

#endif
