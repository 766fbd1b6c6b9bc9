/* Inserting, removing, swapping the scheme, memory, and queries after a long drift. */
#include "bench/box_scene.h"
#include "bench/dbvt.h"
#include "common/base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const vc_stage_desc octree = {.chain = "octree"};

typedef struct edits_benchmark {
    bench_box_scene scene;
    vc_stage *stage;
    vc_query *query;
    bench_dbvt *dbvt;
} edits_benchmark;

static void destroy_benchmark(edits_benchmark *bench) {
    vc_query_destroy(bench->query);
    vc_stage_destroy(bench->stage);
    bench_free_box_scene(&bench->scene);
}

static void insert_batches(void *state) {
    vc_stage_destroy(
        bench_create_stage(&((edits_benchmark *)state)->scene, &octree, false, nullptr));
}

static void insert_singly(void *state) {
    const bench_box_scene *scene = &((edits_benchmark *)state)->scene;
    vc_stage *stage = nullptr;
    BENCH_OK(vc_stage_create(&octree, &stage, &error));
    for (uint32_t i = 0; i < scene->count; i++)
        BENCH_OK(
            vc_entity_add(stage, &(vc_entity_desc){.bounds = scene->boxes[i]}, nullptr, &error));
    BENCH_OK(vc_stage_commit(stage, &error));
    vc_stage_destroy(stage);
}

static void insert_dbvt(void *state) {
    edits_benchmark *bench = state;
    bench->dbvt = bench_dbvt_create(bench->scene.boxes, bench->scene.count);
}

static void swap_scheme(void *state) {
    BENCH_OK(vc_stage_set_chain(((edits_benchmark *)state)->stage, "octree", &error));
}

// Removes a hundredth of the entities in each commit.
static void remove_all(void *state) {
    edits_benchmark *bench = state;
    for (uint32_t id = 0; id < bench->scene.count; id++) {
        BENCH_OK(vc_entity_remove(bench->stage, vc_stage_entity(bench->stage, id), &error));
        if ((id + 1) % (bench->scene.count / 100) == 0)
            BENCH_OK(vc_stage_commit(bench->stage, &error));
    }
}

static void remove_dbvt(void *state) {
    edits_benchmark *bench = state;
    for (uint32_t id = 0; id < bench->scene.count; id++) bench_dbvt_remove(bench->dbvt, id);
}

static void run_queries(void *state) {
    edits_benchmark *bench = state;
    vc_ids visible;
    for (uint32_t i = 0; i < bench->scene.camera_count; i++)
        BENCH_OK(vc_query_run(bench->query, &bench->scene.cameras[i], &visible, &error));
}

static void report_edits(uint32_t count) {
    edits_benchmark bench = {.scene = bench_create_box_scene(BENCH_UNIFORM, count, 100)};
    bench_case cases[] = {{insert_batches, &bench, 0}, {insert_singly, &bench, 0},
                          {insert_dbvt, &bench, 0},    {swap_scheme, &bench, 0},
                          {run_queries, &bench, 0},    {remove_all, &bench, 0}};
    uint32_t round_count = count > 1000000 ? 1 : 3;
    char label[64];
    bench_run_interleaved(cases, 2, round_count, false);
    if (count <= 1000000) bench_run_interleaved(cases + 2, 1, 1, false);
    for (int i = 0; i < 2; i++) {
        snprintf(label, sizeof label, "insert %u %s", count, i ? "one by one" : "in batches");
        if (count > 1000000) bench_print_time(label, cases[i].nanoseconds);
        else
            bench_print_ratio(label, cases[i].nanoseconds, "btDbvt", cases[2].nanoseconds,
                              count == 1000000 ? 8 : 0);
    }
    bench.stage = bench_create_stage(&bench.scene, &octree, false, nullptr);
    BENCH_OK(vc_query_create(bench.stage, &bench.query, &error));
    bench_run_interleaved(cases + 3, 2, round_count, false);
    bench_run_interleaved(cases + 5, 1, 1, false);
    static const char *const names[] = {"swap the scheme of", "query"};
    for (int i = 0; i < 2; i++) {
        snprintf(label, sizeof label, "%s %u", names[i], count);
        bench_print_time(label, cases[3 + i].nanoseconds / (i == 1 ? bench.scene.camera_count : 1));
    }
    snprintf(label, sizeof label, "remove %u", count);
    if (bench.dbvt) {
        bench_case baseline = {remove_dbvt, &bench, 0};
        bench_run_interleaved(&baseline, 1, 1, false);
        bench_dbvt_destroy(bench.dbvt);
        bench_print_ratio(label, cases[5].nanoseconds, "btDbvt", baseline.nanoseconds, 0);
    } else bench_print_time(label, cases[5].nanoseconds);
    destroy_benchmark(&bench);
}

static void *resize_counted(void *user, void *memory, size_t old_size, size_t size) {
    *(size_t *)user += size - old_size;
    if (size) return realloc(memory, size);
    free(memory);
    return nullptr;
}

// Moves one entity in `mover_stride` at a constant velocity of its own, wrapping around the scene,
// and runs `cameras` queries in each frame.
static void simulate_drift(edits_benchmark *bench, uint32_t frame_count, uint32_t mover_stride,
                           uint32_t cameras) {
    uint32_t count = bench->scene.count, mover_count = count / mover_stride;
    vc_entity *entities = bench_allocate(mover_count, sizeof *entities);
    float (*transforms)[16] = bench_allocate(mover_count, sizeof *transforms),
          size = bench->scene.size;
    for (uint32_t frame = 0; frame < frame_count; frame++) {
        for (uint32_t i = 0; i < mover_count; i++) {
            uint32_t id = i * mover_stride;
            uint64_t seed = id;
            entities[i] = vc_stage_entity(bench->stage, id);
            bench_split_box(&bench->scene.boxes[id], transforms[i]);
            for (int k = 0; k < 3; k++) {
                float coordinate =
                    transforms[i][12 + k] + rng_between(&seed, -0.15F, 0.15F) * (float)frame;
                transforms[i][12 + k] =
                    coordinate - 2 * size * floorf((coordinate + size) / (2 * size));
            }
        }
        vc_ids visible;
        BENCH_OK(vc_entity_move_many(bench->stage, entities, transforms[0], mover_count, &error));
        BENCH_OK(vc_stage_commit(bench->stage, &error));
        for (uint32_t i = 0; i < cameras; i++)
            BENCH_OK(vc_query_run(
                bench->query,
                &bench->scene.cameras[(cameras * frame + i) % bench->scene.camera_count], &visible,
                &error));
    }
    free(entities);
    free(transforms);
}

/* With the columns for transforms, user values and layers, and one query. */
static void report_memory(uint32_t count) {
    size_t bytes = 0;
    edits_benchmark bench = {.scene = bench_create_box_scene(BENCH_CLUSTERED, count, 8)};
    bench.stage = bench_create_stage(
        &bench.scene, &(vc_stage_desc){.chain = "octree", .allocator = {resize_counted, &bytes}},
        true, nullptr);
    BENCH_OK(vc_entity_set_layers(bench.stage, vc_stage_entity(bench.stage, 0), 3, &error));
    BENCH_OK(vc_entity_set_user(bench.stage, vc_stage_entity(bench.stage, 0), 1, &error));
    BENCH_OK(vc_query_create(bench.stage, &bench.query, &error));
    simulate_drift(&bench, 50, 10, 8);
    char label[64];
    snprintf(label, sizeof label, "memory of %u, after moves", count);
    bench_print_value(label, (double)bytes / count, "bytes an entity (target 160)");
    destroy_benchmark(&bench);
}

// With one camera and a tenth moving, the movers are in the dynamic list when the drift ends.
static void report_drift(uint32_t mover_stride, uint32_t cameras) {
    constexpr int TICK_COUNT = 10 * 60 * 60; /* an hour at 10 Hz */
    edits_benchmark drifted = {.scene = bench_create_box_scene(BENCH_UNIFORM, 20000, 1000)},
                    fresh = drifted;
    drifted.stage = bench_create_stage(&drifted.scene, &octree, true, nullptr);
    BENCH_OK(vc_query_create(drifted.stage, &drifted.query, &error));
    simulate_drift(&drifted, TICK_COUNT, mover_stride, cameras);
    BENCH_OK(vc_stage_create(&octree, &fresh.stage, &error));
    for (uint32_t id = 0; id < drifted.scene.count; id++)
        BENCH_OK(vc_entity_clone(drifted.stage, vc_stage_entity(drifted.stage, id), fresh.stage,
                                 nullptr, &error));
    BENCH_OK(vc_stage_commit(fresh.stage, &error));
    BENCH_OK(vc_query_create(fresh.stage, &fresh.query, &error));
    bench_case cases[] = {{run_queries, &drifted, 0}, {run_queries, &fresh, 0}};
    bench_run_interleaved(cases, 2, 9, false);
    char label[64];
    snprintf(label, sizeof label, "query after an hour's drift, %u%%, cameras: %u",
             100 / mover_stride, cameras);
    bench_print_ratio(label, cases[0].nanoseconds / 1000, "fresh build",
                      cases[1].nanoseconds / 1000, 0.83);
    destroy_benchmark(&drifted);
    fresh.scene = (bench_box_scene){};
    destroy_benchmark(&fresh);
}

/* Ten million removals, additions and jumps, with the scheme swapped after every million. Each
 * measurement is taken just before a swap, when the scheme is at its oldest. */
static void report_soak() {
    constexpr int ENTITY_COUNT = 20000;
    constexpr int EDITS_PER_FRAME = 100;
    constexpr int FRAME_COUNT = 100000;
    constexpr int SWAP_COUNT = 10;
    size_t bytes = 0, first_bytes = 0;
    edits_benchmark bench = {.scene = bench_create_box_scene(BENCH_CLUSTERED, ENTITY_COUNT, 500)};
    bench.stage = bench_create_stage(
        &bench.scene, &(vc_stage_desc){.chain = "octree", .allocator = {resize_counted, &bytes}},
        false, nullptr);
    BENCH_OK(vc_query_create(bench.stage, &bench.query, &error));
    bench_case fresh = {run_queries, &bench, 0}, first = fresh, last = fresh;
    bench_run_interleaved(&fresh, 1, 9, false);
    for (uint32_t frame = 1; frame <= FRAME_COUNT; frame++) {
        for (uint32_t i = 0; i < EDITS_PER_FRAME; i++) {
            vc_entity entity =
                vc_stage_entity(bench.stage, rng_below(&bench.scene.seed, ENTITY_COUNT));
            vc_entity_desc desc = {
                .bounds = bench.scene.boxes[rng_below(&bench.scene.seed, ENTITY_COUNT)]};
            if (i % 3) BENCH_OK(vc_entity_set_bounds(bench.stage, entity, &desc.bounds, &error));
            else {
                BENCH_OK(vc_entity_remove(bench.stage, entity, &error));
                BENCH_OK(vc_entity_add(bench.stage, &desc, nullptr, &error));
            }
        }
        BENCH_OK(vc_stage_commit(bench.stage, &error));
        for (uint32_t i = 0; i < 2; i++)
            BENCH_OK(vc_query_run(bench.query,
                                  &bench.scene.cameras[(2 * frame + i) % bench.scene.camera_count],
                                  &(vc_ids){}, &error));
        if (frame % (FRAME_COUNT / SWAP_COUNT)) continue;
        bench_run_interleaved(first_bytes ? &last : &first, 1, 9, false);
        if (!first_bytes) first_bytes = bytes;
        if (frame < FRAME_COUNT)
            BENCH_OK(vc_stage_set_chain(
                bench.stage, frame / (FRAME_COUNT / SWAP_COUNT) % 3 == 1 ? "quadtree" : "octree",
                &error));
    }
    bench_print_ratio("query after ten million edits", last.nanoseconds / 500, "one million",
                      first.nanoseconds / 500, 0);
    bench_print_ratio("query after ten million edits", last.nanoseconds / 500, "fresh build",
                      fresh.nanoseconds / 500, 0);
    bench_print_value("memory after ten million edits", (double)bytes / (double)first_bytes,
                      "times that after one million");
    destroy_benchmark(&bench);
}

static void report_two_cores() {
    vc_pool *pool = nullptr;
    BENCH_OK(vc_pool_create(2, nullptr, &pool, &error));
    edits_benchmark serial = {.scene = bench_create_box_scene(BENCH_UNIFORM, 10000000, 100)},
                    parallel = serial;
    serial.stage = bench_create_stage(&serial.scene, &octree, false, nullptr);
    parallel.stage = bench_create_stage(
        &serial.scene, &(vc_stage_desc){.chain = "octree", .jobs = vc_pool_jobs(pool)}, false,
        nullptr);
    BENCH_OK(vc_query_create(serial.stage, &serial.query, &error));
    BENCH_OK(vc_query_create(parallel.stage, &parallel.query, &error));
    bench_case cases[] = {{run_queries, &parallel, 0}, {run_queries, &serial, 0}};
    bench_run_interleaved(cases, 2, 5, true);
    bench_print_ratio("query 10000000 on two cores", cases[0].nanoseconds / 100, "one core",
                      cases[1].nanoseconds / 100, 0);
    destroy_benchmark(&serial);
    parallel.scene = (bench_box_scene){};
    destroy_benchmark(&parallel);
    vc_pool_destroy(pool);
}

int main() {
    bench_print_section("Edits and memory, with the octree");
    for (uint32_t count = 1000; count <= 10000000; count *= count < 100000 ? 100 : 10)
        report_edits(count);
    for (uint32_t count = 1000; count <= 1000000; count *= 10) report_memory(count);
    report_drift(10, 8);
    report_drift(100, 1);
    report_drift(10, 1);
    report_drift(10, 0);
    report_soak();
    report_two_cores();
    return 0;
}
