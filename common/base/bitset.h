// Bitsets, as arrays of 64-bit words.
#ifndef COMMON_BASE_BITSET_H
#define COMMON_BASE_BITSET_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline size_t bitset_word_count(size_t bit_count) { return (bit_count + 63) / 64; }
static inline bool bitset_contains(const uint64_t *set, size_t i) {
    return set[i / 64] >> i % 64 & 1;
}
static inline void bitset_insert(uint64_t *set, size_t i) { set[i / 64] |= UINT64_C(1) << i % 64; }
static inline void bitset_remove(uint64_t *set, size_t i) {
    set[i / 64] &= ~(UINT64_C(1) << i % 64);
}

// Clears the lowest set bit of `*word`, which is not 0, and returns its index.
static inline uint32_t pop_lowest_bit(uint64_t *word) {
    uint32_t index = (uint32_t)__builtin_ctzll(*word);
    *word &= *word - 1;
    return index;
}

// Writes to `out` the `ids` that are not yet in `set`, inserts them, and returns their count. `out`
// needs capacity for one more id than that.
static inline uint32_t bitset_copy_unique(uint64_t *set, const uint32_t *ids, uint32_t count,
                                          uint32_t *out) {
    uint32_t unique_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = out[unique_count] = ids[i];
        unique_count += !bitset_contains(set, id);
        bitset_insert(set, id);
    }
    return unique_count;
}

// As bitset_copy_unique, in place.
static inline uint32_t bitset_filter_unique(uint64_t *set, uint32_t *ids, uint32_t count) {
    return bitset_copy_unique(set, ids, count, ids);
}

// Empties a set that contains exactly `ids`, in time proportional to `count`.
static inline void bitset_clear_sparse(uint64_t *set, const uint32_t *ids, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) set[ids[i] / 64] = 0;
}

// ORs `source` into `destination`. Both are bitsets of `size` bytes, such as rows of a PVS.
static inline void byte_bitset_union(uint8_t *destination, const uint8_t *source, size_t size) {
    size_t i = 0;
    for (uint64_t destination_word, word; i + sizeof word <= size; i += sizeof word) {
        memcpy(&destination_word, destination + i, sizeof destination_word);
        memcpy(&word, source + i, sizeof word);
        word |= destination_word;
        memcpy(destination + i, &word, sizeof word);
    }
    for (; i < size; i++) destination[i] |= source[i];
}

#endif
