// The `explain` and `draw` callbacks, which describe the flood fill of a query.
#include "common/base/message.h"
#include "plugins/portal/rooms/scheme.h"

// Appends to the buffer `text` of `size` bytes, which the calling function has.
#define APPEND_TEXT(...) vci_append_format(text, size, __VA_ARGS__)

// An explanation truncates its lists of rooms and doors, and its path, to these lengths.
constexpr uint32_t MAX_LIST_LENGTH = 4;
constexpr int MAX_PATH_LENGTH = 16;

// Appends the rooms and portals that lead to a view.
static void append_path(const rooms_scheme *scheme, const room_flood *flood, uint32_t view_index,
                        int remaining_steps, char *text, size_t size) {
    const room_view *view = &flood->views[view_index];
    if (view->parent_view != VC_NONE) {
        if (remaining_steps)
            append_path(scheme, flood, view->parent_view, remaining_steps - 1, text, size);
        else APPEND_TEXT("...");
        const vc_portal *portal =
            view->exit_id == VC_NONE ? nullptr : &scheme->graph.data->portals[view->exit_id / 2];
        if (!portal) APPEND_TEXT(" > too many portals > ");
        else if (portal->name) APPEND_TEXT(" > portal %s > ", portal->name);
        else if (portal->door) APPEND_TEXT(" > door %s > ", portal->door);
        else APPEND_TEXT(" > portal %u > ", view->exit_id / 2);
    }
    APPEND_TEXT("%s", room_graph_get_name(&scheme->graph, view->room));
}

// Returns the earliest view into `room_index` that contains the entity `id`, or VC_NONE.
static uint32_t find_view_containing(const rooms_scheme *scheme, const room_flood *flood,
                                     uint32_t room_index, uint32_t id) {
    uint32_t earliest_view = VC_NONE;
    if (!flood->visits[room_index].view_count) return VC_NONE;
    for (uint32_t view_index = flood->visits[room_index].first_view; view_index != VC_NONE;
         view_index = flood->views[view_index].next_in_room)
        if (vci_volume_keeps_entity(scheme->host, &flood->views[view_index].volume, id))
            earliest_view = view_index;
    return earliest_view;
}

static void append_closed_doors(const rooms_scheme *scheme, uint32_t room_index, char *text,
                                size_t size) {
    uint32_t listed_doors[MAX_LIST_LENGTH], count = 0;
    const uint32_array *portals = &scheme->graph.rooms.items[room_index].portals;
    for (uint32_t position = 0; position < portals->count && count < MAX_LIST_LENGTH; position++) {
        uint32_t portal = portals->items[position];
        bool should_list = is_portal_closed(scheme, portal);
        for (uint32_t i = 0; i < count; i++)
            should_list &= listed_doors[i] != scheme->portal_doors.items[portal];
        if (!should_list) continue;
        APPEND_TEXT("%s%s", count ? ", " : " (closed: ", scheme->graph.data->portals[portal].door);
        listed_doors[count++] = scheme->portal_doors.items[portal];
    }
    if (count) APPEND_TEXT(")");
}

static void append_hidden_reason(const rooms_scheme *scheme, const room_flood *flood,
                                 uint32_t room_index, uint32_t id, char *text, size_t size) {
    const room_visit *visit = &flood->visits[room_index];
    const char *name = room_graph_get_name(&scheme->graph, room_index),
               *prefix = room_index == OUTSIDE_ROOM ? "" : "room ";
    if (!visit->view_count) {
        APPEND_TEXT("no open portal in view leads to %s%s", prefix, name);
        append_closed_doors(scheme, room_index, text, size);
    } else if (find_view_containing(scheme, flood, room_index, id) != VC_NONE) {
        APPEND_TEXT("the faces that show in %s%s are turned away", prefix, name);
    } else if (visit->view_count > 1) {
        APPEND_TEXT("it is beside all %u views into %s%s", visit->view_count, prefix, name);
    } else {
        APPEND_TEXT("it is beside the view through ");
        append_path(scheme, flood, visit->first_view, MAX_PATH_LENGTH, text, size);
    }
}

void vci_portal_rooms_explain(const void *self, const vc_pass *pass, uint32_t id, char *text,
                              size_t size) {
    const rooms_scheme *scheme = self;
    const room_flood *flood = pass->scratch;
    const room_entity_record *entity = &scheme->entities.items[id];
    bool is_shared = entity->first_membership != VC_NONE,
         is_in_one_room = !is_shared && entity->cell % 2 == 0;
    if (flood->is_frustum_only || (entity->cell == OUTSIDE_CELL && !scheme->has_outside_portal)) {
        APPEND_TEXT(flood->is_frustum_only ? "sight starts in no room, so nothing is culled"
                                           : "it is in no room");
        return;
    }
    const room_membership implicit_memberships[2] = {
        {OUTSIDE_ROOM, .next = 1}, {get_cell_room(entity->cell), .next = VC_NONE}};
    const room_membership *memberships =
        is_shared ? scheme->memberships.items : implicit_memberships;
    const room_membership *membership =
        &memberships[is_shared ? entity->first_membership : is_in_one_room];
    for (uint32_t room_count = 0;; membership = &memberships[membership->next], room_count++) {
        uint32_t view_index = find_view_containing(scheme, flood, membership->room, id);
        if (view_index != VC_NONE &&
            (is_in_one_room || vci_portal_rooms_is_exposed(scheme, flood, membership->room, id))) {
            text[0] = 0;
            APPEND_TEXT(flood->views[view_index].parent_view == VC_NONE
                            ? "sight starts in its room, "
                            : "seen through ");
            append_path(scheme, flood, view_index, MAX_PATH_LENGTH, text, size);
            return;
        }
        if (room_count && room_count <= MAX_LIST_LENGTH)
            APPEND_TEXT(room_count < MAX_LIST_LENGTH ? "; " : "; and so on");
        if (room_count < MAX_LIST_LENGTH)
            append_hidden_reason(scheme, flood, membership->room, id, text, size);
        if (membership->next == VC_NONE) return;
    }
}

void vci_portal_rooms_draw(const void *self, const vc_pass *pass, const vc_canvas *canvas) {
    const rooms_scheme *scheme = self;
    const room_flood *flood = pass->scratch;
    for (uint32_t i = 0; i < scheme->graph.data->portal_count; i++) {
        bool is_crossed = flood->exit_views[2 * i] || flood->exit_views[2 * i + 1];
        vci_portal_polygon_draw(&scheme->graph.portals.items[i].polygon,
                                is_portal_closed(scheme, i) ? VC_INK_PORTAL_CLOSED
                                : is_crossed                ? VC_INK_PORTAL_PASSED
                                                            : VC_INK_PORTAL_UNSEEN,
                                canvas);
    }
    for (const room_view *view = flood->views; view < flood->views + flood->view_count; view++) {
        if (view->exit_id == VC_NONE) continue;
        uint32_t bounding_room = view->room == OUTSIDE_ROOM
                                     ? get_exit_destination(scheme, view->exit_id ^ 1)
                                     : view->room;
        vci_portal_frustum_draw(&flood->rays, &view->frustum,
                                get_exit_polygon(scheme, view->exit_id),
                                &scheme->graph.rooms.items[bounding_room].bounds, canvas);
    }
}
