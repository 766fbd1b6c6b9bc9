// Splits the traversal of a very large store among the Stage's workers.
#ifndef CORE_QUERY_PARALLEL_TRAVERSAL_H
#define CORE_QUERY_PARALLEL_TRAVERSAL_H

#include "core/store/store.h"

// Below this entity count, a traversal ends before another thread wakes.
constexpr uint32_t PARALLEL_ENTITY_THRESHOLD = 400'000;

static inline bool should_traverse_in_parallel(const entity_store *store, const vc_jobs *jobs) {
    return jobs->workers > 1 && store_get_entity_count(store) >= PARALLEL_ENTITY_THRESHOLD;
}

// Returns the number of elements that vci_traverse_in_parallel needs in `scratch`.
size_t vci_get_parallel_scratch_count(const entity_store *store, const vc_jobs *jobs);

// As the `traverse` kernel from the root, without TEST_PLUGIN_VISIBILITY. It also culls the dynamic
// list.
uint32_t vci_traverse_in_parallel(const entity_store *store, const vc_jobs *jobs,
                                  cell_traversal *traversal, uint32_t *scratch, uint32_t *out);

#endif
