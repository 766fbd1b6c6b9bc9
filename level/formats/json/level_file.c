// Reads a level file: its top-level keys, and the map that it may extend.
#include "common/base/message.h"
#include "level/formats/json/level_schemas.h"

#include <string.h>

// The values of the top-level keys.
typedef struct level_document {
    uint32_t version;
    const char *map;
    vc_level level;
    vc_rooms rooms;
    vc_groups groups;
    vc_regions regions;
} level_document;

#define ITEM_ARRAY(member, count, item_schema)                                                     \
    FIELD_STRUCT, COUNTED_ARRAY(level_document, member, count, 1), .schema = &(item_schema)

static const data_field DOCUMENT_FIELDS[] = {
    {"viscell", FIELD_UINT32, MEMBER(level_document, version)},
    {"up", FIELD_ENUM, MEMBER(level_document, level.up), .choices = vci_axis_names},
    {"map", FIELD_STRING, MEMBER(level_document, map)},
    {"cells", .type = FIELD_CUSTOM},
    {"entities", ITEM_ARRAY(level.entities, level.entity_count, vci_entity_schema),
     .json_hooks = &vci_entity_hooks},
    {"rooms", ITEM_ARRAY(rooms.rooms, rooms.room_count, vci_room_schema),
     .json_hooks = &vci_room_hooks},
    {"portals", ITEM_ARRAY(rooms.portals, rooms.portal_count, vci_portal_schema),
     .json_hooks = &vci_portal_hooks},
    {"groups", ITEM_ARRAY(groups.groups, groups.group_count, vci_group_schema),
     .json_hooks = &vci_group_hooks},
    {"regions", ITEM_ARRAY(regions.regions, regions.region_count, vci_region_schema)},
    {"doors", FIELD_DOOR, COUNTED_ARRAY(level_document, level.doors, level.door_count, 1)},
    {"spawns", ITEM_ARRAY(level.spawns, level.spawn_count, vci_spawn_schema),
     .json_hooks = &vci_spawn_hooks},
    {"data", .type = FIELD_CUSTOM},
    {}};
static const data_schema DOCUMENT_SCHEMA = {"level", sizeof(level_document),
                                            .fields = DOCUMENT_FIELDS};

// This runs before any key is read, since errors about the keys of another version or format would
// mislead.
static vc_status validate_version(json_t *root, vc_error *error) {
    json_t *version = vci_json_find_member(root, "viscell");
    if (!version)
        return vci_set_error(error, VC_ERROR_DATA,
                             "it is not a level file: expected an object with \"viscell\": 1");
    if (json_is_number(version) && json_number_value(version) != 1)
        return vci_set_error(error, VC_ERROR_UNSUPPORTED,
                             "\"viscell\" is %g, and only version 1 is known",
                             json_number_value(version));
    return VC_OK;
}

static vc_status read_map(file_loader *files, const file_buffer *file, const char *name,
                          vc_level *level, vc_error *error) {
    if (!vci_path_has_extension(name, ".bsp"))
        return vci_set_error(error, VC_ERROR_DATA, "\"%.100s\" is not a .bsp file", name);
    const char *path = vci_resolve_sibling_path(files, file, name, vci_level_get_arena(level));
    return path ? vci_level_read_source(files, path, vci_read_quake3_level, level, error)
                : vci_set_memory_error(error);
}

// Returns `first` followed by `second`, which is not copied if `first` is empty. Returns nullptr if
// allocation fails.
static void *concatenate_arrays(vc_level *level, const void *first, uint32_t first_count,
                                const void *second, uint32_t second_count, size_t size) {
    if (!first_count) return (void *)second;
    char *combined =
        vci_arena_allocate(vci_level_get_arena(level), (size_t)first_count + second_count, size);
    if (!combined) return nullptr;
    memcpy(combined, first, first_count * size);
    memcpy(combined + first_count * size, second, second_count * size);
    return combined;
}

// The file's doors and entities follow the map's.
static vc_status add_doors(const vc_level *from_file, vc_level *level, vc_error *error) {
    if (!from_file->door_count) return VC_OK;
    level->doors = concatenate_arrays(level, level->doors, level->door_count, from_file->doors,
                                      from_file->door_count, sizeof *from_file->doors);
    level->door_count += from_file->door_count;
    return level->doors ? VC_OK : vci_set_memory_error(error);
}

static vc_status add_entities(file_loader *files, const file_buffer *file, json_t *array,
                              const vc_level *from_file, vc_level *level, vc_error *error) {
    if (!from_file->entity_count) return VC_OK;
    uint32_t first = level->entity_count;
    vc_level_entity *combined =
        concatenate_arrays(level, level->entities, first, from_file->entities,
                           from_file->entity_count, sizeof *combined);
    if (!combined) return vci_set_memory_error(error);
    level->entities = combined;
    level->entity_count += from_file->entity_count;
    return vci_resolve_entity_meshes(files, file, level, array, combined, first, error);
}

static const char *make_index_name(memory_arena *arena, uint32_t index) {
    char name[16];
    snprintf(name, sizeof name, "#%u", index);
    return vci_arena_copy_string(arena, name);
}

// A file may leave a group or a region unnamed, but explanations need a name for it.
static vc_status assign_default_names(const json_reader *reader, const level_document *document) {
    vc_group *groups = (vc_group *)document->groups.groups;
    vc_region *regions = (vc_region *)document->regions.regions;
    for (uint32_t i = 0; i < document->groups.group_count; i++)
        if (!groups[i].name) groups[i].name = make_index_name(reader->arena, i);
    for (uint32_t i = 0; i < document->regions.region_count; i++)
        if (!regions[i].name) regions[i].name = make_index_name(reader->arena, i);
    return reader->arena->failed ? vci_set_memory_error(reader->error) : VC_OK;
}

static vc_status add_data(const json_reader *reader, json_t *root, const level_document *document,
                          vc_level *level) {
    RETURN_IF_ERROR(assign_default_names(reader, document));
    if (vci_json_find_member(root, "rooms") || vci_json_find_member(root, "portals"))
        RETURN_IF_ERROR(vci_level_set_data(level, VC_DATA_ROOMS, &document->rooms, reader->error));
    if (vci_json_find_member(root, "groups"))
        RETURN_IF_ERROR(
            vci_level_set_data(level, VC_DATA_GROUPS, &document->groups, reader->error));
    if (vci_json_find_member(root, "regions"))
        RETURN_IF_ERROR(
            vci_level_set_data(level, VC_DATA_REGIONS, &document->regions, reader->error));
    json_t *data = vci_json_find_member(root, "data");
    if (data) RETURN_IF_ERROR(vci_json_read_data(reader, data, level));
    return vci_validate_level_data(level, reader->error);
}

static vc_status read_root(file_loader *files, const file_buffer *file, json_t *root,
                           vc_level *level, vc_error *error) {
    RETURN_IF_ERROR(validate_version(root, error));
    json_reader reader = {vci_level_get_arena(level), .error = error};
    level_document *document = vci_arena_allocate(reader.arena, 1, sizeof *document);
    if (!document) return vci_set_memory_error(error);
    RETURN_IF_ERROR(vci_json_read_struct(&reader, &DOCUMENT_SCHEMA, nullptr, root, document));
    json_t *entities = vci_json_find_member(root, "entities"),
           *cells = vci_json_find_member(root, "cells");
    if (!entities && !document->map)
        return vci_set_error(error, VC_ERROR_DATA, "\"entities\" is missing");

    level->up = VC_AXIS_Y;
    level->chain = "octree";
    level->chain_is_default = !cells && !document->map;
    if (document->map)
        RETURN_IF_ERROR(vci_add_error_context(
            error, read_map(files, file, document->map, level, error), "\"map\""));
    if (document->level.up) level->up = document->level.up;
    if (cells)
        RETURN_IF_ERROR(vci_add_error_context(
            error, vci_json_read_chain(&reader, cells, &level->chain), "\"cells\""));
    RETURN_IF_ERROR(add_doors(&document->level, level, error));
    if (document->level.spawn_count) {
        level->spawns = document->level.spawns;
        level->spawn_count = document->level.spawn_count;
    }
    RETURN_IF_ERROR(add_entities(files, file, entities, &document->level, level, error));
    return add_data(&reader, root, document, level);
}

vc_status vci_read_json_level(file_loader *files, const file_buffer *file, vc_level *level,
                              vc_error *error) {
    json_t *root = nullptr;
    RETURN_IF_ERROR(vci_json_parse(file->bytes, file->size, false, &root, error));
    vc_status status = read_root(files, file, root, level, error);
    json_decref(root);
    return status;
}
