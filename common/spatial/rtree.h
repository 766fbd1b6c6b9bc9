// A dynamic set of AABBs in a 16-ary tree, for overlap queries: Guttman's R-tree (1984). The size
// of a box is the sum of its sides, not its volume, because portals are flat.
#ifndef COMMON_SPATIAL_RTREE_H
#define COMMON_SPATIAL_RTREE_H

#include "common/base/memory.h"

typedef struct rtree_node {
    alignas(64) vc_block block;
    uint32_t
        ids[VC_LANES]; // By lane: a node index if has_child_nodes, and otherwise the id of a box.
    uint16_t lanes;    // The mask of the lanes in use, which are always the lowest.
    bool has_child_nodes;
    uint32_t next_free; // For a node on the free list: the next one, or 0.
} rtree_node;

// The root is node 0. All zero is an empty tree.
typedef struct aabb_rtree {
    rtree_node *nodes;
    uint32_t count, capacity; // Of `nodes`, including those on the free list.
    uint32_t first_free;      // The head of the free list, or 0.
    vc_simd simd; // The instruction set of vci_rtree_find_overlaps; 0 selects the baseline.
} aabb_rtree;

// Returns false if allocation fails; the tree may then only be freed.
[[nodiscard]] bool vci_rtree_insert(aabb_rtree *tree, const vc_allocator *allocator, uint32_t id,
                                    const vc_box *box);
// Fills an empty tree with the valid elements of `boxes`; the id of each is its index. This is
// several times as fast as inserting them, and gives a better tree. It fails as vci_rtree_insert
// does.
[[nodiscard]] bool vci_rtree_bulk_load(aabb_rtree *tree, const vc_allocator *allocator,
                                       const vc_box *boxes, uint32_t count);
// `box` must be the AABB with which `id` was inserted.
void vci_rtree_remove(aabb_rtree *tree, uint32_t id, const vc_box *box);
void vci_rtree_free(aabb_rtree *tree, const vc_allocator *allocator);

// Writes to `out` the ids of the boxes that overlap `box`, and returns their count. `out` needs
// capacity for every id in the tree.
uint32_t vci_rtree_find_overlaps(const aabb_rtree *tree, const vc_box *box, uint32_t *out);

// Returns the largest gap of Knuth's sequence for a Shellsort of `count` items. Shellsort suits
// short lists and, unlike qsort, never allocates.
static inline uint32_t get_first_shell_gap(uint32_t count) {
    uint32_t gap = 1;
    while (gap < count / 9) gap = 3 * gap + 1;
    return gap;
}

// Sorts `ids` in ascending order. Use it where order matters, since the order of a result depends
// on the history of the tree.
void vci_shell_sort_ids(uint32_t *ids, uint32_t count);

#endif
