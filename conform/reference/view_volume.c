// The volume of an observer, and the lines of sight in it.
#include "conform/reference/reference.h"

// The error that a plugin's plane test in floats may allow for, as a fraction of the coordinates.
constexpr double RELATIVE_ROUNDING_ERROR = 64 * (double)FLT_EPSILON;
// A far plane whose normal is shorter than this fraction of its terms is the rounding residue of an
// infinite projection.
constexpr double MIN_RELATIVE_NORMAL_LENGTH = 1e-5;

// Appends the normalized plane `a` + `scale` * `b` to `volume`, unless it is at infinity.
static void add_plane(view_volume *volume, const double a[4], double scale, const double b[4]) {
    double *plane = volume->planes[volume->plane_count];
    for (int k = 0; k < 4; k++) plane[k] = a[k] + scale * b[k];
    double length = vec3_length(vec3_load(plane));
    if (length <= MIN_RELATIVE_NORMAL_LENGTH * vec3_length(vec3_load(a))) return;
    for (int k = 0; k < 4; k++) plane[k] /= length;
    volume->plane_count++;
}

static vec3 intersect_three_planes(const double a[4], const double b[4], const double c[4]) {
    vec3 normal_a = vec3_load(a), normal_b = vec3_load(b), normal_c = vec3_load(c);
    vec3 sum = vec3_scale(vec3_cross(normal_b, normal_c), a[3]);
    sum = vec3_add_scaled(vec3_add_scaled(sum, vec3_cross(normal_c, normal_a), b[3]),
                          vec3_cross(normal_a, normal_b), c[3]);
    return vec3_scale(sum, -1 / vec3_dot(normal_a, vec3_cross(normal_b, normal_c)));
}

static void init_from_look(const vc_look *look, view_volume *volume) {
    const double unit_offset[4] = {0, 0, 0, 1};
    volume->eye = vec3_load(look->eye);
    vec3 forward = vec3_normalize(vec3_sub(vec3_load(look->target), volume->eye));
    vec3 right = vec3_normalize(vec3_cross(forward, vec3_load(look->up)));
    double tan_half_fovy = tan(look->fovy * PI / 360), back[4];
    make_plane(volume->rows[0], vec3_scale(right, 1 / (tan_half_fovy * look->aspect)), volume->eye);
    make_plane(volume->rows[1], vec3_scale(vec3_cross(right, forward), 1 / tan_half_fovy),
               volume->eye);
    make_plane(volume->rows[2], forward, volume->eye);
    make_plane(back, vec3_scale(forward, -1), volume->eye);
    add_plane(volume, volume->rows[2], -look->z_near, unit_offset);
    if (look->z_far > 0) add_plane(volume, back, look->z_far, unit_offset);
}

static void init_from_matrices(const scene_view *view, view_volume *volume) {
    double z[4] = {};
    double *rows[4] = {volume->rows[0], volume->rows[1], z, volume->rows[2]}, *w = volume->rows[2];
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 4; k++)
                rows[row][column] +=
                    (double)view->projection[4 * k + row] * view->matrix[4 * column + k];
    if (view->depth == VC_DEPTH_ONE_TO_ZERO)
        for (int k = 0; k < 4; k++) z[k] = w[k] - z[k];
    add_plane(volume, z, view->depth == VC_DEPTH_MINUS_ONE_TO_ONE, w);
    add_plane(volume, w, -1, z);
    volume->is_orthographic = vec3_length(vec3_load(w)) == 0;
    volume->eye = intersect_three_planes(volume->rows[0], volume->rows[1],
                                         volume->is_orthographic ? volume->planes[0] : w);
    volume->forward =
        vec3_normalize(vec3_cross(vec3_load(volume->rows[0]), vec3_load(volume->rows[1])));
    if (vec3_dot(volume->forward, vec3_load(volume->planes[0])) < 0)
        volume->forward = vec3_scale(volume->forward, -1);
}

void vci_init_view_volume(const scene_view *view, view_volume *volume) {
    *volume = (view_volume){.view = view, .eye = vec3_load_floats(view->position)};
    volume->forward = vec3_normalize(vec3_load_floats(view->direction));
    volume->has_projection = view->type == VIEW_LOOK || view->type == VIEW_MATRICES;
    volume->is_range_query = view->type == VIEW_SPHERE || view->type == VIEW_BOX;
    if (view->type == VIEW_LOOK) init_from_look(&view->look, volume);
    if (view->type == VIEW_MATRICES) init_from_matrices(view, volume);
    volume->is_eye_in_level = !volume->is_orthographic && !view->has_from;
    if (view->type == VIEW_BOX) {
        vci_make_box_planes(&view->box, volume->planes);
        volume->plane_count = 6;
    }
    for (int side = 0; side < 4 && volume->has_projection; side++)
        add_plane(volume, volume->rows[2], side % 2 ? 1 : -1, volume->rows[side / 2]);
}

entity_visibility vci_reference_classify_bounds(const reference_state *reference,
                                                const entity_state *entity) {
    const view_volume *volume = &reference->view_volume;
    double depth = INFINITY, magnitude = 0, offsets[3];
    for (int k = 0; k < 3; k++) {
        double eye = vec3_get(volume->eye, k);
        magnitude += fabs(entity->min[k]) + fabs(entity->max[k]) + fabs(eye);
        // It may cancel large local bounds.
        magnitude += fabs((double)entity->description.transform[12 + k]);
        offsets[k] = eye < entity->min[k]   ? entity->min[k] - eye
                     : eye > entity->max[k] ? eye - entity->max[k]
                                            : 0;
    }
    if (!volume->plane_count) depth = volume->view->range - vec3_length(vec3_load(offsets));
    for (uint32_t i = 0; i < volume->plane_count; i++) {
        const double *plane = volume->planes[i];
        double max_distance = plane[3];
        for (int k = 0; k < 3; k++)
            max_distance += plane[k] * (plane[k] > 0 ? entity->max[k] : entity->min[k]);
        if (max_distance < depth) depth = max_distance;
    }
    if (depth < -reference->margin - RELATIVE_ROUNDING_ERROR * magnitude) return OUT_OF_VOLUME;
    if (depth < reference->margin) return AT_VOLUME_EDGE;
    return volume->is_range_query ? SEEN : IN_VOLUME;
}

ray_span vci_reference_make_ray(const reference_state *reference, vec3 point, sight_ray *ray) {
    const view_volume *volume = &reference->view_volume;
    *ray = (sight_ray){volume->eye, vec3_normalize(vec3_sub(point, volume->eye))};
    if (volume->is_orthographic) *ray = (sight_ray){point, volume->forward};
    if (vec3_length(ray->direction) == 0) return (ray_span){1, 0};
    if (!volume->has_projection) {
        double min_cosine =
            volume->view->type == VIEW_SPOT_LIGHT ? cos(volume->view->angle * PI / 180) : -2;
        bool is_lit =
            vec3_dot(ray->direction, volume->forward) > min_cosine + RELATIVE_ROUNDING_ERROR;
        return is_lit ? (ray_span){reference->margin, volume->view->range - reference->margin}
                      : (ray_span){1, 0};
    }
    double near_distance = vci_intersect_ray_with_plane(ray, volume->planes[0]);
    if (!isfinite(near_distance) || (near_distance < 0 && !volume->is_orthographic))
        return (ray_span){1, 0};
    ray->origin = get_ray_point(ray, near_distance);
    return vci_clip_span_to_planes((ray_span){0, INFINITY}, ray, (const double *)volume->planes,
                                   volume->plane_count, reference->margin);
}

vec3 vci_unproject_screen_point(const view_volume *volume, double x, double y) {
    double x_plane[4], y_plane[4];
    for (int k = 0; k < 4; k++) {
        x_plane[k] = volume->rows[0][k] - x * volume->rows[2][k];
        y_plane[k] = volume->rows[1][k] - y * volume->rows[2][k];
    }
    return intersect_three_planes(x_plane, y_plane, volume->planes[0]);
}
