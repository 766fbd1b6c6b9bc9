/* Frustum queries on static scenes, beside btDbvt and the flat loop. */
#include "bench/box_scene.h"
#include "bench/dbvt.h"
#include "bench/flat.h"

#include <math.h>
#include <stdcountof.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct query_runner {
    const bench_box_scene *scene;
    vc_query *query;
    bench_dbvt *dbvt;
    const bench_flat *flat;
    vc_block *blocks;
    uint32_t *out;
    uint64_t visible_total;
} query_runner;

static void run_queries(void *state) {
    query_runner *runner = state;
    runner->visible_total = 0;
    for (const vc_observer *camera = runner->scene->cameras;
         camera < runner->scene->cameras + runner->scene->camera_count; camera++) {
        vc_ids visible = {};
        if (runner->query) BENCH_OK(vc_query_run(runner->query, camera, &visible, &error));
        else if (runner->dbvt)
            visible.count = bench_dbvt_query_planes(runner->dbvt, &camera->volume, runner->out);
        else
            visible.count = runner->flat->cull(&camera->volume, runner->blocks,
                                               runner->scene->count, runner->out);
        runner->visible_total += visible.count;
    }
}

/* The time of one query when nothing of it is in any cache. */
static double measure_cold(query_runner *runner) {
    constexpr int QUERY_COUNT = 30;
    bench_box_scene single_camera_scene = *runner->scene;
    double sum = 0;
    runner->scene = &single_camera_scene;
    single_camera_scene.camera_count = 1;
    for (int i = 0; i < QUERY_COUNT; i++, single_camera_scene.cameras++)
        sum += bench_time_cold_run(run_queries, runner);
    runner->scene = nullptr;
    return sum / QUERY_COUNT;
}

typedef struct frustum_config {
    const char *name, *chain;
    uint32_t count;
    vc_simd simd;
    bench_distribution
        distribution; // BENCH_UNIFORM selects the geometric mean of that and BENCH_CLUSTERED.
    bool cold;
    double dbvt_target, flat_target;
} frustum_config;

enum { CASE_VISCELL, CASE_FLAT, CASE_DBVT, CASE_COUNT };

// Multiplies each of `times` by that case's nanoseconds for a query.
static void measure_cases(const frustum_config *config, bench_distribution distribution,
                          double times[CASE_COUNT]) {
    uint32_t count = config->count;
    bench_box_scene scene = bench_create_box_scene(distribution, count, count > 10000 ? 300 : 1000);
    vc_stage *stage = bench_create_stage(
        &scene, &(vc_stage_desc){.chain = config->chain, .simd = config->simd}, false, nullptr);
    uint32_t *out = bench_allocate(count + VC_LANES, sizeof *out);
    query_runner runners[CASE_COUNT] = {
        [CASE_VISCELL] = {&scene},
        [CASE_DBVT] = {&scene, .dbvt = bench_dbvt_create(scene.boxes, count), .out = out},
        [CASE_FLAT] = {&scene,
                       .flat =
                           SIMD_SELECT(config->simd ? config->simd : vc_simd_best(), bench_flat),
                       .blocks = bench_create_blocks(&scene), .out = out},
    };
    BENCH_OK(vc_query_create(stage, &runners[CASE_VISCELL].query, &error));
    bench_dbvt_optimize(runners[CASE_DBVT].dbvt);
    bench_case cases[CASE_COUNT];
    for (int i = 0; i < CASE_COUNT; i++) cases[i] = (bench_case){run_queries, &runners[i], 0};
    bench_run_interleaved(cases, CASE_DBVT, 5, false);
    bench_run_interleaved(cases + CASE_DBVT, 1, count > 10000 ? 1 : 5,
                          false); // One round takes seconds.
    for (int i = 0; i < CASE_COUNT; i++) {
        if (fabs((double)runners[i].visible_total / (double)runners[CASE_VISCELL].visible_total -
                 1) > 1e-4)
            bench_die("the baselines returned other entity counts than viscell");
    }
    for (int i = 0; i < CASE_COUNT; i++)
        times[i] *=
            config->cold ? measure_cold(&runners[i]) : cases[i].nanoseconds / scene.camera_count;
    vc_query_destroy(runners[CASE_VISCELL].query);
    bench_dbvt_destroy(runners[CASE_DBVT].dbvt);
    free(runners[CASE_FLAT].blocks);
    free(out);
    vc_stage_destroy(stage);
    bench_free_box_scene(&scene);
}

static void report_configuration(const frustum_config *config) {
    if (config->simd > vc_simd_best()) return;
    double times[CASE_COUNT] = {1, 1, 1};
    measure_cases(config, config->distribution, times);
    if (config->distribution == BENCH_UNIFORM) measure_cases(config, BENCH_CLUSTERED, times);
    for (int i = 0; config->distribution == BENCH_UNIFORM && i < CASE_COUNT; i++)
        times[i] = sqrt(times[i]);
    char label[64];
    snprintf(label, sizeof label, "frustum: %s, %u, %s", config->name, config->count,
             vc_simd_name(config->simd));
    bench_print_ratio(label, times[CASE_VISCELL], "btDbvt", times[CASE_DBVT], config->dbvt_target);
    bench_print_ratio(label, times[CASE_VISCELL], "flat loop", times[CASE_FLAT],
                      config->flat_target);
}

constexpr int OBSERVER_COUNT = 10000;

static void make_observers(void *state) {
    float view[16] = {0.6F, 0, 0.8F, [5] = 1, [8] = -0.8F, 0, 0.6F, [15] = 1};
    const float projection[16] = {1, [5] = 1.7F, [10] = -1.002F, -1, [14] = -0.2F};
    for (int i = 0; i < OBSERVER_COUNT; i++) {
        view[12] = (float)i;
        BENCH_OK(vc_observer_camera(state, &(vc_camera){view, projection}, &error));
    }
}

int main(int argc, char **argv) {
    if (argc >= 3) { // A chain, an entity count, and optionally a bench_distribution.
        report_configuration(&(frustum_config){
            argv[1], argv[1], (uint32_t)strtoul(argv[2], nullptr, 10),
            .distribution =
                argc > 3 ? (bench_distribution)strtoul(argv[3], nullptr, 10) : BENCH_UNIFORM});
        return 0;
    }
    static const frustum_config configs[] = {
        {"octree", "octree", .count = 100},
        {"octree", "octree", 1000, .dbvt_target = 15, .flat_target = 0.8},
        {"octree", "octree", 10000, .dbvt_target = 25, .flat_target = 2.5},
        {"octree", "octree", 100000, .dbvt_target = 50, .flat_target = 5},
        {"octree", "octree", 1000000, .dbvt_target = 120, .flat_target = 8},
        {"octree", "octree", 100000, .simd = VC_SIMD_AVX2},
        {"octree", "octree", 100000, .simd = VC_SIMD_BASE},
        {"octree, odd sizes", "octree", 100000, .distribution = BENCH_MIXED_SIZES},
        {"octree, rods", "octree", 100000, .distribution = BENCH_RODS},
        {"octree, cold", "octree", 100000, .cold = true},
        {"quadtree", "quadtree", .count = 100000},
        {"one Cell", "", .count = 100000},
        {"example grid", "./examples/.libs/grid.so", 100000, .dbvt_target = 10},
    };
    bench_print_section("Frustum queries (scheme, entities, instruction set)");
    for (size_t i = 0; i < countof(configs); i++) report_configuration(&configs[i]);
    vc_observer observer;
    bench_case observer_case = {make_observers, &observer};
    bench_run_interleaved(&observer_case, 1, 9, false);
    bench_print_time("an observer from two matrices", observer_case.nanoseconds / OBSERVER_COUNT);
    return 0;
}
