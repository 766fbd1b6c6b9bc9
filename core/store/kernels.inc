// Implements store_kernels (kernels.h) for the instruction set of the file that includes this.
#include "common/simd/block_culling.inc"

// The body of cull_blocks. It is always inlined, so that a constant `plane_count` unrolls the loops
// and keeps the planes in registers. `sphere_test` is VOLUME_TEST_SPHERE or 0.
SIMD_INLINE uint32_t cull_blocks_inline(const vc_volume *volume, uint32_t plane_count,
                                        uint32_t sphere_test, const vc_block *blocks,
                                        const uint32_t *ids, const uint16_t *lanes,
                                        uint32_t block_count, uint32_t *out) {
    simd_plane planes[VC_MAX_PLANES];
    uint32_t *end = out;
#pragma GCC unroll 6
    for (uint32_t plane = 0; plane < plane_count; plane++)
        planes[plane] = splat_plane(volume->planes[plane]);
    for (uint32_t i = 0; i < block_count; i++) {
        uint32_t active_mask = lanes ? lanes[i] : get_occupied_mask(ids + (size_t)i * VC_LANES);
        if (lanes && !active_mask) continue;
        uint32_t culled_mask = get_culled_mask(volume, sphere_test, blocks + i);
#pragma GCC unroll 6
        for (uint32_t plane = 0; plane < plane_count; plane++)
            culled_mask |= get_behind_mask(&planes[plane], blocks + i);
        end = store_selected_ids(end, ids + (size_t)i * VC_LANES, active_mask & ~culled_mask);
    }
    return (uint32_t)(end - out);
}

static uint32_t cull_blocks(const vc_volume *volume, const vc_block *blocks, const uint32_t *ids,
                            const uint16_t *lanes, uint32_t block_count, uint32_t *out) {
    uint32_t sphere_test = volume_test_mask(volume) & VOLUME_TEST_SPHERE;
    if (!sphere_test && volume->plane_count == 6)
        return cull_blocks_inline(volume, 6, 0, blocks, ids, lanes, block_count, out);
    if (!sphere_test && volume->plane_count == 5)
        return cull_blocks_inline(volume, 5, 0, blocks, ids, lanes, block_count, out);
    return cull_blocks_inline(volume, volume->plane_count, sphere_test, blocks, ids, lanes,
                              block_count, out);
}

#include "core/store/traverse.inc"

static uint32_t traverse_cells(cell_traversal *traversal, cell_visit start, uint32_t *out) {
    const cell_node *node = &traversal->nodes[start.cell];
    // A frustum intersects most blocks of a small Stage, so testing level 1 first saves nothing.
    bool is_root_frustum = start.cell == VC_ROOT && !(start.tests & VOLUME_TEST_SPHERE);
    uint32_t max_linear_slot_count = (is_root_frustum ? 6 : 1) * MAX_LINEAR_BLOCK_COUNT * VC_LANES;
    if (!node->children.slot_count && node->entities.slot_count <= max_linear_slot_count) {
        const packed_bvh *bvh = &node->entities;
        traversal->visited_cell_count++;
        return bvh->slot_count
                   ? cull_blocks(traversal->volume, bvh->blocks, packed_bvh_get_ids(bvh), nullptr,
                                 count_blocks(bvh->slot_count), out)
                   : 0;
    }
    return traverse_in_batches(traversal, start, out);
}

static uint32_t cull_ids(const vc_volume *volume, const vc_box *boxes, const uint32_t *ids,
                         uint32_t count, uint32_t *out) {
    uint32_t *end = out, tests = volume_test_mask(volume);
    for (uint32_t first_index = 0; first_index < count; first_index += VC_LANES) {
        alignas(64) vc_block block;
        uint32_t block_ids[VC_LANES];
        uint32_t active_mask =
            load_block_by_ids(boxes, ids + first_index, count - first_index, block_ids, &block);
        end = store_selected_ids(end, block_ids,
                                 active_mask & ~get_culled_mask(volume, tests, &block));
    }
    return (uint32_t)(end - out);
}

static vc_verdict classify_aabb(const vc_volume *volume, uint32_t tests, const vc_box *box) {
    alignas(64) vc_block block = {};
    vi straddled_tests[VECTORS_PER_BLOCK];
    block_set_aabb(&block, 0, box);
    if (classify_block(volume, tests, &block, straddled_tests) & 1) return VC_INVISIBLE;
    return straddled_tests[0][0] ? VC_PARTLY_VISIBLE : VC_FULLY_VISIBLE;
}

SIMD_INLINE vc_box compute_bounds(const vc_block *blocks, uint32_t count) {
    vc_box box;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        vf low = vf_splat(FLT_MAX), high = -low;
        for (const vc_block *block = blocks; block < blocks + count; block++)
            FOR_EACH_VECTOR (first_lane) {
                low = vf_min(low, vf_load(block->min[axis] + first_lane));
                high = vf_max(high, vf_load(block->max[axis] + first_lane));
            }
        box.min[axis] = vf_reduce_min(low);
        box.max[axis] = vf_reduce_max(high);
    }
    return box;
}

static void expand_bounds(const vc_block *blocks, uint32_t count, vc_box *bounds) {
    vc_box block_bounds = compute_bounds(blocks, count);
    aabb_expand(bounds, &block_bounds);
}

// Returns the sum of the half extents of `box`, or 0 if it is empty.
SIMD_INLINE double compute_extent(const vc_box *box) {
    double size = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) size += (double)max_float(aabb_half_extent(box, axis), 0);
    return size;
}

// Recomputes the dirty entries of level-1 block `index`, and its own entry in level 2.
static void refit_level1_block(packed_bvh *bvh, uint32_t index) {
    vc_block *level1_block = packed_bvh_get_level1(bvh) + index;
    uint16_t *dirty_masks = packed_bvh_get_dirty_masks(bvh) + index;
    uint32_t first_index = index * VC_LANES;
    FOR_EACH_BIT (i, *dirty_masks & block_mask_below(bvh->slot_capacity / VC_LANES - first_index)) {
        vc_box old_box = block_get_aabb(level1_block, i),
               box = compute_bounds(bvh->blocks + first_index + i, 1);
        bvh->extent_sum += compute_extent(&box) - compute_extent(&old_box);
        block_set_aabb(level1_block, i, &box);
    }
    if (!bvh->level2_block_count) return;
    vc_box box = compute_bounds(level1_block, 1);
    block_set_aabb(packed_bvh_get_level2(bvh) + index / VC_LANES, index % VC_LANES, &box);
}

static void refit_bvh(packed_bvh *bvh, vc_box *bounds) {
    if (!bvh->slot_count) return;
    uint32_t level1_count = bvh->level1_block_count, level2_count = bvh->level2_block_count;
    uint16_t *dirty_masks = packed_bvh_get_dirty_masks(bvh);
    for (uint32_t first_index = 0; first_index < level1_count; first_index += VC_LANES) {
        uint64_t words[4];
        memcpy(words, dirty_masks + first_index, sizeof words);
        if (!(words[0] | words[1] | words[2] | words[3])) continue;
        for (uint32_t index = first_index; index < level1_count && index < first_index + VC_LANES;
             index++)
            if (dirty_masks[index]) refit_level1_block(bvh, index);
        memset(dirty_masks + first_index, 0, sizeof words);
    }
    if (level2_count) expand_bounds(packed_bvh_get_level2(bvh), level2_count, bounds);
    else
        expand_bounds(level1_count ? packed_bvh_get_level1(bvh) : bvh->blocks,
                      level1_count ? level1_count : 1, bounds);
}

const store_kernels SIMD_NAME(vci_store_kernels) = {traverse_cells, cull_ids,  cull_blocks,
                                                    classify_aabb,  refit_bvh, expand_bounds};
