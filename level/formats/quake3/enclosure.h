// Tells whether a point of a map is enclosed by opaque surfaces: inside a detail brush, behind a
// curve or under a terrain. Most undrawn faces of a map's solid are, and nothing can see them.
#ifndef LEVEL_FORMATS_QUAKE3_ENCLOSURE_H
#define LEVEL_FORMATS_QUAKE3_ENCLOSURE_H

#include "common/geometry/vector.h"
#include "level/formats/quake3/map.h"

// Whether a ray from `point`, which is just in front of a face with this `normal`, meets the back
// of an opaque surface. Each node, surface and triangle that is tested decrements `budget`; when
// that is spent, no point is enclosed.
bool vci_q3_is_enclosed(const q3_map *map, dvec3 point, dvec3 normal, int64_t *budget);

// The same, and each ray that meets no back face must end at a point that is enclosed too.
bool vci_q3_is_enclosed_without_gaps(const q3_map *map, dvec3 point, dvec3 normal, int64_t *budget);

#endif
