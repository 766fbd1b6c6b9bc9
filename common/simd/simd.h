/* One wide float type, so that a kernel is written once and compiled for each instruction set.

   Put the kernels in NAME.inc, and give each set a file of its own:

       #include "common/simd/simd_avx2.h"     (or simd_base.h, simd_avx512.h)
       #ifdef SIMD_WIDTH                 (not defined where the target lacks the set)
       #include "NAME.inc"
       SIMD_END
       #endif

   NAME.inc exports its table as SIMD_NAME(table), and SIMD_SELECT chooses one at run time. No
   compiler flag is needed. Nothing is fused into a multiply-add, so that every set rounds alike.

   Each set's header defines SIMD_WIDTH, the types vf and vi, and:
       vf_less_mask(a, b)                 a bit for each lane where a < b
       vi_sign_mask(v)                   a bit for each lane that is negative, as a true comparison
   is vf_min(a, b), vf_max(a, b)    for numbers; what a NaN gives differs between sets
       vi_compress(out, v, bits)     stores the chosen lanes, and up to a whole vector after them
       vf_load_quads(rows)                 four floats from each of SIMD_WIDTH / 4 addresses
       SIMD_QUADS(F)                 F(0), F(4), ... for each group of four lanes */
#ifndef COMMON_SIMD_SIMD_H
#define COMMON_SIMD_SIMD_H

#include <stdint.h>
#include <string.h>

#define SIMD_FULL_MASK ((1U << SIMD_WIDTH) - 1)
#define SIMD_INLINE static inline __attribute__((always_inline, unused))

/* A bit for each of the first `count` lanes of a vector. */
SIMD_INLINE uint32_t vector_mask_below(uint32_t count) {
    return (1U << (count < SIMD_WIDTH ? count : SIMD_WIDTH)) - 1;
}

SIMD_INLINE vf vf_load(const float *from) {
    vf v;
    memcpy(&v, from, sizeof v);
    return v;
}

SIMD_INLINE vi vi_load(const uint32_t *from) {
    vi v;
    memcpy(&v, from, sizeof v);
    return v;
}

SIMD_INLINE void vf_store(float *to, vf v) { memcpy(to, &v, sizeof v); }
SIMD_INLINE void vi_store(uint32_t *to, vi v) { memcpy(to, &v, sizeof v); }
SIMD_INLINE vf vf_splat(float x) { return x - (vf){}; }
SIMD_INLINE vf vf_abs(vf v) { return (vf)((vi)v & INT32_MAX); }

/* `mask` is the result of comparing two vectors. */
SIMD_INLINE vf vf_select(vi mask, vf yes, vf no) {
    return (vf)((mask & (vi)yes) | (~mask & (vi)no));
}

#define SIMD_COUNT_UP(q) (q), (q) + 1, (q) + 2, (q) + 3
SIMD_INLINE vi vi_lane_indices(void) { return (vi){SIMD_QUADS(SIMD_COUNT_UP)}; }

#define SIMD_ZIP_LOW(q) (q), (q) + SIMD_WIDTH, (q) + 1, (q) + 1 + SIMD_WIDTH
#define SIMD_ZIP_HIGH(q) SIMD_ZIP_LOW((q) + 2)
#define SIMD_PAIR_LOW(q) (q), (q) + 1, (q) + SIMD_WIDTH, (q) + 1 + SIMD_WIDTH
#define SIMD_PAIR_HIGH(q) SIMD_PAIR_LOW((q) + 2)
#define SIMD_SHUFFLE(a, b, F) __builtin_shufflevector(a, b, SIMD_QUADS(F))

/* Lane i of columns[k] becomes table[stride * ids[i] + k], for k below 4. Loads and shuffles are
   several times as fast as the gather instructions. */
SIMD_INLINE void vf_gather4(const float *table, size_t stride, const uint32_t *ids, vf columns[4]) {
    vf rows[4];
#pragma GCC unroll 4
    for (int row = 0; row < 4; row++) {
        const float *addresses[SIMD_WIDTH / 4];
#pragma GCC unroll 4
        for (int quad = 0; quad < SIMD_WIDTH / 4; quad++)
            addresses[quad] = table + stride * ids[4 * quad + row];
        rows[row] = vf_load_quads(addresses);
    }
    vf a = SIMD_SHUFFLE(rows[0], rows[1], SIMD_ZIP_LOW);
    vf b = SIMD_SHUFFLE(rows[2], rows[3], SIMD_ZIP_LOW);
    vf c = SIMD_SHUFFLE(rows[0], rows[1], SIMD_ZIP_HIGH);
    vf d = SIMD_SHUFFLE(rows[2], rows[3], SIMD_ZIP_HIGH);
    columns[0] = SIMD_SHUFFLE(a, b, SIMD_PAIR_LOW);
    columns[1] = SIMD_SHUFFLE(a, b, SIMD_PAIR_HIGH);
    columns[2] = SIMD_SHUFFLE(c, d, SIMD_PAIR_LOW);
    columns[3] = SIMD_SHUFFLE(c, d, SIMD_PAIR_HIGH);
}

/* The min x, y, z and max x, y, z of SIMD_WIDTH boxes, from a table of vc_box. */
SIMD_INLINE void vf_gather_boxes(const void *boxes, const uint32_t *ids, vf box[6]) {
    vf tail[4];
    vf_gather4(boxes, 6, ids, box);
    vf_gather4((const float *)boxes + 2, 6, ids, tail);
    box[4] = tail[2];
    box[5] = tail[3];
}

#define SIMD_SWAP_1(q) (q) + 1, (q), (q) + 3, (q) + 2
#define SIMD_SWAP_2(q) (q) + 2, (q) + 3, (q), (q) + 1
#define SIMD_SWAP_4(q) SIMD_COUNT_UP(((q) ^ 4) % SIMD_WIDTH)
#define SIMD_SWAP_8(q) SIMD_COUNT_UP(((q) ^ 8) % SIMD_WIDTH)

SIMD_INLINE float vf_reduce_min(vf v) {
    v = vf_min(v, SIMD_SHUFFLE(v, v, SIMD_SWAP_8));
    v = vf_min(v, SIMD_SHUFFLE(v, v, SIMD_SWAP_4));
    v = vf_min(v, SIMD_SHUFFLE(v, v, SIMD_SWAP_2));
    return vf_min(v, SIMD_SHUFFLE(v, v, SIMD_SWAP_1))[0];
}

SIMD_INLINE float vf_reduce_max(vf v) { return -vf_reduce_min(-v); }

#endif
