// Builds the entity list of each leaf. All entities start in the solid leaf's list, and are
// redistributed from there as a map's are. An entity in no list is located by its bounds. Finally,
// the solid leaf lists the static occluders, a two-sided one twice.
#include "common/geometry/aabb.h"
#include "level/bake/cells/cells.h"
#include "level/bsp/tree.h"
#include "level/entity_geometry.h"

#include <string.h>

// Returns `entity` with the bounds of its triangles. Returns an entity with no triangles if it must
// be located by its own bounds: if those are larger, or extend outside `tree_bounds`.
static vc_level_entity prepare_entity(const vc_level_entity *entity, const vc_box *tree_bounds) {
    if (entity->triangle_count == 0) return (vc_level_entity){};
    vc_level_entity prepared = *entity;
    prepared.bounds = vci_compute_triangle_bounds(entity->triangles, entity->triangle_count);
    if (!aabb_contains(&prepared.bounds, &entity->bounds) &&
        !aabb_contains(&(vc_box){}, &entity->bounds))
        return (vc_level_entity){};
    const vc_box world_bounds = entity->transform != nullptr
                                    ? vci_transform_aabb(&prepared.bounds, entity->transform)
                                    : prepared.bounds;
    return aabb_contains(tree_bounds, &world_bounds) ? prepared : (vc_level_entity){};
}

static bool list_static_occluders(const vc_level *level, memory_arena *arena, vc_bsp *bsp) {
    uint32_t first = bsp->leaf_entity_count, count = first;
    size_t capacity = (size_t)first + 2 * (size_t)level->entity_count;
    uint32_t *ids = vci_arena_allocate(arena, capacity, sizeof *ids);
    vc_box *parts = vci_arena_allocate(arena, capacity, sizeof *parts);
    vc_bsp_leaf *leaves = vci_arena_copy(arena, bsp->leaves, bsp->leaf_count, sizeof *leaves);
    if (!ids || !parts || !leaves) return false;
    bsp->leaf_entities = memcpy(ids, bsp->leaf_entities, first * sizeof *ids);
    bsp->leaf_entity_parts = memcpy(parts, bsp->leaf_entity_parts, first * sizeof *parts);
    for (uint32_t id = 0; id < level->entity_count; id++) {
        if (!vci_is_static_occluder(&level->entities[id])) continue;
        ids[count++] = id;
        if (level->entities[id].flags & VC_ENTITY_TWO_SIDED) ids[count++] = id;
    }
    leaves[0].first_entity = first;
    leaves[0].entity_count = count - first;
    bsp->leaves = leaves;
    bsp->leaf_entity_count = count;
    return true;
}

bool vci_bake_entity_lists(bake_context *context, const vc_level *level,
                           const space_partition *partition, memory_arena *arena, vc_bsp *bsp,
                           vc_bsp_leaf *leaves) {
    memory_arena scratch = {.allocator = *context->allocator};
    vc_level_entity *prepared = vci_arena_allocate(&scratch, level->entity_count, sizeof *prepared);
    uint32_t *ids = vci_arena_allocate(&scratch, level->entity_count, sizeof *ids);
    double *occluder_offsets =
        vci_arena_allocate(&scratch, bsp->node_count, sizeof *occluder_offsets);
    for (uint32_t i = 0; !scratch.failed && i < bsp->node_count; i++)
        occluder_offsets[i] = partition->nodes.items[i].max_fragment_offset;
    for (uint32_t id = 0; !scratch.failed && id < level->entity_count; id++) {
        prepared[id] = prepare_entity(&level->entities[id], &bsp->bounds);
        if (prepared[id].triangle_count) ids[bsp->leaf_entity_count++] = id;
    }
    bsp->leaf_entities = ids;
    leaves[0].entity_count = bsp->leaf_entity_count;
    bool ok = !scratch.failed && vci_bsp_refine_baked_leaf_lists(bsp, prepared, level->entity_count,
                                                                 occluder_offsets, arena);
    vci_arena_free(&scratch);
    return ok && list_static_occluders(level, arena, bsp);
}
