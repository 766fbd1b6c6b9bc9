// vc_stage_record: converts a Stage to a vc_level, and writes that and the cameras as JSON.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/geometry/signature.h"
#include "level/entity_geometry.h"
#include "level/formats/json/output.h"
#include "level/level_storage.h"

#include <string.h>
#include <viscell/replay.h>

// A level has only model entities. A light becomes its bounding box, and an entity that no query
// returns becomes a hidden point, which preserves the ids. Sets `*is_original` if the entity has
// not moved since it was added.
static vc_level_entity convert_entity(const vc_stage *stage, uint32_t id, memory_arena *arena,
                                      bool *is_original) {
    vc_entity_info info;
    if (vc_entity_describe(stage, vc_stage_entity(stage, id), &info, nullptr) != VC_OK ||
        info.kind == VC_KIND_CAMERA || !info.layers)
        return (vc_level_entity){.flags = VC_ENTITY_HIDDEN};
    vc_level_entity entity = {.bounds = info.world_bounds,
                              .layers = info.layers == 1 ? 0 : info.layers,
                              .flags = info.flags};
    if (info.kind != VC_KIND_MODEL) return entity;
    *is_original = info.original;
    entity.bounds = info.bounds;
    entity.transform = vci_copy_transform(arena, info.transform);
    if (vc_model_fits_bounds(info.model, &info.bounds)) {
        entity.triangles = vc_model_describe(info.model)->triangles;
        entity.triangle_count = vc_model_describe(info.model)->triangle_count;
        entity.transparent_triangle_count =
            entity.triangle_count - vc_model_get_opaque_triangle_count(info.model);
    }
    return entity;
}

// Returns a copy of `bsp` whose open leaves do not list the entities that have moved, since a
// replay would take them for unmoved. A moved occluder stays listed in the solid leaves, and loses
// its occluder flag in `entities`. Returns nullptr if allocation fails.
static const vc_bsp *copy_tree_without_moved(const vc_bsp *bsp, const bool *is_original,
                                             vc_level_entity *entities, uint32_t id_limit,
                                             memory_arena *arena) {
    size_t capacity = bsp->leaf_entity_count;
    for (uint32_t i = 0; i < bsp->leaf_count; i++) capacity += bsp->leaves[i].entity_count;
    vc_bsp *copy = vci_arena_copy(arena, bsp, 1, sizeof *bsp);
    vc_bsp_leaf *leaves = vci_arena_copy(arena, bsp->leaves, bsp->leaf_count, sizeof *leaves);
    uint32_t *ids = vci_arena_allocate(arena, capacity, sizeof *ids), count = 0;
    vc_box *parts =
        bsp->leaf_entity_parts ? vci_arena_allocate(arena, capacity, sizeof *parts) : nullptr;
    if (arena->failed) return nullptr;
    for (uint32_t i = 0; i < bsp->leaf_count; i++) {
        leaves[i].first_entity = count;
        for (uint32_t k = 0; k < bsp->leaves[i].entity_count; k++) {
            uint32_t index = bsp->leaves[i].first_entity + k, id = bsp->leaf_entities[index];
            bool has_moved = id >= id_limit || !is_original[id];
            if (has_moved && leaves[i].cluster >= 0) continue;
            if (has_moved && id < id_limit) entities[id].flags &= ~(uint32_t)VC_ENTITY_OCCLUDER;
            if (parts) parts[count] = bsp->leaf_entity_parts[index];
            ids[count++] = id;
        }
        leaves[i].entity_count = count - leaves[i].first_entity;
    }
    for (uint32_t i = 0; parts != nullptr && i < bsp->leaf_entity_count; i++) {
        if (!is_signature_entry(bsp, i)) continue;
        parts[count] = bsp->leaf_entity_parts[i];
        ids[count++] = bsp->leaf_entities[i];
    }
    copy->leaves = leaves;
    copy->leaf_entities = ids;
    copy->leaf_entity_parts = parts;
    copy->leaf_entity_count = count;
    return copy;
}

static vc_status convert_stage(const vc_stage *stage, vc_level *level, vc_error *error) {
    memory_arena *arena = vci_level_get_arena(level);
    uint32_t count = vc_stage_id_limit(stage);
    vc_level_entity *entities = vci_arena_allocate(arena, count, sizeof *entities);
    bool *is_original = vci_arena_allocate(arena, count, sizeof *is_original);
    const char **doors = vci_arena_allocate(arena, vc_door_count(stage), sizeof *doors);
    if (arena->failed) return vci_set_memory_error(error);
    for (uint32_t id = 0; id < count; id++)
        entities[id] = convert_entity(stage, id, arena, &is_original[id]);
    for (uint32_t i = 0; i < vc_door_count(stage); i++) doors[i] = vc_door_name(stage, i);
    *level = (vc_level){vc_stage_up(stage), vc_stage_chain(stage),
                        entities,           count,
                        .doors = doors,     .door_count = vc_door_count(stage)};
    const char *data_type = nullptr;
    for (uint32_t i = 0; (data_type = vc_stage_data_kind(stage, i)); i++) {
        const void *data = vc_stage_data(stage, data_type);
        if (data && strcmp(data_type, VC_DATA_BSP) == 0)
            data = copy_tree_without_moved(data, is_original, entities, count, arena);
        if (data) RETURN_IF_ERROR(vci_level_set_data(level, data_type, data, error));
    }
    return arena->failed ? vci_set_memory_error(error) : VC_OK;
}

static vc_status write_cameras(const vc_stage *stage, const vc_camera_line *cameras, uint32_t count,
                               memory_arena *arena, FILE *file, vc_error *error) {
    const char **closed = vci_arena_allocate(arena, vc_door_count(stage), sizeof *closed);
    if (!closed) return vci_set_memory_error(error);
    uint32_t closed_count = 0;
    for (uint32_t door = 0; door < vc_door_count(stage); door++)
        if (!vc_door_is_open(stage, door)) closed[closed_count++] = vc_door_name(stage, door);
    for (uint32_t i = 0; i < count; i++) {
        vc_camera_line line = {cameras[i].camera, cameras[i].look, cameras[i].layers, closed,
                               .closed_count = closed_count};
        RETURN_IF_ERROR(
            vci_add_error_context(error, vc_camera_line_write(&line, file, error), "camera %u", i));
    }
    return VC_OK;
}

vc_status vc_stage_record(const vc_stage *stage, const vc_camera_line *cameras,
                          uint32_t camera_count, FILE *level_file, FILE *camera_file,
                          vc_error *error) {
    REQUIRE_NON_NULL(error, stage, level_file);
    REQUIRE_ARRAY(error, cameras, camera_count);
    REQUIRE_ARRAY(error, camera_file, camera_count);
    // The camera lines are buffered, so that an error in either part leaves both files unwritten.
    buffered_output lines;
    RETURN_IF_ERROR(vci_buffered_output_open(&lines, error));
    vc_level *level = nullptr;
    vc_allocator allocator = vc_stage_allocator(stage);
    vc_status status = vci_level_create(&allocator, &level, error);
    if (status == VC_OK)
        status = write_cameras(stage, cameras, camera_count, vci_level_get_arena(level),
                               lines.stream, error);
    if (status == VC_OK) status = convert_stage(stage, level, error);
    if (status == VC_OK) status = vc_level_write(level, level_file, error);
    vc_level_destroy(level);
    return vci_buffered_output_close(&lines, status, camera_file, error);
}
