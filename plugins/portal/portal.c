// The `portal` plugin, which has two halves under one name: a scheme on authored rooms (rooms/),
// and one on the leaves of a BSP tree (bsp/). It selects one from the Stage's data when it is
// created, and forwards each callback to it.
#include "plugins/portal/bsp/plugin.h"
#include "plugins/portal/rooms/plugin.h"

// The indices of `options`, and of the settings that `create` receives.
typedef enum portal_option { OPTION_USE, OPTION_VIEWS, OPTION_BUDGET } portal_option;
// The values of the option `use`, in the order of its choices.
typedef enum portal_data_source { USE_AUTO, USE_ROOMS, USE_TREE } portal_data_source;

typedef struct portal_forwarder {
    const vc_host *host;
    portal_data_source requested_source;
    const vc_plugin *plugin; // The selected half,
    void *scheme;            // and its state.
} portal_forwarder;

// Authored rooms take precedence over a tree: they are fewer, and have names for streaming and for
// explanations. The rooms half also handles a Stage that has neither.
static const vc_plugin *select_plugin(const vc_host *host, portal_data_source source) {
    const vc_rooms *rooms = host->data(host, VC_DATA_ROOMS);
    if (source == USE_ROOMS || (source == USE_AUTO && rooms != nullptr && rooms->room_count > 0))
        return &vci_portal_rooms_plugin;
    const bool has_tree = host->data(host, VC_DATA_BSP) && host->data(host, VC_DATA_BSP_PORTALS);
    return has_tree ? &vci_portal_bsp_plugin : &vci_portal_rooms_plugin;
}

static bool uses_bsp(const portal_forwarder *forwarder) {
    return forwarder->plugin == &vci_portal_bsp_plugin;
}

static vc_status create_scheme(const vc_host *host, const vc_setting *settings, void **self) {
    const portal_data_source source = (portal_data_source)settings[OPTION_USE].number;
    portal_forwarder *forwarder = *self = host->resize(host, nullptr, sizeof *forwarder);
    if (forwarder == nullptr) return VC_ERROR_MEMORY;
    *forwarder = (portal_forwarder){host, source, select_plugin(host, source), nullptr};
    // Each half takes one setting.
    const vc_setting *setting = &settings[uses_bsp(forwarder) ? OPTION_BUDGET : OPTION_VIEWS];
    return forwarder->plugin->create(host, setting, &forwarder->scheme);
}

static void destroy_scheme(void *self) {
    portal_forwarder *forwarder = self;
    if (forwarder->scheme != nullptr) forwarder->plugin->destroy(forwarder->scheme);
    forwarder->host->resize(forwarder->host, forwarder, 0);
}

static const vc_plugin *get_plugin(const portal_forwarder *forwarder) { return forwarder->plugin; }
static void *get_scheme(const portal_forwarder *forwarder) { return forwarder->scheme; }

static vc_status assign_cells(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    return get_plugin(self)->place(get_scheme(self), ids, count, cells);
}

static void remove_entities(void *self, const uint32_t *ids, uint32_t count) {
    get_plugin(self)->remove(get_scheme(self), ids, count);
}

// Returning false makes the core create the scheme again, as it must if the selection has changed.
static bool update_data(void *self, const vc_change *change) {
    const portal_forwarder *forwarder = self;
    const vc_plugin *plugin = forwarder->plugin;
    return select_plugin(forwarder->host, forwarder->requested_source) == plugin &&
           plugin->retake != nullptr && plugin->retake(forwarder->scheme, change);
}

static vc_status commit_edits(void *self) {
    const vc_plugin *plugin = get_plugin(self);
    return plugin->commit != nullptr ? plugin->commit(get_scheme(self)) : VC_OK;
}

static uint32_t get_cell_limit(const void *self) {
    return get_plugin(self)->cell_limit(get_scheme(self));
}

static bool get_cell_info(const void *self, uint32_t cell, vc_cell *info) {
    return get_plugin(self)->cell(get_scheme(self), cell, info);
}

static bool cell_accepts(const void *self, uint32_t cell, uint32_t id) {
    return get_plugin(self)->accepts(get_scheme(self), cell, id);
}

static size_t get_scratch_size(const void *self) {
    return get_plugin(self)->scratch_size(get_scheme(self));
}

static bool requires_projection(const void *self) {
    const vc_plugin *plugin = get_plugin(self);
    return plugin->needs_screen != nullptr && plugin->needs_screen(get_scheme(self));
}

static void begin_query(const void *self, const vc_pass *pass) {
    get_plugin(self)->begin(get_scheme(self), pass);
}

static void classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                           uint32_t count, uint8_t *verdicts) {
    get_plugin(self)->verdicts(get_scheme(self), pass, cells, count, verdicts);
}

static uint32_t collect_visible(const void *self, const vc_pass *pass, uint32_t *out) {
    return get_plugin(self)->gather(get_scheme(self), pass, out);
}

static uint32_t filter_visible(const void *self, const vc_pass *pass, uint32_t *ids,
                               uint32_t count) {
    return get_plugin(self)->narrow(get_scheme(self), pass, ids, count);
}

static void explain_entity(const void *self, const vc_pass *pass, uint32_t id, char *text,
                           size_t size) {
    get_plugin(self)->explain(get_scheme(self), pass, id, text, size);
}

static void draw_portals(const void *self, const vc_pass *pass, const vc_canvas *canvas) {
    get_plugin(self)->draw(get_scheme(self), pass, canvas);
}

// A map's sky is solid in its BSP tree, so the tree must not block a directional light.
static uint32_t get_traits(const void *self, const vc_host *host) {
    if (uses_bsp(self)) return 0;
    return VC_TRAIT_BLOCKS_DIRECTIONAL_LIGHT |
           (host->data(host, VC_DATA_ROOMS) ? 0 : VC_TRAIT_ENTITY_OCCLUDERS_ONLY);
}

static const vc_option options[] = {
    [OPTION_USE] = {"use", "which data to use when the level has both authored rooms and a tree",
                    .choices = "auto|rooms|tree"},
    [OPTION_VIEWS] = {"views", "a room seen through more portals than this is seen whole", 128, 1,
                      65536, .is_whole = true},
    [OPTION_BUDGET] = {"budget",
                       "leaves of a tree that a query visits before it uses zones; 0 is automatic",
                       0, 0, 1e9, .is_whole = true},
    {}};

static const char *const data_types[] = {VC_DATA_ROOMS, VC_DATA_BSP, VC_DATA_BSP_PORTALS, nullptr};

VC_PLUGIN(portal) = {
    VC_PLUGIN_HEAD,
    .name = "portal",
    .summary = "rooms and portals, with the view narrowed at each portal",
    .options = options,
    .reads = data_types,
    .create = create_scheme,
    .destroy = destroy_scheme,
    .place = assign_cells,
    .remove = remove_entities,
    .retake = update_data,
    .commit = commit_edits,
    .cell_limit = get_cell_limit,
    .cell = get_cell_info,
    .accepts = cell_accepts,
    .scratch_size = get_scratch_size,
    .needs_screen = requires_projection,
    .begin = begin_query,
    .verdicts = classify_cells,
    .gather = collect_visible,
    .narrow = filter_visible,
    .explain = explain_entity,
    .draw = draw_portals,
    .get_traits = get_traits,
};
