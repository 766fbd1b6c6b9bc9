// The depth buffer of one query, and its projection.
//
// A pixel is a square, not a sample: every ray through any part of it is blocked at its depth or
// nearer. Depth is reversed, so that greater is nearer and a plane's is linear on the screen. It is
// 1 / distance in perspective, and -distance in an orthographic view.
#ifndef PLUGINS_OCCLUSION_SCREEN_H
#define PLUGINS_OCCLUSION_SCREEN_H

#include "common/geometry/aabb.h"
#include "plugins/occlusion/rounding.h"

// The kernels' products stay finite for a box this near the eye, and for a projection whose
// coefficients are within this factor of 1.
constexpr float MAX_COORDINATE = 0x1p50F;

// In pixels: a bound on the error of any position on the screen that is computed in floats.
constexpr float PIXEL_MARGIN = 0x1p-8F;

// a x + b y + c, in pixels from the bottom left corner.
typedef struct linear_function {
    double a, b, c;
} linear_function;

// The columns from `left` to `right` and the rows from `bottom` to `top`, inclusive.
typedef struct pixel_rect {
    uint32_t left, right, bottom, top;
} pixel_rect;

typedef struct screen {
    // Column by column. A kernel may read up to a vector past the last.
    float *pixels;
    // An estimate from one sample in each pixel, and never farther than `pixels`. Only where it is
    // nearer is an exact test worth its time. It is `pixels` itself if there is nothing to test.
    float *samples;
    _Atomic uint32_t *exact_depths; // the bits of the results so far, or UINT32_MAX
    struct strip *strips;           // what the exact test reads
    uint32_t width, height;
    bool is_orthographic;
    bool is_mirrored; // a front face is clockwise on the screen
    float clear_depth;

    // From the eye, the ray at (x, y) runs along by_x x + by_y y + at_origin. In an orthographic
    // view that is where it starts, and it runs against `by_depth`.
    dvec3 eye, by_x, by_y, at_origin, by_depth;
    // For a point p from the eye, dot(axes[k], p) + offsets[k] gives x, y and the distance. In
    // perspective, x and y are then divided by the distance.
    dvec3 axes[3];
    double offsets[3];
    double near_plane[4];                        // from the eye
    double min_near_distance, max_near_distance; // of that plane, over the screen

    // The same in floats, for the kernels. `padding` times a box's largest coordinate from the eye
    // exceeds their rounding error.
    float eye_high[3], eye_low[3], rows[3][4], rays[4][3], padding;
    float max_coefficient; // of x and y in `rows`
    // A point projects to within PIXEL_MARGIN if its L1 distance from the eye is below this, times
    // its distance in perspective.
    float guard_band;
} screen;

static inline size_t get_pixel_index(const screen *view, uint32_t x, uint32_t y) {
    return (size_t)x * view->height + y;
}

static inline double evaluate_linear(linear_function f, double x, double y) {
    return f.a * x + f.b * y + f.c;
}

// At distance 1, in perspective.
static inline float get_pixel_area(const screen *view) {
    return (float)dvec3_length(dvec3_cross(view->by_x, view->by_y));
}

// The signed distance from a plane, whose `offset` is measured from the eye, is this function plus
// get_plane_slope times the depth. In perspective it is also divided by the distance.
static inline linear_function project_plane(const screen *view, dvec3 normal, double offset) {
    return (linear_function){dvec3_dot(normal, view->by_x), dvec3_dot(normal, view->by_y),
                             dvec3_dot(normal, view->at_origin) +
                                 (view->is_orthographic ? offset : 0)};
}

// Positive if the plane faces the observer.
static inline double get_plane_slope(const screen *view, dvec3 normal, double offset) {
    return view->is_orthographic ? dvec3_dot(normal, view->by_depth) : offset;
}

// Returns the plane's depth on the screen, times `scale`.
static inline linear_function get_plane_depth(const screen *view, dvec3 normal, double offset,
                                              double scale) {
    const linear_function f = project_plane(view, normal, offset);
    scale /= -get_plane_slope(view, normal, offset);
    return (linear_function){f.a * scale, f.b * scale, f.c * scale};
}

// The factor that applies DEPTH_BIAS to a depth.
static inline double get_depth_scale(const screen *view) {
    return view->is_orthographic ? 1 : 1 - DEPTH_BIAS;
}

static inline bool fits_floats(linear_function f) {
    return fabs(f.a) + fabs(f.b) + fabs(f.c) < MAX_COORDINATE * MAX_COORDINATE;
}

// Sets the projection from `observer`, `width` and `height`. Returns false if floats cannot
// represent it.
bool vci_set_projection(screen *view, const vc_observer *observer);

#endif
