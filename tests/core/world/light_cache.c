// Tests that a light's cached result equals that of a new query, after any change.
#include "tests/core/world/fixture.h"

#include <viscell/cell.h>
#include <viscell/data.h>
#include <viscell/rooms.h>

constexpr int WALL_COUNT = 6;
constexpr int BOX_COUNT = 30;
constexpr int LIGHT_COUNT = 3;
constexpr int ENTITY_COUNT = WALL_COUNT + BOX_COUNT + LIGHT_COUNT;

static vc_model *create_wall_model(float size) {
    const float corners[] = {-size, -size, 0, size, -size, 0, 0, size, 0};
    vc_model *wall = nullptr;
    vc_model_desc desc = {{{-4, -4, 0}, {4, 4, 0}}, corners, 1};
    ASSERT_OK(vc_model_create(&desc, &wall, &error));
    return wall;
}

static void make_transform_in_rooms(uint64_t *seed, float transform[16]) {
    make_random_transform(seed, 5, transform);
    transform[14] = 2 * transform[14] - 10;
}

static vc_entity add_random_entity(vc_stage *stage, uint32_t index, uint64_t *seed) {
    float transform[16];
    make_transform_in_rooms(seed, transform);
    if (index >= WALL_COUNT + BOX_COUNT)
        return add_light(stage, (vc_light){index % 2, 9, 60}, transform);
    vc_entity entity = add_box(stage, transform);
    if (index >= WALL_COUNT) return entity;
    vc_model *wall = create_wall_model(4);
    ASSERT_OK(vc_entity_set_model(stage, entity, wall, &error));
    ASSERT_OK(
        vc_entity_set_flags(stage, entity, VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED, true, &error));
    vc_model_release(wall);
    return entity;
}

static void apply_random_edit(vc_stage *stage, vc_entity *entities, uint64_t *seed) {
    uint32_t index = rng_below(seed, rng_below(seed, 2) ? WALL_COUNT : ENTITY_COUNT);
    bool random_flag = rng_below(seed, 2);
    vc_entity entity = entities[index],
              point_light = entities[ENTITY_COUNT - 1 - index % LIGHT_COUNT];
    float transform[16];
    make_transform_in_rooms(seed, transform);
    const float occluder_points[] = {-20, -20, transform[14], 20, -20, transform[14],
                                     0,   20,  transform[14]};
    float x = transform[12] * 0.7F, y = transform[13] * 0.7F;
    const float portal_points[] = {x, y, -10, x + 1, y, -10, x, y + 1, -10};
    vc_model *wall = create_wall_model(random_flag ? 1 : 4);
    switch (rng_below(seed, 9)) {
    case 0: ASSERT_OK(vc_entity_move(stage, entity, transform, &error)); break;
    case 1:
        ASSERT_OK(
            vc_entity_set_flags(stage, entity, 1U << rng_below(seed, 4), random_flag, &error));
        break;
    case 2: ASSERT_OK(vc_entity_set_layers(stage, entity, random_flag ? 1 : 2, &error)); break;
    case 3:
        ASSERT_OK(vc_entity_set_model(stage, entities[index % WALL_COUNT], wall, &error));
        break;
    case 4:
        ASSERT_OK(vc_entity_set_light(
            stage, point_light, &(vc_light){random_flag, 9, 70 + 10 * transform[12]}, &error));
        break;
    case 5: ASSERT_OK(vc_door_set(stage, 0, random_flag, &error)); break;
    case 6:
        ASSERT_OK(vc_stage_set_data(stage, VC_DATA_OCCLUDERS,
                                    &(vc_occluders){&(vc_occluder){0, 3}, 1, occluder_points, 3},
                                    &error));
        break;
    case 7:
        ASSERT_OK(vc_portal_add(stage,
                                &(vc_portal){{"room-0", "room-1"}, portal_points, .point_count = 3},
                                nullptr, &error));
        break;
    default:
        ASSERT_OK(vc_entity_remove(stage, entity, &error));
        entities[index] = add_random_entity(stage, index, seed);
    }
    vc_model_release(wall);
}

TEST_EACH(light_cache_matches_new_query_after_random_edits, 3) {
    static const char *const chains[] = {"occlusion", "portal,occlusion", "occlusion,portal"};
    uint64_t seed = (uint64_t)_i;
    vc_stage *stage = create_stage(nullptr);
    add_rooms(stage, 2);
    ASSERT_OK(vc_stage_set_chain(stage, chains[_i], &error));
    vc_entity entities[ENTITY_COUNT];
    for (uint32_t i = 0; i < ENTITY_COUNT; i++) entities[i] = add_random_entity(stage, i, &seed);
    vc_links *links = nullptr;
    vc_query *query = nullptr;
    ASSERT_OK(vc_links_create(stage, &links, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    for (int step = 0; step < 200; step++) {
        apply_random_edit(stage, entities, &seed);
        ASSERT_OK(
            vc_links_update(links, entities + ENTITY_COUNT - LIGHT_COUNT, LIGHT_COUNT, &error));
        for (const vc_entity *point_light = entities + ENTITY_COUNT - LIGHT_COUNT;
             point_light < entities + ENTITY_COUNT; point_light++) {
            vc_observer observer;
            vc_ids expected;
            ASSERT_OK(vc_entity_observer(stage, *point_light, &observer, &error));
            observer.kinds = VC_KIND_MODEL;
            ASSERT_OK(vc_query_run(query, &observer, &expected, &error));
            const char *linked = format_ids(vc_links_models(links, point_light->id));
            EXPECT(!strcmp(linked, format_ids(expected)), "step %d: %s, not %s", step, linked,
                   format_ids(expected));
        }
    }
    vc_query_destroy(query);
    vc_links_destroy(links);
    vc_stage_destroy(stage);
}

TEST(light_cache_invalidates_when_occluder_in_closed_group_is_hidden) {
    vc_stage *stage = create_stage("visgroup,occlusion");
    const char *door = "front";
    vc_group group = {"shed", {{-5, -5, -6}, {5, 5, -4}}, .doors = &door, .door_count = 1};
    ASSERT_OK(vc_group_add(stage, &group, &error));
    ASSERT_OK(vc_door_set_named(stage, door, false, &error));
    add_box(stage, TRANSLATION(0, 0, -8));
    vc_entity point_light = add_point_light(stage, 20, nullptr),
              occluder = add_box(stage, TRANSLATION(0, 0, -5));
    vc_model *wall = create_wall_model(4);
    ASSERT_OK(vc_entity_set_model(stage, occluder, wall, &error));
    vc_model_release(wall);
    ASSERT_OK(vc_entity_set_flags(stage, occluder, VC_ENTITY_OCCLUDER, true, &error));
    vc_links *links = nullptr;
    ASSERT_OK(vc_links_create(stage, &links, &error));
    ASSERT_OK(vc_links_update(links, &point_light, 1, &error));
    ck_assert_str_eq(format_ids(vc_links_models(links, point_light.id)), "");
    ASSERT_OK(vc_entity_show(stage, occluder, false, &error));
    ASSERT_OK(vc_links_update(links, &point_light, 1, &error));
    ck_assert_str_eq(format_ids(vc_links_models(links, point_light.id)), "0");
    vc_links_destroy(links);
    vc_stage_destroy(stage);
}

// A scheme with expensive queries, which counts them and hides everything from a cube face.
static uint32_t query_count;
static bool requires_projection;

static bool needs_screen(const void *) { return requires_projection; }

static uint32_t get_traits(const void *, const vc_host *) { return VC_TRAIT_EXPENSIVE_QUERIES; }

static uint32_t narrow(const void *, const vc_pass *pass, uint32_t *, uint32_t count) {
    query_count++;
    return pass->observer->sight == VC_SIGHT_AROUND ? count : 0;
}

TEST(light_cache_invalidates_on_face_change_but_not_on_distant_edits) {
    static const vc_plugin expensive_plugin = {VC_PLUGIN_HEAD, .name = "slow",
                                               .get_traits = get_traits,
                                               .needs_screen = needs_screen, .narrow = narrow};
    vc_stage *stage = nullptr;
    vc_links *links = nullptr;
    requires_projection = true;
    ASSERT_OK(vc_stage_create(
        &(vc_stage_desc){"slow", .plugins = (const vc_plugin *[]){&expensive_plugin, nullptr}},
        &stage, &error));
    ASSERT_OK(vc_links_create(stage, &links, &error));
    add_box(stage, TRANSLATION(3, 0, 0));
    vc_entity point_light = add_point_light(stage, 5, nullptr),
              far = add_box(stage, TRANSLATION(50, 0, 0));
    vc_model *wall = create_wall_model(1);
    ASSERT_OK(vc_entity_set_model(stage, far, wall, &error));
    vc_model_release(wall);
    ASSERT_OK(vc_links_update(links, &point_light, 1, &error));
    ck_assert_str_eq(format_ids(vc_links_models(links, point_light.id)), "");

    query_count = 0;
    ASSERT_OK(vc_entity_remove(stage, far, &error));
    ASSERT_OK(vc_links_update(links, &point_light, 1, &error));
    ck_assert_uint_eq(query_count, 0);

    requires_projection = false;
    add_box(stage, TRANSLATION(50, 0, 0));
    ASSERT_OK(vc_links_update(links, &point_light, 1, &error));
    ck_assert_str_eq(format_ids(vc_links_models(links, point_light.id)), "0");
    vc_links_destroy(links);
    vc_stage_destroy(stage);
}
