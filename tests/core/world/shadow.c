// Tests the caster volumes of vc_observer_casters.
#include "tests/core/world/fixture.h"
#include "tests/support/ray_caster.h"

#include "common/geometry/vector.h"

#include <viscell/bsp.h>
#include <viscell/rooms.h>

static const char *format_casters(vc_stage *stage, vc_shadow shadow, const vc_entity *camera) {
    vc_observer view, casters;
    vc_query *query = nullptr;
    vc_ids result;
    ASSERT_OK(vc_stage_commit(stage, &error));
    if (camera) ASSERT_OK(vc_entity_observer(stage, *camera, &view, &error));
    ASSERT_OK(vc_observer_casters(&casters, stage, &shadow, camera ? &view : nullptr, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_query_run(query, &casters, &result, &error));
    const char *text = format_ids(result);
    vc_query_destroy(query);
    return text;
}

// Shines straight down.
static const float downward_transform[16] = {1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1};

TEST(casters_of_vertical_light_are_above_each_cascade) {
    vc_stage *stage = create_stage("octree");
    add_box(stage, TRANSLATION(0, 500, -5));
    add_box(stage, TRANSLATION(0, 500, -50));
    add_box(stage, TRANSLATION(0, -60, -50)); // Below the view.
    add_box(stage, TRANSLATION(20, 500, -5)); // Beside it.
    add_box(stage, TRANSLATION(0, 500, 5));   // Behind it.
    vc_entity sun = add_light(stage, (vc_light){.type = VC_LIGHT_DIRECTIONAL}, downward_transform);
    vc_entity camera = add_camera(stage, nullptr);
    ck_assert_str_eq(format_casters(stage, (vc_shadow){.light = sun}, &camera), "0 1");
    ck_assert_str_eq(format_casters(stage, (vc_shadow){sun, .z_far = 10}, &camera), "0");
    ck_assert_str_eq(format_casters(stage, (vc_shadow){sun, .z_near = 10}, &camera), "1");
    ck_assert_str_eq(format_casters(stage, (vc_shadow){.light = sun}, nullptr), "0 1 2 3 4");

    vc_observer out;
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "point light",
                 vc_observer_casters(&out, stage, &(vc_shadow){sun, .face = VC_CUBE_PLUS_X},
                                     nullptr, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "not a light",
                 vc_observer_casters(&out, stage, &(vc_shadow){.light = camera}, nullptr, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "needs a camera",
                 vc_observer_casters(&out, stage, &(vc_shadow){sun, .z_far = 5}, nullptr, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "z_far is 5",
                 vc_observer_casters(&out, stage, &(vc_shadow){sun, .z_near = 9, .z_far = 5},
                                     nullptr, &error));
    vc_stage_destroy(stage);
}

TEST_EACH(casters_of_cube_face_match_its_view_matrix, 6) {
    vc_stage *stage = create_stage(nullptr);
    const float position[3] = {7, 8, 9};
    float transforms[6][16], view[16];
    for (int face = 0; face < 6; face++) {
        memcpy(transforms[face], TRANSLATION(7, 8, 9), sizeof transforms[face]);
        transforms[face][12 + face / 2] += face % 2 ? -4 : 4;
        add_box(stage, transforms[face]);
    }
    vc_shadow shadow = {add_point_light(stage, 10, TRANSLATION(7, 8, 9)),
                        .face = (vc_cube_face)(VC_CUBE_PLUS_X + _i)};
    const char expected[] = {(char)('0' + _i), 0};
    ck_assert_str_eq(format_casters(stage, shadow, nullptr), expected);
    vc_cube_face_view(position, shadow.face, view);
    dvec3 view_position = dvec3_transform(view, dvec3_load_floats(transforms[_i] + 12));
    ck_assert(view_position.x == 0 && view_position.y == 0 && view_position.z == -4);
    dvec3 z_axis = dvec3_cross(dvec3_load_floats(view), dvec3_load_floats(view + 4));
    ck_assert(dvec3_dot(z_axis, dvec3_load_floats(view + 8)) == 1);
    vc_stage_destroy(stage);
}

// Declares the surface of a hall opaque, in the level data that the chain reads.
static void declare_hall_walls(vc_stage *stage, const char *chain) {
    const vc_box box = {{-4, -2, -10}, {4, 2, 0}};
    const float window[12] = {-1, 2, -6, 1, 2, -6, 1, 2, -4, -1, 2, -4};
    if (!strcmp(chain, "portal")) {
        ASSERT_OK(vc_room_add(stage, &(vc_room){"hall", .box = box}, &error));
        ASSERT_OK(vc_portal_add(stage, &(vc_portal){{"hall", VC_OUTSIDE}, window, .point_count = 4},
                                nullptr, &error));
    } else if (!strcmp(chain, "absportal")) {
        const vc_opening opening = {window, .point_count = 4};
        ASSERT_OK(vc_region_add(stage, &(vc_region){"hall", box, &opening, 1}, &error));
    } else if (!strcmp(chain, "visgroup")) {
        ASSERT_OK(vc_group_add(stage, &(vc_group){"hall", box, .walls = VC_FACE_MAX_Y}, &error));
    } else { // A layer of solid that no entity draws, from y = 2 to 3.
        const vc_bsp_node nodes[] = {{{0, 1, 0, -3}, {~0, 1}}, {{0, 1, 0, -2}, {~1, ~2}}};
        const vc_bsp_leaf leaves[] = {
            {.cluster = 0, .area = -1}, {.cluster = -1, .area = -1}, {.cluster = 1, .area = -1}};
        const vc_bsp bsp = {nodes,
                            2,
                            leaves,
                            3,
                            .pvs = (uint8_t[]){1, 2},
                            .cluster_count = 2,
                            .bounds = {{-90, -90, -90}, {90, 90, 90}}};
        ASSERT_OK(vc_stage_set_data(stage, VC_DATA_BSP, &bsp, &error));
    }
}

// The light is above the hall, and a ceiling panel inside the hall's box shadows the floor.
TEST_EACH(casters_include_model_behind_declared_wall_for_each_scheme_and_light, 4 * 3) {
    static const char *const chains[] = {"portal", "absportal", "visgroup", "bsp"};
    vc_stage *stage = create_stage(chains[_i / 3]);
    declare_hall_walls(stage, chains[_i / 3]);
    const vc_box models[] = {{{-3.9F, -1.9F, -9.9F}, {3.9F, -1.8F, -0.1F}},
                             {{2, 1.8F, -9}, {3.9F, 1.9F, -1}},
                             {{-1, 1, 60}, {1, 2, 61}}}; // Its shadow is behind the view.
    for (size_t i = 0; i < countof(models); i++)
        ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = models[i]}, nullptr, &error));
    float transform[16];
    memcpy(transform, downward_transform, sizeof transform);
    transform[13] = 20;
    transform[14] = -5;
    vc_light light = {(vc_light_type)(_i % 3), .range = 50, .angle = 45};
    vc_shadow shadow = {.light = add_light(stage, light, transform)};
    vc_entity camera = add_camera(stage, TRANSLATION(0, 0, -0.5F));
    ck_assert_str_eq(format_casters(stage, shadow, &camera), "0 1");
    ck_assert_ptr_nonnull(strstr(format_casters(stage, shadow, nullptr), "0 1"));
    shadow.z_near = 2;
    shadow.z_far = 8;
    if (light.type == VC_LIGHT_POINT) shadow.face = VC_CUBE_MINUS_Y;
    ck_assert_str_eq(format_casters(stage, shadow, &camera), "0 1");
    vc_stage_destroy(stage);
}

TEST(casters_exclude_model_behind_drawn_occluder_unless_ignore_walls_is_set) {
    vc_stage *stage = create_stage("portal,occlusion");
    const float triangle[9] = {-30, -30, -8, 30, -30, -8, 0, 30, -8};
    vc_entity_desc wall = {.flags = VC_ENTITY_OCCLUDER};
    ASSERT_OK(vc_model_create(&(vc_model_desc){.triangles = triangle, .triangle_count = 1},
                              &wall.model, &error));
    ASSERT_OK(vc_entity_add(stage, &wall, nullptr, &error));
    vc_model_release(wall.model);
    add_box(stage, TRANSLATION(0, 0, -13));
    vc_entity point_light = add_point_light(stage, 30, TRANSLATION(0, 0, -5)),
              camera = add_camera(stage, TRANSLATION(0, 0, -1));
    ck_assert_str_eq(format_casters(stage, (vc_shadow){.light = point_light}, &camera), "0");
    ck_assert_str_eq(format_casters(stage, (vc_shadow){point_light, .ignore_walls = true}, &camera),
                     "0 1");
    vc_stage_destroy(stage);
}

// Returns whether the ray from `point` along `direction`, up to the parameter `t_max`, comes within
// `margin` of a cascade of the square lens's frustum.
static bool ray_meets_view(const float camera[16], const vc_shadow *cascade, dvec3 point,
                           dvec3 direction, double t_max, double margin) {
    const double z_near = fmax(cascade->z_near, 0.1),
                 z_far = cascade->z_far > 0 ? cascade->z_far : 100;
    const double planes[6][4] = {{1, 0, -1, 0},  {-1, 0, -1, 0},      {0, 1, -1, 0},
                                 {0, -1, -1, 0}, {0, 0, -1, -z_near}, {0, 0, 1, z_far}};
    const dvec3 eye = dvec3_load_floats(camera + 12);
    test_ray ray = {dvec3_sub(point, eye), direction, 0, t_max};
    for (int i = 0; i < 6; i++) {
        const dvec3 outward = dvec3_sub(eye, dvec3_transform(camera, dvec3_load(planes[i])));
        if (!clip_ray_to_half_space(&ray, outward, planes[i][3] + margin)) return false;
    }
    return true;
}

// The entities are points, so one ray from the light through each is an exact reference.
TEST_EACH(casters_match_shadow_rays_for_random_lights, 90) {
    constexpr int POINT_COUNT = 400;
    uint64_t seed = (uint64_t)_i;
    vc_stage *stage = create_stage("octree");
    float points[POINT_COUNT][16], transform[16], light_transform[16];
    for (int i = 0; i < POINT_COUNT; i++) {
        make_random_transform(&seed, 60, points[i]);
        ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.transform = points[i]}, nullptr, &error));
    }
    make_random_transform(&seed, 40, transform);
    make_random_transform(&seed, 40, light_transform);
    vc_light light = {(vc_light_type)(_i % 3), 1000, rng_between(&seed, 20, 120)};
    vc_shadow shadow = {.light = add_light(stage, light, light_transform)};
    if (_i % 2) shadow.z_near = 15, shadow.z_far = 40;
    vc_entity camera = add_camera(stage, transform);
    char listed[2048];
    snprintf(listed, sizeof listed, " %s ", format_casters(stage, shadow, &camera));
    for (int i = 0; i < POINT_COUNT; i++) {
        dvec3 point = dvec3_load_floats(points[i] + 12),
              axis = dvec3_load_floats(light_transform + 8);
        dvec3 direction =
            light.type == VC_LIGHT_DIRECTIONAL
                ? dvec3_scale(axis, -1)
                : dvec3_normalize(dvec3_sub(point, dvec3_load_floats(light_transform + 12)));
        bool in_cone = light.type != VC_LIGHT_SPOT ||
                       -dvec3_dot(direction, axis) > cos(light.angle * MATH_PI / 180);
        char word[16];
        snprintf(word, sizeof word, " %d ", i);
        if (strstr(listed, word))
            EXPECT(light.type == VC_LIGHT_SPOT ||
                       ray_meets_view(transform, &shadow, point, direction, 1e9, 0.1),
                   "%d casts no shadow into the view", i);
        else
            EXPECT(!in_cone || !ray_meets_view(transform, &shadow, point, direction, 1e9, 0),
                   "%d is a caster, but was culled", i);
    }
    vc_stage_destroy(stage);
}
