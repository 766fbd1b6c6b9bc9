// Measures the render thread: moves through its queue, and whole ticks against the same calls on
// one thread. It uses the wall clock, so it needs two idle cores.
#include "bench/world.h"
#include "common/base/memory.h"
#include "common/base/random.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

constexpr int ENTITY_COUNT = 100000;
constexpr int MOVES_PER_RUN = 2000000;
constexpr int DOOR_COUNT = 1000;
constexpr int FRAMES_PER_TICK = 6;
constexpr int ROUND_COUNT = 7;
constexpr int WIDE_CAMERA = 1; // It sees about a tenth of a field.

typedef struct thread_benchmark {
    bench_box_scene field;
    vc_stage *stage;
    vc_entity camera, *entities;
    float (*transforms[2])[16];
    uint32_t moves_per_tick;
    bool uses_single_calls;
    vc_graphics *graphics;
    vc_remote *remote;
    vc_renderer *renderer; // If there is no thread.
    atomic_uint frames;
    char doors[DOOR_COUNT][12];
} thread_benchmark;

static thread_benchmark create_fixture(uint32_t count, vc_simd simd) {
    thread_benchmark self = {.field = bench_create_box_scene(BENCH_UNIFORM, count, WIDE_CAMERA + 1),
                             .entities = bench_allocate(count, sizeof(vc_entity))};
    self.stage = bench_create_stage(&self.field, &(vc_stage_desc){.chain = "octree", .simd = simd},
                                    true, self.entities);
    self.camera = bench_add_camera(self.stage, self.field.cameras);
    for (int i = 0; i < DOOR_COUNT; i++) {
        snprintf(self.doors[i], sizeof self.doors[i], "door-%d", i);
        BENCH_OK(vc_door_add(self.stage, self.doors[i], nullptr, &error));
    }
    for (int transform_index = 0; transform_index < 2; transform_index++) {
        self.transforms[transform_index] = bench_allocate(count, sizeof(float[16]));
        for (uint32_t i = 0; i < count; i++) {
            float *transform = self.transforms[transform_index][i];
            float angle = (float)i + rng_between(&self.field.seed, -0.3F, 0.3F);
            bench_split_box(&self.field.boxes[i], transform);
            transform[0] = transform[10] = cosf(angle);
            transform[2] = -(transform[8] = sinf(angle));
            transform[12] += rng_between(&self.field.seed, -1, 1);
        }
    }
    return self;
}

static void destroy_fixture(thread_benchmark *self) {
    vc_stage_destroy(self->stage);
    bench_free_box_scene(&self->field);
    free(self->entities);
    free(self->transforms[0]);
    free(self->transforms[1]);
}

static vc_status make_view(void *user, vc_renderer *renderer, vc_error *error) {
    const thread_benchmark *self = user;
    return vc_view_create(renderer, &(vc_view_desc){.stage = self->stage, .camera = self->camera},
                          nullptr, error);
}

// From the first call until a frame has shown the last tick.
static void send_moves(void *state) {
    const thread_benchmark *self = state;
    for (uint32_t tick = 0; tick < MOVES_PER_RUN / self->moves_per_tick; tick++) {
        float (*transforms)[16] = self->transforms[tick % 2];
        for (uint32_t i = 0; self->uses_single_calls && i < self->moves_per_tick; i++)
            BENCH_OK(vc_remote_move(self->remote, self->entities[i], transforms[i], &error));
        if (!self->uses_single_calls)
            BENCH_OK(vc_remote_move_many(self->remote, self->entities, *transforms,
                                         self->moves_per_tick, &error));
        BENCH_OK(vc_graphics_submit(self->graphics, &error));
    }
    BENCH_OK(vc_graphics_flush(self->graphics, &error));
}

static void time_moves(thread_benchmark *self, bool interpolated) {
    vc_graphics_desc desc = {
        .start = make_view, .user = self, .tick_seconds = interpolated ? 0.1 : 0, .frame_rate = 60};
    BENCH_OK(vc_graphics_start(&desc, &self->graphics, &error));
    BENCH_OK(vc_remote_attach(self->graphics, self->stage, &self->remote, &error));
    bench_case sender = {send_moves, self, 0};
    bench_run_interleaved(&sender, 1, ROUND_COUNT, true);
    vc_graphics_stop(self->graphics);
    char label[96];
    snprintf(label, sizeof label, "%u a tick, %s%s", self->moves_per_tick,
             self->uses_single_calls ? "singly" : "in one call",
             interpolated ? ", interpolated" : "");
    bench_print_value(label, MOVES_PER_RUN / sender.nanoseconds * 1e3, "million a second");
}

void bench_run_command_queue() {
    bench_print_section("Moves and turns through the queue, 100,000 entities, 60 frames a second "
                        "(target 20 million)");
    thread_benchmark self = create_fixture(ENTITY_COUNT, VC_SIMD_BEST);
    for (self.moves_per_tick = 1000; self.moves_per_tick <= ENTITY_COUNT; self.moves_per_tick *= 10)
        for (int mode = 0; mode < 3; mode++) {
            self.uses_single_calls = mode == 2;
            time_moves(&self, mode > 0);
        }
    destroy_fixture(&self);
}

// The same calls go to the remote if there is one, and otherwise to the Stage.
static void draw_frame(const thread_benchmark *self) {
    if (!self->remote) {
        BENCH_OK(vc_renderer_frame(self->renderer, &error));
        return;
    }
    vc_report report;
    BENCH_OK(vc_graphics_submit(self->graphics, &error));
    BENCH_OK(vc_graphics_flush(self->graphics, &error));
    BENCH_OK(vc_graphics_poll(self->graphics, &report, &error));
}

static void replace_all(void *state) {
    const thread_benchmark *self = state;
    for (vc_entity *entity = self->entities; entity < self->entities + self->field.count; entity++)
        BENCH_OK(self->remote ? vc_remote_remove(self->remote, *entity, &error)
                              : vc_entity_remove(self->stage, *entity, &error));
    draw_frame(self);
    for (uint32_t i = self->field.count; i--;) {
        vc_entity_desc desc = {.bounds = {{-1, -1, -1}, {1, 1, 1}},
                               .transform = self->transforms[0][i]};
        BENCH_OK(self->remote ? vc_remote_add(self->remote, &desc, &self->entities[i], &error)
                              : vc_entity_add(self->stage, &desc, &self->entities[i], &error));
    }
    draw_frame(self);
}

// Runs two ticks of six frames. Without the render thread, every entity is moved in each frame.
static void move_all(void *state) {
    thread_benchmark *self = state;
    for (int frame = 0; frame < 2 * FRAMES_PER_TICK; frame++) {
        const float *transforms = *self->transforms[frame / FRAMES_PER_TICK];
        uint32_t count = self->field.count;
        if (!self->remote)
            BENCH_OK(vc_entity_move_many(self->stage, self->entities, transforms, count, &error));
        else if (frame % FRAMES_PER_TICK == 0)
            BENCH_OK(vc_remote_move_many(self->remote, self->entities, transforms, count, &error));
        draw_frame(self);
        self->frames++;
    }
}

static void pan_camera(void *state) {
    const thread_benchmark *self = state;
    for (int frame = 0; frame < 2 * FRAMES_PER_TICK; frame++) {
        float transform[16];
        bench_make_matching_lens(&self->field.cameras[WIDE_CAMERA], transform);
        transform[12] += 0.2F * (float)frame;
        BENCH_OK(self->remote ? vc_remote_teleport(self->remote, self->camera, transform, &error)
                              : vc_entity_move(self->stage, self->camera, transform, &error));
        draw_frame(self);
    }
}

static vc_status set_chain(void *user, vc_renderer *, vc_error *error) {
    vc_stage *stage = user;
    return vc_stage_set_chain(stage, *vc_stage_chain(stage) == 'o' ? "quadtree" : "octree", error);
}

static void swap_scheme(void *state) {
    const thread_benchmark *self = state;
    BENCH_OK(self->remote ? vc_graphics_run(self->graphics, set_chain, self->stage, &error)
                          : set_chain(self->stage, nullptr, &error));
    draw_frame(self);
}

static void toggle_doors(void *state) {
    const thread_benchmark *self = state;
    for (int open = 0; open < 2; open++) {
        for (int i = 0; i < DOOR_COUNT; i++)
            BENCH_OK(self->remote ? vc_remote_set_door(self->remote, self->doors[i], open, &error)
                                  : vc_door_set_named(self->stage, self->doors[i], open, &error));
        draw_frame(self);
    }
}

static double count_frames(void *user) { return ((thread_benchmark *)user)->frames; }

static void measure_ticks(uint32_t count, vc_simd simd) {
    thread_benchmark fixtures[] = {create_fixture(count, simd), create_fixture(count, simd)};
    vc_graphics_desc desc = {.start = make_view,
                             .user = fixtures,
                             .tick_seconds = FRAMES_PER_TICK,
                             .frame_rate = 1e-3, // A frame for each flush, and no other.
                             .clock = count_frames};
    BENCH_OK(vc_graphics_start(&desc, &fixtures->graphics, &error));
    BENCH_OK(vc_remote_attach(fixtures->graphics, fixtures->stage, &fixtures->remote, &error));
    BENCH_OK(vc_renderer_create(nullptr, nullptr, &fixtures[1].renderer, &error));
    BENCH_OK(make_view(&fixtures[1], fixtures[1].renderer, &error));
    const struct {
        const char *label;
        void (*run)(void *state);
        double frames;
    } workloads[] = {{"a frame and its report", pan_camera, 2 * FRAMES_PER_TICK},
                     {"a frame while all interpolate", move_all, 2 * FRAMES_PER_TICK},
                     {"remove all, add all", replace_all, 1},
                     {"swap the scheme", swap_scheme, 1},
                     {"set 1,000 doors", toggle_doors, 2}};
    for (size_t i = 0; i < countof(workloads); i++) {
        // Only interpolation has a SIMD kernel.
        if (simd && workloads[i].run != move_all) continue;
        bench_case cases[] = {{workloads[i].run, fixtures, 0}, {workloads[i].run, fixtures + 1, 0}};
        for (int k = 0; k < 2; k++)
            bench_run_interleaved(&cases[k], 1, count > ENTITY_COUNT ? 2 : ROUND_COUNT, true);
        char label[96];
        snprintf(label, sizeof label, "%u, %s %s", count, workloads[i].label,
                 simd ? vc_simd_name(simd) : "");
        bench_print_ratio(label, cases[0].nanoseconds / workloads[i].frames, "no thread",
                          cases[1].nanoseconds / workloads[i].frames, 0);
    }
    vc_graphics_stop(fixtures->graphics);
    vc_renderer_destroy(fixtures[1].renderer);
    for (int i = 0; i < 2; i++) destroy_fixture(&fixtures[i]);
}

void bench_run_ticks() {
    bench_print_section("From the game's first call until it has the frame's report");
    for (uint32_t count = 100; count; count = bench_get_next_entity_count(count))
        measure_ticks(count, VC_SIMD_BEST);
    for (vc_simd simd = VC_SIMD_BASE; simd < vc_simd_best(); simd++) measure_ticks(10000, simd);
}
