#include "plugins/occlusion/kernels.h"

#include "common/simd/simd_base.h"
#ifdef SIMD_WIDTH
#include "plugins/occlusion/kernels.inc"
SIMD_END
#endif
