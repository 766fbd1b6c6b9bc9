// Software occlusion culling. Each query draws the occluders into a small conservative depth buffer
// (frame.c), and tests Cells and entities against it (filter.c). The Cells are an octree's.
#include "plugins/occlusion/scheme.h"
#include "plugins/occlusion/tuning.h"

enum { OPTION_SHAPES, OPTION_BUDGET, OPTION_SEAMS, OPTION_WIDTH, OPTION_HEIGHT };

static const vc_option options[] = {
    [OPTION_SHAPES] = {"shapes", "1 tests entities by their triangles", 0, 0, 1, .is_whole = true},
    [OPTION_BUDGET] = {"budget", "the most clusters of triangles drawn", DEFAULT_BUDGET, 0, 65536,
                       .is_whole = true},
    [OPTION_SEAMS] = {"seams", "the most of them joined exactly", 2048, 0, 65536, .is_whole = true},
    [OPTION_WIDTH] = {"width", "of the depth buffer; 0 chooses", 0, 0, 512, .is_whole = true},
    [OPTION_HEIGHT] = {"height", "likewise; rounded up to a multiple of 16", 0, 0, 512,
                       .is_whole = true},
    {}};

static const char *const data_types[] = {VC_DATA_OCCLUDERS, VC_DATA_BSP, VC_DATA_BSP_PORTALS,
                                         nullptr};

static occluder_instance make_level_instance(const level_solid *solid) {
    const cluster_mesh *mesh = solid->clusters;
    if (mesh == nullptr) return (occluder_instance){};
    return (occluder_instance){
        .mesh = mesh,
        .entity = VC_NONE,
        .layers = UINT32_MAX,
        .root = mesh->root.child,
        .cluster_count = mesh->cluster_count,
        .triangle_count = mesh->triangle_count,
        .vertex_error = {solid->vertex_error, solid->vertex_error, solid->vertex_error},
        .thickness = solid->thickness};
}

static vc_status create_scheme(const vc_host *host, const vc_setting *settings, void **self) {
    if (host->size < offsetof(vc_host, add_model_cache) + sizeof host->add_model_cache)
        return host->fail(host, VC_ERROR_STATE, "it needs a newer viscell");
    const vc_allocator allocator = vci_make_host_allocator(host);
    occlusion *scheme = *self = vci_allocate(&allocator, 1, sizeof *scheme);
    if (scheme == nullptr) return VC_ERROR_MEMORY;
    const vc_status status = vci_orthant_tree_init(&scheme->cells, host, 7, CELL_ENTITY_COUNT,
                                                   ORTHANT_DEFAULT_MAX_DEPTH);
    scheme->kernels = SIMD_SELECT(host->simd, vci_occlusion_kernels);
    scheme->occluders = (occluder_set){host, &scheme->cells.allocator, &scheme->solid};
    scheme->tests_triangles = settings[OPTION_SHAPES].number != 0;
    scheme->budget = (uint32_t)settings[OPTION_BUDGET].number;
    scheme->seam_budget = (uint32_t)settings[OPTION_SEAMS].number;
    scheme->requested_width = (uint32_t)settings[OPTION_WIDTH].number;
    scheme->requested_height =
        ((uint32_t)settings[OPTION_HEIGHT].number + VC_LANES - 1) / VC_LANES * VC_LANES;
    if (status != VC_OK) return status;
    if (!vci_init_solid(&scheme->solid, &allocator, host->data(host, VC_DATA_OCCLUDERS),
                        host->data(host, VC_DATA_BSP), host->data(host, VC_DATA_BSP_PORTALS)))
        return VC_ERROR_MEMORY;
    if (scheme->tests_triangles && !vci_init_surface_ids(scheme)) return VC_ERROR_MEMORY;
    scheme->level_instance = make_level_instance(&scheme->solid);
    return VC_OK;
}

static void destroy_scheme(void *self) {
    occlusion *scheme = self;
    const vc_allocator allocator = scheme->cells.allocator;
    ARRAY_FREE(&allocator, scheme->static_shapes);
    vci_free(&allocator, scheme->surface_ids);
    vci_occluders_free(&scheme->occluders);
    vci_free_solid(&scheme->solid, &allocator);
    vci_orthant_tree_free(&scheme->cells);
    vci_free(&allocator, scheme);
}

static vc_status assign_cells(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    occlusion *scheme = self;
    if (!vci_occluders_update(&scheme->occluders, ids, count) ||
        (scheme->tests_triangles && !vci_update_static_shapes(scheme, ids, count)))
        return VC_ERROR_MEMORY;
    return vci_orthant_tree_assign_cells(self, ids, count, cells);
}

static void remove_entities(void *self, const uint32_t *ids, uint32_t count) {
    occlusion *scheme = self;
    vci_occluders_remove(&scheme->occluders, ids, count);
}

static vc_status commit_edits(void *self) {
    occlusion *scheme = self;
    if (!vci_occluders_commit(&scheme->occluders)) return VC_ERROR_MEMORY;
    vci_configure_frame(scheme);
    return VC_OK;
}

static size_t get_scratch_size(const void *self) { return vci_get_frame_size(self); }

static bool requires_projection(const void *) { return true; }

static void begin_query(const void *, const vc_pass *pass) {
    frame *f = pass->scratch;
    f->is_rendered = false;
}

// A map's sky is solid in its BSP tree, so the tree must not block a directional light.
static uint32_t get_traits(const void *, const vc_host *host) {
    if (host->data(host, VC_DATA_BSP)) return VC_TRAIT_EXPENSIVE_QUERIES;
    return VC_TRAIT_EXPENSIVE_QUERIES | VC_TRAIT_BLOCKS_DIRECTIONAL_LIGHT |
           (host->data(host, VC_DATA_OCCLUDERS) ? 0 : VC_TRAIT_ENTITY_OCCLUDERS_ONLY);
}

VC_PLUGIN(occlusion) = {
    VC_PLUGIN_HEAD,
    .name = "occlusion",
    .summary = "hides what is behind occluders, which may move; needs no baking",
    .flags = VC_PLUGIN_READS_SHAPES,
    .options = options,
    .reads = data_types,
    .create = create_scheme,
    .destroy = destroy_scheme,
    .place = assign_cells,
    .remove = remove_entities,
    .divide = vci_orthant_tree_rebuild_subtree,
    .commit = commit_edits,
    .cell_limit = vci_orthant_tree_get_cell_id_limit,
    .cell = vci_orthant_tree_get_cell_info,
    .accepts = vci_orthant_tree_accepts_entity,
    .scratch_size = get_scratch_size,
    .needs_screen = requires_projection,
    .begin = begin_query,
    .verdicts = vci_classify_cells,
    .narrow = vci_filter_entities,
    .explain = vci_explain_occlusion,
    .draw = vci_draw_occluders,
    .get_traits = get_traits,
    .get_depth_buffer = vci_export_depth_buffer,
};
