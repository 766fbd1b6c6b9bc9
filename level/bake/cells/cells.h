// Bakes cells and portals from a level's triangles: the entry point, and its last three steps. Each
// function allocates its results in `arena`, and returns false if memory runs out or the bake is
// cancelled.
#ifndef LEVEL_BAKE_CELLS_CELLS_H
#define LEVEL_BAKE_CELLS_CELLS_H

#include "level/bake/cells/cell_graph.h"

// A PVS of this many clusters takes 128 MiB.
constexpr uint32_t MAX_BAKED_CLUSTER_COUNT = 32'768;

// Fills in `bsp` and `portals`, except for the PVS. Leaf 0 is the solid leaf, unless it is the only
// leaf.
bool vci_bake_cells(bake_context *context, const vc_level *level, memory_arena *arena, vc_bsp *bsp,
                    vc_bsp_portals *portals);

// Creates the portals. `partition` must be collapsed, so that its leaves are the cells of `graph`.
bool vci_bake_portals(bake_context *context, const space_partition *partition,
                      const cell_graph *graph, memory_arena *arena, vc_bsp_portals *portals);
// Lists each entity in the leaves that its triangles touch.
bool vci_bake_entity_lists(bake_context *context, const vc_level *level,
                           const space_partition *partition, memory_arena *arena, vc_bsp *bsp,
                           vc_bsp_leaf *leaves);
// Assigns the leaves to the areas that doors separate, and creates the area portals.
bool vci_bake_areas(bake_context *context, const vc_bsp_portals *portals, memory_arena *arena,
                    vc_bsp *bsp, vc_bsp_leaf *leaves);

#endif
