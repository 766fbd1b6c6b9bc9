// Adds, removes, clones and describes entities, and sets their properties. pose.c moves them.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "core/stage/light_camera.h"
#include "core/stage/pose.h"
#include "core/stage/stage.h"

#include <string.h>

static vc_kind infer_kind(const vc_entity_desc *desc) {
    return desc->light ? VC_KIND_LIGHT : desc->lens ? VC_KIND_CAMERA : VC_KIND_MODEL;
}

static vc_status validate_flags(uint32_t flags, vc_error *error) {
    if (!(flags & ~ENTITY_PUBLIC_FLAGS)) return VC_OK;
    return vci_set_error(error, VC_ERROR_ARGUMENT,
                         "flags is 0x%x, which has a bit that is not a VC_ENTITY_ flag", flags);
}

vc_status vci_validate_entity_desc(const vc_entity_desc *desc, vc_error *error) {
    if (!!desc->model + !!desc->light + !!desc->lens > 1)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "more than one of model, light and lens is set");
    if (desc->kind && desc->kind != infer_kind(desc))
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "kind is %d, but the light and lens fields imply %d", (int)desc->kind,
                             (int)infer_kind(desc));
    if (desc->light) RETURN_IF_ERROR(vci_validate_light(desc->light, error));
    if (desc->lens) RETURN_IF_ERROR(vci_validate_lens(desc->lens, error));
    if (desc->transform) RETURN_IF_ERROR(vci_validate_transform(desc->transform, error));
    if (!aabb_is_valid(&desc->bounds)) return vci_validate_aabb(&desc->bounds, error);
    return validate_flags(desc->flags, error);
}

static uint32_t get_required_columns(const vc_entity_desc *desc) {
    return (desc->transform ? ENTITY_COLUMN_POSES : 0) |
           (desc->layers > 1 ? ENTITY_COLUMN_LAYERS : 0) |
           (desc->user ? ENTITY_COLUMN_USER_DATA : 0) |
           (desc->flags & ENTITY_EXTENDED_FLAGS ? ENTITY_COLUMN_PUBLIC_FLAGS : 0) |
           (desc->model || desc->light || desc->lens ? ENTITY_COLUMN_COMPONENTS : 0);
}

static void set_layers(entity_table *table, uint32_t id, uint32_t layers) {
    if (!layers) layers = 1;
    if (table->layers) table->layers[id] = layers;
    table->common_layers &= layers;
}

static void insert_entity(entity_table *table, const vc_entity_desc *desc, vc_entity entity) {
    void *component = desc->light || desc->lens
                          ? table->spare_components.items[--table->spare_components.count]
                          : nullptr;
    uint32_t id = entity.id;
    vc_box bounds = desc->bounds;
    vci_entity_table_insert(table, entity);
    entity_table_set_public_flags(table, id, desc->flags);
    set_layers(table, id, desc->layers);
    if (desc->user) table->user_data[id] = desc->user;
    if (desc->light) {
        table->flags[id] |= ENTITY_FLAG_LIGHT;
        table->light_count++;
        table->components[id].light = memcpy(component, desc->light, sizeof *desc->light);
        bounds = vci_compute_light_bounds(desc->light, nullptr);
    } else if (desc->lens) {
        table->flags[id] |= ENTITY_FLAG_CAMERA;
        table->components[id].lens = memcpy(component, desc->lens, sizeof *desc->lens);
    } else if (desc->model) {
        table->components[id].model = vc_model_retain(desc->model);
        if (aabb_contains(&(vc_box){}, &bounds)) bounds = vc_model_describe(desc->model)->bounds;
    }
    vci_set_entity_pose(table, id, desc->transform, &bounds);
}

// `chosen_handle` is nullptr, or else the handle for the only entity.
static vc_status add_entities(vc_stage *stage, const vc_entity_desc *descs, uint32_t count,
                              const vc_entity *chosen_handle, vc_entity *entities,
                              vc_error *error) {
    entity_table *table = &stage->table;
    if (chosen_handle &&
        (chosen_handle->generation % 2 == 0 || entity_table_is_live(table, chosen_handle->id)))
        return vci_set_error(error, VC_ERROR_HANDLE, "entity %u: the handle is not free",
                             chosen_handle->id);
    uint32_t columns = 0, component_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        vc_status status = vci_validate_entity_desc(&descs[i], error);
        if (status != VC_OK)
            return count > 1 ? vci_add_error_context(error, status, "entity %u of the batch", i)
                             : status;
        columns |= get_required_columns(&descs[i]);
        component_count += infer_kind(&descs[i]) != VC_KIND_MODEL;
    }
    size_t id_limit = chosen_handle ? (size_t)chosen_handle->id + 1 : (size_t)table->count + count;
    RETURN_IF_ERROR(vci_entity_table_reserve(table, columns, id_limit, count, error));
    if (component_count)
        RETURN_IF_ERROR(vci_entity_table_reserve_components(table, component_count, error));
    for (uint32_t i = 0; i < count; i++) {
        vc_entity entity = chosen_handle ? *chosen_handle : vci_entity_table_peek_handle(table);
        insert_entity(table, &descs[i], entity);
        if (entity.id < stage->signatures.indices.count)
            vci_signatures_check_entity(stage, entity.id);
        if (entities) entities[i] = entity;
    }
    return VC_OK;
}

vc_status vc_entity_add_many(vc_stage *stage, const vc_entity_desc *descs, uint32_t count,
                             vc_entity *entities, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    REQUIRE_ARRAY(error, descs, count);
    return add_entities(stage, descs, count, nullptr, entities, error);
}

vc_status vc_entity_add(vc_stage *stage, const vc_entity_desc *desc, vc_entity *entity,
                        vc_error *error) {
    REQUIRE_NON_NULL(error, stage, desc);
    return add_entities(stage, desc, 1, nullptr, entity, error);
}

vc_status vci_add_entity_with_handle(vc_stage *stage, const vc_entity_desc *desc, vc_entity entity,
                                     vc_error *error) {
    return add_entities(stage, desc, 1, &entity, nullptr, error);
}

// Validates the handle, and reserves `columns` and the capacity for one change.
static vc_status begin_edit(vc_stage *stage, vc_entity entity, uint32_t columns, vc_error *error) {
    RETURN_IF_ERROR(vci_validate_entity_handle(&stage->table, entity, error));
    return vci_entity_table_reserve(&stage->table, columns, 0, 1, error);
}

vc_status vc_entity_remove(vc_stage *stage, vc_entity entity, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    RETURN_IF_ERROR(begin_edit(stage, entity, 0, error));
    for (stage_listener *listener = stage->listeners; listener; listener = listener->next)
        if (listener->removed) listener->removed(listener, entity.id);
    vci_entity_table_remove(&stage->table, entity.id);
    return VC_OK;
}

vc_status vc_entity_describe(const vc_stage *stage, vc_entity entity, vc_entity_info *info,
                             vc_error *error) {
    REQUIRE_NON_NULL(error, stage, info);
    const entity_table *table = &stage->table;
    uint32_t id = entity.id;
    RETURN_IF_ERROR(vci_validate_entity_handle(table, entity, error));
    *info = (vc_entity_info){.kind = entity_table_get_kind(table, id),
                             .bounds = table->poses ? table->poses[id].local : table->boxes[id],
                             .world_bounds = table->boxes[id],
                             .layers = entity_table_get_layers(table, id),
                             .flags = entity_table_get_public_flags(table, id),
                             .user = vc_stage_user(stage, id),
                             .model = entity_table_get_model(table, id),
                             .original = table->flags[id] & VC_ENTITY_ORIGINAL};
    vci_entity_table_get_transform(table, id, info->transform);
    if (info->kind == VC_KIND_LIGHT) info->light = *table->components[id].light;
    if (info->kind == VC_KIND_CAMERA) info->lens = *table->components[id].lens;
    return VC_OK;
}

static vc_status clone_entity(const vc_stage *stage, vc_entity entity, vc_stage *to,
                              const vc_entity *chosen_handle, vc_entity *copy, vc_error *error) {
    vc_entity_info info;
    RETURN_IF_ERROR(vc_entity_describe(stage, entity, &info, error));
    bool has_transform = vci_entity_table_get_transform(&stage->table, entity.id, info.transform);
    vc_entity_desc desc = {.bounds = info.bounds,
                           .transform = has_transform ? info.transform : nullptr,
                           .layers = info.layers,
                           .flags = info.flags,
                           .user = info.user,
                           .model = info.model,
                           .light = info.kind == VC_KIND_LIGHT ? &info.light : nullptr,
                           .lens = info.kind == VC_KIND_CAMERA ? &info.lens : nullptr};
    return add_entities(to, &desc, 1, chosen_handle, copy, error);
}

vc_status vc_entity_clone(const vc_stage *stage, vc_entity entity, vc_stage *to, vc_entity *copy,
                          vc_error *error) {
    REQUIRE_NON_NULL(error, stage, to);
    return clone_entity(stage, entity, to, nullptr, copy, error);
}

vc_status vci_clone_entity_with_handle(const vc_stage *stage, vc_entity entity, vc_stage *to,
                                       vc_entity copy, vc_error *error) {
    return clone_entity(stage, entity, to, &copy, nullptr, error);
}

vc_status vc_entity_transfer(vc_stage *stage, vc_entity entity, vc_stage *to, vc_entity *moved,
                             vc_error *error) {
    REQUIRE_NON_NULL(error, stage, to);
    if (to == stage)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "entity %u is on that Stage already",
                             entity.id);
    RETURN_IF_ERROR(begin_edit(stage, entity, 0, error)); // After this, the removal cannot fail.
    RETURN_IF_ERROR(vc_entity_clone(stage, entity, to, moved, error));
    return vc_entity_remove(stage, entity, error);
}

vc_status vc_entity_set_flags(vc_stage *stage, vc_entity entity, uint32_t flags, bool on,
                              vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    RETURN_IF_ERROR(validate_flags(flags, error));
    const uint32_t columns = on && flags & ENTITY_EXTENDED_FLAGS ? ENTITY_COLUMN_PUBLIC_FLAGS : 0;
    RETURN_IF_ERROR(begin_edit(stage, entity, columns, error));
    const uint32_t old_flags = entity_table_get_public_flags(&stage->table, entity.id);
    const uint32_t new_flags = on ? old_flags | flags : old_flags & ~flags;
    if (new_flags == old_flags) return VC_OK;
    entity_table_set_public_flags(&stage->table, entity.id, new_flags);
    entity_table_mark_changed(&stage->table, entity.id, 0);
    return VC_OK;
}

vc_status vc_entity_show(vc_stage *stage, vc_entity entity, bool shown, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    return vc_entity_set_flags(stage, entity, VC_ENTITY_HIDDEN, !shown, error);
}

vc_status vc_entity_set_layers(vc_stage *stage, vc_entity entity, uint32_t layers,
                               vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    RETURN_IF_ERROR(begin_edit(stage, entity, layers > 1 ? ENTITY_COLUMN_LAYERS : 0, error));
    set_layers(&stage->table, entity.id, layers);
    entity_table_mark_changed(&stage->table, entity.id, 0);
    return VC_OK;
}

vc_status vc_entity_set_user(vc_stage *stage, vc_entity entity, uint64_t user, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    RETURN_IF_ERROR(begin_edit(stage, entity, ENTITY_COLUMN_USER_DATA, error));
    stage->table.user_data[entity.id] = user;
    return VC_OK;
}

static vc_status begin_component_edit(vc_stage *stage, vc_entity entity, vc_kind kind,
                                      const char *kind_name, vc_error *error) {
    RETURN_IF_ERROR(begin_edit(stage, entity, ENTITY_COLUMN_COMPONENTS, error));
    if (entity_table_get_kind(&stage->table, entity.id) == kind) return VC_OK;
    return vci_set_error(error, VC_ERROR_ARGUMENT, "entity %u is not a %s", entity.id, kind_name);
}

static void replace_local_bounds(entity_table *table, uint32_t id, const vc_box *bounds) {
    vci_set_entity_pose(table, id, nullptr, bounds);
    entity_table_mark_changed(table, id, VC_ENTITY_ORIGINAL);
}

vc_status vc_entity_set_model(vc_stage *stage, vc_entity entity, vc_model *model, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    RETURN_IF_ERROR(begin_component_edit(stage, entity, VC_KIND_MODEL, "model", error));
    vc_model *old_model = stage->table.components[entity.id].model;
    stage->table.components[entity.id].model = vc_model_retain(model);
    replace_local_bounds(&stage->table, entity.id,
                         model ? &vc_model_describe(model)->bounds : nullptr);
    stage->world.model_revision += old_model != nullptr;
    stage->model_replacement_count += old_model != nullptr;
    vc_model_release(old_model);
    return VC_OK;
}

vc_status vc_entity_set_light(vc_stage *stage, vc_entity entity, const vc_light *light,
                              vc_error *error) {
    REQUIRE_NON_NULL(error, stage, light);
    RETURN_IF_ERROR(
        vci_add_error_context(error, vci_validate_light(light, error), "entity %u", entity.id));
    RETURN_IF_ERROR(begin_component_edit(stage, entity, VC_KIND_LIGHT, "light", error));
    *stage->table.components[entity.id].light = *light;
    vc_box bounds = vci_compute_light_bounds(light, nullptr);
    replace_local_bounds(&stage->table, entity.id, &bounds);
    return VC_OK;
}

vc_status vc_entity_set_lens(vc_stage *stage, vc_entity entity, const vc_lens *lens,
                             vc_error *error) {
    REQUIRE_NON_NULL(error, stage, lens);
    RETURN_IF_ERROR(
        vci_add_error_context(error, vci_validate_lens(lens, error), "entity %u", entity.id));
    RETURN_IF_ERROR(begin_component_edit(stage, entity, VC_KIND_CAMERA, "camera", error));
    *stage->table.components[entity.id].lens = *lens;
    return VC_OK;
}

bool vc_entity_exists(const vc_stage *stage, vc_entity entity) {
    if (stage == nullptr) return false;
    return entity_table_contains(&stage->table, entity);
}

vc_entity vc_stage_entity(const vc_stage *stage, uint32_t id) {
    if (stage == nullptr) return (vc_entity){};
    const entity_table *table = &stage->table;
    return entity_table_is_live(table, id) ? (vc_entity){id, table->generations[id]}
                                           : (vc_entity){};
}

uint64_t vc_stage_user(const vc_stage *stage, uint32_t id) {
    if (stage == nullptr) return 0;
    return stage->table.user_data && entity_table_is_live(&stage->table, id)
               ? stage->table.user_data[id]
               : 0;
}

uint32_t vc_stage_entity_count(const vc_stage *stage) {
    if (stage == nullptr) return 0;
    return stage->table.count;
}
uint32_t vc_stage_id_limit(const vc_stage *stage) {
    if (stage == nullptr) return 0;
    return stage->table.id_limit;
}
