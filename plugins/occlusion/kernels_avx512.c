#include "plugins/occlusion/kernels.h"

#include "common/simd/simd_avx512.h"
#ifdef SIMD_WIDTH
#include "plugins/occlusion/kernels.inc"
SIMD_END
#endif
