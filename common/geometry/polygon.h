/* Convex polygons in doubles. */
#ifndef COMMON_GEOMETRY_POLYGON_H
#define COMMON_GEOMETRY_POLYGON_H

#include "common/geometry/vector.h"

#include <stdint.h>

// Writes to `out` the part in front of `plane`, and returns its point count. A point within
// `tolerance` of the plane is kept, and starts no new edge. `out` is not `points`, and has capacity
// for count + 1 points.
uint32_t vci_clip_polygon(const dvec3 *points, uint32_t count, const double plane[4],
                          double tolerance, dvec3 *out);

// Returns the normal of the counter-clockwise side, with a length of twice the area.
dvec3 vci_compute_polygon_normal(const dvec3 *points, uint32_t count);

// The minimum and maximum signed distance of some points from a plane.
typedef struct distance_range {
    double low, high;
} distance_range;

static inline distance_range compute_distance_range(const dvec3 *points, uint32_t count,
                                                    const double plane[4]) {
    distance_range range = {INFINITY, -INFINITY};
    for (uint32_t i = 0; i < count; i++) {
        double distance = plane_signed_distance(plane, points[i]);
        range.low = distance < range.low ? distance : range.low;
        range.high = distance > range.high ? distance : range.high;
    }
    return range;
}

#endif
