// The search for a line from one portal to another, through the clusters between them.
#ifndef LEVEL_BAKE_PVS_SEARCH_H
#define LEVEL_BAKE_PVS_SEARCH_H

#include "common/base/bitset.h"
#include "level/bake/pvs/beam.h"

// The state that all rows of a batch read.
typedef struct pvs_state {
    cluster_graph graph;
    const beam_kernels *kernels;
    size_t row_word_count;
    uint64_t *rows;                   // Each row is a superset of what its cluster sees.
    uint64_t *complete_rows;          // A bit for each cluster whose search ran to its end.
    uint64_t row_budget, pair_budget; // In portal tests.
    uint64_t deadline_ns;             // On the clock of vci_get_time_ns.
} pvs_state;

typedef struct search_stack_entry {
    pvs_beam beam;
    uint32_t cluster, next_portal;
} search_stack_entry;

// A depth-first search from one end of the lines toward the other.
typedef struct search_direction {
    const pvs_portal_list *portal_list;
    search_stack_entry *stack, *top;
    uint64_t *on_path; // A bit for each cluster on the stack.
} search_direction;

typedef struct line_search {
    const pvs_state *state;
    search_direction directions[2]; // Forward and backward.
    uint64_t test_count;            // The portal tests so far.
    uint32_t source, goal;          // The clusters at the ends of the lines.
} line_search;

static inline bool is_potentially_visible(const pvs_state *state, uint32_t from, uint32_t to) {
    return bitset_contains(state->rows + from * state->row_word_count, to);
}

// Returns false if the current rows show that `cluster` lies on no line from the source to the
// goal.
static inline bool may_lie_between(const line_search *search, uint32_t cluster) {
    return is_potentially_visible(search->state, search->source, cluster) &&
           is_potentially_visible(search->state, cluster, search->goal) &&
           cluster != search->source && cluster != search->goal;
}

// Sets arena->failed if memory runs out.
void vci_init_line_search(line_search *search, const pvs_state *state, memory_arena *arena);

// Returns false only if no line both leaves the source through `source_exit`, and leaves
// `last_cluster` through `goal_entry`. Both are indices of exits. Returns true once
// search->test_count reaches `max_test_count`.
bool vci_search_for_line(line_search *search, uint32_t source_exit, uint32_t last_cluster,
                         uint32_t goal_entry, uint64_t max_test_count);

#endif
