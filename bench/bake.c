// How long a bake takes, how long its file takes to load, and how fast `portal` is on it. With a
// number, it bakes one building of that many rooms a side: 31 makes a million triangles.
#include "bench/harness.h"
#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/base/random.h"
#include "tests/level/bake/building.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <viscell/bake.h>

constexpr int CAMERA_COUNT = 200;
constexpr int DETAIL = 9;

constexpr char BAKED_PATH[] = "bench-bake.vcb";

typedef struct baked_query_runner {
    vc_query *query;
    vc_observer observers[CAMERA_COUNT];
    uint64_t visible_total;
} baked_query_runner;

static void run_queries(void *state) {
    baked_query_runner *self = state;
    self->visible_total = 0;
    for (int i = 0; i < CAMERA_COUNT; i++) {
        vc_ids visible;
        BENCH_OK(vc_query_run(self->query, &self->observers[i], &visible, &error));
        self->visible_total += visible.count;
    }
}

// Puts the cameras at spawn points, or else at entities that are no occluders.
static void generate_cameras(const vc_level *level, vc_observer *observers) {
    uint64_t random = 1;
    for (int i = 0; i < CAMERA_COUNT; i++) {
        vc_look look = {};
        look.up[level->up == VC_AXIS_Z ? 2 : 1] = 1;
        const vc_level_entity *entity = nullptr;
        while (!level->spawn_count && (!entity || entity->flags))
            entity = &level->entities[rng_below(&random, level->entity_count)];
        for (int k = 0; k < 3; k++) {
            look.eye[k] = entity ? entity->bounds.min[k]
                                 : level->spawns[(uint32_t)i % level->spawn_count].eye[k];
            look.target[k] = look.eye[k] + rng_between(&random, -1, 1) * (1 - 0.8 * look.up[k]);
        }
        BENCH_OK(vc_observer_look(&observers[i], &look, &error));
    }
}

static void time_queries(const vc_level *baked) {
    static const char *const chains[] = {"portal", "bsp", "octree"};
    baked_query_runner *runners = bench_allocate(3, sizeof *runners);
    vc_stage *stages[3];
    bench_case cases[3];
    vc_builder builder = vc_builder_level(baked);
    for (int i = 0; i < 3; i++) {
        BENCH_OK(
            vc_stage_build(&builder, &(vc_stage_desc){.chain = chains[i]}, &stages[i], &error));
        BENCH_OK(vc_query_create(stages[i], &runners[i].query, &error));
        generate_cameras(baked, runners[i].observers);
        cases[i] = (bench_case){run_queries, &runners[i], 0};
    }
    bench_run_interleaved(cases, 3, 5, false);
    for (int i = 0; i < 2; i++) {
        bench_print_ratio(chains[i], cases[i].nanoseconds / CAMERA_COUNT, "octree",
                          cases[2].nanoseconds / CAMERA_COUNT, 0);
        bench_print_value("  entities kept",
                          100.0 * (double)runners[i].visible_total /
                              (double)runners[2].visible_total,
                          "% of the octree's");
    }
    for (int i = 0; i < 3; i++) {
        vc_query_destroy(runners[i].query);
        vc_stage_destroy(stages[i]);
    }
    free(runners);
}

static void load_baked_file(void *) {
    vc_level *level = nullptr;

    BENCH_OK(vc_level_load(&(vc_level_desc){.path = BAKED_PATH}, &level, &error));
    vc_level_destroy(level);
}

static bool record_pvs_start(void *user, const vc_bake_progress *progress) {
    uint64_t *start_time = user;
    if (!*start_time && progress->step[0] == 'P') *start_time = vci_get_time_ns();
    return true;
}

static void measure_bake(const char *name, const vc_level *level, vc_pool *pool) {
    uint32_t triangles = 0;
    for (uint32_t i = 0; i < level->entity_count; i++)
        triangles += level->entities[i].triangle_count;
    char title[128] = "";
    vci_append_format(title, sizeof title, "%s, %u triangles", name, triangles);
    bench_print_section(title);
    uint64_t start_time = vci_get_time_ns(), pvs_start_time = 0;
    vc_bake_desc desc = {
        .jobs = vc_pool_jobs(pool), .progress = record_pvs_start, .user = &pvs_start_time};
    vc_level *baked = nullptr;
    BENCH_OK(vc_level_bake(level, &desc, &baked, &error));
    bench_print_time("whole bake, all cores", (double)(vci_get_time_ns() - start_time));
    if (pvs_start_time)
        bench_print_time("  cells and portals", (double)(pvs_start_time - start_time));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    bench_print_value("  peak memory so far", (double)usage.ru_maxrss / 1024, "MiB");
    bench_print_value("  cells", ((const vc_bsp *)vc_level_find(baked, VC_DATA_BSP))->leaf_count,
                      "");
    if (vc_level_save(baked, BAKED_PATH, nullptr) == VC_OK) {
        bench_case load_case = {load_baked_file, nullptr, 0};
        bench_run_interleaved(&load_case, 1, 3, false);
        bench_print_time("loading the .vcb", load_case.nanoseconds);
        remove(BAKED_PATH);
    }
    time_queries(baked);
    vc_level_destroy(baked);
}

static void measure_building(uint32_t side, vc_pool *pool) {
    test_building rooms = {.random = 1};
    add_room_grid(&rooms, (room_grid_desc){side, DETAIL, .doorway_probability = 0.6,
                                           .flaw_probability = 0.002});
    measure_bake("a building", &rooms.level, pool);
    free_building(&rooms);
}

static void measure_map(const char *name, const char *directory, vc_pool *pool) {
    vc_level *map = nullptr;
    BENCH_OK(vc_level_load(&(vc_level_desc){.path = name, .data_folder = directory}, &map, &error));
    vc_level triangles_only = *map;
    triangles_only.data_count = 0;
    measure_bake(name, &triangles_only, pool);
    vc_level_destroy(map);
}

int main(int argc, char **argv) {
    vc_pool *pool = nullptr;
    BENCH_OK(vc_pool_create(0, nullptr, &pool, &error));
    const char *maps = getenv("VISCELL_MAPS");
    if (argc < 2 && maps) {
        measure_map("maps/oa_dm1.bsp", maps, pool);
        measure_map("maps/kaos2.bsp", maps, pool);
    }
    measure_building(argc > 1 ? (uint32_t)strtoul(argv[1], nullptr, 10) : 5, pool);
    vc_pool_destroy(pool);
    return 0;
}
