// Projects the vertices of a cluster. See kernels.inc.

// The geometry that is drawn is the model's, with each vertex rounded to floats in the world. Two
// instances that put a vertex at the same floats therefore project it alike.
typedef struct vertex_vector {
    vf world[3];
    vf clip[3]; // x and y before any division, and the distance
    vf x, y;
    vf size;        // the L1 distance from the eye
    vi is_accurate; // it is beyond the clip distance, and x and y are within PIXEL_MARGIN
} vertex_vector;

// Eight roundings of a float: the error of a clip coordinate, relative to its terms.
constexpr float CLIP_RELATIVE_ERROR = 4 * FLT_EPSILON;

SIMD_INLINE vertex_vector project_vertices(const screen *view, const draw_record *draw,
                                           vi vertices) {
    uint32_t indices[SIMD_WIDTH];
    vi_store(indices, vertices);
    __asm__("" : "+m"(indices)); // Loads are faster than extracting lanes.
    vf local[4], from_eye[3];
    vf_gather4(get_cluster_positions(draw->cluster), 3, indices, local);
    vertex_vector v = {.world = {local[0], local[1], local[2]}};
    if (draw->model->has_transform) {
        const float *m = draw->model->transform;
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            v.world[k] = local[0] * m[k] + local[1] * m[4 + k] + local[2] * m[8 + k] + m[12 + k];
    }
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) from_eye[k] = v.world[k] - view->eye_high[k] - view->eye_low[k];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) v.clip[k] = vf_dot(from_eye, view->rows[k]);
    v.size = vf_abs(from_eye[0]) + vf_abs(from_eye[1]) + vf_abs(from_eye[2]);
    const float clip_distance = (float)draw->clip_distance;
    v.is_accurate = v.clip[2] - 2 * CLIP_RELATIVE_ERROR * v.size > clip_distance;
    if (view->is_orthographic) {
        v.x = v.clip[0] += view->rows[0][3];
        v.y = v.clip[1] += view->rows[1][3];
        v.is_accurate &= v.size < view->guard_band;
    } else {
        const vf scale = 1 / vf_max(v.clip[2], vf_splat(MIN_DIVISOR));
        v.x = v.clip[0] * scale;
        v.y = v.clip[1] * scale;
        v.is_accurate &= v.size < view->guard_band * v.clip[2];
    }
    return v;
}

enum {
    OUTSIDE_LEFT = 1,
    OUTSIDE_RIGHT = 2,
    OUTSIDE_ROWS_BELOW = 4,
    OUTSIDE_ROWS_ABOVE = 8,
    OUTSIDE_NEAR = 16
};

// The sides of `rect`, and the clip plane, that each vertex is clearly outside. It need not be
// accurate.
SIMD_INLINE vi get_outcodes(const screen *view, const draw_record *draw, const vertex_vector *v,
                            pixel_rect rect) {
    const float relative_error =
        2 * CLIP_RELATIVE_ERROR * (view->max_coefficient + (float)(view->width + view->height));
    const vf w = view->is_orthographic ? vf_splat(1) : v->clip[2];
    const vf error = v->size * relative_error + vf_abs(w) * (4 * PIXEL_MARGIN);
    return (((float)rect.left * w - v->clip[0] > error) & OUTSIDE_LEFT) |
           ((v->clip[0] - (float)(rect.right + 1) * w > error) & OUTSIDE_RIGHT) |
           (((float)rect.bottom * w - v->clip[1] > error) & OUTSIDE_ROWS_BELOW) |
           ((v->clip[1] - (float)(rect.top + 1) * w > error) & OUTSIDE_ROWS_ABOVE) |
           ((v->clip[2] + 2 * CLIP_RELATIVE_ERROR * v->size < (float)draw->clip_distance) &
            OUTSIDE_NEAR);
}

// A bit for each of the triangles from `first`, which is a multiple of SIMD_WIDTH.
SIMD_INLINE uint32_t get_triangle_lanes(const triangle_set *set, uint32_t first) {
    return set->words[first / 32] >> first % 32 & SIMD_FULL_MASK;
}

// Whether each of these triangles, which are at most NO_NEIGHBOR, is in the set.
SIMD_INLINE vi are_in_set(const triangle_set *set, vi triangles) {
#if SIMD_WIDTH == 4 // SSE2 has no variable shifts.
    vi result = {};
    for (int lane = 0; lane < SIMD_WIDTH; lane++)
        result[lane] = -(int32_t)(set->words[triangles[lane] / 32] >> triangles[lane] % 32 & 1);
    return result;
#else
    const vi is_odd = (triangles & 32) != 0;
    const vi words = vi_select(
        triangles >= 64,
        vi_select(is_odd, vi_splat((int32_t)set->words[3]), vi_splat((int32_t)set->words[2])),
        vi_select(is_odd, vi_splat((int32_t)set->words[1]), vi_splat((int32_t)set->words[0])));
    return (vi)((vu)words << (vu)(~triangles & 31)) >> 31;
#endif
}
