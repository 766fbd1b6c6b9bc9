// Tests camera lines, vc_level_write and vc_stage_record.
#include "common/base/random.h"
#include "tests/level/support.h"

#include <float.h>
#include <math.h>

static vc_status try_parse_line(const char *text, vc_camera_line **line, vc_error *error) {
    char copy[512];
    snprintf(copy, sizeof copy, "%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));) *quote = '"';
    return vc_camera_line_parse(copy, strlen(copy), VC_AXIS_Z, nullptr, line, error);
}

static vc_camera_line *parse_line(const char *text) {
    vc_camera_line *line = nullptr;
    ASSERT_OK(try_parse_line(text, &line, &error));
    return line;
}

#define LOOK_AT_KEYS "'eye': [4, 2.5, 1], 'target': [20, 2.5, 1]"

static bool observers_equal(const vc_observer *a, const vc_observer *b) {
    bool is_equal = a->volume.plane_count == b->volume.plane_count && a->has_from == b->has_from;
    for (uint32_t i = 0; is_equal && i < 4 * a->volume.plane_count; i++)
        is_equal = a->volume.planes[i / 4][i % 4] == b->volume.planes[i / 4][i % 4];
    return is_equal && a->layers == b->layers;
}

TEST(camera_line_uses_look_at_defaults_and_level_up_axis) {
    vc_camera_line *line = parse_line("\xEF\xBB\xBF{" LOOK_AT_KEYS ", 'far': null}\r\n");
    vc_observer expected;
    ASSERT_OK(vc_observer_look(&expected, &(vc_look){{4, 2.5, 1}, {20, 2.5, 1}, .up = {0, 0, 1}},
                               &error));
    ck_assert(observers_equal(&line->observer, &expected));
    vc_camera_line_destroy(line);
    ck_assert(!parse_line("") && !parse_line(" \t\r\n"));
}

static const struct {
    const char *text;
    vc_status status;
    const char *expected_message;
} invalid_lines[] = {
    {"{'eye': [0, 0, 0]}", VC_ERROR_CAMERA, "\"target\" is missing"},
    {"{'depth': '0..1'}", VC_ERROR_CAMERA, "\"view\" is missing"},
    {"{'eye': [1, 1, 1], 'target': [1, 1, 1]}", VC_ERROR_CAMERA, "target"},
    {"{" LOOK_AT_KEYS ", 'depth': '0..1'}", VC_ERROR_CAMERA, "does not go with"},
    {"{" LOOK_AT_KEYS ", 'near': 0}", VC_ERROR_CAMERA, "\"near\" is 0"},
    {"{" LOOK_AT_KEYS ", 'up': [0, 0, 0]}", VC_ERROR_CAMERA, "\"up\""},
    {"{" LOOK_AT_KEYS ", 'fov': 90}", VC_ERROR_UNKNOWN, "did you mean \"fovy\""},
    {"{" LOOK_AT_KEYS ", 'closed': 'front'}", VC_ERROR_DATA, "\"closed\": expected an array"},
    {"{" LOOK_AT_KEYS ", 'move': [{'entity': 1}]}", VC_ERROR_DATA, "move 0: give"},
    {"{" LOOK_AT_KEYS ", 'move': [{'entity': -1}]}", VC_ERROR_DATA, "expected an integer"},
    {"{" LOOK_AT_KEYS ", 'move': [{'entity': 7, 'min': [2,2,2], 'max': [1,1,1]}]}", VC_ERROR_BOUNDS,
     "entity 7"},
    {"{" LOOK_AT_KEYS ",\n", VC_ERROR_DATA, "one whole line"},
    {"[{" LOOK_AT_KEYS "}]", VC_ERROR_DATA, "an object"},
};

TEST_EACH(camera_line_error_names_cause, countof(invalid_lines)) {
    vc_camera_line *line = nullptr;
    ASSERT_FAILS(invalid_lines[_i].status, invalid_lines[_i].expected_message,
                 try_parse_line(invalid_lines[_i].text, &line, &error));
    ck_assert(!line);
}

static vc_stage *build_sample_stage() {
    vc_level *level = load_level(write_text("all.json", sample_level), nullptr);
    vc_stage *stage = build_stage(level, "");
    vc_level_destroy(level);
    return stage;
}

static vc_status apply_line(vc_stage *stage, const char *text, vc_error *error) {
    vc_camera_line *line = parse_line(text);
    vc_status status = vc_camera_line_apply(line, stage, error);
    vc_camera_line_destroy(line);
    return status;
}

static bool is_door_open(const vc_stage *stage, const char *name) {
    uint32_t door = 0;
    ASSERT_OK(vc_door_find(stage, name, &door, &error));
    return vc_door_is_open(stage, door);
}

TEST(camera_line_keeps_earlier_moves_and_reopens_doors) {
    vc_stage *stage = build_sample_stage();
    ASSERT_OK(
        apply_line(stage,
                   "{" LOOK_AT_KEYS
                   ", 'closed': ['front'], 'move': [{'entity': 2, 'min': [0,0,0], 'max': [1,1,1]},"
                   "{'entity': 0, 'transform': [1,0,0,0, 0,1,0,0, 0,0,1,0, 5,0,0,1]}]}",
                   &error));
    ck_assert(!is_door_open(stage, "front") && is_door_open(stage, "spare"));
    ASSERT_OK(apply_line(stage, "{" LOOK_AT_KEYS ", 'closed': ['spare']}", &error));
    ck_assert(is_door_open(stage, "front") && !is_door_open(stage, "spare"));
    vc_entity_info info;
    ASSERT_OK(vc_entity_describe(stage, vc_stage_entity(stage, 2), &info, &error));
    ck_assert(info.bounds.max[0] == 1 && info.transform[13] == 3);
    ASSERT_OK(vc_entity_describe(stage, vc_stage_entity(stage, 0), &info, &error));
    ck_assert(info.bounds.max[0] == 2 && info.transform[12] == 5);
    vc_stage_destroy(stage);
}

TEST(camera_line_changes_nothing_if_door_or_entity_is_unknown) {
    vc_stage *stage = build_sample_stage();
    ASSERT_FAILS(VC_ERROR_UNKNOWN, "did you mean \"spare\"",
                 apply_line(stage, "{" LOOK_AT_KEYS ", 'closed': ['front', 'spar']}", &error));
    ASSERT_FAILS(
        VC_ERROR_UNKNOWN, "no entity 7",
        apply_line(
            stage,
            "{" LOOK_AT_KEYS
            ", 'closed': ['front'], 'move': [{'entity': 7, 'min': [0,0,0], 'max': [0,0,0]}]}",
            &error));
    ck_assert(is_door_open(stage, "front"));
    vc_stage_destroy(stage);
}

TEST(camera_line_round_trips) {
    for (const char *position = sample_cameras; *position; position = strchr(position, '\n') + 1) {
        vc_camera_line *line = nullptr, *reloaded = nullptr;
        ASSERT_OK(vc_camera_line_parse(position, strcspn(position, "\n"), VC_AXIS_Z, nullptr, &line,
                                       &error));
        char text[1024] = "";
        FILE *file = fmemopen(text, sizeof text, "w");
        ASSERT_OK(vc_camera_line_write(line, file, &error));
        fclose(file);
        ASSERT_OK(vc_camera_line_parse(text, strlen(text), VC_AXIS_X, nullptr, &reloaded, &error));
        ck_assert(observers_equal(&line->observer, &reloaded->observer));
        ck_assert(reloaded->closed_count == line->closed_count &&
                  reloaded->move_count == line->move_count);
        ck_assert(!reloaded->move_count ||
                  (reloaded->moves[0].has_bounds && !reloaded->moves[1].has_bounds &&
                   reloaded->moves[1].transform[14] == 3));
        vc_camera_line_destroy(line);
        vc_camera_line_destroy(reloaded);
    }
}

TEST(camera_line_parse_leaks_nothing_if_allocation_fails) {
    const char *text = strstr(sample_cameras, "{\"view");
    vc_camera_line *line = nullptr;
    for (test_heap heap = {.fail_at = 1}; !line; heap.fail_at++) {
        heap.requests = 0;
        vc_allocator allocator = test_make_allocator(&heap);
        vc_status status =
            vc_camera_line_parse(text, strlen(text), VC_AXIS_Y, &allocator, &line, nullptr);
        ck_assert(status == (heap.requests >= heap.fail_at ? VC_ERROR_MEMORY : VC_OK));
        vc_camera_line_destroy(line);
        ck_assert(heap.bytes == 0);
    }
}

TEST_EACH(level_round_trips, 2) {
    sample_map map;
    init_sample_map(&map);
    vc_level *level = load_level(_i ? test_write_temp_file("a.bsp", &map, sizeof map)
                                    : write_text("a.json", sample_level),
                                 nullptr);
    char *text = serialize_level(level);
    vc_level *reloaded =
        load_level(test_write_temp_file("again.json", text, strlen(text)), nullptr);
    ck_assert(reloaded->entity_count == level->entity_count &&
              reloaded->data_count == level->data_count);
    for (uint32_t id = 0; id < level->entity_count; id++) {
        const vc_level_entity *a = &level->entities[id], *b = &reloaded->entities[id];
        ck_assert(boxes_equal(&a->bounds, &b->bounds) && a->flags == b->flags &&
                  a->color[1] == b->color[1]);
        ck_assert(a->triangle_count == b->triangle_count && !a->transform == !b->transform);
        for (uint32_t i = 0; i < 9 * a->triangle_count; i++)
            EXPECT(a->triangles[i] == b->triangles[i], "%u", id);
    }
    char *reloaded_text = serialize_level(reloaded);
    if (!_i) ck_assert_str_eq(text, reloaded_text);
    ck_assert_str_eq(strstr(text, "\"data\""), strstr(reloaded_text, "\"data\""));
    free(text), free(reloaded_text);
    vc_level_destroy(level);
    vc_level_destroy(reloaded);
}

TEST(level_write_escapes_names_and_strips_plugin_paths) {
    vc_level_entity entity = {.name = "a\"},\n\\b"};
    vc_level level = {
        .chain = "/opt/my.v2.so:size=2.5,octree", .entities = &entity, .entity_count = 1};
    char *text = serialize_level(&level);
    vc_level *reloaded =
        load_level(test_write_temp_file("again.json", text, strlen(text)), nullptr);
    ck_assert_str_eq(reloaded->entities[0].name, entity.name);
    ck_assert_str_eq(reloaded->chain, "my.v2:size=2.5,octree");
    vc_level_destroy(reloaded);

    FILE *file = fmemopen(text, 8, "w");
    ASSERT_FAILS(VC_ERROR_FILE, "cannot write", vc_level_write(&level, file, &error));
    fclose(file);
    entity.bounds.max[0] = NAN;
    file = tmpfile();
    ASSERT_FAILS(VC_ERROR_DATA, "entity 0", vc_level_write(&level, file, &error));
    ck_assert_int_eq(ftell(file), 0);
    fclose(file);
    free(text);
}

TEST(level_floats_round_trip_exactly) {
    constexpr uint32_t TRIANGLE_COUNT = 1000;
    static float numbers[9 * TRIANGLE_COUNT];
    uint64_t seed = 1;
    for (size_t i = 0; i < countof(numbers);
         i++) // Short decimals of any magnitude alternate with arbitrary values.
        numbers[i] = (float)((i % 2 ? rng_between(&seed, -1, 1) : (float)rng_below(&seed, 9999)) *
                             pow(10, rng_below(&seed, 20) - 10.0));
    numbers[0] = 0.1F, numbers[1] = 2, numbers[2] = FLT_MAX;
    vc_level_entity entity = {.triangles = numbers, .triangle_count = TRIANGLE_COUNT};
    char *text = serialize_level(&(vc_level){.entities = &entity, .entity_count = 1});
    ck_assert(strstr(text, "[0.1,2,3.40282347e38,"));
    vc_level *reloaded =
        load_level(test_write_temp_file("again.json", text, strlen(text)), nullptr);
    for (size_t i = 0; i < countof(numbers); i++)
        if (reloaded->entities->triangles[i] != numbers[i]) ck_abort_msg("%.9g", numbers[i]);
    vc_level_destroy(reloaded);
    free(text);
}

TEST(recording_escapes_names_and_writes_nothing_on_error) {
    vc_stage *stage =
        build_stage(&(vc_level){.doors = (const char *[]){"t\xFCr"}, .door_count = 1}, "");
    ASSERT_OK(vc_door_set(stage, 0, false, &error));
    vc_camera_line cameras[2] = {{.look.target = {1}}, {.look.target = {NAN}}};
    char text[512] = "";
    FILE *level_file = fopen(test_get_temp_path("frame.json"), "w"),
         *camera_file = fmemopen(text, sizeof text, "w");
    ASSERT_FAILS(VC_ERROR_DATA, "camera 1",
                 vc_stage_record(stage, cameras, 2, level_file, camera_file, &error));
    ck_assert(ftell(level_file) == 0 && ftell(camera_file) == 0);
    ASSERT_OK(vc_stage_record(stage, cameras, 1, level_file, camera_file, &error));
    fclose(level_file), fclose(camera_file);
    vc_stage_destroy(stage);

    vc_level *level = load_level(test_get_temp_path("frame.json"), nullptr);
    stage = build_stage(level, nullptr);
    ASSERT_OK(apply_line(stage, text, &error));
    ck_assert(!is_door_open(stage, "t\\xFCr"));
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

// Moves the banner to the west room, adds a light, removes the glass and closes the door.
static void edit_stage(vc_stage *stage) {
    const float westward_translation[16] = {1, [5] = 1, [10] = 1, [12] = -300, [15] = 1};
    const float light_transform[16] = {1, [5] = 1, [10] = 1, [12] = 128, 128, 64, 1};
    ASSERT_OK(vc_entity_move(stage, vc_stage_entity(stage, BANNER), westward_translation, &error));
    ASSERT_OK(vc_entity_add(
        stage, &(vc_entity_desc){.transform = light_transform, .light = &(vc_light){.range = 9}},
        nullptr, &error));
    ASSERT_OK(vc_entity_remove(stage, vc_stage_entity(stage, GLASS), &error));
    ASSERT_OK(vc_door_set_named(stage, "*1", false, &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
}

static const char *const chains[] = {"octree", "bsp", "portal"};

TEST_EACH(recording_replays_with_same_result, countof(chains)) {
    sample_map map;
    init_sample_map(&map);
    cover_sample_map_wall(&map);
    vc_level *level = load_level(test_write_temp_file("a.bsp", &map, sizeof map), nullptr);
    vc_stage *stage = build_stage(level, chains[_i]);
    vc_level_destroy(level);
    edit_stage(stage);
    vc_camera_line camera = {.look = {{16, 128, 50}, {500, 128, 50}, .up = {0, 0, 1}}};
    ASSERT_OK(vc_observer_look(&camera.observer, &camera.look, &error));
    uint32_t visible_mask = get_visible_mask(stage, &camera.observer);
    ck_assert(visible_mask >> BANNER & 1 && visible_mask >> SAMPLE_SURFACE_COUNT & 1 &&
              visible_mask >> DOOR_PANEL & 1);
    ck_assert((visible_mask >> EAST_FLOOR & 1) == (_i == 0));

    char text[512] = "";
    FILE *level_file = fopen(test_get_temp_path("frame.json"), "w"),
         *camera_file = fmemopen(text, sizeof text, "w");
    ASSERT_OK(vc_stage_record(stage, &camera, 1, level_file, camera_file, &error));
    fclose(level_file), fclose(camera_file);
    vc_stage_destroy(stage);

    level = load_level(test_get_temp_path("frame.json"), nullptr);
    stage = build_stage(level, nullptr);
    ck_assert_str_eq(vc_stage_chain(stage), chains[_i]);
    vc_camera_line *line = parse_line(text);
    ASSERT_OK(vc_camera_line_apply(line, stage, &error));
    ck_assert_uint_eq(get_visible_mask(stage, &line->observer), visible_mask);
    vc_camera_line_destroy(line);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

TEST(recording_lists_only_unmoved_entities_in_tree) {
    const vc_box unit_box = {.max = {1, 1, 1}}, parts[2] = {unit_box, {.max = {0.5F, 1, 1}}};
    vc_bsp bsp = {.leaves = &(vc_bsp_leaf){.entity_count = 2},
                  .leaf_count = 1,
                  .leaf_entities = (uint32_t[]){0, 1},
                  .leaf_entity_count = 2,
                  .leaf_entity_parts = parts,
                  .cluster_count = 1,
                  .area_count = 1,
                  .bounds = unit_box};
    vc_level_entity entities[2] = {{.bounds = unit_box}, {.bounds = unit_box}};
    vc_stage *stage = build_stage(&(vc_level){.entities = entities,
                                              .entity_count = 2,
                                              .data = &(vc_level_data){VC_DATA_BSP, &bsp},
                                              .data_count = 1},
                                  "");
    ASSERT_OK(vc_entity_set_bounds(stage, vc_stage_entity(stage, 0), &parts[1], &error));
    FILE *file = fopen(test_get_temp_path("frame.json"), "w");
    ASSERT_OK(vc_stage_record(stage, nullptr, 0, file, nullptr, &error));
    fclose(file);
    vc_stage_destroy(stage);
    vc_level *level = load_level(test_get_temp_path("frame.json"), nullptr);
    const vc_bsp *recorded_tree = vc_level_find(level, VC_DATA_BSP);
    ck_assert(recorded_tree->leaves[0].entity_count == 1 && recorded_tree->leaf_entities[0] == 1);
    ck_assert(boxes_equal(recorded_tree->leaf_entity_parts, &parts[1]));
    vc_level_destroy(level);
}
