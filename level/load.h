// The reader of each level format, and the functions that the readers share. vc_level_load selects
// a reader by the extension of the path.
#ifndef LEVEL_LOAD_H
#define LEVEL_LOAD_H

#include "level/io/files.h"
#include "level/level_storage.h"

// Fills in the empty `level` from `file`. The caller prefixes an error message with the file's
// path, and destroys `level` after a failure. `loader->desc` has the allocator and the logger.
typedef vc_status level_reader_fn(file_loader *loader, const file_buffer *file, vc_level *level,
                                  vc_error *error);

level_reader_fn vci_read_json_level, vci_read_quake3_level, vci_read_mesh_level, vci_read_vcb_level;

// Reads the file at `path`, adds it to the sources of `level`, and passes it to `reader`.
vc_status vci_level_read_source(file_loader *loader, const char *path, level_reader_fn *reader,
                                vc_level *level, vc_error *error);

// Sets the triangles of `entity` to all those of the mesh file at `path`. They are allocated in the
// arena of `level`.
// `point_bounds` gets the bounds of its points and lines, which are empty if it has none.
vc_status vci_load_entity_mesh(file_loader *loader, const char *path, vc_level *level,
                               vc_level_entity *entity, vc_box *point_bounds, vc_error *error);

// Fails if `chain` has a plugin's path in place of a name. A level file must not select the code to
// load.
vc_status vci_validate_chain_names(const char *chain, vc_error *error);

// Fails unless a Stage accepts the data of `level`. After this, its indices are known to be in
// range.
vc_status vci_validate_level_data(vc_level *level, vc_error *error);

#endif
