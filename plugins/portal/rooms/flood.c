// The flood fill of view frusta from room to room.
//
// There is one view for each exit, however many paths lead to it. A second path widens the existing
// view, unless their frusta are disjoint and an alternate view is available. A view is expanded at
// most MAX_MERGE_ROUND_COUNT + 1 times, so cycles terminate, and the work stays nearly linear in
// the number of portals reached.
#include "common/base/bitset.h"
#include "common/base/invariant.h"
#include "common/base/scratch_allocator.h"
#include "common/geometry/near_face.h"
#include "plugins/portal/rooms/scheme.h"

// A view that must widen after this many expansions is widened to its whole portal.
constexpr uint8_t MAX_MERGE_ROUND_COUNT = 3;
// Per query. This bounds the work that alternate views add.
constexpr uint32_t MAX_ALTERNATE_VIEW_COUNT = 16;
// Rays seldom cross a portal in both directions, so a query has capacity for one view per portal
// and this many more. Beyond that, rooms get full views.
constexpr uint32_t SPARE_VIEW_COUNT = 64;

// Points the arrays of `flood` into `memory`, which may be null, and returns the size in bytes.
static size_t lay_out_scratch(const rooms_scheme *scheme, room_flood *flood, void *memory) {
    size_t room_capacity = scheme->graph.rooms.capacity,
           exit_capacity = 2 * (size_t)scheme->graph.portals.capacity;
    size_t id_capacity = (size_t)scheme->entities.capacity + VC_LANES;
    scratch_allocator allocator = {memory, 0};
    scratch_allocate(&allocator, 1, sizeof *flood);
    flood->queue_capacity = (uint32_t)(room_capacity + exit_capacity / 2 + SPARE_VIEW_COUNT);
    flood->visits = scratch_allocate(&allocator, room_capacity, sizeof *flood->visits);
    flood->exit_views = scratch_allocate(&allocator, exit_capacity, sizeof *flood->exit_views);
    flood->queue = scratch_allocate(&allocator, flood->queue_capacity, sizeof *flood->queue);
    flood->candidate_exits =
        scratch_allocate(&allocator, exit_capacity + VC_LANES, sizeof *flood->candidate_exits);
    vci_room_location_allocate(&flood->location, &scheme->graph, &allocator);
    flood->marked_ids =
        scratch_allocate(&allocator, bitset_word_count(id_capacity), sizeof *flood->marked_ids);
    flood->candidate_ids = scratch_allocate(&allocator, id_capacity, sizeof *flood->candidate_ids);
    flood->visible_ids = scratch_allocate(&allocator, id_capacity, sizeof *flood->visible_ids);
    flood->views = scratch_allocate(&allocator, flood->queue_capacity, sizeof *flood->views);
    return allocator.used;
}

size_t vci_portal_rooms_get_scratch_size(const void *self) {
    room_flood unused;
    return lay_out_scratch(self, &unused, nullptr);
}

static void enqueue_view(room_flood *flood, uint32_t view_index) {
    if (flood->views[view_index].is_queued) return;
    ASSERT_INVARIANT(flood->queue_count < flood->queue_capacity);
    flood->views[view_index].is_queued = true;
    uint32_t position = flood->queue_start + flood->queue_count++;
    flood->queue[position < flood->queue_capacity ? position : position - flood->queue_capacity] =
        view_index;
}

// Adds and enqueues a view. The caller must set its frustum.
static room_view *add_view(room_flood *flood, uint32_t room_index, uint32_t exit_id,
                           uint32_t parent_view) {
    ASSERT_INVARIANT(flood->view_count < flood->queue_capacity);
    room_visit *visit = &flood->visits[room_index];
    room_view *view = &flood->views[flood->view_count];
    view->alternate_view = exit_id == VC_NONE ? 0 : flood->exit_views[exit_id];
    flood->alternate_view_count += view->alternate_view != 0;
    flood->portal_view_count += exit_id != VC_NONE;
    if (exit_id == VC_NONE) visit->view_count = 0;
    else flood->exit_views[exit_id] = flood->view_count + 1;
    view->room = room_index;
    view->exit_id = exit_id;
    view->parent_view = parent_view;
    view->next_in_room = visit->view_count ? visit->first_view : VC_NONE;
    view->expansion_count = 0;
    view->is_queued = false;
    *visit = (room_visit){flood->view_count, visit->view_count + 1, exit_id == VC_NONE};
    enqueue_view(flood, flood->view_count++);
    return view;
}

static void add_full_view(room_flood *flood, uint32_t room_index, uint32_t parent_view) {
    if (flood->visits[room_index].has_full_view) return;
    room_view *view = add_view(flood, room_index, VC_NONE, parent_view);
    view->frustum.plane_count = view->frustum.inherited_count = 0;
}

// Clips a view by an exit of its room, and adds the result to the room beyond. `existing_view` is
// one plus a view index, or 0.
static void traverse_exit(const rooms_scheme *scheme, room_flood *flood, uint32_t view_index,
                          uint32_t exit_id) {
    uint32_t destination = get_exit_destination(scheme, exit_id),
             existing_view = flood->exit_views[exit_id];
    if (flood->visits[destination].has_full_view ||
        (existing_view && !flood->views[existing_view - 1].frustum.inherited_count) ||
        is_portal_blocked(scheme, &flood->rays, exit_id / 2))
        return;
    portal_frustum frustum;
    inline_polygon section;
    if (!vci_portal_frustum_clip(&flood->rays, &flood->views[view_index].frustum,
                                 get_exit_polygon(scheme, exit_id), &frustum, &section))
        return;
    bool has_capacity =
        flood->visits[destination].view_count < scheme->max_views_per_room &&
        flood->portal_view_count < scheme->graph.data->portal_count + SPARE_VIEW_COUNT;
    while (existing_view && has_capacity &&
           flood->alternate_view_count < MAX_ALTERNATE_VIEW_COUNT &&
           vci_portal_frustum_is_disjoint(&flood->views[existing_view - 1].frustum,
                                          get_exit_polygon(scheme, exit_id), &section))
        existing_view = flood->views[existing_view - 1].alternate_view;
    if (existing_view) {
        room_view *merged_view = &flood->views[existing_view - 1];
        if (vci_portal_frustum_merge(&flood->rays, get_exit_polygon(scheme, exit_id),
                                     &merged_view->frustum, &frustum, &section,
                                     merged_view->expansion_count >= MAX_MERGE_ROUND_COUNT))
            enqueue_view(flood, existing_view - 1);
    } else if (has_capacity) {
        add_view(flood, destination, exit_id, view_index)->frustum = frustum;
    } else {
        add_full_view(flood, destination, view_index);
    }
}

// Traverses each exit that is in a view, except the one back through the view's own portal.
static void expand_view(const rooms_scheme *scheme, room_flood *flood, uint32_t view_index) {
    room_view *view = &flood->views[view_index];
    view->is_queued = false;
    view->expansion_count++;
    if (flood->visits[view->room].has_full_view && view->exit_id != VC_NONE) return;
    vci_portal_frustum_get_volume(&flood->rays, &view->frustum, &view->volume);
    uint32_t exit_count = scheme->kernels->filter_tree(
        &(multi_frustum_filter){&view->volume, .frustum_count = 1}, 1,
        &scheme->graph.rooms.items[view->room].exits, flood->candidate_exits);
    vci_shell_sort_ids(flood->candidate_exits, exit_count);
    for (uint32_t i = 0; i < exit_count; i++) {
        uint32_t exit_id = flood->candidate_exits[i];
        if (exit_id != (view->exit_id ^ 1) || !view->frustum.plane_count)
            traverse_exit(scheme, flood, view_index, exit_id);
    }
}

// Gives a full view to each room of flood->location.
static void start_in_located_rooms(const rooms_scheme *scheme, room_flood *flood) {
    const room_location *location = &flood->location;
    flood->is_frustum_only |= !location->overlaps_volume && !scheme->has_outside_portal;
    for (uint32_t i = 0; !flood->is_frustum_only && i < location->room_count; i++)
        if (location->exposure[location->rooms[i]] != EXPOSED_CAVITY)
            add_full_view(flood, location->rooms[i], VC_NONE);
}

static void add_initial_views(const rooms_scheme *scheme, room_flood *flood) {
    const view_rays *rays = &flood->rays;
    // Away from walls, one test of the bounds shows that all rays start in one room.
    vci_locate_box_in_rooms(&scheme->graph, &rays->start_bounds, &flood->location);
    if (!rays->near_face.count || flood->location.room_count == 1) {
        start_in_located_rooms(scheme, flood);
        return;
    }
    if (rays->has_position) {
        vci_locate_box_in_rooms(&scheme->graph, &rays->position, &flood->location);
        start_in_located_rooms(scheme, flood);
    }
    vci_locate_polygon_in_rooms(&scheme->graph, &rays->near_face, &flood->location);
    // A perspective camera's ray that starts in no room is treated like an eye there. The near face
    // of a mirror or an orthographic camera is expected to extend beyond the rooms.
    bool is_mirror = vci_is_mirror(rays->observer);
    if (!is_mirror && !rays->is_parallel && !scheme->has_outside_portal)
        flood->is_frustum_only |= flood->location.exposure[OUTSIDE_ROOM] != 0;
    if (!is_mirror || flood->location.overlaps_volume || scheme->has_outside_portal)
        start_in_located_rooms(scheme, flood);
}

void vci_portal_rooms_begin_query(const void *self, const vc_pass *pass) {
    const rooms_scheme *scheme = self;
    room_flood *flood = pass->scratch;
    if (!flood->views) lay_out_scratch(scheme, flood, flood);
    for (const room_view *view = flood->views; view < flood->views + flood->view_count; view++) {
        flood->visits[view->room] = (room_visit){};
        if (view->exit_id != VC_NONE) flood->exit_views[view->exit_id] = 0;
    }
    flood->view_count = flood->portal_view_count = flood->alternate_view_count =
        flood->queue_start = flood->queue_count = 0;

    vci_view_rays_init(&flood->rays, pass->observer, &scheme->graph.tree);
    // A directional light comes from outside, even if its near face intersects an empty room.
    bool is_directional_light =
        pass->observer->sight == VC_SIGHT_PARALLEL && pass->observer->volume.radius > 0;
    flood->is_frustum_only =
        flood->rays.is_start_unknown || (is_directional_light && !scheme->has_outside_portal);
    if (!flood->is_frustum_only) add_initial_views(scheme, flood);
    while (flood->queue_count && !flood->is_frustum_only) {
        uint32_t view_index = flood->queue[flood->queue_start++];
        if (flood->queue_start == flood->queue_capacity) flood->queue_start = 0;
        flood->queue_count--;
        expand_view(scheme, flood, view_index);
    }
}
