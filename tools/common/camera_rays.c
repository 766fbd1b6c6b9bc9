// Computes the ray through each pixel from a camera's matrices or its look-at parameters.
#include "tools/common/camera_rays.h"

#include <float.h>

camera_rays make_rays_from_matrices(const vc_camera *camera) {
    camera_rays rays;
    for (int column = 0; column < 4; column++) {
        double clip[4] = {};
        for (int row = 0; row < 4; row++)
            for (int k = 0; k < 4; k++)
                clip[row] += (double)camera->projection[4 * k + row] * camera->view[4 * column + k];
        const double z = clip[2], w = clip[3];
        const double lower_bound = camera->depth == VC_DEPTH_MINUS_ONE_TO_ONE ? w + z : z;
        const bool is_reversed = camera->depth == VC_DEPTH_ONE_TO_ZERO;
        rays.x_row[column] = clip[0];
        rays.y_row[column] = clip[1];
        rays.w_row[column] = w;
        rays.near_plane[column] = is_reversed ? w - z : lower_bound;
        rays.far_plane[column] = is_reversed ? lower_bound : w - z;
    }
    return rays;
}

static double get_or_default(double value, double default_value) {
    return value != 0 ? value : default_value;
}

static void set_row(double row[4], dvec3 normal, dvec3 eye, double offset) {
    dvec3_store(row, normal);
    row[3] = offset - dvec3_dot(normal, eye);
}

static camera_rays make_rays_from_look(const vc_look *look) {
    // Below this sine between `up` and the view direction, the library chooses the roll.
    constexpr double MIN_UP_SINE = 1e-12;
    const dvec3 eye = dvec3_load(look->eye), up = dvec3_normalize(dvec3_load(look->up));
    const dvec3 forward = dvec3_normalize(dvec3_sub(dvec3_load(look->target), eye));
    dvec3 right = dvec3_cross(forward, dvec3_length(up) > 0 ? up : (dvec3){0, 1, 0});
    right =
        dvec3_length(right) > MIN_UP_SINE ? dvec3_normalize(right) : dvec3_perpendicular(forward);
    const double half_height = tan(get_or_default(look->fovy, 60) * MATH_PI / 360);
    const double half_width = half_height * get_or_default(look->aspect, 16.0 / 9);
    camera_rays rays;
    set_row(rays.x_row, dvec3_scale(right, 1 / half_width), eye, 0);
    set_row(rays.y_row, dvec3_scale(dvec3_cross(right, forward), 1 / half_height), eye, 0);
    set_row(rays.w_row, forward, eye, 0);
    set_row(rays.near_plane, forward, eye, -get_or_default(look->z_near, 0.1));
    set_row(rays.far_plane, dvec3_scale(forward, -1), eye, get_or_default(look->z_far, INFINITY));
    return rays;
}

camera_rays make_rays_from_line(const vc_camera_line *line) {
    return line->camera.view ? make_rays_from_matrices(&line->camera)
                             : make_rays_from_look(&line->look);
}

bool get_pixel_ray(const camera_rays *rays, double x, double y, ray_segment *ray) {
    double x_plane[4], y_plane[4];
    for (int k = 0; k < 4; k++) {
        x_plane[k] = rays->x_row[k] - x * rays->w_row[k];
        y_plane[k] = rays->y_row[k] - y * rays->w_row[k];
    }
    // The origin is the intersection of those two planes and a third, by Cramer's rule.
    const bool is_perspective = dvec3_length(dvec3_load(rays->w_row)) > 0;
    const double *start_plane = is_perspective ? rays->w_row : rays->near_plane;
    const dvec3 a = dvec3_load(x_plane), b = dvec3_load(y_plane), c = dvec3_load(start_plane);
    const double determinant = dvec3_dot(dvec3_cross(a, b), c);
    dvec3 origin = dvec3_scale(dvec3_cross(b, c), x_plane[3]);
    origin = dvec3_add_scaled(origin, dvec3_cross(c, a), y_plane[3]);
    origin = dvec3_add_scaled(origin, dvec3_cross(a, b), start_plane[3]);
    *ray = (ray_segment){dvec3_scale(origin, -1 / determinant),
                         dvec3_scale(dvec3_normalize(dvec3_cross(a, b)), copysign(1, determinant)),
                         0, FLT_MAX};
    return clip_segment_to_plane(ray, rays->near_plane) &&
           clip_segment_to_plane(ray, rays->far_plane);
}
