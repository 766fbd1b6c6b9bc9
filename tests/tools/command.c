// Tests of `viscell` as a whole, and of its subcommands query, explain, info and plugins.
#include "tests/tools/shell.h"

TEST(help_describes_each_subcommand) {
    shell_result run =
        run_shell("viscell --help && for name in compare explain info plugins query; do "
                  "viscell $name --help || exit; done");
    EXPECT_EXIT(run, 0);
    EXPECT_CONTAINS(run.output, "Compare the schemes on a level");
    EXPECT_CONTAINS(run.output, "Usage: viscell query [OPTION...] LEVEL --cameras FILE");
}

// Each row has the arguments, and a part of the expected message.
static const char *const invalid_commands[][2] = {
    {"", "Commands:"},
    {"qeury", "unknown command \"qeury\"; did you mean \"query\"?"},
    {"query house.json", "--cameras FILE is required"},
    {"query --cameras open", "no LEVEL is given"},
    {"query house.json house.json --cameras open", "is a second LEVEL"},
    {"query missing.json --cameras open", "missing.json"},
    {"query house.json --cameras missing", "missing: No such file"},
    {"query house.json --cameras .", ".: Is a directory"},
    {"query house.json --cameras open --cells portl", "did you mean \"portal\"?"},
    {"query house.json --cameras open >/dev/full", "cannot write to standard output"},
    {"explain house.json --cameras open --entity dsk", "did you mean \"desk\"?"},
    {"explain house.json --cameras open --entity 4", "the level has 4"},
    {"explain house.json --cameras /dev/null --entity 0", "no camera"},
    {"compare house.json --poses -3", "--poses takes an integer"},
    {"compare house.json --cameras open --map missing/map.png", "cannot write missing/map.png"},
    {"info house.json --leak 1,2,3", "--leak takes two points"},
};

TEST_EACH(command_exits_with_2_and_names_cause_when_input_is_invalid, countof(invalid_commands)) {
    write_house();
    shell_result run = run_shell("viscell %s", invalid_commands[_i][0]);
    EXPECT_EXIT(run, 2);
    EXPECT_CONTAINS(run.error_output, invalid_commands[_i][1]);
}

TEST(subcommands_fail_when_level_names_unknown_plugin) {
    write_house();
    shell_result run =
        run_shell("sed 's/\"portal\"/\"portl\"/' house.json >typo.json; "
                  "for name in info 'compare --cameras open' 'query --cameras open'; do "
                  "viscell $name typo.json >/dev/null; echo $?; done");
    ck_assert_str_eq(run.output, "2\n2\n2\n");
    EXPECT_CONTAINS(run.error_output,
                    "typo.json: unknown plugin \"portl\"; did you mean \"portal\"?");
}

TEST(query_prints_one_result_per_nonblank_line) {
    write_house();
    shell_result run = run_shell("{ cat open; echo; cat closed; printf %%s \"$(cat open)\"; } | "
                                 "viscell query house.json --cameras -");
    EXPECT_EXIT(run, 0);
    ck_assert_str_eq(run.output,
                     "{\"visible\": [0, 1, 3]}\n{\"visible\": [0, 3]}\n{\"visible\": [0, 1, 3]}\n");
}

TEST(query_reports_invalid_line_after_earlier_results) {
    write_house();
    shell_result run = run_shell("{ cat open; echo; sed s/hatch/hach/ closed; } >three; "
                                 "viscell query house.json --cameras three");
    EXPECT_EXIT(run, 2);
    ck_assert_str_eq(run.output, "{\"visible\": [0, 1, 3]}\n");
    EXPECT_CONTAINS(run.error_output, "three: line 3: ");
    EXPECT_CONTAINS(run.error_output, "did you mean \"hatch\"?");
}

TEST(query_flushes_each_result_when_input_is_pipe) {
    write_house();
    shell_result run =
        run_shell("mkfifo to from; viscell query house.json --cameras - <to >from &\n"
                  "exec 3>to 4<from; cat closed >&3; timeout 60 head -n 1 <&4; exec 3>&-; wait");
    ck_assert_str_eq(run.output, "{\"visible\": [0, 3]}\n");
}

TEST(query_restarts_from_initial_state_in_each_timed_pass) {
    write_house();
    write_json("move", "{'eye': [2, 1, 5], 'target': [9, 1, 5], "
                       "'move': [{'entity': 0, 'min': [0, 0, 0], 'max': [1, 1, 1]}]}\n");
    shell_result run =
        run_shell("cat open move open | viscell query house.json --cameras - --time | "
                  "sed 's/\"ns\": [1-9][0-9]*/NS/'");
    ck_assert_str_eq(run.output, "{\"visible\": [0, 1, 3], NS}\n{\"visible\": [1, 3], NS}\n"
                                 "{\"visible\": [1, 3], NS}\n");
}

TEST(query_formats_ids_like_printf) {
    constexpr int ENTITY_COUNT = 24000;
    constexpr int MAX_BYTES_PER_ENTITY = 48;
    char *level = calloc(ENTITY_COUNT, MAX_BYTES_PER_ENTITY),
         *expected = calloc(ENTITY_COUNT, MAX_BYTES_PER_ENTITY);
    char *level_end = level + sprintf(level, "{'viscell': 1, 'entities': [");
    char *expected_end = expected + sprintf(expected, "{\"visible\": [");
    uint64_t rng_state = 7;
    for (int id = 0, visible_count = 0; id < ENTITY_COUNT; id++) {
        bool is_visible = id / 2500 != 2 && (id % 1000 == 0 || rng_below(&rng_state, 4));
        level_end += sprintf(level_end, "%s{'min':[%d,0,0],'max':[%d,1,1]}", id ? "," : "",
                             is_visible ? 9 : -9, is_visible ? 9 : -9);
        if (is_visible)
            expected_end += sprintf(expected_end, "%s%d", visible_count++ ? ", " : "", id);
    }
    sprintf(level_end, "]}");
    sprintf(expected_end, "]}\n{\"visible\": []}\n");
    write_json("many.json", level);
    write_json("two",
               "{'eye': [0, 0, 0], 'target': [1, 0, 0]}\n{'eye': [0, 9, 0], 'target': [0, 10, 0]}");
    shell_result run = run_shell("viscell query many.json --cameras two");
    EXPECT(strcmp(run.output, expected) == 0, "got %.200s%s", run.output, run.error_output);
    free(level);
    free(expected);
}

TEST(json_heap_keeps_values_when_level_spans_many_slabs) {
    FILE *file = fopen(test_get_temp_path("long.json"), "w");
    fputs("{\"entities\": [{\"min\": [9, 0, 0], \"max\": [9, 1, 1]}], \"data\": {\"a/1\": [", file);
    for (int i = 0; i < 100000; i++) fputs("0,", file);
    fputs("0]}, \"viscell\": 1}", file);
    fclose(file);
    write_json("one", "{'eye': [0, 0, 0], 'target': [1, 0, 0]}");
    ck_assert_str_eq(run_shell("viscell query long.json --cameras one").output,
                     "{\"visible\": [0]}\n");
}

TEST(explain_reports_each_scheme_for_name_or_id) {
    write_house();
    shell_result run = run_shell(
        "viscell explain house.json --cameras closed --entity desk --cells octree,portal");
    EXPECT_EXIT(run, 0);
    EXPECT(strstr(run.output, "desk: culled by portal: ") == run.output, "%s", run.output);
    EXPECT_CONTAINS(run.output, "line 1, octree: kept 4 of 4");
    EXPECT_CONTAINS(run.output, "line 1, portal: kept 2 of 4");
    run = run_shell("viscell explain house.json --cameras open --entity 1");
    EXPECT(strstr(run.output, "desk: ") == run.output && !strstr(run.output, "culled"), "%s",
           run.output);
    EXPECT_CONTAINS(run.output, "east");
}

TEST(output_replaces_control_characters_in_names) {
    write_house();
    write_json("odd.json", "{'viscell': 1, 'entities': [{'name': 'a\\u001b\\nb', "
                           "'door': 'c\\u001b\\nd', 'min': [0, 0, 0], 'max': [1, 1, 1]}]}");
    shell_result run =
        run_shell("viscell info odd.json && viscell explain odd.json --cameras open "
                  "--entity 0 && viscell explain odd.json --cameras open --entity ab");
    EXPECT_CONTAINS(run.output, "doors       c  d\n");
    EXPECT_CONTAINS(run.output, "\na  b: ");
    EXPECT_CONTAINS(run.error_output, "did you mean \"a  b\"");
}

TEST(info_counts_level_contents) {
    write_house();
    shell_result run = run_shell("viscell info house.json");
    EXPECT_EXIT(run, 0);
    EXPECT_CONTAINS(run.output, "entities    4, of which 1 occlude");
    EXPECT_CONTAINS(run.output, "rooms       2, with 1 portal\n");
    EXPECT_CONTAINS(run.output, "doors       hatch");
    EXPECT_CONTAINS(run.output, "Nothing looks wrong.");
}

TEST(info_warns_when_room_has_no_portal) {
    write_house();
    shell_result run =
        run_shell("sed 's/\"rooms\": \\[{/&\"name\": \"vault\", \"min\": [30,0,0], "
                  "\"max\": [33,3,3]}, {/' house.json >vault.json; viscell info vault.json");
    EXPECT_EXIT(run, 0);
    EXPECT(strstr(run.output, "warning: ") && strstr(strstr(run.output, "warning: "), "vault"),
           "%s", run.output);
}

TEST(info_traces_leak_around_wall) {
    write_house();
    shell_result run = run_shell("viscell info house.json --leak 9,1,1:11,1,1");
    EXPECT_EXIT(run, 0);
    EXPECT_CONTAINS(run.output, "    9,1,1\n");
    EXPECT_CONTAINS(run.output, "the narrowest point");
}

TEST(plugins_lists_loaded_plugins_and_load_errors) {
    shell_result run = run_shell("mkdir found; cp $OVERCULLING found; echo text >found/broken.so; "
                                 "VISCELL_PLUGIN_PATH=$PWD/found viscell plugins");
    EXPECT_EXIT(run, 0);
    EXPECT_CONTAINS(run.output, "overculling: Culls every third entity");
    EXPECT_CONTAINS(run.output, "found/overculling.so");
    EXPECT_CONTAINS(run.output, "broken: does not load");
    EXPECT_CONTAINS(run.output, "octree: ");
}

TEST_MAPS(info_lists_and_describes_maps_in_data_directory, 1) {
    shell_result run = run_shell("viscell info --data \"$VISCELL_MAPS\" && "
                                 "viscell info --data \"$VISCELL_MAPS\" maps/oa_dm1.bsp");
    EXPECT_EXIT(run, 0);
    EXPECT_CONTAINS(run.output, "maps/kaos2.bsp\n");
    EXPECT_CONTAINS(run.output, "z is up");
    EXPECT_CONTAINS(run.output, "clusters; each sees");
}
