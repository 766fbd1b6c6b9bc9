#include "bench/camera_set.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

camera_set *camera_set_create(vc_stage *stage) {
    camera_set *set = bench_allocate(1, sizeof *set);
    set->stage = stage;
    BENCH_OK(vc_query_create(stage, &set->query, &error));
    return set;
}

void camera_set_destroy(camera_set *set) {
    vc_query_destroy(set->query);
    vc_stage_destroy(set->stage);
    free(set);
}

void camera_set_set_doors(camera_set *set, bool open) {
    for (uint32_t door = 0; door < vc_door_count(set->stage); door++)
        BENCH_OK(vc_door_set(set->stage, door, open, &error));
}

void camera_set_run(void *state) {
    camera_set *set = state;
    uint64_t visible_count = 0;
    for (uint32_t i = 0; i < set->count; i++) {
        vc_ids visible;
        BENCH_OK(vc_query_run(set->query, &set->observers[i], &visible, &error));
        visible_count += visible.count;
    }
    set->mean_visible_count = (double)visible_count / set->count;
}

typedef struct single_query {
    vc_query *query;
    const vc_observer *observer;
} single_query;

static void run_single_query(void *state) {
    const single_query *single = state;
    BENCH_OK(vc_query_run(single->query, single->observer, &(vc_ids){}, &error));
}

static int compare_times(const void *first, const void *second) {
    const bench_case *a = first, *b = second;
    return (a->nanoseconds > b->nanoseconds) - (a->nanoseconds < b->nanoseconds);
}

double camera_set_measure(camera_set *set, double *percentile_99) {
    bench_case whole_set = {camera_set_run, set, 0}, query_cases[CAMERA_SET_SIZE];
    single_query queries[CAMERA_SET_SIZE];
    bench_run_interleaved(&whole_set, 1, CAMERA_SET_ROUND_COUNT, false);
    if (percentile_99) {
        for (uint32_t i = 0; i < set->count; i++) {
            queries[i] = (single_query){set->query, &set->observers[i]};
            query_cases[i] = (bench_case){run_single_query, &queries[i], 0};
        }
        bench_run_interleaved(query_cases, set->count, CAMERA_SET_ROUND_COUNT,
                              true); // The wall clock is cheaper to read.
        qsort(query_cases, set->count, sizeof *query_cases, compare_times);
        *percentile_99 = query_cases[set->count * 99 / 100].nanoseconds;
    }
    return whole_set.nanoseconds / set->count;
}

double camera_set_measure_cold(camera_set *set) {
    constexpr int QUERY_COUNT = 16;
    double sum = 0;
    for (uint32_t i = 0; i < QUERY_COUNT; i++)
        sum += bench_time_cold_run(
            run_single_query,
            &(single_query){set->query, &set->observers[i * set->count / QUERY_COUNT]});
    return sum / QUERY_COUNT;
}

void bench_printf_time(double nanoseconds, const char *label, ...) {
    char line[96];
    va_list arguments;
    va_start(arguments, label);
    (void)vsnprintf(line, sizeof line, label, arguments);
    va_end(arguments);
    bench_print_time(line, nanoseconds);
}
