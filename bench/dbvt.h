// A baseline: Bullet's dynamic bounding volume tree, behind a C interface.
#ifndef BENCH_DBVT_H
#define BENCH_DBVT_H

#include <viscell/observer.h>

typedef struct bench_dbvt bench_dbvt;

/* Inserts the boxes one by one, as ids 0, 1, 2... */
VC_EXTERN bench_dbvt *bench_dbvt_create(const vc_box *boxes, uint32_t count);
// Rebuilds the tree top-down, which gives its fastest queries.
VC_EXTERN void bench_dbvt_optimize(bench_dbvt *tree);
VC_EXTERN void bench_dbvt_destroy(bench_dbvt *tree);

VC_EXTERN void bench_dbvt_move(bench_dbvt *tree, const uint32_t *ids, const vc_box *boxes,
                               uint32_t count);
VC_EXTERN void bench_dbvt_remove(bench_dbvt *tree, uint32_t id);

/* Each writes ids, and returns how many. The first is collideKDOP with the volume's planes; the
   second is collideTV with the sphere's box, and then the sphere's own test on each leaf. */
VC_EXTERN uint32_t bench_dbvt_query_planes(const bench_dbvt *tree, const vc_volume *volume,
                                           uint32_t *out);
VC_EXTERN uint32_t bench_dbvt_query_sphere(bench_dbvt *tree, const float center[3], float radius,
                                           uint32_t *out);

#endif
