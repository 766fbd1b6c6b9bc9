// Builds the cell graph from the faces of the partition, contracts it, and finds the solid cells.
#include "level/bake/cells/cell_graph.h"

#include "common/base/invariant.h"
#include "level/bake/cells/digraph.h"
#include "level/bake/cells/faces.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

// A smaller fraction of a cell's surface may be only the rounding error of a sum of areas.
constexpr float MIN_FRONT_FRACTION = 1e-5F;

typedef struct border_collector {
    bake_context *context;
    const space_partition *partition;
    DYNAMIC_ARRAY(cell_border) borders;
} border_collector;

static cell_border sort_border_cells(cell_border border) {
    if (border.cells[0] <= border.cells[1]) return border;
    cell_border swapped = border;
    for (int side = 0; side < 2; side++) {
        swapped.cells[side] = border.cells[!side];
        swapped.open_areas[side] = border.open_areas[!side];
    }
    return swapped;
}

static bool add_face_border(void *user, const leaf_face *face) {
    border_collector *collector = user;
    double unit_area = collector->partition->size * collector->partition->size;
    cell_border border = {.cells = {face->leaves[0] + 1, face->leaves[1] + 1},
                          .node = face->node,
                          .area = (float)(face->area / unit_area)};
    for (uint32_t i = 0; i < face->openings.count; i++) {
        const open_fragment *opening = &face->openings.items[i];
        // FLT_MIN keeps the smallest opening from rounding to none.
        border.open_areas[opening->side] += (float)(opening->area / unit_area) + FLT_MIN;
        border.has_door |= opening->door != VC_NONE;
    }
    return ARRAY_PUSH(collector->context->allocator, collector->borders, sort_border_cells(border));
}

static bool collect_batch_borders(void *argument, uint32_t batch) {
    border_collector *collector = (border_collector *)argument + batch;
    return vci_visit_faces(collector->context, collector->partition, batch, add_face_border,
                           collector);
}

static bool find_borders(bake_context *context, const space_partition *partition,
                         cell_graph *graph) {
    uint32_t batch_count = vci_count_face_batches(partition);
    border_collector *collectors =
        vci_allocate(context->allocator, batch_count, sizeof *collectors);
    if (!collectors) return false;
    for (uint32_t i = 0; i < batch_count; i++)
        collectors[i] = (border_collector){context, partition, {0}};
    bool ok = vci_bake_run_parallel(context, collect_batch_borders, collectors, batch_count);
    size_t border_count = 0;
    for (uint32_t i = 0; i < batch_count; i++) border_count += collectors[i].borders.count;
    ok = ok && ARRAY_RESERVE(context->allocator, graph->borders, border_count);
    for (uint32_t i = 0; i < batch_count; i++) {
        for (uint32_t k = 0; ok && k < collectors[i].borders.count; k++)
            graph->borders.items[graph->borders.count++] = collectors[i].borders.items[k];
        ARRAY_FREE(context->allocator, collectors[i].borders);
    }
    vci_free(context->allocator, collectors);
    return ok;
}

bool vci_build_cell_graph(bake_context *context, const space_partition *partition,
                          cell_graph *graph) {
    uint32_t leaf_count = partition->leaf_count;
    *graph = (cell_graph){
        .surfaces = vci_allocate(context->allocator, leaf_count + 1, sizeof(cell_surface)),
        .cell_count = leaf_count + 1,
        .leaf_cells = vci_allocate(context->allocator, leaf_count, sizeof(uint32_t)),
        .leaf_count = leaf_count};
    if (!graph->surfaces || !graph->leaf_cells || !find_borders(context, partition, graph))
        return false;
    for (uint32_t i = 0; i < leaf_count; i++) graph->leaf_cells[i] = i + 1;
    for (uint32_t i = 0; i < graph->borders.count; i++) {
        const cell_border *border = &graph->borders.items[i];
        for (int side = 0; side < 2; side++) {
            cell_surface *surface = &graph->surfaces[border->cells[side]];
            surface->area += border->area;
            surface->front_area += fmaxf(border->area - border->open_areas[side], 0);
            surface->back_area += fmaxf(border->area - border->open_areas[!side], 0);
        }
    }
    return true;
}

void vci_free_cell_graph(bake_context *context, cell_graph *graph) {
    ARRAY_FREE(context->allocator, graph->borders);
    vci_free(context->allocator, graph->surfaces);
    vci_free(context->allocator, graph->leaf_cells);
    *graph = (cell_graph){};
}

static int compare_borders(const void *left, const void *right) {
    const cell_border *a = left, *b = right;
    if (a->cells[0] != b->cells[0]) return THREE_WAY_COMPARE(a->cells[0], b->cells[0]);
    return a->cells[1] != b->cells[1] ? THREE_WAY_COMPARE(a->cells[1], b->cells[1])
                                      : THREE_WAY_COMPARE(a->node, b->node);
}

static void merge_equal_borders(cell_graph *graph) {
    cell_border *borders = graph->borders.items;
    uint32_t kept_count = 0;
    if (graph->borders.count)
        qsort(borders, graph->borders.count, sizeof *borders, compare_borders);
    for (uint32_t i = 0; i < graph->borders.count; i++) {
        if (!kept_count || compare_borders(&borders[kept_count - 1], &borders[i]))
            borders[kept_count++] = borders[i];
        else accumulate_border(&borders[kept_count - 1], &borders[i]);
    }
    graph->borders.count = kept_count;
}

// Returns true if the invariants of a contracted `graph` hold.
static bool is_cell_graph_valid(const cell_graph *graph) {
    const cell_border *borders = graph->borders.items;
    for (uint32_t i = 0; i < graph->borders.count; i++) {
        const uint32_t *cells = borders[i].cells;
        if (cells[0] == 0 || cells[0] >= cells[1] || cells[1] >= graph->cell_count) return false;
        if (i > 0 && compare_borders(&borders[i - 1], &borders[i]) >= 0) return false;
    }
    for (uint32_t i = 0; i < graph->leaf_count; i++)
        if (graph->leaf_cells[i] >= graph->cell_count) return false;
    return true;
}

void vci_contract_cell_graph(cell_graph *graph, uint32_t *parents) {
    uint32_t count = 0, kept_count = 0;
    for (uint32_t i = 0; i < graph->cell_count; i++) {
        ASSERT_INVARIANT(parents[i] <= i);
        cell_surface part = graph->surfaces[i];
        if (parents[i] == i) graph->surfaces[count] = (cell_surface){};
        parents[i] = parents[i] == i ? count++ : parents[parents[i]];
        cell_surface *sum = &graph->surfaces[parents[i]];
        sum->area += part.area;
        sum->front_area += part.front_area;
        sum->back_area += part.back_area;
        if (part.area > 0)
            sum->interior_weight +=
                (part.interior_weight - sum->interior_weight) * (part.area / sum->area);
    }
    graph->cell_count = count;
    for (uint32_t i = 0; i < graph->leaf_count; i++)
        graph->leaf_cells[i] = parents[graph->leaf_cells[i]];
    for (uint32_t i = 0; i < graph->borders.count; i++) {
        cell_border border = graph->borders.items[i];
        for (int side = 0; side < 2; side++) border.cells[side] = parents[border.cells[side]];
        if (border.cells[0] == border.cells[1]) {
            float *area = &graph->surfaces[border.cells[0]].area;
            *area = fmaxf(*area - border.open_areas[0] - border.open_areas[1], border.area);
        } else if (border.cells[0] && border.cells[1]) {
            graph->borders.items[kept_count++] = sort_border_cells(border);
        }
    }
    graph->borders.count = kept_count;
    merge_equal_borders(graph);
    ASSERT_INVARIANT(is_cell_graph_valid(graph));
}

// Which cells are in front of the occluders is an estimate, but any choice is conservative: an eye
// in the solid cell sees everything, and no eye elsewhere sees into it.
bool vci_remove_solid_cells(bake_context *context, cell_graph *graph) {
    digraph sight = {.allocator = context->allocator};
    bool ok = true;
    for (uint32_t i = 0; ok && i < 2 * graph->borders.count; i++) {
        const cell_border *border = &graph->borders.items[i / 2];
        if (border->open_areas[i % 2] > 0)
            ok = vci_digraph_add_edge(&sight, border->cells[i % 2], border->cells[!(i % 2)]);
    }
    uint32_t *parents = vci_allocate(context->allocator, graph->cell_count, sizeof *parents);
    ok = ok && parents && vci_digraph_build_index(&sight, graph->cell_count);
    for (uint32_t i = 1; ok && i < graph->cell_count; i++) {
        const cell_surface *surface = &graph->surfaces[i];
        bool faces_occluders = surface->front_area > surface->area * MIN_FRONT_FRACTION &&
                               surface->front_area >= surface->back_area / 2;
        if (faces_occluders) vci_digraph_flood_fill(&sight, i);
    }
    bool has_interior_cells = sight.visited_count; // False if doors are the only occluders.
    for (uint32_t i = 1; ok && i < graph->cell_count; i++)
        parents[i] = !has_interior_cells || sight.predecessors[i] != VC_NONE ? i : 0;
    vci_digraph_free(&sight);
    if (ok) vci_contract_cell_graph(graph, parents);
    vci_free(context->allocator, parents);
    return ok;
}
