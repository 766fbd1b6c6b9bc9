// Creates, marks and frees the store's nodes: one for each Cell that has content.
#include "common/base/message.h"
#include "core/store/update.h"

bool vci_store_mark_dirty(entity_store *store, uint32_t cell) {
    cell_node *nodes = store->nodes.items;
    uint32_t count = 0;
    for (uint32_t ancestor = cell; ancestor != VC_NONE && !nodes[ancestor].dirty_position;
         ancestor = nodes[ancestor].parent)
        count++;
    if (!ARRAY_RESERVE(store->table->allocator, store->dirty_cells,
                       (size_t)store->dirty_cells.count + count))
        return false;
    store->dirty_cells.count += count;
    for (uint32_t position = store->dirty_cells.count; count--; cell = nodes[cell].parent) {
        nodes[cell].dirty_position = position--;
        store->dirty_cells.items[position] = cell;
    }
    return true;
}

vc_status vci_store_create_nodes(entity_store *store, uint32_t cell) {
    const vc_plugin *plugin = store->plugin;
    uint32_t cell_limit = plugin->cell_limit(store->self), ancestor = cell;
    for (uint32_t depth = 0;
         ancestor >= store->nodes.count || !store->nodes.items[ancestor].is_allocated; depth++) {
        vc_cell info = {};
        if (ancestor >= cell_limit)
            return vci_set_error(store->error, VC_ERROR_PLUGIN,
                                 "it uses Cell %u, which it does not have: cell_limit returns %u",
                                 ancestor, cell_limit);
        if (!plugin->cell(store->self, ancestor, &info))
            return vci_set_error(
                store->error, VC_ERROR_PLUGIN,
                "it uses Cell %u, which it does not have: cell returns false for it", ancestor);
        if (info.parent == VC_NONE)
            return vci_set_error(store->error, VC_ERROR_PLUGIN,
                                 "Cell %u is a second root: its parent is VC_NONE", ancestor);
        if (depth == cell_limit)
            return vci_set_error(store->error, VC_ERROR_PLUGIN,
                                 "the parents of Cell %u form a cycle", cell);
        if (!ARRAY_EXTEND(store->table->allocator, store->nodes, (size_t)ancestor + 1))
            return vci_set_memory_error(store->error);
        ancestor = store->nodes.items[ancestor].parent = info.parent;
    }
    for (cell_node *nodes = store->nodes.items; cell != ancestor; cell = nodes[cell].parent) {
        packed_bvh *siblings = &nodes[nodes[cell].parent].children;
        if (!vci_packed_bvh_reserve(siblings, store->table->allocator, siblings->slot_count + 1))
            return vci_set_memory_error(store->error);
        nodes[cell].bounds = aabb_make_empty();
        nodes[cell].slot = packed_bvh_append(siblings, cell, &nodes[cell].bounds);
        nodes[cell].is_allocated = true;
    }
    return VC_OK;
}

void vci_store_free_node(entity_store *store, cell_node *node) {
    vci_packed_bvh_free(&node->entities, store->table->allocator);
    vci_packed_bvh_free(&node->children, store->table->allocator);
    *node = (cell_node){};
}

bool vci_store_get_content_bounds(const entity_store *store, uint32_t cell, vc_box *bounds) {
    const cell_node *node = store_find_node(store, cell);
    uint32_t dynamic_count = cell == VC_ROOT ? store->dynamic_list.slot_count : 0;
    if (!node && !dynamic_count) return false;
    *bounds = node ? node->bounds : aabb_make_empty();
    if (dynamic_count)
        store->kernels->expand_bounds(store->dynamic_list.blocks, count_blocks(dynamic_count),
                                      bounds);
    return true;
}
