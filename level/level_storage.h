// Creates and edits a vc_level that owns its memory. All that it points to is in its arena, which
// vc_level_destroy frees. Each `level` here is from vci_level_create, unless it is const.
#ifndef LEVEL_LEVEL_STORAGE_H
#define LEVEL_LEVEL_STORAGE_H

#include "common/base/memory.h"

#include <viscell/level.h>

// Creates an empty level. `allocator` may be null.
vc_status vci_level_create(const vc_allocator *allocator, vc_level **level, vc_error *error);
memory_arena *vci_level_get_arena(vc_level *level);

// Returns false if `level` has no chain, or still has the default that it got for naming none.
bool vci_level_has_explicit_chain(const vc_level *level);

// Adds `data`, or replaces the level's data of that type. Copies neither `data_type` nor `data`.
vc_status vci_level_set_data(vc_level *level, const char *data_type, const void *data,
                             vc_error *error);

// Copies `source` and its path, unless `level` already has a source with that path.
vc_status vci_level_add_source(vc_level *level, const vc_level_source *source, vc_error *error);

#endif
