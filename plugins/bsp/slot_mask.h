// Sets of the slots of a packed BVH, as the lane masks that vc_host.cull_blocks takes.
//
// A group is the 256 slots under one level-1 block of the BVH: 16 blocks of 16 lanes.
#ifndef PLUGINS_BSP_SLOT_MASK_H
#define PLUGINS_BSP_SLOT_MASK_H

#include "common/spatial/packed_bvh.h"

constexpr uint32_t GROUP_SLOT_COUNT = BVH_LEVEL1_SLOT_COUNT;

// Returns the number of groups that `slot_count` slots occupy.
static inline uint32_t count_slot_groups(uint32_t slot_count) {
    return (slot_count + GROUP_SLOT_COUNT - 1) / GROUP_SLOT_COUNT;
}

// A set of the slots of one group.
typedef struct slot_mask {
    uint16_t lanes[VC_LANES]; // By block.
} slot_mask;

static inline void slot_mask_merge(slot_mask *mask, slot_mask other) {
    for (int block = 0; block < VC_LANES; block++) mask->lanes[block] |= other.lanes[block];
}

// Returns a bit for each block that has a slot in `mask`.
static inline uint16_t slot_mask_get_blocks(const slot_mask *mask) {
    // Compilers vectorize the loop with this table, but not with a shift.
    static const uint16_t block_bits[VC_LANES] = {0x1,    0x2,    0x4,    0x8,   0x10,  0x20,
                                                  0x40,   0x80,   0x100,  0x200, 0x400, 0x800,
                                                  0x1000, 0x2000, 0x4000, 0x8000};
    uint16_t blocks = 0;
    for (int block = 0; block < VC_LANES; block++)
        blocks |= (uint16_t)(block_bits[block] & -(mask->lanes[block] != 0));
    return blocks;
}

// In these three, `masks` is an array by group.
static inline bool slot_mask_contains(const slot_mask *masks, uint32_t slot) {
    return masks[slot / GROUP_SLOT_COUNT].lanes[slot / VC_LANES % VC_LANES] >> slot % VC_LANES & 1;
}

static inline void slot_mask_insert(slot_mask *masks, uint32_t slot) {
    masks[slot / GROUP_SLOT_COUNT].lanes[slot / VC_LANES % VC_LANES] |=
        (uint16_t)(1U << slot % VC_LANES);
}

static inline void slot_mask_remove(slot_mask *masks, uint32_t slot) {
    masks[slot / GROUP_SLOT_COUNT].lanes[slot / VC_LANES % VC_LANES] &=
        (uint16_t)~(1U << slot % VC_LANES);
}

// A set of slots in any number of groups.
typedef struct slot_set {
    slot_mask *masks;                // By group, from group 0.
    uint32_t first_group, end_group; // The masks outside this range are empty.
} slot_set;

// Limits the stack memory of a query, and lets one word have a bit for each group of a span.
constexpr uint32_t MAX_SPAN_GROUP_COUNT = 64;

// A set of slots in at most MAX_SPAN_GROUP_COUNT consecutive groups. The arrays start at the first.
typedef struct slot_span {
    uint32_t first_group, group_count;
    const slot_mask *masks;
    const uint16_t *block_masks; // slot_mask_get_blocks of each mask; or null, to test every block.
} slot_span;

#endif
