// Merges cells in rounds. Each cell proposes to merge with the larger neighbor for which the
// estimated loss of culling is smallest, and the cheapest proposals are applied. Any merge is
// conservative, since a cell hides nothing from itself. A poor merge joins a room to the space
// behind its occluders, which then hide nothing.
#include "common/base/union_find.h"
#include "level/bake/cells/cell_graph.h"

#include <float.h>
#include <stdlib.h>

// The iterations of compute_interior_weights.
constexpr int RELAXATION_ITERATIONS = 40;

// A cell does not merge through a smaller fraction of its surface, which is a crack or a doorway.
constexpr double MIN_OPEN_FRACTION = 0.05;
// The cost of occluded area between two cells, relative to open area.
constexpr double OCCLUDED_AREA_WEIGHT = 4;
// The weight of a cell behind the occluders, through which little is seen.
constexpr double MIN_INTERIOR_WEIGHT = 0.01;

typedef struct merge_proposal {
    float cost;
    uint32_t cell, neighbor;
} merge_proposal;

// A random walk from a cell ends at the front or the back of an occluder. The interior weight is
// the probability of a front, which drops steeply across a crack. Jacobi iteration computes it.
static bool compute_interior_weights(bake_context *context, cell_graph *graph) {
    cell_surface *cells = graph->surfaces;
    float (*sums)[2] = vci_allocate(context->allocator, graph->cell_count, sizeof *sums);
    if (!sums) return false;
    for (uint32_t i = 0; i < graph->cell_count; i++)
        cells[i].interior_weight = cells[i].front_area > cells[i].back_area;
    for (int iteration = 0; iteration < RELAXATION_ITERATIONS; iteration++) {
        for (uint32_t i = 0; i < graph->cell_count; i++) {
            sums[i][0] = cells[i].front_area;
            sums[i][1] = cells[i].front_area + cells[i].back_area + FLT_MIN;
        }
        for (uint32_t i = 0; i < graph->borders.count; i++) {
            const cell_border *border = &graph->borders.items[i];
            float open_area = get_two_way_open_area(border);
            for (int side = 0; side < 2; side++) {
                sums[border->cells[side]][0] +=
                    open_area * cells[border->cells[!side]].interior_weight;
                sums[border->cells[side]][1] += open_area;
            }
        }
        for (uint32_t i = 0; i < graph->cell_count; i++)
            cells[i].interior_weight = sums[i][0] / sums[i][1];
    }
    vci_free(context->allocator, sums);
    return true;
}

static float compute_merge_cost(const cell_surface *smaller_surface,
                                const cell_surface *larger_surface, const cell_border *border,
                                bool is_forced) {
    double open_area = get_two_way_open_area(border) + FLT_MIN,
           open_fraction = open_area / (smaller_surface->area + FLT_MIN);
    if (border->has_door || !(is_forced || open_fraction > MIN_OPEN_FRACTION)) return INFINITY;
    double occlusion_factor = 1 + OCCLUDED_AREA_WEIGHT * (border->area - open_area) / open_area;
    double interior_weight =
        fmaxf(smaller_surface->interior_weight, larger_surface->interior_weight) +
        MIN_INTERIOR_WEIGHT;
    double size = sqrt((double)smaller_surface->area * larger_surface->area); // Cells grow evenly.
    // The roots keep the cost in float range.
    return (float)sqrt(sqrt(size / open_fraction * occlusion_factor * interior_weight));
}

static int compare_by_cost(const void *left, const void *right) {
    const merge_proposal *a = left, *b = right;
    return a->cost != b->cost ? THREE_WAY_COMPARE(a->cost, b->cost)
                              : THREE_WAY_COMPARE(a->cell, b->cell);
}

// Writes each cell's cheapest proposal to `proposals`, sorted by cost, and returns their count.
static uint32_t collect_proposals(const cell_graph *graph, bool is_forced,
                                  merge_proposal *proposals) {
    for (uint32_t i = 0; i < graph->cell_count; i++) proposals[i].cost = INFINITY;
    const cell_border *borders = graph->borders.items;
    for (uint32_t i = 0; i < graph->borders.count;) {
        cell_border sum = borders[i++];
        while (i < graph->borders.count && borders[i].cells[0] == sum.cells[0] &&
               borders[i].cells[1] == sum.cells[1])
            accumulate_border(&sum, &borders[i++]);
        int smaller = graph->surfaces[sum.cells[1]].area < graph->surfaces[sum.cells[0]].area;
        uint32_t cell = sum.cells[smaller], neighbor = sum.cells[!smaller];
        float cost =
            compute_merge_cost(&graph->surfaces[cell], &graph->surfaces[neighbor], &sum, is_forced);
        if (cost < proposals[cell].cost) proposals[cell] = (merge_proposal){cost, cell, neighbor};
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < graph->cell_count; i++)
        if (proposals[i].cost < INFINITY) proposals[count++] = proposals[i];
    qsort(proposals, count, sizeof *proposals, compare_by_cost);
    return count;
}

static void apply_proposals(cell_graph *graph, const merge_proposal *proposals, uint32_t count,
                            uint32_t *parents) {
    for (uint32_t i = 0; i < graph->cell_count; i++) parents[i] = i;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t cell_root = union_find_root(parents, proposals[i].cell),
                 neighbor_root = union_find_root(parents, proposals[i].neighbor);
        parents[cell_root > neighbor_root ? cell_root : neighbor_root] =
            cell_root > neighbor_root ? neighbor_root : cell_root;
    }
    vci_contract_cell_graph(graph, parents);
}

bool vci_merge_cells(bake_context *context, cell_graph *graph, uint32_t target_count,
                     bool is_forced) {
    merge_proposal *proposals =
        vci_allocate(context->allocator, graph->cell_count, sizeof *proposals);
    uint32_t *parents = vci_allocate(context->allocator, graph->cell_count, sizeof *parents);
    bool ok = proposals && parents && compute_interior_weights(context, graph);
    for (uint32_t initial_count = graph->cell_count; ok;) {
        uint32_t count = collect_proposals(graph, is_forced, proposals);
        if (count <= target_count) break;
        uint32_t excess_count = count - target_count + target_count / 16,
                 round_limit = count / 3 + 1;
        apply_proposals(graph, proposals, excess_count < round_limit ? excess_count : round_limit,
                        parents);
        ok = vci_bake_report_progress(context, 1 - (double)graph->cell_count / initial_count);
    }
    vci_free(context->allocator, proposals);
    vci_free(context->allocator, parents);
    return ok;
}
