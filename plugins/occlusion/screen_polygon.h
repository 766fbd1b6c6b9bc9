// Convex polygons on the screen, as edge functions in doubles.
#ifndef PLUGINS_OCCLUSION_SCREEN_POLYGON_H
#define PLUGINS_OCCLUSION_SCREEN_POLYGON_H

#include "plugins/occlusion/polygon_mesh.h"
#include "plugins/occlusion/screen.h"

constexpr uint32_t MAX_SCREEN_EDGES = 16;

// The points where no edge function is negative. The coefficients are padded with zeros to a
// multiple of eight, for the kernels.
typedef struct screen_polygon {
    double a[MAX_SCREEN_EDGES], b[MAX_SCREEN_EDGES], c[MAX_SCREEN_EDGES];
    linear_function depth;
    uint32_t edge_count;
} screen_polygon;

// Gives the part of the polygon beyond the near plane, at the farthest depth that it may have.
// Returns false if it hides nothing from this view.
bool vci_project_occluder(const screen *view, const polygon_mesh *mesh,
                          const occluder_polygon *polygon, screen_polygon *out);

typedef enum depth_bound { NEAREST_DEPTH, FARTHEST_DEPTH } depth_bound;

// Gives all that a triangle in world space may cover, if each coordinate has this `error`. Returns
// false if it is edge-on.
bool vci_project_triangle(const screen *view, const dvec3 points[3], double error,
                          depth_bound bound, screen_polygon *out);

#endif
