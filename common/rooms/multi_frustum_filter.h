// SIMD kernels that test boxes against many frusta at once, for the schemes on authored data.
#ifndef COMMON_ROOMS_MULTI_FRUSTUM_FILTER_H
#define COMMON_ROOMS_MULTI_FRUSTUM_FILTER_H

#include "common/simd/simd_target.h"
#include "common/spatial/rtree.h"

// Rejects a box that is outside every one of `frusta`.
typedef struct multi_frustum_filter {
    const vc_volume *frusta;
    uint32_t frustum_count;
    // If not null, the filter applies only to boxes that the surface of this AABB separates
    // entirely from the eye.
    const vc_box *boundary;
    // The eye is outside `boundary`. Such a filter is not valid for `filter_tree`.
    bool is_eye_outside;
} multi_frustum_filter;

// Each kernel writes ids to `out` and returns their count. `out` needs capacity for all candidates
// plus VC_LANES.
typedef struct frustum_filter_kernels {
    // Finds the boxes of `tree` that none of `filters` rejects.
    uint32_t (*filter_tree)(const multi_frustum_filter *filters, uint32_t filter_count,
                            const aabb_rtree *tree, uint32_t *out);
    // Keeps the `ids` whose boxes[id] none of `filters` rejects. `out` may be `ids`, or precede it.
    uint32_t (*filter_ids)(const multi_frustum_filter *filters, uint32_t filter_count,
                           const vc_box *boxes, const uint32_t *ids, uint32_t id_count,
                           uint32_t *out);
    // Implements vci_rtree_find_overlaps for a tree that is not empty.
    uint32_t (*find_overlaps)(const rtree_node *nodes, const vc_box *box, uint32_t *out);
} frustum_filter_kernels;

SIMD_DECLARE(frustum_filter_kernels, vci_frustum_filter_kernels);

#endif
