// VC_ENTITY_UNDRAWN, VC_ENTITY_FRUSTUM_ONLY and separate occluder meshes in level files, recordings
// and bakes.
#include "tests/level/support.h"

#include <viscell/bake.h>

// For a camera at the origin that looks along -z: an undrawn wall, a box before it, a box and an
// outline behind it, and an outline behind the camera.
static const char LEVEL_TEXT[] =
    "{'viscell': 1, 'entities': ["
    "{'triangles': [-20,-20,-10, 20,-20,-10, 20,20,-10, -20,-20,-10, 20,20,-10, -20,20,-10],"
    " 'occluder': true, 'undrawn': true},"
    "{'min': [-1,-1,-6], 'max': [1,1,-5]},"
    "{'min': [-1,-1,-16], 'max': [1,1,-15]},"
    "{'min': [-1,-1,-16], 'max': [1,1,-15], 'frustum_only': true},"
    "{'min': [-1,-1,5], 'max': [1,1,6], 'frustum_only': true}]}";
constexpr uint32_t EXPECTED_ID_MASK = 1 << 1 | 1 << 3;
constexpr uint32_t OCCLUDED_BOX_MASK = 1 << 2;

static uint32_t query_id_mask(const vc_stage *stage) {
    vc_observer camera;
    ASSERT_OK(vc_observer_look(&camera, &(vc_look){.target = {0, 0, -1}}, &error));
    return get_visible_mask(stage, &camera);
}

static uint32_t query_level(const vc_level *level, const char *chain) {
    vc_stage *stage = build_stage(level, chain);
    const uint32_t id_mask = query_id_mask(stage);
    vc_stage_destroy(stage);
    return id_mask;
}

static vc_level *record_and_load(const vc_stage *stage) {
    const char *path = test_get_temp_path("recording.json");
    FILE *file = fopen(path, "w");
    ASSERT_OK(vc_stage_record(stage, nullptr, 0, file, nullptr, &error));
    fclose(file);
    return load_level(path, nullptr);
}

TEST(entity_flags_survive_level_file_and_recording) {
    vc_level *level = load_level(write_text("flags.json", LEVEL_TEXT), nullptr);
    vc_stage *stage = build_stage(level, "occlusion");
    ck_assert_uint_eq(query_id_mask(stage), EXPECTED_ID_MASK);
    vc_level *recorded = record_and_load(stage);
    ck_assert_uint_eq(recorded->entities[0].flags, VC_ENTITY_OCCLUDER | VC_ENTITY_UNDRAWN);
    ck_assert_uint_eq(recorded->entities[3].flags, VC_ENTITY_FRUSTUM_ONLY);
    ck_assert_uint_eq(query_level(recorded, "occlusion"), EXPECTED_ID_MASK);
    vc_level_destroy(recorded);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

TEST(entity_flags_survive_bake_and_vcb_file) {
    vc_level *level = load_level(write_text("flags.json", LEVEL_TEXT), nullptr), *baked;
    ASSERT_OK(vc_level_bake(level, nullptr, &baked, &error));
    const char *path = test_get_temp_path("flags.vcb");
    if (vc_level_check_save(path, nullptr) != VC_ERROR_UNSUPPORTED) {
        ASSERT_OK(vc_level_save(baked, path, &error));
        vc_level_destroy(baked);
        baked = load_level(path, nullptr);
    }
    ck_assert_uint_eq(query_level(baked, "portal"), EXPECTED_ID_MASK);
    // A PVS holds for a whole cluster, from which the box may be visible around the wall.
    ck_assert_uint_eq(query_level(baked, "bsp") & ~OCCLUDED_BOX_MASK, EXPECTED_ID_MASK);
    vc_level_destroy(baked);
    vc_level_destroy(level);
}

// No scheme is told of the edits to a frustum-only entity, so none may go on trusting it as a wall.
TEST(baked_wall_stops_blocking_if_it_moves_while_frustum_only) {
    vc_level *level = load_level(write_text("flags.json", LEVEL_TEXT), nullptr), *baked;
    ASSERT_OK(vc_level_bake(level, nullptr, &baked, &error));
    vc_stage *stage = build_stage(baked, "portal");
    const vc_entity wall = vc_stage_entity(stage, 0);
    ASSERT_OK(vc_entity_set_flags(stage, wall, VC_ENTITY_FRUSTUM_ONLY, true, &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    const float transform[16] = {1, [5] = 1, [10] = 1, [12] = 100, [15] = 1};
    ASSERT_OK(vc_entity_move(stage, wall, transform, &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    ck_assert_uint_eq(query_id_mask(stage), EXPECTED_ID_MASK | OCCLUDED_BOX_MASK);
    vc_stage_destroy(stage);
    vc_level_destroy(baked);
    vc_level_destroy(level);
}

TEST(separate_occluder_mesh_survives_recording) {
    static const float DRAWN_TRIANGLE[] = {0, 0, -9, 1, 0, -9, 0, 1, -9};
    vc_level *level = load_level(write_text("flags.json", LEVEL_TEXT), nullptr);
    vc_stage *stage = build_stage(level, "occlusion");
    const vc_entity wall = vc_stage_entity(stage, 0);
    vc_entity_info info;
    vc_model *model;
    ASSERT_OK(vc_entity_describe(stage, wall, &info, &error));
    ASSERT_OK(vc_model_create_from_mesh(&(vc_mesh_desc){DRAWN_TRIANGLE, 3, .occluder = info.model},
                                        &model, &error));
    ASSERT_OK(vc_entity_set_model(stage, wall, model, &error));
    vc_model_release(model);
    vc_level *recorded = record_and_load(stage);
    ck_assert_uint_eq(recorded->entities[0].transparent_triangle_count, 1);
    ck_assert_uint_eq(query_level(recorded, "occlusion"), EXPECTED_ID_MASK);
    vc_level_destroy(recorded);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}
