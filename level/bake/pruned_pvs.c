// Inside a fine mesh, the back of every triangle is a portal. If there are too many portals, the
// clusters with the most exits become sinks: their exits are removed before the PVS is computed.
// Afterward, each row that contains a sink is united with the rows of the clusters that its removed
// exits lead to.
#include "level/bake/pruned_pvs.h"

#include "common/base/bitset.h"
#include "common/base/message.h"
#include "level/bake/cells/digraph.h"
#include "level/bake/context.h"

#include <stdlib.h>
#include <string.h>

typedef struct cluster_degree {
    uint32_t cluster, exit_count, entry_count;
} cluster_degree;

typedef struct portal_pruner {
    const vc_bsp *bsp;
    const vc_bsp_portals *portals;
    cluster_degree *degrees; // Sorted so that the sinks come first.
    uint32_t sink_count;
    digraph removed_exits; // The edges that the sinks' exits formed.
    memory_arena arena;
} portal_pruner;

// Writes the clusters that the portal joins. Returns false if the portal must not be pruned.
static bool get_prunable_clusters(const portal_pruner *pruner, uint32_t portal_index,
                                  uint32_t clusters[2]) {
    const vc_bsp_portal *portal = &pruner->portals->portals[portal_index];
    for (int side = 0; side < 2; side++)
        clusters[side] = (uint32_t)pruner->bsp->leaves[portal->leaves[side]].cluster;
    return portal->one_way && clusters[0] != VC_NONE && clusters[1] != VC_NONE;
}

// Sorts by exit_count - entry_count, descending. A cluster behind the occluders has many exits and
// few entries.
static int compare_by_exit_surplus(const void *left, const void *right) {
    const cluster_degree *a = left, *b = right;
    int order = THREE_WAY_COMPARE((int64_t)b->exit_count - b->entry_count,
                                  (int64_t)a->exit_count - a->entry_count);
    return order ? order : THREE_WAY_COMPARE(a->cluster, b->cluster);
}

static bool prune_portals(portal_pruner *pruner, uint32_t max_portal_count,
                          vc_bsp_portals *pruned) {
    uint32_t cluster_count = pruner->bsp->cluster_count,
             remaining_count = pruner->portals->portal_count, clusters[2];
    cluster_degree *degrees = pruner->degrees =
        vci_arena_allocate(&pruner->arena, cluster_count, sizeof *degrees);
    bool *is_sink = vci_arena_allocate(&pruner->arena, cluster_count, sizeof(bool));
    if (pruner->arena.failed) return false;
    for (uint32_t i = 0; i < cluster_count; i++) degrees[i].cluster = i;
    for (uint32_t i = 0; i < remaining_count; i++) {
        if (!get_prunable_clusters(pruner, i, clusters)) continue;
        degrees[clusters[0]].exit_count++;
        degrees[clusters[1]].entry_count++;
    }
    qsort(degrees, cluster_count, sizeof *degrees, compare_by_exit_surplus);
    for (uint32_t i = 0; i < cluster_count && remaining_count > max_portal_count;
         remaining_count -= degrees[i++].exit_count)
        is_sink[degrees[pruner->sink_count++].cluster] = true;

    vc_bsp_portal *kept_portals =
        vci_arena_allocate(&pruner->arena, remaining_count, sizeof *kept_portals);
    if (!kept_portals) return false;
    pruned->portals = kept_portals;
    pruned->portal_count = remaining_count;
    for (uint32_t i = 0; i < pruner->portals->portal_count; i++) {
        if (!get_prunable_clusters(pruner, i, clusters) || !is_sink[clusters[0]])
            *kept_portals++ = pruner->portals->portals[i];
        else if (!vci_digraph_add_edge(&pruner->removed_exits, clusters[0], clusters[1]))
            return false;
    }
    return vci_digraph_build_index(&pruner->removed_exits, cluster_count);
}

static bool has_bit(const uint8_t *row, uint32_t bit) { return row[bit / 8] >> bit % 8 & 1; }
static void set_bit(uint8_t *row, uint32_t bit) { row[bit / 8] |= (uint8_t)(1 << bit % 8); }

// `merged_rows` is scratch for one row: the clusters whose rows the current row already includes.
static void restore_pruned_visibility(const portal_pruner *pruner, uint8_t *rows,
                                      uint8_t *merged_rows) {
    uint32_t cluster_count = pruner->bsp->cluster_count;
    size_t row_size = (cluster_count + 7) / 8;
    for (uint32_t source = 0; source < cluster_count; source++) {
        memset(merged_rows, 0, row_size);
        for (uint32_t i = pruner->removed_exits.first_edge[source];
             i < pruner->removed_exits.first_edge[source + 1]; i++) {
            uint32_t target = pruner->removed_exits.targets[i];
            if (!has_bit(merged_rows, target))
                byte_bitset_union(rows + source * row_size, rows + target * row_size, row_size);
            set_bit(merged_rows, target);
        }
    }
    for (uint32_t i = 0; i < cluster_count; i++) {
        uint8_t *row = rows + pruner->degrees[i].cluster * row_size;
        memset(merged_rows, 0, row_size);
        for (bool has_grown = true; has_grown;) {
            has_grown = false;
            for (uint32_t k = 0; k < pruner->sink_count; k++) {
                uint32_t sink = pruner->degrees[k].cluster;
                if (!has_bit(row, sink) || has_bit(merged_rows, sink)) continue;
                byte_bitset_union(row, rows + sink * row_size, row_size);
                set_bit(merged_rows, sink);
                if (k < i)
                    byte_bitset_union(merged_rows, rows + sink * row_size,
                                      row_size); // That sink's row is already complete.
                has_grown = true;
            }
        }
    }
}

vc_status vci_compute_pruned_pvs(pvs_desc desc, uint32_t max_portal_count, uint8_t *rows,
                                 vc_error *error) {
    if (desc.portals->portal_count <= max_portal_count) return vci_compute_pvs(&desc, rows, error);
    portal_pruner pruner = {.bsp = desc.bsp,
                            .portals = desc.portals,
                            .removed_exits.allocator = &desc.allocator,
                            .arena.allocator = desc.allocator};
    vc_bsp_portals pruned = *desc.portals;
    desc.portals = &pruned;
    uint8_t *merged_rows = vci_arena_allocate(&pruner.arena, desc.bsp->cluster_count / 8 + 1, 1);
    vc_status status = merged_rows && prune_portals(&pruner, max_portal_count, &pruned)
                           ? vci_compute_pvs(&desc, rows, error)
                           : vci_set_memory_error(error);
    if (status == VC_OK) restore_pruned_visibility(&pruner, rows, merged_rows);
    vci_digraph_free(&pruner.removed_exits);
    vci_arena_free(&pruner.arena);
    return status;
}
