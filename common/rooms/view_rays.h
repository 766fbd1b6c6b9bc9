// An observer's view rays, prepared for portal tests: where they start, and the space they cross.
#ifndef COMMON_ROOMS_VIEW_RAYS_H
#define COMMON_ROOMS_VIEW_RAYS_H

#include "common/rooms/convex_volume.h"
#include "common/spatial/rtree.h"

typedef struct view_rays {
    const vc_observer *observer;
    bool is_parallel;
    dvec3 eye, forward;
    uint32_t parallel_entry_faces; // The VC_FACE_ bits by which parallel rays enter any AABB.

    // A light's rays start at `position`. A camera's start on `near_face`, and it also counts as
    // being at `position`, its eye or `from`, unless it is orthographic and has no `from`.
    bool has_position;
    bool is_start_unknown; // `near_face` is too distant to compute, so rays may start anywhere.
    // `eye` is not a position in the level, so portals before the near plane are ignored.
    bool has_virtual_eye;
    vc_box position;          // A point, rounded outward to floats.
    vc_box start_bounds;      // Contains `near_face`, and `position` if `has_position`.
    inline_polygon near_face; // The part of the near plane that is on screen; empty for a light.

    // The observer's volume, extended back to the eye unless `has_virtual_eye`.
    vc_volume extended_volume;
    // The planes of `extended_volume` that contain a whole ray if they contain its end.
    uint32_t plane_count;
    double planes[VC_MAX_PLANES][4];
    uint32_t far_plane_mask; // A bit for each of `planes` that faces against `forward`.
} view_rays;

// `tree` has the rooms, groups or regions that `rays` will be tested against.
void vci_view_rays_init(view_rays *rays, const vc_observer *observer, const aabb_rtree *tree);

bool vci_near_face_overlaps_box(const view_rays *rays, const vc_box *box);

// Returns true if some ray may start in `box`.
static inline bool may_rays_start_in(const view_rays *rays, const vc_box *box) {
    if (rays->is_start_unknown) return true;
    return aabb_overlaps(&rays->start_bounds, box) &&
           ((rays->has_position && aabb_overlaps(&rays->position, box)) ||
            (rays->near_face.count && vci_near_face_overlaps_box(rays, box)));
}

// Returns true if every ray starts in `box`.
static inline bool do_all_rays_start_in(const view_rays *rays, const vc_box *box) {
    return !rays->is_start_unknown && aabb_contains(box, &rays->start_bounds);
}

// Returns the VC_FACE_ bits of the faces by which some ray may enter `box`.
static inline uint32_t get_entry_faces(const view_rays *rays, const vc_box *box) {
    const double *eye = rays->observer->eye;
    uint32_t faces = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        faces |= (uint32_t)((eye[axis] <= box->min[axis]) | (eye[axis] >= box->max[axis]) << 1)
                 << 2 * axis;
    return rays->is_parallel ? rays->parallel_entry_faces : faces;
}

// Clips `polygon` to the part that `rays` cross, and returns false if there is none. `clip_mask`
// receives a bit for each of rays->planes that clipped it.
bool vci_view_rays_clip(const view_rays *rays, inline_polygon *polygon, uint32_t *clip_mask);

// Returns true if `box` is outside `volume`, with the culling kernels' plane arithmetic.
bool vci_volume_culls_box(const vc_volume *volume, const vc_box *box);
// Returns true if the host's kernel keeps the entity `id` for `volume`.
bool vci_volume_keeps_entity(const vc_host *host, const vc_volume *volume, uint32_t id);

#endif
