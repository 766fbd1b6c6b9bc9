// Collects the faces of a BSP tree's solid, and merges adjacent coplanar ones into convex
// occluders.
#ifndef LEVEL_BSP_SOLID_FACES_H
#define LEVEL_BSP_SOLID_FACES_H

#include "level/bsp/tree.h"

typedef struct solid_face {
    double plane[4];                   // Faces the open leaf.
    uint32_t first_point, point_count; // Its range in `points`; empty once merged into another.
    dvec3 center;                      // Of a bounding sphere, which includes the tolerance.
    double radius;
} solid_face;

// Set `allocator` and `tolerance`, and leave the rest zero.
typedef struct solid_face_merger {
    const vc_allocator *allocator;
    double tolerance; // Points within this distance are equal, and a corner this flat is dropped.
    DYNAMIC_ARRAY(solid_face) faces;
    DYNAMIC_ARRAY(dvec3) points;
} solid_face_merger;

// `face` has exactly one solid leaf. This function and the next return false if allocation fails.
bool vci_solid_faces_add(solid_face_merger *merger, const vc_bsp *bsp, const bsp_face *face);
bool vci_solid_faces_merge(solid_face_merger *merger, memory_arena *arena, vc_occluders *occluders);
void vci_solid_faces_free(solid_face_merger *merger);

#endif
