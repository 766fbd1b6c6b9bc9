// The uncovered region is a list of convex fragments. A triangle splits each one that it overlaps.
#include "level/formats/quake3/uncovered_region.h"

#include "common/geometry/polygon.h"

// Three clips each add at most one point.
constexpr uint32_t MAX_SPLITTABLE_POINTS = MAX_FRAGMENT_POINTS - 3;

// Of the margin: points this near an edge are on it, so that no sliver of zero area remains.
constexpr double ON_EDGE_RATIO = 0x1p-10;

bool vci_uncovered_region_reset(uncovered_region *region, const bsp_face *face, dvec3 normal,
                                double margin) {
    constexpr uint32_t FAN_STEP = 6; // edges of the polygon for each initial fragment
    region->normal = normal;
    region->margin = margin;
    region->fragment_count = 0;
    for (uint32_t first = 1; first + 1 < face->point_count; first += FAN_STEP) {
        if (region->fragment_count == MAX_FRAGMENT_COUNT) return false;
        uncovered_fragment *fragment = &region->fragments[region->fragment_count++];
        fragment->point_count = 1;
        fragment->points[0] = face->points[0];
        for (uint32_t i = first; i <= first + FAN_STEP && i < face->point_count; i++)
            fragment->points[fragment->point_count++] = face->points[i];
    }
    return true;
}

static bool is_outside(const uncovered_fragment *fragment, const double edge[4], double margin) {
    for (uint32_t i = 0; i < fragment->point_count; i++)
        if (plane_signed_distance(edge, fragment->points[i]) < -margin) return false;
    return true;
}

// Replaces the fragment at `index` with its parts outside the edges.
static void split_fragment(uncovered_region *region, uint32_t index, double edges[3][4]) {
    const double tolerance = ON_EDGE_RATIO * region->margin;
    uncovered_fragment buffers[2] = {region->fragments[index]};
    uncovered_fragment *remainder = buffers;
    region->fragments[index] = region->fragments[--region->fragment_count];
    for (int k = 0; k < 3 && remainder->point_count >= 3; k++) {
        // An edge that the fragment passes by less than the margin does not cut it.
        if (compute_distance_range(remainder->points, remainder->point_count, edges[k]).high <=
            region->margin)
            continue;
        uncovered_fragment *outside = &region->fragments[region->fragment_count];
        outside->point_count = vci_clip_polygon(remainder->points, remainder->point_count, edges[k],
                                                tolerance, outside->points);
        region->fragment_count += outside->point_count >= 3;
        const double inward[4] = {-edges[k][0], -edges[k][1], -edges[k][2], -edges[k][3]};
        uncovered_fragment *inside = &buffers[remainder == buffers];
        inside->point_count = vci_clip_polygon(remainder->points, remainder->point_count, inward,
                                               tolerance, inside->points);
        remainder = inside;
    }
}

void vci_uncovered_region_subtract(uncovered_region *region, const dvec3 corners[3],
                                   bool is_two_sided) {
    const double area = dvec3_dot(vci_compute_polygon_normal(corners, 3), region->normal);
    if (area == 0 || (area < 0 && !is_two_sided)) return;
    const dvec3 normal = area > 0 ? region->normal : dvec3_scale(region->normal, -1);
    double edges[3][4]; // facing outward
    for (int k = 0; k < 3; k++) {
        const dvec3 direction = dvec3_sub(corners[(k + 1) % 3], corners[k]);
        plane_from_normal_point(edges[k], dvec3_normalize(dvec3_cross(direction, normal)),
                                corners[k]);
    }
    const double tolerance = ON_EDGE_RATIO * region->margin;
    for (uint32_t i = region->fragment_count; i--;) {
        const uncovered_fragment *fragment = &region->fragments[i];
        if (is_outside(fragment, edges[0], tolerance) ||
            is_outside(fragment, edges[1], tolerance) || is_outside(fragment, edges[2], tolerance))
            continue;
        if (fragment->point_count <= MAX_SPLITTABLE_POINTS &&
            region->fragment_count + 2 <= MAX_FRAGMENT_COUNT)
            split_fragment(region, i, edges);
    }
}
