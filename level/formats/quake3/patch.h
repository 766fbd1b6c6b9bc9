// Tessellates a curved surface: a grid of biquadratic Bézier patches that share their edges.
#ifndef LEVEL_FORMATS_QUAKE3_PATCH_H
#define LEVEL_FORMATS_QUAKE3_PATCH_H

#include "level/formats/quake3/format.h"

#include <viscell/art.h>

typedef struct patch_grid {
    const q3_vertex *controls; // The control points, in row-major order.
    uint32_t width, height;
} patch_grid;

uint64_t vci_patch_count_triangles(const patch_grid *grid);

// Writes vci_patch_count_triangles triangles and, unless `art` is null, three vertices for each.
// Expands `bounds` to contain the exact curve, and so any other tessellation of it.
void vci_patch_tessellate(const patch_grid *grid, float *triangles, vc_art_vertex *art,
                          vc_box *bounds);

#endif
