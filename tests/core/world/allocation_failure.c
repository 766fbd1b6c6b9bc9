// Makes each allocation of a scenario fail in turn. The failing call is repeated, and the scenario
// must then log the same results as it does with no failure.
#include "tests/core/world/fixture.h"

#include "common/base/message.h"

#define RETRY(...)                                                                                 \
    do {                                                                                           \
        vc_error error;                                                                            \
        vc_status first = (__VA_ARGS__);                                                           \
        EXPECT(first == VC_OK || (first == VC_ERROR_MEMORY && (__VA_ARGS__) == VC_OK), "%s: %s",   \
               #__VA_ARGS__, error.message);                                                       \
    } while (0)

constexpr int LOG_SIZE = 4096;
constexpr int BOX_COUNT = 6;
constexpr int LIGHT_COUNT = 9;

typedef struct failure_scenario {
    vc_allocator allocator;
    vc_stage *stage;
    vc_entity camera;
    char log[LOG_SIZE];
} failure_scenario;

static void append_log(failure_scenario *self, const char *text) {
    vci_append_format(self->log, LOG_SIZE, "%s;", text);
}

// The Stage is made before any allocation fails.
static void fail_each_allocation(void (*run_scenario)(failure_scenario *self), const char *chain) {
    char expected[LOG_SIZE];
    for (size_t failure_index = 0, requests = 1; failure_index <= requests; failure_index++) {
        test_heap heap = {};
        failure_scenario self = {.allocator = test_make_allocator(&heap)};
        ASSERT_OK(
            vc_stage_create(&(vc_stage_desc){.allocator = self.allocator}, &self.stage, &error));
        self.camera = add_camera(self.stage, TRANSLATION(0, 0, -1));
        for (int i = 0; i < BOX_COUNT; i++)
            add_box(self.stage, TRANSLATION(0, 0, -3 * (float)i - 3));
        for (int i = 0; i < LIGHT_COUNT; i++)
            add_point_light(self.stage, 4 + (float)i, TRANSLATION(0, 0, -8));
        add_rooms(self.stage, 3);
        ASSERT_OK(vc_stage_set_chain(self.stage, chain, &error));
        size_t before = heap.requests;
        heap.fail_at = failure_index ? before + failure_index : 0;
        run_scenario(&self);
        if (!failure_index) requests = heap.requests - before;
        if (!failure_index) memcpy(expected, self.log, LOG_SIZE);
        EXPECT(!strcmp(self.log, expected), "allocation %zu: %s\nnot %s", failure_index, self.log,
               expected);
        vc_stage_destroy(self.stage);
        EXPECT(heap.bytes == 0, "allocation %zu: a leak", failure_index);
    }
}

static void describe_links(const vc_links *links, char text[LOG_SIZE]) {
    text[0] = 0;
    for (uint32_t id = 0; id <= BOX_COUNT + LIGHT_COUNT; id++) {
        uint32_t ids[32], count = vc_links_observers(links, id, UINT32_MAX, ids, 32);
        vci_append_format(text, LOG_SIZE, "%s/%s,", format_ids(vc_links_models(links, id)),
                          format_ids((vc_ids){ids, count}));
    }
}

static void run_links_scenario(failure_scenario *self) {
    vc_links *links = nullptr;
    char before[LOG_SIZE], after[LOG_SIZE];
    RETRY(vc_links_create(self->stage, &links, &error));
    for (int open = 0; open < 2; open++) {
        ASSERT_OK(vc_door_set(self->stage, 0, open, &error));
        describe_links(links, before);
        if (vc_links_update(links, &self->camera, 1, nullptr) != VC_OK) {
            describe_links(links, after);
            EXPECT(!strcmp(before, after), "a failed update changed the links");
            ASSERT_OK(vc_links_update(links, &self->camera, 1, &error));
        }
        describe_links(links, after);
        append_log(self, after);
    }
    vc_links_destroy(links);
}

TEST_EACH(links_recover_from_each_allocation_failure, 2) {
    fail_each_allocation(run_links_scenario, _i ? "portal,occlusion" : "portal");
}

static void run_views_scenario(failure_scenario *self) {
    vc_renderer *renderer = nullptr;
    vc_view *views[2];
    vc_stream *stream = nullptr;
    vc_streaming streaming;
    RETRY(vc_renderer_create(nullptr, &self->allocator, &renderer, &error));
    RETRY(vc_stream_create(self->stage, nullptr, &stream, &error));
    for (int i = 0; i < 2; i++) {
        vc_view_desc desc = {nullptr, self->stage, self->camera, .strategy.cube = i, .sort = true};
        RETRY(vc_view_create(renderer, &desc, &views[i], &error));
    }
    RETRY(vc_view_depend(views[0], views[1], (vc_entity){}, &error));
    for (int round = 0; round < 3; round++) {
        ASSERT_OK(vc_door_set(self->stage, 0, round % 2, &error));
        RETRY(vc_renderer_frame(renderer, &error));
        for (int i = 0; i < 2; i++) {
            const vc_frame *frame = vc_view_frame(views[i]);
            append_log(self, format_entities(frame->entered));
            append_log(self, format_entities(frame->left));
            append_log(self, format_ids(vc_frame_lights_of(frame, 0)));
            vc_shadow shadow = {.light = vc_stage_entity(self->stage, 1 + BOX_COUNT)};
            vc_ids casters;
            RETRY(vc_frame_casters(frame, &shadow, &casters, &error));
            append_log(self, format_ids(casters));
        }
        RETRY(vc_stream_update(stream, (float[3]){0, 0, -1}, &streaming, &error));
        for (uint32_t i = 0; i < streaming.load.count; i++)
            append_log(self, streaming.load.places[i].name);
    }
    vc_stream_destroy(stream);
    vc_renderer_destroy(renderer);
}

TEST(views_and_streams_recover_from_each_allocation_failure) {
    fail_each_allocation(run_views_scenario, "portal");
}

static vc_status make_view(void *user, vc_renderer *renderer, vc_error *error) {
    failure_scenario *self = user;
    return vc_view_create(renderer, &(vc_view_desc){nullptr, self->stage, .camera = self->camera},
                          nullptr, error);
}

// Each tick adds 40 entities.
static vc_status expect_whole_ticks(void *user, vc_renderer *, vc_error *) {
    uint32_t added =
        vc_stage_entity_count(((failure_scenario *)user)->stage) - 1 - BOX_COUNT - LIGHT_COUNT;
    return added % 40 ? VC_ERROR_STATE : VC_OK;
}

static void run_thread_scenario(failure_scenario *self) {
    vc_graphics *graphics = nullptr;
    vc_remote *remote = nullptr;
    vc_report report;
    vc_streaming streaming;
    vc_graphics_desc desc = {.start = make_view,
                             .before_frame = expect_whole_ticks,
                             .user = self,
                             .tick_seconds = 1e-9,
                             .on_demand = true,
                             .allocator = self->allocator};
    RETRY(vc_graphics_start(&desc, &graphics, &error));
    RETRY(vc_remote_attach(graphics, self->stage, &remote, &error));
    RETRY(vc_remote_stream(remote, self->camera, &(vc_stream_desc){.lead = 1}, &error));
    RETRY(vc_graphics_flush(graphics, &error));
    vc_light point_light = {VC_LIGHT_POINT, 1, 0};
    for (int tick = 0; tick < 2; tick++) {
        for (int i = 0; i < 20; i++) {
            vc_entity entity;
            vc_entity_desc entity_desc = {
                .transform = TRANSLATION(0, 0, -4), .light = i ? nullptr : &point_light, .user = 7};
            RETRY(vc_remote_add(remote, &entity_desc, &entity, &error));
            RETRY(vc_remote_clone(remote, entity, remote, nullptr, &error));
        }
        RETRY(vc_remote_move(remote, self->camera, TRANSLATION(0, 0, -2), &error));
        RETRY(vc_remote_set_door(remote, "door-0", tick, &error));
        ASSERT_OK(vc_graphics_submit(graphics, &error));
        RETRY(vc_graphics_flush(graphics, &error));
        RETRY(vc_graphics_poll(graphics, &report, &error));
        append_log(self, format_entities(report.views[0].entered));
        RETRY(vc_remote_places(remote, &streaming, &error));
        for (uint32_t i = 0; i < streaming.load.count; i++)
            append_log(self, streaming.load.places[i].name);
    }
    vc_graphics_stop(graphics);
}

TEST(tick_applies_atomically_for_each_allocation_failure) {
    fail_each_allocation(run_thread_scenario, "portal");
}

// A remote of a Stage with many entities, whose allocator can be made to fail.
constexpr int ENTITY_COUNT = 400;

typedef struct remote_fixture {
    test_heap heap;
    vc_stage *stage;
    vc_graphics *graphics;
    vc_remote *remote;
    vc_entity boxes[ENTITY_COUNT];
    size_t requests;
} remote_fixture;

// The frame rate is so low that only a flush draws a frame.
static void init_remote_fixture(remote_fixture *self) {
    vc_stage_desc stage = {.allocator = test_make_allocator(&self->heap)};
    ASSERT_OK(vc_stage_create(&stage, &self->stage, &error));
    for (int i = 0; i < ENTITY_COUNT; i++)
        self->boxes[i] = add_box(self->stage, TRANSLATION(0, 0, 0));
    vc_graphics_desc desc = {.tick_seconds = 1e6, .frame_rate = 1e-3};
    ASSERT_OK(vc_graphics_start(&desc, &self->graphics, &error));
    ASSERT_OK(vc_remote_attach(self->graphics, self->stage, &self->remote, &error));
    for (int frame = 0; frame < 2; frame++) ASSERT_OK(vc_graphics_flush(self->graphics, &error));
}

static void fail_next_allocation(void *data) {
    remote_fixture *self = *(remote_fixture **)data;
    self->heap.fail_at = self->heap.requests + 1;
}

static void commit_stage(void *data) {
    (void)vc_stage_commit((*(remote_fixture **)data)->stage, nullptr);
}

static void stop_and_expect_position(remote_fixture *self, float x) {
    vc_graphics_stop(self->graphics);
    for (int i = 0; i < ENTITY_COUNT; i++) {
        vc_entity_info info;
        ASSERT_OK(vc_entity_describe(self->stage, self->boxes[i], &info, &error));
        EXPECT(info.transform[12] == x, "box %d is at %g", i, info.transform[12]);
    }
    vc_stage_destroy(self->stage);
}

TEST_EACH(tick_allocates_nothing_after_its_first_command, 2) {
    remote_fixture fixture = {}, *self = &fixture;
    init_remote_fixture(self);
    if (_i) ASSERT_OK(vc_graphics_send(fixture.graphics, commit_stage, &self, sizeof self, &error));
    ASSERT_OK(vc_graphics_send(fixture.graphics, fail_next_allocation, &self, sizeof self, &error));
    for (int i = 0; i < 2 * ENTITY_COUNT; i++)
        ASSERT_OK(vc_remote_teleport(fixture.remote, fixture.boxes[i % ENTITY_COUNT],
                                     TRANSLATION(i < ENTITY_COUNT ? 3 : 7, 0, 0), &error));
    ASSERT_OK(vc_graphics_submit(fixture.graphics, &error));
    stop_and_expect_position(self, 7);
}

static vc_status commit_and_count(void *user, vc_renderer *, vc_error *error) {
    remote_fixture *self = user;
    vc_status status = vc_stage_commit(self->stage, error);
    self->requests = self->heap.requests;
    return status;
}

// If it needed memory and none were available, the entity would stop part way forever.
TEST(interpolation_allocates_nothing_after_it_starts) {
    remote_fixture fixture = {};
    init_remote_fixture(&fixture);
    ASSERT_OK(vc_remote_move(fixture.remote, fixture.boxes[0], TRANSLATION(0, 7, 0), &error));
    ASSERT_OK(vc_graphics_submit(fixture.graphics, &error));
    ASSERT_OK(vc_graphics_flush(fixture.graphics, &error));
    ASSERT_OK(vc_graphics_run(fixture.graphics, commit_and_count, &fixture, &error));
    vc_graphics_stop(fixture.graphics);
    ck_assert_uint_eq(fixture.heap.requests, fixture.requests);
    vc_stage_destroy(fixture.stage);
}
