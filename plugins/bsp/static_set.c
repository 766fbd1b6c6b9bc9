// Builds and reads the rows of the static set. A row is the union of the slots of the clusters in
// one row of the PVS. Cluster number `cluster_count` stands for the entities that are everywhere.
#include "plugins/bsp/static_set.h"

#include "common/base/bitset.h"
#include "common/bsp/pvs.h"

#include <string.h>

// A run continues across this many empty groups, which cost a query less than a new run does.
constexpr uint32_t MAX_RUN_GAP = 8;

// The memory budget of the rows, in bytes, is the sum of these. They exceed it only if thousands of
// clusters each see most of a million entities.
constexpr uint64_t ROW_BUDGET_BASE = 64 << 20;
constexpr uint64_t ROW_BUDGET_PER_ENTITY = 256;

// The slots of one group that are in one cluster.
typedef struct static_cluster_mask {
    slot_mask slots;
    uint32_t group;
    uint32_t next; // In `linked_masks`: the index of the cluster's next mask, or 0.
} static_cluster_mask;

typedef struct pvs_row_builder {
    bsp_static_set *set;
    const vc_bsp *bsp;
    memory_arena arena;
    // A linked list for each cluster, whose head is in `first_masks`. Item 0 is a sentinel.
    DYNAMIC_ARRAY(static_cluster_mask) linked_masks;
    // The same masks in cluster order. Once it is filled, `first_masks` has indices in this array.
    static_cluster_mask *sorted_masks;
    uint32_t *first_masks; // By cluster.
    // The row being built, by group: its slots, and whether it has any.
    slot_mask *row_masks;
    uint8_t *is_group_used;
} pvs_row_builder;

// Slots must be added in ascending order.
static bool add_slot_to_cluster(pvs_row_builder *builder, uint32_t cluster, uint32_t slot) {
    uint32_t *head = &builder->first_masks[cluster];
    const uint32_t group = slot / GROUP_SLOT_COUNT;
    if (builder->linked_masks.items[*head].group != group) {
        if (!ARRAY_PUSH(&builder->arena.allocator, builder->linked_masks,
                        (static_cluster_mask){.group = group, .next = *head}))
            return false;
        *head = builder->linked_masks.count - 1;
    }
    slot_mask_insert(&builder->linked_masks.items[*head].slots, slot % GROUP_SLOT_COUNT);
    return true;
}

static bool link_cluster_masks(pvs_row_builder *builder, leaf_index *leaves) {
    const vc_bsp *bsp = builder->bsp;
    const packed_bvh *bvh = &builder->set->table.bvh;
    if (!ARRAY_PUSH(&builder->arena.allocator, builder->linked_masks,
                    (static_cluster_mask){.group = VC_NONE}))
        return false;
    for (uint32_t slot = 0; slot < bvh->slot_count; slot++) {
        vci_locate_entity(leaves, packed_bvh_get_ids(bvh), bvh->slot_count, slot);
        if (leaves->is_everywhere && !add_slot_to_cluster(builder, bsp->cluster_count, slot))
            return false;
        for (uint32_t i = 0; i < leaves->overlap_count; i++) {
            const uint32_t cluster = (uint32_t)bsp->leaves[leaves->overlaps[i].leaf].cluster;
            if (!add_slot_to_cluster(builder, cluster, slot)) return false;
        }
    }
    return true;
}

static bool sort_cluster_masks(pvs_row_builder *builder) {
    const static_cluster_mask *linked_masks = builder->linked_masks.items;
    builder->sorted_masks =
        vci_arena_allocate(&builder->arena, builder->linked_masks.count, sizeof *linked_masks);
    if (builder->sorted_masks == nullptr) return false;
    for (uint32_t cluster = 0, count = 0; cluster < builder->bsp->cluster_count + 2; cluster++) {
        uint32_t index = builder->first_masks[cluster];
        builder->first_masks[cluster] = count;
        for (; index != 0; index = linked_masks[index].next)
            builder->sorted_masks[count++] = linked_masks[index];
    }
    return true;
}

// Adds the slots of the clusters from `first_cluster` up to `end_cluster` to the row being built.
static inline void merge_clusters(const pvs_row_builder *builder, uint32_t first_cluster,
                                  uint32_t end_cluster) {
    slot_mask *row_masks = builder->row_masks;
    uint8_t *is_group_used = builder->is_group_used;
    const static_cluster_mask *mask = builder->sorted_masks + builder->first_masks[first_cluster];
    const static_cluster_mask *end = builder->sorted_masks + builder->first_masks[end_cluster];
    for (; mask < end; mask++) {
        is_group_used[mask->group] = true;
        slot_mask_merge(&row_masks[mask->group], mask->slots);
    }
}

// Appends the mask of `group` to the last row of the set, whose runs start at `first_run`.
static bool append_group(const pvs_row_builder *builder, uint32_t first_run, uint32_t group) {
    const vc_allocator *allocator = &builder->arena.allocator;
    bsp_static_set *set = builder->set;
    group_run *run = set->runs.count > first_run ? &set->runs.items[set->runs.count - 1] : nullptr;
    if (run == nullptr || group - run->first_group >= MAX_SPAN_GROUP_COUNT ||
        group - run->first_group - run->group_count > MAX_RUN_GAP) {
        if (!ARRAY_PUSH(allocator, set->runs, (group_run){group, 0, set->masks.count}))
            return false;
        run = &set->runs.items[set->runs.count - 1];
    }
    const size_t mask_count = (size_t)run->first_mask + group - run->first_group + 1;
    if (!ARRAY_RESERVE(allocator, set->masks, mask_count) ||
        !ARRAY_RESERVE(allocator, set->block_masks, mask_count))
        return false;
    for (; set->masks.count < mask_count; run->group_count++) {
        set->masks.items[set->masks.count++] = (slot_mask){};
        set->block_masks.items[set->block_masks.count++] = 0;
    }
    set->masks.items[mask_count - 1] = builder->row_masks[group];
    set->block_masks.items[mask_count - 1] = slot_mask_get_blocks(&builder->row_masks[group]);
    ASSERT_INVARIANT(run->group_count <= MAX_SPAN_GROUP_COUNT &&
                     run->first_mask + run->group_count == set->masks.count);
    return true;
}

static vc_status build_row(const pvs_row_builder *builder, uint32_t cluster) {
    const uint32_t cluster_count = builder->bsp->cluster_count;
    merge_clusters(builder, cluster, cluster + 1);
    merge_clusters(builder, cluster_count, cluster_count + 1);
    for (uint32_t word = 0; word < bitset_word_count(cluster_count); word++) {
        // Each range of consecutive set bits is merged in one call.
        const uint64_t bits = load_pvs_word(builder->bsp, cluster, word);
        uint64_t first_bits = bits & ~(bits << 1), last_bits = bits & ~(bits >> 1);
        while (first_bits != 0)
            merge_clusters(builder, 64 * word + pop_lowest_bit(&first_bits),
                           64 * word + pop_lowest_bit(&last_bits) + 1);
    }
    bsp_static_set *set = builder->set;
    const uint32_t slot_count = set->table.bvh.slot_count;
    const uint8_t *end = builder->is_group_used + count_slot_groups(slot_count);
    for (uint8_t *is_used = builder->is_group_used; is_used < end; is_used++) {
        if (!*is_used) is_used = memchr(is_used, true, (size_t)(end - is_used));
        if (is_used == nullptr) break;
        const uint32_t group = (uint32_t)(is_used - builder->is_group_used);
        if (!append_group(builder, set->run_offsets[cluster], group)) return VC_ERROR_MEMORY;
        builder->row_masks[group] = (slot_mask){};
        *is_used = false;
    }
    set->run_offsets[cluster + 1] = set->runs.count;
    const uint64_t budget = ROW_BUDGET_BASE + ROW_BUDGET_PER_ENTITY * slot_count;
    return (uint64_t)set->masks.count * sizeof(slot_mask) > budget ? VC_ERROR_LIMIT : VC_OK;
}

vc_status vci_static_set_build(bsp_static_set *set, leaf_index *leaves, const uint32_t *ids,
                               uint32_t count) {
    const vc_allocator *allocator = &leaves->arena.allocator;
    *set = (bsp_static_set){};
    if (!vci_slot_table_build(&set->table, allocator, leaves->host->world->boxes, ids, count, 0))
        return VC_ERROR_MEMORY;
    if (leaves->bsp->pvs == nullptr) return VC_OK;
    pvs_row_builder builder = {.set = set, .bsp = leaves->bsp, .arena = {.allocator = *allocator}};
    const size_t cluster_count = leaves->bsp->cluster_count, group_count = count_slot_groups(count);
    set->run_offsets = vci_arena_allocate(&set->table.arena, cluster_count + 1, sizeof(uint32_t));
    builder.first_masks = vci_arena_allocate(&builder.arena, cluster_count + 2, sizeof(uint32_t));
    builder.row_masks = vci_arena_allocate(&builder.arena, group_count, sizeof(slot_mask));
    builder.is_group_used = vci_arena_allocate(&builder.arena, group_count, sizeof(uint8_t));
    const bool is_ready = set->run_offsets != nullptr && !builder.arena.failed &&
                          link_cluster_masks(&builder, leaves) && sort_cluster_masks(&builder);
    vc_status status = is_ready ? VC_OK : VC_ERROR_MEMORY;
    for (uint32_t i = 0; status == VC_OK && i < cluster_count; i++) status = build_row(&builder, i);
    ARRAY_FREE(allocator, builder.linked_masks);
    vci_arena_free(&builder.arena);
    return status;
}

void vci_static_set_free(bsp_static_set *set) {
    const vc_allocator *allocator = &set->table.arena.allocator;
    ARRAY_FREE(allocator, set->runs);
    ARRAY_FREE(allocator, set->masks);
    ARRAY_FREE(allocator, set->block_masks);
    vci_slot_table_free(&set->table);
}

uint32_t vci_static_set_cull_row(const bsp_static_set *set, const vc_host *host,
                                 const vc_volume *volume, uint32_t cluster, uint32_t *out) {
    if (set->table.bvh.slot_count == 0) return 0;
    uint32_t count = 0;
    for (uint32_t i = set->run_offsets[cluster]; i < set->run_offsets[cluster + 1]; i++) {
        const group_run run = set->runs.items[i];
        const slot_span span = {run.first_group, run.group_count, set->masks.items + run.first_mask,
                                set->block_masks.items + run.first_mask};
        count += vci_slot_table_cull_span(&set->table, host, volume, &span, out + count);
    }
    return count;
}

slot_set vci_static_set_merge_rows(const bsp_static_set *set, const uint32_t *clusters,
                                   uint32_t cluster_count, slot_mask *masks) {
    slot_set slots = {masks, count_slot_groups(set->table.bvh.slot_count), 0};
    if (set->table.bvh.slot_count == 0) return slots;
    for (const uint32_t *cluster = clusters; cluster < clusters + cluster_count; cluster++)
        for (uint32_t i = set->run_offsets[*cluster]; i < set->run_offsets[*cluster + 1]; i++) {
            const group_run run = set->runs.items[i];
            for (uint32_t k = 0; k < run.group_count; k++)
                slot_mask_merge(&masks[run.first_group + k], set->masks.items[run.first_mask + k]);
            const uint32_t end_group = run.first_group + run.group_count;
            if (run.first_group < slots.first_group) slots.first_group = run.first_group;
            if (end_group > slots.end_group) slots.end_group = end_group;
        }
    return slots;
}
