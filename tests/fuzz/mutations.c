// Runs each fuzz target on seeded mutations of its seeds: the part of fuzzing that is quick and
// needs no libFuzzer.
#include "tests/fuzz/targets.h"
#include "tests/support/test.h"

constexpr uint32_t MUTANTS_PER_SEED = 40;

typedef struct mutation_run {
    const fuzz_target *target;
    uint64_t random;
    uint32_t accepted_count, rejected_count;
} mutation_run;

static void mutate(uint8_t *bytes, size_t *size, uint64_t *random) {
    static const uint32_t words[] = {0, 1, 0xFFFFFFFF, 0x7FFFFFFF, 0x80000000, 0x7F7FFFFF};
    static const char characters[] = "0123456789-.e{}[]\",: \n/*";
    size_t offset = rng_below(random, (uint32_t)*size - 4);
    switch (rng_below(random, 8)) {
    case 0: *size = offset + 5; break;
    case 1: memmove(bytes + offset, bytes + rng_below(random, (uint32_t)*size - 4), 4); break;
    case 2: memcpy(bytes + offset / 4 * 4, &words[rng_below(random, countof(words))], 4); break;
    case 3: bytes[offset] = (uint8_t)characters[rng_below(random, sizeof characters - 1)]; break;
    case 4: bytes[offset] ^= (uint8_t)(1 << rng_below(random, 8)); break;
    default: // Changing a digit keeps text well formed, so it gets past the parser.
        while (offset < *size - 1 && (bytes[offset] < '0' || bytes[offset] > '9')) offset++;
        bytes[offset] = (uint8_t)('0' + rng_below(random, 10));
    }
}

static void run_mutants(void *user, const void *seed, size_t seed_size) {
    mutation_run *run = user;
    EXPECT(run->target->run(seed, seed_size), "%s refuses its own seed", run->target->name);
    uint8_t *bytes = malloc(seed_size);
    for (uint32_t i = 0; i < MUTANTS_PER_SEED; i++) {
        size_t size = seed_size;
        memcpy(bytes, seed, size);
        for (uint32_t k = 0; k <= i % 3; k++) mutate(bytes, &size, &run->random);
        bool accepted = run->target->run(bytes, size);
        run->accepted_count += accepted;
        run->rejected_count += !accepted;
    }
    free(bytes);
}

static int count_targets() {
    int count = 0;
    while (fuzz_targets[count].name) count++;
    return count;
}

TEST_EACH(fuzz_target_neither_crashes_nor_leaks_when_input_is_mutated, count_targets()) {
    char *directory = strdup(test_get_temp_path(""));
    fuzz_start(directory);
    mutation_run run = {&fuzz_targets[_i], .random = 1};
    run.target->generate_seeds(run_mutants, &run);
    EXPECT(run.accepted_count > run.rejected_count / 20, "%s: only %u mutants got past the parser",
           run.target->name, run.accepted_count);
    fuzz_stop();
    free(directory);
}
