// The entities that one observer sees, as id lists and as a bitset. Links and Views both store
// these.
#ifndef CORE_WORLD_VISIBLE_SET_H
#define CORE_WORLD_VISIBLE_SET_H

#include "core/world/id_list.h"

typedef struct visible_set {
    uint32_array models, lights;
    uint64_array bitset; // Both lists, after vci_visible_set_fill_bitset.
} visible_set;

static inline bool visible_set_contains(const visible_set *set, uint32_t id) {
    return id / 64 < set->bitset.count && bitset_contains(set->bitset.items, id);
}

// Returns whether iterating over `id_count` ids is faster than iterating over the words of `set`.
static inline bool is_sparse_in_bitset(size_t id_count, const uint64_array *set) {
    return id_count < set->count / 2;
}

static inline size_t visible_set_get_count(const visible_set *set) {
    return (size_t)set->models.count + set->lights.count;
}

// To maintain the bitset, clear the set, fill the lists, and then fill the bitset. The functions
// that return bool return false if allocation fails.
bool vci_visible_set_clear(visible_set *set, const vc_stage *stage);
// Splits a query's `result` into models and lights. Keeps a light only if its sphere or cone, and
// not just its bounds, may overlap the volume of one of `eyes`.
bool vci_visible_set_fill_lists(visible_set *set, const vc_stage *stage, vc_ids result,
                                const vc_observer *eyes, uint32_t eye_count);
void vci_visible_set_fill_bitset(visible_set *set);
// Grows `set` to one bit for each entity id of `stage`.
bool vci_grow_id_bitset(uint64_array *set, const vc_stage *stage);
void vci_visible_set_free(visible_set *set, const vc_allocator *allocator);

#endif
