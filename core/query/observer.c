// The observer constructors: from matrices, look-at parameters, lights and ranges. Planes are
// extracted from the rows of the clip matrix (Gribb and Hartmann, 2001), in doubles.
#include "core/query/observer.h"

#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/geometry/aabb_transform.h"
#include "common/geometry/vector.h"
#include "common/geometry/volume.h"

#include <string.h>

// Three unit vectors whose determinant is below this are treated as linearly dependent. It is also
// the smallest fovy and aspect.
constexpr double SINGULARITY_EPSILON = 1e-12;

// A spot light with a larger half angle, in degrees, is treated as omnidirectional, since one
// projection would be too distorted.
constexpr double MAX_PROJECTED_SPOT_ANGLE = 75;

// Returns true if each of the `count` values is within the range of a float.
static bool are_finite_floats(const double *values, int count) {
    bool finite = true;
    for (int i = 0; i < count; i++) finite &= fabs(values[i]) <= (double)FLT_MAX;
    return finite;
}

// Returns `status` unless the parameter `name`, which is `vector`, is finite.
static vc_status validate_vector(const float vector[3], const char *name, vc_status status,
                                 vc_error *error) {
    if (isfinite(vector[0]) && isfinite(vector[1]) && isfinite(vector[2])) return VC_OK;
    return vci_set_error(error, status, "%s is not finite: it is (%g, %g, %g)", name,
                         (double)vector[0], (double)vector[1], (double)vector[2]);
}

// Returns VC_ERROR_CAMERA unless each of the `count` values of the parameter `name` fits a float.
static vc_status validate_camera_values(const double *values, int count, const char *name,
                                        vc_error *error) {
    for (int i = 0; i < count; i++)
        if (!are_finite_floats(&values[i], 1))
            return vci_set_error(error, VC_ERROR_CAMERA,
                                 "%s is not finite as a float: %s[%d] is %g", name, name, i,
                                 values[i]);
    return VC_OK;
}

static void combine_planes(double out[4], double a_weight, const double a[4], double b_weight,
                           const double b[4]) {
    for (int k = 0; k < 4; k++) out[k] = a_weight * a[k] + b_weight * b[k];
}

static void add_plane(vc_observer *observer, const double plane[4]) {
    vci_volume_add_plane(&observer->volume, plane, observer);
}

// Adds the left, right, bottom and top planes, in this order.
static void add_side_planes(vc_observer *observer) {
    for (int side = 0; side < 4; side++) {
        double plane[4];
        combine_planes(plane, 1, observer->screen[2], side % 2 ? -1 : 1,
                       observer->screen[side / 2]);
        add_plane(observer, plane);
    }
}

// Writes the intersection `point` of the planes `a`, `b` and `c`, and in `gradients` how it moves
// when the value of each plane equation rises by 1. Returns false if the planes are dependent.
static bool intersect_planes(const double *a, const double *b, const double *column, dvec3 *point,
                             dvec3 gradients[3]) {
    dvec3 x = dvec3_load(a), y = dvec3_load(b), z = dvec3_load(column);
    double determinant = dvec3_dot(x, dvec3_cross(y, z));
    if (!(determinant * determinant > SINGULARITY_EPSILON * dvec3_dot(x, x) * dvec3_dot(y, y) *
                                          dvec3_dot(z, z) * SINGULARITY_EPSILON))
        return false;
    gradients[0] = dvec3_scale(dvec3_cross(y, z), 1 / determinant);
    gradients[1] = dvec3_scale(dvec3_cross(z, x), 1 / determinant);
    gradients[2] = dvec3_scale(dvec3_cross(x, y), 1 / determinant);
    *point =
        dvec3_add_scaled(dvec3_add_scaled(dvec3_scale(gradients[0], -a[3]), gradients[1], -b[3]),
                         gradients[2], -column[3]);
    return true;
}

static void set_near_plane(vc_observer *observer, const double plane[4]) {
    combine_planes(observer->near_plane, 1 / dvec3_length(dvec3_load(plane)), plane, 0, plane);
}

// Makes `observer` a symmetric perspective from its eye, and adds the side planes. `forward` and
// `right` are unit vectors; `half_width` and `half_height` are measured at distance 1.
static void set_symmetric_perspective(vc_observer *observer, dvec3 forward, dvec3 right,
                                      double half_width, double half_height) {
    dvec3 eye = dvec3_load(observer->eye);
    observer->sight = VC_SIGHT_POINT;
    dvec3_store(observer->forward, forward);
    observer->near_size = 0;
    observer->spread = sqrt(1 + half_width * half_width + half_height * half_height);
    plane_from_normal_point(observer->screen[0], dvec3_scale(right, 1 / half_width), eye);
    plane_from_normal_point(observer->screen[1],
                            dvec3_scale(dvec3_cross(right, forward), 1 / half_height), eye);
    plane_from_normal_point(observer->screen[2], forward, eye);
    plane_from_normal_point(observer->near_plane, forward, eye);
    add_side_planes(observer);
}

static vc_status set_visibility_origin(vc_observer *observer, const float *from, vc_error *error) {
    if (from) RETURN_IF_ERROR(validate_vector(from, "from", VC_ERROR_CAMERA, error));
    observer->has_from = from != nullptr;
    dvec3_store(observer->from, from ? dvec3_load_floats(from) : dvec3_load(observer->eye));
    return VC_OK;
}

// Derives the eye and the near plane from `observer->screen`. Of the two `depth_planes`, the near
// one is that with the eye behind it, so that a camera with the wrong vc_depth is still culled as
// it is drawn; its index goes to `near_index`. Returns false if the projection is singular.
static bool set_perspective(vc_observer *observer, double depth_planes[2][4], int *near_index) {
    dvec3 eye, gradients[3];
    if (!intersect_planes(observer->screen[0], observer->screen[1], observer->screen[2], &eye,
                          gradients))
        return false;
    observer->sight = VC_SIGHT_POINT;
    dvec3_store(observer->eye, eye);
    dvec3_store(observer->forward, dvec3_load(observer->screen[2]));
    observer->spread = dvec3_length(dvec3_add(
        dvec3_add(dvec3_abs(gradients[0]), dvec3_abs(gradients[1])), dvec3_abs(gradients[2])));
    *near_index =
        plane_signed_distance(depth_planes[0], eye) > plane_signed_distance(depth_planes[1], eye);
    if (dvec3_length(dvec3_load(depth_planes[*near_index])) > 0)
        set_near_plane(observer, depth_planes[*near_index]);
    else set_near_plane(observer, observer->screen[2]);
    return true;
}

// Derives the eye, the direction and the near face. Returns false if the projection is singular.
static bool set_orthographic(vc_observer *observer, const double near_plane[4]) {
    dvec3 face_center, gradients[3];
    if (!intersect_planes(observer->screen[0], observer->screen[1], near_plane, &face_center,
                          gradients))
        return false;
    observer->sight = VC_SIGHT_PARALLEL;
    dvec3_store(observer->eye, face_center);
    dvec3_store(observer->forward, dvec3_normalize(gradients[2]));
    // Twice the near face's radius, since an oblique face extends behind its center.
    observer->near_size = 2 * (dvec3_length(gradients[0]) + dvec3_length(gradients[1]));
    observer->spread = 1;
    set_near_plane(observer, near_plane);
    for (int i = 0; i < 4; i++) {
        dvec3 edge_center = dvec3_add_scaled(face_center, gradients[0], i == 1 || i == 2 ? 1 : -1);
        dvec3_store(observer->near_face[i],
                    dvec3_add_scaled(edge_center, gradients[1], i >= 2 ? 1 : -1));
    }
    return true;
}

// A `view` that was computed by inversion may have rounding errors in its last row. Taken exactly,
// they would make an orthographic camera a perspective one with a very distant eye.
static bool is_orthographic(const double view[16], const double projection[16]) {
    bool parallel = true;
    for (int i = 3; i < 15; i += 4)
        parallel &= projection[i] == 0 && fabs(view[i]) <= (double)AFFINE_ROW_TOLERANCE;
    return parallel;
}

vc_status vci_observer_init_matrices(vc_observer *observer, const double view[16],
                                     const float *projection, vc_depth depth, const float *from,
                                     vc_error *error) {
    double wide_projection[16], clip_rows[4][4], depth_planes[2][4];
    for (int i = 0; i < 16; i++) wide_projection[i] = projection[i];
    RETURN_IF_ERROR(validate_camera_values(view, 16, "view", error));
    RETURN_IF_ERROR(validate_camera_values(wide_projection, 16, "projection", error));
    if ((unsigned)depth > VC_DEPTH_ONE_TO_ZERO)
        return vci_set_error(error, VC_ERROR_CAMERA, "depth is %d; a vc_depth is from 0 to %d",
                             (int)depth, VC_DEPTH_ONE_TO_ZERO);
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
            clip_rows[row][column] = wide_projection[row] * view[4 * column] +
                                     wide_projection[4 + row] * view[4 * column + 1] +
                                     wide_projection[8 + row] * view[4 * column + 2] +
                                     wide_projection[12 + row] * view[4 * column + 3];

    // At a distant far plane, w - z cancels almost completely, so rounding the matrix to floats can
    // move the plane a long way. Scaling w by half an ulp selects the farthest position.
    constexpr double W_SCALE = 1 + (double)FLT_EPSILON / 2;
    int reversed = depth == VC_DEPTH_ONE_TO_ZERO, near_index = 0;
    combine_planes(depth_planes[reversed], depth == VC_DEPTH_MINUS_ONE_TO_ONE ? W_SCALE : 0,
                   clip_rows[3], 1, clip_rows[2]);
    combine_planes(depth_planes[!reversed], W_SCALE, clip_rows[3], -1, clip_rows[2]);

    vc_observer result = {};
    double w_length =
               is_orthographic(view, wide_projection) ? 0 : dvec3_length(dvec3_load(clip_rows[3])),
           scale = 1 / (w_length > 0 ? w_length : clip_rows[3][3]);
    for (int row = 0; row < 3; row++)
        combine_planes(result.screen[row], scale, clip_rows[row + row / 2], 0, clip_rows[3]);
    bool is_invertible = w_length > 0
                             ? set_perspective(&result, depth_planes, &near_index)
                             : clip_rows[3][3] > 0 && set_orthographic(&result, depth_planes[0]);
    if (!is_invertible || !are_finite_floats(result.eye, 3))
        return vci_set_error(error, VC_ERROR_CAMERA,
                             "the product of projection and view is singular");
    RETURN_IF_ERROR(set_visibility_origin(&result, from, error));
    add_side_planes(&result);
    add_plane(&result, result.near_plane);
    add_plane(&result, depth_planes[!near_index]);
    if (result.sight == VC_SIGHT_PARALLEL) dvec3_store(result.screen[2], (dvec3){});
    *observer = result;
    return VC_OK;
}

vc_status vc_observer_camera(vc_observer *observer, const vc_camera *camera, vc_error *error) {
    REQUIRE_NON_NULL(error, observer, camera);
    if (!camera->view) return vci_set_error(error, VC_ERROR_CAMERA, "camera->view is NULL");
    if (!camera->projection)
        return vci_set_error(error, VC_ERROR_CAMERA, "camera->projection is NULL");
    double view[16];
    for (int i = 0; i < 16; i++) view[i] = camera->view[i];
    return vci_observer_init_matrices(observer, view, camera->projection, camera->depth,
                                      camera->from, error);
}

static double get_or_default(double value, double default_value) {
    return value != 0 ? value : default_value;
}

vc_status vc_observer_look(vc_observer *observer, const vc_look *look, vc_error *error) {
    REQUIRE_NON_NULL(error, observer, look);
    double fovy = get_or_default(look->fovy, 60), aspect = get_or_default(look->aspect, 16.0 / 9);
    double z_near = get_or_default(look->z_near, 0.1),
           z_far = get_or_default(look->z_far, HUGE_VAL);
    dvec3 eye = dvec3_load(look->eye), up = dvec3_normalize(dvec3_load(look->up));
    dvec3 forward = dvec3_normalize(dvec3_sub(dvec3_load(look->target), eye));
    RETURN_IF_ERROR(validate_camera_values(look->eye, 3, "eye", error));
    RETURN_IF_ERROR(validate_camera_values(look->target, 3, "target", error));
    RETURN_IF_ERROR(validate_camera_values(look->up, 3, "up", error));
    if (!are_finite_floats(&z_near, 1))
        return vci_set_error(error, VC_ERROR_CAMERA, "near is %g; it must be finite as a float",
                             z_near);
    if (dvec3_dot(forward, forward) < 0.5)
        return vci_set_error(error, VC_ERROR_CAMERA,
                             "target equals eye (%g, %g, %g), so there is no view direction", eye.x,
                             eye.y, eye.z);
    if (!(fovy > SINGULARITY_EPSILON && fovy < 180))
        return vci_set_error(error, VC_ERROR_CAMERA,
                             "fovy is %g; it must be between %g and 180 degrees", fovy,
                             SINGULARITY_EPSILON);
    if (!(aspect > SINGULARITY_EPSILON && aspect < 1 / SINGULARITY_EPSILON))
        return vci_set_error(error, VC_ERROR_CAMERA, "aspect is %g; it must be between %g and %g",
                             aspect, SINGULARITY_EPSILON, 1 / SINGULARITY_EPSILON);
    if (z_near < 0)
        return vci_set_error(error, VC_ERROR_CAMERA, "near is %g; it must be above 0", z_near);
    if (!(z_far > z_near))
        return vci_set_error(error, VC_ERROR_CAMERA,
                             "near is %g and far is %g; far must be greater than near", z_near,
                             z_far);

    vc_observer result = {};
    dvec3_store(result.eye, eye);
    RETURN_IF_ERROR(set_visibility_origin(&result, look->from, error));
    dvec3 right = dvec3_cross(forward, dvec3_dot(up, up) > 0 ? up : (dvec3){0, 1, 0});
    right = dvec3_length(right) > SINGULARITY_EPSILON ? dvec3_normalize(right)
                                                      : dvec3_perpendicular(forward);
    double half_height = tan(fovy * (MATH_PI / 360)), far_plane[4];
    set_symmetric_perspective(&result, forward, right, half_height * aspect, half_height);
    combine_planes(far_plane, -1, result.near_plane, 0, result.near_plane);
    far_plane[3] += z_far;
    result.near_plane[3] -= z_near;
    add_plane(&result, result.near_plane);
    add_plane(&result, far_plane);
    *observer = result;
    return VC_OK;
}

vc_status vc_observer_sphere(vc_observer *observer, const float center[3], float radius,
                             vc_error *error) {
    REQUIRE_NON_NULL(error, observer, center);
    RETURN_IF_ERROR(validate_vector(center, "center", VC_ERROR_BOUNDS, error));
    if (!(radius >= 0 && radius <= FLT_MAX))
        return vci_set_error(error, VC_ERROR_BOUNDS,
                             "radius is %g; it must be finite and not negative", (double)radius);
    *observer = (vc_observer){.volume.radius = max_float(radius, FLT_MIN), .near_size = radius};
    for (int k = 0; k < 3; k++)
        observer->from[k] = observer->eye[k] = observer->volume.center[k] = center[k];
    return VC_OK;
}

vc_status vc_observer_box(vc_observer *observer, const vc_box *box, vc_error *error) {
    REQUIRE_NON_NULL(error, observer, box);
    RETURN_IF_ERROR(vci_validate_aabb(box, error));
    *observer = (vc_observer){.volume.plane_count = 6};
    for (int k = 0; k < 3; k++) { // Axis-aligned plane tests are exact, and need no margin.
        float *low = observer->volume.planes[2 * k], *high = observer->volume.planes[2 * k + 1];
        low[k] = 1;
        low[3] = -box->min[k];
        high[k] = -1;
        high[3] = box->max[k];
        observer->from[k] = observer->eye[k] = aabb_center(box, k);
        observer->near_size += (double)aabb_half_extent(box, k);
    }
    return VC_OK;
}

vc_status vc_observer_point_light(vc_observer *observer, const float position[3], float range,
                                  vc_error *error) {
    REQUIRE_NON_NULL(error, observer, position);
    RETURN_IF_ERROR(vc_observer_sphere(observer, position, range, error));
    observer->sight = VC_SIGHT_AROUND;
    observer->ignore_distance = true;
    return VC_OK;
}

vc_status vc_observer_spot_light(vc_observer *observer, const float position[3],
                                 const float direction[3], float angle, float range,
                                 vc_error *error) {
    REQUIRE_NON_NULL(error, observer, position, direction);
    dvec3 forward = dvec3_normalize(dvec3_load_floats(direction));
    RETURN_IF_ERROR(validate_vector(direction, "direction", VC_ERROR_CAMERA, error));
    if (dvec3_dot(forward, forward) < 0.5)
        return vci_set_error(error, VC_ERROR_CAMERA, "direction is the zero vector");
    if (!(angle > 0 && angle <= 180))
        return vci_set_error(error, VC_ERROR_CAMERA,
                             "angle is %g; it must be above 0 and at most 180 degrees",
                             (double)angle);
    RETURN_IF_ERROR(vc_observer_point_light(observer, position, range, error));
    double plane[4];
    if ((double)angle <= MAX_PROJECTED_SPOT_ANGLE) { // Bound the cone with an eight-sided pyramid.
        double half_size = tan((double)angle * (MATH_PI / 180));
        set_symmetric_perspective(observer, forward, dvec3_perpendicular(forward), half_size,
                                  half_size);
        for (int i = 0; i < 4; i++) {
            combine_planes(plane, i & 1 ? 1 : -1, observer->screen[0], i & 2 ? 1 : -1,
                           observer->screen[1]);
            combine_planes(plane, 1, plane, sqrt(2), observer->screen[2]);
            add_plane(observer, plane);
        }
    }
    if (angle <= 90) {
        plane_from_normal_point(plane, forward, dvec3_load(observer->eye));
        add_plane(observer, plane);
    }
    return VC_OK;
}

void vci_observer_init_cube_face(vc_observer *face, const vc_observer *omnidirectional,
                                 uint32_t index) {
    double forward[3] = {}, right[3] = {};
    forward[index / 2] = index % 2 ? -1 : 1;
    right[(index / 2 + 1) % 3] = 1;
    *face = *omnidirectional;
    set_symmetric_perspective(face, dvec3_load(forward), dvec3_load(right), 1, 1);
    add_plane(face, face->near_plane);
}
