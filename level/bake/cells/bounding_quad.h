// A tight convex polygon of at most four corners around a set of points in a plane.
#ifndef LEVEL_BAKE_CELLS_BOUNDING_QUAD_H
#define LEVEL_BAKE_CELLS_BOUNDING_QUAD_H

#include <stdint.h>

typedef struct plane_point {
    double x, y;
} plane_point;

typedef struct bounding_quad {
    plane_point corners[4]; // Counterclockwise.
    uint32_t count;
    double area;
} bounding_quad;

// Reorders `points`. `count` must be at least 1, and `scratch` must have capacity for 2 * `count`
// points. No point is more than `precision` outside the result.
bounding_quad vci_compute_bounding_quad(plane_point *points, uint32_t count, plane_point *scratch,
                                        double precision);

#endif
