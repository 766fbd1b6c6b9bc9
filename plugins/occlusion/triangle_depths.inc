// Bounds a thick cluster's depth in each pixel by the farthest of the triangles that touch it. A
// pixel that none touches keeps FLT_MAX, and is never covered. See kernels.inc.

// In pixels: from a pixel's center to its side, and the errors of both ends of an edge.
constexpr float TOUCH_RADIUS = 0.5F + 4 * PIXEL_MARGIN;

// Each edge bounds the columns of row y from the left or the right, at slope y + that offset.
typedef struct triangle_setup {
    alignas(64) float slopes[3][SIMD_WIDTH], lefts[3][SIMD_WIDTH], rights[3][SIMD_WIDTH];
    float planes[3][SIMD_WIDTH], min_depths[SIMD_WIDTH];
    float low[2][SIMD_WIDTH], high[2][SIMD_WIDTH]; // its first and last column and row
} triangle_setup;

// Sets up the triangles whose vertices are accurate. Any gradient gives a valid plane, because the
// plane is then moved behind all three vertices. `margin` bounds a vertex's error in the world.
SIMD_INLINE void set_up_triangles(const screen *view, const vertex_vector v[3], float margin,
                                  triangle_setup *out) {
    vf depths[3];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        const vf distance = v[i].clip[2] + margin + 2 * CLIP_RELATIVE_ERROR * v[i].size;
        depths[i] = view->is_orthographic
                        ? -distance
                        : (float)(1 - DEPTH_BIAS) / vf_max(distance, vf_splat(MIN_DIVISOR));
    }
    const vf nearest = vf_max(depths[0], vf_max(depths[1], depths[2]));
    const vf farthest = vf_min(depths[0], vf_min(depths[1], depths[2]));
    const vf ux = v[1].x - v[0].x, uy = v[1].y - v[0].y, vx = v[2].x - v[0].x, vy = v[2].y - v[0].y;
    const vf area = ux * vy - vx * uy,
             scale = vf_select(vf_abs(area) > PIXEL_MARGIN, 1 / area, (vf){});
    const vf a = ((depths[1] - depths[0]) * vy - (depths[2] - depths[0]) * uy) * scale;
    const vf b = ((depths[2] - depths[0]) * ux - (depths[1] - depths[0]) * vx) * scale;
    const vf magnification = view->is_orthographic ? vf_splat(1) : nearest * (1 + view->guard_band);
    const vf radius = TOUCH_RADIUS + margin * view->max_coefficient * magnification;
    vf c = vf_splat(FLT_MAX);
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        c = vf_min(c, depths[i] - a * v[i].x - b * v[i].y);
        const vf dx = v[(i + 1) % 3].x - v[i].x, dy = v[(i + 1) % 3].y - v[i].y;
        const vf rise = vf_max(vf_abs(dy), vf_splat(PIXEL_MARGIN / 4));
        const vf slope = dx / vf_select(dy < 0, -rise, rise);
        const vf center = v[i].x - 0.5F + (0.5F - v[i].y) * slope,
                 half_width = (vf_abs(slope) + 1) * TOUCH_RADIUS;
        const vi bounds_left = (dy < 0) ^ (area < 0);
        vf_store(out->slopes[i], slope);
        vf_store(out->lefts[i], vf_select(bounds_left, center - half_width, vf_splat(-INFINITY)));
        vf_store(out->rights[i], vf_select(bounds_left, vf_splat(INFINITY), center + half_width));
    }
    vf_store(out->planes[0], a);
    vf_store(out->planes[1], b);
    vf_store(out->planes[2], c + (a + b) * 0.5F - (vf_abs(a) + vf_abs(b)) * radius);
    vf_store(out->min_depths, farthest);
}

// Replaces one lane of the setup with one from doubles.
static void set_up_exact_triangle(const screen *view, const draw_record *draw, uint32_t corners,
                                  double margin, uint32_t lane, triangle_setup *out) {
    dvec3 points[3];
    for (uint32_t i = 0; i < 3; i++)
        points[i] = get_world_vertex(draw, corners >> 8 * i & UINT8_MAX);
    screen_polygon triangle;
    span_edges edges = {.lefts = {-INFINITY, -INFINITY, -INFINITY},
                        .rights = {INFINITY, INFINITY, INFINITY}};
    linear_function plane = {.c = view->clear_depth};
    if (vci_project_triangle(view, points, margin, FARTHEST_DEPTH, &triangle)) {
        find_span_edges(view, &triangle, 1, &edges);
        plane = get_pixel_extreme(view, triangle.depth, -1);
    }
    const double coefficients[3] = {plane.a, plane.b, plane.c};
    for (int i = 0; i < 3; i++) {
        out->slopes[i][lane] = edges.slopes[i];
        out->lefts[i][lane] = edges.lefts[i];
        out->rights[i][lane] = edges.rights[i];
        out->planes[i][lane] = (float)coefficients[i];
    }
}

SIMD_INLINE void write_min_depths(const draw_record *draw, const triangle_setup *setup,
                                  uint32_t lane) {
    constexpr float MIN_TRIMMED_WIDTH = 12; // A narrower triangle is not worth two reductions.
    const float left = setup->low[0][lane], right = setup->high[0][lane];
    const uint32_t bottom = (uint32_t)setup->low[1][lane] - draw->bottom,
                   top = (uint32_t)setup->high[1][lane] - draw->bottom;
    const vf min_depth = vf_splat(setup->min_depths[lane]),
             slope = vf_splat(setup->planes[0][lane]);
    const size_t stride = draw->stride;
    for (uint32_t row = bottom / SIMD_WIDTH * SIMD_WIDTH; row <= top; row += SIMD_WIDTH) {
        const vf y = get_rows_from(draw->bottom + row);
        vf lefts = vf_select((y < setup->low[1][lane]) | (y > setup->high[1][lane]),
                             vf_splat(INFINITY), vf_splat(left));
        vf rights = vf_splat(right);
#pragma GCC unroll 3
        for (int i = 0; i < 3; i++) {
            lefts = vf_max(lefts, y * setup->slopes[i][lane] + setup->lefts[i][lane]);
            rights = vf_min(rights, y * setup->slopes[i][lane] + setup->rights[i][lane]);
        }
        uint32_t first = (uint32_t)left, last = (uint32_t)right;
        if (right - left >= MIN_TRIMMED_WIDTH) {
            const vi is_empty = lefts > rights;
            first = (uint32_t)vf_reduce_min(vf_select(is_empty, vf_splat(right), lefts));
            last = (uint32_t)vf_reduce_max(vf_select(is_empty, vf_splat(left), rights));
        }
        const vf start = y * setup->planes[1][lane] + setup->planes[2][lane];
        float *column = draw->depths + (first - draw->left) * stride + row;
        for (vf x = vf_splat((float)first); first <= last; first++, x += 1, column += stride) {
            const vf old = vf_load(column);
            vf_store(column, vf_select((x < lefts) | (x > rights), old,
                                       vf_min(old, vf_max(start + x * slope, min_depth))));
        }
    }
}

static void draw_triangle_depths(const screen *view, const draw_record *draw,
                                 const triangle_set *faces, pixel_rect rect, float margin) {
    uint32_t corners[NO_NEIGHBOR + 2 * VC_LANES], count = 0;
    for (uint32_t i = 0; i < draw->cluster->triangle_count; i += SIMD_WIDTH)
        count += vi_compress(corners + count, vi_load(get_cluster_corners(draw->cluster) + i),
                             get_triangle_lanes(faces, i));
    vi_store(corners + count, (vi){});
    const float limits[2][2] = {{(float)rect.left, (float)rect.right},
                                {(float)rect.bottom, (float)rect.top}};
    clear(draw->depths, (size_t)draw->stride * (rect.right - rect.left + 1), FLT_MAX);
    for (uint32_t first = 0; first < count; first += SIMD_WIDTH) {
        uint32_t lanes = vector_mask_below(count - first);
        const vi packed = vi_load(corners + first);
        vertex_vector v[3];
#pragma GCC unroll 3
        for (int i = 0; i < 3; i++)
            v[i] = project_vertices(view, draw, packed >> 8 * i & UINT8_MAX);
        lanes &= vi_sign_mask((get_outcodes(view, draw, &v[0], rect) &
                               get_outcodes(view, draw, &v[1], rect) &
                               get_outcodes(view, draw, &v[2], rect)) == 0);
        if (lanes == 0) continue;
        const vi is_accurate = v[0].is_accurate & v[1].is_accurate & v[2].is_accurate;
        triangle_setup setup;
        set_up_triangles(view, v, margin, &setup);
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            const vf a = k ? v[0].y : v[0].x, b = k ? v[1].y : v[1].x, c = k ? v[2].y : v[2].x;
            const vf low =
                vf_select(is_accurate, vf_min(a, vf_min(b, c)) - PIXEL_MARGIN, vf_splat(0));
            const vf high =
                vf_select(is_accurate, vf_max(a, vf_max(b, c)) + PIXEL_MARGIN, vf_splat(FLT_MAX));
            vf_store(setup.low[k],
                     vi_to_float(vf_truncate(vf_clamp(low, limits[k][0], limits[k][1]))));
            vf_store(setup.high[k],
                     vi_to_float(vf_truncate(vf_clamp(high, limits[k][0], limits[k][1]))));
        }
        for (uint32_t rest = lanes & ~vi_sign_mask(is_accurate); rest != 0; rest &= rest - 1) {
            const uint32_t lane = (uint32_t)__builtin_ctz(rest);
            set_up_exact_triangle(view, draw, corners[first + lane], margin, lane, &setup);
        }
        for (; lanes != 0; lanes &= lanes - 1)
            write_min_depths(draw, &setup, (uint32_t)__builtin_ctz(lanes));
    }
}
