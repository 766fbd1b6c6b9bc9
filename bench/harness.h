// Timing of benchmark cases beside a baseline, and the lines of the report.
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <viscell/level.h>
#include <viscell/viscell.h>

typedef struct bench_case {
    void (*run)(void *state);
    void *state;
    double nanoseconds; // Output: the duration of its fastest run.
} bench_case;

// Runs the cases in turn, `round_count` times, so that machine noise affects them alike. The clock
// is the thread's CPU time unless `use_wall_clock`.
void bench_run_interleaved(bench_case *cases, uint32_t count, uint32_t round_count,
                           bool use_wall_clock);
// Returns the nanoseconds of one call of `run`, after evicting the caches.
double bench_time_cold_run(void (*run)(void *state), void *state);

// The columns of a report line, which chart.c parses.
constexpr int BENCH_LABEL_WIDTH = 52;
constexpr int BENCH_BASELINE_COLUMN = BENCH_LABEL_WIDTH + 14;
constexpr int BENCH_BASELINE_WIDTH = 12;

void bench_print_section(const char *title);
// Prints both times and their ratio. `target_ratio` is the ratio to reach, or 0.
void bench_print_ratio(const char *label, double nanoseconds, const char *baseline_name,
                       double baseline_nanoseconds, double target_ratio);
void bench_print_time(const char *label, double nanoseconds);
void bench_print_value(const char *label, double value, const char *unit);

// Returns the camera at `spawn`, with y up.
vc_look bench_make_spawn_look(const vc_spawn *spawn);

// Exits with the error message unless the call succeeds. Declares `error` for the call.
#define BENCH_OK(...)                                                                              \
    do {                                                                                           \
        vc_error error;                                                                            \
        if ((__VA_ARGS__) != VC_OK) bench_die(error.message);                                      \
    } while (0)
[[noreturn]] void bench_die(const char *message);
// As calloc, aligned to 64 bytes; exits on failure.
void *bench_allocate(size_t count, size_t size);

#endif
