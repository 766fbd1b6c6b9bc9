// Intersects a segment of a ray with planes, boxes, triangles and the solid leaves of a BSP tree.
#ifndef TOOLS_COMMON_SEGMENT_H
#define TOOLS_COMMON_SEGMENT_H

#include "common/geometry/vector.h"

#include <viscell/bsp.h>

// The points origin + t * direction, for t from `from` to `to`.
typedef struct ray_segment {
    dvec3 origin, direction;
    double from, to;
} ray_segment;

// Each shortens the segment to its part in front of the plane or in the box; it returns false if no
// part remains.
bool clip_segment_to_plane(ray_segment *line, const double plane[4]);
bool clip_segment_to_box(ray_segment *line, const vc_box *box);

// Returns the t at which the segment hits the triangle, or INFINITY.
double intersect_segment_triangle(ray_segment line, const dvec3 corners[3], bool two_sided);

// Returns the smallest t at which the segment is in a solid leaf, or INFINITY. Nothing is solid
// outside the tree's bounds, or if `bsp` is NULL.
double find_solid_entry(const vc_bsp *bsp, ray_segment line);

#endif
