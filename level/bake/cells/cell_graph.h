// The adjacency graph of the cells: which cells meet, over what area, and how much of it is open.
#ifndef LEVEL_BAKE_CELLS_CELL_GRAPH_H
#define LEVEL_BAKE_CELLS_CELL_GRAPH_H

#include "level/bake/cells/partition.h"

// Where two cells meet in the plane of one node. Areas are in units of space_partition.size
// squared.
typedef struct cell_border {
    uint32_t cells[2]; // The lower index first.
    uint32_t node;
    float area;
    float open_areas[2]; // The area open to sight from each cell, with all doors open.
    bool has_door;
} cell_border;

static inline float get_two_way_open_area(const cell_border *border) {
    return border->open_areas[0] < border->open_areas[1] ? border->open_areas[0]
                                                         : border->open_areas[1];
}

static inline void accumulate_border(cell_border *sum, const cell_border *border) {
    sum->area += border->area;
    sum->has_door |= border->has_door;
    for (int side = 0; side < 2; side++) sum->open_areas[side] += border->open_areas[side];
}

// The area of a cell's boundary, and the parts of it that are fronts and backs of occluders.
typedef struct cell_surface {
    float area, front_area, back_area;
    // An estimate, from 0 to 1, that the cell is in front of the occluders. vci_merge_cells sets
    // it.
    float interior_weight;
} cell_surface;

// A cell is a set of leaves. Cell 0 is the solid cell: the leaves that no sight from the others
// enters. It has no borders.
typedef struct cell_graph {
    DYNAMIC_ARRAY(cell_border) borders; // Sorted by cells, then node, after the first contraction.
    cell_surface *surfaces;             // By cell.
    uint32_t cell_count;
    uint32_t *leaf_cells; // The cell of each leaf.
    uint32_t leaf_count;
} cell_graph;

// Builds a graph in which leaf i is cell i + 1.
bool vci_build_cell_graph(bake_context *context, const space_partition *partition,
                          cell_graph *graph);
void vci_free_cell_graph(bake_context *context, cell_graph *graph);

// Merges each cell i into cell `parents[i]`, which must be at most i, and renumbers the cells.
// Overwrites `parents`.
void vci_contract_cell_graph(cell_graph *graph, uint32_t *parents);

// Merges into the solid cell each cell that no sight enters from in front of an occluder.
bool vci_remove_solid_cells(bake_context *context, cell_graph *graph);

// Merges cells until at most `target_count` are left that could still merge. Cells merge through a
// crack or an occluder only if `is_forced`, and never through a door.
bool vci_merge_cells(bake_context *context, cell_graph *graph, uint32_t target_count,
                     bool is_forced);

#endif
