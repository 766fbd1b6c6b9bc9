// Tests the reference's convex hull against a brute-force search over all triples of points.
#include "conform/reference/hull.h"

#include "conform/geometry.h"
#include "tests/support/test.h"

constexpr int MAX_POINTS = 60;
constexpr double TOLERANCE = 1e-5;

static vec3 random_vector(uint64_t *random) {
    double coordinates[3];
    for (int k = 0; k < 3; k++) coordinates[k] = rng_between(random, -1, 1);
    return vec3_load(coordinates);
}

// Points in a cube, on a sphere, or on a rotated lattice, where many are coplanar or repeated.
static void generate_points(int shape, uint32_t count, uint64_t *random, float *points) {
    vec3 x = vec3_normalize(random_vector(random)), y = get_perpendicular(x), z = vec3_cross(x, y);
    for (uint32_t i = 0; i < count; i++) {
        vec3 point = random_vector(random);
        if (shape == 1) point = vec3_normalize(point);
        if (shape == 2)
            point = (vec3){round(1.4 * point.x), round(1.4 * point.y), round(1.4 * point.z)};
        vec3 rotated =
            vec3_add_scaled(vec3_add_scaled(vec3_scale(x, point.x), y, point.y), z, point.z);
        vec3_store_floats(points + 3 * i, rotated);
    }
}

static double get_min_distance(const double plane[4], const float *points, uint32_t count) {
    double distance = INFINITY;
    for (uint32_t i = 0; i < count; i++)
        distance = fmin(distance, get_plane_distance(plane, vec3_load_floats(points + 3 * i)));
    return distance;
}

TEST(hull_has_exactly_the_supporting_planes) {
    uint64_t random = 1;
    for (int round = 0; round < 90; round++) {
        float points[3 * MAX_POINTS];
        double planes[2 * MAX_POINTS][4];
        uint32_t count = 8 + rng_below(&random, round < 6 ? MAX_POINTS - 8 : 16);
        generate_points(round % 3, count, &random, points);
        memory_arena arena = {};
        uint32_t plane_count = vci_make_hull_planes(points, count, TOLERANCE, &arena, planes);
        vci_arena_free(&arena);
        for (uint32_t i = 0; i < plane_count; i++)
            EXPECT(fabs(get_min_distance(planes[i], points, count)) < 10 * TOLERANCE,
                   "round %d: plane %u does not support the points", round, i);
        for (uint32_t triple = 0; triple < count * count * count; triple++) {
            vec3 corners[3] = {vec3_load_floats(points + 3 * (triple % count)),
                               vec3_load_floats(points + 3 * (triple / count % count)),
                               vec3_load_floats(points + 3 * (triple / count / count))};
            vec3 normal = get_polygon_normal(corners, 3);
            double expected[4];
            make_plane(expected, vec3_normalize(normal), corners[0]);
            if (vec3_length(normal) < 1e-2 ||
                get_min_distance(expected, points, count) < -TOLERANCE)
                continue;
            bool is_found = false;
            for (uint32_t i = 0; i < plane_count; i++)
                is_found |= vec3_dot(vec3_load(planes[i]), vec3_load(expected)) > 1 - 1e-6;
            EXPECT(is_found, "round %d: a facet is missing among %u planes", round, plane_count);
        }
    }
}

TEST(hull_has_no_planes_for_coplanar_points) {
    const float points[] = {0, 0, 1, 4, 0, 1, 4, 3, 1, 0, 3, 1, 2, 2, 1};
    double planes[10][4];
    memory_arena arena = {};
    ck_assert_uint_eq(vci_make_hull_planes(points, 5, TOLERANCE, &arena, planes), 0);
    vci_arena_free(&arena);
}
