// A scheme: one instance of a plugin on a Stage. It is stopped until a commit starts it.
#ifndef CORE_SCHEME_SCHEME_H
#define CORE_SCHEME_SCHEME_H

#include "core/store/store.h"

typedef struct scheme_instance {
    vc_host host;     // First, so that the host's callbacks can find the scheme.
    vc_plugin plugin; // A copy, with zeros for the fields that the plugin was built without.
    void *self;       // The plugin's own state.
    entity_store store;
    uint64_t start_serial; // Unique for each start of a scheme on the Stage; 0 while it is stopped.
    size_t scratch_size;
    uint32_t traits;          // The VC_TRAIT_ bits that the plugin reported after the last commit.
    bool allows_dynamic_list; // It applies only if the scheme is first in its chain.
    bool has_new_data;
    uint32_array invalidated_ids; // The result of vci_scheme_update_data.

    vc_stage *stage;
    void *library;        // The shared library, or nullptr.
    vc_setting *settings; // One for each option.
    memory_arena arena;   // Holds the settings.
    vc_error *error;      // Receives the errors of the commit in progress.
} scheme_instance;

// Returns whether `plugin` has a callback that can cull an entity inside the observer's volume.
static inline bool plugin_can_hide(const vc_plugin *plugin) {
    return plugin->verdicts || plugin->gather || plugin->narrow;
}

// Returns whether `plugin` declares the level data type `type_name` in its `reads`.
static inline bool plugin_reads_type(const vc_plugin *plugin, const char *type_name) {
    for (const char *const *name = plugin->reads; name != nullptr && *name != nullptr; name++)
        if (strcmp(*name, type_name) == 0) return true;
    return false;
}

// Creates a stopped scheme with default options. Takes ownership of `library`, even on failure.
vc_status vci_scheme_create(vc_stage *stage, const vc_plugin *plugin, void *library,
                            scheme_instance **created, vc_error *error);
void vci_scheme_destroy(scheme_instance *scheme);

// Applies the Stage's changes to `scheme`, or starts it if it is stopped. A failure stops it.
vc_status vci_scheme_commit(scheme_instance *scheme, vc_error *error);
void vci_scheme_stop(scheme_instance *scheme);
// Offers the changed level data to the plugin. Returns true if it applies the change, and
// `invalidated_ids` then has the invalidated and the changed entities.
bool vci_scheme_update_data(scheme_instance *scheme);
// Rebuilds `scheme` on a committed Stage. On failure, returns false and leaves it unchanged.
bool vci_scheme_restart(scheme_instance *scheme);

#endif
