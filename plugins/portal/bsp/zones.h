// Zones: groups of a few adjacent leaves with wide portals between them. A zone acts as one leaf
// with no walls inside it, so any grouping is conservative. A query that exceeds its budget of
// leaves continues through the zones, which is less work and keeps a few more entities.
//
// A space is a leaf or a zone, and the zones' space indices follow the leaves'. If no two leaves
// merge, as in a baked tree, there are no separate zones: each leaf is its own.
#ifndef PLUGINS_PORTAL_BSP_ZONES_H
#define PLUGINS_PORTAL_BSP_ZONES_H

#include "common/base/memory.h"

#include <viscell/bsp.h>

typedef struct zone_map {
    uint32_t space_count;
    uint32_t *zone_by_leaf; // A space index, or VC_NONE for a solid leaf.
} zone_map;

// Returns true if `portal` connects two different open leaves.
static inline bool is_portal_passable(const vc_bsp *bsp, const vc_bsp_portal *portal) {
    const uint32_t *leaves = portal->leaves;
    return leaves[0] != leaves[1] && bsp->leaves[leaves[0]].cluster >= 0 &&
           bsp->leaves[leaves[1]].cluster >= 0;
}

// These two allocate their results from `arena`, and return false if allocation fails. The portals'
// leaf indices must be valid.
[[nodiscard]] bool vci_build_zones(zone_map *zones, const vc_bsp *bsp,
                                   const vc_bsp_portals *portals, memory_arena *arena);
// In `zone_portals`, `leaves` are space indices, and a polygon may have either winding.
[[nodiscard]] bool vci_build_zone_portals(const zone_map *zones, const vc_bsp *bsp,
                                          const vc_bsp_portals *portals, memory_arena *arena,
                                          vc_bsp_portals *zone_portals);

// Returns a budget of leaves that a typical query in this level does not exceed.
uint32_t vci_get_default_leaf_budget(const vc_bsp *bsp);

#endif
