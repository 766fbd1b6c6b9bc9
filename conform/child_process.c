// Runs a job in a child process with a timeout, so that a plugin's crash or hang becomes a failed
// check. This is the only file that calls the operating system.
#include "conform/checks/test_run.h"

#include <string.h>

static void run_in_this_process(const test_job *job, test_result *result) {
    job->run(job, result);
    result->finished = true;
}

static void record_activity(test_result *result, const char *activity, const char *message_suffix) {
    snprintf(result->activity, sizeof result->activity, "%s%s",
             activity ? activity : "between calls", activity ? message_suffix : "");
}

#ifdef _WIN32

void vci_set_child_activity(const test_job *, test_result *result, const char *activity,
                            const char *message_suffix) {
    record_activity(result, activity, message_suffix);
}

void vci_run_child_job(const test_job *job, test_result *result) {
    *result = (test_result){};
    run_in_this_process(job, result);
}

#else
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

void vci_set_child_activity(const test_job *job, test_result *result, const char *activity,
                            const char *message_suffix) {
    record_activity(result, activity, message_suffix);
    if (job->desc->in_process) return;
    struct itimerval timer = {};
    if (activity)
        timer.it_value =
            (struct timeval){(time_t)job->seconds, (suseconds_t)(fmod(job->seconds, 1) * 1e6)};
    setitimer(ITIMER_REAL, &timer, nullptr);
}

[[noreturn]] static void run_as_child(const test_job *job, test_result *shared_result) {
    // The child must not inherit the caller's signal handlers, such as a test runner's.
    static const int fatal_signals[] = {SIGALRM, SIGSEGV, SIGBUS, SIGFPE,
                                        SIGILL,  SIGABRT, SIGINT, SIGTERM};
    sigset_t empty_set;
    sigemptyset(&empty_set);
    sigprocmask(SIG_SETMASK, &empty_set, nullptr);
    for (size_t i = 0; i < countof(fatal_signals); i++) signal(fatal_signals[i], SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    dup2(STDERR_FILENO, STDOUT_FILENO); // Keeps a plugin's output out of the report.
    run_in_this_process(job, shared_result);
    fflush(stdout);
    _exit(0);
}

// Records a crash or a hang in `result`, given the child's `status` from waitpid.
static void record_exit_status(const test_job *job, int status, test_result *result) {
    bool has_timed_out = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    vc_check check = has_timed_out ? VC_CHECK_HANG : VC_CHECK_CRASH;
    result->ran |= 1U << VC_CHECK_CRASH | 1U << VC_CHECK_HANG;
    if (result->has_unvalidated_data) return;
    if (result->finished && !status) return; // A sanitizer may report only at exit.
    char *message = result->messages[check];
    size_t size = sizeof result->messages[check];
    result->failed |= 1U << check;
    result->failed_steps[check] = result->step;
    result->activity[sizeof result->activity - 1] = 0;
    if (has_timed_out)
        snprintf(message, size, "timed out after %g s %s", job->desc->seconds, result->activity);
    else if (WIFSIGNALED(status))
        snprintf(message, size, "%s %s", strsignal(WTERMSIG(status)), result->activity);
    else
        snprintf(message, size, "the process exited with status %d %s", WEXITSTATUS(status),
                 result->activity);
}

void vci_run_child_job(const test_job *job, test_result *result) {
    *result = (test_result){};
    if (job->desc->in_process) {
        run_in_this_process(job, result);
        return;
    }
    test_result *shared_result =
        mmap(nullptr, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(nullptr); // Otherwise the child would write the caller's buffers again.
    pid_t child = shared_result == MAP_FAILED ? -1 : fork();
    if (child == 0) run_as_child(job, shared_result);
    if (child < 0) {
        (void)vci_set_error(&result->error, VC_ERROR_MEMORY, "cannot start a child process: %s",
                            strerror(errno));
    } else {
        int status = 0;
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
        *result = *shared_result;
        record_exit_status(job, status, result);
    }
    if (shared_result != MAP_FAILED) munmap(shared_result, sizeof *result);
}

#endif
