// Subtracts triangles from a convex polygon, to find the part that they leave uncovered.
#ifndef LEVEL_FORMATS_QUAKE3_UNCOVERED_REGION_H
#define LEVEL_FORMATS_QUAKE3_UNCOVERED_REGION_H

#include "level/bsp/tree.h"

// A subtraction that would pass either limit is omitted, which leaves more uncovered.
constexpr uint32_t MAX_FRAGMENT_POINTS = 16;
constexpr uint32_t MAX_FRAGMENT_COUNT = 256;

typedef struct uncovered_fragment {
    uint32_t point_count;
    dvec3 points[MAX_FRAGMENT_POINTS];
} uncovered_fragment;

typedef struct uncovered_region {
    dvec3 normal;
    double margin; // Each triangle is expanded by this, to close the cracks between neighbors.
    uint32_t fragment_count;
    uncovered_fragment fragments[MAX_FRAGMENT_COUNT]; // With the winding of the face.
} uncovered_region;

// Sets `region` to the whole of `face`. Returns false if the face has too many points.
bool vci_uncovered_region_reset(uncovered_region *region, const bsp_face *face, dvec3 normal,
                                double margin);

// Subtracts the triangle's projection along `normal`, if it is counter-clockwise from that side, or
// `is_two_sided`.
void vci_uncovered_region_subtract(uncovered_region *region, const dvec3 corners[3],
                                   bool is_two_sided);

#endif
