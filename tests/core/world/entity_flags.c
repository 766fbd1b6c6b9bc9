// VC_ENTITY_UNDRAWN and VC_ENTITY_FRUSTUM_ONLY in queries, explanations, links and Views.
#include "tests/core/world/fixture.h"

// Where a box is, for a camera at CAMERA_TRANSFORM that looks along -z.
typedef enum box_location { BEFORE_WALL, BEHIND_WALL, BEHIND_CAMERA, LOCATION_COUNT } box_location;

#define CAMERA_TRANSFORM TRANSLATION(0, 0, -4)

static const struct {
    const char *text;
    bool has_walls; // It culls what is BEHIND_WALL.
} CHAINS[] = {{"", false},
              {"octree", false},
              {"portal", true},
              {"occlusion", true},
              {"octree,portal,occlusion", true}};

constexpr uint32_t WALL_ID = 0;

// Two rooms whose door is closed, with an undrawn occluder in the plane between them.
static vc_stage *create_walled_stage(const char *chain) {
    static const float WALL[] = {-99, -99, -10, 99, -99, -10, 0, 99, -10};
    vc_stage *stage = create_stage("");
    add_rooms(stage, 2);
    ASSERT_OK(vc_door_set_named(stage, "door-0", false, &error));
    vc_entity_desc desc = {.flags = VC_ENTITY_OCCLUDER | VC_ENTITY_UNDRAWN};
    ASSERT_OK(vc_model_create(&(vc_model_desc){.triangles = WALL, .triangle_count = 1}, &desc.model,
                              &error));
    ASSERT_OK(vc_entity_add(stage, &desc, nullptr, &error));
    vc_model_release(desc.model);
    ASSERT_OK(vc_stage_set_chain(stage, chain, &error));
    return stage;
}

static void move_box(vc_stage *stage, vc_entity box, box_location location) {
    static const float DEPTHS[] = {[BEFORE_WALL] = -7, [BEHIND_WALL] = -15, [BEHIND_CAMERA] = -1};
    ASSERT_OK(vc_entity_move(stage, box, TRANSLATION(0, 0, DEPTHS[location]), &error));
}

static bool is_expected(uint32_t flags, box_location location, bool has_walls) {
    if (flags & (VC_ENTITY_HIDDEN | VC_ENTITY_UNDRAWN)) return false;
    if (flags & VC_ENTITY_ALWAYS_VISIBLE) return true;
    return location == BEFORE_WALL ||
           (location == BEHIND_WALL && (!has_walls || flags & VC_ENTITY_FRUSTUM_ONLY));
}

typedef struct box_state {
    vc_entity entity;
    uint32_t flags;
    box_location location;
} box_state;

static void edit_randomly(vc_stage *stage, box_state *box, const box_state *other, uint64_t *seed) {
    static const uint32_t FLAGS[] = {VC_ENTITY_HIDDEN, VC_ENTITY_ALWAYS_VISIBLE, VC_ENTITY_UNDRAWN,
                                     VC_ENTITY_FRUSTUM_ONLY, VC_ENTITY_FRUSTUM_ONLY};
    const uint32_t choice = rng_below(seed, 8), flag = FLAGS[rng_below(seed, countof(FLAGS))];
    if (choice == 0 && box != other) {
        ASSERT_OK(vc_entity_remove(stage, box->entity, &error));
        *box = *other;
        ASSERT_OK(vc_entity_clone(stage, other->entity, stage, &box->entity, &error));
    } else if (choice < 4) {
        box->location = (box_location)rng_below(seed, LOCATION_COUNT);
        move_box(stage, box->entity, box->location);
    } else {
        const bool is_set = choice == 4;
        box->flags = is_set ? box->flags | flag : box->flags & ~flag;
        ASSERT_OK(vc_entity_set_flags(stage, box->entity, flag, is_set, &error));
    }
}

TEST_EACH(entity_flags_determine_every_result_after_random_edits, countof(CHAINS)) {
    uint64_t seed = (uint64_t)_i;
    vc_stage *stage = create_walled_stage(CHAINS[_i].text);
    box_state boxes[24] = {};
    for (size_t i = 0; i < countof(boxes); i++)
        boxes[i].entity = add_box(stage, TRANSLATION(0, 0, -7));
    const vc_entity camera = add_camera(stage, CAMERA_TRANSFORM);
    vc_query *query;
    vc_links *links;
    vc_observer observers[2];
    draw_recorder recorder;
    vc_renderer *renderer = create_recording_renderer(&recorder);
    const vc_view *view =
        add_view(renderer, (vc_view_desc){.name = "main", .stage = stage, .camera = camera});
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_links_create(stage, &links, &error));
    ASSERT_OK(vc_entity_observer(stage, camera, &observers[0], &error));
    observers[1] = observers[0];
    for (int frame = 0; frame < 100; frame++) {
        for (int i = 0; i < 10; i++) {
            box_state *box = &boxes[rng_below(&seed, countof(boxes))];
            edit_randomly(stage, box, &boxes[rng_below(&seed, countof(boxes))], &seed);
        }
        record_frame(renderer, &recorder);
        ASSERT_OK(vc_links_update(links, &camera, 1, &error));
        uint32_t expected_ids[countof(boxes)];
        vc_ids expected = {expected_ids}, actual;
        for (const box_state *box = boxes; box < boxes + countof(boxes); box++) {
            const bool is_visible = is_expected(box->flags, box->location, CHAINS[_i].has_walls);
            if (is_visible) expected_ids[expected.count++] = box->entity.id;
            vc_explanation explanation;
            vc_entity_info info;
            ASSERT_OK(vc_query_explain(query, observers, box->entity.id, &explanation, &error));
            ASSERT_OK(vc_entity_describe(stage, box->entity, &info, &error));
            EXPECT(explanation.visible == is_visible && info.flags == box->flags,
                   "flags %#x, expected %#x: %s", info.flags, box->flags, explanation.text);
        }
        const char *expected_text = format_ids(expected);
        ASSERT_OK(vc_query_run(query, observers, &actual, &error));
        ck_assert_str_eq(format_ids(actual), expected_text);
        ASSERT_OK(vc_query_run_any(query, observers, countof(observers), &actual, &error));
        ck_assert_str_eq(format_ids(actual), expected_text);
        ck_assert_str_eq(format_ids(vc_links_models(links, camera.id)), expected_text);
        ck_assert_str_eq(format_ids(vc_view_frame(view)->models), expected_text);
    }
    vc_renderer_destroy(renderer);
    vc_links_destroy(links);
    vc_query_destroy(query);
    vc_stage_destroy(stage);
}

// With `occlusion`, a light's result is cached, so each change of a flag must invalidate it.
TEST(light_result_follows_entity_flags) {
    vc_stage *stage = create_walled_stage("occlusion");
    const vc_entity near_box = add_box(stage, TRANSLATION(0, 0, -7));
    const vc_entity far_box = add_box(stage, TRANSLATION(0, 0, -15));
    const vc_entity light = add_point_light(stage, 20, CAMERA_TRANSFORM);
    vc_links *links;
    ASSERT_OK(vc_links_create(stage, &links, &error));
    const struct {
        vc_entity entity;
        uint32_t flag;
        bool is_set;
        const char *expected_ids;
    } steps[] = {{near_box, VC_ENTITY_UNDRAWN, false, "1"},
                 {far_box, VC_ENTITY_FRUSTUM_ONLY, true, "1 2"},
                 {near_box, VC_ENTITY_UNDRAWN, true, "2"},
                 {far_box, VC_ENTITY_FRUSTUM_ONLY, false, ""},
                 {vc_stage_entity(stage, WALL_ID), VC_ENTITY_UNDRAWN, false, "0"},
                 {vc_stage_entity(stage, WALL_ID), VC_ENTITY_HIDDEN, true, "2"}};
    for (size_t i = 0; i < countof(steps); i++) {
        ASSERT_OK(
            vc_entity_set_flags(stage, steps[i].entity, steps[i].flag, steps[i].is_set, &error));
        ASSERT_OK(vc_links_update(links, &light, 1, &error));
        ck_assert_str_eq(format_ids(vc_links_models(links, light.id)), steps[i].expected_ids);
    }
    vc_links_destroy(links);
    vc_stage_destroy(stage);
}

TEST(entity_flags_reject_the_cores_own_bits) {
    vc_stage *stage = create_stage("");
    const vc_entity box = add_box(stage, nullptr);
    const uint32_t invalid_flags[] = {VC_ENTITY_ORIGINAL, 32, 64, 128, 1024};
    for (size_t i = 0; i < countof(invalid_flags); i++)
        ASSERT_FAILS(VC_ERROR_ARGUMENT, "not a VC_ENTITY_ flag",
                     vc_entity_set_flags(stage, box, invalid_flags[i], true, &error));
    vc_stage_destroy(stage);
}
