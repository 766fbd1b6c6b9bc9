// vc_level_trace_leak: the widest path between two points, which is the path whose narrowest
// opening is largest. It goes from one convex leaf to the next, so it touches no occluder. Merged
// cells are not convex, so for a baked level the partition is built again.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/bsp/traversal.h"
#include "common/geometry/polygon.h"
#include "level/bake/cells/digraph.h"
#include "level/bake/cells/faces.h"
#include "level/entity_geometry.h"

#include <stdlib.h>

// An opening from one leaf to another.
typedef struct leak_edge {
    uint32_t from, to;
    float area, center[3];
} leak_edge;

typedef struct leak_tracer {
    const vc_allocator *allocator;
    DYNAMIC_ARRAY(leak_edge) edges;
    uint32_t leaf_count, end_leaves[2];
} leak_tracer;

static bool add_leak_edge(leak_tracer *tracer, uint32_t from, uint32_t to, const dvec3 *points,
                          uint32_t count) {
    dvec3 sum = {};
    for (uint32_t i = 0; i < count; i++) sum = dvec3_add(sum, points[i]);
    leak_edge edge = {
        from, to, (float)(dvec3_length(vci_compute_polygon_normal(points, count)) / 2), {0}};
    dvec3_store_floats(edge.center, dvec3_scale(sum, 1.0 / count));
    return ARRAY_PUSH(tracer->allocator, tracer->edges, edge);
}

static bool add_face_edges(void *user, const leaf_face *face) {
    for (uint32_t i = 0; i < face->openings.count; i++) {
        const open_fragment *opening = &face->openings.items[i];
        if (opening->door == VC_NONE &&
            !add_leak_edge(user, face->leaves[opening->side], face->leaves[!opening->side],
                           face->points.items + opening->first_point, opening->point_count))
            return false;
    }
    return true;
}

static bool collect_edges_from_triangles(leak_tracer *tracer, const vc_level *level,
                                         const dvec3 ends[2]) {
    static const vc_bake_desc defaults;
    bake_context context = {.desc = &defaults, .allocator = tracer->allocator};
    bake_occluders occluders = {};
    space_partition partition = {};
    bool ok = vci_collect_occluders(&context, level, &occluders) &&
              vci_build_partition(&context, &occluders, &partition);
    for (uint32_t batch = 0; ok && batch < vci_count_face_batches(&partition); batch++)
        ok = vci_visit_faces(&context, &partition, batch, add_face_edges, tracer);
    tracer->leaf_count = partition.leaf_count;
    for (int i = 0; ok && i < 2; i++)
        tracer->end_leaves[i] =
            find_leaf_in_subtree(partition.nodes.items, sizeof *partition.nodes.items,
                                 partition.nodes.count > 0 ? 0 : ~0, ends[i]);
    vci_free_partition(&context, &partition);
    vci_free_occluders(&context, &occluders);
    return ok;
}

static bool collect_edges_from_portals(leak_tracer *tracer, const vc_bsp *bsp,
                                       const vc_bsp_portals *portals, const dvec3 ends[2]) {
    DYNAMIC_ARRAY(dvec3) points = {};
    bool ok = true;
    for (uint32_t i = 0; ok && i < portals->portal_count; i++) {
        const vc_bsp_portal *portal = &portals->portals[i];
        const float *first = portals->points + 3 * (size_t)portal->first_point;
        ok = ARRAY_RESERVE(tracer->allocator, points, portal->point_count);
        for (uint32_t k = 0; ok && k < portal->point_count; k++)
            points.items[k] = dvec3_load_floats(first + 3 * k);
        for (int side = 0; ok && portal->door == VC_NONE && side <= !portal->one_way; side++)
            ok = add_leak_edge(tracer, portal->leaves[side], portal->leaves[!side], points.items,
                               portal->point_count);
    }
    ARRAY_FREE(tracer->allocator, points);
    tracer->leaf_count = bsp->leaf_count;
    for (int i = 0; i < 2; i++) tracer->end_leaves[i] = find_bsp_leaf(bsp, ends[i]);
    return ok;
}

static int compare_by_area_descending(const void *left, const void *right) {
    const leak_edge *a = left, *b = right;
    return a->area != b->area ? THREE_WAY_COMPARE(b->area, a->area)
                              : THREE_WAY_COMPARE(a->from, b->from);
}

// Rebuilds `graph` from the first `edge_count` edges, and flood fills it from the start leaf.
static bool flood_from_start(const leak_tracer *tracer, uint32_t edge_count, digraph *graph) {
    vci_digraph_free(graph);
    *graph = (digraph){.allocator = tracer->allocator};
    for (uint32_t i = 0; i < edge_count; i++)
        if (!vci_digraph_add_edge(graph, tracer->edges.items[i].from, tracer->edges.items[i].to))
            return false;
    if (!vci_digraph_build_index(graph, tracer->leaf_count)) return false;
    vci_digraph_flood_fill(graph, tracer->end_leaves[0]);
    return true;
}

static bool write_path(const leak_tracer *tracer, digraph *graph, const dvec3 ends[2],
                       vc_leak *leak) {
    // By leaf: the widest edge from its predecessor.
    uint32_t *entry_edges =
        vci_allocate(tracer->allocator, tracer->leaf_count, sizeof *entry_edges);
    uint32_t point_index = 2, narrowest_edge = 0;
    for (uint32_t leaf = tracer->end_leaves[1]; leaf != tracer->end_leaves[0];
         leaf = graph->predecessors[leaf])
        point_index++;
    leak->points =
        entry_edges ? vci_allocate(tracer->allocator, point_index, sizeof(float[3])) : nullptr;
    if (leak->points) {
        for (uint32_t i = tracer->edges.count; i--;) {
            const leak_edge *edge = &tracer->edges.items[i];
            if (graph->predecessors[edge->to] == edge->from) entry_edges[edge->to] = i;
        }
        leak->point_count = point_index;
        dvec3_store_floats(leak->points, ends[0]);
        dvec3_store_floats(leak->points + 3 * (size_t)--point_index, ends[1]);
        for (uint32_t leaf = tracer->end_leaves[1]; --point_index;
             leaf = graph->predecessors[leaf]) {
            dvec3_store_floats(leak->points + 3 * (size_t)point_index,
                               dvec3_load_floats(tracer->edges.items[entry_edges[leaf]].center));
            if (entry_edges[leaf] < narrowest_edge) continue;
            narrowest_edge = entry_edges[leaf];
            leak->narrowest = point_index;
        }
    }
    vci_free(tracer->allocator, entry_edges);
    return leak->points;
}

// Bisects for the smallest number of the widest edges that joins the two end leaves.
static bool find_widest_path(leak_tracer *tracer, const dvec3 ends[2], vc_leak *leak) {
    uint32_t low = 0, high = tracer->edges.count;
    if (high) qsort(tracer->edges.items, high, sizeof(leak_edge), compare_by_area_descending);
    digraph graph = {};
    bool ok = true;
    while (ok && low < high) {
        uint32_t midpoint = low + (high - low) / 2;
        ok = flood_from_start(tracer, midpoint, &graph);
        if (ok && graph.predecessors[tracer->end_leaves[1]] != VC_NONE) high = midpoint;
        else low = midpoint + 1;
    }
    ok = ok && flood_from_start(tracer, high, &graph) &&
         (graph.predecessors[tracer->end_leaves[1]] == VC_NONE ||
          write_path(tracer, &graph, ends, leak));
    vci_digraph_free(&graph);
    return ok;
}

vc_status vc_level_trace_leak(const vc_level *level, const float from[3], const float to[3],
                              vc_leak *leak, vc_error *error) {
    REQUIRE_NON_NULL(error, level, from, to, leak);
    RETURN_IF_ERROR(vci_validate_level(level, error));
    dvec3 ends[2] = {dvec3_load_floats(from), dvec3_load_floats(to)};
    for (int i = 0; i < 2; i++)
        if (!isfinite(dvec3_length(ends[i])))
            return vci_set_error(error, VC_ERROR_ARGUMENT,
                                 "vc_level_trace_leak: %s is (%g, %g, %g), but must be finite",
                                 i == 0 ? "from" : "to", ends[i].x, ends[i].y, ends[i].z);
    const vc_bsp *bsp = vc_level_find(level, VC_DATA_BSP);
    const vc_bsp_portals *portals = vc_level_find(level, VC_DATA_BSP_PORTALS);
    bool has_convex_leaves = bsp && portals && bsp->leaf_count > bsp->node_count;
    if (!has_convex_leaves) RETURN_IF_ERROR(vci_validate_bake_occluders(level, error));
    *leak = (vc_leak){.allocator = leak->allocator};
    leak_tracer tracer = {.allocator = &leak->allocator};
    bool ok = has_convex_leaves ? collect_edges_from_portals(&tracer, bsp, portals, ends)
                                : collect_edges_from_triangles(&tracer, level, ends);
    ok = ok && find_widest_path(&tracer, ends, leak);
    ARRAY_FREE(tracer.allocator, tracer.edges);
    return ok ? VC_OK : vci_set_memory_error(error);
}

void vc_leak_release(vc_leak *leak) {
    if (!leak) return;
    vci_free(&leak->allocator, leak->points);
    *leak = (vc_leak){.allocator = leak->allocator};
}
