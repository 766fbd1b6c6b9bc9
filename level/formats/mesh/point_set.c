// Collects, deduplicates and simplifies the points that give a room or a portal its shape.
#include "level/formats/mesh/point_set.h"

#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/rooms/convex_volume.h"
#include "level/entity_geometry.h"

#include <stdlib.h>
#include <string.h>

vc_status vci_add_entity_points(point_set *points, const vc_allocator *allocator,
                                const vc_level_entity *entity, vc_error *error) {
    size_t count = points->count + 9 * (size_t)entity->triangle_count;
    if (count > 9 * (size_t)VC_MAX_LEVEL_TRIANGLES)
        return vci_set_error(error, VC_ERROR_LIMIT, "its meshes have more than %u triangles",
                             VC_MAX_LEVEL_TRIANGLES);
    if (!entity->triangle_count) return VC_OK;
    if (!ARRAY_RESERVE(allocator, *points, count)) return vci_set_memory_error(error);
    vci_get_world_triangles(entity, points->items + points->count);
    vc_box box = vci_compute_triangle_bounds(points->items + points->count, entity->triangle_count);
    points->count = (uint32_t)count;
    return vci_validate_aabb(&box, error);
}

static int compare_positions(const void *left, const void *right) {
    const float *a = left, *b = right;
    for (int k = 0; k < 3; k++)
        if (a[k] != b[k]) return a[k] < b[k] ? -1 : 1;
    return 0;
}

void vci_sort_unique_points(point_set *points) {
    if (!points->count) return;
    float *items = points->items;
    qsort(items, points->count / 3, 3 * sizeof *items, compare_positions);
    uint32_t kept_count = 3;
    for (uint32_t i = 3; i < points->count; i += 3) {
        if (compare_positions(items + kept_count - 3, items + i) == 0) continue;
        memmove(items + kept_count, items + i, 3 * sizeof *items);
        kept_count += 3;
    }
    points->count = kept_count;
}

// Returns direction `index` of a Fibonacci spiral, which covers the sphere evenly.
static dvec3 get_sphere_direction(uint32_t index) {
    double z = 1 - (2.0 * index + 1) / MAX_HULL_POINT_COUNT,
           angle = index * MATH_PI * (3 - sqrt(5));
    return (dvec3){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
}

static const float *find_support_point(const point_set *points, dvec3 direction) {
    const float *best = points->items;
    double max_distance = -INFINITY;
    for (const float *point = best; point < points->items + points->count; point += 3) {
        double distance = dvec3_dot(dvec3_load_floats(point), direction);
        if (distance <= max_distance) continue;
        max_distance = distance;
        best = point;
    }
    return best;
}

// The support points in many directions span nearly the whole hull, and all of it if it has few
// vertices. They are then scaled about their centroid until no point is outside.
bool vci_simplify_hull_points(point_set *points, memory_arena *scratch) {
    if (points->count <= 3 * MAX_HULL_POINT_COUNT) return true;
    float corners[3 * MAX_HULL_POINT_COUNT];
    point_set kept = {corners, .count = 3 * MAX_HULL_POINT_COUNT};
    for (uint32_t i = 0; i < MAX_HULL_POINT_COUNT; i++)
        memcpy(corners + 3 * i, find_support_point(points, get_sphere_direction(i)),
               3 * sizeof *corners);
    vci_sort_unique_points(&kept);
    convex_volume hull;
    if (!vci_convex_volume_from_points(&hull, corners, kept.count / 3, scratch)) return false;
    dvec3 centroid = {};
    for (uint32_t i = 0; i < kept.count; i += 3)
        centroid = dvec3_add_scaled(centroid, dvec3_load_floats(corners + i), 3.0 / kept.count);
    double growth = 1;
    for (uint32_t i = 0; i < hull.plane_count; i++) {
        const double *plane = hull.planes[i];
        const float *outermost = find_support_point(points, dvec3_scale(dvec3_load(plane), -1));
        double overshoot = -plane_signed_distance(plane, dvec3_load_floats(outermost));
        double depth = plane_signed_distance(plane, centroid);
        if (overshoot > hull.tolerance && depth > hull.tolerance)
            growth = fmax(growth, 1 + overshoot / depth);
    }
    points->count = kept.count;
    for (uint32_t i = 0; i < kept.count; i += 3) {
        dvec3 corner = dvec3_load_floats(corners + i);
        dvec3_store_floats(points->items + i,
                           dvec3_add_scaled(corner, dvec3_sub(corner, centroid), growth - 1));
    }
    return true;
}
