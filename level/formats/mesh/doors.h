// Which door shuts a portal, and which parts of the portal it leaves open.
#ifndef LEVEL_FORMATS_MESH_DOORS_H
#define LEVEL_FORMATS_MESH_DOORS_H

#include "level/formats/mesh/coverage.h"
#include "level/formats/mesh/overlap_index.h"

#include <viscell/level.h>

// A convex polygon, and how far to each side of it rooms and doors are searched for.
typedef struct portal_shape {
    const float *points; // Counter-clockwise about `normal`.
    uint32_t point_count;
    dvec3 center, normal;
    double search_distance;
} portal_shape;

typedef struct door_fit {
    const char *door; // Null if no door shuts any part of the portal.
    // The distance along the normal to move the portal by, so that it lies within the panels.
    double offset;
    // Convex polygons in the portal's plane that stay open while the door is closed.
    inline_polygon gaps[MAX_GAP_COUNT];
    uint32_t gap_count;
    bool is_open_from[2]; // Whether sight enters the gaps from the front; from the back.
} door_fit;

typedef struct door_finder door_finder;

// Null when memory runs out. `level` and `allocator` must outlive the finder.
door_finder *vci_create_door_finder(const vc_level *level, const vc_allocator *allocator);
void vci_destroy_door_finder(door_finder *finder);

// `named_door` is the door that the author assigned to the portal, or null to search by position.
// False when memory runs out.
[[nodiscard]] bool vci_fit_door(door_finder *finder, const portal_shape *portal,
                                const char *named_door, door_fit *fit);

#endif
