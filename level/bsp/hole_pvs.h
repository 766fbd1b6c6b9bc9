// Extends a PVS with the lines of sight that enter a tree's solid by a hole; see passages.h.
//
// The PVS baker does not follow the portals of the passage leaves. They outnumber the open ones
// several times, and one-way portals prevent it from sharing work between rows.
#ifndef LEVEL_BSP_HOLE_PVS_H
#define LEVEL_BSP_HOLE_PVS_H

#include <viscell/bsp.h>

// Returns the number of `portals` that precede those of the passage leaves.
uint32_t vci_bsp_count_open_portals(const vc_bsp *bsp, const vc_bsp_portals *portals);

// `rows` is a PVS that was computed from the open portals alone. Adds each pair of clusters that a
// line through a hole may join, unless `bsp->pvs` excludes it: that is the map's own PVS, outside
// which the game draws nothing. Returns false if allocation fails.
[[nodiscard]] bool vci_bsp_add_hole_visibility(const vc_bsp *bsp, const vc_bsp_portals *portals,
                                               const vc_allocator *allocator, uint8_t *rows);

#endif
