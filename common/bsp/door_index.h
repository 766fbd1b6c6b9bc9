// The start leaves of a camera whose near plane is inside a closed door.
//
// A closed door blocks sight at its area portal, which lies somewhere inside the door panel. A near
// plane that enters the panel clips its front face, and a renderer then sees out through the back.
// So lines of sight also start in the leaves around each closed door that the near face overlaps.
#ifndef COMMON_BSP_DOOR_INDEX_H
#define COMMON_BSP_DOOR_INDEX_H

#include "common/bsp/leaf_index.h"

typedef struct indexed_door {
    vc_box bounds; // Of the door panel.
    uint32_t door; // The Stage's index of the door.
} indexed_door;

// The area portals that have both a door and bounds.
typedef struct door_index {
    const vc_host *host;
    indexed_door *doors;
    uint32_t door_count;
    uint64_t *adjacent_leaves; // A bitset of the leaves that overlap a door's bounds.
} door_index;

// Allocates from `leaves->arena`. Returns false if allocation fails.
[[nodiscard]] bool vci_build_door_index(door_index *index, leaf_index *leaves);

// As vci_visit_start_leaves, and then also visits the leaves around such doors.
bool vci_visit_start_leaves_with_doors(const door_index *index, const bsp_descent *descent,
                                       const vc_observer *observer, float radius);

#endif
