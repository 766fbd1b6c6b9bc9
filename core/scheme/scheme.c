// The life cycle of a scheme, and the vc_host callbacks that its plugin is given.
#include "core/scheme/scheme.h"

#include "common/base/message.h"
#include "core/platform/library.h"
#include "core/stage/model_cache.h"
#include "core/stage/stage.h"

#include <string.h>

static const scheme_instance *get_scheme(const vc_host *host) {
    return (const scheme_instance *)host;
}

static void *host_resize(const vc_host *host, void *memory, size_t size) {
    return vci_reallocate(&get_scheme(host)->stage->allocator, memory, size);
}

PRINTF_FORMAT(3, 4)
static void host_log(const vc_host *host, vc_log_level level, const char *format, ...) {
    vc_error formatted;
    va_list arguments;
    va_start(arguments, format);
    (void)vci_set_error_v(&formatted, VC_OK, format, arguments);
    va_end(arguments);
    vci_log(&get_scheme(host)->stage->logger, level, "%s: %s", get_scheme(host)->plugin.name,
            formatted.message);
}

PRINTF_FORMAT(3, 4)
static vc_status host_fail(const vc_host *host, vc_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vci_set_error_v(get_scheme(host)->error, status, format, arguments);
    va_end(arguments);
    return status;
}

static const void *host_data(const vc_host *host, const char *kind) {
    // A scheme is notified only of changes to the types that it declares, so any other could be
    // freed while it is in use.
    if (plugin_reads_type(&get_scheme(host)->plugin, kind))
        return vc_stage_data(get_scheme(host)->stage, kind);
    host_log(host, VC_LOG_WARNING, "it asks for \"%s\", which is not in its `reads`", kind);
    return nullptr;
}

static uint32_t host_door(const vc_host *host, const char *name) {
    return name ? vci_name_table_find(&get_scheme(host)->stage->doors, name) : VC_NONE;
}

static const vc_value *host_member(const vc_value *object, const char *key) {
    for (uint32_t i = 0; object && object->type == VC_VALUE_OBJECT && i < object->count; i++)
        if (strcmp(object->items[i].key, key) == 0) return &object->items[i];
    return nullptr;
}

// Sets the mesh's model and transform. The model is nullptr if its triangles are stale.
static void init_mesh(const entity_table *table, uint32_t id, vc_shape *mesh) {
    const vc_model *model = entity_table_get_model(table, id);
    const vc_box *bounds = table->poses ? &table->poses[id].local : &table->boxes[id];
    mesh->model = vc_model_fits_bounds(model, bounds) ? model : nullptr;
    const vc_model_desc *desc = vc_model_describe(mesh->model);
    mesh->triangles = desc ? desc->triangles : nullptr;
    mesh->triangle_count = desc ? desc->triangle_count : 0;
    vci_entity_table_get_transform(table, id, mesh->transform);
}

static void host_shape(const vc_host *host, uint32_t id, vc_shape *shape) {
    const entity_table *table = &get_scheme(host)->stage->table;
    init_mesh(table, id, shape);
    if (table->flags[id] & VC_ENTITY_OCCLUDER &&
        vc_model_get_opaque_triangle_count(shape->model) < shape->triangle_count)
        shape->triangle_count = 0;
}

static void host_get_occluder_mesh(const vc_host *host, uint32_t id, vc_shape *mesh) {
    const entity_table *table = &get_scheme(host)->stage->table;
    init_mesh(table, id, mesh);
    const bool is_occluder = table->flags[id] & VC_ENTITY_OCCLUDER;
    mesh->triangle_count = is_occluder ? vc_model_get_opaque_triangle_count(mesh->model) : 0;
}

static uint32_t host_cull_ids(const vc_host *host, const vc_volume *volume, const uint32_t *ids,
                              uint32_t count, uint32_t *out) {
    return get_scheme(host)->store.kernels->cull_ids(volume, host->world->boxes, ids, count, out);
}

static uint32_t host_cull_blocks(const vc_host *host, const vc_volume *volume,
                                 const vc_block *blocks, const uint32_t *ids, const uint16_t *lanes,
                                 uint32_t block_count, uint32_t *out) {
    return get_scheme(host)->store.kernels->cull_blocks(volume, blocks, ids, lanes, block_count,
                                                        out);
}

static uint32_t host_cull_cell(const vc_host *host, const vc_volume *volume, uint32_t cell,
                               bool below, uint32_t *out) {
    const entity_store *store = &get_scheme(host)->store;
    if (!store_find_node(store, cell)) return 0;
    cell_traversal walk = {
        .nodes = store->nodes.items, .volume = volume, .skip_descendants = !below};
    return store->kernels->traverse(&walk, (cell_visit){cell, volume_test_mask(volume)}, out);
}

static bool host_content(const vc_host *host, uint32_t cell, vc_box *bounds) {
    return vci_store_get_content_bounds(&get_scheme(host)->store, cell, bounds);
}

vc_status vci_scheme_create(vc_stage *stage, const vc_plugin *plugin, void *library,
                            scheme_instance **created, vc_error *error) {
    scheme_instance *scheme = vci_allocate(&stage->allocator, 1, sizeof *scheme);
    if (!scheme) {
        vci_library_close(library);
        return vci_set_memory_error(error);
    }
    scheme->host = (vc_host){.size = sizeof(vc_host),
                             .simd = stage->simd,
                             .world = &stage->world,
                             .jobs = stage->jobs,
                             .resize = host_resize,
                             .log = host_log,
                             .fail = host_fail,
                             .data = host_data,
                             .door = host_door,
                             .member = host_member,
                             .shape = host_shape,
                             .cull_ids = host_cull_ids,
                             .cull_blocks = host_cull_blocks,
                             .cull_cell = host_cull_cell,
                             .content = host_content,
                             .find_model_cache = vci_model_find_cache,
                             .add_model_cache = vci_model_add_cache,
                             .get_occluder_mesh = host_get_occluder_mesh};
    memcpy(&scheme->plugin, plugin, plugin->size);
    // A plugin that can hide would be asked to classify entities that it no longer knows.
    scheme->allows_dynamic_list =
        plugin->flags & VC_PLUGIN_MAY_FLATTEN && !plugin_can_hide(&scheme->plugin);
    scheme->stage = stage;
    scheme->library = library;
    scheme->arena.allocator = stage->allocator;
    uint32_t count = 0;
    while (plugin->options && plugin->options[count].name) count++;
    scheme->settings = vci_arena_allocate(&scheme->arena, count, sizeof(vc_setting));
    if (!scheme->settings) {
        vci_scheme_destroy(scheme);
        return vci_set_memory_error(error);
    }
    for (uint32_t i = 0; i < count; i++) scheme->settings[i].number = plugin->options[i].fallback;
    *created = scheme;
    return VC_OK;
}

void vci_scheme_stop(scheme_instance *scheme) {
    if (scheme->self && scheme->plugin.destroy) scheme->plugin.destroy(scheme->self);
    vci_store_free(&scheme->store);
    scheme->self = nullptr;
    scheme->start_serial = 0;
}

void vci_scheme_destroy(scheme_instance *scheme) {
    vci_scheme_stop(scheme);
    vci_library_close(scheme->library);
    vci_arena_free(&scheme->arena);
    ARRAY_FREE(&scheme->stage->allocator, scheme->invalidated_ids);
    vci_free(&scheme->stage->allocator, scheme);
}

static vc_status start_scheme(scheme_instance *scheme, vc_error *error) {
    vc_stage *stage = scheme->stage;
    scheme->start_serial = ++stage->scheme_start_count;
    scheme->store = (entity_store){
        .table = &stage->table, .kernels = stage->kernels, .plugin = &scheme->plugin};
    if (scheme->plugin.create)
        RETURN_IF_ERROR(scheme->plugin.create(&scheme->host, scheme->settings, &scheme->self));
    scheme->store.self = scheme->self;
    return vci_store_update(&scheme->store, nullptr, 0, error);
}

static vc_status apply_changes(scheme_instance *scheme, vc_error *error) {
    const uint32_array *changed = &scheme->stage->table.changed;
    if (scheme->start_serial && scheme->has_new_data) {
        uint32_array *ids = &scheme->invalidated_ids;
        if (vci_scheme_update_data(scheme))
            return vci_store_update(&scheme->store, ids->items, ids->count, error);
        vci_scheme_stop(scheme);
    }
    if (!scheme->start_serial) return start_scheme(scheme, error);
    if (!changed->count && !scheme->stage->dynamic_move_count) return VC_OK;
    return vci_store_update(&scheme->store, changed->items, changed->count, error);
}

vc_status vci_scheme_commit(scheme_instance *scheme, vc_error *error) {
    vc_error cause;
    cause.message[0] = 0;
    scheme->error = &cause;
    vc_status status = apply_changes(scheme, &cause);
    scheme->has_new_data = false;
    scheme->error = nullptr;
    if (status == VC_OK) {
        scheme->scratch_size =
            scheme->plugin.scratch_size ? scheme->plugin.scratch_size(scheme->self) : 0;
        scheme->traits =
            scheme->plugin.get_traits ? scheme->plugin.get_traits(scheme->self, &scheme->host) : 0;
        return VC_OK;
    }
    vci_scheme_stop(scheme);
    return vci_set_error(error, status, "%s: %s", scheme->plugin.name,
                         cause.message[0] ? cause.message : vc_status_text(status));
}

bool vci_scheme_restart(scheme_instance *scheme) {
    scheme_instance previous = *scheme;
    scheme->self = nullptr;
    scheme->start_serial = 0;
    bool is_started = vci_scheme_commit(scheme, nullptr) == VC_OK;
    if (!is_started) {
        *scheme = previous;
        return false;
    }
    scheme->store.policy = make_policy_after_rebuild(&previous.store.policy);
    vci_scheme_stop(&previous);
    return true;
}
