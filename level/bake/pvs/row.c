// The clusters that are visible from the source are connected, so the row grows outward: each
// neighbor of a visible cluster is tested in turn. Rays prove most of the visible ones. For the
// others, a search follows every path from an exit of the source to an entry of the goal, and
// narrows a beam along it. The goal is hidden only if no line is left on any path.
#include "level/bake/pvs/row.h"

#include "common/base/bitset.h"
#include "common/base/clock.h"
#include "common/base/random.h"

#include <string.h>

// The rays for each undecided exit. A search that finds a line costs about as much as 20 rays.
constexpr int REUSED_ORIGIN_RAY_COUNT = 4;
constexpr int RANDOM_ORIGIN_RAY_COUNT = 12;

// The portal tests between two reads of the clock.
constexpr uint64_t DEADLINE_CHECK_INTERVAL = 1'000;

// As a fraction of a portal's width: rays avoid its edges, where lines only graze.
constexpr float EDGE_INSET = 0.002F;

void vci_init_row_worker(row_worker *worker, const pvs_state *state, memory_arena *arena) {
    uint32_t count = state->graph.cluster_count;
    *worker = (row_worker){.state = state,
                           .queue = vci_arena_allocate(arena, count, sizeof(uint32_t)),
                           .ray_origins = vci_arena_allocate(arena, count, sizeof(ray_origin))};
    vci_init_line_search(&worker->search, state, arena);
}

static void add_visible(row_worker *worker, uint32_t cluster) {
    if (bitset_contains(worker->visible, cluster)) return;
    bitset_insert(worker->visible, cluster);
    worker->queue[worker->queue_count++] = cluster;
    worker->ray_origins[cluster].exit = VC_NONE;
}

// Lines that are hard to find pass near the edges of portals, so the samples are denser there.
static void sample_portal_point(row_worker *worker, const pvs_portal *portal, float point[3]) {
    uint64_t bits = rng_next(&worker->random);
    float u = ((float)(bits & 0xFFFF) + 0.5F) * 0x1p-16F,
          v = ((float)(bits >> 48) + 0.5F) * 0x1p-16F;
    for (int i = 0; i < 2; i++) {
        u = u * u * (3 - 2 * u);
        v = v * v * (3 - 2 * v);
    }
    u = EDGE_INSET + (1 - 2 * EDGE_INSET) * u;
    v = EDGE_INSET + (1 - 2 * EDGE_INSET) * v;
    for (int k = 0; k < 3; k++) {
        const float *corners = portal->corners[k];
        point[k] = (1 - v) * (corners[0] + u * (corners[1] - corners[0])) +
                   v * (corners[3] + u * (corners[2] - corners[3]));
    }
}

static void cast_ray(row_worker *worker, const ray_origin *from, const pvs_portal *target) {
    const pvs_portal_list *exits = &worker->state->graph.exits;
    pvs_ray ray = {.distance = 0};
    sample_portal_point(worker, target, ray.direction);
    float exit_rate = 0, target_rate = 0;
    for (int k = 0; k < 3; k++) {
        ray.origin[k] = from->origin[k];
        ray.direction[k] -= from->origin[k];
        exit_rate += ray.direction[k] * exits->portals[from->exit].normal[k];
        target_rate += ray.direction[k] * target->normal[k];
    }
    if (!(exit_rate > 0 && target_rate > 0)) return;
    for (uint32_t exit = from->exit; exit != VC_NONE; worker->search.test_count++) {
        uint32_t cluster = exits->target_clusters[exit];
        if (is_potentially_visible(worker->state, worker->search.source, cluster))
            add_visible(worker, cluster);
        worker->ray_origins[cluster] = *from;
        exit = worker->state->kernels->advance_ray(exits, cluster, &ray);
    }
}

// Casts rays at `exit` of the visible `cluster`: from the origin that reached that cluster, then
// from random ones.
static void cast_rays_at_exit(row_worker *worker, uint32_t cluster, uint32_t exit) {
    const pvs_portal_list *exits = &worker->state->graph.exits;
    const pvs_portal *target = &exits->portals[exit];
    uint32_t goal = worker->search.goal, first = exits->first_portal[worker->search.source];
    uint32_t count = exits->first_portal[worker->search.source + 1] - first;
    ray_origin from = worker->ray_origins[cluster];
    for (int i = 0; from.exit != VC_NONE && i < REUSED_ORIGIN_RAY_COUNT &&
                    !bitset_contains(worker->visible, goal);
         i++)
        cast_ray(worker, &from, target);
    for (int i = 0; i < RANDOM_ORIGIN_RAY_COUNT && !bitset_contains(worker->visible, goal); i++) {
        from.exit = first + rng_below(&worker->random, count);
        if (!may_lie_between(&worker->search, exits->target_clusters[from.exit])) continue;
        sample_portal_point(worker, &exits->portals[from.exit], from.origin);
        cast_ray(worker, &from, target);
    }
}

static void search_through_exit(row_worker *worker, uint32_t cluster, uint32_t exit) {
    const pvs_portal_list *exits = &worker->state->graph.exits;
    line_search *search = &worker->search;
    uint64_t max_test_count = search->test_count + worker->state->pair_budget;
    for (uint32_t i = exits->first_portal[search->source];
         i < exits->first_portal[search->source + 1]; i++)
        if (may_lie_between(search, exits->target_clusters[i]) &&
            vci_search_for_line(search, i, cluster, exit, max_test_count)) {
            add_visible(worker, search->goal);
            return;
        }
}

static void assume_visible(row_worker *worker, uint32_t, uint32_t) {
    add_visible(worker, worker->search.goal);
}

// Calls `test` for each exit of the visible `cluster` that leads to an undecided cluster.
static void test_exits(row_worker *worker, uint32_t cluster,
                       void (*test)(row_worker *worker, uint32_t cluster, uint32_t exit)) {
    const pvs_portal_list *exits = &worker->state->graph.exits;
    for (uint32_t exit = exits->first_portal[cluster]; exit < exits->first_portal[cluster + 1];
         exit++) {
        uint32_t goal = worker->search.goal = exits->target_clusters[exit];
        if (!bitset_contains(worker->visible, goal) &&
            is_potentially_visible(worker->state, worker->search.source, goal) &&
            may_lie_between(&worker->search, cluster))
            test(worker, cluster, exit);
    }
}

static void start_row(row_worker *worker, uint32_t source) {
    const pvs_state *state = worker->state;
    const pvs_portal_list *exits = &state->graph.exits;
    worker->random = worker->search.source = source;
    worker->search.test_count = worker->queue_count = 0;
    memset(worker->visible, 0, state->row_word_count * sizeof *worker->visible);
    add_visible(worker, source);
    for (uint32_t i = exits->first_portal[source]; i < exits->first_portal[source + 1]; i++)
        add_visible(worker, exits->target_clusters[i]);
    for (size_t word = 0; state->graph.is_symmetric && word < state->row_word_count; word++)
        for (uint64_t remaining_bits =
                 state->complete_rows[word] & state->rows[source * state->row_word_count + word];
             remaining_bits;)
            add_visible(worker, (uint32_t)(64 * word) + pop_lowest_bit(&remaining_bits));
}

bool vci_compute_pvs_row(row_worker *worker, uint32_t source, uint64_t *row) {
    const pvs_state *state = worker->state;
    worker->visible = row;
    start_row(worker, source);
    uint32_t ray_cursor = 1, search_cursor = 1;
    for (uint64_t last_check = 0;
         search_cursor < worker->queue_count && worker->search.test_count < state->row_budget;) {
        if (worker->search.test_count > last_check + DEADLINE_CHECK_INTERVAL) {
            if (vci_get_time_ns() >= state->deadline_ns) break;
            last_check = worker->search.test_count;
        }
        if (ray_cursor < worker->queue_count)
            test_exits(worker, worker->queue[ray_cursor++], cast_rays_at_exit);
        else test_exits(worker, worker->queue[search_cursor++], search_through_exit);
    }
    bool is_complete = search_cursor == worker->queue_count;
    while (search_cursor < worker->queue_count)
        test_exits(worker, worker->queue[search_cursor++], assume_visible);
    return is_complete;
}
