// The kernels of view_metrics.h. Each lane holds one model's box, as six vectors: min x, y, z and
// max x, y, z.
#include "core/world/view/view_metrics.h"

#include "core/world/view/load_boxes.inc"

#define PAIR_FIRST_HALF(q) SIMD_ZIP_LOW((q) / 2)
#define PAIR_SECOND_HALF(q) SIMD_ZIP_LOW(((q) + SIMD_WIDTH) / 2)

SIMD_INLINE vf compute_min_depth(const float plane[4], const vf box[6]) {
    vf depth = vf_splat(plane[3]);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) depth += vf_min(plane[k] * box[k], plane[k] * box[3 + k]);
    return depth;
}

SIMD_INLINE vf compute_distance_squared(const float point[3], const vf box[6]) {
    vf sum = vf_splat(0);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        vf gap = vf_max(vf_max(box[k] - point[k], point[k] - box[3 + k]), vf_splat(0));
        sum += gap * gap;
    }
    return sum;
}

// Computes a plane whose signed distance at a point is the length that spans `fraction` of the
// screen height there.
static void make_size_plane(const vc_observer *eye, float fraction, float size_plane[4]) {
    dvec3 up = dvec3_load(eye->screen[1]), forward = dvec3_normalize(dvec3_load(eye->screen[2]));
    double zoom = dvec3_length(dvec3_add_scaled(up, forward, -dvec3_dot(up, forward)));
    for (int k = 0; k < 4; k++) size_plane[k] = (float)(eye->screen[2][k] * 2 * fraction / zoom);
}

static uint32_t filter_by_screen_size(const entity_table *table, vc_ids list,
                                      const vc_observer *eyes, uint32_t eye_count, float min_size,
                                      uint32_t *out) {
    float size_planes[2][4];
    for (uint32_t eye = 0; eye < eye_count; eye++)
        make_size_plane(&eyes[eye], min_size, size_planes[eye]);
    uint32_t kept_count = 0;
    for (size_t first = 0; first < list.count; first += SIMD_WIDTH) {
        vf box[6], diagonal_squared = vf_splat(0);
        vi ids = load_boxes(table->boxes, list, first, box);
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            diagonal_squared += (box[3 + k] - box[k]) * (box[3 + k] - box[k]);
        uint32_t culled_mask = SIMD_FULL_MASK;
        for (uint32_t eye = 0; eye < eye_count; eye++) {
            vf min_diagonal = compute_min_depth(size_planes[eye], box);
            culled_mask &= vf_less_mask(vf_splat(0), min_diagonal) &
                           vf_less_mask(diagonal_squared, min_diagonal * min_diagonal);
        }
        size_t lane_count = list.count - first < SIMD_WIDTH ? list.count - first : SIMD_WIDTH;
        for (size_t lane = 0; lane < lane_count; lane++)
            if (table->flags[list.ids[first + lane]] &
                (VC_ENTITY_ALWAYS_VISIBLE | ENTITY_FLAG_LIGHT))
                culled_mask &= ~(1U << lane);
        kept_count += vi_compress(out + kept_count, ids, ~culled_mask & ((1U << lane_count) - 1));
    }
    return kept_count;
}

static void make_distance_sort_pairs(const entity_table *table, vc_ids list, const vc_observer *eye,
                                     uint64_t *out) {
    float point[3], plane[4];
    dvec3_store_floats(point, dvec3_load(eye->eye));
    for (int k = 0; k < 4; k++) plane[k] = (float)eye->near_plane[k];
    bool parallel = eye->sight == VC_SIGHT_PARALLEL;
    for (size_t first = 0; first < list.count; first += SIMD_WIDTH) {
        vf box[6];
        vi ids = load_boxes(table->boxes, list, first, box);
        vi distance_bits =
            (vi)(parallel ? compute_min_depth(plane, box) : compute_distance_squared(point, box));
        vi keys = distance_bits ^ (distance_bits >> 31 | INT32_MIN); // As float_to_sort_key.
        const vi pairs[] = {SIMD_SHUFFLE(ids, keys, PAIR_FIRST_HALF),
                            SIMD_SHUFFLE(ids, keys, PAIR_SECOND_HALF)};
        memcpy(out + first, pairs, sizeof pairs);
    }
}

const view_metric_kernels SIMD_NAME(vci_view_metric_kernels) = {filter_by_screen_size,
                                                                make_distance_sort_pairs};
