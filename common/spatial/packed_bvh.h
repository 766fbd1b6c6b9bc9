// A packed BVH: AABBs with ids, laid out for the SIMD kernels as an implicit 16-ary tree.
//
//   blocks  A slot holds one AABB and its id. Slot s is lane s % 16 of SoA block s / 16.
//   level1  Lane b % 16 of level-1 block b / 16 bounds block b, so a level-1 block spans 256 slots.
//   level2  Lane i % 16 of level-2 block i / 16 bounds level-1 block i, so it spans 4,096 slots.
//
// A slot that is free, or at or past `slot_count`, has an empty AABB and the id VC_NONE. Whole
// blocks can therefore go to vc_host.cull_blocks with no lane masks.
//
// All zero is an empty BVH. Set `levels` before the first allocation, for one of three uses:
// - A flat list (BVH_LEVELS_NONE): vci_packed_bvh_push, vci_packed_bvh_remove and
//   packed_bvh_cull_flat.
// - Bounds that only grow (BVH_LEVELS_BOTH): vci_packed_bvh_build; then packed_bvh_append or
//   packed_bvh_set_aabb, each followed by vci_packed_bvh_expand_levels.
// - Exact bounds (BVH_LEVELS_BY_SIZE), as in the core: each edit marks its block dirty, and the
//   core's `refit` kernel recomputes the levels above the dirty blocks.
//
// Each function that returns bool and takes an allocator returns false, with the BVH unchanged, if
// allocation fails.
#ifndef COMMON_SPATIAL_PACKED_BVH_H
#define COMMON_SPATIAL_PACKED_BVH_H

#include "common/base/invariant.h"
#include "common/base/memory.h"
#include "common/geometry/aabb.h"

// The number of slots that one block of each level spans.
constexpr uint32_t BVH_LEVEL1_SLOT_COUNT = VC_LANES * VC_LANES;
constexpr uint32_t BVH_LEVEL2_SLOT_COUNT = VC_LANES * BVH_LEVEL1_SLOT_COUNT;

// Which levels of bounds a BVH has above its blocks.
typedef enum packed_bvh_levels : uint8_t {
    BVH_LEVELS_BY_SIZE, // Each level, once the capacity is large enough for it to save time.
    BVH_LEVELS_NONE,
    BVH_LEVELS_BOTH, // The capacity is then a multiple of BVH_LEVEL1_SLOT_COUNT.
} packed_bvh_levels;

typedef struct packed_bvh {
    // One allocation: the blocks, the ids, level 1, level 2 and the dirty masks, in this order.
    vc_block *blocks;
    uint32_t slot_count;        // Includes the free slots.
    uint32_t slot_capacity;     // A multiple of VC_LANES.
    uint32_t sorted_slot_count; // The leading slots that the last sort or build filled.
    uint32_t free_slot_count;   // How many of those have been removed since.
    uint32_t level1_block_count, level2_block_count; // 0 for a level that is absent.
    packed_bvh_levels levels;
    // These two measure how far moves have degraded the order. The core's refit maintains them.
    double extent_sum;         // The sum, over the blocks, of their bounds' half extents.
    double sorted_mean_extent; // extent_sum per block just after the last sort; 0 before it.
} packed_bvh;

// Returns the number of blocks that `item_count` lanes occupy.
static inline uint32_t count_blocks(uint32_t item_count) {
    return (item_count + VC_LANES - 1) / VC_LANES;
}

// Returns the ids, by slot.
static inline uint32_t *packed_bvh_get_ids(const packed_bvh *bvh) {
    return (uint32_t *)(void *)(bvh->blocks + bvh->slot_capacity / VC_LANES);
}

static inline vc_block *packed_bvh_get_level1(const packed_bvh *bvh) {
    return (vc_block *)(void *)(packed_bvh_get_ids(bvh) + bvh->slot_capacity);
}

static inline vc_block *packed_bvh_get_level2(const packed_bvh *bvh) {
    return packed_bvh_get_level1(bvh) + bvh->level1_block_count;
}

// Returns a mask for each 16 blocks, with a bit for each block that has changed since the last
// refit. The array is padded to a multiple of 16 masks.
static inline uint16_t *packed_bvh_get_dirty_masks(const packed_bvh *bvh) {
    return (uint16_t *)(void *)(packed_bvh_get_level2(bvh) + bvh->level2_block_count);
}

static inline vc_box packed_bvh_get_aabb(const packed_bvh *bvh, uint32_t slot) {
    return block_get_aabb(&bvh->blocks[slot / VC_LANES], slot % VC_LANES);
}

// Returns the bounds that level 1, which must be present, has for the block of `slot`.
static inline vc_box packed_bvh_get_block_bounds(const packed_bvh *bvh, uint32_t slot) {
    return block_get_aabb(&packed_bvh_get_level1(bvh)[slot / BVH_LEVEL1_SLOT_COUNT],
                          slot / VC_LANES % VC_LANES);
}

// Sets the AABB of `slot` and marks its block dirty. It does not update the levels.
static inline void packed_bvh_set_aabb(packed_bvh *bvh, uint32_t slot, const vc_box *box) {
    ASSERT_INVARIANT(slot < bvh->slot_capacity);
    block_set_aabb(&bvh->blocks[slot / VC_LANES], slot % VC_LANES, box);
    packed_bvh_get_dirty_masks(bvh)[slot / BVH_LEVEL1_SLOT_COUNT] |=
        (uint16_t)(1U << slot / VC_LANES % VC_LANES);
}

// Fills the next slot, which must be within the capacity, and returns its index.
static inline uint32_t packed_bvh_append(packed_bvh *bvh, uint32_t id, const vc_box *box) {
    packed_bvh_get_ids(bvh)[bvh->slot_count] = id;
    packed_bvh_set_aabb(bvh, bvh->slot_count, box);
    return bvh->slot_count++;
}

// Returns true if `slot` is sorted, and `box` is farther from the bounds of its block than a
// quarter of their longest side. Such a box would make those bounds much less selective.
static inline bool packed_bvh_is_outlier(const packed_bvh *bvh, uint32_t slot, const vc_box *box) {
    if (slot >= bvh->sorted_slot_count) return false;
    const vc_box bounds = packed_bvh_get_block_bounds(bvh, slot);
    float longest_side = 0, distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        longest_side = max_float(longest_side, bounds.max[axis] - bounds.min[axis]);
        distance = max_float(distance, max_float(box->min[axis] - bounds.max[axis],
                                                 bounds.min[axis] - box->max[axis]));
    }
    return distance > longest_side / 4;
}

// Tests every slot, without the levels. Writes the ids that `volume` does not cull to `out`, which
// needs a capacity of slot_count + VC_LANES, and returns their count.
static inline uint32_t packed_bvh_cull_flat(const packed_bvh *bvh, const vc_host *host,
                                            const vc_volume *volume, uint32_t *out) {
    if (bvh->slot_count == 0) return 0;
    return host->cull_blocks(host, volume, bvh->blocks, packed_bvh_get_ids(bvh), nullptr,
                             count_blocks(bvh->slot_count), out);
}

// Grows the capacity to `slot_count`. The caller must then fill every slot below `slot_count`,
// because their blocks are left uninitialized. Growing empties the levels and marks all dirty.
[[nodiscard]] bool vci_packed_bvh_reserve(packed_bvh *bvh, const vc_allocator *allocator,
                                          uint32_t slot_count);

// Reserves one more slot and fills it. Its index is the old slot_count.
[[nodiscard]] bool vci_packed_bvh_push(packed_bvh *bvh, const vc_allocator *allocator, uint32_t id,
                                       const vc_box *box);

// Empties `slot`. A sorted slot stays free, since a distant box would enlarge the bounds of its
// block. Into any other slot the last one moves. Returns the id that moved, or VC_NONE.
uint32_t vci_packed_bvh_remove(packed_bvh *bvh, uint32_t slot);

// Sets the AABBs of the last `count` slots, which already have ids, from `boxes[id]`.
void vci_packed_bvh_fill_tail(packed_bvh *bvh, uint32_t count, const vc_box *boxes);

// Replaces the content with `count` ids and their `boxes[id]`, in k-d order, with both levels up
// to date (it sets BVH_LEVELS_BOTH) and with capacity for at least `spare_slot_count` appends.
[[nodiscard]] bool vci_packed_bvh_build(packed_bvh *bvh, const vc_allocator *allocator,
                                        const vc_box *boxes, const uint32_t *ids, uint32_t count,
                                        uint32_t spare_slot_count);

// Expands the bounds above `slot`, in both levels, to contain `box`. Returns the new level-2 entry:
// the bounds of the 256 slots around `slot`.
vc_box vci_packed_bvh_expand_levels(packed_bvh *bvh, uint32_t slot, const vc_box *box);

// Puts the slots in k-d order and drops the free ones. The levels need a refit afterward.
[[nodiscard]] bool vci_packed_bvh_sort(packed_bvh *bvh, const vc_allocator *allocator);

// Reduces the capacity if much of it is unused. The levels then need a refit.
void vci_packed_bvh_shrink(packed_bvh *bvh, const vc_allocator *allocator);

// Frees the memory, and leaves an empty BVH with the same `levels`.
void vci_packed_bvh_free(packed_bvh *bvh, const vc_allocator *allocator);

// For assertions, in linear time: returns true if the counts match the ids, the unused slots are
// empty, and each level contains the one below it.
bool vci_packed_bvh_is_valid(const packed_bvh *bvh);

#endif
