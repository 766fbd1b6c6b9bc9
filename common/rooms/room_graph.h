// The room graph: authored rooms and portals, compiled into convex volumes and portal polygons. It
// is updated incrementally, at a cost that depends only on the rooms that an edit affects.
//
//   part    One vc_room entry. A room is the union of the parts that have its name.
//   zone    The volume around a portal that belongs to both of its rooms.
//   exit    A directed portal. Its id is twice the portal's index, plus one if it leads from the
//           second room to the first.
//   nested  A room inside a larger, enclosing room. Its space is subtracted from that room.
#ifndef COMMON_ROOMS_ROOM_GRAPH_H
#define COMMON_ROOMS_ROOM_GRAPH_H

#include "common/base/name_table.h"
#include "common/rooms/portal_polygon.h"
#include "common/spatial/rtree.h"

// The index of the room that consists of all space outside the others.
constexpr uint32_t OUTSIDE_ROOM = 0;

// A removed room keeps its index, and has no parts.
typedef struct graph_room {
    aabb_rtree exits; // The bounds of the portal polygons, with exit ids.
    vc_box bounds;
    uint32_array parts;   // Volume indices, ascending.
    uint32_array portals; // Portal indices. Empty for OUTSIDE_ROOM.
    uint32_array
        enclosing_rooms; // The rooms that it is nested in, ascending, without OUTSIDE_ROOM.
    uint32_t nested_room_count;
    double wall_thickness;       // Just under the thickness of its thickest portal zone.
    double outer_wall_thickness; // The same, for its portals to OUTSIDE_ROOM if it has any.
    bool has_portal;             // One of its portals is usable.
    uint8_t dirty_flags;         // 0 except during an update.
} graph_room;

typedef struct graph_portal {
    portal_polygon polygon;
    uint32_t rooms[2];
    bool exists, one_way;
    bool is_dirty; // During an update: its polygon must be rebuilt.
} graph_portal;

// The bookkeeping for one volume.
typedef struct volume_record {
    // A part's room twice, or a zone's two rooms. Both are OUTSIDE_ROOM for an unused volume.
    uint32_t owner_rooms[2];
    bool is_in_tree;
    vc_box tree_bounds; // Its box in room_graph.tree.
    memory_arena arena; // Its planes and corners, unless they are in room_graph.initial_arena.
} volume_record;

// To initialize a graph, set `allocator` and optionally `tree.simd`, and leave the rest zero.
typedef struct room_graph {
    vc_allocator allocator;
    const vc_rooms *data;
    name_table names; // Maps room names to room indices.
    DYNAMIC_ARRAY(graph_room) rooms;
    DYNAMIC_ARRAY(graph_portal) portals;
    uint32_t outside_portal_count; // How many portal sides are OUTSIDE_ROOM.
    // Volume 2 * i is the part data->rooms[i], and volume 2 * i + 1 is the zone of portal i.
    DYNAMIC_ARRAY(convex_volume) volumes;
    DYNAMIC_ARRAY(volume_record) volume_records; // By volume index.
    memory_arena initial_arena;                  // For the volumes that the first update builds.
    aabb_rtree tree;        // The volumes. A part is expanded by its room's wall thickness.
    uint32_array query_ids; // A buffer with capacity for any query of `tree`.

    // The boxes in which the last incremental update may have changed an entity's rooms.
    DYNAMIC_ARRAY(vc_box) changed_bounds;
    uint32_array dirty_rooms, dirty_portals; // Those that the last update processed.
} room_graph;

// Builds `graph` if `change` is null, and otherwise updates it. `data` must have passed the Stage's
// validation, and stay valid until the next update. Returns false if allocation fails, after which
// `graph` can only be freed.
bool vci_room_graph_update(room_graph *graph, const vc_rooms *data, const vc_change *change);
void vci_room_graph_free(room_graph *graph);

static inline bool is_room_part_volume(uint32_t volume_index) { return volume_index % 2 == 0; }

static inline const char *room_graph_get_name(const room_graph *graph, uint32_t room) {
    return graph->names.list.items[room];
}

static inline bool room_graph_has_nested_rooms(const room_graph *graph, uint32_t room) {
    return room == OUTSIDE_ROOM || graph->rooms.items[room].nested_room_count;
}

// Returns false for a portal that has no area, or has the same room on both sides.
static inline bool is_portal_usable(const graph_portal *portal) {
    return portal->polygon.corner_count && portal->rooms[0] != portal->rooms[1];
}

// Returns true if `inner_room` is nested in `outer_room`. OUTSIDE_ROOM encloses every other room.
bool vci_room_graph_encloses(const room_graph *graph, uint32_t outer_room, uint32_t inner_room);

// Computes the rooms that enclose `room`. Writes them to graph->query_ids, ascending, and returns
// their count.
uint32_t vci_room_graph_find_enclosing(const room_graph *graph, uint32_t room);

#endif
