// Finds the areas, by which `bsp` knows what closed doors shut off. An area is a set of leaves that
// all reach each other through portals, and that sight leaves only through doors. Portals are
// one-way, so not every leaf is in an area: sight from a leaf behind the occluders enters all of
// them.
#include "level/bake/cells/cells.h"
#include "level/bake/cells/digraph.h"

#include <string.h>

typedef struct area_builder {
    const vc_bsp_portals *portals;
    vc_bsp *bsp;
    vc_bsp_leaf *leaves;
    DYNAMIC_ARRAY(vc_area_portal) area_portals;
} area_builder;

// Builds the graph whose vertices are the leaves and whose edges are the portals with no door.
static bool build_doorless_graph(const area_builder *builder, bool is_reversed, digraph *graph) {
    for (uint32_t i = 0; i < builder->portals->portal_count; i++) {
        const vc_bsp_portal *portal = &builder->portals->portals[i];
        if (portal->door == VC_NONE &&
            !vci_digraph_add_edge(graph, portal->leaves[is_reversed], portal->leaves[!is_reversed]))
            return false;
    }
    return vci_digraph_build_index(graph, builder->bsp->leaf_count);
}

// Flood fills backward from each leaf in turn, so that no start reaches an earlier start. The last
// start is then in an area, and so is any other start from which sight enters no area found so far.
static bool find_areas(area_builder *builder, const vc_allocator *allocator) {
    digraph forward = {.allocator = allocator}, backward = forward;
    uint32_array starts = {};
    bool ok = build_doorless_graph(builder, false, &forward) &&
              build_doorless_graph(builder, true, &backward);
    for (uint32_t leaf = 1; ok && leaf < builder->bsp->leaf_count; leaf++) {
        if (backward.predecessors[leaf] == VC_NONE) ok = ARRAY_PUSH(allocator, starts, leaf);
        vci_digraph_flood_fill(&backward, leaf);
    }
    vci_digraph_clear_visited(&backward);
    while (ok && starts.count) {
        uint32_t start = starts.items[--starts.count], first_visited = forward.visited_count;
        if (backward.predecessors[start] != VC_NONE) continue;
        vci_digraph_flood_fill(&backward, start);
        vci_digraph_flood_fill(&forward, start);
        for (uint32_t i = first_visited; i < forward.visited_count; i++)
            builder->leaves[forward.visited[i]].area = (int32_t)builder->bsp->area_count;
        builder->bsp->area_count++;
    }
    ARRAY_FREE(allocator, starts);
    vci_digraph_free(&forward);
    vci_digraph_free(&backward);
    return ok;
}

// Adds an area portal from each area to each area that sight enters next after it leaves through
// one door.
static bool find_area_portals(area_builder *builder, const vc_allocator *allocator) {
    const vc_bsp_portals *portals = builder->portals;
    uint32_t leaf_count = builder->bsp->leaf_count;
    // The vertices are the areas, then the leaves (used for those in no area), then `exits`.
    digraph graph = {.allocator = allocator};
    DYNAMIC_ARRAY(digraph_edge) exits = {}; // `from` is an area and `to` a door.
    uint32_t first_leaf_vertex = builder->bsp->area_count,
             first_exit_vertex = first_leaf_vertex + leaf_count;
    bool ok = true;
    for (uint32_t i = 0; ok && i < portals->portal_count; i++) {
        const vc_bsp_portal *portal = &portals->portals[i];
        int32_t from_area = builder->leaves[portal->leaves[0]].area;
        int32_t to_area = builder->leaves[portal->leaves[1]].area;
        uint32_t source_vertex = first_leaf_vertex + portal->leaves[0], exit_index = 0;
        if (from_area >= 0) {
            if (from_area == to_area) continue;
            digraph_edge door_exit = {(uint32_t)from_area, portal->door};
            while (exit_index < exits.count &&
                   memcmp(&exits.items[exit_index], &door_exit, sizeof door_exit) != 0)
                exit_index++;
            ok = exit_index < exits.count || ARRAY_PUSH(allocator, exits, door_exit);
            source_vertex = first_exit_vertex + exit_index;
        }
        ok = ok && vci_digraph_add_edge(&graph, source_vertex,
                                        to_area < 0 ? first_leaf_vertex + portal->leaves[1]
                                                    : (uint32_t)to_area);
    }
    ok = ok && vci_digraph_build_index(&graph, first_exit_vertex + exits.count);
    for (uint32_t exit_index = 0; ok && exit_index < exits.count; exit_index++) {
        vci_digraph_flood_fill(&graph, first_exit_vertex + exit_index);
        for (uint32_t i = 0; ok && i < graph.visited_count; i++) {
            vc_area_portal area_portal = {
                .areas = {(int32_t)exits.items[exit_index].from, (int32_t)graph.visited[i]},
                .door = portals->doors[exits.items[exit_index].to]};
            if (graph.visited[i] < first_leaf_vertex &&
                area_portal.areas[0] != area_portal.areas[1])
                ok = ARRAY_PUSH(allocator, builder->area_portals, area_portal);
        }
        vci_digraph_clear_visited(&graph);
    }
    ARRAY_FREE(allocator, exits);
    vci_digraph_free(&graph);
    return ok;
}

bool vci_bake_areas(bake_context *context, const vc_bsp_portals *portals, memory_arena *arena,
                    vc_bsp *bsp, vc_bsp_leaf *leaves) {
    if (!portals->door_count) return true;
    area_builder builder = {.portals = portals, .bsp = bsp, .leaves = leaves};
    bool ok =
        find_areas(&builder, context->allocator) && find_area_portals(&builder, context->allocator);
    bsp->area_portals = vci_arena_copy(arena, builder.area_portals.items,
                                       builder.area_portals.count, sizeof(vc_area_portal));
    bsp->area_portal_count = builder.area_portals.count;
    ARRAY_FREE(context->allocator, builder.area_portals);
    return ok && !arena->failed;
}
