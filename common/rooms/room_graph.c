// Builds and updates a room graph. An update has four stages, and each sets dirty flags for the
// later ones. It reads the edited parts and portals; rebuilds the polygons of those portals and of
// every reshaped room's; measures the walls of their rooms; and recomputes the nesting of the rooms
// near a reshaped one.
#include "common/rooms/room_graph.h"

#include "common/base/invariant.h"
#include "common/rooms/changed_indices.h"

// The bits of graph_room.dirty_flags.
typedef enum room_dirty_flag : uint8_t {
    DIRTY_SHAPE = 1,
    DIRTY_WALLS = 2,
    DIRTY_NESTING = 4
} room_dirty_flag;

typedef struct graph_update {
    room_graph *graph;
    bool is_initial;
    // An allocation has failed, so the later stages are skipped.
    bool has_failed;
} graph_update;

#define PUSH_OR_FAIL(update, array, item)                                                          \
    ((update)->has_failed |= !ARRAY_PUSH(&(update)->graph->allocator, array, item))

// Removes `id`, which must be present, and preserves the order of `list`.
static void remove_id(uint32_array *list, uint32_t id) {
    uint32_t position = list->count - 1;
    while (list->items[position] != id) position--;
    memmove(list->items + position, list->items + position + 1,
            (--list->count - position) * sizeof id);
}

static void mark_room_dirty(graph_update *update, uint32_t room_index, uint8_t flag) {
    graph_room *room = &update->graph->rooms.items[room_index];
    if (room_index == OUTSIDE_ROOM) return;
    if (!room->dirty_flags) PUSH_OR_FAIL(update, update->graph->dirty_rooms, room_index);
    room->dirty_flags |= flag;
}

static void record_changed_bounds(graph_update *update, const volume_record *record) {
    if (!update->is_initial && record->is_in_tree)
        PUSH_OR_FAIL(update, update->graph->changed_bounds, record->tree_bounds);
}

// Inserts a volume into the tree, with its bounds expanded by `margin`.
static void insert_volume(graph_update *update, uint32_t volume_index, double margin) {
    volume_record *record = &update->graph->volume_records.items[volume_index];
    record->tree_bounds =
        vci_aabb_add_margin(&update->graph->volumes.items[volume_index].bounds, margin);
    record->is_in_tree = true;
    record_changed_bounds(update, record);
    if (!update->is_initial && !update->has_failed)
        update->has_failed = !vci_rtree_insert(&update->graph->tree, &update->graph->allocator,
                                               volume_index, &record->tree_bounds);
}

// The initial update builds the tree from all volumes at once.
static bool bulk_load_tree(room_graph *graph) {
    const volume_record *records = graph->volume_records.items;
    vc_box *boxes = vci_allocate(&graph->allocator, graph->volume_records.count, sizeof *boxes);
    for (uint32_t i = 0; boxes && i < graph->volume_records.count; i++)
        boxes[i] = records[i].is_in_tree ? records[i].tree_bounds : aabb_make_empty();
    bool succeeded = boxes && vci_rtree_bulk_load(&graph->tree, &graph->allocator, boxes,
                                                  graph->volume_records.count);
    vci_free(&graph->allocator, boxes);
    return succeeded;
}

static memory_arena *get_volume_arena(const graph_update *update, volume_record *record) {
    return update->is_initial ? &update->graph->initial_arena : &record->arena;
}

static void remove_volume(graph_update *update, uint32_t volume_index) {
    volume_record *record = &update->graph->volume_records.items[volume_index];
    if (record->is_in_tree && !update->has_failed)
        vci_rtree_remove(&update->graph->tree, volume_index, &record->tree_bounds);
    record_changed_bounds(update, record);
    record->is_in_tree = false;
}

// Frees a volume, and returns its record, which has no owners.
static volume_record *clear_volume(graph_update *update, uint32_t volume_index) {
    volume_record *record = &update->graph->volume_records.items[volume_index];
    remove_volume(update, volume_index);
    vci_arena_free(&record->arena);
    *record = (volume_record){.arena.allocator = update->graph->allocator};
    return record;
}

static void invalidate_nesting_near(graph_update *update, const vc_box *box) {
    const room_graph *graph = update->graph;
    if (update->is_initial || update->has_failed) return;
    for (uint32_t i = vci_rtree_find_overlaps(&graph->tree, box, graph->query_ids.items); i--;)
        if (is_room_part_volume(graph->query_ids.items[i]))
            mark_room_dirty(update,
                            graph->volume_records.items[graph->query_ids.items[i]].owner_rooms[0],
                            DIRTY_NESTING);
}

// Reads data->rooms[part_index], or removes that part if the index is past the end.
static void update_part(graph_update *update, uint32_t part_index) {
    room_graph *graph = update->graph;
    uint32_t volume_index = 2 * part_index;
    // It was added and removed between two updates.
    if (volume_index >= graph->volume_records.count) return;
    uint32_t room_index = graph->volume_records.items[volume_index].owner_rooms[0];
    if (room_index != OUTSIDE_ROOM) {
        invalidate_nesting_near(update, &graph->volumes.items[volume_index].bounds);
        remove_id(&graph->rooms.items[room_index].parts, volume_index);
        mark_room_dirty(update, room_index, DIRTY_SHAPE);
    }
    volume_record *record = clear_volume(update, volume_index);
    if (part_index >= graph->data->room_count) return;

    const vc_room *source = &graph->data->rooms[part_index];
    convex_volume *volume = &graph->volumes.items[volume_index];
    room_index = vci_name_table_insert(&graph->names, &graph->allocator, source->name);
    update->has_failed |=
        room_index == VC_NONE || !ARRAY_EXTEND(&graph->allocator, graph->rooms, room_index + 1) ||
        !(source->point_count
              ? vci_convex_volume_from_points(volume, source->points, source->point_count,
                                              get_volume_arena(update, record))
              : vci_convex_volume_from_box(volume, &source->box, get_volume_arena(update, record)));
    if (update->has_failed) return;
    record->owner_rooms[0] = record->owner_rooms[1] = room_index;
    PUSH_OR_FAIL(update, graph->rooms.items[room_index].parts, volume_index);
    mark_room_dirty(update, room_index, DIRTY_SHAPE);
}

static bool has_exit(const graph_portal *portal, uint32_t side) {
    return is_portal_usable(portal) && !(side && portal->one_way);
}

// Undoes build_portal, and queues the portal to be built again.
static void invalidate_portal(graph_update *update, uint32_t portal_index) {
    graph_portal *portal = &update->graph->portals.items[portal_index];
    if (portal->is_dirty) return;
    for (uint32_t side = 0; side < 2; side++) {
        if (has_exit(portal, side))
            vci_rtree_remove(&update->graph->rooms.items[portal->rooms[side]].exits,
                             2 * portal_index + side, &portal->polygon.bounds);
        mark_room_dirty(update, portal->rooms[side], DIRTY_WALLS);
    }
    clear_volume(update, 2 * portal_index + 1);
    portal->polygon.corner_count = 0;
    portal->is_dirty = true;
    PUSH_OR_FAIL(update, update->graph->dirty_portals, portal_index);
}

// Each portal's names and points are separate allocations, and most long updates visit the portals
// in order.
[[gnu::always_inline]] static inline void prefetch_portal(const vc_rooms *data,
                                                          uint32_t portal_index) {
    constexpr uint32_t PREFETCH_DISTANCE = 8;
    if (portal_index + PREFETCH_DISTANCE >= data->portal_count) return;
    const vc_portal *later_portal = &data->portals[portal_index + PREFETCH_DISTANCE];
    __builtin_prefetch(later_portal->rooms[0]);
    __builtin_prefetch(later_portal->points);
    __builtin_prefetch(later_portal->points + 3 * later_portal->point_count - 1);
}

// Reads the rooms of data->portals[portal_index], or removes that portal if the index is past the
// end.
static void update_portal(graph_update *update, uint32_t portal_index) {
    room_graph *graph = update->graph;
    // It was added and removed between two updates.
    if (portal_index >= graph->portals.count) return;
    graph_portal *portal = &graph->portals.items[portal_index];
    prefetch_portal(graph->data, portal_index);
    invalidate_portal(update, portal_index);
    for (int side = 0; portal->exists && side < 2; side++) {
        if (portal->rooms[side] == OUTSIDE_ROOM) graph->outside_portal_count--;
        else remove_id(&graph->rooms.items[portal->rooms[side]].portals, portal_index);
    }
    *portal = (graph_portal){.exists = portal_index < graph->data->portal_count, .is_dirty = true};
    for (int side = 0; portal->exists && side < 2; side++) {
        const vc_portal *source = &graph->data->portals[portal_index];
        portal->one_way = source->one_way;
        portal->rooms[side] = vci_name_table_find(&graph->names, source->rooms[side]);
        if (portal->rooms[side] == OUTSIDE_ROOM) graph->outside_portal_count++;
        else PUSH_OR_FAIL(update, graph->rooms.items[portal->rooms[side]].portals, portal_index);
    }
}

static void update_room_shape(graph_update *update, uint32_t room_index) {
    graph_room *room = &update->graph->rooms.items[room_index];
    if (!(room->dirty_flags & DIRTY_SHAPE)) return;
    room->dirty_flags |= DIRTY_WALLS | DIRTY_NESTING;
    room->bounds = aabb_make_empty();
    vci_shell_sort_ids(room->parts.items, room->parts.count);
    for (uint32_t i = 0; i < room->parts.count; i++) {
        const vc_room *source = &update->graph->data->rooms[room->parts.items[i] / 2];
        if (!source->point_count) aabb_expand(&room->bounds, &source->box);
        aabb_expand_to_points(&room->bounds, source->points, source->point_count);
        invalidate_nesting_near(update, &update->graph->volumes.items[room->parts.items[i]].bounds);
    }
    for (uint32_t i = 0; i < room->portals.count; i++)
        invalidate_portal(update, room->portals.items[i]);
}

// Builds the polygon, the zone and the exits of a portal.
static void build_portal(graph_update *update, uint32_t portal_index) {
    room_graph *graph = update->graph;
    graph_portal *portal = &graph->portals.items[portal_index];
    volume_record *zone = &graph->volume_records.items[2 * portal_index + 1];
    portal->is_dirty = false;
    if (!portal->exists) return;
    const vc_portal *source = &graph->data->portals[portal_index];
    portal_side sides[2];
    prefetch_portal(graph->data, portal_index);
    for (int side = 0; side < 2; side++) {
        const uint32_array *parts = &graph->rooms.items[portal->rooms[side]].parts;
        sides[side] = (portal_side){graph->volumes.items, parts->items, parts->count};
        zone->owner_rooms[side] = portal->rooms[side];
        mark_room_dirty(update, portal->rooms[side], DIRTY_WALLS);
    }
    update->has_failed |=
        !vci_portal_polygon_build(&portal->polygon, source->points, source->point_count, sides,
                                  get_volume_arena(update, zone));
    if (update->has_failed || !is_portal_usable(portal)) return;
    update->has_failed = !vci_portal_polygon_build_zone(&portal->polygon,
                                                        &graph->volumes.items[2 * portal_index + 1],
                                                        get_volume_arena(update, zone));
    if (!update->has_failed) insert_volume(update, 2 * portal_index + 1, 0);
    for (uint32_t side = 0; side < 2 && !update->has_failed; side++)
        update->has_failed =
            has_exit(portal, side) &&
            !vci_rtree_insert(&graph->rooms.items[portal->rooms[side]].exits, &graph->allocator,
                              2 * portal_index + side, &portal->polygon.bounds);
}

// Returns slightly less than `zone_thickness`, so that an entity against the far face of the wall
// is not in the room. The result has few significant bits, so that rounding errors do not change it
// while a room moves.
static double quantize_wall_thickness(double zone_thickness) {
    constexpr int SIGNIFICANT_BIT_COUNT = 9;
    constexpr double THICKNESS_FRACTION = 0.985;
    int exponent = 0;
    double fraction = frexp(THICKNESS_FRACTION * zone_thickness, &exponent);
    return ldexp(floor(ldexp(fraction, SIGNIFICANT_BIT_COUNT)), exponent - SIGNIFICANT_BIT_COUNT);
}

static void update_room_walls(graph_update *update, uint32_t room_index) {
    graph_room *room = &update->graph->rooms.items[room_index];
    if (!(room->dirty_flags & DIRTY_WALLS)) return;
    double wall_thickness = 0, outer_wall_thickness = -1;
    bool has_portal = false;
    for (uint32_t i = 0; i < room->portals.count; i++) {
        const graph_portal *portal = &update->graph->portals.items[room->portals.items[i]];
        if (!is_portal_usable(portal)) continue;
        double zone_thickness = portal->polygon.zone_max_height - portal->polygon.zone_min_height;
        has_portal = true;
        wall_thickness = max_double(zone_thickness, wall_thickness);
        if (portal->rooms[0] == OUTSIDE_ROOM || portal->rooms[1] == OUTSIDE_ROOM)
            outer_wall_thickness = max_double(zone_thickness, outer_wall_thickness);
    }
    // With no portal to the outside, the inner walls are the only evidence of a thickness.
    if (outer_wall_thickness < 0) outer_wall_thickness = wall_thickness;
    wall_thickness = quantize_wall_thickness(wall_thickness);
    outer_wall_thickness = quantize_wall_thickness(outer_wall_thickness);
    if (has_portal != room->has_portal) room->dirty_flags |= DIRTY_NESTING;
    room->has_portal = has_portal;
    if (!(room->dirty_flags & DIRTY_SHAPE) && wall_thickness == room->wall_thickness &&
        outer_wall_thickness == room->outer_wall_thickness)
        return;
    room->wall_thickness = wall_thickness;
    room->outer_wall_thickness = outer_wall_thickness;
    for (uint32_t i = 0; i < room->parts.count; i++) {
        remove_volume(update, room->parts.items[i]);
        insert_volume(update, room->parts.items[i], wall_thickness);
    }
}

// This is the last stage, so it also clears the room's dirty flags.
static void update_room_nesting(graph_update *update, uint32_t room_index) {
    room_graph *graph = update->graph;
    graph_room *rooms = graph->rooms.items, *room = &rooms[room_index];
    bool is_dirty = room->dirty_flags & DIRTY_NESTING;
    room->dirty_flags = 0;
    if (!is_dirty) return;
    uint32_array *enclosing_rooms = &room->enclosing_rooms;
    uint32_t enclosing_count = vci_room_graph_find_enclosing(graph, room_index);
    if (enclosing_count == enclosing_rooms->count &&
        (!enclosing_count || memcmp(enclosing_rooms->items, graph->query_ids.items,
                                    enclosing_count * sizeof enclosing_count) == 0))
        return;
    while (enclosing_rooms->count)
        rooms[enclosing_rooms->items[--enclosing_rooms->count]].nested_room_count--;
    for (uint32_t i = 0; i < enclosing_count; i++) {
        rooms[graph->query_ids.items[i]].nested_room_count++;
        PUSH_OR_FAIL(update, *enclosing_rooms, graph->query_ids.items[i]);
    }
    for (uint32_t i = 0; i < room->parts.count; i++)
        record_changed_bounds(update, &graph->volume_records.items[room->parts.items[i]]);
    for (uint32_t i = 0; i < room->portals.count; i++)
        record_changed_bounds(update, &graph->volume_records.items[2 * room->portals.items[i] + 1]);
}

static bool reserve_capacity(room_graph *graph, const vc_rooms *data) {
    const vc_allocator *allocator = &graph->allocator;
    uint32_t volume_count =
        2 * (data->room_count > data->portal_count ? data->room_count : data->portal_count);
    return vci_name_table_insert(&graph->names, allocator, VC_OUTSIDE) == OUTSIDE_ROOM &&
           ARRAY_RESERVE(allocator, graph->rooms, (size_t)data->room_count + 1) &&
           ARRAY_EXTEND(allocator, graph->rooms, 1) &&
           ARRAY_EXTEND(allocator, graph->portals, data->portal_count) &&
           ARRAY_EXTEND(allocator, graph->volumes, volume_count) &&
           ARRAY_EXTEND(allocator, graph->volume_records, volume_count) &&
           ARRAY_RESERVE(allocator, graph->query_ids, (size_t)graph->volumes.capacity + VC_LANES);
}

// Calls `stage` for each of `indices`, which may grow meanwhile.
static void run_stage(graph_update *update, const uint32_array *indices,
                      void (*stage)(graph_update *, uint32_t)) {
    for (uint32_t i = 0; i < indices->count && !update->has_failed; i++)
        stage(update, indices->items[i]);
}

// For assertions: returns true if each room that the last update processed is clean, and agrees
// with its parts, its portals and the rooms that enclose it.
static bool are_dirty_rooms_valid(const room_graph *graph) {
    for (uint32_t i = 0; i < graph->dirty_rooms.count; i++) {
        const uint32_t room_index = graph->dirty_rooms.items[i];
        const graph_room *room = &graph->rooms.items[room_index];
        if (room->dirty_flags) return false;
        for (uint32_t j = 0; j < room->parts.count; j++) {
            const volume_record *record = &graph->volume_records.items[room->parts.items[j]];
            if (!record->is_in_tree || record->owner_rooms[0] != room_index) return false;
            if (j > 0 && room->parts.items[j - 1] >= room->parts.items[j]) return false;
        }
        for (uint32_t j = 0; j < room->portals.count; j++) {
            const graph_portal *portal = &graph->portals.items[room->portals.items[j]];
            if (!portal->exists || portal->is_dirty) return false;
            if (portal->rooms[0] != room_index && portal->rooms[1] != room_index) return false;
        }
        for (uint32_t j = 0; j < room->enclosing_rooms.count; j++)
            if (!graph->rooms.items[room->enclosing_rooms.items[j]].nested_room_count) return false;
    }
    return true;
}

bool vci_room_graph_update(room_graph *graph, const vc_rooms *data, const vc_change *change) {
    graph_update update = {graph, !change, !reserve_capacity(graph, data)};
    vc_edits changed_parts = GET_CHANGED_INDICES(change, rooms, data->room_count);
    vc_edits changed_portals = GET_CHANGED_INDICES(change, portals, data->portal_count);
    graph->data = data;
    graph->initial_arena.allocator = graph->allocator;
    graph->changed_bounds.count = graph->dirty_rooms.count = graph->dirty_portals.count = 0;
    for (uint32_t i = 0; i < changed_parts.count && !update.has_failed; i++)
        update_part(&update, get_changed_index(changed_parts, i));
    for (uint32_t i = 0; i < changed_portals.count && !update.has_failed; i++)
        update_portal(&update, get_changed_index(changed_portals, i));
    run_stage(&update, &graph->dirty_rooms, update_room_shape);
    run_stage(&update, &graph->dirty_portals, build_portal);
    run_stage(&update, &graph->dirty_rooms, update_room_walls);
    if (update.is_initial && !update.has_failed) update.has_failed = !bulk_load_tree(graph);
    run_stage(&update, &graph->dirty_rooms, update_room_nesting);
    ASSERT_INVARIANT(update.has_failed || are_dirty_rooms_valid(graph));
    return !update.has_failed;
}

void vci_room_graph_free(room_graph *graph) {
    const vc_allocator allocator = graph->allocator;
    for (uint32_t i = 0; i < graph->rooms.count; i++) {
        graph_room *room = &graph->rooms.items[i];
        vci_rtree_free(&room->exits, &allocator);
        ARRAY_FREE(&allocator, room->parts);
        ARRAY_FREE(&allocator, room->portals);
        ARRAY_FREE(&allocator, room->enclosing_rooms);
    }
    for (uint32_t i = 0; i < graph->volume_records.count; i++)
        vci_arena_free(&graph->volume_records.items[i].arena);
    vci_arena_free(&graph->initial_arena);
    vci_name_table_free(&graph->names, &allocator);
    vci_rtree_free(&graph->tree, &allocator);
    void *arrays[] = {graph->rooms.items,       graph->portals.items,
                      graph->volumes.items,     graph->volume_records.items,
                      graph->query_ids.items,   graph->changed_bounds.items,
                      graph->dirty_rooms.items, graph->dirty_portals.items};
    for (size_t i = 0; i < countof(arrays); i++) vci_free(&allocator, arrays[i]);
}
