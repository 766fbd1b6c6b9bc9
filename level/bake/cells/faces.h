// Enumerates the faces of the partition, which are the polygons where two leaves meet, and the
// parts of each face that no occluder covers.
#ifndef LEVEL_BAKE_CELLS_FACES_H
#define LEVEL_BAKE_CELLS_FACES_H

#include "level/bake/cells/partition.h"

// A convex part of a face that sight passes through in one direction.
typedef struct open_fragment {
    uint32_t side; // Sight passes from leaves[side] of the face to the other leaf.
    uint32_t door; // The door that shuts it, or VC_NONE.
    uint32_t first_point, point_count; // A range of leaf_face.points.
    double area;
} open_fragment;

typedef struct leaf_face {
    uint32_t node;
    uint32_t leaves[2]; // In front of the node and behind it. They differ.
    double area;
    DYNAMIC_ARRAY(open_fragment) openings; // Counterclockwise from the node's front.
    DYNAMIC_ARRAY(dvec3) points;
} leaf_face;

// Returns false to stop the enumeration.
typedef bool face_visitor(void *user, const leaf_face *face);

// Returns the number of batches of nodes. Batches may be visited in parallel.
uint32_t vci_count_face_batches(const space_partition *partition);

// Calls `visit` for each face of `batch`, node by node. Returns false if `visit` does, memory runs
// out or the bake is cancelled.
bool vci_visit_faces(bake_context *context, const space_partition *partition, uint32_t batch,
                     face_visitor *visit, void *user);

#endif
