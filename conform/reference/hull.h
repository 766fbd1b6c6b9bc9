// The reference's convex hull, which shares no code with the plugins' hull.
#ifndef CONFORM_REFERENCE_HULL_H
#define CONFORM_REFERENCE_HULL_H

#include "common/base/memory.h"

// Writes the inward-facing planes of the hull of `points` (three floats each), and returns their
// number. `planes` has a capacity of 2 * point_count. Returns 0 if the points are coplanar within
// `tolerance`, or if memory runs out, which `arena` records.
uint32_t vci_make_hull_planes(const float *points, uint32_t point_count, double tolerance,
                              memory_arena *arena, double (*planes)[4]);

#endif
