// The PVS kernels, compiled for AVX-512.
#include "common/simd/simd_avx512.h"

#ifdef SIMD_WIDTH
#include "level/bake/pvs/beam.inc"
#include "level/bake/pvs/sweep.inc"
SIMD_END
#endif
