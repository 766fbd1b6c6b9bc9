#include "common/geometry/volume.h"

#include "common/geometry/vector.h"

#include <float.h>

/* Each term of the test is rounded four times by half a FLT_EPSILON: the normal, the product and
   two sums. One more covers the widening's own error. */
constexpr double TEST_RELATIVE_ERROR = 2.5 * (double)FLT_EPSILON;

/* With a normal this short, three products with FLT_MAX add up without overflow. */
constexpr double NORMAL_LENGTH = 0.25;

/* `scale` brings the normal to NORMAL_LENGTH. */
static inline __attribute__((always_inline)) void add_scaled_plane(vc_volume *volume,
                                                                   const double plane[4],
                                                                   double scale,
                                                                   const vc_observer *observer) {
    if (volume->plane_count == VC_MAX_PLANES) return;
    dvec3 normal = dvec3_scale(dvec3_load(plane), scale), eye = dvec3_load(observer->eye);

    /* The error at p is at most TEST_RELATIVE_ERROR * (dot(|normal|, |eye|) + |normal| |p - eye|),
       and in view that has a linear bound, so adding it tilts the plane outward. */
    dvec3 tilt = dvec3_scale(dvec3_load(observer->forward), NORMAL_LENGTH * observer->spread);
    double magnitude =
        dvec3_dot(dvec3_abs(normal), dvec3_abs(eye)) + NORMAL_LENGTH * observer->near_size;
    double offset = plane[3] * scale + TEST_RELATIVE_ERROR * (magnitude - dvec3_dot(tilt, eye));
    offset += fabs(offset) * ((double)FLT_EPSILON / 2) + 4 * (double)FLT_TRUE_MIN;
    if (!(offset < (double)FLT_MAX)) return;

    float *out = volume->planes[volume->plane_count++];
    dvec3_store_floats(out, dvec3_add_scaled(normal, tilt, TEST_RELATIVE_ERROR));
    out[3] = offset > (double)-FLT_MAX ? (float)offset : -FLT_MAX;
}

void vci_volume_add_plane(vc_volume *volume, const double plane[4], const vc_observer *observer) {
    double scale = NORMAL_LENGTH / dvec3_length(dvec3_load(plane));
    if (isfinite(scale)) add_scaled_plane(volume, plane, scale, observer);
}

void vci_volume_add_unit_planes(vc_volume *restrict volume, const double *planes, uint32_t count,
                                const vc_observer *observer) {
    for (uint32_t i = 0; i < count; i++)
        add_scaled_plane(volume, planes + 4 * i, NORMAL_LENGTH, observer);
}
