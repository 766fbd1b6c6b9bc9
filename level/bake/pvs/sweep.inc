// The sweep kernel, compiled once for each SIMD level. A vector holds several bins of a
// slope_intervals.
#include "common/base/bitset.h"
#include "common/geometry/aabb.h"
#include "level/bake/pvs/sweep.h"

constexpr int BIN_VECTOR_COUNT = SWEEP_BIN_COUNT / SIMD_WIDTH;

// After this many passes over the ranks, intervals that still grow become the whole quadrant, so
// that the sweep ends.
constexpr uint32_t MAX_PASS_COUNT = 64;

// Relative to the source's size: how far behind it offsets are measured, so that no slope is
// infinite.
constexpr float OFFSET_PLANE_DISTANCE = 0.03125F;

// The offset bins of one sweep.
typedef struct offset_bins {
    float plane; // The position along the major axis at which offsets are measured.
    float start; // The position at which the source starts.
    // For each view: each bin's minimum offset, then its maximum negated.
    vf edges[4][BIN_VECTOR_COUNT];
} offset_bins;

// Fits `bins` to the lines of `quadrant` that leave through `sweep_portals`. Returns false if there
// are none.
SIMD_INLINE bool fit_offset_bins(const sweep_portal *sweep_portals, uint32_t count, int quadrant,
                                 float epsilon, offset_bins *bins) {
    vc_box box = aabb_make_empty();
    for (const sweep_portal *portal = sweep_portals; portal < sweep_portals + count; portal++)
        if (portal->quadrants >> quadrant & 1) aabb_expand(&box, &portal->box);
    if (box.min[0] > box.max[0]) return false;
    float size = 0;
    for (int k = 0; k < 3; k++) size = max_float(size, box.max[k] - box.min[k]);
    bins->start = box.min[0] - epsilon;
    bins->plane = bins->start - OFFSET_PLANE_DISTANCE * size - epsilon;
    for (int view = 0; view < 2; view++) {
        float low = FLT_MAX, high = -FLT_MAX;
        bool is_negative = quadrant >> view & 1;
        for (const sweep_portal *portal = sweep_portals; portal < sweep_portals + count; portal++) {
            if (!(portal->quadrants >> quadrant & 1)) continue;
            float length = portal->box.max[0] - bins->plane;
            low = min_float(low, portal->box.min[1 + view] - (is_negative ? 0 : length));
            high = max_float(high, portal->box.max[1 + view] + (is_negative ? length : 0));
        }
        float step = (high - low) / (float)SWEEP_BIN_COUNT;
        for (int vector = 0; vector < BIN_VECTOR_COUNT; vector++) {
            vf bin = __builtin_convertvector(vi_lane_indices() + vector * SIMD_WIDTH, vf);
            bins->edges[2 * view][vector] = low + step * bin - epsilon;
            bins->edges[2 * view + 1][vector] = -(low + step * (bin + 1) + epsilon);
        }
    }
    return true;
}

// Clips one view of `from` to the lines that cross `portal`. Returns false if none is left.
SIMD_INLINE bool clip_view(const offset_bins *bins, const slope_intervals *from,
                           const sweep_portal *portal, int view, const float scales[4],
                           const float coordinates[4], vf result[2][BIN_VECTOR_COUNT]) {
    uint32_t nonempty_mask = 0;
#pragma GCC unroll 8
    for (int vector = 0; vector < BIN_VECTOR_COUNT; vector++) {
        vf pair[2];
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++) {
            int bound = 2 * view + i;
            vf slopes[4];
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++)
                slopes[k] = ((i ? -coordinates[k] : coordinates[k]) - bins->edges[bound][vector]) *
                            scales[k];
            vf max_slope = vf_max(vf_max(slopes[0], slopes[1]), vf_max(slopes[2], slopes[3])) + 2;
            pair[i] = vf_min(max_slope, vf_min(vf_splat(portal->slopes[bound]),
                                               vf_load(from->slopes[bound] + vector * SIMD_WIDTH)));
        }
        vi empty = pair[0] + pair[1] < vf_splat(4);
        nonempty_mask |= vf_less_mask(pair[0] + pair[1], vf_splat(4)) ^ SIMD_FULL_MASK;
        result[0][vector] = (vf)(~empty & (vi)pair[0]);
        result[1][vector] = (vf)(~empty & (vi)pair[1]);
    }
    return nonempty_mask;
}

// Adds to `to` the lines of `from` that cross `portal`. Returns true if any were new.
SIMD_INLINE bool propagate_through_portal(const offset_bins *bins, const slope_intervals *from,
                                          const sweep_portal *portal, slope_intervals *to) {
    const vc_box *box = &portal->box;
    if (box->max[0] < bins->start) return false;
    const float (*corners)[4] = portal->corners;
    float clamped_corners[3][4], scales[4];
    if (box->min[0] < bins->start) { // It is beside the source, so use its clamped box.
        for (int k = 0; k < 4; k++) {
            clamped_corners[0][k] = k < 2 ? bins->start : box->max[0];
            clamped_corners[1][k] = k % 2 ? box->min[1] : box->max[1];
            clamped_corners[2][k] = k % 2 ? box->min[2] : box->max[2];
        }
        corners = (const float (*)[4])clamped_corners;
    }
    for (int k = 0; k < 4; k++) scales[k] = 1 / (corners[0][k] - bins->plane);
    vf slopes[4][BIN_VECTOR_COUNT];
    if (!clip_view(bins, from, portal, 0, scales, corners[1], slopes) ||
        !clip_view(bins, from, portal, 1, scales, corners[2], slopes + 2))
        return false;
    vf growth = vf_splat(0);
#pragma GCC unroll 4
    for (int bound = 0; bound < 4; bound++)
#pragma GCC unroll 8
        for (int vector = 0; vector < BIN_VECTOR_COUNT; vector++) {
            float *bounds = to->slopes[bound] + vector * SIMD_WIDTH;
            growth = vf_max(growth, slopes[bound][vector] - vf_load(bounds));
            vf_store(bounds, vf_max(vf_load(bounds), slopes[bound][vector]));
        }
    return vf_less_mask(vf_splat(0), growth);
}

typedef struct sweep_state {
    const sweep_class_graph *graph;
    sweep_scratch *scratch;
    uint32_t source;
    int quadrant;
    offset_bins bins;
} sweep_state;

static void propagate_from_rank(const sweep_state *sweep, uint32_t rank,
                                const slope_intervals *from) {
    const sweep_portal *portal = sweep->graph->sweep_portals + sweep->graph->first_portal[rank];
    uint32_t remaining_count =
        sweep->graph->first_portal[rank + 1] - sweep->graph->first_portal[rank];
    for (sweep->scratch->test_count += remaining_count; remaining_count--; portal++) {
        uint32_t to = portal->target_rank;
        if (!(portal->quadrants >> sweep->quadrant & 1) || to == sweep->source) continue;
        bool has_grown =
            propagate_through_portal(&sweep->bins, from, portal, &sweep->scratch->intervals[to]);
        sweep->scratch->pending[to / 64] |= (uint64_t)has_grown << to % 64;
    }
}

// Sight mostly travels toward higher ranks, so a few passes over them leave nothing pending.
static void propagate_to_fixed_point(const sweep_state *sweep) {
    sweep_scratch *scratch = sweep->scratch;
    slope_intervals whole_quadrant;
    for (int bound = 0; bound < 4; bound++)
        for (int bin = 0; bin < SWEEP_BIN_COUNT; bin++)
            whole_quadrant.slopes[bound][bin] = get_quadrant_slope(sweep->quadrant, bound);
    propagate_from_rank(sweep, sweep->source, &whole_quadrant);
    for (uint32_t pass = 0, visit_count = 1; visit_count; pass++) {
        visit_count = 0;
        for (size_t word = 0; word < scratch->row_word_count; word++)
            for (uint64_t later_mask = UINT64_MAX, bits;
                 (bits = scratch->pending[word] & later_mask); visit_count++) {
                uint32_t bit = pop_lowest_bit(&bits), rank = (uint32_t)(64 * word) + bit;
                later_mask = ~UINT64_C(1) << bit;
                bitset_remove(scratch->pending, rank);
                bitset_insert(scratch->reached, rank);
                if (pass >= MAX_PASS_COUNT) scratch->intervals[rank] = whole_quadrant;
                propagate_from_rank(sweep, rank, &scratch->intervals[rank]);
            }
    }
}

static void sweep_class(const sweep_class_graph *graph, uint32_t source, float epsilon,
                        sweep_scratch *scratch, uint64_t *row) {
    sweep_state sweep = {
        .graph = graph, .scratch = scratch, .source = graph->cluster_ranks[source]};
    uint32_t first = graph->first_portal[sweep.source],
             count = graph->first_portal[sweep.source + 1] - first;
    for (; sweep.quadrant < 4; sweep.quadrant++) {
        if (!fit_offset_bins(graph->sweep_portals + first, count, sweep.quadrant, epsilon,
                             &sweep.bins))
            continue;
        propagate_to_fixed_point(&sweep);
        for (size_t word = 0; word < scratch->row_word_count; word++)
            while (scratch->reached[word]) {
                uint32_t rank = (uint32_t)(64 * word) + pop_lowest_bit(&scratch->reached[word]);
                for (int i = 0; i < 4 * BIN_VECTOR_COUNT; i++)
                    vf_store(scratch->intervals[rank].slopes[i / BIN_VECTOR_COUNT] +
                                 i % BIN_VECTOR_COUNT * SIMD_WIDTH,
                             vf_splat(0));
                bitset_insert(row, graph->ranked_clusters[rank]);
            }
    }
}

const sweep_kernels SIMD_NAME(vci_sweep_kernels) = {sweep_class};
