// glTF: accessors, primitive modes, transforms, rest poses and instances.
#include "common/geometry/vector.h"
#include "tests/level/gltf_builder.h"

#define ONE_NODE "'nodes': [{'mesh': 0}],"

typedef struct component_format {
    int type;
    size_t size;
    int min_value, max_value;
} component_format;

static const component_format component_formats[] = {{5120, 1, -128, 127},
                                                     {5121, 1, 0, 255},
                                                     {5122, 2, -32768, 32767},
                                                     {5123, 2, 0, 65535},
                                                     {5126, 4, -1000, 1000}};

// Stores a random vertex at `bytes`, and the floats that it stands for in `expected`.
static void store_random_vertex(const component_format *format, bool normalized, uint64_t *seed,
                                uint8_t *bytes, float expected[3]) {
    for (size_t k = 0; k < 3; k++) {
        int value = format->min_value +
                    (int)rng_below(seed, (uint32_t)(format->max_value - format->min_value + 1));
        expected[k] = (float)value;
        memcpy(bytes + k * format->size, format->type == 5126 ? (void *)&expected[k] : &value,
               format->size);
        if (normalized) expected[k] = fmaxf(expected[k] / (float)format->max_value, -1);
    }
}

TEST_EACH(gltf_accessor_yields_stored_values_for_any_type_stride_and_sparsity, 60) {
    constexpr size_t vertex_count = 12;
    uint64_t seed = (uint64_t)_i + 1;
    const component_format *format = &component_formats[_i % 5];
    bool normalized = format->type != 5126 && _i / 5 % 2;
    bool is_sparse = _i / 20 > 0, has_view = _i / 20 < 2;
    size_t stride = (3 * format->size + 3) / 4 * 4 + 4 * (size_t)rng_below(&seed, 3);
    size_t offset = 4 * (size_t)rng_below(&seed, 3);
    uint8_t stored[512] = {}, sparse_values[36] = {};
    float expected[vertex_count][3] = {};
    for (size_t i = 0; has_view && i < vertex_count; i++)
        store_random_vertex(format, normalized, &seed, stored + offset + i * stride, expected[i]);
    const uint16_t sparse_indices[] = {1, 5, 11};
    for (size_t i = 0; is_sparse && i < 3; i++)
        store_random_vertex(format, normalized, &seed, sparse_values + 3 * i * format->size,
                            expected[sparse_indices[i]]);

    gltf_builder builder = {};
    char stride_member[64], view_members[64] = "";
    snprintf(stride_member, sizeof stride_member, ", 'byteStride': %zu", stride);
    add_buffer_view(&builder, stored, offset + (vertex_count - 1) * stride + 3 * format->size,
                    stride_member);
    add_buffer_view(&builder, sparse_indices, sizeof sparse_indices, "");
    add_buffer_view(&builder, sparse_values, sizeof sparse_values, "");
    if (has_view)
        snprintf(view_members, sizeof view_members, "'bufferView': 0, 'byteOffset': %zu,", offset);
    add_accessor(&builder, "%s%s'componentType': %d, 'normalized': %s, 'count': 12, 'type': 'VEC3'",
                 view_members,
                 is_sparse ? "'sparse': {'count': 3, 'values': {'bufferView': 2},"
                             "'indices': {'bufferView': 1, 'componentType': 5123}},"
                           : "",
                 format->type, normalized ? "true" : "false");
    vc_level *level = load_level(write_built_gltf(&builder, "0", ONE_NODE TRIANGLE_MESH), nullptr);
    ck_assert_uint_eq(level->entities->triangle_count, vertex_count / 3);
    for (size_t i = 0; i < 3 * vertex_count; i++)
        ck_assert_float_eq(level->entities->triangles[i], expected[i / 3][i % 3]);
    vc_level_destroy(level);
}

// The vertices of a 2 by 1 rectangle that faces +z, and one that no index uses.
static const float grid_vertices[] = {0, 1, 0, 0, 0, 0, 1, 1, 0, 1, 0,
                                      0, 2, 1, 0, 2, 0, 0, 9, 9, 9};

static const struct {
    int mode, index_count;
    uint8_t indices[12];
    uint32_t triangle_count;
} modes[] = {
    {0, 2, {0, 5}, 0},
    {1, 2, {0, 5}, 0},
    {2, 3, {0, 1, 5}, 0},
    {3, 3, {0, 1, 5}, 0},
    {4, 6, {0, 1, 5, 0, 5, 4}, 2},
    {5, 6, {0, 1, 2, 3, 4, 5}, 4},
    {6, 5, {1, 5, 4, 2, 0}, 3},
};

TEST_EACH(gltf_primitive_has_indexed_bounds_and_front_faces_in_each_mode, countof(modes)) {
    gltf_builder builder = {};
    add_float_accessor(&builder, "VEC3", 7, grid_vertices);
    add_buffer_view(&builder, modes[_i].indices, sizeof modes[_i].indices, "");
    add_accessor(&builder, "'bufferView': 1, 'componentType': 5121, 'count': %d, 'type': 'SCALAR'",
                 modes[_i].index_count);
    char members[256];
    snprintf(members, sizeof members,
             ONE_NODE "'meshes': [{'primitives': [{'attributes': {}},"
                      "{'attributes': {'POSITION': 0}, 'indices': 1, 'mode': %d}]}]",
             modes[_i].mode);
    vc_level *level = load_level(write_built_gltf(&builder, "0", members), nullptr);
    const vc_level_entity *entity = level->entities;
    EXPECT_BOX_EQ(entity->bounds, {0, 0, 0}, {2, 1, 0});
    ck_assert_uint_eq(entity->triangle_count, modes[_i].triangle_count);
    float signed_area = 0;
    for (size_t i = 0; i < entity->triangle_count; i++) {
        const float *p = entity->triangles + 9 * i;
        signed_area += ((p[3] - p[0]) * (p[7] - p[1]) - (p[4] - p[1]) * (p[6] - p[0])) / 2;
    }
    ck_assert_float_eq(signed_area, entity->triangle_count ? 2 : 0);
    vc_level_destroy(level);
}

static vc_level *load_triangle_scene(const char *roots, const char *members) {
    gltf_builder builder = {};
    add_unit_triangle(&builder);
    return load_level(write_built_gltf(&builder, roots, members), nullptr);
}

TEST(gltf_transforms_keep_small_offsets_when_large_translations_cancel) {
    vc_level *level =
        load_triangle_scene("0", "'nodes': [{'translation': [-4200000, 0, 0], 'children': [1]},"
                                 "{'mesh': 0, 'matrix': [1,0,0,0, 0,1,0,0, 0,0,1,0, "
                                 "4200000.24,0,0,0.99999994]}]," TRIANGLE_MESH);
    ck_assert_float_eq_tol(level->entities->transform[12], 0.24F, 1e-7F);
    ck_assert_float_eq(level->entities->transform[15], 1);
    vc_level_destroy(level);
}

TEST(gltf_transform_applies_scale_then_rotation_then_translation) {
    vc_level *level = load_triangle_scene(
        "0", "'nodes': [{'mesh': 0, 'scale': [2, 3, 4], 'rotation': [0, 0, 0.707, 0.707],"
             "'translation': [5, 6, 7]}]," TRIANGLE_MESH);
    const float expected[16] = {0, 2, 0, 0, -3, 0, 0, 0, 0, 0, 4, 0, 5, 6, 7, 1};
    for (int k = 0; k < 16; k++) ck_assert_float_eq(level->entities->transform[k], expected[k]);
    vc_level_destroy(level);
}

TEST(gltf_entity_ids_follow_the_default_scene_in_preorder) {
    vc_level *level = load_triangle_scene(
        "3, 0", "'nodes': [{'mesh': 0, 'name': 'last'}, {'mesh': 0}, {'mesh': 0, 'name': 'second'},"
                "{'mesh': 0, 'name': 'first', 'children': [2, 1]}, {'mesh': 0, 'name': "
                "'unused'}]," TRIANGLE_MESH);
    static const char *const expected[] = {"first", "second", "nodes[1]", "last"};
    ck_assert_uint_eq(level->entity_count, countof(expected));
    for (size_t id = 0; id < countof(expected); id++)
        ck_assert_str_eq(level->entities[id].name, expected[id]);
    vc_level_destroy(level);
}

TEST(gltf_morph_weights_come_from_the_node_before_the_mesh) {
    gltf_builder builder = {};
    add_unit_triangle(&builder);
    add_float_accessor(&builder, "VEC3", 3, (float[]){8, 0, 0, 8, 0, 0, 8, 0, 0});
    add_float_accessor(&builder, "VEC3", 3, (float[]){0, 0, 0, 0, 0, 0, 0, 0, 4});
    const char *path = write_built_gltf(
        &builder, "0, 1, 2, 3",
        "'nodes': [{'mesh': 0}, {'mesh': 0}, {'mesh': 0, 'weights': [-1, 0.5]}, {'mesh': 0, "
        "'weights': [0, 0]}],"
        "'meshes': [{'weights': [0.5, 0], 'primitives': [{'attributes': {'POSITION': 0},"
        "'targets': [{'POSITION': 1}, {'POSITION': 2}]}]}]");
    vc_level *level = load_level(path, nullptr);
    const vc_level_entity *entities = level->entities;
    EXPECT_BOX_EQ(entities[0].bounds, {4, 0, 0}, {5, 1, 0});
    ck_assert_ptr_eq(entities[1].triangles, entities[0].triangles);
    EXPECT_BOX_EQ(entities[2].bounds, {-8, 0, 0}, {-7, 1, 2});
    EXPECT_BOX_EQ(entities[3].bounds, {0, 0, 0}, {1, 1, 0});
    for (int id = 0; id < 4; id++) ck_assert(entities[id].movable && entities[id].flags == 0);
    vc_level_destroy(level);
}

// Vertex 0 follows joint 0, vertex 1 joint 1, and vertex 2 both, through a second attribute set.
static const char *write_skinned_scene(const char *skin) {
    gltf_builder builder = {};
    add_unit_triangle(&builder);
    add_buffer_view(&builder, (uint8_t[]){0, 0, 0, 0, 1, 9, 0, 0, 0, 0, 0, 0}, 12, "");
    add_accessor(&builder, "'bufferView': 1, 'componentType': 5121, 'count': 3, 'type': 'VEC4'");
    add_float_accessor(&builder, "VEC4", 3, (float[]){1, 0, 0, 0, 1, 0, 0, 0, 0.5F, 0, 0, 0});
    add_buffer_view(&builder, (uint8_t[]){0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, 12, "");
    add_accessor(&builder, "'bufferView': 3, 'componentType': 5121, 'count': 3, 'type': 'VEC4'");
    add_float_accessor(&builder, "VEC4", 3, (float[12]){[11] = 0.5F});
    add_float_accessor(&builder, "MAT4", 2,
                       (float[]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -10, 0, 0, 1,
                                 2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0,   0, 0, 1});
    char members[1024];
    snprintf(
        members, sizeof members,
        "'nodes': [{'mesh': 0, 'skin': 0, 'translation': [0, 100, 0], 'children': [3]},"
        "{'translation': [10, 0, 0], 'children': [2]}, {'translation': [0, 0, 4]}, {'mesh': 0}],"
        "'skins': [{%s}], 'meshes': [{'primitives': [{'attributes': {'POSITION': 0,"
        "'JOINTS_0': 1, 'WEIGHTS_0': 2, 'JOINTS_1': 3, 'WEIGHTS_1': 4}}]}]",
        skin);
    return write_built_gltf(&builder, "0, 1", members);
}

TEST_EACH(gltf_skinned_mesh_is_placed_by_its_joints_and_not_its_node, 2) {
    static const float expected[2][9] = {{10, 0, 0, 11, 0, 4, 10, 1, 2},
                                         {0, 0, 0, 12, 0, 4, 5, 1, 2}};
    vc_level *level = load_level(
        write_skinned_scene(_i ? "'joints': [1, 2], 'inverseBindMatrices': 5" : "'joints': [1, 2]"),
        nullptr);
    const vc_level_entity *skinned = &level->entities[0], *child = &level->entities[1];
    ck_assert(!skinned->transform && skinned->movable && skinned->flags == 0);
    for (int k = 0; k < 9; k++) ck_assert_float_eq(skinned->triangles[k], expected[_i][k]);
    ck_assert_float_eq(child->transform[13], 100);
    EXPECT_BOX_EQ(child->bounds, {0, 0, 0}, {1, 1, 0});
    vc_level_destroy(level);
}

TEST(gltf_skin_is_refused_when_a_weighted_joint_is_out_of_range) {
    ASSERT_FAILS(VC_ERROR_DATA, "vertex 1 has the joint index 1, but the skin has 1 joints",
                 try_load_level(write_skinned_scene("'joints': [1]"), nullptr, &error));
}

TEST(gltf_skinning_survives_each_failed_allocation) {
    inject_load_allocation_failures(
        (vc_level_desc){write_skinned_scene("'joints': [1, 2]"), .art = true});
}

static vc_level *load_instanced_scene(const char *node_members) {
    gltf_builder builder = {};
    add_unit_triangle(&builder);
    add_float_accessor(&builder, "VEC3", 2, (float[]){1, 0, 0, 0, 0, 3});
    add_buffer_view(&builder, (int16_t[]){0, 0, 0, 32767, 0, 0, 23170, 23170}, 16, "");
    add_accessor(
        &builder,
        "'bufferView': 2, 'componentType': 5122, 'normalized': true, 'count': 2, 'type': 'VEC4'");
    char members[512];
    snprintf(members, sizeof members,
             "'nodes': [{%s, 'mesh': 0, 'scale': [2, 2, 2], 'children': [1], 'extensions':"
             "{'EXT_mesh_gpu_instancing': {'attributes': {'TRANSLATION': 1, 'ROTATION': 2}}}},"
             "{'mesh': 0, 'name': 'child'}]," TRIANGLE_MESH,
             node_members);
    return load_level(write_built_gltf(&builder, "0", members), nullptr);
}

TEST(gltf_gpu_instances_are_entities_that_share_triangles) {
    vc_level *level = load_instanced_scene("'name': 'tree', 'extras': {'two_sided': true}");
    const vc_level_entity *entities = level->entities;
    ck_assert_uint_eq(level->entity_count, 3);
    ck_assert(entities[0].transform[12] == 2 && entities[0].transform[0] == 2);
    ck_assert(entities[1].transform[14] == 6 && entities[1].transform[1] == 2);
    ck_assert_ptr_eq(entities[0].triangles, entities[1].triangles);
    ck_assert_str_eq(entities[1].name, "tree");
    ck_assert_uint_eq(entities[1].flags, VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED);
    ck_assert_str_eq(entities[2].name, "child");
    ck_assert(entities[2].transform[12] == 0 && entities[2].transform[14] == 0);
    vc_level_destroy(level);
}

TEST(gltf_gpu_instances_form_one_group_when_their_node_is_a_group) {
    vc_level *level = load_instanced_scene("'name': 'trees-group'");
    const vc_groups *groups = vc_level_find(level, VC_DATA_GROUPS);
    ck_assert_uint_eq(groups->group_count, 1);
    ck_assert_float_ge(groups->groups->box.max[2], 6);
    ck_assert(level->entities[0].flags == 0 && level->entities[1].flags == 0);
    vc_level_destroy(level);
}
