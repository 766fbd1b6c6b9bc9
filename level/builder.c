// The vc_builder that fills a Stage from a vc_level.
#include "common/base/arguments.h"
#include "level/entity_geometry.h"
#include "level/load.h"

static vc_status set_stage_data(const vc_level *level, vc_stage *stage, vc_error *error) {
    for (uint32_t i = 0; i < level->data_count; i++)
        RETURN_IF_ERROR(vc_stage_set_data(stage, level->data[i].kind, level->data[i].data, error));
    return VC_OK;
}

// The Stage validates each type of data alone. The portals must also match the tree.
static vc_status validate_portal_leaves(const vc_level *level, vc_error *error) {
    const vc_bsp *bsp = vc_level_find(level, VC_DATA_BSP);
    const vc_bsp_portals *portals = vc_level_find(level, VC_DATA_BSP_PORTALS);
    for (uint32_t i = 0; portals && i < portals->portal_count; i++)
        for (int side = 0; side < 2; side++)
            if (!bsp || portals->portals[i].leaves[side] >= bsp->leaf_count)
                return vci_set_error(error, VC_ERROR_DATA,
                                     "portals[%u].leaves[%d] is %u, but the tree has %u leaves", i,
                                     side, portals->portals[i].leaves[side],
                                     bsp ? bsp->leaf_count : 0);
    return VC_OK;
}

vc_status vci_validate_level_data(vc_level *level, vc_error *error) {
    if (!level->data_count) return VC_OK;
    vc_stage *stage = nullptr;
    RETURN_IF_ERROR(vc_stage_create(
        &(vc_stage_desc){.allocator = vci_level_get_arena(level)->allocator}, &stage, error));
    vc_status status = set_stage_data(level, stage, error);
    vc_stage_destroy(stage);
    return status == VC_OK ? validate_portal_leaves(level, error) : status;
}

// Entities are added in batches of this size, so that the Stage's arrays grow in few steps.
constexpr uint32_t ENTITY_BATCH_SIZE = 4096;

// The entities from `first_id` on, before they are added. Each desc holds a reference to its model.
typedef struct entity_batch {
    vc_entity_desc *descs;
    uint32_t first_id, count;
} entity_batch;

static vc_status create_model(const vc_level_entity *entity, vc_allocator allocator,
                              vc_model **model, vc_error *error) {
    const vc_index_range opaque_range = {
        .index_count = 3 * (entity->triangle_count - entity->transparent_triangle_count)};
    const vc_mesh_desc mesh = {.positions = entity->triangles,
                               .vertex_count = 3 * entity->triangle_count,
                               .opaque_ranges = &opaque_range,
                               .opaque_range_count = 1,
                               .allocator = allocator};
    return vc_model_create_from_mesh(&mesh, model, error);
}

// `owner_id` is the entity whose model this one shares, or its own id.
static vc_status add_to_batch(entity_batch *batch, vc_stage *stage, const vc_level_entity *entity,
                              uint32_t owner_id, vc_error *error) {
    vc_entity_desc desc = {.bounds = entity->bounds,
                           .transform = entity->transform,
                           .layers = entity->layers,
                           .flags = entity->flags};
    if (entity->door) RETURN_IF_ERROR(vc_door_add(stage, entity->door, nullptr, error));
    if (owner_id < batch->first_id) {
        vc_entity_info info;
        RETURN_IF_ERROR(vc_entity_describe(stage, vc_stage_entity(stage, owner_id), &info, error));
        desc.model = vc_model_retain(info.model);
    } else if (owner_id < batch->first_id + batch->count) {
        desc.model = vc_model_retain(batch->descs[owner_id - batch->first_id].model);
    } else if (entity->triangle_count) {
        RETURN_IF_ERROR(create_model(entity, vc_stage_allocator(stage), &desc.model, error));
    }
    batch->descs[batch->count++] = desc;
    return VC_OK;
}

static vc_status add_batch(entity_batch *batch, vc_stage *stage, const vc_level *level,
                           const uint32_t *owners, vc_error *error) {
    for (uint32_t id = batch->first_id;
         id < level->entity_count && batch->count < ENTITY_BATCH_SIZE; id++) {
        vc_status status = add_to_batch(batch, stage, &level->entities[id], owners[id], error);
        RETURN_IF_ERROR(vci_add_entity_error_context(error, status, id, level->entities[id].name));
    }
    vc_status status = vc_entity_add_many(stage, batch->descs, batch->count, nullptr, error);
    if (status == VC_OK || status == VC_ERROR_MEMORY) return status;
    // No entity was added. Add them one at a time, so that the error names the invalid one.
    for (uint32_t i = 0, id = batch->first_id; i < batch->count; i++, id++)
        RETURN_IF_ERROR(vci_add_entity_error_context(
            error, vc_entity_add(stage, &batch->descs[i], nullptr, error), id,
            level->entities[id].name));
    return VC_OK;
}

static vc_status add_entities(const vc_level *level, vc_stage *stage, vc_error *error) {
    vc_allocator allocator = vc_stage_allocator(stage);
    uint32_t count = level->entity_count, *owners = vci_find_mesh_owners(level, &allocator);
    vc_entity_desc *descs = vci_allocate(
        &allocator, count < ENTITY_BATCH_SIZE ? count : ENTITY_BATCH_SIZE, sizeof *descs);
    vc_status status = owners && descs ? VC_OK : vci_set_memory_error(error);
    for (uint32_t first_id = 0; owners && descs && status == VC_OK && first_id < count;
         first_id += ENTITY_BATCH_SIZE) {
        entity_batch batch = {descs, first_id, 0};
        status = add_batch(&batch, stage, level, owners, error);
        while (batch.count) vc_model_release(descs[--batch.count].model);
    }
    vci_free(&allocator, descs);
    vci_free(&allocator, owners);
    return status;
}

static vc_status fill_stage(const void *source, vc_stage *stage, vc_error *error) {
    const vc_level *level = source;
    if (level == nullptr) return vci_set_null_error(error, "vc_builder_level", "level");
    RETURN_IF_ERROR(vci_validate_level(level, error));
    if (vc_stage_id_limit(stage))
        return vci_set_error(
            error, VC_ERROR_STATE,
            "a level's ids start at 0, so it needs a new Stage; this one has used %u ids",
            vc_stage_id_limit(stage));
    RETURN_IF_ERROR(set_stage_data(level, stage, error));
    for (uint32_t i = 0; i < level->door_count; i++)
        RETURN_IF_ERROR(vc_door_add(stage, level->doors[i], nullptr, error));
    return add_entities(level, stage, error);
}

vc_builder vc_builder_level(const vc_level *level) {
    return (vc_builder){fill_stage, level, level ? level->chain : nullptr,
                        level ? level->up : VC_AXIS_DEFAULT};
}
