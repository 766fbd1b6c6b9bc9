// Tests of `viscell bake`, run from a shell.
#include "tests/level/bake/building.h"
#include "tests/tools/shell.h"

#include <signal.h>
#include <viscell/replay.h>

TEST(bake_output_is_self_contained_and_warns_when_source_changed) {
    write_house();
    shell_result run = run_shell("viscell bake house.json -o house.vcb --threads 2 --effort 0.1");
    EXPECT_EXIT(run, 0);
    EXPECT(!*run.output, "it printed %s", run.output);
    EXPECT_CONTAINS(run.error_output, "wrote house.vcb");
    const char *query = "echo '{\"eye\": [1,1,1], \"target\": [9,1,1]}' | "
                        "viscell query house.vcb --cells bsp --cameras -";
    run = run_shell("echo >> house.json && %s", query);
    EXPECT_CONTAINS(run.error_output, "house.json has changed");
    run = run_shell("rm house.json && %s", query);
    EXPECT_CONTAINS(run.output, "\"visible\"");
    EXPECT(!*run.error_output, "it said %s", run.error_output);
}

TEST_EACH(bake_subcommand_fails_early_when_usage_is_invalid, 4) {
    static const char *const cases[][2] = {{"", "no -o"},
                                           {"-o house.json", "ends in .vcb"},
                                           {"-o nowhere/house.vcb", "directory is not writable"},
                                           {"-o house.vcb --seconds soon", "a number above 0"}};
    write_house();
    shell_result run = run_shell("viscell bake house.json %s", cases[_i][0]);
    EXPECT_EXIT(run, 2);
    EXPECT_CONTAINS(run.error_output, cases[_i][1]);
}

// Without a budget, this PVS takes far longer than the delay before the signal.
TEST(bake_subcommand_keeps_existing_file_when_interrupted) {
    test_building rooms = {};
    add_room_grid(&rooms, (room_grid_desc){6, .detail = 3, .doorway_probability = 1,
                                           .flaw_probability = 0.3});
    FILE *file = fopen(test_get_temp_path("rooms.json"), "w");
    ASSERT_OK(vc_level_write(&rooms.level, file, &error));
    fclose(file);
    free_building(&rooms);
    shell_result run =
        run_shell("echo older > rooms.vcb; timeout --preserve-status -s INT 0.3 viscell bake "
                  "rooms.json -o rooms.vcb --seconds 20 --threads 1");
    EXPECT_EXIT(run, 128 + SIGINT);
    ck_assert_str_eq(run_shell("cat rooms.vcb*").output, "older\n");
}
