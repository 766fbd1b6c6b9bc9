// Rasterizes a draw's segments as differences along each row, and sums them. See kernels.inc.
//
// In one row, take the winding number along its middle line from the left, and then straight up or
// down to a point. An edge adds exactly 0 to the left of the pixels that it touches, and exactly
// its crossing of that line to their right. In those pixels it adds at least:
//     0  if it crosses the line and enters the faces;
//     -1 if it crosses the line and leaves them;
//     -1 if it does not cross, unless the line is clearly on its outer side; then 0.
// The sum is a lower bound on the winding number over the whole pixel. Rounding can only widen the
// touched pixels or move a vertex across the line, and a vertex is on the same side for all its
// edges, so the bound holds for the exact geometry, however thin its gaps.

// A sum has four fields. The first is the bound.
constexpr int32_t BOUND_BIAS = 256;
// What a shared edge and its twin in an earlier draw took from their bounds, and need not have.
constexpr int32_t REFUND_SHIFT = 9;
constexpr int32_t REFUND_UNIT = 1 << REFUND_SHIFT;
// The edges in the pixel that may be shared with another draw.
constexpr int32_t SEAM_UNIT = 1 << 18;
// Positive if the faces may touch the pixel's middle line. It is only an estimate, and may
// overflow.
constexpr int32_t SAMPLE_SHIFT = 26;
constexpr int32_t SAMPLE_UNIT = 1 << SAMPLE_SHIFT;

// A span adds a value where an edge begins to touch a row, and another where it ends.
constexpr uint32_t SPAN_CAPACITY = 1024;
typedef struct span_list {
    uint32_t starts[SPAN_CAPACITY], ends[SPAN_CAPACITY];
    uint32_t start_values[SPAN_CAPACITY], end_values[SPAN_CAPACITY];
} span_list;

// Edges from their lower ends, so that an edge and its twin round alike.
typedef struct edge_vector {
    vf x0, y0, y1, slope, half_width, min_x, max_x;
    vi flags;                              // 0, SEAM_UNIT, or that plus REFUND_UNIT
    vi step;                               // 1 if it enters the faces, or -1
    vi is_charged_above, is_charged_below; // when it is wholly on that side of the middle line
} edge_vector;

// Returns the new count.
SIMD_INLINE uint32_t add_spans(const strip *target, const edge_vector *edges, vf row,
                               uint32_t lanes, span_list *spans, uint32_t count) {
    const float left = (float)target->left, end = (float)target->end;
    const int32_t height = (int32_t)target->view->height;
    const vf y = row + 0.5F, x = edges->x0 + (y - edges->y0) * edges->slope;
    const vi first = vf_truncate(
        vf_clamp(vf_max(x - edges->half_width, edges->min_x) - PIXEL_MARGIN, left, end));
    const vi past = vf_truncate(
        vf_clamp(vf_min(x + edges->half_width, edges->max_x) + (1 + PIXEL_MARGIN), left, end));
    const vi is_above = y < edges->y0, crosses = ~is_above & (y < edges->y1),
             step = edges->step & crosses;
    const vi charge = vi_select(
        crosses, step >> 1, vi_select(is_above, edges->is_charged_above, edges->is_charged_below));
    const vi is_twin_charged_too = ~crosses & edges->is_charged_above & edges->is_charged_below;
    const vi value = edges->flags + charge + (is_twin_charged_too & edges->flags & REFUND_UNIT) +
                     ((step > 0) & SAMPLE_UNIT);
    const vi base = vf_truncate(row) - (int32_t)target->left * height;
    vi_compress(spans->starts + count, first * height + base, lanes);
    vi_compress(spans->ends + count, past * height + base, lanes);
    vi_compress(spans->start_values + count, value, lanes);
    return count + vi_compress(spans->end_values + count,
                               step + (vi)((vu)step << SAMPLE_SHIFT) - value, lanes);
}

SIMD_INLINE void apply_spans(uint32_t *deltas, const span_list *spans, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        deltas[spans->starts[i]] += spans->start_values[i];
        deltas[spans->ends[i]] += spans->end_values[i];
    }
}

SIMD_INLINE edge_vector load_edges(const segment_list *list, uint32_t first,
                                   const uint32_t *flags) {
    const vf ax = vf_load(list->ax + first), ay = vf_load(list->ay + first);
    const vf bx = vf_load(list->bx + first), by = vf_load(list->by + first);
    const vi descends = (by < ay) | ((by == ay) & (bx < ax));
    edge_vector edges = {.x0 = vf_select(descends, bx, ax),
                         .y0 = vf_min(ay, by),
                         .y1 = vf_max(ay, by),
                         .min_x = vf_min(ax, bx),
                         .max_x = vf_max(ax, bx),
                         .flags = vi_load(flags),
                         .step = ~descends | 1,
                         .is_charged_above = bx - ax < 2 * PIXEL_MARGIN,
                         .is_charged_below = ax - bx < 2 * PIXEL_MARGIN};
    edges.slope =
        (vf_select(descends, ax, bx) - edges.x0) / vf_max(edges.y1 - edges.y0, vf_splat(0x1p-40F));
    edges.half_width = vf_abs(edges.slope) * (0.5F + 2 * PIXEL_MARGIN);
    return edges;
}

SIMD_INLINE edge_vector splat_edge(const edge_vector *edges, int lane) {
    return (edge_vector){vf_splat(edges->x0[lane]),
                         vf_splat(edges->y0[lane]),
                         vf_splat(edges->y1[lane]),
                         vf_splat(edges->slope[lane]),
                         vf_splat(edges->half_width[lane]),
                         vf_splat(edges->min_x[lane]),
                         vf_splat(edges->max_x[lane]),
                         vi_splat(edges->flags[lane]),
                         vi_splat(edges->step[lane]),
                         vi_splat(edges->is_charged_above[lane]),
                         vi_splat(edges->is_charged_below[lane])};
}

// Adds the draw's segments, which have these `flags`, to the deltas. Returns false if none reaches
// the strip, and otherwise writes the rectangle outside which the sums are 0.
static bool rasterize_segments(const strip *target, const draw_record *draw, const uint32_t *flags,
                               bool exits_right, pixel_rect *rect) {
    constexpr float SHORT_EDGE_ROWS = 4; // A taller edge takes a lane for each row.
    constexpr uint32_t FLUSH_THRESHOLD = SPAN_CAPACITY - 512 - 6 * VC_LANES;
    const uint32_t height = target->view->height;
    span_list spans;
    uint32_t span_count = 0;
    vf min_x = vf_splat(FLT_MAX), max_x = -min_x, min_row = min_x, max_row = max_x;
    for (uint32_t i = draw->first_segment; i < draw->end_segment;
         i += SIMD_WIDTH, flags += SIMD_WIDTH) {
        const edge_vector edges = load_edges(&target->segments, i, flags);
        const vi is_live = (get_indices_from(i) < (int32_t)draw->end_segment) &
                           (edges.y1 + PIXEL_MARGIN >= 0) &
                           (edges.y0 - PIXEL_MARGIN < (float)height);
        const vi reaches = is_live & (edges.min_x - PIXEL_MARGIN < (float)target->end);
        vf row = vi_to_float(to_pixel(edges.y0 - PIXEL_MARGIN, height));
        const vf last_row = vi_to_float(to_pixel(edges.y1 + PIXEL_MARGIN, height));
        min_x = vf_select(is_live, vf_min(min_x, edges.min_x), min_x);
        max_x = vf_select(is_live, vf_max(max_x, edges.max_x), max_x);
        min_row = vf_select(reaches, vf_min(min_row, row), min_row);
        max_row = vf_select(reaches, vf_max(max_row, last_row), max_row);
        uint32_t lanes = vi_sign_mask(reaches),
                 tall_lanes = lanes & ~vf_less_mask(last_row, row + SHORT_EDGE_ROWS);
        for (lanes &= ~tall_lanes;; tall_lanes &= tall_lanes - 1) {
            if (span_count > FLUSH_THRESHOLD) {
                apply_spans(target->deltas, &spans, span_count);
                span_count = 0;
            }
            if (tall_lanes == 0) break;
            const int lane = __builtin_ctz(tall_lanes);
            const edge_vector edge = splat_edge(&edges, lane);
            for (uint32_t y = (uint32_t)row[lane], last = (uint32_t)last_row[lane]; y <= last;
                 y += SIMD_WIDTH)
                span_count = add_spans(target, &edge, get_rows_from(y),
                                       vector_mask_below(last + 1 - y), &spans, span_count);
        }
        for (; lanes != 0; row += 1, lanes &= ~vf_less_mask(last_row, row))
            span_count = add_spans(target, &edges, row, lanes, &spans, span_count);
    }
    apply_spans(target->deltas, &spans, span_count);
    const float left = vf_reduce_min(min_x) - PIXEL_MARGIN;
    const float end = exits_right ? FLT_MAX : vf_reduce_max(max_x) + (1 + PIXEL_MARGIN);
    if (left >= (float)target->end) return false;
    *rect = (pixel_rect){
        (uint32_t)max_float(left, (float)target->left),
        (uint32_t)min_float(max_float(end, (float)target->left + 1), (float)target->end) - 1,
        (uint32_t)vf_reduce_min(min_row), (uint32_t)vf_reduce_max(max_row)};
    return true;
}

// Sums and clears the deltas. A pixel is covered where the draw's own bound is positive. Where the
// draw has a seam, its bound also joins those of the earlier draws that have one there, at the
// farthest of their depths. With `is_wide`, branches skip the vectors that need less work.
SIMD_INLINE void resolve_draw(const strip *target, const draw_record *draw, pixel_rect rect,
                              bool has_depths, bool is_wide) {
    const size_t height = target->view->height, stride = draw->stride;
    float *pixels = target->view->pixels + target->left * height;
    float *samples = target->view->samples + target->left * height,
          *seam_depths = target->seam_depths;
    uint32_t *deltas = target->deltas, *seam_sums = target->seam_sums;
    const vf clear_depth = vf_splat(target->view->clear_depth),
             min_depth = vf_splat(draw->min_depth), slope = vf_splat(draw->plane[0]);
    const vf spread = vf_splat(draw->depth_spread);
    for (size_t y = has_depths ? draw->bottom : rect.bottom; y <= rect.top; y += SIMD_WIDTH) {
        if (y > height - SIMD_WIDTH) y = height - SIMD_WIDTH; // Rows that are done have no deltas.
        const float *depths = has_depths ? draw->depths + (y - draw->bottom) : nullptr;
        const vf start = get_rows_from((uint32_t)y) * draw->plane[1] + draw->plane[2];
        vf x = vf_splat((float)rect.left);
        vu sum = (vu)vi_splat(BOUND_BIAS);
        size_t index = (rect.left - target->left) * height + y;
        for (size_t column = 0; column <= rect.right - rect.left;
             column++, index += height, x += 1) {
            sum += (vu)vi_load(deltas + index);
            vi_store(deltas + index, (vi){});
            if (is_wide && vi_sign_mask((vi)sum == BOUND_BIAS) == SIMD_FULL_MASK) continue;
            const vi bound = ((vi)sum & (REFUND_UNIT - 1)) - BOUND_BIAS;
            const vi has_no_seam = ((vi)sum & (SAMPLE_UNIT - SEAM_UNIT)) == 0;
            const vf depth = has_depths ? vf_load(depths + column * stride)
                                        : vf_max(start + x * slope, min_depth);
            vf proven = vf_select(bound > 0, depth, clear_depth);
            if (!is_wide || vi_sign_mask(has_no_seam) != SIMD_FULL_MASK) {
                const vi refund = (vi)sum >> REFUND_SHIFT & (REFUND_UNIT - 1);
                const vi seam_sum = vi_load(seam_sums + index) + (~has_no_seam & (bound + refund));
                const vf old_depth = vf_load(seam_depths + index);
                const vf seam_depth = vf_select(has_no_seam, old_depth, vf_min(old_depth, depth));
                vi_store(seam_sums + index, seam_sum);
                vf_store(seam_depths + index, seam_depth);
                proven = vf_select(seam_sum > 0, vf_max(proven, seam_depth), proven);
            }
            const vi is_sampled =
                has_depths ? ((vi)sum >= SAMPLE_UNIT) & (depth < FLT_MAX) : (vi)sum >= SAMPLE_UNIT;
            vf_store(pixels + index, vf_max(vf_load(pixels + index), proven));
            vf_store(
                samples + index,
                vf_max(vf_load(samples + index),
                       vf_select(is_sampled, has_depths ? depth : depth + spread, clear_depth)));
        }
        vi_store(deltas + index, (vi){});
    }
}
