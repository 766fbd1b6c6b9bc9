// Converts the views of a flood fill to Cell visibility and to lists of entities.
#include "common/base/bitset.h"
#include "plugins/portal/rooms/scheme.h"

static vc_verdict classify_cell(const rooms_scheme *scheme, const room_flood *flood,
                                uint32_t cell) {
    if (flood->is_frustum_only || (cell == OUTSIDE_CELL && !scheme->has_outside_portal))
        return VC_FULLY_VISIBLE;
    if (cell == VC_ROOT || cell % 2) return VC_PARTLY_VISIBLE;
    const room_visit *visit = &flood->visits[get_cell_room(cell)];
    return visit->has_full_view ? VC_FULLY_VISIBLE
           : visit->view_count  ? VC_PARTLY_VISIBLE
                                : VC_INVISIBLE;
}

void vci_portal_rooms_classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                                     uint32_t count, uint8_t *verdicts) {
    for (uint32_t i = 0; i < count; i++)
        verdicts[i] = (uint8_t)classify_cell(self, pass->scratch, cells[i]);
}

bool vci_portal_rooms_is_exposed(const rooms_scheme *scheme, const room_flood *flood,
                                 uint32_t room_index, uint32_t id) {
    const room_entity_record *entity = &scheme->entities.items[id];
    uint32_t membership = entity->first_membership;
    while (membership != VC_NONE && scheme->memberships.items[membership].room != room_index)
        membership = scheme->memberships.items[membership].next;
    uint8_t exposure = membership == VC_NONE ? entity->exposure[room_index != OUTSIDE_ROOM]
                                             : scheme->memberships.items[membership].exposure;
    if (exposure & EXPOSED_FULLY) return true;
    const vc_box *box = &scheme->host->world->boxes[id];
    return exposure & get_entry_faces(&flood->rays, box) || may_rays_start_in(&flood->rays, box);
}

// Appends to `out`, and marks, those of the first `count` candidate ids that are exposed in
// `room_index` and not yet marked. Returns their count.
static uint32_t append_exposed_entities(const rooms_scheme *scheme, const room_flood *flood,
                                        uint32_t room_index, uint32_t count, uint32_t *out) {
    if (room_graph_has_nested_rooms(&scheme->graph, room_index)) {
        uint32_t kept_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t id = flood->candidate_ids[kept_count] = flood->candidate_ids[i];
            kept_count +=
                (room_index != OUTSIDE_ROOM && scheme->entities.items[id].is_exposed_indoors) ||
                (!bitset_contains(flood->marked_ids, id) &&
                 vci_portal_rooms_is_exposed(scheme, flood, room_index, id));
        }
        count = kept_count;
    }
    return bitset_copy_unique(flood->marked_ids, flood->candidate_ids, count, out);
}

// Appends to `out` the entities in `view` that are in other rooms too, or outside. Returns their
// count.
static uint32_t append_shared_entities(const rooms_scheme *scheme, const room_flood *flood,
                                       const room_view *view, uint32_t *out) {
    const vc_host *host = scheme->host;
    uint32_t count = host->cull_cell(host, &view->volume, get_boundary_cell(view->room), true,
                                     flood->candidate_ids);
    count += packed_bvh_cull_flat(&scheme->rooms.items[view->room].shared_entities, host,
                                  &view->volume, flood->candidate_ids + count);
    return append_exposed_entities(scheme, flood, view->room, count, out);
}

static bool is_fully_visible(const rooms_scheme *scheme, const room_flood *flood,
                             uint32_t room_index) {
    return flood->visits[room_index].has_full_view ||
           (room_index == OUTSIDE_ROOM && !scheme->has_outside_portal);
}

// First collects, without duplicates, the entities that several views may find. Then adds the Cells
// of the rooms with a full view, which need no such check.
uint32_t vci_portal_rooms_collect_visible(const void *self, const vc_pass *pass, uint32_t *out) {
    const rooms_scheme *scheme = self;
    const vc_host *host = scheme->host;
    const vc_volume *volume = &pass->observer->volume;
    const room_flood *flood = pass->scratch;
    if (flood->is_frustum_only) return host->cull_cell(host, volume, VC_ROOT, true, out);

    uint32_t count = 0;
    for (const room_view *view = flood->views; view < flood->views + flood->view_count; view++) {
        const room_visit *visit = &flood->visits[view->room];
        if (visit->has_full_view && view->exit_id != VC_NONE) continue;
        count += append_shared_entities(scheme, flood, view, out + count);
        if (is_fully_visible(scheme, flood, view->room)) continue;
        uint32_t candidate_count = host->cull_cell(host, &view->volume, get_room_cell(view->room),
                                                   false, flood->candidate_ids);
        count += bitset_copy_unique(flood->marked_ids, flood->candidate_ids, candidate_count,
                                    out + count);
    }
    bitset_clear_sparse(flood->marked_ids, out, count);
    count = host->cull_ids(host, volume, out, count, out);
    for (const room_view *view = flood->views; view < flood->views + flood->view_count; view++)
        if (view->exit_id == VC_NONE && view->room != OUTSIDE_ROOM)
            count += host->cull_cell(host, volume, get_room_cell(view->room), false, out + count);
    if (is_fully_visible(scheme, flood, OUTSIDE_ROOM))
        count += host->cull_cell(host, volume, OUTSIDE_CELL, false, out + count);
    return count;
}

uint32_t vci_portal_rooms_filter_visible(const void *self, const vc_pass *pass, uint32_t *ids,
                                         uint32_t count) {
    const room_flood *flood = pass->scratch;
    if (flood->is_frustum_only) return count;
    uint32_t visible_count = vci_portal_rooms_collect_visible(self, pass, flood->visible_ids),
             kept_count = 0;
    for (uint32_t i = 0; i < visible_count; i++)
        bitset_insert(flood->marked_ids, flood->visible_ids[i]);
    for (uint32_t i = 0; i < count; i++)
        if (bitset_contains(flood->marked_ids, ids[i])) ids[kept_count++] = ids[i];
    bitset_clear_sparse(flood->marked_ids, flood->visible_ids, visible_count);
    return kept_count;
}
