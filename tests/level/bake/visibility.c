// Tests of what a bake culls and what it must keep, against exact lines of sight.
#include "common/geometry/polygon.h"
#include "level/bake/pruned_pvs.h"
#include "tests/level/bake/query_fixture.h"
#include "tests/support/ray_caster.h"

#include <float.h>
#include <viscell/replay.h>

static const char *const chains[] = {"portal", "bsp"};

// Returns a rotation that leaves no wall axis-aligned, with a scale and a translation; or nullptr
// for index 0.
static const float *get_test_transform(int index) {
    static const float rotation[9] = {2, 3, 6, 3, -6, 2, 6, 2, -3};
    static const float scales[] = {1, 1, 64, 1.0F / 4096, 0.37F},
                       translations[] = {0, 0, -700, 0, 30};
    static float matrix[16];
    index %= (int)countof(scales);
    for (int i = 0; i < 9; i++) matrix[i / 3 * 4 + i % 3] = rotation[i] / 7 * scales[index];
    matrix[12] = matrix[13] = matrix[14] = translations[index];
    return index ? matrix : nullptr;
}

static void get_triangle_corners(const vc_level_entity *entity, uint32_t triangle,
                                 dvec3 corners[3]) {
    for (size_t k = 0; k < 3; k++)
        corners[k] = dvec3_load_floats(entity->triangles + 9 * (size_t)triangle + 3 * k);
}

// Returns the fraction of `direction` at which the line first comes within `margin` of the
// triangle, or a value above 1 if it never does.
static double intersect_triangle(const dvec3 corners[3], bool two_sided, dvec3 eye, dvec3 direction,
                                 double margin) {
    const double height = dvec3_dot(get_triangle_normal(corners), dvec3_sub(eye, corners[0]));
    test_ray ray = {eye, direction, 0, 1};
    return (two_sided || height >= -margin) && clip_ray_to_triangle(&ray, corners, margin)
               ? ray.t_min
               : 2;
}

// Returns the last entity that the line certainly hits before it comes within `margin` of the front
// of another occluder, or VC_NONE.
static uint32_t find_last_visible_entity(const vc_level *level, dvec3 eye, dvec3 direction,
                                         double margin, double *hit_fraction) {
    double blocked[2] = {1, 1}; // By the nearest occluder, and by the nearest of another entity.
    uint32_t blocker = VC_NONE, visible_id = VC_NONE;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t id = 0; id < level->entity_count; id++) {
            const vc_level_entity *entity = &level->entities[id];
            for (uint32_t i = 0; i < entity->triangle_count && (pass || entity->flags); i++) {
                dvec3 corners[3];
                get_triangle_corners(entity, i, corners);
                bool is_two_sided = pass || entity->flags & VC_ENTITY_TWO_SIDED;
                double fraction = intersect_triangle(corners, is_two_sided, eye, direction,
                                                     pass ? margin * 1e-6 : margin);
                if (pass && fraction < blocked[id == blocker] && fraction > *hit_fraction) {
                    *hit_fraction = fraction;
                    visible_id = id;
                } else if (!pass && fraction < blocked[0]) {
                    if (id != blocker) blocked[1] = blocked[0];
                    blocked[0] = fraction;
                    blocker = id;
                } else if (!pass && id != blocker) {
                    blocked[1] = fmin(blocked[1], fraction);
                }
            }
            if (pass && visible_id == blocker && *hit_fraction > blocked[0] * 1.01)
                visible_id = VC_NONE; // The hit is on its far side.
        }
    return visible_id;
}

static dvec3 draw_point(test_building *rooms, float padding) {
    uint64_t *random = &rooms->random;
    dvec3 point;
    point.x = rng_between(random, -padding, 3 * (float)ROOM_PITCH + padding);
    point.y = rng_between(random, -padding, (float)ROOM_HEIGHT + padding);
    point.z = rng_between(random, -padding, 3 * (float)ROOM_PITCH + padding);
    return point;
}

// The eyes are in rooms, between their walls, outside the level and outside the tree. A third of
// the lines pass through a hairline gap.
TEST_EACH(bake_keeps_entities_that_exact_lines_reach, SANITIZED ? 2 : 5) {
    test_building rooms = {.random = (uint64_t)_i + 1, .transform = get_test_transform(_i)};
    add_room_grid(&rooms, (room_grid_desc){3, .detail = 3, .doorway_probability = 0.5,
                                           .flaw_probability = 0.15});
    vc_level *baked = nullptr;
    ASSERT_OK(
        vc_level_bake(&rooms.level, &(vc_bake_desc){.effort = TEST_PVS_EFFORT}, &baked, &error));
    vc_bsp *bsp = (vc_bsp *)vc_level_find(baked, VC_DATA_BSP);
    const vc_bsp_portals *portals = vc_level_find(baked, VC_DATA_BSP_PORTALS);
    pvs_desc pvs = {.bsp = bsp, .portals = portals, .effort = TEST_PVS_EFFORT};
    if (_i == 4) // As for a level with too many portals.
        ASSERT_OK(
            vci_compute_pruned_pvs(pvs, portals->portal_count / 2, (uint8_t *)bsp->pvs, &error));
    query_fixture fixtures[] = {create_query_fixture(baked, chains[0]),
                                create_query_fixture(baked, chains[1])};
    double margin = 16 * FLT_EPSILON *
                    fmax(dvec3_length(transform_building_point(&rooms, (dvec3){})),
                         dvec3_length(transform_building_point(&rooms, get_room_center(3, 3))));
    uint32_t checked_count = 0, crack_count = 0, culled_count = 0;
    for (uint32_t line = 0; line < 900; line++) {
        dvec3 eye = draw_point(&rooms, line % 10 == 9 ? 90 : line % 5 == 4 ? 6 : 0);
        dvec3 waypoint =
            line % 3 ? draw_point(&rooms, 0) : rooms.cracks.items[line / 3 % rooms.cracks.count];
        dvec3 end = dvec3_add_scaled(eye, dvec3_normalize(dvec3_sub(waypoint, eye)), 250);
        double hit_fraction = 0.001,
               waypoint_fraction = dvec3_length(dvec3_sub(waypoint, eye)) / 250;
        eye = transform_building_point(&rooms, eye);
        dvec3 direction = dvec3_sub(transform_building_point(&rooms, end), eye);
        uint32_t id = find_last_visible_entity(&rooms.level, eye, direction, margin, &hit_fraction);
        if (id == VC_NONE) continue;
        dvec3 target = dvec3_add_scaled(eye, direction, hit_fraction);
        for (int i = 0; i < 2; i++)
            EXPECT(is_entity_visible(&fixtures[i], eye, target, line % 2 ? 0.01 : 70, id),
                   "%s lost entity %u on line %u", chains[i], id, line);
        checked_count++;
        crack_count += line % 3 == 0 && hit_fraction > waypoint_fraction * 1.01;
        culled_count +=
            !is_entity_visible(&fixtures[0], eye, target, 70, rng_below(&rooms.random, id + 1));
    }
    EXPECT(checked_count > 500 && crack_count > 10 && culled_count > checked_count / 2,
           "only %u lines, %u through gaps, %u culled", checked_count, crack_count, culled_count);
    for (int i = 0; i < 2; i++) destroy_query_fixture(&fixtures[i]);
    vc_level_destroy(baked);
    free_building(&rooms);
}

TEST_EACH(bake_seals_rooms_despite_seams_slivers_and_rounding, 10) {
    test_building rooms = {.random = (uint64_t)_i, .transform = get_test_transform(_i / 2)};
    add_room_grid(&rooms, (room_grid_desc){.rooms_per_side = 2});
    uint32_t markers[4];
    for (uint32_t i = 0; i < 4; i++) markers[i] = add_marker(&rooms, get_room_center(i % 2, i / 2));
    query_fixture fixture = create_baked_fixture(&rooms.level, chains[_i % 2]);
    dvec3 eye = transform_building_point(&rooms, (dvec3){1, 1, 2});
    for (uint32_t i = 0; i < 4; i++) {
        dvec3 target = transform_building_point(&rooms, get_room_center(i % 2, i / 2));
        EXPECT(is_entity_visible(&fixture, eye, target, 90, markers[i]) == (i == 0), "room %u", i);
        EXPECT(is_entity_visible(&fixture, transform_building_point(&rooms, (dvec3){9, 20, 9}),
                                 target, 90, markers[i]),
               "room %u is hidden from above, through the back of its ceiling", i);
    }
    destroy_query_fixture(&fixture);
    free_building(&rooms);
}

TEST(bake_culls_distant_entity_when_eye_is_in_sealed_room) {
    test_building clearance = {};
    add_room_grid(&clearance, (room_grid_desc){.rooms_per_side = 1});
    dvec3 outside = {100, 2, 4};
    uint32_t marker = add_marker(&clearance, outside);
    query_fixture fixture = create_baked_fixture(&clearance.level, "portal");
    ck_assert(!is_entity_visible(&fixture, get_room_center(0, 0), outside, 60, marker));
    ck_assert(is_entity_visible(&fixture, (dvec3){20, 2, 4}, outside, 60, marker));
    destroy_query_fixture(&fixture);
    free_building(&clearance);
}

// The entities of add_wall_and_markers: a wall in the plane z = 0 that faces +z, and a marker on
// each side.
enum { WALL_ID, BACK_MARKER_ID, FRONT_MARKER_ID };

static void add_wall_and_markers(test_building *level, uint32_t flags) {
    add_rectangle(level, (dvec3){-10, -10, 0}, (dvec3){20, 0, 0}, (dvec3){0, 20, 0});
    finish_entity(level, flags);
    add_marker(level, (dvec3){0, 0, -3});
    add_marker(level, (dvec3){0, 0, 3});
}

// Returns bit 0 if the wall occludes from its front, and bit 1 if it does from its back.
static int get_occluding_sides(const query_fixture *fixture) {
    return !is_entity_visible(fixture, (dvec3){0, 0, 5}, (dvec3){}, 20, BACK_MARKER_ID) +
           2 * !is_entity_visible(fixture, (dvec3){0, 0, -5}, (dvec3){}, 20, FRONT_MARKER_ID);
}

TEST_EACH(bake_occludes_only_with_front_faces_of_static_occluders, 6) {
    static const float mirror[16] = {-1, [5] = 1, [10] = 1, [15] = 1};
    static const struct {
        uint32_t flags;
        bool movable;
        const float *transform;
        int sides;
    } cases[] = {{VC_ENTITY_OCCLUDER, false, nullptr, 1},
                 {VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED, false, nullptr, 3},
                 {VC_ENTITY_OCCLUDER, false, mirror, 1},
                 {VC_ENTITY_OCCLUDER, true, nullptr, 0},
                 {VC_ENTITY_OCCLUDER | VC_ENTITY_HIDDEN, false, nullptr, 0},
                 {VC_ENTITY_TWO_SIDED, false, nullptr, 0}};
    test_building level = {};
    add_wall_and_markers(&level, cases[_i].flags);
    level.entities.items[WALL_ID].movable = cases[_i].movable;
    level.entities.items[WALL_ID].transform = cases[_i].transform;
    query_fixture fixture = create_baked_fixture(&level.level, "portal");
    ck_assert_int_eq(get_occluding_sides(&fixture), cases[_i].sides);
    destroy_query_fixture(&fixture);
    free_building(&level);
}

typedef enum occluder_edit {
    EDIT_HIDE,
    EDIT_REMOVE,
    EDIT_CLEAR_OCCLUDER,
    EDIT_CHANGE_LAYERS,
    EDIT_MOVE,
    EDIT_ALWAYS_VISIBLE_AND_MOVE,
    EDIT_ALWAYS_VISIBLE,
    EDIT_COUNT
} occluder_edit;

TEST_EACH(baked_occluder_hides_nothing_when_moved_hidden_or_removed, 2 * EDIT_COUNT) {
    const occluder_edit edit = (occluder_edit)(_i / 2);
    static const float translation[16] = {1, [5] = 1, [10] = 1, [13] = 50, [15] = 1};
    test_building rooms = {};
    add_room_grid(&rooms, (room_grid_desc){.rooms_per_side = 3});
    uint32_t adjacent_marker = add_marker(&rooms, get_room_center(1, 0));
    uint32_t distant_marker = add_marker(&rooms, get_room_center(1, 2)), first_room_wall_count = 6;
    query_fixture fixture = create_baked_fixture(&rooms.level, chains[_i % 2]);
    dvec3 eye = get_room_center(0, 0), target = get_room_center(1, 0);
    ck_assert(!is_entity_visible(&fixture, eye, target, 60, adjacent_marker));
    for (uint32_t id = 0; id < first_room_wall_count; id++) {
        vc_stage *stage = fixture.stage;
        vc_entity wall = vc_stage_entity(stage, id);
        if (edit == EDIT_HIDE) ASSERT_OK(vc_entity_show(stage, wall, false, &error));
        if (edit == EDIT_REMOVE) ASSERT_OK(vc_entity_remove(stage, wall, &error));
        if (edit == EDIT_CLEAR_OCCLUDER)
            ASSERT_OK(vc_entity_set_flags(stage, wall, VC_ENTITY_OCCLUDER, false, &error));
        if (edit == EDIT_CHANGE_LAYERS) ASSERT_OK(vc_entity_set_layers(stage, wall, 2, &error));
        if (edit >= EDIT_ALWAYS_VISIBLE_AND_MOVE)
            ASSERT_OK(vc_entity_set_flags(stage, wall, VC_ENTITY_ALWAYS_VISIBLE, 1, &error));
        ASSERT_OK(vc_stage_commit(stage, &error));
        if (edit == EDIT_MOVE || edit == EDIT_ALWAYS_VISIBLE_AND_MOVE)
            ASSERT_OK(vc_entity_move(stage, wall, translation, &error));
    }
    ASSERT_OK(vc_stage_commit(fixture.stage, &error));
    if (edit == EDIT_CHANGE_LAYERS) {
        ck_assert(!is_entity_visible(&fixture, eye, target, 60, adjacent_marker));
        fixture.layers = 1;
    }
    ck_assert_int_eq(is_entity_visible(&fixture, eye, target, 60, adjacent_marker),
                     edit != EDIT_ALWAYS_VISIBLE);
    // An eye that never saw those walls loses no culling.
    ck_assert(!is_entity_visible(&fixture, get_room_center(2, 2), get_room_center(1, 2), 60,
                                 distant_marker));
    for (uint32_t id = 0; edit == EDIT_HIDE && id < first_room_wall_count; id++)
        ASSERT_OK(vc_entity_show(fixture.stage, vc_stage_entity(fixture.stage, id), true, &error));
    ASSERT_OK(vc_stage_commit(fixture.stage, &error));
    ck_assert(edit != EDIT_HIDE || !is_entity_visible(&fixture, eye, target, 60, adjacent_marker));
    destroy_query_fixture(&fixture);
    free_building(&rooms);
}

TEST_EACH(recording_preserves_that_baked_occluder_moved, 2) {
    static const float translation[16] = {1, [5] = 1, [10] = 1, [13] = 50, [15] = 1};
    test_building level = {};
    add_wall_and_markers(&level, VC_ENTITY_OCCLUDER);
    query_fixture fixture = create_baked_fixture(&level.level, "portal");
    if (_i)
        ASSERT_OK(vc_entity_move(fixture.stage, vc_stage_entity(fixture.stage, WALL_ID),
                                 translation, &error));
    FILE *file = fopen(test_get_temp_path("moved.json"), "w");
    ck_assert_ptr_nonnull(file);
    ASSERT_OK(vc_stage_record(fixture.stage, nullptr, 0, file, nullptr, &error));
    fclose(file);
    destroy_query_fixture(&fixture);
    vc_level *recorded = nullptr;
    ASSERT_OK(vc_level_load(&(vc_level_desc){.path = test_get_temp_path("moved.json")}, &recorded,
                            &error));
    fixture = create_query_fixture(recorded, "portal");
    ck_assert_int_eq(get_occluding_sides(&fixture), !_i);
    destroy_query_fixture(&fixture);
    vc_level_destroy(recorded);
    free_building(&level);
}

TEST(baked_occluder_hides_nothing_from_behind_when_made_one_sided) {
    test_building level = {};
    add_wall_and_markers(&level, VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED);
    query_fixture fixture = create_baked_fixture(&level.level, "portal");
    ASSERT_OK(vc_entity_set_flags(fixture.stage, vc_stage_entity(fixture.stage, WALL_ID),
                                  VC_ENTITY_TWO_SIDED, false, &error));
    ASSERT_OK(vc_stage_commit(fixture.stage, &error));
    ck_assert(is_entity_visible(&fixture, (dvec3){0, 0, -5}, (dvec3){}, 20, FRONT_MARKER_ID));
    destroy_query_fixture(&fixture);
    free_building(&level);
}

TEST_EACH(flat_door_shuts_only_the_sides_from_which_it_is_drawn, 3) {
    static const uint32_t flags[] = {0, VC_ENTITY_TWO_SIDED, VC_ENTITY_HIDDEN};
    static const int expected_sides[] = {1, 3, 0};
    test_building level = {};
    add_wall_and_markers(&level, flags[_i]);
    level.entities.items[WALL_ID].door = "curtain";
    query_fixture fixture = create_baked_fixture(&level.level, "portal");
    ck_assert_int_eq(get_occluding_sides(&fixture), 0);
    ASSERT_OK(vc_door_set_named(fixture.stage, "curtain", false, &error));
    ck_assert_int_eq(get_occluding_sides(&fixture), expected_sides[_i]);
    destroy_query_fixture(&fixture);
    free_building(&level);
}

// The door is a box with no triangles, and is larger than its doorway.
TEST_EACH(baked_door_shuts_its_doorway_and_stays_visible_when_closed, 2) {
    test_building rooms = {};
    add_room_grid(&rooms, (room_grid_desc){.rooms_per_side = 2, .doorway_probability = 1});
    uint32_t adjacent_marker = add_marker(&rooms, get_room_center(1, 0)), door = 0;
    const vc_box panels[] = {{{8.4F, -0.1F, 2.9F}, {8.6F, 3.1F, 5.1F}},
                             {{3, 0, 8.5F}, {5, 3, 8.5F}}};
    for (int i = 1; i >= 0; i--) {
        door = add_marker(&rooms, (dvec3){});
        rooms.entities.items[door] =
            (vc_level_entity){.bounds = panels[i], .door = i ? "south" : "east", .movable = true};
    }
    query_fixture fixture = create_baked_fixture(&rooms.level, chains[_i]);
    dvec3 eye = get_room_center(0, 0), target = get_room_center(1, 0);
    ASSERT_OK(vc_door_set_named(fixture.stage, "south", false, &error));
    ck_assert(is_entity_visible(&fixture, eye, target, 60, adjacent_marker));
    ASSERT_OK(vc_door_set_named(fixture.stage, "east", false, &error));
    ck_assert(!is_entity_visible(&fixture, eye, target, 60, adjacent_marker));
    ck_assert(is_entity_visible(&fixture, eye, target, 60, door) &&
              is_entity_visible(&fixture, target, eye, 60, door));
    ck_assert(is_entity_visible(&fixture, (dvec3){8.5, 9, 4}, target, 60, adjacent_marker));
    destroy_query_fixture(&fixture);
    free_building(&rooms);
}

TEST(bake_keeps_small_gap_open_when_ground_is_huge) {
    test_building level = {};
    for (int side = 0; side < 2; side++)
        add_rectangle(&level, (dvec3){side ? 0.001 : -5, 0, 0}, (dvec3){5, 0, 0}, (dvec3){0, 5, 0});
    add_rectangle(&level, (dvec3){-1e6, 0, -1e6}, (dvec3){0, 0, 2e6}, (dvec3){2e6, 0, 0});
    finish_entity(&level, VC_ENTITY_OCCLUDER);
    uint32_t marker = add_marker(&level, (dvec3){-0.02, 1, -3});
    query_fixture fixture = create_baked_fixture(&level.level, "portal");
    ck_assert(
        is_entity_visible(&fixture, (dvec3){0.0005, 1.01, 3}, (dvec3){0.0005, 1.01, 0}, 1, marker));
    destroy_query_fixture(&fixture);
    free_building(&level);
}

TEST(baked_entity_is_located_by_bounds_when_moved_or_padded) {
    test_building rooms = {};
    add_room_grid(&rooms, (room_grid_desc){.rooms_per_side = 2});
    uint32_t moved_marker = add_marker(&rooms, get_room_center(1, 0));
    uint32_t padded_marker = add_marker(&rooms, get_room_center(1, 0));
    rooms.entities.items[padded_marker].bounds.min[0] = 7;
    const float translation[16] = {1, [5] = 1, [10] = 1, [12] = -6, [15] = 1};
    uint32_t transformed_marker = add_marker(&rooms, get_room_center(1, 0));
    rooms.entities.items[transformed_marker].transform = translation;
    query_fixture fixture = create_baked_fixture(&rooms.level, "portal");
    dvec3 eye = get_room_center(0, 0), target = get_room_center(1, 0);
    ck_assert(is_entity_visible(&fixture, eye, target, 60, transformed_marker) &&
              !is_entity_visible(&fixture, target, eye, 60, transformed_marker));
    ck_assert(is_entity_visible(&fixture, eye, target, 60, padded_marker));
    ck_assert(!is_entity_visible(&fixture, eye, target, 60, moved_marker));
    ASSERT_OK(vc_entity_move(fixture.stage, vc_stage_entity(fixture.stage, moved_marker),
                             translation, &error));
    ASSERT_OK(vc_stage_commit(fixture.stage, &error));
    ck_assert(is_entity_visible(&fixture, eye, target, 60, moved_marker));
    destroy_query_fixture(&fixture);
    free_building(&rooms);
}

TEST(leak_path_passes_through_gap_and_touches_no_occluder) {
    test_building rooms = {};
    add_room_grid(&rooms, (room_grid_desc){.rooms_per_side = 2, .doorway_probability = 1});
    const float inside[3] = {13, 2, 13}, outside[3] = {4, 30, 4};
    vc_leak leak = {};
    ASSERT_OK(vc_level_trace_leak(&rooms.level, inside, outside, &leak, &error));
    ck_assert_uint_eq(leak.point_count, 0);

    rooms.entities.items[1].flags = 0; // A slit at x = 2 in the first ceiling.
    for (int side = 0; side < 2; side++)
        add_rectangle(&rooms, (dvec3){side * 2.001, ROOM_HEIGHT, 0},
                      (dvec3){side ? ROOM_SIZE - 2.001 : 2, 0, 0}, (dvec3){0, 0, ROOM_SIZE});
    finish_entity(&rooms, VC_ENTITY_OCCLUDER);
    vc_level *baked = nullptr;
    ASSERT_OK(
        vc_level_bake(&rooms.level, &(vc_bake_desc){.effort = TEST_PVS_EFFORT}, &baked, &error));
    ASSERT_OK(vc_level_trace_leak(baked, inside, outside, &leak, &error));
    ck_assert(leak.point_count > 4 && leak.points[0] == 13 &&
              leak.points[3 * leak.point_count - 2] == 30);
    ck_assert_float_eq_tol(leak.points[3 * leak.narrowest], 2.0005F, 0.0005F);
    ck_assert_float_eq(leak.points[3 * leak.narrowest + 1], (float)ROOM_HEIGHT);
    for (const float *point = leak.points; point < leak.points + 3 * leak.narrowest; point += 3) {
        dvec3 from = dvec3_load_floats(point),
              direction = dvec3_sub(dvec3_load_floats(point + 3), from), corners[3];
        for (uint32_t id = 0; id < baked->entity_count; id++)
            for (uint32_t i = 0;
                 baked->entities[id].flags && i < baked->entities[id].triangle_count; i++) {
                get_triangle_corners(&baked->entities[id], i, corners);
                ck_assert(intersect_triangle(corners, false, from, direction, 0) > 1);
            }
    }
    vc_leak_release(&leak);
    vc_level_destroy(baked);
    free_building(&rooms);
}
