// Reading level files: their keys, defaults and errors, and the Stages that they build.
#include "tests/level/support.h"

#include <math.h>
#include <sys/resource.h>
#include <viscell/bake.h>

static const char *write_level_file(const char *entities, const char *extra_members) {
    char text[1024];
    snprintf(text, sizeof text, "{'viscell': 1, %s 'entities': [%s]}", extra_members, entities);
    return write_text("level.json", text);
}

TEST(level_file_reads_every_entity_key) {
    vc_level *level = load_level(write_text("all.json", sample_level), nullptr);
    const vc_level_entity *entities = level->entities;
    ck_assert(level->entity_count == 7 && level->up == VC_AXIS_Z);
    ck_assert_str_eq(level->chain, "octree:depth=6");
    ck_assert_str_eq(entities[0].name, "desk");
    EXPECT_BOX_EQ(entities[0].bounds, {1, 1, 0}, {2, 2, 1});
    ck_assert(entities[0].color[1] == 0.5F && entities[0].color[3] == 1 && !entities[0].flags);
    EXPECT_BOX_EQ(entities[1].bounds, {8, 0, 0}, {8, 2, 3});
    ck_assert(entities[1].flags == (VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED));
    ck_assert(entities[2].triangles == entities[1].triangles && entities[2].triangle_count == 1);
    EXPECT_BOX_EQ(entities[2].bounds, {8, 0, 0}, {8, 2, 3});
    ck_assert(entities[2].transform[13] == 3 && entities[2].layers == 6 && entities[2].movable);
    ck_assert_str_eq(entities[3].door, "front");
    ck_assert(entities[5].flags == VC_ENTITY_HIDDEN);
    ck_assert(entities[6].flags == VC_ENTITY_ALWAYS_VISIBLE);
    ck_assert(level->spawn_count == 1 && level->spawns[0].forward[0] == 1);
    vc_level_destroy(level);
}

TEST(level_file_reads_every_authored_data_type) {
    vc_level *level = load_level(write_text("all.json", sample_level), nullptr);
    const vc_rooms *rooms = vc_level_find(level, VC_DATA_ROOMS);
    ck_assert(rooms->room_count == 2 && rooms->rooms[1].point_count == 4);
    ck_assert(rooms->rooms[1].points[9] == 30 && rooms->portals[0].one_way);
    ck_assert_str_eq(rooms->portals[0].rooms[1], "hall");
    const vc_group *group = ((const vc_groups *)vc_level_find(level, VC_DATA_GROUPS))->groups;
    ck_assert(group->walls == (VC_FACE_MIN_X | VC_FACE_MAX_Z) && group->distance == 30);
    ck_assert(group->has_inside && group->inside.max[2] == 3 && group->door_count == 1);
    const vc_regions *regions = vc_level_find(level, VC_DATA_REGIONS);
    ck_assert_str_eq(regions->regions[0].openings[0].door, "front");
    const vc_value *grid = vc_level_find(level, "acme.grid/1");
    ck_assert(grid->type == VC_VALUE_OBJECT && grid->items[0].number == 0.1);
    ck_assert_str_eq(grid->items[1].key, "tags");
    const vc_value *tags = grid->items[1].items;
    ck_assert_str_eq(tags[0].text, "a");
    ck_assert(tags[1].type == VC_VALUE_BOOL && tags[1].number == 1 &&
              tags[2].type == VC_VALUE_NULL);
    vc_level_destroy(level);
}

TEST(level_file_defaults_to_y_up_and_octree) {
    vc_level *level = load_level(write_level_file("", ""), nullptr);
    ck_assert(level->up == VC_AXIS_Y && level->entity_count == 0 && level->data_count == 0);
    ck_assert_str_eq(level->chain, "octree");
    ck_assert(level->chain_is_default);
    vc_level_destroy(level);
    level = load_level(write_level_file("", "'cells': 'octree',"), nullptr);
    ck_assert(!level->chain_is_default);
    vc_level_destroy(level);
}

TEST(level_chain_is_written_and_baked_if_default_is_replaced) {
    vc_level *level = load_level(write_level_file("", ""), nullptr), *baked = nullptr;
    level->chain = "bsp";
    char *text = serialize_level(level);
    EXPECT(strstr(text, "\"cells\":[\"bsp\"]"), "%s", text);
    ASSERT_OK(vc_level_bake(level, nullptr, &baked, &error));
    ck_assert_str_eq(baked->chain, "bsp");
    free(text);
    level->chain = "";
    text = serialize_level(level);
    EXPECT(strstr(text, "\"cells\":[]"), "%s", text);
    free(text);
    vc_level_destroy(baked);
    vc_level_destroy(level);
}

TEST_EACH(bake_replaces_octree_only_if_it_is_the_default, 2) {
    vc_level *level = load_level(write_level_file("", _i ? "'cells': 'octree'," : ""), nullptr),
             *baked = nullptr;
    ASSERT_OK(vc_level_bake(level, nullptr, &baked, &error));
    ck_assert_str_eq(baked->chain, _i ? "octree" : "portal");
    vc_level_destroy(baked);
    vc_level_destroy(level);
}

TEST(door_panel_is_never_an_occluder) {
    vc_level *level = load_level(
        write_level_file("{'triangles': [0,0,0, 1,0,0, 0,1,0], 'occluder': true, 'door': 'd'}", ""),
        nullptr);
    ck_assert(level->entities[0].flags == 0 && level->entities[0].movable);
    vc_stage *stage = build_stage(level, "");
    ASSERT_OK(vc_door_set_named(stage, "d", false, &error));
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

static const char *const EQUIVALENT_FILES[] = {
    "\xEF\xBB\xBF{'viscell':1,\r\n\r\n'entities':[{'triangles':[0,0,0,1,0,0,0,1,0]}]}\r\n",
    "{'Entities': [{'TRIANGLES': [[0,0,0], [1,0,0], [0,1,0]]}], 'viscell': 1.0, 'up': 'Y'}",
    "{'viscell':1,'cells':'octree','rooms':null,'entities':[{'triangles':[0,0,0,1e0,0,0,0,1,0]}]}",
};

TEST_EACH(level_file_ignores_bom_line_endings_and_letter_case, countof(EQUIVALENT_FILES)) {
    const char *cells = strstr(EQUIVALENT_FILES[_i], "cells") ? "'cells': ['octree']," : "";
    vc_level *canonical =
        load_level(write_level_file("{'triangles': [0,0,0, 1,0,0, 0,1,0]}", cells), nullptr);
    vc_level *variant = load_level(write_text("OTHER.JSON", EQUIVALENT_FILES[_i]), nullptr);
    char *expected = serialize_level(canonical), *actual = serialize_level(variant);
    ck_assert_str_eq(expected, actual);
    free(expected), free(actual);
    vc_level_destroy(canonical);
    vc_level_destroy(variant);
}

#define UNIT_BOX "'min': [0,0,0], 'max': [1,1,1]"

static const struct {
    const char *entities, *extra_members;
    vc_status status;
    const char *expected_message;
} INVALID_FILES[] = {
    {"{'name': 'crate', 'min': [1,0,0], 'max': [0,1,1]}", "", VC_ERROR_BOUNDS, "0 \"crate\""},
    {"{" UNIT_BOX "}, {'max': [1e60,1,1], 'name': 'crate'}", "", VC_ERROR_BOUNDS,
     "1 \"crate\": \"max\""},
    {"{'name': 'crate', 'min': [NaN,0,0]}", "", VC_ERROR_DATA, "line 1, column 58, in \"crate\""},
    {"{" UNIT_BOX ", 'ocluder': true}", "", VC_ERROR_UNKNOWN, "did you mean \"occluder\""},
    {"{" UNIT_BOX ", 'occluder': 'yes'}", "", VC_ERROR_DATA, "true or false"},
    {"{" UNIT_BOX ", 'MIN': [0,0,0]}", "", VC_ERROR_DATA, "twice"},
    {"{'min': [0,0,0]}", "", VC_ERROR_DATA, "\"max\" is missing"},
    {"{'min': [0,0], 'max': [1,1,1]}", "", VC_ERROR_DATA, "3 numbers, not 2"},
    {"{" UNIT_BOX "}, 7", "", VC_ERROR_DATA, "entity 1: expected an object"},
    {"{'name': 'ghost'}", "", VC_ERROR_DATA, "no bounds"},
    {"{'triangles': [0,0,0, 1,1,1]}", "", VC_ERROR_DATA, "6 numbers, which is not a multiple of 9"},
    {"{'triangles_of': 0}", "", VC_ERROR_DATA, "not the id of an earlier entity"},
    {"{" UNIT_BOX ", 'layers': 1.5}", "", VC_ERROR_DATA, "expected an integer"},
    {"{" UNIT_BOX ", 'transform': [1,0,0,5, 0,1,0,0, 0,0,1,0, 0,0,0,1]}", "", VC_ERROR_BOUNDS,
     "column-major"},
    {"{'mesh': 'level.json'}", "", VC_ERROR_DATA, "a mesh's name ends in"},
    {"{" UNIT_BOX "},", "", VC_ERROR_DATA, "remove the comma"},
    {"", "// none\n", VC_ERROR_DATA, "JSON has no comments"},
    {"", "'entites': [],", VC_ERROR_UNKNOWN, "did you mean \"entities\""},
    {"", "'up': 'north',", VC_ERROR_UNKNOWN, "none of \"x\", \"y\", \"z\""},
    {"", "'cells': 'octree, c:/evil.so',", VC_ERROR_DATA, "never paths"},
    {"", "'cells': ['c:\\\\evil.dll'],", VC_ERROR_DATA, "never paths"},
    {"", "'cells': ['./evil.so'],", VC_ERROR_DATA, "never paths"},
    {"", "'cells': [{'use': 'octree,/tmp/evil'}],", VC_ERROR_DATA, "never paths"},
    {"", "'cells': [{'use': 'octree', 'a': '1,evil.so'}],", VC_ERROR_DATA, "no comma"},
    {"", "'cells': [{'use': 'octree', 'a,evil': 1}],", VC_ERROR_DATA, "not a valid option name"},
    {"", "'rooms': [{'name': 'a'}],", VC_ERROR_DATA, "room 0 \"a\": give either"},
    {"",
     "'rooms': [{'name': 'hall', " UNIT_BOX "}], 'portals': [{'rooms': ['outside', 'hal'],"
     "'points': [[0,0,0], [0,1,0], [0,0,1]]}],",
     VC_ERROR_UNKNOWN, "did you mean \"hall\""},
    {"", "'groups': [{" UNIT_BOX ", 'walls': ['x']}],", VC_ERROR_UNKNOWN, "group 0: \"walls\""},
    {"", "'data': {'viscell.rooms/1': 0},", VC_ERROR_UNKNOWN, "reserved"},
    {"", "'data': {'viscell.bsp/1': {" UNIT_BOX ", 'clusters': 9, 'pvs': [1]}},", VC_ERROR_DATA,
     "expected 18 numbers for 9 clusters, not 1"},
    {"", "'data': {'viscell.bsp/1': {" UNIT_BOX ", 'parts': [0,0,0, 1,1,1], 'entities': [4, 5]}},",
     VC_ERROR_DATA, "expected 12 numbers for 2 entities, not 6"},
    {"", "'map': 'level.json',", VC_ERROR_DATA, "not a .bsp file"},
    {"", "'map': 'lost.bsp',", VC_ERROR_FILE, "lost.bsp: No such file"},
};

TEST_EACH(level_file_error_names_location_and_cause, countof(INVALID_FILES)) {
    const char *path =
        write_level_file(INVALID_FILES[_i].entities, INVALID_FILES[_i].extra_members);
    ASSERT_FAILS(INVALID_FILES[_i].status, INVALID_FILES[_i].expected_message,
                 try_load_level(path, nullptr, &error));
}

TEST(level_load_rejects_other_formats_and_versions) {
    ASSERT_FAILS(VC_ERROR_DATA, "not a level file",
                 try_load_level(write_text("a.json", "[]"), nullptr, &error));
    ASSERT_FAILS(
        VC_ERROR_UNSUPPORTED, "version 1",
        try_load_level(write_text("a.json", "{'viscell': 2, 'things': 0}"), nullptr, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "UTF-16",
                 try_load_level(test_write_temp_file("a.json", "\xFF\xFE{\0", 4), nullptr, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, ".json, .bsp", try_load_level("a.txt", nullptr, &error));
    write_text("folder.json/a", "");
    ASSERT_FAILS(VC_ERROR_FILE, "a directory",
                 try_load_level(test_get_temp_path("folder.json"), nullptr, &error));
}

TEST(level_file_rejects_deep_nesting) {
    static char text[100000] = "{'viscell': 1, 'entities': [], 'data': {'deep': ";
    char *end = text + strlen(text);
    memset(end, '[', VC_MAX_VALUE_DEPTH + 1);
    memset(end + VC_MAX_VALUE_DEPTH + 1, ']', VC_MAX_VALUE_DEPTH + 1);
    memset(end + 2 * VC_MAX_VALUE_DEPTH + 2, '}', 2);
    ASSERT_FAILS(VC_ERROR_LIMIT, "deeper than",
                 try_load_level(write_text("a.json", text), nullptr, &error));
    memset(end, '[', 90000);
    ASSERT_FAILS(VC_ERROR_LIMIT, "depth",
                 try_load_level(write_text("a.json", text), nullptr, &error));
}

TEST(size_check_rejects_too_many_empty_containers) {
    constexpr size_t TEXT_SIZE = 7 << 20;
    char *text = malloc(TEXT_SIZE);
    for (size_t i = 0; i < TEXT_SIZE; i++) text[i] = "{},[],"[i % 6];
    ASSERT_FAILS(VC_ERROR_LIMIT, "arrays and objects",
                 try_load_level(test_write_temp_file("a.json", text, TEXT_SIZE), nullptr, &error));
    free(text);
}

TEST(size_check_ignores_brackets_in_strings) {
    constexpr size_t TEXT_SIZE = 3 << 20;
    char *text = malloc(TEXT_SIZE + 200);
    char *end = stpcpy(text, "{'viscell': 1, 'entities': [{" UNIT_BOX ", 'name': '\\\\\\'");
    memset(end, '[', TEXT_SIZE);
    memcpy(end + TEXT_SIZE, "'}]}", sizeof "'}]}");
    vc_level *level = load_level(write_text("a.json", text), nullptr);
    ck_assert_uint_eq(strlen(level->entities[0].name), 2 + TEXT_SIZE);
    vc_level_destroy(level);
    free(text);
}

// Sanitizers cannot run with a limit on the address space.
TEST_EACH(size_check_rejects_json_larger_than_memory_limit, !SANITIZED) {
    constexpr size_t TEXT_SIZE = 8 << 20;
    char *text = malloc(TEXT_SIZE);
    for (size_t i = 0; i < TEXT_SIZE; i++) text[i] = "0,"[i % 2];
    struct rlimit original_limit;
    vc_camera_line *line = nullptr;
    vc_error error;
    ck_assert(getrlimit(RLIMIT_AS, &original_limit) == 0);
    setrlimit(RLIMIT_AS, &(struct rlimit){100 << 20, original_limit.rlim_max});
    vc_status status = vc_camera_line_parse(text, TEXT_SIZE, VC_AXIS_Y, nullptr, &line, &error);
    ck_assert(setrlimit(RLIMIT_AS, &original_limit) == 0 && status == VC_ERROR_LIMIT);
    ck_assert_str_eq(error.message,
                     "its JSON takes about 136 MiB to read, and this process can have 100 MiB");
    free(text);
}

TEST(level_file_reads_integer_past_64_bits) {
    const char *path =
        write_level_file("{'min': [0, 0, -3], 'max': [1, 1, 18446744073709551616]}", "");
    vc_level *level = load_level(path, nullptr);
    EXPECT_BOX_EQ(level->entities[0].bounds, {0, 0, -3}, {1, 1, 0x1p64F});
    vc_level_destroy(level);
}

TEST(level_load_reports_missing_data_directory_even_if_unused) {
    const char *path = write_level_file("", "");
    ASSERT_FAILS(VC_ERROR_FILE, "data directory nowhere: No such",
                 try_load_level(path, "nowhere", &error));
    ASSERT_FAILS(VC_ERROR_FILE, "Not a directory", try_load_level(path, path, &error));
}

TEST(level_file_extends_its_map) {
    sample_map map;
    init_sample_map(&map);
    const char *path = write_text("sub/more.json",
                                  "{'viscell': 1, 'map': 'two.bsp', 'entities':"
                                  "[{'name': 'crate', " UNIT_BOX "}], 'groups': [{" UNIT_BOX "}]}");
    test_write_temp_file("sub/two.bsp", &map, sizeof map);
    vc_level *level = load_level(path, nullptr);
    ck_assert(level->entity_count == SAMPLE_SURFACE_COUNT + 1 && level->up == VC_AXIS_Z);
    ck_assert_str_eq(level->entities[SAMPLE_SURFACE_COUNT].name, "crate");
    ck_assert_str_eq(level->chain, "portal");
    ck_assert(vc_level_find(level, VC_DATA_BSP) && vc_level_find(level, VC_DATA_GROUPS));
    ck_assert(level->source_count == 2 && strstr(level->sources[1].path, "sub/two.bsp"));
    vc_level_destroy(level);
    inject_load_allocation_failures((vc_level_desc){.path = path});
}

TEST(level_builder_shares_model_for_shared_triangles) {
    vc_level *level = load_level(write_text("all.json", sample_level), nullptr);
    vc_stage *stage = build_stage(level, "");
    vc_level_destroy(level);
    vc_entity_info infos[3];
    for (uint32_t id = 0; id < 3; id++)
        ASSERT_OK(vc_entity_describe(stage, vc_stage_entity(stage, id), &infos[id], &error));
    ck_assert(!infos[0].model && infos[1].model && infos[1].model == infos[2].model);
    ck_assert(vc_model_describe(infos[1].model)->triangles[8] == 3 && infos[2].layers == 6);
    vc_stage_destroy(stage);
}

TEST(level_builder_shares_model_across_batches) {
    constexpr uint32_t ENTITY_COUNT = 9000;
    constexpr uint32_t MESH_COUNT = 7;
    static const float TRIANGLES[MESH_COUNT][9];
    static vc_level_entity entities[ENTITY_COUNT];
    for (uint32_t id = 0; id < ENTITY_COUNT; id++)
        entities[id] =
            (vc_level_entity){.triangles = TRIANGLES[id % MESH_COUNT], .triangle_count = 1};
    vc_stage *stage =
        build_stage(&(vc_level){.entities = entities, .entity_count = ENTITY_COUNT}, "");
    const vc_model *models[MESH_COUNT];
    for (uint32_t id = 0; id < ENTITY_COUNT; id++) {
        vc_entity_info info;
        ASSERT_OK(vc_entity_describe(stage, vc_stage_entity(stage, id), &info, &error));
        if (id < MESH_COUNT) models[id] = info.model;
        EXPECT(info.model && info.model == models[id % MESH_COUNT], "entity %u", id);
    }
    ck_assert(models[0] != models[1]);
    vc_stage_destroy(stage);
}

TEST(level_builder_error_names_the_entity) {
    vc_level_entity entities[2] = {[1] = {"crate", .bounds.max = {NAN}}};
    vc_builder builder = vc_builder_level(&(vc_level){.entities = entities, .entity_count = 2});
    vc_stage *stage = nullptr;
    ASSERT_FAILS(VC_ERROR_BOUNDS, "entity 1 \"crate\"",
                 vc_stage_build(&builder, nullptr, &stage, &error));
}

TEST(level_file_load_survives_each_allocation_failure) {
    inject_load_allocation_failures((vc_level_desc){.path = write_text("all.json", sample_level)});
}
