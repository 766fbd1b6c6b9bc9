// Compiles group_pretest.inc for the AVX-512 instruction set.
#include "plugins/visgroup/group_pretest.h"

#include "common/simd/simd_avx512.h"
#ifdef SIMD_WIDTH
#include "plugins/visgroup/group_pretest.inc"
SIMD_END
#endif
