// Creates, validates and destroys a query, and sizes its buffers. run.c runs it.
#include "core/query/query.h"

#include "common/base/arguments.h"
#include "common/base/bitset.h"
#include "common/base/message.h"
#include "core/query/parallel_traversal.h"

#include <string.h>

vc_status vc_query_create(const vc_stage *stage, vc_query **query, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, query);
    vc_query *created = vci_allocate(&stage->allocator, 1, sizeof *created);
    if (!created) return vci_set_memory_error(error);
    created->stage = stage;
    created->allocator = stage->allocator;
    vci_register_query_counter(&created->counter, (query_counter_list *)&stage->query_counters);
    *query = created;
    return VC_OK;
}

void vc_query_destroy(vc_query *query) {
    if (!query) return;
    vci_unregister_query_counter(&query->counter);
    vc_allocator allocator = query->allocator;
    for (int i = 0; i < VC_MAX_SCHEMES; i++)
        vci_free(&allocator, query->scheme_states[i].pass.scratch);
    ARRAY_FREE(&allocator, query->trace.pass_marks);
    const void *allocations[] = {
        query->result.items,           query->scratch_ids.items,     query->gathered_set.items,
        query->classified_cells.items, query->cell_visibility.items, query->cell_states.items,
        query->union_ids.items,        query->union_set.items,       query};
    for (size_t i = 0; i < countof(allocations); i++) vci_free(&allocator, allocations[i]);
}

// Gives `state` zeroed scratch memory if `scheme` has restarted or changed its scratch size.
static bool reserve_scheme_scratch(vc_query *query, query_scheme_state *state,
                                   const scheme_instance *scheme) {
    size_t size = scheme->scratch_size;
    if (state->start_serial == scheme->start_serial && state->scratch_size == size) return true;
    if (size > state->scratch_capacity) {
        void *scratch = vci_reallocate(&query->allocator, state->pass.scratch, size);
        if (!scratch) return false;
        state->pass.scratch = scratch;
        state->scratch_capacity = size;
    }
    if (size) memset(state->pass.scratch, 0, size);
    state->start_serial = scheme->start_serial;
    state->scratch_size = size;
    return true;
}

// As ARRAY_RESERVE, for an array that is all zero between uses.
#define RESERVE_ZEROED(query, array, min_count)                                                    \
    ((min_count) <= (array).capacity ||                                                            \
     (ARRAY_RESERVE(&(query)->allocator, array, min_count) &&                                      \
      memset((array).items, 0, (array).capacity * sizeof *(array).items)))

// The kernels may write up to VC_LANES ids past the end of a list.
static size_t get_id_capacity(const vc_query *query) {
    return (size_t)query->stage->table.id_limit + VC_LANES;
}

static bool reserve_buffers(vc_query *query) {
    const vc_stage *stage = query->stage;
    bool succeeded = ARRAY_RESERVE(&query->allocator, query->result, get_id_capacity(query));
    if (succeeded && should_traverse_in_parallel(&stage->schemes[0]->store, &stage->jobs))
        succeeded =
            ARRAY_RESERVE(&query->allocator, query->scratch_ids,
                          vci_get_parallel_scratch_count(&stage->schemes[0]->store, &stage->jobs));
    for (uint32_t scheme_index = 0; succeeded && scheme_index < stage->scheme_count;
         scheme_index++) {
        const scheme_instance *scheme = stage->schemes[scheme_index];
        uint32_t cell_count = scheme->store.nodes.count;
        succeeded = reserve_scheme_scratch(query, &query->scheme_states[scheme_index], scheme);
        if (!succeeded || !scheme_index || scheme->plugin.narrow) continue;
        if (scheme->plugin.gather)
            succeeded =
                ARRAY_RESERVE(&query->allocator, query->scratch_ids, get_id_capacity(query)) &&
                RESERVE_ZEROED(query, query->gathered_set,
                               bitset_word_count(get_id_capacity(query)));
        else if (scheme->plugin.verdicts)
            succeeded = ARRAY_RESERVE(&query->allocator, query->classified_cells, cell_count) &&
                        ARRAY_RESERVE(&query->allocator, query->cell_visibility, cell_count) &&
                        RESERVE_ZEROED(query, query->cell_states, cell_count);
    }
    return succeeded;
}

vc_status vci_validate_query_stage(const vc_query *query, vc_error *error) {
    if (!query_has_stage(query))
        return vci_set_error(error, VC_ERROR_STATE, "the Stage is destroyed");
    return vci_require_committed(query->stage, error);
}

#define NOT_INITIALIZED "the observer was not made by a vc_observer_ function: "

vc_status vci_validate_observer(const vc_observer *observer, vc_error *error) {
    if (observer_is_initialized(observer)) return VC_OK;
    if (observer->volume.plane_count > VC_MAX_PLANES)
        return vci_set_error(error, VC_ERROR_CAMERA,
                             NOT_INITIALIZED "volume.plane_count is %u, maximum %d",
                             observer->volume.plane_count, VC_MAX_PLANES);
    if ((unsigned)observer->sight > VC_SIGHT_PARALLEL)
        return vci_set_error(error, VC_ERROR_CAMERA, NOT_INITIALIZED "sight is %u, maximum %d",
                             (unsigned)observer->sight, VC_SIGHT_PARALLEL);
    return vci_set_error(error, VC_ERROR_CAMERA,
                         NOT_INITIALIZED "its volume has no plane and no radius");
}

vc_status vci_query_prepare(vc_query *query, const vc_observer *observer, vc_error *error) {
    RETURN_IF_ERROR(vci_validate_query_stage(query, error));
    RETURN_IF_ERROR(vci_validate_observer(observer, error));
    const vc_stage *stage = query->stage;
    if (query->buffer_revision == stage->buffer_revision) return VC_OK;
    if (!reserve_buffers(query)) return vci_set_memory_error(error);
    query->buffer_revision = stage->buffer_revision;
    return VC_OK;
}

bool vci_query_reserve_union(vc_query *query) {
    return ARRAY_RESERVE(&query->allocator, query->union_ids, get_id_capacity(query)) &&
           RESERVE_ZEROED(query, query->union_set, bitset_word_count(get_id_capacity(query)));
}

void vc_query_set_timing(vc_query *query, bool on) {
    if (query == nullptr) return;
    query->is_timing_enabled = on;
}

uint32_t vc_query_counters(const vc_query *query, vc_counters counters[VC_MAX_SCHEMES]) {
    if (query == nullptr || counters == nullptr || !query_has_stage(query)) return 0;
    for (uint32_t scheme_index = 0; scheme_index < query->stage->scheme_count; scheme_index++) {
        counters[scheme_index] = query->scheme_states[scheme_index].counters;
        counters[scheme_index].scheme = query->stage->schemes[scheme_index]->plugin.name;
    }
    return query->stage->scheme_count;
}
