// Boxes as rectangles on the screen, at their nearest depths. See kernels.inc.

// The least value of a row's first three numbers over each box.
SIMD_INLINE vf get_min_over(const vf row[3], const vf low[3], const vf high[3]) {
    return vf_min(row[0] * low[0], row[0] * high[0]) + vf_min(row[1] * low[1], row[1] * high[1]) +
           vf_min(row[2] * low[2], row[2] * high[2]);
}

SIMD_INLINE vf get_min_along(const float row[3], float sign, const vf low[3], const vf high[3]) {
    const vf rows[3] = {vf_splat(sign * row[0]), vf_splat(sign * row[1]), vf_splat(sign * row[2])};
    return get_min_over(rows, low, high);
}

// The bounds on the screen of the corners that are ahead of the eye.
SIMD_INLINE void project_box_corners(bool is_orthographic, const float rows[3][4], const vf low[3],
                                     const vf high[3], vf minima[2], vf maxima[2]) {
    if (is_orthographic) {
        for (int k = 0; k < 2; k++) {
            minima[k] = rows[k][3] + get_min_along(rows[k], 1, low, high);
            maxima[k] = rows[k][3] - get_min_along(rows[k], -1, low, high);
        }
        return;
    }
    minima[0] = minima[1] = vf_splat(FLT_MAX);
    maxima[0] = maxima[1] = vf_splat(-FLT_MAX);
#pragma GCC unroll 8
    for (int corner = 0; corner < 8; corner++) {
        const vf point[3] = {corner & 4 ? high[0] : low[0], corner & 2 ? high[1] : low[1],
                             corner & 1 ? high[2] : low[2]};
        // A corner behind the eye lands far off the screen, on the side where the box leaves it.
        const vf scale = 1 / vf_max(vf_dot(point, rows[2]), vf_splat(MIN_DIVISOR));
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            const vf position = vf_dot(point, rows[k]) * scale;
            minima[k] = vf_min(minima[k], position);
            maxima[k] = vf_max(maxima[k], position);
        }
    }
}

// For boxes that extend behind the eye: whether all of one is beyond a line across the screen.
SIMD_INLINE vi is_beyond_line(const screen *view, int axis, vf line, float sign, const vf low[3],
                              const vf high[3]) {
    vf row[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) row[k] = sign * (view->rows[axis][k] - line * view->rows[2][k]);
    return get_min_over(row, low, high) > 0;
}

// Writes the lanes from `first`, and returns those that are on the screen.
SIMD_INLINE uint32_t project_boxes(const screen *view, const vf box[6], uint32_t first,
                                   screen_rects *out) {
    vf low[3], high[3], size = vf_splat(0), minima[2], maxima[2];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        low[k] = box[k] - view->eye_high[k] - view->eye_low[k];
        high[k] = box[3 + k] - view->eye_high[k] - view->eye_low[k];
        size = vf_max(size, vf_max(-low[k], high[k]));
    }
    const uint32_t huge_lanes = vf_less_mask(vf_splat(MAX_COORDINATE), size);
    const vf padding = size * view->padding + 1 / MAX_COORDINATE;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        vf_store(out->from_eye.min[k] + first, low[k] -= padding);
        vf_store(out->from_eye.max[k] + first, high[k] += padding);
    }
    const bool is_orthographic = view->is_orthographic;
    const vf distance = get_min_along(view->rows[2], 1, low, high);
    const vf nearest =
        is_orthographic ? -distance
                        : vf_select(distance > MIN_DIVISOR,
                                    1 / vf_max(distance, vf_splat(MIN_DIVISOR)), vf_splat(FLT_MAX));
    project_box_corners(is_orthographic, view->rows, low, high, minima, maxima);
    uint32_t off_screen = 0;
    const bool needs_repair =
        huge_lanes || (!is_orthographic && vf_less_mask(distance, vf_splat(2 * MIN_DIVISOR)));
#pragma GCC unroll 2
    for (int k = 0; k < 2; k++) {
        const uint32_t pixel_count = k ? view->height : view->width;
        const vf end = vf_splat((float)pixel_count);
        vf from = minima[k] - PIXEL_MARGIN, to = maxima[k] + PIXEL_MARGIN;
        if (needs_repair) { // Blinn, "Calculating Screen Coverage"
            const vi is_finite = size <= MAX_COORDINATE,
                     is_testable = is_orthographic ? (vi){} : is_finite;
            const vi is_valid =
                is_orthographic ? is_finite : is_finite & (distance >= 2 * MIN_DIVISOR);
            from = vf_clamp(from, -1, (float)pixel_count + 1);
            to = vf_clamp(to, -1, (float)pixel_count + 1);
            from = vf_select(is_valid | (is_testable & is_beyond_line(view, k, from, 1, low, high)),
                             from, vf_splat(0));
            to = vf_select(is_valid | (is_testable & is_beyond_line(view, k, to, -1, low, high)),
                           to, end);
        }
        off_screen |= vf_less_mask(to, vf_splat(0)) | vf_less_mask(end, from);
        vi_store(out->first[k] + first, to_pixel(from, pixel_count));
        vi_store(out->last[k] + first, to_pixel(to, pixel_count));
    }
    vf_store(out->nearest + first, vf_select(size > MAX_COORDINATE, vf_splat(FLT_MAX), nearest));
    out->huge_lanes = (first ? out->huge_lanes : 0) | huge_lanes << first;
    return (~off_screen & SIMD_FULL_MASK) << first;
}

SIMD_INLINE pixel_rect get_lane_rect(const screen_rects *rects, uint32_t lane) {
    return (pixel_rect){rects->first[0][lane], rects->last[0][lane], rects->first[1][lane],
                        rects->last[1][lane]};
}

// Of four columns: two, and the two that are `step` further in.
SIMD_INLINE vf get_farthest_of_four(const float *left, const float *right, size_t step) {
    return vf_min(vf_min(vf_load(left), vf_load(left + step)),
                  vf_min(vf_load(right), vf_load(right - step)));
}

// The lanes of the vector at row `start` that are from `bottom` to before `end`.
SIMD_INLINE uint32_t get_row_lanes(uint32_t bottom, uint32_t end, uint32_t start) {
    return vector_mask_below(end - start) & ~vector_mask_below(bottom > start ? bottom - start : 0);
}

// Whether a pixel of the rectangle is farther than `depth`.
SIMD_INLINE bool is_rect_open(const screen *view, const float *pixels, pixel_rect rect,
                              float depth) {
    const size_t height = view->height, width = rect.right - rect.left;
    // From the top, where most things are visible. A vector stays within its column, since the next
    // may belong to another thread.
    for (uint32_t end = rect.top + 1, start; end > rect.bottom; end = start) {
        start = end > SIMD_WIDTH ? end - SIMD_WIDTH : 0;
        const float *column = pixels + get_pixel_index(view, rect.left, start);
        vf farthest = vf_load(column + width / 2 * height);
        for (size_t i = 0; 2 * i < width; i += 2) // from both sides to the middle
            farthest =
                vf_min(farthest, get_farthest_of_four(column + i * height,
                                                      column + (width - i) * height, height));
        if (vf_less_mask(farthest, vf_splat(depth)) & get_row_lanes(rect.bottom, end, start))
            return true;
    }
    return false;
}

// Looks, with no branch, at four columns of the lowest vector of each rectangle. For most that is
// all of it; `*unfinished` gets a bit for each of the others.
SIMD_INLINE uint32_t probe_rects(const screen *view, const float *pixels, const screen_rects *rects,
                                 uint32_t first, uint32_t *unfinished) {
    const vi left = vi_load(rects->first[0] + first),
             width = vi_load(rects->last[0] + first) - left;
    const vi bottom = vi_load(rects->first[1] + first),
             rows = vi_load(rects->last[1] + first) - bottom;
    const int32_t height = (int32_t)view->height;
    uint32_t lefts[SIMD_WIDTH], rights[SIMD_WIDTH], steps[SIMD_WIDTH], lowest_open[SIMD_WIDTH];
    vi_store(lefts, left * height + bottom);
    vi_store(rights, (left + width) * height + bottom);
    vi_store(steps, ((width + 3) >> 2) * height);
    __asm__("" : "+m"(lefts), "+m"(rights), "+m"(steps)); // Loads are faster than extracting lanes.
#pragma GCC unroll 4
    for (uint32_t i = 0; i < SIMD_WIDTH; i++) {
        const vf farthest = get_farthest_of_four(pixels + lefts[i], pixels + rights[i], steps[i]);
        lowest_open[i] = (uint32_t)__builtin_ctz(
            vf_less_mask(farthest, vf_splat(rects->nearest[first + i])) | 1U << SIMD_WIDTH);
    }
    *unfinished |= vi_sign_mask((width >= 4) | (rows >= SIMD_WIDTH)) << first;
    return vi_sign_mask((vi_load(lowest_open) <= rows) & (vi_load(lowest_open) < SIMD_WIDTH))
           << first;
}

SIMD_INLINE uint32_t find_open_rects(const screen *view, const float *pixels,
                                     const screen_rects *rects, uint32_t lanes) {
    uint32_t open = 0, unfinished = 0;
    for (uint32_t first = 0; first < VC_LANES && lanes >> first; first += SIMD_WIDTH)
        open |= probe_rects(view, pixels, rects, first, &unfinished);
    for (unfinished &= lanes & ~open; unfinished; unfinished &= unfinished - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(unfinished);
        open |=
            (uint32_t)is_rect_open(view, pixels, get_lane_rect(rects, lane), rects->nearest[lane])
            << lane;
    }
    return open & lanes;
}

static uint32_t test_rects(const screen *view, const vc_block *boxes, uint32_t lanes,
                           screen_rects *out) {
    uint32_t on_screen = 0;
    for (uint32_t first = 0; first < VC_LANES && lanes >> first; first += SIMD_WIDTH) {
        vf box[6];
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            box[k] = vf_load(boxes->min[k] + first);
            box[3 + k] = vf_load(boxes->max[k] + first);
        }
        on_screen |= project_boxes(view, box, first, out);
    }
    return find_open_rects(view, view->pixels, out, lanes & on_screen);
}

// A box that touches no more pixels than this each way all but fills its rectangle, unless the
// screen's border has cut that.
constexpr int32_t SMALL_RECT_SIZE = 3;

SIMD_INLINE uint32_t find_small_rects(const screen *view, const screen_rects *rects) {
    const vi left = vi_load(rects->first[0]), right = vi_load(rects->last[0]);
    const vi bottom = vi_load(rects->first[1]), top = vi_load(rects->last[1]);
    return vi_sign_mask((right - left < SMALL_RECT_SIZE) & (top - bottom < SMALL_RECT_SIZE) &
                        (left > 0) & (bottom > 0) & (right < (int32_t)view->width - 1) &
                        (top < (int32_t)view->height - 1));
}
