// Generates the test trees, and implements their reference queries.
#include "tests/plugins/bsp/test_tree.h"

#include "common/geometry/aabb.h"
#include "level/bake/pvs/pvs.h"

#include <stdio.h>

static test_tree *allocate_tree(vc_box bounds) {
    test_tree *tree = calloc(1, sizeof *tree);
    EXPECT(tree, "out of memory");
    tree->bsp = (vc_bsp){.nodes = tree->nodes,
                         .leaves = tree->leaves,
                         .bounds = bounds,
                         .tolerance = 8 * FLT_EPSILON * aabb_max_abs_coordinate(&bounds)};
    return tree;
}

static int32_t add_leaf(test_tree *tree, bool is_solid, int32_t area) {
    tree->leaves[tree->bsp.leaf_count] =
        (vc_bsp_leaf){.cluster = is_solid ? -1 : (int32_t)tree->bsp.cluster_count++, .area = area};
    return ~(int32_t)tree->bsp.leaf_count++;
}

// Builds a subtree of `depth` levels in `box`. `tilt` bounds the other two components of a plane's
// normal, whose component along the longest axis is 1.
static int32_t build_random_subtree(test_tree *tree, vc_box box, int depth, float tilt) {
    if (!depth) return add_leaf(tree, rng_below(&tree->seed, 100) < 40, -1);
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (aabb_half_extent(&box, k) > aabb_half_extent(&box, axis)) axis = k;
    double normal[3], point[3];
    for (int k = 0; k < 3; k++) {
        normal[k] = k == axis ? 1 : rng_between(&tree->seed, -tilt, tilt);
        point[k] = aabb_center(&box, k);
    }
    float shift = (float)rng_below(&tree->seed, 3) - 1;
    vc_box front = box, back = box;
    point[axis] = front.min[axis] = back.max[axis] =
        aabb_center(&box, axis) + shift * aabb_half_extent(&box, axis) / 4;
    vc_bsp_node *node = &tree->nodes[tree->bsp.node_count++];
    plane_from_normal_point(node->plane, dvec3_normalize(dvec3_load(normal)), dvec3_load(point));
    node->children[0] = build_random_subtree(tree, front, depth - 1, tilt);
    node->children[1] = build_random_subtree(tree, back, depth - 1, tilt);
    return (int32_t)(node - tree->nodes);
}

test_tree *create_random_tree(int seed, int depth) {
    static const float sizes[] = {64, 0x1p-12F, 0x1p22F, 64}, offsets[] = {0, 0, -1, 40};
    float size = sizes[seed / 2 % 4], origin = size * offsets[seed / 2 % 4];
    test_tree *tree = allocate_tree(
        (vc_box){{origin, origin, origin}, {origin + size, origin + size / 4, origin + size}});
    tree->seed = (uint64_t)seed;
    build_random_subtree(tree, tree->bsp.bounds, depth, seed % 2 ? 0.5F : 0);
    ASSERT_OK(vci_bsp_build_portals(&tree->bsp, &tree->arena, &tree->portals, &tree->solid_faces,
                                    &error));
    return tree;
}

// Builds the subtree for the squares of the floor plan that are in `box`.
static int32_t build_grid_subtree(test_tree *tree, const char *const *rows, vc_box box) {
    int axis = aabb_half_extent(&box, 0) < aabb_half_extent(&box, 2) ? 2 : 0;
    if (aabb_half_extent(&box, axis) < 1) {
        char symbol = rows[(int)box.min[2]][(int)box.min[0]];
        int32_t area = symbol >= '0' ? symbol - '0' : -1;
        if (area >= (int32_t)tree->bsp.area_count) tree->bsp.area_count = (uint32_t)area + 1;
        return add_leaf(tree, symbol == '#', area);
    }
    vc_box front = box, back = box;
    vc_bsp_node *node = &tree->nodes[tree->bsp.node_count++];
    node->plane[axis] = 1;
    node->plane[3] = -(front.min[axis] = back.max[axis] = floorf(aabb_center(&box, axis)));
    node->children[0] = build_grid_subtree(tree, rows, front);
    node->children[1] = build_grid_subtree(tree, rows, back);
    return (int32_t)(node - tree->nodes);
}

test_tree *create_grid_tree(const char *const *rows, int row_count) {
    test_tree *tree =
        allocate_tree((vc_box){{0, 0, 0}, {(float)strlen(rows[0]), 1, (float)row_count}});
    build_grid_subtree(tree, rows, tree->bsp.bounds);
    vc_area_portal *doors = vci_arena_allocate(&tree->arena, 10, sizeof *doors);
    for (int32_t area = 0; area + 1 < (int32_t)tree->bsp.area_count; area++) {
        char name[32];
        snprintf(name, sizeof name, "door-%d", area);
        doors[tree->bsp.area_portal_count++] = (vc_area_portal){
            .areas = {area, area + 1}, .door = vci_arena_copy_string(&tree->arena, name)};
    }
    tree->bsp.area_portals = doors;
    ASSERT_OK(vci_bsp_build_portals(&tree->bsp, &tree->arena, &tree->portals, &tree->solid_faces,
                                    &error));
    return tree;
}

void compute_tree_pvs(test_tree *tree) {
    size_t count = tree->bsp.cluster_count;
    uint8_t *rows = vci_arena_allocate(&tree->arena, count, (count + 7) / 8);
    ASSERT_OK(
        vci_compute_pvs(&(pvs_desc){.bsp = &tree->bsp, .portals = &tree->portals}, rows, &error));
    tree->bsp.pvs = rows;
}

void destroy_test_tree(test_tree *tree) {
    vci_arena_free(&tree->arena);
    free(tree);
}

uint32_t find_reference_leaf(const test_tree *tree, dvec3 point) {
    int32_t child = 0;
    while (child >= 0)
        child =
            tree->nodes[child].children[plane_signed_distance(tree->nodes[child].plane, point) < 0];
    return (uint32_t)~child;
}

dvec3 sample_open_point(test_tree *tree) {
    const vc_box *box = &tree->bsp.bounds;
    for (;;) {
        float point[3];
        for (int k = 0; k < 3; k++) point[k] = rng_between(&tree->seed, box->min[k], box->max[k]);
        if (tree->leaves[find_reference_leaf(tree, dvec3_load_floats(point))].cluster >= 0)
            return dvec3_load_floats(point);
    }
}

static void trace_subtree(const test_tree *tree, int32_t child, dvec3 start, dvec3 end,
                          segment_trace *trace) {
    if (trace->is_blocked) return;
    if (child < 0) {
        trace->is_blocked = tree->leaves[~child].cluster < 0;
        trace->leaves[trace->leaf_count] = (uint32_t)~child;
        trace->exit_points[trace->leaf_count] = end;
        trace->leaf_count += !trace->is_blocked;
        return;
    }
    const vc_bsp_node *node = &tree->nodes[child];
    double start_distance = plane_signed_distance(node->plane, start),
           end_distance = plane_signed_distance(node->plane, end);
    if ((start_distance < 0) != (end_distance < 0)) {
        dvec3 crossing = dvec3_add_scaled(start, dvec3_sub(end, start),
                                          start_distance / (start_distance - end_distance));
        trace_subtree(tree, node->children[start_distance < 0], start, crossing, trace);
        start = crossing;
    }
    trace_subtree(tree, node->children[end_distance < 0], start, end, trace);
}

void trace_segment(const test_tree *tree, dvec3 start, dvec3 end, segment_trace *trace) {
    trace->leaf_count = 0;
    trace->is_blocked = false;
    trace_subtree(tree, 0, start, end, trace);
}
