/* Occlusion culling in the generated city, from street level. An argument is another chain. */
#include "levels/city/city.h"
#include "bench/camera_path.h"
#include "bench/harness.h"
#include "common/base/clock.h"

#include <stdcountof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int ROUND_COUNT = 3;
constexpr int FRAME_COUNT = 256;

/* A Stage with the chain, or with `octree` beside it. */
typedef struct city_runner city_runner;
struct city_runner {
    const vc_level *level;
    uint32_t building_count;
    vc_stage *stage;
    vc_query *query;
    const vc_observer *observers;
    void (*edit)(const city_runner *runner,
                 uint32_t frame);             /* NULL, or what comes before each query */
    uint32_t frame_count, edit_count;         // `edit_count` entities change in each frame.
    double visible_total, times[FRAME_COUNT]; /* each frame's fastest */
};

static void lower_entity(const city_runner *runner, uint32_t id, uint32_t frame) {
    float transform[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    if (runner->level->entities[id].transform)
        memcpy(transform, runner->level->entities[id].transform, sizeof transform);
    transform[13] -= 0.01F * (float)(frame % 16); /* into the ground */
    BENCH_OK(vc_entity_move(runner->stage, vc_stage_entity(runner->stage, id), transform, &error));
}

static void move_buildings(const city_runner *runner, uint32_t frame) {
    for (uint32_t i = 0; i < runner->edit_count; i++)
        lower_entity(runner, i * (runner->building_count / runner->edit_count), frame);
}

static void move_props(const city_runner *runner, uint32_t frame) {
    for (uint32_t i = 1; i <= runner->edit_count; i++)
        lower_entity(runner, runner->building_count + i, frame);
}

// Removes buildings and adds others at the same transforms, as streaming does.
static void replace_buildings(const city_runner *runner, uint32_t frame) {
    for (uint32_t i = 0; i < runner->edit_count; i++) {
        vc_entity old = vc_stage_entity(runner->stage,
                                        (frame * runner->edit_count + i) % runner->building_count);
        vc_entity_info info;
        BENCH_OK(vc_entity_describe(runner->stage, old, &info, &error));
        vc_entity_desc desc = {.transform = info.transform, .flags = info.flags};
        desc.model = vc_model_retain(info.model);
        BENCH_OK(vc_entity_remove(runner->stage, old, &error));
        BENCH_OK(vc_entity_add(runner->stage, &desc, nullptr, &error));
        vc_model_release(desc.model);
    }
}

static void run_frames(void *state) {
    city_runner *runner = state;
    runner->visible_total = 0;
    for (uint32_t frame = 0; frame < runner->frame_count; frame++) {
        uint64_t start = vci_get_time_ns();
        if (runner->edit) runner->edit(runner, frame);
        vc_ids visible;
        BENCH_OK(vc_stage_commit(runner->stage, &error));
        BENCH_OK(vc_query_run(runner->query, &runner->observers[frame], &visible, &error));
        runner->times[frame] = fmin(runner->times[frame], (double)(vci_get_time_ns() - start));
        runner->visible_total += visible.count;
    }
}

/* `parameters` gives the observers, the edit and their counts. */
static void measure_pair(city_runner runners[2], const char *label, const city_runner *parameters) {
    for (city_runner *runner = runners; runner < runners + 2; runner++) {
        runner->observers = parameters->observers;
        runner->edit = parameters->edit;
        runner->edit_count = parameters->edit_count;
        runner->frame_count = parameters->edit ? FRAME_COUNT / 4 : FRAME_COUNT;
        for (uint32_t i = 0; i < FRAME_COUNT; i++) runner->times[i] = HUGE_VAL;
    }
    bench_case cases[2] = {{run_frames, &runners[0], 0}, {run_frames, &runners[1], 0}};
    bench_run_interleaved(cases, 2, ROUND_COUNT, false);
    double frame_count = runners->frame_count, slowest = 0;
    bench_print_ratio(label, cases[0].nanoseconds / frame_count, "octree",
                      cases[1].nanoseconds / frame_count, 0);
    for (uint32_t i = 0; i < runners->frame_count; i++) slowest = fmax(slowest, runners->times[i]);
    bench_print_time("  the slowest", slowest);
    bench_print_value("  it keeps, of what octree does",
                      100 * runners[0].visible_total / runners[1].visible_total, "%");
}

static bool is_street(const void *, dvec3 point) {
    return city_is_street((float)point.x, (float)point.z);
}

static void explain_entities(void *state) {
    const city_runner *runner = state;
    for (uint32_t i = 0; i < FRAME_COUNT; i++) {
        vc_explanation explanation;
        BENCH_OK(vc_query_explain(runner->query, &runner->observers[i],
                                  i * 389 % runner->level->entity_count, &explanation, &error));
    }
}

static void measure_observers(city_runner runners[2], const vc_observer *cameras,
                              vc_observer *others) {
    const vc_spawn *spawns = runners->level->spawns;
    measure_pair(runners, "a query", &(city_runner){.observers = cameras});
    if (runners->building_count != CITY_BUILDINGS) return;
    bench_case explain_case = {explain_entities, runners, 0};
    bench_run_interleaved(&explain_case, 1, ROUND_COUNT, false);
    bench_print_time("explain", explain_case.nanoseconds / FRAME_COUNT);
    bench_generate_path(
        &(bench_camera_path){bench_make_spawn_look(spawns), 0.5, is_street, nullptr, 1}, others,
        FRAME_COUNT);
    measure_pair(runners, "a query on a smooth path", &(city_runner){.observers = others});
    for (uint32_t i = 0; i < FRAME_COUNT; i++)
        BENCH_OK(vc_observer_point_light(&others[i], spawns[i].eye, 40, &error));
    measure_pair(runners, "a point light that reaches 40 m", &(city_runner){.observers = others});
}

static void measure_edits(city_runner runners[2], const vc_observer *cameras) {
    uint32_t building_count = runners->building_count;
    const struct {
        const char *label;
        void (*edit)(const city_runner *runner, uint32_t frame);
        uint32_t edit_count;
    } scenarios[] = {
        {"a frame: as many props move as there are buildings", move_props, building_count},
        {"a frame: 1% of the buildings move", move_buildings, building_count / 100},
        {"a frame: 2% of the buildings are replaced", replace_buildings, building_count / 50},
        {"a frame: every building moves", move_buildings, building_count}};
    for (size_t i = 0; i < countof(scenarios); i++)
        measure_pair(runners, scenarios[i].label,
                     &(city_runner){.observers = cameras,
                                    .edit = scenarios[i].edit,
                                    .edit_count = scenarios[i].edit_count});
}

typedef struct chain_swap {
    const city_runner *target;
    const char *chain;
} chain_swap;

static void swap_and_query(void *state) {
    const chain_swap *request = state;
    vc_ids visible;
    BENCH_OK(vc_stage_set_chain(request->target->stage, request->chain, &error));
    BENCH_OK(vc_query_run(request->target->query, request->target->observers, &visible, &error));
}

// Returns a height field from 0 to `side` on x and z.
static vc_model *make_hills(uint32_t side) {
    static const uint32_t corners[6][2] = {{0, 0}, {0, 1}, {1, 1}, {0, 0}, {1, 1}, {1, 0}};
    float *triangles = bench_allocate((size_t)side * side, 18 * sizeof(float)), *out = triangles;
    for (uint32_t square = 0; square < side * side; square++)
        for (int i = 0; i < 6; i++, out += 3) {
            uint32_t x = square % side + corners[i][0], z = square / side + corners[i][1];
            out[0] = (float)x;
            out[1] = 8 * sinf(out[0] / 17) * sinf((float)z / 23) - 8;
            out[2] = (float)z;
        }
    vc_model *model;
    vc_model_desc desc = {.triangles = triangles, .triangle_count = 2 * side * side};
    BENCH_OK(vc_model_create(&desc, &model, &error));
    free(triangles);
    return model;
}

static void move_last(const city_runner *runner, uint32_t frame) {
    float transform[16] = {4, [5] = 1, [10] = 4, [13] = 0.01F * (float)(frame % 16), [15] = 1};
    vc_entity last = vc_stage_entity(runner->stage, vc_stage_id_limit(runner->stage) - 1);
    BENCH_OK(vc_entity_move(runner->stage, last, transform, &error));
}

static void measure_large_entities(city_runner runners[2], const vc_observer *cameras) {
    for (city_runner *runner = runners; runner < runners + 2; runner++)
        for (uint32_t i = 0; i < runner->building_count; i++) {
            uint32_t id = runner->level->entity_count - 1 - i;
            vc_box long_box = runner->level->entities[id].bounds;
            long_box.max[i % 2 ? 0 : 2] += 300;
            BENCH_OK(vc_entity_set_bounds(runner->stage, vc_stage_entity(runner->stage, id),
                                          &long_box, &error));
        }
    measure_pair(runners, "a query, with 5,000 props drawn out to 300 m",
                 &(city_runner){.observers = cameras});
    vc_entity_desc hills = {.model = make_hills(500), .flags = VC_ENTITY_OCCLUDER};
    for (int i = 0; i < 2; i++) BENCH_OK(vc_entity_add(runners[i].stage, &hills, nullptr, &error));
    vc_model_release(hills.model);
    uint64_t start = vci_get_time_ns();
    move_last(runners, 0);
    BENCH_OK(vc_stage_commit(runners->stage, &error));
    bench_print_time("adding an occluder of 500,000 triangles",
                     (double)(vci_get_time_ns() - start));
    measure_pair(runners, "a frame: it moves",
                 &(city_runner){.observers = cameras, .edit = move_last});
}

static void measure_city(uint32_t building_count, const char *chain) {
    memory_arena arena = {};
    const vc_level *level = city_create(building_count, &arena);
    if (!level || level->spawn_count < FRAME_COUNT) bench_die("there is no city");
    char title[128];
    (void)snprintf(title, sizeof title, "A city of %u entities and %u buildings, from %u streets",
                   level->entity_count, building_count, FRAME_COUNT);
    bench_print_section(title);
    vc_observer *cameras = bench_allocate(2 * (size_t)FRAME_COUNT, sizeof *cameras);
    for (uint32_t i = 0; i < FRAME_COUNT; i++) {
        vc_look look = bench_make_spawn_look(&level->spawns[i]);
        BENCH_OK(vc_observer_look(&cameras[i], &look, &error));
    }
    vc_builder builder = vc_builder_level(level);
    city_runner runners[2];
    for (city_runner *runner = runners; runner < runners + 2; runner++) {
        *runner =
            (city_runner){.level = level, .building_count = building_count, .observers = cameras};
        BENCH_OK(
            vc_stage_build(&builder, &(vc_stage_desc){.chain = "octree"}, &runner->stage, &error));
        BENCH_OK(vc_query_create(runner->stage, &runner->query, &error));
    }
    bench_case swap_case = {swap_and_query, &(chain_swap){runners, chain}, 0};
    bench_run_interleaved(&swap_case, 1, 2, false);
    bench_print_time("swapping to the chain, and its first query", swap_case.nanoseconds);
    measure_observers(runners, cameras, cameras + FRAME_COUNT);
    measure_edits(runners, cameras);
    if (building_count == CITY_BUILDINGS) measure_large_entities(runners, cameras);
    for (int i = 0; i < 2; i++) {
        vc_query_destroy(runners[i].query);
        vc_stage_destroy(runners[i].stage);
    }
    free(cameras);
    vci_arena_free(&arena);
}

int main(int argc, char **argv) {
    const char *chain = argc > 1 ? argv[1] : "occlusion";
    measure_city(CITY_BUILDINGS, chain);
    measure_city(10 * CITY_BUILDINGS, chain);
    return 0;
}
