// A baseline: one SIMD loop over every box, with no hierarchy to maintain.
#ifndef BENCH_FLAT_H
#define BENCH_FLAT_H

#include "common/simd/simd_target.h"

#include <viscell/cell.h>

typedef struct bench_flat {
    /* Box i is lane i % 16 of block i / 16, and unused lanes hold empty boxes. Takes the volume's
       first six planes, which it must have. */
    uint32_t (*cull)(const vc_volume *volume, const vc_block *blocks, uint32_t count,
                     uint32_t *out);
} bench_flat;

SIMD_DECLARE(bench_flat, bench_flat);

#endif
