// The state and the steps of reading a mesh scene, in the order in which they run.
#ifndef LEVEL_FORMATS_MESH_SCENE_H
#define LEVEL_FORMATS_MESH_SCENE_H

#include "common/base/name_table.h"
#include "level/formats/mesh/imported.h"
#include "level/load.h"

constexpr uint32_t MAX_NODE_DEPTH = 256;

// The role that the artist has given a node, by a suffix of its name or by a property.
typedef enum node_role {
    ROLE_NONE,
    ROLE_ROOM,
    ROLE_PORTAL,
    ROLE_BOUND,
    ROLE_GROUP,
    ROLE_DOOR,
    ROLE_OCCLUDER,
    ROLE_COUNT
} node_role;

typedef struct scene_node {
    const imported_node *source;
    const char *name;
    node_role role;
    const char *label;    // The name of its room, portal, group or door.
    uint32_t parent;      // An index in mesh_scene.nodes; VC_NONE for a root.
    uint32_t subtree_end; // Its descendants are the nodes after it and before this index.
    float world[16];
    vc_level_entity *entity; // nullptr if it has no mesh.
    bool is_volume;          // It is an instance of a room's or a group's own mesh.
    bool reverses_winding;   // Its skinned mesh is drawn mirrored, but has no transform.

    // These are inherited by its descendants.
    const char *door;
    bool is_movable, hidden, conditional, must_occlude, never_occludes;
} scene_node;

typedef struct mesh_scene {
    file_loader *files;
    const file_buffer *file;
    vc_level *level;
    memory_arena *arena; // The level's arena.
    memory_arena scratch;
    vc_error *error;
    struct gltf_document *gltf; // nullptr unless the file is glTF 2.

    DYNAMIC_ARRAY(imported_node) imported_nodes; // In depth-first pre-order.
    DYNAMIC_ARRAY(scene_node) nodes;             // One for each imported node.
    name_table aliases;             // Each name by which a property may refer to a room or a door.
    uint32_array alias_nodes;       // By alias: the first node that has it.
    DYNAMIC_ARRAY(char) key_buffer; // The latest key that was formatted for a name table.
} mesh_scene;

// Reads a file that the scene refers to, from the disk or the data directory that has the scene,
// and records it as a source. A missing file is not an error: file->bytes stays nullptr.
vc_status vci_read_companion_file(mesh_scene *scene, const char *path, file_buffer *file);
// An importer fills in `imported_nodes` and `level->up`.
vc_status vci_assimp_import_scene(mesh_scene *scene);
vc_status vci_import_obj_scene(mesh_scene *scene);
vc_status vci_import_fbx_scene(mesh_scene *scene);
vc_status vci_create_scene_nodes(mesh_scene *scene);
vc_status vci_create_scene_entities(mesh_scene *scene);
vc_status vci_create_scene_rooms(mesh_scene *scene, vc_rooms *rooms);
vc_status vci_create_scene_portals(mesh_scene *scene, vc_rooms *rooms);
vc_status vci_create_scene_groups(mesh_scene *scene, const vc_rooms *rooms, vc_groups *groups);

// Returns the role that the suffix of `name` gives, or ROLE_NONE.
node_role vci_parse_role_suffix(const char *name);

// Returns whether `name` has "LOD" as a word, then a number: tower_LOD0, Tower.lod_1.001,
// TowerLOD2.
bool vci_is_lod_name(const char *name);

// Finds the room or door whose label or node name is `name`, and writes its label. Returns
// VC_ERROR_UNKNOWN if there is none.
vc_status vci_find_node_label(mesh_scene *scene, node_role role, const char *name,
                              const char **label);

// Like vci_add_error_context, with the name of `node` as the context.
vc_status vci_add_node_context(const mesh_scene *scene, vc_status status, const scene_node *node);

// The functions below find a node's custom property by `key` or by "viscell_" + `key`, in any
// letter case.

// Returns "" unless the property is a string, or an array of strings, which is joined with commas.
const char *vci_find_string_property(const scene_node *node, const char *key);
// Returns `fallback` unless the property is a number or a boolean. A boolean is 1 or 0, also when
// written as a string.
double vci_get_number_property(const scene_node *node, const char *key, double fallback);
// Returns VC_ERROR_UNKNOWN for an unknown key that starts with "viscell_". Other keys may be the
// game's own.
vc_status vci_validate_property_keys(const scene_node *node, vc_error *error);
// Removes the next item from the comma-separated `*list`, and returns it without surrounding
// whitespace. Returns nullptr after the last item.
char *vci_pop_list_item(char **list);

#endif
