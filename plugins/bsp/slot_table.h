// Entities in a packed BVH, of which a query tests only the slots in a given set.
//
// A slot keeps its entity until the table is rebuilt, so that sets of slots stay valid. Removing an
// entity only marks its slot as dead.
#ifndef PLUGINS_BSP_SLOT_TABLE_H
#define PLUGINS_BSP_SLOT_TABLE_H

#include "plugins/bsp/slot_mask.h"

// All zero is an empty table.
typedef struct slot_table {
    packed_bvh bvh;        // Its bounds only grow.
    memory_arena arena;    // For the arrays below, and any that the table's owner adds.
    slot_mask *live_masks; // By group: the slots whose entity has not been removed.
    uint32_t dead_slot_count;
    // The BVH's level 2 with min and max exchanged. The kernels test the corner of a box that is
    // farthest inside a volume, so an inverted box passes only if the true one is wholly inside.
    vc_block *inverted_level2;
    uint32_t *lane_indices; // 0, 1, 2, ...: the ids for culling the levels, whose lanes have none.
} slot_table;

// Builds a table of `count` ids and their `boxes[id]`, with capacity for `spare_slot_count` more.
// Returns false if allocation fails. The caller must free the table either way.
[[nodiscard]] bool vci_slot_table_build(slot_table *table, const vc_allocator *allocator,
                                        const vc_box *boxes, const uint32_t *ids, uint32_t count,
                                        uint32_t spare_slot_count);
void vci_slot_table_free(slot_table *table);

// Fills the next slot, which must be within the capacity.
void vci_slot_table_append(slot_table *table, uint32_t id, const vc_box *box);
// Expands the bounds above `slot` to contain `box`.
void vci_slot_table_expand_bounds(slot_table *table, uint32_t slot, const vc_box *box);

static inline void slot_table_remove(slot_table *table, uint32_t slot) {
    ASSERT_INVARIANT(slot < table->bvh.slot_count && slot_mask_contains(table->live_masks, slot));
    slot_mask_remove(table->live_masks, slot);
    table->dead_slot_count++;
}

static inline slot_set slot_table_get_live_set(const slot_table *table) {
    return (slot_set){table->live_masks, 0, count_slot_groups(table->bvh.slot_count)};
}

// Each of these writes to `out` the ids of the live slots in the set that `volume` does not cull,
// and returns their count.
uint32_t vci_slot_table_cull_span(const slot_table *table, const vc_host *host,
                                  const vc_volume *volume, const slot_span *span, uint32_t *out);
uint32_t vci_slot_table_cull_set(const slot_table *table, const vc_host *host,
                                 const vc_volume *volume, slot_set slots, uint32_t *out);

// Returns a bit for each of `group_count` groups, at most MAX_SPAN_GROUP_COUNT, whose box `volume`
// does not cull. `level2` is the BVH's level 2, or `inverted_level2`.
uint64_t vci_slot_table_cull_groups(const slot_table *table, const vc_host *host,
                                    const vc_volume *volume, const vc_block *level2,
                                    uint32_t first_group, uint32_t group_count);

#endif
