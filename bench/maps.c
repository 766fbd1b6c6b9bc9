/* The schemes on Quake 3 maps, beside the classic walk. Arguments name other maps. */
#include "bench/classic.h"
#include "bench/harness.h"
#include "bench/map.h"
#include "common/base/memory.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int CAMERA_COUNT = 2000;
constexpr int PATH_LENGTH = 50;
constexpr int ROUND_COUNT = 3;

static const struct {
    const char *chain, *simd_label;
    vc_simd simd;
    double target;
} schemes[] = {{"bsp", "", VC_SIMD_BEST, 5},
               {"bsp", " with AVX2", VC_SIMD_AVX2, 0},
               {"bsp", " with 4 lanes", VC_SIMD_BASE, 0},
               {"portal", "", VC_SIMD_BEST, 1.5},
               {"portal", " with AVX2", VC_SIMD_AVX2, 0},
               {"portal", " with 4 lanes", VC_SIMD_BASE, 0},
               {"bsp,occlusion", "", VC_SIMD_BEST, 0},
               {"portal,occlusion", "", VC_SIMD_BEST, 0},
               {"bsp,occlusion:shapes=1", "", VC_SIMD_BEST, 0}};

constexpr int SCHEME_COUNT = countof(schemes);

typedef struct classic_baseline {
    bench_classic *classic;
    const vc_observer *cameras;
} classic_baseline;

static void run_classic(void *state) {
    const classic_baseline *baseline = state;
    for (uint32_t i = 0; i < CAMERA_COUNT; i++)
        bench_classic_run(baseline->classic, &baseline->cameras[i]);
}

static double count_triangles(const vc_level *level, vc_ids visible) {
    double triangles = 0;
    for (uint32_t i = 0; i < visible.count; i++)
        triangles += level->entities[visible.ids[i]].triangle_count;
    return triangles;
}

static double compute_kept_ratio(const vc_level *level, const bench_level_stage *level_stage,
                                 const classic_baseline *baseline) {
    double viscell_triangles = 0, classic = 0;
    for (uint32_t i = 0; i < CAMERA_COUNT; i++) {
        viscell_triangles +=
            count_triangles(level, bench_run_query(level_stage, &baseline->cameras[i]));
        classic +=
            count_triangles(level, bench_classic_run(baseline->classic, &baseline->cameras[i]));
    }
    return viscell_triangles / classic;
}

// Adds the logarithm of each case's time to `log_times`. The classic traversal is the last case.
static void measure_map(const char *map, uint32_t path_length, double log_times[SCHEME_COUNT + 1]) {
    vc_level *level = bench_load_map(map);
    vc_observer *cameras = bench_create_map_cameras(level, CAMERA_COUNT, path_length);
    classic_baseline classic = {bench_classic_create(level), cameras};
    bench_level_stage level_stages[SCHEME_COUNT];
    bench_case cases[SCHEME_COUNT + 1] = {[SCHEME_COUNT] = {run_classic, &classic, 0}};
    for (int i = 0; i < SCHEME_COUNT; i++) {
        vc_simd simd = schemes[i].simd > vc_simd_best() ? VC_SIMD_BEST : schemes[i].simd;
        level_stages[i] = bench_create_level_stage(level, schemes[i].chain, simd);
        level_stages[i].cameras = cameras;
        level_stages[i].camera_count = CAMERA_COUNT;
        cases[i] = (bench_case){bench_run_camera_queries, &level_stages[i], 0};
    }
    bench_run_interleaved(cases, SCHEME_COUNT + 1, ROUND_COUNT, false);
    for (int i = 0; i <= SCHEME_COUNT; i++)
        log_times[i] += log(cases[i].nanoseconds / CAMERA_COUNT);
    for (int i = 0; i < SCHEME_COUNT; i++) {
        if (path_length == 1 && schemes[i].simd == VC_SIMD_BEST) {
            char text[256];
            (void)snprintf(text, sizeof text, "%s on %s, keeping %.2f", schemes[i].chain, map,
                           compute_kept_ratio(level, &level_stages[i], &classic));
            bench_print_ratio(text, cases[i].nanoseconds / CAMERA_COUNT, "classic",
                              cases[SCHEME_COUNT].nanoseconds / CAMERA_COUNT, 0);
        }
        bench_destroy_level_stage(&level_stages[i]);
    }
    bench_classic_destroy(classic.classic);
    free(cameras);
    vc_level_destroy(level);
}

static void measure_maps(const char *const *maps, int count, uint32_t path_length) {
    double log_times[SCHEME_COUNT + 1] = {};
    for (int i = 0; i < count; i++) measure_map(maps[i], path_length, log_times);
    for (int i = 0; i < SCHEME_COUNT; i++) {
        if (schemes[i].simd > vc_simd_best()) continue;
        char text[64];
        (void)snprintf(text, sizeof text, "%s%s, geometric mean", schemes[i].chain,
                       schemes[i].simd_label);
        bench_print_ratio(text, exp(log_times[i] / count), "classic",
                          exp(log_times[SCHEME_COUNT] / count),
                          path_length == 1 ? schemes[i].target : 0);
    }
}

int main(int argc, char **argv) {
    if (!getenv("VISCELL_MAPS")) return 0;
    static const char *const default_maps[] = {"oa_dm1", "kaos2", "oasago2", "oa_thor"};
    const char *const *maps = argc > 1 ? (const char *const *)argv + 1 : default_maps;
    int count = argc > 1 ? argc - 1 : (int)countof(default_maps);
    bench_print_section("Quake 3 maps: a query, from 2,000 jumping cameras");
    measure_maps(maps, count, 1);
    bench_print_section("The same, on smooth paths");
    measure_maps(maps, count, PATH_LENGTH);
    return 0;
}
