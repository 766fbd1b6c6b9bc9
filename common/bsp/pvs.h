// Reads the rows of a potentially visible set (PVS) in 64-bit words.
#ifndef COMMON_BSP_PVS_H
#define COMMON_BSP_PVS_H

#include <viscell/bsp.h>

// Returns the 64 bits of the row of `cluster` that start at bit 64 * `word_index`. Bits past the
// last cluster are clear.
static inline uint64_t load_pvs_word(const vc_bsp *bsp, uint32_t cluster, uint32_t word_index) {
    const size_t row_size = ((size_t)bsp->cluster_count + 7) / 8;
    const size_t first_byte = (size_t)word_index * 8;
    const uint8_t *bytes = bsp->pvs + cluster * row_size + first_byte;
    const uint32_t remaining_bit_count = bsp->cluster_count - 64 * word_index;
    uint64_t word = 0;
    if (remaining_bit_count < 64) {
        for (size_t i = 0; first_byte + i < row_size; i++) word |= (uint64_t)bytes[i] << 8 * i;
        return word & ((UINT64_C(1) << remaining_bit_count) - 1);
    }
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) word |= (uint64_t)bytes[i] << 8 * i;
    return word;
}

#endif
