// Builds a slot table, and culls sets of its slots against a volume.
#include "plugins/bsp/slot_table.h"

#include "common/base/bitset.h"

#include <string.h>

// In a span of fewer groups, too few are wholly inside a volume to pay for testing that.
constexpr uint32_t CONTAINMENT_TEST_THRESHOLD = 16;

static void set_inverted_bounds(slot_table *table, uint32_t group, const vc_box *bounds) {
    vc_box inverted;
    memcpy(inverted.min, bounds->max, sizeof bounds->max);
    memcpy(inverted.max, bounds->min, sizeof bounds->min);
    block_set_aabb(&table->inverted_level2[group / VC_LANES], group % VC_LANES, &inverted);
}

void vci_slot_table_expand_bounds(slot_table *table, uint32_t slot, const vc_box *box) {
    const vc_box bounds = vci_packed_bvh_expand_levels(&table->bvh, slot, box);
    set_inverted_bounds(table, slot / GROUP_SLOT_COUNT, &bounds);
}

void vci_slot_table_append(slot_table *table, uint32_t id, const vc_box *box) {
    const uint32_t slot = packed_bvh_append(&table->bvh, id, box);
    slot_mask_insert(table->live_masks, slot);
    vci_slot_table_expand_bounds(table, slot, box);
}

bool vci_slot_table_build(slot_table *table, const vc_allocator *allocator, const vc_box *boxes,
                          const uint32_t *ids, uint32_t count, uint32_t spare_slot_count) {
    *table = (slot_table){.arena = {.allocator = *allocator}};
    packed_bvh *bvh = &table->bvh;
    if (!vci_packed_bvh_build(bvh, allocator, boxes, ids, count, spare_slot_count)) return false;
    constexpr uint32_t SPAN_BLOCK_COUNT = MAX_SPAN_GROUP_COUNT * VC_LANES;
    memory_arena *arena = &table->arena;
    table->live_masks = vci_arena_allocate(arena, bvh->level1_block_count, sizeof(slot_mask));
    table->inverted_level2 = vci_arena_allocate(arena, bvh->level2_block_count, sizeof(vc_block));
    table->lane_indices = vci_arena_allocate(arena, SPAN_BLOCK_COUNT, sizeof(uint32_t));
    if (arena->failed) return false;
    for (uint32_t i = 0; i < SPAN_BLOCK_COUNT; i++) table->lane_indices[i] = i;
    for (uint32_t slot = 0; slot < count; slot++) slot_mask_insert(table->live_masks, slot);
    for (uint32_t group = 0; group < count_slot_groups(count); group++) {
        const vc_box bounds =
            block_get_aabb(&packed_bvh_get_level2(bvh)[group / VC_LANES], group % VC_LANES);
        set_inverted_bounds(table, group, &bounds);
    }
    return true;
}

void vci_slot_table_free(slot_table *table) {
    vci_packed_bvh_free(&table->bvh, &table->arena.allocator);
    vci_arena_free(&table->arena);
}

uint64_t vci_slot_table_cull_groups(const slot_table *table, const vc_host *host,
                                    const vc_volume *volume, const vc_block *level2,
                                    uint32_t first_group, uint32_t group_count) {
    // Whole blocks are tested, so the result may have lanes on both sides of the range.
    const uint32_t first_lane = first_group % VC_LANES;
    uint32_t lanes[MAX_SPAN_GROUP_COUNT + 2 * VC_LANES];
    const uint32_t lane_count =
        host->cull_blocks(host, volume, level2 + first_group / VC_LANES, table->lane_indices,
                          nullptr, count_blocks(first_lane + group_count), lanes);
    uint64_t groups = 0;
    for (uint32_t i = 0; i < lane_count; i++) {
        const uint32_t index = lanes[i] - first_lane;
        groups |= (uint64_t)(index < group_count) << index % 64;
    }
    return groups;
}

// Culls the blocks of `span` that are in `block_masks` by their bounds, and then their slots.
static uint32_t cull_span_blocks(const slot_table *table, const vc_host *host,
                                 const vc_volume *volume, const slot_span *span,
                                 const uint16_t *block_masks, uint32_t *out) {
    const packed_bvh *bvh = &table->bvh;
    uint32_t blocks[(MAX_SPAN_GROUP_COUNT + 1) * VC_LANES]; // Ascending, from the span's start.
    const uint32_t block_count =
        host->cull_blocks(host, volume, packed_bvh_get_level1(bvh) + span->first_group,
                          table->lane_indices, block_masks, span->group_count, blocks);
    if (block_count == 0) return 0;
    // One call tests the range from the first to the last of them, with no lanes in the gaps.
    uint16_t lanes[MAX_SPAN_GROUP_COUNT * VC_LANES];
    const uint32_t range_length = blocks[block_count - 1] + 1 - blocks[0];
    const size_t first_block = (size_t)span->first_group * VC_LANES + blocks[0];
    const slot_mask *live_masks = table->live_masks + span->first_group, *masks = span->masks;
    memset(lanes, 0, range_length * sizeof *lanes);
    for (uint32_t i = 0; i < block_count; i++) {
        const uint32_t group = blocks[i] / VC_LANES, block = blocks[i] % VC_LANES;
        lanes[blocks[i] - blocks[0]] = live_masks[group].lanes[block] & masks[group].lanes[block];
    }
    return host->cull_blocks(host, volume, bvh->blocks + first_block,
                             packed_bvh_get_ids(bvh) + VC_LANES * first_block, lanes, range_length,
                             out);
}

// Writes the ids of the live slots of `group` that are in `mask`, with no test.
static uint32_t copy_group_ids(const slot_table *table, const vc_host *host, size_t group,
                               slot_mask mask, uint32_t *out) {
    static const vc_volume unbounded_volume;
    for (int block = 0; block < VC_LANES; block++)
        mask.lanes[block] &= table->live_masks[group].lanes[block];
    return host->cull_blocks(host, &unbounded_volume, table->bvh.blocks + VC_LANES * group,
                             packed_bvh_get_ids(&table->bvh) + GROUP_SLOT_COUNT * group, mask.lanes,
                             VC_LANES, out);
}

uint32_t vci_slot_table_cull_span(const slot_table *table, const vc_host *host,
                                  const vc_volume *volume, const slot_span *span, uint32_t *out) {
    uint64_t contained_groups =
        span->group_count < CONTAINMENT_TEST_THRESHOLD
            ? 0
            : vci_slot_table_cull_groups(table, host, volume, table->inverted_level2,
                                         span->first_group, span->group_count);
    if (contained_groups == 0)
        return cull_span_blocks(table, host, volume, span, span->block_masks, out);
    uint16_t block_masks[MAX_SPAN_GROUP_COUNT];
    if (span->block_masks != nullptr)
        memcpy(block_masks, span->block_masks, span->group_count * sizeof *block_masks);
    else memset(block_masks, 0xFF, sizeof block_masks);
    uint32_t count = 0;
    while (contained_groups != 0) {
        const size_t i = pop_lowest_bit(&contained_groups);
        if (block_masks[i] == 0) continue;
        block_masks[i] = 0;
        count += copy_group_ids(table, host, span->first_group + i, span->masks[i], out + count);
    }
    return count + cull_span_blocks(table, host, volume, span, block_masks, out + count);
}

uint32_t vci_slot_table_cull_set(const slot_table *table, const vc_host *host,
                                 const vc_volume *volume, slot_set slots, uint32_t *out) {
    uint32_t count = 0;
    for (uint32_t group = slots.first_group; group < slots.end_group;
         group += MAX_SPAN_GROUP_COUNT) {
        const uint32_t remaining_count = slots.end_group - group;
        const slot_span span = {
            group, remaining_count < MAX_SPAN_GROUP_COUNT ? remaining_count : MAX_SPAN_GROUP_COUNT,
            slots.masks + group, nullptr};
        count += vci_slot_table_cull_span(table, host, volume, &span, out + count);
    }
    return count;
}
