// Rebuilds the subtrees of a scheme that adapts its Cells to its content (vc_plugin.divide).
#include "common/base/message.h"
#include "core/store/update.h"

// Growth or imbalance by this many entities or fewer does not justify a rebuild.
constexpr uint32_t REBUILD_THRESHOLD = 32;
// A Cell that itself holds more entities than this is one that the plugin could not split.
constexpr uint32_t OVERFULL_THRESHOLD = 4096;

// Empties `cell` and frees the nodes below it. Appends their entities to `ids`, which must have the
// capacity.
static void clear_subtree(entity_store *store, uint32_t cell, uint32_array *ids) {
    cell_node *nodes = store->nodes.items;
    for (uint32_t current = cell;;) {
        cell_node *node = &nodes[current];
        if (node->children.slot_count) {
            current = packed_bvh_get_ids(&node->children)[--node->children.slot_count];
            if (current == VC_NONE) current = (uint32_t)(node - nodes);
            continue;
        }
        for (uint32_t i = 0; i < node->entities.slot_count; i++) {
            uint32_t id = packed_bvh_get_ids(&node->entities)[i];
            if (id == VC_NONE) continue;
            ids->items[ids->count++] = id;
            store->locations.items[id].cell = VC_NONE;
        }
        if (current == cell) break;
        current = node->parent;
        vci_store_free_node(store, node);
    }
    vci_packed_bvh_free(&nodes[cell].entities, store->table->allocator);
    vci_packed_bvh_free(&nodes[cell].children, store->table->allocator);
    nodes[cell].unfilled_count = 0;
    add_to_subtree_counts(nodes, cell, -nodes[cell].subtree_count);
}

vc_status vci_store_rebuild_subtree(entity_store *store, uint32_t cell) {
    uint32_array ids = store->pending_inserts;
    store->pending_inserts = (uint32_array){};
    size_t count = (size_t)ids.count + store->nodes.items[cell].subtree_count;
    vc_status status = VC_OK;
    if (ARRAY_RESERVE(store->table->allocator, ids, count) && vci_store_mark_dirty(store, cell) &&
        ARRAY_RESERVE(store->table->allocator, store->pending_inserts, count)) {
        clear_subtree(store, cell, &ids);
        status = store->plugin->divide(store->self, cell, ids.items, ids.count);
    } else status = vci_set_memory_error(store->error);
    uint32_t first_new_index = store->dirty_cells.count;
    for (uint32_t first = 0; status == VC_OK && first < ids.count; first += PLUGIN_BATCH_SIZE)
        status = vci_store_assign_cells(store, ids.items + first,
                                        ids.count - first < PLUGIN_BATCH_SIZE ? ids.count - first
                                                                              : PLUGIN_BATCH_SIZE);
    ARRAY_FREE(store->table->allocator, ids);
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(vci_store_insert_pending(store));
    store->nodes.items[cell].count_at_rebuild = store->nodes.items[cell].subtree_count;
    store->nodes.items[cell].assignment_count = 0;
    for (uint32_t i = first_new_index; i < store->dirty_cells.count; i++) {
        cell_node *node = &store->nodes.items[store->dirty_cells.items[i]];
        node->initial_count = node->count_at_rebuild = node->subtree_count;
        node->assignment_count = 0;
    }
    return VC_OK;
}

// Returns the Cell to rebuild because of the changes to `cell`, or VC_NONE. As in a scapegoat tree,
// the cost of a rebuild is proportional to the changes that caused it.
static uint32_t find_rebuild_root(const cell_node *nodes, uint32_t cell) {
    const cell_node *node = &nodes[cell];
    uint64_t subtree_count = node->subtree_count;
    // This child has grown from under 3/5 of its parent's entities to over 3/4.
    if (node->parent != VC_NONE) {
        const cell_node *parent = &nodes[node->parent];
        if (subtree_count > REBUILD_THRESHOLD &&
            4 * subtree_count > 3 * (uint64_t)parent->subtree_count &&
            5 * (uint64_t)node->initial_count < 3 * (uint64_t)parent->count_at_rebuild)
            return node->parent;
    }
    // Entities that started at one point, as in an object pool, may have moved apart since.
    if (node->entities.slot_count > OVERFULL_THRESHOLD &&
        node->assignment_count >= subtree_count / 2)
        return cell;
    bool has_changed_size =
        subtree_count > 2 * (uint64_t)node->count_at_rebuild + REBUILD_THRESHOLD ||
        3 * subtree_count < node->count_at_rebuild;
    return has_changed_size ? cell : VC_NONE;
}

vc_status vci_store_rebuild_unbalanced(entity_store *store) {
    for (uint32_t i = 0; i < store->dirty_cells.count; i++) {
        uint32_t cell = store->dirty_cells.items[i];
        if (store->nodes.items[cell].dirty_position != i + 1) continue;
        cell = find_rebuild_root(store->nodes.items, cell);
        if (cell != VC_NONE) RETURN_IF_ERROR(vci_store_rebuild_subtree(store, cell));
    }
    return VC_OK;
}
