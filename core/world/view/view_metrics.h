// SIMD kernels for the distance and the screen size of models, as seen from an eye.
// view_metrics.inc implements them.
#ifndef CORE_WORLD_VIEW_VIEW_METRICS_H
#define CORE_WORLD_VIEW_VIEW_METRICS_H

#include "common/geometry/vector.h"
#include "common/simd/simd_target.h"
#include "core/internal.h"

#include <viscell/query.h>

// Each `out` has capacity for list.count + VC_LANES elements.
typedef struct view_metric_kernels {
    // Writes to `out` the ids that span `min_size` of some eye's screen height, and all lights and
    // always-visible entities, and returns their count. `out` may be the list. `eye_count` is at
    // most 2.
    uint32_t (*filter_by_screen_size)(const entity_table *table, vc_ids list,
                                      const vc_observer *eyes, uint32_t eye_count, float min_size,
                                      uint32_t *out);
    // Writes to `out` a radix_sort.h pair for each id, whose key increases with its distance from
    // `eye`.
    void (*make_distance_sort_pairs)(const entity_table *table, vc_ids list, const vc_observer *eye,
                                     uint64_t *out);
} view_metric_kernels;

SIMD_DECLARE(view_metric_kernels, vci_view_metric_kernels);

#endif
