// Runs the steps that turn occluders into cells and portals, and stores the tree as a vc_bsp.
#include "level/bake/cells/cells.h"

#include "common/base/message.h"

#include <string.h>

// More cells cull slightly more, but take longer to traverse, and the size of a PVS is quadratic in
// their count.
static uint32_t get_target_cell_count(const bake_occluders *occluders) {
    return (uint32_t)fmin(64 + 20 * sqrt(occluders->group_planes.count),
                          MAX_BAKED_CLUSTER_COUNT / 2.0);
}

static bool find_cells(bake_context *context, const bake_occluders *occluders,
                       space_partition *partition, cell_graph *graph) {
    vci_bake_begin_step(context, "cells", 0, 0.3);
    if (!vci_build_partition(context, occluders, partition)) return false;
    vci_bake_begin_step(context, "cells", 0.3, 0.7);
    if (!vci_build_cell_graph(context, partition, graph)) return false;
    vci_bake_begin_step(context, "cells", 0.7, 1);
    uint32_t leaf_count = partition->leaf_count;
    bool ok = vci_remove_solid_cells(context, graph) &&
              vci_merge_cells(context, graph, get_target_cell_count(occluders), false) &&
              vci_remove_solid_cells(context, graph);
    vci_bake_begin_step(context, "cells", 1, 1);
    ok = ok &&
         (graph->cell_count <= MAX_BAKED_CLUSTER_COUNT ||
          vci_merge_cells(context, graph, MAX_BAKED_CLUSTER_COUNT / 2, true)) &&
         vci_collapse_partition(context, partition, graph->leaf_cells, graph->cell_count);
    if (ok)
        vci_log(&context->desc->logger, VC_LOG_INFO,
                "%u triangles in %u planes split space into %u leaves, merged into %u cells",
                occluders->triangles.count, occluders->group_planes.count, leaf_count,
                graph->cell_count - 1);
    return ok;
}

static bool store_tree(const space_partition *partition, memory_arena *arena, vc_bsp *bsp,
                       vc_bsp_leaf **leaves) {
    uint32_t node_count = partition->nodes.count;
    uint32_t leaf_count = node_count ? partition->leaf_count : 1,
             solid_leaf_count = node_count != 0;
    vc_bsp_node *nodes = vci_arena_allocate(arena, node_count, sizeof *nodes);
    *leaves = vci_arena_allocate(arena, leaf_count, sizeof **leaves);
    if (!nodes || !*leaves) return false;
    double max_fragment_offset = 0;
    for (uint32_t i = 0; i < node_count; i++) {
        const partition_node *node = &partition->nodes.items[i];
        memcpy(nodes[i].plane, node->plane, sizeof node->plane);
        memcpy(nodes[i].children, node->children, sizeof node->children);
        max_fragment_offset = fmax(max_fragment_offset, node->max_fragment_offset);
    }
    for (uint32_t i = 0; i < leaf_count; i++)
        (*leaves)[i] = (vc_bsp_leaf){.cluster = (int32_t)i - (int32_t)solid_leaf_count, .area = -1};
    *bsp = (vc_bsp){.nodes = nodes,
                    .node_count = node_count,
                    .leaves = *leaves,
                    .leaf_count = leaf_count,
                    .cluster_count = leaf_count - solid_leaf_count,
                    .bounds = partition->bounds,
                    .tolerance =
                        (float)(max_fragment_offset + partition->size * RELATIVE_ROUNDING_ERROR)};
    return true;
}

static bool store_doors(const name_table *doors, memory_arena *arena, vc_bsp_portals *portals) {
    const char **names = vci_arena_allocate(arena, doors->list.count, sizeof *names);
    for (uint32_t i = 0; names && i < doors->list.count; i++)
        names[i] = vci_arena_copy_string(arena, doors->list.items[i]);
    portals->doors = names;
    portals->door_count = doors->list.count;
    return !arena->failed;
}

bool vci_bake_cells(bake_context *context, const vc_level *level, memory_arena *arena, vc_bsp *bsp,
                    vc_bsp_portals *portals) {
    bake_occluders occluders = {};
    space_partition partition = {};
    cell_graph graph = {};
    vc_bsp_leaf *leaves = nullptr;
    *portals = (vc_bsp_portals){};
    bool ok = vci_collect_occluders(context, level, &occluders) &&
              find_cells(context, &occluders, &partition, &graph) &&
              store_tree(&partition, arena, bsp, &leaves);
    if (ok && partition.nodes.count) {
        vci_bake_begin_step(context, "portals", 0, 0.9);
        ok = vci_bake_portals(context, &partition, &graph, arena, portals) &&
             store_doors(&occluders.doors, arena, portals) &&
             vci_bake_areas(context, portals, arena, bsp, leaves);
    }
    vci_free_cell_graph(context, &graph);
    vci_free_occluders(context, &occluders);
    ok = ok && (!bsp->node_count ||
                vci_bake_entity_lists(context, level, &partition, arena, bsp, leaves));
    vci_free_partition(context, &partition);
    return ok;
}
