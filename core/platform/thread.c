// Threads and monitors, on Windows and on pthreads.
#include "core/platform/thread.h"

#include "common/base/message.h"

void vci_spin_pause() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static vc_status set_resource_error(vc_error *error, const char *resource_name) {
    return vci_set_error(error, VC_ERROR_LIMIT, "the system refused another %s", resource_name);
}

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <process.h>
#include <windows.h>

static unsigned __stdcall thread_main(void *argument) {
    platform_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

vc_status vci_thread_start(platform_thread *thread, void (*run)(void *), void *argument,
                           vc_error *error) {
    *thread = (platform_thread){.run = run, .argument = argument};
    thread->handle = (HANDLE)_beginthreadex(nullptr, 0, thread_main, thread, 0, nullptr);
    return thread->handle ? VC_OK : set_resource_error(error, "thread");
}

void vci_thread_join(platform_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void vci_thread_yield() { SwitchToThread(); }

uint32_t vci_get_core_count() {
    SYSTEM_INFO info;
    GetSystemInfo(&info);
    return info.dwNumberOfProcessors;
}

// An SRW lock and a condition variable are each one pointer, and start as zero.
vc_status vci_monitor_init(thread_monitor *monitor, vc_error *) {
    *monitor = (thread_monitor){};
    return VC_OK;
}

void vci_monitor_destroy(thread_monitor *) {}
void vci_monitor_lock(thread_monitor *monitor) {
    AcquireSRWLockExclusive((PSRWLOCK)&monitor->mutex);
}
void vci_monitor_unlock(thread_monitor *monitor) {
    ReleaseSRWLockExclusive((PSRWLOCK)&monitor->mutex);
}

void vci_monitor_wait(thread_monitor *monitor, uint64_t timeout_ns) {
    uint64_t milliseconds = timeout_ns / 1000000 + 1;
    SleepConditionVariableSRW((PCONDITION_VARIABLE)&monitor->condition, (PSRWLOCK)&monitor->mutex,
                              milliseconds < INFINITE ? (DWORD)milliseconds : INFINITE, 0);
}

void vci_monitor_notify_all(thread_monitor *monitor) {
    WakeAllConditionVariable((PCONDITION_VARIABLE)&monitor->condition);
}

void vci_monitor_notify_one(thread_monitor *monitor) {
    WakeConditionVariable((PCONDITION_VARIABLE)&monitor->condition);
}

#else

#include <sched.h>
#include <time.h>
#include <unistd.h>

static void *thread_main(void *argument) {
    platform_thread *thread = argument;
    thread->run(thread->argument);
    return nullptr;
}

vc_status vci_thread_start(platform_thread *thread, void (*run)(void *), void *argument,
                           vc_error *error) {
    *thread = (platform_thread){.run = run, .argument = argument};
    bool is_started = pthread_create(&thread->handle, nullptr, thread_main, thread) == 0;
    return is_started ? VC_OK : set_resource_error(error, "thread");
}

void vci_thread_join(platform_thread *thread) { pthread_join(thread->handle, nullptr); }

void vci_thread_yield() { sched_yield(); }

uint32_t vci_get_core_count() {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (uint32_t)CPU_COUNT(&allowed);
#endif
    long core_count = sysconf(_SC_NPROCESSORS_ONLN);
    return core_count > 0 ? (uint32_t)core_count : 1;
}

// Timeouts use the monotonic clock.
static bool init_condition(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    if (pthread_condattr_init(&attributes) != 0) return false;
    bool is_initialized = pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) == 0 &&
                          pthread_cond_init(condition, &attributes) == 0;
    pthread_condattr_destroy(&attributes);
    return is_initialized;
}

vc_status vci_monitor_init(thread_monitor *monitor, vc_error *error) {
    if (pthread_mutex_init(&monitor->mutex, nullptr) != 0) return set_resource_error(error, "lock");
    if (init_condition(&monitor->condition)) return VC_OK;
    pthread_mutex_destroy(&monitor->mutex);
    return set_resource_error(error, "lock");
}

void vci_monitor_destroy(thread_monitor *monitor) {
    pthread_cond_destroy(&monitor->condition);
    pthread_mutex_destroy(&monitor->mutex);
}

void vci_monitor_lock(thread_monitor *monitor) { pthread_mutex_lock(&monitor->mutex); }
void vci_monitor_unlock(thread_monitor *monitor) { pthread_mutex_unlock(&monitor->mutex); }

void vci_monitor_wait(thread_monitor *monitor, uint64_t timeout_ns) {
    constexpr uint64_t NS_PER_SECOND = 1'000'000'000;
    // A longer wait could overflow time_t, so it returns early, which callers allow.
    constexpr uint64_t MAX_TIMEOUT_SECONDS = 3600;
    if (timeout_ns / NS_PER_SECOND >= MAX_TIMEOUT_SECONDS)
        timeout_ns = MAX_TIMEOUT_SECONDS * NS_PER_SECOND;
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    timeout_ns += (uint64_t)deadline.tv_nsec;
    deadline.tv_sec += (time_t)(timeout_ns / NS_PER_SECOND);
    deadline.tv_nsec = (long)(timeout_ns % NS_PER_SECOND);
    pthread_cond_timedwait(&monitor->condition, &monitor->mutex, &deadline);
}

void vci_monitor_notify_all(thread_monitor *monitor) {
    pthread_cond_broadcast(&monitor->condition);
}
void vci_monitor_notify_one(thread_monitor *monitor) { pthread_cond_signal(&monitor->condition); }

#endif
