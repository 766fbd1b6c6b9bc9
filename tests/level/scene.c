// Tests of mesh scenes, and of the rooms, portals, groups and doors that an artist marks in them.
#include "common/base/message.h"
#include "common/geometry/vector.h"
#include "tests/level/support.h"

#include <locale.h>

static vc_level *load_scene(const char *roots, const char *nodes) {
    return load_level(write_gltf("scene.gltf", roots, nodes, ""), nullptr);
}

TEST(mesh_node_becomes_entity_with_its_name) {
    vc_level *level =
        load_scene("0, 2", "{'name': 'shelf', 'translation': [5, 0, 0], 'children': [1]},"
                           "{'name': 'Jar.001', 'mesh': 0, 'translation': [0, 2, 0]},"
                           "{'name': 'Jar', 'mesh': 0}");
    const vc_level_entity *jars = level->entities;
    ck_assert(level->entity_count == 2 && level->up == VC_AXIS_Y && level->source_count == 2);
    ck_assert_str_eq(level->chain, "octree");
    ck_assert_str_eq(jars[0].name, "Jar.001");
    EXPECT_BOX_EQ(jars[0].bounds, {-1, -1, -1}, {1, 1, 1});
    ck_assert(jars[0].transform[12] == 5 && jars[0].transform[13] == 2 && !jars[1].transform);
    ck_assert(jars[0].triangle_count == 12 && jars[0].triangles == jars[1].triangles);
    vc_level_destroy(level);
}

static const struct {
    const char *node;
    uint32_t flags;
} flag_cases[] = {
    {"{'mesh': 0}", VC_ENTITY_OCCLUDER},
    {"{'mesh': 2}", 0},
    {"{'mesh': 3}", VC_ENTITY_OCCLUDER},
    {"{'mesh': 4}", VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED},
    {"{'mesh': 2, 'name': 'frost-Occluder.002'}", VC_ENTITY_OCCLUDER},
    {"{'mesh': 2, 'extras': {'viscell': 'occluder'}}", VC_ENTITY_OCCLUDER},
    {"{'mesh': 2, 'extras': {'Occluder': 1}}", VC_ENTITY_OCCLUDER},
    {"{'mesh': 0, 'extras': {'viscell_occluder': false}}", 0},
    {"{'mesh': 0, 'extras': {'occluder': '0'}}", 0},
    {"{'mesh': 0, 'extras': {'occluder': 'No'}}", 0},
    {"{'mesh': 0, 'extras': {'movable': true}}", 0},
    {"{'mesh': 0, 'extras': {'movable': '1'}}", 0},
    {"{'mesh': 0, 'extras': {'movable': 'yes'}}", 0},
    {"{'mesh': 0, 'extras': {'door': '0'}}", 0},
    {"{'mesh': 0, 'extras': {'hidden': true}}", VC_ENTITY_HIDDEN},
    {"{'mesh': 0, 'extras': {'room': 'kitchen', 'group': 7}}", VC_ENTITY_OCCLUDER},
    {"{'mesh': 0, 'name': 'gate-door'}", 0},
    {"{'name': 'gate-door', 'children': [1]}, {'mesh': 0}", 0},
    {"{'mesh': 0, 'name': 'bedroom'}", VC_ENTITY_OCCLUDER},
};

TEST_EACH(node_occludes_only_when_opaque_and_static, countof(flag_cases)) {
    vc_level *level = load_scene("0", flag_cases[_i].node);
    ck_assert_uint_eq(level->entities[0].flags, flag_cases[_i].flags);
    ck_assert(level->data_count == 0);
    vc_level_destroy(level);
}

TEST(two_sided_triangles_are_duplicated_when_mesh_is_mixed) {
    vc_level *level = load_scene("0", "{'mesh': 5}");
    const vc_level_entity *entity = level->entities;
    ck_assert(entity->flags == VC_ENTITY_OCCLUDER && entity->triangle_count == 16);
    for (int k = 0; k < 3; k++) ck_assert(entity->triangles[18 + k] == entity->triangles[6 + k]);
    vc_level_destroy(level);
}

TEST(node_is_movable_when_ancestor_is_animated) {
    vc_level *level =
        load_level(write_gltf("scene.gltf", "0", "{'name': 'lift', 'children': [1]}, {'mesh': 0}",
                              "'animations': [{'samplers': [{'input': 2, 'output': 3}],"
                              "'channels': [{'sampler': 0, 'target':"
                              "{'node': 0, 'path': 'translation'}}]}],"),
                   nullptr);
    ck_assert(level->entities[0].movable && level->entities[0].flags == 0);
    vc_level_destroy(level);
}

// Writes two rooms of 10 by 4 by 10, centered at x = -5 and x = `east`, with a doorway at x =
// `portal`.
static const char *write_house(double east, double portal, const char *rotation) {
    char nodes[2048];
    snprintf(nodes, sizeof nodes,
             "{'name': 'house', 'children': [1, 3, 5, 6], 'rotation': [%s]},"
             "{'name': 'West-ROOM', 'children': [2]},"
             "{'name': 'walls', 'mesh': 0, 'translation': [-5, 0, 0], 'scale': [5, 2, 5]},"
             "{'name': 'east.001', 'extras': {'room': true}, 'children': [4]},"
             "{'name': 'e-bound.001', 'mesh': 0, 'translation': [%g, 0, 0], 'scale': [5, 2, 5]},"
             "{'name': 'way-portal', 'mesh': 1, 'translation': [%g, 0, 0], 'scale': [1, 1, 0.5]},"
             "{'name': 'front-door.003', 'mesh': 0, 'scale': [0.05, 1, 0.5],"
             "'translation': [%g, 0, 0]}",
             rotation, east, portal, portal);
    return write_gltf("house.gltf", "0", nodes, "");
}

static const double house_cases[][2] = {{5, 0},     {5.4, 0},     {5.4, 0.2},
                                        {5.4, 0.4}, {4.7, -0.15}, {5, 0.1}};

TEST_EACH(portal_finds_rooms_and_door_despite_gaps_and_overlaps, 2 * countof(house_cases)) {
    const char *rotation = _i % 2 ? "0.2, 0.4, 0.4, 0.8" : "0, 0, 0, 1";
    vc_level *level =
        load_level(write_house(house_cases[_i / 2][0], house_cases[_i / 2][1], rotation), nullptr);
    const vc_rooms *rooms = vc_level_find(level, VC_DATA_ROOMS);
    ck_assert(rooms->room_count == 2 && rooms->portal_count == 1 &&
              rooms->portals->point_count == 4);
    ck_assert_str_eq(rooms->portals->rooms[0], "east");
    ck_assert_str_eq(rooms->portals->rooms[1], "West");
    ck_assert_pstr_eq(rooms->portals->door, "front");
    ck_assert_pstr_eq(rooms->portals->name, "way");
    ck_assert_str_eq(level->chain, "portal");
    ck_assert(level->entities[1].flags == VC_ENTITY_HIDDEN &&
              level->entities[2].flags == VC_ENTITY_HIDDEN);
    vc_stage_destroy(build_stage(level, ""));
    vc_level_destroy(level);
}

#define HUT "{'name': 'hut-room', 'mesh': 0, 'scale': [3, 3, 3]},"
#define HUT_PORTAL "{'name': 'way-portal', 'mesh': 1, 'translation': [3, 0, 0]"

static const struct {
    const char *nodes, *room, *door;
} portal_cases[] = {
    {HUT HUT_PORTAL "}, {}", VC_OUTSIDE, nullptr},
    {HUT HUT_PORTAL "}, {'name': 'yard-room', 'mesh': 0, 'scale': [20, 20, 20]}", "yard", nullptr},
    {HUT HUT_PORTAL "}, {'name': 'hut-room.001', 'mesh': 0, 'translation': [4, 0, 0]}", "hut.001",
     nullptr},
    {HUT HUT_PORTAL ", 'extras': {'rooms': ['far', 'HUT']}},"
                    "{'name': 'far-room', 'mesh': 0, 'translation': [50, 0, 0]}",
     "far", nullptr},
    {HUT HUT_PORTAL "}, {'name': 'flap-door', 'mesh': 1, 'translation': [3, 0, 1.9]}", VC_OUTSIDE,
     nullptr},
    {HUT HUT_PORTAL "}, {'name': 'twin-door', 'translation': [3, 0, 0], 'children': [3, 4]},"
                    "{'mesh': 1, 'translation': [0, 0, 1]}, {'mesh': 1, 'translation': [0, 0, -1]}",
     VC_OUTSIDE, "twin"},
    {HUT HUT_PORTAL ", 'extras': {'door': 'gate'}}, {'mesh': 0, 'extras': {'door': 'gate'}}",
     VC_OUTSIDE, "gate"},
};

TEST_EACH(portal_joins_rooms_by_position_or_name, countof(portal_cases)) {
    vc_level *level = load_scene("0, 1, 2", portal_cases[_i].nodes);
    const vc_portal *portal = ((const vc_rooms *)vc_level_find(level, VC_DATA_ROOMS))->portals;
    ck_assert_str_eq(portal->rooms[0], portal_cases[_i].room);
    ck_assert_str_eq(portal->rooms[1], "hut");
    ck_assert_pstr_eq(portal->door, portal_cases[_i].door);
    ck_assert_msg(level->entities[0].flags == 0, "a room's own mesh may be only a volume");
    vc_level_destroy(level);
}

static void count_unused_door_warnings(void *count, vc_log_level level, const char *message) {
    *(int *)count += level == VC_LOG_WARNING && strstr(message, "-door\": the door shuts nothing");
}

TEST_EACH(door_gets_warning_when_it_shuts_nothing, countof(portal_cases)) {
    int count = 0;
    vc_level_desc desc = {write_gltf("scene.gltf", "0, 1, 2", portal_cases[_i].nodes, ""),
                          .logger = {count_unused_door_warnings, &count}};
    vc_level *level = nullptr;
    ASSERT_OK(vc_level_load(&desc, &level, &error));
    ck_assert_int_eq(count, strstr(portal_cases[_i].nodes, "flap-door") != nullptr);
    vc_level_destroy(level);
}

static uint32_t query_from_west(vc_stage *stage) {
    vc_observer observer;
    ASSERT_OK(vc_observer_look(&observer, &(vc_look){{-4, 0, 0}, .target = {5, 0, 0}}, &error));
    return get_visible_mask(stage, &observer);
}

TEST(marked_rooms_and_door_cull_entities) {
    enum { NEAR = 1, AHEAD = 2, ASIDE = 4, PANEL = 8 };
    vc_level *level =
        load_scene("0, 1, 2, 3, 4, 6, 8",
                   "{'mesh': 1, 'translation': [-1, 0, 0]}, {'mesh': 1, 'translation': [8, 0, 0]},"
                   "{'mesh': 1, 'translation': [1, 0, 3.5]}, {'name': 'front-door', 'mesh': 4},"
                   "{'name': 'west-room', 'children': [5]},"
                   "{'name': '-bound', 'mesh': 0, 'translation': [-5, 0, 0], 'scale': [5, 2, 5]},"
                   "{'name': 'east-room', 'children': [7]},"
                   "{'name': '-bound', 'mesh': 0, 'translation': [5, 0, 0], 'scale': [5, 2, 5]},"
                   "{'name': '-portal', 'mesh': 1}");
    vc_stage *stage = build_stage(level, "octree");
    ck_assert_uint_eq(query_from_west(stage), NEAR | AHEAD | ASIDE | PANEL);
    ASSERT_OK(vc_stage_set_chain(stage, level->chain, &error));
    ck_assert_uint_eq(query_from_west(stage), NEAR | AHEAD | PANEL);
    ASSERT_OK(vc_door_set_named(stage, "front", false, &error));
    ck_assert_uint_eq(query_from_west(stage), NEAR | PANEL);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

TEST(group_contains_children_and_reads_properties) {
    vc_level *level =
        load_scene("0", "{'name': 'class-room', 'mesh': 0, 'scale': [2, 2, 2], 'children': [1]},"
                        "{'name': 'desks-group', 'children': [2, 3], 'extras':"
                        "{'walls': '-x, +Y', 'doors': 'front-door', 'distance': 30.5}},"
                        "{'mesh': 0, 'scale': [0.5, 0.5, 0.5]},"
                        "{'name': 'front-door', 'mesh': 1, 'translation': [1, 0, 0]}");
    const vc_group *group = ((const vc_groups *)vc_level_find(level, VC_DATA_GROUPS))->groups;
    ck_assert(group->walls == (VC_FACE_MIN_X | VC_FACE_MAX_Y) && group->distance == 30.5F);
    ck_assert(group->box.max[0] >= 1 && group->box.max[0] < 1.001 && group->inside.max[0] == 2);
    ck_assert_str_eq(group->doors[0], "front");
    ck_assert_str_eq(level->chain, "visgroup");
    vc_level_destroy(level);
}

// The list is a string or an array. A group that lost a door would be culled while that door is
// open.
TEST_EACH(group_keeps_every_door_when_list_is_long, 2) {
    constexpr uint32_t DOOR_COUNT = 140;
    char roots[1024] = "0", nodes[8192] = "{'name': 'desks-group', 'mesh': 0, 'extras': {'doors': ";
    const bool is_array = _i == 1;
    vci_append_format(nodes, sizeof nodes, "%s'gate000", is_array ? "[" : "");
    for (uint32_t i = 1; i < DOOR_COUNT; i++)
        vci_append_format(nodes, sizeof nodes, "%sgate%03u", is_array ? "','" : ",", i);
    vci_append_format(nodes, sizeof nodes, "'%s}}", is_array ? "]" : "");
    for (uint32_t i = 0; i < DOOR_COUNT; i++) {
        vci_append_format(roots, sizeof roots, ",%u", i + 1);
        vci_append_format(nodes, sizeof nodes, ",{'name': 'gate%03u-door', 'mesh': 1}", i);
    }
    vc_level *level = load_scene(roots, nodes);
    const vc_group *group = ((const vc_groups *)vc_level_find(level, VC_DATA_GROUPS))->groups;
    ck_assert_uint_eq(group->door_count, DOOR_COUNT);
    ck_assert_str_eq(group->doors[DOOR_COUNT - 1], "gate139");
    vc_level_destroy(level);
}

TEST(scene_labels_stay_distinct_when_long_names_differ_only_at_the_end) {
    char prefix[1101] = {}, nodes[8192];
    memset(prefix, 'x', sizeof prefix - 1);
    snprintf(nodes, sizeof nodes,
             "{'name': '%sa-room', 'mesh': 0},"
             "{'name': '%sb-room', 'mesh': 0, 'translation': [2, 0, 0]},"
             "{'name': 'p-portal', 'mesh': 1, 'translation': [1, 0, 0],"
             " 'extras': {'rooms': '%sB, %sa', 'door': '%sc'}},"
             "{'mesh': 1, 'translation': [1, 0, 0], 'extras': {'door': '%sc'}}",
             prefix, prefix, prefix, prefix, prefix, prefix);
    vc_level *level = load_scene("0, 1, 2, 3", nodes);
    const vc_portal *portal = ((const vc_rooms *)vc_level_find(level, VC_DATA_ROOMS))->portals;
    const char *const labels[] = {portal->rooms[1], portal->rooms[0], portal->door};
    for (size_t i = 0; i < countof(labels); i++) {
        ck_assert_uint_eq(strlen(labels[i]), sizeof prefix);
        ck_assert_int_eq(labels[i][sizeof prefix - 1], "abc"[i]);
    }
    vc_level_destroy(level);
}

// Compiles a Turkish locale, in which "I" is not the upper case of "i", and makes it the process's.
static void set_turkish_locale() {
    char command[1024];
    snprintf(command, sizeof command, "localedef -i tr_TR -f ISO-8859-9 '%s'",
             test_get_temp_path("tr_test"));
    ck_assert_int_eq(system(command), 0); // NOLINT(cert-env33-c, bugprone-command-processor)
    setenv("LOCPATH", test_get_temp_path(""), 1);
    ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "tr_test"));
    unsetenv("LOCPATH");
}

TEST(scene_keys_and_names_ignore_case_when_locale_is_turkish) {
    set_turkish_locale();
    vc_level *level = load_scene(
        "0, 1, 2, 3", "{'mesh': 0, 'extras': {'VISCELL_OCCLUDER': false, 'ALWAYS_VISIBLE': true}},"
                      "{'name': 'kitchen-room', 'mesh': 0, 'scale': [3, 3, 3]},"
                      "{'name': 'way-portal', 'mesh': 1, 'extras': {'rooms': 'KITCHEN, OUTSIDE'}},"
                      "{'mesh': 0, 'extras': {'viscell_HIDDEN': true}}");
    setlocale(LC_CTYPE, "C");
    ck_assert_uint_eq(level->entities[0].flags, VC_ENTITY_ALWAYS_VISIBLE);
    ck_assert_uint_eq(level->entities[3].flags, VC_ENTITY_HIDDEN);
    const vc_portal *portal = ((const vc_rooms *)vc_level_find(level, VC_DATA_ROOMS))->portals;
    ck_assert_str_eq(portal->rooms[0], "kitchen");
    ck_assert_str_eq(portal->rooms[1], VC_OUTSIDE);
    vc_level_destroy(level);
}

static const struct {
    const char *nodes;
    vc_status status;
    const char *message;
} error_cases[] = {
    {HUT "{'name': 'way-portal', 'mesh': 1, 'translation': [30, 0, 0]}", VC_ERROR_DATA,
     "node \"way-portal\": the portal touches no room; move it"},
    {HUT "{'name': 'way-portal', 'mesh': 1}", VC_ERROR_DATA, "\"hut\" on both sides"},
    {HUT "{'name': 'way-portal', 'mesh': 0}", VC_ERROR_DATA, "is not flat"},
    {HUT "{'name': 'way-portal', 'mesh': 1, 'scale': [1, 0, 1]}", VC_ERROR_DATA, "has no area"},
    {HUT "{'name': 'way-portal'}", VC_ERROR_DATA, "make it a mesh"},
    {HUT HUT_PORTAL ", 'extras': {'rooms': 'hat, outside'}}", VC_ERROR_UNKNOWN,
     "did you mean \"hut\""},
    {HUT "{'name': 'a-bound', 'mesh': 0}", VC_ERROR_DATA, "node \"a-bound\": it bounds nothing"},
    {HUT "{'name': 'a-room'}", VC_ERROR_DATA, "node \"a-room\": the room encloses no space"},
    {HUT "{'name': 'Outside-room', 'mesh': 0}", VC_ERROR_DATA, "rename"},
    {HUT "{'name': 'a-group'}", VC_ERROR_DATA, "the group is empty"},
    {HUT "{'name': 'a-group', 'mesh': 0, 'extras': {'walls': 'up'}}", VC_ERROR_UNKNOWN, "\"up\""},
    {HUT "{'name': 'a', 'extras': {'viscell': 'rom'}}", VC_ERROR_UNKNOWN, "did you mean \"room\""},
    {HUT "{'name': 'a', 'extras': {'viscell_oneway': 1}}", VC_ERROR_UNKNOWN,
     "did you mean \"one_way\""},
    {"{'children': [1]}, {'children': [0]}", VC_ERROR_LIMIT, "cycle"},
    {"{'children': [2]}, {'children': [2]}, {}", VC_ERROR_DATA, "another parent"},
    {"{}, {}", VC_ERROR_DATA, "no meshes"},
};

TEST_EACH(scene_error_names_node_and_remedy, countof(error_cases)) {
    const char *path = write_gltf("scene.gltf", "0, 1", error_cases[_i].nodes, "");
    ASSERT_FAILS(error_cases[_i].status, error_cases[_i].message,
                 try_load_level(path, nullptr, &error));
}

TEST(fbx_is_refused_when_nested_too_deeply) {
    char file[2048] = "";
    for (size_t i = 0; i < 100; i++) vci_append_format(file, sizeof file, "a:{");
    ASSERT_FAILS(VC_ERROR_LIMIT, "deeper than",
                 try_load_level(write_text("deep.fbx", file), nullptr, &error));
    memset(file, 0, sizeof file);
    snprintf(file, sizeof file, "Kaydara FBX Binary");
    for (size_t at = 27; at < sizeof file - 13; at += 13)
        memcpy(file + at, &(uint32_t){sizeof file}, 4);
    ASSERT_FAILS(
        VC_ERROR_LIMIT, "deeper than",
        try_load_level(test_write_temp_file("deep.fbx", file, sizeof file), nullptr, &error));
    file[31] = 1; // The first record gains an array of doubles, whose count follows.
    memset(file + 40, 'd', 5);
    ASSERT_FAILS(
        VC_ERROR_LIMIT, "array claims",
        try_load_level(test_write_temp_file("huge.fbx", file, sizeof file), nullptr, &error));
}

TEST(room_hull_contains_all_points_when_simplified) {
    constexpr int POINT_COUNT = 3'000;
    static dvec3 points[POINT_COUNT];
    FILE *file = fopen(test_get_temp_path("dome.obj"), "w");
    fputs("o dome-room\n", file);
    uint64_t seed = 1;
    for (int i = 0; i < POINT_COUNT; i++) {
        float p[3];
        for (int k = 0; k < 3; k++) p[k] = rng_between(&seed, -1, 1);
        points[i] = dvec3_normalize(dvec3_load_floats(p));
        fprintf(file, "v %f %f %f\n%s", points[i].x, points[i].y, points[i].z,
                i % 3 == 2 ? "f -1 -2 -3\n" : "");
    }
    fclose(file);
    vc_level *level = load_level(test_get_temp_path("dome.obj"), nullptr);
    const vc_room *room = ((const vc_rooms *)vc_level_find(level, VC_DATA_ROOMS))->rooms;
    ck_assert(room->point_count <= 256 && room->box.max[0] < 1.05);
    for (int i = 0; i < POINT_COUNT; i++) {
        double max_distance = 0;
        for (size_t k = 0; k < room->point_count; k++)
            max_distance =
                fmax(max_distance, dvec3_dot(points[i], dvec3_load_floats(room->points + 3 * k)));
        EXPECT(max_distance > 1 - 1e-5, "point %d is outside the room", i);
    }
    vc_level_destroy(level);
}

TEST(obj_material_occludes_only_when_defined_and_opaque) {
    write_text("room.mtl", "\xEF\xBB\xBFnewmtl red brick \r\nKd 1 0 0\r\nnewmtl pane\r\nd 0.4\r\n");
    vc_level *level =
        load_level(write_text("room.obj", "\xEF\xBB\xBFv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
                                          "mtllib room.mtl\n"
                                          "o wall\nusemtl red brick\nf 1 2 3 4\n"
                                          "o window\nusemtl pane\nf 1 2 3\n"
                                          "o lost\nusemtl lost\nf 1 2 3\n"),
                   nullptr);
    const vc_level_entity *entities = level->entities;
    ck_assert(level->entity_count == 3 && entities[0].triangle_count == 2 &&
              entities[0].color[0] == 1);
    ck_assert(entities[0].flags == VC_ENTITY_OCCLUDER && !entities[1].flags && !entities[2].flags);
    vc_level_destroy(level);
}

#define FACE "f 1 2 3\n"

TEST(obj_material_is_transparent_wherever_mtllib_appears) {
    write_text("a.mtl", "  newmtl pane\nd 0.4\n# newmtl lost\nnewmtl wood\n");
    write_text("b.mtl", "newmtl brick\n");
    const char *path = write_text("joined.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\n"
                                                "o window\nusemtl pane\n" FACE "mtllib a.mtl\n"
                                                "o lost\nusemtl lost\n" FACE "mtllib b.mtl\n"
                                                "o wall\nusemtl brick\n" FACE);
    vc_level *level = load_level(path, nullptr);
    const vc_level_entity *entities = level->entities;
    ck_assert(!entities[0].flags && !entities[1].flags && entities[2].flags == VC_ENTITY_OCCLUDER);
    vc_level_destroy(level);
    inject_load_allocation_failures((vc_level_desc){.path = path});
}

TEST_EACH(obj_material_is_transparent_for_any_keyword_case, 5) {
    static const char *const files[] = {"newmtl m\nD 0.4\n", "NewMtl m\nTR 0.6\n",
                                        "newmtl m\ntr 0.6\n", "newmtl m\nmap_Tr holes.png\n",
                                        "newmtl m\nMAP_D holes.png\n"};
    write_text("m.mtl", files[_i]);
    vc_level *level = load_level(
        write_text("pane.obj", "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nusemtl m\n" FACE),
        nullptr);
    ck_assert(level->entity_count == 1 && !level->entities[0].flags);
    vc_level_destroy(level);
}

TEST(obj_vertex_is_read_in_each_number_format) {
    const char *path = write_text("vertices.obj", "v .5 -.5 .25\nv 1 0 0 1 0 0 1\nv 2 4 0 2 # 7\n"
                                                  "v 9 9 9\nv 9 9 9\nv 9 9 9\nf 1 2 3 # top");
    vc_level *level = load_level(path, nullptr);
    EXPECT_BOX_EQ(level->entities[0].bounds, {0.5F, -0.5F, 0}, {1, 2, 0.25F});
    vc_level_destroy(level);
    path = write_text("short.obj", "v 0 0 0\r\n\r\nv 1 0\r\nv 1 1 0\r\nv 0 1 0\r\n" FACE);
    ASSERT_FAILS(VC_ERROR_DATA, "line 3: a vertex needs three",
                 try_load_level(path, nullptr, &error));
}

static const struct {
    const char *text, *entities; // Each one's name and number of triangles.
} obj_cases[] = {
    {"o old desk\r\nf 1 2 3\r\no lamp \r\nf 3 2 1\r\nf 1 2 3\r\n", "old desk 1,lamp 2,"},
    {"o\told desk\rf 1 2 3\ro old chair\rf 1 2 3", "old desk 1,old chair 1,"},
    {"o a\n" FACE "  " FACE "\to b\n\t" FACE, "a 2,b 1,"},
    {"o a\n# from C:\\models\\\n" FACE "f 1 2\\\r\n  3\n", "a 2,"},
    {"o old desk\n" FACE "o old lamp\n" FACE "g shade\n" FACE "o old desk\n" FACE,
     "old desk 1,old lamp 1,shade 1,old desk 1,"},
    {"o a\ng a\n" FACE "o b\ng b\n" FACE "o\n" FACE, "a 1,b 2,"},
    {"o house\ng wall\n" FACE "g roof\n" FACE "o shed\ng roof\n" FACE, "wall 1,roof 1,shed 1,"},
    {"o w-occluder\ng w-occluder_red\n" FACE "g w-occluder_blue\n" FACE "o b\ng c\n" FACE,
     "w-occluder 2,c 1,"},
};

TEST_EACH(obj_object_or_group_becomes_named_entity, countof(obj_cases)) {
    char text[256], actual[256] = "";
    snprintf(text, sizeof text, "v 0 0 0\nv 1 0 0\nv 1 1 0\n%s", obj_cases[_i].text);
    vc_level *level = load_level(write_text("names.obj", text), nullptr);
    for (uint32_t id = 0; id < level->entity_count; id++)
        vci_append_format(actual, sizeof actual, "%s %u,", level->entities[id].name,
                          level->entities[id].triangle_count);
    ck_assert_str_eq(actual, obj_cases[_i].entities);
    vc_level_destroy(level);
}

TEST(level_entity_takes_all_triangles_of_its_mesh_file) {
    write_gltf("pair.gltf", "0, 1",
               "{'mesh': 1}, {'mesh': 1, 'translation': [4, 0, 0], 'scale': [1, -1, 1]}", "");
    const char *path = write_text("level.json", "{'viscell': 1, 'entities':"
                                                "[{'mesh': 'pair.gltf'}, {'mesh': 'pair.gltf'}]}");
    vc_level *level = load_level(path, nullptr);
    const vc_level_entity *entities = level->entities;
    EXPECT_BOX_EQ(entities[1].bounds, {0, -1, -1}, {4, 1, 1});
    ck_assert(entities[1].triangle_count == 4 && entities[1].triangles == entities[0].triangles);
    for (const float *p = entities[0].triangles; p < entities[0].triangles + 36; p += 9)
        EXPECT((p[4] - p[1]) * (p[8] - p[2]) > (p[5] - p[2]) * (p[7] - p[1]), "a front has turned");
    ck_assert(level->source_count == 3);
    vc_level_destroy(level);
    inject_load_allocation_failures((vc_level_desc){.path = path});
}

TEST(scene_load_survives_each_failed_allocation) {
    inject_load_allocation_failures(
        (vc_level_desc){.path = write_house(5, 0, "0.2, 0.4, 0.4, 0.8")});
}
