// The names of status codes, and detection of SIMD support.
#include <viscell/base.h>

const char *vc_status_text(vc_status status) {
#define STATUS_TEXT(code, text) text,
    static const char *const TEXTS[] = {VC_STATUSES(STATUS_TEXT)};
#undef STATUS_TEXT
    return (size_t)status < sizeof TEXTS / sizeof *TEXTS ? TEXTS[status] : "unknown status";
}

vc_simd vc_simd_best() {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("fma"))
        return VC_SIMD_BASE;
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    return has_avx512 ? VC_SIMD_AVX512 : VC_SIMD_AVX2;
#else
    return VC_SIMD_BASE;
#endif
}

const char *vc_simd_name(vc_simd simd) {
    if (simd == VC_SIMD_BEST) simd = vc_simd_best();
    if (simd == VC_SIMD_AVX512) return "AVX-512";
    if (simd == VC_SIMD_AVX2) return "AVX2";
#if defined(__SSE2__)
    return "SSE2";
#elif defined(__aarch64__)
    return "NEON";
#else
    return "generic";
#endif
}
