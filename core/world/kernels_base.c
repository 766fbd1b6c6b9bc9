// Compiles the SIMD kernels of core/world for one instruction set.
#include "core/world/render_thread/transform_blend.h"
#include "core/world/view/receiver_mask.h"
#include "core/world/view/view_metrics.h"

#include "common/simd/simd_base.h"
#ifdef SIMD_WIDTH
#include "core/world/render_thread/transform_blend.inc"
#include "core/world/view/receiver_mask.inc"
#include "core/world/view/view_metrics.inc"
SIMD_END
#endif
