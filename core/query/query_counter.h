// Counts the queries of a Stage, for the migration policy. A query may not change the Stage, so
// each vc_query counts its own runs, and a commit sums them.
#ifndef CORE_QUERY_QUERY_COUNTER_H
#define CORE_QUERY_QUERY_COUNTER_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct query_counter {
    uint64_t run_count;
    struct query_counter_list *list; // Null once the Stage is destroyed.
    struct query_counter *previous, *next;
} query_counter;

typedef struct query_counter_list {
    atomic_bool is_locked; // A spin lock: any thread may create or destroy a query.
    query_counter *first;
    uint64_t run_count; // The uncollected runs of destroyed queries.
} query_counter_list;

void vci_register_query_counter(query_counter *counter, query_counter_list *list);
// Does nothing if `counter` is in no list.
void vci_unregister_query_counter(query_counter *counter);
// Returns the number of runs since the last call.
uint64_t vci_collect_query_counts(query_counter_list *list);

#endif
