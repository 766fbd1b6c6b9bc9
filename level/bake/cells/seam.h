// Detects seams: the slivers that rounding leaves open where occluders meet, in planes that none of
// them lies in.
#ifndef LEVEL_BAKE_CELLS_SEAM_H
#define LEVEL_BAKE_CELLS_SEAM_H

#include "level/bake/cells/partition.h"

// Returns true if the opening with these `points` and this `area` is no wider than the margins of
// some occluders, and within those margins for its whole length. `eye_normal` is the unit normal on
// the side that sight comes from. `door` then receives the door that must be closed for that, or
// VC_NONE.
bool vci_is_seam(const space_partition *partition, const dvec3 *points, uint32_t count, double area,
                 dvec3 eye_normal, uint32_t *door);

#endif
