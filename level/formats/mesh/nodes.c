// Converts the imported nodes to scene nodes, with the role, label and inherited flags that their
// names and properties give them.
#include "common/base/ascii.h"
#include "common/base/message.h"
#include "common/geometry/vector.h"
#include "level/formats/mesh/matrix.h"
#include "level/formats/mesh/scene.h"

#include <string.h>

static const char *const role_names[ROLE_COUNT] = {"",      "room", "portal",  "bound",
                                                   "group", "door", "occluder"};

// "Hall-Room.001" has the stem "Hall", a role, and the number ".001".
typedef struct name_parts {
    int stem_length;
    node_role role;
    const char *number;
} name_parts;

vc_status vci_add_node_context(const mesh_scene *scene, vc_status status, const scene_node *node) {
    return vci_add_error_context(scene->error, status, "node \"%.100s\"", node->name);
}

// Returns a key for a name table, made of `role`, `is_case_sensitive` and the first `length` bytes
// of `name`. It is valid until the next call. Returns nullptr if allocation fails.
static const char *format_key(mesh_scene *scene, node_role role, bool is_case_sensitive,
                              const char *name, size_t length) {
    if (!ARRAY_RESERVE(&scene->scratch.allocator, scene->key_buffer, length + 3)) return nullptr;
    char *key = scene->key_buffer.items;
    key[0] = (char)('0' + role);
    key[1] = (char)('0' + is_case_sensitive);
    memcpy(key + 2, name, length);
    key[length + 2] = 0;
    for (char *character = key; *character && !is_case_sensitive; character++)
        *character = ascii_to_lower(*character);
    return key;
}

static bool index_aliases(mesh_scene *scene) {
    const vc_allocator *allocator = &scene->scratch.allocator;
    for (uint32_t i = 0; i < scene->nodes.count; i++) {
        const scene_node *node = &scene->nodes.items[i];
        for (int variant = 0; variant < 4 && (node->role == ROLE_ROOM || node->role == ROLE_DOOR);
             variant++) {
            const char *name = variant % 2 ? node->label : node->name;
            const char *alias = format_key(scene, node->role, variant / 2, name, strlen(name));
            if (!alias) return false;
            uint32_t alias_index = vci_name_table_insert(&scene->aliases, allocator, alias);
            if (alias_index == VC_NONE || (alias_index == scene->alias_nodes.count &&
                                           !ARRAY_PUSH(allocator, scene->alias_nodes, i)))
                return false;
        }
    }
    return true;
}

vc_status vci_find_node_label(mesh_scene *scene, node_role role, const char *name,
                              const char **label) {
    *label = VC_OUTSIDE;
    if (role == ROLE_ROOM && ascii_strcasecmp(name, VC_OUTSIDE) == 0) return VC_OK;
    const scene_node *nodes = scene->nodes.items, *end = nodes + scene->nodes.count;
    for (int is_case_sensitive = 1; is_case_sensitive >= 0; is_case_sensitive--) {
        const char *alias = format_key(scene, role, is_case_sensitive, name, strlen(name));
        if (!alias) return vci_set_memory_error(scene->error);
        uint32_t alias_index = vci_name_table_find(&scene->aliases, alias);
        if (alias_index == VC_NONE) continue;
        *label = nodes[scene->alias_nodes.items[alias_index]].label;
        return VC_OK;
    }
    name_suggestion suggestion = {.unknown_name = name};
    for (const scene_node *node = nodes; node < end; node++)
        if (node->role == role) vci_add_name_candidate(&suggestion, node->label);
    return vci_set_unknown_name_error(scene->error, role_names[role], &suggestion);
}

static name_parts split_name(const char *name) {
    const char *end = name + strlen(name);
    for (const char *cursor = end;
         cursor > name && (ascii_is_digit(cursor[-1]) || strchr(". ", cursor[-1])); cursor--)
        if (cursor[-1] == '.' || (cursor == end && cursor[-1] == ' ')) end = cursor - 1;
    for (node_role role = ROLE_ROOM; role < ROLE_COUNT; role++) {
        size_t length = strlen(role_names[role]);
        if ((size_t)(end - name) > length && *(end - length - 1) == '-' &&
            ascii_strncasecmp(end - length, role_names[role], length) == 0)
            return (name_parts){(int)(end - name) - (int)length - 1, role, end};
    }
    return (name_parts){(int)(end - name), ROLE_NONE, end};
}

node_role vci_parse_role_suffix(const char *name) { return split_name(name).role; }

static vc_status find_role(const mesh_scene *scene, scene_node *node) {
    const char *string = vci_find_string_property(node, "viscell");
    if (*string) {
        name_suggestion suggestion = {.unknown_name = string};
        for (node->role = ROLE_ROOM; node->role < ROLE_COUNT; node->role++) {
            if (ascii_strcasecmp(string, role_names[node->role]) == 0) return VC_OK;
            vci_add_name_candidate(&suggestion, role_names[node->role]);
        }
        return vci_set_unknown_name_error(scene->error, "value of the property viscell,",
                                          &suggestion);
    }
    node->role = vci_parse_role_suffix(node->name);
    if (node->role && vci_get_number_property(node, role_names[node->role], 1) == 0)
        node->role = ROLE_NONE;
    for (node_role role = ROLE_ROOM; !node->role && role < ROLE_COUNT; role++)
        if (vci_get_number_property(node, role_names[role], 0) == 1) node->role = role;
    if (!node->role && vci_get_number_property(node, "door", 1) != 0 &&
        *vci_find_string_property(node, "door"))
        node->role = ROLE_DOOR;
    return VC_OK;
}

// A portal or a bound is a mesh, so each instance has that role. Other roles stay on the parent.
static void distribute_role(scene_node *node) {
    bool is_mesh_role = node->role == ROLE_PORTAL || node->role == ROLE_BOUND;
    if (is_mesh_role == node->source->is_instance) return;
    node->is_volume = node->role == ROLE_ROOM || node->role == ROLE_GROUP;
    node->role = ROLE_NONE;
}

static void remove_transform(scene_node *node) {
    node->reverses_winding = is_mirror_transform(node->world);
    for (int k = 0; k < 16; k++) node->world[k] = (float)identity_matrix[k];
}

// Transforms are composed in doubles and rounded once, since large translations may cancel.
static vc_status create_nodes(mesh_scene *scene) {
    uint32_t count = scene->imported_nodes.count;
    double (*world)[16] = vci_arena_allocate(&scene->scratch, count, sizeof *world);
    if (!world || !ARRAY_EXTEND(&scene->scratch.allocator, scene->nodes, count))
        return vci_set_memory_error(scene->error);
    scene_node *nodes = scene->nodes.items;
    for (uint32_t i = 0; i < count; i++) {
        const imported_node *source = &scene->imported_nodes.items[i];
        scene_node *node = &nodes[i];
        *node = (scene_node){source, vci_arena_copy_string(scene->arena, source->name),
                             .parent = source->parent, .subtree_end = i + 1};
        if (!node->name) return vci_set_memory_error(scene->error);
        bool is_absolute = source->parent == VC_NONE || source->ignores_parent_transform;
        multiply_matrices(is_absolute ? identity_matrix : world[source->parent], source->local,
                          world[i]);
        for (int k = 0; k < 16; k++) node->world[k] = (float)world[i][k];
        RETURN_IF_ERROR(
            vci_add_node_context(scene, vci_validate_property_keys(node, scene->error), node));
        RETURN_IF_ERROR(vci_add_node_context(scene, find_role(scene, node), node));
        if (source->has_instances || source->is_instance) distribute_role(node);
        if (source->mesh && source->mesh->in_world_space) remove_transform(node);
    }
    for (uint32_t i = count; i--;)
        if (nodes[i].parent != VC_NONE && nodes[nodes[i].parent].subtree_end < nodes[i].subtree_end)
            nodes[nodes[i].parent].subtree_end = nodes[i].subtree_end;
    return VC_OK;
}

static uint32_t intern_stem(mesh_scene *scene, name_table *stems, const scene_node *node) {
    const char *key =
        format_key(scene, node->role, true, node->name, (size_t)split_name(node->name).stem_length);
    return key ? vci_name_table_insert(stems, &scene->scratch.allocator, key) : VC_NONE;
}

// Returns nullptr if allocation fails.
static const char *create_label(mesh_scene *scene, const scene_node *node, bool is_stem_shared) {
    const char *door = vci_find_string_property(node, "door");
    if (node->role == ROLE_DOOR && *door && vci_get_number_property(node, "door", 0) != 1)
        return vci_arena_copy_string(scene->arena, door);
    name_parts parts = split_name(node->name);
    size_t size = strlen(node->name) + 1;
    char *label = vci_arena_allocate(scene->arena, size, 1);
    if (!label) return nullptr;
    snprintf(label, size, "%.*s%s", parts.stem_length, node->name,
             is_stem_shared ? parts.number : "");
    return *label ? label : node->name;
}

// A label is the name's stem. Blender's copy of a room or a door is another one, so where two have
// the same stem they keep their numbers.
static bool set_labels(mesh_scene *scene, name_table *stems) {
    uint32_t *use_counts =
        vci_arena_allocate(&scene->scratch, scene->nodes.count, sizeof *use_counts);
    scene_node *nodes = scene->nodes.items, *end = nodes + scene->nodes.count;
    for (const scene_node *node = nodes; node < end; node++) {
        uint32_t stem = node->role ? intern_stem(scene, stems, node) : 0;
        if (!use_counts || stem == VC_NONE) return false;
        use_counts[stem] += node->role != ROLE_NONE;
    }
    for (scene_node *node = nodes; node < end; node++) {
        if (!node->role) continue;
        uint32_t stem = intern_stem(scene, stems, node);
        if (stem == VC_NONE) return false;
        node->label = create_label(scene, node, use_counts[stem] > 1);
    }
    return !scene->arena->failed;
}

bool vci_is_lod_name(const char *name) {
    for (const char *word = name; *word; word++) {
        if (ascii_strncasecmp(word, "lod", 3) != 0) continue;
        bool starts_word = word == name || !ascii_is_alpha(word[-1]) || *word == 'L';
        const char *number = word + 3 + (word[3] == '_' || word[3] == '-' || word[3] == ' ');
        if (starts_word && ascii_is_digit(*number)) return true;
    }
    return false;
}

static void inherit_flags(mesh_scene *scene) {
    for (uint32_t i = 0; i < scene->nodes.count; i++) {
        scene_node *node = &scene->nodes.items[i];
        scene_node parent =
            node->parent == VC_NONE ? (scene_node){} : scene->nodes.items[node->parent];
        node->door = node->role == ROLE_DOOR ? node->label : parent.door;
        node->is_movable = parent.is_movable || node->door ||
                           vci_get_number_property(node, "movable", 0) == 1 ||
                           node->source->animated;
        node->hidden =
            vci_get_number_property(node, "hidden", parent.hidden || node->source->hidden) == 1;
        node->conditional =
            parent.conditional || node->source->conditional || vci_is_lod_name(node->name);
        node->never_occludes =
            node->role != ROLE_OCCLUDER &&
            vci_get_number_property(node, "occluder", !parent.never_occludes) == 0;
        node->must_occlude = node->role == ROLE_OCCLUDER || parent.must_occlude;
    }
}

vc_status vci_create_scene_nodes(mesh_scene *scene) {
    RETURN_IF_ERROR(create_nodes(scene));
    name_table stems = {};
    bool ok = set_labels(scene, &stems) && index_aliases(scene);
    vci_name_table_free(&stems, &scene->scratch.allocator);
    if (!ok) return vci_set_memory_error(scene->error);
    inherit_flags(scene);
    return VC_OK;
}
