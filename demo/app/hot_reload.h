// Sets a chain whose plugins may be rebuilt while they run, and reloads them.
//
// The Stage loads private copies of the plugin files. A linker may therefore overwrite the
// originals, and dlopen does not mistake a new build for one that is already loaded.
#ifndef DEMO_APP_HOT_RELOAD_H
#define DEMO_APP_HOT_RELOAD_H

#include "common/base/name_table.h"
#include "demo/app/scene.h"

#include <sys/stat.h>

typedef struct plugin_copies {
    char *chain; // with the path of each plugin's copy instead of its name
    int descriptors[VC_MAX_SCHEMES], count;
} plugin_copies;

typedef struct hot_reload {
    const demo_scene *scene;
    name_table names; // of the plugins that were found at the start
    DYNAMIC_ARRAY(char *) paths;
    struct timespec start_time;

    char *chain; // as the user would write it
    plugin_copies active_copies;
    uint64_t polled_hash,
        loaded_hash; // from hash_file_versions: at the last poll, and the last load

    // Calls vc_stage_set_chain on the thread that owns the Stage.
    vc_status (*set_chain)(void *user, const char *chain, vc_error *error);
    void *user;
} hot_reload;

// The result sets chains directly on the scene's Stage, until `set_chain` is replaced.
hot_reload hot_reload_create(const demo_scene *scene);
void hot_reload_release(hot_reload *reload);

// Loads copies of the plugins of `chain`. On failure the previous chain stays active.
vc_status hot_reload_set_chain(hot_reload *reload, const char *chain, vc_error *error);

// Call it each tick. Returns true once, when a plugin's file has changed and then stayed the same
// for one tick.
bool hot_reload_poll(hot_reload *reload);

#endif
