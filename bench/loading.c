/* From a file to the first query result: every map, and Stages that were recorded as level files.
 */
#include "bench/harness.h"
#include "common/base/random.h"

#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>
#include <viscell/replay.h>

constexpr int ROUND_COUNT = 3;
constexpr int MAX_MAP_COUNT = 1024;
constexpr int SOUP_ENTITY_COUNT = 10000;
constexpr int TRIANGLES_PER_ENTITY = 10;
constexpr int BOX_COUNT = 50000;

static void load_and_query(void *state) {
    vc_level *level = nullptr;
    vc_stage *stage = nullptr;
    vc_query *query = nullptr;
    BENCH_OK(vc_level_load(state, &level, &error));
    vc_builder builder = vc_builder_level(level);
    BENCH_OK(vc_stage_build(&builder, nullptr, &stage, &error));
    vc_look look = {.up = {0, 0, 1}, .target = {1}};
    for (int k = 0; k < 3 && level->spawn_count; k++) {
        look.eye[k] = level->spawns->eye[k];
        look.target[k] = look.eye[k] + level->spawns->forward[k];
    }
    vc_observer observer;
    vc_ids visible;
    BENCH_OK(vc_observer_look(&observer, &look, &error));
    BENCH_OK(vc_query_create(stage, &query, &error));
    BENCH_OK(vc_query_run(query, &observer, &visible, &error));
    vc_query_destroy(query);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

static void ignore_bytes(void *, const void *, size_t) {}

static void unpack_file(void *state) {
    BENCH_OK(vc_level_read_file(state, ignore_bytes, nullptr, &error));
}

typedef struct map_times {
    const char *directory;
    double times[MAX_MAP_COUNT], slowest, slowest_unpack_time;
    uint32_t count;
    char slowest_name[128];
} map_times;

static void time_map(void *user, const char *name) {
    map_times *maps = user;
    vc_level_desc desc = {name, .data_folder = maps->directory};
    bench_case cases[2] = {{load_and_query, .state = &desc}, {unpack_file, .state = &desc}};
    bench_run_interleaved(cases, 2, ROUND_COUNT, false);
    if (maps->count < MAX_MAP_COUNT) maps->times[maps->count++] = cases[0].nanoseconds;
    if (cases[0].nanoseconds < maps->slowest) return;
    maps->slowest = cases[0].nanoseconds;
    maps->slowest_unpack_time = cases[1].nanoseconds;
    snprintf(maps->slowest_name, sizeof maps->slowest_name, "slowest: %s", name);
}

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void time_maps(const char *directory) {
    static map_times maps;
    maps.directory = directory;
    BENCH_OK(
        vc_level_list_maps(&(vc_level_desc){.data_folder = directory}, time_map, &maps, &error));
    if (!maps.count) return;
    qsort(maps.times, maps.count, sizeof *maps.times, compare_doubles);
    bench_print_time("median map", maps.times[maps.count / 2]);
    bench_print_ratio(maps.slowest_name, maps.slowest, "only unpacking it",
                      maps.slowest_unpack_time, 0);
}

static void parse_json(void *state) {
    json_t *root = json_load_file(((vc_level_desc *)state)->path, 0, nullptr);
    if (!root) bench_die("Jansson cannot read the level file");
    json_decref(root);
}

typedef struct recording {
    vc_stage *stage;
    const char *path;
} recording;

static void record_stage(void *state) {
    const recording *recorded = state;
    FILE *file = fopen(recorded->path, "w");
    if (!file) bench_die("cannot write a level file in the working directory");
    BENCH_OK(vc_stage_record(recorded->stage, nullptr, 0, file, nullptr, &error));
    fclose(file);
}

static void time_recording(const char *label, const vc_level_entity *entities, uint32_t count) {
    char path[] = "frame-XXXXXX.json", full_label[64];
    close(mkstemps(path, sizeof ".json" - 1));
    recording recorded = {.path = path};
    vc_builder builder = vc_builder_level(
        &(vc_level){.chain = "octree", .entities = entities, .entity_count = count});
    BENCH_OK(vc_stage_build(&builder, nullptr, &recorded.stage, &error));
    vc_level_desc desc = {.path = path};
    bench_case cases[3] = {{record_stage, .state = &recorded},
                           {load_and_query, .state = &desc},
                           {parse_json, .state = &desc}};
    bench_run_interleaved(cases, 3, ROUND_COUNT, false);
    snprintf(full_label, sizeof full_label, "recording %s", label);
    bench_print_time(full_label, cases[0].nanoseconds);
    bench_print_ratio("loading that", cases[1].nanoseconds, "only parsing", cases[2].nanoseconds,
                      0);
    vc_stage_destroy(recorded.stage);
    unlink(path);
}

static void time_boxes() {
    float (*transforms)[16] = bench_allocate(BOX_COUNT, sizeof *transforms);
    vc_level_entity *entities = bench_allocate(BOX_COUNT, sizeof *entities);
    uint64_t seed = 1;
    for (size_t id = 0; id < BOX_COUNT; id++) {
        for (int k = 0; k < 4; k++) transforms[id][5 * k] = 1;
        for (int k = 0; k < 3; k++) transforms[id][12 + k] = rng_between(&seed, -1000, 1000);
        entities[id] = (vc_level_entity){.bounds.max = {1, 2, 0.3F}, .transform = transforms[id]};
    }
    time_recording("50,000 boxes with transforms", entities, BOX_COUNT);
    free(transforms);
    free(entities);
}

static void time_soup() {
    size_t coordinate_count = (size_t)SOUP_ENTITY_COUNT * TRIANGLES_PER_ENTITY * 9;
    float *triangles = bench_allocate(coordinate_count, sizeof *triangles);
    vc_level_entity *entities = bench_allocate(SOUP_ENTITY_COUNT, sizeof *entities);
    uint64_t seed = 1;
    for (size_t i = 0; i < coordinate_count; i++) triangles[i] = rng_between(&seed, -1000, 1000);
    for (size_t id = 0; id < SOUP_ENTITY_COUNT; id++)
        entities[id] = (vc_level_entity){.triangles = triangles + id * TRIANGLES_PER_ENTITY * 9,
                                         .triangle_count = TRIANGLES_PER_ENTITY};
    time_recording("100,000 triangles", entities, SOUP_ENTITY_COUNT);
    free(triangles);
    free(entities);
}

int main() {
    bench_print_section("Loading a level, building its Stage and answering one query");
    const char *directory = getenv("VISCELL_MAPS");
    if (directory && *directory) time_maps(directory);
    time_soup();
    time_boxes();
    return 0;
}
