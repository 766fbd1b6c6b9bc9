// Measures streaming, shadow casters, point lights and debug drawing, in the school and in one of
// ten times its size.
#include "bench/world.h"
#include "levels/school/school.h"

#include <stdio.h>
#include <viscell/inspect.h>

constexpr int STEP_COUNT = 40;
constexpr int LARGE_HOUSE_COUNT = 10;
constexpr int ROUND_COUNT = 3;

typedef struct school_benchmark {
    memory_arena arena;
    vc_stage *stage;
    vc_query *query;
    vc_stream *stream;
    vc_links *links;
    vc_entity sun, point_lights[STEP_COUNT];
    vc_observer cameras[STEP_COUNT]; // Down a corridor of the first house.
} school_benchmark;

static void init_fixture(school_benchmark *self, uint32_t houses) {
    const vc_level *level = school_create(houses, &self->arena);
    if (!level) bench_die("out of memory");
    vc_builder builder = vc_builder_level(level);
    BENCH_OK(vc_stage_build(&builder, nullptr, &self->stage, &error));
    BENCH_OK(vc_query_create(self->stage, &self->query, &error));
    BENCH_OK(vc_stream_create(self->stage, nullptr, &self->stream, &error));
    const float light_transform[16] = {1, 0, 0, 0, 0, 0.6F, -0.8F, 0, 0, 0.8F, 0.6F, 0, 0, 0, 0, 1};
    vc_entity_desc sun = {.light = &(vc_light){.type = VC_LIGHT_DIRECTIONAL},
                          .transform = light_transform};
    BENCH_OK(vc_entity_add(self->stage, &sun, &self->sun, &error));
    for (int i = 0; i < STEP_COUNT; i++) {
        vc_look look = {.eye = {7 + i, 1.6, 9}, .target = {8 + i, 1.6, 9}};
        BENCH_OK(vc_observer_look(&self->cameras[i], &look, &error));
    }
}

static void update_stream(void *state) {
    const school_benchmark *self = state;
    for (const vc_observer *camera = self->cameras; camera < self->cameras + STEP_COUNT; camera++) {
        const float position[3] = {(float)camera->eye[0], (float)camera->eye[1],
                                   (float)camera->eye[2]};
        BENCH_OK(vc_stream_update(self->stream, position, &(vc_streaming){}, &error));
    }
}

static void find_casters(void *state) {
    const school_benchmark *self = state;
    for (const vc_observer *camera = self->cameras; camera < self->cameras + STEP_COUNT; camera++) {
        vc_observer casters;
        vc_shadow cascade = {.light = self->sun, .z_far = 40};
        BENCH_OK(vc_observer_casters(&casters, self->stage, &cascade, camera, &error));
        BENCH_OK(vc_query_run(self->query, &casters, &(vc_ids){}, &error));
    }
}

static void ignore_outline(void *, vc_ink, const float *, uint32_t) {}

static void draw_debug(void *state) {
    const school_benchmark *self = state;
    for (const vc_observer *camera = self->cameras; camera < self->cameras + STEP_COUNT; camera++)
        BENCH_OK(
            vc_query_draw(self->query, camera, 0, &(vc_canvas){.outline = ignore_outline}, &error));
}

static void link_lights(void *state) {
    const school_benchmark *self = state;
    BENCH_OK(vc_links_update(self->links, self->point_lights, STEP_COUNT, &error));
}

static void query_lights(void *state) {
    const school_benchmark *self = state;
    for (int i = 0; i < STEP_COUNT; i++) {
        vc_observer observer;
        BENCH_OK(vc_entity_observer(self->stage, self->point_lights[i], &observer, &error));
        BENCH_OK(vc_query_run(self->query, &observer, &(vc_ids){}, &error));
    }
}

static void measure_lights(school_benchmark *self) {
    static const char *const chains[] = {"portal", "occlusion", "portal,occlusion"};
    BENCH_OK(vc_links_create(self->stage, &self->links, &error));
    for (int i = 0; i < STEP_COUNT; i++) {
        const float transform[16] = {1, [5] = 1, [10] = 1, [12] = 7 + (float)i, 2.4F, 9, 1};
        vc_entity_desc point_light = {.light = &(vc_light){.range = 8}, .transform = transform};
        BENCH_OK(vc_entity_add(self->stage, &point_light, &self->point_lights[i], &error));
    }
    for (size_t chain_index = 0; chain_index < countof(chains); chain_index++) {
        BENCH_OK(vc_stage_set_chain(self->stage, chains[chain_index], &error));
        bench_case cases[] = {{link_lights, self, 0}, {query_lights, self, 0}};
        bench_run_interleaved(cases, 2, ROUND_COUNT, false);
        char label[96];
        snprintf(label, sizeof label, "%s, a lamp's links, nothing moves", chains[chain_index]);
        bench_print_ratio(label, cases[0].nanoseconds / STEP_COUNT, "bare query",
                          cases[1].nanoseconds / STEP_COUNT, 0);
    }
    vc_links_destroy(self->links);
}

void bench_run_school() {
    bench_print_section("A step down the school's corridor, with every door open");
    static const char *const chains[] = {"portal", "visgroup"};
    static const struct {
        const char *label;
        void (*run)(void *state);
    } workloads[] = {{"streaming", update_stream},
                     {"a sun's casters", find_casters},
                     {"debug drawing", draw_debug}};
    school_benchmark fixtures[2] = {};
    for (int i = 0; i < 2; i++) init_fixture(&fixtures[i], i ? LARGE_HOUSE_COUNT : 1);
    for (size_t chain_index = 0; chain_index < countof(chains); chain_index++) {
        for (int i = 0; i < 2; i++)
            BENCH_OK(vc_stage_set_chain(fixtures[i].stage, chains[chain_index], &error));
        for (size_t j = 0; j < countof(workloads); j++) {
            bench_case cases[] = {{workloads[j].run, fixtures, 0},
                                  {workloads[j].run, fixtures + 1, 0}};
            bench_run_interleaved(cases, 2, ROUND_COUNT, false);
            char label[96];
            snprintf(label, sizeof label, "%s, %s", chains[chain_index], workloads[j].label);
            bench_print_ratio(label, cases[0].nanoseconds / STEP_COUNT, "ten schools",
                              cases[1].nanoseconds / STEP_COUNT, 0);
        }
    }
    measure_lights(fixtures);
    for (int i = 0; i < 2; i++) {
        vc_stream_destroy(fixtures[i].stream);
        vc_query_destroy(fixtures[i].query);
        vc_stage_destroy(fixtures[i].stage);
        vci_arena_free(&fixtures[i].arena);
    }
}
