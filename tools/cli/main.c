// The entry point of `viscell`: finds the subcommand, and passes it the remaining arguments.
#include "tools/cli/subcommand.h"

#include <string.h>

// The build defines SUBCOMMANDS as X(name) for each subcommand.
#define X(name) extern const subcommand subcommand_##name;
SUBCOMMANDS
#undef X
#define X(name) &subcommand_##name,
static const subcommand *const subcommands[] = {SUBCOMMANDS nullptr};
#undef X

static const subcommand *find_subcommand(const char *name) {
    name_suggestion suggestion = {.unknown_name = name};
    for (const subcommand *const *entry = subcommands; *entry; entry++) {
        if (strcmp((*entry)->name, name) == 0) return *entry;
        vci_add_name_candidate(&suggestion, (*entry)->name);
    }
    vc_error error;
    (void)vci_set_unknown_name_error(&error, "command", &suggestion);
    exit_with_error("%s \"viscell --help\" lists them", error.message);
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    if (key == ARGP_KEY_NO_ARGS) {
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP | ARGP_HELP_EXIT_ERR);
    } else if (key == ARGP_KEY_ARG) {
        const subcommand *selected = find_subcommand(argument);
        char name[64], **subcommand_argv = state->argv + state->next - 1;
        snprintf(name, sizeof name, "viscell %s", selected->name);
        subcommand_argv[0] = name;
        exit(selected->run_subcommand(state->argc - state->next + 1, subcommand_argv));
    }
    return ARGP_ERR_UNKNOWN;
}

int main(int argc, char **argv) {
    static char name[] = "viscell";
    init_program(argv[0] = name);

    struct argp_option options[countof(subcommands) + 2] = {{.doc = "Commands:", .group = 1}};
    int count = 0;
    for (; subcommands[count]; count++)
        options[count + 1] = (struct argp_option){.name = subcommands[count]->name,
                                                  .flags = OPTION_DOC | OPTION_NO_USAGE,
                                                  .doc = subcommands[count]->summary};
    options[count + 1] = (struct argp_option){.doc = "Options:", .group = -1};
    const struct argp argp = {
        .options = options,
        .parser = parse_option,
        .args_doc = "COMMAND [ARGUMENT...]",
        .doc = "Find what a renderer need not draw.\v"
               "\"viscell COMMAND --help\" describes a command. The exit status is 0 when done, 1 "
               "when a check failed, and 2 for bad input or usage."};
    argp_parse(&argp, argc, argv, ARGP_IN_ORDER, nullptr, nullptr);
    return EXIT_BAD_INPUT;
}
