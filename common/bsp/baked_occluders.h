// Tracks the occluders that a BSP tree was baked from: the entities that its solid leaves list,
// twice if both sides block sight.
//
// A baked occluder is invalid if it has moved, is gone, or does not block the observer. The tree is
// then wrong about what is behind it, so a query that sees its baked position culls nothing.
#ifndef COMMON_BSP_BAKED_OCCLUDERS_H
#define COMMON_BSP_BAKED_OCCLUDERS_H

#include "common/bsp/leaf_index.h"

// The layer mask of an entity that was given none.
constexpr uint32_t DEFAULT_OCCLUDER_LAYERS = 1;

// Fills in `index->baked_occluders` from the tree. Returns false if allocation fails.
[[nodiscard]] bool vci_find_baked_occluders(leaf_index *index);
// Records that the `count` entities in `ids` were added, changed or removed.
void vci_mark_baked_occluders_dirty(leaf_index *index, const uint32_t *ids, uint32_t count);
// Checks the occluders again if any was marked. Call it at each commit.
void vci_update_baked_occluders(leaf_index *index);

// Returns how many of the first `baked_occluders.ids` may be invalid for `observer`.
static inline uint32_t get_suspect_occluder_count(const leaf_index *index,
                                                  const vc_observer *observer) {
    const bool sees_default_layer =
        observer->layers == 0 || observer->layers & DEFAULT_OCCLUDER_LAYERS;
    return sees_default_layer ? index->baked_occluders.suspect_count : index->baked_occluders.count;
}

// Returns the id of an invalid occluder that was baked in a visible leaf, or VC_NONE.
uint32_t vci_find_visible_invalid_occluder(const leaf_index *index, const vc_pass *pass,
                                           leaf_flags_fn *get_leaf_flags);
// Appends the explanation for such an occluder to `text`, a buffer of `size` bytes.
void vci_explain_invalid_occluder(uint32_t id, char *text, size_t size);

#endif
