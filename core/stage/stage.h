// The internal structure of a Stage, for the rest of the core.
#ifndef CORE_STAGE_STAGE_H
#define CORE_STAGE_STAGE_H

#include "common/base/name_table.h"
#include "core/data/authored_list.h"
#include "core/query/query_counter.h"
#include "core/scheme/scheme.h"
#include "core/stage/signatures.h"

// Notifies an object that is built on a Stage, such as links or a View, of removals. Embed one, and
// add it to vc_stage.listeners. Either callback may be nullptr.
typedef struct stage_listener stage_listener;
struct stage_listener {
    stage_listener *next;
    void (*removed)(stage_listener *self, uint32_t id); // Called just before the entity is removed.
    void (*destroyed)(stage_listener *self); // Called when the Stage is destroyed, after the
                                             // listener is unlinked.
};

// The level data of one type.
typedef struct stage_data_entry {
    const char *type_name;
    const void *data;
    memory_arena arena; // Holds the name and the data.
} stage_data_entry;

struct vc_stage {
    entity_table table;
    uint32_array unculled_entities; // The ids that have CULL_MODE_UNCULLED.
    uint32_t frustum_only_count;    // How many of those, at the start, a camera's frustum culls.
    vc_world world;                 // The table and the doors, as plugins see them.
    uint64_t dynamic_move_count;    // Moves of entities in the dynamic list since the last commit.
                                    // They are not in `table.changed`.
    bool needs_full_commit;         // A scheme has new data, or must be started.

    scheme_instance *schemes[VC_MAX_SCHEMES];
    uint32_t scheme_count;
    bool requires_projection; // Some scheme needs a projection.
    bool is_volume_only;      // There is one scheme, and a query calls no callback of it.
    char *chain;
    uint64_t scheme_start_count;      // The last scheme_instance.start_serial.
    uint64_t data_revision;           // Changes when a commit gives new level data to a scheme.
    uint64_t model_replacement_count; // How often an entity's model has been replaced.
    // Changes when queries may need other buffers. Never 0 after a commit.
    uint64_t buffer_revision;

    DYNAMIC_ARRAY(stage_data_entry) data;
    authored_data authored; // The storage of the rooms, groups and regions in `data`.
    signature_table signatures;
    name_table doors;
    DYNAMIC_ARRAY(bool) closed; // By door index.

    stage_listener *listeners;
    query_counter_list query_counters;
    uint64_t last_change_count; // The edits that the last commit applied.
    bool has_remote; // A remote relies on reserved capacity, so a commit must not free any.

    const store_kernels *kernels;
    vc_simd simd;
    vc_allocator allocator;
    vc_logger logger;
    vc_jobs jobs; // `run` is never nullptr, and `workers` is at least 1.
    char *plugin_path;
    DYNAMIC_ARRAY(const vc_plugin *) linked_plugins;
};

static inline bool stage_is_committed(const vc_stage *stage) {
    return !stage->table.changed.count && !stage->dynamic_move_count && !stage->needs_full_commit;
}

// Returns VC_ERROR_STATE if `stage` has uncommitted edits.
vc_status vci_require_committed(const vc_stage *stage, vc_error *error);

// Commits the names that `stage->doors` has gained, as open doors. If `status` is a failure or
// allocation fails, removes them instead. Returns the final status.
vc_status vci_commit_or_rollback_doors(vc_stage *stage, vc_status status, vc_error *error);

// Makes `entry` the Stage's data of its type and notifies the schemes that read it, unless `status`
// is a failure or allocation fails. Takes ownership of its arena, commits or rolls back the doors,
// and returns the final status.
vc_status vci_commit_or_rollback_data(vc_stage *stage, stage_data_entry entry, vc_status status,
                                      vc_error *error);

void vci_stage_remove_listener(vc_stage *stage, stage_listener *listener);

// Validates `desc` as vc_entity_add does. It needs no Stage, so any thread may call it.
vc_status vci_validate_entity_desc(const vc_entity_desc *desc, vc_error *error);

// As vc_entity_add and vc_entity_clone, with a handle that the caller has chosen: a free id and an
// odd generation. A Stage itself starts at `table.first_generation`, and adds 2 for each reuse of
// an id.
vc_status vci_add_entity_with_handle(vc_stage *stage, const vc_entity_desc *desc, vc_entity entity,
                                     vc_error *error);
vc_status vci_clone_entity_with_handle(const vc_stage *stage, vc_entity entity, vc_stage *to,
                                       vc_entity copy, vc_error *error);

#endif
