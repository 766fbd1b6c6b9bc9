// `viscell conform`: runs the conformance suite on a plugin, and saves the scenes that fail.
#include "common/base/ascii.h"
#include "tools/cli/subcommand.h"
#include "tools/common/level_loading.h"
#include "tools/common/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <viscell/conform.h>
#include <viscell/replay.h>

enum { KEY_SEED = 256, KEY_LEVEL, KEY_SCENES, KEY_FORMAT, KEY_TIMEOUT, KEY_SAVE, KEY_NO_FORK };

typedef struct conform_arguments {
    vc_conform_desc test;
    vc_level_desc level;
    vc_conform_format format;
    const char *output_directory;
} conform_arguments;

static vc_conform_format parse_format(const struct argp_state *state, const char *argument) {
    static const char *const names[] = {"text", "tap", "junit"};
    for (size_t i = 0; i < countof(names); i++)
        if (!ascii_strcasecmp(argument, names[i])) return (vc_conform_format)i;
    argp_error(state, "--format is \"%s\"; it takes text, tap or junit", argument);
    return VC_CONFORM_TEXT;
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    conform_arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT: state->child_inputs[0] = &arguments->level; break;
    case KEY_SEED:
        arguments->test.seed = parse_integer(state, "--seed", argument, 0, UINT64_MAX);
        break;
    case KEY_SCENES:
        arguments->test.scenes = (uint32_t)parse_integer(state, "--scenes", argument, 1, 1000000);
        break;
    case KEY_TIMEOUT:
        arguments->test.seconds = (double)parse_integer(state, "--timeout", argument, 1, 86400);
        break;
    case KEY_LEVEL: arguments->level.path = argument; break;
    case KEY_FORMAT: arguments->format = parse_format(state, argument); break;
    case KEY_SAVE: arguments->output_directory = argument; break;
    case KEY_NO_FORK: arguments->test.in_process = true; break;
    case ARGP_KEY_NO_ARGS: argp_error(state, "no PLUGIN is given"); break;
    case ARGP_KEY_ARG:
        if (arguments->test.plugin)
            argp_error(state, "\"%s\" is a second PLUGIN; it takes one", argument);
        arguments->test.plugin = argument;
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

// Writes the level of a failed check if `is_level`, and otherwise its camera lines.
static void save_reproduction(const char *output_directory, const vc_conform_result *result,
                              bool is_level) {
    char *path =
        format_string("%s/%s.%s", output_directory, result->name, is_level ? "json" : "jsonl");
    if (mkdir(output_directory, 0777) != 0 && errno != EEXIST)
        exit_with_error("cannot create the directory %s: %s", output_directory, strerror(errno));
    reserve_output(path);
    output_file output;
    open_output(&output);
    if (is_level) CHECK_OR_EXIT(vc_level_write(result->level, output.stream, &error));
    for (uint32_t i = 0; !is_level && i < result->line_count; i++)
        CHECK_OR_EXIT(vc_camera_line_write(&result->lines[i], output.stream, &error));
    commit_output(&output, path);
    print_message("wrote %s", path);
    free(path);
}

static int run_subcommand(int argc, char **argv) {
    static const struct argp_option options[] = {
        {"seed", KEY_SEED, "N", .doc = "Generate other scenes (0)"},
        {"scenes", KEY_SCENES, "N", .doc = "Run this many scenes (64)"},
        {"level", KEY_LEVEL, "LEVEL", .doc = "Test on this level; its occluders block sight"},
        {"format", KEY_FORMAT, "FORMAT", .doc = "text, tap or junit"},
        {"save", KEY_SAVE, "DIR", .doc = "Write each failure's scene as DIR/CHECK.json and .jsonl"},
        {"timeout", KEY_TIMEOUT, "SECONDS",
         .doc = "The time after which a plugin call counts as hung (10)"},
        {"no-fork", KEY_NO_FORK, .doc = "Run the plugin in this process, for a debugger"},
        {}};
    static const struct argp_child children[] = {{.argp = &data_argp}, {}};
    static const struct argp argp = {
        options, parse_option, "PLUGIN",
        "Test a plugin against the two Cell rules and an independent reference.\v"
        "PLUGIN is a name, or a path such as ./grid.so, with any options: occlusion:shapes=1. "
        "The exit status is 1 if a check fails.",
        .children = children};
    conform_arguments arguments = {
        .test = {.write_level = vc_level_write, .write_line = vc_camera_line_write}};
    argp_parse(&argp, argc, argv, 0, nullptr, &arguments);

    vc_level *level = nullptr;
    vc_builder builder;
    if (arguments.level.path) {
        level = open_level(&arguments.level);
        builder = vc_builder_level(level);
        arguments.test.level = &builder;
    }
    vc_conform_report *report = nullptr;
    CHECK_OR_EXIT(vc_conform_run(&arguments.test, &report, &error));
    vc_conform_write(report, arguments.format, stdout);
    for (int check = 0; arguments.output_directory && check < VC_CHECK_COUNT; check++) {
        if (report->results[check].level)
            save_reproduction(arguments.output_directory, &report->results[check], true);
        if (report->results[check].line_count)
            save_reproduction(arguments.output_directory, &report->results[check], false);
    }
    int status = report->failures ? EXIT_CHECK_FAILED : EXIT_SUCCESS;
    vc_conform_destroy(report);
    vc_level_destroy(level);
    return status;
}

DEFINE_SUBCOMMAND(conform) = {"conform", "Test that a plugin obeys the rules", run_subcommand};
