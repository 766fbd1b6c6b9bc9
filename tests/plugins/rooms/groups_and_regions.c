// Tests `visgroup` and `absportal` under each axis-aligned transform.
#include "tests/plugins/rooms/transformed_fixture.h"

#include <stdio.h>
#include <viscell/stream.h>

static const char *const doors[] = {"2B-front", "2B-back"};

static transformed_fixture *create_classroom(int transform_index) {
    transformed_fixture *fixture = create_fixture(transform_index, "visgroup");
    add_group(fixture, (vc_group){"2B-floor", AABB(0, 8, 0, 1, 0, 6), 0, doors, 2, 30, true,
                                  AABB(0, 8, 0, 3, 0, 6)});
    add_group(fixture, (vc_group){"2B-window", .box = AABB(0, 8, 1, 3, 0, 6)});
    set_cube(fixture, "desk", VEC3(4, 0.5, 3));
    set_cube(fixture, "lamp", VEC3(4, 2.5, 3));
    set_entity(fixture, "ladder", AABB(6, 6.5, 0, 2.5, 1, 1.5));
    return fixture;
}

TEST_EACH(group_is_hidden_when_all_doors_are_closed_and_eye_is_outside,
          AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_classroom(_i);
    look_at(fixture, VEC3(4, 1.6, 12), VEC3(4, 1, 0));
    set_door_open(fixture, doors[0], false);
    EXPECT_VISIBILITY(fixture, "desk lamp ladder", "");
    set_door_open(fixture, doors[1], false);
    EXPECT_VISIBILITY(fixture, "lamp ladder", "desk");
    expect_explanation(fixture, "desk",
                       "culled by visgroup: group 2B-floor is shut (doors 2B-front, 2B-back)");
    expect_explanation(fixture, "ladder", "it is in no group");
    ck_assert_uint_eq(count_drawn_polygons(fixture, VC_INK_PORTAL_CLOSED), 6);
    look_at(fixture, VEC3(4, 1.6, 6), VEC3(4, 0.5, 0));
    EXPECT_VISIBILITY(fixture, "desk", "");
    set_camera(fixture, (vc_look){{4, 1.6, 9}, {4, 1.6, 0}, .z_near = 3}, &VEC3(4, 1.6, 5.9));
    EXPECT_VISIBILITY(fixture, "desk", "");
    destroy_fixture(fixture);
}

TEST_EACH(closed_group_is_visible_when_near_face_is_inside, AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_classroom(_i);
    for (int i = 0; i < 2; i++) set_door_open(fixture, doors[i], false);
    set_camera(fixture, (vc_look){{4, 1.6, 6.05}, {4, 1.6, 0}, .z_near = 0.02}, nullptr);
    EXPECT_VISIBILITY(fixture, "", "desk");
    set_camera(fixture, (vc_look){{4, 1.6, 6.05}, {4, 1.6, 0}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "desk", "");
    destroy_fixture(fixture);
}

TEST_EACH(group_distance_uses_nearest_point_and_ignores_lights, AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_classroom(_i);
    look_at(fixture, VEC3(4, 1, 36), VEC3(4, 1, 0));
    EXPECT_VISIBILITY(fixture, "desk", "");
    look_at(fixture, VEC3(4, 1, 36.1), VEC3(4, 1, 0));
    EXPECT_VISIBILITY(fixture, "lamp", "desk");
    expect_explanation(fixture, "desk", "group 2B-floor is too far");
    set_point_light(fixture, VEC3(4, 1, 40), 100);
    EXPECT_VISIBILITY(fixture, "desk", "");
    for (int i = 0; i < 2; i++) set_door_open(fixture, doors[i], false);
    EXPECT_VISIBILITY(fixture, "lamp", "desk");
    destroy_fixture(fixture);
}

TEST_EACH(entity_belongs_to_smallest_containing_group, AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_classroom(_i);
    add_group(fixture, (vc_group){"cage", .box = AABB(1, 2, 0, 1, 1, 2)});
    set_cube(fixture, "hamster", VEC3(1.5, 0.5, 1.5));
    for (int i = 0; i < 2; i++) set_door_open(fixture, doors[i], false);
    look_at(fixture, VEC3(4, 1.6, 12), VEC3(4, 1, 0));
    EXPECT_VISIBILITY(fixture, "hamster", "desk");
    set_cube(fixture, "hamster", VEC3(2, 0.5, 1.5));
    set_cube(fixture, "desk", VEC3(4, 1, 3));
    EXPECT_VISIBILITY(fixture, "desk", "hamster");
    destroy_fixture(fixture);
}

TEST_EACH(group_contains_transformed_entity_on_its_floor, AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_classroom(_i);
    set_entity_by_transform(fixture, "chest", AABB(7, 8, 0, 1, 5, 6));
    set_entity_by_transform(fixture, "pole", AABB(3, 3.1, 0, 1.01, 3, 3.1));
    for (int i = 0; i < 2; i++) set_door_open(fixture, doors[i], false);
    look_at(fixture, VEC3(4, 1.6, 12), VEC3(4, 1, 0));
    EXPECT_VISIBILITY(fixture, "pole", "chest");
    destroy_fixture(fixture);
}

TEST_EACH(group_is_visible_only_when_open_face_is_front_facing_and_on_screen,
          AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_fixture(_i, "visgroup");
    add_group(fixture, (vc_group){"garage", AABB(0, 8, 0, 3, 0, 6), .walls = 63 - VC_FACE_MAX_X});
    set_cube(fixture, "car", VEC3(4, 1, 3));
    look_at(fixture, VEC3(14, 1, 3), VEC3(0, 1, 3));
    EXPECT_VISIBILITY(fixture, "car", "");
    ck_assert_uint_eq(count_drawn_polygons(fixture, VC_INK_PORTAL_PASSED), 1);
    look_at(fixture, VEC3(-6, 1, 3), VEC3(9, 1, 3));
    EXPECT_VISIBILITY(fixture, "", "car");
    expect_explanation(fixture, "car", "group garage shows only walls on screen");
    set_camera(fixture, (vc_look){{8.5, 1, 14}, {0, 1, 3}, .fovy = 30}, nullptr);
    EXPECT_VISIBILITY(fixture, "", "car");
    set_camera(fixture, (vc_look){{8.05, 1, 3}, {0, 1, 3}, .z_near = 0.5}, nullptr);
    EXPECT_VISIBILITY(fixture, "car", "");
    set_orthographic_camera(fixture, VEC3(20, 1, 3), VEC3(-1, 0, 0), 1);
    EXPECT_VISIBILITY(fixture, "car", "");
    set_orthographic_camera(fixture, VEC3(4, 1, 20), VEC3(0, 0, -1), 9);
    EXPECT_VISIBILITY(fixture, "", "car");
    set_orthographic_camera(fixture, VEC3(4, 1, 20), VEC3(-1e-16, 0, -1), 9);
    EXPECT_VISIBILITY(fixture, "", "car");
    set_orthographic_camera(fixture, VEC3(4, 1, 5), VEC3(0, 0, -1), 9);
    EXPECT_VISIBILITY(fixture, "car", "");
    destroy_fixture(fixture);
}

static transformed_fixture *create_wing_region(int transform_index, double window_x) {
    transformed_fixture *fixture = create_fixture(transform_index, "absportal");
    vc_opening window = {transform_quad(fixture, AABB(window_x, window_x, 0, 2, 2.5, 3.5)), 4,
                         "shutter"};
    add_region(fixture, "wing", AABB(0, 8, 0, 3, 0, 6), &window, 1);
    set_cube(fixture, "desk", VEC3(4, 1, 3));
    set_cube(fixture, "bin", VEC3(7, 0.5, 0.5));
    set_cube(fixture, "tree", VEC3(15, 1, 3));
    set_cube(fixture, "shed", VEC3(15, 1, 8));
    set_cube(fixture, "pond", VEC3(-5, 1, 0));
    set_entity(fixture, "gutter", AABB(8, 8.2, 1, 1.2, 5, 5.5));
    set_entity(fixture, "shutter", AABB(window_x, window_x, 0, 2, 2.5, 3.5));
    return fixture;
}

TEST_EACH(region_surface_blocks_rays_except_at_openings, 3 * AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_wing_region(_i / 3, 8 + 0.1 * (_i % 3 - 1));
    look_at(fixture, VEC3(1, 1, 3), VEC3(20, 1, 3));
    EXPECT_VISIBILITY(fixture, "desk bin tree gutter", "shed");
    expect_explanation(fixture, "tree", "seen out of region wing by door shutter");
    ck_assert_uint_eq(count_drawn_polygons(fixture, VC_INK_PORTAL_PASSED), 1);
    look_at(fixture, VEC3(25, 1, 3), VEC3(0, 1, 3));
    EXPECT_VISIBILITY(fixture, "desk tree shed pond gutter", "bin");
    expect_explanation(fixture, "bin",
                       "it is in region wing, and it is beside the one opening in view");
    look_at(fixture, VEC3(-9, 1, 3), VEC3(0, 1, 3));
    EXPECT_VISIBILITY(fixture, "tree", "desk bin");
    for (int step = -3; step <= 3; step++) {
        look_at(fixture, VEC3(8 + 0.05 * step, 1, 3), VEC3(20, 1, 3));
        EXPECT_VISIBILITY(fixture, "tree shed", "");
        look_at(fixture, VEC3(8 + 0.05 * step, 1, 3), VEC3(0, 1, 3));
        EXPECT_VISIBILITY(fixture, "desk", "");
    }
    set_door_open(fixture, "shutter", false);
    look_at(fixture, VEC3(25, 1, 3), VEC3(0, 1, 3));
    EXPECT_VISIBILITY(fixture, "shutter", "desk");
    look_at(fixture, VEC3(1, 1, 3), VEC3(20, 1, 3));
    EXPECT_VISIBILITY(fixture, "desk shutter gutter", "tree");
    expect_explanation(fixture, "tree", "no open opening is in view (closed: shutter)");
    destroy_fixture(fixture);
}

// The window is 0.3 beyond the box, so the opposite wall is taken to be that thick too.
TEST_EACH(region_is_open_when_near_face_is_inside_wall_without_opening,
          AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_wing_region(_i, 8.3);
    set_camera(fixture, (vc_look){{-0.5, 1, 3}, {8, 1, 3}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "", "desk");
    set_camera(fixture, (vc_look){{-0.5, 1, 3}, {8, 1, 3}, .z_near = 0.3}, nullptr);
    EXPECT_VISIBILITY(fixture, "desk", "");
    destroy_fixture(fixture);
}

// The shutter's panel spans x from 7.8 to 8.2.
TEST_EACH(closed_opening_is_open_when_near_face_is_inside_panel, AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_wing_region(_i, 8);
    set_door_open(fixture, "shutter", false);
    set_camera(fixture, (vc_look){{7.75, 1, 3}, {20, 1, 3}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "tree", "");
    set_camera(fixture, (vc_look){{8.25, 1, 3}, {0, 1, 3}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "desk", "");
    set_camera(fixture, (vc_look){{7.6, 1, 3}, {20, 1, 3}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "", "tree");
    set_camera(fixture, (vc_look){{8.4, 1, 3}, {0, 1, 3}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "", "desk");
    destroy_fixture(fixture);
}

TEST(visible_region_is_streamed_when_its_entities_are_hidden) {
    transformed_fixture *fixture = create_wing_region(0, 8);
    set_cube(fixture, "desk", VEC3(7, 0.5, 1));
    look_at(fixture, VEC3(45, 1, 3), VEC3(0, 1, 3));
    EXPECT_VISIBILITY(fixture, "shutter", "desk bin");
    vc_stream *stream = nullptr;
    ASSERT_OK(vc_stream_create(fixture->stages[0], nullptr, &stream, &error));
    for (uint32_t is_open = 0; is_open < 2; is_open++) {
        vc_streaming streaming;
        set_door_open(fixture, "shutter", is_open);
        ASSERT_OK(vc_stream_update(stream, (float[]){45, 1, 3}, &streaming, &error));
        ck_assert_uint_eq(streaming.loaded.count, is_open);
        ck_assert(!is_open || streaming.loaded.places[0].visible);
    }
    vc_stream_destroy(stream);
    destroy_fixture(fixture);
}

TEST_EACH(region_hides_nothing_when_eye_is_on_its_surface, AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_wing_region(_i, 8);
    set_point_light(fixture, VEC3(4, 3, 3), 50);
    EXPECT_VISIBILITY(fixture, "desk bin tree shed pond", "");
    set_point_light(fixture, VEC3(2, 1, 3), 50);
    EXPECT_VISIBILITY(fixture, "desk bin tree", "shed pond");
    set_orthographic_camera(fixture, VEC3(2, 1, 3), VEC3(1, 0, 0), 9);
    EXPECT_VISIBILITY(fixture, "desk bin tree shed", "");
    set_orthographic_camera(fixture, VEC3(30, 1, 3), VEC3(-1, 0, 0), 9);
    EXPECT_VISIBILITY(fixture, "desk shed pond", "bin");
    set_camera(fixture, (vc_look){{-3, 1, 3}, {20, 1, 3}, .fovy = 30, .aspect = 2, .z_near = 3},
               &VEC3(0.01, 1, 3));
    EXPECT_VISIBILITY(fixture, "desk bin tree", "shed");
    destroy_fixture(fixture);
}

TEST_EACH(regions_all_apply_when_nested_or_overlapping, AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_wing_region(_i, 8);
    vc_opening lid = {transform_quad(fixture, AABB(5, 5, 0.5, 1.5, 2.5, 3.5)), 4, "lid"};
    vc_opening gate = {transform_quad(fixture, AABB(18, 18, 0, 2, 2, 4)), 4, "gate"};
    add_region(fixture, "cupboard", AABB(3, 5, 0, 2, 2, 4), &lid, 1);
    add_region(fixture, "garden", AABB(3.5, 18, -1, 9, -9, 19), &gate, 1);
    look_at(fixture, VEC3(25, 1, 3), VEC3(0, 1, 3));
    EXPECT_VISIBILITY(fixture, "desk tree", "shed");
    static const char *const door_names[] = {"lid", "shutter", "gate"};
    for (size_t i = 0; i < countof(door_names); i++) {
        set_door_open(fixture, door_names[i], false);
        EXPECT_VISIBILITY(fixture, "pond", "desk");
        expect_explanation(fixture, "desk", door_names[i]);
        set_door_open(fixture, door_names[i], true);
    }
    set_cube(fixture, "desk", VEC3(15, 1, 9));
    EXPECT_VISIBILITY(fixture, "", "desk");
    destroy_fixture(fixture);
}

TEST_EACH(region_hides_no_other_opening_from_entity_that_touches_it, AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_wing_region(_i, 8);
    add_region(fixture, "booth", AABB(0.5, 2, 0.5, 1.5, 2.5, 12), nullptr, 0);
    set_entity(fixture, "wire", AABB(1, 60, 1, 1.1, 6.5, 6.6));
    look_at(fixture, VEC3(1, 1, 2.65), VEC3(20, 1, 3));
    EXPECT_VISIBILITY(fixture, "wire", "desk tree");
    destroy_fixture(fixture);
}

// A query uses the SIMD pre-test, and the text of an explanation comes from the exact tests.
TEST(group_pretest_matches_exact_tests) {
    constexpr uint32_t GROUP_COUNT = 60;
    transformed_fixture *fixture = create_fixture(0, "visgroup");
    uint64_t seed = 5;
    for (uint32_t i = 0; i < GROUP_COUNT; i++) {
        const char name[] = {(char)('0' + i), 0};
        uint32_t x = i % 5 * 4, y = i / 5 % 3 * 4, z = i / 15 * 4;
        vc_group group = {name,
                          AABB(x, x + 3, y, y + 3, z, z + 3),
                          rng_below(&seed, 64),
                          doors + i % 2,
                          i % 7 < 2,
                          i % 3 ? 0 : 9,
                          i % 4 == 0,
                          AABB(x, x + 9, y, y + 9, z, z + 9)};
        add_group(fixture, group);
        set_entity(fixture, name, group.box);
    }
    set_door_open(fixture, doors[1], false);
    uint32_t result_counts[2] = {};
    for (int iteration = 0; iteration < 60; iteration++) {
        float eye[3];
        for (int axis = 0; axis < 3; axis++) eye[axis] = rng_between(&seed, -6, 22);
        if (iteration % 4) look_at(fixture, dvec3_load_floats(eye), VEC3(10, 6, 8));
        else set_point_light(fixture, dvec3_load_floats(eye), 15);
        run_query(fixture, 0);
        for (uint32_t id = 0; id < GROUP_COUNT; id++) {
            vc_explanation explanation;
            ASSERT_OK(vc_query_explain(fixture->queries[0], &fixture->observer, id, &explanation,
                                       &error));
            EXPECT(explanation.visible ==
                       (strstr(explanation.text, "shows its") || strstr(explanation.text, " has ")),
                   "%s", explanation.text);
            result_counts[explanation.visible]++;
        }
    }
    ck_assert(result_counts[0] > 500 && result_counts[1] > 500);
    destroy_fixture(fixture);
}

// A few boxes have many entities, and most have so few that a sample of the list would miss them.
TEST_EACH(narrow_matches_gather_for_long_list, 2) {
    constexpr int BOX_COUNT = 40;
    constexpr int ENTITY_COUNT = 1500;
    transformed_fixture *fixture = create_fixture(0, _i ? "absportal" : "visgroup");
    uint64_t seed = 6;
    char name[16];
    for (int i = 0; i < BOX_COUNT; i++) {
        const vc_opening hatch = {transform_quad(fixture, AABB(4 * i + 3, 4 * i + 3, 0, 1, 0, 1)),
                                  4};
        const vc_opening openings[] = {
            hatch, {transform_quad(fixture, AABB(4 * i, 4 * i, 0, 3, 0, 3)), 4}};
        (void)snprintf(name, sizeof name, "%d", i);
        add_group(fixture, (vc_group){name, AABB(4 * i, 4 * i + 3, 0, 3, 0, 3), i % 3 ? 63 : 0});
        add_region(fixture, name, AABB(4 * i, 4 * i + 3, 0, 3, 0, 3), openings, 1 + (i % 2 == 0));
    }
    for (int i = 0; i < ENTITY_COUNT; i++) {
        (void)snprintf(name, sizeof name, "%d", i);
        double x = 4.0 * (i < 2 * BOX_COUNT ? i / 2 : i / 200) + 1.5;
        set_cube(fixture, name, VEC3(x, rng_between(&seed, 0.5F, 2.5F), 0.5 + i % 3));
    }
    for (int iteration = 0; iteration < 12; iteration++) {
        set_point_light(fixture, VEC3(4 * iteration + 1, 0.5 + iteration % 3, 0.5), 200);
        vc_ids gathered = run_query(fixture, 0), narrowed = run_query(fixture, 1);
        ck_assert(gathered.count > 0 && gathered.count < ENTITY_COUNT &&
                  narrowed.count == gathered.count);
        for (uint32_t i = 0; i < gathered.count; i++)
            EXPECT(test_contains_id(narrowed, gathered.ids[i]), "iteration %d: entity %u is culled",
                   iteration, gathered.ids[i]);
    }
    destroy_fixture(fixture);
}
