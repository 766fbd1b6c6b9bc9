/* Switching a file to an instruction set, and choosing among the results. See simd.h. */
#ifndef COMMON_SIMD_SIMD_TARGET_H
#define COMMON_SIMD_SIMD_TARGET_H

#include <viscell/base.h>

#define SIMD_PRAGMA(text) _Pragma(#text)

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#define SIMD_TARGET(sets)                                                                          \
    SIMD_PRAGMA(clang attribute push(__attribute__((target(sets))), apply_to = function))
#define SIMD_TARGET_END SIMD_PRAGMA(clang attribute pop)
#else
#define SIMD_TARGET(sets) SIMD_PRAGMA(GCC target(sets))
#define SIMD_TARGET_END
#endif

#ifdef __x86_64__
#define SIMD_DECLARE(type, name) extern const type name##_base, name##_avx2, name##_avx512
#define SIMD_SELECT(simd, name)                                                                    \
    ((simd) == VC_SIMD_AVX512 ? &name##_avx512                                                     \
     : (simd) == VC_SIMD_AVX2 ? &name##_avx2                                                       \
                              : &name##_base)
#else
#define SIMD_DECLARE(type, name) extern const type name##_base
#define SIMD_SELECT(simd, name) ((void)(simd), &name##_base)
#endif

#endif
