// A two-pass LSD radix sort on only the leading key bits that distinguish most keys. The few runs
// that tie in those bits are then sorted recursively.
#include "core/world/radix_sort.h"

// Up to this count, an insertion sort is faster than clearing the histograms.
constexpr uint32_t INSERTION_SORT_MAX_COUNT = 24;
// Two histograms of this many bits take 16 KiB, and stay in the L1 cache.
constexpr uint32_t MAX_DIGIT_BITS = 11;

static void insertion_sort(uint64_t *pairs, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        uint64_t pair = pairs[i];
        uint32_t index = i;
        for (; index && pairs[index - 1] >> 32 > pair >> 32; index--)
            pairs[index] = pairs[index - 1];
        pairs[index] = pair;
    }
}

static uint32_t get_bit_width(uint32_t number) { return 32 - (uint32_t)__builtin_clz(number | 1); }

// Sorts in two passes, to `scratch` and back. Returns the index of the lowest bit that they use.
static uint32_t sort_by_leading_bits(uint64_t *pairs, size_t count, uint64_t *scratch) {
    uint32_t differing_bits = 0, first = (uint32_t)(pairs[0] >> 32);
    for (size_t i = 0; i < count; i++) differing_bits |= (uint32_t)(pairs[i] >> 32) ^ first;
    // The digits are wide because float keys spend their leading bits on an exponent with few
    // values.
    uint32_t digit_bits = get_bit_width((uint32_t)count) / 2 + 5,
             key_bits = get_bit_width(differing_bits);
    if (digit_bits > MAX_DIGIT_BITS) digit_bits = MAX_DIGIT_BITS;
    if (digit_bits > (key_bits + 1) / 2) digit_bits = (key_bits + 1) / 2;
    uint32_t low_shift = 32 + (key_bits > 2 * digit_bits ? key_bits - 2 * digit_bits : 0),
             high_shift = low_shift + digit_bits;
    uint32_t mask = (1U << digit_bits) - 1, offsets[1 << MAX_DIGIT_BITS][2], totals[2] = {};
    memset(offsets, 0, sizeof *offsets << digit_bits);
    for (size_t i = 0; i < count; i++) {
        offsets[pairs[i] >> low_shift & mask][0]++;
        offsets[pairs[i] >> high_shift & mask][1]++;
    }
    for (uint32_t digit = 0; digit <= mask; digit++)
        for (int pass = 0; pass < 2; pass++) {
            uint32_t size = offsets[digit][pass];
            offsets[digit][pass] = totals[pass];
            totals[pass] += size;
        }
    for (size_t i = 0; i < count; i++)
        scratch[offsets[pairs[i] >> low_shift & mask][0]++] = pairs[i];
    for (size_t i = 0; i < count; i++)
        pairs[offsets[scratch[i] >> high_shift & mask][1]++] = scratch[i];
    return low_shift;
}

static void sort_pairs(uint64_t *pairs, uint32_t count, uint64_t *scratch) {
    if (count <= INSERTION_SORT_MAX_COUNT) {
        insertion_sort(pairs, count);
        return;
    }
    uint32_t low_shift = sort_by_leading_bits(pairs, count, scratch);
    for (uint32_t index = 1; low_shift > 32 && index < count; index++) {
        if (pairs[index - 1] >> 32 <= pairs[index] >> 32) continue;
        uint32_t first = index - 1;
        while (first && pairs[first - 1] >> low_shift == pairs[index] >> low_shift) first--;
        while (index < count && pairs[index] >> low_shift == pairs[first] >> low_shift) index++;
        sort_pairs(pairs + first, index - first, scratch);
    }
}

void vci_radix_sort_pairs(uint64_t *pairs, uint32_t count) {
    if (count) sort_pairs(pairs, count, pairs + count);
}
