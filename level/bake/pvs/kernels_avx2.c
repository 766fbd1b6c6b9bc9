// The PVS kernels, compiled for AVX2.
#include "common/simd/simd_avx2.h"

#ifdef SIMD_WIDTH
#include "level/bake/pvs/beam.inc"
#include "level/bake/pvs/sweep.inc"
SIMD_END
#endif
