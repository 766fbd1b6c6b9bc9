// The Cells of an octree or a quadtree, for any plugin that needs them. An orthant is an octant or
// a quadrant.
//
// A Cell is split at the median of its entities on each axis, so the tree needs no world size: the
// outer Cells extend to infinity, and the core culls each Cell by the bounds of its content. A
// child accepts a box whose center is on its side of the split, unless the box is too large.
//
// The functions that take `self` are vc_plugin callbacks. To use them, make an orthant_tree the
// first member of the scheme.
#ifndef COMMON_SPATIAL_ORTHANT_TREE_H
#define COMMON_SPATIAL_ORTHANT_TREE_H

#include "common/base/memory.h"

constexpr uint32_t ORTHANT_DEFAULT_LEAF_SIZE = 2048;
constexpr uint32_t ORTHANT_DEFAULT_MAX_DEPTH = 32;
constexpr uint32_t ORTHANT_ALL_AXES = 0b111; // The axis mask of an octree.

typedef struct orthant_cell {
    // Elements 0 to 2 are the split coordinates, or FLT_MAX for an axis that is not split. A box
    // whose half extent exceeds element 3 stays in this Cell.
    float split[4];
    uint32_t first_child; // The first of eight consecutive Cell ids; 0 for a leaf.
    uint32_t parent;      // VC_NONE for the root, and for an id that is not in use.
    uint32_t depth;
} orthant_cell;

typedef struct orthant_tree {
    const vc_host *host;
    vc_allocator allocator;
    DYNAMIC_ARRAY(orthant_cell) cells;
    uint32_t first_free; // The free list of groups of eight, linked by first_child; 0 if empty.
    uint32_t axis_mask;  // A bit for each axis that may be split.
    uint32_t leaf_size, max_depth;
} orthant_tree;

// A Cell with more than about `leaf_size` entities is split, down to `max_depth` levels below the
// root.
vc_status vci_orthant_tree_init(orthant_tree *tree, const vc_host *host, uint32_t axis_mask,
                                uint32_t leaf_size, uint32_t max_depth);
void vci_orthant_tree_free(orthant_tree *tree);

vc_status vci_orthant_tree_assign_cells(void *self, const uint32_t *ids, uint32_t count,
                                        uint32_t *cells);
vc_status vci_orthant_tree_rebuild_subtree(void *self, uint32_t cell, const uint32_t *ids,
                                           uint32_t count);
uint32_t vci_orthant_tree_get_cell_id_limit(const void *self);
bool vci_orthant_tree_get_cell_info(const void *self, uint32_t cell, vc_cell *info);
bool vci_orthant_tree_accepts_entity(const void *self, uint32_t cell, uint32_t id);

// For a scheme that consists of only the tree, and whose first two options are
// ORTHANT_TREE_OPTIONS.
vc_status vci_orthant_tree_create(const vc_host *host, const vc_setting *settings,
                                  uint32_t axis_mask, void **self);
void vci_orthant_tree_destroy(void *self);

/* clang-format off */
#define ORTHANT_TREE_OPTIONS                                                                         \
    {"leaf", "a Cell with more entities than this is divided", ORTHANT_DEFAULT_LEAF_SIZE, 1, 1e9, .is_whole = true}, \
    {"depth", "the maximum number of levels below the root", ORTHANT_DEFAULT_MAX_DEPTH, 0, 64, .is_whole = true}
/* clang-format on */

#define ORTHANT_TREE_CALLBACKS                                                                     \
    .place = vci_orthant_tree_assign_cells, .divide = vci_orthant_tree_rebuild_subtree,            \
    .cell_limit = vci_orthant_tree_get_cell_id_limit, .cell = vci_orthant_tree_get_cell_info,      \
    .accepts = vci_orthant_tree_accepts_entity

#endif
