// Queries. A query changes nothing in the Stage and, once its buffers have grown, allocates
// nothing.
//
// Threads: a vc_query holds scratch memory and the result, so one thread at a time may use it. Give
// each thread its own.
//
// Errors: each call that runs a query returns VC_ERROR_STATE if the Stage has uncommitted edits or
// is destroyed, and VC_ERROR_CAMERA if no vc_observer_ function initialized the observer.
#ifndef VISCELL_QUERY_H
#define VISCELL_QUERY_H

#include "observer.h"
#include "stage.h"

typedef struct vc_query vc_query;

// A list of entity ids without duplicates, in no particular order unless its source says so.
typedef struct vc_ids {
    const uint32_t *ids; // Owned by the object that returned the list.
    uint32_t count;
} vc_ids;

// Creates a query of `stage`, on any thread that may query it. The caller owns `*query`.
VC_API vc_status vc_query_create(const vc_stage *stage, vc_query **query, vc_error *error);

// Frees `query`, which may be NULL, before or after its Stage.
VC_API void vc_query_destroy(vc_query *query);

// Writes to `visible` the entities that `observer` may see. The list is valid until `query` is next
// used.
VC_API vc_status vc_query_run(vc_query *query, const vc_observer *observer, vc_ids *visible,
                              vc_error *error);

// As vc_query_run, for the union over `count` elements of `observers`: both eyes of a headset, or
// the faces of a cube map.
VC_API vc_status vc_query_run_any(vc_query *query, const vc_observer *observers, uint32_t count,
                                  vc_ids *visible, vc_error *error);

// What one scheme of the chain did in the last query.
typedef struct vc_counters {
    const char *scheme;   // The plugin's name, valid until the chain changes.
    uint32_t given, kept; // The scheme's input and output entity counts.
    uint32_t cells;       // The number of Cells that the core visited for it.
    uint64_t nanoseconds; // Its duration; 0 unless timing is on.
} vc_counters;

// Turns the measurement of vc_counters.nanoseconds on or off. It starts off.
VC_API void vc_query_set_timing(vc_query *query, bool on);

// Writes one element of `counters` for each scheme, and returns the number of schemes.
VC_API uint32_t vc_query_counters(const vc_query *query, vc_counters counters[VC_MAX_SCHEMES]);

// Why an entity is culled, or how it is seen.
typedef struct vc_explanation {
    bool visible;    // Whether vc_query_run returns the entity.
    uint32_t scheme; // The chain index of the scheme that culled it, or VC_NONE.
    uint32_t cell;   // Its Cell in that scheme, or the invisible ancestor of that Cell.
    char text[1012]; // The reason, as a sentence that names the scheme.
} vc_explanation;

// Writes to `explanation` the result for the entity with `id`. Consecutive calls with one
// `observer` share one run of the chain.
// Errors: VC_ERROR_HANDLE if `id` is free.
VC_API vc_status vc_query_explain(vc_query *query, const vc_observer *observer, uint32_t id,
                                  vc_explanation *explanation, vc_error *error);

#endif
