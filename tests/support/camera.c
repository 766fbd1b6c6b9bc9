#include "tests/support/camera.h"

/* The far plane is this many near distances away or more, and so outside any test's level. */
static constexpr double FAR_RATIO = 4096;
/* The fraction of the screen and of the near distance that rounding is allowed to decide. */
static constexpr double VIEW_MARGIN = 0.01;

static dvec3 make_random_direction(uint64_t *seed) {
    double direction[3];
    for (int axis = 0; axis < 3; axis++) direction[axis] = rng_between(seed, -1, 1);
    return dvec3_normalize(dvec3_load(direction));
}

test_camera make_random_camera(uint64_t *seed, camera_kind kind, dvec3 eye, double near_distance) {
    test_camera camera = {kind, eye, .near_normal = {0, 0, 1}, .near_distance = near_distance};
    camera.axes[2] = make_random_direction(seed);
    camera.axes[0] = dvec3_normalize(dvec3_cross(camera.axes[2], make_random_direction(seed)));
    camera.axes[1] = dvec3_cross(camera.axes[0], camera.axes[2]);
    double scale = kind == CAMERA_WIDE ? 8 : kind == CAMERA_ORTHOGRAPHIC ? 4 * near_distance : 1;
    for (int axis = 0; axis < 2; axis++) {
        camera.half_size[axis] = scale * rng_between(seed, 0.3F, 1.5F);
        if (kind == CAMERA_OFF_CENTER) camera.center[axis] = rng_between(seed, -2, 2);
    }
    if (kind == CAMERA_OBLIQUE || kind == CAMERA_MIRROR || kind == CAMERA_ORTHOGRAPHIC) {
        camera.near_normal.x = rng_between(seed, -1, 1);
        camera.near_normal.y = rng_between(seed, -1, 1);
    }
    return camera;
}

vc_observer make_camera_observer(const test_camera *camera, const float transform[16]) {
    static const float identity[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    if (!transform) transform = identity;
    float view[16] = {[15] = 1}, projection[16] = {}, from[3];
    dvec3 eye = dvec3_transform(transform, camera->eye);
    for (int row = 0; row < 3; row++) {
        dvec3 tip = dvec3_transform(transform, dvec3_add(camera->eye, camera->axes[row]));
        dvec3 axis = dvec3_sub(tip, eye);
        axis = dvec3_scale(axis, 1 / dvec3_dot(axis, axis));
        for (int column = 0; column < 3; column++)
            view[4 * column + row] = (float)dvec3_component(axis, column);
        view[12 + row] = (float)-dvec3_dot(axis, eye);
    }
    bool is_orthographic = camera->kind == CAMERA_ORTHOGRAPHIC;
    double depth_scale = 1 / (is_orthographic ? FAR_RATIO * camera->near_distance : FAR_RATIO);
    for (int row = 0; row < 2; row++) {
        projection[5 * row] = (float)(1 / camera->half_size[row]);
        projection[8 + row] = (float)(-camera->center[row] / camera->half_size[row]);
    }
    for (int column = 0; column < 3; column++)
        projection[4 * column + 2] =
            (float)(depth_scale * dvec3_component(camera->near_normal, column));
    projection[14] = (float)(-depth_scale * camera->near_distance);
    projection[is_orthographic ? 15 : 11] = 1;

    bool is_mirror = camera->kind == CAMERA_MIRROR;
    dvec3 origin =
        dvec3_add_scaled(camera->eye, camera->axes[2], is_mirror ? camera->near_distance : 0);
    dvec3_store_floats(from, dvec3_transform(transform, origin));
    vc_camera matrices = {view, projection, VC_DEPTH_ZERO_TO_ONE,
                          is_mirror || camera->kind == CAMERA_FROM_EYE ? from : nullptr};
    vc_observer observer;
    ASSERT_OK(vc_observer_camera(&observer, &matrices, &error));
    return observer;
}

bool find_ray_start(const test_camera *camera, dvec3 point, dvec3 *start) {
    dvec3 offset = dvec3_sub(point, camera->eye);
    dvec3 local = {dvec3_dot(offset, camera->axes[0]), dvec3_dot(offset, camera->axes[1]),
                   dvec3_dot(offset, camera->axes[2])};
    bool is_orthographic = camera->kind == CAMERA_ORTHOGRAPHIC;
    double w = is_orthographic ? 1 : local.z, depth = dvec3_dot(camera->near_normal, local);
    if (depth < (1 + VIEW_MARGIN) * camera->near_distance) return false;
    for (int axis = 0; axis < 2; axis++)
        if (fabs(dvec3_component(local, axis) - camera->center[axis] * w) >
            (1 - VIEW_MARGIN) * camera->half_size[axis] * w)
            return false;
    *start = is_orthographic
                 ? dvec3_add_scaled(point, camera->axes[2], camera->near_distance - depth)
                 : dvec3_add_scaled(camera->eye, offset, camera->near_distance / depth);
    return true;
}
