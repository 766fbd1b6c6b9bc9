// Appends the entity signatures to the leaf lists of a BSP tree, outside every leaf's range.
#include "level/entity_signatures.h"

#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/geometry/signature.h"
#include "level/entity_geometry.h"
#include "level/level_storage.h"

#include <stdckdint.h>

static bool needs_signatures(const vc_bsp *bsp) {
    if (bsp == nullptr || bsp->leaf_entity_parts == nullptr) return false;
    for (uint32_t i = 0; i < bsp->leaf_entity_count; i++)
        if (is_signature_entry(bsp, i)) return false;
    return bsp->leaf_entity_count > 0;
}

// A Stage replaces all-zero bounds with those of the triangles.
static vc_box get_stage_bounds(const vc_level_entity *entity) {
    if (entity->triangle_count == 0 || !aabb_contains(&(vc_box){}, &entity->bounds))
        return entity->bounds;
    return vci_compute_triangle_bounds(entity->triangles, entity->triangle_count);
}

// Instances of one mesh share its hash. `hashes` has the one of each owner, or 0 if not yet
// computed.
static vc_box compute_signature(const vc_level *level, uint32_t id, uint32_t owner_id,
                                uint64_t *hashes) {
    const vc_level_entity *entity = &level->entities[id];
    const uint32_t transparent_count = entity->transparent_triangle_count;
    if (level->entities[owner_id].transparent_triangle_count != transparent_count) owner_id = id;
    if (hashes[owner_id] == 0)
        hashes[owner_id] = vci_hash_triangles(entity->triangles, entity->triangle_count,
                                              entity->triangle_count - transparent_count);
    const vc_box bounds = get_stage_bounds(entity);
    return vci_compute_signature(hashes[owner_id], &bounds, entity->transform);
}

// Only an id that is in the list already gets an entry, so a plugin that scans the whole list finds
// the same set of ids. `owners` is from vci_find_mesh_owners. Returns false if allocation fails.
static bool append_signatures(vc_level *level, const uint32_t *owners, memory_arena *scratch,
                              vc_bsp *bsp) {
    bool *is_listed = vci_arena_allocate(scratch, level->entity_count, sizeof *is_listed);
    uint64_t *hashes = vci_arena_allocate(scratch, level->entity_count, sizeof *hashes);
    uint32_t count = bsp->leaf_entity_count, capacity;
    if (scratch->failed || ckd_add(&capacity, count, level->entity_count)) return false;
    uint32_t *ids = vci_arena_allocate(vci_level_get_arena(level), capacity, sizeof *ids);
    vc_box *parts = vci_arena_allocate(vci_level_get_arena(level), capacity, sizeof *parts);
    if (ids == nullptr || parts == nullptr) return false;
    bsp->leaf_entities = memcpy(ids, bsp->leaf_entities, count * sizeof *ids);
    bsp->leaf_entity_parts = memcpy(parts, bsp->leaf_entity_parts, count * sizeof *parts);
    for (uint32_t i = 0; i < count; i++)
        if (ids[i] < level->entity_count) is_listed[ids[i]] = true;
    for (uint32_t id = 0; id < level->entity_count; id++) {
        if (!is_listed[id]) continue;
        parts[count] = compute_signature(level, id, owners[id], hashes);
        ids[count++] = id;
    }
    bsp->leaf_entity_count = count;
    return true;
}

vc_status vci_add_entity_signatures(vc_level *level, vc_error *error) {
    vc_bsp *bsp = (vc_bsp *)vc_level_find(level, VC_DATA_BSP);
    if (!needs_signatures(bsp)) return VC_OK;
    RETURN_IF_ERROR(vci_validate_level(level, error));
    memory_arena scratch = {.allocator = vci_level_get_arena(level)->allocator};
    uint32_t *owners = vci_find_mesh_owners(level, &scratch.allocator);
    const bool succeeded = owners != nullptr && append_signatures(level, owners, &scratch, bsp);
    vci_free(&scratch.allocator, owners);
    vci_arena_free(&scratch);
    return succeeded ? VC_OK : vci_set_memory_error(error);
}
