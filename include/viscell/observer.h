// An observer is what a query is run for: a volume, and the origin of its sight. Initialize one
// with a function below; afterwards only `layers`, `kinds` and `ignore_distance` are yours to set.
// It is a plain value that owns nothing.
#ifndef VISCELL_OBSERVER_H
#define VISCELL_OBSERVER_H

#include "base.h"

// The maximum plane count of a volume.
#define VC_MAX_PLANES 16

// The range of clip-space depth, from the near plane to the far one: OpenGL's, Direct3D's and
// Vulkan's, or reversed.
typedef enum vc_depth {
    VC_DEPTH_MINUS_ONE_TO_ONE,
    VC_DEPTH_ZERO_TO_ONE,
    VC_DEPTH_ONE_TO_ZERO
} vc_depth;

// A convex volume: the points p with dot(plane.xyz, p) + plane.w >= 0 for every plane, and inside
// the sphere if it has one. A box is culled when it is wholly behind one plane, or wholly outside
// the sphere. Frozen.
typedef struct vc_volume {
    uint32_t plane_count;    // The number of `planes` in use.
    float center[3], radius; // The sphere; a `radius` of 0 means none.
    // Already widened to cover the rounding of the test in floats.
    float planes[VC_MAX_PLANES][4];
} vc_volume;

// The type of an observer.
typedef enum vc_sight {
    VC_SIGHT_NONE,   // A range query, which walls and doors do not affect.
    VC_SIGHT_AROUND, // Omnidirectional, from `eye`, with no projection: a point light.
    VC_SIGHT_POINT,  // Perspective, from `eye`: a camera or a spot light.
    // Orthographic, along `forward`; a directional light if it has a radius.
    VC_SIGHT_PARALLEL,
} vc_sight;

// An observer. Positions and planes are in world space. Frozen.
typedef struct vc_observer {
    vc_volume volume; // No entity outside it is returned.
    uint32_t layers;  // Returns only entities in one of these layers; 0 means all.
    // Returns only entities of these vc_kind bits; 0 means models and lights.
    uint32_t kinds;
    // Skips the tests meant for cameras, such as a group's distance.
    bool ignore_distance;

    vc_sight sight; // Selects which of the fields below are valid.
    bool has_from;  // The camera counts as being at `from`, and not at `eye`.
    double from[3]; // The visibility origin; equal to `eye` unless `has_from`.
    double eye[3];  // The viewpoint; for PARALLEL, the center of the near face.
    // The unit view direction: the screen's normal, or the rays' direction.
    double forward[3];
    // A bound for rounding margins: each point p in view has |p - eye| <= near_size + spread *
    // dot(forward, p - eye).
    double near_size, spread;

    // POINT and PARALLEL only: the x, y and w rows of the clip matrix. With x, y, w =
    // dot(screen[i].xyz, p) + screen[i].w, the point p is on screen where |x| <= w and |y| <= w.
    // For POINT, w is the distance along `forward`; for PARALLEL it is 1. The screen may be
    // mirrored.
    double screen[3][4];
    // POINT and PARALLEL only. Its unit normal faces into the view, and it may be oblique; a
    // light's contains its eye. A renderer clips what is behind it, so nothing there may block
    // sight: lines of sight start where they cross it.
    double near_plane[4];
    // PARALLEL only: the corners of the near face, in winding order.
    double near_face[4][3];
} vc_observer;

// A camera as the renderer's own matrices, of either handedness.
typedef struct vc_camera {
    // World to view, and view to clip space. The projection may be orthographic, off-center,
    // oblique or infinite.
    const float *view, *projection;
    vc_depth depth; // The projection's depth convention.
    // NULL, or the visibility origin if it is not the eye: for a mirror, a point in front of it.
    const float *from;
} vc_camera;

// A perspective camera as look-at parameters. Zero means the default.
typedef struct vc_look {
    double eye[3], target[3]; // World positions.
    double up[3];             // y by default. If it is along the view, any perpendicular is used.
    double fovy;              // The vertical field of view, in degrees; 60 by default.
    double aspect;            // Width over height; 16/9 by default.
    double z_near, z_far;     // Clip distances; by default 0.1, and no far plane.
    const float *from;        // As vc_camera.from.
} vc_look;

// Initializes `observer` from the matrices of `camera`.
// Errors: VC_ERROR_CAMERA if a matrix is NULL, not finite or singular.
VC_API vc_status vc_observer_camera(vc_observer *observer, const vc_camera *camera,
                                    vc_error *error);

// Initializes `observer` from `look`.
// Errors: VC_ERROR_CAMERA if a parameter is out of range, or `target` equals `eye`.
VC_API vc_status vc_observer_look(vc_observer *observer, const vc_look *look, vc_error *error);

// Initializes `observer` as a range query for every entity that overlaps the sphere, visible or
// not.
// Errors: VC_ERROR_BOUNDS unless `center` and `radius` are finite, and `radius` is not negative.
VC_API vc_status vc_observer_sphere(vc_observer *observer, const float center[3], float radius,
                                    vc_error *error);

// Likewise, for every entity that overlaps `box`.
// Errors: VC_ERROR_BOUNDS if `box` is invalid.
VC_API vc_status vc_observer_box(vc_observer *observer, const vc_box *box, vc_error *error);

// Initializes `observer` for what a light at `position` lights within `range`. Walls and closed
// doors stop it.
// Errors: those of vc_observer_sphere.
VC_API vc_status vc_observer_point_light(vc_observer *observer, const float position[3],
                                         float range, vc_error *error);

// Likewise, for a cone along `direction`. `angle` is in degrees from the axis to the rim, above 0
// and up to 180.
// Errors: also VC_ERROR_CAMERA for an invalid `direction` or `angle`.
VC_API vc_status vc_observer_spot_light(vc_observer *observer, const float position[3],
                                        const float direction[3], float angle, float range,
                                        vc_error *error);

#endif
