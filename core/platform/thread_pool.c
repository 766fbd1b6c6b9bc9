// vc_pool: a thread pool that runs parallel loops. The thread that starts a loop also works on it,
// so a loop finishes even if every worker is busy, and a task may start a nested loop.
#include "common/base/arguments.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "core/platform/thread.h"

#include <stdatomic.h>

constexpr uint32_t MAX_WORKERS = 1024;

// About the cost of sleeping and waking on an idle core. The loops of one frame are closer together
// than this.
constexpr uint64_t SPIN_TIME_NS = 100'000;

// After this many spins on the list's lock, its holder has probably been preempted.
constexpr uint32_t MAX_SPIN_COUNT = 1000;

// After BACKOFF_THRESHOLD consecutive failed spins, the spin time is divided by BACKOFF_DIVISOR,
// except for one spin in FULL_SPIN_INTERVAL.
constexpr uint32_t BACKOFF_THRESHOLD = 3;
constexpr uint32_t BACKOFF_DIVISOR = 32;
constexpr uint32_t FULL_SPIN_INTERVAL = 16;

// A running loop. It is on the stack of the thread that started it.
typedef struct parallel_loop {
    struct parallel_loop *next;
    vc_task *task;
    void *argument;
    uint32_t count;
    atomic_uint_fast64_t next_index;
    atomic_uint active_worker_count; // The pool's threads that are running its tasks.
} parallel_loop;

typedef struct pool_worker {
    platform_thread thread;
    vc_pool *pool;
} pool_worker;

// Threads that sleep until an atomic variable changes.
typedef struct wait_queue {
    thread_monitor monitor;
    atomic_uint waiter_count;
} wait_queue;

struct vc_pool {
    vc_allocator allocator;
    wait_queue idle_workers, waiting_callers;
    parallel_loop *loops;
    atomic_bool is_list_locked; // The spin lock of `loops`.
    atomic_uint epoch;          // Incremented when a loop starts or the pool stops.
    atomic_bool is_stopping;
    uint32_t worker_count;
    pool_worker workers[]; // Element 0 stands for the calling thread, and is unused.
};

static void run_tasks(parallel_loop *loop, uint32_t worker_index) {
    for (uint_fast64_t index; (index = atomic_fetch_add_explicit(
                                   &loop->next_index, 1, memory_order_relaxed)) < loop->count;)
        loop->task(loop->argument, (uint32_t)index, worker_index);
}

// The list is locked for a few instructions, so a mutex that sleeps would cost as much as a short
// loop.
static void lock_list(vc_pool *pool) {
    for (uint32_t spin_count = 0;
         pool->is_list_locked || atomic_exchange(&pool->is_list_locked, true); spin_count++)
        (spin_count < MAX_SPIN_COUNT ? vci_spin_pause : vci_thread_yield)();
}

typedef enum wait_condition { UNTIL_NOT_EQUAL, UNTIL_EQUAL } wait_condition;

static bool is_condition_met(const atomic_uint *variable, wait_condition condition,
                             unsigned value) {
    return (*variable == value) == (condition == UNTIL_EQUAL);
}

// Spins for `spin_time_ns`, and then sleeps, until `variable` meets `condition`. Returns whether it
// slept.
static bool wait_until(wait_queue *queue, const atomic_uint *variable, wait_condition condition,
                       unsigned value, uint64_t spin_time_ns) {
    for (uint64_t start = vci_get_time_ns(); vci_get_time_ns() - start < spin_time_ns;
         vci_spin_pause())
        if (is_condition_met(variable, condition, value)) return false;
    vci_monitor_lock(&queue->monitor);
    queue->waiter_count++;
    while (!is_condition_met(variable, condition, value))
        vci_monitor_wait(&queue->monitor, INFINITE_TIMEOUT);
    queue->waiter_count--;
    vci_monitor_unlock(&queue->monitor);
    return true;
}

// Wakes up to `max_count` waiters, after a change of their variable. Taking the mutex first ensures
// that a thread which has just tested the old value is asleep.
static void notify_waiters(wait_queue *queue, uint32_t max_count) {
    uint32_t waiter_count = queue->waiter_count;
    if (!waiter_count) return;
    vci_monitor_lock(&queue->monitor);
    vci_monitor_unlock(&queue->monitor);
    if (max_count >= waiter_count) vci_monitor_notify_all(&queue->monitor);
    else
        while (max_count--) vci_monitor_notify_one(&queue->monitor);
}

static parallel_loop *join_unfinished_loop(vc_pool *pool) {
    lock_list(pool);
    parallel_loop *loop = pool->loops;
    while (loop && loop->next_index >= loop->count) loop = loop->next;
    if (loop) loop->active_worker_count++;
    pool->is_list_locked = false;
    return loop;
}

// Each further worker spins for less time, so that a large pool wastes little more than a small
// one. Spinning fails if loops are far apart, or if it keeps the caller off its core, so it backs
// off after consecutive failures.
static uint64_t get_spin_time_ns(uint32_t worker_index, uint32_t failed_spin_count) {
    uint64_t spin_time_ns = SPIN_TIME_NS / worker_index;
    return failed_spin_count >= BACKOFF_THRESHOLD && failed_spin_count % FULL_SPIN_INTERVAL != 0
               ? spin_time_ns / BACKOFF_DIVISOR
               : spin_time_ns;
}

static void run_worker(void *argument) {
    pool_worker *self = argument;
    vc_pool *pool = self->pool;
    uint32_t worker_index = (uint32_t)(self - pool->workers), failed_spin_count = 0;
    for (;;) {
        unsigned epoch = pool->epoch; // Read first, so that any later event ends the wait.
        if (pool->is_stopping) return;
        for (parallel_loop *loop; (loop = join_unfinished_loop(pool));) {
            run_tasks(loop, worker_index);
            if (!--loop->active_worker_count) notify_waiters(&pool->waiting_callers, UINT32_MAX);
        }
        bool has_slept = wait_until(&pool->idle_workers, &pool->epoch, UNTIL_NOT_EQUAL, epoch,
                                    get_spin_time_ns(worker_index, failed_spin_count));
        failed_spin_count = has_slept ? failed_spin_count + 1 : 0;
    }
}

static void run_loop(void *user, vc_task *task, void *argument, uint32_t count) {
    vc_pool *pool = user;
    if (count < 2 || pool->worker_count < 2) {
        vc_jobs_run(nullptr, task, argument, count);
        return;
    }
    parallel_loop loop = {.task = task, .argument = argument, .count = count, .next_index = 1};
    lock_list(pool);
    loop.next = pool->loops;
    pool->loops = &loop;
    pool->is_list_locked = false;
    pool->epoch++;
    notify_waiters(&pool->idle_workers, count - 1);

    task(argument, 0, 0);
    run_tasks(&loop, 0);

    lock_list(pool);
    parallel_loop **link = &pool->loops;
    while (*link != &loop) link = &(*link)->next;
    *link = loop.next;
    pool->is_list_locked = false;
    wait_until(&pool->waiting_callers, &loop.active_worker_count, UNTIL_EQUAL, 0, SPIN_TIME_NS);
}

vc_status vc_pool_create(uint32_t workers, const vc_allocator *allocator, vc_pool **pool,
                         vc_error *error) {
    REQUIRE_NON_NULL(error, pool);
    if (workers > MAX_WORKERS)
        return vci_set_error(error, VC_ERROR_LIMIT, "workers is %u, but a pool has at most %u",
                             workers, MAX_WORKERS);
    if (!workers) workers = vci_get_core_count();
    vc_pool *self = vci_allocate(allocator, 1, sizeof *self + workers * sizeof(pool_worker));
    if (!self) return vci_set_memory_error(error);
    if (allocator) self->allocator = *allocator;
    vc_status status = vci_monitor_init(&self->idle_workers.monitor, error);
    if (status == VC_OK &&
        (status = vci_monitor_init(&self->waiting_callers.monitor, error)) != VC_OK)
        vci_monitor_destroy(&self->idle_workers.monitor);
    if (status != VC_OK) {
        vci_free(allocator, self);
        return status;
    }
    for (self->worker_count = 1; self->worker_count < workers; self->worker_count++) {
        pool_worker *next = &self->workers[self->worker_count];
        next->pool = self;
        status = vci_thread_start(&next->thread, run_worker, next, error);
        if (status != VC_OK) {
            vc_pool_destroy(self);
            return status;
        }
    }
    *pool = self;
    return VC_OK;
}

void vc_pool_destroy(vc_pool *pool) {
    if (!pool) return;
    pool->is_stopping = true;
    pool->epoch++;
    notify_waiters(&pool->idle_workers, UINT32_MAX);
    for (uint32_t i = 1; i < pool->worker_count; i++) vci_thread_join(&pool->workers[i].thread);
    vci_monitor_destroy(&pool->idle_workers.monitor);
    vci_monitor_destroy(&pool->waiting_callers.monitor);
    vc_allocator allocator = pool->allocator;
    vci_free(&allocator, pool);
}

vc_jobs vc_pool_jobs(vc_pool *pool) {
    return pool ? (vc_jobs){run_loop, pool, pool->worker_count} : (vc_jobs){};
}

void vc_jobs_run(const vc_jobs *jobs, vc_task *task, void *argument, uint32_t count) {
    if (task == nullptr) return;
    if (jobs && jobs->run) jobs->run(jobs->user, task, argument, count);
    else
        for (uint32_t index = 0; index < count; index++) task(argument, index, 0);
}
