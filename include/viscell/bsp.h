// Level data that a map compiler or the baker produces: a BSP tree with its potentially visible set
// (PVS), and the portals between its leaves. Positions and planes are in world space. The structs
// are frozen; see data.h.
#ifndef VISCELL_BSP_H
#define VISCELL_BSP_H

#include "base.h"

// The name of the data type vc_bsp, which the `bsp`, `portal` and `occlusion` schemes read.
#define VC_DATA_BSP "viscell.bsp/1"

// An interior node of the tree.
typedef struct vc_bsp_node {
    // With a unit normal. A point p is in front if dot(plane.xyz, p) + plane.w >= 0.
    double plane[4];
    // Front and back: the index of a later node that has no other parent, or ~leaf_index.
    int32_t children[2];
} vc_bsp_node;

// A leaf. If several nodes refer to it, it is the union of those spaces, and need not be convex.
//
// A solid leaf blocks sight only if its area is -1. One with any other area is transparent, as
// behind a map's glass or sky. Portals then lead through an open copy of it that no node refers to.
typedef struct vc_bsp_leaf {
    int32_t cluster;                     // Its row and column of the PVS; -1 if it is solid.
    int32_t area;                        // Its area; with -1, no door disconnects it.
    uint32_t first_entity, entity_count; // Its range in vc_bsp.leaf_entities.
} vc_bsp_leaf;

// A connection between two areas. Sight passes between areas only through those whose door is open.
typedef struct vc_area_portal {
    int32_t areas[2]; // The areas' indices.
    const char *door; // The door's name; NULL if it is always open.
    // The door's bounds, which distinguish it from others between the same areas; or all zero.
    vc_box bounds;
} vc_area_portal;

// A BSP tree.
typedef struct vc_bsp {
    // `node_count` nodes, the root first. With none, there is one leaf.
    const vc_bsp_node *nodes;
    uint32_t node_count;
    const vc_bsp_leaf *leaves; // An array of `leaf_count` leaves.
    uint32_t leaf_count;

    // `leaf_entity_count` entity ids. The Stage's first entity with a listed id is only in the
    // leaves that list it, until it moves. Any other entity is in every leaf that its bounds
    // overlap. A solid leaf lists the occluders that the tree was built from, twice if they are
    // two-sided.
    const uint32_t *leaf_entities;
    uint32_t leaf_entity_count;
    // NULL, or for each of those ids the bounds of the entity's part in that leaf.
    //
    // A tree from libviscell-level also has entries that are in no leaf's range. The box of such an
    // entry holds the signature of that entity: a hash of its triangles, local bounds and
    // transform. A Stage compares each entity with its signature, and one that differs counts as
    // moved. Keep these entries when you copy the lists, and renumber them with the others.
    const vc_box *leaf_entity_parts;

    // NULL, or a row of (cluster_count + 7) / 8 bytes for each of `cluster_count` clusters. Bit b %
    // 8 of byte b / 8 in row a is set if cluster b may be visible from cluster a.
    const uint8_t *pvs;
    uint32_t cluster_count;

    // `area_portal_count` connections between `area_count` areas.
    const vc_area_portal *area_portals;
    uint32_t area_portal_count, area_count;

    vc_box bounds; // The tree says nothing about the space outside this box.
    // How far rounding may have moved a plane or a portal's vertex, in world units.
    float tolerance;
} vc_bsp;

// The name of the data type vc_bsp_portals, which `portal` reads together with VC_DATA_BSP.
#define VC_DATA_BSP_PORTALS "viscell.bsp-portals/1"

// A convex polygon between two leaves, counter-clockwise as seen from the first.
typedef struct vc_bsp_portal {
    uint32_t leaves[2];                // Indices in vc_bsp.leaves.
    uint32_t first_point, point_count; // Its range in vc_bsp_portals.points.
    uint32_t door;                     // An index in vc_bsp_portals.doors, or VC_NONE.
    bool one_way;                      // Sight passes only from the first leaf to the second.
    // With a unit normal that faces the first leaf. All zero derives it from the points, which is
    // too inexact for a sliver.
    float plane[4];
} vc_bsp_portal;

// All the portals of a tree.
typedef struct vc_bsp_portals {
    const vc_bsp_portal *portals; // An array of `portal_count` portals.
    uint32_t portal_count;
    const float *points; // `point_count` positions, as x, y, z.
    uint32_t point_count;
    const char *const *doors; // `door_count` door names.
    uint32_t door_count;
} vc_bsp_portals;

#endif
