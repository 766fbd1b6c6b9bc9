// The definition of vc_query, and the steps of a query for the rest of the core.
#ifndef CORE_QUERY_QUERY_H
#define CORE_QUERY_QUERY_H

#include "core/query/observer.h"
#include "core/stage/stage.h"

#include <viscell/query.h>

// A query's state for one scheme of the chain.
typedef struct query_scheme_state {
    vc_pass pass;
    uint64_t start_serial;                 // Of the scheme for which pass.scratch was zeroed.
    size_t scratch_size, scratch_capacity; // In bytes.
    vc_counters counters;
} query_scheme_state;

// The last run of the chain that vc_query_explain made. Later calls with the same observer and
// revisions reuse it.
typedef struct explain_trace {
    vc_observer observer;
    uint64_t revision, door_revision; // Those of the Stage's vc_world.
    // By id: `base_mark` plus the number of schemes that kept the entity. A value of at most
    // `base_mark` is left from an earlier run, and means that none did.
    DYNAMIC_ARRAY(uint8_t) pass_marks;
    uint8_t base_mark;
} explain_trace;

struct vc_query {
    const vc_stage *stage;
    uint64_t buffer_revision; // The Stage's, when the buffers were last resized.
    bool is_timing_enabled;
    query_counter counter;
    uint32_array result; // The ids that the chain has kept so far; its count is unused.
    query_scheme_state scheme_states[VC_MAX_SCHEMES];

    // For a parallel traversal, and for the output of a later scheme's `gather`.
    uint32_array scratch_ids;
    DYNAMIC_ARRAY(uint64_t) gathered_set; // That output as a bitset; empty between uses.

    // For a later scheme's `verdicts`.
    uint32_array classified_cells;
    DYNAMIC_ARRAY(uint8_t) cell_visibility; // The vc_verdict values of one call.
    DYNAMIC_ARRAY(uint8_t) cell_states;     // By Cell id; all zero between uses.

    // For the union over several observers.
    uint32_array union_ids;
    DYNAMIC_ARRAY(uint64_t) union_set; // union_ids as a bitset; empty between uses.

    explain_trace trace;
    vc_allocator allocator; // A copy, since the query may outlive its Stage.
};

// Validates the Stage and `observer`, and resizes the query's buffers for the Stage.
vc_status vci_query_prepare(vc_query *query, const vc_observer *observer, vc_error *error);

static inline bool observer_is_initialized(const vc_observer *observer) {
    // Every constructor sets a plane, a radius or an extent, so an observer with none is zeroed.
    const vc_volume *volume = &observer->volume;
    return volume->plane_count <= VC_MAX_PLANES && (unsigned)observer->sight <= VC_SIGHT_PARALLEL &&
           (volume->plane_count > 0 || volume->radius > 0 || observer->near_size > 0);
}

// Returns false once the query's Stage is destroyed, when `query->stage` must not be read.
static inline bool query_has_stage(const vc_query *query) { return query->counter.list != nullptr; }

// Returns VC_ERROR_STATE unless the query's Stage exists and is committed.
vc_status vci_validate_query_stage(const vc_query *query, vc_error *error);

// Returns VC_ERROR_CAMERA unless a vc_observer_ function initialized `observer`.
vc_status vci_validate_observer(const vc_observer *observer, vc_error *error);

// Also resizes union_ids and union_set. Returns false if allocation fails.
[[nodiscard]] bool vci_query_reserve_union(vc_query *query);

// Returns the number of observers that the chain runs for `observer`: six cube map faces for a
// point light if a scheme requires a projection, and otherwise 1.
static inline uint32_t query_get_face_count(const vc_query *query, const vc_observer *observer) {
    return observer->sight == VC_SIGHT_AROUND && query->stage->requires_projection
               ? CUBE_MAP_FACE_COUNT
               : 1;
}

// Returns one of those observers: `observer` itself, or a face that it writes to `buffer`.
const vc_observer *vci_query_get_face(const vc_query *query, const vc_observer *observer,
                                      uint32_t face_index, vc_observer *buffer);

// Sets up the vc_pass of a scheme, calls the plugin's `begin`, and returns the pass.
const vc_pass *vci_query_begin_scheme(vc_query *query, uint32_t scheme_index,
                                      const vc_observer *observer, bool inspecting);

// Runs a scheme on the first `count` ids of `result`, and returns how many it keeps. The first
// scheme ignores `count`. For a range query, `scheme_index` must be 0.
uint32_t vci_query_run_scheme(vc_query *query, uint32_t scheme_index, const vc_observer *observer,
                              bool inspecting, uint32_t count);

// These two filter `result` for a later scheme whose plugin has no `narrow` callback.
uint32_t vci_filter_by_gather(vc_query *query, uint32_t scheme_index, uint32_t count);
uint32_t vci_filter_by_verdicts(vc_query *query, uint32_t scheme_index, uint32_t count);

// Returns whether the layers and kinds of `observer` include the entity with `id`.
bool vci_observer_selects_entity(const entity_table *table, const vc_observer *observer,
                                 uint32_t id);

// Returns true for a camera, which gets always-visible entities without a test of their bounds.
static inline bool observer_is_camera(const vc_observer *observer) {
    return observer->sight >= VC_SIGHT_POINT && observer->volume.radius == 0;
}

#endif
