// Descents of a BSP tree that follow one path: for a point, and for a box until a plane cuts it.
//
// A "child" is a value of vc_bsp_node.children: the index of a node, or ~index of a leaf.
#ifndef COMMON_BSP_TRAVERSAL_H
#define COMMON_BSP_TRAVERSAL_H

#include "common/geometry/vector.h"

#include <stddef.h>
#include <viscell/bsp.h>

// Returns the root as a child: node 0, or leaf 0 if the tree has no nodes.
static inline int32_t get_bsp_root(const vc_bsp *bsp) { return bsp->node_count > 0 ? 0 : ~0; }

// Returns true if no line of sight crosses `leaf`: see vc_bsp_leaf.
static inline bool is_opaque_leaf(const vc_bsp_leaf *leaf) {
    return leaf->cluster < 0 && leaf->area < 0;
}

// Returns the index of the leaf below `child` that contains `point`. A point on a plane is in front
// of it. `nodes` are structs of `node_size` bytes that start with the members of vc_bsp_node.
static inline uint32_t find_leaf_in_subtree(const void *nodes, size_t node_size, int32_t child,
                                            dvec3 point) {
    while (child >= 0) {
        const char *node = (const char *)nodes + (size_t)child * node_size;
        const double *plane = (const void *)(node + offsetof(vc_bsp_node, plane));
        const int32_t *children = (const void *)(node + offsetof(vc_bsp_node, children));
        child = children[plane_signed_distance(plane, point) < 0];
    }
    return (uint32_t)~child;
}

// Returns the index of the leaf of `bsp` that contains `point`.
static inline uint32_t find_bsp_leaf(const vc_bsp *bsp, dvec3 point) {
    return find_leaf_in_subtree(bsp->nodes, sizeof *bsp->nodes, get_bsp_root(bsp), point);
}

typedef struct centered_aabb {
    dvec3 center, half_extent;
} centered_aabb;

static inline centered_aabb make_centered_aabb(const vc_box *box) {
    const dvec3 min = dvec3_load_floats(box->min), max = dvec3_load_floats(box->max);
    const dvec3 center = dvec3_scale(dvec3_add(min, max), 0.5);
    return (centered_aabb){center, dvec3_sub(max, center)};
}

// Returns true if the plane of `node` is farther than `margin` from `box`. Either way, it sets
// `*child` to the child on the side of the box's center.
static inline bool is_on_one_side(const vc_bsp_node *node, const centered_aabb *box, double margin,
                                  int32_t *child) {
    const double distance = plane_signed_distance(node->plane, box->center);
    *child = node->children[distance < 0];
    return fabs(distance) >
           dvec3_dot(dvec3_abs(dvec3_load(node->plane)), box->half_extent) + margin;
}

// Returns the first node at or below `child` whose plane is within `margin` of `box`, or else the
// leaf that contains the box, as a child.
static inline int32_t find_straddled_node(const vc_bsp *bsp, int32_t child, const vc_box *box,
                                          double margin) {
    const centered_aabb centered = make_centered_aabb(box);
    for (int32_t next; child >= 0 && is_on_one_side(&bsp->nodes[child], &centered, margin, &next);)
        child = next;
    return child;
}

#endif
