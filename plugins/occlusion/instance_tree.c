#include "plugins/occlusion/instance_tree.h"

static void set_slot(instance_tree *tree, uint32_t slot, const bvh_entry *entry) {
    set_bvh_entry(&tree->nodes.items[slot / VC_LANES], slot % VC_LANES, entry);
    if (entry->child & BVH_LEAF) tree->instance_slots.items[entry->child & ~BVH_LEAF] = slot;
    else tree->node_slots.items[entry->child] = slot;
}

static bvh_entry get_slot(const instance_tree *tree, uint32_t slot) {
    return get_bvh_entry(&tree->nodes.items[slot / VC_LANES], slot % VC_LANES);
}

static void refit_ancestors(instance_tree *tree, uint32_t node) {
    for (uint32_t slot; (slot = tree->node_slots.items[node]) != VC_NONE; node = slot / VC_LANES) {
        const bvh_entry summary = vci_bvh_summarize_node(&tree->nodes.items[node], node);
        const bvh_entry old = get_slot(tree, slot);
        if (old.area == summary.area && aabb_contains(&old.bounds, &summary.bounds) &&
            aabb_contains(&summary.bounds, &old.bounds))
            return;
        set_slot(tree, slot, &summary);
    }
}

static bool reserve_nodes(instance_tree *tree, const vc_allocator *allocator, uint32_t count) {
    return ARRAY_RESERVE(allocator, tree->nodes, count) &&
           ARRAY_RESERVE(allocator, tree->node_slots, count) &&
           ARRAY_RESERVE(allocator, tree->free_nodes, count);
}

// Returns an empty node with no parent, or VC_NONE if allocation fails.
static uint32_t create_node(instance_tree *tree, const vc_allocator *allocator) {
    if (!reserve_nodes(tree, allocator, tree->nodes.count + 1)) return VC_NONE;
    const uint32_t node = tree->free_nodes.count > 0
                              ? tree->free_nodes.items[--tree->free_nodes.count]
                              : tree->nodes.count++;
    tree->nodes.items[node] = (occluder_bvh_node){};
    tree->node_slots.items[node] = VC_NONE;
    return node;
}

// Deals the children of the full `node`, and `added`, to it and `sibling` along their longest axis.
static void split_node(instance_tree *tree, uint32_t node, uint32_t sibling,
                       const bvh_entry *added) {
    bvh_entry entries[VC_LANES + 1] = {[VC_LANES] = *added};
    vc_box centers = aabb_make_empty();
    for (uint32_t i = 0; i <= VC_LANES; i++) {
        if (i < VC_LANES) entries[i] = get_slot(tree, VC_LANES * node + i);
        aabb_expand_to_points(&centers, kd_make_centroid(&entries[i].bounds, 0).position, 1);
    }
    int axis = aabb_half_extent(&centers, 1) > aabb_half_extent(&centers, 0);
    if (aabb_half_extent(&centers, 2) > aabb_half_extent(&centers, axis)) axis = 2;
    tree->nodes.items[node] = (occluder_bvh_node){};
    for (uint32_t i = 0; i <= VC_LANES; i++) {
        const float center = aabb_center(&entries[i].bounds, axis);
        uint32_t rank = 0;
        for (uint32_t j = 0; j <= VC_LANES; j++) {
            const float other = aabb_center(&entries[j].bounds, axis);
            rank += other < center || (other == center && j < i);
        }
        set_slot(tree,
                 rank < VC_LANES / 2 ? VC_LANES * node + rank
                                     : VC_LANES * sibling + rank - VC_LANES / 2,
                 &entries[i]);
    }
}

static bool add_child(instance_tree *tree, const vc_allocator *allocator, uint32_t node,
                      const bvh_entry *entry) {
    const uint32_t child_count = count_bvh_children(&tree->nodes.items[node]);
    if (child_count < VC_LANES) {
        set_slot(tree, VC_LANES * node + child_count, entry);
        refit_ancestors(tree, node);
        return true;
    }
    const uint32_t sibling = create_node(tree, allocator);
    if (sibling == VC_NONE) return false;
    split_node(tree, node, sibling, entry);
    if (node == tree->root) {
        tree->root = create_node(tree, allocator);
        if (tree->root == VC_NONE) return false;
        tree->node_slots.items[node] = VC_LANES * tree->root;
    }
    const uint32_t slot = tree->node_slots.items[node];
    const bvh_entry first = vci_bvh_summarize_node(&tree->nodes.items[node], node);
    const bvh_entry second = vci_bvh_summarize_node(&tree->nodes.items[sibling], sibling);
    set_slot(tree, slot, &first);
    return add_child(tree, allocator, slot / VC_LANES, &second);
}

// Returns the node of leaves that `bounds` enlarges least. Ties go to the smaller node.
static uint32_t choose_node(const instance_tree *tree, const vc_box *bounds) {
    constexpr double SIZE_WEIGHT = 1.0 / 64;
    uint32_t index = tree->root;
    for (const occluder_bvh_node *node;
         node = &tree->nodes.items[index], !(node->children[0] & BVH_LEAF);) {
        double min_cost = DBL_MAX;
        for (uint32_t lane = 0; lane < VC_LANES && node->areas[lane] > 0; lane++) {
            vc_box child = block_get_aabb(&node->bounds, lane);
            const double old_size = aabb_half_extent_sum(&child);
            aabb_expand(&child, bounds);
            const double cost = aabb_half_extent_sum(&child) - (1 - SIZE_WEIGHT) * old_size;
            index = cost < min_cost ? node->children[lane] : index;
            min_cost = cost < min_cost ? cost : min_cost;
        }
    }
    return index;
}

static bool rebuild_tree(instance_tree *tree, const vc_allocator *allocator, const bvh_entry *added,
                         uint32_t added_count) {
    const uint32_t total = tree->instance_count + added_count;
    const uint32_t node_count = vci_bvh_count_nodes(total);
    bvh_entry *leaves = vci_allocate(allocator, total, sizeof *leaves);
    kd_centroid *centroids = vci_kd_allocate_centroids(allocator, total);
    const bool is_allocated = leaves && centroids && reserve_nodes(tree, allocator, node_count);
    if (is_allocated) {
        memcpy(leaves, added, added_count * sizeof *leaves);
        for (uint32_t slot = 0; slot < VC_LANES * tree->nodes.count; slot++) {
            const bvh_entry entry = get_slot(tree, slot);
            if (entry.area > 0 && entry.child & BVH_LEAF) leaves[added_count++] = entry;
        }
        vci_bvh_build(tree->nodes.items, leaves, total, centroids);
        tree->nodes.count = node_count;
        tree->free_nodes.count = 0;
        tree->instance_count = total;
        tree->root = node_count - 1;
        tree->node_slots.items[tree->root] = VC_NONE;
        for (uint32_t slot = 0; slot < VC_LANES * node_count; slot++) {
            const bvh_entry entry = get_slot(tree, slot);
            if (entry.area > 0) set_slot(tree, slot, &entry);
        }
    }
    vci_free(allocator, leaves);
    vci_free(allocator, centroids);
    return is_allocated;
}

bool vci_tree_insert(instance_tree *tree, const vc_allocator *allocator, const bvh_entry *leaves,
                     uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!ARRAY_EXTEND(allocator, tree->instance_slots, (leaves[i].child & ~BVH_LEAF) + 1))
            return false;
    if (count > tree->instance_count) return rebuild_tree(tree, allocator, leaves, count);
    for (uint32_t i = 0; i < count; i++, tree->instance_count++)
        if (!add_child(tree, allocator, choose_node(tree, &leaves[i].bounds), &leaves[i]))
            return false;
    return true;
}

bool vci_tree_try_update(instance_tree *tree, const bvh_entry *leaf) {
    const uint32_t slot = tree->instance_slots.items[leaf->child & ~BVH_LEAF];
    const uint32_t parent_slot = tree->node_slots.items[slot / VC_LANES];
    if (parent_slot != VC_NONE) {
        const bvh_entry parent = get_slot(tree, parent_slot);
        if (leaf->area > parent.area || !aabb_contains(&parent.bounds, &leaf->bounds)) return false;
    }
    set_slot(tree, slot, leaf);
    return true;
}

static void clear_slot(instance_tree *tree, uint32_t slot) {
    const uint32_t index = slot / VC_LANES;
    occluder_bvh_node *node = &tree->nodes.items[index];
    const uint32_t last_lane = count_bvh_children(node) - 1;
    const bvh_entry last = get_bvh_entry(node, last_lane);
    set_slot(tree, slot, &last);
    node->areas[last_lane] = 0;
    if (last_lane > 0) refit_ancestors(tree, index);
    else if (index != tree->root) {
        tree->free_nodes.items[tree->free_nodes.count++] = index;
        clear_slot(tree, tree->node_slots.items[index]);
    }
}

void vci_tree_remove(instance_tree *tree, uint32_t instance) {
    clear_slot(tree, tree->instance_slots.items[instance]);
    tree->instance_count--;
}

void vci_tree_free(instance_tree *tree, const vc_allocator *allocator) {
    ARRAY_FREE(allocator, tree->nodes);
    ARRAY_FREE(allocator, tree->node_slots);
    ARRAY_FREE(allocator, tree->instance_slots);
    ARRAY_FREE(allocator, tree->free_nodes);
}
