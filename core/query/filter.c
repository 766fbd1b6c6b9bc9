// Filters the result list for a scheme that is not first in its chain, and whose plugin has no
// `narrow` callback.
#include "common/base/bitset.h"
#include "core/query/query.h"

uint32_t vci_filter_by_gather(vc_query *query, uint32_t scheme_index, uint32_t count) {
    const scheme_instance *scheme = query->stage->schemes[scheme_index];
    uint32_t *ids = query->result.items, *gathered_ids = query->scratch_ids.items, kept_count = 0;
    uint32_t gathered_count =
        scheme->plugin.gather(scheme->self, &query->scheme_states[scheme_index].pass, gathered_ids);
    for (uint32_t i = 0; i < gathered_count; i++)
        bitset_insert(query->gathered_set.items, gathered_ids[i]);
    for (uint32_t i = 0; i < count; i++) {
        ids[kept_count] = ids[i];
        kept_count += bitset_contains(query->gathered_set.items, ids[i]);
    }
    bitset_clear_sparse(query->gathered_set.items, gathered_ids, gathered_count);
    return kept_count;
}

// The values of vc_query.cell_states.
enum { CELL_UNCLASSIFIED, CELL_MAYBE_VISIBLE, CELL_INVISIBLE };

// Has the plugin classify the Cell of every `stride`th of the `count` result ids, and its
// ancestors, unless they are already classified. Appends them to classified_cells. Returns whether
// any of them is invisible.
static bool classify_entity_cells(vc_query *query, uint32_t scheme_index, uint32_t count,
                                  uint32_t stride) {
    const scheme_instance *scheme = query->stage->schemes[scheme_index];
    const cell_node *nodes = scheme->store.nodes.items;
    const entity_location *locations = scheme->store.locations.items;
    const uint32_t *ids = query->result.items;
    uint32_t *cells = query->classified_cells.items + query->classified_cells.count, cell_count = 0;
    uint8_t *cell_states = query->cell_states.items,
            *cell_visibility = query->cell_visibility.items;
    for (uint32_t i = 0; i < count; i += stride) {
        uint32_t entity_cell = locations[ids[i]].cell;
        if (cell_states[entity_cell]) continue;
        for (uint32_t cell = entity_cell; cell != VC_NONE && !cell_states[cell];
             cell = nodes[cell].parent)
            cell_count++;
        for (uint32_t cell = entity_cell, index = cell_count; cell != VC_NONE && !cell_states[cell];
             cell = nodes[cell].parent)
            cell_states[cells[--index] = cell] =
                CELL_MAYBE_VISIBLE; // Parents precede their children.
    }
    if (!cell_count) return false;
    query->classified_cells.count += cell_count;
    scheme->plugin.verdicts(scheme->self, &query->scheme_states[scheme_index].pass, cells,
                            cell_count, cell_visibility);
    bool any_invisible = false;
    for (uint32_t i = 0; i < cell_count; i++) {
        uint32_t parent = nodes[cells[i]].parent;
        if (cell_visibility[i] != VC_INVISIBLE &&
            (parent == VC_NONE || cell_states[parent] != CELL_INVISIBLE))
            continue;
        cell_states[cells[i]] = CELL_INVISIBLE;
        any_invisible = true;
    }
    return any_invisible;
}

static uint32_t remove_invisible(vc_query *query, uint32_t scheme_index, uint32_t count) {
    const entity_location *locations = query->stage->schemes[scheme_index]->store.locations.items;
    const uint8_t *cell_states = query->cell_states.items;
    uint32_t *ids = query->result.items, kept_count = 0;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = ids[kept_count] = ids[i];
        kept_count += cell_states[locations[id].cell] != CELL_INVISIBLE;
    }
    return kept_count;
}

// Only the Cells of the result's entities are classified, so the cost follows the output of the
// earlier schemes. A first pass over a sample finds the fullest Cells, so that the second has fewer
// ids to read.
uint32_t vci_filter_by_verdicts(vc_query *query, uint32_t scheme_index, uint32_t count) {
    constexpr uint32_t SAMPLE_STRIDE = 16;
    constexpr uint32_t SAMPLING_THRESHOLD = 16 * SAMPLE_STRIDE;
    query->classified_cells.count = 0;
    if (count > SAMPLING_THRESHOLD &&
        classify_entity_cells(query, scheme_index, count, SAMPLE_STRIDE))
        count = remove_invisible(query, scheme_index, count);
    if (classify_entity_cells(query, scheme_index, count, 1))
        count = remove_invisible(query, scheme_index, count);
    for (uint32_t i = 0; i < query->classified_cells.count; i++)
        query->cell_states.items[query->classified_cells.items[i]] = CELL_UNCLASSIFIED;
    query->scheme_states[scheme_index].counters.cells += query->classified_cells.count;
    return count;
}
