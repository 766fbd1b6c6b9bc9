// The nodes of a store, and the SIMD kernels that traverse and refit them. kernels.inc implements
// the kernels once, for every instruction set.
#ifndef CORE_STORE_KERNELS_H
#define CORE_STORE_KERNELS_H

#include "common/geometry/volume.h"
#include "common/simd/simd_target.h"
#include "common/spatial/packed_bvh.h"

// The core's record of a Cell that has entities at or below it. The root always has one.
typedef struct cell_node {
    packed_bvh entities;       // The entities in this Cell itself.
    packed_bvh children;       // The `bounds` of each child node, with its Cell id.
    vc_box bounds;             // Of all the entities in the subtree.
    uint32_t parent;           // A Cell id; VC_NONE for the root.
    uint32_t slot;             // This node's slot in the parent's `children`.
    uint32_t subtree_count;    // The number of entities at or below this Cell.
    uint32_t initial_count;    // subtree_count when an ancestor was last rebuilt.
    uint32_t count_at_rebuild; // subtree_count when this Cell or an ancestor was last rebuilt.
    uint32_t assignment_count; // Assignments to this Cell since then, of new or moved entities.
    uint32_t pending_count;    // Entities that the current update has yet to insert.
    uint32_t unfilled_count;   // The last slots of `entities` that have an id but no AABB yet.
    uint32_t dirty_position;   // 1 + its index in entity_store.dirty_cells, or 0.
    bool is_allocated;         // False in the array element of a Cell that has no node.
} cell_node;

// A test mask has a bit for each plane of a volume, VOLUME_TEST_SPHERE, and this bit, which is set
// until the plugin has classified the Cell or an ancestor as fully visible.
constexpr uint32_t TEST_PLUGIN_VISIBILITY = VOLUME_TEST_SPHERE << 1;

// A Cell to visit, and the mask of the tests that its content has yet to pass.
typedef struct cell_visit {
    uint32_t cell, tests;
} cell_visit;

// The arguments of a traversal.
typedef struct cell_traversal {
    const cell_node *nodes; // By Cell id.
    const vc_volume *volume;
    // For TEST_PLUGIN_VISIBILITY: vc_plugin.verdicts, and its first two arguments.
    void (*classify_cells)(const void *, const vc_pass *, const uint32_t *, uint32_t, uint8_t *);
    const void *self;
    const vc_pass *pass;
    bool skip_descendants;       // Visits only the first Cell.
    uint32_t visited_cell_count; // Each traversal adds to it.
} cell_traversal;

// The first three kernels write the ids that pass to `out`, which needs capacity for all the
// candidates and VC_LANES more, and return their count. Rounding never lets a box pass a test that
// a box around it fails, so results do not depend on how the entities are arranged.
typedef struct store_kernels {
    // Culls the subtree of `start`. The plugin does not classify that Cell itself.
    uint32_t (*traverse)(cell_traversal *traversal, cell_visit start, uint32_t *out);
    // Culls `boxes[id]` for each of `ids`.
    uint32_t (*cull_ids)(const vc_volume *volume, const vc_box *boxes, const uint32_t *ids,
                         uint32_t count, uint32_t *out);
    // `lanes` has a mask for each block. If it is null, each lane whose id is not VC_NONE is
    // tested.
    uint32_t (*cull_blocks)(const vc_volume *volume, const vc_block *blocks, const uint32_t *ids,
                            const uint16_t *lanes, uint32_t block_count, uint32_t *out);
    // Returns the visibility of `box` under only the volume tests in the mask `tests`.
    vc_verdict (*classify_aabb)(const vc_volume *volume, uint32_t tests, const vc_box *box);
    // Updates the levels and the extent_sum of `bvh`, and expands `bounds` to contain it.
    void (*refit)(packed_bvh *bvh, vc_box *bounds);
    // Expands `bounds` to contain the AABBs of `block_count` blocks.
    void (*expand_bounds)(const vc_block *blocks, uint32_t block_count, vc_box *bounds);
} store_kernels;

SIMD_DECLARE(store_kernels, vci_store_kernels);

#endif
