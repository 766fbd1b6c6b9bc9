// A fast, conservative bound of what a cluster sees, in time proportional to the portals reached.
//
// Lines are divided into six classes, by their major axis and its sign. Projected along either
// other axis (a view), a line is a slope and an offset, which is where it crosses a plane just
// behind the source. For both views and for each bin of offsets, each cluster keeps the interval of
// the slopes that can reach it. A portal narrows the intervals, and paths that meet unite them.
// Positive and negative slopes are swept separately, since uniting those loses the most precision.
#ifndef LEVEL_BAKE_PVS_SWEEP_H
#define LEVEL_BAKE_PVS_SWEEP_H

#include "common/simd/simd_target.h"
#include "level/bake/pvs/cluster_graph.h"

constexpr int SWEEP_CLASS_COUNT = 6;
constexpr int SWEEP_BIN_COUNT = 32;

// Four bounds for each bin: for each view, the maximum slope and the negated minimum slope. Each
// has 2 added, so that all zero is the empty set.
typedef struct slope_intervals {
    float slopes[4][SWEEP_BIN_COUNT];
} slope_intervals;

// A portal in the axes of a class, in which lines run along axis 0 toward larger values.
typedef struct sweep_portal {
    float corners[3][4];
    vc_box box;
    float slopes[4]; // The slopes that cross it forward, encoded as in slope_intervals.
    uint32_t target_rank;
    uint32_t quadrants; // A bit for each quadrant that has such slopes.
} sweep_portal;

// Returns one `bound` of the slope_intervals that contain all of `quadrant`. Bit 0 of a quadrant is
// set if the first view's slopes are negative, and bit 1 if the second's are.
static inline float get_quadrant_slope(int quadrant, int bound) {
    return (quadrant >> bound / 2 & 1) == bound % 2 ? 3 : 2;
}

// The cluster graph for one class. Clusters are indexed by rank: their order along the major axis.
typedef struct sweep_class_graph {
    uint32_t *cluster_ranks, *ranked_clusters;
    uint32_t *first_portal; // Those of rank r are first_portal[r] up to first_portal[r + 1] - 1.
    sweep_portal *sweep_portals;
} sweep_class_graph;

// One thread's memory. The arrays are zero between sweeps.
typedef struct sweep_scratch {
    slope_intervals *intervals;  // By rank.
    uint64_t *pending, *reached; // Bitsets by rank.
    size_t row_word_count;
    uint64_t test_count; // The portal tests so far.
} sweep_scratch;

// Returns false if memory runs out.
bool vci_build_sweep_classes(const cluster_graph *graph, memory_arena *arena,
                             sweep_class_graph classes[SWEEP_CLASS_COUNT]);

typedef struct sweep_kernels {
    // Adds to `row` the clusters that lines of one class may reach from `source`.
    void (*sweep_class)(const sweep_class_graph *graph, uint32_t source, float epsilon,
                        sweep_scratch *scratch, uint64_t *row);
} sweep_kernels;

SIMD_DECLARE(sweep_kernels, vci_sweep_kernels);

#endif
