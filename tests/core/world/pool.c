// Tests the thread pool and vc_jobs_run.
#include "tests/support/test.h"

constexpr int WORKER_COUNT = 4;
constexpr int TASK_COUNT = 40;

typedef struct task_counters {
    const vc_jobs *nested;
    atomic_int calls[TASK_COUNT], busy[WORKER_COUNT], conflict_count;
} task_counters;

static void run_and_check(const vc_jobs *jobs, bool is_nested);

static void count_call(void *argument, uint32_t index, uint32_t worker) {
    task_counters *self = argument;
    if (atomic_fetch_add(&self->busy[worker], 1)) self->conflict_count++;
    if (self->nested) run_and_check(self->nested, false);
    self->calls[index]++;
    self->busy[worker]--;
}

static void run_and_check(const vc_jobs *jobs, bool is_nested) {
    task_counters self = {.nested = is_nested ? jobs : nullptr};
    vc_jobs_run(jobs, count_call, &self, TASK_COUNT);
    EXPECT(!self.conflict_count, "two concurrent tasks had the same worker index");
    for (int i = 0; i < TASK_COUNT; i++)
        EXPECT(self.calls[i] == 1, "task %d did not run exactly once", i);
}

TEST_EACH(pool_runs_each_task_once_in_nested_loops, WORKER_COUNT) {
    vc_pool *pool = nullptr;
    ASSERT_OK(vc_pool_create((uint32_t)_i + 1, nullptr, &pool, &error));
    vc_jobs jobs = vc_pool_jobs(pool);
    ck_assert_uint_eq(jobs.workers, (uint32_t)_i + 1);
    for (int round = 0; round < 50; round++) run_and_check(&jobs, round % 2);
    vc_pool_destroy(pool);
}

TEST(jobs_run_serially_without_job_system) {
    run_and_check(nullptr, false);
    run_and_check(&(vc_jobs){}, true);
}

TEST(pool_rejects_excessive_worker_count) {
    vc_pool *pool = nullptr;
    ASSERT_FAILS(VC_ERROR_LIMIT, "1000000", vc_pool_create(1000000, nullptr, &pool, &error));
}
