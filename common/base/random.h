// Seeded random numbers that are the same on every platform (SplitMix64). Any seed is a valid
// state.
#ifndef COMMON_BASE_RANDOM_H
#define COMMON_BASE_RANDOM_H

#include <stdint.h>

static inline uint64_t rng_next(uint64_t *state) {
    uint64_t z = *state += UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

static inline uint32_t rng_below(uint64_t *state, uint32_t limit) {
    return (uint32_t)((rng_next(state) >> 32) * limit >> 32);
}

static inline float rng_between(uint64_t *state, float low, float high) {
    return low + (high - low) * (float)(rng_next(state) >> 40) * 0x1p-24F;
}

#endif
