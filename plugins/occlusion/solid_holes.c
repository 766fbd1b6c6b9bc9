// Collects the portals into a tree's see-through solid, and clears the depth buffer behind them.
#include "plugins/occlusion/solid_holes.h"

#include "common/bsp/bsp_portal.h"
#include "common/bsp/traversal.h"
#include "plugins/occlusion/kernels.h"

static bool has_open_copies(const vc_bsp *bsp) {
    uint32_t transparent_count = 0;
    for (uint32_t i = 0; i < bsp->leaf_count; i++)
        transparent_count += bsp->leaves[i].cluster < 0 && !is_opaque_leaf(&bsp->leaves[i]);
    return transparent_count > 0 && bsp->leaf_count - transparent_count == bsp->node_count + 1;
}

// Adds the polygon of `portal` as a fan of triangles.
static bool add_hole(solid_holes *holes, const vc_allocator *allocator,
                     const vc_bsp_portals *portals, const vc_bsp_portal *portal) {
    const float *points = portals->points + 3 * (size_t)portal->first_point;
    for (size_t i = 1; i + 1 < portal->point_count; i++) {
        const uint32_t count = holes->packets.count;
        if ((count == 0 || holes->packets.items[count - 1].count == VC_LANES) &&
            !ARRAY_EXTEND(allocator, holes->packets, count + 1))
            return false;
        hole_packet *packet = &holes->packets.items[holes->packets.count - 1];
        const uint32_t lane = packet->count++;
        memcpy(packet->triangles[lane], points, sizeof(float[3]));
        memcpy(packet->triangles[lane] + 3, points + 3 * i, sizeof(float[6]));
        vc_box bounds = aabb_make_empty();
        aabb_expand_to_points(&bounds, packet->triangles[lane], 3);
        block_set_aabb(&packet->bounds, lane, &bounds);
        // The plane of a two-way portal stays zero, which faces every observer.
        if (portal->one_way) get_portal_plane(portals, portal, packet->planes[lane]);
    }
    return true;
}

bool vci_find_solid_holes(solid_holes *holes, const vc_allocator *allocator, const vc_bsp *bsp,
                          const vc_bsp_portals *portals) {
    if (bsp == nullptr || portals == nullptr || !has_open_copies(bsp)) return true;
    holes->tolerance = bsp->tolerance;
    for (uint32_t i = 0; i < portals->portal_count; i++) {
        const vc_bsp_portal *portal = &portals->portals[i];
        const bool is_from_copy = portal->leaves[0] > bsp->node_count;
        const bool is_into_copy = portal->leaves[1] > bsp->node_count;
        if (is_from_copy != is_into_copy && (is_into_copy || !portal->one_way) &&
            !add_hole(holes, allocator, portals, portal))
            return false;
    }
    return true;
}

void vci_clear_behind_holes(const solid_holes *holes, const occlusion_kernels *kernels,
                            const screen *view) {

    for (uint32_t i = 0; i < holes->packets.count; i++) {
        const hole_packet *packet = &holes->packets.items[i];
        uint32_t lanes = 0;
        for (uint32_t lane = 0; lane < packet->count; lane++) {
            const float *plane = packet->planes[lane];
            const double distance = dvec3_dot(dvec3_load_floats(plane), view->eye) + plane[3];
            lanes |= (uint32_t)(distance >= -holes->tolerance) << lane;
        }
        screen_rects rects;
        if (lanes != 0) lanes = kernels->test_rects(view, &packet->bounds, lanes, &rects);
        for (; lanes != 0; lanes &= lanes - 1) {
            const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
            const float *points = packet->triangles[lane];
            const dvec3 corners[3] = {dvec3_load_floats(points), dvec3_load_floats(points + 3),
                                      dvec3_load_floats(points + 6)};
            screen_polygon polygon;
            // A polygon with no edges covers the triangle's whole screen rectangle.
            if (!vci_project_triangle(view, corners, holes->tolerance, NEAREST_DEPTH, &polygon))
                polygon = (screen_polygon){.depth.c = rects.nearest[lane]};
            kernels->clear_behind_polygon(view, &polygon, &rects, lane);
        }
    }
}
