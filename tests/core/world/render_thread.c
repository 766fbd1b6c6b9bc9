// Tests the render thread: interpolation, atomic ticks, the queue, errors and shutdown.
#include "tests/core/world/fixture.h"

#include <time.h>

// A render thread with one Stage and one View. The test controls its clock and its frames.
typedef struct render_thread_fixture {
    vc_stage *stage;
    vc_entity camera;
    vc_graphics *graphics;
    vc_remote *remote;
    vc_view *view;
    _Atomic double time;
    atomic_int start_count, stop_count, frames_left, partial_tick_count;
} render_thread_fixture;

static double read_clock(void *user) { return ((render_thread_fixture *)user)->time; }
static void count_stop(void *user) { ((render_thread_fixture *)user)->stop_count++; }

static vc_status make_view(void *user, vc_renderer *renderer, vc_error *error) {
    render_thread_fixture *self = user;
    self->start_count++;
    return vc_view_create(renderer, &(vc_view_desc){"main", self->stage, .camera = self->camera},
                          &self->view, error);
}

static void init_fixture(render_thread_fixture *self, vc_graphics_desc desc) {
    self->stage = create_stage("octree");
    self->camera = add_camera(self->stage, nullptr);
    desc.start = make_view;
    desc.stop = count_stop;
    desc.clock = read_clock;
    desc.user = self;
    ASSERT_OK(vc_graphics_start(&desc, &self->graphics, &error));
    ASSERT_OK(vc_remote_attach(self->graphics, self->stage, &self->remote, &error));
}

static void destroy_fixture(render_thread_fixture *self) {
    vc_graphics_stop(self->graphics);
    ck_assert_int_eq(self->stop_count, 1);
    vc_stage_destroy(self->stage);
}

static vc_entity send_box(render_thread_fixture *self, const float transform[16]) {
    vc_entity box;
    ASSERT_OK(vc_remote_add(
        self->remote, &(vc_entity_desc){.bounds = UNIT_BOX, .transform = transform}, &box, &error));
    return box;
}

typedef struct describe_request {
    const vc_stage *stage;
    vc_entity entity;
    vc_entity_info info;
} describe_request;

static vc_status describe_entity(void *user, vc_renderer *, vc_error *error) {
    describe_request *self = user;
    return vc_entity_describe(self->stage, self->entity, &self->info, error);
}

static vc_entity_info describe_at_time(render_thread_fixture *self, double time, vc_entity entity) {
    describe_request request = {.stage = self->stage, .entity = entity};
    self->time = time;
    ASSERT_OK(vc_graphics_flush(self->graphics, &error));
    ASSERT_OK(vc_graphics_run(self->graphics, describe_entity, &request, &error));
    return request.info;
}

static vc_sighting flush_and_poll(render_thread_fixture *self) {
    vc_report report;
    ASSERT_OK(vc_graphics_flush(self->graphics, &error));
    ASSERT_OK(vc_graphics_poll(self->graphics, &report, &error));
    EXPECT(report.view_count == 1 && report.views[0].view == self->view, "not the one View");
    EXPECT(report.problem.code == VC_OK, "%s", report.problem.message);
    return report.views[0];
}

static void submit_at_time(render_thread_fixture *self, double time) {
    self->time = time;
    ASSERT_OK(vc_graphics_submit(self->graphics, &error));
}

#define ASSERT_NEAR(value, expected) ck_assert_float_eq_tol(value, expected, 1e-4F)

TEST(move_interpolates_transform_and_bounds) {
    render_thread_fixture fixture = {};
    init_fixture(&fixture, (vc_graphics_desc){.tick_seconds = 0.1, .on_demand = true});
    vc_entity box = send_box(&fixture, nullptr);
    ASSERT_OK(vc_remote_move(fixture.remote, box, TRANSLATION(-20, 0, -5), &error));
    submit_at_time(&fixture, 0);
    // A new entity moves immediately.
    ASSERT_NEAR(describe_at_time(&fixture, 0, box).transform[12], -20);
    ASSERT_OK(vc_remote_move(fixture.remote, box, TRANSLATION(20, 0, -5), &error));
    submit_at_time(&fixture, 1);
    ASSERT_NEAR(describe_at_time(&fixture, 1.025, box).world_bounds.max[0], -9.5F);
    ck_assert_str_eq(format_entities(flush_and_poll(&fixture).visible), "");
    ASSERT_NEAR(describe_at_time(&fixture, 1.05, box).transform[12], 0);
    // Although neither endpoint is in view.
    ck_assert_str_eq(format_entities(flush_and_poll(&fixture).entered), "1");

    ASSERT_OK(vc_remote_move(fixture.remote, box, TRANSLATION(50, 0, -5), &error));
    // Early: the new move starts from the interpolated position.
    submit_at_time(&fixture, 1.075);
    ASSERT_NEAR(describe_at_time(&fixture, 1.075, box).transform[12], 10);
    ASSERT_NEAR(describe_at_time(&fixture, 1.125, box).transform[12], 30);
    ck_assert_str_eq(format_entities(flush_and_poll(&fixture).left), "1");

    ASSERT_OK(vc_remote_teleport(fixture.remote, box, TRANSLATION(500, 0, 0), &error));
    submit_at_time(&fixture, 1.13);
    ck_assert(describe_at_time(&fixture, 1.13, box).transform[12] == 500);
    ck_assert(describe_at_time(&fixture, 1.15, box).transform[12] == 500);
    destroy_fixture(&fixture);
}

static vc_status build_rooms(void *stage, vc_renderer *, vc_error *) {
    add_rooms(stage, 2);
    return VC_OK;
}

TEST(door_opens_immediately_and_closes_after_moves_end) {
    render_thread_fixture fixture = {};
    init_fixture(&fixture, (vc_graphics_desc){.tick_seconds = 1, .on_demand = true});
    ASSERT_OK(vc_graphics_run(fixture.graphics, build_rooms, fixture.stage, &error));
    ASSERT_OK(vc_remote_teleport(fixture.remote, fixture.camera, TRANSLATION(0, 0, -1), &error));
    send_box(&fixture, TRANSLATION(0, 0, -15));
    const struct {
        double time;
        bool open, visible;
    } steps[] = {{0, false, true}, {0.9, false, true}, {1, false, false}, {2, true, true},
                 {3, false, true}, {3.5, true, true},  {4.5, true, true}, {5, false, true}};
    for (size_t i = 0; i < countof(steps); i++) {
        ASSERT_OK(vc_remote_set_door(fixture.remote, "door-0", steps[i].open, &error));
        submit_at_time(&fixture, steps[i].time);
        EXPECT(flush_and_poll(&fixture).visible.count == steps[i].visible, "wrong at %g",
               steps[i].time);
    }
    vc_graphics_stop(fixture.graphics);
    ck_assert(!vc_door_is_open(fixture.stage, 0));
    vc_stage_destroy(fixture.stage);
}

TEST_EACH(rotation_has_constant_speed_and_keeps_scale_and_reflection, 2) {
    render_thread_fixture fixture = {};
    init_fixture(&fixture, (vc_graphics_desc){.tick_seconds = 1, .on_demand = true});
    float depth = _i ? -3 : 3, cosine = cosf(3), sine = sinf(3);
    const float from[16] = {2, [5] = 2, [10] = depth, [15] = 1};
    const float to[16] = {2 * cosine, 2 * sine,     [4] = -2 * sine,
                          2 * cosine, [10] = depth, [15] = 1};
    vc_entity box = send_box(&fixture, from);
    submit_at_time(&fixture, 0);
    ASSERT_OK(vc_remote_move(fixture.remote, box, to, &error));
    submit_at_time(&fixture, 0);
    for (int step = 1; step < 6; step++) {
        vc_entity_info info = describe_at_time(&fixture, step / 6.0, box);
        ASSERT_NEAR(info.transform[0], 2 * cosf((float)step / 2));
        ASSERT_NEAR(info.transform[1], 2 * sinf((float)step / 2));
        ASSERT_NEAR(info.transform[10], depth);
    }
    vc_entity_info last = describe_at_time(&fixture, 1, box);
    ck_assert_mem_eq(last.transform, to, sizeof to);
    destroy_fixture(&fixture);
}

static vc_status count_partial_ticks(void *user, vc_renderer *, vc_error *) {
    render_thread_fixture *self = user;
    self->partial_tick_count += vc_view_frame(self->view)->models.count % 50 != 0;
    return VC_OK;
}

static void count_call(void *data) {
    uint32_t **counter_pointer = data;
    ++**counter_pointer;
}

TEST(ticks_apply_atomically_when_queue_is_full) {
    render_thread_fixture fixture = {};
    init_fixture(&fixture, (vc_graphics_desc){.after_frame = count_partial_ticks,
                                              .frame_rate = 1e6,
                                              .queue_ticks = 1});
    uint32_t calls = 0, *counter = &calls;
    for (int tick = 0; tick < 60; tick++) {
        for (int i = 0; i < 50; i++) send_box(&fixture, TRANSLATION(0, 0, -5));
        ASSERT_OK(vc_graphics_send(fixture.graphics, count_call, &counter, sizeof counter, &error));
        submit_at_time(&fixture, 0);
    }
    ck_assert_uint_eq(flush_and_poll(&fixture).entered.count, 3000);
    ck_assert_uint_eq(calls, 60);
    ck_assert_int_eq(fixture.partial_tick_count, 0);
    destroy_fixture(&fixture);
}

typedef struct blocking_state {
    atomic_int submitted, submitted_on_release;
} blocking_state;

// Blocks the render thread inside a tick until 10 ms after the game thread has filled the queue.
static void block_render_thread(void *data) {
    blocking_state *self = *(blocking_state **)data;
    for (int sleep_count = 0; sleep_count < 10; sleep_count += self->submitted >= 3)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, nullptr);
    self->submitted_on_release = self->submitted;
}

TEST(submit_blocks_when_queue_is_full) {
    blocking_state state = {}, *address = &state;
    vc_graphics *graphics = nullptr;
    ASSERT_OK(vc_graphics_start(&(vc_graphics_desc){.queue_ticks = 3}, &graphics, &error));
    ASSERT_OK(vc_graphics_send(graphics, block_render_thread, &address, sizeof address, &error));
    for (; state.submitted < 8; state.submitted++) ASSERT_OK(vc_graphics_submit(graphics, &error));
    vc_graphics_stop(graphics);
    ck_assert_int_eq(state.submitted_on_release, 3);
}

TEST(remote_rejects_invalid_commands_and_undoes_cancelled_tick) {
    render_thread_fixture fixture = {};
    init_fixture(&fixture, (vc_graphics_desc){.on_demand = true});
    vc_entity kept = send_box(&fixture, TRANSLATION(0, 0, -5));
    submit_at_time(&fixture, 0);
    ASSERT_OK(vc_remote_remove(fixture.remote, kept, &error));
    ASSERT_FAILS(VC_ERROR_HANDLE, "entity 1",
                 vc_remote_move(fixture.remote, kept, TRANSLATION(0, 0, 0), &error));
    vc_entity dropped = send_box(&fixture, TRANSLATION(0, 0, -6));
    ASSERT_FAILS(VC_ERROR_BOUNDS, "not finite",
                 vc_remote_move(fixture.remote, dropped, TRANSLATION(NAN, 0, 0), &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "not a camera",
                 vc_remote_set_lens(fixture.remote, dropped, &square_lens, &error));
    ASSERT_FAILS(VC_ERROR_UNKNOWN, "hatch",
                 vc_remote_set_door(fixture.remote, "hatch", true, &error));
    ASSERT_FAILS(VC_ERROR_STATE, "open tick", vc_remote_detach(fixture.remote, &error));
    vc_graphics_cancel(fixture.graphics);
    ck_assert(vc_remote_exists(fixture.remote, kept) && !vc_remote_exists(fixture.remote, dropped));
    submit_at_time(&fixture, 0);
    vc_sighting visible = flush_and_poll(&fixture);
    ck_assert(visible.visible.count == 1 &&
              visible.visible.entities[0].generation == kept.generation);
    ASSERT_FAILS(VC_ERROR_STATE, "View \"main\"", vc_remote_detach(fixture.remote, &error));
    destroy_fixture(&fixture);
}

static vc_status cancel_after_frame_limit(void *user, vc_renderer *, vc_error *) {
    render_thread_fixture *self = user;
    return self->frames_left && !--self->frames_left ? VC_ERROR_CANCELLED : VC_OK;
}

static void count_release(void *handle) { ++*(atomic_int *)handle; }

// Stops during an interpolation, with queued ticks and an open one. In odd rounds, a hook ends the
// thread first.
TEST_EACH(stop_releases_everything_from_any_state, 12) {
    render_thread_fixture fixture = {};
    test_heap heap = {};
    atomic_int releases = 0;
    vc_model *model = nullptr;
    ASSERT_OK(vc_model_create(&(vc_model_desc){.handle = &releases, .release = count_release},
                              &model, &error));
    init_fixture(&fixture, (vc_graphics_desc){.before_frame = cancel_after_frame_limit,
                                              .tick_seconds = 1,
                                              .frame_rate = 1e4,
                                              .allocator = test_make_allocator(&heap)});
    fixture.frames_left = _i % 2 ? _i : 0;
    uint32_t ticks = 0;
    for (vc_status status = VC_OK; status == VC_OK && (_i % 2 || ticks < (uint32_t)_i);) {
        ASSERT_OK(
            vc_remote_add(fixture.remote, &(vc_entity_desc){.model = model}, nullptr, &error));
        ASSERT_OK(vc_remote_move(fixture.remote, fixture.camera,
                                 TRANSLATION((float)ticks + 1, 0, 0), &error));
        status = vc_graphics_submit(fixture.graphics, nullptr);
        ticks += status == VC_OK;
    }
    if (_i % 2)
        ASSERT_FAILS(VC_ERROR_CANCELLED, "before_frame",
                     vc_graphics_flush(fixture.graphics, &error));
    ASSERT_OK(vc_remote_add(fixture.remote, &(vc_entity_desc){.model = model}, nullptr, &error));
    vc_model_release(model);
    vc_graphics_stop(fixture.graphics);
    vc_entity_info camera;
    ASSERT_OK(vc_entity_describe(fixture.stage, fixture.camera, &camera, &error));
    ck_assert(camera.transform[12] == (float)ticks);
    ck_assert_uint_eq(vc_stage_entity_count(fixture.stage), ticks + 1);
    vc_stage_destroy(fixture.stage);
    ck_assert(fixture.stop_count == 1 && releases == 1 && heap.bytes == 0);
}

TEST(start_returns_hook_error_without_calling_stop) {
    render_thread_fixture fixture = {};
    vc_graphics_desc desc = {.start = make_view, .stop = count_stop, .user = &fixture};
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "stage is NULL",
                 vc_graphics_start(&desc, &fixture.graphics, &error));
    ck_assert(fixture.start_count == 1 && fixture.stop_count == 0);
}

static vc_status add_directly(void *stage, vc_renderer *, vc_error *error) {
    return vc_entity_add(stage, &(vc_entity_desc){}, nullptr, error);
}

TEST(flush_fails_after_hook_allocates_entity_id) {
    render_thread_fixture fixture = {};
    init_fixture(&fixture, (vc_graphics_desc){.on_demand = true});
    ASSERT_OK(vc_graphics_run(fixture.graphics, add_directly, fixture.stage, &error));
    send_box(&fixture, nullptr);
    submit_at_time(&fixture, 0);
    ASSERT_FAILS(VC_ERROR_HANDLE, "a hook added", vc_graphics_flush(fixture.graphics, &error));
    destroy_fixture(&fixture);
}

typedef struct aligned_payload {
    _Alignas(64) float matrix[16];
    uint32_t *valid_count;
} aligned_payload;

static void check_payload(void *data) {
    aligned_payload copy;
    memcpy(&copy, data, sizeof copy);
    *copy.valid_count += (uintptr_t)data % _Alignof(aligned_payload) == 0 && copy.matrix[15] == 1;
}

TEST(call_data_is_aligned_to_64_bytes) {
    render_thread_fixture fixture = {};
    init_fixture(&fixture, (vc_graphics_desc){.on_demand = true});
    uint32_t valid_count = 0;
    for (int i = 0; i < 100; i++) {
        ASSERT_OK(vc_remote_set_user(fixture.remote, fixture.camera, 1, &error));
        ASSERT_OK(vc_graphics_send(fixture.graphics, check_payload,
                                   &(aligned_payload){{[15] = 1}, &valid_count},
                                   sizeof(aligned_payload), &error));
    }
    submit_at_time(&fixture, 0);
    destroy_fixture(&fixture);
    ck_assert_uint_eq(valid_count, 100);
}

static void destroy_stage(void *user) { vc_stage_destroy(((render_thread_fixture *)user)->stage); }

TEST(stage_accepts_one_remote_and_destruction_in_stop_hook) {
    render_thread_fixture fixture = {.stage = create_stage("octree")};
    fixture.camera = add_camera(fixture.stage, nullptr);
    vc_graphics *other = nullptr;
    ASSERT_OK(vc_graphics_start(nullptr, &other, &error));
    ASSERT_OK(vc_remote_attach(other, fixture.stage, &fixture.remote, &error));
    vc_graphics_desc desc = {.stop = destroy_stage, .user = &fixture, .tick_seconds = 9};
    ASSERT_OK(vc_graphics_start(&desc, &fixture.graphics, &error));
    ASSERT_FAILS(VC_ERROR_STATE, "already",
                 vc_remote_attach(fixture.graphics, fixture.stage, &fixture.remote, &error));
    vc_graphics_stop(other);
    ASSERT_OK(vc_remote_attach(fixture.graphics, fixture.stage, &fixture.remote, &error));
    ASSERT_OK(vc_remote_detach(fixture.remote, &error));
    ASSERT_OK(vc_remote_attach(fixture.graphics, fixture.stage, &fixture.remote, &error));
    ASSERT_OK(vc_graphics_run(fixture.graphics, make_view, &fixture, &error));
    ASSERT_OK(vc_remote_stream(fixture.remote, fixture.camera, nullptr, &error));
    ASSERT_OK(vc_remote_move(fixture.remote, fixture.camera, TRANSLATION(1, 2, 3), &error));
    ASSERT_OK(vc_graphics_submit(fixture.graphics, &error));
    vc_graphics_stop(fixture.graphics);
}

static void do_nothing(void *data) { (void)data; }

TEST(queue_frees_memory_after_burst) {
    constexpr int BURST_SIZE = 1 << 20;
    test_heap heap = {};
    render_thread_fixture fixture = {};
    init_fixture(&fixture, (vc_graphics_desc){.allocator = test_make_allocator(&heap)});
    void *payload = calloc(BURST_SIZE, 1);
    for (int tick = 0; tick < 200; tick++) {
        ASSERT_OK(vc_graphics_send(fixture.graphics, do_nothing, payload,
                                   tick < 10 ? BURST_SIZE : 8, &error));
        ASSERT_OK(vc_graphics_submit(fixture.graphics, &error));
        ASSERT_OK(vc_graphics_flush(fixture.graphics, &error));
        ck_assert_uint_lt(heap.bytes, 3 * BURST_SIZE);
    }
    ck_assert_uint_lt(heap.bytes, BURST_SIZE / 4);
    free(payload);
    destroy_fixture(&fixture);
}
