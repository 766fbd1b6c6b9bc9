// Array types and operations for lists of entity ids and handles.
#ifndef CORE_WORLD_ID_LIST_H
#define CORE_WORLD_ID_LIST_H

#include "common/base/bitset.h"
#include "common/base/memory.h"

#include <string.h>
#include <viscell/query.h>

typedef DYNAMIC_ARRAY(uint64_t) uint64_array;
typedef DYNAMIC_ARRAY(vc_entity) entity_handle_array;

#define ARRAY_AS_IDS(array) ((vc_ids){(array).items, (array).count})

#define SWAP_VALUES(a, b)                                                                          \
    do {                                                                                           \
        typeof(a) swapped = (a);                                                                   \
        (a) = (b);                                                                                 \
        (b) = swapped;                                                                             \
    } while (0)

static inline bool entity_handles_equal(vc_entity a, vc_entity b) {
    return a.id == b.id && a.generation == b.generation;
}

// Replaces the content of `destination` by `source`. Returns false if allocation fails.
static inline bool id_list_copy(const vc_allocator *allocator, uint32_array *destination,
                                vc_ids source) {
    if (!ARRAY_RESERVE(allocator, *destination, source.count)) return false;
    if (source.count) memcpy(destination->items, source.ids, source.count * sizeof *source.ids);
    destination->count = source.count;
    return true;
}

static inline void id_list_insert_into_bitset(vc_ids list, uint64_t *set) {
#pragma GCC unroll 8
    for (size_t i = 0; i < list.count; i++) bitset_insert(set, list.ids[i]);
}

// Writes to `out` the ids of `list` that are in `set`, and returns their count. `out` has capacity
// for the whole list, and may be the list itself.
static inline uint32_t id_list_filter_by_bitset(vc_ids list, const uint64_t *set, uint32_t *out) {
    size_t kept_count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < list.count; i++) {
        uint32_t id = list.ids[i];
        out[kept_count] = id;
        kept_count += bitset_contains(set, id);
    }
    return (uint32_t)kept_count;
}

#endif
