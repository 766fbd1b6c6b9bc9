// Inserts, moves and removes the entities of a store's tree.
#include "common/base/message.h"
#include "core/store/update.h"

constexpr uint32_t PREFETCH_DISTANCE = 8; // In entities.
// A work list with a larger capacity is freed at the end of each update.
constexpr uint32_t MAX_RETAINED_CAPACITY = 64;

[[gnu::always_inline]] static inline void prefetch_slot(const entity_store *store, uint32_t id) {
    entity_location location = store->locations.items[id];
    if (location.cell == VC_NONE) return;
    const packed_bvh *bvh = &store->nodes.items[location.cell].entities;
    __builtin_prefetch(packed_bvh_get_ids(bvh) + location.slot, 1);
    for (int axis = 0; axis < 3; axis++) {
        __builtin_prefetch(bvh->blocks[location.slot / VC_LANES].min[axis], 1);
        __builtin_prefetch(bvh->blocks[location.slot / VC_LANES].max[axis], 1);
    }
}

static bool remove_entity(entity_store *store, uint32_t id) {
    entity_location *locations = store->locations.items, location = locations[id];
    ASSERT_INVARIANT(!location.is_dynamic);
    cell_node *node = &store->nodes.items[location.cell];
    ASSERT_INVARIANT(packed_bvh_get_ids(&node->entities)[location.slot] == id);
    uint32_t moved_id = vci_packed_bvh_remove(&node->entities, location.slot);
    if (moved_id != VC_NONE) locations[moved_id].slot = location.slot;
    locations[id].cell = VC_NONE;
    add_to_subtree_counts(store->nodes.items, location.cell, -1U);
    return node->dirty_position || vci_store_mark_dirty(store, location.cell);
}

bool vci_store_remove_from_tree(entity_store *store, const uint32_t *ids, uint32_t count) {
    for (uint32_t next = 0; next < count;) {
        uint32_t batch[PLUGIN_BATCH_SIZE], batch_count = 0;
        for (; next < count && batch_count < PLUGIN_BATCH_SIZE; next++)
            if (store->locations.items[ids[next]].cell != VC_NONE) batch[batch_count++] = ids[next];
        for (uint32_t i = 0; i < batch_count; i++) {
            if (i + PREFETCH_DISTANCE < batch_count)
                prefetch_slot(store, batch[i + PREFETCH_DISTANCE]);
            if (!remove_entity(store, batch[i])) return false;
        }
        if (batch_count && store->plugin->remove)
            store->plugin->remove(store->self, batch, batch_count);
    }
    return true;
}

vc_status vci_store_assign_cells(entity_store *store, const uint32_t *ids, uint32_t count) {
    entity_location *locations = store->locations.items;
    uint32_t cells[PLUGIN_BATCH_SIZE];
    bool has_callback = store->plugin->place;
    for (uint32_t i = 0; i < count; i++) cells[i] = has_callback ? locations[ids[i]].cell : VC_ROOT;
    if (has_callback) RETURN_IF_ERROR(store->plugin->place(store->self, ids, count, cells));
    for (uint32_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) prefetch_slot(store, ids[i + PREFETCH_DISTANCE]);
        uint32_t id = ids[i], cell = cells[i];
        if (cell >= store->nodes.count || !store->nodes.items[cell].is_allocated)
            RETURN_IF_ERROR(vci_store_create_nodes(store, cell));
        cell_node *node = &store->nodes.items[cell];
        if (!node->dirty_position && !vci_store_mark_dirty(store, cell))
            return vci_set_memory_error(store->error);
        node->assignment_count++;
        if (cell == locations[id].cell &&
            !packed_bvh_is_outlier(&node->entities, locations[id].slot, &store->table->boxes[id])) {
            packed_bvh_set_aabb(&node->entities, locations[id].slot, &store->table->boxes[id]);
            continue;
        }
        if ((locations[id].cell != VC_NONE && !remove_entity(store, id)) ||
            !ARRAY_PUSH(store->table->allocator, store->pending_inserts, id))
            return vci_set_memory_error(store->error);
        locations[id].cell = cell;
        node->pending_count++;
    }
    return VC_OK;
}

// Each BVH grows once, however many entities it receives. Their AABBs are written when it is
// refitted: here, each would touch six more cache lines of an arbitrary BVH.
vc_status vci_store_insert_pending(entity_store *store) {
    for (uint32_t i = 0; i < store->pending_inserts.count; i++) {
        uint32_t id = store->pending_inserts.items[i];
        entity_location *location = &store->locations.items[id];
        cell_node *node = &store->nodes.items[location->cell];
        if (node->pending_count) {
            if (!vci_packed_bvh_reserve(&node->entities, store->table->allocator,
                                        node->entities.slot_count + node->pending_count))
                return vci_set_memory_error(store->error);
            add_to_subtree_counts(store->nodes.items, location->cell, node->pending_count);
            node->unfilled_count += node->pending_count;
            node->pending_count = 0;
        }
        location->slot = node->entities.slot_count & LOCATION_SLOT_MASK;
        packed_bvh_get_ids(&node->entities)[node->entities.slot_count++] = id;
    }
    store->pending_inserts.count = 0;
    return VC_OK;
}

// Passes those of `ids` that the chain culls to `process_batch`, and removes the others from the
// tree. A null `ids` stands for 0 to `count` - 1.
static vc_status process_in_batches(entity_store *store, const uint32_t *ids, uint32_t count,
                                    vc_status (*process_batch)(entity_store *, const uint32_t *,
                                                               uint32_t)) {
    for (uint32_t first = 0; first < count; first += PLUGIN_BATCH_SIZE) {
        uint32_t chain_ids[PLUGIN_BATCH_SIZE], other_ids[PLUGIN_BATCH_SIZE];
        uint32_t chain_count = 0, other_count = 0;
        for (uint32_t i = first; i < count && i < first + PLUGIN_BATCH_SIZE; i++) {
            uint32_t id = ids ? ids[i] : i;
            if (entity_table_get_cull_mode(store->table, id) == CULL_MODE_CHAIN)
                chain_ids[chain_count++] = id;
            else other_ids[other_count++] = id;
        }
        if (other_count && !vci_store_remove_from_tree(store, other_ids, other_count))
            return vci_set_memory_error(store->error);
        if (chain_count) RETURN_IF_ERROR(process_batch(store, chain_ids, chain_count));
    }
    return VC_OK;
}

// Adds those of `ids` that are not in the store to pending_inserts, without a Cell.
static vc_status queue_new_entities(entity_store *store, const uint32_t *ids, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (store->locations.items[ids[i]].cell == VC_NONE &&
            !ARRAY_PUSH(store->table->allocator, store->pending_inserts, ids[i]))
            return vci_set_memory_error(store->error);
    return VC_OK;
}

static bool reserve_arrays(entity_store *store) {
    if (!store->nodes.count) {
        if (!ARRAY_EXTEND(store->table->allocator, store->nodes, VC_ROOT + 1)) return false;
        store->nodes.items[VC_ROOT] =
            (cell_node){.bounds = aabb_make_empty(), .parent = VC_NONE, .is_allocated = true};
    }
    // Match the table's capacity, so as to reallocate only when it does.
    if (store->locations.capacity < store->table->id_limit) {
        uint32_t capacity = 0;
        if (!vci_grow_array(store->table->allocator, &store->locations.items, &capacity,
                            store->table->capacity, sizeof(entity_location)))
            return false;
        store->locations.capacity = capacity;
    }
    while (store->locations.count < store->table->id_limit)
        store->locations.items[store->locations.count++] = (entity_location){.cell = VC_NONE};
    return true;
}

static void free_work_lists(entity_store *store, uint32_t max_retained_capacity) {
    uint32_array *lists[] = {&store->pending_inserts, &store->tree_update_ids,
                             &store->new_dynamic_ids};
    for (size_t i = 0; i < countof(lists); i++)
        if (lists[i]->capacity > max_retained_capacity)
            ARRAY_FREE(store->table->allocator, *lists[i]);
}

vc_status vci_store_update(entity_store *store, const uint32_t *ids, uint32_t count,
                           vc_error *error) {
    store->error = error;
    bool is_first_update = !store->nodes.count;
    if (!reserve_arrays(store)) return vci_set_memory_error(error);
    if (is_first_update) ids = nullptr, count = store->table->id_limit;
    else if (store->dynamic_list.slot_count || store->policy.migration_budget >= 1 ||
             store->policy.mode >= MIGRATE_ALL_MOVING) {
        if (!vci_store_update_dynamic_list(store, ids, count)) return vci_set_memory_error(error);
        if (!store->tree_update_ids.count && !store->dirty_cells.count) {
            vci_store_optimize(store);
            return VC_OK;
        }
        ids = store->tree_update_ids.items;
        count = store->tree_update_ids.count;
        store->tree_update_ids.count = 0;
    }
    bool can_rebuild = store->plugin->divide;
    // If most entities are new, one rebuild from the root is cheaper than inserting them.
    if (can_rebuild && (is_first_update || count > store->nodes.items[VC_ROOT].subtree_count)) {
        RETURN_IF_ERROR(process_in_batches(store, ids, count, queue_new_entities));
        RETURN_IF_ERROR(vci_store_rebuild_subtree(store, VC_ROOT));
    } else {
        RETURN_IF_ERROR(process_in_batches(store, ids, count, vci_store_assign_cells));
        RETURN_IF_ERROR(vci_store_insert_pending(store));
    }
    if (can_rebuild) RETURN_IF_ERROR(vci_store_rebuild_unbalanced(store));
    vci_store_refit(store, is_first_update ? 0 : count);
    free_work_lists(store, MAX_RETAINED_CAPACITY);
    return store->plugin->commit ? store->plugin->commit(store->self) : VC_OK;
}

void vci_store_free(entity_store *store) {
    if (!store->table) return;
    for (uint32_t cell = 0; cell < store->nodes.count; cell++)
        vci_store_free_node(store, &store->nodes.items[cell]);
    ARRAY_FREE(store->table->allocator, store->nodes);
    ARRAY_FREE(store->table->allocator, store->locations);
    ARRAY_FREE(store->table->allocator, store->dirty_cells);
    free_work_lists(store, 0);
    vci_packed_bvh_free(&store->dynamic_list, store->table->allocator);
    *store = (entity_store){};
}
