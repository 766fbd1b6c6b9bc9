// Convex polygons into the depth buffer and against it. Each row of one is a span of columns, so
// the loops over pixels do not depend on the number of edges. See kernels.inc.

// The fraction of its largest value on the screen that a linear function loses in floats.
constexpr double LINEAR_RELATIVE_ERROR = 0x1p-20;

SIMD_INLINE double get_linear_error(const screen *view, linear_function f) {
    return LINEAR_RELATIVE_ERROR * (fabs(f.a) * view->width + fabs(f.b) * view->height + fabs(f.c));
}

// As a function of a pixel's corner: with `sign` 1 its maximum over the pixel, with -1 its minimum.
SIMD_INLINE linear_function get_pixel_extreme(const screen *view, linear_function f, double sign) {
    f.c += (f.a + f.b) / 2 + sign * ((fabs(f.a) + fabs(f.b)) / 2 + get_linear_error(view, f));
    return f;
}

// Each edge bounds the columns of row y from the left or the right, at slope y + that offset.
typedef struct span_edges {
    float slopes[MAX_SCREEN_EDGES], lefts[MAX_SCREEN_EDGES], rights[MAX_SCREEN_EDGES];
    uint32_t count;
} span_edges;

// Half as many lanes, of doubles, and the floats that they become.
typedef double vd __attribute__((vector_size(sizeof(vf))));
typedef int64_t vl __attribute__((vector_size(sizeof(vf))));
typedef float vh __attribute__((vector_size(sizeof(vf) / 2)));

SIMD_INLINE vd vd_load(const double *from) {
    vd v;
    memcpy(&v, from, sizeof v);
    return v;
}

SIMD_INLINE vd vd_abs(vd v) { return (vd)((vl)v & INT64_MAX); }

SIMD_INLINE void vd_store_floats(float *to, vd v) {
    vh rounded = __builtin_convertvector(v, vh);
    memcpy(to, &rounded, sizeof rounded);
}

SIMD_INLINE void find_span_edges(const screen *view, const screen_polygon *polygon, double sign,
                                 span_edges *out) {
    out->count = polygon->edge_count;
    for (uint32_t i = 0; i < polygon->edge_count; i += SIMD_WIDTH / 2) {
        vd a = vd_load(polygon->a + i), b = vd_load(polygon->b + i), c = vd_load(polygon->c + i);
        vd error = LINEAR_RELATIVE_ERROR *
                   (vd_abs(a) * view->width + vd_abs(b) * view->height + vd_abs(c));
        c += (a + b) / 2 + sign * ((vd_abs(a) + vd_abs(b)) / 2 + error);
        // A level edge is tilted, by less than its rounding.
        vl negative = (vl)a & INT64_MIN;
        vd scale = -1 / (a + (vd)((vl)(error / 4096 + DBL_MIN) | negative));
        vl bounds_left = scale < 0, unused = (vl)((vd){} + INFINITY);
        vd_store_floats(out->slopes + i, b * scale);
        vd_store_floats(out->lefts + i, c * scale - (vd)(unused & ~bounds_left));
        vd_store_floats(out->rights + i, c * scale + (vd)(unused & bounds_left));
    }
}

typedef struct row_spans {
    vf left, right;       // the columns between these, in each row
    uint32_t first, last; // of them all
} row_spans;

SIMD_INLINE bool find_spans(const screen *view, const span_edges *edges, vf y, uint32_t first,
                            uint32_t last, row_spans *out) {
    out->left = vf_splat((float)first);
    out->right = vf_splat((float)last);
    for (uint32_t i = 0; i < edges->count; i++) {
        vf shift = y * edges->slopes[i];
        out->left = vf_max(out->left, shift + edges->lefts[i]);
        out->right = vf_min(out->right, shift + edges->rights[i]);
    }
    vi empty = out->left > out->right;
    out->first =
        (uint32_t)vf_reduce_min(vf_select(empty, vf_splat((float)view->width - 1), out->left));
    out->last = (uint32_t)vf_reduce_max(vf_select(empty, vf_splat(0), out->right));
    return vi_sign_mask(empty) != SIMD_FULL_MASK;
}

// The greater of `old` and `value` in the lanes where left <= x <= right, and elsewhere `old`.
SIMD_INLINE vf max_in_spans(vf old, vf value, const row_spans *rows, vf x) {
#if SIMD_WIDTH == 16 // compilers do not find the masked form
    __mmask16 within = _mm512_cmp_ps_mask(rows->left, x, _CMP_LE_OQ);
    within = _mm512_mask_cmp_ps_mask(within, x, rows->right, _CMP_LE_OQ);
    return _mm512_mask_max_ps(old, within, old, value);
#else
    return vf_select((rows->left <= x) & (x <= rows->right), vf_max(old, value), old);
#endif
}

// A vector's rows of a polygon, ready to fill.
typedef struct span_fill {
    row_spans rows;
    vf start; // the depth at column 0
    float *column;
    float slope;
} span_fill;

constexpr uint32_t MAX_SPAN_FILLS = 32;

static void apply_fills(const span_fill *fills, uint32_t count, size_t height) {
    for (const span_fill *next = fills; next < fills + count; next++) {
        const span_fill s = *next;
        float *column = s.column;
        vf x = vf_splat((float)s.rows.first);
        for (uint32_t index = s.rows.first; index <= s.rows.last; index++, x += 1, column += height)
            vf_store(column, max_in_spans(vf_load(column), s.start + x * s.slope, &s.rows, x));
    }
}

// Each step is taken for all before the next, so that the processor works on several at once.
static void fill_polygons(const screen *view, const screen_polygon *polygons,
                          const screen_rects *rects, uint32_t lanes) {
    span_edges edges[VC_LANES];
    for (uint32_t rest = lanes; rest; rest &= rest - 1)
        find_span_edges(view, &polygons[__builtin_ctz(rest)], -1, &edges[__builtin_ctz(rest)]);
    span_fill fills[MAX_SPAN_FILLS];
    uint32_t count = 0;
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        linear_function depth = get_pixel_extreme(view, polygons[lane].depth, -1);
        for (uint32_t row = rects->first[1][lane] / SIMD_WIDTH * SIMD_WIDTH;
             row <= rects->last[1][lane]; row += SIMD_WIDTH) {
            span_fill *s = &fills[count++]; // an empty one too: no store then waits for its spans
            vf y = get_rows_from(row);
            find_spans(view, &edges[lane], y, 0, view->width - 1, &s->rows);
            s->start = y * (float)depth.b + (float)depth.c;
            s->slope = (float)depth.a;
            s->column = view->pixels + get_pixel_index(view, s->rows.first, row);
            if (count < MAX_SPAN_FILLS) continue;
            apply_fills(fills, count, view->height);
            count = 0;
        }
    }
    apply_fills(fills, count, view->height);
}

static bool is_polygon_visible(const screen *view, edge_cache *cache, const screen_polygon *polygon,
                               const screen_rects *rects, uint32_t lane) {
    span_edges edges;
    find_span_edges(view, polygon, 1, &edges);
    linear_function depth = get_pixel_extreme(view, polygon->depth, 1);
    vf nearest = vf_splat(rects->nearest[lane]);
    size_t height = view->height;
    for (uint32_t row = rects->first[1][lane]; row <= rects->last[1][lane]; row += SIMD_WIDTH) {
        vf y = get_rows_from(row), start = y * (float)depth.b + (float)depth.c;
        row_spans rows;
        if (!find_spans(view, &edges, y, rects->first[0][lane], rects->last[0][lane], &rows))
            continue;
        const float *column = view->pixels + get_pixel_index(view, rows.first, row);
        uint32_t required = vector_mask_below(rects->last[1][lane] - row + 1);
        vf x = vf_splat((float)rows.first);
        for (uint32_t index = rows.first; index <= rows.last; index++, x += 1, column += height) {
            vf polygon_depth = vf_min(start + x * (float)depth.a, nearest);
            const uint32_t open =
                required & ~(vf_less_mask(polygon_depth, vf_load(column)) |
                             vf_less_mask(x, rows.left) | vf_less_mask(rows.right, x));
            if (open == 0) continue;
            float depths[SIMD_WIDTH];
            vf_store(depths, polygon_depth);
            const vf samples = vf_load(view->samples + (column - view->pixels));
            if (open & ~vf_less_mask(polygon_depth, samples) ||
                is_exactly_open(view, cache, index, row, open, depths))
                return true;
        }
    }
    return false;
}

static uint32_t select_polygons(const float eye[3], const polygon_packet *packet, uint32_t *lanes,
                                float min_area, float min_back_area) {
    uint32_t large = 0, front = packet->two_sided_lanes;
    for (uint32_t index = 0; index < VC_LANES; index += SIMD_WIDTH) {
        vf plane_distance = vf_load(packet->planes[3] + index), squared_distance = vf_splat(0);
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            plane_distance += vf_load(packet->planes[k] + index) * eye[k];
            vf gap = vf_max(vf_load(packet->boxes.min[k] + index) - eye[k],
                            eye[k] - vf_load(packet->boxes.max[k] + index));
            squared_distance += gap * vf_max(gap, vf_splat(0));
        }
        // Squared, the area foreshortened is (area * plane distance)^2 / squared distance.
        vf size = vf_load(packet->areas + index);
        squared_distance = vf_max(squared_distance, vf_splat(FLT_MIN));
        size /= squared_distance;
        vf required = vf_select(plane_distance > 0, vf_splat(min_area), vf_splat(min_back_area));
        uint32_t small =
            vf_less_mask(size * size * (plane_distance * plane_distance / squared_distance),
                         required * required);
        front |= vf_less_mask(vf_splat(0), plane_distance) << index;
        large |= (~small & SIMD_FULL_MASK) << index;
    }
    return (*lanes &= front) & large;
}

static void clear_behind_polygon(const screen *view, const screen_polygon *polygon,
                                 const screen_rects *rects, uint32_t lane) {
    span_edges edges;
    find_span_edges(view, polygon, 1, &edges);
    const linear_function depth = get_pixel_extreme(view, polygon->depth, 1);
    const vf nearest = vf_splat(rects->nearest[lane]), clear_depth = vf_splat(view->clear_depth);
    const uint32_t first_row = rects->first[1][lane], last_row = rects->last[1][lane];
    const size_t height = view->height;
    for (uint32_t row = first_row / SIMD_WIDTH * SIMD_WIDTH; row <= last_row; row += SIMD_WIDTH) {
        const vf y = get_rows_from(row), start = y * (float)depth.b + (float)depth.c;
        row_spans rows;
        if (!find_spans(view, &edges, y, rects->first[0][lane], rects->last[0][lane], &rows))
            continue;
        const vi is_other_row = (y < (float)first_row) | (y > (float)last_row);
        float *column = view->pixels + get_pixel_index(view, rows.first, row);
        vf x = vf_splat((float)rows.first);
        for (uint32_t index = rows.first; index <= rows.last; index++, x += 1, column += height) {
            const vf old = vf_load(column),
                     polygon_depth = vf_min(start + x * (float)depth.a, nearest);
            const vi is_kept =
                is_other_row | (polygon_depth < old) | (x < rows.left) | (rows.right < x);
            vf_store(column, vf_select(is_kept, old, clear_depth));
        }
    }
}
