// The walls that an author declares without triangles: the surfaces of rooms, groups and regions. A
// check normally ignores them, so that it reports one that has no occluder. These are the cases
// where the occluder exists but the camera does not draw it; what a chain then culls behind the
// declared wall is hidden on purpose. Each function considers the data that the Stage's chain
// reads.
#ifndef TOOLS_COMMON_DECLARED_WALLS_H
#define TOOLS_COMMON_DECLARED_WALLS_H

#include "tools/common/camera_rays.h"
#include "tools/common/ray_geometry.h"

// Returns true if the chain has declared walls, and a camera in `layers` (0 means all) draws none
// or only some of the level's occluders.
bool has_undrawn_declared_walls(const vc_level *level, const vc_stage *stage, uint32_t layers);

// The geometry near a camera whose near plane may clip an occluder. A ray then starts inside the
// wall, and may meet a declared surface that lies deeper in it.
typedef struct clipped_walls {
    ray_geometry near_geometry;
    DYNAMIC_ARRAY(vc_box) declared_boxes; // empty if no ray of the camera is affected
} clipped_walls;

clipped_walls find_clipped_walls(const vc_level *level, const vc_stage *stage,
                                 const camera_rays *rays, const vc_observer *observer);
void release_clipped_walls(clipped_walls *walls);

// Returns the distance to the first declared surface beyond the near plane, if the near plane clips
// an occluder along `ray`, and otherwise INFINITY. `ray` comes from get_pixel_ray.
double get_declared_wall_distance(const clipped_walls *walls, ray_segment ray);

#endif
