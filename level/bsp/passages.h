// Sight through a tree's solid. It enters by a hole, which is a part of a face where nothing opaque
// is drawn, and leaves by any face, since a renderer culls back faces.
//
// The solid leaves stay solid, so an eye inside one is still culled by the frustum alone. Each that
// sight may cross gets a passage leaf: an open copy that no node names, and only portals lead to.
#ifndef LEVEL_BSP_PASSAGES_H
#define LEVEL_BSP_PASSAGES_H

#include "level/bsp/tree.h"

// A copy of a face or a hole, which may become a portal.
typedef struct passage_face {
    uint32_t node, leaves[2];          // As in bsp_face.
    uint32_t first_point, point_count; // Its range in passage_builder.points.
    double plane[4];
    vc_box bounds;
    bool is_crossed_from[2]; // By side: sight crosses the face from that leaf.
} passage_face;

// Set `bsp` and `allocator`, and leave the rest zero.
typedef struct passage_builder {
    const vc_bsp *bsp;
    const vc_allocator *allocator;
    DYNAMIC_ARRAY(passage_face) faces, holes;
    DYNAMIC_ARRAY(dvec3) points;
} passage_builder;

// The face has at least one solid leaf, and a hole exactly one. All functions here return false
// if allocation fails.
bool vci_passages_add_face(passage_builder *builder, const bsp_face *face);
bool vci_passages_add_hole(passage_builder *builder, const bsp_face *hole);

// Adds the passage leaves to `bsp`, in one new cluster that no row of the PVS contains, and sets
// `surfaces->passage_leaves`.
bool vci_passages_add_leaves(passage_builder *builder, vc_bsp *bsp, memory_arena *arena,
                             bsp_surface_info *surfaces);

// Sight crosses `face` from the sides that are set in `is_crossed_from`.
typedef bool passage_visitor(void *user, const bsp_face *face, const bool is_crossed_from[2]);

// Visits each portal into, between and out of the passage leaves.
bool vci_passages_visit_portals(const passage_builder *builder, const uint32_t *passage_leaves,
                                passage_visitor *visit, void *user);

void vci_passages_free(passage_builder *builder);

#endif
