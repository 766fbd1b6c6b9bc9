// Measures Views: the cost of each option relative to plain queries, lighting, and eight Views on
// two cores.
#include "bench/world.h"
#include "common/base/memory.h"

#include <stdio.h>

constexpr int ENTITY_COUNT = 100000;
constexpr int VIEW_COUNT = 8;
constexpr int ROUND_COUNT = 7;
// The cameras move slowly during a shot, and jump to other poses between shots.
constexpr int FRAMES_PER_SHOT = 15;
constexpr int SHOT_COUNT = 10;
constexpr int POSE_COUNT = SHOT_COUNT * VIEW_COUNT;

typedef struct views_fixture {
    bench_box_scene field;
    vc_stage *stage;
    vc_query *query;
    vc_renderer *renderer;
    vc_entity cameras[VIEW_COUNT];
    vc_view *views[VIEW_COUNT];
    uint32_t view_count, shot_count, frames_per_shot;
} views_fixture;

static void ignore_batch(void *, const vc_frame *, const vc_batch *) {}

static views_fixture create_fixture(bench_box_scene field, vc_stage_desc stage,
                                    uint32_t point_lights, uint32_t views) {
    views_fixture self = {field, .view_count = views, .shot_count = SHOT_COUNT,
                          .frames_per_shot = FRAMES_PER_SHOT};
    stage.chain = "octree";
    self.stage = bench_create_stage(&field, &stage, false, nullptr);
    float transform[16];
    while (point_lights--) bench_add_point_light(self.stage, &field, 12, transform);
    BENCH_OK(vc_query_create(self.stage, &self.query, &error));
    BENCH_OK(
        vc_renderer_create(&(vc_backend){.draw = ignore_batch}, nullptr, &self.renderer, &error));
    for (uint32_t i = 0; i < views; i++) {
        self.cameras[i] = bench_add_camera(self.stage, field.cameras);
        vc_view_desc desc = {.stage = self.stage, .camera = self.cameras[i]};
        BENCH_OK(vc_view_create(self.renderer, &desc, &self.views[i], &error));
    }
    return self;
}

static void destroy_fixture(const views_fixture *self) {
    vc_renderer_destroy(self->renderer);
    vc_query_destroy(self->query);
    vc_stage_destroy(self->stage);
}

static void set_views(const views_fixture *self, vc_view_desc desc) {
    desc.stage = self->stage;
    for (uint32_t i = 0; i < self->view_count; i++) {
        desc.camera = self->cameras[i];
        BENCH_OK(vc_view_set(self->views[i], &desc, &error));
    }
}

static uint32_t get_frame_count(const views_fixture *self) {
    return self->shot_count * self->frames_per_shot;
}

static void set_cameras(const views_fixture *self, uint32_t frame) {
    const vc_observer *poses =
        &self->field.cameras[frame / self->frames_per_shot * self->view_count];
    for (uint32_t i = 0; i < self->view_count; i++)
        bench_set_camera(self->stage, self->cameras[i], &poses[i],
                         0.2F * (float)(frame % self->frames_per_shot));
}

static void draw_frames(void *state) {
    const views_fixture *self = state;
    for (uint32_t frame = 0; frame < get_frame_count(self); frame++) {
        set_cameras(self, frame);
        BENCH_OK(vc_renderer_frame(self->renderer, &error));
    }
}

static vc_ids query_entity(const views_fixture *self, vc_entity entity, uint32_t kinds) {
    vc_observer observer;
    vc_ids result;
    BENCH_OK(vc_entity_observer(self->stage, entity, &observer, &error));
    observer.kinds = kinds;
    BENCH_OK(vc_query_run(self->query, &observer, &result, &error));
    return result;
}

// The camera's query, and then that of each light that it finds.
static void query_frames(void *state) {
    const views_fixture *self = state;
    uint32_array lights = {};
    bool has_lights = vc_stage_entity_count(self->stage) > self->field.count + 1;
    for (uint32_t frame = 0; frame < get_frame_count(self); frame++) {
        set_cameras(self, frame);
        BENCH_OK(vc_stage_commit(self->stage, &error));
        vc_ids result = query_entity(self, self->cameras[0], has_lights ? VC_KIND_LIGHT : 0);
        for (lights.count = 0; has_lights && lights.count < result.count;)
            if (!ARRAY_PUSH(nullptr, lights, result.ids[lights.count])) bench_die("out of memory");
        for (uint32_t i = 0; i < lights.count; i++)
            query_entity(self, vc_stage_entity(self->stage, lights.items[i]), VC_KIND_MODEL);
    }
    ARRAY_FREE(nullptr, lights);
}

static void measure_view(views_fixture *self, const char *name, vc_view_desc desc) {
    set_views(self, desc);
    bench_case cases[] = {{draw_frames, self, 0}, {query_frames, self, 0}};
    bench_run_interleaved(cases, 2, self->field.count > ENTITY_COUNT ? 2 : ROUND_COUNT, false);
    char label[96];
    snprintf(label, sizeof label, "%u, %s", self->field.count, name);
    bench_print_ratio(label, cases[0].nanoseconds / get_frame_count(self), "bare queries",
                      cases[1].nanoseconds / get_frame_count(self), 0);
}

void bench_run_frames() {
    bench_print_section("A frame of one View, with what entered and left");
    for (uint32_t count = 100; count; count = bench_get_next_entity_count(count)) {
        bench_box_scene field = bench_create_box_scene(BENCH_UNIFORM, count, POSE_COUNT);
        views_fixture self = create_fixture(field, (vc_stage_desc){}, 0, 1);
        if (count > ENTITY_COUNT) self.frames_per_shot = FRAMES_PER_SHOT / 3;
        measure_view(&self, "drifting", (vc_view_desc){});
        measure_view(&self, "drifting, sorted", (vc_view_desc){.sort = true});
        measure_view(&self, "drifting, without the small", (vc_view_desc){.min_size = 0.01F});
        self.frames_per_shot = 1;
        measure_view(&self, "jumping", (vc_view_desc){});
        for (int i = 0; i < SHOT_COUNT; i++)
            BENCH_OK(vc_observer_look(&field.cameras[i],
                                      &(vc_look){.eye = {i}, .target = {i, 0, 1}, .z_far = 50},
                                      &error));
        self.frames_per_shot = FRAMES_PER_SHOT;
        measure_view(&self, "drifting, and short-sighted", (vc_view_desc){});
        destroy_fixture(&self);
        bench_free_box_scene(&field);
    }
    bench_box_scene field = bench_create_box_scene(BENCH_UNIFORM, ENTITY_COUNT, POSE_COUNT);
    for (vc_simd simd = VC_SIMD_BASE; simd <= vc_simd_best(); simd++) {
        views_fixture self = create_fixture(field, (vc_stage_desc){.simd = simd}, 0, 1);
        char name[64];
        snprintf(name, sizeof name, "sorted, without the small, %s", vc_simd_name(simd));
        measure_view(&self, name, (vc_view_desc){.sort = true, .min_size = 0.01F});
        destroy_fixture(&self);
    }
    bench_free_box_scene(&field);
}

void bench_run_lighting() {
    bench_print_section("A frame of one View with lights, down to the back end's batches");
    bench_box_scene field = bench_create_box_scene(BENCH_UNIFORM, ENTITY_COUNT, POSE_COUNT);
    for (uint32_t point_lights = 100; point_lights <= 10000; point_lights *= 10) {
        views_fixture self = create_fixture(field, (vc_stage_desc){}, point_lights, 1);
        self.frames_per_shot = 2;
        char name[64];
        snprintf(name, sizeof name, "%u lights, a pass for each", point_lights);
        measure_view(&self, name, (vc_view_desc){});
        snprintf(name, sizeof name, "%u lights, eight to a pass", point_lights);
        measure_view(&self, name, (vc_view_desc){.strategy = vc_strategy_lights_per_pass(8)});
        destroy_fixture(&self);
    }
    bench_free_box_scene(&field);
}

void bench_run_parallel_views() {
    bench_print_section("A frame of eight Views on two cores, 100,000 entities");
    bench_box_scene field = bench_create_box_scene(BENCH_UNIFORM, ENTITY_COUNT, POSE_COUNT);
    vc_pool *pool = nullptr;
    BENCH_OK(vc_pool_create(2, nullptr, &pool, &error));
    for (int is_lit_and_sorted = 0; is_lit_and_sorted < 2; is_lit_and_sorted++) {
        views_fixture fixtures[] = {
            create_fixture(field, (vc_stage_desc){.jobs = vc_pool_jobs(pool)},
                           is_lit_and_sorted ? 1000 : 0, VIEW_COUNT),
            create_fixture(field, (vc_stage_desc){}, is_lit_and_sorted ? 1000 : 0, VIEW_COUNT)};
        for (int i = 0; i < 2; i++)
            set_views(&fixtures[i], (vc_view_desc){.sort = is_lit_and_sorted});
        bench_case cases[] = {{draw_frames, &fixtures[0], 0}, {draw_frames, &fixtures[1], 0}};
        bench_run_interleaved(cases, 2, ROUND_COUNT, true);
        bench_print_ratio(is_lit_and_sorted ? "eight Views, sorted, with 1,000 lights"
                                            : "eight Views, models only",
                          cases[0].nanoseconds / get_frame_count(fixtures), "one core",
                          cases[1].nanoseconds / get_frame_count(fixtures), 1.7);
        for (int i = 0; i < 2; i++) destroy_fixture(&fixtures[i]);
    }
    vc_pool_destroy(pool);
    bench_free_box_scene(&field);
}
