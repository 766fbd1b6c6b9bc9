/* Building a vc_volume from planes in doubles, with the rounding of the float test covered. */
#ifndef COMMON_GEOMETRY_VOLUME_H
#define COMMON_GEOMETRY_VOLUME_H

#include <viscell/observer.h>

// Adds `plane`, whose normal need not be unit, to a volume that lies within the view of `observer`.
// The observer's `eye`, `forward`, `near_size` and `spread` bound the coordinates that will be
// tested. A plane with a zero normal, or past VC_MAX_PLANES, is omitted, which only widens the
// volume.
void vci_volume_add_plane(vc_volume *volume, const double plane[4], const vc_observer *observer);
// Likewise for `count` planes of four doubles each, whose normals are unit.
void vci_volume_add_unit_planes(vc_volume *restrict volume, const double *planes, uint32_t count,
                                const vc_observer *observer);

// In a test mask, bit i selects plane i of the volume, and this bit selects its sphere.
enum { VOLUME_TEST_SPHERE = 1U << VC_MAX_PLANES };

static inline uint32_t volume_test_mask(const vc_volume *volume) {
    return ((1U << volume->plane_count) - 1) | (volume->radius > 0 ? VOLUME_TEST_SPHERE : 0);
}

#endif
