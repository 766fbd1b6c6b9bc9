// Tests entities against the frusta of each region whose surface lies between them and the eye.
#include "common/base/bitset.h"
#include "plugins/absportal/scheme.h"

#include <string.h>

// For a list of up to this many ids, filtering is faster than first finding the Cells in view.
constexpr uint32_t CELL_PREFILTER_THRESHOLD = 256;
// The records of more Cells than this do not stay in the CPU caches between queries.
constexpr uint32_t PREFETCH_CELL_THRESHOLD = 64;
// With more frusta than this, the added planes cost more than a separate pass over the result.
constexpr uint32_t MAX_COMBINED_FRUSTUM_COUNT = 4;
// The number of consecutive ids that `narrow` tries to skip at once.
constexpr uint32_t ID_BATCH_SIZE = 16;

// Returns true if `region_id`, which contains the eye, can separate the eye from an entity in
// `cell`.
static bool may_separate(const absportal_scheme *scheme, uint32_t region_id, uint32_t cell) {
    return cell == VC_ROOT || !aabb_contains(&scheme->regions.items[region_id].outer_bounds,
                                             &scheme->regions.items[cell].inner_bounds);
}

// Appends to the first `filter_count` of query->filters one for each region that contains the eye
// and applies to `cell`, except `skipped_region`. Returns the new count.
static uint32_t append_outward_filters(const absportal_scheme *scheme, region_query *query,
                                       uint32_t filter_count, uint32_t cell,
                                       uint32_t skipped_region) {
    // In reverse order, because the largest region has the fewest frusta and rejects the most.
    for (uint32_t i = query->eye_region_count; i--;)
        if (query->eye_regions[i] != skipped_region &&
            may_separate(scheme, query->eye_regions[i], cell))
            query->filters[filter_count++] =
                vci_absportal_get_filter(scheme, query, query->eye_regions[i]);
    return filter_count;
}

// As append_outward_filters, for the regions that enclose `cell` and that the eye is outside.
static uint32_t append_inward_filters(const absportal_scheme *scheme, region_query *query,
                                      uint32_t filter_count, uint32_t cell,
                                      uint32_t skipped_region) {
    const uint32_array *enclosing_regions = &scheme->regions.items[cell].enclosing_regions;
    for (uint32_t i = 0; i < enclosing_regions->count; i++)
        if (enclosing_regions->items[i] != skipped_region &&
            vci_absportal_get_eye_side(scheme, query, enclosing_regions->items[i]) == EYE_OUTSIDE)
            query->filters[filter_count++] =
                vci_absportal_get_filter(scheme, query, enclosing_regions->items[i]);
    return filter_count;
}

// Filters `ids` in place by the first `filter_count` of query->filters, and returns the new count.
static uint32_t apply_filters(const absportal_scheme *scheme, const region_query *query,
                              uint32_t filter_count, uint32_t *ids, uint32_t count) {
    return filter_count
               ? scheme->kernels->filter_ids(query->filters, filter_count,
                                             scheme->index.host->world->boxes, ids, count, ids)
               : count;
}

// Writes to query->pending_cells the root, and the Cells that are in the observer's volume and not
// hidden by the eye's regions. Returns their count.
static uint32_t find_cells_in_view(const absportal_scheme *scheme, region_query *query) {
    query->filters[0] = (multi_frustum_filter){&query->rays.observer->volume, .frustum_count = 1};
    uint32_t filter_count = append_outward_filters(scheme, query, 1, VC_ROOT, VC_NONE);
    query->pending_cells[0] = VC_ROOT;
    return 1 + scheme->kernels->filter_tree(query->filters, filter_count, &scheme->index.tree,
                                            query->pending_cells + 1);
}

// Returns the region whose frusta are used to search `cell`, so that the work is proportional to
// the visible entities: the Cell's own region, or the largest that contains the eye, or VC_NONE.
static uint32_t choose_search_region(const absportal_scheme *scheme, region_query *query,
                                     uint32_t cell) {
    if (cell != VC_ROOT && vci_absportal_get_eye_side(scheme, query, cell) == EYE_OUTSIDE)
        return cell;
    for (uint32_t i = query->eye_region_count; i--;)
        if (may_separate(scheme, query->eye_regions[i], cell)) return query->eye_regions[i];
    return VC_NONE;
}

// Adds the six planes of `box` to `volume`. A test along an axis is exact, so they need no margin.
static vc_volume restrict_to_box(vc_volume volume, const vc_box *box) {
    if (volume.plane_count > VC_MAX_PLANES - 6) volume.plane_count = VC_MAX_PLANES - 6;
    for (int face = 0; face < 6; face++) {
        float *plane = memset(volume.planes[volume.plane_count++], 0, sizeof *volume.planes);
        plane[face / 2] = face % 2 ? -1 : 1;
        plane[3] = face % 2 ? box->max[face / 2] : -box->min[face / 2];
    }
    return volume;
}

// Returns true if `cell` should be searched with the observer's planes added to each frustum. In
// the root, which has many entities, that costs less than loading the box of each one found.
static bool should_combine_planes(const region_query *query, const multi_frustum_filter *filter,
                                  uint32_t cell) {

    bool should_combine = cell == VC_ROOT && filter->frustum_count <= MAX_COMBINED_FRUSTUM_COUNT;
    for (uint32_t i = 0; should_combine && i < filter->frustum_count; i++)
        should_combine = filter->frusta[i].plane_count + query->rays.observer->volume.plane_count <=
                         VC_MAX_PLANES;
    return should_combine;
}

static const vc_volume *combine_planes(vc_volume *combined, const vc_volume *volume,
                                       const vc_volume *frustum) {
    *combined = *volume;
    memcpy(combined->planes + combined->plane_count, frustum->planes,
           frustum->plane_count * sizeof *frustum->planes);
    combined->plane_count += frustum->plane_count;
    return combined;
}

// Writes to `out` the entities of `cell` that `search_region` does not hide, and returns their
// count.
static uint32_t search_through_openings(const absportal_scheme *scheme, region_query *query,
                                        uint32_t cell, uint32_t search_region, uint32_t *out) {
    const vc_host *host = scheme->index.host;
    const multi_frustum_filter filter = vci_absportal_get_filter(scheme, query, search_region);
    const vc_volume *volume = &query->rays.observer->volume;
    bool is_combined = should_combine_planes(query, &filter, cell);
    uint32_t count = 0;
    if (search_region != cell) {
        const vc_volume interior_volume = restrict_to_box(*volume, filter.boundary);
        count = host->cull_cell(host, &interior_volume, cell, false, out);
        if (is_combined) count = host->cull_ids(host, volume, out, count, out);
        count = bitset_filter_unique(query->marked_ids, out, count);
    }
    for (uint32_t i = 0; i < filter.frustum_count; i++) {
        vc_volume combined;
        const vc_volume *frustum =
            is_combined ? combine_planes(&combined, volume, &filter.frusta[i]) : &filter.frusta[i];
        uint32_t candidate_count =
            host->cull_cell(host, frustum, cell, false, query->candidate_ids);
        count += bitset_copy_unique(query->marked_ids, query->candidate_ids, candidate_count,
                                    out + count);
    }
    bitset_clear_sparse(query->marked_ids, out, count);
    return is_combined || !count ? count : host->cull_ids(host, volume, out, count, out);
}

// With many regions in view, memory latency dominates. This prefetches for the next three pending
// Cells in stages, each of which reads pointers that the previous call prefetched.
[[gnu::always_inline]] static inline void prefetch_regions(const absportal_scheme *scheme,
                                                           const region_query *query,
                                                           uint32_t position, uint32_t cell_count) {
    constexpr size_t CACHE_LINE_SIZE = 64;
    constexpr size_t MAX_PREFETCH_SIZE = 32 * CACHE_LINE_SIZE;
    if (position + 3 >= cell_count) return;
    const region_record *regions = scheme->regions.items,
                        *region = &regions[query->pending_cells[position + 2]];
    __builtin_prefetch(&regions[query->pending_cells[position + 3]]);
    __builtin_prefetch(&regions[query->pending_cells[position + 3]].opening_tree);
    __builtin_prefetch(&query->states[query->pending_cells[position + 3]]);
    __builtin_prefetch(region->enclosing_regions.items);
    for (size_t i = 0; region->opening_tree.count && i < sizeof *region->opening_tree.nodes;
         i += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)region->opening_tree.nodes + i);
    for (size_t i = 0;
         i < region->opening_count * sizeof *region->openings && i < MAX_PREFETCH_SIZE;
         i += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)region->openings + i);
    region = &regions[query->pending_cells[position + 1]];
    for (uint32_t i = 0;
         i < region->opening_count && i < MAX_PREFETCH_SIZE / sizeof *region->openings; i++) {
        __builtin_prefetch(region->openings[i].polygon.corners);
        __builtin_prefetch(region->openings[i].polygon.corners + 2);
    }
}

uint32_t vci_absportal_collect_visible(const void *self, const vc_pass *pass, uint32_t *out) {
    const absportal_scheme *scheme = self;
    const vc_host *host = scheme->index.host;
    const vc_volume *volume = &pass->observer->volume;
    region_query *query = pass->scratch;
    uint32_t count = 0;
    for (uint32_t i = 0, cell_count = find_cells_in_view(scheme, query); i < cell_count; i++) {
        uint32_t cell = query->pending_cells[i];
        vc_box content_bounds;
        if (cell_count > PREFETCH_CELL_THRESHOLD) prefetch_regions(scheme, query, i, cell_count);
        if (!host->content(host, cell, &content_bounds) ||
            vci_absportal_is_content_hidden(scheme, query, cell))
            continue;
        uint32_t search_region = choose_search_region(scheme, query, cell);
        uint32_t candidate_count =
            search_region == VC_NONE
                ? host->cull_cell(host, volume, cell, false, out + count)
                : search_through_openings(scheme, query, cell, search_region, out + count);
        if (!candidate_count) continue;
        uint32_t filter_count = append_outward_filters(scheme, query, 0, cell, search_region);
        count += apply_filters(
            scheme, query, append_inward_filters(scheme, query, filter_count, cell, search_region),
            out + count, candidate_count);
    }
    return count;
}

static inline bool is_any_cell_in_view(const uint8_t *is_cell_in_view, const uint32_t *entity_cells,
                                       const uint32_t ids[ID_BATCH_SIZE]) {
    uint8_t any = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < ID_BATCH_SIZE; i++) any |= is_cell_in_view[entity_cells[ids[i]]];
    return any;
}

// Keeps, in place, the entities in the Cells that find_cells_in_view lists. Ids come in runs of one
// Cell, so after a mostly rejected range it skips whole batches without storing them.
static uint32_t filter_by_cell(const absportal_scheme *scheme, region_query *query, uint32_t *ids,
                               uint32_t count) {
    const uint32_t *entity_cells = scheme->index.entity_cells.items;
    uint8_t *is_cell_in_view = query->is_cell_in_view;
    uint32_t cell_count = find_cells_in_view(scheme, query), kept_count = 0;
    for (uint32_t i = 0; i < cell_count; i++) is_cell_in_view[query->pending_cells[i]] = true;
    for (uint32_t i = 0; i < count;) {
        uint32_t previous_kept_count = kept_count;
#pragma GCC unroll 4
        for (uint32_t end = count - i < 2 * ID_BATCH_SIZE ? count : i + 2 * ID_BATCH_SIZE; i < end;
             i++) {
            uint32_t id = ids[kept_count] = ids[i];
            kept_count += is_cell_in_view[entity_cells[id]];
        }
        if (kept_count - previous_kept_count > ID_BATCH_SIZE) continue;
        while (i + ID_BATCH_SIZE <= count &&
               !is_any_cell_in_view(is_cell_in_view, entity_cells, ids + i))
            i += ID_BATCH_SIZE;
    }
    for (uint32_t i = 0; i < cell_count; i++) is_cell_in_view[query->pending_cells[i]] = false;
    return kept_count;
}

// Links the list's runs by Cell, so that each Cell's entities are filtered together.
uint32_t vci_absportal_filter_visible(const void *self, const vc_pass *pass, uint32_t *ids,
                                      uint32_t count) {
    const absportal_scheme *scheme = self;
    region_query *query = pass->scratch;
    if (scheme->index.cell_count == 1) return count;
    if (query->eye_region_count && count > CELL_PREFILTER_THRESHOLD)
        count = filter_by_cell(scheme, query, ids, count);
    count = apply_filters(scheme, query, append_outward_filters(scheme, query, 0, VC_ROOT, VC_NONE),
                          ids, count);
    uint32_t cell_count = 0, run_count = 0, kept_count = 0;
    const uint32_t *entity_cells = scheme->index.entity_cells.items;
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        uint32_t cell = entity_cells[ids[start]];
        while (++end < count && entity_cells[ids[end]] == cell) {
        }
        if (vci_absportal_is_content_hidden(scheme, query, cell)) continue;
        region_state *state = &query->states[cell];
        if (!state->last_run) query->pending_cells[cell_count++] = cell;
        query->runs[run_count] = (cell_id_run){start, end, state->last_run};
        state->last_run = ++run_count;
    }
    for (uint32_t i = 0; i < cell_count; i++) {
        uint32_t cell = query->pending_cells[i], candidate_count = 0;
        for (uint32_t run_link = query->states[cell].last_run; run_link;
             run_link = query->runs[run_link - 1].previous_run)
            for (uint32_t j = query->runs[run_link - 1].start; j < query->runs[run_link - 1].end;
                 j++)
                query->candidate_ids[kept_count + candidate_count++] = ids[j];
        kept_count +=
            apply_filters(scheme, query, append_inward_filters(scheme, query, 0, cell, VC_NONE),
                          query->candidate_ids + kept_count, candidate_count);
        query->states[cell].last_run = 0;
    }
    memcpy(ids, query->candidate_ids, kept_count * sizeof *ids);
    return kept_count;
}
