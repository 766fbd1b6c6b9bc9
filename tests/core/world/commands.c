// Sends the same random commands through the render thread and directly to other Stages, and
// compares the results.
#include "tests/core/world/fixture.h"

constexpr int SLOT_COUNT = 600;
constexpr int STAGE_COUNT = 2;
constexpr int MODEL_COUNT = 3;

typedef struct entity_pair {
    vc_entity direct, remote_handle; // Zero in an empty slot.
    uint32_t stage;
} entity_pair;

typedef struct mirrored_stages {
    uint64_t seed;
    vc_stage *direct[STAGE_COUNT], *threaded[STAGE_COUNT];
    vc_graphics *graphics;
    vc_remote *remotes[STAGE_COUNT];
    vc_model *models[MODEL_COUNT];
    entity_pair pairs[SLOT_COUNT];
} mirrored_stages;

static uint32_t random_below(mirrored_stages *self, uint32_t limit) {
    return rng_below(&self->seed, limit);
}

static void add_pair(mirrored_stages *self, entity_pair *slot, const float transform[16]) {
    vc_light light = make_random_light(&self->seed, 10);
    uint32_t kind = random_below(self, 10);
    vc_entity_desc desc = {.transform = kind == 3 ? nullptr : transform,
                           .layers = random_below(self, 4)};
    desc.light = kind == 0 ? &light : nullptr;
    desc.lens = kind == 1 ? &square_lens : nullptr;
    desc.model = kind == 2 ? self->models[0] : nullptr;
    if (kind > 2) desc.bounds = test_make_random_box(&self->seed, 5);
    slot->stage = random_below(self, STAGE_COUNT);
    ASSERT_OK(vc_entity_add(self->direct[slot->stage], &desc, &slot->direct, &error));
    ASSERT_OK(vc_remote_add(self->remotes[slot->stage], &desc, &slot->remote_handle, &error));
}

// Some commands are invalid for their entity's kind. Both APIs must then return the same status.
#define EXPECT_SAME_STATUS(direct_call, remote_call, ...)                                          \
    EXPECT(direct_call(stage, slot->direct, __VA_ARGS__, nullptr) ==                               \
               remote_call(remote, slot->remote_handle, __VA_ARGS__, nullptr),                     \
           #remote_call " returns another status than " #direct_call)

static void copy_pair(mirrored_stages *self, entity_pair *from, bool transfer) {
    entity_pair *to = transfer ? from : &self->pairs[random_below(self, SLOT_COUNT)], old = *from;
    if (!transfer && to->direct.generation) return;
    to->stage = transfer ? !old.stage : random_below(self, STAGE_COUNT);
    vc_stage *stage = self->direct[old.stage], *target = self->direct[to->stage];
    vc_remote *remote = self->remotes[old.stage], *other = self->remotes[to->stage];
    ASSERT_OK(transfer ? vc_entity_transfer(stage, old.direct, target, &to->direct, &error)
                       : vc_entity_clone(stage, old.direct, target, &to->direct, &error));
    ASSERT_OK((transfer ? vc_remote_transfer : vc_remote_clone)(remote, old.remote_handle, other,
                                                                &to->remote_handle, &error));
}

static void run_random_command(mirrored_stages *self) {
    entity_pair *slot = &self->pairs[random_below(self, SLOT_COUNT)];
    float transform[16];
    make_random_transform(&self->seed, 40, transform);
    if (!slot->direct.generation) {
        add_pair(self, slot, transform);
        return;
    }
    vc_stage *stage = self->direct[slot->stage];
    vc_remote *remote = self->remotes[slot->stage];
    uint32_t value = random_below(self, 20), choice = random_below(self, 20);
    vc_box box = test_make_random_box(&self->seed, 5);
    vc_light light = make_random_light(&self->seed, 10);
    vc_lens lens = square_lens;
    lens.projection[0] = (float)value;
    switch (choice) {
    case 0:
    case 1:
        ASSERT_OK(vc_entity_remove(stage, slot->direct, &error));
        ASSERT_OK(vc_remote_remove(remote, slot->remote_handle, &error));
        *slot = (entity_pair){};
        break;
    case 2:
    case 3: copy_pair(self, slot, choice == 3); break;
    case 4: EXPECT_SAME_STATUS(vc_entity_move, vc_remote_teleport, transform); break;
    case 5: EXPECT_SAME_STATUS(vc_entity_set_bounds, vc_remote_set_bounds, &box); break;
    case 6:
        EXPECT_SAME_STATUS(vc_entity_set_flags, vc_remote_set_flags,
                           value | (uint32_t)(self->seed % 4) * VC_ENTITY_UNDRAWN,
                           transform[0] > 0.3F);
        break;
    case 7: EXPECT_SAME_STATUS(vc_entity_set_layers, vc_remote_set_layers, value); break;
    case 8: EXPECT_SAME_STATUS(vc_entity_set_user, vc_remote_set_user, self->seed); break;
    case 9:
        EXPECT_SAME_STATUS(vc_entity_set_model, vc_remote_set_model,
                           self->models[value % MODEL_COUNT]);
        break;
    case 10: EXPECT_SAME_STATUS(vc_entity_set_light, vc_remote_set_light, &light); break;
    case 11: EXPECT_SAME_STATUS(vc_entity_set_lens, vc_remote_set_lens, &lens); break;
    case 12:
        ASSERT_OK(vc_door_set_named(stage, "gate", value % 2, &error));
        ASSERT_OK(vc_remote_set_door(remote, "gate", value % 2, &error));
        break;
    default: EXPECT_SAME_STATUS(vc_entity_move, vc_remote_move, transform);
    }
}

// Sends commands that allocate and free handles, and cancels the tick.
static void send_and_cancel_commands(mirrored_stages *self) {
    for (int i = 0; i < 30; i++) {
        const entity_pair *slot = &self->pairs[random_below(self, SLOT_COUNT)];
        vc_remote *remote = self->remotes[slot->stage];
        if (i % 2)
            ASSERT_OK(vc_remote_add(remote, &(vc_entity_desc){.model = self->models[0]}, nullptr,
                                    &error));
        else if (vc_remote_exists(remote, slot->remote_handle))
            ASSERT_OK(vc_remote_remove(remote, slot->remote_handle, &error));
    }
    vc_graphics_cancel(self->graphics);
}

static bool floats_equal(const void *expected, const void *actual, size_t size) {
    bool same = true;
    for (size_t i = 0; i < size / sizeof(float); i++)
        same &= ((const float *)expected)[i] == ((const float *)actual)[i];
    return same;
}

#define MEMBER_EQUAL(member) floats_equal(&expected.member, &actual.member, sizeof expected.member)

static void expect_stages_equal(const mirrored_stages *self) {
    for (int stage_index = 0; stage_index < STAGE_COUNT; stage_index++) {
        ck_assert_uint_eq(vc_stage_entity_count(self->direct[stage_index]),
                          vc_stage_entity_count(self->threaded[stage_index]));
        ck_assert(vc_door_is_open(self->direct[stage_index], 0) ==
                  vc_door_is_open(self->threaded[stage_index], 0));
    }
    for (const entity_pair *slot = self->pairs; slot < self->pairs + SLOT_COUNT; slot++) {
        if (!slot->direct.generation) continue;
        vc_entity_info expected, actual;
        ASSERT_OK(vc_entity_describe(self->direct[slot->stage], slot->direct, &expected, &error));
        ASSERT_OK(
            vc_entity_describe(self->threaded[slot->stage], slot->remote_handle, &actual, &error));
        EXPECT(expected.kind == actual.kind && expected.layers == actual.layers &&
                   expected.flags == actual.flags && expected.user == actual.user &&
                   expected.model == actual.model && expected.light.type == actual.light.type &&
                   MEMBER_EQUAL(light.range) && MEMBER_EQUAL(light.angle) &&
                   MEMBER_EQUAL(lens.projection) && MEMBER_EQUAL(transform) &&
                   MEMBER_EQUAL(bounds) && MEMBER_EQUAL(world_bounds),
               "entity %u differs", slot->remote_handle.id);
    }
}

static vc_status make_views(void *user, vc_renderer *renderer, vc_error *) {
    mirrored_stages *self = user;
    for (int i = 0; i < 2 * STAGE_COUNT; i++) {
        vc_stage *stage = self->threaded[i % STAGE_COUNT];
        add_view(renderer, (vc_view_desc){nullptr, stage, .camera = vc_stage_entity(stage, 0)});
    }
    return VC_OK;
}

// The events of each View must sum to its visible count.
static void poll_events(mirrored_stages *self, int64_t net_event_counts[2 * STAGE_COUNT]) {
    vc_report report;
    ASSERT_OK(vc_graphics_poll(self->graphics, &report, &error));
    EXPECT(report.problem.code == VC_OK, "%s", report.problem.message);
    for (uint32_t i = 0; i < report.view_count; i++) {
        net_event_counts[i] += (int64_t)report.views[i].entered.count - report.views[i].left.count;
        EXPECT(net_event_counts[i] == report.views[i].visible.count, "events were lost");
    }
}

// The second round is shorter, and does not interpolate.
TEST_EACH(remote_matches_direct_api_after_random_commands, 2) {
    mirrored_stages *self = calloc(1, sizeof *self);
    vc_pool *pool = nullptr;
    ASSERT_OK(vc_pool_create(2, nullptr, &pool, &error));
    for (int i = 0; i < MODEL_COUNT - 1; i++)
        ASSERT_OK(vc_model_create(&(vc_model_desc){.bounds = test_make_random_box(&self->seed, 3)},
                                  &self->models[i], &error));
    for (int i = 0; i < 2 * STAGE_COUNT; i++) {
        vc_stage **stage = i % 2 ? &self->direct[i / 2] : &self->threaded[i / 2];
        ASSERT_OK(
            vc_stage_create(&(vc_stage_desc){"octree", .jobs = vc_pool_jobs(pool)}, stage, &error));
        ASSERT_OK(vc_door_add(*stage, "gate", nullptr, &error));
        add_camera(*stage, nullptr);
        ASSERT_OK(vc_entity_remove(*stage, add_box(*stage, nullptr), &error));
    }
    vc_graphics_desc desc = {.start = make_views, .user = self, .tick_seconds = _i ? 0 : 0.003};
    ASSERT_OK(vc_graphics_start(&desc, &self->graphics, &error));
    for (int stage_index = 0; stage_index < STAGE_COUNT; stage_index++)
        ASSERT_OK(vc_remote_attach(self->graphics, self->threaded[stage_index],
                                   &self->remotes[stage_index], &error));
    int64_t net_event_counts[2 * STAGE_COUNT] = {};
    for (int command = 0; command < (_i ? 50000 : 1000000); command++) {
        run_random_command(self);
        if (random_below(self, 1000)) continue;
        ASSERT_OK(vc_graphics_submit(self->graphics, &error));
        poll_events(self, net_event_counts);
        if (!random_below(self, 5)) send_and_cancel_commands(self);
    }
    ASSERT_OK(vc_graphics_submit(self->graphics, &error));
    vc_graphics_stop(self->graphics);
    expect_stages_equal(self);
    for (int stage_index = 0; stage_index < STAGE_COUNT; stage_index++) {
        vc_stage_destroy(self->direct[stage_index]);
        vc_stage_destroy(self->threaded[stage_index]);
    }
    for (int i = 0; i < MODEL_COUNT; i++) vc_model_release(self->models[i]);
    vc_pool_destroy(pool);
    free(self);
}
