// Computes the corners of an observer's near face, from its clip matrix and its near plane.
#include "common/geometry/near_face.h"

#include "common/geometry/polygon.h"

#include <float.h>

// A mirror's `from` lies in its near plane, but that plane came through a projection matrix. This
// is the distance that may separate them, relative to their largest coordinate.
constexpr double MIRROR_TOLERANCE = 128 * (double)FLT_EPSILON;

// A face whose corners differ in depth by a larger factor counts as unbounded: clipping it in
// doubles would lose the precision of a float at its near end.
constexpr double MAX_DEPTH_RATIO = 0x1p16;

// Returns MIRROR_TOLERANCE in world units.
static double get_mirror_tolerance(const vc_observer *observer) {
    double max_coordinate = FLT_MIN;
    for (int axis = 0; axis < 3; axis++)
        max_coordinate =
            fmax(max_coordinate, fmax(fabs(observer->eye[axis]), fabs(observer->from[axis])));
    return MIRROR_TOLERANCE * max_coordinate;
}

bool vci_is_mirror(const vc_observer *observer) {
    return observer->has_from &&
           plane_signed_distance(observer->near_plane, dvec3_load(observer->from)) >=
               -get_mirror_tolerance(observer);
}

// Returns the distance from `eye` to the plane of the face, along the plane's normal.
static double get_face_distance(const vc_observer *observer) {
    double offset = vci_is_mirror(observer) ? get_mirror_tolerance(observer) : 0;
    return offset - plane_signed_distance(observer->near_plane, dvec3_load(observer->eye));
}

// Writes the directions of a perspective frustum's edges, each scaled to a depth of 1.
static inline void get_frustum_edges(const vc_observer *observer, dvec3 edges[4]) {
    // x, y and w are the rows of the clip matrix.
    dvec3 x = dvec3_load(observer->screen[0]), y = dvec3_load(observer->screen[1]);
    dvec3 w = dvec3_load(observer->screen[2]), center = dvec3_cross(x, y);
    double scale = 1 / dvec3_dot(center, w);
    dvec3 right = dvec3_scale(dvec3_cross(y, w), scale), up = dvec3_scale(dvec3_cross(w, x), scale);
    dvec3 left_center = dvec3_sub(dvec3_scale(center, scale), right);
    dvec3 right_center = dvec3_add(dvec3_scale(center, scale), right);
    edges[0] = dvec3_sub(left_center, up);
    edges[1] = dvec3_sub(right_center, up);
    edges[2] = dvec3_add(right_center, up);
    edges[3] = dvec3_add(left_center, up);
}

bool vci_get_near_face(const vc_observer *observer, dvec3 corners[4]) {
    dvec3 eye = dvec3_load(observer->eye), normal = dvec3_load(observer->near_plane);
    double distance = get_face_distance(observer);
    if (observer->sight == VC_SIGHT_PARALLEL) {
        for (int i = 0; i < 4; i++)
            corners[i] = dvec3_add_scaled(dvec3_load(observer->near_face[i]), normal, distance);
        return true;
    }
    if (distance <= 0) {
        for (int i = 0; i < 4; i++) corners[i] = eye;
        return true;
    }
    dvec3 edges[4];
    get_frustum_edges(observer, edges);
    // An edge's slope is the rate at which it approaches the near plane, per unit of depth.
    double min_slope = INFINITY, max_slope = 0;
    for (int i = 0; i < 4; i++) {
        double slope = dvec3_dot(normal, edges[i]);
        min_slope = slope < min_slope ? slope : min_slope;
        max_slope = slope > max_slope ? slope : max_slope;
        corners[i] = dvec3_add_scaled(eye, edges[i], distance / slope);
    }
    return min_slope * MAX_DEPTH_RATIO > max_slope;
}

uint32_t vci_clip_near_face(const vc_observer *observer, double max_depth, dvec3 corners[5]) {
    dvec3 eye = dvec3_load(observer->eye), normal = dvec3_load(observer->near_plane), edges[4];
    double distance = get_face_distance(observer), min_slope = distance / max_depth;
    get_frustum_edges(observer, edges);
    const double depth_limit[4] = {normal.x, normal.y, normal.z, -min_slope};
    uint32_t count = vci_clip_polygon(edges, 4, depth_limit, 0, corners);
    for (uint32_t i = 0; i < count; i++) {
        double slope = fmax(dvec3_dot(normal, corners[i]), min_slope);
        corners[i] = dvec3_add_scaled(eye, corners[i], distance / slope);
    }
    return count;
}
