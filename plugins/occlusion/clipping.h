// Contour edges in doubles: for those that the near plane cuts or that floats cannot project
// accurately, and for the exact test of a pixel.
#ifndef PLUGINS_OCCLUSION_CLIPPING_H
#define PLUGINS_OCCLUSION_CLIPPING_H

#include "plugins/occlusion/strip.h"

typedef struct exact_vertex {
    double x, y, distance;
    dvec3 position; // from the eye
    dvec3 error;    // by rounding, on each axis of the world; over `distance` in perspective
} exact_vertex;

static inline double clamp_double(double x, double min, double max) {
    return x < min ? min : x > max ? max : x;
}

// The vertex in the world. It is rounded exactly as the kernels round it.
static inline dvec3 get_world_vertex(const draw_record *draw, uint32_t vertex) {
    const float *p = get_cluster_positions(draw->cluster) + 3 * (size_t)vertex;
    if (!draw->model->has_transform) return dvec3_load_floats(p);
    const float *m = draw->model->transform;
    return (dvec3){p[0] * m[0] + p[1] * m[4] + p[2] * m[8] + m[12],
                   p[0] * m[1] + p[1] * m[5] + p[2] * m[9] + m[13],
                   p[0] * m[2] + p[1] * m[6] + p[2] * m[10] + m[14]};
}

// Gives the ends of the part of a segment's `source` that is beyond the draw's clip distance.
// Returns false if there is none. Their errors are 0 unless `needs_errors`.
bool vci_get_exact_edge(const screen *view, const draw_record *draw, uint32_t source,
                        bool needs_errors, exact_vertex ends[2]);

// Replaces the segment at `index` with its parts that matter to the strip, and returns the index of
// the part that may touch its pixels, or VC_NONE. Bit k of `accurate_ends` is set if the segment's
// end k is usable as it is. Sets `*exits_right` if the contour leaves the strip on the right.
uint32_t vci_clip_segment(strip *target, const draw_record *draw, uint32_t index,
                          uint32_t accurate_ends, bool *exits_right);

// Appends the segments along which the near plane cuts `faces`.
void vci_add_near_cuts(strip *target, const draw_record *draw, const triangle_set *faces,
                       bool *exits_right);

#endif
