// Random boxes and cameras, and a plain reference for frustum queries.
#ifndef TESTS_SUPPORT_SCENE_H
#define TESTS_SUPPORT_SCENE_H

#include "tests/support/test.h"

// Returns a box that is usually small, and occasionally a point, long and thin, or large.
vc_box test_make_random_box(uint64_t *seed, float world_size);
vc_look test_make_random_look(uint64_t *seed, float world_size);
// Returns a committed Stage of `count` random boxes.
vc_stage *test_create_random_stage(const vc_stage_desc *desc, uint32_t count, uint64_t seed,
                                   float world_size);

// Returns how far `box` extends inside the frustum of `look`: the minimum over its planes, which is
// negative if the box is wholly behind one. It is computed in doubles, without the core.
double test_compute_frustum_depth(const vc_look *look, const vc_box *box);

// Runs `query` for `look`, and asserts that the result has no duplicates, has every entity that the
// reference has, and has no other that is more than `tolerance` outside a plane. Returns a hash of
// the ids that does not depend on their order.
uint64_t test_assert_frustum_result(vc_query *query, const vc_stage *stage, const vc_look *look,
                                    double tolerance);

#endif
