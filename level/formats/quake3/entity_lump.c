// Parses the entity lump, which has `{ "key" "value" ... }` for each object that the game spawns.
// It gives the positions of submodels, which of them are doors, and where players start.
#include "common/base/message.h"
#include "common/bsp/traversal.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "level/formats/quake3/lexer.h"
#include "level/formats/quake3/map.h"

#include <string.h>

// The height of a player's eye above its origin.
constexpr float EYE_HEIGHT = 26;

// The keys of one entry of the lump that the reader uses.
typedef struct lump_entry {
    script_token class_name, model;
    float origin[3], yaw;
} lump_entry;

// The level's spawn points are the players' starts, and then the items, which players can reach.
enum { PLAYER_STARTS, ITEM_POSITIONS, SPAWN_TYPE_COUNT };
typedef DYNAMIC_ARRAY(vc_spawn) spawn_list;

static void parse_vector(script_token value, float numbers[3]) {
    script_lexer lexer = vci_make_lexer(value.text, value.length, TOKENS_LENIENT);
    for (int k = 0; k < 3; k++) numbers[k] = vci_token_to_float(vci_lexer_read_token(&lexer));
}

static bool parse_entry(script_lexer *lexer, lump_entry *entry) {
    if (vci_lexer_read_token(lexer).brace != '{') return false;
    while (lexer->next.text && !lexer->next.brace) {
        script_token key = vci_lexer_read_token(lexer), value = vci_lexer_read_token(lexer);
        if (!value.text || value.brace) return false;
        if (vci_token_equals(key, "classname")) entry->class_name = value;
        if (vci_token_equals(key, "model")) entry->model = value;
        if (vci_token_equals(key, "origin")) parse_vector(value, entry->origin);
        if (vci_token_equals(key, "angle")) entry->yaw = vci_token_to_float(value);
        if (!vci_token_equals(key, "angles")) continue;
        float angles[3];
        parse_vector(value, angles);
        entry->yaw = angles[1];
    }
    return vci_lexer_read_token(lexer).brace == '}';
}

static vc_status add_model_instance(q3_map *map, const lump_entry *entry) {
    if (!vci_token_has_prefix(entry->model, "*")) return VC_OK;
    float model_index = vci_token_to_float(
        (script_token){entry->model.text + 1, .length = entry->model.length - 1});
    if (model_index < 1 || model_index >= (float)map->models.count)
        return VC_OK; // Not a submodel of this map.
    q3_placement *placement = &map->placements[(uint32_t)model_index];
    if (placement->is_placed) {
        float offset[3];
        for (int k = 0; k < 3; k++) offset[k] = entry->origin[k] - placement->origin[k];
        aabb_expand_to_points(&placement->copy_offsets, offset, 1);
        return VC_OK;
    }
    placement->is_placed = true;
    memcpy(placement->origin, entry->origin, sizeof entry->origin);
    placement->is_mover = vci_token_has_prefix(entry->class_name, "func_door") ||
                          vci_token_equals(entry->class_name, "func_plat") ||
                          vci_token_equals(entry->class_name, "func_button");
    if (!vci_token_has_prefix(entry->class_name, "func_door")) return VC_OK;
    char name[16];
    snprintf(name, sizeof name, "*%u", (uint32_t)model_index);
    placement->door = vci_arena_copy_string(map->arena, name);
    return placement->door ? VC_OK : vci_set_memory_error(map->error);
}

static bool is_in_solid(const vc_bsp *bsp, const float point[3]) {
    return bsp->leaves[find_bsp_leaf(bsp, dvec3_load_floats(point))].cluster < 0;
}

static bool add_spawn(const q3_map *map, const lump_entry *entry,
                      spawn_list lists[SPAWN_TYPE_COUNT]) {
    static const struct {
        const char *prefix;
        int type;
    } classes[] = {{"info_player_start", PLAYER_STARTS},
                   {"info_player_deathmatch", PLAYER_STARTS},
                   {"team_CTF_redspawn", PLAYER_STARTS},
                   {"team_CTF_bluespawn", PLAYER_STARTS},
                   {"team_", ITEM_POSITIONS},
                   {"item_", ITEM_POSITIONS},
                   {"weapon_", ITEM_POSITIONS},
                   {"ammo_", ITEM_POSITIONS}};
    double yaw = entry->yaw * MATH_PI / 180;
    vc_spawn spawn = {{entry->origin[0], entry->origin[1], entry->origin[2] + EYE_HEIGHT},
                      {(float)cos(yaw), (float)sin(yaw), 0}};
    for (size_t i = 0; i < countof(classes); i++)
        if (vci_token_has_prefix(entry->class_name, classes[i].prefix))
            return is_in_solid(map->bsp, spawn.eye) ||
                   ARRAY_PUSH(&map->scratch.allocator, lists[classes[i].type], spawn);
    return true;
}

static vc_status read_entries(q3_map *map, spawn_list lists[SPAWN_TYPE_COUNT]) {
    script_lexer lexer =
        vci_make_lexer(map->entity_text.items, map->entity_text.count, TOKENS_LENIENT);
    for (uint32_t index = 0; lexer.next.text; index++) {
        lump_entry entry = {};
        if (!parse_entry(&lexer, &entry))
            return vci_set_error(
                map->error, VC_ERROR_DATA,
                "the entity lump is damaged: entry %u is not keys and values in braces", index);
        RETURN_IF_ERROR(add_model_instance(map, &entry));
        if (!add_spawn(map, &entry, lists)) return vci_set_memory_error(map->error);
    }
    vc_spawn *spawns = vci_arena_allocate(
        map->arena, lists[PLAYER_STARTS].count + lists[ITEM_POSITIONS].count, sizeof *spawns);
    if (!spawns) return vci_set_memory_error(map->error);
    map->level->spawns = spawns;
    for (int type = 0; type < SPAWN_TYPE_COUNT; type++)
        for (uint32_t i = 0; i < lists[type].count; i++)
            spawns[map->level->spawn_count++] = lists[type].items[i];
    return VC_OK;
}

// Adds the doors that have no surfaces to the level. No entity names them, but the game may close
// them.
static vc_status add_surfaceless_doors(q3_map *map) {
    const char **doors = vci_arena_allocate(map->arena, map->models.count, sizeof *doors);
    if (!doors) return vci_set_memory_error(map->error);
    map->level->doors = doors;
    for (uint32_t i = 0; i < map->models.count; i++)
        if (map->placements[i].door && !map->models.items[i].surface_count)
            doors[map->level->door_count++] = map->placements[i].door;
    return VC_OK;
}

vc_status vci_q3_read_entity_lump(q3_map *map) {
    map->placements = vci_arena_allocate(&map->scratch, map->models.count, sizeof(q3_placement));
    if (!map->placements) return vci_set_memory_error(map->error);
    spawn_list lists[SPAWN_TYPE_COUNT] = {};
    vc_status status = read_entries(map, lists);
    for (int type = 0; type < SPAWN_TYPE_COUNT; type++)
        ARRAY_FREE(&map->scratch.allocator, lists[type]);
    return status == VC_OK ? add_surfaceless_doors(map) : status;
}
