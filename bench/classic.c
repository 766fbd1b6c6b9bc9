#include "bench/classic.h"

#include "bench/harness.h"
#include "bench/map.h"
#include "common/geometry/aabb.h"
#include "level/bsp/tree.h"

#include <stdlib.h>

// An interior node or a leaf. In the array, the leaves follow the interior nodes.
typedef struct tree_node {
    vc_box box;
    uint32_t parent, mark_stamp;
    uint32_t children[2];
} tree_node;

typedef struct surface {
    vc_box box;
    uint32_t tested_frame;
} surface;

struct bench_classic {
    const vc_bsp *bsp;
    tree_node *nodes;
    surface *surfaces;
    uint32_t *out, count;
    uint32_t frame, current_mark_stamp;
    int32_t marked_cluster;
    const vc_volume *volume;
};

static uint32_t get_node_index(const vc_bsp *bsp, int32_t child) {
    return child >= 0 ? (uint32_t)child : bsp->node_count + (uint32_t)~child;
}

/* A map stores each leaf's exact bounds, which are those of its faces. */
static bool expand_leaf_bounds(void *user, const bsp_face *face) {
    bench_classic *classic = user;
    for (uint32_t i = 0; i < 2 * face->point_count; i++) {
        float point[3];
        dvec3_store_floats(point, face->points[i / 2]);
        if (classic->bsp->leaves[face->leaves[i % 2]].cluster >= 0)
            aabb_expand_to_points(
                &classic->nodes[classic->bsp->node_count + face->leaves[i % 2]].box, point, 1);
    }
    return true;
}

bench_classic *bench_classic_create(const vc_level *level) {
    const vc_bsp *bsp = vc_level_find(level, VC_DATA_BSP);
    if (!bsp || !bsp->node_count) bench_die("the level has no tree");
    bench_classic *classic = bench_allocate(1, sizeof *classic);
    uint32_t count = bsp->node_count + bsp->leaf_count;
    *classic = (bench_classic){.bsp = bsp,
                               .nodes = bench_allocate(count, sizeof(tree_node)),
                               .surfaces = bench_allocate(level->entity_count, sizeof(surface)),
                               .out = bench_allocate(level->entity_count, sizeof(uint32_t)),
                               .marked_cluster = INT32_MIN};
    for (uint32_t i = 0; i < level->entity_count; i++)
        classic->surfaces[i].box = level->entities[i].bounds;
    tree_node *nodes = classic->nodes;
    for (uint32_t i = 0; i < count; i++)
        nodes[i] = (tree_node){.box = aabb_make_empty(), .parent = VC_NONE};
    if (!vci_bsp_visit_open_faces(bsp, &(vc_allocator){}, expand_leaf_bounds, classic))
        bench_die("out of memory");
    for (uint32_t i = bsp->node_count; i--;)
        for (int side = 0; side < 2; side++) {
            uint32_t child = nodes[i].children[side] =
                get_node_index(bsp, bsp->nodes[i].children[side]);
            nodes[child].parent = i;
            aabb_expand(&nodes[i].box, &nodes[child].box);
        }
    return classic;
}

void bench_classic_destroy(bench_classic *classic) {
    free(classic->nodes);
    free(classic->surfaces);
    free(classic->out);
    free(classic);
}

static void mark_leaves(bench_classic *classic, int32_t cluster) {
    if (cluster == classic->marked_cluster) return;
    classic->marked_cluster = cluster;
    uint32_t current_mark_stamp = ++classic->current_mark_stamp;
    const vc_bsp *bsp = classic->bsp;
    const uint8_t *row = bsp->pvs && cluster >= 0
                             ? bsp->pvs + (size_t)cluster * ((bsp->cluster_count + 7) / 8)
                             : nullptr;
    tree_node *nodes = classic->nodes;
    for (uint32_t leaf = 0, count = bsp->leaf_count; leaf < count; leaf++) {
        int32_t leaf_cluster = bsp->leaves[leaf].cluster;
        if (leaf_cluster < 0 || (row && !(row[leaf_cluster / 8] >> leaf_cluster % 8 & 1))) continue;
        for (uint32_t index = bsp->node_count + leaf;
             index != VC_NONE && nodes[index].mark_stamp != current_mark_stamp;
             index = nodes[index].parent)
            nodes[index].mark_stamp = current_mark_stamp;
    }
}

/* How far in front of the plane the box's furthest corner is, or with `nearest` its nearest. */
static float get_corner_distance(const vc_box *box, const float plane[4], bool nearest) {
    float distance = plane[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        distance += plane[k] * ((plane[k] > 0) != nearest ? box->max[k] : box->min[k]);
    return distance;
}

static void add_surfaces(bench_classic *classic, const vc_bsp_leaf *leaf, uint32_t mask) {
    for (uint32_t i = 0; i < leaf->entity_count; i++) {
        uint32_t id = classic->bsp->leaf_entities[leaf->first_entity + i];
        surface *tested_surface = &classic->surfaces[id];
        if (tested_surface->tested_frame == classic->frame) continue;
        tested_surface->tested_frame = classic->frame;
        uint32_t remaining_planes = mask;
        while (remaining_planes &&
               get_corner_distance(&tested_surface->box,
                                   classic->volume->planes[__builtin_ctz(remaining_planes)],
                                   false) >= 0)
            remaining_planes &= remaining_planes - 1;
        if (!remaining_planes) classic->out[classic->count++] = id;
    }
}

static void traverse(bench_classic *classic, uint32_t index, uint32_t mask) {
    for (const tree_node *node;
         (node = &classic->nodes[index])->mark_stamp == classic->current_mark_stamp;
         index = node->children[1]) {
        for (uint32_t remaining_planes = mask; remaining_planes;
             remaining_planes &= remaining_planes - 1) {
            const float *plane = classic->volume->planes[__builtin_ctz(remaining_planes)];
            if (get_corner_distance(&node->box, plane, false) < 0) return;
            if (get_corner_distance(&node->box, plane, true) >= 0)
                mask ^= remaining_planes & -remaining_planes;
        }
        if (index >= classic->bsp->node_count) {
            add_surfaces(classic, &classic->bsp->leaves[index - classic->bsp->node_count], mask);
            return;
        }
        traverse(classic, node->children[0], mask);
    }
}

vc_ids bench_classic_run(bench_classic *classic, const vc_observer *observer) {
    classic->frame++;
    classic->count = 0;
    classic->volume = &observer->volume;
    mark_leaves(classic, bench_find_cluster(classic->bsp, dvec3_load(observer->eye)));
    traverse(classic, 0, (1U << observer->volume.plane_count) - 1);
    return (vc_ids){classic->out, classic->count};
}
