// Finds the leaves of a BSP tree that a box overlaps. At each plane that the box straddles, it is
// clipped to a smaller box on each side.
#ifndef COMMON_BSP_DESCENT_H
#define COMMON_BSP_DESCENT_H

#include "common/bsp/traversal.h"

#include <viscell/cell.h>

// A subtree, and the part of the box that is in it.
typedef struct descent_step {
    int32_t child; // A node's index, or ~index of a leaf.
    vc_box box;
} descent_step;

// The parameters of a descent.
typedef struct bsp_descent {
    const vc_bsp *bsp;
    float margin;        // Each side of a plane extends this far past it.
    descent_step *stack; // Has capacity for the tree's depth plus one.
    // Called for each open leaf, possibly more than once, with the bounds of the part of the box
    // that is in it. Returns false to stop the descent.
    bool (*visit)(void *user, uint32_t leaf, const vc_box *clipped_box);
    void *user;
} bsp_descent;

// Restricts a descent to a part of its box. All zero restricts nothing.
typedef struct descent_filter {
    const vc_volume *volume; // If not null, skips what is behind one of its planes.
    const double *plane;     // If not null, skips what is behind this plane.
    const dvec3 *quad;       // If not null, skips a side of a node that has none of these 4 points.
    bool stops_at_solid;     // A solid leaf stops the descent; otherwise it is skipped.
} descent_filter;

// Shrinks `box` to the bounds of its part on one side of `node`: the front if `side` is 0, the back
// if it is 1. A box with no part on that side is unchanged.
void vci_clip_aabb_to_side(vc_box *box, const vc_bsp_node *node, int side, float margin);

// Visits the open leaves below `child` that overlap `box`. Returns false if the descent was
// stopped.
bool vci_descend_aabb(const bsp_descent *descent, int32_t child, const vc_box *box);
bool vci_descend_filtered(const bsp_descent *descent, int32_t child, const vc_box *box,
                          const descent_filter *filter);

// The number of boxes in a batch, and of the fragments that they may be split into.
constexpr uint32_t DESCENT_BATCH_SIZE = 32;
constexpr uint32_t MAX_BATCH_FRAGMENT_COUNT = 16 * DESCENT_BATCH_SIZE;

// A part of one of the boxes of a batch.
typedef struct aabb_fragment {
    descent_step step;
    uint32_t next;          // The index of the next fragment of the same box, or 0.
    centered_aabb centered; // A copy of `step.box`.
} aabb_fragment;

// Descends with `count` boxes in turns, which hides the latency of each one's chain of loads. The
// caller sets `step` in the first `count` fragments, and each of those becomes the head of its
// box's list. Afterwards every fragment is at a leaf, unless the array filled up.
void vci_descend_batch(const vc_bsp *bsp, float margin,
                       aabb_fragment fragments[MAX_BATCH_FRAGMENT_COUNT], uint32_t count);

#endif
