// The exact test of whether contours cover a pixel, in doubles. See kernels.inc.
//
// If part of the pixel is covered and part is not, then some edge has an uncovered region on its
// right. So it is enough to follow a line just to the right of each edge, and to count the edges
// that it crosses, as in Appel's quantitative invisibility. Each lane follows one such line.

constexpr uint32_t DOUBLE_WIDTH = SIMD_WIDTH / 2;

// Two edges can be the sides of one crack if the cosine between them is below this.
constexpr double MAX_CRACK_COSINE = -0.999;

// The points (x, y) + t (dx, dy), for t from `start` to `end`. They are `offset` to the right of
// the pixel's center.
typedef struct probe_lines {
    vd x, y, dx, dy, offset, start, end;
} probe_lines;

SIMD_INLINE vd vd_splat(double value) { return value - (vd){}; }
SIMD_INLINE vd vd_select(vl mask, vd yes, vd no) {
    return (vd)((mask & (vl)yes) | (~mask & (vl)no));
}
SIMD_INLINE vd vd_min(vd a, vd b) { return vd_select(a < b, a, b); }
SIMD_INLINE vd vd_max(vd a, vd b) { return vd_select(a > b, a, b); }
SIMD_INLINE bool vl_any(vl mask) { return vi_sign_mask((vi)mask) != 0; }

// Positive on the left of edge `index`.
SIMD_INLINE vd get_edge_side(const pixel_edges *edges, uint32_t index, vd x, vd y) {
    return edges->dx[index] * (y - edges->ay[index]) - edges->dy[index] * (x - edges->ax[index]);
}

// The lines lie beyond any crack that rounding may have opened beside the edges from `first`.
SIMD_INLINE probe_lines make_probe_lines(const pixel_edges *edges, uint32_t first) {
    probe_lines lines = {.dx = vd_load(edges->dx + first), .dy = vd_load(edges->dy + first)};
    const vd ax = vd_load(edges->ax + first), ay = vd_load(edges->ay + first);
    const vd distance = lines.dy * ax - lines.dx * ay,
             tolerance = vd_load(edges->tolerances + first);
    // The far side of a wide crack may be outside the pixel, and so not among the edges.
    vd far_tolerance = vd_select(tolerance > PIXEL_MARGIN / 2, tolerance, (vd){});
    for (uint32_t i = 0; i < edges->count; i++) {
        const vl is_opposite = lines.dx * edges->dx[i] + lines.dy * edges->dy[i] < MAX_CRACK_COSINE;
        const vd gap = -get_edge_side(edges, i, distance * lines.dy, -distance * lines.dx);
        const vl is_crack = is_opposite & (gap <= 2 * (tolerance + edges->tolerances[i]));
        far_tolerance = vd_select(is_crack & (far_tolerance < edges->tolerances[i]),
                                  vd_splat(edges->tolerances[i]), far_tolerance);
    }
    lines.offset = distance + tolerance + far_tolerance;
    lines.x = lines.offset * lines.dy;
    lines.y = lines.offset * -lines.dx;
    lines.start = lines.dx * ax + lines.dy * ay;
    lines.end = lines.dx * vd_load(edges->bx + first) + lines.dy * vd_load(edges->by + first);
    for (int axis = 0; axis < 2; axis++) {
        const vd direction = axis ? lines.dy : lines.dx;
        const vd scale = 1 / vd_select(direction == 0, vd_splat(MIN_DIVISOR), direction);
        const vd center = -(axis ? lines.y : lines.x) * scale;
        lines.start = vd_max(lines.start, center - vd_abs(scale) / 2);
        lines.end = vd_min(lines.end, center + vd_abs(scale) / 2);
    }
    return lines;
}

// Returns the lanes whose lines have an uncovered point. The winding number at (x, y) gives that at
// the middle of a line, and the crossings give it along the line. Each crossing is moved by its
// edge's tolerance, in favor of the covered side.
SIMD_INLINE vl find_open_lines(const probe_lines *lines, const pixel_edges *edges, int winding,
                               double x, double y) {
    const vd midpoint = (lines->start + lines->end) / 2;
    const vd midpoint_x = lines->x + midpoint * lines->dx,
             midpoint_y = lines->y + midpoint * lines->dy;
    const vd path_x = midpoint_x - x, path_y = midpoint_y - y;
    vd crossings[MAX_PIXEL_EDGES + 1];
    vl steps[MAX_PIXEL_EDGES + 1], initial = winding + (vl){}; // A true comparison is -1.
    uint32_t count = 0;
    for (uint32_t i = 0; i < edges->count; i++) {
        const double ax = edges->ax[i], ay = edges->ay[i], bx = edges->bx[i], by = edges->by[i];
        const vd side = get_edge_side(edges, i, midpoint_x, midpoint_y);
        const vl crosses_path =
            (path_x * (ay - y) > path_y * (ax - x)) ^ (path_x * (by - y) > path_y * (bx - x));
        initial +=
            crosses_path & ((get_edge_side(edges, i, vd_splat(x), vd_splat(y)) > 0) - (side > 0));
        const vl is_exit = lines->dy * ax - lines->dx * ay > lines->offset;
        const vl crosses = is_exit ^ (lines->dy * bx - lines->dx * by > lines->offset);
        initial += crosses & ((side > 0) - is_exit);
        const vd sine = vd_abs(edges->dx[i] * lines->dy - edges->dy[i] * lines->dx) + MIN_DIVISOR;
        const vd distance = (side + edges->tolerances[i]) / sine;
        const vd at_a = lines->dx * ax + lines->dy * ay, at_b = lines->dx * bx + lines->dy * by;
        crossings[count] = vd_select(
            is_exit, vd_min(midpoint + distance, vd_max(at_a, at_b) + edges->tolerances[i]),
            vd_max(midpoint - distance, vd_min(at_a, at_b) - edges->tolerances[i]));
        steps[count] = crosses & (is_exit | 1);
        count += vl_any(crosses);
    }
    // The winding number is least at the start or just after an exit.
    crossings[count] = lines->start;
    steps[count] = ~(vl){};
    vl is_open = {};
    for (uint32_t i = 0; i <= count; i++) {
        vl sum = initial;
        for (uint32_t k = 0; k < count; k++) sum += steps[k] & (crossings[k] <= crossings[i]);
        is_open |= (sum <= 0) & (steps[i] < 0) & (crossings[i] >= lines->start) &
                   (crossings[i] <= lines->end);
    }
    return is_open;
}

static bool is_pixel_covered(const pixel_edges *edges, int winding, double x, double y) {
    for (uint32_t first = 0; first < edges->count; first += DOUBLE_WIDTH) {
        const probe_lines lines = make_probe_lines(edges, first);
        const uint32_t lanes = vector_mask_below(2 * (edges->count - first)); // two bits for each
        if (vi_sign_mask((vi)find_open_lines(&lines, edges, winding, x, y)) & lanes) return false;
    }
    return true;
}
