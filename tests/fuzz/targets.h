// The fuzz targets. Each runs a parser, builds a Stage from what it read, and queries that Stage.
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include <viscell/base.h>

typedef void fuzz_seed_callback(void *user, const void *bytes, size_t size);

typedef struct fuzz_target {
    const char *name;
    // Returns true if the input was accepted. Aborts if a documented guarantee is violated.
    bool (*run)(const uint8_t *bytes, size_t size);
    // Calls `add_seed` with inputs that `run` accepts.
    void (*generate_seeds)(fuzz_seed_callback *add_seed, void *user);
} fuzz_target;

// The last element has no name.
extern const fuzz_target fuzz_targets[];

// The targets write their files in `directory`.
void fuzz_start(const char *directory);
void fuzz_stop();

#endif
