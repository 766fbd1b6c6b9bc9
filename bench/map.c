#include "bench/map.h"

#include "bench/camera_path.h"
#include "bench/harness.h"
#include "common/base/random.h"
#include "common/bsp/traversal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In Quake's units. A player runs 320 of them in a second. */
constexpr int START_STEP_LENGTH = 8;
constexpr int MAX_START_STEP_COUNT = 32;
constexpr int FRAME_STEP_LENGTH = 5;

vc_level *bench_load_map(const char *name) {
    char path[256];
    (void)snprintf(path, sizeof path, "maps/%s.bsp", name);
    vc_level_desc desc = {.path = strchr(name, '/') ? name : path,
                          .data_folder = getenv("VISCELL_MAPS")};
    vc_level *level;
    BENCH_OK(vc_level_load(&desc, &level, &error));
    return level;
}

int32_t bench_find_cluster(const vc_bsp *bsp, dvec3 point) {
    return bsp->leaves[find_bsp_leaf(bsp, point)].cluster;
}

static bool is_open(const void *bsp, dvec3 point) { return bench_find_cluster(bsp, point) >= 0; }

vc_observer *bench_create_map_cameras(const vc_level *level, uint32_t count, uint32_t path_length) {
    const vc_bsp *bsp = vc_level_find(level, VC_DATA_BSP);
    if (!bsp || !level->spawn_count) bench_die("the level has no tree or no spawn point");
    vc_observer *cameras = bench_allocate(count, sizeof *cameras);
    uint64_t seed = 1;
    for (uint32_t i = 0; i < count; i += path_length) {
        dvec3 eye = dvec3_load_floats(level->spawns[rng_below(&seed, level->spawn_count)].eye);
        double heading = rng_between(&seed, 0, 2) * MATH_PI,
               yaw = rng_between(&seed, 0, 2) * MATH_PI;
        dvec3 step = {START_STEP_LENGTH * cos(heading), START_STEP_LENGTH * sin(heading), 0};
        for (uint32_t step_count = rng_below(&seed, MAX_START_STEP_COUNT);
             step_count && is_open(bsp, dvec3_add_scaled(eye, step, 2)); step_count--)
            eye = dvec3_add(eye, step);
        dvec3 forward = {cos(yaw), sin(yaw), rng_between(&seed, -0.4F, 0.4F)};
        bench_camera_path path = {
            {.up = {0, 0, 1}, .fovy = 58.7155, .z_near = 4}, FRAME_STEP_LENGTH, is_open, bsp, i};
        dvec3_store(path.look.eye, eye);
        dvec3_store(path.look.target, dvec3_add(eye, forward));
        bench_generate_path(&path, cameras + i, count - i < path_length ? count - i : path_length);
    }
    return cameras;
}

bench_level_stage bench_create_level_stage(const vc_level *level, const char *chain, vc_simd simd) {
    bench_level_stage level_stage = {};
    vc_builder builder = vc_builder_level(level);
    BENCH_OK(vc_stage_build(&builder, &(vc_stage_desc){.chain = chain, .simd = simd},
                            &level_stage.stage, &error));
    BENCH_OK(vc_query_create(level_stage.stage, &level_stage.query, &error));
    return level_stage;
}

void bench_destroy_level_stage(const bench_level_stage *level_stage) {
    vc_query_destroy(level_stage->query);
    vc_stage_destroy(level_stage->stage);
}

vc_ids bench_run_query(const bench_level_stage *level_stage, const vc_observer *observer) {
    vc_ids visible;
    BENCH_OK(vc_query_run(level_stage->query, observer, &visible, &error));
    return visible;
}

void bench_run_camera_queries(void *level_stage) {
    const bench_level_stage *self = level_stage;
    for (uint32_t i = 0; i < self->camera_count; i++) bench_run_query(self, &self->cameras[i]);
}
