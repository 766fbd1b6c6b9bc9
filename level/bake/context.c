// Progress reports, cancellation and the parallel loop of a bake.
#include "level/bake/context.h"

#include "common/base/clock.h"
#include "common/base/message.h"

#include <string.h>

// Until this fraction of a step is done, its rate is too noisy to estimate the remaining time.
constexpr double MIN_ESTIMATE_FRACTION = 0.02;

void vci_bake_begin_step(bake_context *context, const char *step, double start_fraction,
                         double end_fraction) {
    if (!context->step || strcmp(context->step, step) != 0)
        context->step_start_ns = vci_get_time_ns();
    context->step = step;
    context->start_fraction = start_fraction;
    context->end_fraction = end_fraction;
    vci_bake_report_progress(context, 0);
}

bool vci_bake_report_progress(bake_context *context, double done_fraction) {
    if (context->desc->progress && !context->cancelled &&
        !atomic_exchange(&context->is_reporting, true)) {
        done_fraction = context->start_fraction +
                        done_fraction * (context->end_fraction - context->start_fraction);
        double elapsed_seconds = (double)(vci_get_time_ns() - context->step_start_ns) * 1e-9;
        vc_bake_progress progress = {context->step, done_fraction,
                                     done_fraction < MIN_ESTIMATE_FRACTION
                                         ? -1
                                         : elapsed_seconds * (1 - done_fraction) / done_fraction};
        if (!context->desc->progress(context->desc->user, &progress)) context->cancelled = true;
        context->is_reporting = false;
    }
    return !context->cancelled;
}

typedef struct bake_loop {
    bake_context *context;
    bake_task *task;
    void *argument;
    uint32_t count;
    atomic_uint finished_count;
    atomic_bool failed;
} bake_loop;

static void run_iteration(void *argument, uint32_t index, uint32_t) {
    bake_loop *loop = argument;

    if (loop->failed || !loop->task(loop->argument, index) ||
        !vci_bake_report_progress(loop->context, (double)++loop->finished_count / loop->count))
        loop->failed = true;
}

bool vci_bake_run_parallel(bake_context *context, bake_task *task, void *argument, uint32_t count) {
    bake_loop loop = {.context = context, .task = task, .argument = argument, .count = count};
    vc_jobs_run(&context->desc->jobs, run_iteration, &loop, count);
    return !loop.failed;
}

vc_status vci_bake_set_step_error(const bake_context *context, vc_error *error) {
    return context->cancelled ? vci_set_error(error, VC_ERROR_CANCELLED, "the bake was cancelled")
                              : vci_set_memory_error(error);
}
