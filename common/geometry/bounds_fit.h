// Decides whether an entity's triangles are stale, alike for a Stage and for a bake.
#ifndef COMMON_GEOMETRY_BOUNDS_FIT_H
#define COMMON_GEOMETRY_BOUNDS_FIT_H

#include "common/geometry/aabb.h"

// Bounds that an engine computes itself may be inside the triangles' by a few float roundings of
// the largest coordinate.
constexpr float BOUNDS_RELATIVE_TOLERANCE = 4 * FLT_EPSILON;

// Returns true if `bounds` contains `triangle_bounds`, within that tolerance. If not, the entity is
// drawn in another pose than its triangles describe.
static inline bool fits_bounds(const vc_box *triangle_bounds, const vc_box *bounds) {
    if (aabb_contains(bounds, triangle_bounds)) return true;
    const float tolerance = BOUNDS_RELATIVE_TOLERANCE * aabb_max_abs_coordinate(triangle_bounds);
    for (int axis = 0; axis < 3; axis++)
        if (triangle_bounds->min[axis] < bounds->min[axis] - tolerance ||
            triangle_bounds->max[axis] > bounds->max[axis] + tolerance)
            return false;
    return true;
}

#endif
