// Moves entities: sets their transforms and bounds.
#include "core/stage/pose.h"

#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/geometry/aabb_transform.h"
#include "core/stage/light_camera.h"
#include "core/stage/stage.h"

vc_status vci_validate_transform(const float transform[16], vc_error *error) {
    if (is_affine_transform(transform)) return VC_OK;
    for (int i = 0; i < 16; i++)
        if (!isfinite(transform[i]))
            return vci_set_error(error, VC_ERROR_BOUNDS, "transform[%d] is %g, which is not finite",
                                 i, (double)transform[i]);
    return vci_set_error(error, VC_ERROR_BOUNDS,
                         "the transform's last row is %g %g %g %g, not 0 0 0 1; is it row-major?",
                         (double)transform[3], (double)transform[7], (double)transform[11],
                         (double)transform[15]);
}

static inline void set_transform(entity_table *table, uint32_t id, const float transform[16]) {
    entity_pose *pose = &table->poses[id];
    if (table->flags[id] & ENTITY_FLAG_LIGHT)
        table->boxes[id] = vci_compute_light_bounds(table->components[id].light, transform);
    else aabb_transform_into(&pose->local, transform, &table->boxes[id]);
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; k++) memcpy(pose->axes[k], transform + 4 * k, sizeof pose->axes[k]);
}

void vci_set_entity_pose(entity_table *table, uint32_t id, const float *transform,
                         const vc_box *local) {
    float current_transform[16];
    if (local && table->poses) table->poses[id].local = *local;
    if (!transform && table->poses && !isnan(table->poses[id].axes[0][0])) {
        vci_entity_table_get_transform(table, id, current_transform);
        transform = current_transform;
    }
    if (transform) set_transform(table, id, transform);
    else if (local) table->boxes[id] = *local;
}

// The dynamic list of the only scheme. A move of one of its entities is written there at once,
// while the box is in the cache, and needs no work at the commit.
typedef struct dynamic_list_view {
    entity_location *locations;
    vc_block *blocks;
    uint32_t location_count; // 0 unless the Stage has exactly one scheme, with a dynamic list.
} dynamic_list_view;

static inline dynamic_list_view get_dynamic_list_view(const vc_stage *stage) {
    if (stage->scheme_count != 1 || !store_get_dynamic_count(&stage->schemes[0]->store))
        return (dynamic_list_view){};
    const entity_store *store = &stage->schemes[0]->store;
    return (dynamic_list_view){store->locations.items, store->dynamic_list.blocks,
                               store->locations.count};
}

// Records the new bounds of `id`. Returns whether they were written to the dynamic list.
static inline bool record_move(entity_table *table, dynamic_list_view dynamic_list, uint32_t id) {
    if (id >= dynamic_list.location_count || !dynamic_list.locations[id].is_dynamic) {
        entity_table_mark_moved(table, id, VC_ENTITY_ORIGINAL);
        return false;
    }
    dynamic_list_set_bounds(dynamic_list.blocks, &dynamic_list.locations[id], &table->boxes[id]);
    if (table->flags[id] & VC_ENTITY_ORIGINAL) table->flags[id] &= (uint8_t)~VC_ENTITY_ORIGINAL;
    return true;
}

// How many entities ahead a batch prefetches poses and bounds.
constexpr size_t PREFETCH_DISTANCE = 12;

static vc_status add_entity_context(vc_entity entity, vc_status status, vc_error *error) {
    return vci_add_error_context(error, status, "entity %u", entity.id);
}

vc_status vc_entity_move_many(vc_stage *stage, const vc_entity *entities, const float *transforms,
                              uint32_t count, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    REQUIRE_ARRAY(error, entities, count);
    REQUIRE_ARRAY(error, transforms, count);
    entity_table *table = &stage->table;
    for (size_t i = 0; i < count; i++) {
        if (!entity_table_contains(table, entities[i]))
            return vci_validate_entity_handle(table, entities[i], error);
        if (!is_affine_transform(transforms + 16 * i))
            return add_entity_context(entities[i],
                                      vci_validate_transform(transforms + 16 * i, error), error);
    }
    if (!table->poses || table->changed.capacity - table->changed.count < count)
        RETURN_IF_ERROR(
            vci_entity_table_reserve(table, count ? ENTITY_COLUMN_POSES : 0, 0, count, error));
    entity_table columns = {.flags = table->flags,
                            .boxes = table->boxes,
                            .poses = table->poses,
                            .components = table->components,
                            .changed = table->changed};
    table = &columns; // A store to `flags` could alias the real table's fields, and force reloads.
    const dynamic_list_view dynamic_list = get_dynamic_list_view(stage);
    uint32_t dynamic_move_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            const entity_pose *pose = &table->poses[entities[i + PREFETCH_DISTANCE].id];
            __builtin_prefetch(pose, 1);
            __builtin_prefetch(&pose->local.max[2], 1);
            __builtin_prefetch(&table->boxes[entities[i + PREFETCH_DISTANCE].id], 1);
        }
        set_transform(table, entities[i].id, transforms + 16 * i);
        dynamic_move_count += record_move(table, dynamic_list, entities[i].id);
    }
    stage->table.changed.count = columns.changed.count;
    stage->dynamic_move_count += dynamic_move_count;
    return VC_OK;
}

// Not inlined, so that the fast path of vc_entity_move makes no call and saves no registers.
[[gnu::noinline]] static vc_status move_as_batch(vc_stage *stage, vc_entity entity,
                                                 const float transform[16], vc_error *error) {
    return vc_entity_move_many(stage, &entity, transform, 1, error);
}

vc_status vc_entity_move(vc_stage *stage, vc_entity entity, const float transform[16],
                         vc_error *error) {
    REQUIRE_NON_NULL(error, stage, transform);
    entity_table *table = &stage->table;
    if (!entity_table_contains(table, entity) || !is_affine_transform(transform) || !table->poses ||
        table->changed.count == table->changed.capacity ||
        table->flags[entity.id] & ENTITY_FLAG_LIGHT)
        return move_as_batch(stage, entity, transform, error);
    set_transform(table, entity.id, transform);
    if (record_move(table, get_dynamic_list_view(stage), entity.id)) stage->dynamic_move_count++;
    return VC_OK;
}

vc_status vc_entity_set_bounds_many(vc_stage *stage, const vc_entity *entities,
                                    const vc_box *bounds, uint32_t count, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    REQUIRE_ARRAY(error, entities, count);
    REQUIRE_ARRAY(error, bounds, count);
    entity_table *table = &stage->table;
    for (uint32_t i = 0; i < count; i++) {
        if (!entity_table_contains(table, entities[i]))
            return vci_validate_entity_handle(table, entities[i], error);
        if (!aabb_is_valid(&bounds[i]))
            return add_entity_context(entities[i], vci_validate_aabb(&bounds[i], error), error);
        if (table->light_count && table->flags[entities[i].id] & ENTITY_FLAG_LIGHT)
            return vci_set_error(
                error, VC_ERROR_ARGUMENT,
                "entity %u: a light's bounds cannot be set; its range determines them",
                entities[i].id);
    }
    if (table->changed.capacity - table->changed.count < count)
        RETURN_IF_ERROR(vci_entity_table_reserve(table, 0, 0, count, error));
    const dynamic_list_view dynamic_list = get_dynamic_list_view(stage);
    for (uint32_t i = 0; i < count; i++) {
        if (table->poses) vci_set_entity_pose(table, entities[i].id, nullptr, &bounds[i]);
        else table->boxes[entities[i].id] = bounds[i];
        stage->dynamic_move_count += record_move(table, dynamic_list, entities[i].id);
    }
    return VC_OK;
}

vc_status vc_entity_set_bounds(vc_stage *stage, vc_entity entity, const vc_box *bounds,
                               vc_error *error) {
    REQUIRE_NON_NULL(error, stage, bounds);
    return vc_entity_set_bounds_many(stage, &entity, bounds, 1, error);
}
