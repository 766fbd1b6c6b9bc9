// Insertion, bulk loading and removal for the R-tree of rtree.h.
#include "common/spatial/rtree.h"

#include "common/base/invariant.h"
#include "common/rooms/multi_frustum_filter.h"
#include "common/simd/simd_base.h"
#include "common/spatial/kd_sort.h"

static uint32_t count_entries(const rtree_node *node) {
    return (uint32_t)__builtin_ctz(~(uint32_t)node->lanes);
}

static vc_box compute_node_bounds(const rtree_node *node) {
    vc_box bounds = aabb_make_empty();
    for (uint32_t lane = 0, count = count_entries(node); lane < count; lane++) {
        vc_box box = block_get_aabb(&node->block, lane);
        aabb_expand(&bounds, &box);
    }
    return bounds;
}

// For assertions: returns true if each entry at or below `node` contains its child's entries.
static bool is_subtree_valid(const aabb_rtree *tree, const rtree_node *node) {
    for (uint32_t lane = 0; node->has_child_nodes && lane < count_entries(node); lane++) {
        if (node->ids[lane] >= tree->count) return false;
        const rtree_node *child = &tree->nodes[node->ids[lane]];
        const vc_box entry = block_get_aabb(&node->block, lane),
                     bounds = compute_node_bounds(child);
        if (!child->lanes || !aabb_contains(&entry, &bounds) || !is_subtree_valid(tree, child))
            return false;
    }
    return true;
}

static void append_entry(rtree_node *node, uint32_t id, const vc_box *box) {
    uint32_t lane = count_entries(node);
    ASSERT_INVARIANT(lane < VC_LANES && node->lanes >> lane == 0);
    block_set_aabb(&node->block, lane, box);
    node->ids[lane] = id;
    node->lanes |= (uint16_t)(1U << lane);
}

// Returns the index of an empty node, or VC_NONE if allocation fails. It invalidates pointers to
// nodes. The capacity starts at 1, since most trees never need a second node.
static uint32_t allocate_node(aabb_rtree *tree, const vc_allocator *allocator,
                              bool has_child_nodes) {
    uint32_t new_index = tree->first_free;
    if (new_index) tree->first_free = tree->nodes[new_index].next_free;
    else {
        if (tree->count == tree->capacity) {
            uint32_t capacity = 2 * tree->capacity + 1;
            rtree_node *nodes = vci_reallocate(allocator, tree->nodes, capacity * sizeof *nodes);
            if (!nodes) return VC_NONE;
            tree->nodes = nodes;
            tree->capacity = capacity;
        }
        new_index = tree->count++;
    }
    tree->nodes[new_index] = (rtree_node){.has_child_nodes = has_child_nodes};
    return new_index;
}

// Moves half of the entries of the full `node` to `other`, by a median split on the axis that gives
// the smallest bounds.
static void distribute_entries(rtree_node *node, rtree_node *other) {
    const rtree_node full_node = *node;
    double min_extent_sum = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        rtree_node halves[2] = {{.has_child_nodes = full_node.has_child_nodes},
                                {.has_child_nodes = full_node.has_child_nodes}};
        float keys[VC_LANES];
        for (uint32_t i = 0; i < VC_LANES; i++)
            keys[i] = 0.5F * full_node.block.min[axis][i] + 0.5F * full_node.block.max[axis][i];
        for (uint32_t i = 0; i < VC_LANES; i++) {
            uint32_t rank = 0;
            for (uint32_t j = 0; j < VC_LANES; j++)
                rank += (keys[j] < keys[i]) | ((keys[j] == keys[i]) & (j < i));
            vc_box box = block_get_aabb(&full_node.block, i);
            append_entry(&halves[rank >= VC_LANES / 2], full_node.ids[i], &box);
        }
        vc_box first = compute_node_bounds(&halves[0]), second = compute_node_bounds(&halves[1]);
        if (aabb_half_extent_sum(&first) + aabb_half_extent_sum(&second) >= min_extent_sum)
            continue;
        min_extent_sum = aabb_half_extent_sum(&first) + aabb_half_extent_sum(&second);
        *node = halves[0];
        *other = halves[1];
    }
}

// Splits the full child in `lane` of node `index`, which must have a free lane.
static bool split_child(aabb_rtree *tree, const vc_allocator *allocator, uint32_t index,
                        uint32_t lane) {
    uint32_t new_index = allocate_node(tree, allocator, false);
    if (new_index == VC_NONE) return false;
    rtree_node *parent = &tree->nodes[index], *full_node = &tree->nodes[parent->ids[lane]];
    distribute_entries(full_node, &tree->nodes[new_index]);
    vc_box first = compute_node_bounds(full_node),
           second = compute_node_bounds(&tree->nodes[new_index]);
    block_set_aabb(&parent->block, lane, &first);
    append_entry(parent, new_index, &second);
    return true;
}

// Returns the lane whose bounds `box` would enlarge least. Ties go to the smaller bounds.
static uint32_t choose_lane(const rtree_node *node, const vc_box *box) {
    constexpr float OWN_SIZE_WEIGHT = 0x1p-6F;
    constexpr float SCALE = 0.125F; // At this scale no sum overflows.
    float costs[VC_LANES];
    for (int lane = 0; lane < VC_LANES; lane += SIMD_WIDTH) {
        vf cost = {};
        for (int axis = 0; axis < 3; axis++) {
            vf low = vf_load(node->block.min[axis] + lane) * SCALE;
            vf high = vf_load(node->block.max[axis] + lane) * SCALE;
            cost += vf_max(low - box->min[axis] * SCALE, (vf){}) +
                    vf_max(box->max[axis] * SCALE - high, (vf){}) + (high - low) * OWN_SIZE_WEIGHT;
        }
        vf_store(costs + lane, cost);
    }
    uint32_t best = 0;
    for (uint32_t lane = 1, count = count_entries(node); lane < count; lane++)
        if (costs[lane] < costs[best]) best = lane;
    return best;
}

// Full nodes are split on the way down, so that a split never has to propagate upward.
bool vci_rtree_insert(aabb_rtree *tree, const vc_allocator *allocator, uint32_t id,
                      const vc_box *box) {
    if (!tree->count && allocate_node(tree, allocator, false) == VC_NONE) return false;
    if (count_entries(tree->nodes) == VC_LANES) {
        uint32_t child = allocate_node(tree, allocator, false);
        if (child == VC_NONE) return false;
        tree->nodes[child] = tree->nodes[0];
        tree->nodes[0] = (rtree_node){.ids = {child}, .lanes = 1, .has_child_nodes = true};
    }
    uint32_t index = 0;
    while (tree->nodes[index].has_child_nodes) {
        rtree_node *node = &tree->nodes[index];
        uint32_t lane = choose_lane(node, box);
        if (count_entries(&tree->nodes[node->ids[lane]]) == VC_LANES) {
            if (!split_child(tree, allocator, index, lane)) return false;
            node = &tree->nodes[index];
            uint32_t other = count_entries(node) - 1;
            if (choose_lane(node, box) == other) lane = other;
        }
        vc_box bounds = block_get_aabb(&node->block, lane);
        aabb_expand(&bounds, box);
        block_set_aabb(&node->block, lane, &bounds);
        index = node->ids[lane];
    }
    append_entry(&tree->nodes[index], id, box);
    return true;
}

// Builds a subtree of `ids`, which are in k-d order. Returns its root, or VC_NONE if allocation
// fails.
static uint32_t build_subtree(aabb_rtree *tree, const vc_allocator *allocator, const vc_box *boxes,
                              const uint32_t *ids, uint32_t count) {
    uint32_t new_index = allocate_node(tree, allocator, count > VC_LANES), ids_per_entry = 1;
    while (ids_per_entry <= (count - 1) / VC_LANES) ids_per_entry *= VC_LANES;
    for (uint32_t i = 0; new_index != VC_NONE && i < count; i += ids_per_entry) {
        uint32_t remaining_count = count - i;
        uint32_t id =
            ids_per_entry == 1
                ? ids[i]
                : build_subtree(tree, allocator, boxes, ids + i,
                                remaining_count < ids_per_entry ? remaining_count : ids_per_entry);
        if (id == VC_NONE) return VC_NONE;
        vc_box box = ids_per_entry == 1 ? boxes[id] : compute_node_bounds(&tree->nodes[id]);
        append_entry(&tree->nodes[new_index], id, &box);
    }
    return new_index;
}

bool vci_rtree_bulk_load(aabb_rtree *tree, const vc_allocator *allocator, const vc_box *boxes,
                         uint32_t count) {
    uint32_t *ids = vci_allocate(allocator, count, sizeof *ids), valid_count = 0;
    for (uint32_t i = 0; ids && i < count; i++)
        if (aabb_is_valid(&boxes[i])) ids[valid_count++] = i;
    bool succeeded = ids && (!valid_count ||
                             (vci_kd_sort_ids(boxes, ids, valid_count, allocator) &&
                              build_subtree(tree, allocator, boxes, ids, valid_count) != VC_NONE));
    vci_free(allocator, ids);
    ASSERT_INVARIANT(!succeeded || !tree->count || is_subtree_valid(tree, tree->nodes));
    return succeeded;
}

// Returns whether `id` was found. Shrinks the bounds above it, and frees the nodes that become
// empty.
static bool remove_from_subtree(aabb_rtree *tree, rtree_node *node, uint32_t id,
                                const vc_box *box) {
    for (uint32_t lane = 0, count = count_entries(node); lane < count; lane++) {
        if (node->has_child_nodes) {
            rtree_node *child = &tree->nodes[node->ids[lane]];
            vc_box bounds = block_get_aabb(&node->block, lane);
            if (!aabb_contains(&bounds, box) || !remove_from_subtree(tree, child, id, box))
                continue;
            bounds = compute_node_bounds(child);
            block_set_aabb(&node->block, lane, &bounds);
            if (child->lanes) return true;
            child->next_free = tree->first_free;
            tree->first_free = node->ids[lane];
        } else if (node->ids[lane] != id) continue;
        vc_box last = block_get_aabb(&node->block, count - 1);
        block_set_aabb(&node->block, lane, &last);
        node->ids[lane] = node->ids[count - 1];
        node->lanes >>= 1;
        node->has_child_nodes &= node->lanes != 0;
        return true;
    }
    return false;
}

void vci_rtree_remove(aabb_rtree *tree, uint32_t id, const vc_box *box) {
    if (tree->count) remove_from_subtree(tree, tree->nodes, id, box);
}

void vci_rtree_free(aabb_rtree *tree, const vc_allocator *allocator) {
    vci_free(allocator, tree->nodes);
    *tree = (aabb_rtree){};
}

uint32_t vci_rtree_find_overlaps(const aabb_rtree *tree, const vc_box *box, uint32_t *out) {
    return tree->count ? SIMD_SELECT(tree->simd, vci_frustum_filter_kernels)
                             ->find_overlaps(tree->nodes, box, out)
                       : 0;
}

void vci_shell_sort_ids(uint32_t *ids, uint32_t count) {
    for (uint32_t gap = get_first_shell_gap(count); gap; gap /= 3)
        for (uint32_t i = gap; i < count; i++) {
            uint32_t id = ids[i], index = i;
            for (; index >= gap && ids[index - gap] > id; index -= gap)
                ids[index] = ids[index - gap];
            ids[index] = id;
        }
}
