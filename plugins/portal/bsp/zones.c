// Groups leaves into zones by greedy agglomeration. Each leaf starts as a zone. In each round, each
// zone absorbs its cheapest neighbor, if the cost is below that round's threshold.
#include "plugins/portal/bsp/zones.h"

#include "common/base/bitset.h"
#include "common/base/invariant.h"
#include "common/base/union_find.h"
#include "common/bsp/bsp_portal.h"
#include "common/bsp/pvs.h"
#include "common/geometry/aabb.h"

constexpr uint32_t MERGE_ROUND_COUNT = 6;

// A merge's cost is the surface area that it adds to the larger zone, divided by the area of the
// portals between the two; for two cubes it is 10. Each leaf adds to the cost, since a large zone
// ignores the walls inside it.
constexpr double MAX_MERGE_COST = 12.0;
constexpr double COST_PER_LEAF = 0.4;

// A typical query reaches a tenth to a fifth of the clusters in its PVS.
constexpr uint32_t MIN_LEAF_BUDGET = 12;
constexpr uint32_t PVS_BUDGET_DIVISOR = 5;
constexpr uint32_t MAX_SAMPLED_ROW_COUNT = 256;

// One direction of a portal, in the adjacency list of a zone.
typedef struct zone_edge {
    uint32_t neighbor; // A leaf of the zone on the other side.
    uint32_t next;     // The index of the next edge, or 0. Edge 0 is unused.
    double area;       // -INFINITY for a door or a one-way portal, which a merge would lose.
} zone_edge;

// A zone under construction, stored at the index of its union-find root.
typedef struct zone_node {
    uint32_t leaf_count;
    uint32_t first_edge, last_edge;
    uint32_t merge_round; // The last round in which it absorbed another zone.
    vc_box portal_bounds; // Around all the portals of its leaves.
    double shared_area;   // With the zone that is choosing a neighbor; otherwise 0.
    bool stays_alone;     // It is a leaf that must not be merged.
} zone_node;

typedef struct zone_builder {
    uint32_t *parents; // By leaf, for union-find.
    zone_node *nodes;  // By leaf.
    zone_edge *edges;
} zone_builder;

static double get_surface_area(const vc_box *box) {
    const double x = aabb_half_extent(box, 0), y = aabb_half_extent(box, 1);
    const double z = aabb_half_extent(box, 2);
    return 8 * (x * y + y * z + z * x);
}

static double compute_merge_cost(const zone_node *zone, const zone_node *neighbor) {
    if (!(neighbor->shared_area > 0) || zone->stays_alone || neighbor->stays_alone) return INFINITY;
    vc_box merged = zone->portal_bounds;
    aabb_expand(&merged, &neighbor->portal_bounds);
    const double area_difference =
        get_surface_area(&zone->portal_bounds) - get_surface_area(&neighbor->portal_bounds);
    return (get_surface_area(&merged) - fabs(area_difference)) / neighbor->shared_area +
           COST_PER_LEAF * (zone->leaf_count + neighbor->leaf_count);
}

// Appends the list from `first_edge` to `last_edge` to the adjacency list of `zone`.
static void append_edges(zone_edge *edges, zone_node *zone, uint32_t first_edge,
                         uint32_t last_edge) {
    if (zone->first_edge != 0) edges[zone->last_edge].next = first_edge;
    else zone->first_edge = first_edge;
    zone->last_edge = last_edge;
}

static void merge_cheapest_neighbor(const zone_builder *builder, uint32_t root, uint32_t round) {
    zone_node *nodes = builder->nodes, *zone = &nodes[root];
    zone_edge *edges = builder->edges;
    for (uint32_t i = zone->first_edge; i != 0; i = edges[i].next) {
        edges[i].neighbor = union_find_root(builder->parents, edges[i].neighbor);
        nodes[edges[i].neighbor].shared_area += edges[i].area;
    }
    // The threshold rises with each round, so that the cheapest merges come first.
    double min_cost = MAX_MERGE_COST * (round + 2) / (MERGE_ROUND_COUNT + 2);
    uint32_t best = VC_NONE;
    for (uint32_t i = zone->first_edge; i != 0; i = edges[i].next) {
        zone_node *neighbor = &nodes[edges[i].neighbor];
        const bool is_excluded = neighbor == zone || neighbor->merge_round == round;
        const double cost = is_excluded ? INFINITY : compute_merge_cost(zone, neighbor);
        neighbor->shared_area = 0;
        if (!(cost < min_cost)) continue;
        min_cost = cost;
        best = edges[i].neighbor;
    }
    if (best == VC_NONE) return;
    builder->parents[best] = root;
    zone->merge_round = round;
    zone->leaf_count += nodes[best].leaf_count;
    aabb_expand(&zone->portal_bounds, &nodes[best].portal_bounds);
    append_edges(edges, zone, nodes[best].first_edge, nodes[best].last_edge);
}

static void add_portal_edges(const zone_builder *builder, const vc_bsp *bsp,
                             const vc_bsp_portals *portals, uint32_t portal_index) {
    const vc_bsp_portal *portal = &portals->portals[portal_index];
    const bool can_merge = portal->door == VC_NONE && !portal->one_way;
    const double area =
        can_merge ? dvec3_length(compute_portal_normal(portals, portal)) / 2 : -INFINITY;
    // The leaves inside see-through solid follow the tree's own. A view that enters them reaches
    // far,
    // so it must not be widened by a zone there, or in the leaf that it enters from.
    const bool enters_solid = portal->leaves[1] > bsp->node_count;
    for (uint32_t side = 0; side < 2; side++) {
        zone_node *zone = &builder->nodes[portal->leaves[side]];
        zone->stays_alone |= enters_solid;
        const uint32_t edge = 2 * portal_index + side + 1;
        builder->edges[edge] = (zone_edge){portal->leaves[!side], 0, area};
        append_edges(builder->edges, zone, edge, edge);
        aabb_expand_to_points(&zone->portal_bounds,
                              portals->points + 3 * (size_t)portal->first_point,
                              portal->point_count);
    }
}

static void number_zones(zone_map *zones, const vc_bsp *bsp, uint32_t *parents) {
    zones->space_count = bsp->leaf_count;
    bool has_merges = false;
    for (uint32_t leaf = 0; leaf < bsp->leaf_count; leaf++) has_merges |= parents[leaf] != leaf;
    for (uint32_t leaf = 0; leaf < bsp->leaf_count; leaf++) {
        if (parents[leaf] != leaf) continue;
        if (bsp->leaves[leaf].cluster < 0) zones->zone_by_leaf[leaf] = VC_NONE;
        else zones->zone_by_leaf[leaf] = has_merges ? zones->space_count++ : leaf;
    }
    for (uint32_t leaf = 0; leaf < bsp->leaf_count; leaf++) {
        zones->zone_by_leaf[leaf] = zones->zone_by_leaf[union_find_root(parents, leaf)];
        ASSERT_INVARIANT((zones->zone_by_leaf[leaf] == VC_NONE) == (bsp->leaves[leaf].cluster < 0));
    }
}

bool vci_build_zones(zone_map *zones, const vc_bsp *bsp, const vc_bsp_portals *portals,
                     memory_arena *arena) {
    const uint32_t leaf_count = bsp->leaf_count;
    zones->zone_by_leaf = vci_arena_allocate(arena, leaf_count, sizeof *zones->zone_by_leaf);
    memory_arena temporary = {.allocator = arena->allocator};
    const size_t edge_count = 2 * (size_t)portals->portal_count + 1;
    const zone_builder builder = {
        .parents = vci_arena_allocate(&temporary, leaf_count, sizeof(uint32_t)),
        .nodes = vci_arena_allocate(&temporary, leaf_count, sizeof(zone_node)),
        .edges = vci_arena_allocate(&temporary, edge_count, sizeof(zone_edge))};
    const bool succeeded = zones->zone_by_leaf != nullptr && !temporary.failed;
    if (succeeded) {
        for (uint32_t leaf = 0; leaf < leaf_count; leaf++) {
            builder.parents[leaf] = leaf;
            builder.nodes[leaf] = (zone_node){.leaf_count = 1, .portal_bounds = aabb_make_empty()};
        }
        for (uint32_t i = 0; i < portals->portal_count; i++)
            if (is_portal_passable(bsp, &portals->portals[i]))
                add_portal_edges(&builder, bsp, portals, i);
        for (uint32_t round = 1; round <= MERGE_ROUND_COUNT; round++)
            for (uint32_t leaf = 0; leaf < leaf_count; leaf++)
                if (builder.parents[leaf] == leaf) merge_cheapest_neighbor(&builder, leaf, round);
        number_zones(zones, bsp, builder.parents);
    }
    vci_arena_free(&temporary);
    return succeeded;
}

uint32_t vci_get_default_leaf_budget(const vc_bsp *bsp) {
    const uint32_t cluster_count = bsp->cluster_count;
    if (bsp->pvs == nullptr || cluster_count == 0)
        return MIN_LEAF_BUDGET + bsp->leaf_count / PVS_BUDGET_DIVISOR;
    const uint32_t stride = cluster_count / MAX_SAMPLED_ROW_COUNT + 1;
    uint64_t visible_count = 0, row_count = 0;
    for (uint32_t cluster = 0; cluster < cluster_count; cluster += stride, row_count++)
        for (uint32_t word = 0; word < bitset_word_count(cluster_count); word++)
            visible_count += (uint64_t)__builtin_popcountll(load_pvs_word(bsp, cluster, word));
    return MIN_LEAF_BUDGET + (uint32_t)(visible_count / row_count / PVS_BUDGET_DIVISOR);
}
