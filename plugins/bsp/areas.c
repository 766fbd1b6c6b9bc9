// The connected components of the graph of areas and open area portals, by union-find.
#include "plugins/bsp/areas.h"

#include "common/base/union_find.h"

void vci_connect_areas(const vc_bsp *bsp, const uint32_t *doors, const bool *closed,
                       uint32_t *parents, uint64_t *reachable_areas) {
    for (uint32_t area = 0; area < bsp->area_count; area++) {
        parents[area] = area;
        reachable_areas[area] = get_area_mask((int32_t)area);
    }
    bool has_closed_door = false;
    for (uint32_t i = 0; i < bsp->area_portal_count; i++) {
        if (doors[i] != VC_NONE && closed[doors[i]]) {
            has_closed_door = true;
            continue;
        }
        const uint32_t root = union_find_root(parents, (uint32_t)bsp->area_portals[i].areas[0]);
        const uint32_t other = union_find_root(parents, (uint32_t)bsp->area_portals[i].areas[1]);
        reachable_areas[root] |= reachable_areas[other];
        parents[other] = root;
    }
    // With every door open the PVS alone decides, and ALL_AREAS lets queries skip the area test.
    for (uint32_t area = 0; area < bsp->area_count; area++)
        reachable_areas[area] =
            has_closed_door ? reachable_areas[union_find_root(parents, area)] : ALL_AREAS;
}
