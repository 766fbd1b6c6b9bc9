/* Vectors and planes in doubles, which cglm does not have. A plane is its normal and an offset;
   a point is in front where plane_signed_distance is not negative. */
#ifndef COMMON_GEOMETRY_VECTOR_H
#define COMMON_GEOMETRY_VECTOR_H

#include <math.h>
#include <viscell/base.h>

constexpr double MATH_PI = 3.14159265358979323846;

typedef struct dvec3 {
    double x, y, z;
} dvec3;

static inline dvec3 dvec3_load(const double *p) { return (dvec3){p[0], p[1], p[2]}; }
static inline dvec3 dvec3_load_floats(const float *p) { return (dvec3){p[0], p[1], p[2]}; }
static inline double dvec3_component(dvec3 v, int axis) {
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static inline void dvec3_store(double *p, dvec3 v) {
    p[0] = v.x;
    p[1] = v.y;
    p[2] = v.z;
}

static inline void dvec3_store_floats(float *p, dvec3 v) {
    p[0] = (float)v.x;
    p[1] = (float)v.y;
    p[2] = (float)v.z;
}

static inline dvec3 dvec3_add(dvec3 a, dvec3 b) { return (dvec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline dvec3 dvec3_sub(dvec3 a, dvec3 b) { return (dvec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline dvec3 dvec3_scale(dvec3 a, double s) { return (dvec3){a.x * s, a.y * s, a.z * s}; }
static inline dvec3 dvec3_add_scaled(dvec3 a, dvec3 b, double s) {
    return dvec3_add(a, dvec3_scale(b, s));
}
static inline dvec3 dvec3_abs(dvec3 a) { return (dvec3){fabs(a.x), fabs(a.y), fabs(a.z)}; }
static inline double dvec3_dot(dvec3 a, dvec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double dvec3_length(dvec3 a) { return sqrt(dvec3_dot(a, a)); }

static inline dvec3 dvec3_cross(dvec3 a, dvec3 b) {
    return (dvec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* The zero vector stays zero. */
static inline dvec3 dvec3_normalize(dvec3 a) {
    double length = dvec3_length(a);
    return length > 0 ? dvec3_scale(a, 1 / length) : a;
}

// Returns any unit vector that is perpendicular to `a`.
static inline dvec3 dvec3_perpendicular(dvec3 a) {
    return dvec3_normalize(fabs(a.x) > fabs(a.z) ? (dvec3){-a.y, a.x, 0} : (dvec3){0, -a.z, a.y});
}

// Transforms the point `p` by the affine, column-major `matrix`.
static inline dvec3 dvec3_transform(const float matrix[16], dvec3 p) {
    dvec3 out = dvec3_add_scaled(dvec3_load_floats(matrix + 12), dvec3_load_floats(matrix), p.x);
    out = dvec3_add_scaled(out, dvec3_load_floats(matrix + 4), p.y);
    return dvec3_add_scaled(out, dvec3_load_floats(matrix + 8), p.z);
}

// Returns whether `matrix` reverses the winding of triangles.
static inline bool is_mirror_transform(const float matrix[16]) {
    dvec3 z = dvec3_cross(dvec3_load_floats(matrix), dvec3_load_floats(matrix + 4));
    return dvec3_dot(z, dvec3_load_floats(matrix + 8)) < 0;
}

/* Bit k of `corner` picks max over min on axis k. */
static inline dvec3 aabb_corner(const vc_box *box, int corner) {
    return (dvec3){(corner & 1 ? box->max : box->min)[0], (corner & 2 ? box->max : box->min)[1],
                   (corner & 4 ? box->max : box->min)[2]};
}

// Returns the distance to the nearest point of `box`, which is 0 inside it.
static inline double point_aabb_distance(dvec3 point, const vc_box *box) {
    double gaps[3];
    for (int k = 0; k < 3; k++) {
        double below = box->min[k] - dvec3_component(point, k),
               above = dvec3_component(point, k) - box->max[k];
        gaps[k] = below > 0 ? below : above > 0 ? above : 0;
    }
    return dvec3_length(dvec3_load(gaps));
}

static inline double plane_signed_distance(const double plane[4], dvec3 p) {
    return dvec3_dot(dvec3_load(plane), p) + plane[3];
}

static inline void plane_from_normal_point(double plane[4], dvec3 normal, dvec3 point) {
    dvec3_store(plane, normal);
    plane[3] = -dvec3_dot(normal, point);
}

#endif
