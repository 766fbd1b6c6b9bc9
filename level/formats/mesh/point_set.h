// Sets of points in world space that represent their convex hulls.
#ifndef LEVEL_FORMATS_MESH_POINT_SET_H
#define LEVEL_FORMATS_MESH_POINT_SET_H

#include "common/base/memory.h"

#include <viscell/level.h>

// Three floats for each point. `count` is the number of floats.
typedef DYNAMIC_ARRAY(float) point_set;

// Appends the vertices of the triangles of `entity`, in world space.
vc_status vci_add_entity_points(point_set *points, const vc_allocator *allocator,
                                const vc_level_entity *entity, vc_error *error);
// Sorts `points` by x, y and z, and removes duplicates.
void vci_sort_unique_points(point_set *points);

constexpr uint32_t MAX_HULL_POINT_COUNT = 256;
// Replaces the sorted `points` with at most MAX_HULL_POINT_COUNT points whose hull contains them
// all and is only slightly larger. Returns false if memory runs out.
bool vci_simplify_hull_points(point_set *points, memory_arena *scratch);

#endif
