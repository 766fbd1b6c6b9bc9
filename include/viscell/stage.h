// A Stage is one isolated world: entities, level data, doors and a chain of schemes. In each frame,
// edit it, commit, and then query.
//
// Threads: a call that takes a `vc_stage *` is an edit, and needs exclusive access to the Stage.
// Queries, and calls that take a `const vc_stage *`, may run on many threads at once between edits.
// This holds in every header.
#ifndef VISCELL_STAGE_H
#define VISCELL_STAGE_H

#include "jobs.h"

// The maximum length of a chain.
#define VC_MAX_SCHEMES 8

typedef struct vc_stage vc_stage;
typedef struct vc_plugin vc_plugin;

// The parameters of a new Stage.
typedef struct vc_stage_desc {
    const char *chain; // As for vc_stage_set_chain.
    // Directories to search before those of VISCELL_PLUGIN_PATH, in the same syntax.
    const char *plugin_path;
    // Linked-in plugins, in an array that ends with NULL. They take precedence over files, and must
    // outlive the Stage.
    const vc_plugin *const *plugins;
    vc_axis up;             // The axis that points up; y by default.
    vc_simd simd;           // The instruction set; the widest by default.
    vc_allocator allocator; // For the Stage, its schemes and its queries.
    vc_logger logger;       // Receives the warnings of the core and the schemes.
    vc_jobs jobs;           // Runs commits, large queries, links and Views in parallel.
} vc_stage_desc;

// Creates an empty, committed Stage. `desc` may be NULL. The caller owns `*stage`.
// Errors: those of vc_stage_set_chain; VC_ERROR_UNSUPPORTED if the processor lacks `desc->simd`.
VC_API vc_status vc_stage_create(const vc_stage_desc *desc, vc_stage **stage, vc_error *error);

// Frees `stage`, which may be NULL, and releases its entities' models. Queries, links, streams and
// Views of it must still be destroyed.
VC_API void vc_stage_destroy(vc_stage *stage);

// Returns the up axis of `stage`.
VC_API vc_axis vc_stage_up(const vc_stage *stage);

// Returns the allocator that `stage` was created with.
VC_API vc_allocator vc_stage_allocator(const vc_stage *stage);

// Applies the edits since the last commit to the schemes. Call it once a frame, also with no edits:
// such a commit re-sorts the BVH nodes that earlier moves degraded. After a failure the edits stay
// pending, and the call can be repeated.
// Errors: any status that a scheme returns.
VC_API vc_status vc_stage_commit(vc_stage *stage, vc_error *error);

// Replaces the chain and commits; the entities stay. `chain` is plugin names or paths, separated by
// commas, each with any options: "bsp,occlusion:shapes=1". NULL or "" means a single Cell, which
// needs no plugin. After a failure the old chain stays.
// Errors: VC_ERROR_UNKNOWN for a plugin or option that does not exist; VC_ERROR_PLUGIN for a plugin
// that does not load; VC_ERROR_ARGUMENT for an invalid option value; VC_ERROR_LIMIT past
// VC_MAX_SCHEMES; any status that a scheme returns.
VC_API vc_status vc_stage_set_chain(vc_stage *stage, const char *chain, vc_error *error);

// Returns the chain as it was set, or "". The Stage owns the string, until its chain is next set.
VC_API const char *vc_stage_chain(const vc_stage *stage);

// Validates `data` and copies it into the Stage, replacing any data of the type `kind`; NULL `data`
// removes that. `data` points to the struct that goes with `kind` (see data.h), or to a vc_value
// for a third party's type. Schemes receive it at the next commit.
// Errors: VC_ERROR_UNKNOWN for an unknown "viscell." type; VC_ERROR_DATA, VC_ERROR_BOUNDS or
// VC_ERROR_LIMIT for invalid data.
VC_API vc_status vc_stage_set_data(vc_stage *stage, const char *kind, const void *data,
                                   vc_error *error);

// Returns the Stage's copy of the data of the type `kind`, or NULL. It is valid until that data is
// next set or edited.
VC_API const void *vc_stage_data(const vc_stage *stage, const char *kind);

// Returns the name of the Stage's data type at `index`, or NULL past the last one.
VC_API const char *vc_stage_data_kind(const vc_stage *stage, uint32_t index);

// Adds an open door called `name`, unless it exists, and writes its index to `door`, which may be
// NULL. Level data also adds the doors that it names. Doors are indexed from 0, and never removed.
VC_API vc_status vc_door_add(vc_stage *stage, const char *name, uint32_t *door, vc_error *error);

// Returns the number of doors of `stage`.
VC_API uint32_t vc_door_count(const vc_stage *stage);

// Returns the name of the door at index `door`, which the Stage owns, or NULL if there is no such
// door.
VC_API const char *vc_door_name(const vc_stage *stage, uint32_t door);

// Writes the index of the door called `name` to `door`.
// Errors: VC_ERROR_UNKNOWN, with the nearest name, if there is none.
VC_API vc_status vc_door_find(const vc_stage *stage, const char *name, uint32_t *door,
                              vc_error *error);

// Returns false if the door at index `door` exists and is closed.
VC_API bool vc_door_is_open(const vc_stage *stage, uint32_t door);

// Opens or closes the door at index `door`. This is an edit, but it takes effect without a commit.
// Errors: VC_ERROR_UNKNOWN if there is no such door.
VC_API vc_status vc_door_set(vc_stage *stage, uint32_t door, bool open, vc_error *error);

// As vc_door_set, for the door called `name`.
VC_API vc_status vc_door_set_named(vc_stage *stage, const char *name, bool open, vc_error *error);

#endif
