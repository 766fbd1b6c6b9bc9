// Inserts and removes one observer in the observer lists of many entities.
#include "core/world/links/observer_list.h"

#include "common/base/invariant.h"

static bool grow_list(observer_list *list, const vc_allocator *allocator) {
    uint32_t *items = list->capacity ? list->heap_ids : nullptr, capacity = list->capacity;
    if (!vci_grow_array(allocator, &items, &capacity, 2 * (size_t)list->count, sizeof *items))
        return false;
    if (!list->capacity) memcpy(items, list->inline_ids, sizeof list->inline_ids);
    list->heap_ids = items;
    list->capacity = capacity;
    return true;
}

// Returns the list of ids.ids[i]. The lists are far apart in memory, and the branches on each one
// would keep the CPU from loading the next.
static observer_list *get_list_and_prefetch(observer_list *observer_lists, vc_ids ids, uint32_t i) {
    constexpr uint32_t PREFETCH_DISTANCE = 16;
    for (uint32_t ahead = i ? i + PREFETCH_DISTANCE : 0;
         ahead <= i + PREFETCH_DISTANCE && ahead < ids.count; ahead++)
        __builtin_prefetch(&observer_lists[ids.ids[ahead]], 1);
    return &observer_lists[ids.ids[i]];
}

bool vci_observer_lists_insert(observer_list *observer_lists, vc_ids ids, uint32_t observer,
                               const vc_allocator *allocator) {
    for (uint32_t i = 0; i < ids.count; i++) {
        observer_list *list = get_list_and_prefetch(observer_lists, ids, i);
        if (list->count == (list->capacity ? list->capacity : OBSERVER_LIST_INLINE_CAPACITY) &&
            !grow_list(list, allocator)) {
            vci_observer_lists_remove(observer_lists, (vc_ids){ids.ids, i}, observer);
            return false;
        }
        observer_list_get_ids(list)[list->count++] = observer;
    }
    return true;
}

void vci_observer_lists_remove(observer_list *observer_lists, vc_ids ids, uint32_t observer) {
    for (uint32_t i = 0; i < ids.count; i++) {
        observer_list *list = get_list_and_prefetch(observer_lists, ids, i);
        uint32_t *items = observer_list_get_ids(list), index = observer_list_find(list, observer);
        ASSERT_INVARIANT(index < list->count);
        items[index] = items[--list->count];
    }
}
