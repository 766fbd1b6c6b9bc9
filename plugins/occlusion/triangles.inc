// An entity's own triangles against the depth buffer. See kernels.inc.

typedef struct triangle_vector {
    vf corners[3][3]; // from the eye
    vf box[6];        // in the world
    vf error;         // of any of those
} triangle_vector;

// One coordinate of each corner, in the world and known to within `error`.
SIMD_INLINE void set_axis(const screen *view, int k, const vf world[3], vf error,
                          triangle_vector *out) {
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        out->corners[i][k] = world[i] - view->eye_high[k] - view->eye_low[k];
    out->box[k] = vf_min(world[0], vf_min(world[1], world[2])) - error;
    out->box[3 + k] = vf_max(world[0], vf_max(world[1], world[2])) + error;
    out->error += error + PLACEMENT_ERROR * vf_abs(out->corners[0][k]);
}

// Lanes past the last triangle repeat it. `bounds` grows to hold them all, as they are given.
SIMD_INLINE void load_triangles(const screen *view, const vc_shape *shape, uint32_t first,
                                vf bounds[6], triangle_vector *out) {
    uint32_t indices[SIMD_WIDTH];
    vi requested = vi_lane_indices() + (int32_t)first,
       exists = requested < (int32_t)shape->triangle_count;
    vi_store(indices, (requested & exists) | ((int32_t)first & ~exists));
    vf local[9], size[3];
    vf_gather4(shape->triangles + 5, 9, indices, local + 5);
    vf_gather4(shape->triangles + 4, 9, indices, local + 4);
    vf_gather4(shape->triangles, 9, indices, local);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        vf low = vf_min(local[k], vf_min(local[3 + k], local[6 + k]));
        vf high = vf_max(local[k], vf_max(local[3 + k], local[6 + k]));
        bounds[k] = vf_min(bounds[k], low);
        bounds[3 + k] = vf_max(bounds[3 + k], high);
        size[k] = vf_max(-low, high);
    }
    out->error = vf_splat(0);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        if (!shape->model) {
            set_axis(view, k, (vf[]){local[k], local[3 + k], local[6 + k]},
                     PLACEMENT_ERROR * size[k], out);
            continue;
        }
        const float *m = shape->transform + k;
        vf world[3];
#pragma GCC unroll 3
        for (int i = 0; i < 3; i++)
            world[i] =
                local[3 * i] * m[0] + local[3 * i + 1] * m[4] + local[3 * i + 2] * m[8] + m[12];
        vf terms = size[0] * fabsf(m[0]) + size[1] * fabsf(m[4]) + size[2] * fabsf(m[8]);
        set_axis(view, k, world, PLACEMENT_ERROR * (terms + fabsf(m[12])), out);
    }
}

// Whether each triangle's back is to the observer, however its corners were rounded.
SIMD_INLINE vi is_back_facing(const screen *view, const triangle_vector *t, float handedness) {
    vf u[3], v[3], ray[3], lengths = vf_splat(0), ray_length = vf_splat(0), facing = vf_splat(0);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        u[k] = t->corners[1][k] - t->corners[0][k];
        v[k] = t->corners[2][k] - t->corners[0][k];
        ray[k] = view->is_orthographic ? vf_splat(-view->rays[3][k]) : t->corners[0][k];
        lengths += vf_abs(u[k]) + vf_abs(v[k]);
        ray_length += vf_abs(ray[k]);
    }
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        facing += (u[(k + 1) % 3] * v[(k + 2) % 3] - u[(k + 2) % 3] * v[(k + 1) % 3]) * ray[k];
    vf vertex_error = t->error + PLACEMENT_ERROR * lengths;
    vf facing_error = 4 * vertex_error * (lengths + vertex_error) *
                      (view->is_orthographic ? ray_length : ray_length + lengths);
    return facing_error + FLT_MIN < facing * handedness;
}

// The bits that any lane has.
SIMD_INLINE uint32_t vi_reduce_or(vi v) {
    v |= SIMD_SHUFFLE(v, v, SIMD_SWAP_8);
    v |= SIMD_SHUFFLE(v, v, SIMD_SWAP_4);
    v |= SIMD_SHUFFLE(v, v, SIMD_SWAP_2);
    return (uint32_t)(v | SIMD_SHUFFLE(v, v, SIMD_SWAP_1))[0];
}

static bool is_triangle_visible(const screen *view, edge_cache *cache, const vc_shape *shape,
                                uint32_t index, float error, const screen_rects *rects) {
    dvec3 points[3];
    for (size_t k = 0; k < 3; k++)
        points[k] = dvec3_transform(
            shape->transform, dvec3_load_floats(shape->triangles + 9 * (size_t)index + 3 * k));
    screen_polygon exact;
    return !vci_project_triangle(view, points, error, NEAREST_DEPTH, &exact) ||
           is_polygon_visible(view, cache, &exact, rects, index % SIMD_WIDTH);
}

static uint32_t test_triangles(const screen *view, const owned_triangles *list,
                               vc_box *local_bounds) {
    const vc_shape *shape = &list->shape;
    float handedness = is_mirror_transform(shape->transform) ? -1 : 1;
    uint32_t visible = 0;
    edge_cache cache;
    if (view->samples != view->pixels) clear_edge_cache(&cache);
    vf bounds[6];
    for (int k = 0; k < 6; k++) bounds[k] = vf_splat(k < 3 ? FLT_MAX : -FLT_MAX);
    for (uint32_t first = 0; first < shape->triangle_count; first += SIMD_WIDTH) {
        if (visible && !list->owners) break;
        triangle_vector t;
        load_triangles(view, shape, first, bounds, &t);
        vi owners = list->owners ? vi_load(list->owners + first) : (vi){} + 1;
        owners &= vi_lane_indices() < (int32_t)(shape->triangle_count - first);
        owners &= ~is_back_facing(view, &t, handedness) | (int32_t)list->two_sided_owners;
        if (!vi_sign_mask(owners != 0)) continue;
        vf center[3];
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            center[k] = (t.corners[0][k] + t.corners[1][k] + t.corners[2][k]) * (1.0F / 3);
        visible |= vi_reduce_or(owners & are_points_visible(view, center));
        uint32_t lanes = vi_sign_mask((owners & (int32_t)~visible) != 0);
        if (!lanes) continue;

        screen_rects rects;
        lanes &= project_boxes(view, t.box, 0, &rects);
        lanes = find_open_rects(view, view->pixels, &rects, lanes);
        uint32_t small = lanes & find_small_rects(view, &rects);
        if (view->samples != view->pixels)
            small = find_open_rects(view, view->samples, &rects, small);
        for (; lanes; lanes &= lanes - 1) {
            uint32_t lane = (uint32_t)__builtin_ctz(lanes), owner = (uint32_t)owners[lane];
            if (visible & owner || small >> lane & 1 ||
                is_triangle_visible(view, &cache, shape, first + lane, t.error[lane], &rects))
                visible |= owner;
        }
    }
    for (int k = 0; k < 3 && local_bounds && !visible; k++) {
        local_bounds->min[k] = vf_reduce_min(bounds[k]);
        local_bounds->max[k] = vf_reduce_max(bounds[3 + k]);
    }
    return visible;
}
