// A conservative SIMD pre-test that classifies most of up to VC_LANES groups at once. The others,
// including any that rounding could decide, are left to the exact tests in visgroup.c.
#ifndef PLUGINS_VISGROUP_GROUP_PRETEST_H
#define PLUGINS_VISGROUP_GROUP_PRETEST_H

#include "common/rooms/view_rays.h"
#include "common/simd/simd_target.h"

// A vc_group as four rows of four floats, so that the kernel can load and transpose it.
typedef struct packed_group {
    vc_box box;         // Expanded by its rounding error.
    float max_distance; // 0 for no limit.
    float open_faces;   // The VC_FACE_ bits of the faces that are not walls, converted to float.
    vc_box inside;      // Expanded by its rounding error.
    float door_count, padding;
} packed_group;

// Each mask has a bit for each tested group.
typedef struct group_pretest_masks {
    uint32_t contains_eye;   // Its `inside` box contains the eye.
    uint32_t too_far;        // It is certainly beyond `max_distance`.
    uint32_t has_doors;      // Its `door_count` is not 0.
    uint32_t overlaps_start; // Its `inside` box overlaps view_rays.start_bounds.
    // It is certainly within `max_distance`, and the center of an open face that faces the eye is
    // on screen.
    uint32_t has_visible_face;
} group_pretest_masks;

typedef struct group_pretest_kernels {
    // Tests groups[cells[i]] for i below `count`, which is from 1 to VC_LANES. `rays` must have
    // neither a virtual eye nor an unknown start.
    group_pretest_masks (*pretest_groups)(const view_rays *rays, const packed_group *groups,
                                          const uint32_t *cells, uint32_t count);
} group_pretest_kernels;

SIMD_DECLARE(group_pretest_kernels, vci_group_pretest_kernels);

#endif
