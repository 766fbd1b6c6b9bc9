// Bounds on how far rounding to floats has moved a vertex. A gap between two occluders is closed
// only if it is within these bounds.
#ifndef PLUGINS_OCCLUSION_ROUNDING_H
#define PLUGINS_OCCLUSION_ROUNDING_H

#include "common/geometry/vector.h"

#include <float.h>
#include <string.h>

// An occluder counts as farther by this fraction of its distance, since a renderer's own depth
// buffer may not resolve what lies that close behind it.
constexpr double DEPTH_BIAS = 0x1p-12;

// Half a unit in the last place of a float of this magnitude.
static inline double get_half_ulp(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits &= UINT64_C(0x7FF) << 52; // the power of two below
    memcpy(&x, &bits, sizeof x);
    return x * (FLT_EPSILON / 2);
}

static inline dvec3 get_half_ulps(dvec3 p) {
    return (dvec3){get_half_ulp(p.x), get_half_ulp(p.y), get_half_ulp(p.z)};
}

static inline double get_l1_norm(dvec3 v) { return fabs(v.x) + fabs(v.y) + fabs(v.z); }

static inline bool is_identity(const float matrix[16]) {
    bool is_equal = true;
    for (int i = 0; i < 16; i++) is_equal &= matrix[i] == (float)(i % 5 == 0);
    return is_equal;
}

// On each axis, how far the rounding of the matrix and of `local` moves the transformed point.
static inline dvec3 get_transform_error(const float matrix[16], dvec3 local) {
    dvec3 error = get_half_ulps(dvec3_load_floats(matrix + 12));
    for (size_t k = 0; k < 3; k++) {
        const dvec3 axis = dvec3_load_floats(matrix + 4 * k);
        const double coordinate = fabs(dvec3_component(local, (int)k));
        error = dvec3_add_scaled(dvec3_add_scaled(error, dvec3_abs(axis), get_half_ulp(coordinate)),
                                 get_half_ulps(axis), coordinate);
    }
    return error;
}

#endif
