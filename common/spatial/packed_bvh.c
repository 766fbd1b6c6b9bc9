// Allocates, edits and sorts a packed BVH. packed_bvh.h describes its layout.
#include "common/spatial/packed_bvh.h"

#include "common/spatial/kd_sort.h"

#include <string.h>

// Up to this many level-1 blocks are tested about as quickly as one level-2 block above them.
constexpr uint32_t LEVEL2_THRESHOLD = 4;
// A BVH grows by 1/N. Copying 28 bytes a slot is cheap, and memory per entity matters more.
constexpr uint32_t SPARE_CAPACITY_DIVISOR = 24;
constexpr uint32_t FILL_PREFETCH_DISTANCE = 24;

static void clear_blocks(vc_block *blocks, uint32_t block_count) {
    for (vc_block *block = blocks; block < blocks + block_count; block++)
        for (int axis = 0; axis < 3; axis++)
            for (int lane = 0; lane < VC_LANES; lane++) {
                block->min[axis][lane] = FLT_MAX;
                block->max[axis][lane] = -FLT_MAX;
            }
}

// Gives `bvh` new, empty storage, without freeing the old. The whole blocks among the first
// `filled_slot_count` slots are left uninitialized, for the caller to overwrite.
[[nodiscard]] static bool allocate_storage(packed_bvh *bvh, const vc_allocator *allocator,
                                           uint32_t min_capacity, uint32_t filled_slot_count) {
    const bool has_both_levels = bvh->levels == BVH_LEVELS_BOTH;
    const uint32_t level1_count = count_blocks(count_blocks(min_capacity));
    const uint32_t level2_count = count_blocks(level1_count);
    const uint32_t block_count =
        has_both_levels ? level1_count * VC_LANES : count_blocks(min_capacity);
    const bool has_level1 =
        has_both_levels || (bvh->levels == BVH_LEVELS_BY_SIZE && block_count > 1);
    const bool has_level2 = has_both_levels || (has_level1 && level1_count > LEVEL2_THRESHOLD);
    bvh->level1_block_count = has_level1 ? level1_count : 0;
    bvh->level2_block_count = has_level2 ? level2_count : 0;

    const uint32_t level_block_count = bvh->level1_block_count + bvh->level2_block_count;
    const size_t dirty_masks_size = level2_count * sizeof(uint16_t[VC_LANES]);
    const size_t ids_size = block_count * sizeof(uint32_t[VC_LANES]);
    bvh->blocks = vci_reallocate(allocator, nullptr,
                                 (block_count + level_block_count) * sizeof(vc_block) + ids_size +
                                     dirty_masks_size);
    if (!bvh->blocks) return false;
    bvh->slot_capacity = block_count * VC_LANES;
    bvh->extent_sum = 0;
    const uint32_t filled_block_count = filled_slot_count / VC_LANES;
    clear_blocks(bvh->blocks + filled_block_count, block_count - filled_block_count);
    clear_blocks(packed_bvh_get_level1(bvh), level_block_count);
    memset(packed_bvh_get_ids(bvh), 0xFF, ids_size); // VC_NONE
    memset(packed_bvh_get_dirty_masks(bvh), 0xFF, dirty_masks_size);
    return true;
}

static bool resize_storage(packed_bvh *bvh, const vc_allocator *allocator, uint32_t min_capacity,
                           uint32_t filled_slot_count) {
    packed_bvh resized = *bvh;
    if (!allocate_storage(&resized, allocator, min_capacity, filled_slot_count)) return false;
    if (bvh->slot_count) {
        memcpy(resized.blocks, bvh->blocks, count_blocks(bvh->slot_count) * sizeof(vc_block));
        memcpy(packed_bvh_get_ids(&resized), packed_bvh_get_ids(bvh),
               bvh->slot_count * sizeof(uint32_t));
    }
    vci_free(allocator, bvh->blocks);
    *bvh = resized;
    return true;
}

static uint32_t add_spare_capacity(uint32_t slot_count) {
    return slot_count + slot_count / SPARE_CAPACITY_DIVISOR;
}

bool vci_packed_bvh_reserve(packed_bvh *bvh, const vc_allocator *allocator, uint32_t slot_count) {
    if (slot_count <= bvh->slot_capacity) return true;
    const uint32_t capacity = bvh->slot_capacity ? add_spare_capacity(slot_count) : slot_count;
    return resize_storage(bvh, allocator, capacity, slot_count);
}

bool vci_packed_bvh_push(packed_bvh *bvh, const vc_allocator *allocator, uint32_t id,
                         const vc_box *box) {
    if (!vci_packed_bvh_reserve(bvh, allocator, bvh->slot_count + 1)) return false;
    packed_bvh_append(bvh, id, box);
    return true;
}

uint32_t vci_packed_bvh_remove(packed_bvh *bvh, uint32_t slot) {
    uint32_t *ids = packed_bvh_get_ids(bvh), emptied_slot = slot;
    ASSERT_INVARIANT(slot < bvh->slot_count && ids[slot] != VC_NONE);
    if (slot < bvh->sorted_slot_count) bvh->free_slot_count++;
    else {
        emptied_slot = --bvh->slot_count;
        const vc_box last_box = packed_bvh_get_aabb(bvh, emptied_slot);
        packed_bvh_set_aabb(bvh, slot, &last_box);
        ids[slot] = ids[emptied_slot];
    }
    const vc_box empty_box = aabb_make_empty();
    packed_bvh_set_aabb(bvh, emptied_slot, &empty_box);
    ids[emptied_slot] = VC_NONE;
    return ids[slot];
}

void vci_packed_bvh_fill_tail(packed_bvh *bvh, uint32_t count, const vc_box *boxes) {
    for (uint32_t slot = bvh->slot_count - count; slot < bvh->slot_count; slot++) {
        const uint32_t *ids = packed_bvh_get_ids(bvh);
        if (slot + FILL_PREFETCH_DISTANCE < bvh->slot_count) {
            const vc_box *later_box = &boxes[ids[slot + FILL_PREFETCH_DISTANCE]];
            __builtin_prefetch(later_box->min);
            __builtin_prefetch(&later_box->max[2]);
        }
        packed_bvh_set_aabb(bvh, slot, &boxes[ids[slot]]);
    }
}

// Expands entry `index` of `level` to contain `box`, and returns the result.
static vc_box expand_entry(vc_block *level, uint32_t index, const vc_box *box) {
    vc_box bounds = block_get_aabb(&level[index / VC_LANES], index % VC_LANES);
    aabb_expand(&bounds, box);
    block_set_aabb(&level[index / VC_LANES], index % VC_LANES, &bounds);
    return bounds;
}

vc_box vci_packed_bvh_expand_levels(packed_bvh *bvh, uint32_t slot, const vc_box *box) {
    ASSERT_INVARIANT(bvh->levels == BVH_LEVELS_BOTH && slot < bvh->slot_count);
    expand_entry(packed_bvh_get_level1(bvh), slot / VC_LANES, box);
    return expand_entry(packed_bvh_get_level2(bvh), slot / BVH_LEVEL1_SLOT_COUNT, box);
}

bool vci_packed_bvh_build(packed_bvh *bvh, const vc_allocator *allocator, const vc_box *boxes,
                          const uint32_t *ids, uint32_t count, uint32_t spare_slot_count) {
    packed_bvh built = {.slot_count = count, .sorted_slot_count = count, .levels = BVH_LEVELS_BOTH};
    const uint32_t capacity = count + spare_slot_count;
    if (capacity && !allocate_storage(&built, allocator, capacity, count)) return false;
    if (count) {
        uint32_t *sorted_ids = memcpy(packed_bvh_get_ids(&built), ids, count * sizeof *ids);
        if (!vci_kd_sort_ids(boxes, sorted_ids, count, allocator)) {
            vci_free(allocator, built.blocks);
            return false;
        }
        for (uint32_t slot = 0; slot < count;) {
            vc_box block_bounds = aabb_make_empty();
            do {
                const vc_box *box = &boxes[sorted_ids[slot]];
                aabb_expand(&block_bounds, box);
                block_set_aabb(&built.blocks[slot / VC_LANES], slot % VC_LANES, box);
            } while (++slot < count && slot % VC_LANES);
            vci_packed_bvh_expand_levels(&built, slot - 1, &block_bounds);
        }
    }
    vci_free(allocator, bvh->blocks);
    *bvh = built;
    ASSERT_INVARIANT(vci_packed_bvh_is_valid(bvh));
    return true;
}

bool vci_packed_bvh_sort(packed_bvh *bvh, const vc_allocator *allocator) {
    const uint32_t count = bvh->slot_count - bvh->free_slot_count;
    // The order within a single block does not matter, so its slots count as unsorted.
    packed_bvh sorted = {.slot_count = count,
                         .sorted_slot_count = count > VC_LANES ? count : 0,
                         .levels = bvh->levels};
    kd_centroid *centroids = vci_kd_allocate_centroids(allocator, count), *next = centroids;
    if (!centroids || !allocate_storage(&sorted, allocator, count, count)) {
        vci_free(allocator, centroids);
        return false;
    }
    const uint32_t *ids = packed_bvh_get_ids(bvh);
    for (uint32_t slot = 0; slot < bvh->slot_count; slot++) {
        const vc_box box = packed_bvh_get_aabb(bvh, slot);
        if (ids[slot] != VC_NONE) *next++ = kd_make_centroid(&box, slot);
    }
    vci_kd_sort_centroids(centroids, count);
    for (uint32_t slot = 0; slot < count; slot++) {
        const uint32_t old_slot = centroids[slot].id;
        const vc_box box = packed_bvh_get_aabb(bvh, old_slot);
        block_set_aabb(&sorted.blocks[slot / VC_LANES], slot % VC_LANES, &box);
        packed_bvh_get_ids(&sorted)[slot] = ids[old_slot];
    }
    vci_free(allocator, centroids);
    vci_free(allocator, bvh->blocks);
    *bvh = sorted;
    return true;
}

void vci_packed_bvh_shrink(packed_bvh *bvh, const vc_allocator *allocator) {
    const uint32_t capacity = add_spare_capacity(bvh->slot_count);
    if (bvh->slot_count == bvh->free_slot_count) vci_packed_bvh_free(bvh, allocator);
    else if (bvh->slot_capacity > add_spare_capacity(capacity) + 2 * VC_LANES)
        resize_storage(bvh, allocator, capacity, bvh->slot_count); // A failure keeps the old one.
}

void vci_packed_bvh_free(packed_bvh *bvh, const vc_allocator *allocator) {
    vci_free(allocator, bvh->blocks);
    *bvh = (packed_bvh){.levels = bvh->levels};
}

bool vci_packed_bvh_is_valid(const packed_bvh *bvh) {
    uint32_t free_slot_count = 0;
    for (uint32_t slot = 0; slot < bvh->slot_capacity; slot++) {
        const vc_box box = packed_bvh_get_aabb(bvh, slot);
        if (packed_bvh_get_ids(bvh)[slot] == VC_NONE) {
            if (aabb_is_valid(&box) || (slot >= bvh->sorted_slot_count && slot < bvh->slot_count))
                return false;
            free_slot_count += slot < bvh->slot_count;
            continue;
        }
        if (slot >= bvh->slot_count) return false;
        if (!bvh->level1_block_count) continue;
        const vc_box level1_bounds = packed_bvh_get_block_bounds(bvh, slot);
        if (!aabb_contains(&level1_bounds, &box)) return false;
        if (!bvh->level2_block_count) continue;
        const vc_box level2_bounds =
            block_get_aabb(&packed_bvh_get_level2(bvh)[slot / BVH_LEVEL2_SLOT_COUNT],
                           slot / BVH_LEVEL1_SLOT_COUNT % VC_LANES);
        if (!aabb_contains(&level2_bounds, &level1_bounds)) return false;
    }
    return free_slot_count == bvh->free_slot_count && bvh->sorted_slot_count <= bvh->slot_count &&
           bvh->slot_count <= bvh->slot_capacity;
}
