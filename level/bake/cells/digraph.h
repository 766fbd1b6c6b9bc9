// A directed graph in compressed sparse row (CSR) form, with a breadth-first flood fill.
#ifndef LEVEL_BAKE_CELLS_DIGRAPH_H
#define LEVEL_BAKE_CELLS_DIGRAPH_H

#include "common/base/memory.h"

typedef struct digraph_edge {
    uint32_t from, to;
} digraph_edge;

// Set `allocator` and zero the rest. Add the edges, build the index once, then flood fill.
typedef struct digraph {
    const vc_allocator *allocator;
    DYNAMIC_ARRAY(digraph_edge) pending_edges;
    // The edges of vertex i lead to targets[first_edge[i]] up to targets[first_edge[i + 1] - 1].
    uint32_t *first_edge, *targets;
    // By vertex: the vertex that it was visited from, itself for a start, or VC_NONE if unvisited.
    uint32_t *predecessors;
    uint32_t *visited; // The visited vertices, in the order of their visits.
    uint32_t visited_count;
} digraph;

// This function and the next return false if memory runs out.
bool vci_digraph_add_edge(digraph *graph, uint32_t from, uint32_t to);
bool vci_digraph_build_index(digraph *graph, uint32_t vertex_count);
// Visits each unvisited vertex that a path of unvisited vertices joins to `start`.
void vci_digraph_flood_fill(digraph *graph, uint32_t start);
// Marks every vertex as unvisited.
void vci_digraph_clear_visited(digraph *graph);
void vci_digraph_free(digraph *graph);

#endif
