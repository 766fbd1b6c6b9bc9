// The parallel-for loop that viscell runs its work on: the host's own job system, or a vc_pool.
#ifndef VISCELL_JOBS_H
#define VISCELL_JOBS_H

#include "base.h"

// One iteration of a loop. `argument` and `index` are from the call of `run`. `worker` is below
// vc_jobs.workers, and differs between iterations of one loop that overlap in time.
typedef void vc_task(void *argument, uint32_t index, uint32_t worker);

// A job system. All zero means a serial loop on the calling thread.
typedef struct vc_jobs {
    // Calls `task` with `argument` once for each index below `count`, and returns when all calls
    // have returned. Several threads may call it at once, and so may a task.
    void (*run)(void *user, vc_task *task, void *argument, uint32_t count);
    void *user; // Passed to `run`.
    // The number of threads that can run tasks; at least 1 if `run` is set.
    uint32_t workers;
} vc_jobs;

// A thread pool that implements vc_jobs.
typedef struct vc_pool vc_pool;

// Starts a pool. `workers` includes the calling thread, and 0 means one for each core. `allocator`
// may be NULL. The caller owns `*pool`.
// Errors: VC_ERROR_LIMIT if `workers` is too large.
VC_API vc_status vc_pool_create(uint32_t workers, const vc_allocator *allocator, vc_pool **pool,
                                vc_error *error);

// Joins the threads and frees `pool`, which may be NULL. No loop may be running on it.
VC_API void vc_pool_destroy(vc_pool *pool);

// Returns the job system of `pool`, which is valid until the pool is destroyed.
VC_API vc_jobs vc_pool_jobs(vc_pool *pool);

// Runs `task` with `argument` for each index below `count`, on `jobs`. NULL `jobs` means a serial
// loop.
VC_API void vc_jobs_run(const vc_jobs *jobs, vc_task *task, void *argument, uint32_t count);

#endif
