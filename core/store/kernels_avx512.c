// Compiles the store's kernels for AVX-512.
#include "core/store/kernels.h"

#include "common/simd/simd_avx512.h"
#ifdef SIMD_WIDTH
#include "core/store/kernels.inc"
SIMD_END
#endif
