// Compares entities with the signatures that the baker stored in the BSP data.
#include "core/stage/signatures.h"

#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/geometry/signature.h"
#include "core/stage/stage.h"

// Returns one more than the largest id that has a signature, or 0.
static uint32_t find_id_limit(const vc_bsp *bsp) {
    uint32_t limit = 0;
    for (uint32_t i = 0; bsp != nullptr && i < bsp->leaf_entity_count; i++)
        if (is_signature_entry(bsp, i) && bsp->leaf_entities[i] >= limit)
            limit = bsp->leaf_entities[i] + 1;
    return limit;
}

bool vci_signatures_reserve(vc_stage *stage, const vc_bsp *bsp) {
    const uint32_t id_limit = find_id_limit(bsp);
    return ARRAY_RESERVE(&stage->allocator, stage->signatures.indices, id_limit) &&
           ARRAY_EXTEND(&stage->allocator, stage->signatures.is_mismatched, id_limit);
}

void vci_signatures_set_tree(vc_stage *stage, const vc_bsp *bsp) {
    signature_table *table = &stage->signatures;
    table->has_warned = false;
    table->indices.count = find_id_limit(bsp);
    if (table->indices.count == 0) return;
    table->signatures = bsp->leaf_entity_parts;
    for (uint32_t id = 0; id < table->indices.count; id++) table->indices.items[id] = VC_NONE;
    for (uint32_t i = 0; i < bsp->leaf_entity_count; i++)
        if (is_signature_entry(bsp, i)) table->indices.items[bsp->leaf_entities[i]] = i;
    for (uint32_t id = 0; id < table->indices.count; id++) vci_signatures_check_entity(stage, id);
}

void vci_signatures_check_entity(vc_stage *stage, uint32_t id) {
    signature_table *table = &stage->signatures;
    entity_table *entities = &stage->table;
    if (id >= table->indices.count || table->indices.items[id] == VC_NONE ||
        !entity_table_is_live(entities, id) ||
        entities->generations[id] != entities->first_generation)
        return;
    bool *is_mismatched = &table->is_mismatched.items[id];
    if (!*is_mismatched && !(entities->flags[id] & VC_ENTITY_ORIGINAL)) return;

    vc_model *model = entity_table_get_model(entities, id);
    const vc_box *bounds =
        entities->poses != nullptr ? &entities->poses[id].local : &entities->boxes[id];
    float transform[16];
    vci_entity_table_get_transform(entities, id, transform);
    const vc_box actual =
        vci_compute_signature(model != nullptr ? vci_model_get_hash(model) : 0, bounds, transform);
    const vc_box *expected = &table->signatures[table->indices.items[id]];
    const bool differs = !aabb_contains(expected, &actual) || !aabb_contains(&actual, expected);
    // Lists that were made from stale triangles do not apply either.
    *is_mismatched = differs || (model != nullptr && !vc_model_fits_bounds(model, bounds));
    // No change is noted: either the entity is new, or the schemes that read the tree get a new
    // one.
    if (*is_mismatched) entities->flags[id] &= (uint8_t)~VC_ENTITY_ORIGINAL;
    else entities->flags[id] |= VC_ENTITY_ORIGINAL;

    if (!differs || table->has_warned) return;
    table->has_warned = true;
    vci_log(
        &stage->logger, VC_LOG_WARNING,
        "entity %u differs from entity %u of " VC_DATA_BSP " in its triangles, bounds or "
        "transform; every entity that differs is culled by its bounds, and is no baked occluder",
        id, id);
}
