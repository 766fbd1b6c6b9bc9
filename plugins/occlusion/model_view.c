#include "plugins/occlusion/model_view.h"

#include "plugins/occlusion/tuning.h"

// Up to this condition number, an inverse in doubles has a relative error below INVERSE_ERROR.
constexpr double MAX_CONDITION_NUMBER = 0x1p20;
constexpr double INVERSE_ERROR = 0x1p-30;

// Relative to the terms of a transform. Applying it in floats takes four roundings, a slab's
// offsets three, and a decal's vertices may have taken as many again.
constexpr double VERTEX_RELATIVE_MARGIN = 8 * FLT_EPSILON;

// In pixels. Projecting in doubles is accurate to PIXEL_MARGIN for coordinates below this.
constexpr double MAX_SCREEN_COORDINATE = 0x1p38;

// Relative to the terms of a linear function, the error of evaluating it in floats.
constexpr double EVALUATION_ERROR = 0x1p-20;

static inline dvec3 multiply_rows(const dvec3 rows[3], dvec3 v) {
    return (dvec3){dvec3_dot(rows[0], v), dvec3_dot(rows[1], v), dvec3_dot(rows[2], v)};
}

static inline dvec3 multiply_columns(const dvec3 columns[3], dvec3 v) {
    return dvec3_add_scaled(dvec3_add_scaled(dvec3_scale(columns[0], v.x), columns[1], v.y),
                            columns[2], v.z);
}

static inline void load_columns(const float transform[16], dvec3 columns[3]) {
    for (size_t k = 0; k < 3; k++) columns[k] = dvec3_load_floats(transform + 4 * k);
}

bool vci_set_model_view(model_view *model, const screen *view, const float *transform) {
    static const float identity[16] = {1, [5] = 1, [10] = 1, [15] = 1};
    model->has_transform = transform != nullptr;
    memcpy(model->transform, transform != nullptr ? transform : identity, sizeof identity);
    dvec3 columns[3], *inverse = model->inverse_rows;
    load_columns(model->transform, columns);
    for (int k = 0; k < 3; k++)
        inverse[k] = dvec3_cross(columns[(k + 1) % 3], columns[(k + 2) % 3]);
    const double determinant = dvec3_dot(columns[0], inverse[0]);
    const double volume_bound =
        get_l1_norm(columns[0]) * get_l1_norm(columns[1]) * get_l1_norm(columns[2]);
    if (!(fabs(determinant) * MAX_CONDITION_NUMBER > volume_bound)) return false;
    for (int k = 0; k < 3; k++) inverse[k] = dvec3_scale(inverse[k], 1 / determinant);
    model->exact_origin =
        multiply_rows(inverse, dvec3_sub(view->eye, dvec3_load_floats(model->transform + 12)));
    model->area_scale = get_area_scale(model->transform);
    if (!(get_l1_norm(model->exact_origin) < MAX_COORDINATE && model->area_scale < MAX_COORDINATE))
        return false;
    model->is_mirrored = (determinant < 0) != view->is_mirrored;
    dvec3_store_floats(model->origin, model->exact_origin);
    dvec3_store_floats(model->eye, view->is_orthographic
                                       ? dvec3_normalize(multiply_rows(inverse, view->by_depth))
                                       : model->exact_origin);
    model->eye[3] = !view->is_orthographic;
    for (int k = 0; k < 3; k++) {
        dvec3_store_floats(model->rows[k], multiply_rows(columns, view->axes[k]));
        model->rows[k][3] = view->rows[k][3];
    }
    model->distance_axis = multiply_rows(columns, view->axes[2]);
    return true;
}

// Returns the cluster's slab, or a thinner one around `faces` if they are few. Only the top of a
// floor's box then counts.
static cluster_slab choose_slab(const cluster *c, const triangle_set *faces) {
    const uint64_t face_bits = faces->words[0] | (uint64_t)faces->words[1] << 32;
    if (c->triangle_count > 64 || __builtin_popcountll(face_bits) > MAX_REFITTED_FACES)
        return c->slab;
    cluster_slab slab = {.min_offset = FLT_MAX, .max_offset = -FLT_MAX};
    const float *plane = get_cluster_planes(c) + __builtin_ctzll(face_bits);
    for (size_t k = 0; k < 3; k++) slab.normal[k] = plane[k * c->triangle_count];
    for (uint64_t bits = face_bits; bits != 0; bits &= bits - 1)
        for (uint32_t k = 0, corners = get_cluster_corners(c)[__builtin_ctzll(bits)]; k < 3; k++) {
            const float offset = dot_floats(slab.normal, get_cluster_positions(c) +
                                                             3 * (corners >> 8 * k & UINT8_MAX));
            slab.min_offset = min_float(slab.min_offset, offset);
            slab.max_offset = max_float(slab.max_offset, offset);
        }
    const bool is_thinner =
        2 * (slab.max_offset - slab.min_offset) < c->slab.max_offset - c->slab.min_offset;
    return is_thinner && dot_floats(slab.normal, slab.normal) > 0 ? slab : c->slab;
}

// Sets the draw's plane to the far side of the slab. Returns the slab's thickness, or 0
// if that is small beside the eye's distance from the plane.
static double set_depth_plane(const screen *view, draw_record *draw, cluster_slab slab,
                              dvec3 margin) {
    const dvec3 local_normal = dvec3_load_floats(slab.normal);
    const dvec3 normal = multiply_columns(draw->model->inverse_rows, local_normal);
    const double eye_offset = dvec3_dot(local_normal, draw->model->exact_origin);
    const double plane_margin = dvec3_dot(dvec3_abs(normal), margin);
    const double slope =
        get_plane_slope(view, normal, eye_offset - ((double)slab.min_offset + slab.max_offset) / 2);
    const double offset = slope > 0 ? eye_offset - slab.min_offset + plane_margin
                                    : eye_offset - slab.max_offset - plane_margin;
    linear_function f = get_plane_depth(view, normal, offset, get_depth_scale(view));
    if (!fits_floats(f)) f = (linear_function){.c = draw->min_depth};
    const double error =
        EVALUATION_ERROR * (fabs(f.a) * view->width + fabs(f.b) * view->height + fabs(f.c));
    draw->plane[0] = (float)f.a;
    draw->plane[1] = (float)f.b;
    draw->plane[2] = (float)(f.c + (f.a + f.b - fabs(f.a) - fabs(f.b)) / 2 - error);
    const double thickness = slab.max_offset - slab.min_offset;
    if (!view->is_orthographic && thickness < MAX_RELATIVE_THICKNESS * fabs(offset)) return 0;
    return thickness / dvec3_length(normal);
}

bool vci_measure_cluster(const screen *view, draw_record *draw, const triangle_set *faces,
                         cluster_extent *extent) {
    const model_view *model = draw->model;
    const dvec3 low = dvec3_load_floats(draw->cluster->bounds.min);
    const dvec3 high = dvec3_load_floats(draw->cluster->bounds.max);
    const dvec3 center = dvec3_scale(dvec3_add(low, high), 0.5),
                half_size = dvec3_sub(high, center);
    const dvec3 offset = dvec3_sub(center, model->exact_origin);
    dvec3 columns[3], abs_columns[3];
    load_columns(model->transform, columns);
    for (int k = 0; k < 3; k++) abs_columns[k] = dvec3_abs(columns[k]);
    const dvec3 terms =
        dvec3_add(multiply_columns(abs_columns, dvec3_add(dvec3_abs(center), half_size)),
                  dvec3_abs(dvec3_load_floats(model->transform + 12)));
    const double size =
        get_l1_norm(multiply_columns(abs_columns, dvec3_add(dvec3_abs(offset), half_size)));
    const double slack = draw->instance->thickness + INVERSE_ERROR * size;
    extent->margin = dvec3_add_scaled(
        dvec3_add_scaled((dvec3){slack, slack, slack}, terms, VERTEX_RELATIVE_MARGIN),
        dvec3_load_floats(draw->instance->vertex_error), VERTEX_RELATIVE_MARGIN / FLT_EPSILON);

    const double distance = dvec3_dot(model->distance_axis, offset);
    const double radius = dvec3_dot(dvec3_abs(model->distance_axis), half_size) +
                          dvec3_dot(dvec3_abs(view->axes[2]), extent->margin);
    const double nearest = distance - radius, farthest = distance + radius;
    draw->clip_distance = view->max_near_distance;
    if (nearest < draw->clip_distance) { // It may still be beyond an oblique near plane.
        const dvec3 normal = dvec3_load(view->near_plane), local = multiply_rows(columns, normal);
        if (dvec3_dot(local, offset) + view->near_plane[3] >
            dvec3_dot(dvec3_abs(local), half_size) + dvec3_dot(dvec3_abs(normal), extent->margin))
            draw->clip_distance = view->min_near_distance;
    }
    extent->crosses_near_plane = nearest < draw->clip_distance;
    const double clipped = extent->crosses_near_plane ? draw->clip_distance : nearest;
    if (!(farthest > draw->clip_distance &&
          size * view->max_coefficient <
              MAX_SCREEN_COORDINATE * (view->is_orthographic ? 1 : clipped)))
        return false;
    draw->min_depth = (float)(view->is_orthographic ? -farthest - EVALUATION_ERROR * size
                                                    : get_depth_scale(view) / farthest);
    const double scale =
        view->is_orthographic ? view->width * dvec3_length(view->by_x) / 8 : clipped;
    extent->is_thick = set_depth_plane(view, draw, choose_slab(draw->cluster, faces),
                                       extent->margin) > MAX_RELATIVE_THICKNESS * scale;
    if (!extent->is_thick && !view->is_orthographic)
        draw->depth_spread = fabsf(draw->plane[0]) + fabsf(draw->plane[1]);
    return true;
}
