// Gift wrapping (Chand and Kapur) by whole facets, so that coplanar points need no special case: a
// plane is rotated about each edge of a facet's outline until it meets another point.
#include "conform/reference/hull.h"

#include "conform/geometry.h"

typedef struct gift_wrap_state {
    vec3 *points, *coplanar;
    uint32_t point_count, plane_count;
    double tolerance, (*planes)[4];
    vec3 *facet_centers; // By plane: a point inside the facet.
} gift_wrap_state;

// Copies the points within the tolerance of `plane` to `coplanar`, and returns their number.
static uint32_t collect_coplanar_points(gift_wrap_state *hull, const double plane[4]) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < hull->point_count; i++)
        if (get_plane_distance(plane, hull->points[i]) <= hull->tolerance)
            hull->coplanar[count++] = hull->points[i];
    return count;
}

// Rotates a supporting plane about the line through `pivot` that is perpendicular to `normal` and
// `outward`, until it meets a point. Returns false if all points are in the plane.
static bool rotate_plane(const gift_wrap_state *hull, vec3 pivot, vec3 normal, vec3 outward,
                         double plane[4]) {
    double best_x = -1, best_y = 0;
    for (uint32_t i = 0; i < hull->point_count; i++) {
        vec3 offset = vec3_sub(hull->points[i], pivot);
        double x = vec3_dot(offset, outward), y = vec3_dot(offset, normal);
        if (y <= hull->tolerance || (best_y > 0 && x * best_y <= best_x * y)) continue;
        best_x = x;
        best_y = y;
    }
    vec3 rotated = vec3_add_scaled(vec3_scale(normal, best_x), outward, -best_y);
    make_plane(plane, vec3_normalize(rotated), pivot);
    return best_y > 0;
}

static vec3 find_farthest_point(const vec3 *points, uint32_t count, vec3 from) {
    vec3 farthest = from;
    for (uint32_t i = 0; i < count; i++)
        if (vec3_length(vec3_sub(points[i], from)) > vec3_length(vec3_sub(farthest, from)))
            farthest = points[i];
    return farthest;
}

static void add_facet(gift_wrap_state *hull, const double plane[4]) {
    uint32_t count = collect_coplanar_points(hull, plane);
    vec3 center = {};
    for (uint32_t i = 0; i < count; i++)
        center = vec3_add_scaled(center, hull->coplanar[i], 1.0 / count);
    for (uint32_t i = 0; i < hull->plane_count; i++)
        if (vec3_length(vec3_sub(center, hull->facet_centers[i])) <= hull->tolerance) return;
    if (hull->plane_count == 2 * hull->point_count) return;
    hull->facet_centers[hull->plane_count] = center;
    memcpy(hull->planes[hull->plane_count++], plane, sizeof *hull->planes);
}

// Walks the facet's outline counter-clockwise, and adds the facet beyond each edge.
static void add_adjacent_facets(gift_wrap_state *hull, uint32_t facet, vec3 *vertices) {
    uint32_t count = collect_coplanar_points(hull, hull->planes[facet]);
    memcpy(vertices, hull->coplanar, count * sizeof *vertices);
    vec3 normal = vec3_load(hull->planes[facet]);
    vec3 first = find_farthest_point(vertices, count, hull->facet_centers[facet]), from = first;
    for (uint32_t edge = 0; edge < count; edge++) {
        vec3 to = find_farthest_point(vertices, count, from);
        vec3 outward = vec3_normalize(vec3_cross(vec3_sub(to, from), normal));
        for (uint32_t i = 0; i < count; i++) {
            vec3 offset = vec3_sub(vertices[i], from);
            double distance = vec3_dot(offset, outward);
            bool extends_edge = distance >= -hull->tolerance &&
                                vec3_dot(vec3_sub(vertices[i], to), vec3_sub(to, from)) > 0;
            if (distance <= hull->tolerance && !extends_edge) continue;
            to = vertices[i];
            outward = vec3_normalize(vec3_cross(offset, normal));
        }
        double plane[4];
        if (rotate_plane(hull, from, normal, outward, plane)) add_facet(hull, plane);
        if (vec3_length(vec3_sub(to, first)) <= hull->tolerance) return;
        from = to;
    }
}

// A supporting plane touches a vertex; two rotations make it touch an edge, then a facet.
static bool find_first_facet(gift_wrap_state *hull, double plane[4]) {
    vec3 pivot = find_farthest_point(hull->points, hull->point_count, hull->points[0]);
    make_plane(plane, vec3_normalize(vec3_sub(hull->points[0], pivot)), pivot);
    for (int rotation = 0; rotation < 2; rotation++) {
        uint32_t count = collect_coplanar_points(hull, plane);
        vec3 normal = vec3_load(plane);
        vec3 edge = vec3_sub(find_farthest_point(hull->coplanar, count, pivot), pivot);
        vec3 outward = vec3_length(edge) > hull->tolerance
                           ? vec3_normalize(vec3_cross(edge, normal))
                           : get_perpendicular(normal);
        for (uint32_t i = 0; i < count; i++)
            if (fabs(vec3_dot(vec3_sub(hull->coplanar[i], pivot), outward)) > hull->tolerance)
                return count < hull->point_count;
        if (!rotate_plane(hull, pivot, normal, outward, plane)) return false;
    }
    return collect_coplanar_points(hull, plane) < hull->point_count;
}

uint32_t vci_make_hull_planes(const float *points, uint32_t point_count, double tolerance,
                              memory_arena *arena, double (*planes)[4]) {
    vec3 *buffer =
        point_count < 4 ? nullptr : vci_arena_allocate(arena, point_count, 5 * sizeof(vec3));
    if (!buffer) return 0;
    gift_wrap_state hull = {buffer,           buffer + point_count,
                            point_count,      .tolerance = tolerance,
                            .planes = planes, .facet_centers = buffer + 3 * (size_t)point_count};
    for (uint32_t i = 0; i < point_count; i++) hull.points[i] = vec3_load_floats(points + 3 * i);
    double plane[4];
    if (!find_first_facet(&hull, plane)) return 0;
    add_facet(&hull, plane);
    for (uint32_t facet = 0; facet < hull.plane_count; facet++)
        add_adjacent_facets(&hull, facet, buffer + 2 * (size_t)point_count);
    return hull.plane_count;
}
