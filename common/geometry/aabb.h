// Axis-aligned bounding boxes (AABBs), and blocks of them.
#ifndef COMMON_GEOMETRY_AABB_H
#define COMMON_GEOMETRY_AABB_H

#include <float.h>
#include <math.h>
#include <viscell/cell.h>

/* Unlike fminf and fmaxf, these are one instruction. */
static inline float min_float(float a, float b) { return a < b ? a : b; }
static inline float max_float(float a, float b) { return a > b ? a : b; }

// Returns an inverted box, which is the identity of aabb_expand.
static inline vc_box aabb_make_empty() {
    return (vc_box){{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};
}

static inline void aabb_expand(vc_box *box, const vc_box *other) {
    for (int axis = 0; axis < 3; axis++) {
        box->min[axis] = min_float(box->min[axis], other->min[axis]);
        box->max[axis] = max_float(box->max[axis], other->max[axis]);
    }
}

static inline void aabb_expand_to_points(vc_box *box, const float *points, size_t count) {
    for (const float *p = points; count--; p += 3)
        aabb_expand(box, &(vc_box){{p[0], p[1], p[2]}, {p[0], p[1], p[2]}});
}

// In this test and the next, a box includes its faces.
static inline bool aabb_overlaps(const vc_box *a, const vc_box *b) {
    bool overlaps = true;
    for (int axis = 0; axis < 3; axis++)
        overlaps &= a->min[axis] <= b->max[axis] && b->min[axis] <= a->max[axis];
    return overlaps;
}

static inline bool aabb_contains(const vc_box *outer, const vc_box *inner) {
    bool contains = true;
    for (int axis = 0; axis < 3; axis++)
        contains &= outer->min[axis] <= inner->min[axis] && inner->max[axis] <= outer->max[axis];
    return contains;
}

static inline bool aabb_is_valid(const vc_box *box) {
    bool valid = true;
    for (int axis = 0; axis < 3; axis++)
        valid &= (-FLT_MAX <= box->min[axis]) & (box->min[axis] <= box->max[axis]) &
                 (box->max[axis] <= FLT_MAX);
    return valid;
}

// Here and below, each bound is halved first, so that the largest box does not overflow.
static inline float aabb_center(const vc_box *box, int axis) {
    return 0.5F * box->min[axis] + 0.5F * box->max[axis];
}

static inline float aabb_half_extent(const vc_box *box, int axis) {
    return 0.5F * box->max[axis] - 0.5F * box->min[axis];
}

// A measure of size that, unlike volume, distinguishes flat boxes.
static inline double aabb_half_extent_sum(const vc_box *box) {
    return (double)aabb_half_extent(box, 0) + aabb_half_extent(box, 1) + aabb_half_extent(box, 2);
}

// The rounding error of a computation on the box is proportional to this.
static inline float aabb_max_abs_coordinate(const vc_box *box) {
    float max_abs = 0;
    for (int axis = 0; axis < 3; axis++)
        max_abs = max_float(max_abs, max_float(-box->min[axis], box->max[axis]));
    return max_abs;
}

static inline void block_set_aabb(vc_block *block, uint32_t lane, const vc_box *box) {
    for (int axis = 0; axis < 3; axis++) {
        block->min[axis][lane] = box->min[axis];
        block->max[axis][lane] = box->max[axis];
    }
}

static inline vc_box block_get_aabb(const vc_block *block, uint32_t lane) {
    return (vc_box){{block->min[0][lane], block->min[1][lane], block->min[2][lane]},
                    {block->max[0][lane], block->max[1][lane], block->max[2][lane]}};
}

// Returns VC_ERROR_BOUNDS, with the axis and the cause, unless `box` is valid.
vc_status vci_validate_aabb(const vc_box *box, vc_error *error);

// Returns the bounds of `box` under the affine, column-major `matrix`, rounded outward.
vc_box vci_transform_aabb(const vc_box *box, const float matrix[16]);

void vci_draw_aabb(const vc_box *box, vc_ink ink, const vc_canvas *canvas);

#endif
