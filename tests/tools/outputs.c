// No output of a command or of vc_level_save replaces an input, and a failed write loses nothing.
#include "tests/tools/shell.h"

#include <viscell/bake.h>

#define COMPARE "viscell compare --no-bake --poses 1 --cells octree "

// Runs `setup` and then `command` in a new directory that has house.json and the camera file
// "open". Expects exit status 2, `expected_message`, and no file created, changed or removed.
static void expect_refusal(const char *setup, const char *command, const char *expected_message) {
    write_house();
    shell_result run =
        run_shell("rm -rf case && mkdir case && cp house.json open case && cd case && %s\n"
                  "list() { find . -printf '%%p %%y %%i\\n' -type f -exec cksum {} + | sort; }\n"
                  "list >../before; (%s); status=$?; list >../after; exit $status",
                  setup, command);
    EXPECT_EXIT(run, 2);
    EXPECT_CONTAINS(run.error_output, expected_message);
    run = run_shell("diff before after");
    EXPECT_EXIT(run, 0);
}

static const char *const writing_commands[] = {
    COMPARE "house.json --save-cameras out.vcb",
    COMPARE "house.json --map out.vcb",
    "viscell bake house.json --no-pvs -o out.vcb",
};

static const struct {
    const char *setup, *expected_message;
} protected_outputs[] = {
    {"ln -s house.json out.vcb", "house.json"},
    {"ln house.json out.vcb", "house.json"},
    {"mv house.json out.vcb && ln -s out.vcb house.json", "house.json"},
    {"cp \"$OVERCULLING\" mine.so && ln -s mine.so out.vcb", "out.vcb: it is a"},
    {"echo old >out.vcb && chmod a-w out.vcb", "read-only"},
    {"mkdir out.vcb", "not a regular file"},
    {"ln -s out.vcb out.vcb", "symbolic links"},
};

TEST_EACH(output_is_refused_when_it_is_protected,
          countof(writing_commands) * countof(protected_outputs)) {
    const size_t index = (size_t)_i / countof(writing_commands);
    expect_refusal(protected_outputs[index].setup,
                   writing_commands[(size_t)_i % countof(writing_commands)],
                   protected_outputs[index].expected_message);
}

static const char *const conflicts[][3] = {
    {":", COMPARE "house.json --save-cameras ../case/house.json", "input file house.json"},
    {":", COMPARE "house.json --cameras open --map open", "input file open"},
    {":", COMPARE "house.json --cameras - --map open <open", "input file /dev/stdin"},
    {":", COMPARE "house.json --save-cameras new --map ./new", "another output"},
    {"ln -s new link", COMPARE "house.json --save-cameras new --map link", "another output"},
    {"echo old >log", COMPARE "house.json --map log >>log", "standard output"},
    {"viscell bake -q house.json -o a.vcb", "viscell bake a.vcb -o a.vcb", "input file a.vcb"},
    {"viscell bake -q house.json -o a.vcb", COMPARE "a.vcb --map house.json", "input file"},
    {"mkdir data && echo old >data/PAK0.PK3 && ln data/PAK0.PK3 map.png",
     COMPARE "house.json --data data --map map.png", "input file data/PAK0.PK3"},
    {"mkdir -p data/scripts && echo >data/scripts/a.shader",
     COMPARE "house.json --data data --map data/scripts/a.shader", "input file"},
#ifdef HAVE_MESHES
    {"printf 'mtllib a.mtl\\nv 0 0 0\\nv 1 0 0\\nv 0 1 0\\nusemtl m\\nf 1 2 3\\n' >a.obj && "
     "echo 'newmtl m' >a.mtl",
     COMPARE "a.obj --save-cameras a.mtl", "input file a.mtl"},
#endif
};

TEST_EACH(output_is_refused_when_it_is_an_input_or_another_output, countof(conflicts)) {
    expect_refusal(conflicts[_i][0], conflicts[_i][1], conflicts[_i][2]);
}

// The limit applies to the file of standard error too, so the message goes through a pipe.
TEST_EACH(failed_write_changes_no_file, countof(writing_commands) + 1) {
    char command[256];
    snprintf(command, sizeof command,
             "message=$(prlimit --fsize=20 %s 2>&1 >/dev/null); status=$?; echo \"$message\" >&2; "
             "exit $status",
             (size_t)_i < countof(writing_commands) ? writing_commands[_i]
                                                    : "viscell new-plugin mine");
    expect_refusal("echo old >out.vcb", command, "File too large");
}

TEST(conform_reproduction_is_refused_when_it_is_the_level) {
    write_house();
    shell_result run =
        run_shell("viscell conform \"$OVERCULLING\" --scenes 1 --level house.json --save saved\n"
                  "cp house.json original.json\n"
                  "for file in saved/*; do ln -sf ../house.json \"$file\"; done\n"
                  "viscell conform \"$OVERCULLING\" --scenes 1 --level house.json --save saved");
    EXPECT_EXIT(run, 2);
    EXPECT_CONTAINS(run.error_output, "input file house.json");
    ck_assert_int_eq(run_shell("cmp house.json original.json").status, 0);
}

TEST_EACH(output_keeps_its_link_and_its_permissions, countof(writing_commands)) {
    write_house();
    const shell_result run =
        run_shell("rm -f out.vcb target.vcb; ln -s target.vcb out.vcb && %s >/dev/null && "
                  "chmod 640 target.vcb && : >target.vcb && %s >/dev/null && test -L out.vcb && "
                  "test -s target.vcb && stat -c %%a target.vcb",
                  writing_commands[_i], writing_commands[_i]);
    EXPECT_EXIT(run, 0);
    ck_assert_str_eq(run.output, "640\n");
}

TEST(output_may_be_a_pipe) {
    write_house();
    EXPECT_CONTAINS(run_shell(COMPARE "house.json --save-cameras /dev/stdout | cat").output,
                    "\"eye\"");
}

TEST(level_save_refuses_a_source_but_not_the_loaded_vcb) {
    write_house();
    ck_assert_int_eq(
        run_shell("ln house.json linked.vcb && viscell bake house.json -o own.vcb").status, 0);
    vc_level *level;
    ASSERT_OK(
        vc_level_load(&(vc_level_desc){.path = test_get_temp_path("own.vcb")}, &level, &error));
    ASSERT_FAILS(VC_ERROR_FILE, "source file",
                 vc_level_save(level, test_get_temp_path("linked.vcb"), &error));
    ASSERT_OK(vc_level_save(level, test_get_temp_path("own.vcb"), &error));
    vc_level_destroy(level);
}
