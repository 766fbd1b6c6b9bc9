// The source files that a .vcb file was baked from.
#ifndef LEVEL_FORMATS_VCB_SOURCES_H
#define LEVEL_FORMATS_VCB_SOURCES_H

#include "level/load.h"

#include <limits.h>
#include <viscell/bake.h>

// Sets the sources of `stored` to those of `level`, as a .vcb file at `path` holds them: relative
// to its directory, so that a project can be moved. Returns false if allocation fails.
bool vci_store_level_sources(const vc_level *level, const char *path, memory_arena *arena,
                             vc_level *stored);

// Adds the `count` `sources` that `file` holds to `level`, and logs a warning if one has changed.
vc_status vci_restore_level_sources(file_loader *files, const file_buffer *file,
                                    const vc_level_source *sources, uint32_t count, vc_level *level,
                                    vc_error *error);

// Writes the directory of `path` to `directory`, with symbolic links resolved and a trailing slash.
// Returns false if it does not exist.
bool vci_resolve_parent_directory(const char *path, char directory[PATH_MAX + 1]);

#endif
