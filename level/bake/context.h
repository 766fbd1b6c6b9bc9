// The state that the steps of a bake share: the allocator, the parallel loop, progress reports and
// cancellation. A step that returns bool returns false if memory runs out or the bake is cancelled.
#ifndef LEVEL_BAKE_CONTEXT_H
#define LEVEL_BAKE_CONTEXT_H

#include "common/base/memory.h"

#include <stdatomic.h>
#include <viscell/bake.h>

typedef struct bake_context {
    const vc_bake_desc *desc;
    const vc_allocator *allocator;
    atomic_bool cancelled;
    atomic_bool is_reporting; // A thread is inside the progress callback.

    const char *step; // The name in vc_bake_progress.step.
    uint64_t step_start_ns;
    double start_fraction, end_fraction; // The part of `step` that is running.
} bake_context;

// Starts the part of `step` that runs from `start_fraction` to `end_fraction` of its progress.
void vci_bake_begin_step(bake_context *context, const char *step, double start_fraction,
                         double end_fraction);
// Reports that `done_fraction` of the current part is complete. Any thread may call it. Returns
// false once the bake is cancelled.
bool vci_bake_report_progress(bake_context *context, double done_fraction);

// One iteration of a parallel loop. Returns false if memory runs out or the bake is cancelled.
typedef bool bake_task(void *argument, uint32_t index);
// Calls `task` for each index below `count` on the bake's job system, and reports progress.
bool vci_bake_run_parallel(bake_context *context, bake_task *task, void *argument, uint32_t count);

// Sets `error` to the cause for which a step returned false, and returns its status.
vc_status vci_bake_set_step_error(const bake_context *context, vc_error *error);

// Evaluates to -1, 0 or 1, for qsort comparators.
#define THREE_WAY_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
