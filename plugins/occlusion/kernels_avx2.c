#include "plugins/occlusion/clipping.h"
#include "plugins/occlusion/exact_depth.h"
#include "plugins/occlusion/model_view.h"
#include "plugins/occlusion/tuning.h"

#include "common/simd/simd_avx2.h"
#ifdef SIMD_WIDTH
#include "plugins/occlusion/kernels.inc"
SIMD_END
#endif
