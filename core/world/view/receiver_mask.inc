// The kernels of receiver_mask.h. Each lane holds one box, as six vectors: min x, y, z and max x,
// y, z.
//
// Rounding never loses a caster. Each box is expanded by a bound on the error of the sums and
// products that follow. The divisions and the mapping to cells are monotonic, and the same for
// casters and receivers, so two intervals that share a point also share a cell.
#include "core/world/view/receiver_mask.h"

#include "core/world/view/load_boxes.inc"

#include <float.h>
#include <math.h>

// Each plane distance or sheared coordinate takes at most eight roundings of FLT_EPSILON / 2,
// relative to its largest term. This is twice their sum.
constexpr float MASK_RELATIVE_ERROR = 8 * FLT_EPSILON;
// Covers underflow, and keeps every perspective depth positive.
constexpr float MASK_ABSOLUTE_ERROR = 1 / MAX_MASK_COORDINATE;

// The bounds of each lane's box in light space.
typedef struct light_rects {
    vf min[2], max[2], min_depth, max_depth;
} light_rects;

// The inclusive range of mask cells that each lane's box covers, and the depth to write or test.
typedef struct mask_cell_ranges {
    int32_t first[2][SIMD_WIDTH], last[2][SIMD_WIDTH];
    float depths[SIMD_WIDTH];
} mask_cell_ranges;

SIMD_INLINE vf compute_max_abs_coordinate(const vf box[6]) {
    return vf_max(-vf_min(vf_min(box[0], box[1]), box[2]), vf_max(vf_max(box[3], box[4]), box[5]));
}

// Shrinks each box to the bounds of its part in front of the plane. Returns the lanes that have
// none.
SIMD_INLINE uint32_t clip_boxes_to_plane(vf box[6], const receiver_clip_plane *clip, vf error) {
    const float *plane = clip->coefficients;
    vf max_distance = plane[3] + (error + MASK_RELATIVE_ERROR * fabsf(plane[3]));
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) max_distance += vf_max(plane[k] * box[k], plane[k] * box[3 + k]);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        if (clip->reciprocals[k] > 0)
            box[k] = vf_max(box[k], box[3 + k] - max_distance * clip->reciprocals[k]);
        else if (clip->reciprocals[k] < 0)
            box[3 + k] = vf_min(box[3 + k], box[k] - max_distance * clip->reciprocals[k]);
    }
    return vf_less_mask(max_distance, vf_splat(0));
}

static bool clip_receivers(const vc_box *boxes, vc_ids receivers, const receiver_clip *clip,
                           receiver_boxes *out) {
    for (uint32_t first = 0; first < receivers.count; first += SIMD_WIDTH) {
        vf box[6];
        load_boxes(boxes, receivers, first, box);
        uint32_t lanes = vector_mask_below(receivers.count - first);
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            box[k] = vf_max(box[k], vf_splat(clip->bounds.min[k]));
            box[3 + k] = vf_min(box[3 + k], vf_splat(clip->bounds.max[k]));
            lanes &= ~vf_less_mask(box[3 + k], box[k]);
        }
        vf error = MASK_RELATIVE_ERROR * compute_max_abs_coordinate(box) + MASK_ABSOLUTE_ERROR;
        for (uint32_t i = 0; lanes && i < clip->plane_count; i++)
            lanes &= ~clip_boxes_to_plane(box, &clip->planes[i], error);
        if (!lanes) continue;
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            box[k] -= clip->margin;
            box[3 + k] += clip->margin;
        }
        if (lanes & vf_less_mask(vf_splat(MAX_MASK_COORDINATE), compute_max_abs_coordinate(box)))
            return false;
        uint32_t added_count = 0;
#pragma GCC unroll 6
        for (int k = 0; k < 6; k++)
            added_count = vi_compress(out->coordinates[k] + out->count, (vi)box[k], lanes);
        out->count += added_count;
    }
    return true;
}

// Returns the lanes whose box is in the projection: all of them, or those that touch a cube face.
SIMD_INLINE uint32_t project_boxes(const light_projection *projection, const vf box[6],
                                   light_rects *rects) {
    const float *origin = projection->origin;
    float origin_magnitude = fabsf(origin[0]) + fabsf(origin[1]) + fabsf(origin[2]);
    vf error = MASK_RELATIVE_ERROR * (compute_max_abs_coordinate(box) + origin_magnitude) +
               MASK_ABSOLUTE_ERROR;
    vf min[3], max[3]; // Along u, v and the depth axis.
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        int axis = (projection->axis + 1 + k) % 3;
        min[k] = box[axis] - origin[axis] - error;
        max[k] = box[3 + axis] - origin[axis] + error;
    }
    rects->min_depth = projection->sign > 0 ? min[2] : -max[2];
    rects->max_depth = projection->sign > 0 ? max[2] : -min[2];
    if (!projection->is_perspective) {
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            vf offset_a = projection->shear[k] * min[2], offset_b = projection->shear[k] * max[2];
            rects->min[k] = min[k] - vf_max(offset_a, offset_b);
            rects->max[k] = max[k] - vf_min(offset_a, offset_b);
        }
        return SIMD_FULL_MASK;
    }
    // In a cube face, the depth is at least the absolute value of the other two coordinates.
    vf lateral = vf_max(vf_max(min[0], -max[0]), vf_max(min[1], -max[1]));
    vf min_depth = vf_max(vf_max(rects->min_depth, lateral), vf_splat(MASK_ABSOLUTE_ERROR));
    vf max_depth = vf_max(rects->max_depth, min_depth);
#pragma GCC unroll 2
    for (int k = 0; k < 2; k++) {
        rects->min[k] = vf_max(min[k] / vf_select(min[k] < 0, min_depth, max_depth), vf_splat(-1));
        rects->max[k] = vf_min(max[k] / vf_select(max[k] > 0, min_depth, max_depth), vf_splat(1));
    }
    rects->min_depth = min_depth;
    return SIMD_FULL_MASK & ~vf_less_mask(rects->max_depth, min_depth);
}

SIMD_INLINE void store_cell_indices(const receiver_mask *mask, int axis, vf coordinates,
                                    int32_t out[SIMD_WIDTH]) {
    vf cells = (coordinates - mask->min[axis]) * mask->cells_per_unit[axis];
    cells = vf_min(vf_max(cells, vf_splat(0)), vf_splat(RECEIVER_MASK_SIZE - 1));
    vi indices = __builtin_convertvector(cells, vi);
    memcpy(out, &indices, sizeof indices);
}

SIMD_INLINE void store_cell_ranges(const receiver_mask *mask, const light_rects *rects, vf depths,
                                   mask_cell_ranges *out) {
#pragma GCC unroll 2
    for (int k = 0; k < 2; k++) {
        store_cell_indices(mask, k, rects->min[k], out->first[k]);
        store_cell_indices(mask, k, rects->max[k], out->last[k]);
    }
    vf_store(out->depths, depths);
}

// For the vector of cells that starts at `column`, returns the depth of `lane` in the cells that it
// covers, and `outside` in the others.
SIMD_INLINE vf get_row_depths(const mask_cell_ranges *ranges, int lane, int column, float outside) {
    vi columns = vi_lane_indices() + column;
    return vf_select((columns >= ranges->first[0][lane]) & (columns <= ranges->last[0][lane]),
                     vf_splat(ranges->depths[lane]), vf_splat(outside));
}

SIMD_INLINE void rasterize_receiver(receiver_mask *mask, const mask_cell_ranges *ranges, int lane) {
    for (int column = ranges->first[0][lane] & -SIMD_WIDTH; column <= ranges->last[0][lane];
         column += SIMD_WIDTH) {
        vf depths = get_row_depths(ranges, lane, column, -INFINITY);
        for (int row = ranges->first[1][lane]; row <= ranges->last[1][lane]; row++) {
            float *cells = &mask->max_depths[row][column];
            vf_store(cells, vf_max(vf_load(cells), depths));
        }
    }
}

SIMD_INLINE bool covers_deeper_receiver(const receiver_mask *mask, const mask_cell_ranges *ranges,
                                        int lane) {
    for (int column = ranges->first[0][lane] & -SIMD_WIDTH; column <= ranges->last[0][lane];
         column += SIMD_WIDTH) {
        vf depths = get_row_depths(ranges, lane, column, INFINITY);
        for (int row = ranges->first[1][lane]; row <= ranges->last[1][lane]; row++)
            if (vi_sign_mask(vf_load(&mask->max_depths[row][column]) >= depths)) return true;
    }
    return false;
}

// Projects the vector of receivers at index `first`, and returns the lanes that are in use.
SIMD_INLINE uint32_t project_receivers(const receiver_boxes *receivers, uint32_t first,
                                       const light_projection *projection, light_rects *rects) {
    vf box[6];
#pragma GCC unroll 6
    for (int k = 0; k < 6; k++) box[k] = (vf)vi_load(receivers->coordinates[k] + first);
    return project_boxes(projection, box, rects) & vector_mask_below(receivers->count - first);
}

// Sets the mask's bounds and scale. Returns false if no receiver is in its projection.
SIMD_INLINE bool fit_mask(const receiver_boxes *receivers, receiver_mask *mask) {
    vf min[2] = {vf_splat(INFINITY), vf_splat(INFINITY)}, max[2] = {-min[0], -min[1]};
    vf max_depth = vf_splat(-INFINITY);
    for (uint32_t first = 0; first < receivers->count; first += SIMD_WIDTH) {
        light_rects rects;
        uint32_t lanes = project_receivers(receivers, first, &mask->projection, &rects);
        vi is_used = (((vi){} + 1) << vi_lane_indices() & (int32_t)lanes) != 0;
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            min[k] = vf_select(is_used, vf_min(min[k], rects.min[k]), min[k]);
            max[k] = vf_select(is_used, vf_max(max[k], rects.max[k]), max[k]);
        }
        max_depth = vf_select(is_used, vf_max(max_depth, rects.max_depth), max_depth);
    }
    for (int k = 0; k < 2; k++) {
        mask->min[k] = vf_reduce_min(min[k]);
        mask->max[k] = vf_reduce_max(max[k]);
        float extent = mask->max[k] - mask->min[k];
        mask->cells_per_unit[k] = extent > MASK_ABSOLUTE_ERROR ? RECEIVER_MASK_SIZE / extent : 0;
    }
    mask->max_depth = vf_reduce_max(max_depth);
    return mask->max_depth > -INFINITY;
}

static bool build_mask(const receiver_boxes *receivers, receiver_mask *mask) {
    if (!fit_mask(receivers, mask)) return false;
    for (int row = 0; row < RECEIVER_MASK_SIZE; row++)
#pragma GCC unroll 16
        for (int column = 0; column < RECEIVER_MASK_SIZE; column += SIMD_WIDTH)
            vf_store(&mask->max_depths[row][column], vf_splat(-INFINITY));
    for (uint32_t first = 0; first < receivers->count; first += SIMD_WIDTH) {
        light_rects rects;
        mask_cell_ranges ranges;
        uint32_t lanes = project_receivers(receivers, first, &mask->projection, &rects);
        store_cell_ranges(mask, &rects, rects.max_depth, &ranges);
        for (; lanes; lanes &= lanes - 1) rasterize_receiver(mask, &ranges, __builtin_ctz(lanes));
    }
    return true;
}

// Returns those of `lanes` whose box may shadow a receiver of `mask`.
SIMD_INLINE uint32_t test_casters(const receiver_mask *mask, const vf box[6], uint32_t lanes) {
    light_rects rects;
    lanes &= project_boxes(&mask->projection, box, &rects);
#pragma GCC unroll 2
    for (int k = 0; k < 2; k++)
        lanes &= ~vi_sign_mask((rects.max[k] < mask->min[k]) | (rects.min[k] > mask->max[k]));
    if (!lanes) return 0;
    mask_cell_ranges ranges;
    store_cell_ranges(mask, &rects, rects.min_depth, &ranges);
    // Most casters that pass do so in their first cell, which takes no branch to test. The
    // remainder keeps the indices of unused lanes in range.
    float first_cells[SIMD_WIDTH];
#pragma GCC unroll 16
    for (int lane = 0; lane < SIMD_WIDTH; lane++)
        first_cells[lane] = mask->max_depths[(uint32_t)ranges.first[1][lane] % RECEIVER_MASK_SIZE]
                                            [(uint32_t)ranges.first[0][lane] % RECEIVER_MASK_SIZE];
    uint32_t kept_lanes = lanes & vi_sign_mask(vf_load(first_cells) >= rects.min_depth);
    for (lanes &= ~kept_lanes; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        kept_lanes |= (uint32_t)covers_deeper_receiver(mask, &ranges, lane) << lane;
    }
    return kept_lanes;
}

static uint32_t filter_casters(const vc_box *boxes, vc_ids candidates, const receiver_mask *masks,
                               uint32_t mask_count, uint32_t *out) {
    uint32_t kept_count = 0;
    for (uint32_t first = 0; first < candidates.count; first += SIMD_WIDTH) {
        vf box[6];
        vi ids = load_boxes(boxes, candidates, first, box);
        uint32_t lanes = vector_mask_below(candidates.count - first);
        uint32_t kept_lanes =
            lanes & vf_less_mask(vf_splat(MAX_MASK_COORDINATE), compute_max_abs_coordinate(box));
        for (uint32_t i = 0; i < mask_count && kept_lanes != lanes; i++)
            kept_lanes |= test_casters(&masks[i], box, lanes & ~kept_lanes);
        kept_count += vi_compress(out + kept_count, ids, kept_lanes);
    }
    return kept_count;
}

const receiver_mask_kernels SIMD_NAME(vci_receiver_mask_kernels) = {clip_receivers, build_mask,
                                                                    filter_casters};
