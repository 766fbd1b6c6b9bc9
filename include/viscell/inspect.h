// Inspection of a Stage's schemes, for tools, debug views and tests.
//
// `scheme` is an index in the chain; a Stage with no chain has one scheme, with one Cell. `cell` is
// a Cell's id in that scheme. While the Stage has uncommitted edits, or for an index out of range,
// a scheme has no Cells. The vc_query_ calls have the threads and errors of query.h.
#ifndef VISCELL_INSPECT_H
#define VISCELL_INSPECT_H

#include "cell.h"
#include "query.h"

// Returns the number of schemes of `stage`.
VC_API uint32_t vc_scheme_count(const vc_stage *stage);

// Returns the scheme's plugin descriptor, which is valid until the chain changes, or NULL.
VC_API const vc_plugin *vc_scheme_plugin(const vc_stage *stage, uint32_t scheme);

// Returns a number above every Cell id of the scheme.
VC_API uint32_t vc_scheme_cell_limit(const vc_stage *stage, uint32_t scheme);

// Writes the description of `cell` to `info`. Returns false if the id is not in use.
VC_API bool vc_scheme_cell(const vc_stage *stage, uint32_t scheme, uint32_t cell, vc_cell *info);

// Writes to `bounds` the AABB of the entities in `cell` and its descendants. Returns false if there
// are none.
VC_API bool vc_scheme_content(const vc_stage *stage, uint32_t scheme, uint32_t cell,
                              vc_box *bounds);

// Iterates over the entities in `cell` itself: returns the next id, or VC_NONE at the end. Set
// `*cursor` to 0 before the first call.
VC_API uint32_t vc_scheme_next_entity(const vc_stage *stage, uint32_t scheme, uint32_t cell,
                                      uint32_t *cursor);

// Returns the Cell of the entity with `id`, or VC_NONE for one that bypasses the chain: a camera,
// or a hidden or always-visible entity.
VC_API uint32_t vc_scheme_cell_of(const vc_stage *stage, uint32_t scheme, uint32_t id);

// Returns whether the scheme allows the entity with `id` in `cell` or in a descendant of it.
VC_API bool vc_scheme_accepts(const vc_stage *stage, uint32_t scheme, uint32_t cell, uint32_t id);

// Classifies every Cell for `observer`. `verdicts` and `own` are each NULL, or receive
// vc_scheme_cell_limit values of vc_verdict. `own` gets the plugin's values. `verdicts` gets the
// effective ones: limited by the volume test of the Cell's content, and VC_PARTLY_VISIBLE for an
// empty Cell.
// Errors: VC_ERROR_ARGUMENT if `scheme` is out of range.
VC_API vc_status vc_query_verdicts(vc_query *query, const vc_observer *observer, uint32_t scheme,
                                   uint8_t *verdicts, uint8_t *own, vc_error *error);

// Draws on `canvas` the volume of `observer`, the scheme's Cells by visibility, and the plugin's
// own debug geometry.
// Errors: VC_ERROR_ARGUMENT if `scheme` is out of range.
VC_API vc_status vc_query_draw(vc_query *query, const vc_observer *observer, uint32_t scheme,
                               const vc_canvas *canvas, vc_error *error);

// One plugin that a Stage can find. Its pointers are valid during the callback.
typedef struct vc_plugin_report {
    const char *name;        // The name by which a chain selects it.
    const char *path;        // Its file; NULL for a linked-in plugin.
    const vc_plugin *plugin; // Its descriptor; NULL if it does not load.
    const char *problem;     // The error message, if it does not load.
    bool shadowed;           // Another plugin of the same name is found first.
} vc_plugin_report;

// Calls `report` with `user` for each plugin that `stage` can find, in search order, on the calling
// thread.
VC_API vc_status vc_stage_list_plugins(const vc_stage *stage,
                                       void (*report)(void *user, const vc_plugin_report *plugin),
                                       void *user, vc_error *error);

#endif
