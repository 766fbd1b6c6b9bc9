#include "plugins/occlusion/screen.h"

// Sixteen roundings of a float. The kernels put a coordinate through fewer than eight.
constexpr double KERNEL_RELATIVE_ERROR = 0x1p-20;

// A light has no near plane, so occluders are clipped at this fraction of its range.
constexpr double LIGHT_CLIP_FRACTION = 0x1p-16;

// A mirror's wall lies in its camera's near plane, which came through a matrix of floats. So the
// plane is moved out by more than that rounding.
static void set_near_plane(screen *view, const vc_observer *observer) {
    dvec3 normal = dvec3_load(observer->near_plane);
    double offset = plane_signed_distance(observer->near_plane, view->eye);
    offset -= KERNEL_RELATIVE_ERROR * get_l1_norm(view->eye);
    if (view->is_orthographic) offset -= DEPTH_BIAS * dvec3_length(view->at_origin);
    else normal = dvec3_add_scaled(normal, dvec3_load(observer->forward), -DEPTH_BIAS);
    dvec3_store(view->near_plane, normal);
    view->near_plane[3] = offset;

    const linear_function plane = project_plane(view, normal, offset);
    double min_distance = INFINITY, max_distance = -INFINITY;
    for (uint32_t corner = 0; corner < 4; corner++) {
        const double value =
            evaluate_linear(plane, corner & 1 ? view->width : 0, corner & 2 ? view->height : 0);
        const double rate = view->is_orthographic ? -dvec3_dot(normal, view->by_depth) : value;
        const double distance =
            rate > 0 ? -(view->is_orthographic ? value : offset) / rate : (double)INFINITY;
        min_distance = distance < min_distance ? distance : min_distance;
        max_distance = distance > max_distance ? distance : max_distance;
    }
    const double limit = view->is_orthographic
                             ? -DBL_MAX
                             : LIGHT_CLIP_FRACTION * observer->volume.radius + 1 / MAX_COORDINATE;
    view->min_near_distance = min_distance > limit ? min_distance : limit;
    view->max_near_distance = max_distance > limit ? max_distance : limit;
}

// Let u = 2^-24, R = max_coefficient, and let a point's L1 distance from the eye be s. Each clip
// coordinate takes six roundings, so x has an error of 6 u R s, and the distance d one of 6 u s.
// With s < g d, the quotient is below R g, and its error below u R (6 g + 6 g^2). Dividing and
// interpolating along an edge add 10 u R g. The sum is below 8 u R g (g + 2), which is solved here
// for PIXEL_MARGIN. An orthographic view has no quotient, and its error is below 16 u R s.
static void set_guard_band(screen *view) {
    view->max_coefficient = 0;
    for (int k = 0; k < 3; k++)
        view->max_coefficient = max_float(
            view->max_coefficient, max_float(fabsf(view->rows[0][k]), fabsf(view->rows[1][k])));
    const float limit = PIXEL_MARGIN / (4 * FLT_EPSILON * view->max_coefficient);
    view->guard_band = view->is_orthographic ? limit / 2 : sqrtf(1 + limit) - 1;
}

bool vci_set_projection(screen *view, const vc_observer *observer) {
    const bool is_orthographic = view->is_orthographic = observer->sight == VC_SIGHT_PARALLEL;
    view->clear_depth = is_orthographic ? -FLT_MAX : 0;
    view->eye = dvec3_load(observer->eye);
    dvec3 *axes = view->axes;
    double *offsets = memset(view->offsets, 0, sizeof view->offsets), condition = 1;
    axes[2] = dvec3_load(is_orthographic ? observer->forward : observer->screen[2]);
    for (int k = 0; k < 2; k++) {
        const double half = (k ? view->height : view->width) / 2.0;
        axes[k] = dvec3_scale(
            dvec3_add(dvec3_load(observer->screen[k]), dvec3_load(observer->screen[2])), half);
        if (is_orthographic)
            offsets[k] = half * (plane_signed_distance(observer->screen[k], view->eye) + 1);
        const double scale = dvec3_length(dvec3_cross(axes[k], axes[2]));
        condition =
            fmax(condition, (get_l1_norm(axes[k]) + (is_orthographic ? 0 : 4 * half)) / scale);
        if (!(scale > 1 / MAX_COORDINATE && scale * condition < MAX_COORDINATE)) return false;
    }
    const double determinant = dvec3_dot(axes[0], dvec3_cross(axes[1], axes[2]));
    if (determinant == 0 || !(get_l1_norm(view->eye) < MAX_COORDINATE)) return false;
    view->is_mirrored = determinant > 0;
    view->by_x = dvec3_scale(dvec3_cross(axes[1], axes[2]), 1 / determinant);
    view->by_y = dvec3_scale(dvec3_cross(axes[2], axes[0]), 1 / determinant);
    const dvec3 forward = dvec3_scale(dvec3_cross(axes[0], axes[1]), 1 / determinant);
    const dvec3 corner =
        dvec3_add_scaled(dvec3_scale(view->by_x, -offsets[0]), view->by_y, -offsets[1]);
    view->at_origin = is_orthographic ? corner : forward;
    view->by_depth = dvec3_scale(forward, is_orthographic ? -1 : 0);
    set_near_plane(view, observer);

    view->padding = (float)(KERNEL_RELATIVE_ERROR * condition);
    for (int k = 0; k < 3; k++) {
        view->eye_high[k] = (float)observer->eye[k];
        view->eye_low[k] = (float)(observer->eye[k] - view->eye_high[k]);
        dvec3_store_floats(view->rows[k], axes[k]);
        view->rows[k][3] = (float)offsets[k];
    }
    dvec3_store_floats(view->rays[0], view->by_x);
    dvec3_store_floats(view->rays[1], view->by_y);
    dvec3_store_floats(view->rays[2], view->at_origin);
    dvec3_store_floats(view->rays[3], view->by_depth);
    set_guard_band(view);
    return true;
}
