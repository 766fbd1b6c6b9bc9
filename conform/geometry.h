// Vector, plane and box arithmetic for the conformance test. It deliberately duplicates common/,
// because the reference could not detect an error in code that it shared with the plugins. A plane
// is four doubles: a normal, and an offset that is added to the dot product.
#ifndef CONFORM_GEOMETRY_H
#define CONFORM_GEOMETRY_H

#include <float.h>
#include <math.h>
#include <viscell/base.h>

constexpr double PI = 3.141592653589793;

typedef struct vec3 {
    double x, y, z;
} vec3;

static inline vec3 vec3_load(const double *v) { return (vec3){v[0], v[1], v[2]}; }
static inline vec3 vec3_load_floats(const float *v) { return (vec3){v[0], v[1], v[2]}; }
static inline double vec3_get(vec3 v, int axis) { return (double[]){v.x, v.y, v.z}[axis]; }

static inline void vec3_store(double *out, vec3 v) {
    for (int k = 0; k < 3; k++) out[k] = vec3_get(v, k);
}

static inline void vec3_store_floats(float *out, vec3 v) {
    for (int k = 0; k < 3; k++) out[k] = (float)vec3_get(v, k);
}

static inline vec3 vec3_add_scaled(vec3 a, vec3 b, double factor) {
    return (vec3){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static inline vec3 vec3_add(vec3 a, vec3 b) { return vec3_add_scaled(a, b, 1); }
static inline vec3 vec3_sub(vec3 a, vec3 b) { return vec3_add_scaled(a, b, -1); }
static inline vec3 vec3_abs(vec3 v) { return (vec3){fabs(v.x), fabs(v.y), fabs(v.z)}; }
static inline double vec3_dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double vec3_length(vec3 v) { return sqrt(vec3_dot(v, v)); }

static inline vec3 vec3_scale(vec3 v, double factor) {
    return (vec3){factor * v.x, factor * v.y, factor * v.z};
}

static inline vec3 vec3_cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - b.y * a.z, a.z * b.x - b.z * a.x, a.x * b.y - b.x * a.y};
}

// Returns the zero vector for the zero vector.
static inline vec3 vec3_normalize(vec3 v) {
    double length = vec3_length(v);
    return length == 0 ? v : (vec3){v.x / length, v.y / length, v.z / length};
}

// Returns a unit vector perpendicular to `v`.
static inline vec3 get_perpendicular(vec3 v) {
    bool is_x_smaller = fabs(v.x) < fabs(v.y);
    return vec3_normalize(vec3_cross(v, (vec3){is_x_smaller, !is_x_smaller, 0}));
}

// Returns a vector whose length is twice the area, toward the side from which `points` are
// counter-clockwise.
static inline vec3 get_polygon_normal(const vec3 *points, uint32_t count) {
    vec3 sum = {};
    for (uint32_t i = 1; i + 1 < count; i++)
        sum = vec3_add(
            sum, vec3_cross(vec3_sub(points[i], points[0]), vec3_sub(points[i + 1], points[i])));
    return sum;
}

// `matrix` is affine and column-major.
static inline vec3 transform_point(const float matrix[16], vec3 point) {
    double out[3];
    for (int k = 0; k < 3; k++)
        out[k] = matrix[k] * point.x + matrix[4 + k] * point.y + matrix[8 + k] * point.z +
                 matrix[12 + k];
    return vec3_load(out);
}

// Whether the determinant of `matrix` is negative.
static inline bool is_reflection(const float matrix[16]) {
    vec3 minors = vec3_cross(vec3_load_floats(matrix + 4), vec3_load_floats(matrix + 8));
    return vec3_dot(vec3_load_floats(matrix), minors) < 0;
}

static inline void make_plane(double plane[4], vec3 normal, vec3 point) {
    vec3_store(plane, normal);
    plane[3] = -vec3_dot(point, normal);
}

static inline double get_plane_distance(const double plane[4], vec3 point) {
    return plane[0] * point.x + plane[1] * point.y + plane[2] * point.z + plane[3];
}

static inline vc_box make_empty_box() {
    return (vc_box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static inline void add_points_to_box(vc_box *box, const float *points, size_t count) {
    for (size_t i = 0; i < 3 * count; i++) {
        if (points[i] < box->min[i % 3]) box->min[i % 3] = points[i];
        if (points[i] > box->max[i % 3]) box->max[i % 3] = points[i];
    }
}

// `other` must not be empty.
static inline void add_box_to_box(vc_box *box, const vc_box *other) {
    add_points_to_box(box, other->min, 1);
    add_points_to_box(box, other->max, 1);
}

static inline vec3 get_box_center(const vc_box *box) {
    return vec3_scale(vec3_add(vec3_load_floats(box->min), vec3_load_floats(box->max)), 0.5);
}

static inline float get_box_half_extent(const vc_box *box, int axis) {
    return (float)(((double)box->max[axis] - box->min[axis]) / 2);
}

static inline double get_box_diagonal(const vc_box *box) {
    return vec3_length(vec3_sub(vec3_load_floats(box->max), vec3_load_floats(box->min)));
}

static inline float get_max_abs_coordinate(const vc_box *box) {
    float largest = 0;
    for (int k = 0; k < 3; k++) largest = fmaxf(largest, fmaxf(-box->min[k], box->max[k]));
    return largest;
}

// Returns 0 for a point inside the box.
static inline double get_box_distance(vec3 point, const vc_box *box) {
    double nearest[3];
    for (int k = 0; k < 3; k++)
        nearest[k] = fmin(fmax(vec3_get(point, k), box->min[k]), box->max[k]);
    return vec3_length(vec3_sub(point, vec3_load(nearest)));
}

#endif
