// Enumerates the faces of a BSP tree. Each node's plane is clipped to the node's space, and split
// into fragments by the front subtree and then by the back subtree. Nothing recurses, since a tree
// may be as deep as it is large.
#include "common/geometry/aabb.h"
#include "common/geometry/polygon.h"
#include "level/bsp/tree.h"

#include <string.h>

// A point is on a plane within this fraction of the largest coordinate. That is far above the
// rounding of doubles, and far below that of the floats that the planes came from.
constexpr double ON_PLANE_RATIO = 0x1p-40;

// A fragment that the subtree `child` has yet to split.
typedef struct pending_fragment {
    int32_t child;
    uint32_t front_leaf; // VC_NONE while the fragment is in the front subtree.
    uint32_t point_count;
} pending_fragment;

typedef DYNAMIC_ARRAY(dvec3) point_array;

typedef struct face_traversal {
    const vc_bsp *bsp;
    const vc_allocator *allocator;
    bsp_face_visitor *visit;
    void *user;
    bool includes_solid;
    double plane_tolerance;
    uint32_t *parents;   // By node.
    point_array polygon; // The current fragment.
    point_array clip_buffer;
    DYNAMIC_ARRAY(pending_fragment) pending; // A stack.
    point_array pending_points;              // The points of `pending`, in the same order.
} face_traversal;

// The bits of a mask of a plane's sides.
constexpr int IN_FRONT = 1;
constexpr int BEHIND = 2;

// Returns the mask of the sides of `plane` on which the current polygon has points.
static int classify_polygon(const face_traversal *traversal, const double plane[4]) {
    int sides = 0;
    for (uint32_t i = 0; i < traversal->polygon.count; i++) {
        double distance = plane_signed_distance(plane, traversal->polygon.items[i]);
        sides |= (distance > traversal->plane_tolerance ? IN_FRONT : 0) |
                 (distance < -traversal->plane_tolerance ? BEHIND : 0);
    }
    return sides;
}

static void flip_plane(const double plane[4], double flipped[4]) {
    for (int k = 0; k < 4; k++) flipped[k] = -plane[k];
}

// Clips the current polygon to the front of `plane`. A polygon in the plane bounds no space there,
// so it becomes empty.
static bool clip_to_front(face_traversal *traversal, const double plane[4]) {
    int sides = classify_polygon(traversal, plane);
    if (!(sides & IN_FRONT)) traversal->polygon.count = 0;
    if (sides != (IN_FRONT | BEHIND)) return true;
    if (!ARRAY_RESERVE(traversal->allocator, traversal->clip_buffer, traversal->polygon.count + 1))
        return false;
    point_array clipped = traversal->clip_buffer;
    clipped.count = vci_clip_polygon(traversal->polygon.items, traversal->polygon.count, plane,
                                     traversal->plane_tolerance, clipped.items);
    traversal->clip_buffer = traversal->polygon;
    traversal->polygon = clipped;
    return true;
}

// Sets the current polygon to the plane of `node`, clipped by its ancestors and the tree's bounds.
static bool init_node_polygon(face_traversal *traversal, uint32_t node) {
    const vc_bsp *bsp = traversal->bsp;
    const double *plane = bsp->nodes[node].plane;
    dvec3 min = dvec3_load_floats(bsp->bounds.min), max = dvec3_load_floats(bsp->bounds.max);
    dvec3 normal = dvec3_load(plane), center = dvec3_scale(dvec3_add(min, max), 0.5);
    // A normal that came from floats is not exactly of unit length.
    double center_distance = plane_signed_distance(plane, center) / dvec3_dot(normal, normal);
    center = dvec3_add_scaled(center, normal, -center_distance);
    dvec3 tangent = dvec3_scale(dvec3_perpendicular(normal), dvec3_length(dvec3_sub(max, min)));
    dvec3 bitangent = dvec3_cross(normal, tangent);
    if (!ARRAY_RESERVE(traversal->allocator, traversal->polygon, 4)) return false;
    traversal->polygon.count = 4;
    for (int i = 0; i < 4; i++)
        traversal->polygon.items[i] =
            dvec3_add_scaled(dvec3_add_scaled(center, tangent, i == 1 || i == 2 ? 1 : -1),
                             bitangent, i >= 2 ? 1 : -1);

    for (uint32_t child = node; child && traversal->polygon.count;
         child = traversal->parents[child]) {
        const vc_bsp_node *parent = &bsp->nodes[traversal->parents[child]];
        double back[4];
        flip_plane(parent->plane, back);
        if (!clip_to_front(traversal, parent->children[0] == (int32_t)child ? parent->plane : back))
            return false;
    }
    for (int k = 0; k < 3; k++) {
        double min_plane[4] = {0, 0, 0, -bsp->bounds.min[k]},
               max_plane[4] = {0, 0, 0, bsp->bounds.max[k]};
        min_plane[k] = 1;
        max_plane[k] = -1;
        if (!clip_to_front(traversal, min_plane) || !clip_to_front(traversal, max_plane))
            return false;
    }
    return true;
}

// Pushes the part of the current polygon that is behind `splitter` on the pending stack.
static bool push_back_fragment(face_traversal *traversal, const vc_bsp_node *splitter,
                               uint32_t front_leaf) {
    if (!ARRAY_RESERVE(traversal->allocator, traversal->pending_points,
                       (size_t)traversal->pending_points.count + traversal->polygon.count + 1))
        return false;
    double back[4];
    flip_plane(splitter->plane, back);
    uint32_t count = vci_clip_polygon(
        traversal->polygon.items, traversal->polygon.count, back, traversal->plane_tolerance,
        traversal->pending_points.items + traversal->pending_points.count);
    traversal->pending_points.count += count;
    return ARRAY_PUSH(traversal->allocator, traversal->pending,
                      (pending_fragment){splitter->children[1], front_leaf, count});
}

// Clips the current polygon down to one leaf, and pushes the parts that are split off.
static bool descend_to_leaf(face_traversal *traversal, const vc_bsp_node *node,
                            pending_fragment *fragment) {
    while (fragment->child >= 0) {
        const vc_bsp_node *splitter = &traversal->bsp->nodes[fragment->child];
        int sides = classify_polygon(traversal, splitter->plane);
        if (!sides) { // The polygon is coplanar, so classify the adjacent space on this subtree's
                      // side.
            bool is_same_direction =
                dvec3_dot(dvec3_load(splitter->plane), dvec3_load(node->plane)) > 0;
            sides = is_same_direction == (fragment->front_leaf == VC_NONE) ? IN_FRONT : BEHIND;
        }
        if (sides == (IN_FRONT | BEHIND) &&
            !(push_back_fragment(traversal, splitter, fragment->front_leaf) &&
              clip_to_front(traversal, splitter->plane)))
            return false;
        fragment->child = splitter->children[sides == BEHIND];
    }
    return true;
}

static bool visit_node_faces(face_traversal *traversal, uint32_t index) {
    const vc_bsp_node *node = &traversal->bsp->nodes[index];
    if (!init_node_polygon(traversal, index)) return false;
    if (traversal->polygon.count < 3) return true;
    for (pending_fragment fragment = {node->children[0], VC_NONE, 0};;) {
        if (!descend_to_leaf(traversal, node, &fragment)) return false;
        uint32_t leaf = (uint32_t)~fragment.child;
        if (fragment.front_leaf == VC_NONE) {
            fragment = (pending_fragment){node->children[1], leaf, 0};
            continue;
        }
        bsp_face face = {
            index, {fragment.front_leaf, leaf}, traversal->polygon.items, traversal->polygon.count};
        const vc_bsp_leaf *leaves = traversal->bsp->leaves;
        bool is_visited = traversal->includes_solid || leaves[fragment.front_leaf].cluster >= 0 ||
                          leaves[leaf].cluster >= 0;
        if (is_visited && face.point_count >= 3 && !traversal->visit(traversal->user, &face))
            return false;
        if (!traversal->pending.count) return true;

        fragment = traversal->pending.items[--traversal->pending.count];
        if (!ARRAY_RESERVE(traversal->allocator, traversal->polygon, fragment.point_count))
            return false;
        traversal->pending_points.count -= fragment.point_count;
        traversal->polygon.count = fragment.point_count;
        memcpy(traversal->polygon.items,
               traversal->pending_points.items + traversal->pending_points.count,
               fragment.point_count * sizeof(dvec3));
    }
}

bool vci_bsp_visit_faces(const vc_bsp *bsp, const vc_allocator *allocator, bool includes_solid,
                         bsp_face_visitor *visit, void *user) {
    face_traversal traversal = {bsp, allocator, visit, user, .includes_solid = includes_solid};
    traversal.plane_tolerance = ON_PLANE_RATIO * aabb_max_abs_coordinate(&bsp->bounds);
    traversal.parents = vci_allocate(allocator, bsp->node_count, sizeof *traversal.parents);
    bool succeeded = traversal.parents != nullptr;
    for (uint32_t i = 0; succeeded && i < bsp->node_count; i++) {
        for (int side = 0; side < 2; side++)
            if (bsp->nodes[i].children[side] >= 0)
                traversal.parents[bsp->nodes[i].children[side]] = i;
        succeeded = visit_node_faces(&traversal, i);
    }
    vci_free(allocator, traversal.parents);
    ARRAY_FREE(allocator, traversal.polygon);
    ARRAY_FREE(allocator, traversal.clip_buffer);
    ARRAY_FREE(allocator, traversal.pending_points);
    ARRAY_FREE(allocator, traversal.pending);
    return succeeded;
}

bool vci_bsp_visit_open_faces(const vc_bsp *bsp, const vc_allocator *allocator,
                              bsp_face_visitor *visit, void *user) {
    return vci_bsp_visit_faces(bsp, allocator, false, visit, user);
}

double vci_bsp_face_get_width(const bsp_face *face) {
    double perimeter = 0;
    for (uint32_t i = 0, last = face->point_count - 1; i < face->point_count; last = i++)
        perimeter += dvec3_length(dvec3_sub(face->points[i], face->points[last]));
    return dvec3_length(vci_compute_polygon_normal(face->points, face->point_count)) / perimeter;
}
