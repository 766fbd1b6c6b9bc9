// The fuzz target whose input is a sequence of API calls.
#ifndef TESTS_FUZZ_CALLS_H
#define TESTS_FUZZ_CALLS_H

#include "tests/fuzz/targets.h"

bool fuzz_run_calls(const uint8_t *bytes, size_t size);
void fuzz_seed_calls(fuzz_seed_callback *add_seed, void *user);

#endif
