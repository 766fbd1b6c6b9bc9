// The baseline for Quake 3 maps, which is the textbook traversal: mark the leaves in the eye's PVS
// and their ancestors, descend with a mask of the frustum planes that still intersect, and test
// each surface's box once. It keeps slightly less than `bsp`, which also keeps a surface whose box
// is in the frustum while its leaves in the PVS are not.
#ifndef BENCH_CLASSIC_H
#define BENCH_CLASSIC_H

#include <viscell/level.h>
#include <viscell/viscell.h>

typedef struct bench_classic bench_classic;

/* The level has VC_DATA_BSP, and must outlive it. */
bench_classic *bench_classic_create(const vc_level *level);
void bench_classic_destroy(bench_classic *classic);

// The result is valid until the next call.
vc_ids bench_classic_run(bench_classic *classic, const vc_observer *observer);

#endif
