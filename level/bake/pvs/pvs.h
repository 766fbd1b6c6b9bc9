// Computes the potentially visible sets (PVS) of a tree from the portals between its leaves.
#ifndef LEVEL_BAKE_PVS_PVS_H
#define LEVEL_BAKE_PVS_PVS_H

#include <viscell/bsp.h>
#include <viscell/jobs.h>

// In each field but the first two, zero means the default.
typedef struct pvs_desc {
    const vc_bsp *bsp;             // Its own PVS is not read.
    const vc_bsp_portals *portals; // Every door counts as open.
    vc_jobs jobs;
    vc_allocator allocator;
    vc_simd simd;
    double effort;  // The budget of portal tests, as a multiple of the default.
    double seconds; // A time limit, which replaces the budget unless `effort` is set.
    // Called on the caller's thread with a fraction from 0 to 1. Returning false cancels.
    bool (*progress)(void *user, double done_fraction);
    void *user;
} pvs_desc;

// Writes `rows` in the layout of vc_bsp.pvs: cluster_count * ((cluster_count + 7) / 8) bytes. They
// are the same for any thread count and SIMD level, unless `seconds` stops the computation.
// Exhausting the budget or the time leaves more bits set, and is not an error.
vc_status vci_compute_pvs(const pvs_desc *desc, uint8_t *rows, vc_error *error);

#endif
