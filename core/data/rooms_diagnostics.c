// vc_stage_doubt_rooms: diagnostics about rooms, groups and regions that are valid, but may be
// mistakes. It builds the same room graph as the plugins do.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/base/union_find.h"
#include "common/rooms/room_graph.h"

typedef struct diagnostic_context {
    void (*report)(void *user, const vc_doubt *report_diagnostic);
    void *user;
    memory_arena arena;
    room_graph graph;
    aabb_rtree portals; // The bounds of the portals that have been checked.
    char subject[256];  // The start of each diagnostic's text.
} diagnostic_context;

#define SET_SUBJECT(context, ...)                                                                  \
    ((context)->subject[0] = 0,                                                                    \
     vci_append_format((context)->subject, sizeof(context)->subject, __VA_ARGS__))

PRINTF_FORMAT(4, 5)
static void report_diagnostic(const diagnostic_context *context, vc_log_level level, vc_box where,
                              const char *format, ...) {
    vc_error formatted;
    va_list arguments;
    va_start(arguments, format);
    (void)vci_set_error_v(&formatted, VC_OK, format, arguments);
    va_end(arguments);
    char text[sizeof context->subject + sizeof formatted.message] = "";
    vci_append_format(text, sizeof text, "%s %s", context->subject, formatted.message);
    context->report(context->user, &(vc_doubt){level, text, where});
}

// Checks the polygon of a portal or an opening, which should lie on `boundary_name`. If
// `may_be_offset`, it may be offset by a wall's thickness, taken to be under half its width.
static void check_polygon(const diagnostic_context *context, const portal_polygon *polygon,
                          const char *boundary_name, bool may_be_offset) {
    const vc_log_level warning = VC_LOG_WARNING;
    if (!polygon->corner_count)
        report_diagnostic(context, warning, polygon->bounds,
                          "has no area, so nothing is seen through it");
    else if (polygon->misses_side[0] || polygon->misses_side[1])
        report_diagnostic(context, warning, polygon->bounds, "is nowhere on %s", boundary_name);
    else if (polygon->warp > 0)
        report_diagnostic(context, warning, polygon->bounds, "is not flat (by %.3g)",
                          2 * polygon->warp);
    else if (polygon->offset > (may_be_offset ? polygon->width / 2 : 0))
        report_diagnostic(context, warning, polygon->bounds, "lies %.3g off %s", polygon->offset,
                          boundary_name);
    if (polygon->gap > polygon->width / 2)
        report_diagnostic(context, warning, polygon->bounds,
                          "spans a gap of %.3g, which is wide for a wall", polygon->gap);
}

// Two portals are duplicates if they differ by at most this many times their rounding tolerance.
constexpr double DUPLICATE_TOLERANCE_FACTOR = 4;

static bool is_duplicate_portal(const graph_portal *a, const graph_portal *b) {
    bool is_reversed = a->rooms[0] == b->rooms[1] && a->rooms[1] == b->rooms[0];
    if (is_reversed ? a->one_way && b->one_way
                    : a->rooms[0] != b->rooms[0] || a->rooms[1] != b->rooms[1])
        return false;
    vc_box first =
        vci_aabb_add_margin(&a->polygon.bounds, DUPLICATE_TOLERANCE_FACTOR * a->polygon.tolerance);
    vc_box second =
        vci_aabb_add_margin(&b->polygon.bounds, DUPLICATE_TOLERANCE_FACTOR * a->polygon.tolerance);
    return aabb_contains(&first, &b->polygon.bounds) &&
           aabb_contains(&second, &a->polygon.bounds) &&
           dvec3_length(dvec3_sub(a->polygon.center, b->polygon.center)) <=
               DUPLICATE_TOLERANCE_FACTOR * a->polygon.tolerance;
}

static void set_portal_subject(diagnostic_context *context, uint32_t index) {
    const vc_portal *source = &context->graph.data->portals[index];
    if (source->name) SET_SUBJECT(context, "portal \"%s\"", source->name);
    else SET_SUBJECT(context, "portal %u", index);
    vci_append_format(context->subject, sizeof context->subject, " (%s to %s)", source->rooms[0],
                      source->rooms[1]);
}

static void check_portals(diagnostic_context *context) {
    const room_graph *graph = &context->graph;
    uint32_t *nearby_ids = graph->query_ids.items;
    uint32_t gap_count = 0, widest_gap_portal = 0;
    for (uint32_t i = 0; i < graph->portals.count; i++) {
        const graph_portal *portal = &graph->portals.items[i];
        const uint32_t *rooms = portal->rooms;
        set_portal_subject(context, i);
        if (rooms[0] == rooms[1])
            report_diagnostic(context, VC_LOG_WARNING, portal->polygon.bounds,
                              "leads back into its own room, and is ignored");
        else
            check_polygon(context, &portal->polygon, "the border between its rooms",
                          vci_room_graph_encloses(graph, rooms[0], rooms[1]) ||
                              vci_room_graph_encloses(graph, rooms[1], rooms[0]));
        uint32_t first_duplicate = i;
        for (uint32_t j =
                 vci_rtree_find_overlaps(&context->portals, &portal->polygon.bounds, nearby_ids);
             j--;)
            if (nearby_ids[j] < first_duplicate &&
                is_duplicate_portal(portal, &graph->portals.items[nearby_ids[j]]))
                first_duplicate = nearby_ids[j];
        if (first_duplicate != i)
            report_diagnostic(context, VC_LOG_WARNING, portal->polygon.bounds, "doubles portal %u",
                              first_duplicate);
        context->arena.failed |=
            !vci_rtree_insert(&context->portals, &graph->allocator, i, &portal->polygon.bounds);
        if (context->arena.failed) return;
        gap_count += portal->polygon.gap > 0;
        if (portal->polygon.gap > graph->portals.items[widest_gap_portal].polygon.gap)
            widest_gap_portal = i;
    }
    if (!gap_count) return;
    set_portal_subject(context, widest_gap_portal);
    report_diagnostic(context, VC_LOG_INFO, graph->portals.items[widest_gap_portal].polygon.bounds,
                      "spans the widest gap between rooms, %.3g; %u portal%s one",
                      graph->portals.items[widest_gap_portal].polygon.gap, gap_count,
                      gap_count > 1 ? "s span" : " spans");
}

// Returns how far in front of `plane` the room part with the volume id `part` extends.
static double get_max_plane_distance(const room_graph *graph, uint32_t part,
                                     const double plane[4]) {
    const vc_room *source = &graph->data->rooms[part / 2];
    double max_distance =
        source->point_count ? -INFINITY : aabb_get_corner_distance(plane, &source->box, true);
    for (uint32_t i = 0; i < source->point_count; i++)
        max_distance = fmax(
            max_distance, plane_signed_distance(plane, dvec3_load_floats(source->points + 3 * i)));
    return max_distance;
}

// Returns the minimum depth to which one of two room parts extends past a face of the other, or 0
// if they do not overlap by more than rounding.
static double get_penetration_depth(const room_graph *graph, uint32_t a, uint32_t b) {
    double min_depth = INFINITY;
    for (int side = 0; side < 2; side++) {
        const convex_volume *volume = &graph->volumes.items[side ? b : a];
        for (uint32_t i = 0; i < volume->plane_count; i++)
            min_depth =
                fmin(min_depth, get_max_plane_distance(graph, side ? a : b, volume->planes[i]));
    }
    return min_depth > 2 * (graph->volumes.items[a].tolerance + graph->volumes.items[b].tolerance)
               ? min_depth
               : 0;
}

static void check_room_overlaps(diagnostic_context *context) {
    const room_graph *graph = &context->graph;
    uint32_t *last_reported_room =
        vci_arena_allocate(&context->arena, graph->rooms.count, sizeof *last_reported_room);
    uint32_t *nearby_ids = graph->query_ids.items;
    for (uint32_t part = 0; last_reported_room && part < 2 * graph->data->room_count; part += 2) {
        uint32_t room = graph->volume_records.items[part].owner_rooms[0];
        const vc_box *bounds = &graph->volumes.items[part].bounds;
        SET_SUBJECT(context, "room \"%s\"", room_graph_get_name(graph, room));
        for (uint32_t i = vci_rtree_find_overlaps(&graph->tree, bounds, nearby_ids); i--;) {
            uint32_t other_room = graph->volume_records.items[nearby_ids[i]].owner_rooms[0];
            if (!is_room_part_volume(nearby_ids[i]) || other_room == room ||
                last_reported_room[other_room] == room)
                continue;
            bool is_nested = vci_room_graph_encloses(graph, other_room, room);
            if (!is_nested &&
                (other_room < room || vci_room_graph_encloses(graph, room, other_room)))
                continue;
            double depth = get_penetration_depth(graph, part, nearby_ids[i]);
            if (depth == 0) continue;
            last_reported_room[other_room] = room;
            vc_box intersection = *bounds;
            for (int axis = 0; axis < 3; axis++) {
                intersection.min[axis] = max_float(
                    intersection.min[axis], graph->volumes.items[nearby_ids[i]].bounds.min[axis]);
                intersection.max[axis] = min_float(
                    intersection.max[axis], graph->volumes.items[nearby_ids[i]].bounds.max[axis]);
            }
            const char *name = room_graph_get_name(graph, other_room);
            if (is_nested)
                report_diagnostic(context, VC_LOG_INFO, intersection,
                                  "is carved out of room \"%s\"", name);
            else
                report_diagnostic(context, VC_LOG_WARNING, intersection,
                                  "overlaps room \"%s\" by %.3g", name, depth);
        }
    }
}

// Reports each room that no portal leads into, and each connected component but the largest.
static void check_connectivity(diagnostic_context *context) {
    const room_graph *graph = &context->graph;
    uint32_t *parents = vci_arena_allocate(&context->arena, graph->rooms.count, sizeof *parents);
    uint32_t *component_sizes =
                 vci_arena_allocate(&context->arena, graph->rooms.count, sizeof *component_sizes),
             largest_root = 0;
    bool *has_entrance =
        vci_arena_allocate(&context->arena, graph->rooms.count, sizeof *has_entrance);
    if (context->arena.failed || graph->rooms.count <= 2 - (graph->portals.count > 0)) return;
    for (uint32_t i = 0; i < graph->rooms.count; i++) parents[i] = i;
    for (uint32_t i = 0; i < graph->portals.count; i++) {
        const graph_portal *portal = &graph->portals.items[i];
        if (!is_portal_usable(portal)) continue;
        has_entrance[portal->rooms[1]] = true;
        has_entrance[portal->rooms[0]] |= !portal->one_way;
        uint32_t first = union_find_root(parents, portal->rooms[0]);
        parents[first] = union_find_root(parents, portal->rooms[1]);
    }
    for (uint32_t i = 0; i < graph->rooms.count; i++) {
        uint32_t root = union_find_root(parents, i);
        if (++component_sizes[root] > component_sizes[largest_root]) largest_root = root;
    }
    for (uint32_t i = 1; i < graph->rooms.count; i++) {
        const graph_room *room = &graph->rooms.items[i];
        SET_SUBJECT(context, "room \"%s\"", room_graph_get_name(graph, i));
        if (!has_entrance[i])
            report_diagnostic(context, VC_LOG_WARNING, room->bounds, "has no way in: %s",
                              room->has_portal ? "its portals all lead out" : "it has no portal");
        else if (parents[i] == i && i != largest_root)
            report_diagnostic(context, VC_LOG_WARNING, room->bounds,
                              "and the %u joined to it have no way in from the other rooms",
                              component_sizes[i] - 1);
    }
}

static void check_groups(diagnostic_context *context, const vc_groups *data) {
    for (uint32_t i = 0; data && i < data->group_count; i++) {
        const vc_group *group = &data->groups[i];
        SET_SUBJECT(context, "group \"%s\"", group->name);
        if (group->has_inside && !aabb_contains(&group->inside, &group->box))
            report_diagnostic(
                context, VC_LOG_WARNING, group->box,
                "sticks out of its inside box, so doors can shut it on an eye within it");
        if (group->walls == 2 * VC_FACE_MAX_Z - 1)
            report_diagnostic(context, VC_LOG_WARNING, group->box,
                              "has no way in: all six faces are walls");
    }
}

static void check_regions(diagnostic_context *context, const vc_regions *data) {
    for (uint32_t i = 0; data && i < data->region_count; i++) {
        const vc_region *region = &data->regions[i];
        SET_SUBJECT(context, "region \"%s\"", region->name);
        if (!region->opening_count)
            report_diagnostic(context, VC_LOG_WARNING, region->box,
                              "has no way in: it has no opening");
        for (uint32_t j = 0; j < region->opening_count; j++) {
            portal_polygon polygon;
            if (!vci_portal_polygon_build_opening(&polygon, &region->openings[j], &region->box,
                                                  &context->arena))
                return;
            SET_SUBJECT(context, "opening %u of region \"%s\"", j, region->name);
            check_polygon(context, &polygon, "the region's surface", true);
        }
    }
}

vc_status vc_stage_doubt_rooms(const vc_stage *stage,
                               void (*report)(void *user, const vc_doubt *report_diagnostic),
                               void *user, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, report);
    const vc_rooms *rooms = vc_stage_data(stage, VC_DATA_ROOMS);
    diagnostic_context context = {report, user, .arena.allocator = vc_stage_allocator(stage)};
    context.graph.allocator = context.arena.allocator;
    bool is_complete = !rooms || vci_room_graph_update(&context.graph, rooms, nullptr);
    if (rooms && is_complete) {
        check_portals(&context);
        check_room_overlaps(&context);
        check_connectivity(&context);
    }
    check_groups(&context, vc_stage_data(stage, VC_DATA_GROUPS));
    check_regions(&context, vc_stage_data(stage, VC_DATA_REGIONS));
    is_complete &= !context.arena.failed;
    vci_room_graph_free(&context.graph);
    vci_rtree_free(&context.portals, &context.arena.allocator);
    vci_arena_free(&context.arena);
    return is_complete ? VC_OK : vci_set_memory_error(error);
}
