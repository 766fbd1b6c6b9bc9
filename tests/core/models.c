// Models from indexed meshes, and which of an entity's triangles a scheme may use.
#include "tests/support/test.h"

#include <math.h>

// Adds an entity with `mesh` and `flags`. All-zero `bounds` mean the model's.
static vc_entity add_mesh_entity(vc_stage *stage, const vc_mesh_desc *mesh, uint32_t flags,
                                 vc_box bounds) {
    vc_entity_desc desc = {.flags = flags, .bounds = bounds};
    vc_entity entity;
    ASSERT_OK(vc_model_create_from_mesh(mesh, &desc.model, &error));
    ASSERT_OK(vc_entity_add(stage, &desc, &entity, &error));
    vc_model_release(desc.model);
    return entity;
}

// Commits, and returns whether a camera at the origin that looks along -z keeps `entity`.
static bool is_visible(vc_stage *stage, vc_entity entity) {
    vc_query *query;
    vc_observer camera;
    vc_ids visible;
    ASSERT_OK(vc_stage_commit(stage, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_observer_look(&camera, &(vc_look){.target = {0, 0, -1}}, &error));
    ASSERT_OK(vc_query_run(query, &camera, &visible, &error));
    const bool is_kept = test_contains_id(visible, entity.id);
    vc_query_destroy(query);
    return is_kept;
}

// Two quads at z = -5 that face the origin: the first at x < 0, and the second at x > 0.
static const float WALL_POSITIONS[][3] = {{-9, -9, -5}, {0, -9, -5}, {9, -9, -5},
                                          {-9, 9, -5},  {0, 9, -5},  {9, 9, -5}};
static const uint16_t WALL_INDICES[] = {0, 1, 4, 0, 4, 3, 1, 2, 5, 1, 5, 4};
static const vc_index_range LEFT_HALF = {0, 6}, RIGHT_HALF = {6, 6};

static vc_mesh_desc make_wall_mesh(const vc_index_range *opaque_range) {
    return (vc_mesh_desc){.positions = WALL_POSITIONS,
                          .vertex_count = 6,
                          .indices = WALL_INDICES,
                          .index_count = 12,
                          .index_type = VC_INDEX_UINT16,
                          .opaque_ranges = opaque_range,
                          .opaque_range_count = opaque_range != nullptr};
}

static const vc_box LEFT_BOX = {{-4, -1, -11}, {-2, 1, -10}},
                    RIGHT_BOX = {{2, -1, -11}, {4, 1, -10}};

static vc_entity add_box_entity(vc_stage *stage, vc_box bounds) {
    vc_entity entity;
    ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = bounds}, &entity, &error));
    return entity;
}

TEST_EACH(mesh_model_stores_opaque_triangles_first, 40) {
    constexpr uint32_t VERTEX_COUNT = 20;
    constexpr uint32_t TRIANGLE_COUNT = 16;
    uint64_t seed = (uint64_t)_i;
    struct {
        float uv[2], position[3];
    } vertices[VERTEX_COUNT];
    for (uint32_t i = 0; i < 3 * VERTEX_COUNT; i++)
        vertices[i / 3].position[i % 3] = (float)(rng_next(&seed) % 1000);
    uint32_t wide_indices[3 * TRIANGLE_COUNT];
    uint16_t narrow_indices[3 * TRIANGLE_COUNT];
    for (uint32_t i = 0; i < 3 * TRIANGLE_COUNT; i++)
        wide_indices[i] = narrow_indices[i] = (uint16_t)(rng_next(&seed) % VERTEX_COUNT);
    const uint64_t opaque_mask = _i == 0 ? 0 : rng_next(&seed);
    vc_index_range ranges[TRIANGLE_COUNT];
    uint32_t opaque_count = 0;
    for (uint32_t triangle = 0; triangle < TRIANGLE_COUNT; triangle++)
        if (opaque_mask >> triangle & 1) ranges[opaque_count++] = (vc_index_range){3 * triangle, 3};
    const vc_mesh_desc mesh = {.positions = vertices[0].position,
                               .vertex_count = VERTEX_COUNT,
                               .position_stride = sizeof *vertices,
                               .indices = _i % 2 ? (void *)narrow_indices : wide_indices,
                               .index_count = 3 * TRIANGLE_COUNT,
                               .index_type = _i % 2 ? VC_INDEX_UINT16 : VC_INDEX_UINT32,
                               .opaque_ranges = ranges,
                               .opaque_range_count = opaque_count};
    vc_model *model;
    ASSERT_OK(vc_model_create_from_mesh(&mesh, &model, &error));
    ck_assert_uint_eq(vc_model_get_opaque_triangle_count(model), opaque_count);
    ck_assert_uint_eq(vc_model_describe(model)->triangle_count, TRIANGLE_COUNT);
    uint32_t next_index[2] = {3 * opaque_count, 0}; // For transparent and for opaque triangles.
    for (uint32_t i = 0; i < 3 * TRIANGLE_COUNT; i++)
        ck_assert_mem_eq(vc_model_describe(model)->triangles +
                             3 * next_index[opaque_mask >> i / 3 & 1]++,
                         vertices[wide_indices[i]].position, sizeof(float[3]));
    vc_model_release(model);
}

TEST(mesh_model_error_names_the_invalid_field) {
    vc_model *model = nullptr;
#define EXPECT_REJECTED(status, message, ...)                                                      \
    do {                                                                                           \
        vc_mesh_desc mesh = make_wall_mesh(&LEFT_HALF);                                            \
        __VA_ARGS__;                                                                               \
        ASSERT_FAILS(status, message, vc_model_create_from_mesh(&mesh, &model, &error));           \
    } while (0)
    const vc_index_range descending[] = {RIGHT_HALF, LEFT_HALF}, partial = {1, 3},
                         past_end = {9, 6};
    const float infinite_positions[6][3] = {[4][1] = INFINITY};
    EXPECT_REJECTED(VC_ERROR_ARGUMENT, "position_stride is 8, minimum 12",
                    mesh.position_stride = 8);
    EXPECT_REJECTED(VC_ERROR_ARGUMENT, "index_count is 11", mesh.index_count = 11);
    EXPECT_REJECTED(VC_ERROR_ARGUMENT, "indices[8] is 5, but vertex_count is 5",
                    mesh.vertex_count = 5);
    EXPECT_REJECTED(VC_ERROR_ARGUMENT, "desc->indices is NULL", mesh.indices = nullptr);
    EXPECT_REJECTED(VC_ERROR_ARGUMENT, "multiples of 3", mesh.opaque_ranges = &partial);
    EXPECT_REJECTED(VC_ERROR_ARGUMENT, "9 + index_count 6 exceeds 12",
                    mesh.opaque_ranges = &past_end);
    EXPECT_REJECTED(VC_ERROR_ARGUMENT, "previous range ends at 12", mesh.opaque_ranges = descending,
                    mesh.opaque_range_count = 2);
    EXPECT_REJECTED(VC_ERROR_BOUNDS, "vertex 4", mesh.positions = infinite_positions);
    ck_assert_ptr_null(model);
}

TEST_EACH(occluder_blocks_sight_only_with_opaque_triangles, 2) {
    vc_stage *stage;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = "occlusion:shapes=1"}, &stage, &error));
    const vc_mesh_desc mesh = make_wall_mesh(_i == 0 ? &LEFT_HALF : &RIGHT_HALF);
    const vc_entity wall = add_mesh_entity(stage, &mesh, VC_ENTITY_OCCLUDER, (vc_box){});
    const vc_entity left = add_box_entity(stage, LEFT_BOX),
                    right = add_box_entity(stage, RIGHT_BOX);
    ck_assert(is_visible(stage, wall));
    ck_assert(is_visible(stage, left) == (_i != 0));
    ck_assert(is_visible(stage, right) == (_i == 0));
    vc_stage_destroy(stage);
}

// The model is behind the wall, and the skinned pose is the part of its bounds beside the wall.
TEST_EACH(entity_with_smaller_bounds_is_not_culled_by_stale_triangles, 2) {
    static const float POSITIONS[][3] = {{-4, -1, -10}, {-2, -1, -10}, {-3, 1, -10},
                                         {3, 50, -10},  {4, 50, -10},  {4, 51, -10}};
    const vc_box pose_bounds = {{-4, -1, -10}, {4, 1, -10}};
    const bool is_set_later = _i == 1;
    vc_stage *stage;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = "occlusion:shapes=1"}, &stage, &error));
    const vc_mesh_desc wall = make_wall_mesh(&LEFT_HALF);
    add_mesh_entity(stage, &wall, VC_ENTITY_OCCLUDER, (vc_box){});
    const vc_entity character = add_mesh_entity(stage, &(vc_mesh_desc){POSITIONS, 6}, 0,
                                                is_set_later ? (vc_box){} : pose_bounds);
    if (is_set_later) {
        ck_assert(!is_visible(stage, character));
        ASSERT_OK(vc_entity_set_bounds(stage, character, &pose_bounds, &error));
    }
    ck_assert(is_visible(stage, character));
    vc_stage_destroy(stage);
}

TEST(occluder_with_smaller_bounds_blocks_no_sight) {
    vc_stage *stage;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = "occlusion"}, &stage, &error));
    const vc_mesh_desc mesh = make_wall_mesh(nullptr);
    const vc_entity wall = add_mesh_entity(stage, &mesh, VC_ENTITY_OCCLUDER, (vc_box){});
    const vc_entity crate = add_box_entity(stage, RIGHT_BOX);
    ck_assert(!is_visible(stage, crate));
    ASSERT_OK(vc_entity_set_bounds(stage, wall, &(vc_box){{-9, -9, -5}, {0, 9, -5}}, &error));
    ck_assert(is_visible(stage, crate));
    ASSERT_OK(vc_entity_set_bounds(stage, wall, &(vc_box){{-9, -9, -5}, {nextafterf(9, 0), 9, -5}},
                                   &error));
    ck_assert(!is_visible(stage, crate));
    vc_stage_destroy(stage);
}

// The drawn mesh is the whole wall. Its occluder is one half, also if that was itself an occluder.
TEST_EACH(model_with_separate_occluder_blocks_sight_only_with_it, 2) {
    const vc_mesh_desc half = make_wall_mesh(&RIGHT_HALF);
    vc_model *occluder;
    ASSERT_OK(vc_model_create_from_mesh(&half, &occluder, &error));
    vc_mesh_desc mesh = make_wall_mesh(&LEFT_HALF);
    if (_i == 1) {
        mesh.occluder = occluder;
        ASSERT_OK(vc_model_create_from_mesh(&mesh, &occluder, &error));
        vc_model_release((vc_model *)mesh.occluder);
    }
    mesh.occluder = occluder;
    vc_stage *stage;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = "occlusion:shapes=1"}, &stage, &error));
    const vc_entity wall = add_mesh_entity(stage, &mesh, VC_ENTITY_OCCLUDER, (vc_box){});
    vc_model_release(occluder);
    const vc_entity left = add_box_entity(stage, LEFT_BOX);
    const vc_entity right = add_box_entity(stage, RIGHT_BOX);
    ck_assert(is_visible(stage, wall) && is_visible(stage, left) && !is_visible(stage, right));
    vc_stage_destroy(stage);
}

TEST(model_bounds_contain_separate_occluder) {
    static const float TRIANGLE[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    const vc_mesh_desc wall = make_wall_mesh(&LEFT_HALF);
    vc_model *occluder, *model;
    ASSERT_OK(vc_model_create_from_mesh(&wall, &occluder, &error));
    ASSERT_OK(vc_model_create_from_mesh(&(vc_mesh_desc){TRIANGLE, 3, .occluder = occluder}, &model,
                                        &error));
    const vc_model_desc *desc = vc_model_describe(model);
    ck_assert(desc->triangle_count == 3 && vc_model_get_opaque_triangle_count(model) == 2);
    ck_assert_mem_eq(desc->triangles + 18, TRIANGLE, sizeof TRIANGLE);
    ck_assert_mem_eq(&desc->bounds, (&(vc_box){{-9, -9, -5}, {1, 9, 0}}), sizeof(vc_box));
    vc_model_release(occluder);
    vc_model_release(model);
}
