// Chooses the plane that splits a region of the partition next.
#ifndef LEVEL_BAKE_CELLS_SPLIT_PLANE_H
#define LEVEL_BAKE_CELLS_SPLIT_PLANE_H

#include "level/bake/cells/partition.h"

// The convex part of an occluder triangle that lies in one region.
typedef struct triangle_fragment {
    const occluder_triangle *occluder;
    double area;
    uint32_t point_count;
    dvec3 points[];
} triangle_fragment;

typedef DYNAMIC_ARRAY(const triangle_fragment *) fragment_list;

// The role of a fragment in its region: in the interior, or on the boundary and facing into or out
// of the region.
enum { FRAGMENT_INTERIOR, FRAGMENT_FACING_IN, FRAGMENT_FACING_OUT, FRAGMENT_ROLE_COUNT };

typedef struct split_choice {
    fitted_plane splitter;
    // The plane contains an edge of an occluder, and is perpendicular to that occluder.
    bool is_edge_plane;
} split_choice;

// Returns false if the region is a leaf. In `fragments`, those of one coplanar group must be
// consecutive.
bool vci_choose_split_plane(const bake_occluders *occluders,
                            const fragment_list fragments[FRAGMENT_ROLE_COUNT],
                            split_choice *choice);

#endif
