// Tests convex hulls and the R-tree against brute force.
#include "common/rooms/convex_volume.h"
#include "common/spatial/rtree.h"
#include "tests/support/scene.h"

constexpr uint32_t MAX_POINT_COUNT = 24;

static dvec3 make_random_vector(uint64_t *seed) {
    float vector[3];
    for (int axis = 0; axis < 3; axis++) vector[axis] = rng_between(seed, -1, 1);
    return dvec3_load_floats(vector);
}

// Returns the largest distance of `point` outside a supporting plane through three of `points`.
static double get_distance_outside_hull(const float *points, uint32_t count, dvec3 point) {
    const double tolerance = 1e-5;
    double max_distance = -INFINITY;
    for (uint32_t i = 0; i < count * count * count; i++) {
        dvec3 corner = dvec3_load_floats(points + 3 * (i % count));
        dvec3 normal =
            dvec3_cross(dvec3_sub(dvec3_load_floats(points + 3 * (i / count % count)), corner),
                        dvec3_sub(dvec3_load_floats(points + 3 * (i / count / count)), corner));
        bool is_support_plane = dvec3_length(normal) > 100 * tolerance;
        normal = dvec3_normalize(normal);
        for (uint32_t j = 0; is_support_plane && j < count; j++)
            is_support_plane =
                dvec3_dot(normal, dvec3_sub(dvec3_load_floats(points + 3 * j), corner)) < tolerance;
        if (is_support_plane)
            max_distance = fmax(max_distance, dvec3_dot(normal, dvec3_sub(point, corner)));
    }
    return max_distance;
}

// Odd iterations take the points from a rotated lattice, so that many are coplanar, collinear or
// coincident.
TEST(hull_matches_brute_force_for_random_points) {
    uint64_t seed = 1;
    for (uint32_t iteration = 0; iteration < 120; iteration++) {
        dvec3 x = iteration % 3 ? dvec3_normalize(make_random_vector(&seed)) : (dvec3){1, 0, 0};
        dvec3 y = dvec3_normalize(dvec3_cross(x, make_random_vector(&seed))), z = dvec3_cross(x, y);
        uint32_t count = 10 + rng_below(&seed, MAX_POINT_COUNT - 16);
        float points[3 * MAX_POINT_COUNT];
        for (uint32_t i = 0; i < count; i++) {
            dvec3 vector = make_random_vector(&seed);
            if (iteration % 2)
                vector = (dvec3){rint(1.4 * vector.x), rint(1.4 * vector.y), rint(1.4 * vector.z)};
            vector = dvec3_add_scaled(dvec3_add_scaled(dvec3_scale(x, vector.x), y, vector.y), z,
                                      vector.z);
            dvec3_store_floats(points + 3 * i, vector);
        }
        memory_arena arena = {};
        convex_volume hull;
        ck_assert(vci_convex_volume_from_points(&hull, points, count, &arena));
        for (uint32_t i = 0; i < count; i++)
            EXPECT(vci_convex_volume_contains(&hull, dvec3_load_floats(points + 3 * i)), "round %u",
                   iteration);
        for (int i = 0; i < 12; i++) {
            dvec3 point = make_random_vector(&seed);
            double distance = get_distance_outside_hull(points, count, point);
            EXPECT(fabs(distance) < 1e-3 ||
                       vci_convex_volume_contains(&hull, point) == (distance < 0),
                   "round %u: a point %g outside", iteration, distance);
        }
        vci_arena_free(&arena);
    }
}

// Case 0 is a sphere, and case 1 a cylinder, whose ends are two faces with many corners.
TEST_EACH(hull_approximates_sphere_and_cylinder_with_many_points, 2) {
    constexpr int POINT_COUNT = 1000;
    static float points[3 * POINT_COUNT];
    uint64_t seed = 2;
    for (int i = 0; i < POINT_COUNT; i++) {
        double angle = (i - i % 2) * 2 * MATH_PI / POINT_COUNT;
        dvec3 cylinder_point = {cos(angle), i % 2 ? 1 : -1, sin(angle)};
        dvec3_store_floats(points + 3 * i,
                           _i ? cylinder_point : dvec3_normalize(make_random_vector(&seed)));
    }
    memory_arena arena = {};
    convex_volume hull;
    ck_assert(vci_convex_volume_from_points(&hull, points, POINT_COUNT, &arena));
    for (int i = 0; i < 200; i++) {
        dvec3 direction = dvec3_normalize(make_random_vector(&seed));
        if (_i)
            direction = dvec3_scale(
                direction, 1.001 / fmax(fabs(direction.y), hypot(direction.x, direction.z)));
        EXPECT(vci_convex_volume_contains(&hull, dvec3_scale(direction, 0.9)) &&
                   !vci_convex_volume_contains(&hull, direction),
               "%d", i);
    }
    vci_arena_free(&arena);
}

// Each iteration inserts and removes boxes. The fraction present grows, and then drops to zero.
TEST_EACH(rtree_finds_exact_overlaps_after_inserts_and_removals, (int)vc_simd_best()) {
    constexpr uint32_t BOX_COUNT = 3000;
    constexpr uint32_t ITERATION_COUNT = 60;
    static vc_box boxes[BOX_COUNT];
    static bool is_present[BOX_COUNT];
    static uint32_t found_ids[BOX_COUNT + VC_LANES];
    uint64_t seed = 3;
    aabb_rtree tree = {.simd = (vc_simd)(_i + 1)};
    for (uint32_t iteration = 0; iteration < ITERATION_COUNT; iteration++) {
        for (uint32_t id = 0; id < BOX_COUNT; id++) {
            bool should_be_present = rng_below(&seed, 400) < iteration % 20 * (iteration % 20);
            if (is_present[id] && !should_be_present) vci_rtree_remove(&tree, id, &boxes[id]);
            if (!is_present[id] && should_be_present) {
                boxes[id] = id % 7 ? test_make_random_box(&seed, 100) : (vc_box){};
                EXPECT(vci_rtree_insert(&tree, nullptr, id, &boxes[id]), "out of memory");
            }
            is_present[id] = should_be_present;
        }
        vc_box query_box = vci_aabb_add_margin(&boxes[iteration], iteration);
        uint32_t count = vci_rtree_find_overlaps(&tree, &query_box, found_ids), expected_count = 0;
        vci_shell_sort_ids(found_ids, count);
        for (uint32_t id = 0; id < BOX_COUNT; id++)
            if (is_present[id] && aabb_overlaps(&query_box, &boxes[id]))
                EXPECT(expected_count < count && found_ids[expected_count++] == id,
                       "box %u is missing", id);
        ck_assert_uint_eq(count, expected_count);
    }
    vci_rtree_free(&tree, nullptr);
}
