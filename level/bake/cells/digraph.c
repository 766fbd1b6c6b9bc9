// A directed graph in compressed sparse row form, with a breadth-first flood fill.
#include "level/bake/cells/digraph.h"

#include "common/base/invariant.h"

#include <string.h>

bool vci_digraph_add_edge(digraph *graph, uint32_t from, uint32_t to) {
    return ARRAY_PUSH(graph->allocator, graph->pending_edges, (digraph_edge){from, to});
}

bool vci_digraph_build_index(digraph *graph, uint32_t vertex_count) {
    const digraph_edge *edges = graph->pending_edges.items;
    graph->first_edge = vci_allocate(graph->allocator, (size_t)vertex_count + 1, sizeof(uint32_t));
    graph->targets = vci_allocate(graph->allocator, graph->pending_edges.count, sizeof(uint32_t));
    graph->predecessors = vci_allocate(graph->allocator, vertex_count, sizeof(uint32_t));
    graph->visited = vci_allocate(graph->allocator, vertex_count, sizeof(uint32_t));
    if (!graph->first_edge || !graph->targets || !graph->predecessors || !graph->visited)
        return false;
    memset(graph->predecessors, 0xff, vertex_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->pending_edges.count; i++) {
        ASSERT_INVARIANT(edges[i].from < vertex_count && edges[i].to < vertex_count);
        graph->first_edge[edges[i].from]++;
    }
    for (uint32_t i = 0; i < vertex_count; i++) graph->first_edge[i + 1] += graph->first_edge[i];
    for (uint32_t i = graph->pending_edges.count; i--;)
        graph->targets[--graph->first_edge[edges[i].from]] = edges[i].to;
    ARRAY_FREE(graph->allocator, graph->pending_edges);
    return true;
}

static void visit_vertex(digraph *graph, uint32_t vertex, uint32_t predecessor) {
    if (graph->predecessors[vertex] != VC_NONE) return;
    graph->predecessors[vertex] = predecessor;
    graph->visited[graph->visited_count++] = vertex;
}

void vci_digraph_flood_fill(digraph *graph, uint32_t start) {
    uint32_t next = graph->visited_count;
    visit_vertex(graph, start, start);
    for (; next < graph->visited_count; next++) {
        uint32_t vertex = graph->visited[next];
        for (uint32_t i = graph->first_edge[vertex]; i < graph->first_edge[vertex + 1]; i++)
            visit_vertex(graph, graph->targets[i], vertex);
    }
}

void vci_digraph_clear_visited(digraph *graph) {
    while (graph->visited_count)
        graph->predecessors[graph->visited[--graph->visited_count]] = VC_NONE;
}

void vci_digraph_free(digraph *graph) {
    ARRAY_FREE(graph->allocator, graph->pending_edges);
    vci_free(graph->allocator, graph->first_edge);
    vci_free(graph->allocator, graph->targets);
    vci_free(graph->allocator, graph->predecessors);
    vci_free(graph->allocator, graph->visited);
}
