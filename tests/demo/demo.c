// Tests of viscell-demo, on the display that `make check-demo` starts.
#include "tests/tools/shell.h"

#include <stb_image.h>

#define HOUSE_ARGUMENTS "house.json --camera 2,1,5:9,1,5 --size 160x90"

// Shell functions for a window in the background: `wait_for_output` waits for a pattern in its
// output, `start` and `finish` start and stop it, and `press` sends it keys.
#define WINDOW_FUNCTIONS                                                                           \
    "wait_for_output() { timeout 60 sh -c 'until grep -q \"$0\" log; do sleep 0.05; done' \"$1\" " \
    "|| "                                                                                          \
    "{ kill $demo; cat log; exit 9; }; }\n"                                                        \
    "start() { : >log; timeout 120 viscell-demo --fps 10 \"$@\" >>log & demo=$!; "                 \
    "wait_for_output 'drawing with'; xdotool search --sync --name '^viscell$' windowfocus "        \
    "--sync; }\n"                                                                                  \
    "press() { xdotool key \"$@\"; }\n"                                                            \
    "finish() { press Escape; wait $demo; status=$?; cat log; exit $status; }\n"

static int count_differing_pixels(const char *first_name, const char *second_name) {
    int width, height, other_width, other_height, count = 0;
    uint8_t *first = stbi_load(test_get_temp_path(first_name), &width, &height, nullptr, 3);
    uint8_t *second =
        stbi_load(test_get_temp_path(second_name), &other_width, &other_height, nullptr, 3);
    EXPECT(first && second && width == other_width && height == other_height,
           "%s and %s do not match", first_name, second_name);
    for (int i = 0; i < 3 * width * height; i += 3) count += memcmp(first + i, second + i, 3) != 0;
    stbi_image_free(first);
    stbi_image_free(second);
    return count;
}

static void expect_one_line_error(shell_result run, const char *expected_text) {
    EXPECT_EXIT(run, 2);
    EXPECT_CONTAINS(run.error_output, expected_text);
    EXPECT(strchr(run.error_output, '\n')[1] == 0, "more than one line: %s", run.error_output);
}

TEST(demo_prints_one_line_error_without_display_or_opengl) {
    expect_one_line_error(run_shell("env -u DISPLAY -u WAYLAND_DISPLAY viscell-demo"),
                          "there is no display");
    expect_one_line_error(run_shell("MESA_GL_VERSION_OVERRIDE=2.1 viscell-demo"),
                          "there is no OpenGL 3.3");
}

TEST(verify_passes_on_school_for_every_chain) {
    shell_result run = run_shell("viscell-demo --verify 20");
    EXPECT_EXIT(run, 0);
    static const char *const chains[] = {"octree",   "quadtree",  "portal",
                                         "visgroup", "absportal", "occlusion"};
    for (size_t i = 0; i < countof(chains); i++) {
        char line[96];
        snprintf(line, sizeof line, "%s: 0 pixels differ in 20 poses and ", chains[i]);
        EXPECT_CONTAINS(run.output, line);
    }
    EXPECT(!strstr(run.output, "and 0 mirror Views"), "%s", run.output);
}

TEST_MAPS(verify_passes_on_map_for_every_chain, 2) {
    shell_result run = run_shell("viscell-demo --data \"$VISCELL_MAPS\" maps/%s.bsp --verify 12",
                                 _i ? "kaos2" : "oa_dm1");
    EXPECT_EXIT(run, 0);
    EXPECT_CONTAINS(run.output, "\nbsp: 0 pixels differ");
    EXPECT_CONTAINS(run.output, "\nportal,occlusion: 0 pixels differ");
}

TEST(verify_fails_and_explains_when_plugin_overculls) {
    shell_result run = run_shell("viscell-demo --verify 1 --cells $OVERCULLING");
    EXPECT_EXIT(run, 1);
    EXPECT_CONTAINS(run.output, "culled by overculling");
}

TEST(demo_output_replaces_control_characters_in_names) {
    write_json("names.json", "{'viscell': 1, 'entities': ["
                             "{'door': 'c\\u001b\\nd', 'min': [3, 0, 0], 'max': [4, 1, 1]},"
                             "{'name': 'a\\u001b\\nb', 'min': [0, 0, 0], 'max': [1, 1, 1]}]}");
    const shell_result run =
        run_shell("viscell-demo names.json --size 32x32 --keys e --screenshot names.png; "
                  "viscell-demo names.json --size 32x32 --verify 12 --cells $OVERCULLING");
    EXPECT_CONTAINS(run.output, "door c  d opens");
    EXPECT_CONTAINS(run.output, ": a  b: culled by overculling");
}

static const char *const faults[] = {"none", "near", "layers", "back"};

TEST_EACH(verify_reports_each_plugin_fault, countof(faults)) {
    write_courtyard();
    const shell_result run =
        run_shell("viscell-demo courtyard.json --verify 48 --size 96x54 --cells $FAULTY:fault=%s",
                  faults[_i]);
    EXPECT_EXIT(run, _i > 0);
    EXPECT_CONTAINS(run.output, _i > 0 ? "culled by faulty" : " 0 pixels differ");
}

TEST(verify_counts_distance_culling_separately) {
    shell_result run = run_shell(
        "sed 's/\"distance\": *[0-9.]*/\"distance\": 1/' \"$VISCELL_BUILD/levels/school.json\" "
        ">near.json && viscell-demo near.json --verify 3 --cells visgroup");
    EXPECT_EXIT(run, 0);
    EXPECT(!strstr(run.output, "; 0 are hidden on purpose"), "%s", run.output);
}

TEST(lighting_strategies_draw_identical_images) {
    shell_result run =
        run_shell("for keys in hm hml; do viscell-demo --cells portal --size 240x135 --keys $keys "
                  "--screenshot $keys.png || exit; done");
    EXPECT_EXIT(run, 0);
    EXPECT_CONTAINS(run.output, "one pass per light");
    ck_assert_int_eq(count_differing_pixels("hm.png", "hml.png"), 0);
}

// In front of the mirror, which faces a corridor, and of the monitor, which shows that corridor.
// Only the corridor's lockers are blue.
static const char *const screen_cameras[] = {"3,1.6,8.8:0,1.6,8.8", "1.5,1.8,32.3:0,1.8,32.3"};

TEST_EACH(mirror_and_monitor_show_corridor, countof(screen_cameras)) {
    shell_result run = run_shell("viscell-demo --cells portal --size 160x90 --keys hm --camera %s "
                                 "--screenshot screen.png",
                                 screen_cameras[_i]);
    EXPECT_EXIT(run, 0);
    int width, height, blue_pixel_count = 0;
    uint8_t *pixels = stbi_load(test_get_temp_path("screen.png"), &width, &height, nullptr, 3);
    EXPECT(pixels, "screen.png is not a readable image");
    for (int i = 0; i < 3 * width * height; i += 3)
        blue_pixel_count += pixels[i + 2] > 2 * pixels[i] + 20;
    stbi_image_free(pixels);
    ck_assert_int_gt(blue_pixel_count, 10);
}

TEST(window_responds_to_key_events) {
    write_house();
    shell_result run =
        run_shell(WINDOW_FUNCTIONS
                  "mkdir keys; cd keys; cp ../house.json .; start " HOUSE_ARGUMENTS "\n"
                  "press h m p; wait_for_output viscell-1.png\n"
                  "press c; wait_for_output chain; press x; wait_for_output 'chain portal$'\n"
                  "press l; wait_for_output 'one pass per light'; press f; wait_for_output frozen\n"
                  "press o p; wait_for_output viscell-2.png\n"
                  "xdotool keydown s sleep 0.3 keyup s; press p; wait_for_output viscell-3.png\n"
                  "press f e; wait_for_output 'no doors'; finish");
    EXPECT_EXIT(run, 0);
    EXPECT_CONTAINS(run.output, "viscell-2.png, from --camera 2,1,5:");
    EXPECT(!strstr(run.output, "viscell-3.png, from --camera 2,1,5:"), "it did not fly: %s",
           run.output);
    ck_assert_int_gt(count_differing_pixels("keys/viscell-1.png", "keys/viscell-2.png"), 20);
}

TEST(demo_bakes_in_background_when_level_has_rooms) {
    write_house();
    shell_result run =
        run_shell(WINDOW_FUNCTIONS
                  "mkdir bake; cd bake; cp ../house.json .; start " HOUSE_ARGUMENTS "\n"
                  "wait_for_output 'is baked'; press x; wait_for_output 'chain bsp$'; finish");
    EXPECT_EXIT(run, 0);
    EXPECT(strstr(run.output, "drawing with") < strstr(run.output, "is baked"), "%s", run.output);
}

TEST(door_key_opens_nearest_door) {
    shell_result run =
        run_shell("for keys in hm hme; do viscell-demo --cells portal --size 160x90 --camera "
                  "7.3,1.6,9:7.3,1.4,0 "
                  "--keys $keys --screenshot $keys.png || exit; done");
    EXPECT_EXIT(run, 0);
    EXPECT_CONTAINS(run.output, "door 1A-front opens");
    ck_assert_int_gt(count_differing_pixels("hm.png", "hme.png"), 1000);
}

TEST(hot_reload_loads_valid_build_and_rejects_broken_one) {
    write_house();
    shell_result run = run_shell(
        WINDOW_FUNCTIONS
        "mkdir reload; cd reload; cp ../house.json .; cp $OVERCULLING mine.so\n"
        "start " HOUSE_ARGUMENTS " --cells ./mine.so --keys hm\n"
        "press p; wait_for_output viscell-1.png\n"
        "head -c 5000 $OVERCULLING >mine.so; wait_for_output 'old build stays active'\n"
        "press p; wait_for_output viscell-2.png\n"
        "cat \"$VISCELL_BUILD/plugins/.libs/octree.so\" >mine.so; wait_for_output reloaded\n"
        "press p; wait_for_output viscell-3.png; finish");
    EXPECT_EXIT(run, 0);
    ck_assert_int_eq(count_differing_pixels("reload/viscell-1.png", "reload/viscell-2.png"), 0);
    ck_assert_int_gt(count_differing_pixels("reload/viscell-1.png", "reload/viscell-3.png"), 10);
}
