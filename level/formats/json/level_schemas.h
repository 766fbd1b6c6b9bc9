// The parts of a level file: their field tables, hooks, readers and writers.
#ifndef LEVEL_FORMATS_JSON_LEVEL_SCHEMAS_H
#define LEVEL_FORMATS_JSON_LEVEL_SCHEMAS_H

#include "common/data/data_types.h"
#include "level/formats/json/schema.h"
#include "level/load.h"

extern const data_schema vci_spawn_schema, vci_entity_schema;
extern const json_hooks vci_room_hooks, vci_portal_hooks, vci_group_hooks, vci_spawn_hooks,
    vci_entity_hooks;

// Indexed by vc_axis, and ends with nullptr.
extern const char *const vci_axis_names[];

// Resolves the "mesh" and "triangles_of" keys of the entities that were read from `array`, and
// expands their bounds. `entities` is indexed by id, and those from `array` start at `first_id`.
vc_status vci_resolve_entity_meshes(file_loader *files, const file_buffer *file, vc_level *level,
                                    json_t *array, vc_level_entity *entities, uint32_t first_id,
                                    vc_error *error);

// Reads the members of `object`, the value of "data", into `level`.
vc_status vci_json_read_data(const json_reader *reader, json_t *object, vc_level *level);
// Returns whether a level file stores the data type called `type_name` under "data".
bool vci_is_stored_under_data_key(const char *type_name);
// Returns the JSON value of such data, or nullptr on failure.
json_t *vci_json_write_data(const vc_level_data *data);

// Converts `cells`, the value of "cells", to a chain string in the reader's arena.
vc_status vci_json_read_chain(const json_reader *reader, json_t *cells, const char **chain);
// Returns the value of "cells", or nullptr on failure. A plugin's path is written as its name.
json_t *vci_json_write_chain(const char *chain);

#endif
