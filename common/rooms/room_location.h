// Finds the rooms of a room graph that a box or a polygon is in.
#ifndef COMMON_ROOMS_ROOM_LOCATION_H
#define COMMON_ROOMS_ROOM_LOCATION_H

#include "common/base/scratch_allocator.h"
#include "common/rooms/room_graph.h"

// An exposure mask says how a box can be seen in one room, and is usually EXPOSED_FULLY. A box that
// fills a nested room, or is flush with its wall, is exposed in the enclosing room only by some
// faces. Its mask then has those VC_FACE_ bits.
constexpr uint8_t EXPOSED_FULLY = 128;
// So many nested rooms cover the box that they may leave a cavity of the enclosing room inside it.
constexpr uint8_t EXPOSED_CAVITY = 64;

// The result of a search, and its temporary arrays.
typedef struct room_location {
    uint32_t *rooms;
    uint32_t room_count;
    uint8_t *exposure;    // The exposure mask by room index; 0 for a room that is not in `rooms`.
    bool overlaps_volume; // The shape overlaps a room or a portal, and is not merely near one.
    uint32_t *nearby_volumes, *covering_volumes; // Temporary lists of volume indices.
} room_location;

// Allocates the arrays of `location`. Both `location` and the allocator's memory must be zero
// before the first search, and again whenever the layout changes.
void vci_room_location_allocate(room_location *location, const room_graph *graph,
                                scratch_allocator *allocator);

// A shape that extends into the wall between two rooms is in both.
void vci_locate_box_in_rooms(const room_graph *graph, const vc_box *box, room_location *location);
void vci_locate_polygon_in_rooms(const room_graph *graph, const inline_polygon *polygon,
                                 room_location *location);

// Returns the exposure mask of `box` in the space around `part`. `part` must be an AABB, and the
// only volume that `box` overlaps.
uint8_t vci_get_exposure_around_part(const convex_volume *part, const vc_box *box);

#endif
