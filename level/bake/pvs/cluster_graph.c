// Builds the cluster graph from the portals between the leaves of a tree.
#include "level/bake/pvs/cluster_graph.h"

#include "common/base/message.h"
#include "common/bsp/bsp_portal.h"
#include "common/geometry/aabb.h"

// The two parts of cluster_graph.epsilon. The first is relative to the graph's size, and covers the
// kernels' float arithmetic. The second is relative to the largest coordinate in the world: storing
// a portal's point as floats moves it by less than FLT_EPSILON, and a distance compares two points.
// The tree's tolerance replaces it where that is larger.
constexpr double ARITHMETIC_ERROR = 4 * FLT_EPSILON;
constexpr double STORAGE_ERROR = 2 * FLT_EPSILON;

// The input of a cluster graph. A world point p becomes (p - origin) * scale.
typedef struct graph_source {
    const vc_bsp *bsp;
    const vc_bsp_portals *portals;
    dvec3 origin;
    double scale;
} graph_source;

// Returns the cluster on `side` of `portal`, or VC_NONE if it does not join two clusters.
static uint32_t get_portal_cluster(const graph_source *source, const vc_bsp_portal *portal,
                                   int side) {
    int32_t near_cluster = source->bsp->leaves[portal->leaves[side]].cluster;
    int32_t far_cluster = source->bsp->leaves[portal->leaves[!side]].cluster;
    return near_cluster < 0 || far_cluster < 0 || near_cluster == far_cluster
               ? VC_NONE
               : (uint32_t)near_cluster;
}

static void store_portal_planes(float *rows, size_t stride, const pvs_portal *portal) {
    dvec3 normal = dvec3_load_floats(portal->normal), corners[4];
    for (int i = 0; i < 4; i++)
        corners[i] = (dvec3){portal->corners[0][i], portal->corners[1][i], portal->corners[2][i]};
    for (size_t i = 0; i < 5; i++) {
        double plane[4];
        dvec3 start = corners[i ? i - 1 : 0];
        plane_from_normal_point(
            plane,
            i ? dvec3_normalize(dvec3_cross(normal, dvec3_sub(corners[i % 4], start))) : normal,
            start);
        for (size_t k = 0; k < 4; k++) rows[(4 * i + k) * stride] = (float)plane[k];
    }
}

static void add_directed_portals(const graph_source *source, const vc_bsp_portal *portal, int side,
                                 uint32_t *filled_counts, pvs_portal_list *portal_list) {
    uint32_t from = get_portal_cluster(source, portal, side),
             first = portal_list->first_portal[from];
    const float *points = source->portals->points + 3 * (size_t)portal->first_point;
    float plane[4];
    get_portal_plane(source->portals, portal, plane);
    dvec3 normal = dvec3_scale(dvec3_load_floats(plane), side ? 1 : -1);
    for (uint32_t quad = 0; quad < get_portal_quad_count(portal); quad++) {
        uint32_t index = filled_counts[from]++;
        pvs_portal *directed = &portal_list->portals[first + index];
        double offset = 0;
        for (size_t i = 0; i < 4; i++) {
            const float *point = points + 3 * get_quad_point_index(portal, quad, side ? i : 3 - i);
            dvec3 corner =
                dvec3_scale(dvec3_sub(dvec3_load_floats(point), source->origin), source->scale);
            for (int k = 0; k < 3; k++) directed->corners[k][i] = (float)dvec3_component(corner, k);
            offset -= dvec3_dot(normal, corner) / 4;
        }
        dvec3_store_floats(directed->normal, normal);
        directed->offset = (float)offset;
        portal_list->target_clusters[first + index] = get_portal_cluster(source, portal, !side);
        store_portal_planes(portal_list->plane_rows + (size_t)PORTAL_PLANE_FLOAT_COUNT * first +
                                index,
                            portal_list->first_portal[from + 1] - first, directed);
    }
}

// A one-way portal is listed only from `open_side`. The first pass counts, and the second fills.
static bool build_portal_list(const graph_source *source, int open_side, memory_arena *arena,
                              pvs_portal_list *portal_list) {
    uint32_t cluster_count = source->bsp->cluster_count;
    uint32_t *first = portal_list->first_portal =
        vci_arena_allocate(arena, (size_t)cluster_count + 1, sizeof *first);
    uint32_t *filled_counts = vci_arena_allocate(arena, cluster_count, sizeof *filled_counts);
    for (int pass = 0; pass < 2 && !arena->failed; pass++) {
        for (uint32_t i = 0; i < source->portals->portal_count; i++)
            for (int side = 0; side < 2; side++) {
                const vc_bsp_portal *portal = &source->portals->portals[i];
                uint32_t from = get_portal_cluster(source, portal, side);
                if (from == VC_NONE || (portal->one_way && side != open_side)) continue;
                if (pass) add_directed_portals(source, portal, side, filled_counts, portal_list);
                else first[from + 1] += get_portal_quad_count(portal);
            }
        if (pass) break;
        for (uint32_t i = 0; i < cluster_count; i++) first[i + 1] += first[i];
        size_t count = (size_t)first[cluster_count] + 1; // Padded for vector loads.
        portal_list->portals = vci_arena_allocate(arena, count, sizeof *portal_list->portals);
        portal_list->target_clusters =
            vci_arena_allocate(arena, count, sizeof *portal_list->target_clusters);
        portal_list->plane_rows =
            vci_arena_allocate(arena, count, PORTAL_PLANE_FLOAT_COUNT * sizeof(float));
    }
    return !arena->failed;
}

vc_status vci_build_cluster_graph(const vc_bsp *bsp, const vc_bsp_portals *portals,
                                  memory_arena *arena, cluster_graph *graph, vc_error *error) {
    *graph = (cluster_graph){.cluster_count = bsp->cluster_count, .is_symmetric = true};
    for (uint32_t i = 0; i < portals->portal_count; i++) {
        const vc_bsp_portal *portal = &portals->portals[i];
        for (int side = 0; side < 2; side++)
            if (portal->leaves[side] >= bsp->leaf_count)
                return vci_set_error(error, VC_ERROR_DATA,
                                     "portal %u: leaves[%d] is %u, but the tree's leaf_count is %u",
                                     i, side, portal->leaves[side], bsp->leaf_count);
        graph->is_symmetric &= !portal->one_way;
    }
    vc_box box = aabb_make_empty();
    aabb_expand_to_points(&box, portals->points, portals->point_count);
    double size = FLT_MIN;
    for (int k = 0; k < 3; k++) size = fmax(size, aabb_half_extent(&box, k));
    int exponent;
    frexp(size, &exponent);
    graph_source source = {
        bsp, portals, (dvec3){aabb_center(&box, 0), aabb_center(&box, 1), aabb_center(&box, 2)},
        ldexp(1, -exponent)};
    graph->epsilon =
        (float)(ARITHMETIC_ERROR +
                fmax(STORAGE_ERROR * aabb_max_abs_coordinate(&box), bsp->tolerance) * source.scale);

    if (!build_portal_list(&source, 0, arena, &graph->exits)) return vci_set_memory_error(error);
    graph->entries = graph->exits;
    if (!graph->is_symmetric && !build_portal_list(&source, 1, arena, &graph->entries))
        return vci_set_memory_error(error);
    return VC_OK;
}
