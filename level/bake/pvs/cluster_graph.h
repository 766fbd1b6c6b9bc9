// The clusters and the directed portals between them. Coordinates are translated and scaled to lie
// within 1 of the origin, so that floats neither overflow nor lose precision for a distant level.
#ifndef LEVEL_BAKE_PVS_CLUSTER_GRAPH_H
#define LEVEL_BAKE_PVS_CLUSTER_GRAPH_H

#include "common/base/memory.h"

// A portal in one direction, or one quad of it. A triangle repeats its last corner.
typedef struct pvs_portal {
    float normal[3], offset; // The plane. Sight passes toward its front.
    float corners[3][4];     // By axis, then corner; counterclockwise from the front.
} pvs_portal;

// For ray casts, the portals of each cluster are also stored in SoA form, as five planes each: the
// portal's own, then one through each edge with the portal in front of it.
constexpr uint32_t PORTAL_PLANE_FLOAT_COUNT = 20;

// Directed portals, grouped by the cluster that they leave.
typedef struct pvs_portal_list {
    uint32_t *first_portal; // Those of cluster c are first_portal[c] up to first_portal[c + 1] - 1.
    pvs_portal *portals;
    uint32_t *target_clusters; // By portal.
    float *plane_rows;
} pvs_portal_list;

typedef struct cluster_graph {
    uint32_t cluster_count;
    bool is_symmetric; // No portal is one-way.
    float epsilon; // Bounds the rounding error of a distance. It only ever widens a set of lines.
    pvs_portal_list exits;
    pvs_portal_list entries; // The exits reversed, to follow sight back to its source.
} cluster_graph;

// Allocates `graph` in `arena`. Returns VC_ERROR_DATA if a portal names a leaf that `bsp` lacks.
vc_status vci_build_cluster_graph(const vc_bsp *bsp, const vc_bsp_portals *portals,
                                  memory_arena *arena, cluster_graph *graph, vc_error *error);

#endif
