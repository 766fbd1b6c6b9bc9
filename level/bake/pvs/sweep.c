// Converts the cluster graph to the axes and the cluster order of each class of lines.
#include "level/bake/pvs/sweep.h"

#include "common/geometry/aabb.h"

#include <stdlib.h>

// The relative error of a normal's float component, and the absolute error of a slope stored near
// 2. Both widen the interval of slopes that cross a portal. A component that is exactly 0 has no
// error.
constexpr float SLOPE_ERROR = 4 * FLT_EPSILON;

typedef struct cluster_position {
    float position;
    uint32_t cluster;
} cluster_position;

static int compare_positions(const void *left, const void *right) {
    const cluster_position *a = left, *b = right;
    if (a->position != b->position) return a->position < b->position ? -1 : 1;
    return (a->cluster > b->cluster) - (a->cluster < b->cluster);
}

// Returns false if no line of the class crosses `portal`.
static bool make_sweep_portal(const pvs_portal *portal, int class_index, sweep_portal *converted) {
    float normal[3];
    for (int k = 0; k < 3; k++) {
        int axis = (class_index / 2 + k) % 3;
        float sign = !k && class_index % 2 ? -1 : 1;
        normal[k] = sign * portal->normal[axis];
        converted->box.min[k] = FLT_MAX;
        converted->box.max[k] = -FLT_MAX;
        for (int i = 0; i < 4; i++) {
            float coordinate = converted->corners[k][i] = sign * portal->corners[axis][i];
            converted->box.min[k] = min_float(converted->box.min[k], coordinate);
            converted->box.max[k] = max_float(converted->box.max[k], coordinate);
        }
    }
    bool has_slopes[4]; // By bound: some line with a slope of that sign crosses.
    for (int view = 0; view < 2; view++) {
        // A line crosses if normal[0] + across * slope + the other view's term is above zero.
        float across = normal[1 + view], other = fabsf(normal[2 - view]);
        float other_terms = normal[0] + other + SLOPE_ERROR * (fabsf(normal[0]) + other);
        if (other_terms + fabsf(across) <= 0) return false;
        float *slopes = converted->slopes + 2 * view;
        slopes[0] = slopes[1] = 3;
        if (other_terms < fabsf(across))
            slopes[across > 0] = 2 + SLOPE_ERROR + other_terms / fabsf(across);
        has_slopes[2 * view] = other_terms > 0 || across > 0;
        has_slopes[2 * view + 1] = other_terms > 0 || across < 0;
    }
    converted->quadrants = 0;
    for (int quadrant = 0; quadrant < 4; quadrant++)
        if (has_slopes[quadrant & 1] && has_slopes[2 + quadrant / 2])
            converted->quadrants |= 1U << quadrant;
    return true;
}

static void rank_clusters(const cluster_graph *graph, int class_index, cluster_position *order,
                          sweep_class_graph *result) {
    const pvs_portal_list *exits = &graph->exits;
    for (uint32_t cluster = 0; cluster < graph->cluster_count; cluster++) {
        float low = 1, high = -1;
        for (uint32_t i = exits->first_portal[cluster]; i < exits->first_portal[cluster + 1]; i++)
            for (int corner = 0; corner < 4; corner++) {
                low = min_float(low, exits->portals[i].corners[class_index / 2][corner]);
                high = max_float(high, exits->portals[i].corners[class_index / 2][corner]);
            }
        order[cluster] = (cluster_position){class_index % 2 ? -low - high : low + high, cluster};
    }
    qsort(order, graph->cluster_count, sizeof *order, compare_positions);
    for (uint32_t rank = 0; rank < graph->cluster_count; rank++)
        result->cluster_ranks[result->ranked_clusters[rank] = order[rank].cluster] = rank;
}

bool vci_build_sweep_classes(const cluster_graph *graph, memory_arena *arena,
                             sweep_class_graph classes[SWEEP_CLASS_COUNT]) {
    const pvs_portal_list *exits = &graph->exits;
    uint32_t count = graph->cluster_count;
    cluster_position *order = vci_arena_allocate(arena, count, sizeof *order);
    for (int class_index = 0; class_index < SWEEP_CLASS_COUNT; class_index++) {
        sweep_class_graph *result = &classes[class_index];
        result->cluster_ranks = vci_arena_allocate(arena, count, sizeof(uint32_t));
        result->ranked_clusters = vci_arena_allocate(arena, count, sizeof(uint32_t));
        result->first_portal = vci_arena_allocate(arena, (size_t)count + 1, sizeof(uint32_t));
        result->sweep_portals =
            vci_arena_allocate(arena, exits->first_portal[count], sizeof(sweep_portal));
        if (arena->failed) return false;
        rank_clusters(graph, class_index, order, result);
        for (uint32_t rank = 0, portal_count = 0; rank < count;
             result->first_portal[++rank] = portal_count) {
            uint32_t cluster = result->ranked_clusters[rank];
            for (uint32_t i = exits->first_portal[cluster]; i < exits->first_portal[cluster + 1];
                 i++) {
                result->sweep_portals[portal_count].target_rank =
                    result->cluster_ranks[exits->target_clusters[i]];
                portal_count += make_sweep_portal(&exits->portals[i], class_index,
                                                  &result->sweep_portals[portal_count]);
            }
        }
    }
    return true;
}
