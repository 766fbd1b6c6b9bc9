// BSP trees to test on, and a plain reference for them: a line segment traced in doubles. The
// reference shares no code with common/bsp.
#ifndef TESTS_PLUGINS_BSP_TEST_TREE_H
#define TESTS_PLUGINS_BSP_TEST_TREE_H

#include "level/bsp/tree.h"
#include "tests/support/test.h"

constexpr int MAX_TEST_NODE_COUNT = 4096;

// A tree with its portals and the faces of its solid leaves. Each open leaf is its own cluster.
typedef struct test_tree {
    vc_bsp bsp;
    vc_bsp_portals portals;
    vc_occluders solid_faces;
    memory_arena arena;
    vc_bsp_node nodes[MAX_TEST_NODE_COUNT];
    vc_bsp_leaf leaves[MAX_TEST_NODE_COUNT + 1];
    uint64_t seed; // The state of the random number generator.
} test_tree;

// Creates a complete tree of `depth` levels. `seed` also selects whether its planes are
// axis-aligned, and whether it is tiny, huge or far from the origin.
test_tree *create_random_tree(int seed, int depth);

// Creates a tree of unit cubes from a floor plan with one row for each z. '#' is solid, '.' is
// open, and a digit is open and in that area. The door "door-N" connects areas N and N + 1.
test_tree *create_grid_tree(const char *const *rows, int row_count);

void compute_tree_pvs(test_tree *tree);
void destroy_test_tree(test_tree *tree);

// Returns the index of the leaf that contains `point`.
uint32_t find_reference_leaf(const test_tree *tree, dvec3 point);
// Returns a random point in an open leaf.
dvec3 sample_open_point(test_tree *tree);

typedef struct segment_trace {
    uint32_t leaf_count;
    uint32_t leaves[256];   // The open leaves that the segment crosses, in order.
    dvec3 exit_points[256]; // Where it leaves each.
    bool is_blocked;        // It enters a solid leaf after the last one.
} segment_trace;

void trace_segment(const test_tree *tree, dvec3 start, dvec3 end, segment_trace *trace);

#endif
