// Distributes the occluder fragments of a region to the two sides of a split plane.
#ifndef LEVEL_BAKE_CELLS_FRAGMENTS_H
#define LEVEL_BAKE_CELLS_FRAGMENTS_H

#include "level/bake/cells/split_plane.h"

typedef struct region_fragments {
    fragment_list by_role[FRAGMENT_ROLE_COUNT];
} region_fragments;

// One thread's memory. Set `occluders` and the allocator of both arenas, and zero the rest.
typedef struct fragment_splitter {
    const bake_occluders *occluders;
    // The triangle fragments, which are needed only until the regions are leaves.
    memory_arena region_arena;
    memory_arena node_arena;                   // The nodes' on-plane fragments.
    DYNAMIC_ARRAY(on_plane_fragment) on_plane; // Those of the current node.
} fragment_splitter;

// Returns a fragment that is all of `occluder`, or nullptr if memory runs out.
const triangle_fragment *vci_create_whole_fragment(fragment_splitter *splitter,
                                                   const occluder_triangle *occluder);

// Appends the fragments of `region` to `sides` (front, back), and sets the plane and the on-plane
// fragments of `node`. Returns false if memory runs out.
bool vci_split_fragments(fragment_splitter *splitter, const region_fragments *region,
                         const split_choice *choice, region_fragments sides[2],
                         partition_node *node);

#endif
