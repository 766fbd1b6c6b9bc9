// The depth buffer against rays in doubles. The scenes have folded and perforated meshes that
// intersect each other and the near plane, under mirroring and shearing transforms.
#include "tests/plugins/occlusion/fixture.h"
#include "tests/support/ray_caster.h"

#include <float.h>

constexpr uint32_t GRID_SIZE = 7;
constexpr uint32_t MESH_COUNT = 5;
constexpr uint32_t MAX_MESH_TRIANGLES = 2 * GRID_SIZE * GRID_SIZE;

typedef struct reference_triangle {
    dvec3 points[3];
    double error; // of a coordinate, by rounding to floats
    bool is_two_sided;
} reference_triangle;

typedef struct reference_scene {
    fixture s;
    uint64_t seed;
    vc_observer observer;
    reference_triangle triangles[MESH_COUNT * MAX_MESH_TRIANGLES];
    uint32_t triangle_count;
} reference_scene;

// A bumpy grid over [-1, 1]^2. Some triangles are missing, and some are shrunk by a tiny fraction.
static uint32_t generate_mesh(uint64_t *seed, float triangles[MAX_MESH_TRIANGLES][9]) {
    dvec3 grid[GRID_SIZE + 1][GRID_SIZE + 1];
    const double roughness = rng_below(seed, 4) ? pow(10, random_between(seed, -2, -0.4)) : 0;
    for (uint32_t y = 0; y <= GRID_SIZE; y++)
        for (uint32_t x = 0; x <= GRID_SIZE; x++)
            grid[y][x] = dvec3_add((dvec3){2.0 * x / GRID_SIZE - 1, 2.0 * y / GRID_SIZE - 1, 0},
                                   random_point(seed, roughness));
    uint32_t count = 0;
    for (uint32_t i = 0; i < MAX_MESH_TRIANGLES; i++) {
        const uint32_t x = i / 2 % GRID_SIZE, y = i / 2 / GRID_SIZE, half = i % 2;
        const dvec3 points[3] = {grid[y][x], grid[y + half][x + 1], grid[y + 1][x + 1 - half]};
        const dvec3 center =
            dvec3_scale(dvec3_add(points[0], dvec3_add(points[1], points[2])), 1.0 / 3);
        const double shrinkage = rng_below(seed, 12) ? 0 : pow(10, random_between(seed, -6, -1));
        for (size_t k = 0; k < 3; k++)
            dvec3_store_floats(
                triangles[count] + 3 * k,
                dvec3_add_scaled(points[k], dvec3_sub(center, points[k]), shrinkage));
        count += rng_below(seed, 40) != 0;
    }
    return count;
}

static void add_mesh(reference_scene *scene) {
    float triangles[MAX_MESH_TRIANGLES][9], transform[16] = {[15] = 1};
    const uint32_t count = generate_mesh(&scene->seed, triangles);
    const double size = pow(10, random_between(&scene->seed, -0.5, 1.6));
    for (size_t k = 0; k < 3; k++) {
        const dvec3 diagonal = {k == 0, k == 1, k == 2 ? (rng_below(&scene->seed, 2) ? 1 : -1) : 0};
        const dvec3 column =
            dvec3_scale(dvec3_add(diagonal, random_point(&scene->seed, 0.8)), size);
        dvec3_store_floats(transform + 4 * k,
                           dvec3_sub(fixture_to_world(&scene->s, column), scene->s.origin));
    }
    dvec3_store_floats(transform + 12, fixture_to_world(&scene->s, random_point(&scene->seed, 8)));
    vc_entity_desc desc = {.transform = transform,
                           .flags = rng_below(&scene->seed, 2) ? WALL : TWO_SIDED_WALL};
    ASSERT_OK(vc_model_create(
        &(vc_model_desc){.triangles = (const float *)triangles, .triangle_count = count},
        &desc.model, &error));
    ASSERT_OK(vc_entity_add(scene->s.stage, &desc, nullptr, &error));
    vc_model_release(desc.model);

    double terms = 0;
    for (size_t k = 0; k < 4; k++) terms += dvec3_length(dvec3_load_floats(transform + 4 * k));
    const bool is_mirrored = is_mirror_transform(transform);
    for (uint32_t i = 0; i < count; i++) {
        reference_triangle *triangle = &scene->triangles[scene->triangle_count++];
        *triangle = (reference_triangle){.error = 4 * FLT_EPSILON * terms,
                                         .is_two_sided = desc.flags == TWO_SIDED_WALL};
        for (size_t k = 0; k < 3; k++)
            triangle->points[is_mirrored ? 2 - k : k] =
                dvec3_transform(transform, dvec3_load_floats(triangles[i] + 3 * k));
    }
}

// One scene in four has a spot light for its observer, and the others a camera of each type.
static void create_reference_scene(reference_scene *scene, uint64_t seed,
                                   const vc_stage_desc *desc) {
    const uint64_t type = seed % (CAMERA_TYPE_COUNT + 1);
    scene->seed = seed;
    scene->triangle_count = 0;
    scene->s = fixture_create(desc, &scene->seed);
    if (type < CAMERA_TYPE_COUNT)
        scene->observer = fixture_make_camera(&scene->s, &scene->seed, (camera_type)type);
    else {
        float position[3], direction[3];
        dvec3_store_floats(position, fixture_to_world(&scene->s, (dvec3){0, 0, 6}));
        dvec3_store_floats(direction, dvec3_normalize(dvec3_scale(scene->s.axes[2], -1)));
        ASSERT_OK(vc_observer_spot_light(&scene->observer, position, direction, 35,
                                         100 * (float)dvec3_length(scene->s.axes[0]), &error));
    }
    for (uint32_t i = 0; i < MESH_COUNT; i++) add_mesh(scene);
    ASSERT_OK(vc_stage_commit(scene->s.stage, &error));
}

// Whether origin + t direction, for some t up to `max_t`, is beyond the near plane and on the
// triangle or within its rounding error.
static bool is_blocked_by(const reference_triangle *triangle, const vc_observer *observer,
                          dvec3 origin, dvec3 direction, double max_t) {
    if (!triangle->is_two_sided && dvec3_dot(get_triangle_normal(triangle->points), direction) > 0)
        return false;
    test_ray ray = {origin, direction, -DBL_MAX, max_t};
    return clip_ray_to_half_space(&ray, dvec3_scale(dvec3_load(observer->near_plane), -1),
                                  observer->near_plane[3]) &&
           clip_ray_to_triangle(&ray, triangle->points, triangle->error);
}

// Returns whether the buffer claims anything about the ray through `point`, and checks the claim.
static bool check_ray(const reference_scene *scene, const vc_depth_buffer *buffer, dvec3 point,
                      uint64_t seed) {
    double clip[4];
    for (size_t row = 0; row < 4; row++) {
        const double *m = buffer->projection + row;
        clip[row] = m[0] * point.x + m[4] * point.y + m[8] * point.z + m[12];
    }
    const double x = clip[0] / clip[3], y = clip[1] / clip[3];
    if (!(clip[3] > 0 && x > 0 && x < buffer->width && y > 0 && y < buffer->height)) return false;
    const double depth = buffer->depths[(uint32_t)y * buffer->width + (uint32_t)x];
    if (isinf(depth)) return false;
    const vc_observer *observer = &scene->observer;
    const dvec3 eye = dvec3_load(observer->eye), forward = dvec3_load(observer->forward);
    const double distance = dvec3_dot(forward, dvec3_sub(point, eye));
    const bool is_orthographic = observer->sight == VC_SIGHT_PARALLEL;
    const dvec3 origin = is_orthographic ? dvec3_add_scaled(point, forward, -distance) : eye;
    const dvec3 direction =
        is_orthographic ? forward : dvec3_scale(dvec3_sub(point, eye), 1 / distance);
    for (uint32_t i = 0; i < scene->triangle_count; i++)
        if (is_blocked_by(&scene->triangles[i], observer, origin, direction, depth)) return true;
    ck_abort_msg("seed %u: nothing blocks the ray at (%.4f, %.4f) within %g", (unsigned)seed, x, y,
                 depth);
}

static const char *const depth_chains[] = {"occlusion", "occlusion:width=23:height=16",
                                           "occlusion:width=96:height=64:seams=0"};

// The rays pass just outside each edge and vertex, where a slit or a silhouette would be.
TEST_EACH(depth_buffer_is_conservative_for_rays_beside_every_edge, countof(depth_chains)) {
    constexpr uint32_t SCENE_COUNT = SANITIZED ? 24 : 120;
    uint32_t checked_count = 0;
    for (uint64_t seed = SCENE_COUNT * (uint64_t)_i; seed < SCENE_COUNT * ((uint64_t)_i + 1);
         seed++) {
        static reference_scene scene;
        vc_depth_buffer buffer;
        create_reference_scene(&scene, seed, &(vc_stage_desc){.chain = depth_chains[_i]});
        ASSERT_OK(vc_query_read_depth_buffer(scene.s.query, &scene.observer, &buffer, &error));
        for (uint32_t i = 0; i < 6 * scene.triangle_count; i++) {
            const reference_triangle *triangle = &scene.triangles[i / 6];
            const dvec3 a = triangle->points[i % 3], b = triangle->points[(i + 1) % 3];
            const dvec3 on_edge =
                dvec3_add_scaled(a, dvec3_sub(b, a), i % 2 ? random_between(&scene.seed, 0, 1) : 0);
            const dvec3 outward =
                dvec3_normalize(dvec3_sub(on_edge, triangle->points[(i + 2) % 3]));
            const double offset = triangle->error * pow(10, random_between(&scene.seed, 0.2, 2));
            checked_count +=
                check_ray(&scene, &buffer, dvec3_add_scaled(on_edge, outward, offset), seed);
        }
        fixture_destroy(&scene.s);
    }
    EXPECT(checked_count > 200 * SCENE_COUNT, "only %u rays are in covered pixels", checked_count);
}

static void add_reference_rectangle(reference_scene *scene, dvec3 corner, dvec3 u, dvec3 v) {
    const dvec3 opposite = dvec3_add(corner, dvec3_add(u, v));
    scene->triangles[scene->triangle_count++] =
        (reference_triangle){{corner, dvec3_add(corner, u), opposite}};
    scene->triangles[scene->triangle_count++] =
        (reference_triangle){{corner, opposite, dvec3_add(corner, v)}};
    fixture_add_rectangle(&scene->s, corner, u, v);
    fixture_add_entity(&scene->s, WALL);
}

// The wall's foot is less than a pixel below the horizon, where the ground spans all distances. In
// odd rounds the wall floats above the ground.
TEST_EACH(distant_wall_and_ground_close_the_horizon_only_if_they_meet, 8) {
    static reference_scene scene;
    const double distance = 250 + 50 * _i, gap = _i % 2 / 16.0;
    scene.triangle_count = 0;
    scene.s = fixture_create(&(vc_stage_desc){.chain = "occlusion"}, nullptr);
    add_reference_rectangle(&scene, (dvec3){-9000, 0, 9000}, (dvec3){18000, 0, 0},
                            (dvec3){0, 0, -18000});
    add_reference_rectangle(&scene, (dvec3){-200, gap, -distance}, (dvec3){400, 0, 0},
                            (dvec3){0, 50, 0});
    const uint32_t behind = fixture_add_box(&scene.s, (dvec3){0, 1, -1.2 * distance}, 1);
    scene.observer = fixture_look_at(&scene.s, (dvec3){0, 1.5, 0}, (dvec3){0, 1.5, -1}, 60);
    const bool is_kept = test_contains_id(fixture_query(&scene.s, &scene.observer), behind);
    EXPECT(gap > 0 || !is_kept, "the box behind the wall is kept");
    vc_depth_buffer buffer;
    ASSERT_OK(vc_query_read_depth_buffer(scene.s.query, &scene.observer, &buffer, &error));
    for (int i = -200; i < 200; i++)
        check_ray(&scene, &buffer, (dvec3){i, (i + 0.5) / 100, -distance}, (uint64_t)_i);
    fixture_destroy(&scene.s);
}

// Integer coordinates have few significant bits, so a weak hash would take the sides of two
// different planks for one shared edge, and cover the pixels along them.
TEST_EACH(gaps_between_planks_stay_open_on_an_integer_grid, 2) {
    constexpr int PLANK_COUNT = 100;
    const double bottom = _i ? -2 : 0, height = 2 - bottom;
    uint32_t covered_count = 0;
    for (uint64_t seed = 0; seed < 12; seed++) {
        static reference_scene scene;
        scene.seed = seed;
        scene.triangle_count = 0;
        scene.s = fixture_create(&(vc_stage_desc){.chain = "occlusion:width=512"}, nullptr);
        for (int i = -PLANK_COUNT / 2; i < PLANK_COUNT / 2; i++)
            add_reference_rectangle(&scene, (dvec3){4 * i, bottom, rng_below(&scene.seed, 32)},
                                    (dvec3){2, 0, 0}, (dvec3){0, height, 0});
        const float view[16] = {1, [5] = 1, [10] = 1, [14] = -40, 1};
        const float projection[16] = {1 / 203.0F, [5] = 0.25F, [10] = -0.01F, [14] = -1, 1};
        ASSERT_OK(vc_observer_camera(&scene.observer,
                                     &(vc_camera){.view = view, .projection = projection}, &error));
        ASSERT_OK(vc_stage_commit(scene.s.stage, &error));
        vc_depth_buffer buffer;
        ASSERT_OK(vc_query_read_depth_buffer(scene.s.query, &scene.observer, &buffer, &error));
        for (int i = -PLANK_COUNT / 2; i < PLANK_COUNT / 2; i++) {
            check_ray(&scene, &buffer, (dvec3){4 * i - 0.001, 1, 0}, seed);
            check_ray(&scene, &buffer, (dvec3){4 * i + 2.001, 1, 0}, seed);
            covered_count += check_ray(&scene, &buffer, (dvec3){4 * i + 1, 1, 0}, seed);
        }
        fixture_destroy(&scene.s);
    }
    ck_assert_uint_eq(covered_count, 12 * PLANK_COUNT);
}

TEST(depth_buffer_is_identical_on_every_instruction_set) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        static reference_scene expected_scene, scene;
        vc_depth_buffer expected, actual;
        create_reference_scene(&expected_scene, seed,
                               &(vc_stage_desc){.chain = "occlusion", .simd = VC_SIMD_BASE});
        ASSERT_OK(vc_query_read_depth_buffer(expected_scene.s.query, &expected_scene.observer,
                                             &expected, &error));
        for (int simd = VC_SIMD_BASE + 1; simd <= (int)vc_simd_best(); simd++) {
            create_reference_scene(&scene, seed,
                                   &(vc_stage_desc){.chain = "occlusion", .simd = (vc_simd)simd});
            ASSERT_OK(vc_query_read_depth_buffer(scene.s.query, &scene.observer, &actual, &error));
            for (uint32_t i = 0; i < expected.width * expected.height; i++)
                EXPECT(actual.depths[i] == expected.depths[i], "seed %u: pixel %u differs on %s",
                       (unsigned)seed, i, vc_simd_name((vc_simd)simd));
            fixture_destroy(&scene.s);
        }
        fixture_destroy(&expected_scene.s);
    }
}

TEST(depth_buffer_has_the_distance_of_a_wall) {
    fixture s = fixture_create(&(vc_stage_desc){.chain = "octree,occlusion"}, nullptr);
    fixture_add_rectangle(&s, (dvec3){-50, -50, 0}, (dvec3){100, 0, 0}, (dvec3){0, 50, 0});
    fixture_add_entity(&s, WALL);
    const vc_observer observer = fixture_look_at(&s, (dvec3){0, 0, 10}, (dvec3){}, 60);
    ASSERT_OK(vc_stage_commit(s.stage, &error));
    vc_depth_buffer buffer;
    ASSERT_OK(vc_query_read_depth_buffer(s.query, &observer, &buffer, &error));
    const float bottom = buffer.depths[0], top = buffer.depths[buffer.width * buffer.height - 1];
    EXPECT(bottom > 10 && bottom < 10.01F && isinf(top), "the depths are %g and %g", bottom, top);
    fixture_destroy(&s);
}

TEST(depth_buffer_read_fails_without_a_screen_or_a_scheme) {
    fixture s = fixture_create(&(vc_stage_desc){.chain = "octree"}, nullptr);
    vc_observer observer = fixture_look_at(&s, (dvec3){0, 0, 10}, (dvec3){}, 60);
    vc_depth_buffer buffer;
    ASSERT_OK(vc_stage_commit(s.stage, &error));
    ASSERT_FAILS(VC_ERROR_STATE, "no scheme",
                 vc_query_read_depth_buffer(s.query, &observer, &buffer, &error));
    ASSERT_OK(vc_observer_point_light(&observer, (float[3]){}, 5, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "no projection",
                 vc_query_read_depth_buffer(s.query, &observer, &buffer, &error));
    fixture_destroy(&s);
}
