// Transposes a 64 by 64 bit matrix.
#ifndef LEVEL_BAKE_PVS_TRANSPOSE_H
#define LEVEL_BAKE_PVS_TRANSPOSE_H

#include <stdint.h>

// Bit j of word i becomes bit i of word j. It swaps ever smaller blocks across the diagonal.
static inline void transpose_bit_matrix(uint64_t matrix[64]) {
    uint64_t low_mask = UINT32_MAX;
#pragma GCC unroll 6
    for (int size = 32; size; size /= 2, low_mask ^= low_mask << size)
        for (int start = 0; start < 64; start += 2 * size)
            for (int i = start; i < start + size; i++) {
                uint64_t difference = (matrix[i] >> size ^ matrix[i + size]) & low_mask;
                matrix[i] ^= difference << size;
                matrix[i + size] ^= difference;
            }
}

#endif
