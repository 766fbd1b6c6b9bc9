// Chooses the nodes of a BSP tree that become Cells, and numbers the Cells.
#include "common/bsp/cell_tree.h"

#include "common/base/invariant.h"
#include "common/bsp/descent.h"
#include "common/geometry/aabb.h"

// A node becomes a Cell if it would otherwise pass more child Cells than this to its parent. With
// two sides, no Cell then has more children than the core tests at once.
constexpr uint32_t MAX_INHERITED_CELL_COUNT = VC_LANES / 2;

typedef struct cell_tree_builder {
    const vc_bsp *bsp;
    // By leaf: get_side_key of the first reference to it, which gets its Cell; or 0.
    uint32_t *leaf_owners;
    vc_box *leaf_bounds;
    // The rest are by node.
    uint32_t *subtree_cell_counts; // The Cells at and below it.
    uint32_t *top_cell_counts;     // Those of them that have no ancestor among them.
    uint32_t *depths;
    uint32_t *first_cells;  // The index of the first Cell of its subtree.
    uint32_t *parent_cells; // The nearest Cell above it.
    vc_box *node_bounds;
} cell_tree_builder;

static uint32_t get_side_key(uint32_t node, int side) { return 2 * node + (uint32_t)side + 1; }

// Here and below, `counts` is `subtree_cell_counts` or `top_cell_counts`.
static uint32_t count_side_cells(const cell_tree_builder *builder, const uint32_t *counts,
                                 uint32_t node, int side) {
    const int32_t child = builder->bsp->nodes[node].children[side];
    if (child >= 0) return counts[child];
    return builder->bsp->leaves[~child].cluster >= 0 &&
           builder->leaf_owners[~child] == get_side_key(node, side);
}

static uint32_t count_descendant_cells(const cell_tree_builder *builder, const uint32_t *counts,
                                       uint32_t node) {
    return count_side_cells(builder, counts, node, 0) + count_side_cells(builder, counts, node, 1);
}

// Sets the bounds and the owners of the leaves, from the root down. Returns the tree's depth.
static uint32_t compute_bounds(const cell_tree_builder *builder, float margin) {
    const vc_bsp *bsp = builder->bsp;
    uint32_t max_depth = 0;
    builder->node_bounds[0] = bsp->bounds;
    for (uint32_t i = 0; i < bsp->leaf_count; i++) builder->leaf_bounds[i] = aabb_make_empty();
    for (uint32_t node = 0; node < bsp->node_count; node++) {
        const uint32_t child_depth = builder->depths[node] + 1;
        if (child_depth > max_depth) max_depth = child_depth;
        for (int side = 0; side < 2; side++) {
            const int32_t child = bsp->nodes[node].children[side];
            vc_box bounds = builder->node_bounds[node]; // An empty side keeps these.
            vci_clip_aabb_to_side(&bounds, &bsp->nodes[node], side, margin);
            if (child >= 0) {
                builder->node_bounds[child] = bounds;
                builder->depths[child] = child_depth;
                continue;
            }
            aabb_expand(&builder->leaf_bounds[~child], &bounds);
            if (builder->leaf_owners[~child] == 0)
                builder->leaf_owners[~child] = get_side_key(node, side);
        }
    }
    return max_depth;
}

// Decides which nodes are Cells, from the leaves up. The root node is one unless a single Cell is
// below it, which is then the root Cell.
static void count_cells(const cell_tree_builder *builder) {
    for (uint32_t node = builder->bsp->node_count; node-- > 0;) {
        const uint32_t top_count = count_descendant_cells(builder, builder->top_cell_counts, node);
        const bool is_cell = top_count > (node > 0 ? MAX_INHERITED_CELL_COUNT : 1);
        builder->top_cell_counts[node] = is_cell ? 1 : top_count;
        builder->subtree_cell_counts[node] =
            count_descendant_cells(builder, builder->subtree_cell_counts, node) + is_cell;
    }
}

static void number_cells(bsp_cell_tree *tree, const cell_tree_builder *builder) {
    const vc_bsp *bsp = builder->bsp;
    const uint32_t *counts = builder->subtree_cell_counts;
    const bool is_one_open_leaf = bsp->node_count == 0 && bsp->leaves[0].cluster >= 0;
    tree->cells[VC_ROOT] = (bsp_cell){VC_NONE, 1, is_one_open_leaf ? 0 : VC_NONE, bsp->bounds};
    builder->parent_cells[0] = VC_NONE;
    for (uint32_t node = 0; node < bsp->node_count; node++) {
        uint32_t cell = builder->first_cells[node], parent = builder->parent_cells[node];
        if (counts[node] > count_descendant_cells(builder, counts, node)) {
            tree->cells[cell] =
                (bsp_cell){parent, cell + counts[node], VC_NONE, builder->node_bounds[node]};
            parent = cell++;
        }
        for (int side = 0; side < 2; side++) {
            const int32_t child = bsp->nodes[node].children[side];
            const uint32_t side_count = count_side_cells(builder, counts, node, side);
            if (child >= 0) {
                builder->first_cells[child] = cell;
                builder->parent_cells[child] = parent;
            } else if (side_count > 0) {
                tree->cells[cell] =
                    (bsp_cell){parent, cell + 1, (uint32_t)~child, builder->leaf_bounds[~child]};
                tree->cell_by_leaf[~child] = cell;
            }
            cell += side_count;
        }
    }
}

// Returns true if each Cell's range is inside its parent's, and each leaf maps back to its Cell.
static bool is_cell_tree_valid(const bsp_cell_tree *tree) {
    for (uint32_t i = 1; i < tree->cell_count; i++) {
        const bsp_cell *cell = &tree->cells[i];
        if (cell->parent >= i || cell->subtree_end <= i ||
            cell->subtree_end > tree->cells[cell->parent].subtree_end ||
            (cell->leaf != VC_NONE && tree->cell_by_leaf[cell->leaf] != i))
            return false;
    }
    return tree->cells[VC_ROOT].subtree_end == tree->cell_count;
}

bool vci_build_bsp_cell_tree(bsp_cell_tree *tree, const vc_bsp *bsp, float margin,
                             memory_arena *arena) {
    memory_arena temporary = {.allocator = arena->allocator};
    const size_t node_capacity = (size_t)bsp->node_count + 1;
    const cell_tree_builder builder = {
        .bsp = bsp,
        .leaf_owners = vci_arena_allocate(&temporary, bsp->leaf_count, sizeof(uint32_t)),
        .leaf_bounds = vci_arena_allocate(&temporary, bsp->leaf_count, sizeof(vc_box)),
        .subtree_cell_counts = vci_arena_allocate(&temporary, node_capacity, sizeof(uint32_t)),
        .top_cell_counts = vci_arena_allocate(&temporary, node_capacity, sizeof(uint32_t)),
        .depths = vci_arena_allocate(&temporary, node_capacity, sizeof(uint32_t)),
        .first_cells = vci_arena_allocate(&temporary, node_capacity, sizeof(uint32_t)),
        .parent_cells = vci_arena_allocate(&temporary, node_capacity, sizeof(uint32_t)),
        .node_bounds = vci_arena_allocate(&temporary, node_capacity, sizeof(vc_box))};
    if (!temporary.failed) {
        tree->bsp_depth = compute_bounds(&builder, margin);
        count_cells(&builder);
        tree->cell_count = builder.subtree_cell_counts[0] > 0 ? builder.subtree_cell_counts[0] : 1;
        tree->cells = vci_arena_allocate(arena, tree->cell_count, sizeof *tree->cells);
        tree->cell_by_leaf = vci_arena_allocate(arena, bsp->leaf_count, sizeof(uint32_t));
    }
    const bool succeeded = !temporary.failed && !arena->failed;
    if (succeeded) number_cells(tree, &builder);
    ASSERT_INVARIANT(!succeeded || is_cell_tree_valid(tree));
    vci_arena_free(&temporary);
    return succeeded;
}
