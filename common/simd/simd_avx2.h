/* Eight lanes. See simd.h. */
#include "common/simd/simd_target.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

SIMD_TARGET("avx2,fma,bmi,bmi2,popcnt")

#define SIMD_WIDTH 8
#define SIMD_QUADS(F) F(0), F(4)
#define SIMD_NAME(name) name##_avx2
#define SIMD_END SIMD_TARGET_END

typedef float vf __attribute__((vector_size(32)));
typedef int32_t vi __attribute__((vector_size(32)));

static inline uint32_t vi_sign_mask(vi v) { return (uint32_t)_mm256_movemask_ps((vf)v); }
static inline uint32_t vf_less_mask(vf a, vf b) { return vi_sign_mask(a < b); }
static inline vf vf_min(vf a, vf b) { return _mm256_min_ps(a, b); }
static inline vf vf_max(vf a, vf b) { return _mm256_max_ps(a, b); }

/* For each lane mask, the selected lane indices in order, four bits each. PEXT would do without a
   table, but takes hundreds of cycles on AMD processors before Zen 3. */
#define SIMD_PUSH(m, lane, rest) ((rest) << 4 * ((m) >> (lane) & 1) | (lane) * ((m) >> (lane) & 1))
#define SIMD_PUSH2(m, lane, rest) SIMD_PUSH(m, lane, SIMD_PUSH(m, (lane) + 1, rest))
#define SIMD_ORDER(m) SIMD_PUSH2(m, 0, SIMD_PUSH2(m, 2, SIMD_PUSH2(m, 4, SIMD_PUSH2(m, 6, 0U))))
#define SIMD_ORDER4(m) SIMD_ORDER(m), SIMD_ORDER((m) + 1), SIMD_ORDER((m) + 2), SIMD_ORDER((m) + 3)
#define SIMD_ORDER16(m)                                                                            \
    SIMD_ORDER4(m), SIMD_ORDER4((m) + 4), SIMD_ORDER4((m) + 8), SIMD_ORDER4((m) + 12)
#define SIMD_ORDER64(m)                                                                            \
    SIMD_ORDER16(m), SIMD_ORDER16((m) + 16), SIMD_ORDER16((m) + 32), SIMD_ORDER16((m) + 48)

static inline uint32_t vi_compress(uint32_t *out, vi v, uint32_t bits) {
    static const uint32_t orders[256] = {SIMD_ORDER64(0U), SIMD_ORDER64(64U), SIMD_ORDER64(128U),
                                         SIMD_ORDER64(192U)};
    __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)orders[bits]),
                                      _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    __m256i packed = _mm256_permutevar8x32_epi32((__m256i)v, order);
    memcpy(out, &packed, sizeof packed);
    return (uint32_t)__builtin_popcount(bits);
}

static inline vf vf_load_quads(const float *const rows[2]) {
    return _mm256_loadu2_m128(rows[1], rows[0]);
}

#include "common/simd/simd.h"
#endif
