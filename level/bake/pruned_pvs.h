// Computes a PVS in bounded time and memory, by leaving out portals when there are too many.
#ifndef LEVEL_BAKE_PRUNED_PVS_H
#define LEVEL_BAKE_PRUNED_PVS_H

#include "level/bake/pvs/pvs.h"

// Like vci_compute_pvs, but follows at most `max_portal_count` portals where it can prune one-way
// ones. Pruning only sets more bits in `rows`.
vc_status vci_compute_pruned_pvs(pvs_desc desc, uint32_t max_portal_count, uint8_t *rows,
                                 vc_error *error);

#endif
