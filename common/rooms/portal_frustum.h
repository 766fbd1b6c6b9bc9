// A portal frustum is the convex volume of the view rays that have passed a sequence of portals.
//
// Each side plane comes directly from an edge of a portal, never from a clipped point, so rounding
// errors do not accumulate along a path. Omitting a plane only widens a frustum, which is how every
// limit here is enforced. Two frusta merge by keeping the side planes of each that contain the
// other, as in Cousot and Halbwachs's widening of polyhedra.
//
// The section of a frustum is the part of its last portal's silhouette that lies inside it.
#ifndef COMMON_ROOMS_PORTAL_FRUSTUM_H
#define COMMON_ROOMS_PORTAL_FRUSTUM_H

#include "common/rooms/portal_polygon.h"
#include "common/rooms/view_rays.h"

// This leaves capacity in a vc_volume for some of the observer's own planes.
constexpr uint32_t MAX_PORTAL_FRUSTUM_PLANE_COUNT = 11;

// A frustum with no planes contains all of the observer's rays. Otherwise plane 0 is the front
// plane of the last portal. Then come `inherited_count` side planes from earlier portals, and then
// the side planes of the last portal.
typedef struct portal_frustum {
    uint32_t plane_count, inherited_count;
    uint32_t observer_plane_mask; // A bit for each of view_rays.planes that clips the section.
    double planes[MAX_PORTAL_FRUSTUM_PLANE_COUNT][4];
} portal_frustum;

// A portal polygon and the direction in which it is crossed.
typedef struct directed_polygon {
    const portal_polygon *polygon;
    bool is_backward; // From the second side to the first.
} directed_polygon;

// Writes to `clipped` the rays of `incoming` that cross `portal`, and their `section`. Returns
// false if there are none.
bool vci_portal_frustum_clip(const view_rays *rays, const portal_frustum *incoming,
                             directed_polygon portal, portal_frustum *clipped,
                             inline_polygon *section);

// Returns true if `frustum` is disjoint from another frustum through the same `portal`, whose
// section is `other_section`.
bool vci_portal_frustum_is_disjoint(const portal_frustum *frustum, directed_polygon portal,
                                    const inline_polygon *other_section);

// Widens `frustum` to contain `other`, which crossed the same `portal`; or with `use_whole_portal`,
// to contain every ray through `portal`. Returns false if `frustum` contained `other` already.
bool vci_portal_frustum_merge(const view_rays *rays, directed_polygon portal,
                              portal_frustum *frustum, const portal_frustum *other,
                              const inline_polygon *other_section, bool use_whole_portal);

// Converts `frustum` for the culling kernels. It omits the observer's planes that are unlikely to
// cull anything, so the entities in `volume` must still be culled by the observer's volume.
void vci_portal_frustum_get_volume(const view_rays *rays, const portal_frustum *frustum,
                                   vc_volume *volume);

// Draws the section, and the frustum from there to about the far side of `room_bounds`.
void vci_portal_frustum_draw(const view_rays *rays, const portal_frustum *frustum,
                             directed_polygon portal, const vc_box *room_bounds,
                             const vc_canvas *canvas);

#endif
