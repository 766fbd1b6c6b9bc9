/* Random cameras of every kind, and where their rays start on the near plane. The rays come from
   the camera's parameters, and use neither its matrices nor its observer. */
#ifndef TESTS_SUPPORT_CAMERA_H
#define TESTS_SUPPORT_CAMERA_H

#include "common/geometry/vector.h"
#include "tests/support/test.h"

typedef enum camera_kind {
    CAMERA_SYMMETRIC,
    CAMERA_WIDE,
    CAMERA_OFF_CENTER,
    CAMERA_OBLIQUE, /* its near plane may miss an edge of the frustum */
    CAMERA_ORTHOGRAPHIC,
    CAMERA_FROM_EYE, /* `from` is at the eye */
    CAMERA_MIRROR,   /* oblique, with `from` on the near plane */
    CAMERA_KIND_COUNT,
} camera_kind;

/* View space has its origin at `eye`, and x, y and z along `axes`. */
typedef struct test_camera {
    camera_kind kind;
    dvec3 eye, axes[3];             /* right, up, forward */
    double center[2], half_size[2]; /* of the screen; for a perspective camera, at z = 1 */
    dvec3 near_normal;              /* in view space */
    double near_distance;           /* the z at which the near plane crosses the view axis */
} test_camera;

test_camera make_random_camera(uint64_t *seed, camera_kind kind, dvec3 eye, double near_distance);

/* `transform` is null, or a similarity that is applied to the camera. */
vc_observer make_camera_observer(const test_camera *camera, const float transform[16]);

/* Sets `start` to where the ray to `point` crosses the near plane. Returns false if `point` is not
   clearly in view. */
bool find_ray_start(const test_camera *camera, dvec3 point, dvec3 *start);

#endif
