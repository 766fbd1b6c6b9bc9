// A subcommand of `viscell`. `SUBCOMMANDS += name` in a local.am adds it to the command's table.
#ifndef TOOLS_CLI_SUBCOMMAND_H
#define TOOLS_CLI_SUBCOMMAND_H

#include "tools/common/options.h"

typedef struct subcommand {
    const char *name, *summary;
    // Returns the exit status. argv[0] is "viscell NAME", as argp_parse expects.
    int (*run_subcommand)(int argc, char **argv);
} subcommand;

// Usage: DEFINE_SUBCOMMAND(bake) = {"bake", "A one-line summary", run_subcommand};
#define DEFINE_SUBCOMMAND(name)                                                                    \
    extern const subcommand subcommand_##name;                                                     \
    const subcommand subcommand_##name

#endif
