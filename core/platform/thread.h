// Threads and monitors, on pthreads or Windows.
#ifndef CORE_PLATFORM_THREAD_H
#define CORE_PLATFORM_THREAD_H

#include <viscell/base.h>

#ifdef _WIN32
typedef void *native_thread, *native_mutex, *native_condition;
#else
#include <pthread.h>
typedef pthread_t native_thread;
typedef pthread_mutex_t native_mutex;
typedef pthread_cond_t native_condition;
#endif

typedef struct platform_thread {
    native_thread handle;
    void (*run)(void *argument);
    void *argument;
} platform_thread;

// `thread` must not move until it is joined.
vc_status vci_thread_start(platform_thread *thread, void (*run)(void *), void *argument,
                           vc_error *error);
void vci_thread_join(platform_thread *thread);
// Returns how many threads this process can run at once; at least 1.
uint32_t vci_get_core_count();
// Call this in each iteration of a spin loop.
void vci_spin_pause();
void vci_thread_yield();

// A mutex and a condition variable.
typedef struct thread_monitor {
    native_mutex mutex;
    native_condition condition;
} thread_monitor;

constexpr uint64_t INFINITE_TIMEOUT = UINT64_MAX;

vc_status vci_monitor_init(thread_monitor *monitor, vc_error *error);
void vci_monitor_destroy(thread_monitor *monitor);
void vci_monitor_lock(thread_monitor *monitor);
void vci_monitor_unlock(thread_monitor *monitor);
// Releases the mutex until notified, or for at most `timeout_ns`. It may return spuriously.
void vci_monitor_wait(thread_monitor *monitor, uint64_t timeout_ns);
void vci_monitor_notify_all(thread_monitor *monitor);
void vci_monitor_notify_one(thread_monitor *monitor);

#endif
