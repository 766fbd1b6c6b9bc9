// Tests Views: strategies, eyes, dependencies, events, errors and parallel culling.
#include "common/geometry/vector.h"
#include "tests/core/world/fixture.h"

typedef struct view_fixture {
    vc_stage *stage;
    vc_entity camera; // Id 0.
    vc_renderer *renderer;
    draw_recorder recorder;
} view_fixture;

static void init_fixture(view_fixture *self) {
    self->recorder.text[0] = 0;
    self->stage = create_stage("octree");
    self->camera = add_camera(self->stage, nullptr);
    self->renderer = create_recording_renderer(&self->recorder);
}

static void destroy_fixture(view_fixture *self) {
    vc_renderer_destroy(self->renderer);
    vc_stage_destroy(self->stage);
}

static vc_view *add_sorted_view(view_fixture *self, vc_view_desc desc) {
    desc.stage = self->stage;
    desc.sort = true;
    if (!desc.camera.generation) desc.camera = self->camera;
    return add_view(self->renderer, desc);
}

#define EXPECT_DRAWS(self, expected)                                                               \
    ck_assert_str_eq(record_frame((self).renderer, &(self).recorder), expected)

TEST(strategies_produce_expected_batches) {
    view_fixture fixture;
    init_fixture(&fixture);
    for (int i = 1; i <= 3; i++) add_box(fixture.stage, TRANSLATION(0, 0, -10 * (float)i));
    add_point_light(fixture.stage, 6, TRANSLATION(0, 0, -15));
    add_point_light(fixture.stage, 2, TRANSLATION(0, 0, -20));
    add_point_light(fixture.stage, 2, TRANSLATION(0, 1, -20));
    add_point_light(fixture.stage, 2, TRANSLATION(0, 0, 20));
    vc_view *view = add_sorted_view(&fixture, (vc_view_desc){.name = "v"});
    EXPECT_DRAWS(fixture, "v:0{(1 2 3|)+(1 2|4)+(2|5)+(2|6)}");
    vc_view_desc desc = *vc_view_describe(view);
    desc.strategy = vc_strategy_lights_per_pass(2);
    ASSERT_OK(vc_view_set(view, &desc, &error));
    EXPECT_DRAWS(fixture, "v:0{(1|4)(2|4 5)(3|)+(2|6)}");
    desc.strategy = vc_strategy_lights_per_pass(1);
    ASSERT_OK(vc_view_set(view, &desc, &error));
    EXPECT_DRAWS(fixture, "v:0{(1 2|4)(3|)+(2|5)+(2|6)}");
    destroy_fixture(&fixture);
}

TEST(cube_map_draws_each_model_only_in_its_faces) {
    view_fixture fixture;
    init_fixture(&fixture);
    ASSERT_OK(vc_entity_move(fixture.stage, fixture.camera, HALF_TURN(0, 0, 1), &error));
    add_box(fixture.stage, TRANSLATION(5, 0, 1));
    add_box(fixture.stage, TRANSLATION(0, -6, 1));
    add_box(fixture.stage, TRANSLATION(-7, 0, 8));
    add_box(fixture.stage, TRANSLATION(0, 0, -150));
    add_point_light(fixture.stage, 1, TRANSLATION(0, -7, 1));
    add_sorted_view(
        &fixture, (vc_view_desc){"c", .strategy = vc_strategy_cube(vc_strategy_pass_per_light())});
    EXPECT_DRAWS(fixture, "c:0{(1|)}c:1{(3|)}c:2{}c:3{(2|)+(2|5)}c:4{(3|)}c:5{}");
    destroy_fixture(&fixture);
}

TEST(stereo_view_shares_one_list_between_eyes) {
    view_fixture fixture;
    init_fixture(&fixture);
    add_box(fixture.stage, TRANSLATION(-5, 0, -5));
    add_box(fixture.stage, TRANSLATION(10, 0, -6));
    add_box(fixture.stage, TRANSLATION(20, 0, -6));
    vc_view *view = add_sorted_view(
        &fixture,
        (vc_view_desc){"s", .right_eye = add_camera(fixture.stage, TRANSLATION(4, 0, 0))});
    EXPECT_DRAWS(fixture, "s:0{(1 2|)}s:1{(1 2|)}");
    ck_assert(vc_view_frame(view)->eyes[1].view[12] == -4);
    destroy_fixture(&fixture);
}

TEST(unsorted_view_batches_models_with_equal_lights) {
    view_fixture fixture;
    init_fixture(&fixture);
    for (int i = 0; i < 6; i++) add_box(fixture.stage, TRANSLATION(0, 0, -10 * (float)(1 + i % 3)));
    add_point_light(fixture.stage, 2, TRANSLATION(0, 0, -10));
    add_point_light(fixture.stage, 2, TRANSLATION(0, 0, -20));
    add_view(fixture.renderer, (vc_view_desc){"v", fixture.stage, fixture.camera,
                                              .strategy = vc_strategy_lights_per_pass(4)});
    const char *drawn = record_frame(fixture.renderer, &fixture.recorder);
    EXPECT(strstr(drawn, "(1 4|7)") && strstr(drawn, "(2 5|8)") && strstr(drawn, "(3 6|)"), "%s",
           drawn);
    destroy_fixture(&fixture);
}

TEST(view_applies_its_layers_and_min_size) {
    view_fixture fixture;
    init_fixture(&fixture);
    add_box(fixture.stage, TRANSLATION(0, 0, -5));
    // Spans 0.0173 of the height.
    vc_entity far = add_box(fixture.stage, TRANSLATION(0, 0, -50.5F));
    ASSERT_OK(vc_entity_set_layers(fixture.stage, add_box(fixture.stage, TRANSLATION(0, 0, -60)), 2,
                                   &error));
    add_sorted_view(&fixture, (vc_view_desc){"a", .min_size = 0.017F});
    add_sorted_view(&fixture, (vc_view_desc){"b", .min_size = 0.018F});
    add_sorted_view(&fixture, (vc_view_desc){"c", .layers = 2});
    EXPECT_DRAWS(fixture, "a:0{(1 2|)}b:0{(1|)}c:0{(3|)}");
    ASSERT_OK(vc_entity_set_flags(fixture.stage, far, VC_ENTITY_ALWAYS_VISIBLE, true, &error));
    EXPECT_DRAWS(fixture, "a:0{(1 2|)}b:0{(1 2|)}c:0{(3|)}");
    destroy_fixture(&fixture);
}

TEST(source_views_render_first_and_only_while_needed) {
    view_fixture fixture;
    init_fixture(&fixture);
    vc_entity screen = add_box(fixture.stage, TRANSLATION(0, 0, -5));
    vc_stage *other = create_stage(nullptr);
    vc_view *main_view = add_sorted_view(&fixture, (vc_view_desc){.name = "main"});
    vc_view *mirror = add_sorted_view(&fixture, (vc_view_desc){"mirror", .layers = 2});
    vc_view *panel = add_view(fixture.renderer,
                              (vc_view_desc){"panel", other, .camera = add_camera(other, nullptr)});
    ASSERT_OK(vc_view_depend(main_view, mirror, screen, &error));
    ASSERT_OK(vc_view_depend(main_view, panel, screen, &error));
    ASSERT_OK(vc_view_depend(mirror, panel, (vc_entity){}, &error));
    EXPECT_DRAWS(fixture, "panel:0{}mirror:0{}main:0{(1|)}");
    ASSERT_OK(vc_entity_move(fixture.stage, screen, TRANSLATION(0, 0, 5), &error));
    EXPECT_DRAWS(fixture, "main:0{}");
    ck_assert(!vc_view_frame(panel));

    ASSERT_FAILS(VC_ERROR_CYCLE, "panel -> main -> mirror -> panel",
                 vc_view_depend(panel, main_view, (vc_entity){}, &error));
    ASSERT_FAILS(VC_ERROR_CYCLE, "main -> main",
                 vc_view_depend(main_view, main_view, screen, &error));

    vc_view_desc desc = *vc_view_describe(mirror);
    desc.always = true;
    ASSERT_OK(vc_view_set(mirror, &desc, &error));
    EXPECT_DRAWS(fixture, "panel:0{}mirror:0{}main:0{}");
    vc_stage_destroy(other);
    EXPECT_DRAWS(fixture, "mirror:0{}main:0{}");
    vc_view_destroy(mirror);
    EXPECT_DRAWS(fixture, "main:0{}");
    ASSERT_OK(vc_entity_remove(fixture.stage, fixture.camera, &error));
    EXPECT_DRAWS(fixture, "");
    destroy_fixture(&fixture);
}

static vc_status return_user_status(const vc_strategy *self, const vc_backend *, const vc_frame *,
                                    vc_error *) {
    return *(vc_status *)self->user;
}

TEST(view_events_are_relative_to_last_drawn_frame) {
    view_fixture fixture;
    init_fixture(&fixture);
    vc_entity first = add_box(fixture.stage, TRANSLATION(0, 0, -5)),
              second = add_box(fixture.stage, TRANSLATION(0, 0, 5));
    vc_status render_status = VC_OK;
    vc_view *view = add_sorted_view(
        &fixture,
        (vc_view_desc){"v", .strategy = {.render = return_user_status, .user = &render_status}});
    EXPECT_DRAWS(fixture, "");
    ck_assert_str_eq(format_entities(vc_view_frame(view)->entered), "1");
    EXPECT_DRAWS(fixture, "");
    ck_assert(!vc_view_frame(view)->entered.count && !vc_view_frame(view)->left.count);

    ASSERT_OK(vc_entity_move(fixture.stage, second, TRANSLATION(0, 0, -6), &error));
    render_status = VC_ERROR_CANCELLED;
    ASSERT_FAILS(VC_ERROR_CANCELLED, "View \"v\"", vc_renderer_frame(fixture.renderer, &error));
    render_status = VC_OK;
    ASSERT_OK(vc_entity_remove(fixture.stage, first, &error));
    ck_assert_uint_eq(add_box(fixture.stage, TRANSLATION(0, 0, -7)).id, first.id);
    EXPECT_DRAWS(fixture, "");
    const vc_frame *frame = vc_view_frame(view);
    ck_assert_str_eq(format_entities(frame->entered), "1 2");
    ck_assert_str_eq(format_entities(frame->left), "1");
    ck_assert_uint_eq(frame->left.entities[0].generation, first.generation);

    ASSERT_OK(vc_entity_show(fixture.stage, second, false, &error));
    EXPECT_DRAWS(fixture, "");
    ck_assert_str_eq(format_entities(frame->left), "2");
    destroy_fixture(&fixture);
}

TEST(invalid_view_fails_by_name_without_blocking_others) {
    view_fixture fixture;
    init_fixture(&fixture);
    vc_view_desc desc = {"lobby", fixture.stage, .camera = add_box(fixture.stage, nullptr)};
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "View \"lobby\": entity 1 is not a camera",
                 vc_view_create(fixture.renderer, &desc, nullptr, &error));
    desc.camera = fixture.camera;
    desc.min_size = NAN;
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "min_size",
                 vc_view_create(fixture.renderer, &desc, nullptr, &error));
    add_sorted_view(&fixture, (vc_view_desc){.name = "flat"});
    ASSERT_OK(vc_entity_move(fixture.stage, fixture.camera, (float[16]){[15] = 1}, &error));
    vc_view *valid_view =
        add_sorted_view(&fixture, (vc_view_desc){.camera = add_camera(fixture.stage, nullptr)});
    ASSERT_FAILS(VC_ERROR_CAMERA, "View \"flat\"", vc_renderer_frame(fixture.renderer, &error));
    ck_assert(vc_view_frame(valid_view));
    destroy_fixture(&fixture);
}

TEST(frame_casters_include_off_screen_models) {
    view_fixture fixture;
    init_fixture(&fixture);
    add_box(fixture.stage, TRANSLATION(0, 0, 5));
    add_box(fixture.stage, TRANSLATION(0, 0, 15));
    vc_entity receiver = add_box(fixture.stage, TRANSLATION(0, 0, -5));
    ASSERT_OK(vc_entity_set_layers(fixture.stage, receiver, 2, &error));
    vc_shadow shadow = {.light = add_point_light(fixture.stage, 30, TRANSLATION(0, 0, 10))};
    // Not the caster's.
    vc_view *view = add_sorted_view(&fixture, (vc_view_desc){.name = "v", .layers = 2});
    EXPECT_DRAWS(fixture, "v:0{(3|)}");
    vc_ids casters;
    ASSERT_OK(vc_frame_casters(vc_view_frame(view), &shadow, &casters, &error));
    ck_assert_str_eq(format_ids(casters), "1");
    destroy_fixture(&fixture);
}

TEST(orthographic_view_sorts_by_depth_and_filters_by_height) {
    view_fixture fixture;
    init_fixture(&fixture);
    const vc_lens orthographic_lens = {
        .projection = {[0] = 0.01F, [5] = 0.1F, [10] = -0.01F, [14] = -1, [15] = 1}};
    ASSERT_OK(vc_entity_set_lens(fixture.stage, fixture.camera, &orthographic_lens, &error));
    add_box(fixture.stage, TRANSLATION(0, 0, -90));
    add_box(fixture.stage, TRANSLATION(95, 0, -10));
    add_sorted_view(&fixture, (vc_view_desc){"a", .min_size = 0.086F});
    add_sorted_view(&fixture, (vc_view_desc){"b", .min_size = 0.087F});
    EXPECT_DRAWS(fixture, "a:0{(2 1|)}b:0{}");
    destroy_fixture(&fixture);
}

TEST(frame_succeeds_with_zero_scale_spot_light) {
    view_fixture fixture;
    init_fixture(&fixture);
    add_box(fixture.stage, TRANSLATION(0, 0, -5));
    add_light(fixture.stage, (vc_light){VC_LIGHT_SPOT, 3, 30}, (float[16]){[14] = -4, [15] = 1});
    add_sorted_view(&fixture, (vc_view_desc){.name = "v"});
    EXPECT_DRAWS(fixture, "v:0{(1|)+(1|2)}");
    destroy_fixture(&fixture);
}

// A custom job system that counts the tasks and runs them in reverse order.
static void run_backwards(void *user, vc_task *task, void *argument, uint32_t count) {
    *(uint32_t *)user += count;
    while (count--) task(argument, count, count % 3);
}

TEST(renderer_runs_tasks_on_custom_job_system) {
    view_fixture fixture;
    uint32_t tasks = 0;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.jobs = {run_backwards, &tasks, 3}}, &fixture.stage,
                              &error));
    fixture.camera = add_camera(fixture.stage, nullptr);
    fixture.renderer = create_recording_renderer(&fixture.recorder);
    add_box(fixture.stage, TRANSLATION(0, 0, -5));
    add_sorted_view(&fixture, (vc_view_desc){.name = "a"});
    add_sorted_view(&fixture, (vc_view_desc){.name = "b"});
    EXPECT_DRAWS(fixture, "a:0{(1|)}b:0{(1|)}");
    ck_assert_uint_eq(tasks, 4); // Each View is culled, and sorted.
    for (int i = 0; i < 100; i++)
        add_point_light(fixture.stage, i == 99 ? 10 : 1, TRANSLATION(0, 0, -10));
    EXPECT_DRAWS(fixture, "a:0{(1|)+(1|101)}b:0{(1|)+(1|101)}");
    ck_assert_uint_gt(tasks, 8);
    destroy_fixture(&fixture);
}

constexpr int MODEL_COUNT = 900;
constexpr int LIGHT_COUNT = 60;
constexpr int VIEW_COUNT = 8;

// For each model, a hash of its set of lights, and whether its non-additive batch was drawn.
typedef struct lighting_record {
    uint64_t light[MODEL_COUNT];
    uint32_t has_base_pass[MODEL_COUNT];
} lighting_record;

static uint64_t hash_light(uint64_t light) { return rng_next(&light); }

static void record_lighting(void *, const vc_frame *frame, const vc_batch *batch) {
    lighting_record *actual = frame->target;
    for (uint32_t i = 0; i < batch->models.count; i++) {
        uint32_t id = batch->models.ids[i];
        EXPECT(actual->has_base_pass[id] == batch->additive,
               "a model's first batch is not its base");
        actual->has_base_pass[id] = 1;
        for (uint32_t k = 0; k < batch->lights.count; k++)
            actual->light[id] += hash_light(batch->lights.ids[k]);
    }
}

static double compute_distance(const vc_stage *stage, uint32_t id, const double eye[3]) {
    vc_entity_info info;
    ASSERT_OK(vc_entity_describe(stage, vc_stage_entity(stage, id), &info, &error));
    return point_aabb_distance(dvec3_load(eye), &info.world_bounds);
}

// The reference is a query for the camera, and one for each light.
static void expect_lighting_matches(const vc_frame *frame, vc_query *query) {
    const lighting_record *actual = frame->target;
    lighting_record *expected = calloc(1, sizeof *expected);
    vc_observer observer = frame->eyes[0].observer;
    vc_ids result;
    observer.kinds = VC_KIND_MODEL;
    ASSERT_OK(vc_query_run(query, &observer, &result, &error));
    for (uint32_t i = 0; i < result.count; i++) expected->has_base_pass[result.ids[i]] = 1;
    for (uint32_t k = 0; k < frame->lights.count; k++) {
        uint32_t light = frame->lights.ids[k];
        ASSERT_OK(vc_entity_observer(frame->stage, vc_stage_entity(frame->stage, light), &observer,
                                     &error));
        observer.kinds = VC_KIND_MODEL;
        ASSERT_OK(vc_query_run(query, &observer, &result, &error));
        for (uint32_t i = 0; i < result.count; i++)
            expected->light[result.ids[i]] +=
                expected->has_base_pass[result.ids[i]] * hash_light(light);
    }
    EXPECT(!memcmp(actual, expected, sizeof *expected),
           "View %s drew other models or lights than the reference", frame->name);
    const double *eye = frame->eyes[0].observer.eye;
    for (uint32_t i = 1; i < frame->models.count; i++)
        EXPECT(compute_distance(frame->stage, frame->models.ids[i - 1], eye) <=
                   compute_distance(frame->stage, frame->models.ids[i], eye) + 1e-4,
               "not front to back");
    free(expected);
}

TEST_EACH(strategies_match_reference_for_any_thread_count, 3) {
    uint64_t seed = (uint64_t)_i;
    test_heap heap = {};
    vc_pool *pool = nullptr;
    vc_stage *stage = nullptr;
    vc_query *query = nullptr;
    vc_renderer *renderer = nullptr;
    ASSERT_OK(vc_pool_create((uint32_t)_i + 1, nullptr, &pool, &error));
    vc_stage_desc desc = {"octree", .allocator = test_make_allocator(&heap),
                          .jobs = vc_pool_jobs(pool)};
    ASSERT_OK(vc_stage_create(&desc, &stage, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_renderer_create(&(vc_backend){.draw = record_lighting}, &desc.allocator, &renderer,
                                 &error));
    lighting_record *records = calloc(VIEW_COUNT, sizeof *records);
    vc_view *views[VIEW_COUNT];
    float transform[16];
    for (uint32_t i = 0; i < MODEL_COUNT + LIGHT_COUNT + VIEW_COUNT; i++) {
        make_random_transform(&seed, 30, transform);
        uint32_t view = i - MODEL_COUNT - LIGHT_COUNT;
        if (i < MODEL_COUNT) add_box(stage, transform);
        else if (i < MODEL_COUNT + LIGHT_COUNT)
            add_light(stage, make_random_light(&seed, 30), transform);
        else
            views[view] =
                add_view(renderer, (vc_view_desc){nullptr, stage, add_camera(stage, transform),
                                                  .target = records + view,
                                                  .strategy = vc_strategy_lights_per_pass(view),
                                                  .sort = true});
    }
    size_t requests = 0;
    for (int frame = 0; frame < 3; frame++) {
        memset(records, 0, VIEW_COUNT * sizeof *records);
        requests = heap.requests;
        ASSERT_OK(vc_renderer_frame(renderer, &error));
    }
    EXPECT(_i || heap.requests == requests, "a warm frame allocated");
    for (int i = 0; i < VIEW_COUNT; i++) expect_lighting_matches(vc_view_frame(views[i]), query);
    free(records);
    vc_query_destroy(query);
    vc_stage_destroy(stage);
    vc_renderer_destroy(renderer);
    vc_pool_destroy(pool);
    ck_assert_uint_eq(heap.bytes, 0);
}

TEST(frame_is_empty_after_its_stage_is_destroyed) {
    view_fixture fixture;
    init_fixture(&fixture);
    vc_entity box = add_box(fixture.stage, TRANSLATION(0, 0, -5));
    add_point_light(fixture.stage, 3, TRANSLATION(0, 0, -5));
    vc_view *view = add_sorted_view(&fixture, (vc_view_desc){.name = "v"});
    EXPECT_DRAWS(fixture, "v:0{(1|)+(1|2)}");
    const vc_frame *frame = vc_view_frame(view);
    vc_stage_destroy(fixture.stage);
    ck_assert_uint_eq(vc_frame_lights_of(frame, 0).count, 0);
    ck_assert(!vc_frame_shows(frame, 0, box.id));
    ck_assert_uint_eq(frame->models.count + frame->lights.count + frame->entered.count, 0);
    vc_renderer_destroy(fixture.renderer);
}
