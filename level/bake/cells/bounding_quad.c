// Fits a quad around points: computes their convex hull, then removes edges until four are left.
#include "level/bake/cells/bounding_quad.h"

#include "level/bake/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Relative to the area of the enclosing rectangle. A fitted quad must be below the first to be
// worth using. No convex hull is below half, so one under the second is a result of rounding.
// Either way the rectangle is used, which only makes the portal larger.
constexpr double MAX_FITTED_AREA = 0.99;
constexpr double MIN_FITTED_AREA = 0.49;

static plane_point subtract_points(plane_point a, plane_point b) {
    return (plane_point){a.x - b.x, a.y - b.y};
}
static double compute_cross(plane_point a, plane_point b) { return a.x * b.y - a.y * b.x; }
static double compute_dot(plane_point a, plane_point b) { return a.x * b.x + a.y * b.y; }

static int compare_by_x_then_y(const void *left, const void *right) {
    const plane_point *a = left, *b = right;
    return a->x != b->x ? THREE_WAY_COMPARE(a->x, b->x) : THREE_WAY_COMPARE(a->y, b->y);
}

// Andrew's monotone chain algorithm. Returns the number of points in `hull`.
static uint32_t find_hull(plane_point *points, uint32_t count, plane_point *hull) {
    qsort(points, count, sizeof *points, compare_by_x_then_y);
    uint32_t hull_count = 0;
    for (int upper = 0; upper < 2; upper++) {
        for (uint32_t i = 0, base = hull_count; i < count; i++) {
            plane_point next = points[upper ? count - 1 - i : i];
            while (hull_count >= base + 2 &&
                   compute_cross(subtract_points(hull[hull_count - 1], hull[hull_count - 2]),
                                 subtract_points(next, hull[hull_count - 1])) <= 0)
                hull_count--;
            hull[hull_count++] = next;
        }
        hull_count--;
    }
    return hull_count;
}

// Replaces the edge that adds the smallest area with the intersection of its neighbors. Returns
// false if no edge's neighbors intersect.
static bool remove_cheapest_edge(plane_point *hull, uint32_t count) {
    double min_added_area = INFINITY;
    uint32_t best = 0;
    plane_point intersection = {};
    for (uint32_t i = 0; i < count; i++) {
        plane_point a = hull[i], b = hull[(i + 1) % count], edge = subtract_points(b, a);
        plane_point previous_edge = subtract_points(a, hull[(i + count - 1) % count]);
        plane_point next_edge = subtract_points(hull[(i + 2) % count], b);
        double sine_term = compute_cross(previous_edge, next_edge);
        if (sine_term <= 0) continue;
        double extension = fmax(compute_cross(edge, next_edge) / sine_term, 0),
               added_area = extension * compute_cross(previous_edge, edge);
        if (added_area >= min_added_area) continue;
        min_added_area = added_area;
        best = i;
        intersection =
            (plane_point){a.x + extension * previous_edge.x, a.y + extension * previous_edge.y};
    }
    hull[(best + 1) % count] = intersection;
    memmove(hull + best, hull + best + 1, (count - best - 1) * sizeof *hull);
    return min_added_area < INFINITY;
}

// Returns the bounding rectangle that has one side along the longest edge of `hull`.
static bounding_quad find_rectangle(const plane_point *points, uint32_t count,
                                    const plane_point *hull, uint32_t hull_count) {
    plane_point u = {1, 0}, low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    double max_length = 0;
    for (uint32_t i = 0; i < hull_count; i++) {
        plane_point edge = subtract_points(hull[(i + 1) % hull_count], hull[i]);
        double length = sqrt(compute_dot(edge, edge));
        if (length > max_length) u = (plane_point){edge.x / length, edge.y / length};
        max_length = fmax(max_length, length);
    }
    for (uint32_t i = 0; i < count; i++) {
        plane_point rotated = {compute_dot(u, points[i]), compute_cross(u, points[i])};
        low = (plane_point){fmin(low.x, rotated.x), fmin(low.y, rotated.y)};
        high = (plane_point){fmax(high.x, rotated.x), fmax(high.y, rotated.y)};
    }
    bounding_quad quad = {.count = 4, .area = (high.x - low.x) * (high.y - low.y)};
    for (int i = 0; i < 4; i++) {
        double x = i == 1 || i == 2 ? high.x : low.x, y = i >= 2 ? high.y : low.y;
        quad.corners[i] = (plane_point){x * u.x - y * u.y, x * u.y + y * u.x};
    }
    return quad;
}

static bool contains_points(const bounding_quad *quad, const plane_point *points, uint32_t count,
                            double precision) {
    for (uint32_t k = 0; k < quad->count; k++) {
        plane_point a = quad->corners[k],
                    edge = subtract_points(quad->corners[(k + 1) % quad->count], a);
        double limit = -precision * sqrt(compute_dot(edge, edge));
        for (uint32_t i = 0; i < count; i++)
            if (compute_cross(edge, subtract_points(points[i], a)) < limit) return false;
    }
    return true;
}

// The rectangle is conservative under any rounding. The tighter fit is verified before it is used.
bounding_quad vci_compute_bounding_quad(plane_point *points, uint32_t count, plane_point *scratch,
                                        double precision) {
    uint32_t hull_count = find_hull(points, count, scratch);
    bounding_quad rectangle = find_rectangle(points, count, scratch, hull_count);
    for (; hull_count > 4; hull_count--)
        if (!remove_cheapest_edge(scratch, hull_count)) return rectangle;
    bounding_quad fitted = {.count = hull_count};
    memcpy(fitted.corners, scratch, hull_count * sizeof *scratch);
    for (uint32_t i = 2; i < hull_count; i++)
        fitted.area += compute_cross(subtract_points(scratch[i - 1], scratch[0]),
                                     subtract_points(scratch[i], scratch[0])) /
                       2;
    bool is_tighter = fitted.area < rectangle.area * MAX_FITTED_AREA &&
                      fitted.area > rectangle.area * MIN_FITTED_AREA;
    return is_tighter && contains_points(&fitted, points, count, precision) ? fitted : rectangle;
}
