// Maintains a containment index, and assigns entities to its Cells.
#include "common/rooms/containment_index.h"

#include "common/base/invariant.h"
#include "common/rooms/convex_volume.h"

bool vci_containment_resize(containment_index *index, uint32_t box_count) {
    const vc_box empty_box = aabb_make_empty();
    index->cell_count = box_count + 1;
    if (!ARRAY_RESERVE(&index->allocator, index->cells, index->cell_count) ||
        !ARRAY_RESERVE(&index->allocator, index->query_ids,
                       (size_t)index->cells.capacity + VC_LANES))
        return false;
    while (index->cells.count < index->cell_count)
        index->cells.items[index->cells.count++] =
            (containment_cell){.bounds = empty_box, .expanded_bounds = empty_box};
    return true;
}

// Marks the entities that overlap `record` for reassignment, and invalidates the cached unions of
// the Cells that overlap it.
static void invalidate_overlapping(containment_index *index, const containment_cell *record,
                                   const vc_change *change) {
    if (!change) return;
    change->disturb(change, &record->bounds);
    for (uint32_t i = vci_rtree_find_overlaps(&index->tree, &record->expanded_bounds,
                                              index->query_ids.items);
         i--;)
        index->cells.items[index->query_ids.items[i]].has_overlapping_bounds = false;
}

bool vci_containment_set_cell(containment_index *index, uint32_t cell, const vc_box *bounds,
                              const vc_box *expanded_bounds, const vc_change *change) {
    containment_cell *record = &index->cells.items[cell];
    if (aabb_contains(&record->bounds, bounds) && aabb_contains(bounds, &record->bounds))
        return true;
    if (record->exists) {
        vci_rtree_remove(&index->tree, cell, &record->expanded_bounds);
        invalidate_overlapping(index, record, change);
    }
    *record = (containment_cell){
        .bounds = *bounds, .expanded_bounds = *expanded_bounds, .exists = aabb_is_valid(bounds)};
    if (!record->exists) return true;
    invalidate_overlapping(index, record, change);
    return vci_rtree_insert(&index->tree, &index->allocator, cell, expanded_bounds);
}

void vci_containment_free(containment_index *index) {
    ARRAY_FREE(&index->allocator, index->cells);
    ARRAY_FREE(&index->allocator, index->query_ids);
    ARRAY_FREE(&index->allocator, index->entity_cells);
    vci_rtree_free(&index->tree, &index->allocator);
}

bool vci_containment_precedes(const containment_index *index, uint32_t first_cell,
                              uint32_t second_cell) {
    const vc_box *first_bounds = &index->cells.items[first_cell].bounds,
                 *second_bounds = &index->cells.items[second_cell].bounds;
    return second_cell == VC_ROOT || vci_aabb_is_smaller(first_bounds, second_bounds) ||
           (first_cell < second_cell && !vci_aabb_is_smaller(second_bounds, first_bounds));
}

static bool accepts_box(const containment_cell *record, const vc_box *box) {
    return aabb_contains(&record->expanded_bounds, box) && aabb_overlaps(&record->bounds, box);
}

static void compute_overlapping_bounds(containment_index *index, uint32_t cell) {
    containment_cell *record = &index->cells.items[cell];
    record->has_overlapping_bounds = true;
    record->smaller_overlapping_bounds = record->overlapping_bounds = aabb_make_empty();
    for (uint32_t i = vci_rtree_find_overlaps(&index->tree, &record->expanded_bounds,
                                              index->query_ids.items);
         i--;) {
        uint32_t other_cell = index->query_ids.items[i];
        const vc_box *expanded_bounds = &index->cells.items[other_cell].expanded_bounds;
        if (other_cell != cell) aabb_expand(&record->overlapping_bounds, expanded_bounds);
        if (vci_containment_precedes(index, other_cell, cell))
            aabb_expand(&record->smaller_overlapping_bounds, expanded_bounds);
    }
}

// Returns the smallest Cell that accepts `box`. If `box` overlaps `hint_cell`, every Cell that
// accepts it overlaps `hint_cell` too, so the cached unions usually make a search unnecessary.
static uint32_t find_cell(containment_index *index, const vc_box *box, uint32_t hint_cell) {
    const containment_cell *record = &index->cells.items[hint_cell];
    if (record->exists && aabb_overlaps(&record->bounds, box)) {
        if (!record->has_overlapping_bounds) compute_overlapping_bounds(index, hint_cell);
        bool is_contained = aabb_contains(&record->expanded_bounds, box);
        if (!aabb_contains(is_contained ? &record->smaller_overlapping_bounds
                                        : &record->overlapping_bounds,
                           box))
            return is_contained ? hint_cell : VC_ROOT;
    }
    uint32_t best_cell = VC_ROOT;
    for (uint32_t i = vci_rtree_find_overlaps(&index->tree, box, index->query_ids.items); i--;) {
        uint32_t cell = index->query_ids.items[i];
        if (accepts_box(&index->cells.items[cell], box) &&
            vci_containment_precedes(index, cell, best_cell))
            best_cell = cell;
    }
    return best_cell;
}

vc_status vci_containment_assign_cells(void *self, const uint32_t *ids, uint32_t count,
                                       uint32_t *cells) {
    containment_index *index = self;
    const vc_world *world = index->host->world;
    if (!ARRAY_RESERVE(&index->allocator, index->entity_cells, world->id_limit))
        return VC_ERROR_MEMORY;
    for (uint32_t i = 0, last_cell = VC_ROOT; i < count; i++) {
        uint32_t hint_cell =
            cells[i] != VC_ROOT && cells[i] < index->cell_count ? cells[i] : last_cell;
        cells[i] = index->entity_cells.items[ids[i]] =
            find_cell(index, &world->boxes[ids[i]], hint_cell);
        ASSERT_INVARIANT(cells[i] == VC_ROOT ||
                         (cells[i] < index->cell_count &&
                          accepts_box(&index->cells.items[cells[i]], &world->boxes[ids[i]])));
        if (cells[i] != VC_ROOT) last_cell = cells[i];
    }
    return VC_OK;
}

uint32_t vci_containment_get_cell_limit(const void *self) {
    return ((const containment_index *)self)->cell_count;
}

bool vci_containment_accepts_entity(const void *self, uint32_t cell, uint32_t id) {
    return cell == VC_ROOT || cell == ((const containment_index *)self)->entity_cells.items[id];
}
