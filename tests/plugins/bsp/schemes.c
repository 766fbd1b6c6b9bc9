// Tests of `bsp`, and of `portal` on a BSP tree. The conformance suite checks that they keep what
// is visible. These check what they must cull, their explanations, and trees that it does not
// generate.
#include "common/geometry/aabb.h"
#include "tests/plugins/bsp/test_tree.h"

static const char *const chains[] = {"bsp", "portal", "portal,bsp", "bsp,portal"};

typedef struct bsp_fixture {
    vc_stage *stage;
    vc_query *query;
    vc_observer observer;
} bsp_fixture;

static bsp_fixture create_fixture(const test_tree *tree, const char *chain) {
    bsp_fixture fixture;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = chain}, &fixture.stage, &error));
    ASSERT_OK(vc_stage_set_data(fixture.stage, VC_DATA_BSP, &tree->bsp, &error));
    ASSERT_OK(vc_stage_set_data(fixture.stage, VC_DATA_BSP_PORTALS, &tree->portals, &error));
    ASSERT_OK(vc_query_create(fixture.stage, &fixture.query, &error));
    return fixture;
}

static void destroy_fixture_and_tree(bsp_fixture *fixture, test_tree *tree) {
    vc_query_destroy(fixture->query);
    vc_stage_destroy(fixture->stage);
    destroy_test_tree(tree);
}

static vc_box make_cube(dvec3 point, double radius) {
    vc_box box;
    dvec3_store_floats(box.min, dvec3_sub(point, (dvec3){radius, radius, radius}));
    dvec3_store_floats(box.max, dvec3_add(point, (dvec3){radius, radius, radius}));
    return box;
}

static vc_entity add_entity(const bsp_fixture *fixture, vc_box box) {
    vc_entity entity;
    ASSERT_OK(vc_entity_add(fixture->stage, &(vc_entity_desc){.bounds = box}, &entity, &error));
    return entity;
}

// Returns the center of a square of a floor plan.
static dvec3 get_square_center(double x, double z) { return (dvec3){x + 0.5, 0.5, z + 0.5}; }

// Commits the Stage, and runs the query for `fixture->observer`.
static vc_ids run_query(bsp_fixture *fixture) {
    vc_ids visible;
    ASSERT_OK(vc_stage_commit(fixture->stage, &error));
    ASSERT_OK(vc_query_run(fixture->query, &fixture->observer, &visible, &error));
    return visible;
}

static vc_ids run_camera_query(bsp_fixture *fixture, dvec3 eye, dvec3 target) {
    vc_look pose = {.fovy = 100, .z_near = dvec3_length(dvec3_sub(target, eye)) / 1000};
    dvec3_store(pose.eye, eye);
    dvec3_store(pose.target, target);
    ASSERT_OK(vc_observer_look(&fixture->observer, &pose, &error));
    return run_query(fixture);
}

static void expect_explanation(const bsp_fixture *fixture, vc_entity entity, bool is_visible,
                               const char *substring) {
    vc_explanation explanation;
    ASSERT_OK(
        vc_query_explain(fixture->query, &fixture->observer, entity.id, &explanation, &error));
    EXPECT(explanation.visible == is_visible && strstr(explanation.text, substring), "%s",
           explanation.text);
}

// Creates two corridors with a wall between them. The first has doors at x = 3 and x = 6.
static test_tree *create_corridor_tree() {
    test_tree *tree = create_grid_tree((const char *[]){"000111222", "#########", "000000000"}, 3);
    compute_tree_pvs(tree);
    return tree;
}

TEST_EACH(closed_door_culls_entities_behind_it_but_not_its_panel, 4) {
    test_tree *tree = create_corridor_tree();
    bsp_fixture fixture = create_fixture(tree, chains[_i]);
    vc_entity panel = add_entity(&fixture, make_cube(get_square_center(5.5, 0), 0.1)),
              behind_door = add_entity(&fixture, make_cube(get_square_center(7, 0), 0.1));
    ck_assert_uint_eq(
        run_camera_query(&fixture, get_square_center(0, 0), get_square_center(8, 0)).count, 2);
    ASSERT_OK(vc_door_set_named(fixture.stage, "door-1", false, &error));
    ck_assert(run_query(&fixture).count == 1 && test_contains_id(run_query(&fixture), panel.id));
    expect_explanation(&fixture, behind_door, false, "(closed: door-1)");
    ASSERT_OK(vc_door_set_named(fixture.stage, "door-1", true, &error));
    expect_explanation(&fixture, behind_door, true,
                       _i == 0 ? "the PVS of cluster" : "where sight starts");
    destroy_fixture_and_tree(&fixture, tree);
}

// The panel extends from x = 5.7 to 6.3, around the area portal at x = 6.
TEST_EACH(closed_door_hides_nothing_when_near_plane_is_inside_its_panel, 4) {
    test_tree *tree = create_corridor_tree();
    ((vc_area_portal *)tree->bsp.area_portals)[1].bounds = (vc_box){{5.7F, 0, 0}, {6.3F, 1, 1}};
    bsp_fixture fixture = create_fixture(tree, chains[_i]);
    add_entity(&fixture, make_cube(get_square_center(7, 0), 0.1));
    ASSERT_OK(vc_door_set_named(fixture.stage, "door-1", false, &error));
    // The near plane is clear of the panel, within float rounding of its face, and inside it.
    static const struct {
        double z_near;
        uint32_t expected_count;
    } cases[] = {{0.02, 0}, {0.049999, 1}, {0.1, 1}};
    for (size_t i = 0; i < countof(cases); i++) {
        const vc_look pose = {{5.65, 0.5, 0.5}, {9, 0.5, 0.5}, .z_near = cases[i].z_near};
        ASSERT_OK(vc_observer_look(&fixture.observer, &pose, &error));
        ck_assert_uint_eq(run_query(&fixture).count, cases[i].expected_count);
    }
    destroy_fixture_and_tree(&fixture, tree);
}

TEST_EACH(wall_blocks_cameras_and_lights_unless_eye_is_in_solid, 4) {
    test_tree *tree = create_corridor_tree();
    bsp_fixture fixture = create_fixture(tree, chains[_i]);
    vc_entity hidden = add_entity(&fixture, make_cube(get_square_center(4, 2), 0.2)),
              buried = add_entity(&fixture, make_cube(get_square_center(4, 1), 0.2));
    vc_entity outside = add_entity(&fixture, make_cube(get_square_center(20, 0), 0.2));
    vc_ids visible = run_camera_query(&fixture, get_square_center(0, 0), get_square_center(4, 1));
    ck_assert(visible.count == 1 && test_contains_id(visible, outside.id));
    ASSERT_OK(vc_observer_point_light(&fixture.observer, (float[]){4.5F, 0.5F, 0.5F}, 5, &error));
    ck_assert_uint_eq(run_query(&fixture).count, 0);
    visible = run_camera_query(&fixture, get_square_center(0, 1), get_square_center(4, 1));
    ck_assert(test_contains_id(visible, hidden.id) && test_contains_id(visible, buried.id));
    expect_explanation(&fixture, hidden, true, "only the frustum counts");
    destroy_fixture_and_tree(&fixture, tree);
}

TEST_EACH(mirror_camera_sees_from_its_near_plane, 2) {
    test_tree *tree = create_corridor_tree();
    bsp_fixture fixture = create_fixture(tree, chains[_i]);
    vc_entity reflected = add_entity(&fixture, make_cube(get_square_center(4, 2), 0.2));
    vc_look pose = {.eye = {4.5, 0.5, 0.2},
                    .target = {4.5, 0.5, 3},
                    .z_near = 1.8,
                    .from = (float[]){4.5F, 0.5F, 2.1F}};
    ASSERT_OK(vc_observer_look(&fixture.observer, &pose, &error));
    ck_assert(test_contains_id(run_query(&fixture), reflected.id));
    pose.from = nullptr;
    ASSERT_OK(vc_observer_look(&fixture.observer, &pose, &error));
    ck_assert(test_contains_id(run_query(&fixture), reflected.id));
    pose.z_near = 0.2; // The wall is now beyond the near plane.
    ASSERT_OK(vc_observer_look(&fixture.observer, &pose, &error));
    ck_assert_uint_eq(run_query(&fixture).count, 0);
    destroy_fixture_and_tree(&fixture, tree);
}

// The near face extends from the first corridor into the wall. The lines of sight that start in the
// wall reach the second corridor.
TEST_EACH(mirror_camera_sees_out_of_solid_when_from_is_outside_bounds, 2) {
    test_tree *tree = create_corridor_tree();
    bsp_fixture fixture = create_fixture(tree, chains[_i]);
    add_entity(&fixture, make_cube(get_square_center(4, 2), 0.2));
    for (uint32_t is_outside = 0; is_outside < 2; is_outside++) {
        const float from[3] = {2.85F, is_outside ? tree->bsp.bounds.max[1] + 0.05F : 0.5F, 0.5F};
        vc_look pose = {{1.8, 0.5, 0.5}, {9, 0.5, 0.5}, .fovy = 90,
                        .aspect = 1,     .z_near = 1,   .from = from};
        ASSERT_OK(vc_observer_look(&fixture.observer, &pose, &error));
        ck_assert_uint_eq(run_query(&fixture).count, is_outside);
    }
    destroy_fixture_and_tree(&fixture, tree);
}

TEST_EACH(leaf_list_applies_until_entity_moves, 2) {
    test_tree *tree = create_corridor_tree();
    tree->bsp.leaf_entities = (uint32_t[]){0};
    tree->bsp.leaf_entity_count =
        tree->leaves[find_reference_leaf(tree, get_square_center(4, 2))].entity_count = 1;
    bsp_fixture fixture = create_fixture(tree, chains[_i]);
    vc_entity entity = add_entity(&fixture, (vc_box){{4.2F, 0.4F, 0.8F}, {4.8F, 0.6F, 2.2F}});
    ck_assert_uint_eq(
        run_camera_query(&fixture, get_square_center(0, 0), get_square_center(4, 1)).count, 0);
    ck_assert_uint_eq(
        run_camera_query(&fixture, get_square_center(0, 2), get_square_center(4, 1)).count, 1);
    vc_box moved = {{4.2F, 0.4F, 0.9F}, {4.8F, 0.6F, 2.1F}};
    ASSERT_OK(vc_entity_set_bounds(fixture.stage, entity, &moved, &error));
    ck_assert_uint_eq(
        run_camera_query(&fixture, get_square_center(0, 0), get_square_center(4, 1)).count, 1);
    destroy_fixture_and_tree(&fixture, tree);
}

TEST(portal_tests_only_entity_bounds_within_leaf) {
    test_tree *tree = create_grid_tree((const char *[]){"..#..", ".....", "..#.."}, 3);
    tree->bsp.leaf_entities = (uint32_t[]){0};
    tree->bsp.leaf_entity_count =
        tree->leaves[find_reference_leaf(tree, get_square_center(4, 0))].entity_count = 1;
    for (uint32_t is_in_view = 0; is_in_view < 2; is_in_view++) {
        vc_box leaf_bounds = make_cube(get_square_center(4, is_in_view ? 0.45 : -0.4), 0.04);
        tree->bsp.leaf_entity_parts = &leaf_bounds;
        bsp_fixture fixture = create_fixture(tree, "portal");
        vc_entity entity = add_entity(&fixture, make_cube(get_square_center(4, 0), 0.5));
        ck_assert_uint_eq(
            run_camera_query(&fixture, get_square_center(0, 1), get_square_center(4, 1)).count,
            is_in_view);
        expect_explanation(&fixture, entity, is_in_view,
                           is_in_view ? "seen in leaf" : "outside the view through");
        vc_query_destroy(fixture.query);
        vc_stage_destroy(fixture.stage);
    }
    destroy_test_tree(tree);
}

// Makes the nodes of some open leaves refer to the previous leaf instead, as a baker does.
static void merge_some_leaves(test_tree *tree) {
    for (uint32_t i = 0; i < tree->bsp.node_count; i++)
        for (int side = 0; side < 2; side++) {
            int32_t leaf = ~tree->nodes[i].children[side];
            if (leaf > 0 && leaf % 3 == 0 && tree->leaves[leaf].cluster >= 0 &&
                tree->leaves[leaf - 1].cluster >= 0)
                tree->nodes[i].children[side] = ~(leaf - 1);
        }
    ASSERT_OK(vci_bsp_build_portals(&tree->bsp, &tree->arena, &tree->portals, &tree->solid_faces,
                                    &error));
}

// Enough entities are added and moved that `bsp` rebuilds its static set several times.
TEST_EACH(tree_schemes_keep_visible_points_and_cull_many_hidden_ones, 24) {
    static const char *const tested_chains[] = {"bsp", "portal:budget=10000", "portal:budget=2"};
    constexpr int POINT_COUNT = 600;
    test_tree *tree = create_random_tree(_i / 3, 8);
    if (_i % 4 == 0) merge_some_leaves(tree);
    if (_i % 3 == 0) compute_tree_pvs(tree);
    bsp_fixture fixture = create_fixture(tree, tested_chains[_i % 3]);
    dvec3 points[POINT_COUNT];
    uint32_t count = 0, visible_count = 0, kept_count = 0, tested_count = 0;
    for (int round = 0; round < 60; round++, tested_count += count) {
        for (int i = 0; i < POINT_COUNT / 60; i++)
            add_entity(&fixture, make_cube(points[count++] = sample_open_point(tree), 0));
        for (int i = 0; i < 5; i++) {
            uint32_t id = rng_below(&tree->seed, count);
            vc_box box = make_cube(points[id] = sample_open_point(tree), 0);
            ASSERT_OK(vc_entity_set_bounds(fixture.stage, vc_stage_entity(fixture.stage, id), &box,
                                           &error));
        }
        dvec3 eye = sample_open_point(tree);
        float light[3];
        dvec3_store_floats(light, eye);
        ASSERT_OK(vc_observer_point_light(&fixture.observer, light,
                                          4 * aabb_half_extent(&tree->bsp.bounds, 0), &error));
        vc_ids visible = run_query(&fixture);
        kept_count += visible.count;
        for (uint32_t id = 0; id < count; id++) {
            segment_trace trace;
            trace_segment(tree, eye, points[id], &trace);
            visible_count += !trace.is_blocked;
            EXPECT(trace.is_blocked || test_contains_id(visible, id), "round %d lost point %u",
                   round, id);
        }
    }
    EXPECT(visible_count > 500 &&
               kept_count < (_i % 3 == 1 && _i % 4 ? 2 * visible_count : tested_count * 5 / 6),
           "saw %u and kept %u of %u", visible_count, kept_count, tested_count);
    destroy_fixture_and_tree(&fixture, tree);
}

TEST(portal_uses_zones_and_their_doors_beyond_leaf_budget) {
    test_tree *tree = create_grid_tree((const char *[]){"00000011", "000#0011", "00000011"}, 3);
    bsp_fixture fixture = create_fixture(tree, "portal:budget=1000");
    vc_entity behind_door = add_entity(&fixture, make_cube(get_square_center(7, 0), 0.4));
    run_camera_query(&fixture, get_square_center(0, 0), get_square_center(7, 0));
    expect_explanation(&fixture, behind_door, true, "seen in leaf");
    ASSERT_OK(vc_stage_set_chain(fixture.stage, "portal:budget=1", &error));
    expect_explanation(&fixture, behind_door, true, "seen in zone");
    expect_explanation(&fixture, behind_door, true, ", from leaf");
    ASSERT_OK(vc_door_set_named(fixture.stage, "door-0", false, &error));
    ck_assert(!test_contains_id(run_query(&fixture), behind_door.id));
    expect_explanation(&fixture, behind_door, false, "(closed: door-0)");
    destroy_fixture_and_tree(&fixture, tree);
}

// Creates a row of `count` slabs: unit cubes along x, each its own cluster.
static test_tree *create_slab_tree(uint32_t count, const uint8_t *pvs) {
    test_tree *tree = create_grid_tree((const char *[]){"."}, 1);
    for (int32_t i = 0, last = (int32_t)count - 1; i <= last; i++) {
        tree->nodes[i] = (vc_bsp_node){{1, 0, 0, -i - 1}, {i + 1 < last ? i + 1 : ~last, ~i}};
        tree->leaves[i] = (vc_bsp_leaf){.cluster = i, .area = -1};
    }
    tree->bsp = (vc_bsp){tree->nodes,
                         count - 1,
                         tree->leaves,
                         count,
                         .pvs = pvs,
                         .cluster_count = count,
                         .bounds = {{0, 0, 0}, {(float)count, 1, 1}}};
    tree->portals = (vc_bsp_portals){};
    return tree;
}

// There are enough entities for rows of several spans, and the PVS is random. The eye is inside one
// slab, or between two.
TEST_EACH(bsp_keeps_exactly_the_pvs_with_many_entities, 2) {
    constexpr int SLAB_COUNT = 100;
    constexpr int ENTITIES_PER_SLAB = 200;
    constexpr int ROW_SIZE = (SLAB_COUNT + 7) / 8;
    uint8_t pvs[SLAB_COUNT][ROW_SIZE] = {{}};
    uint64_t seed = 1;
    for (int i = 0; i < SLAB_COUNT; i++) {
        for (int k = 0; k < ROW_SIZE; k++)
            if (!i || !rng_below(&seed, 3)) pvs[i][k] = (uint8_t)rng_next(&seed);
        pvs[i][i / 8] |= (uint8_t)(1U << i % 8);
    }
    test_tree *tree = create_slab_tree(SLAB_COUNT, pvs[0]);
    bsp_fixture fixture = create_fixture(tree, _i ? "octree,bsp" : "bsp");
    for (int i = 0; i < SLAB_COUNT * ENTITIES_PER_SLAB; i++)
        add_entity(&fixture, make_cube(get_square_center(i % SLAB_COUNT, 0), 0.1));
    for (int half_step = 0; half_step < 2 * SLAB_COUNT - 1; half_step += 7) {
        float eye[3] = {0.5F * (float)(half_step + 1), 0.5F, 0.5F};
        ASSERT_OK(vc_observer_point_light(&fixture.observer, eye, 2 * SLAB_COUNT, &error));
        vc_ids visible = run_query(&fixture);
        int kept_counts[SLAB_COUNT] = {};
        for (uint32_t i = 0; i < visible.count; i++) kept_counts[visible.ids[i] % SLAB_COUNT]++;
        for (int slab = 0; slab < SLAB_COUNT; slab++) {
            int is_in_pvs =
                (pvs[half_step / 2][slab / 8] | pvs[(half_step + 1) / 2][slab / 8]) >> slab % 8 & 1;
            EXPECT(kept_counts[slab] == is_in_pvs * ENTITIES_PER_SLAB, "%d of slab %d from %g",
                   kept_counts[slab], slab, eye[0]);
        }
    }
    destroy_fixture_and_tree(&fixture, tree);
}

static void expect_same_ids(vc_ids actual, vc_ids expected, uint32_t id_limit) {
    int *count_differences = calloc(id_limit, sizeof *count_differences);
    for (uint32_t i = 0; i < actual.count; i++) count_differences[actual.ids[i]]++;
    for (uint32_t i = 0; i < expected.count; i++) count_differences[expected.ids[i]]--;
    for (uint32_t id = 0; id < id_limit; id++)
        EXPECT(!count_differences[id], "entity %u differs", id);
    free(count_differences);
}

// Most entities take small steps. Some teleport, leave the bounds, or are removed and added again.
TEST_EACH(bsp_matches_new_stage_after_many_moves, 4) {
    constexpr int ROUND_COUNT = 60;
    uint32_t count = _i < 2 ? 300 : 5000;
    test_tree *tree = create_random_tree(_i, 8);
    compute_tree_pvs(tree);
    bsp_fixture fixture = create_fixture(tree, _i % 2 ? "octree,bsp" : "bsp");
    double step = aabb_half_extent(&tree->bsp.bounds, 0) / 40;
    dvec3 *points = calloc(count, sizeof *points);
    for (uint32_t id = 0; id < count; id++)
        add_entity(&fixture, make_cube(points[id] = sample_open_point(tree), step));
    for (int round = 1; round <= ROUND_COUNT; round++) {
        ASSERT_OK(vc_stage_commit(fixture.stage, &error));
        for (uint32_t remaining_count = count / 8; remaining_count; remaining_count--) {
            uint32_t id = rng_below(&tree->seed, count), action = rng_below(&tree->seed, 50);
            const bool teleports = action == 0, is_added_again = action == 1;
            dvec3 direction = {rng_between(&tree->seed, -1, 1), rng_between(&tree->seed, -1, 1), 0};
            points[id] = !teleports ? dvec3_add_scaled(points[id], direction, step)
                                    : sample_open_point(tree);
            vc_box box = make_cube(points[id], step);
            vc_entity entity = vc_stage_entity(fixture.stage, id);
            if (!is_added_again)
                ASSERT_OK(vc_entity_set_bounds(fixture.stage, entity, &box, &error));
            else {
                ASSERT_OK(vc_entity_remove(fixture.stage, entity, &error));
                ASSERT_OK(vc_stage_commit(fixture.stage, &error));
                ck_assert_uint_eq(add_entity(&fixture, box).id, id);
            }
        }
        if (round % 15) continue;
        bsp_fixture reference = create_fixture(tree, "bsp");
        for (uint32_t id = 0; id < count; id++) add_entity(&reference, make_cube(points[id], step));
        for (int view = 0; view < 8; view++) {
            dvec3 eye = sample_open_point(tree), target = sample_open_point(tree);
            expect_same_ids(run_camera_query(&fixture, eye, target),
                            run_camera_query(&reference, eye, target), count);
        }
        vc_query_destroy(reference.query);
        vc_stage_destroy(reference.stage);
    }
    free(points);
    destroy_fixture_and_tree(&fixture, tree);
}

TEST_EACH(tree_schemes_handle_degenerate_deep_tree, 2) {
    constexpr int DEPTH = 2000;
    test_tree *tree = create_grid_tree((const char *[]){".."}, 1);
    tree->bsp.node_count = DEPTH;
    tree->bsp.leaf_count = tree->bsp.cluster_count = DEPTH + 1;
    for (int32_t i = 0; i <= DEPTH; i++) {
        tree->nodes[i] =
            (vc_bsp_node){{1, 0, 0, -(i + 1) * 9e-4}, {i + 1 < DEPTH ? i + 1 : ~DEPTH, ~i}};
        tree->leaves[i] = (vc_bsp_leaf){.cluster = i == 1900 ? -1 : i, .area = -1};
    }
    ASSERT_OK(vci_bsp_build_portals(&tree->bsp, &tree->arena, &tree->portals, &tree->solid_faces,
                                    &error));
    bsp_fixture fixture = create_fixture(tree, chains[_i]);
    add_entity(&fixture, make_cube(get_square_center(1, 0), 0.01));
    add_entity(&fixture, make_cube(get_square_center(1.3, 0), 0.01));
    add_entity(&fixture,
               make_cube(get_square_center(0.5, 0), 0.49)); // It overlaps too many leaves to list.
    ck_assert_uint_eq(
        run_camera_query(&fixture, get_square_center(-0.4, 0), get_square_center(1, 0)).count,
        _i ? 2 : 3); // `bsp` has no PVS.
    destroy_fixture_and_tree(&fixture, tree);
}

TEST(bsp_falls_back_to_frustum_with_too_many_start_clusters) {
    constexpr int SLAB_COUNT = 400;
    static const uint8_t pvs[SLAB_COUNT][SLAB_COUNT / 8]; // Each cluster sees only itself.
    test_tree *tree = create_slab_tree(SLAB_COUNT, pvs[0]);
    bsp_fixture fixture = create_fixture(tree, "bsp");
    vc_entity entity = add_entity(&fixture, make_cube(get_square_center(200, 0), 0.1));
    for (int is_wide = 0; is_wide < 2; is_wide++) {
        float view[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -200, -0.5F, -0.9F, 1};
        float projection[16] = {
            1.0F / (is_wide ? 190 : 100), 0, 0, 0, 0, 4, 0, 0, 0, 0, -2, 0, 0, 0, -1, 1};
        ASSERT_OK(vc_observer_camera(&fixture.observer,
                                     &(vc_camera){.view = view, .projection = projection}, &error));
        ck_assert_uint_eq(run_query(&fixture).count, 1);
        expect_explanation(&fixture, entity, true,
                           is_wide ? "too many clusters" : "more where sight starts");
    }
    destroy_fixture_and_tree(&fixture, tree);
}

TEST(invalid_tree_error_names_index_and_cause) {
    test_tree *tree = create_corridor_tree();
    bsp_fixture fixture = create_fixture(tree, "portal");
    tree->nodes[3].plane[0] = tree->nodes[3].plane[2] = 5;
    ASSERT_FAILS(VC_ERROR_DATA, "node 3: its plane's normal",
                 vc_stage_set_data(fixture.stage, VC_DATA_BSP, &tree->bsp, &error));
    tree->nodes[2].children[0] = 1;
    ASSERT_FAILS(VC_ERROR_DATA, "node 2: child 1",
                 vc_stage_set_data(fixture.stage, VC_DATA_BSP, &tree->bsp, &error));
    tree->bsp.leaf_entities = (uint32_t[]){VC_NONE};
    tree->bsp.leaf_entity_count = 1;
    ASSERT_FAILS(VC_ERROR_LIMIT, "lists entity 4294967295",
                 vc_stage_set_data(fixture.stage, VC_DATA_BSP, &tree->bsp, &error));
    tree->bsp.leaf_entities = (uint32_t[]){0};
    tree->bsp.leaf_entity_parts = &(vc_box){{1, 0, 0}, {0, 0, 0}};
    ASSERT_FAILS(VC_ERROR_DATA, "inverted",
                 vc_stage_set_data(fixture.stage, VC_DATA_BSP, &tree->bsp, &error));

    ((vc_bsp_portal *)tree->portals.portals)[4].leaves[0] = 500;
    ASSERT_OK(vc_stage_set_data(fixture.stage, VC_DATA_BSP_PORTALS, &tree->portals, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "portals[4].leaves[0] is 500, but the tree's leaf_count is 27",
                 vc_stage_commit(fixture.stage, &error));
    destroy_fixture_and_tree(&fixture, tree);
}
