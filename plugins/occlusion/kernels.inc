// A vector is a run of rows in one column of pixels, or a run of boxes, triangles or edges.

// Quotients stay finite for divisors above this.
constexpr float MIN_DIVISOR = 0x1p-60F;

typedef uint32_t vu __attribute__((vector_size(sizeof(vf))));

SIMD_INLINE vi vi_splat(int32_t value) { return value + (vi){}; }
SIMD_INLINE vi vi_select(vi mask, vi yes, vi no) { return (mask & yes) | (~mask & no); }
SIMD_INLINE vi vf_truncate(vf v) { return __builtin_convertvector(v, vi); }
SIMD_INLINE vf vi_to_float(vi v) { return __builtin_convertvector(v, vf); }

SIMD_INLINE vf vf_clamp(vf v, float min, float max) {
    return vf_min(vf_max(v, vf_splat(min)), vf_splat(max));
}

SIMD_INLINE vf vf_dot(const vf v[3], const float row[3]) {
    return v[0] * row[0] + v[1] * row[1] + v[2] * row[2];
}

#define LOOK_UP(q)                                                                                 \
    table[indices[q]], table[indices[(q) + 1]], table[indices[(q) + 2]], table[indices[(q) + 3]]
SIMD_INLINE vf vf_lookup(const float *table, const uint32_t *indices) {
    return (vf){SIMD_QUADS(LOOK_UP)};
}

// Returns `first`, `first` + 1 and so on.
SIMD_INLINE vi get_indices_from(uint32_t first) { return vi_lane_indices() + (int32_t)first; }
SIMD_INLINE vf get_rows_from(uint32_t row) { return vi_to_float(get_indices_from(row)); }

// Rounds down, to a pixel below `size`.
SIMD_INLINE vi to_pixel(vf position, uint32_t size) {
    return vf_truncate(vf_clamp(position, 0, (float)size - 1));
}

static void clear(float *pixels, size_t count, float depth) {
    for (size_t i = 0; i < count; i += SIMD_WIDTH) vf_store(pixels + i, vf_splat(depth));
}

// Whether each point, measured from the eye, is on the screen and not behind its pixel's sample.
SIMD_INLINE vi are_points_visible(const screen *view, const vf point[3]) {
    vf clip[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) clip[k] = vf_dot(point, view->rows[k]) + view->rows[k][3];
    const vf scale =
        view->is_orthographic ? vf_splat(1) : 1 / vf_max(clip[2], vf_splat(MIN_DIVISOR));
    const vf x = clip[0] * scale, y = clip[1] * scale;
    const vi inside =
        (clip[2] > 0) & (x > 0) & (x < (float)view->width) & (y > 0) & (y < (float)view->height);
    const vi column = vf_truncate((vf)((vi)x & inside)), row = vf_truncate((vf)((vi)y & inside));
    uint32_t indices[SIMD_WIDTH];
    vi_store(indices, column * (int32_t)view->height + row);
    const vf depths = vf_select(inside, vf_lookup(view->samples, indices), vf_splat(INFINITY));
    return depths < (view->is_orthographic ? -clip[2] : scale);
}

// Each file uses those before it.
// clang-format off
#include "plugins/occlusion/box_rects.inc"
#include "plugins/occlusion/box_tests.inc"
#include "plugins/occlusion/polygons.inc"
#include "plugins/occlusion/triangles.inc"
#include "plugins/occlusion/vertices.inc"
#include "plugins/occlusion/winding.inc"
#include "plugins/occlusion/triangle_depths.inc"
#include "plugins/occlusion/contours.inc"
#include "plugins/occlusion/traversal.inc"
#include "plugins/occlusion/leaks.inc"
#include "plugins/occlusion/coverage.inc"
// clang-format on

const occlusion_kernels SIMD_NAME(vci_occlusion_kernels) = {
    .clear = clear,
    .test_rects = test_rects,
    .test_ids = test_ids,
    .test_triangles = test_triangles,
    .select_polygons = select_polygons,
    .fill_polygons = fill_polygons,
    .clear_behind_polygon = clear_behind_polygon,
    .draw_strip = draw_strip,
    .find_pixel_draws = find_pixel_draws,
    .find_pixel_segments = find_pixel_segments,
    .is_pixel_covered = is_pixel_covered,
    .close_leaks = close_leaks,
};
