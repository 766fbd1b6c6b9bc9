// Tests of `viscell compare`: its reference rays, its recommendation and its map.
#include "tests/tools/shell.h"

#include <jansson.h>
#include <stb_image.h>

// The exit status, and what --json reports for the reference rays and the first chain.
typedef struct compare_result {
    int status, missed_count, hidden_count;
    double kept_count, seen_count, seen_triangle_count;
} compare_result;

static compare_result run_compare(const char *arguments) {
    shell_result run = run_shell("viscell compare --json %s", arguments);
    compare_result actual = {.status = run.status};
    json_t *document = json_loads(run.output, 0, nullptr);
    EXPECT(!json_unpack(document, "{s{sF sF} s[{sF si si}]}", "seen", "entities",
                        &actual.seen_count, "triangles", &actual.seen_triangle_count, "chains",
                        "entities", &actual.kept_count, "missed", &actual.missed_count,
                        "hidden_on_purpose", &actual.hidden_count),
           "%.900s%s", run.output, run.error_output);
    json_decref(document);
    return actual;
}

TEST(json_escapes_level_path_when_it_is_not_utf8) {
    write_house();
    shell_result run =
        run_shell("cp house.json 'caf\xE9.json'; viscell compare caf?.json --cameras open --json");
    EXPECT_CONTAINS(run.output, "\"level\": \"caf\\\\xE9.json\"");
}

TEST(table_lists_applicable_chains_and_recommends_one) {
    write_house();
    shell_result run = run_shell("viscell compare house.json --cameras closed");
    EXPECT_EXIT(run, 0);
    EXPECT_CONTAINS(run.output, "\nquadtree ");
    EXPECT_CONTAINS(run.output, "\nbsp "); // baked on the fly
    EXPECT_CONTAINS(run.output, "\nportal,occlusion ");
    EXPECT_CONTAINS(run.output, "\nUse ");
    EXPECT(!strstr(run.output, "visgroup"), "the level has no groups: %s", run.output);
}

static const struct {
    const char *camera;
    int seen_count;
} camera_cases[] = {
    {"'eye': [2, 1, 5], 'target': [9, 1, 5]", 3},
    {"'eye': [2, 1, 5], 'target': [9, 1, 5], 'closed': ['hatch']", 2},
    {"'eye': [2, 1, 5], 'target': [9, 1, 5], 'far': 6", 1},
    {"'eye': [2, 1, 5], 'target': [-9, 1, 5]", 0},
    {"'eye': [2, 1, 5], 'target': [9, 1, 5], 'move': [{'entity': 2, 'min': [7, 0, 6], 'max': [8, "
     "1, 7]}]",
     4},
    {"'eye': [2, 1, 5], 'target': [9, 1, 5], 'near': 8.5, 'closed': ['hatch'], 'from': [11, 1, 5]",
     2},
    // Orthographic, along +x from x = 2: the vase is behind the wall.
    {"'view': [0,0,-1,0, 0,1,0,0, 1,0,0,0, -5,-1.5,2,1],"
     "'projection': [0.21,0,0,0, 0,0.7,0,0, 0,0,-0.05,0, 0,0,-1,1]",
     3},
};

TEST_EACH(rays_hit_entities_visible_to_camera, countof(camera_cases)) {
    char line[400];
    snprintf(line, sizeof line, "{%s}", camera_cases[_i].camera);
    write_house();
    write_json("camera", line);
    compare_result actual = run_compare("house.json --cameras camera --cells portal");
    EXPECT(actual.seen_count == camera_cases[_i].seen_count && !actual.missed_count &&
               !actual.hidden_count && !actual.status,
           "saw %g, missed %d", actual.seen_count, actual.missed_count);
}

#define WALL "'triangles': [-50,-50,-5, 50,-50,-5, 0,50,-5]"
#define BACK_FACING_WALL "'triangles': [50,-50,-5, -50,-50,-5, 0,50,-5]"
#define LOOK "'eye': [0, 0, 0], 'target': [0, 0, -1]"
#define IDENTITY_VIEW "'view': [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]"

enum { SEES_ENTITY = 1, SEES_BOX = 2 };

// The camera looks at an entity 5 away, which has a box in layers 1 and 2 behind it.
static const struct {
    const char *entity, *camera;
    int expected;
} renderer_cases[] = {
    {"'occluder': true, " WALL, LOOK, SEES_ENTITY},
    {"'occluder': true, " WALL, LOOK ", 'near': 6", SEES_BOX},
    {"'occluder': true, " WALL, LOOK ", 'near': 4.9", SEES_ENTITY},
    {"'occluder': true, " WALL, LOOK ", 'far': 4.9", 0},
    {"'occluder': true, " WALL, LOOK ", 'layers': 2", SEES_BOX},
    {"'occluder': true, " WALL, LOOK ", 'layers': 4", 0},
    {"'occluder': true, 'hidden': true, " WALL, LOOK, SEES_BOX},
    {"'occluder': true, 'undrawn': true, " WALL, LOOK, 0},
    {"'undrawn': true, " WALL, LOOK, SEES_BOX},
    {"'occluder': true, " BACK_FACING_WALL, LOOK, SEES_BOX},
    {"'occluder': true, 'two_sided': true, " BACK_FACING_WALL, LOOK, SEES_ENTITY},
    {"'occluder': true, 'transparent_triangle_count': 1, " WALL, LOOK, SEES_ENTITY | SEES_BOX},
    {"'occluder': true, " WALL,
     LOOK ", 'move': [{'entity': 0, 'min': [-50, 40, -5], 'max': [50, 50, -5]}]", SEES_BOX},
    {"'door': 'gate', 'transparent_triangle_count': 1, " WALL, LOOK ", 'closed': ['gate']",
     SEES_ENTITY | SEES_BOX},
    {"'door': 'gate', " WALL, LOOK, SEES_ENTITY | SEES_BOX},
    {"'door': 'gate', " WALL, LOOK ", 'closed': ['gate']", SEES_ENTITY},
    {"'door': 'gate', " WALL, LOOK ", 'closed': ['gate'], 'near': 6", SEES_BOX},
    {"'door': 'gate', " BACK_FACING_WALL, LOOK ", 'closed': ['gate']", 0},
    {"'door': 'gate', 'triangles': [-0.2,-9,-5, 0.2,-9,-5, 0,9,-5]", LOOK ", 'closed': ['gate']",
     SEES_ENTITY | SEES_BOX},
    // The near plane is at 6 in each depth convention, and then in an orthographic projection.
    {"'occluder': true, " WALL,
     IDENTITY_VIEW ", 'projection': [1,0,0,0, 0,1,0,0, 0,0,-1,-1, 0,0,-12,0]", SEES_BOX},
    {"'occluder': true, " WALL,
     IDENTITY_VIEW ", 'projection': [1,0,0,0, 0,1,0,0, 0,0,-1,-1, 0,0,-6,0], 'depth': '0..1'",
     SEES_BOX},
    {"'occluder': true, " WALL,
     IDENTITY_VIEW ", 'projection': [1,0,0,0, 0,1,0,0, 0,0,0,-1, 0,0,6,0], 'depth': '1..0'",
     SEES_BOX},
    {"'occluder': true, " WALL,
     IDENTITY_VIEW ", 'projection': [0.5,0,0,0, 0,0.5,0,0, 0,0,-0.5,0, 0,0,-4,1]", SEES_BOX},
};

// The entity has one triangle and the box none, so the two means tell which of them is seen.
TEST_EACH(rays_model_a_renderer, countof(renderer_cases)) {
    char text[400];
    snprintf(
        text, sizeof text,
        "{'viscell': 1, 'entities': [{%s}, {'min': [-1,-1,-9], 'max': [1,1,-8], 'layers': 3}]}",
        renderer_cases[_i].entity);
    write_json("wall.json", text);
    snprintf(text, sizeof text, "{%s}", renderer_cases[_i].camera);
    write_json("camera", text);
    const compare_result actual =
        run_compare("wall.json --no-bake --cameras camera --cells octree");
    ck_assert_double_eq(actual.seen_triangle_count, !!(renderer_cases[_i].expected & SEES_ENTITY));
    ck_assert_double_eq(actual.seen_count - actual.seen_triangle_count,
                        !!(renderer_cases[_i].expected & SEES_BOX));
}

#ifdef HAVE_ASSIMP
// One object is a wall joined with its window, which has a triangle behind each half.
TEST(rays_pass_through_only_the_transparent_triangles_of_an_occluder) {
    static const char model[] =
        "mtllib window.mtl\no wall\nv 0 -9 -5\nv 0 9 -5\nv -9 0 -5\nv 9 0 -5\n"
        "usemtl glass\nf 1 4 2\nusemtl brick\nf 1 2 3\n"
        "o behind_wall\nv -3 0 -8\nv -1 0 -8\nv -2 1 -8\nf 5 6 7\n"
        "o behind_glass\nv 1 0 -8\nv 3 0 -8\nv 2 1 -8\nf 8 9 10\n";
    static const char materials[] = "newmtl brick\nKd 1 0 0\nnewmtl glass\nd 0.3\n";
    test_write_temp_file("window.obj", model, strlen(model));
    test_write_temp_file("window.mtl", materials, strlen(materials));
    write_json("camera", "{" LOOK "}");
    const compare_result actual = run_compare("window.obj --cameras camera --cells bsp");
    EXPECT(actual.seen_count == 2 && !actual.missed_count, "saw %g, missed %d", actual.seen_count,
           actual.missed_count);
}
#endif

static const char *const faults[] = {"none", "near", "layers", "back"};

TEST_EACH(default_cameras_expose_each_plugin_fault, countof(faults)) {
    char arguments[100];
    snprintf(arguments, sizeof arguments, "courtyard.json --cells $FAULTY:fault=%s", faults[_i]);
    write_courtyard();
    const compare_result actual = run_compare(arguments);
    EXPECT(
        (actual.missed_count > 0) == (_i > 0) && actual.status == (_i > 0) && !actual.hidden_count,
        "missed %d, hidden %d, exit %d", actual.missed_count, actual.hidden_count, actual.status);
}

// The near plane clips the wall's one face at x = 10. A plugin must see past a room boundary that
// it clips too, but not past one that lies deeper.
TEST_EACH(authored_wall_hides_on_purpose_when_it_is_beyond_the_near_plane, 2) {
    write_house();
    run_shell("sed 's/\\[10, /[%s, /g' house.json >thick.json", _i ? "10.5" : "10");
    write_json("camera", "{'eye': [9.95, 0.5, 1], 'target': [12, 0.5, 1]}");
    compare_result actual = run_compare("thick.json --cameras camera --cells portal");
    EXPECT(actual.hidden_count == 2 * _i && !actual.missed_count, "hidden %d, missed %d",
           actual.hidden_count, actual.missed_count);
    actual = run_compare("thick.json --cameras camera --cells $FAULTY:fault=near");
    ck_assert_int_eq(actual.missed_count, 2); // the desk and the vase
}

TEST(authored_wall_hides_on_purpose_when_its_layer_is_not_drawn) {
    write_house();
    run_shell("sed 's/\"vase\",/& \"layers\": 2,/' house.json >layered.json");
    write_json("camera", "{'eye': [2, 1, 5], 'target': [9, 1, 5], 'layers': 2}");
    const compare_result actual = run_compare("layered.json --cameras camera --cells portal");
    EXPECT(actual.hidden_count == 1 && !actual.missed_count, "hidden %d, missed %d",
           actual.hidden_count, actual.missed_count);
}

TEST(compare_reports_and_rejects_overculling_plugin) {
    write_house();
    compare_result actual = run_compare("house.json --cameras open --cells $OVERCULLING");
    EXPECT(actual.missed_count == 1 && actual.status == 1, "missed %d, exit %d",
           actual.missed_count, actual.status);
    shell_result run =
        run_shell("viscell compare house.json --cameras open --cells $OVERCULLING --cells octree");
    EXPECT_CONTAINS(run.output, "camera line 1, id 1: desk: culled by overculling");
    EXPECT_CONTAINS(run.output, "Use octree:");
}

TEST(compare_reports_miss_when_doorway_has_no_portal) {
    write_house();
    run_shell("sed 's/\"portals\".*/\"portals\": []}/' house.json >sealed.json");
    ck_assert_int_eq(run_compare("sealed.json --cameras open --cells portal").missed_count, 1);
}

static const char *const intentional_hiding_edits[] = {
    "s/\"rooms\": \\[{/\"groups\": [{\"name\": \"g\", \"min\": [14,0,4], \"max\": [17,2,6], "
    "\"distance\": 5}], &/; s/\\[\"portal\"\\]/[\"visgroup\"]/",
    "s/\"occluder\": true/\"occluder\": false/",
};

TEST_EACH(compare_counts_intentional_hiding_separately, countof(intentional_hiding_edits)) {
    write_house();
    run_shell("sed '%s' house.json >changed.json", intentional_hiding_edits[_i]);
    compare_result actual = run_compare(_i ? "changed.json --cameras open --cells portal"
                                           : "changed.json --cameras open --cells visgroup");
    EXPECT(actual.hidden_count == 1 && !actual.missed_count && !actual.status,
           "hidden %d, missed %d", actual.hidden_count, actual.missed_count);
}

TEST(rays_stop_at_back_of_one_way_portal) {
    write_house();
    run_shell(
        "sed 's/\\[\"west\", \"east\"\\]/[\"east\", \"west\"], \"one_way\": true/' house.json "
        ">back.json;"
        "sed 's/\\[\"west\", \"east\"\\]/&, \"one_way\": true/' house.json >front.json");
    ck_assert_double_eq(run_compare("back.json --cameras open --cells portal").seen_count, 2);
    ck_assert_double_eq(run_compare("front.json --cameras open --cells portal").seen_count, 3);
}

TEST(saved_cameras_reproduce_result) {
    write_house();
    compare_result first = run_compare("house.json --poses 6 --cells portal --save-cameras saved");
    compare_result again = run_compare("house.json --cameras saved --cells portal");
    EXPECT(first.seen_count > 0 && first.seen_count == again.seen_count &&
               first.kept_count == again.kept_count,
           "%g and %g", first.seen_count, again.seen_count);
}

static const char *const extreme_entities[] = {
    "", "{'min': [1, 1, 1], 'max': [1, 1, 1]}",
    "{'min': [-3e38, -3e38, -3e38], 'max': [3e38, 3e38, 3e38]}",
    "{'min': [0, 0, 0], 'max': [1e-30, 1e-30, 1e-30]}, {'min': [1e30, 0, 0], 'max': [1e30, 0, 0]}"};

TEST_EACH(compare_succeeds_when_level_has_extreme_size, countof(extreme_entities)) {
    char level[200];
    snprintf(level, sizeof level, "{'viscell': 1, 'entities': [%s]}", extreme_entities[_i]);
    write_json("odd.json", level);
    compare_result actual = run_compare("odd.json --poses 3 --cells octree --map odd.png");
    EXPECT(!actual.missed_count && !actual.status, "missed %d, exit %d", actual.missed_count,
           actual.status);
}

static int count_red_pixels(const char *file_name) {
    int width, height, count = 0;
    uint8_t *pixels = stbi_load(test_get_temp_path(file_name), &width, &height, nullptr, 3);
    EXPECT(pixels, "%s is not a readable image", file_name);
    for (const uint8_t *pixel = pixels; pixel < pixels + 3 * width * height; pixel += 3)
        count += pixel[0] > 100 && pixel[1] < pixel[0] / 4;
    stbi_image_free(pixels);
    return count;
}

TEST(map_draws_missed_entity_in_red) {
    write_house();
    run_shell("viscell compare house.json --cameras open --cells portal --map good.png;"
              "viscell compare house.json --cameras open --cells $OVERCULLING --map bad.png");
    ck_assert_int_gt(count_red_pixels("bad.png"), count_red_pixels("good.png") + 500);
}

TEST(compare_opens_school_when_no_level_is_given) {
    compare_result actual = run_compare("--poses 8 --cells portal");
    EXPECT(actual.seen_count > 50 && actual.kept_count < 10000 && !actual.missed_count &&
               !actual.status,
           "saw %g, missed %d", actual.seen_count, actual.missed_count);
}

TEST_MAPS(map_pvs_misses_nothing_when_solid_stops_rays, 1) {
    compare_result actual =
        run_compare("--data \"$VISCELL_MAPS\" maps/oa_dm1.bsp --poses 8 --cells bsp");
    EXPECT(actual.seen_count > 10 && !actual.missed_count && !actual.status, "saw %g, missed %d",
           actual.seen_count, actual.missed_count);
}

// The camera stands on a grating, which is a face of the solid.
TEST_MAPS(rays_pass_through_a_transparent_face_of_the_solid, 1) {
    write_json("camera",
               "{'eye': [111.2, -1845.2, 33.3], 'target': [-27, -3688, 200], 'near': 0.2}");
    const char *arguments = "--data \"$VISCELL_MAPS\" --cameras camera --cells bsp";
    char line[200];
    snprintf(line, sizeof line, "maps/oa_dm6.bsp %s", arguments);
    const compare_result with_shaders = run_compare(line);
    run_shell("viscell bake --data \"$VISCELL_MAPS\" maps/oa_dm6.bsp --no-pvs -o map.vcb");
    snprintf(line, sizeof line, "map.vcb %s", arguments);
    const compare_result without_shaders = run_compare(line);
    EXPECT(with_shaders.seen_count > without_shaders.seen_count && !with_shaders.missed_count,
           "saw %g with shaders and %g without; missed %d", with_shaders.seen_count,
           without_shaders.seen_count, with_shaders.missed_count);
}

TEST_MAPS(rays_ignore_map_surface_without_triangles, 1) {
    write_json("camera",
               "{'eye': [732.349, 1284.961, 610.688], 'target': [-808.6, 1847.8, 744.6]}");
    compare_result actual =
        run_compare("--data \"$VISCELL_MAPS\" maps/oa_ctf2old.bsp --cameras camera --cells portal");
    EXPECT(actual.seen_count > 10 && !actual.missed_count, "saw %g, missed %d", actual.seen_count,
           actual.missed_count);
}

TEST(compare_bakes_for_chain_in_any_letter_case) {
    write_json("cube.json", "{'viscell': 1, 'entities': [{'min': [20, 1, 1], 'max': [21, 2, 2]}, "
                            "{'occluder': true, 'two_sided': true, 'triangles': ["
                            "0,0,0, 9,0,0, 9,9,0, 0,0,0, 9,9,0, 0,9,0, "
                            "0,0,9, 9,0,9, 9,9,9, 0,0,9, 9,9,9, 0,9,9, "
                            "0,0,0, 9,0,0, 9,0,9, 0,0,0, 9,0,9, 0,0,9, "
                            "0,9,0, 9,9,0, 9,9,9, 0,9,0, 9,9,9, 0,9,9, "
                            "0,0,0, 0,9,0, 0,9,9, 0,0,0, 0,9,9, 0,0,9, "
                            "9,0,0, 9,9,0, 9,9,9, 9,0,0, 9,9,9, 9,0,9, "
                            "0,0,0, 40,0,0, 40,0,9]}]}"); // and ground outside
    write_json("inside", "{'eye': [1, 1, 1], 'target': [20, 1, 1]}");
    shell_result run = run_shell("viscell compare cube.json --cameras inside --cells BSP --json");
    EXPECT_EXIT(run, 0);
    EXPECT(!strstr(run.output, "\"entities\": 2.0"), "what is outside is kept: %s", run.output);
    run = run_shell("viscell compare cube.json --cameras inside --cells BSP --json --no-bake");
    EXPECT_CONTAINS(run.output, "\"entities\": 2.0");
}

TEST(rays_reach_a_frustum_only_entity_through_a_wall) {
    write_json("outline.json", "{'viscell': 1, 'entities': [{'occluder': true, " WALL "},"
                               "{'min': [-1,-1,-9], 'max': [1,1,-8]},"
                               "{'min': [-1,-1,-9], 'max': [1,1,-8], 'frustum_only': true},"
                               "{'min': [-1,-1,8], 'max': [1,1,9], 'frustum_only': true}]}");
    write_json("camera", "{" LOOK "}");
    const compare_result actual =
        run_compare("outline.json --no-bake --cameras camera --cells occlusion");
    EXPECT(actual.seen_count == 2 && !actual.missed_count, "saw %g, missed %d", actual.seen_count,
           actual.missed_count);
}
