// Tests `portal` with nested and overlapping rooms, and with entities just outside a room.
#include "tests/plugins/rooms/transformed_fixture.h"

static transformed_fixture *create_hut(int transform_index, double floor_height) {
    transformed_fixture *fixture = create_fixture(transform_index, "portal");
    add_room(fixture, "hut", AABB(12, 18, floor_height, 3, 12, 18));
    set_cube(fixture, "stove", VEC3(15, 1, 15));
    set_cube(fixture, "broom", VEC3(13, 1, 13));
    set_cube(fixture, "gate", VEC3(2, 1, 15));
    return fixture;
}

TEST_EACH(nested_room_hides_entities_when_it_protrudes_slightly, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_hut(_i, -0.1);
    add_room(fixture, "yard", AABB(0, 30, 0, 9, 0, 30));
    add_doorway(fixture, "yard", "hut", AABB(12, 12, 0, 2, 14.5, 15.5), "oak");
    look_at(fixture, VEC3(4, 1, 15), VEC3(30, 1, 15));
    EXPECT_VISIBILITY(fixture, "stove", "broom");
    set_door_open(fixture, "oak", false);
    look_at(fixture, VEC3(17, 1, 15), VEC3(0, 1, 15));
    EXPECT_VISIBILITY(fixture, "stove", "gate");
    destroy_fixture(fixture);
}

TEST(portal_keeps_visible_entities_when_view_capacity_is_exceeded) {
    constexpr int PORTAL_COUNT = 100;
    transformed_fixture *fixture = create_fixture(0, "portal:views=1000");
    add_room(fixture, "porch", AABB(0, 4, 0, 3, 0, 10));
    add_room(fixture, "day", AABB(4, 60, 0, 3, 0, 10));
    add_room(fixture, "night", AABB(4, 60, 0, 3, 0, 10));
    add_room(fixture, "cellar", AABB(60, 64, 0, 3, 0, 10));
    add_doorway(fixture, "porch", "day", AABB(4, 4, 0, 3, 4, 6), nullptr);
    add_doorway(fixture, "night", "cellar", AABB(60, 60, 0, 3, 4, 6), "oak");
    for (int i = 0; i < PORTAL_COUNT; i++)
        add_doorway(fixture, "day", "night", AABB(5 + i / 2.0, 5 + i / 2.0, 0, 3, 4, 6), nullptr);
    set_cube(fixture, "cask", VEC3(62, 1, 5));
    set_cube(fixture, "owl", VEC3(8, 1, 9));
    look_at(fixture, VEC3(1, 1, 5), VEC3(60, 1, 5));
    EXPECT_VISIBILITY(fixture, "cask", "");
    expect_explanation(fixture, "owl", "too many portals");
    set_door_open(fixture, "oak", false);
    EXPECT_VISIBILITY(fixture, "owl", "cask");
    destroy_fixture(fixture);
}

TEST_EACH(multi_part_room_is_visible_through_each_window, TRANSFORM_COUNT) {
    constexpr int PART_COUNT = 12;
    transformed_fixture *fixture = create_fixture(_i, "portal");
    for (int i = PART_COUNT; i--;) {
        add_room(fixture, "gallery", AABB(4 * i, 4 * i + 4, 0, 3, 0, 6));
        add_doorway(fixture, "gallery", VC_OUTSIDE,
                    AABB(4 * i + 1.5, 4 * i + 2.5, 0.5, 2, -0.2, -0.2), nullptr);
    }
    for (int i = 0; i < PART_COUNT; i += 5) {
        set_cube(fixture, "bust", VEC3(4 * i + 2, 1, 1));
        set_cube(fixture, "urn", VEC3(4 * i + 3.6, 1, 1.4));
        look_at(fixture, VEC3(4 * i + 2, 1, -5), VEC3(4 * i + 2, 1, 0));
        EXPECT_VISIBILITY(fixture, "bust", "urn");
        look_at(fixture, VEC3(4 * i + 2, 1, 9), VEC3(4 * i + 2, 1, 0));
        EXPECT_VISIBILITY(fixture, "", "bust");
    }
    destroy_fixture(fixture);
}

TEST_EACH(ring_room_keeps_space_shared_with_inner_room, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_hut(_i, 0);
    add_room(fixture, "ring", AABB(0, 12.4, 0, 3, 0, 30));
    add_room(fixture, "ring", AABB(17.6, 30, 0, 3, 0, 30));
    add_room(fixture, "ring", AABB(12, 18, 0, 3, 0, 12.4));
    add_room(fixture, "ring", AABB(12, 18, 0, 3, 17.6, 30));
    add_doorway(fixture, "ring", "hut", AABB(12.2, 12.2, 0, 2, 14.5, 15.5), "oak");
    set_entity(fixture, "poster", AABB(12.1, 12.15, 1, 2, 13, 13.1));
    set_door_open(fixture, "oak", false);
    look_at(fixture, VEC3(4, 1, 15), VEC3(30, 1, 15));
    EXPECT_VISIBILITY(fixture, "poster", "stove");
    look_at(fixture, VEC3(12.1, 1, 13), VEC3(0, 1, 15));
    EXPECT_VISIBILITY(fixture, "gate", "");
    destroy_fixture(fixture);
}

TEST_EACH(outer_wall_thickness_ignores_thick_inner_wall, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_hut(_i, 0);
    add_room(fixture, "annex", AABB(19, 25, 0, 3, 12, 18));
    add_doorway(fixture, "hut", "annex", AABB(18.5, 18.5, 0, 2, 14.5, 15.5), nullptr);
    add_doorway(fixture, "hut", VC_OUTSIDE, AABB(14, 15, 0, 2, 18, 18), nullptr);
    look_at(fixture, VEC3(11.5, 1, 15), VEC3(30, 1, 15));
    EXPECT_VISIBILITY(fixture, "", "stove");
    destroy_fixture(fixture);
}

TEST_EACH(transformed_entity_on_floor_is_hidden_from_outside, AXIS_ALIGNED_TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_fixture(_i, "portal");
    add_room(fixture, "hut", AABB(0, 6, 0, 3, 0, 6));
    add_doorway(fixture, "hut", VC_OUTSIDE, AABB(0, 0, 0, 2, 4.5, 5.5), nullptr);
    set_entity_by_transform(fixture, "crate", AABB(1, 1.5, 0, 1, 1, 1.5));
    set_entity_by_transform(fixture, "bench", AABB(5, 6, 0, 1, 0.1, 0.5));
    look_at(fixture, VEC3(-9, 1, 5), VEC3(0, 1, 5));
    EXPECT_VISIBILITY(fixture, "", "crate bench");
    destroy_fixture(fixture);
}
