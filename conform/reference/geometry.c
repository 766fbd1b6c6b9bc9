// Intersections of rays with planes, boxes and convex polygons.
#include "common/base/random.h"
#include "conform/reference/reference.h"

// Returns the part of `span` where start + rate * distance >= 0.
static ray_span clip_span(ray_span span, double start, double rate) {
    if (rate == 0) return start >= 0 ? span : (ray_span){1, 0};
    double crossing = -start / rate;
    if (rate > 0 && crossing > span.from) span.from = crossing;
    if (rate < 0 && crossing < span.to) span.to = crossing;
    return span;
}

ray_span vci_clip_span_to_planes(ray_span span, const sight_ray *ray, const double *planes,
                                 uint32_t count, double inset) {
    for (const double *plane = planes; count-- && !is_span_empty(span); plane += 4)
        span = clip_span(span, get_plane_distance(plane, ray->origin) - inset,
                         vec3_dot(vec3_load(plane), ray->direction));
    return span;
}

ray_span vci_clip_span_to_box(ray_span span, const sight_ray *ray, const double min[3],
                              const double max[3]) {
    for (int k = 0; k < 3; k++) {
        double origin = vec3_get(ray->origin, k), rate = vec3_get(ray->direction, k);
        if (rate == 0 && (origin < min[k] || origin > max[k])) return (ray_span){1, 0};
        if (rate == 0) continue;
        double entry_distance = ((rate > 0 ? min : max)[k] - origin) / rate;
        double exit_distance = ((rate > 0 ? max : min)[k] - origin) / rate;
        span = (ray_span){entry_distance > span.from ? entry_distance : span.from,
                          exit_distance < span.to ? exit_distance : span.to};
    }
    return span;
}

double vci_get_depth_in_planes(const double *planes, uint32_t count, vec3 point) {
    double depth = INFINITY;
    for (const double *plane = planes; count--; plane += 4) {
        double distance = get_plane_distance(plane, point);
        if (distance < depth) depth = distance;
    }
    return depth;
}

void vci_make_box_planes(const vc_box *box, double planes[6][4]) {
    for (int k = 0; k < 3; k++) {
        vec3 axis = {k == 0, k == 1, k == 2};
        make_plane(planes[2 * k], axis, vec3_load_floats(box->min));
        make_plane(planes[2 * k + 1], vec3_scale(axis, -1), vec3_load_floats(box->max));
    }
}

double vci_get_depth_in_box(const vc_box *box, vec3 point) {
    double planes[6][4];
    vci_make_box_planes(box, planes);
    return vci_get_depth_in_planes((double *)planes, 6, point);
}

void vci_make_bounded_plane(memory_arena *arena, const vec3 *points, uint32_t count,
                            bounded_plane *polygon) {
    vec3 normal = vec3_normalize(get_polygon_normal(points, count));
    *polygon = (bounded_plane){.edge_planes =
                                   vci_arena_allocate(arena, count, sizeof *polygon->edge_planes)};
    if (!polygon->edge_planes || vec3_length(normal) == 0) return;
    for (uint32_t i = 0; i < count; i++)
        polygon->center = vec3_add_scaled(polygon->center, points[i], 1.0 / count);
    make_plane(polygon->plane, normal, polygon->center);
    for (uint32_t i = 0; i < count; i++) {
        vec3 inward =
            vec3_normalize(vec3_cross(normal, vec3_sub(points[(i + 1) % count], points[i])));
        if (vec3_length(inward) > 0)
            make_plane(polygon->edge_planes[polygon->count++], inward, points[i]);
        polygon->radius = fmax(polygon->radius, vec3_length(vec3_sub(points[i], polygon->center)));
    }
}

void vci_make_bounded_plane_from_floats(memory_arena *arena, const float *points, uint32_t count,
                                        bounded_plane *polygon) {
    vec3 *double_points = vci_arena_allocate(arena, count, sizeof *double_points);
    for (uint32_t i = 0; double_points && i < count; i++)
        double_points[i] = vec3_load_floats(points + 3 * i);
    vci_make_bounded_plane(arena, double_points, double_points ? count : 0, polygon);
}

ray_span vci_intersect_ray_with_slab(const sight_ray *ray, const bounded_plane *polygon,
                                     double depth) {
    double start = get_plane_distance(polygon->plane, ray->origin);
    double rate = vec3_dot(vec3_load(polygon->plane), ray->direction);
    return clip_span(clip_span((ray_span){0, INFINITY}, depth + start, rate), depth - start, -rate);
}

bool vci_passes_through_polygon(const sight_ray *ray, const bounded_plane *polygon, ray_span slab,
                                double margin) {
    if (!polygon->count || is_span_empty(slab)) return false;
    ray_span inside =
        vci_clip_span_to_planes(slab, ray, (double *)polygon->edge_planes, polygon->count, margin);
    return inside.from == slab.from && inside.to == slab.to;
}

double vci_intersect_ray_with_plane(const sight_ray *ray, const double plane[4]) {
    double rate = vec3_dot(vec3_load(plane), ray->direction);
    return rate == 0 ? -INFINITY : -get_plane_distance(plane, ray->origin) / rate;
}

vec3 vci_sample_polygon(const float *points, uint32_t count, uint64_t *random_state) {
    vec3 first = vec3_load_floats(points), sum = {};
    double total = 0;
    bool is_near_edge = rng_next(random_state) & 1;
    for (uint32_t i = 0; i < count; i++) {
        double weight = rng_between(random_state, 0.3F, 1);
        for (int squaring = 0; is_near_edge && squaring < 3; squaring++) weight *= weight;
        sum = vec3_add_scaled(sum, vec3_sub(vec3_load_floats(points + 3 * i), first), weight);
        total += weight;
    }
    return vec3_add_scaled(first, sum, 1 / total);
}
