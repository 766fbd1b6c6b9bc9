// Seeds of the gltf fuzz target.
#ifndef TESTS_FUZZ_GLTF_SEEDS_H
#define TESTS_FUZZ_GLTF_SEEDS_H

#include "tests/fuzz/targets.h"

void fuzz_seed_gltf(fuzz_seed_callback *add_seed, void *user);

#endif
