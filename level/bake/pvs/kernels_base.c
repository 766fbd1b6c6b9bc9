// The PVS kernels, compiled for the baseline instruction set.
#include "common/simd/simd_base.h"

#ifdef SIMD_WIDTH
#include "level/bake/pvs/beam.inc"
#include "level/bake/pvs/sweep.inc"
SIMD_END
#endif
