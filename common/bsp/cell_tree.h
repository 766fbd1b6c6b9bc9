// The Cells of a scheme on a BSP tree: the open leaves, and enough of the nodes that each Cell has
// at most VC_LANES children. They are numbered depth first, so a subtree is a range of indices.
#ifndef COMMON_BSP_CELL_TREE_H
#define COMMON_BSP_CELL_TREE_H

#include "common/base/memory.h"

#include <viscell/bsp.h>

typedef struct bsp_cell {
    uint32_t parent;      // VC_NONE for the root.
    uint32_t subtree_end; // One past the index of its last descendant.
    uint32_t leaf;        // The index of its BSP leaf, or VC_NONE for a node.
    vc_box bounds;
} bsp_cell;

typedef struct bsp_cell_tree {
    bsp_cell *cells;
    uint32_t cell_count;
    uint32_t *cell_by_leaf; // VC_ROOT for a solid leaf, and for one that no node refers to.
    uint32_t bsp_depth;     // The number of nodes on the BSP tree's longest path.
} bsp_cell_tree;

// Allocates from `arena`, and returns false if that fails. The bounds of a Cell extend `margin`
// past its planes.
[[nodiscard]] bool vci_build_bsp_cell_tree(bsp_cell_tree *tree, const vc_bsp *bsp, float margin,
                                           memory_arena *arena);

#endif
