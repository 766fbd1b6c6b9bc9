// Entities' boxes against the depth buffer, pixel by pixel. See kernels.inc.

// A generous bound on the relative error of a ray's direction, as it is evaluated in floats.
constexpr float RAY_RELATIVE_ERROR = 0x1p-14F;

// The depth at which rays cross each face of a vector of boxes, over a whole pixel. They leave a
// box by the second face of each axis; by the first they enter, unless the eye is between the two.
typedef struct face_depths {
    alignas(64) float by_x[6][SIMD_WIDTH], by_y[6][SIMD_WIDTH];
    float entries[3][SIMD_WIDTH], exits[6][SIMD_WIDTH];
} face_depths;

SIMD_INLINE void compute_face_depths(const screen *view, const screen_rects *rects,
                                     face_depths *out) {
    const float orthographic = view->is_orthographic, width = (float)view->width,
                height = (float)view->height;
    for (int k = 0; k < 3; k++) {
        const float a = view->rays[0][k], b = view->rays[1][k], c = view->rays[2][k];
        const float radius = (fabsf(a) + fabsf(b)) * (0.5F + PIXEL_MARGIN) +
                             RAY_RELATIVE_ERROR * (fabsf(a) * width + fabsf(b) * height + fabsf(c));
        const vf low = vf_load(rects->from_eye.min[k]), high = vf_load(rects->from_eye.max[k]);
        const vi is_rising = view->is_orthographic ? vf_splat(view->rays[3][k]) < 0 : low > 0;
        const vf faces[2] = {vf_select(is_rising, low, high), vf_select(is_rising, high, low)};
        for (int second = 0; second < 2; second++) {
            vf slope = view->rays[3][k] - faces[second] * (1 - orthographic);
            slope = vf_select(vf_abs(slope) < MIN_DIVISOR,
                              vf_select(is_rising, vf_splat(-MIN_DIVISOR), vf_splat(MIN_DIVISOR)),
                              slope);
            const vf scale = -1 / slope, start = faces[second] * orthographic;
            const vf center = (c + (a + b) / 2 - start) * scale;
            const vf error = (radius + RAY_RELATIVE_ERROR * vf_abs(start)) * vf_abs(scale);
            const vi is_entry = second ? (vi){} : is_rising | (slope > 0);
            vf_store(out->by_x[3 * second + k], a * scale);
            vf_store(out->by_y[3 * second + k], b * scale);
            vf_store(out->exits[3 * second + k],
                     vf_select(is_entry, vf_splat(-INFINITY), center - error));
            if (!second)
                vf_store(out->entries[k], vf_select(is_entry, center + error, vf_splat(INFINITY)));
        }
    }
}

// Whether the exact depth of one of these rows of column x is not in front of `depths`.
static bool is_exactly_open(const screen *view, edge_cache *cache, uint32_t x, uint32_t row,
                            uint32_t lanes, const float *depths) {
    for (; lanes != 0; lanes &= lanes - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
        if (!(depths[lane] <
              vci_get_exact_depth(view, &SIMD_NAME(vci_occlusion_kernels), cache, x, row + lane)))
            return true;
    }
    return false;
}

typedef enum box_result { BOX_HIDDEN, BOX_VISIBLE, BOX_NEEDS_EXACT_TEST } box_result;

// The slab test, for all the rays of a pixel at once. Without `is_exact`, a box that is visible in
// some pixels but is behind all their samples needs the exact test.
SIMD_INLINE box_result test_box_pixels(const screen *view, const screen_rects *rects,
                                       const face_depths *faces, uint32_t lane, bool is_exact,
                                       edge_cache *cache) {
    const pixel_rect rect = get_lane_rect(rects, lane);
    const vf nearest = vf_splat(rects->nearest[lane]);
    const float *pixels = view->pixels;
    const size_t height = view->height;

    vf slopes[6];
#pragma GCC unroll 6
    for (int k = 0; k < 6; k++) slopes[k] = vf_splat(faces->by_x[k][lane]);
    box_result result = BOX_HIDDEN;
    for (uint32_t end = rect.top + 1, row; end > rect.bottom; end = row) { // from the top
        row = end > SIMD_WIDTH ? end - SIMD_WIDTH : 0;
        const vf y = get_rows_from(row);
        vf entries[3], exits[6], position = vf_splat((float)rect.left) - 1;
#pragma GCC unroll 6
        for (int k = 0; k < 6; k++) {
            exits[k] = y * faces->by_y[k][lane] + faces->exits[k][lane];
            if (k < 3) entries[k] = y * faces->by_y[k][lane] + faces->entries[k][lane];
        }
        const uint32_t rows = get_row_lanes(rect.bottom, end, row);
        size_t index = get_pixel_index(view, rect.left, row);
        for (uint32_t x = rect.left; x <= rect.right; x++, index += height) {
            vf entry = nearest, exit = vf_load(pixels + index);
            position += 1;
            if (!(rows & ~vf_less_mask(entry, exit))) continue;
#pragma GCC unroll 6
            for (int k = 0; k < 6; k++) {
                const vf step = position * slopes[k];
                exit = vf_max(exit, exits[k] + step);
                if (k < 3) entry = vf_min(entry, entries[k] + step);
            }
            const uint32_t open = rows & ~vf_less_mask(entry, exit);
            if (open == 0) continue;
            if (is_exact) {
                float depths[SIMD_WIDTH];
                vf_store(depths, entry);
                if (is_exactly_open(view, cache, x, row, open, depths)) return BOX_VISIBLE;
            } else {
                if (open & ~vf_less_mask(entry, vf_load(view->samples + index))) return BOX_VISIBLE;
                result = BOX_NEEDS_EXACT_TEST;
            }
        }
    }
    return result;
}

// Of boxes whose rectangles are open, writes those that may be visible and returns how many.
static uint32_t test_box_shapes(const screen *view, edge_cache *cache, const vc_box *boxes,
                                const uint32_t *ids, uint32_t lanes, uint32_t *out) {
    screen_rects rects;
    vf box[6], center[3];
    vf_gather_boxes(boxes, ids, box);
    project_boxes(view, box, 0, &rects);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        center[k] = (vf_load(rects.from_eye.min[k]) + vf_load(rects.from_eye.max[k])) / 2;
    // Most visible boxes are visible at their centers.
    uint32_t visible = lanes & (rects.huge_lanes | vi_sign_mask(are_points_visible(view, center)));
    face_depths faces;
    if (lanes &= ~visible) compute_face_depths(view, &rects, &faces);
    for (; lanes; lanes &= lanes - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
        box_result result = test_box_pixels(view, &rects, &faces, lane, false, cache);
        if (result == BOX_NEEDS_EXACT_TEST)
            result = test_box_pixels(view, &rects, &faces, lane, true, cache);
        visible |= (uint32_t)(result == BOX_VISIBLE) << lane;
    }
    return vi_compress(out, vi_load(ids), visible);
}

// Returns those of the small rectangles that are visible by the exact depths of their pixels.
static uint32_t test_small_rects(const screen *view, edge_cache *cache, const screen_rects *rects,
                                 uint32_t lanes) {
    uint32_t visible = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
        const pixel_rect rect = get_lane_rect(rects, lane);
        const float nearest = rects->nearest[lane];
        float depths[SIMD_WIDTH];
        vf_store(depths, vf_splat(nearest));
        bool is_open = false;
        for (uint32_t x = rect.left; x <= rect.right && !is_open; x++) {
            const vf pixels = vf_load(view->pixels + get_pixel_index(view, x, rect.bottom));
            const uint32_t open = vf_less_mask(pixels, vf_splat(nearest)) &
                                  vector_mask_below(rect.top - rect.bottom + 1);
            is_open = is_exactly_open(view, cache, x, rect.bottom, open, depths);
        }
        visible |= (uint32_t)is_open << lane;
    }
    return visible;
}

// How many boxes ahead are fetched, and how many are classified before any id is moved. A store
// whose address depends on a test would delay the loads of the next.
constexpr uint32_t PREFETCH_DISTANCE = 32;
constexpr uint32_t CHUNK_SIZE = 256;

static uint32_t test_ids(const screen *view, const vc_box *boxes, uint32_t *ids, uint32_t count) {
    uint32_t kept_count = 0, undecided_count = 0, undecided[CHUNK_SIZE + 2 * SIMD_WIDTH];
    edge_cache cache;
    clear_edge_cache(&cache);
    for (uint32_t i = count; i % SIMD_WIDTH; i++) ids[i] = ids[0];
    for (uint32_t first = 0; first < count; first += CHUNK_SIZE) {
        const uint32_t end = count - first < CHUNK_SIZE ? count : first + CHUNK_SIZE;
        uint32_t open[CHUNK_SIZE / SIMD_WIDTH], visible[CHUNK_SIZE / SIMD_WIDTH];
        for (uint32_t i = first, n = 0; i < end; i += SIMD_WIDTH, n++) {
            screen_rects rects;
            vf box[6];
            for (uint32_t k = 0; k < SIMD_WIDTH && i + PREFETCH_DISTANCE + SIMD_WIDTH <= count; k++)
                __builtin_prefetch(&boxes[ids[i + PREFETCH_DISTANCE + k]]);
            vf_gather_boxes(boxes, ids + i, box);
            const uint32_t lanes =
                vector_mask_below(count - i) & project_boxes(view, box, 0, &rects);
            open[n] = find_open_rects(view, view->pixels, &rects, lanes);
            visible[n] = open[n] & find_small_rects(view, &rects);
            if (view->samples == view->pixels) continue;
            const uint32_t leaking =
                visible[n] & ~find_open_rects(view, view->samples, &rects, visible[n]);
            if (leaking == 0) continue;
            const uint32_t hidden = leaking & ~test_small_rects(view, &cache, &rects, leaking);
            open[n] &= ~hidden;
            visible[n] &= ~hidden;
        }
        for (uint32_t i = first, n = 0; i < end; i += SIMD_WIDTH, n++) {
            const vi these = vi_load(ids + i);
            kept_count += vi_compress(ids + kept_count, these, visible[n]);
            undecided_count +=
                vi_compress(undecided + undecided_count, these, open[n] & ~visible[n]);
        }
        while (undecided_count >= SIMD_WIDTH) {
            undecided_count -= SIMD_WIDTH;
            kept_count += test_box_shapes(view, &cache, boxes, undecided + undecided_count,
                                          SIMD_FULL_MASK, ids + kept_count);
        }
    }
    if (undecided_count == 0) return kept_count;
    for (uint32_t i = undecided_count; i < SIMD_WIDTH; i++) undecided[i] = undecided[0];
    return kept_count + test_box_shapes(view, &cache, boxes, undecided,
                                        vector_mask_below(undecided_count), ids + kept_count);
}
