// Convex hulls of points, in a plane and in space.
#ifndef COMMON_ROOMS_CONVEX_HULL_H
#define COMMON_ROOMS_CONVEX_HULL_H

#include "common/base/memory.h"
#include "common/geometry/polygon.h"

// Writes to `hull` the convex hull of `points` as projected along the unit `normal`,
// counterclockwise about it. Returns the corner count, which is below 3 if the hull has no area.
// It reorders `points`. `hull` needs a capacity of 2 * point_count.
uint32_t vci_compute_hull_2d(dvec3 *points, uint32_t point_count, dvec3 normal, dvec3 *hull);

// Returns the unit normal of a plane through three of `points` that are far apart, or zero if all
// are collinear.
dvec3 vci_estimate_plane_normal(const dvec3 *points, uint32_t point_count);

// Writes the inward-facing unit planes of the hull of `points`, and returns their count. Faces that
// are coplanar within `tolerance` are merged. `planes` needs a capacity of 2 * point_count.
// Temporary memory comes from arena->allocator; a failure sets arena->failed.
uint32_t vci_compute_hull_planes(const float *points, uint32_t point_count, double tolerance,
                                 memory_arena *arena, double (*planes)[4]);

#endif
