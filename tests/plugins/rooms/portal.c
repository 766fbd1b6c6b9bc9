// Tests `portal` on authored rooms against the known failure cases of portal culling, under each
// transform.
#include "common/geometry/aabb.h"
#include "tests/plugins/rooms/transformed_fixture.h"

#include <stdio.h>
#include <viscell/inspect.h>

#define DOORWAY(x) AABB(x, x, 0, 2, 4.5, 5.5)

// Two rooms that meet near x = 10. Each has one entity in line with the doorway, and one beside it.
static transformed_fixture *create_two_rooms(int transform_index, double west_end,
                                             double east_start) {
    transformed_fixture *fixture = create_fixture(transform_index, "portal");
    add_room(fixture, "west", AABB(0, west_end, 0, 3, 0, 10));
    add_room(fixture, "east", AABB(east_start, 20, 0, 3, 0, 10));
    set_cube(fixture, "sofa", VEC3(4, 1, 5));
    set_cube(fixture, "lamp", VEC3(8.5, 1, 1));
    set_cube(fixture, "bed", VEC3(16, 1, 5));
    set_cube(fixture, "chest", VEC3(11.5, 1, 1));
    return fixture;
}

static void look_east(transformed_fixture *fixture, double x) {
    look_at(fixture, VEC3(x, 1, 5), VEC3(30, 1, 5));
}
static void look_west(transformed_fixture *fixture, double x) {
    look_at(fixture, VEC3(x, 1, 5), VEC3(-10, 1, 5));
}

static void expect_doorway_visibility(transformed_fixture *fixture) {
    look_east(fixture, 2);
    EXPECT_VISIBILITY(fixture, "sofa lamp bed", "chest");
    look_west(fixture, 18);
    EXPECT_VISIBILITY(fixture, "sofa bed chest", "lamp");
}

// Both rooms must be visible from each position, and in the doorway also when looking sideways.
static void expect_visibility_along_doorway(transformed_fixture *fixture) {
    static const double eye_positions[] = {9.5,     9.85,  9.95,  9.9999, 10,
                                           10.0001, 10.05, 10.15, 10.25,  10.5};
    for (size_t i = 0; i < countof(eye_positions); i++) {
        look_east(fixture, eye_positions[i]);
        EXPECT_VISIBILITY(fixture, "bed", "");
        look_west(fixture, eye_positions[i]);
        EXPECT_VISIBILITY(fixture, "sofa", "");
    }
    look_at(fixture, VEC3(10, 1, 5), VEC3(10, 1, 0));
    EXPECT_VISIBILITY(fixture, "lamp chest", "");
}

TEST_EACH(portal_keeps_both_rooms_while_eye_crosses_doorway, 3 * TRANSFORM_COUNT) {
    double half_width = 0.1 * (_i % 3 - 1);
    transformed_fixture *fixture = create_two_rooms(_i / 3, 10 - half_width, 10 + half_width);
    add_doorway(fixture, "west", "east", DOORWAY(10), nullptr);
    add_doorway(fixture, "west", VC_OUTSIDE, AABB(1, 2, 0, 2, 10, 10), nullptr);
    expect_doorway_visibility(fixture);
    expect_visibility_along_doorway(fixture);
    destroy_fixture(fixture);
}

TEST_EACH(portal_keeps_both_rooms_when_eye_is_inside_wall, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 9.9, 10.1);
    add_doorway(fixture, "west", "east", DOORWAY(10), nullptr);
    add_doorway(fixture, "west", VC_OUTSIDE, AABB(1, 2, 0, 2, 10, 10), nullptr);
    set_entity(fixture, "wall", AABB(10, 10, 1, 1.1, 7, 7.1));
    look_at(fixture, VEC3(10, 1, 8), VEC3(10, 1, 0));
    EXPECT_VISIBILITY(fixture, "lamp chest", "");
    look_east(fixture, 2);
    EXPECT_VISIBILITY(fixture, "wall", "");
    destroy_fixture(fixture);
}

TEST_EACH(portal_hides_next_room_when_eye_is_coplanar_beside_it, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    add_room(fixture, "west", AABB(0, 20, 0, 3, 10, 14));
    add_doorway(fixture, "west", "east", DOORWAY(10), nullptr);
    look_at(fixture, VEC3(10, 1, 13), VEC3(10, 1, 0));
    EXPECT_VISIBILITY(fixture, "lamp", "bed chest");
    destroy_fixture(fixture);
}

TEST_EACH(portal_keeps_roomless_entities_without_outside_portal, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    set_cube(fixture, "cloud", VEC3(40, 9, 5));
    look_east(fixture, 2);
    EXPECT_VISIBILITY(fixture, "cloud", "bed");
    look_at(fixture, VEC3(10, 30, 5), VEC3(10, 0, 5.1));
    EXPECT_VISIBILITY(fixture, "sofa lamp bed chest", "");
    expect_explanation(fixture, "bed", "sight starts in no room");
    destroy_fixture(fixture);
}

TEST_EACH(closed_door_hides_next_room_but_not_its_panel, 2 * TRANSFORM_COUNT) {
    double half_width = 0.2 * (_i % 2);
    transformed_fixture *fixture = create_two_rooms(_i / 2, 10 - half_width, 10 + half_width);
    add_doorway(fixture, "west", "east", DOORWAY(10), "oak");
    set_entity(fixture, "panel", AABB(10, 10.04, 0, 2, 4.5, 5.5));
    set_door_open(fixture, "oak", false);
    look_west(fixture, 18);
    EXPECT_VISIBILITY(fixture, "panel bed", "sofa");
    set_camera(fixture, (vc_look){{9.6, 1, 5}, {30, 1, 5}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "panel", "bed");
    set_camera(fixture, (vc_look){{9.6, 1, 5}, {30, 1, 5}, .z_near = 0.7}, nullptr);
    EXPECT_VISIBILITY(fixture, "bed", "");
    look_east(fixture, 2);
    EXPECT_VISIBILITY(fixture, "panel sofa", "bed");
    expect_explanation(fixture, "bed", "no open portal in view leads to room east (closed: oak)");
    ck_assert_uint_eq(count_drawn_polygons(fixture, VC_INK_PORTAL_CLOSED), 1);
    set_door_open(fixture, "oak", true);
    expect_doorway_visibility(fixture);
    expect_explanation(fixture, "sofa", "seen through east > door oak > west");
    expect_explanation(fixture, "lamp", "beside the view through east > door oak > west");
    ck_assert_uint_eq(count_drawn_polygons(fixture, VC_INK_PORTAL_PASSED), 1);
    ck_assert_uint_gt(count_drawn_polygons(fixture, VC_INK_FRUSTUM), 0);
    set_camera(fixture, (vc_look){{9.6, 1, 5}, {30, 1, 5}, .z_near = 2}, nullptr);
    EXPECT_VISIBILITY(fixture, "bed", "");
    destroy_fixture(fixture);
}

// The panel spans x from 9.8 to 10.2. A renderer that culls back faces sees out of its interior.
TEST_EACH(closed_door_is_open_when_near_face_is_inside_panel, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    add_doorway(fixture, "west", "east", DOORWAY(10), "oak");
    set_door_open(fixture, "oak", false);
    set_camera(fixture, (vc_look){{9.75, 1, 5}, {30, 1, 5}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "bed", "");
    set_camera(fixture, (vc_look){{10.25, 1, 5}, {-10, 1, 5}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "sofa", "");
    set_orthographic_camera(fixture, VEC3(9.85, 1, 5), VEC3(1, 0, 0), 0.3);
    EXPECT_VISIBILITY(fixture, "bed", "");

    // A near face in front of the panel or beside it leaves the door closed, and a light has none.
    set_camera(fixture, (vc_look){{9.6, 1, 5}, {30, 1, 5}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "", "bed");
    set_camera(fixture, (vc_look){{9.8, 1, 6}, {11.5, 1, 1}, .z_near = 0.02}, nullptr);
    EXPECT_VISIBILITY(fixture, "", "chest");
    set_point_light(fixture, VEC3(9.85, 1, 5), 30);
    EXPECT_VISIBILITY(fixture, "sofa", "bed");
    destroy_fixture(fixture);
}

TEST_EACH(disjoint_views_stay_separate_through_one_portal, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    add_room(fixture, "far", AABB(20, 30, 0, 3, 0, 10));
    add_doorway(fixture, "west", "east", AABB(10, 10, 0, 2, 3, 4), nullptr);
    add_doorway(fixture, "west", "east", AABB(10, 10, 0, 2, 6, 7), nullptr);
    add_doorway(fixture, "east", "far", AABB(20, 20, 0, 3, 0, 10), nullptr);
    set_cube(fixture, "left", VEC3(25, 1, 1));
    set_cube(fixture, "middle", VEC3(25, 1, 5));
    set_cube(fixture, "right", VEC3(25, 1, 9));
    look_east(fixture, 1);
    EXPECT_VISIBILITY(fixture, "left right", "middle");
    destroy_fixture(fixture);
}

TEST_EACH(one_way_portal_blocks_reverse_direction, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    add_portal(
        fixture,
        (vc_portal){{"west", "east"}, transform_quad(fixture, DOORWAY(10)), 4, .one_way = true});
    look_east(fixture, 2);
    EXPECT_VISIBILITY(fixture, "bed", "chest");
    look_west(fixture, 18);
    EXPECT_VISIBILITY(fixture, "bed", "sofa");
    destroy_fixture(fixture);
}

// The ways in which an authored portal can differ from its doorway.
enum {
    FLIPPED,
    DUPLICATED,
    SELF_INTERSECTING,
    CONCAVE,
    NONPLANAR,
    TILTED,
    OFFSET_WEST,
    OFFSET_EAST,
    ELLIPTICAL,
    DEFECT_COUNT
};

TEST_EACH(imprecise_portal_keeps_all_entities_visible_through_doorway,
          DEFECT_COUNT *TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i / DEFECT_COUNT, 10, 10);
    int defect = _i % DEFECT_COUNT;
    dvec3 corners[40] = {{10, 0, 4.5}, {10, 0, 5.5}, {10, 2, 5.5}, {10, 2, 4.5}, {10, 1, 5}};
    uint32_t count = defect == CONCAVE ? 5 : defect == ELLIPTICAL ? 40 : 4;
    for (uint32_t i = 0; i < count; i++) {
        if (defect == FLIPPED) corners[i].z = 10 - corners[i].z;
        if (defect == SELF_INTERSECTING && i >= 2) corners[i].z = 10 - corners[i].z;
        if (defect == NONPLANAR && i == 2) corners[i].x += 0.2;
        if (defect == TILTED) corners[i].x += (corners[i].z - 5) / 4;
        if (defect == OFFSET_WEST || defect == OFFSET_EAST)
            corners[i].x += defect == OFFSET_WEST ? -0.2 : 0.2;
        if (defect == ELLIPTICAL)
            corners[i] = VEC3(10, 1 + sin(i * MATH_PI / 20), 5 + cos(i * MATH_PI / 20) / 2);
    }
    for (int i = 0; i <= (defect == DUPLICATED); i++)
        add_portal(fixture, (vc_portal){{i ? "east" : "west", i ? "west" : "east"},
                                        .points = transform_points(fixture, corners, count),
                                        .point_count = count});
    expect_doorway_visibility(fixture);
    expect_visibility_along_doorway(fixture);

    // Look along each side of the wall at x = 10, just past each jamb of the doorway.
    for (int i = 0; i < 4; i++) {
        dvec3 eye = {i & 1 ? 10.1 : 9.9, 1, 9}, jamb = {10, 1, i & 2 ? 4.55 : 5.45};
        dvec3 target = dvec3_add_scaled(jamb, dvec3_sub(jamb, eye), 0.9);
        set_entity(fixture, "fly", AABB(target.x, target.x, 1, 1, target.z, target.z));
        look_at(fixture, eye, jamb);
        EXPECT_VISIBILITY(fixture, "fly", "");
    }
    destroy_fixture(fixture);
}

TEST_EACH(portal_is_ignored_without_area_or_second_room, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    const dvec3 coincident_points[] = {{10, 1, 5}, {10, 1, 5}, {10, 1, 5}};
    add_portal(fixture, (vc_portal){{"west", "east"},
                                    transform_points(fixture, coincident_points, 3),
                                    .point_count = 3});
    add_doorway(fixture, "west", "west", DOORWAY(6), nullptr);
    look_east(fixture, 2);
    EXPECT_VISIBILITY(fixture, "sofa lamp", "bed chest");
    destroy_fixture(fixture);
}

TEST_EACH(room_has_one_view_per_portal, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    add_room(fixture, "far", AABB(20, 30, 0, 3, -5, 15));
    add_doorway(fixture, "west", "east", AABB(10, 10, 0, 2, 2.5, 3.5), nullptr);
    add_doorway(fixture, "west", "east", AABB(10, 10, 0, 2, 6.5, 7.5), nullptr);
    add_doorway(fixture, "east", "far", AABB(20, 20, 0, 2, 1, 9), nullptr);
    set_cube(fixture, "left", VEC3(15, 1, 2));
    set_cube(fixture, "right", VEC3(15, 1, 8));
    set_cube(fixture, "far-left", VEC3(25, 1, 0.5));
    set_cube(fixture, "far-right", VEC3(25, 1, 9.5));
    set_cube(fixture, "far-corner", VEC3(22, 1, 13));
    look_east(fixture, 1);
    EXPECT_VISIBILITY(fixture, "left right far-left far-right", "bed far-corner");
    expect_explanation(fixture, "bed", "beside all 2 views into room east");

    for (int i = 0; i < 2; i++)
        ASSERT_OK(vc_stage_set_chain(fixture->stages[i], "portal:views=1", &error));
    EXPECT_VISIBILITY(fixture, "left right far-left far-right bed", "far-corner");
    destroy_fixture(fixture);
}

TEST_EACH(view_inherits_edges_of_earlier_portals, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    const dvec3 slit[] = {{10, 0, 4}, {10, 0, 4.2}, {10, 2, 6}, {10, 2, 5.8}};
    add_room(fixture, "far", AABB(20, 30, -5, 8, 0, 10));
    add_portal(fixture,
               (vc_portal){{"west", "east"}, transform_points(fixture, slit, 4), .point_count = 4});
    add_doorway(fixture, "east", "far", AABB(20, 20, 0, 3, 0, 10), nullptr);
    set_cube(fixture, "on", VEC3(21, 2, 5.9));
    set_cube(fixture, "off", VEC3(21, 2.5, 3.5));
    set_camera(fixture, (vc_look){{1, 1, 5}, {30, 1, 5}, .up = {0, 1, 0.4}}, nullptr);
    EXPECT_VISIBILITY(fixture, "on", "off");
    destroy_fixture(fixture);
}

TEST_EACH(shared_entity_is_visible_in_each_room_until_moved, TRANSFORM_COUNT) {
    constexpr int ROOM_COUNT = 40;
    transformed_fixture *fixture = create_fixture(_i, "portal");
    for (int i = 0; i < ROOM_COUNT; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "room-%d", i);
        add_room(fixture, name, AABB(4 * i, 4 * i + 4, 0, 3, 0, 10));
    }
    set_entity(fixture, "pipe", AABB(1, 4 * ROOM_COUNT - 1, 2, 2.2, 7, 7.2));
    set_entity(fixture, "cable", AABB(3.5, 4.5, 2, 2.2, 7, 7.2));
    for (int i = 0; i < ROOM_COUNT; i += 13) {
        look_at(fixture, VEC3(4 * i + 2, 1, 2), VEC3(4 * i + 2, 1, 9));
        EXPECT_VISIBILITY(fixture, "pipe", "");
    }
    set_cube(fixture, "pipe", VEC3(6, 2, 7));
    look_at(fixture, VEC3(2, 1, 1), VEC3(4, 1, 9));
    EXPECT_VISIBILITY(fixture, "cable", "pipe");
    set_cube(fixture, "pipe", VEC3(4, 2, 7));
    set_cube(fixture, "cable", VEC3(9, 2, 7));
    EXPECT_VISIBILITY(fixture, "pipe", "cable");
    destroy_fixture(fixture);
}

TEST_EACH(outside_is_visible_through_window_and_through_building, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    add_doorway(fixture, VC_OUTSIDE, "west", DOORWAY(0), nullptr);
    add_doorway(fixture, "west", "east", DOORWAY(10), nullptr);
    add_doorway(fixture, "east", VC_OUTSIDE, DOORWAY(20), nullptr);
    set_cube(fixture, "oak", VEC3(30, 1, 5));
    set_cube(fixture, "elm", VEC3(30, 1, 12));
    set_entity(fixture, "sign", AABB(18, 21, 1, 2, 1, 1.2));
    set_entity(fixture, "facade", AABB(20, 20, 0.5, 2.5, 8, 9));
    look_east(fixture, -10);
    EXPECT_VISIBILITY(fixture, "sofa bed oak elm", "lamp chest");
    look_east(fixture, 5);
    EXPECT_VISIBILITY(fixture, "oak", "elm");
    expect_explanation(fixture, "oak", "west > portal 1 > east > portal 2 > outside");
    look_at(fixture, VEC3(30, 1, 9), VEC3(20, 1, 5));
    EXPECT_VISIBILITY(fixture, "sign facade", "");
    destroy_fixture(fixture);
}

TEST_EACH(entity_on_floor_is_visible_outside_only_from_below, AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    add_doorway(fixture, VC_OUTSIDE, "west", DOORWAY(0), nullptr);
    set_entity(fixture, "rug", AABB(8, 12, 0, 0.1, 1, 2));
    look_at(fixture, VEC3(10, 1, -10), VEC3(10, 1, 0));
    EXPECT_VISIBILITY(fixture, "", "rug");
    look_at(fixture, VEC3(10, -5, -10), VEC3(10, 1, 0));
    EXPECT_VISIBILITY(fixture, "rug", "lamp");
    destroy_fixture(fixture);
}

TEST_EACH(nested_room_walls_block_both_directions, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_fixture(_i, "portal");
    add_room(fixture, "yard", AABB(-10, 30, 0, 9, -10, 20));
    add_room(fixture, "hut", AABB(0, 10, 0, 3, 0, 10));
    add_doorway(fixture, "hut", "yard", DOORWAY(10), "hatch");
    set_cube(fixture, "stove", VEC3(4, 1, 5));
    set_cube(fixture, "broom", VEC3(8.5, 1, 1));
    set_cube(fixture, "well", VEC3(16, 1, 5));
    set_cube(fixture, "cart", VEC3(11.5, 1, 1));
    set_cube(fixture, "logs", VEC3(-3, 1, 2));
    set_entity(fixture, "shell", AABB(0, 10, 0, 3, 0, 10));
    look_east(fixture, 2);
    EXPECT_VISIBILITY(fixture, "stove broom well shell", "cart");
    look_west(fixture, 18);
    EXPECT_VISIBILITY(fixture, "stove well cart logs shell", "broom");
    set_door_open(fixture, "hatch", false);
    EXPECT_VISIBILITY(fixture, "logs shell", "stove");
    destroy_fixture(fixture);
}

TEST_EACH(orthographic_rays_start_in_each_room_on_near_face, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    add_doorway(fixture, "west", "east", DOORWAY(10), nullptr);
    set_orthographic_camera(fixture, VEC3(2, 1, 5), VEC3(1, 0, 0), 4.9);
    EXPECT_VISIBILITY(fixture, "sofa lamp bed", "chest");
    set_orthographic_camera(fixture, VEC3(10, 1, 8), VEC3(0, 0, -1), 2);
    EXPECT_VISIBILITY(fixture, "lamp chest", "");
    set_orthographic_camera(fixture, VEC3(7, 1, 8), VEC3(1, 0, -1), 0.9);
    set_cube(fixture, "chest", VEC3(13, 1, 2));
    EXPECT_VISIBILITY(fixture, "chest", "");

    add_doorway(fixture, VC_OUTSIDE, "east", AABB(15, 17, 3, 3, 4, 6), nullptr);
    set_orthographic_camera(fixture, VEC3(10, 20, 5), VEC3(0, -1, 0), 30);
    EXPECT_VISIBILITY(fixture, "bed", "sofa lamp chest");
    destroy_fixture(fixture);
}

TEST_EACH(mirror_rays_start_in_room_in_front_of_mirror, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    add_doorway(fixture, "west", "east", DOORWAY(10), nullptr);
    add_room(fixture, "cellar", AABB(-5, 0, 0, 3, 0, 10));
    add_room(fixture, "attic", AABB(-5, 20, 3, 6, 0, 10));
    set_cube(fixture, "trunk", VEC3(9, 4.5, 5));
    set_camera(fixture, (vc_look){{-3, 1.5, 5}, {20, 1.5, 5}, .fovy = 50, .z_near = 3},
               &VEC3(0, 1.5, 5));
    EXPECT_VISIBILITY(fixture, "sofa lamp bed", "chest trunk");

    // This near face extends into the attic.
    set_camera(fixture, (vc_look){{-3, 2, 5}, {20, 2, 5}, .z_near = 3}, &VEC3(0, 2, 5));
    EXPECT_VISIBILITY(fixture, "sofa lamp bed trunk", "chest");

    // A depth slice of a view: both `from` and the wall are before the near plane.
    set_camera(fixture, (vc_look){{2, 1, 5}, {20, 1, 5}, .z_near = 8.5}, &VEC3(2, 1, 5));
    EXPECT_VISIBILITY(fixture, "bed chest", "");
    destroy_fixture(fixture);
}

// A renderer that culls back faces draws the next room from inside the wall.
TEST_EACH(portal_keeps_next_room_when_near_face_is_inside_thick_wall, 2 * TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i / 2, 9.8, 10.2);
    add_doorway(fixture, "west", "east", DOORWAY(10), nullptr);
    if (_i % 2) add_doorway(fixture, VC_OUTSIDE, "west", DOORWAY(0), nullptr);
    set_camera(fixture, (vc_look){{9.75, 1, 1}, {30, 1, 1}, .z_near = 0.02}, nullptr);
    EXPECT_VISIBILITY(fixture, "", "chest");
    set_camera(fixture, (vc_look){{9.75, 1, 1}, {30, 1, 1}, .z_near = 0.1}, nullptr);
    EXPECT_VISIBILITY(fixture, "chest", "");
    destroy_fixture(fixture);
}

// The east room has no portal to the outside, so only its inner wall shows a thickness.
TEST_EACH(portal_keeps_room_when_near_face_is_inside_its_outer_wall, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 9.8, 10.2);
    add_doorway(fixture, "west", "east", DOORWAY(10), nullptr);
    add_doorway(fixture, VC_OUTSIDE, "west", DOORWAY(0), nullptr);
    set_camera(fixture, (vc_look){{20.6, 1, 1}, {0, 1, 1}, .z_near = 0.02}, nullptr);
    EXPECT_VISIBILITY(fixture, "", "chest");
    set_camera(fixture, (vc_look){{20.6, 1, 1}, {0, 1, 1}, .z_near = 0.4}, nullptr);
    EXPECT_VISIBILITY(fixture, "chest", "");
    destroy_fixture(fixture);
}

TEST_EACH(point_light_passes_doorway_but_not_walls, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_two_rooms(_i, 10, 10);
    add_doorway(fixture, "west", "east", DOORWAY(10), "oak");
    set_point_light(fixture, VEC3(7, 1, 5), 30);
    EXPECT_VISIBILITY(fixture, "sofa lamp bed", "chest");
    set_point_light(fixture, VEC3(10, 1, 5), 30);
    EXPECT_VISIBILITY(fixture, "sofa lamp bed chest", "");
    set_door_open(fixture, "oak", false);
    set_point_light(fixture, VEC3(7, 1, 5), 30);
    EXPECT_VISIBILITY(fixture, "sofa lamp", "bed chest");
    destroy_fixture(fixture);
}

TEST(empty_room_is_named_cell_with_visibility) {
    transformed_fixture *fixture = create_fixture(0, "portal");
    add_room(fixture, "west", AABB(0, 10, 0, 3, 0, 10));
    add_room(fixture, "east", AABB(10, 20, 0, 3, 0, 10));
    add_doorway(fixture, "west", "east", DOORWAY(10), "oak");
    set_point_light(fixture, VEC3(7, 1, 5), 30);
    ASSERT_OK(vc_stage_commit(fixture->stages[0], &error));
    uint32_t east_cell = vc_scheme_cell_limit(fixture->stages[0], 0) - 1;
    vc_cell cell;
    ck_assert(vc_scheme_cell(fixture->stages[0], 0, east_cell, &cell) && cell.has_bounds);
    ck_assert_str_eq(cell.name, "east");
    ck_assert_float_eq(cell.bounds.min[0], 10);
    for (int is_open = 0; is_open < 2; is_open++) {
        uint8_t verdicts[16];
        set_door_open(fixture, "oak", is_open);
        ASSERT_OK(vc_query_verdicts(fixture->queries[0], &fixture->observer, 0, nullptr, verdicts,
                                    &error));
        ck_assert_int_eq(verdicts[east_cell], is_open ? VC_PARTLY_VISIBLE : VC_INVISIBLE);
    }
    destroy_fixture(fixture);
}

// The width is in units in the last place of the transformed wall's largest coordinate.
TEST_EACH(portal_stays_open_when_few_ulps_wide, 3 * TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_fixture(_i % TRANSFORM_COUNT, "portal,absportal");
    vc_box wall_bounds = aabb_make_empty();
    aabb_expand_to_points(&wall_bounds, transform_quad(fixture, AABB(10, 10, 0, 3, 0, 10)), 4);
    double half_width = (double[]){1.5, 4, 16}[_i / TRANSFORM_COUNT] * FLT_EPSILON *
                        aabb_max_abs_coordinate(&wall_bounds) / fixture->scale;
    const dvec3 slit[] = {{10, 0, 5 - half_width},
                          {10, 0, 5 + half_width},
                          {10, 2, 5 + half_width},
                          {10, 2, 5 - half_width}};
    const vc_opening opening = {transform_points(fixture, slit, 4), 4};
    add_room(fixture, "west", AABB(0, 10, 0, 3, 0, 10));
    add_room(fixture, "east", AABB(10, 20, 0, 3, 0, 10));
    add_portal(fixture, (vc_portal){{"west", "east"}, opening.points, 4});
    if (fixture->is_axis_aligned)
        add_region(fixture, "east", AABB(10, 20, 0, 3, 0, 10), &opening, 1);
    for (int lateral_offset = -3; lateral_offset <= 3; lateral_offset++) {
        set_cube(fixture, "behind", VEC3(13, 1, 5 - lateral_offset));
        set_cube(fixture, "beside", VEC3(13, 1, 6.5 - lateral_offset));
        look_at(fixture, VEC3(7, 1, 5 + lateral_offset), VEC3(10, 1, 5));
        EXPECT_VISIBILITY(fixture, "behind", "beside");
        set_cube(fixture, "behind", VEC3(7, 1, 5 + lateral_offset));
        look_at(fixture, VEC3(13, 1, 5 - lateral_offset), VEC3(10, 1, 5));
        EXPECT_VISIBILITY(fixture, "behind", "");
    }
    destroy_fixture(fixture);
}
