// Determines which rooms of a room graph are nested in which.
#include "common/rooms/box_face.h"
#include "common/rooms/room_graph.h"

bool vci_room_graph_encloses(const room_graph *graph, uint32_t outer_room, uint32_t inner_room) {
    const uint32_array *enclosing_rooms = &graph->rooms.items[inner_room].enclosing_rooms;
    for (uint32_t i = 0; i < enclosing_rooms->count; i++)
        if (enclosing_rooms->items[i] == outer_room) return true;
    return outer_room == OUTSIDE_ROOM && inner_room != OUTSIDE_ROOM;
}

static bool room_contains_point(const room_graph *graph, const graph_room *room, dvec3 point) {
    for (uint32_t i = 0; i < room->parts.count; i++)
        if (vci_convex_volume_contains(&graph->volumes.items[room->parts.items[i]], point))
            return true;
    return false;
}

// The authored points of a part. `points` may point to `box_corners`.
typedef struct part_corners {
    const float *points;
    uint32_t count;
    dvec3 center;
    float box_corners[2][4][3];
} part_corners;

static void get_part_corners(const room_graph *graph, uint32_t part, part_corners *corners) {
    const vc_room *source = &graph->data->rooms[part / 2];
    aabb_get_face_quad(&source->box, 0, corners->box_corners[0]);
    aabb_get_face_quad(&source->box, 1, corners->box_corners[1]);
    corners->points = source->point_count ? source->points : (const float *)corners->box_corners;
    corners->count = source->point_count ? source->point_count : 8;
    corners->center = (dvec3){};
    for (uint32_t i = 0; i < corners->count; i++)
        corners->center = dvec3_add_scaled(
            corners->center, dvec3_load_floats(corners->points + 3 * i), 1.0 / corners->count);
}

// The center is tested too, because a ring that slightly overlaps a room contains all of its
// corners.
static bool room_contains_part(const room_graph *graph, const graph_room *outer, uint32_t part) {
    // The fraction of the way from a corner to the center. A nested room may protrude by this much,
    // as a building does that is sunk into the ground.
    constexpr double CORNER_INSET = 1.0 / 8;
    part_corners corners;
    get_part_corners(graph, part, &corners);
    bool is_contained = room_contains_point(graph, outer, corners.center);
    for (uint32_t i = 0; is_contained && i < corners.count; i++) {
        dvec3 corner = dvec3_load_floats(corners.points + 3 * i);
        is_contained = room_contains_point(
            graph, outer,
            dvec3_add_scaled(corner, dvec3_sub(corners.center, corner), CORNER_INSET));
    }
    return is_contained;
}

// Only the smaller room is nested, so two rooms never subtract the same space from each other.
static bool room_contains_room(const room_graph *graph, const graph_room *outer,
                               const graph_room *inner) {
    bool is_contained = vci_aabb_is_smaller(&inner->bounds, &outer->bounds);
    for (uint32_t i = 0; is_contained && i < inner->parts.count; i++)
        is_contained = room_contains_part(graph, outer, inner->parts.items[i]);
    return is_contained;
}

// A room with no portal is never nested, because nothing could then see into it.
uint32_t vci_room_graph_find_enclosing(const room_graph *graph, uint32_t room) {
    const graph_room *inner = &graph->rooms.items[room];
    if (!inner->has_portal) return 0;
    part_corners corners;
    get_part_corners(graph, inner->parts.items[0], &corners);
    vc_box center_box = vci_aabb_from_point(corners.center);
    uint32_t *ids = graph->query_ids.items, candidate_count = 0, enclosing_count = 0;
    for (uint32_t i = 0, overlap_count = vci_rtree_find_overlaps(&graph->tree, &center_box, ids);
         i < overlap_count; i++)
        if (is_room_part_volume(ids[i]))
            ids[candidate_count++] = graph->volume_records.items[ids[i]].owner_rooms[0];
    vci_shell_sort_ids(ids, candidate_count);
    for (uint32_t i = 0, previous_room = room; i < candidate_count; previous_room = ids[i++])
        if (ids[i] != previous_room &&
            room_contains_room(graph, &graph->rooms.items[ids[i]], inner))
            ids[enclosing_count++] = ids[i];
    return enclosing_count;
}
