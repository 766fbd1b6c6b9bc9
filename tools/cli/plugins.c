// `viscell plugins`: lists the plugins on the search path, with their files, data and options.
#include "tools/cli/subcommand.h"

static void print_option(const vc_option *option) {
    printf("    option  %s=", option->name);
    if (option->choices) printf("%s", option->choices);
    else if (option->is_text) printf("TEXT");
    else printf("%g..%g (%g)", option->min, option->max, option->fallback);
    printf("%s%s\n", option->help ? ": " : "", option->help ? option->help : "");
}

static void print_plugin(void *user, const vc_plugin_report *report) {
    ++*(unsigned *)user;
    const vc_plugin *plugin = report->plugin;
    const char *path = report->path ? report->path : "(linked in)";
    if (!plugin) {
        printf("%s: does not load\n    file    %s\n    cause   %s\n", report->name, path,
               report->problem);
        return;
    }
    const char *summary = plugin->summary ? plugin->summary : "";
    printf("%s: %s\n    file    %s\n", report->name,
           report->shadowed ? "not used, since one of this name is found first" : summary, path);
    if (report->shadowed) return;
    for (const char *const *kind = plugin->reads; kind && *kind; kind++)
        printf("    reads   %s\n", *kind);
    for (const vc_option *option = plugin->options; option && option->name; option++)
        print_option(option);
}

static int run_subcommand(int argc, char **argv) {
    static const struct argp argp = {
        .doc = "List the plugins that are found, with their files, the level data they read and "
               "their options.\v"
               "Plugins are searched for in the directories of VISCELL_PLUGIN_PATH, then in the "
               "installed plugin directory; never in the working directory."};
    argp_parse(&argp, argc, argv, 0, nullptr, nullptr);
    vc_stage *stage;
    unsigned plugin_count = 0;
    CHECK_OR_EXIT(vc_stage_create(&(vc_stage_desc){.logger = warning_logger}, &stage, &error));
    CHECK_OR_EXIT(vc_stage_list_plugins(stage, print_plugin, &plugin_count, &error));
    vc_stage_destroy(stage);
    if (!plugin_count)
        print_message("no plugin is found; add their directory to VISCELL_PLUGIN_PATH");
    return EXIT_SUCCESS;
}

DEFINE_SUBCOMMAND(plugins) = {"plugins", "List the plugins that are found", run_subcommand};
