// A parallel for loop on a Stage's job system, with a query and scratch memory for each worker
// thread. Links and Views run their queries through it.
#ifndef CORE_WORLD_WORKER_SET_H
#define CORE_WORLD_WORKER_SET_H

#include "core/world/id_list.h"

// The state of one worker thread. The scratch arrays keep nothing from one task to the next.
typedef struct worker_context {
    vc_query *query;
    uint32_array id_scratch, union_scratch;
    uint64_array sort_scratch;
    uint64_array scratch_bitset; // One bit for each entity id; all zero between tasks.
    uint32_t failed_index;       // The lowest task index that failed, or VC_NONE.
    vc_error error;
} worker_context;

typedef struct light_cache_entry light_cache_entry;

typedef struct worker_set {
    vc_allocator allocator;
    vc_jobs jobs;
    worker_context *contexts;
    uint32_t count;
    // Indexed by entity id; see light_cache.h.
    DYNAMIC_ARRAY(light_cache_entry *) light_cache;
} worker_set;

typedef vc_status worker_task_fn(void *argument, uint32_t index, worker_context *worker,
                                 vc_error *error);

// The batch size for light queries: a single one is too short to send to another thread.
constexpr uint32_t LIGHTS_PER_TASK = 16;

vc_status vci_worker_set_init(worker_set *workers, const vc_stage *stage, vc_error *error);
void vci_worker_set_free(worker_set *workers);
// Calls `task` for each index below `count`, in jobs of `batch_size` indices. If any calls fail,
// returns the error of the lowest index.
vc_status vci_worker_set_run(worker_set *workers, worker_task_fn *task, void *argument,
                             uint32_t count, uint32_t batch_size, vc_error *error);

#endif
