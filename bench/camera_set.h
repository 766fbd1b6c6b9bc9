// A Stage with a set of observers, for the benchmarks of authored levels.
#ifndef BENCH_CAMERA_SET_H
#define BENCH_CAMERA_SET_H

#include "bench/harness.h"

constexpr int CAMERA_SET_SIZE = 256;
constexpr int CAMERA_SET_ROUND_COUNT = 15;

typedef struct camera_set {
    vc_stage *stage;
    vc_query *query;
    vc_observer observers[CAMERA_SET_SIZE];
    uint32_t count;
    double mean_visible_count; // Of the last camera_set_run.
} camera_set;

// Returns a set with no observers, which owns `stage`.
camera_set *camera_set_create(vc_stage *stage);
void camera_set_destroy(camera_set *set);
void camera_set_set_doors(camera_set *set, bool open);

// A benchmark case that queries each observer once.
void camera_set_run(void *state);
// Returns the mean nanoseconds of a query. `percentile_99` may be null.
double camera_set_measure(camera_set *set, double *percentile_99);
// Returns the mean nanoseconds of a query with cold caches.
double camera_set_measure_cold(camera_set *set);

// As bench_print_time, with a printf-style `label`.
__attribute__((format(printf, 2, 3))) void bench_printf_time(double nanoseconds, const char *label,
                                                             ...);

#endif
