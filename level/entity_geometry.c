// Transforms, merges and validates the triangles of a level's entities.
#include "level/entity_geometry.h"

#include "common/base/message.h"
#include "common/base/random.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"

static constexpr float IDENTITY_MATRIX[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};

const float *vci_copy_transform(memory_arena *arena, const float transform[16]) {
    for (int k = 0; k < 16; k++)
        if (transform[k] != IDENTITY_MATRIX[k])
            return vci_arena_copy(arena, transform, 1, sizeof IDENTITY_MATRIX);
    return nullptr;
}

vc_box vci_compute_triangle_bounds(const float *triangles, uint32_t count) {
    vc_box box = aabb_make_empty();
    aabb_expand_to_points(&box, triangles, 3 * (size_t)count);
    return box;
}

void vci_get_world_triangles(const vc_level_entity *entity, float *out) {
    const float *matrix = entity->transform ? entity->transform : IDENTITY_MATRIX;
    bool is_mirrored = is_mirror_transform(matrix);
    for (size_t i = 0; i < 3 * (size_t)entity->triangle_count; i++) {
        size_t source_index = is_mirrored ? i / 3 * 3 + (2 - i % 3) : i;
        dvec3 corner = dvec3_load_floats(entity->triangles + 3 * source_index);
        dvec3_store_floats(out + 3 * i, dvec3_transform(matrix, corner));
    }
}

// As a fraction of the largest coordinate. Schemes attribute a smaller margin to rounding.
constexpr double BOUNDS_RELATIVE_MARGIN = 128 * FLT_EPSILON;

static vc_box compute_world_bounds(const vc_level_entity *entity) {
    return entity->transform ? vci_transform_aabb(&entity->bounds, entity->transform)
                             : entity->bounds;
}

void vci_add_bounds_margin(vc_level_entity *entity) {
    const float *matrix = entity->transform ? entity->transform : IDENTITY_MATRIX;
    const vc_box world_bounds = compute_world_bounds(entity);
    double scale = 0, magnitude = aabb_max_abs_coordinate(&entity->bounds);
    for (int k = 0; k < 12; k++) scale = fmax(scale, fabsf(matrix[k]));
    if (scale > 0) magnitude = fmax(magnitude, aabb_max_abs_coordinate(&world_bounds) / scale);
    const double margin = BOUNDS_RELATIVE_MARGIN * magnitude;
    for (int k = 0; k < 3; k++) {
        entity->bounds.min[k] = (float)fmax(entity->bounds.min[k] - margin, -FLT_MAX);
        entity->bounds.max[k] = (float)fmin(entity->bounds.max[k] + margin, FLT_MAX);
    }
}

vc_box vci_compute_non_triangle_bounds(const vc_level *level) {
    vc_box result = aabb_make_empty();
    for (uint32_t id = 0; id < level->entity_count; id++) {
        const vc_level_entity *entity = &level->entities[id];
        if (entity->flags & VC_ENTITY_HIDDEN) continue;
        const vc_box triangle_bounds =
            vci_compute_triangle_bounds(entity->triangles, entity->triangle_count);
        if (aabb_contains(&triangle_bounds, &entity->bounds)) continue;
        const vc_box world_bounds = compute_world_bounds(entity);
        aabb_expand(&result, &world_bounds);
    }
    return result;
}

vc_status vci_merge_level_triangles(const vc_level *level, memory_arena *arena,
                                    vc_level_entity *merged, vc_error *error) {
    size_t count = 0;
    for (uint32_t id = 0; id < level->entity_count; id++)
        if (!(level->entities[id].flags & VC_ENTITY_HIDDEN))
            count += level->entities[id].triangle_count;
    if (!count) return vci_set_error(error, VC_ERROR_DATA, "the mesh has no triangles");
    if (count > VC_MAX_LEVEL_TRIANGLES)
        return vci_set_error(error, VC_ERROR_LIMIT, "the mesh has %zu triangles, maximum %u", count,
                             VC_MAX_LEVEL_TRIANGLES);
    float *out = vci_arena_allocate(arena, count, 9 * sizeof *out);
    if (!out) return vci_set_memory_error(error);
    merged->triangles = out;
    merged->triangle_count = (uint32_t)count;
    size_t opaque_count = 0, transparent_count = 0;
    for (uint32_t id = 0; id < level->entity_count; id++) {
        vc_level_entity opaque = level->entities[id], transparent = opaque;
        if (opaque.flags & VC_ENTITY_HIDDEN || opaque.triangle_count == 0) continue;
        if (opaque.flags & VC_ENTITY_OCCLUDER)
            transparent.triangle_count = opaque.transparent_triangle_count;
        opaque.triangle_count -= transparent.triangle_count;
        transparent.triangles += 9 * (size_t)opaque.triangle_count;
        vci_get_world_triangles(&opaque, out + 9 * opaque_count);
        opaque_count += opaque.triangle_count;
        transparent_count += transparent.triangle_count;
        vci_get_world_triangles(&transparent, out + 9 * (count - transparent_count));
    }
    merged->transparent_triangle_count = (uint32_t)transparent_count;
    vc_box box = vci_compute_triangle_bounds(merged->triangles, merged->triangle_count);
    return vci_validate_aabb(&box, error);
}

vc_status vci_validate_triangle_counts(const vc_level_entity *entity, vc_error *error) {
    if (entity->triangles == nullptr && entity->triangle_count > 0)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "triangles is NULL, but triangle_count is %u", entity->triangle_count);
    if (entity->triangle_count > UINT32_MAX / 3)
        return vci_set_error(error, VC_ERROR_LIMIT, "the triangle count is %u, maximum %u",
                             entity->triangle_count, UINT32_MAX / 3);
    if (entity->transparent_triangle_count > entity->triangle_count)
        return vci_set_error(error, VC_ERROR_DATA,
                             "transparent_triangle_count is %u, but the entity has %u triangles",
                             entity->transparent_triangle_count, entity->triangle_count);
    return VC_OK;
}

vc_status vci_validate_level(const vc_level *level, vc_error *error) {
    const struct {
        const char *name;
        const void *items;
        uint32_t count;
    } arrays[] = {{"entities", level->entities, level->entity_count},
                  {"data", level->data, level->data_count},
                  {"doors", level->doors, level->door_count},
                  {"spawns", level->spawns, level->spawn_count},
                  {"sources", level->sources, level->source_count}};
    for (size_t i = 0; i < countof(arrays); i++)
        if (arrays[i].items == nullptr && arrays[i].count > 0)
            return vci_set_error(error, VC_ERROR_ARGUMENT, "level->%s is NULL, but its count is %u",
                                 arrays[i].name, arrays[i].count);
    if ((unsigned)level->up > VC_AXIS_Z)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "level->up is %d, which is not a vc_axis",
                             (int)level->up);
    for (uint32_t i = 0; i < level->data_count; i++)
        if (level->data[i].kind == nullptr)
            return vci_set_error(error, VC_ERROR_ARGUMENT, "level->data[%u].kind is NULL", i);
    for (uint32_t i = 0; i < level->door_count; i++)
        if (level->doors[i] == nullptr)
            return vci_set_error(error, VC_ERROR_ARGUMENT, "level->doors[%u] is NULL", i);
    for (uint32_t id = 0; id < level->entity_count; id++) {
        const vc_status status = vci_validate_triangle_counts(&level->entities[id], error);
        if (status != VC_OK)
            return vci_add_entity_error_context(error, status, id, level->entities[id].name);
    }
    return VC_OK;
}

vc_status vci_validate_affine_transform(const float transform[16], vc_error *error) {
    if (transform[3] == 0 && transform[7] == 0 && transform[11] == 0 && transform[15] == 1)
        return VC_OK;
    return vci_set_error(
        error, VC_ERROR_BOUNDS,
        "\"transform\" is not affine: its 4th, 8th, 12th and 16th numbers are %g, %g, %g and %g, "
        "but must be 0, 0, 0 and 1; it is column-major, with the translation 13th to 15th",
        transform[3], transform[7], transform[11], transform[15]);
}

vc_status vci_add_entity_error_context(vc_error *error, vc_status status, uint32_t id,
                                       const char *name) {
    return name ? vci_add_error_context(error, status, "entity %u \"%.80s\"", id, name)
                : vci_add_error_context(error, status, "entity %u", id);
}

uint32_t *vci_find_mesh_owners(const vc_level *level, const vc_allocator *allocator) {
    // `slots` is a hash table with linear probing. Each holds an id plus one, or 0 if it is free.
    size_t slot_count = 2 * (size_t)level->entity_count + 1;
    uint32_t *owners = vci_allocate(allocator, level->entity_count, sizeof *owners);
    uint32_t *slots = owners ? vci_allocate(allocator, slot_count, sizeof *slots) : nullptr;
    if (!slots) {
        vci_free(allocator, owners);
        return nullptr;
    }
    for (uint32_t id = 0; id < level->entity_count; id++) {
        const vc_level_entity *entity = &level->entities[id];
        owners[id] = id;
        if (!entity->triangle_count) continue;
        uint64_t seed = (uintptr_t)entity->triangles + entity->triangle_count;
        size_t slot = rng_next(&seed) % slot_count;
        for (; slots[slot]; slot = (slot + 1) % slot_count) {
            const vc_level_entity *other = &level->entities[slots[slot] - 1];
            if (other->triangles == entity->triangles &&
                other->triangle_count == entity->triangle_count &&
                other->transparent_triangle_count == entity->transparent_triangle_count)
                break;
        }
        if (slots[slot]) owners[id] = slots[slot] - 1;
        else slots[slot] = id + 1;
    }
    vci_free(allocator, slots);
    return owners;
}
