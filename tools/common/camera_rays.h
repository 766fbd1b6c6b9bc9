// The ray through each pixel of a camera, clipped as a renderer clips it. It is derived from the
// camera's own parameters, so that an error in vc_observer cannot cancel out in a check.
#ifndef TOOLS_COMMON_CAMERA_RAYS_H
#define TOOLS_COMMON_CAMERA_RAYS_H

#include "tools/common/segment.h"

#include <viscell/replay.h>

typedef struct camera_rays {
    double x_row[4], y_row[4], w_row[4]; // rows of the world-to-clip matrix
    double near_plane[4], far_plane[4];  // their normals point into the frustum
} camera_rays;

// The camera must be one that vc_observer_camera or vc_observer_look has accepted.
camera_rays make_rays_from_matrices(const vc_camera *camera);
camera_rays make_rays_from_line(const vc_camera_line *line);

// `x` and `y` are normalized device coordinates. The ray has a unit direction, and its origin is
// the eye, or on the near plane of an orthographic camera. Returns false if the whole ray is
// clipped.
bool get_pixel_ray(const camera_rays *rays, double x, double y, ray_segment *ray);

#endif
