#include "core/world/render_thread/stance.h"
#include "core/world/view/measure.h"

#include "common/simd/simd_avx512.h"
#ifdef SIMD_WIDTH
#include "core/world/render_thread/stance.inc"
#include "core/world/view/measure.inc"
SIMD_END
#endif
