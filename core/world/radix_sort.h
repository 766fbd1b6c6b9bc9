// Sorts 32-bit values by 32-bit keys, packed in 64-bit pairs with the key in the high half.
#ifndef CORE_WORLD_RADIX_SORT_H
#define CORE_WORLD_RADIX_SORT_H

#include <stdint.h>
#include <string.h>

static inline uint64_t pack_sort_pair(uint32_t key, uint32_t value) {
    return (uint64_t)key << 32 | value;
}

// Returns a key whose unsigned order is the order of the floats.
static inline uint32_t float_to_sort_key(float number) {
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits >> 31 ? ~bits : bits | UINT32_C(1) << 31;
}

// A stable sort by ascending key. `pairs` has capacity for 2 * `count` elements.
void vci_radix_sort_pairs(uint64_t *pairs, uint32_t count);

#endif
