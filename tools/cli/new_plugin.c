// `viscell new-plugin`: writes a copy of examples/grid/ under a new name.
#include "common/base/ascii.h"
#include "level/io/output_file.h"
#include "tools/cli/subcommand.h"
#include "tools/common/output.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int MAX_NAME_LENGTH = 48;

static const char source_template[] = {
#embed "../../examples/grid/grid.c"
    , '\0'};
static const char makefile_template[] = {
#embed "../../examples/grid/Makefile.template"
    , '\0'};

// An array of these ends with a NULL pattern.
typedef struct substitution {
    const char *pattern;
    char *replacement;
} substitution;

static vc_status write_template(const char *path, const char *text,
                                const substitution *substitutions, vc_error *error) {
    output_file output;
    open_output(&output);
    while (*text) {
        const substitution *match = substitutions;
        while (match->pattern && strncmp(text, match->pattern, strlen(match->pattern)) != 0)
            match++;
        if (match->pattern) fputs(match->replacement, output.stream);
        else fputc(*text, output.stream);
        text += match->pattern ? strlen(match->pattern) : 1;
    }
    if (fflush(output.stream) != 0) exit_with_error("out of memory");
    const vc_status status = vci_write_file_atomically(path, output.bytes, output.size, error);
    discard_output(&output);
    return vci_add_error_context(error, status, "cannot write %s", path);
}

// The directory must be new, so nothing is overwritten. A failure removes it, to allow a retry.
static void write_plugin_directory(const char *name, const substitution *substitutions) {
    if (mkdir(name, 0777) != 0)
        exit_with_error("cannot create the directory %s: %s", name, strerror(errno));
    char source_path[2 * MAX_NAME_LENGTH + sizeof "/.c"];
    char makefile_path[MAX_NAME_LENGTH + sizeof "/Makefile"];
    snprintf(source_path, sizeof source_path, "%s/%s.c", name, name);
    snprintf(makefile_path, sizeof makefile_path, "%s/Makefile", name);
    vc_error error;
    if (write_template(source_path, source_template, substitutions, &error) == VC_OK &&
        write_template(makefile_path, makefile_template, substitutions, &error) == VC_OK)
        return;
    unlink(source_path);
    rmdir(name);
    exit_with_error("%s", error.message);
}

// Returns the pkgconfig directory beside the loaded libviscell, escaped for a Makefile. The caller
// frees it.
static char *get_pkg_config_directory() {
    Dl_info library;
    char *path =
        dladdr(vc_status_text(VC_OK), &library) ? realpath(library.dli_fname, nullptr) : nullptr;
    const char *directory = path && !strpbrk(path, "\n\\:") ? dirname(path) : "/usr/local/lib";
    char *escaped = allocate_zeroed(2 * strlen(directory) + sizeof "/pkgconfig", 1), *end = escaped;
    for (; *directory; *end++ = *directory++)
        if (*directory == '$' || *directory == '#') *end++ = *directory == '$' ? '$' : '\\';
    memcpy(end, "/pkgconfig", sizeof "/pkgconfig");
    free(path);
    return escaped;
}

static bool is_valid_name(const char *name) {
    for (const char *cursor = name; *cursor; cursor++)
        if (!ascii_is_alnum(*cursor) && *cursor != '_' && *cursor != '-') return false;
    return ascii_is_alpha(*name) && strlen(name) <= MAX_NAME_LENGTH;
}

static void warn_of_name_conflict(void *name, const vc_plugin_report *plugin) {
    if (!ascii_strcasecmp(plugin->name, name))
        print_message("warning: `make install` may replace or hide %s, of the same name",
                      plugin->path);
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    char **name = state->input;
    if (key == ARGP_KEY_NO_ARGS) argp_error(state, "no NAME is given");
    if (key != ARGP_KEY_ARG) return ARGP_ERR_UNKNOWN;
    if (*name) argp_error(state, "\"%s\" is a second NAME; it takes one", argument);
    if (!is_valid_name(argument))
        argp_error(state,
                   "\"%s\" is not a valid NAME: start with a letter, then use up to %d letters, "
                   "digits, - and _",
                   argument, MAX_NAME_LENGTH - 1);
    *name = argument;
    return 0;
}

static int run_subcommand(int argc, char **argv) {
    static const struct argp argp = {
        .parser = parse_option,
        .args_doc = "NAME",
        .doc =
            "Create a directory NAME with a working plugin to start from.\v"
            "It holds NAME.c, a uniform grid, and a Makefile with the targets check and install."};
    char *name = nullptr;
    argp_parse(&argp, argc, argv, 0, nullptr, &name);

    substitution substitutions[] = {{"VC_PLUGIN(grid)", format_string("VC_PLUGIN(%s)", name)},
                                    {"\"grid\"", format_string("\"%s\"", name)},
                                    {"NAME = grid", format_string("NAME = %s", name)},
                                    {"@PKG_CONFIG_DIRECTORY@", get_pkg_config_directory()},
                                    {}};
    for (char *dash; (dash = strchr(substitutions[0].replacement, '-'));) *dash = '_';
    write_plugin_directory(name, substitutions);
    for (substitution *entry = substitutions; entry->pattern; entry++) free(entry->replacement);

    vc_stage *stage = nullptr;
    CHECK_OR_EXIT(vc_stage_create(nullptr, &stage, &error));
    CHECK_OR_EXIT(vc_stage_list_plugins(stage, warn_of_name_conflict, name, &error));
    vc_stage_destroy(stage);
    printf("Wrote %s/%s.c and %s/Makefile. Next: make -C %s check\n", name, name, name, name);
    return EXIT_SUCCESS;
}

DEFINE_SUBCOMMAND(new_plugin) = {"new-plugin", "Write a plugin to start from", run_subcommand};
