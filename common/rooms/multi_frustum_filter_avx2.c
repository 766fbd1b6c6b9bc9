// Compiles multi_frustum_filter.inc for the AVX2 instruction set.
#include "common/geometry/aabb.h"
#include "common/geometry/volume.h"
#include "common/rooms/multi_frustum_filter.h"

#include "common/simd/simd_avx2.h"
#ifdef SIMD_WIDTH
#include "common/rooms/multi_frustum_filter.inc"
SIMD_END
#endif
