// The kernels of multi_frustum_filter.h, compiled for the instruction set of the including file.
#include "common/simd/block_culling.inc"

// Returns the lanes of `block` that `filter` applies to: those that its boundary separates from the
// eye.
SIMD_INLINE uint32_t get_separated_mask(const multi_frustum_filter *filter, const vc_block *block) {
    const vc_box *boundary = filter->boundary;
    if (!boundary) return ALL_LANES;
    const float (*min_side_rows)[VC_LANES] = filter->is_eye_outside ? block->min : block->max;
    const float (*max_side_rows)[VC_LANES] = filter->is_eye_outside ? block->max : block->min;
    uint32_t outside_lanes = 0;
    FOR_EACH_VECTOR (first_lane) {
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            outside_lanes |= (vf_less_mask(vf_load(min_side_rows[axis] + first_lane),
                                           vf_splat(boundary->min[axis])) |
                              vf_less_mask(vf_splat(boundary->max[axis]),
                                           vf_load(max_side_rows[axis] + first_lane)))
                             << first_lane;
    }
    return filter->is_eye_outside ? ALL_LANES & ~outside_lanes : outside_lanes;
}

static uint32_t filter_node(const multi_frustum_filter *filters, uint32_t filter_count,
                            const rtree_node *nodes, const rtree_node *node, uint32_t *out) {
    uint32_t kept_lanes = node->lanes, count = 0;
    for (const multi_frustum_filter *filter = filters; filter < filters + filter_count; filter++) {
        uint32_t rejected_lanes = kept_lanes & get_separated_mask(filter, &node->block);
        for (uint32_t i = 0; rejected_lanes && i < filter->frustum_count; i++)
            rejected_lanes &= get_culled_mask(&filter->frusta[i],
                                              volume_test_mask(&filter->frusta[i]), &node->block);
        kept_lanes &= ~rejected_lanes;
    }
    if (!node->has_child_nodes)
        return (uint32_t)(store_selected_ids(out, node->ids, kept_lanes) - out);
    FOR_EACH_BIT (lane, kept_lanes)
        count += filter_node(filters, filter_count, nodes, &nodes[node->ids[lane]], out + count);
    return count;
}

static uint32_t filter_tree(const multi_frustum_filter *filters, uint32_t filter_count,
                            const aabb_rtree *tree, uint32_t *out) {
    return tree->count ? filter_node(filters, filter_count, tree->nodes, tree->nodes, out) : 0;
}

// It recurses only where `box` overlaps several child nodes, and otherwise loops.
static uint32_t *collect_overlaps(const rtree_node *nodes, const rtree_node *node,
                                  const vc_box *box, uint32_t *out) {
    const vc_box local_box = *box;
    for (;;) {
        uint32_t kept_lanes =
            node->lanes &
            ~get_separated_mask(&(multi_frustum_filter){.boundary = &local_box}, &node->block);
        if (!kept_lanes || !node->has_child_nodes) {
            FOR_EACH_BIT (lane, kept_lanes) *out++ = node->ids[lane];
            return out;
        }
        for (; kept_lanes & (kept_lanes - 1); kept_lanes &= kept_lanes - 1)
            out = collect_overlaps(nodes, &nodes[node->ids[__builtin_ctz(kept_lanes)]], box, out);
        node = &nodes[node->ids[__builtin_ctz(kept_lanes)]];
    }
}

static uint32_t find_overlaps(const rtree_node *nodes, const vc_box *box, uint32_t *out) {
    return (uint32_t)(collect_overlaps(nodes, nodes, box, out) - out);
}

// filter_ids processes this many blocks together, so that each plane is splatted once for all.
constexpr uint32_t BATCH_BLOCK_COUNT = 16;

// Clears from `rejected_lanes` the boxes that are in `frustum`. `pending_blocks` has a bit for each
// block with rejected lanes, and its new value is returned. Each plane tests only the blocks in
// which the earlier planes left a box.
SIMD_INLINE uint32_t accept_visible_lanes(const vc_volume *frustum, const vc_block *blocks,
                                          uint32_t pending_blocks, uint32_t *rejected_lanes) {
    uint32_t inside_lanes[BATCH_BLOCK_COUNT], remaining_blocks = pending_blocks;
    memcpy(inside_lanes, rejected_lanes, sizeof inside_lanes);
    for (uint32_t plane_index = frustum->plane_count; remaining_blocks && plane_index--;) {
        simd_plane plane = splat_plane(frustum->planes[plane_index]);
        FOR_EACH_BIT (i, remaining_blocks) {
            inside_lanes[i] &= ~get_behind_mask(&plane, &blocks[i]);
            remaining_blocks ^= (uint32_t)!inside_lanes[i] << i;
        }
    }
    FOR_EACH_BIT (i, remaining_blocks) {
        rejected_lanes[i] &=
            ~inside_lanes[i] |
            get_culled_mask(frustum, volume_test_mask(frustum) & VOLUME_TEST_SPHERE, &blocks[i]);
        pending_blocks ^= (uint32_t)!rejected_lanes[i] << i;
    }
    return pending_blocks;
}

static uint32_t filter_ids(const multi_frustum_filter *filters, uint32_t filter_count,
                           const vc_box *boxes, const uint32_t *ids, uint32_t id_count,
                           uint32_t *out) {
    uint32_t *end = out;
    for (uint32_t first = 0; first < id_count;) {
        alignas(64) vc_block blocks[BATCH_BLOCK_COUNT];
        uint32_t block_ids[BATCH_BLOCK_COUNT][VC_LANES], kept_lanes[BATCH_BLOCK_COUNT],
            block_count = 0;
        for (; first < id_count && block_count < BATCH_BLOCK_COUNT;
             first += VC_LANES, block_count++)
            kept_lanes[block_count] = load_block_by_ids(
                boxes, ids + first, id_count - first, block_ids[block_count], &blocks[block_count]);
        for (const multi_frustum_filter *filter = filters; filter < filters + filter_count;
             filter++) {
            uint32_t rejected_lanes[BATCH_BLOCK_COUNT] = {}, pending_blocks = 0;
            for (uint32_t i = 0; i < block_count; i++) {
                rejected_lanes[i] = kept_lanes[i] & get_separated_mask(filter, &blocks[i]);
                pending_blocks |= (uint32_t)(rejected_lanes[i] != 0) << i;
            }
            for (uint32_t i = 0; pending_blocks && i < filter->frustum_count; i++)
                pending_blocks = accept_visible_lanes(&filter->frusta[i], blocks, pending_blocks,
                                                      rejected_lanes);
            for (uint32_t i = 0; i < block_count; i++) kept_lanes[i] &= ~rejected_lanes[i];
        }
        for (uint32_t i = 0; i < block_count; i++)
            end = store_selected_ids(end, block_ids[i], kept_lanes[i]);
    }
    return (uint32_t)(end - out);
}

const frustum_filter_kernels SIMD_NAME(vci_frustum_filter_kernels) = {filter_tree, filter_ids,
                                                                      find_overlaps};
