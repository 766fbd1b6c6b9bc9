#include "bench/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double get_time_ns(bool use_wall_clock) {
    struct timespec time;
    clock_gettime(use_wall_clock ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

void bench_run_interleaved(bench_case *cases, uint32_t count, uint32_t round_count,
                           bool use_wall_clock) {
    for (uint32_t i = 0; i < count; i++) cases[i].nanoseconds = INFINITY;
    while (round_count--)
        for (bench_case *test_case = cases; test_case < cases + count; test_case++) {
            double start = get_time_ns(use_wall_clock);
            test_case->run(test_case->state);
            test_case->nanoseconds =
                fmin(test_case->nanoseconds, get_time_ns(use_wall_clock) - start);
        }
}

double bench_time_cold_run(void (*run)(void *state), void *state) {
    constexpr int EVICTION_BUFFER_SIZE = 128 << 20;
    constexpr int CACHE_LINE_SIZE = 64;
    static volatile char eviction_buffer[EVICTION_BUFFER_SIZE];
    for (size_t offset = 0; offset < EVICTION_BUFFER_SIZE; offset += CACHE_LINE_SIZE)
        eviction_buffer[offset]++;
    double start = get_time_ns(true);
    run(state);
    return get_time_ns(true) - start;
}

void bench_print_section(const char *title) { printf("\n%s\n", title); }

static void print_time(double nanoseconds) {
    if (nanoseconds < 1e3) printf("%7.1f ns", nanoseconds);
    else if (nanoseconds < 1e6) printf("%7.2f us", nanoseconds / 1e3);
    else printf("%7.2f ms", nanoseconds / 1e6);
}

void bench_print_ratio(const char *label, double nanoseconds, const char *baseline_name,
                       double baseline_nanoseconds, double target_ratio) {
    double ratio = baseline_nanoseconds / nanoseconds;
    printf("  %-*s", BENCH_LABEL_WIDTH, label);
    print_time(nanoseconds);
    printf("  %-*s", BENCH_BASELINE_WIDTH, baseline_name);
    print_time(baseline_nanoseconds);
    printf(" %7.2fx", ratio);
    if (target_ratio > 0)
        printf("  (target %g%s)", target_ratio, ratio < target_ratio ? ", SHORT" : "");
    printf("\n");
    fflush(stdout);
}

void bench_print_time(const char *label, double nanoseconds) {
    printf("  %-*s", BENCH_LABEL_WIDTH, label);
    print_time(nanoseconds);
    printf("\n");
    fflush(stdout);
}

void bench_print_value(const char *label, double value, const char *unit) {
    printf("  %-*s%7.4g %s\n", BENCH_LABEL_WIDTH, label, value, unit);
    fflush(stdout);
}

vc_look bench_make_spawn_look(const vc_spawn *spawn) {
    vc_look look = {.up = {0, 1, 0}};
    for (int k = 0; k < 3; k++) {
        look.eye[k] = spawn->eye[k];
        look.target[k] = look.eye[k] + spawn->forward[k];
    }
    return look;
}

void bench_die(const char *message) {
    fprintf(stderr, "bench: %s\n", message);
    exit(EXIT_FAILURE);
}

void *bench_allocate(size_t count, size_t size) {
    size_t bytes = (count * size / 64 + 1) * 64;
    void *memory = aligned_alloc(64, bytes);
    if (!memory) bench_die("out of memory");
    return memset(memory, 0, bytes);
}
