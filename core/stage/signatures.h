// Compares a Stage's entities with the signatures in its BSP data. An entity that differs loses
// VC_ENTITY_ORIGINAL, so no scheme uses the tree's lists for it or relies on it as an occluder.
#ifndef CORE_STAGE_SIGNATURES_H
#define CORE_STAGE_SIGNATURES_H

#include "common/base/memory.h"

typedef struct signature_table {
    const vc_box *signatures; // The leaf_entity_parts of the Stage's tree.
    uint32_array indices;     // By id: the index in `signatures`, or VC_NONE.
    // By id: a comparison cleared VC_ENTITY_ORIGINAL, so a tree that matches may set it again.
    DYNAMIC_ARRAY(bool) is_mismatched;
    bool has_warned; // About the current tree.
} signature_table;

// Allocates what vci_signatures_set_tree needs for `bsp`, which may be nullptr. Returns false if
// allocation fails.
[[nodiscard]] bool vci_signatures_reserve(vc_stage *stage, const vc_bsp *bsp);

// `bsp` is the Stage's new copy, or nullptr. Compares every entity that it has a signature for.
void vci_signatures_set_tree(vc_stage *stage, const vc_bsp *bsp);

// Compares one entity, if the tree has a signature for `id`.
void vci_signatures_check_entity(vc_stage *stage, uint32_t id);

// vci_hash_triangles of the model, computed on the first call. Any thread may call it.
uint64_t vci_model_get_hash(vc_model *model);

#endif
