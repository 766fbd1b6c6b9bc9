#include "common/geometry/polygon.h"

#include <string.h>

// The Sutherland-Hodgman algorithm.
uint32_t vci_clip_polygon(const dvec3 *points, uint32_t count, const double plane[4],
                          double tolerance, dvec3 *out) {
    if (!count) return 0;
    uint32_t out_count = 0;
    dvec3 a = points[count - 1];
    double distance_a = plane_signed_distance(plane, a);
    for (uint32_t i = 0; i < count; i++) {
        dvec3 b = points[i];
        double distance_b = plane_signed_distance(plane, b);
        int crosses = (distance_a > tolerance && distance_b < -tolerance) ||
                      (distance_a < -tolerance && distance_b > tolerance);
        int is_kept = distance_b >= -tolerance;
        if (out_count + (uint32_t)(crosses + is_kept) >
            count + 1) { // Rounding has made the polygon concave, so it is kept whole.
            memcpy(out, points, count * sizeof *out);
            return count;
        }
        // Interpolating from the front vertex gives two polygons that share the edge the same
        // point.
        if (crosses)
            out[out_count++] =
                distance_a > 0
                    ? dvec3_add_scaled(a, dvec3_sub(b, a), distance_a / (distance_a - distance_b))
                    : dvec3_add_scaled(b, dvec3_sub(a, b), distance_b / (distance_b - distance_a));
        if (is_kept) out[out_count++] = b;
        a = b;
        distance_a = distance_b;
    }
    return out_count;
}

dvec3 vci_compute_polygon_normal(const dvec3 *points, uint32_t count) {
    dvec3 normal = {};
    for (uint32_t i = 2; i < count; i++)
        normal = dvec3_add(normal, dvec3_cross(dvec3_sub(points[i - 1], points[0]),
                                               dvec3_sub(points[i], points[0])));
    return normal;
}
