// Creates the portals of a mesh scene: the polygon of each, the two rooms that it joins, and its
// door.
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/rooms/convex_hull.h"
#include "common/rooms/convex_volume.h"
#include "level/formats/mesh/doors.h"
#include "level/formats/mesh/point_set.h"
#include "level/formats/mesh/scene.h"

#include <string.h>

// Relative to a portal's longest extent: how far to each side it searches for rooms and doors. That
// is more than the thickness of a wall.
constexpr double SEARCH_DISTANCE_FACTOR = 0.5;
// The probe points on each side of a portal. Each is half as far away as the one before.
constexpr int PROBE_COUNT = 7;
constexpr uint32_t MAX_PORTAL_POINT_COUNT = 4'096;
// Relative to a portal's longest extent: how thick its mesh may be.
constexpr double MAX_THICKNESS_FACTOR = 0.25;

// The rooms and doors that portals are matched with.
typedef struct portal_context {
    const vc_rooms *rooms;
    convex_volume *solids; // Of the rooms' parts.
    overlap_index parts;
    door_finder *doors;
    point_set corners;             // Of the current portal.
    DYNAMIC_ARRAY(vc_portal) gaps; // The parts of portals that their doors leave open.
} portal_context;

static dvec3 find_largest_triangle_normal(const point_set *corners) {
    dvec3 largest = {};
    for (const float *point = corners->items; point < corners->items + corners->count; point += 9) {
        dvec3 a = dvec3_load_floats(point);
        dvec3 normal = dvec3_cross(dvec3_sub(dvec3_load_floats(point + 3), a),
                                   dvec3_sub(dvec3_load_floats(point + 6), a));
        if (dvec3_length(normal) > dvec3_length(largest)) largest = normal;
    }
    return dvec3_normalize(largest);
}

static vc_status compute_portal_shape(mesh_scene *scene, point_set *corners, portal_shape *shape,
                                      vc_portal *portal) {
    shape->normal = find_largest_triangle_normal(corners);
    vci_sort_unique_points(corners);
    uint32_t count = corners->count / 3;
    if (count > MAX_PORTAL_POINT_COUNT)
        return vci_set_error(
            scene->error, VC_ERROR_LIMIT,
            "the portal has %u vertices, more than %u; a plane with four is enough", count,
            MAX_PORTAL_POINT_COUNT);
    dvec3 *vertices = vci_arena_allocate(&scene->scratch, 3 * (size_t)count, sizeof *vertices);
    if (!vertices) return vci_set_memory_error(scene->error);
    double low = INFINITY, high = -INFINITY;
    vc_box box = aabb_make_empty();
    aabb_expand_to_points(&box, corners->items, count);
    for (size_t i = 0; i < count; i++) {
        vertices[i] = dvec3_load_floats(corners->items + 3 * i);
        low = fmin(low, dvec3_dot(vertices[i], shape->normal));
        high = fmax(high, dvec3_dot(vertices[i], shape->normal));
    }
    double extent = 0;
    for (int k = 0; k < 3; k++) extent = fmax(extent, 2.0 * aabb_half_extent(&box, k));
    portal->point_count =
        dvec3_length(shape->normal) > 0
            ? vci_compute_hull_2d(vertices, count, shape->normal, vertices + count)
            : 0;
    if (portal->point_count < 3 || high - low > MAX_THICKNESS_FACTOR * extent)
        return vci_set_error(scene->error, VC_ERROR_DATA,
                             "the portal %s; make it a plane that fills the opening",
                             portal->point_count < 3 ? "has no area" : "is not flat");

    float *points = vci_arena_allocate(scene->arena, portal->point_count, 3 * sizeof *points);
    if (!points) return vci_set_memory_error(scene->error);
    shape->points = portal->points = points;
    shape->point_count = portal->point_count;
    shape->search_distance = SEARCH_DISTANCE_FACTOR * extent;
    for (size_t i = 0; i < portal->point_count; i++) {
        dvec3 point = vertices[count + i];
        point = dvec3_add_scaled(point, shape->normal,
                                 (low + high) / 2 - dvec3_dot(point, shape->normal));
        dvec3_store_floats(points + 3 * i, point);
        shape->center = dvec3_add_scaled(shape->center, point, 1.0 / portal->point_count);
    }
    return VC_OK;
}

// A candidate for the room on one side of a portal.
typedef struct room_candidate {
    const char *room;
    int rank; // The lowest rank wins, then the smallest volume.
    double volume;
} room_candidate;

// A room is on the side where it contains more probe points, so overlaps and gaps are harmless. A
// room that contains equally many on both sides, such as a yard around a hut, gets a side that has
// no other candidate.
static void score_room(const char *room, const convex_volume *parts, uint32_t count,
                       const portal_shape *shape, room_candidate candidates[2]) {
    int probe_counts[2] = {}, nearest_probes[2] = {};
    double volume = 0;
    for (int side = 0; side < 2; side++)
        for (int probe = 0; probe < PROBE_COUNT; probe++) {
            double distance =
                ldexp(side ? -shape->search_distance : shape->search_distance, -probe);
            dvec3 point = dvec3_add_scaled(shape->center, shape->normal, distance);
            uint32_t i = 0;
            while (i < count && !vci_convex_volume_contains(&parts[i], point)) i++;
            probe_counts[side] += i < count;
            if (i < count) nearest_probes[side] = PROBE_COUNT - 1 - probe;
        }
    for (const convex_volume *part = parts; part < parts + count; part++)
        volume += (double)aabb_half_extent(&part->bounds, 0) * aabb_half_extent(&part->bounds, 1) *
                  aabb_half_extent(&part->bounds, 2);
    for (int side = 0; side < 2; side++) {
        if (!probe_counts[side] || probe_counts[side] < probe_counts[!side]) continue;
        room_candidate candidate = {
            room, probe_counts[side] > probe_counts[!side] ? nearest_probes[side] : PROBE_COUNT,
            volume};
        const room_candidate *best = &candidates[side];
        if (candidate.rank < best->rank ||
            (candidate.rank == best->rank && candidate.volume < best->volume))
            candidates[side] = candidate;
    }
}

static vc_status find_rooms_by_position(const mesh_scene *scene, portal_context *context,
                                        const portal_shape *shape, vc_portal *portal) {
    float ends[2][3];
    dvec3_store_floats(ends[0],
                       dvec3_add_scaled(shape->center, shape->normal, shape->search_distance));
    dvec3_store_floats(ends[1],
                       dvec3_add_scaled(shape->center, shape->normal, -shape->search_distance));
    vc_box probe_bounds = aabb_make_empty();
    for (int side = 0; side < 2; side++) aabb_expand_to_points(&probe_bounds, ends[side], 1);
    room_candidate candidates[2] = {{VC_OUTSIDE, .rank = PROBE_COUNT + 1},
                                    {VC_OUTSIDE, .rank = PROBE_COUNT + 1}};
    const vc_room *parts = context->rooms->rooms;
    overlap_index_search(&context->parts, &probe_bounds);
    for (uint32_t i = 0, end = 0; i < context->parts.found.count; i++) {
        uint32_t first = context->parts.found.items[i];
        if (first < end) continue; // A room's parts are consecutive.
        const char *room = parts[first].name;
        while (first && parts[first - 1].name == room) first--;
        for (end = first; end < context->rooms->room_count && parts[end].name == room;) end++;
        score_room(room, context->solids + first, end - first, shape, candidates);
    }
    for (int side = 0; side < 2; side++) portal->rooms[side] = candidates[side].room;
    if (strcmp(candidates[0].room, candidates[1].room) != 0) return VC_OK;
    if (candidates[0].rank > PROBE_COUNT)
        return vci_set_error(
            scene->error, VC_ERROR_DATA,
            "the portal touches no room; move it into an opening of a -room, or give "
            "that room a -bound that reaches it");
    return vci_set_error(
        scene->error, VC_ERROR_DATA,
        "the portal has the room \"%.100s\" on both sides; move it to the room's edge, "
        "or name its two rooms in a property called rooms",
        candidates[0].room);
}

static vc_status find_rooms_by_name(mesh_scene *scene, const char *room_names, vc_portal *portal) {
    char *list = vci_arena_copy_string(&scene->scratch, room_names);
    if (!list) return vci_set_memory_error(scene->error);
    const char *names[3];
    for (int i = 0; i < 3; i++) names[i] = vci_pop_list_item(&list);
    if (!names[1] || names[2])
        return vci_set_error(scene->error, VC_ERROR_DATA,
                             "give two names, with a comma between them");
    for (int i = 0; i < 2; i++)
        RETURN_IF_ERROR(vci_find_node_label(scene, ROLE_ROOM, names[i], &portal->rooms[i]));
    return VC_OK;
}

// Each gap is a portal with no door. `is_oriented` means that rooms[0] is in front of `portal`.
static bool add_gap_portals(mesh_scene *scene, const vc_portal *portal, const door_fit *fit,
                            bool is_oriented, portal_context *context) {
    vc_portal gap = *portal;
    gap.door = nullptr;
    if (is_oriented && !fit->is_open_from[0]) {
        if (portal->one_way) return true;
        gap.rooms[0] = portal->rooms[1];
        gap.rooms[1] = portal->rooms[0];
    }
    gap.one_way |= is_oriented && fit->is_open_from[0] != fit->is_open_from[1];
    for (const inline_polygon *outline = fit->gaps; outline < fit->gaps + fit->gap_count;
         outline++) {
        float *points = vci_arena_allocate(scene->arena, outline->count, 3 * sizeof *points);
        if (!points) return false;
        for (size_t i = 0; i < outline->count; i++)
            dvec3_store_floats(points + 3 * i, outline->points[i]);
        gap.points = points;
        gap.point_count = outline->count;
        if (!ARRAY_PUSH(&scene->scratch.allocator, context->gaps, gap)) return false;
    }
    return true;
}

static vc_status attach_door(mesh_scene *scene, const scene_node *node, const portal_shape *shape,
                             bool is_oriented, portal_context *context, vc_portal *portal) {
    const char *name = vci_find_string_property(node, "door");
    const char *named_door = nullptr;
    if (*name)
        RETURN_IF_ERROR(vci_add_error_context(
            scene->error, vci_find_node_label(scene, ROLE_DOOR, name, &named_door),
            "its property door"));
    door_fit fit;
    if (!vci_fit_door(context->doors, shape, named_door, &fit) ||
        !add_gap_portals(scene, portal, &fit, is_oriented, context))
        return vci_set_memory_error(scene->error);
    portal->door = fit.door;
    // Both rooms contain the space between them and the portal, so both then contain the panels.
    float *points = (float *)portal->points;
    for (float *point = points; point < points + 3 * (size_t)portal->point_count; point += 3)
        dvec3_store_floats(point,
                           dvec3_add_scaled(dvec3_load_floats(point), shape->normal, fit.offset));
    return VC_OK;
}

static vc_status add_portal(mesh_scene *scene, const scene_node *node, portal_context *context,
                            vc_portal *portal) {
    point_set *corners = &context->corners;
    portal_shape shape = {};
    corners->count = 0;
    RETURN_IF_ERROR(
        vci_add_entity_points(corners, &scene->scratch.allocator, node->entity, scene->error));
    RETURN_IF_ERROR(compute_portal_shape(scene, corners, &shape, portal));
    const char *room_names = vci_find_string_property(node, "rooms");
    bool has_named_rooms = *room_names != 0;
    if (has_named_rooms)
        RETURN_IF_ERROR(vci_add_error_context(
            scene->error, find_rooms_by_name(scene, room_names, portal), "its property rooms"));
    else RETURN_IF_ERROR(find_rooms_by_position(scene, context, &shape, portal));
    portal->name = node->label;
    portal->one_way = vci_get_number_property(node, "one_way", 0) == 1;
    return attach_door(scene, node, &shape, !has_named_rooms, context, portal);
}

static bool index_room_parts(portal_context *context, memory_arena *arena) {
    context->solids =
        vci_arena_allocate(arena, context->rooms->room_count, sizeof *context->solids);
    for (uint32_t i = 0; context->solids && i < context->rooms->room_count; i++) {
        const vc_room *part = &context->rooms->rooms[i];
        convex_volume *solid = &context->solids[i];
        if (!(part->point_count
                  ? vci_convex_volume_from_points(solid, part->points, part->point_count, arena)
                  : vci_convex_volume_from_box(solid, &part->box, arena)) ||
            !overlap_index_insert(&context->parts, &arena->allocator, i, &solid->bounds))
            return false;
    }
    return context->solids;
}

// The gaps come last, so that each authored portal has the index of its order in the file.
static vc_status append_gap_portals(mesh_scene *scene, const portal_context *context,
                                    vc_rooms *rooms) {
    if (!context->gaps.count) return VC_OK;
    vc_portal *portals = vci_arena_allocate(
        scene->arena, (size_t)rooms->portal_count + context->gaps.count, sizeof *portals);
    if (!portals) return vci_set_memory_error(scene->error);
    memcpy(portals, rooms->portals, rooms->portal_count * sizeof *portals);
    memcpy(portals + rooms->portal_count, context->gaps.items,
           context->gaps.count * sizeof *portals);
    rooms->portals = portals;
    rooms->portal_count += context->gaps.count;
    return VC_OK;
}

vc_status vci_create_scene_portals(mesh_scene *scene, vc_rooms *rooms) {
    const scene_node *nodes = scene->nodes.items, *end = nodes + scene->nodes.count;
    size_t count = 0;
    for (const scene_node *node = nodes; node < end; node++) count += node->role == ROLE_PORTAL;
    vc_portal *portals = vci_arena_allocate(scene->arena, count, sizeof *portals);
    rooms->portals = portals;
    if (portals && !count) return VC_OK;
    portal_context context = {
        rooms, .doors = vci_create_door_finder(scene->level, &scene->scratch.allocator)};
    bool is_ready = portals && context.doors && index_room_parts(&context, &scene->scratch);
    vc_status status = is_ready ? VC_OK : vci_set_memory_error(scene->error);
    for (const scene_node *node = nodes; status == VC_OK && node < end; node++)
        if (node->role == ROLE_PORTAL)
            status = vci_add_node_context(
                scene, add_portal(scene, node, &context, &portals[rooms->portal_count++]), node);
    if (status == VC_OK) status = append_gap_portals(scene, &context, rooms);
    overlap_index_free(&context.parts, &scene->scratch.allocator);
    vci_destroy_door_finder(context.doors);
    ARRAY_FREE(&scene->scratch.allocator, context.gaps);
    ARRAY_FREE(&scene->scratch.allocator, context.corners);
    return status;
}
