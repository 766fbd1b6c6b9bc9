// Which areas of a BSP tree are connected through open doors.
//
// An area mask is one word, in which area a is bit a % 64. With more than 64 areas some share a
// bit, which can only keep more entities.
#ifndef PLUGINS_BSP_AREAS_H
#define PLUGINS_BSP_AREAS_H

#include <viscell/cell.h>

constexpr uint64_t ALL_AREAS = UINT64_MAX;

// No door disconnects a negative `area`, so its mask has every bit.
static inline uint64_t get_area_mask(int32_t area) {
    return area < 0 ? ALL_AREAS : UINT64_C(1) << area % 64;
}

// Sets `reachable_areas[a]` to the mask of the areas that are connected to area a. `doors` has the
// Stage's door for each area portal, and `closed` is vc_world.closed. `parents` is working memory
// with an item for each area.
void vci_connect_areas(const vc_bsp *bsp, const uint32_t *doors, const bool *closed,
                       uint32_t *parents, uint64_t *reachable_areas);

#endif
