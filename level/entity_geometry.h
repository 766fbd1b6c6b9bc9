// Operations on the triangles and transforms of a level's entities, which the readers, the writer
// and the Stage builder share.
#ifndef LEVEL_ENTITY_GEOMETRY_H
#define LEVEL_ENTITY_GEOMETRY_H

#include "common/base/memory.h"

#include <viscell/level.h>

// The name of each VC_FACE_ bit in order, and then nullptr.
extern
    // Returns a copy for vc_level_entity.transform: nullptr for the identity, or if allocation
    // fails.
    const float *vci_copy_transform(memory_arena *arena, const float transform[16]);

// Returns an empty (inverted) box if `count` is 0.
vc_box vci_compute_triangle_bounds(const float *triangles, uint32_t count);

// Writes the triangles of `entity` in world space to `out`, nine floats each. Under a mirroring
// transform it reverses their winding, so that their fronts still face outward.
void vci_get_world_triangles(const vc_level_entity *entity, float *out);

// Enlarges the bounds of `entity`, which has its transform, by just more than rounding. Schemes and
// the baker then cull it by its bounds, as they must if it draws more than its triangles.
void vci_add_bounds_margin(vc_level_entity *entity);

// Returns the world bounds of the entities that draw more than their triangles, such as lines or
// points. The box is empty if there are none.
vc_box vci_compute_non_triangle_bounds(const vc_level *level);

// Sets the triangles of `merged` to those of all the entities that are not hidden, in world space:
// the occluding ones first, and then the others as transparent. Fails if there are none.
vc_status vci_merge_level_triangles(const vc_level *level, memory_arena *arena,
                                    vc_level_entity *merged, vc_error *error);

// Checks triangle_count against its limit, and transparent_triangle_count against triangle_count.
vc_status vci_validate_triangle_counts(const vc_level_entity *entity, vc_error *error);

// Checks the pointers and counts of a level that the caller may have filled in.
vc_status vci_validate_level(const vc_level *level, vc_error *error);

// Fails unless the last row of the column-major `transform` is 0, 0, 0, 1.
vc_status vci_validate_affine_transform(const float transform[16], vc_error *error);

// As vci_add_error_context, with the entity's `id` and `name` as the context. `name` may be null.
vc_status vci_add_entity_error_context(vc_error *error, vc_status status, uint32_t id,
                                       const char *name);

// Returns, for each entity, the id of its mesh's owner: the first entity with the same array of
// triangles and the same opacity, which may be itself. The caller frees the result with vci_free.
// Returns nullptr if allocation fails.
uint32_t *vci_find_mesh_owners(const vc_level *level, const vc_allocator *allocator);

#endif
