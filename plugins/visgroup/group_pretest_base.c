// Compiles group_pretest.inc for the baseline instruction set.
#include "plugins/visgroup/group_pretest.h"

#include "common/simd/simd_base.h"
#ifdef SIMD_WIDTH
#include "plugins/visgroup/group_pretest.inc"
SIMD_END
#endif
