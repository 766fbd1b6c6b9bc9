// Occlusion culling in the generated terrain, voxel world and town. An argument is another size.
#include "levels/scenes/scenes.h"

#include "bench/harness.h"
#include "bench/map.h"

#include <stdio.h>
#include <stdlib.h>

constexpr uint32_t ROUND_COUNT = 5;

typedef struct stage_request {
    const vc_level *level;
    vc_stage_desc desc;
    bench_level_stage result;
} stage_request;

// Replaces `result` by a new Stage, whose models are new too, so that nothing is cached.
static void build_stage(void *state) {
    stage_request *request = state;
    const vc_builder builder = vc_builder_level(request->level);
    bench_destroy_level_stage(&request->result);
    BENCH_OK(vc_stage_build(&builder, &request->desc, &request->result.stage, &error));
    BENCH_OK(vc_query_create(request->result.stage, &request->result.query, &error));
}

static double count_mean_visible(const bench_level_stage *level_stage) {
    double total = 0;
    for (uint32_t i = 0; i < level_stage->camera_count; i++)
        total += bench_run_query(level_stage, &level_stage->cameras[i]).count;
    return total / level_stage->camera_count;
}

static void measure_scene(const scene_generator_entry *type, uint32_t size, vc_pool *pool) {
    memory_arena arena = {};
    const vc_level *level = type->create(size, &arena);
    if (level == nullptr) bench_die("out of memory");
    uint64_t triangle_count = 0;
    for (uint32_t id = 0; id < level->entity_count; id++)
        triangle_count += level->entities[id].triangle_count;
    char title[128];
    (void)snprintf(title, sizeof title, "The %s scene: %u entities, %.2f million triangles",
                   type->name, level->entity_count, (double)triangle_count / 1e6);
    bench_print_section(title);

    vc_observer cameras[SCENE_SPAWN_COUNT];
    for (uint32_t i = 0; i < SCENE_SPAWN_COUNT; i++) {
        const vc_look look = bench_make_spawn_look(&level->spawns[i]);
        BENCH_OK(vc_observer_look(&cameras[i], &look, &error));
    }
    enum { CASE_FRUSTUM, CASE_ONE_CORE, CASE_TWO_CORES, CASE_COUNT };
    stage_request requests[CASE_COUNT] = {
        {level, {.chain = "octree"}},
        {level, {.chain = "occlusion"}},
        {level, {.chain = "occlusion", .jobs = vc_pool_jobs(pool)}}};
    bench_case builds[CASE_COUNT], queries[CASE_COUNT];
    for (int i = 0; i < CASE_COUNT; i++) {
        requests[i].result =
            (bench_level_stage){.cameras = cameras, .camera_count = SCENE_SPAWN_COUNT};
        builds[i] = (bench_case){build_stage, &requests[i]};
        queries[i] = (bench_case){bench_run_camera_queries, &requests[i].result};
    }
    bench_run_interleaved(builds, CASE_COUNT, 2, /*use_wall_clock=*/true);
    bench_run_interleaved(queries, CASE_COUNT, ROUND_COUNT, /*use_wall_clock=*/true);
    const double query_time = queries[CASE_ONE_CORE].nanoseconds / SCENE_SPAWN_COUNT;
    bench_print_time("a query", query_time);
    bench_print_ratio("a query on two cores",
                      queries[CASE_TWO_CORES].nanoseconds / SCENE_SPAWN_COUNT, "one core",
                      query_time, 0);
    bench_print_value("entities in the frustum", count_mean_visible(&requests[CASE_FRUSTUM].result),
                      "");
    bench_print_value("entities kept", count_mean_visible(&requests[CASE_ONE_CORE].result), "");
    bench_print_ratio("building the Stage", builds[CASE_ONE_CORE].nanoseconds, "octree",
                      builds[CASE_FRUSTUM].nanoseconds, 0);
    for (int i = 0; i < CASE_COUNT; i++) bench_destroy_level_stage(&requests[i].result);
    vci_arena_free(&arena);
}

int main(int argc, char **argv) {
    const unsigned long size = argc > 1 ? strtoul(argv[1], nullptr, 10) : SCENE_DEFAULT_SIZE;
    if (size < 1 || size > SCENE_MAX_SIZE) bench_die("the size is out of range");
    vc_pool *pool;
    BENCH_OK(vc_pool_create(2, nullptr, &pool, &error));
    for (size_t i = 0; i < countof(SCENE_TYPES); i++)
        measure_scene(&SCENE_TYPES[i], (uint32_t)size, pool);
    vc_pool_destroy(pool);
    return 0;
}
