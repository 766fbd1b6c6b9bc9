/* The calls that the other benchmarks leave out: each kind of query beside a plain one, and each
   kind of edit with its commit. */
#include "bench/box_scene.h"
#include "bench/camera_path.h"
#include "common/base/random.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int CAMERA_COUNT = 300;
constexpr int LIGHT_INTERVAL = 100;
constexpr int EDIT_COUNT = 50000;
constexpr int BATCH_SIZE = 1000;
constexpr int ID_STRIDE = 7919;

typedef struct calls_benchmark {
    bench_box_scene scene;
    vc_stage *stage;
    vc_query *query;
    vc_observer observers[CAMERA_COUNT][2];
    uint32_t eye_count, next_id;
    uint32_t edits_per_commit;
    void (*edit)(struct calls_benchmark *, vc_entity, vc_box);
} calls_benchmark;

static void run_queries(void *state) {
    calls_benchmark *bench = state;
    for (uint32_t i = 0; i < CAMERA_COUNT; i++)
        if (bench->eye_count == 1)
            BENCH_OK(vc_query_run(bench->query, bench->observers[i], &(vc_ids){}, &error));
        else
            BENCH_OK(vc_query_run_any(bench->query, bench->observers[i], bench->eye_count,
                                      &(vc_ids){}, &error));
}

static double measure_call(void (*run)(void *), calls_benchmark *bench, uint32_t call_count) {
    bench_case test_case = {run, bench, 0};
    bench_run_interleaved(&test_case, 1, 5, false);
    return test_case.nanoseconds / call_count;
}

static const char *format_label(const calls_benchmark *bench, const char *name) {
    static char text[64];
    snprintf(text, sizeof text, "%u: %s", bench->scene.count, name);
    return text;
}

// Measures the scene's cameras, each with a second eye slightly to its side.
static double measure_cameras(calls_benchmark *bench, uint32_t eye_count, uint32_t layers,
                              uint32_t kinds) {
    for (uint32_t i = 0; i < CAMERA_COUNT; i++) {
        vc_observer *pair = bench->observers[i];
        pair[0] = bench->scene.cameras[i];
        pair[0].layers = layers;
        pair[0].kinds = kinds;
        pair[1] = pair[0];
        for (uint32_t p = 0; p < pair[1].volume.plane_count; p++)
            pair[1].volume.planes[p][3] += 0.06F * pair[1].volume.planes[p][0];
    }
    bench->eye_count = eye_count;
    return measure_call(run_queries, bench, CAMERA_COUNT);
}

static bool is_in_scene(const void *user, dvec3 point) {
    const bench_box_scene *scene = user;
    return fmax(fabs(point.x), fabs(point.z)) < (double)scene->size;
}

static void report_queries(calls_benchmark *bench) {
    double plain = measure_cameras(bench, 1, 0, 0);
    bench_print_ratio(format_label(bench, "one layer of two"), measure_cameras(bench, 1, 2, 0),
                      "plain query", plain, 0);
    bench_print_ratio(format_label(bench, "models alone"),
                      measure_cameras(bench, 1, 0, VC_KIND_MODEL), "plain query", plain, 0);
    bench_print_ratio(format_label(bench, "lights alone"),
                      measure_cameras(bench, 1, 0, VC_KIND_LIGHT), "plain query", plain, 0);
    bench_print_ratio(format_label(bench, "two eyes"), measure_cameras(bench, 2, 0, 0),
                      "plain query", plain, 0);

    vc_observer path[CAMERA_COUNT];
    bench_generate_path(
        &(bench_camera_path){{.target = {1, 0, 0}, .up = {0, 1, 0}, .z_far = bench->scene.size},
                             0.1,
                             is_in_scene,
                             &bench->scene,
                             1},
        path, CAMERA_COUNT);
    bench->eye_count = 1;
    for (uint32_t i = 0; i < CAMERA_COUNT; i++) bench->observers[i][0] = path[i];
    bench_print_time(format_label(bench, "a camera on a smooth path"),
                     measure_call(run_queries, bench, CAMERA_COUNT));
    for (uint32_t i = 0; i < CAMERA_COUNT; i++)
        BENCH_OK(vc_observer_sphere(bench->observers[i], bench->scene.boxes[i].min, 15, &error));
    bench_print_time(format_label(bench, "a sphere that holds about 20"),
                     measure_call(run_queries, bench, CAMERA_COUNT));
}

static void move_entity(calls_benchmark *bench, vc_entity entity, vc_box box) {
    box.max[0] += rng_between(&bench->scene.seed, 0, 1);
    BENCH_OK(vc_entity_set_bounds(bench->stage, entity, &box, &error));
}

static void toggle_entity(calls_benchmark *bench, vc_entity entity, vc_box) {
    BENCH_OK(vc_entity_show(bench->stage, entity, rng_below(&bench->scene.seed, 2), &error));
}

/* The new one is elsewhere, and gets the old one's id. */
static void replace_entity(calls_benchmark *bench, vc_entity entity, vc_box box) {
    float shift =
        rng_between(&bench->scene.seed, -bench->scene.size, bench->scene.size) - box.min[0];
    box.min[0] += shift;
    box.max[0] += shift;
    BENCH_OK(vc_entity_remove(bench->stage, entity, &error));
    BENCH_OK(vc_entity_add(bench->stage, &(vc_entity_desc){.bounds = box}, nullptr, &error));
}

// Edits entities that are far apart in memory, and none twice in a short time.
static void run_edits(void *state) {
    calls_benchmark *bench = state;
    for (uint32_t i = 1; i <= EDIT_COUNT; i++) {
        bench->next_id = (bench->next_id + ID_STRIDE) % bench->scene.count;
        __builtin_prefetch(
            &bench->scene.boxes[(bench->next_id + 8 * ID_STRIDE) % bench->scene.count]);
        bench->edit(bench, vc_stage_entity(bench->stage, bench->next_id),
                    bench->scene.boxes[bench->next_id]);
        if (i % bench->edits_per_commit == 0) BENCH_OK(vc_stage_commit(bench->stage, &error));
    }
}

static void report_edit(calls_benchmark *bench, const char *name,
                        void (*edit_entity)(calls_benchmark *, vc_entity, vc_box),
                        uint32_t edits_per_commit) {
    bench->edit = edit_entity;
    bench->edits_per_commit = edits_per_commit;
    bench_print_time(format_label(bench, name), measure_call(run_edits, bench, EDIT_COUNT));
}

static void report_entity_count(uint32_t count) {
    calls_benchmark *bench = bench_allocate(1, sizeof *bench);
    bench->scene = bench_create_box_scene(BENCH_UNIFORM, count, CAMERA_COUNT);
    bench->stage =
        bench_create_stage(&bench->scene, &(vc_stage_desc){.chain = "octree"}, false, nullptr);
    for (uint32_t id = 0; id < count; id++) {
        BENCH_OK(vc_entity_set_layers(bench->stage, vc_stage_entity(bench->stage, id),
                                      1 + rng_below(&bench->scene.seed, 2), &error));
        float transform[16];
        bench_split_box(&bench->scene.boxes[id], transform);
        if (id % LIGHT_INTERVAL == 0)
            BENCH_OK(vc_entity_add(
                bench->stage,
                &(vc_entity_desc){.light = &(vc_light){.range = 10}, .transform = transform},
                nullptr, &error));
    }
    BENCH_OK(vc_stage_commit(bench->stage, &error));
    BENCH_OK(vc_query_create(bench->stage, &bench->query, &error));
    report_queries(bench);
    report_edit(bench, "a move and its commit", move_entity, 1);
    report_edit(bench, "a move, 1,000 to a commit", move_entity, BATCH_SIZE);
    report_edit(bench, "removing and adding one, likewise", replace_entity, BATCH_SIZE);
    report_edit(bench, "hiding or showing one, likewise", toggle_entity, BATCH_SIZE);
    vc_query_destroy(bench->query);
    vc_stage_destroy(bench->stage);
    bench_free_box_scene(&bench->scene);
    free(bench);
}

int main(int argc, char **argv) {
    bench_print_section("Other queries and edits, with the octree (entities)");
    if (argc == 2) report_entity_count((uint32_t)strtoul(argv[1], nullptr, 10));
    for (uint32_t count = 10000; argc < 2 && count <= 1000000; count *= 100)
        report_entity_count(count);
    return 0;
}
