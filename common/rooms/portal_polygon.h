// A portal polygon is an authored portal or region opening, normalized for use: convex, oriented
// from its first side to its second, and extruded into a prism that contains both the authored
// points and the boundary between the two sides.
#ifndef COMMON_ROOMS_PORTAL_POLYGON_H
#define COMMON_ROOMS_PORTAL_POLYGON_H

#include "common/rooms/convex_volume.h"

// A polygon with more corners is replaced by a circumscribed one with this many.
constexpr uint32_t MAX_PORTAL_CORNER_COUNT = 16;

// The space on one side of a portal: the union of some volumes, or all of space if `count` is 0.
typedef struct portal_side {
    const convex_volume *volumes;
    const uint32_t *indices; // `count` indices into `volumes`.
    uint32_t count;
} portal_side;

// A height is a signed distance from `plane`.
typedef struct portal_polygon {
    double plane[4];
    dvec3 *corners;        // In `plane`, counterclockwise as seen from its front.
    uint32_t corner_count; // 0 if the portal has no area; only `bounds` and `tolerance` are valid.
    bool is_thick;         // max_height > min_height.
    bool is_oriented;      // The first side is behind `plane`, and the second is in front.
    // Every ray between the sides crosses the prism between these heights.
    double min_height, max_height;
    double max_tilt;  // The tangent of the largest angle between `plane` and the true boundary.
    double tolerance; // The rounding error of the authored points.
    dvec3 center;     // The mean of the corners.
    vc_box bounds;    // The bounds of the prism.

    // The zone is the prism that belongs to both sides. It includes any gap between them.
    double zone_min_height, zone_max_height;
    double width;        // The smallest width of the polygon.
    double warp;         // The largest distance of an authored point from `plane`.
    double offset;       // The largest distance from `plane` to the boundary between the sides.
    double gap;          // The largest distance between the two sides.
    bool misses_side[2]; // No probe along the normal intersects that side.
} portal_polygon;

// Builds `polygon` from `point_count` authored points. This and the next two functions allocate
// from `arena`, and return false if that fails.
bool vci_portal_polygon_build(portal_polygon *polygon, const float *points, uint32_t point_count,
                              const portal_side sides[2], memory_arena *arena);
// Builds `polygon` from an `opening` in the surface of `box`, whose interior is the first side.
bool vci_portal_polygon_build_opening(portal_polygon *polygon, const vc_opening *opening,
                                      const vc_box *box, memory_arena *arena);
// Builds the zone of `polygon` as a volume.
bool vci_portal_polygon_build_zone(const portal_polygon *polygon, convex_volume *zone,
                                   memory_arena *arena);

// Writes to `prism` the corners at `min_height`, followed by the corners at `max_height`.
void vci_portal_polygon_extrude(const portal_polygon *polygon, double min_height, double max_height,
                                inline_polygon *prism);
// Writes the corner_count + 2 inward-facing `planes` of the prism between two heights.
void vci_portal_polygon_get_prism_planes(const portal_polygon *polygon, double min_height,
                                         double max_height, double (*planes)[4]);
// Writes the inward-facing plane that contains the normal and the edge from corner `edge`.
void vci_portal_polygon_get_edge_plane(const portal_polygon *polygon, uint32_t edge,
                                       double plane[4]);
void vci_portal_polygon_draw(const portal_polygon *polygon, vc_ink ink, const vc_canvas *canvas);

#endif
