// Creates and updates the `portal` scheme on authored rooms, and assigns entities to its Cells.
#include "plugins/portal/rooms/plugin.h"

#include "common/rooms/changed_indices.h"
#include "plugins/portal/rooms/scheme.h"

// Shrinks the room's first part until it is in no wall and no other room. Returns an empty box if
// that fails.
static vc_box compute_interior_bounds(rooms_scheme *scheme, uint32_t room_index) {
    // The margin starts at a few tolerances, and can reach about a sixteenth of the coordinates.
    constexpr int MAX_ATTEMPT_COUNT = 6;
    constexpr double MARGIN_GROWTH_FACTOR = 8;
    const uint32_array *parts = &scheme->graph.rooms.items[room_index].parts;
    if (!parts->count || room_graph_has_nested_rooms(&scheme->graph, room_index))
        return aabb_make_empty();
    const convex_volume *volume = &scheme->graph.volumes.items[parts->items[0]];
    double margin = MARGIN_GROWTH_FACTOR * volume->tolerance;
    for (int i = 0; volume->is_box && i < MAX_ATTEMPT_COUNT; i++, margin *= MARGIN_GROWTH_FACTOR) {
        vc_box interior = vci_aabb_add_margin(&volume->bounds, -margin);
        if (!aabb_is_valid(&interior)) break;
        vci_locate_box_in_rooms(&scheme->graph, &interior, &scheme->location);
        if (scheme->location.room_count == 1 && scheme->location.rooms[0] == room_index)
            return interior;
    }
    return aabb_make_empty();
}

// Extends the interior `box` down through the floor. The result stays within the part's bounds in
// the tree, because only a change there invalidates it.
static vc_box compute_floor_bounds(const rooms_scheme *scheme, uint32_t room_index, vc_box box) {
    // In tolerances. A transform widens the box of an entity that stands on the floor.
    constexpr double FLOOR_DEPTH_FACTOR = 4;
    if (!aabb_is_valid(&box)) return box;
    const room_graph *graph = &scheme->graph;
    uint32_t part = graph->rooms.items[room_index].parts.items[0];
    const convex_volume *volume = &graph->volumes.items[part];
    int up_axis = (int)scheme->host->world->up - VC_AXIS_X;
    box.min[up_axis] = max_float(
        vci_aabb_add_margin(&volume->bounds, FLOOR_DEPTH_FACTOR * volume->tolerance).min[up_axis],
        graph->volume_records.items[part].tree_bounds.min[up_axis]);
    return vci_rtree_find_overlaps(&graph->tree, &box, graph->query_ids.items) == 1
               ? box
               : aabb_make_empty();
}

// Returns the record of a room, with its cached bounds up to date.
static const room_record *get_updated_room(rooms_scheme *scheme, uint32_t room_index) {
    room_record *record = &scheme->rooms.items[room_index];
    if (record->has_cached_bounds) return record;
    record->interior_bounds = compute_interior_bounds(scheme, room_index);
    record->floor_bounds = compute_floor_bounds(scheme, room_index, record->interior_bounds);
    record->has_cached_bounds = true;
    return record;
}

static bool resize_location(rooms_scheme *scheme) {
    scratch_allocator allocator = {};
    vci_room_location_allocate(&(room_location){}, &scheme->graph, &allocator);
    if (allocator.used == scheme->location_memory.count) return true;
    scheme->location_memory.count = 0;
    scheme->location = (room_location){};
    if (!ARRAY_EXTEND(&scheme->graph.allocator, scheme->location_memory, allocator.used))
        return false;
    vci_room_location_allocate(&scheme->location, &scheme->graph,
                               &(scratch_allocator){scheme->location_memory.items, 0});
    return true;
}

static bool read_rooms(rooms_scheme *scheme, const vc_change *change) {
    static const vc_rooms no_rooms;
    const vc_allocator *allocator = &scheme->graph.allocator;
    const vc_rooms *data = scheme->host->data(scheme->host, VC_DATA_ROOMS);
    if (!data) data = &no_rooms;
    if (!vci_room_graph_update(&scheme->graph, data, change) || !resize_location(scheme) ||
        !ARRAY_EXTEND(allocator, scheme->rooms, scheme->graph.rooms.count) ||
        !ARRAY_EXTEND(allocator, scheme->portal_doors, data->portal_count))
        return false;
    vc_edits changed_indices = GET_CHANGED_INDICES(change, portals, data->portal_count);
    for (uint32_t i = 0; i < changed_indices.count; i++) {
        uint32_t portal = get_changed_index(changed_indices, i);
        if (portal < data->portal_count)
            scheme->portal_doors.items[portal] =
                scheme->host->door(scheme->host, data->portals[portal].door);
    }
    scheme->has_outside_portal = scheme->graph.outside_portal_count > 0;
    return true;
}

static vc_status create_scheme(const vc_host *host, const vc_setting *settings, void **self) {
    rooms_scheme *scheme = *self = host->resize(host, nullptr, sizeof *scheme);
    if (!scheme) return VC_ERROR_MEMORY;
    *scheme = (rooms_scheme){host, SIMD_SELECT(host->simd, vci_frustum_filter_kernels),
                             .graph = {vci_make_host_allocator(host), .tree.simd = host->simd},
                             .max_views_per_room = (uint32_t)settings[0].number,
                             .first_free_membership = VC_NONE};
    return read_rooms(scheme, nullptr) ? VC_OK : VC_ERROR_MEMORY;
}

// Removed rooms keep their indices. Once they outnumber the others by this many, the scheme is
// recreated to reclaim their memory.
constexpr uint32_t MAX_EXCESS_REMOVED_ROOM_COUNT = 1024;

static bool update_data(void *self, const vc_change *change) {
    rooms_scheme *scheme = self;
    const room_graph *graph = &scheme->graph;
    bool had_outside_portal = scheme->has_outside_portal;
    if (!read_rooms(scheme, change) || scheme->has_outside_portal != had_outside_portal ||
        graph->rooms.count > 2 * graph->data->room_count + MAX_EXCESS_REMOVED_ROOM_COUNT)
        return false;
    for (uint32_t i = 0; i < graph->dirty_rooms.count; i++)
        scheme->rooms.items[graph->dirty_rooms.items[i]].has_cached_bounds = false;
    for (uint32_t i = 0; i < graph->changed_bounds.count; i++) {
        const vc_box *box = &graph->changed_bounds.items[i];
        change->disturb(change, box);
        for (uint32_t j = vci_rtree_find_overlaps(&graph->tree, box, graph->query_ids.items); j--;)
            scheme->rooms
                .items[graph->volume_records.items[graph->query_ids.items[j]].owner_rooms[0]]
                .has_cached_bounds = false;
    }
    return true;
}

static void destroy_scheme(void *self) {
    rooms_scheme *scheme = self;
    vc_allocator allocator = scheme->graph.allocator;
    for (uint32_t i = 0; i < scheme->rooms.count; i++) {
        vci_packed_bvh_free(&scheme->rooms.items[i].shared_entities, &allocator);
        ARRAY_FREE(&allocator, scheme->rooms.items[i].shared_memberships);
    }
    void *arrays[] = {scheme->rooms.items, scheme->portal_doors.items,
                      scheme->location_memory.items, scheme->entities.items,
                      scheme->memberships.items};
    for (size_t i = 0; i < countof(arrays); i++) vci_free(&allocator, arrays[i]);
    vci_room_graph_free(&scheme->graph);
    scheme->host->resize(scheme->host, scheme, 0);
}

static void remove_memberships(rooms_scheme *scheme, room_entity_record *entity) {
    while (entity->first_membership != VC_NONE) {
        uint32_t membership_index = entity->first_membership;
        room_membership *membership = &scheme->memberships.items[membership_index];
        if (membership->slot != VC_NONE) {
            room_record *record = &scheme->rooms.items[membership->room];
            ASSERT_INVARIANT(
                record->shared_memberships.count == record->shared_entities.slot_count &&
                record->shared_memberships.items[membership->slot] == membership_index);
            uint32_t moved_membership =
                record->shared_memberships.items[--record->shared_memberships.count];
            vci_packed_bvh_remove(&record->shared_entities, membership->slot);
            record->shared_memberships.items[membership->slot] = moved_membership;
            scheme->memberships.items[moved_membership].slot = membership->slot;
        }
        entity->first_membership = membership->next;
        membership->next = scheme->first_free_membership;
        scheme->first_free_membership = membership_index;
    }
}

// Returns false if allocation fails.
static bool add_membership(rooms_scheme *scheme, uint32_t id, uint32_t room_index,
                           uint8_t exposure) {
    bool is_indoors = room_index != OUTSIDE_ROOM;
    const vc_allocator *allocator = &scheme->graph.allocator;
    if (scheme->first_free_membership == VC_NONE) {
        if (!ARRAY_PUSH(allocator, scheme->memberships, (room_membership){.next = VC_NONE}))
            return false;
        scheme->first_free_membership = scheme->memberships.count - 1;
    }
    room_record *record = &scheme->rooms.items[room_index];
    room_entity_record *entity = &scheme->entities.items[id];
    uint32_t membership_index = scheme->first_free_membership;
    scheme->first_free_membership = scheme->memberships.items[membership_index].next;
    scheme->memberships.items[membership_index] =
        (room_membership){room_index, is_indoors ? record->shared_memberships.count : VC_NONE,
                          entity->first_membership, exposure};
    if (entity->first_membership == VC_NONE) entity->is_exposed_indoors = true;
    entity->is_exposed_indoors &= !is_indoors || exposure == EXPOSED_FULLY;
    entity->first_membership = membership_index;
    record->shared_entities.levels = BVH_LEVELS_NONE;
    return !is_indoors || (vci_packed_bvh_push(&record->shared_entities, allocator, id,
                                               &scheme->host->world->boxes[id]) &&
                           ARRAY_PUSH(allocator, record->shared_memberships, membership_index));
}

// Records the exposure of an entity that is in one room and possibly outside, and returns its Cell.
static uint32_t assign_to_single_room(rooms_scheme *scheme, uint32_t id, uint32_t room_index,
                                      uint8_t inside_exposure, uint8_t outside_exposure) {
    room_entity_record *entity = &scheme->entities.items[id];
    entity->exposure[0] = outside_exposure;
    entity->exposure[1] = inside_exposure;
    entity->is_exposed_indoors = inside_exposure == EXPOSED_FULLY;
    return outside_exposure ? get_boundary_cell(room_index) : get_room_cell(room_index);
}

// Returns the Cell of the entity `id`, or VC_NONE if allocation fails. `hint_cell` is tried first.
static uint32_t assign_entity(rooms_scheme *scheme, uint32_t id, uint32_t hint_cell) {
    const vc_box *box = &scheme->host->world->boxes[id];
    uint32_t hint_room = get_cell_room(hint_cell);
    const room_record *record =
        hint_cell > OUTSIDE_CELL ? get_updated_room(scheme, hint_room) : nullptr;
    if (record && aabb_contains(&record->interior_bounds, box)) return get_room_cell(hint_room);
    if (record && aabb_contains(&record->floor_bounds, box)) {
        const convex_volume *part =
            &scheme->graph.volumes.items[scheme->graph.rooms.items[hint_room].parts.items[0]];
        if (aabb_overlaps(&part->bounds, box))
            return assign_to_single_room(scheme, id, hint_room, EXPOSED_FULLY,
                                         vci_get_exposure_around_part(part, box));
    }
    const room_location *location = &scheme->location;
    vci_locate_box_in_rooms(&scheme->graph, box, &scheme->location);
    if (!location->overlaps_volume && !scheme->has_outside_portal) return OUTSIDE_CELL;
    if (location->room_count == 1) return get_room_cell(location->rooms[0]);
    bool is_exposed_outside = location->exposure[OUTSIDE_ROOM];
    if (is_exposed_outside && location->room_count == 2)
        return assign_to_single_room(scheme, id, location->rooms[1],
                                     location->exposure[location->rooms[1]],
                                     location->exposure[OUTSIDE_ROOM]);
    // OUTSIDE_ROOM is first in `rooms`, so in reverse order it becomes the first membership.
    for (uint32_t i = location->room_count; i--;) {
        if (!add_membership(scheme, id, location->rooms[i], location->exposure[location->rooms[i]]))
            return VC_NONE;
    }
    return is_exposed_outside ? SHARED_BOUNDARY_CELL : VC_ROOT;
}

static vc_status assign_cells(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    rooms_scheme *scheme = self;
    uint32_t id_limit = scheme->host->world->id_limit, last_cell = VC_ROOT;
    if (!ARRAY_RESERVE(&scheme->graph.allocator, scheme->entities, id_limit))
        return VC_ERROR_MEMORY;
    while (scheme->entities.count < id_limit)
        scheme->entities.items[scheme->entities.count++] =
            (room_entity_record){VC_ROOT, .first_membership = VC_NONE};
    for (uint32_t i = 0; i < count; i++) {
        room_entity_record *entity = &scheme->entities.items[ids[i]];
        remove_memberships(scheme, entity);
        last_cell =
            assign_entity(scheme, ids[i], entity->cell == VC_ROOT ? last_cell : entity->cell);
        if (last_cell == VC_NONE) return VC_ERROR_MEMORY;
        cells[i] = entity->cell = last_cell;
    }
    return VC_OK;
}

static void remove_entities(void *self, const uint32_t *ids, uint32_t count) {
    rooms_scheme *scheme = self;
    for (uint32_t i = 0; i < count; i++)
        remove_memberships(scheme, &scheme->entities.items[ids[i]]);
}

static uint32_t get_cell_limit(const void *self) {
    return 2 * ((const rooms_scheme *)self)->graph.rooms.count + 1;
}

static uint32_t get_parent_cell(uint32_t cell) {
    return cell == VC_ROOT                            ? VC_NONE
           : cell % 2 && cell != SHARED_BOUNDARY_CELL ? SHARED_BOUNDARY_CELL
                                                      : VC_ROOT;
}

static bool get_cell_info(const void *self, uint32_t cell, vc_cell *info) {
    info->parent = get_parent_cell(cell);
    if (cell <= OUTSIDE_CELL) return true;
    const room_graph *graph = &((const rooms_scheme *)self)->graph;
    const graph_room *room = &graph->rooms.items[get_cell_room(cell)];
    if (info->parent == VC_ROOT)
        *info =
            (vc_cell){VC_ROOT, true, room->bounds, room_graph_get_name(graph, get_cell_room(cell))};
    return room->parts.count > 0;
}

static bool accepts_entity(const void *self, uint32_t cell, uint32_t id) {
    uint32_t entity_cell = ((const rooms_scheme *)self)->entities.items[id].cell;
    return cell == VC_ROOT || cell == entity_cell || cell == get_parent_cell(entity_cell);
}

const vc_plugin vci_portal_rooms_plugin = {
    VC_PLUGIN_HEAD,
    .name = "portal",
    .create = create_scheme,
    .destroy = destroy_scheme,
    .place = assign_cells,
    .remove = remove_entities,
    .retake = update_data,
    .cell_limit = get_cell_limit,
    .cell = get_cell_info,
    .accepts = accepts_entity,
    .scratch_size = vci_portal_rooms_get_scratch_size,
    .begin = vci_portal_rooms_begin_query,
    .verdicts = vci_portal_rooms_classify_cells,
    .gather = vci_portal_rooms_collect_visible,
    .narrow = vci_portal_rooms_filter_visible,
    .explain = vci_portal_rooms_explain,
    .draw = vci_portal_rooms_draw,
};
