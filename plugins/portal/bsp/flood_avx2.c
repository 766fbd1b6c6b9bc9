// The flood kernels, compiled for AVX2.
#include "common/simd/simd_avx2.h"

#ifdef SIMD_WIDTH
#include "plugins/portal/bsp/flood.inc"
SIMD_END
#endif
