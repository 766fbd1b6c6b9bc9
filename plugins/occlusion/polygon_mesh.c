#include "plugins/occlusion/polygon_mesh.h"

#include "common/geometry/polygon.h"
#include "common/spatial/kd_sort.h"

#include <string.h>

// A decal's corners and its wall's are each rounded a few times on their way into the world.
constexpr double DECAL_RELATIVE_ERROR = 4.0 * FLT_EPSILON;

static bool add_small_polygon(polygon_mesh *mesh, const vc_allocator *allocator,
                              const dvec3 *points, uint32_t count, occluder_polygon added) {
    dvec3 normal = vci_compute_polygon_normal(points, count);
    double area = dvec3_length(normal) / 2, thickness = 0;
    if (!(area >= FLT_MIN && area <= FLT_MAX)) return true;
    normal = dvec3_normalize(normal);
    plane_from_normal_point(added.plane, normal, points[0]);
    added.bounds = aabb_make_empty();
    added.first_point = mesh->points.count;
    for (uint32_t i = 0; i < count; i++) {
        dvec3 edge = dvec3_sub(points[i], points[i + 1 < count ? i + 1 : 0]);
        if (dvec3_dot(edge, edge) == 0) continue;
        if (!ARRAY_PUSH(allocator, mesh->points, points[i])) return false;
        float rounded[3];
        dvec3_store_floats(rounded, points[i]);
        aabb_expand_to_points(&added.bounds, rounded, 1);
        double distance = fabs(plane_signed_distance(added.plane, points[i])) +
                          DECAL_RELATIVE_ERROR * dvec3_dot(dvec3_abs(normal), dvec3_abs(points[i]));
        thickness = distance > thickness ? distance : thickness;
    }
    added.point_count = mesh->points.count - added.first_point;
    added.area = (float)area;
    added.thickness += (float)thickness;
    return ARRAY_PUSH(allocator, mesh->polygons, added);
}

bool vci_add_polygon(polygon_mesh *mesh, const vc_allocator *allocator, const dvec3 *points,
                     uint32_t count, const occluder_polygon *properties) {
    for (uint32_t next = 1; next + 1 < count; next += MAX_POLYGON_POINTS - 2) {
        dvec3 fan[MAX_POLYGON_POINTS];
        fan[0] = points[0];
        uint32_t added_count =
            count - next < MAX_POLYGON_POINTS ? count - next : MAX_POLYGON_POINTS - 1;
        memcpy(fan + 1, points + next, added_count * sizeof *fan);
        if (!add_small_polygon(mesh, allocator, fan, added_count + 1, *properties)) return false;
    }
    return true;
}

static void fill_packet(polygon_packet *to, packet_summary *summary,
                        const occluder_polygon *polygons, uint32_t count) {
    summary->bounds = aabb_make_empty();
    for (uint32_t lane = 0; lane < VC_LANES; lane++)
        block_set_aabb(&to->boxes, lane, &polygons[lane < count ? lane : 0].bounds);
    for (uint32_t lane = 0; lane < count && lane < VC_LANES; lane++) {
        const occluder_polygon *from = &polygons[lane];
        for (int k = 0; k < 4; k++) to->planes[k][lane] = (float)from->plane[k];
        to->areas[lane] = from->area;
        summary->area = max_float(summary->area, from->area);
        summary->lanes |= 1U << lane;
        to->two_sided_lanes |= (uint16_t)(from->is_two_sided << lane);
        aabb_expand(&summary->bounds, &from->bounds);
    }
}

bool vci_pack_polygons(polygon_mesh *mesh, const vc_allocator *allocator) {
    uint32_t count = mesh->polygons.count, packet_count = (count + VC_LANES - 1) / VC_LANES;
    kd_centroid *order = vci_kd_allocate_centroids(allocator, count);
    occluder_polygon *sorted = vci_reallocate(allocator, nullptr, count * sizeof *sorted + 1);
    mesh->packets = vci_allocate(allocator, packet_count, sizeof *mesh->packets);
    mesh->summaries = vci_allocate(allocator, packet_count, sizeof *mesh->summaries);
    mesh->blocks = vci_allocate(allocator, packet_count / VC_LANES + 1, sizeof *mesh->blocks);
    bool is_ok = order && sorted && mesh->packets && mesh->summaries && mesh->blocks;
    if (is_ok && count) {
        occluder_polygon *unsorted = mesh->polygons.items;
        for (uint32_t i = 0; i < count; i++) order[i] = kd_make_centroid(&unsorted[i].bounds, i);
        vci_kd_sort_centroids(order, count);
        for (uint32_t i = 0; i < count; i++) sorted[i] = unsorted[order[i].id];
        mesh->polygons.items = sorted;
        mesh->polygons.capacity = count;
        sorted = unsorted;
        for (uint32_t b = 0; b < packet_count; b++) {
            fill_packet(&mesh->packets[b], &mesh->summaries[b], mesh->polygons.items + VC_LANES * b,
                        count - VC_LANES * b);
            block_set_aabb(&mesh->blocks[b / VC_LANES], b % VC_LANES, &mesh->summaries[b].bounds);
        }
        mesh->packet_count = packet_count;
    }
    vci_free(allocator, order);
    vci_free(allocator, sorted);
    return is_ok;
}

void vci_free_polygon_mesh(polygon_mesh *mesh, const vc_allocator *allocator) {
    ARRAY_FREE(allocator, mesh->polygons);
    ARRAY_FREE(allocator, mesh->points);
    vci_free(allocator, mesh->packets);
    vci_free(allocator, mesh->summaries);
    vci_free(allocator, mesh->blocks);
    vci_free(allocator, mesh->lanes_by_cluster);
    *mesh = (polygon_mesh){};
}
