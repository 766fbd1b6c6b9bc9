#include "bench/flat.h"

#include "common/simd/simd_base.h"
#ifdef SIMD_WIDTH
#include "bench/flat.inc"
SIMD_END
#endif
