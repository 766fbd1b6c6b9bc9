// A bidirectional depth-first search. What blocks the lines is often near one end. A search from
// that end finds it at once, while one from the other end first tries every path across open space.
// So the two directions alternate.
#include "level/bake/pvs/search.h"

// A search that gets this deep assumes that there is a line.
constexpr uint32_t MAX_SEARCH_DEPTH = 256;

typedef enum search_result {
    SEARCH_NO_LINE,
    SEARCH_POSSIBLE_LINE,
    SEARCH_IN_PROGRESS
} search_result;

void vci_init_line_search(line_search *search, const pvs_state *state, memory_arena *arena) {
    *search = (line_search){.state = state};
    for (int i = 0; i < 2; i++)
        search->directions[i] = (search_direction){
            .portal_list = i ? &state->graph.entries : &state->graph.exits,
            .stack = vci_arena_allocate(arena, MAX_SEARCH_DEPTH + 1, sizeof(search_stack_entry)),
            .on_path = vci_arena_allocate(arena, state->row_word_count, sizeof(uint64_t))};
}

static void push_cluster(search_direction *direction, search_stack_entry *entry, uint32_t cluster) {
    direction->top = entry;
    entry->cluster = cluster;
    entry->next_portal = direction->portal_list->first_portal[cluster];
    bitset_insert(direction->on_path, cluster);
}

// Continues until the beam has entered one more cluster, or no path is left.
static search_result advance_search(line_search *search, search_direction *direction,
                                    uint32_t end_cluster) {
    const pvs_state *state = search->state;
    const pvs_portal_list *portal_list = direction->portal_list;
    for (;;) {
        search_stack_entry *entry = direction->top;
        if (entry->next_portal == portal_list->first_portal[entry->cluster + 1]) {
            if (entry == direction->stack) return SEARCH_NO_LINE;
            bitset_remove(direction->on_path, direction->top--->cluster);
            continue;
        }
        uint32_t portal = entry->next_portal++, target = portal_list->target_clusters[portal];
        if (bitset_contains(direction->on_path, target) || !may_lie_between(search, target))
            continue;
        search->test_count++;
        if (!state->kernels->clip_beam(&entry->beam, &portal_list->portals[portal],
                                       state->graph.epsilon, &entry[1].beam))
            continue;
        push_cluster(direction, entry + 1, target);
        return target == end_cluster || entry + 1 == direction->stack + MAX_SEARCH_DEPTH
                   ? SEARCH_POSSIBLE_LINE
                   : SEARCH_IN_PROGRESS;
    }
}

bool vci_search_for_line(line_search *search, uint32_t source_exit, uint32_t last_cluster,
                         uint32_t goal_entry, uint64_t max_test_count) {
    const cluster_graph *graph = &search->state->graph;
    search_direction *directions = search->directions;
    uint32_t ends[2] = {graph->exits.target_clusters[source_exit], last_cluster};
    search->test_count++;
    if (!search->state->kernels->create_beams(
            &graph->exits.portals[source_exit], &graph->exits.portals[goal_entry], graph->epsilon,
            &directions[0].stack->beam, &directions[1].stack->beam))
        return false;
    if (ends[0] == ends[1]) return true;
    for (int i = 0; i < 2; i++) push_cluster(&directions[i], directions[i].stack, ends[i]);
    search_result result = SEARCH_IN_PROGRESS;
    for (int i = 1; result == SEARCH_IN_PROGRESS && search->test_count < max_test_count; i = !i)
        result = advance_search(search, &directions[i], ends[!i]);
    for (int i = 0; i < 2; i++)
        for (const search_stack_entry *entry = directions[i].stack; entry <= directions[i].top;
             entry++)
            bitset_remove(directions[i].on_path, entry->cluster);
    return result != SEARCH_NO_LINE;
}
