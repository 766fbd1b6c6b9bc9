// Builds the portals between zones. Those that connect the same two zones in one axis-aligned plane
// are replaced by their bounding rectangle, since a view through them would bound them all anyway.
#include "common/geometry/aabb.h"
#include "plugins/portal/bsp/zones.h"

#include <stdlib.h>
#include <string.h>

#define RETURN_IF_DIFFERENT(field)                                                                 \
    if (a->field != b->field) return a->field < b->field ? -1 : 1

// Orders portals so that those which may be merged compare equal.
static int compare_merge_keys(const vc_bsp_portal *a, const vc_bsp_portal *b) {
    RETURN_IF_DIFFERENT(leaves[0]);
    RETURN_IF_DIFFERENT(leaves[1]);
    RETURN_IF_DIFFERENT(door);
    RETURN_IF_DIFFERENT(one_way);
    for (int i = 0; i < 4; i++) RETURN_IF_DIFFERENT(plane[i]);
    return 0;
}

// A total order, so that every C library's qsort gives the same result.
static int compare_portals(const void *left, const void *right) {
    const vc_bsp_portal *a = left, *b = right;
    const int order = compare_merge_keys(a, b);
    if (order != 0) return order;
    RETURN_IF_DIFFERENT(first_point);
    RETURN_IF_DIFFERENT(point_count);
    return 0;
}

// Copies to `out` the portals that connect two zones, with the zones in place of the leaves, and
// returns their count. A two-way portal is oriented so that the lower zone is first.
static uint32_t select_zone_portals(const zone_map *zones, const vc_bsp *bsp,
                                    const vc_bsp_portals *portals, vc_bsp_portal *out) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < portals->portal_count; i++) {
        vc_bsp_portal portal = portals->portals[i];
        const uint32_t front_zone = zones->zone_by_leaf[portal.leaves[0]];
        const uint32_t back_zone = zones->zone_by_leaf[portal.leaves[1]];
        if (!is_portal_passable(bsp, &portal) || front_zone == back_zone) continue;
        const bool is_flipped = front_zone > back_zone && !portal.one_way;
        portal.leaves[is_flipped] = front_zone;
        portal.leaves[!is_flipped] = back_zone;
        for (int k = 0; is_flipped && k < 4; k++) portal.plane[k] = -portal.plane[k];
        out[count++] = portal;
    }
    return count;
}

// If the normal of `plane` is an axis along which `box` is flat, writes the corners of that
// rectangle and returns true.
static bool get_rectangle_corners(const vc_box *box, const float plane[4], float corners[4][3]) {
    for (int axis = 0; axis < 3; axis++) {
        if (box->min[axis] != box->max[axis] || fabsf(plane[axis]) != 1) continue;
        for (int corner = 0; corner < 4; corner++)
            for (int k = 0; k < 3; k++) {
                const bool is_max = k == (axis + 1) % 3 ? corner == 1 || corner == 2 : corner >= 2;
                corners[corner][k] = is_max ? box->max[k] : box->min[k];
            }
        return true;
    }
    return false;
}

bool vci_build_zone_portals(const zone_map *zones, const vc_bsp *bsp, const vc_bsp_portals *portals,
                            memory_arena *arena, vc_bsp_portals *zone_portals) {
    *zone_portals = (vc_bsp_portals){};
    if (zones->space_count == bsp->leaf_count) return true;
    vc_bsp_portal *list = vci_arena_allocate(arena, portals->portal_count, sizeof *list);
    if (list == nullptr) return false;
    const uint32_t count = select_zone_portals(zones, bsp, portals, list);
    uint32_t merged_count = 0, point_count = portals->point_count;
    float (*points)[3] = vci_arena_allocate(arena, point_count + 4 * (size_t)count, sizeof *points);
    if (points == nullptr) return false;
    if (point_count > 0) memcpy(points, portals->points, point_count * sizeof *points);
    qsort(list, count, sizeof *list, compare_portals);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        vc_box bounds = aabb_make_empty();
        for (; end < count && compare_merge_keys(&list[first], &list[end]) == 0; end++)
            aabb_expand_to_points(&bounds, points[list[end].first_point], list[end].point_count);
        if (get_rectangle_corners(&bounds, list[first].plane, points + point_count)) {
            first = end - 1;
            list[first].first_point = point_count;
            list[first].point_count = 4;
            point_count += 4;
        }
        while (first < end) list[merged_count++] = list[first++];
    }
    *zone_portals = (vc_bsp_portals){list,        merged_count,   (float *)points,
                                     point_count, portals->doors, portals->door_count};
    return true;
}
