// The tests' reference ray caster, in doubles. It clips the parameter range of a ray to
// half-spaces, and shares no intersection code with the library.
#ifndef TESTS_SUPPORT_RAY_CASTER_H
#define TESTS_SUPPORT_RAY_CASTER_H

#include "common/geometry/vector.h"

// The points origin + t * direction, for t from `t_min` to `t_max`.
typedef struct test_ray {
    dvec3 origin, direction;
    double t_min, t_max;
} test_ray;

// Each function below clips `ray` to a convex shape, and returns false if no part of it remains. A
// margin expands the shape, in world units, and a negative one shrinks it.

// The shape is the points p with dot(normal, p) <= limit.
static inline bool clip_ray_to_half_space(test_ray *ray, dvec3 normal, double limit) {
    const double clearance = limit - dvec3_dot(normal, ray->origin);
    const double rate = dvec3_dot(normal, ray->direction);
    if (rate > 0 && clearance / rate < ray->t_max) ray->t_max = clearance / rate;
    if (rate < 0 && clearance / rate > ray->t_min) ray->t_min = clearance / rate;
    return ray->t_min <= ray->t_max && (rate != 0 || clearance >= 0);
}

static inline bool clip_ray_to_box(test_ray *ray, const vc_box *box, double margin) {
    for (int axis = 0; axis < 3; axis++) {
        const dvec3 normal = {axis == 0, axis == 1, axis == 2};
        if (!clip_ray_to_half_space(ray, normal, box->max[axis] + margin) ||
            !clip_ray_to_half_space(ray, dvec3_scale(normal, -1), margin - box->min[axis]))
            return false;
    }
    return true;
}

// Returns the unit normal of the counter-clockwise side, or zero for a degenerate triangle.
static inline dvec3 get_triangle_normal(const dvec3 corners[3]) {
    return dvec3_normalize(
        dvec3_cross(dvec3_sub(corners[1], corners[0]), dvec3_sub(corners[2], corners[0])));
}

// Both sides of the triangle count.
static inline bool clip_ray_to_triangle(test_ray *ray, const dvec3 corners[3], double margin) {
    const dvec3 normal = get_triangle_normal(corners);
    const double offset = dvec3_dot(normal, corners[0]);
    if (dvec3_dot(normal, normal) == 0 || !clip_ray_to_half_space(ray, normal, margin + offset) ||
        !clip_ray_to_half_space(ray, dvec3_scale(normal, -1), margin - offset))
        return false;
    for (int i = 0; i < 3; i++) {
        const dvec3 outward =
            dvec3_normalize(dvec3_cross(dvec3_sub(corners[(i + 1) % 3], corners[i]), normal));
        if (!clip_ray_to_half_space(ray, outward, dvec3_dot(outward, corners[i]) + margin))
            return false;
    }
    return true;
}

// Likewise, with no margin, for a triangle of nine floats.
static inline bool clip_ray_to_float_triangle(test_ray *ray, const float coordinates[9]) {
    const dvec3 corners[3] = {dvec3_load_floats(coordinates), dvec3_load_floats(coordinates + 3),
                              dvec3_load_floats(coordinates + 6)};
    return clip_ray_to_triangle(ray, corners, 0);
}

#endif
