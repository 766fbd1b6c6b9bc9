// Convex polyhedra, of which rooms are made, and the AABB and polygon operations that they need.
#ifndef COMMON_ROOMS_CONVEX_VOLUME_H
#define COMMON_ROOMS_CONVEX_VOLUME_H

#include "common/base/memory.h"
#include "common/geometry/aabb.h"
#include "common/geometry/polygon.h"

// Unlike fmin and fmax, these are one instruction. If `a` is NaN they return `b`.
static inline double min_double(double a, double b) { return a < b ? a : b; }
static inline double max_double(double a, double b) { return a > b ? a : b; }

// A polygon that has reached this many corners is not clipped further, which only enlarges it.
constexpr uint32_t MAX_POLYGON_CORNER_COUNT = 64;

// A convex polygon whose corners are stored in the struct.
typedef struct inline_polygon {
    uint32_t count;
    dvec3 points[MAX_POLYGON_CORNER_COUNT];
} inline_polygon;

typedef struct convex_volume {
    vc_box bounds; // Expanded by `tolerance`.
    uint32_t plane_count;
    bool is_box;         // It is an AABB, and `planes` are in the order of the VC_FACE_ bits.
    double (*planes)[4]; // Unit planes that face inward.
    double tolerance;    // The rounding error of its coordinates.
} convex_volume;

// Returns how far two roundings to float may have moved a point of `box`: one when it was authored,
// and one when it was transformed. Shapes within this distance count as touching.
double vci_aabb_get_rounding_error(const vc_box *box);
// Expands `box` by `margin`, rounded outward and clamped to finite values. A negative `margin`
// shrinks the box, and may invert it.
vc_box vci_aabb_add_margin(const vc_box *box, double margin);
// Compares by volume; and if the volumes are equal, as for flat boxes, by the sum of the extents.
bool vci_aabb_is_smaller(const vc_box *a, const vc_box *b);
// Returns a box around `point`, rounded outward to floats.
vc_box vci_aabb_from_point(dvec3 point);
double vci_aabb_get_distance(const vc_box *a, const vc_box *b);

// Returns the largest signed distance from `plane` to a corner of `box` if `use_max`, and otherwise
// the smallest.
static inline double aabb_get_corner_distance(const double plane[4], const vc_box *box,
                                              bool use_max) {
    double distance = plane[3];
    for (int axis = 0; axis < 3; axis++)
        distance += plane[axis] * ((plane[axis] > 0) == use_max ? box->max[axis] : box->min[axis]);
    return distance;
}

// Keeps the part of `polygon` that is at most `tolerance` behind each of `planes`, which are four
// doubles each. Returns false if there is none; otherwise `clip_mask` receives a bit for each plane
// that clipped it.
bool vci_inline_polygon_clip(inline_polygon *polygon, const double *planes, uint32_t plane_count,
                             double tolerance, uint32_t *clip_mask);
// `face` is an index as in box_face.h.
void vci_inline_polygon_from_face(inline_polygon *polygon, const vc_box *box, int face);
vc_box vci_inline_polygon_get_bounds(const inline_polygon *polygon);
void vci_inline_polygon_draw(const inline_polygon *polygon, vc_ink ink, const vc_canvas *canvas);

// Returns the volume of `box` without allocating. It points to `planes`, which this fills.
convex_volume vci_convex_volume_wrap_box(const vc_box *box, double planes[6][4]);
// These two allocate the planes from `arena`, and return false if that fails.
bool vci_convex_volume_from_box(convex_volume *volume, const vc_box *box, memory_arena *arena);
bool vci_convex_volume_from_points(convex_volume *volume, const float *points, uint32_t point_count,
                                   memory_arena *arena);

// Returns how far `box` is inside the surface of `volume`; negative if it protrudes.
double vci_convex_volume_get_depth(const convex_volume *volume, const vc_box *box);
bool vci_convex_volume_contains(const convex_volume *volume, dvec3 point);
// Returns true if `box` is within `margin` of `volume`. Near an edge it may give a false positive.
bool vci_convex_volume_overlaps_box(const convex_volume *volume, const vc_box *box, double margin);
bool vci_convex_volume_overlaps_polygon(const convex_volume *volume, const inline_polygon *polygon);
// Writes the `interval` of t for which point + t * direction is in `volume`. Returns false if it is
// empty or unbounded.
bool vci_convex_volume_intersect_line(const convex_volume *volume, dvec3 point, dvec3 direction,
                                      double interval[2]);
// Returns true if the union of volumes[indices[i]] contains `polygon`. It returns false if the test
// exceeds its step limit.
bool vci_convex_volumes_cover(const convex_volume *volumes, const uint32_t *indices,
                              uint32_t index_count, const inline_polygon *polygon);

#endif
