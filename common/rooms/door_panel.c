// Tests an observer's near face against the space that a door's panel may occupy.
#include "common/rooms/door_panel.h"

// The margin around the portal, as a fraction of its width. This covers a centered panel that is
// half as thick as its doorway is wide, which is also the limit that the diagnostics set for walls.
constexpr double PANEL_MARGIN_FRACTION = 0.25;

bool vci_may_clip_door_panel(const view_rays *rays, const portal_polygon *polygon) {
    if (!rays->near_face.count || !polygon->corner_count) return false;
    const double margin = PANEL_MARGIN_FRACTION * polygon->width;
    // Reject by bounds first. The corners of a rectangular panel are sqrt(3) margins from the
    // portal.
    const double max_distance = 2 * margin;
    for (int axis = 0; axis < 3; axis++)
        if (rays->start_bounds.min[axis] - max_distance > polygon->bounds.max[axis] ||
            rays->start_bounds.max[axis] + max_distance < polygon->bounds.min[axis])
            return false;
    double planes[MAX_PORTAL_CORNER_COUNT + 2][4];
    vci_portal_polygon_get_prism_planes(polygon, polygon->min_height, polygon->max_height, planes);
    const convex_volume panel = {
        .plane_count = polygon->corner_count + 2, .planes = planes, .tolerance = margin};
    return vci_convex_volume_overlaps_polygon(&panel, &rays->near_face);
}
