// Tests of the data that the level library derives from a BSP tree: its portals, the faces of its
// solid leaves, and the leaves' lists of entities.
#include "common/geometry/aabb.h"
#include "common/geometry/polygon.h"
#include "tests/plugins/bsp/test_tree.h"

// Returns true if `point` is within `tolerance` of the polygon, and `viewer` is on the polygon's
// counter-clockwise side.
static bool is_on_polygon_front(const float *points, uint32_t count, dvec3 point, dvec3 viewer,
                                double tolerance) {
    dvec3 corners[64];
    for (size_t i = 0; i < count; i++) corners[i] = dvec3_load_floats(points + 3 * i);
    dvec3 normal = dvec3_normalize(vci_compute_polygon_normal(corners, count));
    bool is_on_polygon = fabs(dvec3_dot(normal, dvec3_sub(point, corners[0]))) < tolerance;
    for (uint32_t i = 0; i < count; i++) {
        dvec3 inward =
            dvec3_normalize(dvec3_cross(normal, dvec3_sub(corners[(i + 1) % count], corners[i])));
        is_on_polygon &= dvec3_dot(inward, dvec3_sub(point, corners[i])) > -tolerance;
    }
    return is_on_polygon && dvec3_dot(normal, dvec3_sub(viewer, point)) > 0;
}

// Returns true if a portal connects leaves `step` and `step` + 1 of `trace` at the crossing point.
static bool crosses_portal(const test_tree *tree, const segment_trace *trace, uint32_t step,
                           dvec3 start, dvec3 end) {
    for (const vc_bsp_portal *portal = tree->portals.portals;
         portal < tree->portals.portals + tree->portals.portal_count; portal++)
        for (int side = 0; side < 2; side++)
            if (portal->leaves[side] == trace->leaves[step] &&
                portal->leaves[!side] == trace->leaves[step + 1])
                return is_on_polygon_front(tree->portals.points + 3 * (size_t)portal->first_point,
                                           portal->point_count, trace->exit_points[step],
                                           side ? end : start, 4 * tree->bsp.tolerance);
    return false;
}

static bool is_on_solid_face(const test_tree *tree, dvec3 point, dvec3 viewer, double tolerance) {
    for (const vc_occluder *face = tree->solid_faces.occluders;
         face < tree->solid_faces.occluders + tree->solid_faces.occluder_count; face++)
        if (is_on_polygon_front(tree->solid_faces.points + 3 * (size_t)face->first_point,
                                face->point_count, point, viewer, tolerance))
            return true;
    return false;
}

TEST_EACH(segment_crosses_portals_and_ends_on_solid_face, 8) {
    test_tree *tree = create_random_tree(_i, 7);
    uint32_t crossing_count = 0, blocked_count = 0;
    for (int i = 0; i < 200; i++) {
        dvec3 start = sample_open_point(tree), end = sample_open_point(tree);
        segment_trace trace;
        trace_segment(tree, start, end, &trace);
        for (uint32_t step = 0; step + 1 < trace.leaf_count; step++, crossing_count++) {
            EXPECT(crosses_portal(tree, &trace, step, start, end), "line %d finds no portal", i);
            EXPECT(!is_on_solid_face(tree, trace.exit_points[step], start, tree->bsp.tolerance / 4),
                   "line %d passes a solid face", i);
        }
        blocked_count += trace.is_blocked;
        EXPECT(!trace.is_blocked || is_on_solid_face(tree, trace.exit_points[trace.leaf_count - 1],
                                                     start, 4 * tree->bsp.tolerance),
               "line %d enters solid through no face", i);
    }
    EXPECT(crossing_count > 100 && blocked_count > 50, "only %u crossings and %u ends",
           crossing_count, blocked_count);
    destroy_test_tree(tree);
}

TEST(solid_faces_merge_into_one_occluder_for_wall_of_many_leaves) {
    test_tree *tree =
        create_grid_tree((const char *[]){"#########", "#.......#", "#.......#", "#########"}, 4);
    ck_assert_uint_eq(tree->solid_faces.occluder_count, 4);
    ck_assert_uint_eq(tree->solid_faces.point_count, 16);
    ck_assert_uint_eq(tree->portals.portal_count, 2 * 6 + 7);
    destroy_test_tree(tree);
}

TEST(portal_between_areas_gets_door_at_its_position) {
    test_tree *tree = create_grid_tree((const char *[]){"01", "##", "01", "##", "02"}, 5);
    vc_area_portal doors[] = {{{0, 1}, "north", {{0.9F, 0, 0}, {1.1F, 1, 1}}},
                              {{1, 0}, "south", {{0.9F, 0, 2}, {1.1F, 1, 3}}}};
    tree->bsp.area_portals = doors;
    tree->bsp.area_portal_count = 2;
    ASSERT_OK(vci_bsp_build_portals(&tree->bsp, &tree->arena, &tree->portals, &tree->solid_faces,
                                    &error));
    ck_assert_uint_eq(tree->portals.portal_count, 3);
    for (const vc_bsp_portal *portal = tree->portals.portals; portal < tree->portals.portals + 3;
         portal++) {
        float z = tree->portals.points[3 * portal->first_point + 2];
        ck_assert_str_eq(portal->door == VC_NONE ? "none" : tree->portals.doors[portal->door],
                         z < 1.5   ? "north"
                         : z < 3.5 ? "south"
                                   : "none");
    }
    // No door disconnects area 2, so `bsp` needs an area portal that is always open.
    ck_assert_uint_eq(tree->bsp.area_portal_count, 3);
    ck_assert_ptr_null(tree->bsp.area_portals[2].door);
    destroy_test_tree(tree);
}

TEST(portal_builder_rejects_tree_beyond_depth_limit) {
    test_tree *tree = create_grid_tree((const char *[]){".."}, 1);
    tree->bsp.node_count = MAX_TEST_NODE_COUNT;
    for (int32_t i = 0; i < MAX_TEST_NODE_COUNT; i++)
        tree->nodes[i] =
            (vc_bsp_node){{1, 0, 0, -i * 1e-4}, {i + 1 < MAX_TEST_NODE_COUNT ? i + 1 : ~0, ~1}};
    ASSERT_FAILS(VC_ERROR_LIMIT, "4096 nodes deep",
                 vci_bsp_build_portals(&tree->bsp, &tree->arena, &tree->portals, &tree->solid_faces,
                                       &error));
    destroy_test_tree(tree);
}

// Returns the bounds with which the leaf at (x, z) lists entity `id`, or nullptr.
static const vc_box *find_listed_bounds(const test_tree *tree, double x, double z, uint32_t id) {
    const vc_bsp_leaf *leaf = &tree->bsp.leaves[find_reference_leaf(tree, (dvec3){x, 0.5, z})];
    for (uint32_t i = leaf->first_entity; i < leaf->first_entity + leaf->entity_count; i++)
        if (tree->bsp.leaf_entities[i] == id) return &tree->bsp.leaf_entity_parts[i];
    return nullptr;
}

static const float floor_triangle[] = {0, 0, 0, 0, 0, 1.8F, 2, 0, 0};
static const float far_triangle[] = {0, 90, 0, 0, 90, 1, 1, 90, 0};
static const vc_level_entity surfaces[] = {
    {.bounds = {{0, 0, 0}, {2, 0, 1.8F}}, .triangles = floor_triangle, .triangle_count = 1},
    {.bounds = {{0, 0, 0}, {2.3F, 0, 1.8F}}, .triangles = floor_triangle, .triangle_count = 1},
    {.bounds = {{0, 90, 0}, {1, 90, 1}}, .triangles = far_triangle, .triangle_count = 1},
    {.bounds = {{0, 0, 0}, {2, 0, 1.8F}}, .triangles = floor_triangle, .triangle_count = 1}};

// Creates a tree that lists the first three surfaces only in the far corner.
static test_tree *create_tree_with_wrong_lists() {
    static const uint32_t ids[] = {0, 1, 2};
    test_tree *tree = create_grid_tree((const char *[]){"...", "...", "..."}, 3);
    tree->bsp.leaf_entities = ids;
    tree->bsp.leaf_entity_count =
        tree->leaves[find_reference_leaf(tree, (dvec3){2.5, 0.5, 2.5})].entity_count = 3;
    return tree;
}

TEST(leaf_lists_follow_triangles_after_refinement) {
    test_tree *tree = create_tree_with_wrong_lists();
    ck_assert(vci_bsp_refine_leaf_lists(&tree->bsp, surfaces, countof(surfaces), &tree->arena));
    ck_assert(find_listed_bounds(tree, 0.5, 0.5, 0) && find_listed_bounds(tree, 0.5, 1.5, 0));
    ck_assert(!find_listed_bounds(tree, 1.5, 1.5, 0) && !find_listed_bounds(tree, 2.5, 0.5, 0) &&
              !find_listed_bounds(tree, 2.5, 2.5, 0));
    ck_assert_float_eq_tol(find_listed_bounds(tree, 1.5, 0.5, 0)->min[0], 1, 1e-4F);
    ck_assert_float_eq_tol(find_listed_bounds(tree, 1.5, 0.5, 0)->max[2], 0.9F, 1e-4F);
    ck_assert_msg(find_listed_bounds(tree, 2.5, 0.5, 1),
                  "a surface with bounds beyond its triangles is listed by its bounds");
    ck_assert_msg(find_listed_bounds(tree, 2.5, 2.5, 2),
                  "a surface outside the tree's bounds keeps its leaves");
    ck_assert_msg(!find_listed_bounds(tree, 0.5, 0.5, 3), "an unlisted surface stays unlisted");
    destroy_test_tree(tree);
}

TEST(derived_data_leaks_nothing_after_each_allocation_failure) {
    test_tree *tree = create_tree_with_wrong_lists();
    tree->leaves[0].cluster = -1;
    for (size_t fail_at = 1;; fail_at++) {
        test_heap heap = {.fail_at = fail_at};
        memory_arena arena = {.allocator = test_make_allocator(&heap)};
        vc_bsp bsp = tree->bsp;
        vc_bsp_portals portals;
        vc_occluders solid_faces;
        bool succeeded =
            vci_bsp_build_portals(&bsp, &arena, &portals, &solid_faces, nullptr) == VC_OK &&
            vci_bsp_refine_leaf_lists(&bsp, surfaces, countof(surfaces), &arena);
        vci_arena_free(&arena);
        ck_assert_uint_eq(heap.bytes, 0);
        ck_assert(succeeded == (heap.requests < fail_at));
        if (succeeded) break;
    }
    destroy_test_tree(tree);
}
