// The flood kernels, compiled for AVX-512.
#include "common/simd/simd_avx512.h"

#ifdef SIMD_WIDTH
#include "plugins/portal/bsp/flood.inc"
SIMD_END
#endif
