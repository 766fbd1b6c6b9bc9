// The dynamic set: the entities that have moved, or are too new to be in the static set. Each group
// of its slot table records which of its slots are in which cluster, and a query takes the union of
// those masks over the visible clusters.
//
// A bitset of clusters has one extra bit, number `cluster_count`. It is always set in a query, and
// stands for the entities that are everywhere.
#ifndef PLUGINS_BSP_DYNAMIC_SET_H
#define PLUGINS_BSP_DYNAMIC_SET_H

#include "common/bsp/leaf_index.h"
#include "plugins/bsp/slot_table.h"

typedef struct dynamic_slot_group dynamic_slot_group;

// To make an empty set, set `leaves` and leave the rest zero.
typedef struct bsp_dynamic_set {
    leaf_index *leaves;
    slot_table table;
    dynamic_slot_group *groups;
    uint32_t *cluster_counts; // By slot: the number of clusters whose mask contains it.
    // By cluster: equal to `stamp` for the clusters of the entity that was assigned last.
    uint64_t *cluster_stamps, stamp;
    uint32_t range_shift; // Shifts a cluster down to the index of its range, which is below 64.
    // Since the last rebuild: the number of moves, and the sum of the blocks' relative growth.
    double move_count, growth_sum;
} bsp_dynamic_set;

// Each function that is [[nodiscard]] returns false if allocation fails.

// Replaces the content with the `count` entities in `ids`, sorted by position.
[[nodiscard]] bool vci_dynamic_set_rebuild(bsp_dynamic_set *set, const uint32_t *ids,
                                           uint32_t count);
void vci_dynamic_set_free(bsp_dynamic_set *set);
// Returns true if the set is too full or too degraded to append `new_count` entities.
bool vci_dynamic_set_needs_rebuild(const bsp_dynamic_set *set, uint32_t new_count);
// Gives the `count` entities in `ids` the next slots, in order.
[[nodiscard]] bool vci_dynamic_set_append(bsp_dynamic_set *set, const uint32_t *ids,
                                          uint32_t count);

// Sets the AABB of `slot`. Returns false, with no change, if `box` is too far from its block.
bool vci_dynamic_set_try_move(bsp_dynamic_set *set, uint32_t slot, const vc_box *box);
// Puts `slot` in exactly the clusters of the leaves that vci_locate_entity found last.
[[nodiscard]] bool vci_dynamic_set_assign_clusters(bsp_dynamic_set *set, uint32_t slot);

// Returns the slots of `group` that are in any cluster of the bitset `clusters`, dead ones
// included.
slot_mask vci_dynamic_set_select_slots(const bsp_dynamic_set *set, uint32_t group,
                                       const uint64_t *clusters);
// Writes to `out` the ids in `clusters` that `volume` does not cull, and returns their count.
uint32_t vci_dynamic_set_cull(const bsp_dynamic_set *set, const vc_volume *volume,
                              const uint64_t *clusters, uint32_t *out);

#endif
