/* The main function of a program that writes a generated level to standard output. */
#ifndef LEVELS_GENERATOR_H
#define LEVELS_GENERATOR_H

#include "common/base/memory.h"

#include <stdlib.h>
#include <viscell/replay.h>

typedef struct level_generator {
    const char *program, *argument; // The one argument is a size, from 1 to `max_size`. argument is
                                    // a size, from 1 to `max_size` */
    long default_size, max_size;
    const vc_level *(*create)(uint32_t size, memory_arena *arena);
} level_generator;

static inline int run_generator(const level_generator *generator, int argc, char **argv) {
    char *end = nullptr;
    long size = argc > 1 ? strtol(argv[1], &end, 10) : generator->default_size;
    if (argc > 2 || (end && *end) || size < 1 || size > generator->max_size) {
        (void)fprintf(stderr, "usage: %s [%s], from 1 to %ld\n", generator->program,
                      generator->argument, generator->max_size);
        return 2;
    }
    memory_arena arena = {};
    vc_error error = {.message = "out of memory"};
    const vc_level *level = generator->create((uint32_t)size, &arena);
    bool written = level && vc_level_write(level, stdout, &error) == VC_OK;
    vci_arena_free(&arena);
    if (!written) (void)fprintf(stderr, "%s: %s\n", generator->program, error.message);
    return !written;
}

#endif
