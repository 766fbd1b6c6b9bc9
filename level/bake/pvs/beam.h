// A beam is the set of lines that pass through a sequence of portals. After Teller, "Visibility
// Computations in Densely Occluded Polyhedral Environments": the planes that separate two portals
// bound what can be seen through both.
#ifndef LEVEL_BAKE_PVS_BEAM_H
#define LEVEL_BAKE_PVS_BEAM_H

#include "common/simd/simd_target.h"
#include "level/bake/pvs/cluster_graph.h"

// A clip that would give a polygon more corners is skipped, which only widens the beam.
constexpr uint32_t MAX_CLIPPED_CORNER_COUNT = 8;

// A convex part of a portal, with its corners in SoA form. The first corner is repeated after the
// last.
typedef struct clipped_portal {
    float corners[3][VC_LANES + 4];
    float normal[3], offset;
    uint32_t count;
} clipped_portal;

typedef struct separating_planes {
    float planes[4][MAX_CLIPPED_CORNER_COUNT + VC_LANES];
    uint32_t count;
} separating_planes;

// Every line of the beam passes through `start`, `last` and `goal` in that order, and beyond `last`
// stays in front of `separators`.
typedef struct pvs_beam {
    clipped_portal start, last, goal;
    separating_planes separators;
} pvs_beam;

typedef struct pvs_ray {
    float origin[3], direction[3];
    float distance; // The distance traveled, in multiples of `direction`.
} pvs_ray;

typedef struct beam_kernels {
    // Writes the beam from `start` to `goal`, and its reverse. Returns false if it has no lines.
    bool (*create_beams)(const pvs_portal *start, const pvs_portal *goal, float epsilon,
                         pvs_beam *forward, pvs_beam *backward);
    // Writes the lines of `beam` that pass through `portal`. Returns false if there are none.
    bool (*clip_beam)(const pvs_beam *beam, const pvs_portal *portal, float epsilon,
                      pvs_beam *narrowed);
    // Advances `ray` to the next exit of `cluster`, and returns that exit's index, or VC_NONE.
    uint32_t (*advance_ray)(const pvs_portal_list *exits, uint32_t cluster, pvs_ray *ray);
} beam_kernels;

SIMD_DECLARE(beam_kernels, vci_beam_kernels);

#endif
