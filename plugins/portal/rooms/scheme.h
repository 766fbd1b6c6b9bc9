// The state of the `portal` scheme on authored rooms, and of its queries. room_graph.h defines the
// terms part, exit and nested, and room_location.h defines exposure.
//
// An entity's Cell depends on the rooms that it is exposed in:
//
//   one room                    The room's Cell.
//   one room and the outside    The room's boundary Cell, a child of SHARED_BOUNDARY_CELL. This
//                               applies to every entity on a floor that has no room below it.
//   several rooms               The root, or SHARED_BOUNDARY_CELL if the outside is among them. It
//                               is then a shared entity, with a room_membership for each room.
#ifndef PLUGINS_PORTAL_ROOMS_SCHEME_H
#define PLUGINS_PORTAL_ROOMS_SCHEME_H

#include "common/rooms/door_panel.h"
#include "common/rooms/multi_frustum_filter.h"
#include "common/rooms/portal_frustum.h"
#include "common/rooms/room_location.h"
#include "common/spatial/packed_bvh.h"

// The boundary Cell and the room Cell of OUTSIDE_ROOM.
constexpr uint32_t SHARED_BOUNDARY_CELL = 1;
constexpr uint32_t OUTSIDE_CELL = 2;

static inline uint32_t get_room_cell(uint32_t room) { return 2 * room + 2; }
static inline uint32_t get_boundary_cell(uint32_t room) { return 2 * room + 1; }
static inline uint32_t get_cell_room(uint32_t cell) { return (cell - 1) / 2; }

// What the scheme stores for a room, in addition to its graph_room.
typedef struct room_record {
    // These two boxes let most entities skip the room search. Either may be empty.
    vc_box interior_bounds;     // An entity inside this box is in this room only.
    vc_box floor_bounds;        // That box extended through the floor; it overlaps no other volume.
    bool has_cached_bounds;     // Both are up to date.
    packed_bvh shared_entities; // A flat list.
    uint32_array shared_memberships; // The membership index for each slot of `shared_entities`.
} room_record;

// One room of a shared entity: a node of a linked list in rooms_scheme.memberships.
typedef struct room_membership {
    uint32_t room;
    uint32_t slot; // In that room's `shared_entities`; VC_NONE for OUTSIDE_ROOM.
    uint32_t next; // The entity's next membership, or VC_NONE.
    uint8_t exposure;
} room_membership;

typedef struct room_entity_record {
    uint32_t cell;
    uint32_t first_membership; // VC_NONE unless it is a shared entity.
    bool is_exposed_indoors;   // It is EXPOSED_FULLY in each of its rooms other than OUTSIDE_ROOM.
    uint8_t exposure[2];       // In a boundary Cell: its exposure outside, and in its room.
} room_entity_record;

typedef struct rooms_scheme {
    const vc_host *host;
    const frustum_filter_kernels *kernels;
    room_graph graph;
    DYNAMIC_ARRAY(room_record) rooms;
    uint32_array portal_doors; // The door index by portal index, or VC_NONE.
    uint32_t max_views_per_room;
    bool has_outside_portal;
    room_location location;              // For assigning entities to Cells.
    DYNAMIC_ARRAY(char) location_memory; // The arrays of `location`.
    DYNAMIC_ARRAY(room_entity_record) entities;
    DYNAMIC_ARRAY(room_membership) memberships;
    uint32_t first_free_membership;
} rooms_scheme;

// The rays that enter a room by one exit. If `exit_id` is VC_NONE, it is a full view: the
// observer's whole volume.
typedef struct room_view {
    uint32_t room, exit_id;
    uint32_t parent_view;  // The view from which it was first reached, or VC_NONE.
    uint32_t next_in_room; // The next view into the same room, or VC_NONE.
    // One plus the index of an earlier view with the same exit and a disjoint frustum; or 0.
    uint32_t alternate_view;
    uint8_t expansion_count; // How often the flood fill has processed it.
    bool is_queued;
    vc_volume volume; // `frustum` for the culling kernels.
    portal_frustum frustum;
} room_view;

// The list of one room's views.
typedef struct room_visit {
    uint32_t first_view, view_count;
    bool has_full_view; // The list then consists of that view alone.
} room_visit;

// The flood fill of one query. It is at the start of the scratch memory, and its arrays follow it.
typedef struct room_flood {
    view_rays rays;
    bool is_frustum_only; // Rays start where no portal leads, so the scheme hides nothing.
    uint32_t view_count;
    uint32_t portal_view_count;    // The views that have an exit.
    uint32_t alternate_view_count; // The views that have an `alternate_view`.
    uint32_t queue_start, queue_count, queue_capacity;
    room_view *views;
    room_visit *visits;        // By room index.
    uint32_t *exit_views;      // By exit id: one plus the index of its latest view, or 0.
    uint32_t *queue;           // A ring buffer of view indices.
    uint32_t *candidate_exits; // The exits that are in the view that is being expanded.
    room_location location;    // For finding the rooms in which rays start.
    uint32_t *candidate_ids;   // The entities that are in one view.
    uint32_t *visible_ids;     // The result of `gather`, during `narrow`.
    uint64_t *marked_ids;      // A bitset of entity ids, which is empty between calls.
} room_flood;

static inline directed_polygon get_exit_polygon(const rooms_scheme *scheme, uint32_t exit_id) {
    return (directed_polygon){&scheme->graph.portals.items[exit_id / 2].polygon, exit_id % 2};
}

// Returns the room that an exit leads to.
static inline uint32_t get_exit_destination(const rooms_scheme *scheme, uint32_t exit_id) {
    return scheme->graph.portals.items[exit_id / 2].rooms[1 - exit_id % 2];
}

static inline bool is_portal_closed(const rooms_scheme *scheme, uint32_t portal) {
    const uint32_t door = scheme->portal_doors.items[portal];
    return door != VC_NONE && scheme->host->world->closed[door];
}

// Returns true if a closed door in `portal` blocks `rays`.
static inline bool is_portal_blocked(const rooms_scheme *scheme, const view_rays *rays,
                                     uint32_t portal) {
    return is_portal_closed(scheme, portal) &&
           !vci_may_clip_door_panel(rays, &scheme->graph.portals.items[portal].polygon);
}

// Returns true if the entity `id` is exposed in `room_index`, one of its rooms, by a face that the
// observer can see.
bool vci_portal_rooms_is_exposed(const rooms_scheme *scheme, const room_flood *flood,
                                 uint32_t room_index, uint32_t id);

// The query callbacks of vc_plugin, in flood.c, gather.c and inspect.c.
size_t vci_portal_rooms_get_scratch_size(const void *self);
void vci_portal_rooms_begin_query(const void *self, const vc_pass *pass);
void vci_portal_rooms_classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                                     uint32_t count, uint8_t *verdicts);
uint32_t vci_portal_rooms_collect_visible(const void *self, const vc_pass *pass, uint32_t *out);
uint32_t vci_portal_rooms_filter_visible(const void *self, const vc_pass *pass, uint32_t *ids,
                                         uint32_t count);
void vci_portal_rooms_explain(const void *self, const vc_pass *pass, uint32_t id, char *text,
                              size_t size);
void vci_portal_rooms_draw(const void *self, const vc_pass *pass, const vc_canvas *canvas);

#endif
