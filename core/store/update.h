// The steps of vci_store_update. Those that return bool return false only if allocation fails.
#ifndef CORE_STORE_UPDATE_H
#define CORE_STORE_UPDATE_H

#include "core/store/store.h"

constexpr uint32_t PLUGIN_BATCH_SIZE = 1024; // The maximum entity count of one plugin call.

// nodes.c

// Creates nodes for `cell` and for those of its ancestors that have none.
vc_status vci_store_create_nodes(entity_store *store, uint32_t cell);
void vci_store_free_node(entity_store *store, cell_node *node);
// Adds `cell` and its ancestors to dirty_cells.
[[nodiscard]] bool vci_store_mark_dirty(entity_store *store, uint32_t cell);

// Adds `delta` to the subtree_count of `cell` and its ancestors. To subtract, let it wrap around.
static inline void add_to_subtree_counts(cell_node *nodes, uint32_t cell, uint32_t delta) {
    for (; cell != VC_NONE; cell = nodes[cell].parent) nodes[cell].subtree_count += delta;
}

// dynamic_list.c

// The first step. Handles the changed entities in `ids` that are dynamic or should become so. Lists
// the others in tree_update_ids, with the dynamic entities that should return to the tree.
[[nodiscard]] bool vci_store_update_dynamic_list(entity_store *store, const uint32_t *ids,
                                                 uint32_t count);

// store.c

// Removes from the tree those of `ids` that are in it, and notifies the plugin. None may be
// dynamic.
[[nodiscard]] bool vci_store_remove_from_tree(entity_store *store, const uint32_t *ids,
                                              uint32_t count);
// Has the plugin assign up to PLUGIN_BATCH_SIZE entities to Cells. Those that keep their slot get
// their new AABB; the others go to pending_inserts.
vc_status vci_store_assign_cells(entity_store *store, const uint32_t *ids, uint32_t count);
// Gives each entity in pending_inserts a slot in its Cell, and empties that list.
vc_status vci_store_insert_pending(entity_store *store);

// rebuild.c

// Has the plugin replace the Cells below `cell`, and reassigns their entities. pending_inserts may
// hold entities that have no Cell yet, which are added.
vc_status vci_store_rebuild_subtree(entity_store *store, uint32_t cell);
// Rebuilds each dirty subtree that has become unbalanced.
vc_status vci_store_rebuild_unbalanced(entity_store *store);

// refit.c

// The last step. Recomputes the bounds of the dirty Cells, bottom-up, and frees the nodes that are
// empty. `move_count` adds to the sort budget.
void vci_store_refit(entity_store *store, uint32_t move_count);

#endif
