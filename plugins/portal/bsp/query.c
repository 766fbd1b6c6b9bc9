// Prepares a query's state for the flood kernels, and reads their result.
#include "common/base/scratch_allocator.h"
#include "common/bsp/baked_occluders.h"
#include "plugins/portal/bsp/scheme.h"

#include <string.h>

// The rounding error of a clip coordinate, relative to the magnitude of the terms that it sums.
constexpr float CLIP_RELATIVE_ERROR = 8 * FLT_EPSILON;

// The maximum length that the Stage accepts for a portal's unit normal.
constexpr float MAX_NORMAL_LENGTH = 1.01F;

// A plane counts as a far plane if the cosine between its normal and the view is below this. A line
// of sight that has crossed such a plane never returns to its front.
constexpr double FAR_PLANE_MAX_COSINE = -0.5;

void vci_portal_bsp_update_scratch_layout(portal_bsp_scheme *scheme) {
    const size_t stack_capacity = (size_t)scheme->leaves.cell_tree.bsp_depth + 1;
    const size_t space_capacity = (size_t)scheme->zones.space_count + 1;
    const size_t edge_capacity = (size_t)scheme->exits.count + VC_LANES;
    const size_t id_capacity = scheme->buckets.first_links.capacity;
    typeof(scheme->layout) *layout = &scheme->layout;
    scratch_allocator scratch = {};
    scratch_reserve(&scratch, 1, sizeof(bsp_flood));
    layout->stack = scratch_reserve(&scratch, stack_capacity, sizeof(descent_step));
    layout->spaces = scratch_reserve(&scratch, space_capacity, sizeof(space_state));
    layout->reached_spaces = scratch_reserve(&scratch, space_capacity, sizeof(uint32_t));
    layout->frontier = scratch_reserve(&scratch, space_capacity, sizeof(uint32_t));
    layout->edge_quads = scratch_reserve(&scratch, edge_capacity, sizeof(uint32_t));
    layout->edge_sources = scratch_reserve(&scratch, edge_capacity, sizeof(uint32_t));
    layout->edge_targets = scratch_reserve(&scratch, edge_capacity, sizeof(uint32_t));
    layout->edge_bounds = scratch_reserve(&scratch, edge_capacity, sizeof(screen_octagon));
    layout->spare_frontier = scratch_reserve(&scratch, space_capacity, sizeof(uint32_t));
    layout->id_marks = scratch_reserve(&scratch, id_capacity, sizeof(uint8_t));
    layout->visible_ids = scratch_reserve(&scratch, id_capacity + VC_LANES, sizeof(uint32_t));
    layout->size = scratch.used;
}

// Sets the pointers of `flood`, and clears the spaces that the previous query wrote.
static void reset_flood(const portal_bsp_scheme *scheme, bsp_flood *flood) {
    space_state *spaces = flood->spaces = get_scratch_array(flood, scheme->layout.spaces);
    const uint32_t *reached_spaces = flood->reached_spaces =
        get_scratch_array(flood, scheme->layout.reached_spaces);
    const uint32_t *frontier = flood->frontier = get_scratch_array(flood, scheme->layout.frontier);
    for (uint32_t i = flood->reached_count; i-- > 0;)
        memset(&spaces[reached_spaces[i]], 0, sizeof *spaces);
    // A query that falls back before the flood leaves its start leaves in the frontier.
    for (uint32_t i = flood->frontier_count; i-- > 0;)
        memset(&spaces[frontier[i]], 0, sizeof *spaces);
    flood->edge_quads = get_scratch_array(flood, scheme->layout.edge_quads);
    flood->edge_sources = get_scratch_array(flood, scheme->layout.edge_sources);
    flood->edge_targets = get_scratch_array(flood, scheme->layout.edge_targets);
    flood->edge_bounds = get_scratch_array(flood, scheme->layout.edge_bounds);
    flood->spare_frontier = get_scratch_array(flood, scheme->layout.spare_frontier);
    flood->id_marks = get_scratch_array(flood, scheme->layout.id_marks);
    flood->visible_ids = get_scratch_array(flood, scheme->layout.visible_ids);
    flood->reached_count = flood->frontier_count = flood->edge_count = 0;
    flood->closed_doors = scheme->leaves.host->world->closed;
}

// Returns an upper bound on the distance from the eye to a point on screen, per unit of clip w.
static double get_max_ray_length(const vc_observer *observer) {
    const dvec3 x = dvec3_load(observer->screen[0]), y = dvec3_load(observer->screen[1]);
    const dvec3 w = dvec3_load(observer->screen[2]), center = dvec3_cross(x, y);
    const dvec3 sum = dvec3_add(
        dvec3_abs(center), dvec3_add(dvec3_abs(dvec3_cross(y, w)), dvec3_abs(dvec3_cross(w, x))));
    return dvec3_length(sum) / fabs(dvec3_dot(center, w));
}

// Sets the projection and its margins in `flood`. Returns the distance from the eye within which a
// portal may not be projected, or NaN if the observer's projection overflows floats.
static float set_projection(const leaf_index *leaves, const vc_observer *observer,
                            bsp_flood *flood) {
    const bool is_orthographic = observer->sight == VC_SIGHT_PARALLEL;
    // The value of a view's plane at a point p is at most max_offset + max_gradient * |p|.
    double max_gradient = 0, max_offset = 0;
    for (int row = 0; row < 3; row++) {
        const double weight = row == 2 ? 2 : 1; // Along a diagonal, the screen extends to 2 * w.
        for (int k = 0; k < 4; k++) flood->clip_rows[row][k] = (float)observer->screen[row][k];
        max_gradient += weight * dvec3_length(dvec3_load(observer->screen[row]));
        max_offset += weight * fabs(observer->screen[row][3]);
        flood->eye[row] = (float)(is_orthographic ? -observer->forward[row] : observer->eye[row]);
    }
    double margin = leaves->margin + FLT_MIN;
    if (!is_orthographic) margin += CLIP_RELATIVE_ERROR * dvec3_length(dvec3_load(observer->eye));
    flood->eye[3] = !is_orthographic;
    flood->min_plane_distance = is_orthographic ? -CLIP_RELATIVE_ERROR : (float)-margin;
    flood->min_w = is_orthographic ? 0.5F : (float)margin; // An orthographic w is always 1.
    const double max_value =
        max_offset + aabb_max_abs_coordinate(&leaves->bsp->bounds) * max_gradient;
    flood->clip_margin = (float)(margin * max_gradient + CLIP_RELATIVE_ERROR * max_value);
    // The factors of 4 leave headroom for the kernels' sums.
    const double max_sum = 4 * max_value;
    if (!(max_sum < FLT_MAX && max_sum / flood->min_w * OCTAGON_SCALE < FLT_MAX / 4 &&
          OCTAGON_SCALE / flood->min_w < FLT_MAX))
        return NAN;
    return (float)(is_orthographic ? margin : 2 * margin * get_max_ray_length(observer));
}

// Makes the flood stop at a light's range, and at a far plane that cuts the tree's bounds.
static void set_far_limit(const leaf_index *leaves, const vc_observer *observer, bsp_flood *flood) {
    const vc_volume *volume = &observer->volume;
    const dvec3 forward = dvec3_load(observer->forward), eye = dvec3_load(observer->eye);
    const double center_distance = dvec3_length(dvec3_sub(dvec3_load_floats(volume->center), eye));
    const bool has_range = volume->radius > 0 && observer->sight == VC_SIGHT_POINT;
    const double range = (volume->radius + center_distance) * (1 + CLIP_RELATIVE_ERROR);
    flood->range = has_range ? (float)(range + flood->min_w) : 0;
    flood->max_plane_distance =
        has_range ? MAX_NORMAL_LENGTH * flood->range + flood->min_w : INFINITY;
    double far_plane[4] = {0, 0, 0, 1};
    for (uint32_t i = 0; i < volume->plane_count; i++) {
        const double plane[4] = {volume->planes[i][0], volume->planes[i][1], volume->planes[i][2],
                                 volume->planes[i][3]};
        if (dvec3_dot(dvec3_load(plane), forward) < FAR_PLANE_MAX_COSINE &&
            plane_signed_distance(plane, eye) > 0)
            memcpy(far_plane, plane, sizeof far_plane);
    }
    const vc_box *bounds = &leaves->bsp->bounds;
    double min_distance = far_plane[3];
    for (int axis = 0; axis < 3; axis++) {
        min_distance +=
            far_plane[axis] * (far_plane[axis] > 0 ? bounds->min[axis] : bounds->max[axis]);
        flood->far_plane[axis] = (float)far_plane[axis];
    }
    flood->far_plane[3] =
        (float)(far_plane[3] + leaves->margin + CLIP_RELATIVE_ERROR * fabs(far_plane[3]));
    flood->has_far_limit = min_distance < 0 || has_range;
}

static bool add_start_leaf(void *user, uint32_t leaf, const vc_box *) {
    bsp_flood *flood = user;
    if (!flood->spaces[leaf].is_queued) flood->frontier[flood->frontier_count++] = leaf;
    flood->spaces[leaf] = (space_state){.view = octagon_make_full_screen(), .is_queued = true};
    return true;
}

static uint32_t get_leaf_flags(const void *self, const vc_pass *pass, uint32_t leaf) {
    return is_leaf_reached(self, pass->scratch, leaf) ? LEAF_VISIBLE_FLAGS : 0;
}

// Call it while the frontier has the start leaves.
static void select_pvs_rows(const portal_bsp_scheme *scheme, bsp_flood *flood) {
    const vc_bsp *bsp = scheme->leaves.bsp;
    const size_t row_size = ((size_t)bsp->cluster_count + 7) / 8;
    const bool uses_pvs =
        scheme->passage_cluster >= 0 && flood->frontier_count <= MAX_PVS_ROW_COUNT;
    flood->pvs_row_count = uses_pvs ? flood->frontier_count : 0;
    for (uint32_t i = 0; i < flood->pvs_row_count; i++)
        flood->pvs_rows[i] = bsp->pvs + (size_t)bsp->leaves[flood->frontier[i]].cluster * row_size;
}

static bool has_entered_solid(const portal_bsp_scheme *scheme, const bsp_flood *flood) {
    for (uint32_t i = 0; i < flood->reached_count; i++)
        if (scheme->space_clusters[flood->reached_spaces[i]] == scheme->passage_cluster)
            return true;
    return false;
}

static flood_fallback run_flood(const portal_bsp_scheme *scheme, const vc_pass *pass) {
    const leaf_index *leaves = &scheme->leaves;
    bsp_flood *flood = pass->scratch;
    const float radius = set_projection(leaves, pass->observer, flood);
    if (!isfinite(radius)) return FALLBACK_FLOAT_RANGE;
    const bsp_descent descent = {leaves->bsp, leaves->margin,
                                 get_scratch_array(flood, scheme->layout.stack), add_start_leaf,
                                 flood};
    if (!vci_visit_start_leaves_with_doors(&scheme->door_panels, &descent, pass->observer,
                                           radius) ||
        flood->frontier_count == 0)
        return FALLBACK_NO_START_LEAF;
    set_far_limit(leaves, pass->observer, flood);
    select_pvs_rows(scheme, flood);
    scheme->kernels->propagate_views(scheme, flood);
    if (flood->pvs_row_count > 0 && !has_entered_solid(scheme, flood)) flood->pvs_row_count = 0;
    flood->invalid_occluder = vci_find_visible_invalid_occluder(leaves, pass, get_leaf_flags);
    return flood->invalid_occluder != VC_NONE ? FALLBACK_INVALID_OCCLUDER : FALLBACK_NONE;
}

void vci_portal_bsp_begin_query(const void *self, const vc_pass *pass) {
    bsp_flood *flood = pass->scratch;
    reset_flood(self, flood);
    flood->fallback = run_flood(self, pass);
}

// As the kernel `collect_entities` on all the reached spaces, but omits the entities that are
// outside the PVS. It tests only those that are found in no space of the PVS.
static uint32_t collect_within_pvs(const portal_bsp_scheme *scheme, const bsp_flood *flood,
                                   uint32_t *out) {
    // The frontier is empty, so its array holds the partition.
    uint32_t *spaces = flood->frontier, inside_count = 0, first_outside = flood->reached_count;
    for (uint32_t i = 0; i < flood->reached_count; i++) {
        const uint32_t space = flood->reached_spaces[i];
        const bool is_inside = is_cluster_in_pvs(flood, scheme->space_clusters[space]);
        spaces[inside_count] = spaces[first_outside - 1] = space;
        inside_count += is_inside;
        first_outside -= !is_inside;
    }
    uint32_t count = scheme->kernels->collect_entities(scheme, flood, spaces, inside_count, out);
    const uint32_t end =
        count + scheme->kernels->collect_entities(scheme, flood, spaces + inside_count,
                                                  flood->reached_count - inside_count, out + count);
    for (uint32_t i = count; i < end; i++) {
        if (is_entity_outside_pvs(&scheme->leaves, flood, out[i])) flood->id_marks[out[i]] = 0;
        else out[count++] = out[i];
    }
    return count;
}

// Writes to `out` the ids of the entities that are in a view or everywhere, marks them in
// `flood->id_marks`, and returns their count.
static uint32_t collect_and_mark(const portal_bsp_scheme *scheme, const bsp_flood *flood,
                                 uint32_t *out) {
    const uint32_t count =
        flood->pvs_row_count > 0
            ? collect_within_pvs(scheme, flood, out)
            : scheme->kernels->collect_entities(scheme, flood, flood->reached_spaces,
                                                flood->reached_count, out);
    const entity_bucket *everywhere = &scheme->buckets.buckets[scheme->zones.space_count];
    if (everywhere->count == 0) return count;
    const uint32_t *ids = scheme->buckets.pool.ids.items + everywhere->first;
    return count + copy_unmarked_ids(flood->id_marks, ids, everywhere->count, out + count);
}

uint32_t vci_portal_bsp_collect_visible(const void *self, const vc_pass *pass, uint32_t *out) {
    const portal_bsp_scheme *scheme = self;
    const vc_host *host = scheme->leaves.host;
    const bsp_flood *flood = pass->scratch;
    if (flood->fallback != FALLBACK_NONE)
        return host->cull_cell(host, &pass->observer->volume, VC_ROOT, true, out);
    const uint32_t count = collect_and_mark(scheme, flood, out);
    clear_id_marks(flood->id_marks, out, count);
    return host->cull_ids(host, &pass->observer->volume, out, count, out);
}

uint32_t vci_portal_bsp_filter_visible(const void *self, const vc_pass *pass, uint32_t *ids,
                                       uint32_t count) {
    const bsp_flood *flood = pass->scratch;
    if (flood->fallback != FALLBACK_NONE) return count;
    const uint32_t visible_count = collect_and_mark(self, flood, flood->visible_ids);
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t id = ids[kept_count] = ids[i];
        kept_count += flood->id_marks[id];
    }
    clear_id_marks(flood->id_marks, flood->visible_ids, visible_count);
    return kept_count;
}

void vci_portal_bsp_classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                                   uint32_t count, uint8_t *verdicts) {
    const bsp_flood *flood = pass->scratch;
    for (uint32_t i = 0; i < count; i++)
        verdicts[i] = (uint8_t)(flood->fallback != FALLBACK_NONE
                                    ? VC_FULLY_VISIBLE
                                    : vci_classify_bsp_cell(self, pass, get_leaf_flags, cells[i]));
}
