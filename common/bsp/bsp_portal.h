// The geometry of a vc_bsp_portal: its plane, and its polygon as a fan of quadrilaterals (quads).
#ifndef COMMON_BSP_BSP_PORTAL_H
#define COMMON_BSP_BSP_PORTAL_H

#include "common/geometry/vector.h"

#include <string.h>
#include <viscell/bsp.h>

static inline uint32_t get_portal_quad_count(const vc_bsp_portal *portal) {
    return (portal->point_count - 1) / 2;
}

// Returns the index, among the points of `portal`, of one of the four corners of a quad. If the
// point count is odd, the last quad repeats a corner.
static inline size_t get_quad_point_index(const vc_bsp_portal *portal, size_t quad, size_t corner) {
    const size_t index = corner > 0 ? 2 * quad + corner : 0;
    return index - (index == portal->point_count);
}

// Returns the normal of the counter-clockwise side of `portal`, with a length of twice its area.
static inline dvec3 compute_portal_normal(const vc_bsp_portals *portals,
                                          const vc_bsp_portal *portal) {
    const float *points = portals->points + 3 * (size_t)portal->first_point;
    const dvec3 origin = dvec3_load_floats(points);
    dvec3 normal = {};
    for (size_t i = 2; i < portal->point_count; i++) {
        const dvec3 previous_offset = dvec3_sub(dvec3_load_floats(points + 3 * (i - 1)), origin);
        const dvec3 offset = dvec3_sub(dvec3_load_floats(points + 3 * i), origin);
        normal = dvec3_add(normal, dvec3_cross(previous_offset, offset));
    }
    return normal;
}

// Writes `portal->plane`, or the plane of its points if that is zero. The result is all zero if the
// points have no area.
static inline void get_portal_plane(const vc_bsp_portals *portals, const vc_bsp_portal *portal,
                                    float plane[4]) {
    memcpy(plane, portal->plane, sizeof portal->plane);
    if (plane[0] != 0 || plane[1] != 0 || plane[2] != 0) return;
    const dvec3 normal = dvec3_normalize(compute_portal_normal(portals, portal));
    dvec3_store_floats(plane, normal);
    plane[3] = (float)-dvec3_dot(
        normal, dvec3_load_floats(portals->points + 3 * (size_t)portal->first_point));
}

#endif
