// Loads the LEVEL of a command line, and builds a Stage from it. Each function exits with
// EXIT_BAD_INPUT on failure.
#ifndef TOOLS_COMMON_LEVEL_LOADING_H
#define TOOLS_COMMON_LEVEL_LOADING_H

#include "tools/common/options.h"

// If `desc->path` is NULL, opens the bundled school and sets the path. Call it before any plugin is
// loaded; json_heap.h says why.
vc_level *open_level(vc_level_desc *desc);

// Returns a baked copy of a level that has occluders and no BSP tree. The copy shares the level's
// art, so it must not outlive the level. Returns NULL for any other level, and for one whose own
// chain has `occlusion`, which needs no bake. `chains` lists the chains that will run, so that only
// the data that they read is baked; NULL means any chain.
vc_level *bake_if_unbaked(const vc_level *level, const char *path, const char *chains);

// A NULL `chain` selects the level's own, and "" selects none. `path` is used in error messages.
vc_stage *open_stage(const vc_level *level, const char *path, const char *chain, vc_jobs jobs);

// get_entity_name returns the entity's name, or a string such as "entity 12" in `buffer`.
typedef char entity_name_buffer[24];
const char *get_entity_name(const vc_level *level, uint32_t id, entity_name_buffer buffer);

#endif
