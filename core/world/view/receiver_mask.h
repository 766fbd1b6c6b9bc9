// Receiver masks for shadow caster culling (Bittner et al., "Shadow Caster Culling for Efficient
// Shadow Mapping"). A mask is a coarse grid in light space that stores, for each cell, the greatest
// depth of any receiver. A caster is needed only if it is no deeper than that in a cell it covers.
// receiver_mask.inc implements the kernels.
#ifndef CORE_WORLD_VIEW_RECEIVER_MASK_H
#define CORE_WORLD_VIEW_RECEIVER_MASK_H

#include "common/simd/simd_target.h"

#include <viscell/cell.h>
#include <viscell/query.h>

// Cells on each side. A mask then takes 16 KiB, and stays in the L1 cache.
constexpr int RECEIVER_MASK_SIZE = 64;

// The projection overflows beyond this coordinate. A larger caster is always kept, and a larger
// receiver or light position makes masks unusable.
constexpr float MAX_MASK_COORDINATE = 1e18F;

// Maps a point to (u, v, depth), such that u and v are constant along each ray of a light. With
// p = point - origin, depth is sign * p[axis], and u and v derive from the next two axes: for a
// directional light they are sheared, and for a cube face of a local light they are divided by the
// depth. Unlike a rotation, this maps the faces of a box across `axis` to exact rectangles.
typedef struct light_projection {
    bool is_perspective;
    int axis;
    float sign;
    float shear[2]; // u = p[(axis + 1) % 3] - shear[0] * p[axis], and likewise v. At most 1.
    float origin[3];
} light_projection;

typedef struct receiver_mask {
    alignas(64) float max_depths[RECEIVER_MASK_SIZE][RECEIVER_MASK_SIZE]; // Indexed by v, then u.
    light_projection projection;
    float min[2], max[2], max_depth; // The bounds of all receivers in u, v and depth.
    float cells_per_unit[2];
} receiver_mask;

typedef struct receiver_clip_plane {
    float coefficients[4]; // The normal, whose length is 1/4, and the offset.
    float reciprocals[3];  // Of the normal's components; 0 on an axis that is not to be clipped.
} receiver_clip_plane;

// The convex region to which receivers are clipped, and the margin that is then added to them.
typedef struct receiver_clip {
    vc_box bounds;
    receiver_clip_plane planes[VC_MAX_PLANES + 2];
    uint32_t plane_count;
    float margin;
} receiver_clip;

// Boxes as six arrays of float bits: min x, y, z and max x, y, z.
typedef struct receiver_boxes {
    uint32_t *coordinates[6];
    uint32_t count;
} receiver_boxes;

typedef struct receiver_mask_kernels {
    // Appends to `out` the clipped boxes of `receivers`. Each of its arrays has capacity for
    // receivers.count + VC_LANES more elements. Returns false if one exceeds MAX_MASK_COORDINATE.
    bool (*clip_receivers)(const vc_box *boxes, vc_ids receivers, const receiver_clip *clip,
                           receiver_boxes *out);
    // Fills in `mask`, whose projection is set. Returns false if no receiver is in the projection.
    bool (*build_mask)(const receiver_boxes *receivers, receiver_mask *mask);
    // Writes to `out` the `candidates` that pass the test of any of `masks`, and returns their
    // count. `out` has capacity for candidates.count + VC_LANES ids, and may be candidates.ids.
    uint32_t (*filter_casters)(const vc_box *boxes, vc_ids candidates, const receiver_mask *masks,
                               uint32_t mask_count, uint32_t *out);
} receiver_mask_kernels;

SIMD_DECLARE(receiver_mask_kernels, vci_receiver_mask_kernels);

#endif
