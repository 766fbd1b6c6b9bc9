// Observer constructors that only the core uses.
#ifndef CORE_QUERY_OBSERVER_H
#define CORE_QUERY_OBSERVER_H

#include <viscell/observer.h>

constexpr int CUBE_MAP_FACE_COUNT = 6;

// As vc_observer_camera, but with a `view` matrix in doubles. `from` may be null.
vc_status vci_observer_init_matrices(vc_observer *observer, const double view[16],
                                     const float *projection, vc_depth depth, const float *from,
                                     vc_error *error);

// Initializes `face` as the perspective observer for cube map face `index` of `omnidirectional`,
// whose type is VC_SIGHT_AROUND.
void vci_observer_init_cube_face(vc_observer *face, const vc_observer *omnidirectional,
                                 uint32_t index);

#endif
