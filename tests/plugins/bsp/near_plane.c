// The schemes on a BSP tree, with cameras against walls and doors, compared with rays that start on
// the near plane.
#include "common/geometry/aabb.h"
#include "tests/plugins/bsp/test_tree.h"
#include "tests/support/camera.h"

static const char *const chains[] = {"bsp", "portal:budget=10000", "portal:budget=2", "occlusion"};
constexpr int CHAIN_COUNT = countof(chains);

// Returns true if a renderer that culls back faces sees `end` from `start`. A ray that starts in
// solid leaves it unobstructed, and stops at the next solid. With `are_doors_closed`, it also stops
// where it enters another area.
static bool is_ray_clear(const test_tree *tree, dvec3 start, dvec3 end, bool are_doors_closed) {
    constexpr int STEP_COUNT = 256;
    dvec3 origin = start;
    for (int step = 1; tree->leaves[find_reference_leaf(tree, origin)].cluster < 0; step++)
        origin = step < STEP_COUNT
                     ? dvec3_add_scaled(start, dvec3_sub(end, start), 1.0 * step / STEP_COUNT)
                     : end;
    segment_trace trace;
    trace_segment(tree, origin, end, &trace);
    for (uint32_t i = 1; are_doors_closed && i < trace.leaf_count; i++)
        if (tree->leaves[trace.leaves[i]].area != tree->leaves[trace.leaves[0]].area) return false;
    return !trace.is_blocked;
}

// Returns a random point within `max_distance` of a face of an open leaf, on either side.
static dvec3 find_point_near_wall(test_tree *tree, double max_distance) {
    dvec3 start = sample_open_point(tree), end = sample_open_point(tree);
    segment_trace trace;
    trace_segment(tree, start, end, &trace);
    uint32_t index = trace.is_blocked && rng_below(&tree->seed, 2)
                         ? trace.leaf_count - 1
                         : rng_below(&tree->seed, trace.leaf_count);
    double distance = max_distance * rng_between(&tree->seed, -1, 0.2F);
    return dvec3_add_scaled(trace.exit_points[index], dvec3_normalize(dvec3_sub(end, start)),
                            distance);
}

static bool is_in_bounds(const test_tree *tree, dvec3 point) {
    return point_aabb_distance(point, &tree->bsp.bounds) == 0;
}

// Asserts that `chain` keeps every visible point, including some that are visible only because the
// near plane clips a wall, and that it culls some others. It destroys `tree`.
static void check_cameras_at_walls(test_tree *tree, const char *chain) {
    constexpr uint32_t POINT_COUNT = 200;
    constexpr int CAMERA_COUNT = 40 * CAMERA_KIND_COUNT;
    vc_stage *stage = nullptr;
    vc_query *query = nullptr;
    if (!strcmp(chain, "bsp") || !strcmp(chain, "occlusion")) compute_tree_pvs(tree);
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = chain}, &stage, &error));
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_BSP, &tree->bsp, &error));
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_BSP_PORTALS, &tree->portals, &error));
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_OCCLUDERS, &tree->solid_faces, &error));
    dvec3 points[POINT_COUNT];
    for (uint32_t id = 0; id < POINT_COUNT; id++) {
        vc_entity_desc entity = {};
        points[id] = sample_open_point(tree);
        dvec3_store_floats(entity.bounds.min, points[id]);
        dvec3_store_floats(entity.bounds.max, points[id]);
        ASSERT_OK(vc_entity_add(stage, &entity, nullptr, &error));
    }
    ASSERT_OK(vc_stage_commit(stage, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    for (uint32_t i = 0; i < tree->bsp.area_portal_count; i++)
        ASSERT_OK(vc_door_set_named(stage, tree->bsp.area_portals[i].door, false, &error));
    bool are_doors_closed = tree->bsp.area_portal_count > 0;

    uint32_t clipped_count = 0, culled_count = 0;
    for (int index = 0; index < CAMERA_COUNT; index++) {
        double near_distance = (double)aabb_half_extent(&tree->bsp.bounds, 0) *
                               exp2f(rng_between(&tree->seed, -7, -1));
        dvec3 eye = find_point_near_wall(tree, near_distance);
        test_camera camera = make_random_camera(
            &tree->seed, (camera_kind)(index % CAMERA_KIND_COUNT), eye, near_distance);
        vc_observer observer = make_camera_observer(&camera, nullptr);
        vc_ids visible;
        ASSERT_OK(vc_query_run(query, &observer, &visible, &error));
        for (uint32_t id = 0; id < POINT_COUNT; id++) {
            dvec3 start;
            if (!find_ray_start(&camera, points[id], &start)) continue;
            bool is_kept = test_contains_id(visible, id);
            culled_count += !is_kept;
            // No pixel of a mirror is inside solid.
            if (camera.kind == CAMERA_MIRROR &&
                tree->leaves[find_reference_leaf(tree, start)].cluster < 0)
                continue;
            if (!is_in_bounds(tree, start) ||
                !is_ray_clear(tree, start, points[id], are_doors_closed))
                continue;
            EXPECT(is_kept, "%s: camera %d culls visible point %u", chain, index, id);
            clipped_count += !is_ray_clear(tree, eye, points[id], are_doors_closed);
        }
    }
    ck_assert_uint_gt(clipped_count, 20);
    ck_assert_uint_gt(culled_count, 20);
    vc_query_destroy(query);
    vc_stage_destroy(stage);
    destroy_test_tree(tree);
}

TEST_EACH(tree_schemes_keep_points_visible_from_near_plane_with_cameras_at_walls, 8 * CHAIN_COUNT) {
    check_cameras_at_walls(create_random_tree(_i / CHAIN_COUNT, 7), chains[_i % CHAIN_COUNT]);
}

TEST_EACH(tree_schemes_keep_points_visible_from_near_plane_with_cameras_at_doors, CHAIN_COUNT) {
    static const char *const rows[] = {"001122", "001122", "#####3", "665543"};
    check_cameras_at_walls(create_grid_tree(rows, countof(rows)), chains[_i]);
}
