// Validating a transform and applying it to a box (Arvo's method), inline and with four-lane SIMD.
#ifndef COMMON_GEOMETRY_AABB_TRANSFORM_H
#define COMMON_GEOMETRY_AABB_TRANSFORM_H

#include "common/geometry/aabb.h"
#include "common/simd/simd_base.h"

// The inverse of an affine matrix, computed in floats, has a last row that is off by a few
// roundings. A row within this tolerance counts as 0, 0, 0, 1.
constexpr float AFFINE_ROW_TOLERANCE = 8 * FLT_EPSILON;

static inline bool is_affine_transform(const float transform[16]) {
    const vf limit = {FLT_MAX, FLT_MAX, FLT_MAX, AFFINE_ROW_TOLERANCE}, last_column = {0, 0, 0, 1};
    vi is_in_range = vf_abs(vf_load(transform + 12) - last_column) <= limit;
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) is_in_range &= vf_abs(vf_load(transform + 4 * k)) <= limit;
    return vi_sign_mask(is_in_range) == SIMD_FULL_MASK;
}

/* A term passes through at most five roundings, each of half a FLT_EPSILON. */
constexpr float TRANSFORM_RELATIVE_ERROR = 2.5F * FLT_EPSILON;

static inline void aabb_transform_into(const vc_box *box, const float matrix[16], vc_box *out) {
    vf low = vf_load(matrix + 12), high = low, magnitude = vf_abs(low);
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        vf axis = vf_load(matrix + 4 * k), a = axis * box->min[k], b = axis * box->max[k];
        vf min_term = vf_min(a, b), max_term = vf_max(a, b);
        low += min_term;
        high += max_term;
        magnitude += vf_max(max_term, -min_term);
    }
    low -= magnitude * TRANSFORM_RELATIVE_ERROR;
    high += magnitude * TRANSFORM_RELATIVE_ERROR;
    if (vf_less_mask(magnitude, vf_splat(FLT_MAX / 2)) !=
        SIMD_FULL_MASK) { // An axis that overflows becomes unbounded.
        low = vf_select(magnitude < FLT_MAX / 2, low, vf_splat(-FLT_MAX));
        high = vf_select(magnitude < FLT_MAX / 2, high, vf_splat(FLT_MAX));
    }
    vf head = __builtin_shufflevector(low, high, 0, 1, 2, 4);
    memcpy(out, &head, sizeof head);
    out->max[1] = high[1];
    out->max[2] = high[2];
}

#endif
