// Compiles group_pretest.inc for the AVX2 instruction set.
#include "plugins/visgroup/group_pretest.h"

#include "common/simd/simd_avx2.h"
#ifdef SIMD_WIDTH
#include "plugins/visgroup/group_pretest.inc"
SIMD_END
#endif
