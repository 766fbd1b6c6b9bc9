// The search for the leaves around an observer's eye, on its near face, and on the tree's bounds.
#include "common/bsp/start_leaves.h"

#include "common/geometry/aabb.h"
#include "common/geometry/near_face.h"
#include "common/geometry/polygon.h"

static bool contains_point(const vc_box *box, const double point[3], double margin) {
    bool is_inside = true;
    for (int axis = 0; axis < 3; axis++)
        is_inside &=
            (box->min[axis] - margin <= point[axis]) & (point[axis] <= box->max[axis] + margin);
    return is_inside;
}

static vc_box compute_expanded_bounds(const dvec3 *points, int count, float radius) {
    vc_box bounds = aabb_make_empty();
    for (int i = 0; i < count; i++) {
        vc_box box;
        dvec3_store_floats(box.min, dvec3_sub(points[i], (dvec3){radius, radius, radius}));
        dvec3_store_floats(box.max, dvec3_add(points[i], (dvec3){radius, radius, radius}));
        aabb_expand(&bounds, &box);
    }
    return bounds;
}

// One step of a descent, arranged for low latency, since the chain of these steps is a fifth of a
// `bsp` query. Returns the signed distance of `point` from the plane of `node`, and sets `*child`
// to the child on that side. Both children are loaded while the distance is computed, and a mask
// selects one.
static inline double step_toward_point(const vc_bsp_node *node, dvec3 point, int32_t *child) {
    const int32_t front = node->children[0], back = node->children[1];
    const double *plane = node->plane;
    const double first_sum = plane[0] * point.x + plane[1] * point.y;
    const double second_sum = plane[2] * point.z + plane[3];
    const double distance = first_sum + second_sum;
    *child = front ^ ((front ^ back) & -(int32_t)(distance < 0));
    return distance;
}

// Returns the first node at or below `child` whose plane is within `radius` of `center`, or else
// the leaf that contains the sphere, as a child.
static inline int32_t descend_sphere(const vc_bsp *bsp, int32_t child, dvec3 center,
                                     double radius) {
    for (int32_t next; child >= 0; child = next)
        if (fabs(step_toward_point(&bsp->nodes[child], center, &next)) <= radius) break;
    return child;
}

// As descend_sphere, for all that is within `radius` of the convex hull of `apex` and `corners`.
// That volume is within `bounding_radius` of the apex.
static int32_t descend_pyramid(const vc_bsp *bsp, int32_t child, dvec3 apex, const dvec3 corners[4],
                               double radius, double bounding_radius) {
    for (int32_t next; child >= 0; child = next) {
        const vc_bsp_node *node = &bsp->nodes[child];
        const double distance = step_toward_point(node, apex, &next);
        if (fabs(distance) > bounding_radius) continue;
        const distance_range range = compute_distance_range(corners, 4, node->plane);
        if (fabs(distance) <= radius || (distance < 0 ? -range.high : range.low) <= radius) break;
    }
    return child;
}

// Visits the leaves within `radius` of `position`, all of which are below `child`.
static bool visit_point_leaves(const bsp_descent *descent, int32_t child, const double position[3],
                               float radius) {
    const vc_bsp *bsp = descent->bsp;
    if (!contains_point(&bsp->bounds, position, radius)) return true;
    const dvec3 point = dvec3_load(position);
    child = descend_sphere(bsp, child, point, radius);
    const uint32_t leaf = find_leaf_in_subtree(bsp->nodes, sizeof *bsp->nodes, child, point);
    if (bsp->leaves[leaf].cluster < 0) return false;
    if (child < 0) return descent->visit(descent->user, leaf, &bsp->bounds);
    const vc_box box = compute_expanded_bounds(&point, 1, radius);
    return vci_descend_aabb(descent, child, &box);
}

// Visits the leaves within `radius` of the near face, all of which are below `child`. `corners` are
// those of the face, or null to bound it by the observer's planes alone.
//
// A mirror's face extends into the floor and the walls around it, so its part in solid is ignored.
// That requires `from` to be in an open leaf, which the tree cannot tell outside its bounds.
// If `from` is beyond the near plane, lines of sight start anywhere up to its depth.
static bool visit_near_face_leaves(const bsp_descent *descent, int32_t child,
                                   const vc_observer *observer, const dvec3 *corners,
                                   float radius) {
    const double from_depth =
        plane_signed_distance(observer->near_plane, dvec3_load(observer->from));
    double end_plane[4]; // Faces the eye, at the depth where the last line of sight starts.
    for (int i = 0; i < 4; i++) end_plane[i] = -observer->near_plane[i];
    end_plane[3] += radius + (observer->has_from && from_depth > 0 ? from_depth : 0);
    vc_box box = descent->bsp->bounds;
    if (corners != nullptr) {
        const vc_box face_bounds = compute_expanded_bounds(corners, 4, radius);
        if (!aabb_overlaps(&box, &face_bounds)) return true;
        for (int axis = 0; axis < 3; axis++) {
            box.min[axis] = max_float(box.min[axis], face_bounds.min[axis]);
            box.max[axis] = min_float(box.max[axis], face_bounds.max[axis]);
        }
    }
    const bool ignores_solid =
        vci_is_mirror(observer) && contains_point(&descent->bsp->bounds, observer->from, 0);
    const descent_filter filter = {.volume = &observer->volume,
                                   .plane = end_plane,
                                   .quad = corners,
                                   .stops_at_solid = !ignores_solid};
    return vci_descend_filtered(descent, child, &box, &filter);
}

// Visits the leaves in view on each face of the tree's bounds through which lines of sight enter.
static bool visit_boundary_leaves(const bsp_descent *descent, const vc_observer *observer) {
    const vc_box *bounds = &descent->bsp->bounds;
    const bool is_orthographic = observer->sight == VC_SIGHT_PARALLEL;
    const descent_filter filter = {.volume = &observer->volume, .stops_at_solid = true};
    for (int axis = 0; axis < 3; axis++) {
        const bool enters_at_min =
            is_orthographic ? observer->forward[axis] > 0 : observer->eye[axis] < bounds->min[axis];
        const bool enters_at_max =
            is_orthographic ? observer->forward[axis] < 0 : observer->eye[axis] > bounds->max[axis];
        if (!enters_at_min && !enters_at_max) continue;
        vc_box face = *bounds;
        face.min[axis] = face.max[axis] = enters_at_min ? bounds->min[axis] : bounds->max[axis];
        if (!vci_descend_filtered(descent, get_bsp_root(descent->bsp), &face, &filter))
            return false;
    }
    return true;
}

bool vci_visit_start_leaves(const bsp_descent *descent, const vc_observer *observer, float radius) {
    const vc_bsp *bsp = descent->bsp;
    const bool has_origin = observer->has_from || observer->sight != VC_SIGHT_PARALLEL;
    const bool is_eye_in_bounds =
        has_origin && !observer->has_from && contains_point(&bsp->bounds, observer->eye, 0);
    // The origin and the near face share one descent, which away from planes ends in one leaf.
    const dvec3 origin = dvec3_load(observer->from);
    const double bounding_radius = get_near_face_radius(observer) + radius;
    int32_t child = descend_sphere(bsp, get_bsp_root(bsp), origin, bounding_radius);
    const bool has_face = (child >= 0 || !is_eye_in_bounds) && has_near_face(observer);
    dvec3 corners[4];
    const bool has_corners =
        has_face && !vci_is_mirror(observer) && vci_get_near_face(observer, corners);
    if (has_corners) child = descend_pyramid(bsp, child, origin, corners, radius, bounding_radius);
    if (has_origin && !visit_point_leaves(descent, child, observer->from, radius)) return false;
    if (is_eye_in_bounds && child < 0) return true;
    if (has_face &&
        !visit_near_face_leaves(descent, child, observer, has_corners ? corners : nullptr, radius))
        return false;
    return is_eye_in_bounds || visit_boundary_leaves(descent, observer);
}
