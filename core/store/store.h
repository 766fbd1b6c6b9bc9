// A store holds the entities of one scheme. The plugin assigns each entity to a Cell; the store
// keeps a tree with a node for each Cell that has content, whose entities are in a packed BVH.
// Entities that move often may be in a flat dynamic list instead (dynamic_list.c).
#ifndef CORE_STORE_STORE_H
#define CORE_STORE_STORE_H

#include "core/stage/entity_table.h"
#include "core/store/kernels.h"
#include "core/store/migration_policy.h"

// Where the store keeps an entity.
typedef struct entity_location {
    uint32_t cell;           // VC_NONE for an entity that is not in the store.
    uint32_t slot : 30;      // In the `entities` of that Cell's node, or in the dynamic list.
    uint32_t is_dynamic : 1; // The entity is in the dynamic list, and `cell` is VC_ROOT.
    uint32_t moved_since_sweep : 1; // The referenced bit of the dynamic list's CLOCK sweep.
} entity_location;

// Masking a slot with this changes nothing, but shows the compiler that it fits its bit-field.
constexpr uint32_t LOCATION_SLOT_MASK = VC_MAX_ENTITIES - 1;

// Set the first four fields, and leave the others zero.
typedef struct entity_store {
    const entity_table *table;
    const store_kernels *kernels;
    const vc_plugin *plugin;
    void *self;      // The plugin's instance.
    vc_error *error; // Of the update in progress.

    DYNAMIC_ARRAY(cell_node) nodes;           // By Cell id.
    DYNAMIC_ARRAY(entity_location) locations; // By entity id.
    uint32_array dirty_cells;     // Cells that this update changed, each after its parent.
    uint32_array pending_inserts; // Entities that have a Cell, but no slot in it yet.
    uint64_t sort_budget;         // How many slots of degraded BVHs may be sorted.
    bool has_degraded_bvh;        // A BVH needs sorting, and the budget was too small.
    uint32_t optimize_cursor;     // The Cell at which vci_store_optimize resumes.

    migration_policy policy;
    packed_bvh dynamic_list;       // Flat and unsorted. No node counts or bounds its entities.
    uint32_t sweep_cursor;         // The slot of dynamic_list that the sweep examined last.
    uint32_t dynamic_change_count; // Its insertions and removals since it was ordered by id.
    uint32_t vacancy_count;        // Removed entities that new ones may replace in dynamic_list.
    uint32_array new_dynamic_ids;  // Entities that this update moves to dynamic_list.
    uint32_array tree_update_ids;  // Entities that this update must then handle in the tree.
} entity_store;

// Updates the store and the plugin for the `count` changed entities in `ids`. The first call
// ignores `ids`, and inserts every entity. After a failure the store may only be freed.
vc_status vci_store_update(entity_store *store, const uint32_t *ids, uint32_t count,
                           vc_error *error);
// Sorts a bounded share of the BVHs that earlier moves degraded.
void vci_store_optimize(entity_store *store);
void vci_store_free(entity_store *store);

// Moves the dynamic entity at `location`. `blocks` are those of the dynamic list.
static inline void dynamic_list_set_bounds(vc_block *blocks, entity_location *location,
                                           const vc_box *box) {
    uint32_t slot = location->slot;
    if (!location->moved_since_sweep) location->moved_since_sweep = true;
    block_set_aabb(&blocks[slot / VC_LANES], slot % VC_LANES, box);
}

// Culls `count` slots of the dynamic list from `first`, which is a multiple of VC_LANES. Writes the
// ids that pass to `out`, and returns their count.
static inline uint32_t store_cull_dynamic_list(const entity_store *store, const vc_volume *volume,
                                               uint32_t first, uint32_t count, uint32_t *out) {
    return store->kernels->cull_blocks(volume, store->dynamic_list.blocks + first / VC_LANES,
                                       packed_bvh_get_ids(&store->dynamic_list) + first, nullptr,
                                       count_blocks(count), out);
}

static inline uint32_t store_get_dynamic_count(const entity_store *store) {
    return store->dynamic_list.slot_count;
}

static inline uint32_t store_get_entity_count(const entity_store *store) {
    return store->nodes.items[VC_ROOT].subtree_count + store->dynamic_list.slot_count;
}

// Writes the `bounds` of the entities at or below `cell`. Returns false if there are none.
bool vci_store_get_content_bounds(const entity_store *store, uint32_t cell, vc_box *bounds);

// Returns the node of `cell`, or nullptr if the tree has no entity at or below it.
static inline const cell_node *store_find_node(const entity_store *store, uint32_t cell) {
    return cell < store->nodes.count && store->nodes.items[cell].subtree_count
               ? &store->nodes.items[cell]
               : nullptr;
}

#endif
