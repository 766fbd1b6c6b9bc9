#include "bench/flat.h"

#include "common/simd/simd_avx512.h"
#ifdef SIMD_WIDTH
#include "bench/flat.inc"
SIMD_END
#endif
