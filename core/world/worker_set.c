// The parallel for loop of worker_set.h.
#include "core/world/worker_set.h"

#include "common/base/message.h"
#include "core/internal.h"
#include "core/world/light_cache.h"

vc_status vci_worker_set_init(worker_set *workers, const vc_stage *stage, vc_error *error) {
    *workers = (worker_set){.allocator = stage->allocator, .jobs = stage->jobs};
    uint32_t worker_count = workers->jobs.workers;
    workers->contexts = vci_allocate(&workers->allocator, worker_count, sizeof *workers->contexts);
    if (!workers->contexts) return vci_set_memory_error(error);
    vc_status status = VC_OK;
    while (status == VC_OK && workers->count < worker_count)
        status = vc_query_create(stage, &workers->contexts[workers->count++].query, error);
    if (status != VC_OK) vci_worker_set_free(workers);
    return status;
}

void vci_worker_set_free(worker_set *workers) {
    for (uint32_t i = 0; i < workers->count; i++) {
        worker_context *worker = &workers->contexts[i];
        vc_query_destroy(worker->query);
        ARRAY_FREE(&workers->allocator, worker->id_scratch);
        ARRAY_FREE(&workers->allocator, worker->union_scratch);
        ARRAY_FREE(&workers->allocator, worker->sort_scratch);
        ARRAY_FREE(&workers->allocator, worker->scratch_bitset);
    }
    vci_light_cache_free(workers);
    vci_free(&workers->allocator, workers->contexts);
    *workers = (worker_set){};
}

typedef struct parallel_for_args {
    worker_context *contexts;
    worker_task_fn *task;
    void *argument;
    uint32_t count, batch_size;
} parallel_for_args;

static void run_batch(void *argument, uint32_t job_index, uint32_t worker_index) {
    const parallel_for_args *args = argument;
    worker_context *worker = &args->contexts[worker_index];
    uint32_t first = job_index * args->batch_size;
    for (uint32_t i = first;
         i < args->count && i < first + args->batch_size && i < worker->failed_index; i++)
        if (args->task(args->argument, i, worker, &worker->error) != VC_OK)
            worker->failed_index = i;
}

vc_status vci_worker_set_run(worker_set *workers, worker_task_fn *task, void *argument,
                             uint32_t count, uint32_t batch_size, vc_error *error) {
    for (uint32_t i = 0; i < workers->count; i++) workers->contexts[i].failed_index = VC_NONE;
    parallel_for_args args = {workers->contexts, task, argument, count, batch_size};
    vc_jobs_run(count > batch_size ? &workers->jobs : nullptr, run_batch, &args,
                (count + batch_size - 1) / batch_size);
    const worker_context *first_failed = workers->contexts;
    for (uint32_t i = 1; i < workers->count; i++)
        if (workers->contexts[i].failed_index < first_failed->failed_index)
            first_failed = &workers->contexts[i];
    if (first_failed->failed_index == VC_NONE) return VC_OK;
    if (error) *error = first_failed->error;
    return first_failed->error.code;
}
