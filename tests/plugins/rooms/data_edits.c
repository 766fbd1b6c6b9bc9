// Tests edits of rooms, portals, groups and regions between frames: their effect, their errors, and
// the diagnostics of vc_stage_doubt_rooms.
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "tests/plugins/rooms/transformed_fixture.h"

// Evaluates a call that uses the variable `stage` for each Stage of the fixture.
#define ON_BOTH_STAGES(fixture, ...)                                                               \
    for (int stage_index = 0; stage_index < 2; stage_index++) {                                    \
        vc_stage *stage = (fixture)->stages[stage_index];                                          \
        ASSERT_OK(__VA_ARGS__);                                                                    \
    }

static const float north_offset[3] = {0, 0, -4}, distant_offset[3] = {0, 50, 0};

static transformed_fixture *create_two_room_house(const char *chain) {
    transformed_fixture *fixture = create_fixture(0, chain);
    add_room(fixture, "west", AABB(0, 10, 0, 3, 0, 10));
    add_room(fixture, "east", AABB(10, 20, 0, 3, 0, 10));
    add_portal(fixture, (vc_portal){{"west", "east"},
                                    transform_quad(fixture, AABB(10, 10, 0, 2, 4.5, 5.5)),
                                    4,
                                    .door = "oak",
                                    .name = "arch"});
    set_cube(fixture, "bed", VEC3(16, 1, 5));
    set_cube(fixture, "chest", VEC3(11, 1, 0.6));
    look_at(fixture, VEC3(2, 1, 5), VEC3(20, 1, 5));
    return fixture;
}

TEST(portal_edits_take_effect_at_next_commit) {
    transformed_fixture *fixture = create_two_room_house("portal");
    uint32_t portal_index = VC_NONE;
    EXPECT_VISIBILITY(fixture, "bed", "chest");
    expect_explanation(fixture, "bed", "west > portal arch > east");
    ON_BOTH_STAGES(fixture, vc_portal_find(stage, "arch", &portal_index, &error));
    ON_BOTH_STAGES(fixture, vc_portal_move(stage, portal_index, north_offset, &error));
    EXPECT_VISIBILITY(fixture, "chest", "bed");
    set_door_open(fixture, "oak", false);
    vc_portal wide_portal = {
        {"east", "west"}, transform_quad(fixture, AABB(10, 10, 0, 3, 0, 10)), 4, .door = "oak"};
    ON_BOTH_STAGES(fixture, vc_portal_set(stage, portal_index, &wide_portal, &error));
    EXPECT_VISIBILITY(fixture, "", "bed chest");
    wide_portal.door = nullptr;
    ON_BOTH_STAGES(fixture, vc_portal_add(stage, &wide_portal, &portal_index, &error));
    ck_assert_uint_eq(portal_index, 1);
    ON_BOTH_STAGES(fixture, vc_portal_remove(stage, 0, &error));
    EXPECT_VISIBILITY(fixture, "bed chest", "");
    ON_BOTH_STAGES(fixture, vc_portal_remove(stage, 0, &error));
    EXPECT_VISIBILITY(fixture, "", "bed chest");
    destroy_fixture(fixture);
}

TEST(room_move_and_removal_include_its_portals) {
    transformed_fixture *fixture = create_two_room_house("portal");
    EXPECT_VISIBILITY(fixture, "bed", "chest");
    ON_BOTH_STAGES(fixture, vc_room_move(stage, "east", north_offset, &error));
    EXPECT_VISIBILITY(fixture, "chest", "bed");
    const vc_room parts[] = {{"east", .box = AABB(10, 12, 0, 3, 0, 10)},
                             {"east", .box = AABB(12, 14, 0, 3, 0, 4)}};
    ON_BOTH_STAGES(fixture, vc_room_set(stage, parts, 2, &error));
    expect_explanation(fixture, "bed", "it is in no room");
    ON_BOTH_STAGES(fixture, vc_room_remove(stage, "east", &error));
    const vc_rooms *remaining = vc_stage_data(fixture->stages[0], VC_DATA_ROOMS);
    ck_assert(remaining->room_count == 1 && remaining->portal_count == 0);
    EXPECT_VISIBILITY(fixture, "bed chest", "");
    destroy_fixture(fixture);
}

TEST(portal_added_inside_third_room_reassigns_overlapping_entities) {
    transformed_fixture *fixture = create_two_room_house("portal");
    add_room(fixture, "vault", AABB(20, 30, 0, 3, 0, 10));
    for (int i = 0; i < 2; i++) { // The second pass caches the vault's interior bounds.
        set_cube(fixture, "gold", VEC3(25, 1, 5));
        EXPECT_VISIBILITY(fixture, "bed", "gold");
    }
    add_doorway(fixture, "west", "east", AABB(25, 25, 0, 2, 4, 6), nullptr);
    EXPECT_VISIBILITY(fixture, "bed gold", "");
    destroy_fixture(fixture);
}

TEST(room_added_below_includes_entities_on_floor_above) {
    transformed_fixture *fixture = create_two_room_house("portal");
    add_doorway(fixture, "west", VC_OUTSIDE, AABB(0, 0, 0, 2, 4, 6), nullptr);
    set_entity(fixture, "stool", AABB(14, 15, 0, 1, 1, 2));
    set_entity(fixture, "rug", AABB(16, 17, 0, 0, 1, 2));
    EXPECT_VISIBILITY(fixture, "", "stool rug");
    add_room(fixture, "cellar", AABB(12, 20, -3, 0, 0, 10));
    set_point_light(fixture, VEC3(15, -1, 5), 9);
    EXPECT_VISIBILITY(fixture, "stool rug", "bed");
    destroy_fixture(fixture);
}

TEST(room_move_many_moves_shared_portal_once) {
    static const char *const room_names[] = {"east", "west", "east", "keel"};
    transformed_fixture *fixture = create_two_room_house("portal");
    ASSERT_FAILS(VC_ERROR_UNKNOWN, "room \"keel\"",
                 vc_room_move_many(fixture->stages[0], room_names, 4, north_offset, &error));
    EXPECT_VISIBILITY(fixture, "bed", "chest");
    ON_BOTH_STAGES(fixture, vc_room_move_many(stage, room_names, 3, north_offset, &error));
    const vc_rooms *moved = vc_stage_data(fixture->stages[0], VC_DATA_ROOMS);
    ck_assert(moved->rooms[0].box.min[2] == north_offset[2] &&
              moved->rooms[1].box.min[2] == north_offset[2]);
    EXPECT_VISIBILITY(fixture, "chest", "bed");
    destroy_fixture(fixture);
}

TEST(group_and_region_edits_take_effect_at_next_commit) {
    transformed_fixture *fixture = create_two_room_house("visgroup,absportal");
    add_group(fixture, (vc_group){"bedroom", AABB(15, 17, 0, 3, 4, 6), .walls = VC_FACE_MIN_X});
    add_region(fixture, "vault", AABB(10, 12, 0, 3, 0, 2), nullptr, 0);
    EXPECT_VISIBILITY(fixture, "", "bed chest");
    ON_BOTH_STAGES(fixture, vc_group_move(stage, "bedroom", distant_offset, &error));
    EXPECT_VISIBILITY(fixture, "bed", "chest");
    ON_BOTH_STAGES(fixture, vc_region_move(stage, "vault", distant_offset, &error));
    EXPECT_VISIBILITY(fixture, "bed chest", "");
    ON_BOTH_STAGES(fixture,
                   vc_group_set(stage,
                                &(vc_group){"bedroom", AABB(10, 12, 0, 3, 0, 2), .distance = 1},
                                &error));
    ON_BOTH_STAGES(
        fixture,
        vc_region_set(stage, &(vc_region){"vault", .box = AABB(15, 17, 0, 3, 4, 6)}, &error));
    EXPECT_VISIBILITY(fixture, "", "bed chest");
    ON_BOTH_STAGES(fixture, vc_group_remove(stage, "bedroom", &error));
    EXPECT_VISIBILITY(fixture, "chest", "bed");
    ON_BOTH_STAGES(fixture, vc_region_remove(stage, "vault", &error));
    EXPECT_VISIBILITY(fixture, "bed chest", "");
    destroy_fixture(fixture);
}

TEST(invalid_edit_reports_cause_and_changes_nothing) {
    transformed_fixture *fixture = create_two_room_house("portal");
    add_group(fixture, (vc_group){"bedroom", .box = AABB(15, 17, 0, 3, 4, 6)});
    vc_stage *stage = fixture->stages[0];
    const float *rectangle = transform_quad(fixture, AABB(0, 0, 0, 1, 0, 1)),
                nan_offset[3] = {NAN, 0, 0};
    const vc_room mixed_parts[] = {{.name = "west"}, {.name = "east"}};
    uint32_t portal_index = 0;
    ASSERT_FAILS(VC_ERROR_UNKNOWN, "did you mean \"east\"", vc_room_remove(stage, "eats", &error));
    ASSERT_FAILS(VC_ERROR_UNKNOWN, "did you mean \"arch\"",
                 vc_portal_find(stage, "arc", &portal_index, &error));
    ASSERT_FAILS(VC_ERROR_UNKNOWN, "region \"vault\"",
                 vc_region_move(stage, "vault", north_offset, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "no portal 1", vc_portal_remove(stage, 1, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "one name", vc_room_set(stage, mixed_parts, 2, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "already",
                 vc_group_add(stage, &(vc_group){.name = "bedroom"}, &error));
    ASSERT_FAILS(VC_ERROR_BOUNDS, "room \"east\"", vc_room_move(stage, "east", nan_offset, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "portal \"arch\": point 0",
                 vc_portal_move(stage, 0, nan_offset, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "room 2: name is NULL", vc_room_add(stage, &(vc_room){}, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "no room",
                 vc_room_add(stage, &(vc_room){.name = VC_OUTSIDE}, &error));
    ASSERT_FAILS(VC_ERROR_LIMIT, "maximum 16384",
                 vc_room_add(stage, &(vc_room){"dome", .points = rectangle, .point_count = 1 << 20},
                             &error));
    ASSERT_FAILS(VC_ERROR_UNKNOWN, "portal 1: unknown room \"attic\"",
                 vc_portal_add(stage, &(vc_portal){{"west", "attic"}, rectangle, .point_count = 4},
                               nullptr, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "minimum 3",
                 vc_portal_add(stage, &(vc_portal){{"west", "east"}, rectangle, .point_count = 2},
                               nullptr, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "walls",
                 vc_group_add(stage, &(vc_group){"cell", .walls = 64}, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "negative",
                 vc_group_add(stage, &(vc_group){"cell", .distance = -1}, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "but opening_count is 2",
                 vc_region_add(stage, &(vc_region){"vault", .opening_count = 2}, &error));
    EXPECT_VISIBILITY(fixture, "bed", "chest");
    destroy_fixture(fixture);
}

typedef struct diagnostics_log {
    char warnings[2048], infos[512];
} diagnostics_log;

static void log_diagnostic(void *user, const vc_doubt *doubt) {
    diagnostics_log *log = user;
    if (doubt->level == VC_LOG_WARNING)
        vci_append_format(log->warnings, sizeof log->warnings, "%s\n", doubt->text);
    else vci_append_format(log->infos, sizeof log->infos, "%s\n", doubt->text);
}

static diagnostics_log collect_diagnostics(const transformed_fixture *fixture) {
    diagnostics_log log = {};
    ASSERT_OK(vc_stage_doubt_rooms(fixture->stages[0], log_diagnostic, &log, &error));
    return log;
}

TEST(edit_changes_nothing_when_allocation_fails) {
    transformed_fixture *fixture = create_two_room_house("portal");
    const vc_rooms *rooms = vc_stage_data(fixture->stages[0], VC_DATA_ROOMS);
    test_heap heap = {};
    vc_stage *stage = nullptr;
    ASSERT_OK(vc_stage_create(
        &(vc_stage_desc){.chain = "portal", .allocator = test_make_allocator(&heap)}, &stage,
        &error));
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_ROOMS, rooms, &error));
    ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = AABB(9, 11, 0, 1, 0, 1)}, nullptr,
                            &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    for (int call = 0; call < 3; call++) {
        vc_status status = VC_ERROR_MEMORY;
        for (size_t failure_index = 1; status == VC_ERROR_MEMORY; failure_index++) {
            const vc_rooms *current_rooms = vc_stage_data(stage, VC_DATA_ROOMS);
            ck_assert_float_eq(current_rooms->rooms[1].box.min[2], call ? north_offset[2] : 0);
            heap.fail_at = heap.requests + failure_index;
            status = call == 0   ? vc_room_move(stage, "east", north_offset, nullptr)
                     : call == 1 ? vc_stage_commit(stage, nullptr)
                                 : vc_stage_doubt_rooms(stage, log_diagnostic, &(diagnostics_log){},
                                                        nullptr);
            // If an incremental update fails, the commit recreates the scheme, and may still
            // succeed.
            ck_assert(failure_index > 1 || call == 1 || status == VC_ERROR_MEMORY);
        }
        ck_assert_int_eq(status, VC_OK);
    }
    vc_stage_destroy(stage);
    ck_assert_uint_eq(heap.bytes, 0);
    destroy_fixture(fixture);
}

TEST_EACH(diagnostics_have_no_warning_for_valid_rooms, TRANSFORM_COUNT) {
    transformed_fixture *fixture = create_fixture(_i, "portal");
    add_room(fixture, "west", AABB(0, 10, 0, 3, 0, 10));
    add_room(fixture, "east", AABB(10, 20, 0, 3, 0, 10));
    add_room(fixture, "loft", AABB(0, 20, 3.25, 6, 0, 10));
    add_room(fixture, "booth", AABB(2, 4, 0, 2, 2, 4));
    add_doorway(fixture, "west", "east", AABB(10, 10, 0, 3, 0, 10), nullptr);
    add_doorway(fixture, "loft", "east", AABB(12, 14, 3.1, 3.1, 2, 4), nullptr);
    add_doorway(fixture, "booth", "west", AABB(4, 4, 0, 2, 2, 3), nullptr);
    add_doorway(fixture, "east", VC_OUTSIDE, AABB(20.1, 20.1, 0, 2, 2, 3), nullptr);
    diagnostics_log log = collect_diagnostics(fixture);
    ck_assert_str_eq(log.warnings, "");
    ck_assert(strstr(log.infos, "portal 1 (loft to east) spans the widest gap"));
    ck_assert(strstr(log.infos, "room \"booth\" is carved out of room \"west\""));
    destroy_fixture(fixture);
}

TEST(diagnostics_name_each_faulty_item) {
    static const char *const expected[] = {
        "room \"east\" overlaps room \"annex\" by 0.5\n",
        "room \"annex\" has no way in: it has no portal\n",
        "room \"booth\" has no way in: its portals all lead out\n",
        "and the 1 joined to it have no way in from the other rooms\n",
        "portal 1 (east to west) doubles portal 0\n",
        "portal 2 (west to east) lies 0.25 off the border between its rooms\n",
        "portal 3 (west to east) is nowhere on the border between its rooms\n",
        "portal 4 (west to west) leads back into its own room",
        "portal 5 (isle to islet) spans a gap of 3,",
        "portal 7 (west to east) is not flat",
        "portal 8 (west to east) has no area",
        "group \"cell\" has no way in",
        "group \"cell\" sticks out of its inside box",
        "region \"vault\" has no way in",
        "opening 0 of region \"wing\" lies 2 off the region's surface\n"};
    const dvec3 nonplanar_points[] = {{10, 0, 8}, {10, 0, 9}, {10.2, 2, 9}, {10, 2, 8}};
    const dvec3 collinear_points[] = {{10, 0, 3}, {10, 1, 3}, {10, 2, 3}};
    transformed_fixture *fixture = create_two_room_house("portal");
    add_room(fixture, "annex", AABB(19.5, 25, 0, 3, 0, 10));
    add_room(fixture, "booth", AABB(-2, 0, 0, 3, 0, 10));
    add_room(fixture, "isle", AABB(50, 60, 0, 3, 0, 10));
    add_room(fixture, "islet", AABB(63, 70, 0, 3, 0, 10));
    add_doorway(fixture, "east", "west", AABB(10, 10, 0, 2, 4.5, 5.5), nullptr);
    add_doorway(fixture, "west", "east", AABB(10.25, 10.25, 0, 2, 1, 2), nullptr);
    add_doorway(fixture, "west", "east", AABB(10, 10, 7, 9, 1, 2), nullptr);
    add_doorway(fixture, "west", "west", AABB(5, 5, 0, 2, 1, 2), nullptr);
    add_doorway(fixture, "isle", "islet", AABB(61, 61, 0, 2, 1, 2), nullptr);
    add_portal(fixture, (vc_portal){{"booth", "west"},
                                    transform_quad(fixture, AABB(0, 0, 0, 2, 1, 2)),
                                    4,
                                    .one_way = true});
    add_portal(fixture, (vc_portal){{"west", "east"},
                                    transform_points(fixture, nonplanar_points, 4),
                                    .point_count = 4});
    add_portal(fixture, (vc_portal){{"west", "east"},
                                    transform_points(fixture, collinear_points, 3),
                                    .point_count = 3});
    add_group(fixture, (vc_group){"cell", AABB(0, 2, 0, 2, 0, 2), 63, .has_inside = true});
    add_region(fixture, "vault", AABB(0, 2, 0, 2, 0, 2), nullptr, 0);
    add_region(fixture, "wing", AABB(0, 8, 0, 3, 0, 6),
               &(vc_opening){transform_quad(fixture, AABB(10, 10, 0, 2, 1, 2)), 4, nullptr}, 1);
    diagnostics_log log = collect_diagnostics(fixture);
    size_t line_count = 0;
    for (const char *character = log.warnings; *character; character++)
        line_count += *character == '\n';
    for (size_t i = 0; i < countof(expected); i++)
        EXPECT(strstr(log.warnings, expected[i]), "no \"%s\" in:\n%s", expected[i], log.warnings);
    EXPECT(line_count == countof(expected), "%s", log.warnings);
    destroy_fixture(fixture);
}

static float make_extreme_float(uint64_t *seed) {
    static const float values[] = {0, 0, 1, 1, 2, 1e-40F, 1e-20F, 1e20F, FLT_MAX};
    float value = values[rng_below(seed, countof(values))];
    return rng_below(seed, 2) ? value : -value;
}

static vc_box make_extreme_box(uint64_t *seed, float points[20][3]) {
    vc_box box = aabb_make_empty();
    for (int i = 0; i < 60; i++) points[i / 3][i % 3] = make_extreme_float(seed);
    aabb_expand_to_points(&box, (float *)points, 2);
    return box;
}

TEST(schemes_keep_entity_at_eye_with_degenerate_shapes) {
    uint64_t seed = 1;
    for (int iteration = 0; iteration < 60; iteration++) {
        transformed_fixture *fixture = create_fixture(0, "portal,visgroup,absportal");
        float points[20][3];
        for (int i = 0; i < 6; i++) {
            const char name[] = {(char)('a' + i / 2), 0};
            uint32_t count = 4 + rng_below(&seed, i % 3 ? 2 : 17);
            vc_room room = {name, make_extreme_box(&seed, points), points[0], i % 2 ? count : 0};
            ON_BOTH_STAGES(fixture, vc_room_add(stage, &room, &error));
            set_entity(fixture, name, make_extreme_box(&seed, points));
            add_portal(fixture,
                       (vc_portal){{name, i % 3 ? "a" : VC_OUTSIDE}, points[0], count - 1});
            if (i % 2) continue;
            add_group(fixture, (vc_group){name, room.box, .walls = rng_below(&seed, 64)});
            add_region(fixture, name, room.box, &(vc_opening){points[0], count}, 1);
        }
        collect_diagnostics(fixture);
        for (int i = 0; i < 6; i++) {
            dvec3 eye = {i % 3, i % 2, 1};
            set_cube(fixture, "fog", eye);
            if (i < 2) set_point_light(fixture, eye, 9);
            else if (i < 4) look_at(fixture, eye, VEC3(5, 1, 3));
            else set_orthographic_camera(fixture, eye, VEC3(1, i - 4, 0), 2);
            EXPECT_VISIBILITY(fixture, "fog", "");
        }
        count_drawn_polygons(fixture, VC_INK_FRUSTUM);
        destroy_fixture(fixture);
    }
}

TEST(explanation_is_current_after_doors_edits_and_other_queries) {
    transformed_fixture *fixture = create_two_room_house("portal");
    for (int iteration = 0; iteration < 40; iteration++) {
        const vc_observer camera = fixture->observer;
        expect_explanation(fixture, "bed", "seen through");
        set_point_light(fixture, VEC3(19, 1, 5), 1);
        run_query(fixture, 0);
        fixture->observer = camera;
        expect_explanation(fixture, "bed", "seen through");
        set_door_open(fixture, "oak", false);
        expect_explanation(fixture, "bed", "culled by portal: no open portal");
        set_door_open(fixture, "oak", true);
        expect_explanation(fixture, "chest", "culled by portal: it is beside");
        set_cube(fixture, "chest", VEC3(11, 1, 5));
        expect_explanation(fixture, "chest", "visible");
        set_cube(fixture, "chest", VEC3(11, 1, 0.6));
    }
    destroy_fixture(fixture);
}
