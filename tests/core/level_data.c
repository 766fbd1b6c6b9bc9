// The validation and the deep copy of compiled level data in vc_stage_set_data.
#include "tests/support/test.h"

#include <math.h>

// A valid tree of two leaves, with the arrays that it points to.
typedef struct tree_fixture {
    vc_bsp bsp;
    vc_bsp_node node;
    vc_bsp_leaf leaves[2];
    uint32_t entity_id;
    vc_box entity_bounds;
    uint8_t pvs[2];
    vc_area_portal area_portal;
    char door_name[8];
} tree_fixture;

static void init_tree(tree_fixture *tree) {
    *tree = (tree_fixture){.bsp = {.nodes = &tree->node,
                                   .node_count = 1,
                                   .leaves = tree->leaves,
                                   .leaf_count = 2,
                                   .leaf_entities = &tree->entity_id,
                                   .leaf_entity_count = 1,
                                   .leaf_entity_parts = &tree->entity_bounds,
                                   .pvs = tree->pvs,
                                   .cluster_count = 2,
                                   .area_portals = &tree->area_portal,
                                   .area_portal_count = 1,
                                   .area_count = 2},
                           .node = {{1, 0, 0, 0}, {~0, ~1}},
                           .leaves = {{.entity_count = 1}, {.cluster = 1, .area = 1}},
                           .entity_id = 7,
                           .entity_bounds = {.max = {1, 2, 3}},
                           .pvs = {1, 3},
                           .area_portal = {{0, 1}, tree->door_name},
                           .door_name = "gate"};
}

TEST(stage_data_is_a_deep_copy_that_registers_doors) {
    vc_stage *stage;
    tree_fixture tree;
    init_tree(&tree);
    ASSERT_OK(vc_stage_create(nullptr, &stage, &error));
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_BSP, &tree.bsp, &error));
    memset(&tree, 0, sizeof tree);
    const vc_bsp *copy = vc_stage_data(stage, VC_DATA_BSP);
    ck_assert(copy->nodes[0].children[1] == ~1 && copy->leaves[1].area == 1);
    ck_assert(copy->leaf_entities[0] == 7 && copy->leaf_entity_parts[0].max[2] == 3);
    ck_assert_uint_eq(copy->pvs[1], 3);
    ck_assert_str_eq(copy->area_portals[0].door, "gate");
    ck_assert_str_eq(vc_door_name(stage, 0), "gate");
    vc_stage_destroy(stage);
}

TEST(stage_data_error_names_the_invalid_field) {
    vc_stage *stage;
    ASSERT_OK(vc_stage_create(nullptr, &stage, &error));
#define EXPECT_REJECTED(message, ...)                                                              \
    do {                                                                                           \
        tree_fixture tree;                                                                         \
        init_tree(&tree);                                                                          \
        __VA_ARGS__;                                                                               \
        ASSERT_FAILS(VC_ERROR_DATA, message,                                                       \
                     vc_stage_set_data(stage, VC_DATA_BSP, &tree.bsp, &error));                    \
    } while (0)
    EXPECT_REJECTED("leaf_count is 0", tree.bsp.leaf_count = 0);
    EXPECT_REJECTED("nodes is NULL, but node_count is 1", tree.bsp.nodes = nullptr);
    EXPECT_REJECTED("tolerance is -1", tree.bsp.tolerance = -1);
    EXPECT_REJECTED("leaf 1: cluster is 2, but cluster_count is 2", tree.leaves[1].cluster = 2);
    EXPECT_REJECTED("leaf 1: area is -2", tree.leaves[1].area = -2);
    EXPECT_REJECTED("first_entity 1 + entity_count 1 exceeds", tree.leaves[0].first_entity = 1);
    EXPECT_REJECTED("area portal 0: areas[1] is 5", tree.area_portal.areas[1] = 5);
    EXPECT_REJECTED("node 0: plane is not finite", tree.node.plane[3] = NAN);
    EXPECT_REJECTED("child -3 is leaf 2, but leaf_count is 2", tree.node.children[0] = ~2);
    EXPECT_REJECTED("child 0 is not a later node", tree.node.children[0] = 0);
    EXPECT_REJECTED("child 1 is not below node_count 1", tree.node.children[0] = 1);
    const vc_occluders occluders = {&(vc_occluder){4, 4}, 1, (float[18]){}, 6};
    ASSERT_FAILS(VC_ERROR_DATA, "occluder 0: first_point 4 + point_count 4 exceeds 6",
                 vc_stage_set_data(stage, VC_DATA_OCCLUDERS, &occluders, &error));
    ck_assert(vc_door_count(stage) == 0 && vc_stage_data_kind(stage, 0) == nullptr);
    vc_stage_destroy(stage);
}
