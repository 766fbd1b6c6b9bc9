// The dynamic list holds the entities that move too often for tree updates to be worth their cost.
// They count as entities of the root Cell, the plugin is told that they were removed, and every
// query tests all of them. migration_policy.h decides which entities these are.
#include "core/store/update.h"

// The list is reordered by id when its insertions and removals exceed 1/N of the id range.
constexpr uint32_t REORDER_DIVISOR = 4;

static void append_dynamic(entity_store *store, uint32_t id) {
    uint32_t slot = packed_bvh_append(&store->dynamic_list, id, &store->table->boxes[id]);
    store->locations.items[id] = (entity_location){VC_ROOT, slot & LOCATION_SLOT_MASK,
                                                   .is_dynamic = true, .moved_since_sweep = true};
}

static void remove_dynamic(entity_store *store, uint32_t id) {
    entity_location *locations = store->locations.items;
    ASSERT_INVARIANT(locations[id].is_dynamic &&
                     packed_bvh_get_ids(&store->dynamic_list)[locations[id].slot] == id);
    uint32_t moved_id = vci_packed_bvh_remove(&store->dynamic_list, locations[id].slot);
    if (moved_id != VC_NONE) locations[moved_id].slot = locations[id].slot;
    locations[id] = (entity_location){.cell = VC_NONE};
    store->dynamic_change_count++;
}

// A CLOCK sweep of sweep_quota slots. Returns to the tree the entities that have not moved since
// the previous pass; or, under MIGRATE_BACK_TO_TREE, all that it visits.
static bool sweep_for_stationary(entity_store *store) {
    migration_policy *policy = &store->policy;
    packed_bvh *bvh = &store->dynamic_list;
    uint32_t step_count = (uint32_t)policy->sweep_quota;
    for (policy->sweep_quota -= (float)step_count; step_count && bvh->slot_count; step_count--) {
        if (store->sweep_cursor == 0 || store->sweep_cursor > bvh->slot_count)
            store->sweep_cursor = bvh->slot_count;
        store->sweep_cursor--;
        uint32_t id = packed_bvh_get_ids(bvh)[store->sweep_cursor];
        entity_location *location = &store->locations.items[id];
        if (location->moved_since_sweep && policy->mode != MIGRATE_BACK_TO_TREE)
            location->moved_since_sweep = false;
        else if (ARRAY_PUSH(store->table->allocator, store->tree_update_ids, id))
            remove_dynamic(store, id);
        else return false;
    }
    return true;
}

// Returns whether a changed entity that is not dynamic should become so. A true result uses up one
// unit of migration_budget or one vacancy, where the mode limits migration.
static bool try_admit_dynamic(entity_store *store, entity_location location) {
    migration_policy *policy = &store->policy;
    if (policy->mode == MIGRATE_ALL) return true;
    if (location.cell == VC_NONE) {
        // Particles that replace removed ones start out dynamic; a level being loaded does not.
        bool fills_vacancy = policy->mode == MIGRATE_ALL_MOVING && store->vacancy_count;
        store->vacancy_count -= fills_vacancy;
        return fills_vacancy;
    }
    if (policy->mode == MIGRATE_ALL_MOVING) return true;
    if (policy->migration_budget < 1) return false;
    policy->migration_budget--;
    return true;
}

// Updates or removes those of `ids` that are dynamic, and distributes the others between
// new_dynamic_ids and tree_update_ids.
static bool partition_changed(entity_store *store, const uint32_t *ids, uint32_t count) {
    const entity_table *table = store->table;
    if (!ARRAY_RESERVE(table->allocator, store->tree_update_ids, count)) return false;
    uint32_t *tree_update_ids = store->tree_update_ids.items, tree_update_count = 0,
             dynamic_move_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = ids[i];
        entity_location *location = &store->locations.items[id];
        if (entity_table_get_cull_mode(table, id) != CULL_MODE_CHAIN) {
            if (location->cell == VC_NONE) continue;
            store->vacancy_count += store->vacancy_count < store->locations.count;
            if (location->is_dynamic) remove_dynamic(store, id);
            else tree_update_ids[tree_update_count++] = id;
        } else if (location->is_dynamic) {
            dynamic_list_set_bounds(store->dynamic_list.blocks, location, &table->boxes[id]);
            dynamic_move_count++;
        } else if (!try_admit_dynamic(store, *location)) tree_update_ids[tree_update_count++] = id;
        else if (!ARRAY_PUSH(table->allocator, store->new_dynamic_ids, id)) return false;
    }
    store->tree_update_ids.count = tree_update_count;
    store->policy.dynamic_move_count += (float)dynamic_move_count;
    return true;
}

static bool list_all_tree_entities(entity_store *store) {
    store->new_dynamic_ids.count = 0;
    for (uint32_t id = 0; id < store->locations.count; id++)
        if (!store->locations.items[id].is_dynamic &&
            entity_table_get_cull_mode(store->table, id) == CULL_MODE_CHAIN &&
            !ARRAY_PUSH(store->table->allocator, store->new_dynamic_ids, id))
            return false;
    return true;
}

static bool move_new_to_dynamic_list(entity_store *store) {
    uint32_array *ids = &store->new_dynamic_ids;
    store->dynamic_list.levels = BVH_LEVELS_NONE;
    if (!vci_store_remove_from_tree(store, ids->items, ids->count) ||
        !vci_packed_bvh_reserve(&store->dynamic_list, store->table->allocator,
                                store->dynamic_list.slot_count + ids->count))
        return false;
    for (uint32_t i = 0; i < ids->count; i++) append_dynamic(store, ids->items[i]);
    store->dynamic_change_count += ids->count;
    ids->count = 0;
    return true;
}

// Games usually move entities in id order, so this order makes their writes sequential.
static void order_by_id(entity_store *store) {
    store->dynamic_list.slot_count = store->dynamic_change_count = 0;
    for (uint32_t id = 0; id < store->locations.count; id++)
        if (store->locations.items[id].is_dynamic)
            store->locations.items[id].slot =
                packed_bvh_append(&store->dynamic_list, id, &store->table->boxes[id]) &
                LOCATION_SLOT_MASK;
}

bool vci_store_update_dynamic_list(entity_store *store, const uint32_t *ids, uint32_t count) {
    bool must_empty_tree =
        store->policy.mode == MIGRATE_ALL && store->nodes.items[VC_ROOT].subtree_count;
    if (!partition_changed(store, ids, count) || !sweep_for_stationary(store) ||
        (must_empty_tree && !list_all_tree_entities(store)) ||
        (store->new_dynamic_ids.count && !move_new_to_dynamic_list(store)))
        return false;
    if (store->dynamic_change_count > store->locations.count / REORDER_DIVISOR) order_by_id(store);
    vci_packed_bvh_shrink(&store->dynamic_list, store->table->allocator);
    return true;
}
