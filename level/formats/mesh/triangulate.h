// Triangulation of the polygonal faces of mesh files.
#ifndef LEVEL_FORMATS_MESH_TRIANGULATE_H
#define LEVEL_FORMATS_MESH_TRIANGULATE_H

#include "common/base/memory.h"

// Memory that is reused from face to face. Set `allocator` and leave the rest zero.
typedef struct triangulator {
    const vc_allocator *allocator;
    // The result: three of the face's indices for each of its corner_count - 2 triangles.
    uint32_array triangles;
    // The face intersects itself, so `triangles` may cover points that are outside it.
    bool is_ambiguous;

    DYNAMIC_ARRAY(struct polygon_corner) corners;
    DYNAMIC_ARRAY(struct corner_tree_node) tree;
    DYNAMIC_ARRAY(struct ear_candidate) heap;
} triangulator;

// `indices` are `corner_count` indices, at least 3, into `positions`, which has three finite
// numbers for each. The face may be concave or non-planar, touch itself as a keyhole does, and have
// collinear or repeated corners. Triangles keep its winding. False when memory runs out.
[[nodiscard]] bool vci_triangulate_polygon(triangulator *state, const float *positions,
                                           const uint32_t *indices, uint32_t corner_count);
void vci_release_triangulator(triangulator *state);

#endif
