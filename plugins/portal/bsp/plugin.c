// The descriptor of `portal` on a BSP tree, and the callbacks that create the scheme and add, move
// and remove entities.
#include "plugins/portal/bsp/plugin.h"

#include "common/base/invariant.h"
#include "common/base/message.h"
#include "common/bsp/baked_occluders.h"
#include "common/bsp/traversal.h"
#include "plugins/portal/bsp/scheme.h"

// The Stage validates each data type alone, so it cannot check the portals against the tree.
static vc_status validate_portal_leaves(const vc_host *host, const vc_bsp *bsp,
                                        const vc_bsp_portals *portals) {
    for (uint32_t i = 0; i < portals->portal_count; i++)
        for (int side = 0; side < 2; side++)
            if (portals->portals[i].leaves[side] >= bsp->leaf_count)
                return host->fail(host, VC_ERROR_DATA,
                                  "portals[%u].leaves[%d] is %u, but the tree's leaf_count is %u",
                                  i, side, portals->portals[i].leaves[side], bsp->leaf_count);
    return VC_OK;
}

static void compute_space_bounds(portal_bsp_scheme *scheme) {
    const bsp_cell_tree *tree = &scheme->leaves.cell_tree;
    vc_box *bounds = scheme->space_bounds;
    for (uint32_t space = 0; space < scheme->zones.space_count; space++)
        bounds[space] = aabb_make_empty();
    for (uint32_t leaf = 0; leaf < scheme->leaves.bsp->leaf_count; leaf++) {
        const uint32_t zone = scheme->zones.zone_by_leaf[leaf];
        if (zone == VC_NONE) continue;
        bounds[leaf] = tree->cells[tree->cell_by_leaf[leaf]].bounds;
        aabb_expand(&bounds[zone], &bounds[leaf]);
    }
}

static void find_space_clusters(portal_bsp_scheme *scheme) {
    const vc_bsp *bsp = scheme->leaves.bsp;
    bool has_transparent_solid = false;
    for (uint32_t leaf = 0; leaf < bsp->leaf_count; leaf++) {
        const int32_t cluster = scheme->space_clusters[leaf] = bsp->leaves[leaf].cluster;
        if (cluster >= 0) scheme->space_clusters[scheme->zones.zone_by_leaf[leaf]] = cluster;
        else has_transparent_solid |= !is_opaque_leaf(&bsp->leaves[leaf]);
    }
    const bool has_passages = has_transparent_solid && bsp->leaf_count > bsp->node_count + 1;
    scheme->passage_cluster =
        has_passages && bsp->pvs != nullptr ? bsp->leaves[bsp->leaf_count - 1].cluster : -1;
}

static vc_status create_scheme(const vc_host *host, const vc_setting *leaf_budget, void **self) {
    const vc_bsp_portals *portals = host->data(host, VC_DATA_BSP_PORTALS);
    ASSERT_INVARIANT(portals != nullptr && host->data(host, VC_DATA_BSP) != nullptr);
    RETURN_IF_ERROR(vci_create_leaf_index(host, sizeof(portal_bsp_scheme), self));
    portal_bsp_scheme *scheme = *self;
    const vc_bsp *bsp = scheme->leaves.bsp;
    memory_arena *arena = &scheme->leaves.arena;
    RETURN_IF_ERROR(validate_portal_leaves(host, bsp, portals));
    scheme->portals = portals;
    scheme->kernels = SIMD_SELECT(host->simd, vci_bsp_flood_kernels);
    if (!vci_build_door_index(&scheme->door_panels, &scheme->leaves) ||
        !vci_build_zones(&scheme->zones, bsp, portals, arena))
        return VC_ERROR_MEMORY;

    const uint32_t space_count = scheme->zones.space_count;
    scheme->stage_doors = vci_arena_allocate(arena, portals->door_count, sizeof(uint32_t));
    scheme->space_bounds = vci_arena_allocate(arena, space_count, sizeof(vc_box));
    scheme->space_clusters = vci_arena_allocate(arena, space_count, sizeof(int32_t));
    scheme->overlap_index_by_zone = vci_arena_allocate(arena, space_count, sizeof(uint32_t));
    if (arena->failed) return VC_ERROR_MEMORY;
    for (uint32_t i = 0; i < portals->door_count; i++)
        scheme->stage_doors[i] = host->door(host, portals->doors[i]);
    compute_space_bounds(scheme);
    find_space_clusters(scheme);
    RETURN_IF_ERROR(vci_build_exit_table(scheme));

    scheme->leaf_budget = (uint32_t)leaf_budget->number;
    if (scheme->leaf_budget == 0) scheme->leaf_budget = vci_get_default_leaf_budget(bsp);
    if (space_count == bsp->leaf_count) scheme->leaf_budget = UINT32_MAX; // There are no zones.
    // An entity has an entry for each of its leaves, and for at most as many zones.
    const size_t expected_entry_count = 2 * (size_t)bsp->leaf_entity_count;
    if (!vci_buckets_init(&scheme->buckets, &arena->allocator, space_count + 1,
                          expected_entry_count))
        return VC_ERROR_MEMORY;
    vci_portal_bsp_update_scratch_layout(scheme);
    return VC_OK;
}

static void destroy_scheme(void *self) {
    portal_bsp_scheme *scheme = self;
    vci_buckets_free(&scheme->buckets);
    vci_destroy_leaf_index(&scheme->leaves);
}

// Inserts entity `id` in the buckets of the leaves that vci_locate_entity found, and of their
// zones. It overwrites the leaves' overlaps with the zones'. Returns false if allocation fails.
static bool insert_located_entity(portal_bsp_scheme *scheme, uint32_t id) {
    const leaf_index *leaves = &scheme->leaves;
    bucket_table *buckets = &scheme->buckets;
    if (leaves->is_everywhere)
        return vci_buckets_insert(buckets, scheme->zones.space_count, id,
                                  &leaves->host->world->boxes[id]);
    leaf_overlap *overlaps = leaves->overlaps;
    uint32_t zone_count = 0;
    for (uint32_t i = 0; i < leaves->overlap_count; i++) {
        const leaf_overlap overlap = overlaps[i];
        if (!vci_buckets_insert(buckets, overlap.leaf, id, &overlap.bounds)) return false;
        zone_count = add_leaf_overlap(overlaps, zone_count, scheme->overlap_index_by_zone,
                                      scheme->zones.zone_by_leaf[overlap.leaf], &overlap.bounds);
    }
    for (uint32_t i = 0; i < zone_count; i++)
        if (!vci_buckets_insert(buckets, overlaps[i].leaf, id, &overlaps[i].bounds)) return false;
    return true;
}

static vc_status assign_cells(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    portal_bsp_scheme *scheme = self;
    leaf_index *leaves = &scheme->leaves;
    if (!vci_reserve_entity_cells(leaves) ||
        !vci_buckets_reserve_ids(&scheme->buckets, leaves->host->world->id_limit))
        return VC_ERROR_MEMORY;
    vci_mark_baked_occluders_dirty(leaves, ids, count);
    for (uint32_t i = 0; i < count; i++) {
        vci_buckets_remove(&scheme->buckets, ids[i]);
        cells[i] = vci_locate_entity(leaves, ids, count, i);
        if (!insert_located_entity(scheme, ids[i])) return VC_ERROR_MEMORY;
    }
    return VC_OK;
}

static void remove_entities(void *self, const uint32_t *ids, uint32_t count) {
    portal_bsp_scheme *scheme = self;
    vci_mark_baked_occluders_dirty(&scheme->leaves, ids, count);
    for (uint32_t i = 0; i < count; i++) vci_buckets_remove(&scheme->buckets, ids[i]);
}

static vc_status commit_edits(void *self) {
    portal_bsp_scheme *scheme = self;
    vci_update_baked_occluders(&scheme->leaves);
    vci_portal_bsp_update_scratch_layout(scheme);
    return vci_buckets_compact(&scheme->buckets) ? VC_OK : VC_ERROR_MEMORY;
}

static size_t get_scratch_size(const void *self) {
    return ((const portal_bsp_scheme *)self)->layout.size;
}

static bool requires_projection(const void *) { return true; }

const vc_plugin vci_portal_bsp_plugin = {
    VC_PLUGIN_HEAD,
    .name = "portal",
    .summary = "The leaves of a BSP tree, with the view narrowed at each portal",
    .reads = (const char *const[]){VC_DATA_BSP, VC_DATA_BSP_PORTALS, nullptr},
    .create = create_scheme,
    .destroy = destroy_scheme,
    .place = assign_cells,
    .remove = remove_entities,
    .commit = commit_edits,
    .cell_limit = vci_get_bsp_cell_limit,
    .cell = vci_get_bsp_cell_info,
    .accepts = vci_bsp_cell_accepts,
    .scratch_size = get_scratch_size,
    .needs_screen = requires_projection,
    .begin = vci_portal_bsp_begin_query,
    .verdicts = vci_portal_bsp_classify_cells,
    .gather = vci_portal_bsp_collect_visible,
    .narrow = vci_portal_bsp_filter_visible,
    .explain = vci_portal_bsp_explain_entity,
    .draw = vci_portal_bsp_draw_portals,
};
