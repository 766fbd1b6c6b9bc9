// An R-tree of BVH nodes over the occluder instances. An edit costs one path from a leaf to the
// root.
#ifndef PLUGINS_OCCLUSION_INSTANCE_TREE_H
#define PLUGINS_OCCLUSION_INSTANCE_TREE_H

#include "plugins/occlusion/bvh.h"

// All zero is an empty tree. A slot is VC_LANES * node + lane.
typedef struct instance_tree {
    DYNAMIC_ARRAY(occluder_bvh_node) nodes;
    uint32_array node_slots;     // VC_NONE for the root
    uint32_array instance_slots; // meaningful for the instances in the tree
    uint32_array free_nodes;     // has capacity for every node
    uint32_t root, instance_count;
} instance_tree;

// A leaf's child is BVH_LEAF | its instance's index, and its area is positive. The functions that
// return a bool return false if allocation fails.

// Adds instances that are not in the tree. If they are most of it, builds it anew.
[[nodiscard]] bool vci_tree_insert(instance_tree *tree, const vc_allocator *allocator,
                                   const bvh_entry *leaves, uint32_t count);
// Updates an instance in place if that enlarges no node. Returns whether it did.
bool vci_tree_try_update(instance_tree *tree, const bvh_entry *leaf);
void vci_tree_remove(instance_tree *tree, uint32_t instance);
void vci_tree_free(instance_tree *tree, const vc_allocator *allocator);

#endif
