// Writes a whole file so that a failure loses no data. The command and the demo link this too.
#ifndef LEVEL_IO_OUTPUT_FILE_H
#define LEVEL_IO_OUTPUT_FILE_H

#include <limits.h>
#include <viscell/base.h>

// Returns true if both paths name one existing file, also through symbolic or hard links.
bool vci_is_same_file(const char *path, const char *other_path);

// Stores the canonical path of the file that writing to `path` would create or replace. Fails if
// that file is read-only or not a regular file, or if its directory is not writable. The messages
// of these two functions leave out `path`.
vc_status vci_resolve_output_path(const char *path, char resolved_path[PATH_MAX], vc_error *error);

// Writes a temporary file and renames it over the resolved path, so a symbolic link stays a link,
// and an existing file keeps its permissions and is unchanged after a failure.
vc_status vci_write_file_atomically(const char *path, const void *bytes, size_t size,
                                    vc_error *error);

#endif
