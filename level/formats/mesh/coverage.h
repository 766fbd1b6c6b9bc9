// The part of a convex region in the xy plane that no convex occluder covers.
#ifndef LEVEL_FORMATS_MESH_COVERAGE_H
#define LEVEL_FORMATS_MESH_COVERAGE_H

#include "common/rooms/convex_volume.h"

typedef struct rectangle {
    double min[2], max[2];
} rectangle;

// A triangle clipped by two planes.
constexpr uint32_t MAX_POLYGON_POINT_COUNT = 5;
typedef struct coverage_polygon {
    double edge_planes[MAX_POLYGON_POINT_COUNT][4]; // Unit, facing outward.
    uint32_t edge_count;
    rectangle bounds;
    double area;
} coverage_polygon;

// Rectangles whose union contains every uncovered point. All zero is the empty set.
constexpr uint32_t MAX_GAP_COUNT = 8;
typedef struct gap_set {
    rectangle items[MAX_GAP_COUNT + 1];
    uint32_t count;
} gap_set;

rectangle vci_compute_bounding_rectangle(const dvec3 *points, uint32_t point_count);

static inline double get_rectangle_area(const rectangle *bounds) {
    return (bounds->max[0] - bounds->min[0]) * (bounds->max[1] - bounds->min[1]);
}

static inline bool rectangles_overlap(const rectangle *a, const rectangle *b) {
    return a->min[0] <= b->max[0] && b->min[0] <= a->max[0] && a->min[1] <= b->max[1] &&
           b->min[1] <= a->max[1];
}

rectangle vci_merge_rectangles(const rectangle *a, const rectangle *b);
void vci_add_gap_rectangle(gap_set *gaps, rectangle gap);
// Keeps the part of `region` that is inside `bounds`.
void vci_clip_to_rectangle(inline_polygon *region, const rectangle *bounds);

// `points` may have either winding, and their z is ignored. The polygon is expanded by `tolerance`.
// False if it has no area.
bool vci_make_coverage_polygon(const dvec3 *points, uint32_t point_count, double tolerance,
                               coverage_polygon *polygon);

// Adds to `gaps` what remains of `region` after subtracting `polygons`, which were made with the
// same `tolerance`. Reorders `polygons`. What a work limit leaves undecided counts as uncovered.
void vci_find_uncovered_gaps(const inline_polygon *region, const coverage_polygon **polygons,
                             uint32_t polygon_count, double tolerance, gap_set *gaps);

#endif
