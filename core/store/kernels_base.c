// Compiles the store's kernels for the baseline instruction set.
#include "core/store/kernels.h"

#include "common/simd/simd_base.h"
#ifdef SIMD_WIDTH
#include "core/store/kernels.inc"
SIMD_END
#endif
