// Tests that the chain culls for a directional light, and never culls a model that it lights.
#include "tests/core/world/fixture.h"

#include <viscell/bsp.h>
#include <viscell/rooms.h>

static const vc_light directional_light = {.type = VC_LIGHT_DIRECTIONAL};

// Returns the models that links report as lit, and asserts that each is also a caster for any view.
static const char *format_lit_models(vc_stage *stage, vc_entity light) {
    vc_links *links = nullptr;
    vc_query *query = nullptr;
    vc_observer observer;
    vc_ids casters;
    ASSERT_OK(vc_links_create(stage, &links, &error));
    ASSERT_OK(vc_links_update(links, &light, 1, &error));
    const char *text = format_ids(vc_links_models(links, light.id));
    ASSERT_OK(vc_observer_casters(&observer, stage, &(vc_shadow){.light = light}, nullptr, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_query_run(query, &observer, &casters, &error));
    vc_ids lit = vc_links_models(links, light.id);
    for (uint32_t i = 0; i < lit.count; i++) ck_assert(test_contains_id(casters, lit.ids[i]));
    vc_query_destroy(query);
    vc_links_destroy(links);
    return text;
}

TEST(directional_light_is_blocked_by_wall_and_closed_door) {
    vc_stage *stage = create_stage(nullptr);
    add_rooms(stage, 2);
    const float window[12] = {-2, -2, 0, 2, -2, 0, 2, 2, 0, -2, 2, 0};
    ASSERT_OK(vc_portal_add(stage, &(vc_portal){{"room-0", VC_OUTSIDE}, window, .point_count = 4},
                            nullptr, &error));
    add_box(stage, TRANSLATION(0, 0, -5));  // Behind the window.
    add_box(stage, TRANSLATION(4, 0, -5));  // Beside it.
    add_box(stage, TRANSLATION(0, 0, -15)); // Behind the door too.
    add_box(stage, TRANSLATION(20, 0, 5));  // Outdoors.
    // Its position is irrelevant.
    vc_entity light = add_light(stage, directional_light, TRANSLATION(0, 0, -15));
    ck_assert_str_eq(format_lit_models(stage, light), "0 2 3");
    ASSERT_OK(vc_door_set_named(stage, "door-0", false, &error));
    ck_assert_str_eq(format_lit_models(stage, light), "0 3");

    draw_recorder recorder;
    vc_renderer *renderer = create_recording_renderer(&recorder);
    add_view(renderer,
             (vc_view_desc){"v", stage, .camera = add_camera(stage, TRANSLATION(0, 0, -0.5F))});
    ck_assert_str_eq(record_frame(renderer, &recorder), "v:0{(0 1|)+(0|4)}");
    vc_renderer_destroy(renderer);
    vc_stage_destroy(stage);
}

// The light's near face is just beyond the entities, and so inside one of the empty rooms.
TEST(directional_light_ignores_rooms_without_outside_portal) {
    vc_stage *stage = create_stage(nullptr);
    add_rooms(stage, 4);
    ASSERT_OK(vc_door_set_named(stage, "door-1", false, &error));
    add_box(stage, TRANSLATION(0, 0, -15));
    add_box(stage, TRANSLATION(0, 0, -35));
    ck_assert_str_eq(format_lit_models(stage, add_light(stage, directional_light, nullptr)), "0 1");
    vc_stage_destroy(stage);
}

// Along the light's direction are open space, the sky as a solid slab, and the space under it.
TEST(directional_light_passes_solid_sky_of_bsp_tree) {
    vc_stage *stage = create_stage(nullptr);
    const vc_bsp_node sky[] = {{{0, 0, 1, -2}, {~0, 1}}, {{0, 0, 1, 0}, {~1, ~2}}};
    const vc_bsp_leaf leaves[] = {
        {.cluster = 0, .area = -1}, {.cluster = -1, .area = -1}, {.cluster = 1, .area = -1}};
    const uint8_t pvs[] = {1, 2};
    vc_bsp map = {sky, 2, leaves, 3, .pvs = pvs, .cluster_count = 2};
    map.bounds = (vc_box){{-90, -90, -9}, {90, 90, 90}};
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_BSP, &map, &error));
    ASSERT_OK(vc_stage_set_chain(stage, "bsp", &error));
    add_box(stage, TRANSLATION(0, 0, -5));
    add_box(stage, TRANSLATION(0, 0, 40));
    ck_assert_str_eq(format_lit_models(stage, add_light(stage, directional_light, nullptr)), "0 1");
    vc_stage_destroy(stage);
}

TEST(directional_light_enters_closed_group) {
    vc_stage *stage = create_stage(nullptr);
    const char *door = "front";
    vc_group group = {"desks", {{-2, -2, -7}, {2, 2, -3}}, .doors = &door, .door_count = 1};
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_GROUPS, &(vc_groups){&group, 1}, &error));
    ASSERT_OK(vc_stage_set_chain(stage, "visgroup", &error));
    ASSERT_OK(vc_door_set_named(stage, door, false, &error));
    add_box(stage, TRANSLATION(0, 0, -5));
    add_box(stage, TRANSLATION(0, 0, 40));
    ck_assert_str_eq(format_lit_models(stage, add_light(stage, directional_light, nullptr)), "0 1");
    vc_stage_destroy(stage);
}

// The models are points on the boundary of the content, at any scale and distance from the origin.
TEST_EACH(directional_light_lights_every_model_without_occluders, 60) {
    static const char *const chains[] = {"", "octree", "quadtree,occlusion"};
    uint64_t seed = (uint64_t)_i;
    vc_stage *stage = create_stage(chains[_i % 3]);
    float size = exp2f(rng_between(&seed, -120, 127)), transform[16];
    float shift = _i % 2 ? fminf(size * exp2f((float)_i / 2), 1e38F) : 0;
    for (int i = 0; i < 8; i++) {
        make_random_transform(&seed, 1, transform);
        for (int k = 0; k < 3; k++) transform[12 + k] = shift + (i >> k & 1 ? size : -size);
        vc_entity_desc point = {.transform = transform, .flags = i ? 0 : VC_ENTITY_ALWAYS_VISIBLE};
        ASSERT_OK(vc_entity_add(stage, &point, nullptr, &error));
    }
    // A diagonal direction, or a zero one.
    if (_i % 5 == 0) transform[8] = transform[9] = transform[10] = (float)(_i % 10);
    ck_assert_str_eq(format_lit_models(stage, add_light(stage, directional_light, transform)),
                     "0 1 2 3 4 5 6 7");
    vc_stage_destroy(stage);
}

// One point is in view, a second is far toward the light from it, and a third is far from both.
TEST_EACH(directional_light_keeps_models_and_casters_when_clipped_to_view, 40) {
    uint64_t seed = (uint64_t)_i;
    vc_stage *stage = create_stage(_i % 4 ? "occlusion" : "octree");
    float transform[16], depth = rng_between(&seed, 1, 90), side = _i % 2 ? depth * 0.99F : 0;
    make_random_transform(&seed, 1, transform);
    const float *transforms[] = {TRANSLATION(side, side, -depth),
                                 TRANSLATION(side + 999 * transform[8], side + 999 * transform[9],
                                             999 * transform[10] - depth),
                                 TRANSLATION(5000, 0, 5000)};
    for (int i = 0; i < 3; i++)
        ASSERT_OK(
            vc_entity_add(stage, &(vc_entity_desc){.transform = transforms[i]}, nullptr, &error));
    vc_shadow cascade = {.light = add_light(stage, directional_light, transform),
                         .z_far = depth * 1.01F};
    draw_recorder recorder;
    vc_renderer *renderer = create_recording_renderer(&recorder);
    vc_view *view =
        add_view(renderer, (vc_view_desc){"v", stage, .camera = add_camera(stage, nullptr)});
    ck_assert_str_eq(record_frame(renderer, &recorder), "v:0{(0|)+(0|3)}");
    vc_ids casters;
    ASSERT_OK(vc_frame_casters(vc_view_frame(view), &cascade, &casters, &error));
    ck_assert_str_eq(format_ids(casters), "0 1");

    ASSERT_OK(vc_entity_set_layers(stage, cascade.light, 3, &error));
    ASSERT_OK(vc_entity_set_layers(stage, vc_stage_entity(stage, 0), 4, &error));
    ASSERT_OK(vc_entity_set_layers(stage, vc_view_describe(view)->camera, 5, &error));
    ck_assert_str_eq(record_frame(renderer, &recorder), "v:0{(0|)}");
    vc_renderer_destroy(renderer);
    vc_stage_destroy(stage);
}
