// The 16-wide BVH node that the tree of instances and the trees of clusters share.
#ifndef PLUGINS_OCCLUSION_BVH_H
#define PLUGINS_OCCLUSION_BVH_H

#include "common/spatial/kd_sort.h"

// Set in a child that is an instance or a cluster, and not a node.
constexpr uint32_t BVH_LEAF = 1U << 31;

// The occupied lanes come first. The others have an area of 0.
typedef struct occluder_bvh_node {
    alignas(64) vc_block bounds;
    float areas[VC_LANES]; // of the largest cluster below each child
    uint32_t children[VC_LANES];
} occluder_bvh_node;

typedef struct bvh_entry {
    vc_box bounds;
    float area;
    uint32_t child;
} bvh_entry;

static inline bvh_entry get_bvh_entry(const occluder_bvh_node *node, uint32_t lane) {
    return (bvh_entry){block_get_aabb(&node->bounds, lane), node->areas[lane],
                       node->children[lane]};
}

static inline void set_bvh_entry(occluder_bvh_node *node, uint32_t lane, const bvh_entry *entry) {
    block_set_aabb(&node->bounds, lane, &entry->bounds);
    node->areas[lane] = entry->area;
    node->children[lane] = entry->child;
}

static inline uint32_t count_bvh_children(const occluder_bvh_node *node) {
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < VC_LANES; lane++) count += node->areas[lane] > 0;
    return count;
}

// Returns the entry by which a parent refers to `node`, which is at `index`.
bvh_entry vci_bvh_summarize_node(const occluder_bvh_node *node, uint32_t index);

uint32_t vci_bvh_count_nodes(uint32_t leaf_count);

// Builds a packed tree over one or more leaves, with the root last. `centroids` is scratch memory
// from vci_kd_allocate_centroids.
void vci_bvh_build(occluder_bvh_node *nodes, const bvh_entry *leaves, uint32_t leaf_count,
                   kd_centroid *centroids);

#endif
