/* What a Quake 3 map costs besides a camera's query: loading, other observers, doors, crowds that
   move, and its PVS. Arguments name other maps. */
#include "bench/harness.h"
#include "bench/map.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/bsp/traversal.h"
#include "level/bake/pvs/pvs.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int OBSERVER_COUNT = 500;
constexpr int ROUND_COUNT = 3;

/* In Quake's units: a light's range, half a player's width, and a step of one frame. */
constexpr int LIGHT_RANGE = 300;
constexpr int HALF_WIDTH = 16;
constexpr int STEP_LENGTH = 5;

/* A tenth of a crowd moves in a frame, for an hour at 10 Hz or until so many moves are made. */
constexpr int MOVER_STRIDE = 10;
constexpr int FRAMES_PER_HOUR = 36000;
constexpr int MAX_MOVE_COUNT = 2000000;

typedef struct map_benchmark {
    const char *map, *chain;
    vc_level *level;
    vc_observer *cameras, *lights, *spheres;
    bench_level_stage level_stage;
    uint32_t count; /* of the crowd */
    vc_entity *crowd, *movers;
    vc_box *boxes; /* of the movers */
    dvec3 *steps;
    vc_entity_desc *descs;
    uint64_t seed;
    uint32_t frame;
} map_benchmark;

static void report_operation(map_benchmark *bench, const char *label, void (*run)(void *),
                             uint32_t round_count, uint32_t operation_count) {
    bench_case test_case = {run, bench, 0};
    bench_run_interleaved(&test_case, 1, round_count, false);
    char text[128];
    (void)snprintf(text, sizeof text, "%s: %s", bench->chain, label);
    bench_print_time(text, test_case.nanoseconds / operation_count);
}

static void run_queries(void *state) {
    bench_run_camera_queries(&((map_benchmark *)state)->level_stage);
}

static void measure_queries(map_benchmark *bench, const char *label, const vc_observer *observers,
                            uint32_t count) {
    bench->level_stage.cameras = observers;
    bench->level_stage.camera_count = count;
    report_operation(bench, label, run_queries, ROUND_COUNT, count);
}

static void load_and_query(void *state) {
    const map_benchmark *bench = state;
    vc_level *level = bench_load_map(bench->map);
    bench_level_stage level_stage = bench_create_level_stage(level, bench->chain, VC_SIMD_BEST);
    bench_run_query(&level_stage, bench->cameras);
    bench_destroy_level_stage(&level_stage);
    vc_level_destroy(level);
}

static void swap_scheme(void *state) {
    const map_benchmark *bench = state;
    BENCH_OK(vc_stage_set_chain(bench->level_stage.stage, bench->chain, &error));
}

static void explain_entities(void *state) {
    map_benchmark *bench = state;
    for (uint32_t i = 0; i < OBSERVER_COUNT; i++) {
        vc_explanation explanation;
        BENCH_OK(vc_query_explain(bench->level_stage.query, &bench->cameras[i],
                                  rng_below(&bench->seed, bench->level->entity_count), &explanation,
                                  &error));
    }
}

static void toggle_doors_and_query(void *state) {
    const map_benchmark *bench = state;
    vc_stage *stage = bench->level_stage.stage;
    uint32_t doors = vc_door_count(stage);
    for (uint32_t i = 0; i < OBSERVER_COUNT; i++) {
        BENCH_OK(vc_door_set(stage, i % doors, !vc_door_is_open(stage, i % doors), &error));
        bench_run_query(&bench->level_stage, &bench->cameras[i]);
    }
    for (uint32_t i = 0; i < doors; i++) BENCH_OK(vc_door_set(stage, i, true, &error));
}

static dvec3 make_random_step(map_benchmark *bench) {
    double heading = rng_between(&bench->seed, 0, 2) * MATH_PI;
    return (dvec3){STEP_LENGTH * cos(heading), STEP_LENGTH * sin(heading), 0};
}

// Generates player-sized boxes near the cameras' positions.
static void scatter_crowd(map_benchmark *bench) {
    for (uint32_t i = 0; i < bench->count; i++) {
        const double *position = bench->cameras[rng_below(&bench->seed, OBSERVER_COUNT)].eye;
        for (int k = 0; k < 3; k++) {
            float center = (float)position[k] + rng_between(&bench->seed, -HALF_WIDTH, HALF_WIDTH);
            bench->descs[i].bounds.min[k] = center - HALF_WIDTH;
            bench->descs[i].bounds.max[k] = center + HALF_WIDTH;
        }
        bench->steps[i] = make_random_step(bench);
    }
}

static void insert_all(void *state) {
    const map_benchmark *bench = state;
    BENCH_OK(vc_entity_add_many(bench->level_stage.stage, bench->descs, bench->count, bench->crowd,
                                &error));
    BENCH_OK(vc_stage_commit(bench->level_stage.stage, &error));
}

// Moves one entity in `stride` by a step, and turns those that meet solid. Returns the nanoseconds
// for each move.
static double move_crowd_subset(map_benchmark *bench, uint32_t stride) {
    const vc_bsp *bsp = vc_level_find(bench->level, VC_DATA_BSP);
    uint32_t count = 0;
    for (uint32_t i = bench->frame++ % stride; i < bench->count; i += stride) {
        vc_box *box = &bench->descs[i].bounds;
        dvec3 next_position = dvec3_add_scaled(make_centered_aabb(box).center, bench->steps[i], 2);
        if (bench_find_cluster(bsp, next_position) < 0) bench->steps[i] = make_random_step(bench);
        else {
            dvec3_store_floats(box->min, dvec3_add(dvec3_load_floats(box->min), bench->steps[i]));
            dvec3_store_floats(box->max, dvec3_add(dvec3_load_floats(box->max), bench->steps[i]));
        }
        bench->movers[count] = bench->crowd[i];
        bench->boxes[count++] = *box;
    }
    uint64_t start = vci_get_time_ns();
    BENCH_OK(vc_entity_set_bounds_many(bench->level_stage.stage, bench->movers, bench->boxes, count,
                                       &error));
    BENCH_OK(vc_stage_commit(bench->level_stage.stage, &error));
    return (double)(vci_get_time_ns() - start) / count;
}

static void measure_drift(map_benchmark *bench, uint32_t cameras) {
    uint32_t frame_count = MAX_MOVE_COUNT / bench->count * MOVER_STRIDE;
    frame_count = frame_count < FRAMES_PER_HOUR ? frame_count : FRAMES_PER_HOUR;
    double sum = 0;
    for (uint32_t i = 0; i < frame_count; i++) {
        sum += move_crowd_subset(bench, MOVER_STRIDE);
        bench_run_query(&bench->level_stage, &bench->cameras[i % OBSERVER_COUNT]);
    }
    char text[128];
    (void)snprintf(text, sizeof text, "%s: moving one, over %u frames", bench->chain, frame_count);
    bench_print_time(text, sum / frame_count);
    bench_level_stage fresh = bench_create_level_stage(bench->level, bench->chain, VC_SIMD_BEST);
    BENCH_OK(vc_entity_add_many(fresh.stage, bench->descs, bench->count, bench->movers, &error));
    BENCH_OK(vc_stage_commit(fresh.stage, &error));
    fresh.cameras = bench->cameras;
    fresh.camera_count = cameras;
    bench_case cases[] = {{bench_run_camera_queries, &bench->level_stage, 0},
                          {bench_run_camera_queries, &fresh, 0}};
    bench_run_interleaved(cases, 2, 2 * ROUND_COUNT, false);
    (void)snprintf(text, sizeof text, "%s: a query after that", bench->chain);
    bench_print_ratio(text, cases[0].nanoseconds / cameras, "fresh build",
                      cases[1].nanoseconds / cameras, 0.83);
    bench_destroy_level_stage(&fresh);
}

static void remove_all(void *state) {
    const map_benchmark *bench = state;
    for (uint32_t i = 0; i < bench->count; i++)
        BENCH_OK(vc_entity_remove(bench->level_stage.stage, bench->crowd[i], &error));
    BENCH_OK(vc_stage_commit(bench->level_stage.stage, &error));
}

static void measure_crowd(map_benchmark *bench, uint32_t count) {
    printf("  a crowd of %u\n", count);
    bench->count = count;
    bench->crowd = bench_allocate(count, sizeof *bench->crowd);
    bench->movers = bench_allocate(count, sizeof *bench->movers);
    bench->steps = bench_allocate(count, sizeof *bench->steps);
    bench->boxes = bench_allocate(count, sizeof *bench->boxes);
    bench->descs = bench_allocate(count, sizeof *bench->descs);
    scatter_crowd(bench);
    uint32_t cameras = count > 100000 ? OBSERVER_COUNT / 10 : OBSERVER_COUNT;
    report_operation(bench, "inserting one", insert_all, 1, count);
    measure_queries(bench, "a query", bench->cameras, cameras);
    measure_drift(bench, cameras);
    report_operation(bench, "removing one", remove_all, 1, count);
    free(bench->crowd);
    free(bench->movers);
    free(bench->steps);
    free(bench->boxes);
    free(bench->descs);
}

static void measure_chain(map_benchmark *bench, const char *chain, uint32_t largest_crowd) {
    bench->chain = chain;
    bench->seed = 1;
    report_operation(bench, "load, build and first query", load_and_query, ROUND_COUNT, 1);
    bench->level_stage = bench_create_level_stage(bench->level, chain, VC_SIMD_BEST);
    report_operation(bench, "swapping to it", swap_scheme, ROUND_COUNT, 1);
    measure_queries(bench, "a camera", bench->cameras, OBSERVER_COUNT);
    measure_queries(bench, "a point light", bench->lights, OBSERVER_COUNT);
    measure_queries(bench, "a sphere", bench->spheres, OBSERVER_COUNT);
    report_operation(bench, "explain", explain_entities, ROUND_COUNT, OBSERVER_COUNT);
    if (vc_door_count(bench->level_stage.stage))
        report_operation(bench, "a door set, and a camera", toggle_doors_and_query, ROUND_COUNT,
                         OBSERVER_COUNT);
    for (uint32_t count = 100; count <= largest_crowd; count *= 100) measure_crowd(bench, count);
    bench_destroy_level_stage(&bench->level_stage);
}

static void compute_pvs(void *state) {
    const map_benchmark *bench = state;
    pvs_desc desc = {.bsp = vc_level_find(bench->level, VC_DATA_BSP),
                     .portals = vc_level_find(bench->level, VC_DATA_BSP_PORTALS)};
    uint8_t *rows = bench_allocate(desc.bsp->cluster_count, (desc.bsp->cluster_count + 7) / 8);
    BENCH_OK(vci_compute_pvs(&desc, rows, &error));
    free(rows);
}

static void measure_map(const char *map, uint32_t largest_crowd) {
    bench_print_section(map);
    map_benchmark bench = {.map = map, .chain = "PVS", .level = bench_load_map(map)};
    bench.cameras = bench_create_map_cameras(bench.level, OBSERVER_COUNT, 1);
    bench.lights = bench_allocate(OBSERVER_COUNT, sizeof *bench.lights);
    bench.spheres = bench_allocate(OBSERVER_COUNT, sizeof *bench.spheres);
    for (uint32_t i = 0; i < OBSERVER_COUNT; i++) {
        float position[3];
        dvec3_store_floats(position, dvec3_load(bench.cameras[i].eye));
        BENCH_OK(vc_observer_point_light(&bench.lights[i], position, LIGHT_RANGE, &error));
        BENCH_OK(vc_observer_sphere(&bench.spheres[i], position, LIGHT_RANGE, &error));
    }
    report_operation(&bench, "on one thread", compute_pvs, 1, 1);
    static const char *const chains[] = {"octree", "bsp", "portal"};
    for (size_t i = 0; i < countof(chains); i++) measure_chain(&bench, chains[i], largest_crowd);
    free(bench.cameras);
    free(bench.lights);
    free(bench.spheres);
    vc_level_destroy(bench.level);
}

int main(int argc, char **argv) {
    if (!getenv("VISCELL_MAPS")) return 0;
    for (int i = 1; i < argc; i++) measure_map(argv[i], 1000000);
    if (argc > 1) return 0;
    measure_map("oa_dm1", 0);
    measure_map("kaos2", 1000000);
    measure_map("oa_thor", 10000);
    return 0;
}
