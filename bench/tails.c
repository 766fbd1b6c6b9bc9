// The tail latency of queries on every map in VISCELL_MAPS. Arguments name other chains, and then
// each map gets a line.
#include "bench/harness.h"
#include "bench/map.h"
#include "common/base/clock.h"
#include "common/base/memory.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int CAMERA_COUNT = 600;
constexpr int ROUND_COUNT = 2;
constexpr int MAX_CHAIN_COUNT = 8;
constexpr int MAX_MAP_COUNT = 256;
constexpr int TARGET_TAIL_RATIO = 4;

static const struct {
    const char *name;
    uint32_t path_length;
} motions[] = {{"jumping", 1}, {"on paths", 20}};

/* In nanoseconds, over the cameras of one map. */
typedef struct timing {
    double mean, percentile_99;
    char map[32];
} timing;

typedef struct map_timings {
    const char *const *chains;
    uint32_t chain_count, map_count;
    bool verbose;
    timing timings[MAX_CHAIN_COUNT][countof(motions)][MAX_MAP_COUNT];
} map_timings;

static int compare_doubles(double a, double b) { return (a > b) - (a < b); }
static double get_tail_ratio(const timing *map_timing) {
    return map_timing->percentile_99 / map_timing->mean;
}
static int compare_tail_ratios(const void *a, const void *b) {
    return compare_doubles(get_tail_ratio(a), get_tail_ratio(b));
}

static int compare_means(const void *a, const void *b) {
    return compare_doubles(((const timing *)a)->mean, ((const timing *)b)->mean);
}

static int compare_values(const void *a, const void *b) {
    return compare_doubles(*(const double *)a, *(const double *)b);
}

// Each query's fastest round counts, so that an interrupt is not mistaken for a slow view.
static timing time_queries(const bench_level_stage *level_stage, const vc_observer *cameras) {
    double times[CAMERA_COUNT], sum = 0;
    for (int round = 0; round < ROUND_COUNT; round++)
        for (uint32_t i = 0; i < CAMERA_COUNT; i++) {
            uint64_t start = vci_get_time_ns();
            bench_run_query(level_stage, &cameras[i]);
            times[i] = fmin((double)(vci_get_time_ns() - start), round ? times[i] : HUGE_VAL);
        }
    for (uint32_t i = 0; i < CAMERA_COUNT; i++) sum += times[i];
    qsort(times, CAMERA_COUNT, sizeof *times, compare_values);
    return (timing){.mean = sum / CAMERA_COUNT,
                    .percentile_99 = times[CAMERA_COUNT - 1 - CAMERA_COUNT / 100]};
}

static void time_map(void *user, const char *path) {
    map_timings *results = user;
    if (results->map_count == MAX_MAP_COUNT) return;
    vc_level *level = bench_load_map(path);
    for (uint32_t chain = 0; level->spawn_count && chain < results->chain_count; chain++) {
        bench_level_stage level_stage =
            bench_create_level_stage(level, results->chains[chain], VC_SIMD_BEST);
        for (size_t motion = 0; motion < countof(motions); motion++) {
            vc_observer *cameras =
                bench_create_map_cameras(level, CAMERA_COUNT, motions[motion].path_length);
            timing *map_timing = &results->timings[chain][motion][results->map_count];
            *map_timing = time_queries(&level_stage, cameras);
            (void)sscanf(path, "maps/%31[^.]", map_timing->map);
            if (results->verbose)
                printf("  %-20s %-9s %8.2f us, 99th %8.2f us, %5.2f times  %s\n", map_timing->map,
                       motions[motion].name, map_timing->mean / 1e3,
                       map_timing->percentile_99 / 1e3, get_tail_ratio(map_timing),
                       results->chains[chain]);
            free(cameras);
        }
        bench_destroy_level_stage(&level_stage);
    }
    results->map_count += level->spawn_count > 0;
    vc_level_destroy(level);
}

static void report_chain(const char *chain, const char *motion, timing *maps, uint32_t count) {
    const timing *median = &maps[count / 2], *worst = &maps[count - 1];
    char text[128];
    qsort(maps, count, sizeof *maps, compare_means);
    (void)snprintf(text, sizeof text, "%s, %s: the median map", chain, motion);
    bench_print_time(text, median->mean);
    (void)snprintf(text, sizeof text, "  the slowest, %s", worst->map);
    bench_print_time(text, worst->mean);
    qsort(maps, count, sizeof *maps, compare_tail_ratios);
    uint32_t over_target_count = 0;
    for (uint32_t i = 0; i < count; i++)
        over_target_count += get_tail_ratio(&maps[i]) > TARGET_TAIL_RATIO;
    (void)snprintf(text, sizeof text, "times; %.2f on %s; over %d on %u of %u",
                   get_tail_ratio(worst), worst->map, TARGET_TAIL_RATIO, over_target_count, count);
    bench_print_value("  99th percentile over the mean: the median map", get_tail_ratio(median),
                      text);
}

int main(int argc, char **argv) {
    vc_level_desc desc = {.data_folder = getenv("VISCELL_MAPS")};
    if (!desc.data_folder) return 0;
    static const char *const default_chains[] = {
        "octree", "bsp", "portal", "bsp,occlusion", "portal,occlusion", "bsp,occlusion:shapes=1"};
    if (argc > MAX_CHAIN_COUNT + 1) bench_die("too many chains");
    map_timings *results = bench_allocate(1, sizeof *results);
    results->verbose = argc > 1;
    results->chains = results->verbose ? (const char *const *)argv + 1 : default_chains;
    results->chain_count = results->verbose ? (uint32_t)argc - 1 : countof(default_chains);
    bench_print_section("All maps: the mean query, and the slowest views");
    BENCH_OK(vc_level_list_maps(&desc, time_map, results, &error));
    for (uint32_t chain = 0; results->map_count && chain < results->chain_count; chain++)
        for (size_t motion = 0; motion < countof(motions); motion++)
            report_chain(results->chains[chain], motions[motion].name,
                         results->timings[chain][motion], results->map_count);
    free(results);
    return 0;
}
