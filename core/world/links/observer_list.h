// The small vector in which each entity lists the sparse observers that see it.
#ifndef CORE_WORLD_LINKS_OBSERVER_LIST_H
#define CORE_WORLD_LINKS_OBSERVER_LIST_H

#include "core/world/id_list.h"

// With this capacity, a list takes half a cache line.
constexpr uint32_t OBSERVER_LIST_INLINE_CAPACITY = 6;

typedef struct observer_list {
    uint32_t count;
    uint32_t capacity; // Of `heap_ids`, or 0 while `inline_ids` is in use. It never shrinks.
    union {
        uint32_t inline_ids[OBSERVER_LIST_INLINE_CAPACITY];
        uint32_t *heap_ids;
    };
} observer_list;

static inline uint32_t *observer_list_get_ids(const observer_list *list) {
    return list->capacity ? list->heap_ids : (uint32_t *)list->inline_ids;
}

// Returns the index of `observer` in `list`, or the list's count.
static inline uint32_t observer_list_find(const observer_list *list, uint32_t observer) {
    const uint32_t *items = observer_list_get_ids(list);
    uint32_t index = 0;
    while (index < list->count && items[index] != observer) index++;
    return index;
}

// Inserts `observer` in the list of each entity in `ids`. If allocation fails, changes no list and
// returns false.
bool vci_observer_lists_insert(observer_list *observer_lists, vc_ids ids, uint32_t observer,
                               const vc_allocator *allocator);
// Removes `observer` from the list of each entity in `ids`. Each of those lists must contain it.
void vci_observer_lists_remove(observer_list *observer_lists, vc_ids ids, uint32_t observer);

#endif
