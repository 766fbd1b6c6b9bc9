// Recomputes the bounds of the Cells that an update changed, and sorts the BVHs that it degraded.
#include "core/store/update.h"

// At or below this slot count, only fragmentation triggers a sort.
constexpr uint32_t SMALL_BVH_SLOT_COUNT = 2 * VC_LANES;

// A BVH is sorted at once if more than 1/N of its slots are in the named state. The cost is
// amortized over the edits that caused it.
constexpr uint32_t UNSORTED_SLOT_DIVISOR = 8;
constexpr uint32_t FREE_SLOT_DIVISOR = 2;
constexpr uint32_t SMALL_BVH_FREE_SLOT_DIVISOR = 4;

// A BVH is degraded, and is sorted when the budget allows, if moves have enlarged its blocks by
// this factor, or if more than 1/N of its slots are free.
constexpr double MAX_EXTENT_GROWTH = 1.15;
constexpr uint32_t COMPACTION_FREE_SLOT_DIVISOR = 24;

// This many commits with no edits to the tree add enough budget to sort all of it.
constexpr uint32_t OPTIMIZE_COMMIT_COUNT = 32;

static bool needs_sort(const packed_bvh *bvh) {
    if (bvh->slot_count <= SMALL_BVH_SLOT_COUNT)
        return bvh->free_slot_count > bvh->slot_count / SMALL_BVH_FREE_SLOT_DIVISOR;
    return bvh->slot_count - bvh->sorted_slot_count > bvh->slot_count / UNSORTED_SLOT_DIVISOR ||
           bvh->free_slot_count > bvh->slot_count / FREE_SLOT_DIVISOR;
}

// extent_sum can be negative: a huge box that was added and removed leaves its rounding error.
static double compute_mean_extent(const packed_bvh *bvh) {
    return fabs(bvh->extent_sum) / count_blocks(bvh->slot_count);
}

static bool is_degraded(const packed_bvh *bvh) {
    return bvh->slot_count > SMALL_BVH_SLOT_COUNT &&
           (compute_mean_extent(bvh) > bvh->sorted_mean_extent * MAX_EXTENT_GROWTH ||
            bvh->free_slot_count > bvh->slot_count / COMPACTION_FREE_SLOT_DIVISOR);
}

// Refits `bvh`, one of the two of `node`, and expands the node's bounds by it. After a sort, it
// updates the slot that each entity or child records.
static void refit_bvh(entity_store *store, cell_node *node, packed_bvh *bvh) {
    vci_packed_bvh_shrink(bvh, store->table->allocator);
    if (!needs_sort(bvh)) {
        store->kernels->refit(bvh, &node->bounds);
        if (!is_degraded(bvh)) return;
        if (store->sort_budget < bvh->slot_count) {
            store->has_degraded_bvh = true;
            return;
        }
        store->sort_budget -= bvh->slot_count;
    }
    bool was_sorted =
        vci_packed_bvh_sort(bvh, store->table->allocator); // A failure keeps the old order.
    store->kernels->refit(bvh, &node->bounds);
    if (!was_sorted) return;
    ASSERT_INVARIANT(vci_packed_bvh_is_valid(bvh));
    bvh->sorted_mean_extent = compute_mean_extent(bvh);
    const uint32_t *ids = packed_bvh_get_ids(bvh);
    uint32_t cell = (uint32_t)(node - store->nodes.items), count = bvh->slot_count;
    if (bvh == &node->entities)
        for (uint32_t slot = 0; slot < count; slot++)
            store->locations.items[ids[slot]] =
                (entity_location){.cell = cell, .slot = slot & LOCATION_SLOT_MASK};
    else
        for (uint32_t slot = 0; slot < count; slot++) store->nodes.items[ids[slot]].slot = slot;
}

static void refit_node(entity_store *store, cell_node *node) {
    vci_packed_bvh_fill_tail(&node->entities, node->unfilled_count, store->table->boxes);
    node->unfilled_count = 0;
    node->bounds = aabb_make_empty();
    refit_bvh(store, node, &node->entities);
    refit_bvh(store, node, &node->children);
}

static void add_sort_budget(entity_store *store, uint64_t slot_count) {
    uint64_t max_budget = 2 * (uint64_t)store->nodes.items[VC_ROOT].subtree_count;
    store->sort_budget =
        store->sort_budget + slot_count < max_budget ? store->sort_budget + slot_count : max_budget;
}

void vci_store_refit(entity_store *store, uint32_t move_count) {
    add_sort_budget(store, move_count / 2);
    cell_node *nodes = store->nodes.items;
    for (; store->dirty_cells.count; store->dirty_cells.count--) {
        cell_node *node = &nodes[store->dirty_cells.items[store->dirty_cells.count - 1]];
        if (node->dirty_position != store->dirty_cells.count)
            continue; // The node was freed after it was listed.
        node->dirty_position = 0;
        refit_node(store, node);
        ASSERT_INVARIANT(node->pending_count == 0 &&
                         (node->subtree_count > 0) == (node->bounds.min[0] <= node->bounds.max[0]));
        if (node->parent == VC_NONE) continue;
        packed_bvh *siblings = &nodes[node->parent].children;
        if (node->subtree_count) packed_bvh_set_aabb(siblings, node->slot, &node->bounds);
        else {
            uint32_t moved_cell = vci_packed_bvh_remove(siblings, node->slot);
            if (moved_cell != VC_NONE) nodes[moved_cell].slot = node->slot;
            vci_store_free_node(store, node);
        }
    }
}

void vci_store_optimize(entity_store *store) {
    if (!store->has_degraded_bvh) return;
    add_sort_budget(store, store->nodes.items[VC_ROOT].subtree_count / OPTIMIZE_COMMIT_COUNT + 1);
    store->has_degraded_bvh = false;
    for (uint32_t step = 0; step < store->nodes.count && !store->has_degraded_bvh; step++) {
        cell_node *node = &store->nodes.items[store->optimize_cursor];
        if (is_degraded(&node->entities) || is_degraded(&node->children)) refit_node(store, node);
        if (!store->has_degraded_bvh)
            store->optimize_cursor = (store->optimize_cursor + 1) % store->nodes.count;
    }
}
