#include "core/world/measure.h"
#include "core/world/stance.h"

#include "common/simd_avx2.h"
#ifdef SIMD_WIDTH
#include "core/world/measure.inc"
#include "core/world/stance.inc"
SIMD_END
#endif
