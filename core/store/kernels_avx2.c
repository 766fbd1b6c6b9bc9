// Compiles the store's kernels for AVX2.
#include "core/store/kernels.h"

#include "common/simd/simd_avx2.h"
#ifdef SIMD_WIDTH
#include "core/store/kernels.inc"
SIMD_END
#endif
