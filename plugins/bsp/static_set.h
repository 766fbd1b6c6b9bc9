// The static set: the entities that have not moved. For each cluster it has a row, which is the set
// of the slots whose entity is in that cluster's PVS. A query is then a row and a frustum test.
//
// A row stores only the runs of groups in which it has slots, so its size depends on what the
// cluster sees and not on the size of the level.
#ifndef PLUGINS_BSP_STATIC_SET_H
#define PLUGINS_BSP_STATIC_SET_H

#include "common/bsp/leaf_index.h"
#include "plugins/bsp/slot_table.h"

// Consecutive groups of one row; at most MAX_SPAN_GROUP_COUNT.
typedef struct group_run {
    uint32_t first_group, group_count;
    uint32_t first_mask; // An index in `masks` and `block_masks`.
} group_run;

// All zero is an empty set.
typedef struct bsp_static_set {
    slot_table table;
    uint32_t *run_offsets; // The row of cluster c is runs[run_offsets[c] .. run_offsets[c + 1]).
    DYNAMIC_ARRAY(group_run) runs;
    DYNAMIC_ARRAY(slot_mask) masks;
    DYNAMIC_ARRAY(uint16_t) block_masks; // slot_mask_get_blocks of each of `masks`.
} bsp_static_set;

// Builds the set of the `count` entities in `ids`. Returns VC_ERROR_LIMIT if the rows would exceed
// their memory budget, or VC_ERROR_MEMORY. The caller must free the set in every case.
vc_status vci_static_set_build(bsp_static_set *set, leaf_index *leaves, const uint32_t *ids,
                               uint32_t count);
void vci_static_set_free(bsp_static_set *set);

// Returns the union of the rows of `clusters`. It is written to `masks`, an all-zero array by
// group.
slot_set vci_static_set_merge_rows(const bsp_static_set *set, const uint32_t *clusters,
                                   uint32_t cluster_count, slot_mask *masks);

// Writes to `out` the ids in the row of `cluster` that `volume` does not cull; returns their count.
uint32_t vci_static_set_cull_row(const bsp_static_set *set, const vc_host *host,
                                 const vc_volume *volume, uint32_t cluster, uint32_t *out);

#endif
