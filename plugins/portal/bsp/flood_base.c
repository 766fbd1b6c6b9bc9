// The flood kernels, compiled for the baseline instruction set.
#include "common/simd/simd_base.h"

#ifdef SIMD_WIDTH
#include "plugins/portal/bsp/flood.inc"
SIMD_END
#endif
