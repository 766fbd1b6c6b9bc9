// The near face of an observer: the part of its near plane that is on screen. A renderer clips all
// that is nearer, so a camera's lines of sight start there and not at the eye.
#ifndef COMMON_GEOMETRY_NEAR_FACE_H
#define COMMON_GEOMETRY_NEAR_FACE_H

#include "common/geometry/vector.h"

#include <viscell/observer.h>

// Returns false for a point or spot light, whose lines of sight start at `eye`.
static inline bool has_near_face(const vc_observer *observer) {
    return observer->sight == VC_SIGHT_PARALLEL || observer->has_from ||
           plane_signed_distance(observer->near_plane, dvec3_load(observer->eye)) < 0;
}

// Returns an upper bound on the distance from `observer->from` to the near face, which costs far
// less than its corners. It is infinite unless `from` is the eye of a perspective observer, and the
// near plane is roughly perpendicular to the view direction.
static inline double get_near_face_radius(const vc_observer *observer) {
    if (observer->sight == VC_SIGHT_PARALLEL || observer->has_from) return INFINITY;
    double distance = -plane_signed_distance(observer->near_plane, dvec3_load(observer->eye));
    if (distance <= 0) return 0;
    // For an offset v to the face, distance = dot(normal, v) >= |v| / spread - |v| * |skew|.
    dvec3 skew =
        dvec3_abs(dvec3_sub(dvec3_load(observer->near_plane), dvec3_load(observer->forward)));
    double error = observer->spread * (skew.x + skew.y + skew.z);
    return error <= 0.5 ? distance * observer->spread * (1 + 2 * error) : INFINITY;
}

// Returns true if `observer->from` is on or beyond the near plane. The near face of such a camera
// usually extends past the mirror into the floor and the walls, where its pixels are not displayed.
bool vci_is_mirror(const vc_observer *observer);

// Writes the corners of the near face in winding order. Returns false if the face is unbounded,
// because an oblique near plane misses an edge of the frustum. A mirror's face is moved forward by
// its rounding error, so that it is clear of the wall that the mirror lies on.
bool vci_get_near_face(const vc_observer *observer, dvec3 corners[4]);

// For an unbounded face: writes the part whose depth along `forward` is at most `max_depth`, and
// returns its corner count, which is 0 if that part is empty.
uint32_t vci_clip_near_face(const vc_observer *observer, double max_depth, dvec3 corners[5]);

#endif
