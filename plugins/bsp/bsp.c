// The descriptor of the `bsp` plugin, and the callbacks that add, move and remove entities.
#include "common/base/message.h"
#include "common/bsp/baked_occluders.h"
#include "plugins/bsp/scheme.h"

// The static set is rebuilt when the new entities and its dead slots exceed 1/N of its slots.
constexpr uint32_t STATIC_REBUILD_DIVISOR = 4;

// How many entities ahead assign_cells prefetches what a move will write.
constexpr uint32_t MOVE_PREFETCH_DISTANCE = 8;

static vc_status create_scheme(const vc_host *host, const vc_setting *, void **self) {
    RETURN_IF_ERROR(vci_create_leaf_index(host, sizeof(bsp_scheme), self));
    bsp_scheme *scheme = *self;
    const vc_bsp *bsp = scheme->leaves.bsp;
    scheme->cluster_count = bsp->pvs != nullptr ? bsp->cluster_count : 0;
    scheme->dynamic_set.leaves = &scheme->leaves;
    scheme->area_portal_doors =
        vci_arena_allocate(&scheme->leaves.arena, bsp->area_portal_count, sizeof(uint32_t));
    if (scheme->area_portal_doors == nullptr ||
        !vci_build_door_index(&scheme->door_panels, &scheme->leaves))
        return VC_ERROR_MEMORY;
    for (uint32_t i = 0; i < bsp->area_portal_count; i++)
        scheme->area_portal_doors[i] = host->door(host, bsp->area_portals[i].door);
    vci_bsp_update_scratch_layout(scheme);
    return VC_OK;
}

static void destroy_scheme(void *self) {
    bsp_scheme *scheme = self;
    const vc_allocator *allocator = &scheme->leaves.arena.allocator;
    vci_static_set_free(&scheme->static_set);
    vci_dynamic_set_free(&scheme->dynamic_set);
    ARRAY_FREE(allocator, scheme->locations);
    ARRAY_FREE(allocator, scheme->area_masks);
    ARRAY_FREE(allocator, scheme->is_new);
    ARRAY_FREE(allocator, scheme->pending_ids);
    vci_destroy_leaf_index(&scheme->leaves);
}

static bool is_dynamic_location(uint32_t location) {
    return location >= LOCATION_DYNAMIC && location < LOCATION_PENDING;
}

// Removes entity `id` from its slot, if it has one, and sets its location.
static void relocate_entity(bsp_scheme *scheme, uint32_t id, uint32_t new_location) {
    const uint32_t location = scheme->locations.items[id];
    if (location < LOCATION_DYNAMIC) slot_table_remove(&scheme->static_set.table, location);
    else if (is_dynamic_location(location))
        slot_table_remove(&scheme->dynamic_set.table, location - LOCATION_DYNAMIC);
    scheme->locations.items[id] = new_location;
}

static void set_is_new(bsp_scheme *scheme, uint32_t id, bool is_new) {
    scheme->new_count += (uint32_t)is_new - scheme->is_new.items[id];
    scheme->is_new.items[id] = is_new;
}

static void remove_entities(void *self, const uint32_t *ids, uint32_t count) {
    bsp_scheme *scheme = self;
    vci_mark_baked_occluders_dirty(&scheme->leaves, ids, count);
    for (uint32_t i = 0; i < count; i++) {
        relocate_entity(scheme, ids[i], LOCATION_ABSENT);
        set_is_new(scheme, ids[i], false);
    }
}

// Returns the area mask of the entity that vci_locate_entity found last.
static uint64_t compute_area_mask(const leaf_index *leaves) {
    uint64_t mask = leaves->overlap_count > 0 ? 0 : ALL_AREAS;
    for (uint32_t i = 0; i < leaves->overlap_count; i++)
        mask |= get_area_mask(leaves->bsp->leaves[leaves->overlaps[i].leaf].area);
    return mask;
}

// Grows the arrays by id to the Stage's id limit, and `pending_ids` by `pending_count` items.
static bool reserve_entities(bsp_scheme *scheme, uint32_t pending_count) {
    const vc_allocator *allocator = &scheme->leaves.arena.allocator;
    const uint32_t id_limit = scheme->leaves.host->world->id_limit;
    if (!vci_reserve_entity_cells(&scheme->leaves) ||
        !ARRAY_RESERVE(allocator, scheme->locations, id_limit) ||
        !ARRAY_RESERVE(allocator, scheme->area_masks, id_limit) ||
        !ARRAY_RESERVE(allocator, scheme->is_new, id_limit) ||
        !ARRAY_RESERVE(allocator, scheme->pending_ids,
                       (size_t)scheme->pending_ids.count + pending_count))
        return false;
    for (; scheme->locations.count < id_limit; scheme->locations.count++) {
        scheme->locations.items[scheme->locations.count] = LOCATION_ABSENT;
        scheme->is_new.items[scheme->locations.count] = false;
    }
    return true;
}

// It must be inlined, or GCC removes the call as having no effect.
[[gnu::always_inline]] static inline void prefetch_dynamic_slot(const bsp_scheme *scheme,
                                                                uint32_t id) {
    if (!is_dynamic_location(scheme->locations.items[id])) return;
    const uint32_t slot = scheme->locations.items[id] - LOCATION_DYNAMIC;
    const packed_bvh *bvh = &scheme->dynamic_set.table.bvh;
    const vc_block *block = &bvh->blocks[slot / VC_LANES];
    const vc_block *level1_block = &packed_bvh_get_level1(bvh)[slot / GROUP_SLOT_COUNT];
    __builtin_prefetch(scheme->dynamic_set.cluster_counts + slot);
    for (size_t offset = 0; offset < sizeof *block; offset += 64) {
        __builtin_prefetch((const char *)block + offset);
        __builtin_prefetch((const char *)level1_block + offset);
    }
}

// A dynamic entity that stays near its block keeps its slot. Any other becomes pending.
static vc_status assign_cells(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    bsp_scheme *scheme = self;
    if (!reserve_entities(scheme, count)) return VC_ERROR_MEMORY;
    vci_mark_baked_occluders_dirty(&scheme->leaves, ids, count);
    const vc_box *boxes = scheme->leaves.host->world->boxes;
    for (uint32_t i = 0; i < count; i++) {
        if (i + MOVE_PREFETCH_DISTANCE < count)
            prefetch_dynamic_slot(scheme, ids[i + MOVE_PREFETCH_DISTANCE]);
        const uint32_t id = ids[i], location = scheme->locations.items[id];
        cells[i] = vci_locate_entity(&scheme->leaves, ids, count, i);
        scheme->area_masks.items[id] = compute_area_mask(&scheme->leaves);
        set_is_new(scheme, id, location == LOCATION_ABSENT);
        const uint32_t slot = location - LOCATION_DYNAMIC;
        if (is_dynamic_location(location) &&
            vci_dynamic_set_try_move(&scheme->dynamic_set, slot, &boxes[id])) {
            if (!vci_dynamic_set_assign_clusters(&scheme->dynamic_set, slot))
                return VC_ERROR_MEMORY;
        } else if (location != LOCATION_PENDING) {
            relocate_entity(scheme, id, LOCATION_PENDING);
            scheme->pending_ids.items[scheme->pending_ids.count++] = id;
        }
    }
    return VC_OK;
}

// Rebuilds the static set with the new entities. If that exceeds its memory budget, the old set
// stays and the new entities are dynamic. Returns false if allocation fails.
static bool rebuild_static_set(bsp_scheme *scheme) {
    const vc_allocator *allocator = &scheme->leaves.arena.allocator;
    const size_t capacity = (size_t)scheme->static_set.table.bvh.slot_count + scheme->new_count;
    uint32_t *ids = vci_allocate(allocator, capacity, sizeof *ids), count = 0;
    if (ids == nullptr) return false;
    for (uint32_t id = 0; id < scheme->locations.count; id++)
        if (scheme->locations.items[id] < LOCATION_DYNAMIC || scheme->is_new.items[id])
            ids[count++] = id;
    ASSERT_INVARIANT(count == capacity - scheme->static_set.table.dead_slot_count);
    bsp_static_set rebuilt;
    const vc_status status = vci_static_set_build(&rebuilt, &scheme->leaves, ids, count);
    vci_free(allocator, ids);
    if (status != VC_OK) {
        vci_static_set_free(&rebuilt);
        scheme->rejected_count = count;
        return status != VC_ERROR_MEMORY;
    }
    for (uint32_t slot = 0; slot < count; slot++) {
        const uint32_t id = packed_bvh_get_ids(&rebuilt.table.bvh)[slot];
        relocate_entity(scheme, id, slot);
        set_is_new(scheme, id, false);
    }
    vci_static_set_free(&scheme->static_set);
    scheme->static_set = rebuilt;
    return true;
}

// Reduces `pending_ids` to one item for each entity that is still pending, and marks those absent.
static void deduplicate_pending_ids(bsp_scheme *scheme) {
    uint32_t *ids = scheme->pending_ids.items, *locations = scheme->locations.items, count = 0;
    for (uint32_t i = 0; i < scheme->pending_ids.count; i++) {
        if (locations[ids[i]] != LOCATION_PENDING) continue;
        locations[ids[i]] = LOCATION_ABSENT;
        ids[count++] = ids[i];
    }
    scheme->pending_ids.count = count;
}

// Gives each pending entity a slot in the dynamic set. Returns false if allocation fails.
static bool insert_pending_entities(bsp_scheme *scheme) {
    bsp_dynamic_set *set = &scheme->dynamic_set;
    const packed_bvh *bvh = &set->table.bvh;
    uint32_array *ids = &scheme->pending_ids;
    deduplicate_pending_ids(scheme);
    uint32_t first_new_slot = bvh->slot_count;
    if (vci_dynamic_set_needs_rebuild(set, ids->count)) {
        const size_t capacity = (size_t)ids->count + bvh->slot_count;
        if (!ARRAY_RESERVE(&scheme->leaves.arena.allocator, *ids, capacity)) return false;
        for (uint32_t slot = 0; slot < bvh->slot_count; slot++)
            if (slot_mask_contains(set->table.live_masks, slot))
                ids->items[ids->count++] = packed_bvh_get_ids(bvh)[slot];
        if (!vci_dynamic_set_rebuild(set, ids->items, ids->count)) return false;
        first_new_slot = 0;
    } else if (!vci_dynamic_set_append(set, ids->items, ids->count)) return false;
    for (uint32_t slot = first_new_slot; slot < bvh->slot_count; slot++)
        scheme->locations.items[packed_bvh_get_ids(bvh)[slot]] = LOCATION_DYNAMIC + slot;
    ids->count = 0;
    return true;
}

static vc_status commit_edits(void *self) {
    bsp_scheme *scheme = self;
    const slot_table *table = &scheme->static_set.table;
    vci_update_baked_occluders(&scheme->leaves);
    // After a rejected rebuild, the next attempt waits until the entity count has halved.
    const uint32_t live_count = table->bvh.slot_count - table->dead_slot_count;
    if (live_count + scheme->new_count < scheme->rejected_count / 2) scheme->rejected_count = 0;
    // Each cluster's row costs as much as a few entities, so a rebuild other than the first also
    // waits for as many changes as there are clusters.
    const uint32_t change_count = scheme->new_count + table->dead_slot_count;
    const bool needs_rebuild =
        scheme->rejected_count == 0 &&
        change_count > table->bvh.slot_count / STATIC_REBUILD_DIVISOR &&
        (change_count > scheme->cluster_count || scheme->max_static_group_count == 0);
    if ((needs_rebuild && !rebuild_static_set(scheme)) || !insert_pending_entities(scheme))
        return VC_ERROR_MEMORY;
    vci_bsp_update_scratch_layout(scheme);
    return VC_OK;
}

static size_t get_scratch_size(const void *self) { return ((const bsp_scheme *)self)->layout.size; }

// A map's sky is solid in its tree, so the tree must not block a directional light.
static uint32_t get_traits(const void *, const vc_host *host) {
    return host->data(host, VC_DATA_BSP)
               ? 0
               : VC_TRAIT_BLOCKS_DIRECTIONAL_LIGHT | VC_TRAIT_ENTITY_OCCLUDERS_ONLY;
}

VC_PLUGIN(bsp) = {
    VC_PLUGIN_HEAD,
    .name = "bsp",
    .summary = "A BSP tree and its PVS, with area portals as doors",
    .reads = (const char *const[]){VC_DATA_BSP, nullptr},
    .create = create_scheme,
    .destroy = destroy_scheme,
    .place = assign_cells,
    .remove = remove_entities,
    .commit = commit_edits,
    .cell_limit = vci_get_bsp_cell_limit,
    .cell = vci_get_bsp_cell_info,
    .accepts = vci_bsp_cell_accepts,
    .scratch_size = get_scratch_size,
    .begin = vci_bsp_begin_query,
    .verdicts = vci_bsp_classify_cells,
    .gather = vci_bsp_collect_visible,
    .narrow = vci_bsp_filter_visible,
    .explain = vci_bsp_explain_entity,
    .draw = vci_bsp_draw_doors,
    .get_traits = get_traits,
};
