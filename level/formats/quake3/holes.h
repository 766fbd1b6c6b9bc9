// Compares a map's tree with what the game draws on its faces.
#ifndef LEVEL_FORMATS_QUAKE3_HOLES_H
#define LEVEL_FORMATS_QUAKE3_HOLES_H

#include "level/bsp/tree.h"
#include "level/formats/quake3/map.h"

// Fills in `surfaces` for vci_bsp_build_portals_with_surfaces. Its state lives in `map->scratch`.
// Returns false if allocation fails.
bool vci_q3_init_surface_info(q3_map *map, bsp_surface_info *surfaces);

#endif
