// The `absportal` plugin, whose regions have a surface that can be seen through only at its
// openings. This file creates and updates the scheme.
#include "common/base/invariant.h"
#include "common/rooms/changed_indices.h"
#include "plugins/absportal/scheme.h"

// Thickens the surface of `region` to contain `opening`, so that an eye in the opening, or a door
// panel, counts as touching the surface.
static void fit_surface_to_opening(region_record *region, region_opening *opening) {
    const portal_polygon *polygon = &opening->polygon;
    aabb_expand(&region->outer_bounds, &polygon->bounds);
    opening->face_mask = 2 * VC_FACE_MAX_Z - 1;
    if (!polygon->is_oriented) return;
    int axis = 0;
    for (int i = 1; i < 3; i++)
        if (fabs(polygon->plane[i]) > fabs(polygon->plane[axis])) axis = i;
    bool is_max_face = polygon->plane[axis] > 0;
    if (is_max_face)
        region->inner_bounds.max[axis] =
            min_float(region->inner_bounds.max[axis], polygon->bounds.min[axis]);
    else
        region->inner_bounds.min[axis] =
            max_float(region->inner_bounds.min[axis], polygon->bounds.max[axis]);
    if (fabs(polygon->plane[axis]) == 1) opening->face_mask = 1U << (2 * axis + is_max_face);
}

static bool build_region(absportal_scheme *scheme, region_record *region, const vc_region *source) {
    const vc_host *host = scheme->index.host;
    double rounding_error = vci_aabb_get_rounding_error(&source->box);
    region->box = source->box;
    region->inner_bounds = vci_aabb_add_margin(&region->box, -2 * rounding_error);
    region->outer_bounds = vci_aabb_add_margin(&region->box, rounding_error);
    region->arena.allocator = scheme->index.allocator;
    region->openings =
        vci_arena_allocate(&region->arena, source->opening_count, sizeof *region->openings);
    region->opening_count = source->opening_count;
    scheme->opening_count += region->opening_count;
    for (uint32_t i = 0; region->openings && i < region->opening_count; i++) {
        region_opening *opening = &region->openings[i];
        opening->door = host->door(host, source->openings[i].door);
        if (!vci_portal_polygon_build_opening(&opening->polygon, &source->openings[i], &region->box,
                                              &region->arena))
            return false;
        if (!opening->polygon.corner_count) continue;
        fit_surface_to_opening(region, opening);
        if (!vci_rtree_insert(&region->opening_tree, &scheme->index.allocator, i,
                              &opening->polygon.bounds))
            return false;
    }
    return region->openings != nullptr;
}

static void clear_region(absportal_scheme *scheme, region_record *region) {
    scheme->opening_count -= region->opening_count;
    vci_arena_free(&region->arena);
    vci_rtree_free(&region->opening_tree, &scheme->index.allocator);
    ARRAY_FREE(&scheme->index.allocator, region->enclosing_regions);
    *region = (region_record){aabb_make_empty(), .is_dirty = region->is_dirty};
}

static void mark_region_dirty(absportal_scheme *scheme, uint32_t region_id) {
    if (!scheme->regions.items[region_id].is_dirty)
        scheme->dirty_regions.items[scheme->dirty_regions.count++] = region_id;
    scheme->regions.items[region_id].is_dirty = true;
}

// Writes the regions that overlap `region_id` to index.query_ids, and returns their count.
static uint32_t find_overlapping_regions(const absportal_scheme *scheme, uint32_t region_id) {
    const containment_cell *cell = &scheme->index.cells.items[region_id];
    return cell->exists ? vci_rtree_find_overlaps(&scheme->index.tree, &cell->bounds,
                                                  scheme->index.query_ids.items)
                        : 0;
}

static void mark_overlapping_dirty(absportal_scheme *scheme, uint32_t region_id) {
    for (uint32_t i = find_overlapping_regions(scheme, region_id); i--;)
        mark_region_dirty(scheme, scheme->index.query_ids.items[i]);
}

static bool update_region(absportal_scheme *scheme, uint32_t region_id, const vc_change *change) {
    // It was added and removed between two commits.
    if (region_id >= scheme->regions.count) return true;
    region_record *region = &scheme->regions.items[region_id];
    if (change) mark_overlapping_dirty(scheme, region_id);
    mark_region_dirty(scheme, region_id);
    clear_region(scheme, region);
    if (region_id < scheme->index.cell_count &&
        !build_region(scheme, region, &scheme->data->regions[region_id - 1]))
        return false;
    ASSERT_INVARIANT(!aabb_is_valid(&region->inner_bounds) ||
                     aabb_contains(&region->outer_bounds, &region->inner_bounds));
    if (!vci_containment_set_cell(&scheme->index, region_id, &region->inner_bounds,
                                  &region->inner_bounds, change))
        return false;
    if (change) mark_overlapping_dirty(scheme, region_id);
    return true;
}

static bool update_enclosing_regions(absportal_scheme *scheme, uint32_t region_id) {
    region_record *region = &scheme->regions.items[region_id];
    region->is_dirty = false;
    region->enclosing_regions.count = 0;
    for (uint32_t i = find_overlapping_regions(scheme, region_id); i--;) {
        uint32_t other_id = scheme->index.query_ids.items[i];
        if ((other_id == region_id ||
             vci_containment_precedes(&scheme->index, region_id, other_id)) &&
            !ARRAY_PUSH(&scheme->index.allocator, region->enclosing_regions, other_id))
            return false;
    }
    vci_shell_sort_ids(region->enclosing_regions.items, region->enclosing_regions.count);
    return true;
}

static bool update_data(void *self, const vc_change *change) {
    absportal_scheme *scheme = self;
    const vc_allocator *allocator = &scheme->index.allocator;
    scheme->data = scheme->index.host->data(scheme->index.host, VC_DATA_REGIONS);
    uint32_t region_count = scheme->data ? scheme->data->region_count : 0;
    vc_edits changed_indices = GET_CHANGED_INDICES(change, regions, region_count);
    bool succeeded = vci_containment_resize(&scheme->index, region_count) &&
                     ARRAY_EXTEND(allocator, scheme->regions, region_count + 1) &&
                     ARRAY_RESERVE(allocator, scheme->dirty_regions, scheme->regions.count);
    for (uint32_t i = 0; succeeded && i < changed_indices.count; i++)
        succeeded = update_region(scheme, get_changed_index(changed_indices, i) + 1, change);
    while (succeeded && scheme->dirty_regions.count)
        succeeded = update_enclosing_regions(
            scheme, scheme->dirty_regions.items[--scheme->dirty_regions.count]);
    if (scheme->opening_count > scheme->opening_capacity)
        scheme->opening_capacity = scheme->opening_count + scheme->opening_capacity / 2;
    return succeeded;
}

static vc_status create_scheme(const vc_host *host, const vc_setting *, void **self) {
    absportal_scheme *scheme = *self = host->resize(host, nullptr, sizeof *scheme);
    if (scheme)
        *scheme =
            (absportal_scheme){make_containment_index(host),
                               .kernels = SIMD_SELECT(host->simd, vci_frustum_filter_kernels)};
    return scheme && update_data(scheme, nullptr) ? VC_OK : VC_ERROR_MEMORY;
}

static void destroy_scheme(void *self) {
    absportal_scheme *scheme = self;
    for (uint32_t i = 0; i < scheme->regions.count; i++)
        clear_region(scheme, &scheme->regions.items[i]);
    ARRAY_FREE(&scheme->index.allocator, scheme->regions);
    ARRAY_FREE(&scheme->index.allocator, scheme->dirty_regions);
    vci_containment_free(&scheme->index);
    scheme->index.host->resize(scheme->index.host, scheme, 0);
}

static bool get_cell_info(const void *self, uint32_t cell, vc_cell *info) {
    const vc_region *source =
        cell ? &((const absportal_scheme *)self)->data->regions[cell - 1] : nullptr;
    *info =
        source ? (vc_cell){VC_ROOT, true, source->box, source->name} : (vc_cell){.parent = VC_NONE};
    return true;
}

static const char *const data_types[] = {VC_DATA_REGIONS, nullptr};

static uint32_t get_traits(const void *, const vc_host *host) {
    return VC_TRAIT_BLOCKS_DIRECTIONAL_LIGHT |
           (host->data(host, VC_DATA_REGIONS) ? 0 : VC_TRAIT_ENTITY_OCCLUDERS_ONLY);
}

VC_PLUGIN(absportal) = {
    VC_PLUGIN_HEAD,
    .name = "absportal",
    .summary = "regions that sight enters and leaves only by their openings",
    .reads = data_types,
    .create = create_scheme,
    .destroy = destroy_scheme,
    .place = vci_containment_assign_cells,
    .retake = update_data,
    .cell_limit = vci_containment_get_cell_limit,
    .cell = get_cell_info,
    .accepts = vci_containment_accepts_entity,
    .scratch_size = vci_absportal_get_scratch_size,
    .begin = vci_absportal_begin_query,
    .verdicts = vci_absportal_classify_cells,
    .gather = vci_absportal_collect_visible,
    .narrow = vci_absportal_filter_visible,
    .explain = vci_absportal_explain,
    .draw = vci_absportal_draw,
    .get_traits = get_traits,
};
