// Edits rooms, groups and regions as a game might between frames: removes one item, and changes
// another.
#include "common/base/random.h"
#include "common/data/data_types.h"
#include "conform/scene.h"

#include <string.h>

// Makes `data`, of an authored type, a deep copy without one random item of its last array: a
// portal, a group or a region. Returns another random item, which the caller may modify. Returns
// nullptr, with `data` unchanged, if there are fewer than two items or if allocation fails.
static void *remove_and_choose_item(builtin_type_id type, void *data, memory_arena *arena,
                                    uint64_t *random_state) {
    const data_schema *schema = &vci_builtin_types[type].schema;
    const data_field *field = schema->fields;
    while (field[1].key != nullptr) field++;
    uint32_t *count = get_field_count(field, data);
    void *copy = *count > 1 ? vci_arena_copy(arena, data, 1, schema->size) : nullptr;
    if (copy == nullptr) return nullptr;
    vci_deep_copy_struct(schema, copy, arena, /*doors=*/nullptr);
    if (arena->failed) return nullptr;
    memcpy(data, copy, schema->size);
    char *items = get_field_elements(field, data);
    const size_t size = get_element_size(field), removed_index = rng_below(random_state, *count);
    memmove(items + removed_index * size, items + (removed_index + 1) * size,
            (--*count - removed_index) * size);
    return items + rng_below(random_state, *count) * size;
}

// Scales the polygon toward its first point, so that it stays in its wall.
static void shrink_polygon(float *points, uint32_t count) {
    for (uint32_t i = 3; i < 3 * count; i++) points[i] += (points[i % 3] - points[i]) / 4;
}

static bool has_room(const vc_rooms *room_data, const char *name) {
    for (uint32_t i = 0; i < room_data->room_count; i++)
        if (!strcmp(room_data->rooms[i].name, name)) return true;
    return !strcmp(name, VC_OUTSIDE);
}

static void edit_rooms(vc_rooms *room_data, memory_arena *arena, uint64_t *random_state) {
    const vc_portal *portal = remove_and_choose_item(BUILTIN_ROOMS, room_data, arena, random_state);
    if (portal == nullptr) return;
    shrink_polygon((float *)portal->points, portal->point_count);
    vc_portal *portals = (vc_portal *)room_data->portals;

    // Only a room with a single volume is removed, with its portals. Otherwise a portal could
    // remain where its room no longer is.
    const vc_room *last = &room_data->rooms[room_data->room_count - 1];
    vc_rooms remaining = {room_data->rooms, room_data->room_count - 1, portals};
    if (rng_below(random_state, 3) || !remaining.room_count || has_room(&remaining, last->name))
        return;
    for (uint32_t i = 0; i < room_data->portal_count; i++)
        if (has_room(&remaining, portals[i].rooms[0]) && has_room(&remaining, portals[i].rooms[1]))
            portals[remaining.portal_count++] = portals[i];
    *room_data = remaining;
}

static void edit_groups(vc_groups *group_data, memory_arena *arena, uint64_t *random_state) {
    vc_group *group = remove_and_choose_item(BUILTIN_GROUPS, group_data, arena, random_state);
    if (group == nullptr) return;
    const int axis = (int)rng_below(random_state, 3);
    float offset[3] = {};
    offset[axis] = get_box_half_extent(&group->box, axis);
    vci_translate_struct(&vci_group_schema, group, offset);
}

static void edit_regions(vc_regions *region_data, memory_arena *arena, uint64_t *random_state) {
    vc_region *region = remove_and_choose_item(BUILTIN_REGIONS, region_data, arena, random_state);
    if (region != nullptr && region->opening_count > 0) region->opening_count--;
}

void vci_scene_edit_data(const conform_scene *base, uint64_t seed, memory_arena *arena,
                         conform_scene *edited) {
    edited->rooms = base->rooms;
    edited->groups = base->groups;
    edited->regions = base->regions;
    if (base->level && base->script != SCRIPT_DATA_UPDATES) return;
    if (base->rooms.room_count) edit_rooms(&edited->rooms, arena, &seed);
    edit_groups(&edited->groups, arena, &seed);
    edit_regions(&edited->regions, arena, &seed);
}
