/* Sixteen lanes. See simd.h. */
#include "common/simd/simd_target.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

SIMD_TARGET("avx512f,avx512vl,avx512bw,avx512dq,bmi,bmi2,popcnt")

#define SIMD_WIDTH 16
#define SIMD_QUADS(F) F(0), F(4), F(8), F(12)
#define SIMD_NAME(name) name##_avx512
#define SIMD_END SIMD_TARGET_END

typedef float vf __attribute__((vector_size(64)));
typedef int32_t vi __attribute__((vector_size(64)));

static inline uint32_t vf_less_mask(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
static inline uint32_t vi_sign_mask(vi v) { return _mm512_movepi32_mask((__m512i)v); }
static inline vf vf_min(vf a, vf b) { return _mm512_min_ps(a, b); }
static inline vf vf_max(vf a, vf b) { return _mm512_max_ps(a, b); }

/* In a register, since compressing straight to memory is microcoded on Zen 4. */
static inline uint32_t vi_compress(uint32_t *out, vi v, uint32_t bits) {
    _mm512_storeu_si512(out, _mm512_mask_compress_epi32((__m512i)v, (__mmask16)bits, (__m512i)v));
    return (uint32_t)__builtin_popcount(bits);
}

static inline vf vf_load_quads(const float *const rows[4]) {
    __m512 v = _mm512_broadcast_f32x4(_mm_loadu_ps(rows[0]));
    v = _mm512_insertf32x4(v, _mm_loadu_ps(rows[1]), 1);
    v = _mm512_insertf32x4(v, _mm_loadu_ps(rows[2]), 2);
    return _mm512_insertf32x4(v, _mm_loadu_ps(rows[3]), 3);
}

#include "common/simd/simd.h"
#endif
