// Maintains a Stage's doubly linked list of query counters.
#include "core/query/query_counter.h"

// A spin lock suffices: it is held briefly, and is rarely contended.
static void lock_list(query_counter_list *list) {
    while (atomic_exchange_explicit(&list->is_locked, true, memory_order_acquire)) continue;
}

static void unlock_list(query_counter_list *list) {
    atomic_store_explicit(&list->is_locked, false, memory_order_release);
}

void vci_register_query_counter(query_counter *counter, query_counter_list *list) {
    lock_list(list);
    *counter = (query_counter){.list = list, .next = list->first};
    if (list->first) list->first->previous = counter;
    list->first = counter;
    unlock_list(list);
}

void vci_unregister_query_counter(query_counter *counter) {
    query_counter_list *list = counter->list;
    if (!list) return;
    lock_list(list);
    *(counter->previous ? &counter->previous->next : &list->first) = counter->next;
    if (counter->next) counter->next->previous = counter->previous;
    list->run_count += counter->run_count;
    counter->list = nullptr;
    unlock_list(list);
}

uint64_t vci_collect_query_counts(query_counter_list *list) {
    lock_list(list);
    uint64_t run_count = list->run_count;
    list->run_count = 0;
    for (query_counter *counter = list->first; counter; counter = counter->next) {
        run_count += counter->run_count;
        counter->run_count = 0;
    }
    unlock_list(list);
    return run_count;
}
