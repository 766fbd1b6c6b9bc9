// Entity handles, properties, and the errors of invalid edits.
#include "tests/support/scene.h"

#include <math.h>

static const vc_box BOX_IN_FRONT = {{-1, -1, -11}, {1, 1, -9}},
                    BOX_BEHIND = {{-1, -1, 9}, {1, 1, 11}};
static const float HALF_TURN[16] = {-1, [5] = 1, [10] = -1, [15] = 1};

static vc_stage *stage;
static vc_query *query;

static void create_fixture() {
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = "octree"}, &stage, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
}

static void destroy_fixture() {
    vc_stage_destroy(stage);
    vc_query_destroy(query);
}

static vc_entity add_entity(vc_entity_desc desc) {
    vc_entity entity;
    ASSERT_OK(vc_entity_add(stage, &desc, &entity, &error));
    return entity;
}

// Commits, and returns a bit for each id that a camera at the origin sees along -z. `layers` and
// `kinds` are those of the observer.
static uint32_t query_id_mask(uint32_t layers, uint32_t kinds) {
    vc_observer observer;
    vc_ids visible;
    uint32_t id_mask = 0;
    ASSERT_OK(vc_stage_commit(stage, &error));
    ASSERT_OK(vc_observer_look(&observer, &(vc_look){.target = {0, 0, -1}}, &error));
    observer.layers = layers;
    observer.kinds = kinds;
    ASSERT_OK(vc_query_run(query, &observer, &visible, &error));
    for (uint32_t i = 0; i < visible.count; i++) id_mask += 1U << visible.ids[i];
    return id_mask;
}

TEST(entity_removal_invalidates_handle_and_frees_id) {
    create_fixture();
    vc_entity removed = add_entity((vc_entity_desc){.bounds = BOX_IN_FRONT, .user = 7});
    ASSERT_OK(vc_entity_remove(stage, removed, &error));
    ck_assert_uint_eq(vc_stage_entity(stage, removed.id).generation, 0);
    vc_entity reused = add_entity((vc_entity_desc){.bounds = BOX_BEHIND});
    ck_assert_uint_eq(reused.id, removed.id);
    ck_assert_uint_eq(vc_stage_user(stage, reused.id), 0);
    ASSERT_FAILS(VC_ERROR_HANDLE, "entity 0",
                 vc_entity_set_bounds(stage, removed, &BOX_IN_FRONT, &error));
    ASSERT_FAILS(VC_ERROR_HANDLE, "stale", vc_entity_remove(stage, removed, &error));
    ASSERT_FAILS(VC_ERROR_HANDLE, "empty", vc_entity_move(stage, (vc_entity){}, HALF_TURN, &error));
    ck_assert_uint_eq(query_id_mask(0, 0), 0);
    destroy_fixture();
}

TEST(batch_edit_changes_nothing_if_one_element_is_invalid) {
    create_fixture();
    vc_entity entities[] = {add_entity((vc_entity_desc){.bounds = BOX_IN_FRONT}),
                            add_entity((vc_entity_desc){.bounds = BOX_IN_FRONT})};
    vc_box boxes[] = {BOX_BEHIND, {{0, 2, 0}, {1, 1, 1}}};
    ASSERT_FAILS(VC_ERROR_BOUNDS, "entity 1: min is above max on y",
                 vc_entity_set_bounds_many(stage, entities, boxes, 2, &error));
    boxes[1] = (vc_box){{0, 0, NAN}, {1, 1, 1}};
    ASSERT_FAILS(VC_ERROR_BOUNDS, "not finite on z",
                 vc_entity_set_bounds_many(stage, entities, boxes, 2, &error));
    float transforms[32] = {-1, [5] = 1, [10] = -1, [15] = 1, [28] = INFINITY, [31] = 1};
    ASSERT_FAILS(VC_ERROR_BOUNDS, "entity 1: transform[12] is inf",
                 vc_entity_move_many(stage, entities, transforms, 2, &error));
    transforms[3] = 5;
    ASSERT_FAILS(VC_ERROR_BOUNDS, "row-major",
                 vc_entity_move(stage, entities[0], transforms, &error));
    const vc_entity_desc descs[] = {{.bounds = BOX_IN_FRONT}, {.bounds = {.max = {INFINITY}}}};
    ASSERT_FAILS(VC_ERROR_BOUNDS, "entity 1 of the batch",
                 vc_entity_add_many(stage, descs, 2, nullptr, &error));
    ck_assert_uint_eq(query_id_mask(0, 0), 3);
    destroy_fixture();
}

TEST(query_fails_with_uncommitted_edits) {
    create_fixture();
    add_entity((vc_entity_desc){.bounds = BOX_IN_FRONT});
    ASSERT_FAILS(VC_ERROR_STATE, "vc_stage_commit",
                 vc_query_run(query, &(vc_observer){}, &(vc_ids){}, &error));
    destroy_fixture();
}

TEST(entity_bounds_and_transform_are_set_independently) {
    create_fixture();
    vc_entity entity = add_entity((vc_entity_desc){.bounds = BOX_BEHIND});
    ck_assert_uint_eq(query_id_mask(0, 0), 0);
    ASSERT_OK(vc_entity_move(stage, entity, HALF_TURN, &error));
    ck_assert_uint_eq(query_id_mask(0, 0), 1);
    ASSERT_OK(vc_entity_set_bounds(stage, entity, &BOX_IN_FRONT, &error));
    ck_assert_uint_eq(query_id_mask(0, 0), 0);
    destroy_fixture();
}

TEST(query_applies_layers_and_flags_outside_the_chain) {
    create_fixture();
    vc_entity box_entity = add_entity((vc_entity_desc){.bounds = BOX_IN_FRONT});
    ck_assert_uint_eq(query_id_mask(2, 0), 0);
    add_entity((vc_entity_desc){.bounds = BOX_IN_FRONT, .layers = 6});
    vc_entity sky = add_entity(
        (vc_entity_desc){.bounds = BOX_BEHIND, .layers = 4, .flags = VC_ENTITY_ALWAYS_VISIBLE});
    ck_assert_uint_eq(query_id_mask(0, 0), 7);
    ck_assert_uint_eq(query_id_mask(1, 0), 1);
    ck_assert_uint_eq(query_id_mask(4, 0), 6);
    ASSERT_OK(vc_entity_set_layers(stage, box_entity, 8, &error));
    ASSERT_OK(vc_entity_show(stage, sky, false, &error));
    ck_assert_uint_eq(query_id_mask(12, 0), 3);
    ASSERT_OK(vc_entity_show(stage, sky, true, &error));
    ASSERT_OK(vc_entity_move(stage, sky, HALF_TURN, &error));
    ck_assert_uint_eq(query_id_mask(4, 0), 6);
    ASSERT_OK(vc_entity_set_bounds(stage, sky, &BOX_IN_FRONT, &error));
    ASSERT_OK(vc_entity_set_flags(stage, sky, VC_ENTITY_ALWAYS_VISIBLE, false, &error));
    ck_assert_uint_eq(query_id_mask(4, 0), 2);
    destroy_fixture();
}

TEST(query_returns_lights_by_volume_and_never_cameras) {
    create_fixture();
    const float behind_camera[16] = {1, [5] = 1, [10] = 1, [14] = 5, [15] = 1};
    const float behind_camera_facing_away[16] = {-1, [5] = 1, [10] = -1, [14] = 5, [15] = 1};
    add_entity((vc_entity_desc){.bounds = BOX_IN_FRONT});
    vc_entity point_light =
        add_entity((vc_entity_desc){.light = &(vc_light){.range = 4}, .transform = behind_camera});
    vc_entity spot_light = add_entity(
        (vc_entity_desc){.light = &(vc_light){VC_LIGHT_SPOT, 20, 30}, .transform = behind_camera});
    add_entity((vc_entity_desc){.light = &(vc_light){.type = VC_LIGHT_DIRECTIONAL},
                                .transform = behind_camera});
    const vc_lens lens = {.projection = {1, [5] = 1, [10] = -1, -1, [14] = -0.2F}};
    vc_entity camera =
        add_entity((vc_entity_desc){.lens = &lens, .bounds = BOX_IN_FRONT, .transform = HALF_TURN});
    ck_assert_uint_eq(query_id_mask(0, 0), 1 + 4 + 8);
    ck_assert_uint_eq(query_id_mask(0, VC_KIND_MODEL), 1);
    ASSERT_OK(vc_entity_set_light(stage, point_light, &(vc_light){.range = 6}, &error));
    ASSERT_OK(vc_entity_move(stage, spot_light, behind_camera_facing_away, &error));
    ck_assert_uint_eq(query_id_mask(0, VC_KIND_LIGHT), 2 + 8);
    vc_observer observer;
    ASSERT_OK(vc_entity_observer(stage, camera, &observer, &error));
    ck_assert_double_eq(observer.forward[2], 1);
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "not a light",
                 vc_entity_set_light(stage, camera, &(vc_light){}, &error));
    destroy_fixture();
}

static void count_release(void *handle) { ++*(int *)handle; }

TEST(entity_clone_and_transfer_keep_properties_and_share_model) {
    create_fixture();
    int release_count = 0;
    vc_model *model = nullptr;
    vc_stage *other_stage = nullptr;
    const float triangle[] = {0, 0, 9, 1, 0, 9, 0, 1, 9};
    ASSERT_OK(vc_model_create(&(vc_model_desc){.triangles = triangle,
                                               .triangle_count = 1,
                                               .handle = &release_count,
                                               .release = count_release},
                              &model, &error));
    ASSERT_OK(vc_stage_create(nullptr, &other_stage, &error));
    vc_entity first = add_entity(
                  (vc_entity_desc){.model = model, .transform = HALF_TURN, .layers = 5, .user = 9}),
              copy, moved;
    vc_model_release(model);
    ASSERT_OK(vc_entity_clone(stage, first, stage, &copy, &error));
    ASSERT_OK(vc_entity_transfer(stage, first, other_stage, &moved, &error));
    ck_assert_uint_eq(query_id_mask(4, 0), 1U << copy.id);
    ck_assert(!vc_entity_exists(stage, first) && !vc_entity_exists(other_stage, first));
    destroy_fixture();
    vc_entity_info info;
    ASSERT_OK(vc_entity_describe(other_stage, moved, &info, &error));
    ck_assert(info.model == model && info.layers == 5 && info.user == 9 && info.bounds.min[2] == 9);
    ck_assert_float_eq(info.transform[10], -1);
    ck_assert_int_eq(release_count, 0);
    vc_stage_destroy(other_stage);
    ck_assert_int_eq(release_count, 1);
}

TEST(explanation_names_culling_plane_or_flag) {
    create_fixture();
    add_entity((vc_entity_desc){.bounds = BOX_IN_FRONT});
    add_entity((vc_entity_desc){.bounds = {{50, 0, -10}, {51, 1, -9}}});
    add_entity((vc_entity_desc){.bounds = BOX_IN_FRONT, .flags = VC_ENTITY_HIDDEN});
    query_id_mask(0, 0);
    vc_observer observer;
    ASSERT_OK(vc_observer_look(&observer, &(vc_look){.target = {0, 0, -1}}, &error));
    const char *const expected_texts[] = {
        "visible", "octree: its box, in Cell 0, is outside the frustum (behind its right",
        "hidden"};
    for (uint32_t id = 0; id < 3; id++) {
        vc_explanation explanation;
        ASSERT_OK(vc_query_explain(query, &observer, id, &explanation, &error));
        EXPECT(explanation.visible == !id && strstr(explanation.text, expected_texts[id]), "%s",
               explanation.text);
    }
    destroy_fixture();
}
