// The query callbacks of the `bsp` scheme. A start cluster is the cluster of a leaf in which the
// observer's lines of sight start; the query uses the union of their PVS rows.
#include "common/base/bitset.h"
#include "common/base/message.h"
#include "common/base/scratch_allocator.h"
#include "common/bsp/baked_occluders.h"
#include "common/bsp/pvs.h"
#include "plugins/bsp/scheme.h"

#include <string.h>

// A union of more rows, as for a wide orthographic camera, costs far more than it could save.
constexpr uint32_t MAX_START_CLUSTER_COUNT = 256;

// The state of one query, at the start of the scratch memory.
typedef struct bsp_query_state {
    // These two are a cache that lasts from query to query, until a door changes.
    uint64_t door_revision;
    uint64_t *connected_areas; // By area: the mask of the areas connected to it.

    const vc_bsp *bsp;
    bool is_frustum_only;      // The PVS does not apply, so the scheme culls nothing.
    uint32_t invalid_occluder; // The id of the baked occluder that caused that, or VC_NONE.
    uint32_t *start_clusters, start_cluster_count;
    uint64_t *start_bitset;   // Removes duplicates from `start_clusters`; empty between queries.
    uint64_t reachable_areas; // The mask of the areas connected to a start leaf.
    // The bitset of the visible clusters. It is computed only for dynamic entities, for suspect
    // occluders, and for inspection.
    uint64_t *visible_clusters;
} bsp_query_state;

void vci_bsp_update_scratch_layout(bsp_scheme *scheme) {
    // No array ever shrinks, so a new layout has a new size, and the core zeroes the memory.
    const uint32_t static_count = count_slot_groups(scheme->static_set.table.bvh.slot_capacity);
    const uint32_t dynamic_count = count_slot_groups(scheme->dynamic_set.table.bvh.slot_capacity);
    if (static_count > scheme->max_static_group_count)
        scheme->max_static_group_count = static_count;
    if (dynamic_count > scheme->max_dynamic_group_count)
        scheme->max_dynamic_group_count = dynamic_count;

    const size_t word_count = bitset_word_count((size_t)scheme->cluster_count + 1);
    const size_t area_count = scheme->leaves.bsp->area_count;
    const size_t stack_capacity = (size_t)scheme->leaves.cell_tree.bsp_depth + 1;
    typeof(scheme->layout) *layout = &scheme->layout;
    scratch_allocator scratch = {};
    scratch_reserve(&scratch, 1, sizeof(bsp_query_state));
    layout->area_parents = scratch_reserve(&scratch, area_count, sizeof(uint32_t));
    layout->connected_areas = scratch_reserve(&scratch, area_count, sizeof(uint64_t));
    layout->stack = scratch_reserve(&scratch, stack_capacity, sizeof(descent_step));
    layout->start_bitset = scratch_reserve(&scratch, word_count, sizeof(uint64_t));
    layout->start_clusters =
        scratch_reserve(&scratch, MAX_START_CLUSTER_COUNT + 1, sizeof(uint32_t));
    layout->visible_clusters = scratch_reserve(&scratch, word_count, sizeof(uint64_t));
    layout->has_dynamic_mask =
        scratch_reserve(&scratch, scheme->max_dynamic_group_count, sizeof(bool));
    layout->dynamic_masks =
        scratch_reserve(&scratch, scheme->max_dynamic_group_count, sizeof(slot_mask));
    layout->static_masks =
        scratch_reserve(&scratch, scheme->max_static_group_count, sizeof(slot_mask));
    layout->size = scratch.used;
}

static bool add_start_leaf(void *user, uint32_t leaf, const vc_box *) {
    bsp_query_state *state = user;
    const vc_bsp_leaf *start = &state->bsp->leaves[leaf];
    uint32_t *next_cluster = &state->start_clusters[state->start_cluster_count];
    *next_cluster = (uint32_t)start->cluster;
    state->start_cluster_count += bitset_filter_unique(state->start_bitset, next_cluster, 1);
    state->reachable_areas |= start->area < 0 ? ALL_AREAS : state->connected_areas[start->area];
    return state->start_cluster_count <= MAX_START_CLUSTER_COUNT;
}

static void compute_visible_clusters(const bsp_scheme *scheme, bsp_query_state *state) {
    uint64_t *clusters = state->visible_clusters;
    memset(clusters, state->is_frustum_only ? 0xFF : 0,
           bitset_word_count((size_t)scheme->cluster_count + 1) * sizeof *clusters);
    for (uint32_t i = 0; !state->is_frustum_only && i < state->start_cluster_count; i++) {
        for (uint32_t word = 0; word < bitset_word_count(scheme->cluster_count); word++)
            clusters[word] |= load_pvs_word(state->bsp, state->start_clusters[i], word);
        bitset_insert(clusters, state->start_clusters[i]);
    }
    bitset_insert(clusters, scheme->cluster_count); // The entities that are everywhere.
}

static uint32_t get_leaf_flags(const void *, const vc_pass *pass, uint32_t leaf) {
    const bsp_query_state *state = pass->scratch;
    const vc_bsp_leaf *info = &state->bsp->leaves[leaf];
    return LEAF_UNCLIPPED |
           (bitset_contains(state->visible_clusters, (size_t)info->cluster) ? LEAF_IN_VIEW : 0U) |
           (get_area_mask(info->area) & state->reachable_areas ? LEAF_AREA_REACHABLE : 0U);
}

void vci_bsp_begin_query(const void *self, const vc_pass *pass) {
    const bsp_scheme *scheme = self;
    const leaf_index *leaves = &scheme->leaves;
    const vc_world *world = leaves->host->world;
    bsp_query_state *state = pass->scratch;
    *state = (bsp_query_state){
        .door_revision = state->door_revision,
        .connected_areas = get_scratch_array(state, scheme->layout.connected_areas),
        .bsp = leaves->bsp,
        .invalid_occluder = VC_NONE,
        .start_clusters = get_scratch_array(state, scheme->layout.start_clusters),
        .start_bitset = get_scratch_array(state, scheme->layout.start_bitset),
        .visible_clusters = get_scratch_array(state, scheme->layout.visible_clusters)};
    if (state->door_revision != world->door_revision)
        vci_connect_areas(leaves->bsp, scheme->area_portal_doors, world->closed,
                          get_scratch_array(state, scheme->layout.area_parents),
                          state->connected_areas);
    state->door_revision = world->door_revision;

    const bsp_descent descent = {leaves->bsp, leaves->margin,
                                 get_scratch_array(state, scheme->layout.stack), add_start_leaf,
                                 state};
    state->is_frustum_only = scheme->cluster_count == 0 ||
                             !vci_visit_start_leaves_with_doors(&scheme->door_panels, &descent,
                                                                pass->observer, leaves->margin) ||
                             state->start_cluster_count == 0;
    bitset_clear_sparse(state->start_bitset, state->start_clusters, state->start_cluster_count);
    if (!state->is_frustum_only && get_suspect_occluder_count(leaves, pass->observer) > 0) {
        compute_visible_clusters(scheme, state);
        state->invalid_occluder = vci_find_visible_invalid_occluder(leaves, pass, get_leaf_flags);
        state->is_frustum_only = state->invalid_occluder != VC_NONE;
    }
    if (state->is_frustum_only) state->reachable_areas = ALL_AREAS;
    if (scheme->dynamic_set.table.bvh.slot_count > 0 || pass->inspecting)
        compute_visible_clusters(scheme, state);
}

// Keeps those of `ids` that are in a reachable area, and returns their count.
static uint32_t filter_by_area(const bsp_scheme *scheme, const bsp_query_state *state,
                               uint32_t *ids, uint32_t count) {
    if (state->reachable_areas == ALL_AREAS) return count;
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t id = ids[kept_count] = ids[i];
        kept_count += (scheme->area_masks.items[id] & state->reachable_areas) != 0;
    }
    return kept_count;
}

// Returns the static slots in the start clusters' rows. Pass the result to clear_slot_set after
// use.
static slot_set merge_start_rows(const bsp_scheme *scheme, const vc_pass *pass) {
    const bsp_query_state *state = pass->scratch;
    return vci_static_set_merge_rows(&scheme->static_set, state->start_clusters,
                                     state->start_cluster_count,
                                     get_scratch_array(pass->scratch, scheme->layout.static_masks));
}

static void clear_slot_set(slot_set slots) {
    if (slots.first_group < slots.end_group)
        memset(slots.masks + slots.first_group, 0,
               (slots.end_group - slots.first_group) * sizeof *slots.masks);
}

static uint32_t collect_static_entities(const bsp_scheme *scheme, const vc_pass *pass,
                                        uint32_t *out) {
    const bsp_query_state *state = pass->scratch;
    const bsp_static_set *set = &scheme->static_set;
    const vc_host *host = scheme->leaves.host;
    const vc_volume *volume = &pass->observer->volume;
    if (state->start_cluster_count == 1)
        return vci_static_set_cull_row(set, host, volume, state->start_clusters[0], out);
    const slot_set slots = merge_start_rows(scheme, pass);
    const uint32_t count = vci_slot_table_cull_set(&set->table, host, volume, slots, out);
    clear_slot_set(slots);
    return count;
}

static uint32_t cull_whole_table(const slot_table *table, const vc_host *host,
                                 const vc_volume *volume, uint32_t *out) {
    return vci_slot_table_cull_set(table, host, volume, slot_table_get_live_set(table), out);
}

uint32_t vci_bsp_collect_visible(const void *self, const vc_pass *pass, uint32_t *out) {
    const bsp_scheme *scheme = self;
    const bsp_query_state *state = pass->scratch;
    const vc_volume *volume = &pass->observer->volume;
    const bsp_dynamic_set *dynamic_set = &scheme->dynamic_set;
    if (state->is_frustum_only) {
        const vc_host *host = scheme->leaves.host;
        const uint32_t count = cull_whole_table(&scheme->static_set.table, host, volume, out);
        return count + cull_whole_table(&dynamic_set->table, host, volume, out + count);
    }
    uint32_t count = collect_static_entities(scheme, pass, out);
    if (dynamic_set->table.bvh.slot_count > 0)
        count += vci_dynamic_set_cull(dynamic_set, volume, state->visible_clusters, out + count);
    return filter_by_area(scheme, state, out, count);
}

uint32_t vci_bsp_filter_visible(const void *self, const vc_pass *pass, uint32_t *ids,
                                uint32_t count) {
    const bsp_scheme *scheme = self;
    const bsp_query_state *state = pass->scratch;
    if (state->is_frustum_only) return count;
    const bsp_dynamic_set *dynamic_set = &scheme->dynamic_set;
    const slot_set static_slots = merge_start_rows(scheme, pass);
    // The mask of a dynamic group is computed when `ids` first names one of its entities.
    slot_mask *dynamic_masks = get_scratch_array(pass->scratch, scheme->layout.dynamic_masks);
    bool *has_mask = get_scratch_array(pass->scratch, scheme->layout.has_dynamic_mask);
    memset(has_mask, 0, count_slot_groups(dynamic_set->table.bvh.slot_count) * sizeof *has_mask);
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t id = ids[kept_count] = ids[i], location = scheme->locations.items[id];
        ASSERT_INVARIANT(location < LOCATION_PENDING);
        const uint32_t slot = location % LOCATION_DYNAMIC, group = slot / GROUP_SLOT_COUNT;
        const bool is_dynamic = location >= LOCATION_DYNAMIC;
        if (is_dynamic && !has_mask[group]) {
            dynamic_masks[group] =
                vci_dynamic_set_select_slots(dynamic_set, group, state->visible_clusters);
            has_mask[group] = true;
        }
        kept_count += slot_mask_contains(is_dynamic ? dynamic_masks : static_slots.masks, slot);
    }
    clear_slot_set(static_slots);
    return filter_by_area(scheme, state, ids, kept_count);
}

void vci_bsp_classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                            uint32_t count, uint8_t *verdicts) {
    const bsp_query_state *state = pass->scratch;
    for (uint32_t i = 0; i < count; i++)
        verdicts[i] = (uint8_t)(state->is_frustum_only
                                    ? VC_FULLY_VISIBLE
                                    : vci_classify_bsp_cell(self, pass, get_leaf_flags, cells[i]));
}

// Returns true if `area_portal` is closed, and exactly one of its two areas is reachable.
static bool is_blocking_portal(const bsp_scheme *scheme, const bsp_query_state *state,
                               uint32_t area_portal) {
    const int32_t *areas = state->bsp->area_portals[area_portal].areas;
    const uint32_t door = scheme->area_portal_doors[area_portal];
    return door != VC_NONE && scheme->leaves.host->world->closed[door] &&
           !(get_area_mask(areas[0]) & state->reachable_areas) !=
               !(get_area_mask(areas[1]) & state->reachable_areas);
}

static void explain_frustum_only(const bsp_scheme *scheme, const bsp_query_state *state, char *text,
                                 size_t size) {
    if (state->invalid_occluder != VC_NONE) {
        vci_explain_invalid_occluder(state->invalid_occluder, text, size);
        return;
    }
    if (scheme->cluster_count == 0) vci_append_format(text, size, "the level has no PVS");
    else if (state->start_cluster_count > MAX_START_CLUSTER_COUNT)
        vci_append_format(text, size, "sight starts in too many clusters (more than %u)",
                          MAX_START_CLUSTER_COUNT);
    else vci_append_format(text, size, "sight starts in solid or in no leaf");
    vci_append_format(text, size, ", so only the frustum counts");
}

static void explain_unreachable_area(const bsp_scheme *scheme, const bsp_query_state *state,
                                     char *text, size_t size) {
    vci_append_format(text, size, "no open door leads to its area");
    uint32_t door_count = 0;
    for (uint32_t i = 0; i < state->bsp->area_portal_count; i++)
        if (is_blocking_portal(scheme, state, i))
            vci_append_format(text, size, "%s%s", door_count++ > 0 ? ", " : " (closed: ",
                              state->bsp->area_portals[i].door);
    if (door_count > 0) vci_append_format(text, size, ")");
}

void vci_bsp_explain_entity(const void *self, const vc_pass *pass, uint32_t id, char *text,
                            size_t size) {
    const bsp_scheme *scheme = self;
    const bsp_query_state *state = pass->scratch;
    if (state->is_frustum_only) {
        explain_frustum_only(scheme, state, text, size);
    } else if (!(scheme->area_masks.items[id] & state->reachable_areas)) {
        explain_unreachable_area(scheme, state, text, size);
    } else {
        vci_append_format(text, size, "it is in %s cluster of the PVS of cluster %u",
                          vci_bsp_filter_visible(self, pass, &id, 1) > 0 ? "a" : "no",
                          state->start_clusters[0]);
        if (state->start_cluster_count > 1)
            vci_append_format(text, size, " or of %u more where sight starts",
                              state->start_cluster_count - 1);
    }
}

void vci_bsp_draw_doors(const void *self, const vc_pass *, const vc_canvas *canvas) {
    const bsp_scheme *scheme = self;
    const vc_bsp *bsp = scheme->leaves.bsp;
    for (uint32_t i = 0; i < bsp->area_portal_count; i++) {
        const uint32_t door = scheme->area_portal_doors[i];
        if (door == VC_NONE) continue;
        const bool is_closed = scheme->leaves.host->world->closed[door];
        vci_draw_aabb(&bsp->area_portals[i].bounds,
                      is_closed ? VC_INK_PORTAL_CLOSED : VC_INK_PORTAL_PASSED, canvas);
    }
}
