// Setting and getting the level data of a Stage, which keeps a validated deep copy of each type.
#include "common/base/arguments.h"
#include "common/bsp/bsp_portal.h"
#include "core/stage/stage.h"

static vc_status validate_value_node(const vc_value *value, uint32_t depth, vc_error *error) {
    if (depth > VC_MAX_VALUE_DEPTH)
        return vci_set_error(error, VC_ERROR_LIMIT, "values are nested more than %d deep",
                             VC_MAX_VALUE_DEPTH);
    if ((unsigned)value->type > VC_VALUE_OBJECT)
        return vci_set_error(error, VC_ERROR_DATA, "type is %d, which is not a vc_value_type",
                             (int)value->type);
    if (value->type == VC_VALUE_TEXT && value->text == nullptr)
        return vci_set_error(error, VC_ERROR_DATA, "text is NULL, but type is VC_VALUE_TEXT");
    REQUIRE_DATA_ARRAY(error, value, items, count);
    return VC_OK;
}

// Validates `value`, a shallow copy, and turns it into a deep copy in `arena`.
static vc_status deep_copy_value(vc_value *value, uint32_t depth, memory_arena *arena,
                                 vc_error *error) {
    if (value->type != VC_VALUE_LIST && value->type != VC_VALUE_OBJECT) value->count = 0;
    RETURN_IF_ERROR(validate_value_node(value, depth, error));
    vc_value *items = vci_arena_copy(arena, value->items, value->count, sizeof *items);
    value->items = items;
    value->key = vci_arena_copy_string(arena, value->key);
    value->text = vci_arena_copy_string(arena, value->text);
    for (uint32_t i = 0; items != nullptr && i < value->count; i++) {
        if (value->type == VC_VALUE_OBJECT && items[i].key == nullptr)
            return vci_set_error(error, VC_ERROR_DATA, "items[%u].key is NULL in an object", i);
        RETURN_IF_ERROR(deep_copy_value(&items[i], depth + 1, arena, error));
    }
    return VC_OK;
}

// Gives each portal of the deep copy `data` whose plane is all zero the plane of its points.
static void derive_portal_planes(const vc_bsp_portals *data) {
    for (uint32_t i = 0; i < data->portal_count; i++) {
        const vc_bsp_portal portal = data->portals[i];
        get_portal_plane(data, &portal, ((vc_bsp_portal *)data->portals)[i].plane);
    }
}

// Validates `data` and copies it into `entry`. `type` is nullptr for a tree of values.
static vc_status copy_data(vc_stage *stage, const builtin_type *type, const void *data,
                           stage_data_entry *entry, vc_error *error) {
    void *copy = vci_arena_copy(&entry->arena, data, 1,
                                type != nullptr ? type->schema.size : sizeof(vc_value));
    entry->data = copy;
    if (copy == nullptr) return vci_set_memory_error(error);
    if (type == nullptr) return deep_copy_value(copy, 0, &entry->arena, error);
    RETURN_IF_ERROR(type->id == BUILTIN_BSP ? vci_validate_bsp(data, &stage->allocator, error)
                    : type->id == BUILTIN_BSP_PORTALS ? vci_validate_bsp_portals(data, error)
                                                      : vci_validate_occluders(data, error));
    vci_deep_copy_struct(&type->schema, copy, &entry->arena, &stage->doors);
    if (entry->arena.failed || (type->id == BUILTIN_BSP && !vci_signatures_reserve(stage, copy)))
        return vci_set_memory_error(error);
    if (type->id == BUILTIN_BSP_PORTALS) derive_portal_planes(copy);
    return VC_OK;
}

static stage_data_entry *find_entry(const vc_stage *stage, const char *type_name) {
    for (uint32_t i = 0; i < stage->data.count; i++)
        if (strcmp(stage->data.items[i].type_name, type_name) == 0) return &stage->data.items[i];
    return nullptr;
}

const void *vc_stage_data(const vc_stage *stage, const char *kind) {
    if (stage == nullptr || kind == nullptr) return nullptr;
    const stage_data_entry *entry = find_entry(stage, kind);
    return entry != nullptr ? entry->data : nullptr;
}

const char *vc_stage_data_kind(const vc_stage *stage, uint32_t index) {
    if (stage == nullptr) return nullptr;
    for (uint32_t i = 0; i < stage->data.count; i++)
        if (stage->data.items[i].data != nullptr && index-- == 0)
            return stage->data.items[i].type_name;
    return nullptr;
}

// A scheme that cannot update its data incrementally is stopped, before the old data is freed.
static void notify_readers(vc_stage *stage, const char *type_name) {
    for (uint32_t i = 0; i < stage->scheme_count; i++) {
        scheme_instance *scheme = stage->schemes[i];
        if (!plugin_reads_type(&scheme->plugin, type_name)) continue;
        scheme->has_new_data = true;
        if (scheme->plugin.retake == nullptr) vci_scheme_stop(scheme);
        stage->needs_full_commit = true;
    }
}

vc_status vci_commit_or_rollback_data(vc_stage *stage, stage_data_entry entry, vc_status status,
                                      vc_error *error) {
    if (entry.arena.failed || !ARRAY_RESERVE(&stage->allocator, stage->data, stage->data.count + 1))
        status = vci_set_memory_error(error);
    status = vci_commit_or_rollback_doors(stage, status, error);
    if (status != VC_OK) {
        vci_arena_free(&entry.arena);
        return status;
    }
    notify_readers(stage, entry.type_name);
    stage_data_entry *slot = find_entry(stage, entry.type_name);
    if (slot != nullptr) vci_arena_free(&slot->arena);
    else slot = &stage->data.items[stage->data.count++];
    *slot = entry;
    return VC_OK;
}

static vc_status set_unknown_type_error(const char *type_name, vc_error *error) {
    name_suggestion suggestion = {.unknown_name = type_name};
    for (size_t i = 0; i < countof(vci_builtin_types); i++)
        vci_add_name_candidate(&suggestion, vci_builtin_types[i].name);
    return vci_set_unknown_name_error(error, "level data type", &suggestion);
}

vc_status vc_stage_set_data(vc_stage *stage, const char *kind, const void *data, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, kind);
    if (kind[0] == 0) return vci_set_error(error, VC_ERROR_ARGUMENT, "kind is an empty string");
    const builtin_type *type = vci_find_builtin_type(kind);
    if (type == nullptr && has_builtin_prefix(kind)) return set_unknown_type_error(kind, error);
    if (type != nullptr && is_authored_type(type))
        return vci_set_authored_data(stage, type, data, error);
    stage_data_entry entry = {.arena.allocator = stage->allocator};
    entry.type_name = vci_arena_copy_string(&entry.arena, kind);
    const vc_status status = data != nullptr ? copy_data(stage, type, data, &entry, error) : VC_OK;
    RETURN_IF_ERROR(vci_commit_or_rollback_data(stage, entry, status, error));
    if (type != nullptr && type->id == BUILTIN_BSP) vci_signatures_set_tree(stage, entry.data);
    return VC_OK;
}
