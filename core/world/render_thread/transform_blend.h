// The SIMD kernel that interpolates transforms. transform_blend.inc implements it.
#ifndef CORE_WORLD_RENDER_THREAD_TRANSFORM_BLEND_H
#define CORE_WORLD_RENDER_THREAD_TRANSFORM_BLEND_H

#include "common/simd/simd_target.h"

#include <viscell/cell.h>

// The arguments for up to VC_LANES transforms. Each pointer is to 16 floats, also in unused lanes.
typedef struct transform_blend_batch {
    float *starts[VC_LANES];  // Decomposed transforms; arbitrary where the factor is 1.
    float *targets[VC_LANES]; // Matrices.
    float *outputs[VC_LANES];
    float factors[VC_LANES];
} transform_blend_batch;

typedef struct transform_blend_kernels {
    // Interpolates each start toward its target by its factor, and writes a matrix or, unless
    // `as_matrices`, a decomposed transform. Returns a mask of the lanes that have reached their
    // targets.
    uint32_t (*blend_transforms)(const transform_blend_batch *batch, uint32_t count,
                                 bool as_matrices);
} transform_blend_kernels;

SIMD_DECLARE(transform_blend_kernels, vci_transform_blend_kernels);

#endif
