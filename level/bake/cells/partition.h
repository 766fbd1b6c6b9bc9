// A BSP tree in doubles that splits space by the occluders' planes until no leaf contains an
// occluder.
#ifndef LEVEL_BAKE_CELLS_PARTITION_H
#define LEVEL_BAKE_CELLS_PARTITION_H

#include "common/geometry/polygon.h"
#include "level/bake/cells/occluders.h"

// A convex part of an occluder that lies in the plane of a node.
typedef struct on_plane_fragment {
    const dvec3 *points;
    uint32_t point_count;
    uint32_t door; // It blocks only while this door is closed, or always if VC_NONE.
    // It also covers points within this distance, which closes the cracks that rounding leaves.
    float margin;
    bool blocks[2]; // Whether it blocks sight from the node's front, and from its back.
} on_plane_fragment;

typedef struct partition_node {
    double plane[4];
    int32_t children[2]; // As in vc_bsp_node.
    uint32_t parent;     // 2 * the parent's index, plus 1 for its back child; VC_NONE for the root.
    uint32_t fragment_count;
    const on_plane_fragment *fragments; // Those of doors come last.
    double max_fragment_offset;         // The largest distance of a fragment from `plane`.
} partition_node;

typedef struct space_partition {
    DYNAMIC_ARRAY(partition_node) nodes;
    partition_node *uncollapsed_nodes; // Equal to nodes.items until the tree is collapsed.
    uint32_t leaf_count;
    vc_box bounds;
    double size;       // The largest absolute coordinate of `bounds`.
    double precision;  // The distance by which arithmetic in doubles may move a point.
    double max_margin; // Of all on-plane fragments.
    DYNAMIC_ARRAY(memory_arena) arenas; // They own the on-plane fragments.
} space_partition;

// Returns false if memory runs out or the bake is cancelled. Free `partition` in either case.
bool vci_build_partition(bake_context *context, const bake_occluders *occluders,
                         space_partition *partition);
void vci_free_partition(bake_context *context, space_partition *partition);

// Replaces each leaf i with leaf `cells[i]`, and removes each node that has only one cell below it.
// Returns false if memory runs out.
bool vci_collapse_partition(bake_context *context, space_partition *partition,
                            const uint32_t *cells, uint32_t cell_count);

// Writes to `result` the orientation of `plane` that has `side` (0 front, 1 back) in front of it.
static inline void orient_plane(const double plane[4], int side, double result[4]) {
    for (int k = 0; k < 4; k++) result[k] = side ? -plane[k] : plane[k];
}

#endif
