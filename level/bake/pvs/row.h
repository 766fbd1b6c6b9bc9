// Computes one row of the PVS: the clusters that can be seen from one cluster.
#ifndef LEVEL_BAKE_PVS_ROW_H
#define LEVEL_BAKE_PVS_ROW_H

#include "level/bake/pvs/search.h"

// The start of a ray that reached a cluster: a point on an exit of the source cluster.
typedef struct ray_origin {
    float origin[3];
    uint32_t exit; // VC_NONE if no ray reached the cluster.
} ray_origin;

// One thread's memory.
typedef struct row_worker {
    const pvs_state *state;
    uint64_t random;
    uint64_t *visible;            // The row that is being computed.
    uint32_t *queue, queue_count; // The visible clusters, in the order of their discovery.
    ray_origin *ray_origins;      // By cluster.
    line_search search;
} row_worker;

// Sets arena->failed if memory runs out.
void vci_init_row_worker(row_worker *worker, const pvs_state *state, memory_arena *arena);

// Writes to `row` a subset of the current row of `source`. Returns false if the budget or the time
// ran out first; `row` is then still conservative.
bool vci_compute_pvs_row(row_worker *worker, uint32_t source, uint64_t *row);

#endif
