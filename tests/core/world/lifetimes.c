// Creates and destroys Stages, Views, links and entities in random order, between frames and link
// updates.
#include "tests/core/world/fixture.h"

constexpr int STAGE_COUNT = 2;
constexpr int VIEW_COUNT = 6;
constexpr int ID_LIMIT = 24;
constexpr int STEP_COUNT = 1500;

typedef struct lifetime_fixture {
    uint64_t seed;
    test_heap heap;
    vc_allocator allocator;
    vc_stage *stages[STAGE_COUNT];
    vc_links *links[STAGE_COUNT];
    vc_renderer *renderer;
    vc_view *views[VIEW_COUNT];
    // A generation or 0, derived only from the events.
    uint32_t tracked_generations[VIEW_COUNT][ID_LIMIT];
} lifetime_fixture;

static uint32_t random_below(lifetime_fixture *self, uint32_t count) {
    return rng_below(&self->seed, count);
}

// The old links outlive their Stage.
static void recreate_stage(lifetime_fixture *self, uint32_t stage_index) {
    vc_stage_destroy(self->stages[stage_index]);
    vc_links_destroy(self->links[stage_index]);
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){"octree", .allocator = self->allocator},
                              &self->stages[stage_index], &error));
    ASSERT_OK(vc_links_create(self->stages[stage_index], &self->links[stage_index], &error));
}

static void edit_randomly(lifetime_fixture *self, vc_stage *stage, vc_entity entity) {
    float transform[16];
    make_random_transform(&self->seed, 5, transform);
    if (entity.generation && random_below(self, 3))
        ASSERT_OK(vc_entity_move(stage, entity, transform, &error));
    else if (entity.generation) ASSERT_OK(vc_entity_remove(stage, entity, &error));
    else if (vc_stage_entity_count(stage) == ID_LIMIT) return;
    else if (random_below(self, 2)) add_box(stage, transform);
    else if (random_below(self, 2)) add_camera(stage, transform);
    else add_light(stage, make_random_light(&self->seed, 8), transform);
}

// Does nothing if `camera` is not a camera.
static void replace_view(lifetime_fixture *self, vc_stage *stage, vc_entity camera) {
    uint32_t view_index = random_below(self, VIEW_COUNT);
    vc_view_desc desc = {.stage = stage, .camera = camera, .sort = random_below(self, 2)};
    desc.strategy.cube = !random_below(self, 4);
    vc_view *created = nullptr;
    if (vc_view_create(self->renderer, &desc, &created, nullptr) != VC_OK) return;
    vc_view_destroy(self->views[view_index]);
    self->views[view_index] = created;
    memset(self->tracked_generations[view_index], 0, sizeof self->tracked_generations[view_index]);
    vc_view *source = self->views[random_below(self, VIEW_COUNT)];
    (void)vc_view_depend(created, source, vc_stage_entity(stage, random_below(self, ID_LIMIT)),
                         nullptr);
}

static void check_frame(const vc_frame *frame, uint32_t tracked_generations[ID_LIMIT]) {
    for (uint32_t i = 0; i < frame->left.count; i++) {
        vc_entity left_entity = frame->left.entities[i];
        EXPECT(tracked_generations[left_entity.id] == left_entity.generation,
               "%u left, and had not entered", left_entity.id);
        tracked_generations[left_entity.id] = 0;
    }
    for (uint32_t i = 0; i < frame->entered.count; i++) {
        vc_entity entered_entity = frame->entered.entities[i];
        EXPECT(!tracked_generations[entered_entity.id], "%u entered twice", entered_entity.id);
        tracked_generations[entered_entity.id] = entered_entity.generation;
    }
    for (uint32_t id = 0; id < ID_LIMIT; id++) {
        bool seen = test_contains_id(frame->models, id) || test_contains_id(frame->lights, id);
        EXPECT(tracked_generations[id] == (seen ? vc_stage_entity(frame->stage, id).generation : 0),
               "the events are wrong about %u", id);
    }
}

TEST_EACH(view_events_match_visible_set_for_any_destruction_order, 4) {
    lifetime_fixture self = {.seed = (uint64_t)_i};
    self.allocator = test_make_allocator(&self.heap);
    ASSERT_OK(vc_renderer_create(nullptr, &self.allocator, &self.renderer, &error));
    uint32_t left_event_count = 0;
    for (uint32_t step = 0; step < STEP_COUNT; step++) {
        uint32_t stage_index = random_below(&self, STAGE_COUNT);
        if (!self.stages[stage_index] || !random_below(&self, 200))
            recreate_stage(&self, stage_index);
        edit_randomly(&self, self.stages[stage_index],
                      vc_stage_entity(self.stages[stage_index], random_below(&self, ID_LIMIT)));
        vc_entity entity = vc_stage_entity(self.stages[stage_index], random_below(&self, ID_LIMIT));
        if (!random_below(&self, 3)) replace_view(&self, self.stages[stage_index], entity);
        // Fails for a model, which is part of the test.
        (void)vc_links_update(self.links[stage_index], &entity, 1, nullptr);
        if (random_below(&self, 3)) continue;
        ASSERT_OK(vc_renderer_frame(self.renderer, &error));
        for (uint32_t view_index = 0; view_index < VIEW_COUNT; view_index++) {
            const vc_frame *frame =
                self.views[view_index] ? vc_view_frame(self.views[view_index]) : nullptr;
            if (!frame) continue;
            check_frame(frame, self.tracked_generations[view_index]);
            left_event_count += frame->left.count;
        }
    }
    ck_assert_uint_gt(left_event_count, 50);
    vc_stage_destroy(self.stages[0]);
    vc_links_destroy(self.links[1]);
    vc_renderer_destroy(self.renderer);
    vc_stage_destroy(self.stages[1]);
    vc_links_destroy(self.links[0]);
    ck_assert_uint_eq(self.heap.bytes, 0);
}
