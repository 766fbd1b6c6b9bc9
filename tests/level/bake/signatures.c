// Baked data on a Stage whose entities differ from those that were baked.
#include "tests/level/bake/query_fixture.h"
#include "tests/support/ray_caster.h"

#include <stdcountof.h>
#include <viscell/replay.h>

static const char *const chains[] = {"portal", "bsp", "portal,occlusion"};
constexpr int CHAIN_COUNT = countof(chains);

// A closed tetrahedron below z = 0, which the camera at z = 8 looks at.
static const float walls[] = {-50, -50, 0,   50, -50, 0,   0,   50,  0, -50, -50, 0,
                              50,  -50, 0,   0,  0,   -50, 50,  -50, 0, 0,   50,  0,
                              0,   0,   -50, 0,  50,  0,   -50, -50, 0, 0,   0,   -50};
// The same bounds, but with no face at z = 0.
static const float *const open_walls = walls + 9;
static const float outside[] = {-1, -1, 5, 1, -1, 5, 0, 1, 5};
static const float inside[] = {-1, -1, -5, 1, -1, -5, 0, 1, -5};
static const float to_outside[16] = {1, [5] = 1, [10] = 1, [14] = 10, [15] = 1};
// Two pairs of triangles with the same bounds. Only the second pair has a part in the camera's
// view.
static const float hidden_pair[] = {-1, -1, -5, 1, -1, -5, 0, 1, -5, 9, -1, 5, 9, 1, 5, 8, 0, 5};
static const float visible_pair[] = {-1, -1, 5, 1, -1, 5, 0, 1, 5, 9, -1, -5, 9, 1, -5, 8, 0, -5};

constexpr uint32_t WALL_FLAGS = VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED;
#define WALLS {.triangles = walls, .triangle_count = 4, .flags = WALL_FLAGS}
#define OUTSIDE {.triangles = outside, .triangle_count = 1}
#define INSIDE {.triangles = inside, .triangle_count = 1}
#define HIDDEN_PAIR {.triangles = hidden_pair, .triangle_count = 2}

enum { OUTSIDE_ID, INSIDE_ID, PAIR_ID, WALLS_ID, BAKED_COUNT };
static const vc_level_entity baked_entities[] = {OUTSIDE, INSIDE, HIDDEN_PAIR, WALLS};

typedef struct stage_case {
    vc_level_entity entities[BAKED_COUNT + 1];
    uint32_t entity_count;
    uint32_t expected_mask; // Bit i is set if a query returns entity i.
} stage_case;

static vc_level *bake_entities(const vc_level_entity *entities, uint32_t count) {
    vc_level *baked = nullptr;
    ASSERT_OK(vc_level_bake(&(vc_level){.entities = entities, .entity_count = count}, nullptr,
                            &baked, &error));
    return baked;
}

static void set_baked_data(vc_stage *stage, const vc_level *baked) {
    // Only the contents of the struct may matter, and not its address.
    const vc_bsp bsp = *(const vc_bsp *)vc_level_find(baked, VC_DATA_BSP);
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_BSP, &bsp, &error));
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_BSP_PORTALS,
                                vc_level_find(baked, VC_DATA_BSP_PORTALS), &error));
}

static uint32_t query_mask(const query_fixture *scheme) {
    ASSERT_OK(vc_stage_commit(scheme->stage, &error));
    uint32_t mask = 0;
    for (uint32_t id = 0; id < vc_stage_id_limit(scheme->stage); id++)
        mask |= (uint32_t)is_entity_visible(scheme, (dvec3){0, 0, 8}, (dvec3){}, 20, id) << id;
    return mask;
}

static vc_level *load_level_file(const char *path) {
    vc_level *level = nullptr;
    ASSERT_OK(vc_level_load(&(vc_level_desc){.path = path}, &level, &error));
    return level;
}

static vc_level *record_and_load(const vc_stage *stage) {
    FILE *file = fopen(test_get_temp_path("recorded.json"), "w");
    ck_assert_ptr_nonnull(file);
    ASSERT_OK(vc_stage_record(stage, nullptr, 0, file, nullptr, &error));
    fclose(file);
    return load_level_file(test_get_temp_path("recorded.json"));
}

static void expect_mask(const vc_level *level, const char *chain, uint32_t expected_mask,
                        const char *context) {
    query_fixture scheme = create_query_fixture(level, chain);
    const uint32_t mask = query_mask(&scheme);
    EXPECT(mask == expected_mask, "%s, %s: mask 0x%x, expected 0x%x", chain, context, mask,
           expected_mask);
    destroy_query_fixture(&scheme);
}

TEST_EACH(baked_data_keeps_visible_entities_when_stage_differs, 10 * 2) {
    const stage_case cases[] = {
        // As baked.
        {{OUTSIDE, INSIDE, HIDDEN_PAIR, WALLS}, 4, 0b1001},
        // Permuted, shifted, and with an extra id.
        {{INSIDE, OUTSIDE, HIDDEN_PAIR, WALLS}, 4, 0b1010},
        {{INSIDE, OUTSIDE, INSIDE, HIDDEN_PAIR, WALLS}, 5, 0b11111},
        {{OUTSIDE, INSIDE, HIDDEN_PAIR, WALLS, OUTSIDE}, 5, 0b11001},
        // The same bounds with other triangles, and the same triangles with another transform.
        {{OUTSIDE, INSIDE, {.triangles = visible_pair, .triangle_count = 2}, WALLS}, 4, 0b1101},
        {{OUTSIDE,
          {.triangles = inside, .triangle_count = 1, .transform = to_outside},
          HIDDEN_PAIR,
          WALLS},
         4,
         0b1011},
        // The occluder is missing, is no occluder, has other triangles, or is transparent.
        {{OUTSIDE, INSIDE, HIDDEN_PAIR}, 3, 0b111},
        {{OUTSIDE, INSIDE, HIDDEN_PAIR, {.triangles = walls, .triangle_count = 4}}, 4, 0b1111},
        {{OUTSIDE,
          INSIDE,
          HIDDEN_PAIR,
          {.triangles = open_walls, .triangle_count = 3, .flags = WALL_FLAGS}},
         4,
         0b1111},
        {{OUTSIDE,
          INSIDE,
          HIDDEN_PAIR,
          {.triangles = walls,
           .triangle_count = 4,
           .flags = WALL_FLAGS,
           .transparent_triangle_count = 4}},
         4,
         0b1111},
    };
    const stage_case *test = &cases[_i / 2];
    const char *chain = chains[_i % 2];
    // `bsp` keeps the pair, since its other triangle is in a visible cluster.
    const uint32_t expected_mask = test->expected_mask | (_i % 2 == 1 ? 1U << PAIR_ID : 0);
    vc_level *baked = bake_entities(baked_entities, BAKED_COUNT);
    vc_level level = {.entities = test->entities, .entity_count = test->entity_count};

    query_fixture scheme = create_query_fixture(&level, chain);
    set_baked_data(scheme.stage, baked);
    vc_level *recorded = record_and_load(scheme.stage);
    ck_assert_uint_eq(query_mask(&scheme), expected_mask);
    expect_mask(recorded, chain, expected_mask, "recorded");

    level.data = baked->data;
    level.data_count = baked->data_count;
    expect_mask(&level, chain, expected_mask, "data before entities");

    destroy_query_fixture(&scheme);
    vc_level_destroy(recorded);
    vc_level_destroy(baked);
}

static bool is_original(const vc_stage *stage, uint32_t id) {
    vc_entity_info info;
    ASSERT_OK(vc_entity_describe(stage, vc_stage_entity(stage, id), &info, &error));
    return info.original;
}

static void count_warning(void *count, vc_log_level level, const char *message) {
    *(int *)count += level == VC_LOG_WARNING && strstr(message, "entity 0 differs") != nullptr;
}

TEST(baked_data_applies_again_when_matching_data_replaces_it) {
    const vc_level_entity permuted[] = {WALLS, OUTSIDE, INSIDE, HIDDEN_PAIR};
    vc_level *other = bake_entities(permuted, BAKED_COUNT);
    vc_level *matching = bake_entities(baked_entities, BAKED_COUNT);
    int warning_count = 0;
    query_fixture scheme = {};
    const vc_builder builder =
        vc_builder_level(&(vc_level){.entities = baked_entities, .entity_count = BAKED_COUNT});
    ASSERT_OK(vc_stage_build(
        &builder, &(vc_stage_desc){.chain = "portal", .logger = {count_warning, &warning_count}},
        &scheme.stage, &error));
    ASSERT_OK(vc_query_create(scheme.stage, &scheme.query, &error));
    set_baked_data(scheme.stage, other);
    ck_assert_uint_eq(query_mask(&scheme), 0b1111);
    ck_assert(!is_original(scheme.stage, WALLS_ID));
    ASSERT_OK(vc_stage_set_data(scheme.stage, VC_DATA_BSP, nullptr, &error));
    set_baked_data(scheme.stage, matching);
    ck_assert_uint_eq(query_mask(&scheme), 0b1001);
    ck_assert_int_eq(warning_count, 1);
    destroy_query_fixture(&scheme);
    vc_level_destroy(matching);
    vc_level_destroy(other);
}

TEST(baked_data_applies_when_game_renumbers_its_ids_and_reorders_triangles) {
    float reordered[countof(walls)];
    for (size_t i = 0; i < countof(walls); i++) reordered[i] = walls[(i + 9) % countof(walls)];
    const vc_level_entity reversed[] = {
        {.triangles = reordered, .triangle_count = 4, .flags = WALL_FLAGS},
        HIDDEN_PAIR,
        INSIDE,
        OUTSIDE};
    vc_level *baked = bake_entities(baked_entities, BAKED_COUNT);
    const vc_bsp *bsp = vc_level_find(baked, VC_DATA_BSP);
    uint32_t *ids = (uint32_t *)bsp->leaf_entities;
    for (uint32_t i = 0; i < bsp->leaf_entity_count; i++) ids[i] = BAKED_COUNT - 1 - ids[i];
    vc_level level = *baked;
    level.entities = reversed;
    expect_mask(&level, "portal", 0b1001, "renumbered");
    vc_level_destroy(baked);
}

TEST_EACH(bake_ignores_transparent_triangles_as_occluders, 4) {
    const bool is_door = _i / 2 == 1;
    // The face at z = 0 comes last.
    float triangles[countof(walls)];
    for (size_t i = 0; i < countof(walls); i++) triangles[i] = walls[(i + 9) % countof(walls)];
    vc_level_entity entities[] = {INSIDE,
                                  {.triangles = triangles,
                                   .triangle_count = 4,
                                   .flags = WALL_FLAGS,
                                   .door = is_door ? "shutter" : nullptr}};
    for (uint32_t count = 0; count <= 4; count++) {
        entities[1].transparent_triangle_count = count;
        vc_level *baked = bake_entities(entities, countof(entities));
        query_fixture scheme = create_query_fixture(baked, chains[_i % 2]);
        if (is_door) ASSERT_OK(vc_door_set_named(scheme.stage, "shutter", false, &error));
        ck_assert_uint_eq(query_mask(&scheme), count > 0 ? 0b11 : 0b10);
        destroy_query_fixture(&scheme);
        vc_level_destroy(baked);
    }
    entities[1].transparent_triangle_count = 5;
    vc_level *baked = nullptr;
    ASSERT_FAILS(VC_ERROR_DATA, "entity 1: transparent_triangle_count is 5",
                 vc_level_bake(&(vc_level){.entities = entities, .entity_count = 2}, nullptr,
                               &baked, &error));
}

TEST_EACH(bake_uses_only_bounds_when_they_contradict_triangles, 2) {
    const vc_box outside_bounds = {{-1, -1, 5}, {1, 1, 5}};
    vc_level_entity entities[] = {INSIDE, WALLS};
    entities[_i].bounds = outside_bounds;
    vc_level *baked = bake_entities(entities, countof(entities));
    for (int k = 0; k < 2; k++) expect_mask(baked, chains[k], 0b11, "stale");
    vc_level_destroy(baked);
}

TEST(bake_adds_no_list_entry_when_entity_is_unlisted) {
    const vc_level_entity entities[] = {{.bounds = {{-1, -1, 5}, {1, 1, 6}}}, WALLS};
    vc_level *baked = bake_entities(entities, countof(entities));
    const vc_bsp *bsp = vc_level_find(baked, VC_DATA_BSP);
    ck_assert_uint_gt(bsp->leaf_entity_count, 0);
    for (uint32_t i = 0; i < bsp->leaf_entity_count; i++)
        ck_assert_uint_eq(bsp->leaf_entities[i], 1);
    vc_level_destroy(baked);
}

// Whether no triangle of the level lies between `eye` and the centroid of some triangle of
// `entity`.
static bool has_unobstructed_centroid(const vc_level *level, const vc_level_entity *entity,
                                      dvec3 eye) {
    for (size_t i = 0; i < entity->triangle_count; i++) {
        dvec3 centroid = {};
        for (size_t k = 0; k < 3; k++)
            centroid = dvec3_add_scaled(
                centroid, dvec3_load_floats(entity->triangles + 9 * i + 3 * k), 1.0 / 3);
        bool is_obstructed = false;
        for (uint32_t id = 0; id < level->entity_count && !is_obstructed; id++)
            for (size_t k = 0; k < level->entities[id].triangle_count; k++)
                is_obstructed |=
                    clip_ray_to_float_triangle(&(test_ray){eye, dvec3_sub(centroid, eye), 0, 0.999},
                                               level->entities[id].triangles + 9 * k);
        if (!is_obstructed) return true;
    }
    return false;
}

// Reverses the ids of the map's surfaces, and compares with the map as it is. The choice of
// occluders depends on ids, so a surface may be culled in only one of the two if it is hidden.
TEST_MAPS(map_data_keeps_visible_surfaces_when_ids_are_reversed, CHAIN_COUNT) {
    vc_level *map = nullptr;
    ASSERT_OK(vc_level_load(
        &(vc_level_desc){.path = "maps/oa_bases3cl.bsp", .data_folder = test_get_maps_directory()},
        &map, &error));
    const uint32_t count = map->entity_count;
    vc_level_entity *entities = calloc(count, sizeof *entities);
    ck_assert_ptr_nonnull(entities);
    for (uint32_t id = 0; id < count; id++) entities[id] = map->entities[count - 1 - id];
    vc_level reversed = *map;
    reversed.entities = entities;
    query_fixture schemes[] = {create_query_fixture(map, chains[_i]),
                               create_query_fixture(&reversed, chains[_i])};
    uint32_t visible_count = 0;
    for (uint32_t i = 0; i < map->spawn_count; i++) {
        vc_look look = {.fovy = 90, .up = {0, 0, 1}};
        for (int k = 0; k < 3; k++) {
            look.eye[k] = map->spawns[i].eye[k];
            look.target[k] = look.eye[k] + map->spawns[i].forward[k];
        }
        vc_observer observer;
        vc_ids results[2];
        ASSERT_OK(vc_observer_look(&observer, &look, &error));
        for (int k = 0; k < 2; k++)
            ASSERT_OK(vc_query_run(schemes[k].query, &observer, &results[k], &error));
        for (uint32_t k = 0; k < results[0].count; k++, visible_count++)
            EXPECT(test_contains_id(results[1], count - 1 - results[0].ids[k]) ||
                       !has_unobstructed_centroid(map, &map->entities[results[0].ids[k]],
                                                  dvec3_load(look.eye)),
                   "spawn %u: surface %u is culled", i, results[0].ids[k]);
    }
    ck_assert_uint_gt(visible_count, 100);
    for (uint32_t id = 0; id < count; id++) ck_assert(is_original(schemes[0].stage, id));
    for (int k = 0; k < 2; k++) destroy_query_fixture(&schemes[k]);
    free(entities);
    vc_level_destroy(map);
}
