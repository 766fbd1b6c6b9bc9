// Tests caster queries with receivers: known scenes, and random ones against rays in doubles.
#include "tests/core/world/fixture.h"
#include "tests/support/ray_caster.h"

#include "common/geometry/vector.h"

#include <float.h>

static const float downward_transform[16] = {1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 30, -20, 1};

// A camera at the origin, a light above its view, and boxes 0 to 4.
typedef struct receiver_fixture {
    vc_stage *stage;
    vc_renderer *renderer;
    vc_view *view;
    vc_shadow shadow;
} receiver_fixture;

static receiver_fixture create_fixture(vc_light_type light_type) {
    receiver_fixture fixture = {.stage = create_stage("octree")};
    add_box(fixture.stage, TRANSLATION(0, 0, -20));   // The only visible model.
    add_box(fixture.stage, TRANSLATION(0, 25, -20));  // Above it.
    add_box(fixture.stage, TRANSLATION(3, 25, -20));  // Above an empty part of the view.
    add_box(fixture.stage, TRANSLATION(0, -10, -20)); // Below it, in a layer of the light only.
    add_box(fixture.stage, TRANSLATION(0, 25, 40));   // Behind the view.
    ASSERT_OK(vc_entity_set_layers(fixture.stage, vc_stage_entity(fixture.stage, 3), 2, &error));
    fixture.shadow.light =
        add_light(fixture.stage, (vc_light){light_type, 50, 60}, downward_transform);
    fixture.shadow.z_far = 50;
    ASSERT_OK(vc_entity_set_layers(fixture.stage, fixture.shadow.light, 3, &error));
    fixture.renderer = create_recording_renderer(nullptr);
    fixture.view =
        add_view(fixture.renderer, (vc_view_desc){.stage = fixture.stage,
                                                  .camera = add_camera(fixture.stage, nullptr)});
    return fixture;
}

static void destroy_fixture(const receiver_fixture *fixture) {
    vc_renderer_destroy(fixture->renderer);
    vc_stage_destroy(fixture->stage);
}

static const char *format_frame_casters(const receiver_fixture *fixture,
                                        vc_caster_options options) {
    vc_ids casters;
    ASSERT_OK(vc_renderer_frame(fixture->renderer, &error));
    ASSERT_OK(vc_frame_find_casters(vc_view_frame(fixture->view), &fixture->shadow, &options,
                                    &casters, &error));
    return format_ids(casters);
}

TEST_EACH(frame_casters_shadow_only_visible_models_unless_receivers_are_ignored, 3) {
    receiver_fixture fixture = create_fixture((vc_light_type)_i);
    ck_assert_str_eq(format_frame_casters(&fixture, (vc_caster_options){}), "0 1");
    vc_ids casters;
    ASSERT_OK(vc_frame_casters(vc_view_frame(fixture.view), &fixture.shadow, &casters, &error));
    ck_assert_str_eq(format_ids(casters), "0 1");
    ck_assert_str_eq(format_frame_casters(&fixture, (vc_caster_options){.filter_radius = 20}),
                     "0 1 2 3");
    const vc_caster_options whole_view = {.ignore_receivers = true};
    ck_assert_str_eq(format_frame_casters(&fixture, whole_view), "0 1 2 3");
    fixture.shadow.z_far = 10;
    ck_assert_str_eq(format_frame_casters(&fixture, (vc_caster_options){}), "");
    destroy_fixture(&fixture);
}

TEST(frame_casters_cover_view_when_light_lights_always_visible_model) {
    receiver_fixture fixture = create_fixture(VC_LIGHT_DIRECTIONAL);
    vc_entity sky_box = vc_stage_entity(fixture.stage, 4);
    ASSERT_OK(vc_entity_set_flags(fixture.stage, sky_box, VC_ENTITY_ALWAYS_VISIBLE, true, &error));
    ck_assert_str_eq(format_frame_casters(&fixture, (vc_caster_options){}), "0 1 2 3");
    ASSERT_OK(vc_entity_set_layers(fixture.stage, sky_box, 4, &error));
    ASSERT_OK(
        vc_entity_set_layers(fixture.stage, vc_view_describe(fixture.view)->camera, 5, &error));
    ck_assert_str_eq(format_frame_casters(&fixture, (vc_caster_options){}), "0 1");
    destroy_fixture(&fixture);
}

TEST_EACH(frame_casters_omit_model_under_occluder_only_while_it_is_drawn, 3) {
    receiver_fixture fixture = create_fixture((vc_light_type)_i);
    ASSERT_OK(vc_stage_set_chain(fixture.stage, "occlusion", &error));
    const float triangle[9] = {-15, 28, -35, 15, 28, -35, 0, 28, -5};
    vc_entity_desc desc = {.flags = VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED};
    ASSERT_OK(vc_model_create(&(vc_model_desc){.triangles = triangle, .triangle_count = 1},
                              &desc.model, &error));
    vc_entity occluder;
    ASSERT_OK(vc_entity_add(fixture.stage, &desc, &occluder, &error));
    vc_model_release(desc.model);
    const vc_caster_options options = {.filter_radius = 0.01F};
    fixture.shadow.ignore_walls = true;
    ck_assert_str_eq(format_frame_casters(&fixture, options), "0 1 7");
    fixture.shadow.ignore_walls = false;
    // A wide filter samples beyond the rays that a directional light's result covers.
    if (_i == VC_LIGHT_DIRECTIONAL)
        ck_assert_str_eq(format_frame_casters(&fixture, (vc_caster_options){.filter_radius = 20}),
                         "0 1 2 3 7");
    ck_assert_str_eq(format_frame_casters(&fixture, options), "7");
    ASSERT_OK(vc_entity_set_flags(fixture.stage, occluder, VC_ENTITY_UNDRAWN, true, &error));
    ck_assert_str_eq(format_frame_casters(&fixture, options), "0 1");
    ASSERT_OK(vc_entity_set_flags(fixture.stage, occluder, VC_ENTITY_UNDRAWN, false, &error));
    ck_assert_str_eq(format_frame_casters(&fixture, options), "7");

    // An edit after the frame makes the light's result obsolete.
    vc_ids casters;
    ASSERT_OK(vc_entity_show(fixture.stage, occluder, false, &error));
    ASSERT_OK(vc_stage_commit(fixture.stage, &error));
    ASSERT_OK(vc_frame_find_casters(vc_view_frame(fixture.view), &fixture.shadow, &options,
                                    &casters, &error));
    ck_assert_str_eq(format_ids(casters), "0 1");
    destroy_fixture(&fixture);
}

TEST_EACH(frame_casters_cover_receivers_of_every_eye, 2) {
    receiver_fixture fixture = create_fixture(VC_LIGHT_DIRECTIONAL);
    vc_entity behind = add_box(fixture.stage, TRANSLATION(0, 0, 40));
    vc_view_desc desc = *vc_view_describe(fixture.view);
    if (_i) desc.strategy.cube = true;
    else desc.right_eye = add_camera(fixture.stage, HALF_TURN(0, 0, 0));
    desc.layers = 4;
    ASSERT_OK(vc_view_set(fixture.view, &desc, &error));
    ASSERT_OK(vc_entity_set_layers(fixture.stage, behind, 4, &error));
    ASSERT_OK(vc_entity_set_layers(fixture.stage, vc_stage_entity(fixture.stage, 0), 4, &error));
    ck_assert_str_eq(format_frame_casters(&fixture, (vc_caster_options){}), "1 4");
    destroy_fixture(&fixture);
}

TEST_EACH(caster_query_keeps_casters_when_boxes_span_all_floats, 3 * 2) {
    receiver_fixture fixture = create_fixture((vc_light_type)(_i / 2));
    const vc_box ground = {{-FLT_MAX, -FLT_MAX, -FLT_MAX}, {FLT_MAX, -11, FLT_MAX}};
    ASSERT_OK(vc_entity_add(fixture.stage, &(vc_entity_desc){.bounds = ground}, nullptr, &error));
    if (_i % 2) fixture.shadow.z_far = 0;
    // Rounding margins grow with the Stage's content, so model 4 may be kept too.
    const char *casters =
        format_frame_casters(&fixture, (vc_caster_options){.filter_radius = 0.1F});
    EXPECT(!strcmp(casters, "0 1 2 3 7") || !strcmp(casters, "0 1 2 3 4 7"), "the casters are %s",
           casters);
    destroy_fixture(&fixture);
}

TEST(caster_query_validates_arguments_and_ignores_non_models) {
    receiver_fixture fixture = create_fixture(VC_LIGHT_POINT);
    vc_caster_query *query = nullptr;
    vc_ids casters;
    const vc_shadow shadow = {.light = fixture.shadow.light};
    ASSERT_OK(vc_caster_query_create(fixture.stage, &query, &error));
    ASSERT_OK(vc_entity_remove(fixture.stage, vc_stage_entity(fixture.stage, 4), &error));
#define RUN(...) vc_caster_query_run(query, &shadow, nullptr, __VA_ARGS__, &casters, &error)
    ASSERT_FAILS(VC_ERROR_STATE, "commit", RUN((vc_ids){}, nullptr));
    ASSERT_OK(vc_stage_commit(fixture.stage, &error));
    ASSERT_OK(RUN((vc_ids){(uint32_t[]){4, 5, 6}, 3}, nullptr)); // A free id, a light and a camera.
    ck_assert_str_eq(format_ids(casters), "");
    ASSERT_OK(RUN((vc_ids){(uint32_t[]){3}, 1}, nullptr));
    ck_assert_str_eq(format_ids(casters), "0 1 3");
    vc_caster_options options = {.candidates = &(vc_ids){(uint32_t[]){1, 2}, 2}};
    ASSERT_OK(RUN((vc_ids){(uint32_t[]){3}, 1}, &options));
    ck_assert_str_eq(format_ids(casters), "1");
    options.candidates = &(vc_ids){(uint32_t[]){7}, 1};
    ASSERT_FAILS(VC_ERROR_HANDLE, "candidates->ids[0] is 7", RUN((vc_ids){}, &options));
    ASSERT_FAILS(VC_ERROR_HANDLE, "receivers.ids[1] is 7",
                 RUN((vc_ids){(uint32_t[]){0, 7}, 2}, nullptr));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "receivers.ids", RUN((vc_ids){nullptr, 1}, nullptr));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "filter_radius is -1",
                 RUN((vc_ids){}, &(vc_caster_options){.filter_radius = -1}));
    destroy_fixture(&fixture);
    ASSERT_FAILS(VC_ERROR_STATE, "destroyed", RUN((vc_ids){}, nullptr));
#undef RUN
    vc_caster_query_destroy(query);
}

constexpr uint32_t RECEIVER_COUNT = 21;
constexpr uint32_t MODEL_COUNT = 400;

// A random scene whose first RECEIVER_COUNT models are the receivers.
typedef struct random_scene {
    uint64_t seed;
    float scale;
    dvec3 center;
    vc_light light;
    float light_transform[16], camera_transform[16];
    vc_lens lens;
    vc_shadow shadow;
    vc_caster_options options;
    vc_box boxes[MODEL_COUNT];
    bool is_required[MODEL_COUNT];
} random_scene;

static dvec3 make_random_offset(random_scene *scene, float size) {
    double offset[3];
    for (int k = 0; k < 3; k++) offset[k] = rng_between(&scene->seed, -1, 1) * (double)size;
    return dvec3_load(offset);
}

// Returns a corner of `box`, or a point on an edge, on a face or inside.
static dvec3 pick_box_point(random_scene *scene, const vc_box *box) {
    double point[3];
    for (int k = 0; k < 3; k++) {
        double t = rng_between(&scene->seed, -1, 2);
        point[k] = t <= 0   ? box->min[k]
                   : t >= 1 ? box->max[k]
                            : box->min[k] + t * ((double)box->max[k] - box->min[k]);
    }
    return dvec3_load(point);
}

static double get_local_coordinate(const float transform[16], int axis, dvec3 point) {
    return dvec3_dot(dvec3_load_floats(transform + 4 * axis),
                     dvec3_sub(point, dvec3_load_floats(transform + 12)));
}

// Returns whether `point` is in the camera's cascade, and in the light's range and cone.
static bool is_visible_and_lit(const random_scene *scene, dvec3 point) {
    const float *camera = scene->camera_transform;
    double depth = -get_local_coordinate(camera, 2, point);
    double half_width = scene->lens.projection[11] == 0 ? 40 * scene->scale : depth;
    half_width *= 0.9999; // The camera's rotation is orthonormal only to float precision.
    if (fabs(get_local_coordinate(camera, 0, point)) > half_width ||
        fabs(get_local_coordinate(camera, 1, point)) > half_width ||
        depth < fmaxf(scene->shadow.z_near, scene->scale) ||
        depth > (scene->shadow.z_far > 0 ? scene->shadow.z_far : 99 * scene->scale))
        return false;
    if (scene->light.type == VC_LIGHT_DIRECTIONAL) return true;
    double distance =
        dvec3_length(dvec3_sub(point, dvec3_load_floats(scene->light_transform + 12)));
    return distance < scene->light.range &&
           (scene->light.type == VC_LIGHT_POINT ||
            -get_local_coordinate(scene->light_transform, 2, point) >
                distance * cos(scene->light.angle * 0.98 * MATH_PI / 180));
}

// Returns the vector from `point` to the light, or far toward a directional one.
static dvec3 get_light_vector(const random_scene *scene, dvec3 point) {
    if (scene->light.type == VC_LIGHT_DIRECTIONAL)
        return dvec3_scale(dvec3_load_floats(scene->light_transform + 8),
                           200 * (double)scene->scale);
    return dvec3_sub(dvec3_load_floats(scene->light_transform + 12), point);
}

// Returns the smallest box of floats that strictly contains `point`.
static vc_box make_point_box(dvec3 point) {
    vc_box box;
    for (int k = 0; k < 3; k++) {
        box.min[k] = nextafterf((float)dvec3_component(point, k), -INFINITY);
        box.max[k] = nextafterf((float)dvec3_component(point, k), INFINITY);
    }
    return box;
}

// Some boxes are flat, some are long, and some contain the camera or the light.
static vc_box make_random_box(random_scene *scene) {
    dvec3 center = dvec3_add(scene->center, make_random_offset(scene, 50 * scene->scale));
    vc_box box;
    for (int k = 0; k < 3; k++) {
        double half_extent =
            rng_below(&scene->seed, 6) ? exp2f(rng_between(&scene->seed, -4, 5)) * scene->scale : 0;
        box.min[k] = (float)(dvec3_component(center, k) - half_extent);
        box.max[k] = (float)(dvec3_component(center, k) + half_extent);
    }
    return box;
}

static void init_random_scene(random_scene *scene, int round) {
    *scene = (random_scene){.seed = (uint64_t)round};
    const float scale = scene->scale = exp2f(rng_between(&scene->seed, -12, 20));
    scene->center = make_random_offset(scene, round % 5 ? 0 : 20'000 * scale);
    scene->light =
        (vc_light){(vc_light_type)(round % 3), rng_between(&scene->seed, 40, 150) * scale, 0};
    scene->light.angle = rng_between(&scene->seed, 20, 120);
    float *transforms[] = {scene->light_transform, scene->camera_transform};
    for (size_t i = 0; i < countof(transforms); i++) {
        make_random_transform(&scene->seed, 1, transforms[i]);
        if (!rng_below(&scene->seed, 4))
            memcpy(transforms[i], downward_transform, sizeof downward_transform);
        dvec3_store_floats(transforms[i] + 12,
                           dvec3_add(scene->center, make_random_offset(scene, 30 * scale)));
    }
    scene->lens = square_lens;
    scene->lens.projection[14] *= scale;
    if (round % 7 == 0) // Orthographic, from depth 0 to 100.
        scene->lens = (vc_lens){.projection = {[0] = 1 / (40 * scale),
                                               [5] = 1 / (40 * scale),
                                               [10] = -1 / (50 * scale),
                                               [14] = -1,
                                               [15] = 1}};
    if (round % 2) scene->shadow = (vc_shadow){.z_near = 10 * scale, .z_far = 45 * scale};
    // A tiny radius leaves the rounding margins to keep the casters that only touch a ray.
    scene->options.filter_radius = round % 4 == 1 ? 2 * scale : FLT_MIN;
    for (uint32_t id = 0; id < MODEL_COUNT; id++) scene->boxes[id] = make_random_box(scene);
}

// Traces rays from visible points of the receivers to the light, and marks each box that one hits.
// The second half of the models become tiny boxes on such rays. Returns the number of rays.
static uint32_t trace_shadow_rays(random_scene *scene) {
    constexpr uint32_t MAX_RAY_COUNT = MODEL_COUNT / 2;
    dvec3 starts[MAX_RAY_COUNT];
    uint32_t ray_count = 0;
    for (int attempt = 0; attempt < 4000 && ray_count < MAX_RAY_COUNT; attempt++) {
        dvec3 point = pick_box_point(scene, &scene->boxes[rng_below(&scene->seed, RECEIVER_COUNT)]);
        dvec3 sample = dvec3_add_scaled(point, dvec3_normalize(make_random_offset(scene, 1)),
                                        0.999 * scene->options.filter_radius);
        if (!is_visible_and_lit(scene, point) || !is_visible_and_lit(scene, sample)) continue;
        starts[ray_count++] = sample;
        double t = attempt % 4 ? rng_between(&scene->seed, 0, 1) : 0;
        scene->boxes[MODEL_COUNT - ray_count] =
            make_point_box(dvec3_add_scaled(sample, get_light_vector(scene, sample), t));
    }
    for (uint32_t ray = 0; ray < ray_count; ray++)
        for (uint32_t id = 0; id < MODEL_COUNT; id++)
            scene->is_required[id] |= clip_ray_to_box(
                &(test_ray){starts[ray], get_light_vector(scene, starts[ray]), 0, 1},
                &scene->boxes[id], 0);
    return ray_count;
}

// Asserts that every required model is a caster, and returns the casters as text.
static const char *find_and_check_casters(const random_scene *scene, vc_simd simd,
                                          bool ignore_receivers, int round, uint32_t *total_count) {
    vc_stage *stage = nullptr;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){"octree", .simd = simd}, &stage, &error));
    uint32_t receiver_ids[RECEIVER_COUNT];
    for (uint32_t id = 0; id < RECEIVER_COUNT; id++) receiver_ids[id] = id;
    for (uint32_t id = 0; id < MODEL_COUNT; id++)
        ASSERT_OK(
            vc_entity_add(stage, &(vc_entity_desc){.bounds = scene->boxes[id]}, nullptr, &error));
    vc_shadow shadow = scene->shadow;
    shadow.light = add_light(stage, scene->light, scene->light_transform);
    vc_entity camera;
    ASSERT_OK(vc_entity_add(
        stage, &(vc_entity_desc){.lens = &scene->lens, .transform = scene->camera_transform},
        &camera, &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    vc_observer view;
    vc_caster_query *query = nullptr;
    vc_ids casters;
    const vc_caster_options options = {scene->options.filter_radius, ignore_receivers};
    ASSERT_OK(vc_entity_observer(stage, camera, &view, &error));
    ASSERT_OK(vc_caster_query_create(stage, &query, &error));
    ASSERT_OK(vc_caster_query_run(query, &shadow, &view, (vc_ids){receiver_ids, RECEIVER_COUNT},
                                  &options, &casters, &error));
    for (uint32_t id = 0; id < MODEL_COUNT; id++)
        EXPECT(!scene->is_required[id] || test_contains_id(casters, id),
               "round %d: model %u shadows a visible point, but was culled", round, id);
    *total_count += casters.count;
    const char *text = format_ids(casters);
    vc_caster_query_destroy(query);
    vc_stage_destroy(stage);
    return text;
}

TEST(caster_query_keeps_every_model_on_a_shadow_ray_for_random_scenes) {
    constexpr int ROUND_COUNT = 420;
    random_scene *scene = malloc(sizeof *scene);
    uint32_t ray_count = 0, masked_count = 0, unmasked_count = 0, other_count = 0;
    for (int round = 0; round < ROUND_COUNT; round++) {
        init_random_scene(scene, round);
        ray_count += trace_shadow_rays(scene);
        const char *expected = find_and_check_casters(
            scene, VC_SIMD_BASE, /*ignore_receivers=*/false, round, &masked_count);
        for (vc_simd simd = VC_SIMD_AVX2; simd <= vc_simd_best(); simd++)
            ck_assert_str_eq(find_and_check_casters(scene, simd, /*ignore_receivers=*/false, round,
                                                    &other_count),
                             expected);
        find_and_check_casters(scene, VC_SIMD_BEST, /*ignore_receivers=*/true, round,
                               &unmasked_count);
    }
    ck_assert_uint_gt(ray_count, 100 * ROUND_COUNT);
    ck_assert_uint_lt(masked_count, unmasked_count);
    free(scene);
}
