// Computes what one observer sees of each region: which side of the surface the eye is on, the
// frusta through the openings, and whether the region is hidden.
#include "common/base/bitset.h"
#include "common/base/invariant.h"
#include "common/base/scratch_allocator.h"
#include "plugins/absportal/scheme.h"

// Points the arrays of `query` into `memory`, which may be null, and returns the size in bytes.
static size_t lay_out_scratch(const absportal_scheme *scheme, region_query *query, void *memory) {
    size_t id_capacity = (size_t)scheme->index.entity_cells.capacity + VC_LANES;
    size_t region_capacity = scheme->regions.capacity;
    scratch_allocator allocator = {memory, 0};
    scratch_allocate(&allocator, 1, sizeof *query);
    query->states = scratch_allocate(&allocator, region_capacity, sizeof *query->states);
    query->eye_regions =
        scratch_allocate(&allocator, region_capacity + VC_LANES, sizeof *query->eye_regions);
    query->pending_cells =
        scratch_allocate(&allocator, region_capacity + VC_LANES, sizeof *query->pending_cells);
    query->filters = scratch_allocate(&allocator, region_capacity, sizeof *query->filters);
    query->is_cell_in_view =
        scratch_allocate(&allocator, region_capacity, sizeof *query->is_cell_in_view);
    query->candidate_openings = scratch_allocate(&allocator, scheme->opening_capacity + VC_LANES,
                                                 sizeof *query->candidate_openings);
    query->frustum_openings =
        scratch_allocate(&allocator, scheme->opening_capacity, sizeof *query->frustum_openings);
    query->frusta = scratch_allocate(&allocator, scheme->opening_capacity, sizeof *query->frusta);
    query->marked_ids =
        scratch_allocate(&allocator, bitset_word_count(id_capacity), sizeof *query->marked_ids);
    query->candidate_ids = scratch_allocate(&allocator, id_capacity, sizeof *query->candidate_ids);
    query->runs = scratch_allocate(&allocator, id_capacity, sizeof *query->runs);
    return allocator.used;
}

size_t vci_absportal_get_scratch_size(const void *self) {
    region_query unused;
    return lay_out_scratch(self, &unused, nullptr);
}

// A ray that starts inside a wall passes through the back of it. Each wall is taken to extend as
// far beyond the region's box as its farthest opening does.
static bool may_rays_start_in_walls(const view_rays *rays, const region_record *region) {
    vc_box bounds = region->outer_bounds;
    float thickness = 0;
    for (int axis = 0; rays->near_face.count && axis < 3; axis++)
        thickness = max_float(thickness, max_float(region->box.min[axis] - bounds.min[axis],
                                                   bounds.max[axis] - region->box.max[axis]));
    for (int axis = 0; axis < 3; axis++) {
        bounds.min[axis] =
            min_float(bounds.min[axis], max_float(region->box.min[axis] - thickness, -FLT_MAX));
        bounds.max[axis] =
            max_float(bounds.max[axis], min_float(region->box.max[axis] + thickness, FLT_MAX));
    }
    return may_rays_start_in(rays, &bounds);
}

eye_side vci_absportal_get_eye_side(const absportal_scheme *scheme, region_query *query,
                                    uint32_t region_id) {
    region_state *state = &query->states[region_id];
    const region_record *region = &scheme->regions.items[region_id];
    if (state->side_stamp == query->stamp) return state->side;
    state->side_stamp = query->stamp;
    if (do_all_rays_start_in(&query->rays, &region->inner_bounds)) state->side = EYE_INSIDE;
    else if (may_rays_start_in_walls(&query->rays, region)) state->side = EYE_STRADDLING;
    else state->side = EYE_OUTSIDE;
    return state->side;
}

void vci_absportal_begin_query(const void *self, const vc_pass *pass) {
    const absportal_scheme *scheme = self;
    region_query *query = pass->scratch;
    if (!query->stamp++) lay_out_scratch(scheme, query, query);
    vci_view_rays_init(&query->rays, pass->observer, &scheme->index.tree);
    uint32_t candidate_count =
        vci_rtree_find_overlaps(&scheme->index.tree, &query->rays.position, query->eye_regions);
    query->eye_region_count = query->frustum_count = 0;
    for (uint32_t i = 0; i < candidate_count; i++) {
        uint32_t region_id = query->eye_regions[i], position = query->eye_region_count;
        if (vci_absportal_get_eye_side(scheme, query, region_id) != EYE_INSIDE) continue;
        for (; position && vci_containment_precedes(&scheme->index, region_id,
                                                    query->eye_regions[position - 1]);
             position--)
            query->eye_regions[position] = query->eye_regions[position - 1];
        query->eye_regions[position] = region_id;
        query->eye_region_count++;
    }
}

// Returns the VC_FACE_ bits of the faces of `inner_bounds` whose planes `box` reaches or passes.
static uint32_t get_crossed_faces(const vc_box *inner_bounds, const vc_box *box) {
    uint32_t faces = 0;
    for (int axis = 0; axis < 3; axis++)
        faces |= (uint32_t)((box->min[axis] <= inner_bounds->min[axis]) |
                            (box->max[axis] >= inner_bounds->max[axis]) << 1)
                 << 2 * axis;
    return faces;
}

// Returns true if the eye is in the region, and `box` is outside it but beyond no face that has an
// opening in view.
static bool is_behind_walls(const absportal_scheme *scheme, const region_query *query,
                            uint32_t region_id, const vc_box *box) {
    const region_record *region = &scheme->regions.items[region_id];
    const region_state *state = &query->states[region_id];
    return state->side == EYE_INSIDE &&
           !(state->face_mask & get_crossed_faces(&region->inner_bounds, box)) &&
           !aabb_overlaps(&region->outer_bounds, box);
}

static bool region_hides_box(const absportal_scheme *scheme, region_query *query,
                             uint32_t region_id, const vc_box *box) {
    if (!vci_absportal_separates(scheme, query, region_id, box)) return false;
    multi_frustum_filter filter = vci_absportal_get_filter(scheme, query, region_id);
    if (is_behind_walls(scheme, query, region_id, box)) return true;
    uint32_t remaining_count = filter.frustum_count;
    while (remaining_count && vci_volume_culls_box(&filter.frusta[remaining_count - 1], box))
        remaining_count--;
    return !remaining_count;
}

// Returns the smallest region that contains the eye, if it applies to every entity that `region_id`
// applies to; or VC_NONE. It can then hide the openings of `region_id` like any other box: few of a
// building's windows are visible from one room.
static uint32_t find_occluding_region(const absportal_scheme *scheme, region_query *query,
                                      uint32_t region_id) {
    if (!query->eye_region_count || query->eye_regions[0] == region_id) return VC_NONE;
    const region_record *region = &scheme->regions.items[region_id];
    const vc_box *eye_region_box = &scheme->regions.items[query->eye_regions[0]].box;
    bool applies = vci_absportal_get_eye_side(scheme, query, region_id) == EYE_INSIDE
                       ? aabb_contains(&region->outer_bounds, eye_region_box)
                       : !aabb_overlaps(&region->inner_bounds, eye_region_box);
    return applies ? query->eye_regions[0] : VC_NONE;
}

// Appends to query->frusta one frustum for each of the region's openings that is open and in view.
static void compute_frusta(const absportal_scheme *scheme, region_query *query, uint32_t region_id,
                           bool is_eye_outside) {
    static const portal_frustum all_rays;
    region_state *state = &query->states[region_id];
    const region_record *region = &scheme->regions.items[region_id];
    uint32_t occluding_region = find_occluding_region(scheme, query, region_id), filter_count = 1;
    multi_frustum_filter filters[2] = {{&query->rays.extended_volume, .frustum_count = 1}};
    if (occluding_region != VC_NONE)
        filters[filter_count++] = vci_absportal_get_filter(scheme, query, occluding_region);
    state->frusta_stamp = query->stamp;
    state->first_frustum = query->frustum_count;
    state->face_mask = 0;
    uint32_t candidate_count = scheme->kernels->filter_tree(
        filters, filter_count, &region->opening_tree, query->candidate_openings);
    for (uint32_t i = 0; i < candidate_count; i++) {
        const region_opening *opening = &region->openings[query->candidate_openings[i]];
        portal_frustum frustum;
        inline_polygon section;
        if (is_opening_blocked(scheme, &query->rays, opening) ||
            (occluding_region != VC_NONE &&
             is_behind_walls(scheme, query, occluding_region, &opening->polygon.bounds)) ||
            !vci_portal_frustum_clip(&query->rays, &all_rays,
                                     (directed_polygon){&opening->polygon, is_eye_outside},
                                     &frustum, &section))
            continue;
        ASSERT_INVARIANT(query->frustum_count < scheme->opening_capacity);
        state->face_mask |= opening->face_mask;
        query->frustum_openings[query->frustum_count] = query->candidate_openings[i];
        vci_portal_frustum_get_volume(&query->rays, &frustum,
                                      &query->frusta[query->frustum_count++]);
    }
    state->frustum_count = query->frustum_count - state->first_frustum;
}

multi_frustum_filter vci_absportal_get_filter(const absportal_scheme *scheme, region_query *query,
                                              uint32_t region_id) {
    const region_state *state = &query->states[region_id];
    const region_record *region = &scheme->regions.items[region_id];
    bool is_eye_outside = vci_absportal_get_eye_side(scheme, query, region_id) == EYE_OUTSIDE;
    if (state->frusta_stamp != query->stamp)
        compute_frusta(scheme, query, region_id, is_eye_outside);
    return (multi_frustum_filter){query->frusta + state->first_frustum, state->frustum_count,
                                  is_eye_outside ? &region->inner_bounds : &region->outer_bounds,
                                  is_eye_outside};
}

bool vci_absportal_separates(const absportal_scheme *scheme, region_query *query,
                             uint32_t region_id, const vc_box *box) {
    eye_side side = vci_absportal_get_eye_side(scheme, query, region_id);
    return side == EYE_INSIDE
               ? !aabb_overlaps(&scheme->regions.items[region_id].outer_bounds, box)
               : side == EYE_OUTSIDE &&
                     aabb_contains(&scheme->regions.items[region_id].inner_bounds, box);
}

static bool any_region_hides_box(const absportal_scheme *scheme, region_query *query,
                                 const uint32_t *region_ids, uint32_t count, const vc_box *box) {
    // In reverse order, because the largest of the eye's regions hides the most.
    for (uint32_t i = count; i--;)
        if (region_hides_box(scheme, query, region_ids[i], box)) return true;
    return false;
}

// Tests `box`, which is in the Cell of `region`, against every region that can hide it.
static bool is_box_hidden(const absportal_scheme *scheme, region_query *query,
                          const region_record *region, const vc_box *box) {
    return any_region_hides_box(scheme, query, query->eye_regions, query->eye_region_count, box) ||
           any_region_hides_box(scheme, query, region->enclosing_regions.items,
                                region->enclosing_regions.count, box);
}

// Returns true if any entity that `cell` could contain is hidden.
static bool is_region_hidden(const absportal_scheme *scheme, region_query *query, uint32_t cell) {
    const region_record *region = &scheme->regions.items[cell];
    return cell != VC_ROOT &&
           is_box_hidden(scheme, query, region,
                         aabb_is_valid(&region->inner_bounds) ? &region->inner_bounds
                                                              : &region->box);
}

bool vci_absportal_is_content_hidden(const absportal_scheme *scheme, region_query *query,
                                     uint32_t cell) {
    region_state *state = &query->states[cell];
    if (cell == VC_ROOT || state->hidden_stamp == query->stamp) return state->is_hidden;
    state->hidden_stamp = query->stamp;
    vc_box content_bounds;
    state->is_hidden =
        scheme->index.host->content(scheme->index.host, cell, &content_bounds)
            ? is_box_hidden(scheme, query, &scheme->regions.items[cell], &content_bounds)
            : is_region_hidden(scheme, query, cell);
    return state->is_hidden;
}

// Streaming uses these results, so they describe each region, and not its current entities.
void vci_absportal_classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                                  uint32_t count, uint8_t *verdicts) {
    const absportal_scheme *scheme = self;
    for (uint32_t i = 0; i < count; i++)
        verdicts[i] = scheme->index.cell_count == 1                       ? VC_FULLY_VISIBLE
                      : is_region_hidden(scheme, pass->scratch, cells[i]) ? VC_INVISIBLE
                                                                          : VC_PARTLY_VISIBLE;
}
