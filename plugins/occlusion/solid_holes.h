// The holes through which sight enters a tree's see-through solid, as at a map's glass or sky.
//
// The faces of the solid grow into it as if it were opaque, which is wrong only for a line
// of sight that has passed a hole. So the depth buffer is cleared behind each hole after they are
// drawn.
#ifndef PLUGINS_OCCLUSION_SOLID_HOLES_H
#define PLUGINS_OCCLUSION_SOLID_HOLES_H

#include "common/base/memory.h"
#include "plugins/occlusion/screen.h"

#include <viscell/bsp.h>

struct occlusion_kernels;

// Up to VC_LANES triangles of holes.
typedef struct hole_packet {
    alignas(64) vc_block bounds;
    float triangles[VC_LANES][9];
    float planes[VC_LANES][4]; // Each faces the open leaf.
    uint32_t count;
} hole_packet;

// All zero has no holes.
typedef struct solid_holes {
    DYNAMIC_ARRAY(hole_packet) packets;
    float tolerance; // Of the tree.
} solid_holes;

// Finds the holes among `portals`, which may be null like `bsp`. It finds none unless each
// see-through leaf has its open copy after the tree's own leaves. Returns false if allocation
// fails.
[[nodiscard]] bool vci_find_solid_holes(solid_holes *holes, const vc_allocator *allocator,
                                        const vc_bsp *bsp, const vc_bsp_portals *portals);

// Empties each pixel of `view` in which a hole may be visible. `view` is a perspective one.
void vci_clear_behind_holes(const solid_holes *holes, const struct occlusion_kernels *kernels,
                            const screen *view);

#endif
