/* Four lanes: SSE2 on x86-64, NEON on AArch64, and whatever the compiler has elsewhere. */
#include "common/simd/simd_target.h"

#include <string.h>
#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define SIMD_WIDTH 4
#define SIMD_QUADS(F) F(0)
#define SIMD_NAME(name) name##_base
#define SIMD_END

typedef float vf __attribute__((vector_size(16)));
typedef int32_t vi __attribute__((vector_size(16)));

#if defined(__SSE2__)
static inline uint32_t vi_sign_mask(vi v) { return (uint32_t)_mm_movemask_ps((vf)v); }
static inline vf vf_min(vf a, vf b) { return _mm_min_ps(a, b); }
static inline vf vf_max(vf a, vf b) { return _mm_max_ps(a, b); }
#elif defined(__aarch64__)
static inline uint32_t vi_sign_mask(vi v) {
    return vaddvq_u32((uint32x4_t)((v < 0) & (vi){1, 2, 4, 8}));
}
static inline vf vf_min(vf a, vf b) { return (vf)vminq_f32((float32x4_t)a, (float32x4_t)b); }
static inline vf vf_max(vf a, vf b) { return (vf)vmaxq_f32((float32x4_t)a, (float32x4_t)b); }
#else
static inline uint32_t vi_sign_mask(vi v) {
    vi bits = (v < 0) & (vi){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}
static inline vf vf_min(vf a, vf b) { return (vf)(((a < b) & (vi)a) | (~(a < b) & (vi)b)); }
static inline vf vf_max(vf a, vf b) { return -vf_min(-a, -b); }
#endif

static inline uint32_t vf_less_mask(vf a, vf b) { return vi_sign_mask(a < b); }

static inline uint32_t vi_compress(uint32_t *out, vi v, uint32_t bits) {
    uint32_t count = 0;
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++) {
        out[count] = (uint32_t)v[lane];
        count += bits >> lane & 1;
    }
    return count;
}

static inline vf vf_load_quads(const float *const rows[1]) {
    vf v;
    memcpy(&v, rows[0], sizeof v);
    return v;
}

#include "common/simd/simd.h"
