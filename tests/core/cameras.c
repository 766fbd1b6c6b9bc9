// Compares observers from every kind of projection with clip coordinates computed in doubles.
#include "common/geometry/vector.h"
#include "tests/support/scene.h"

#include <float.h>

static void make_random_view(uint64_t *seed, double offset, float view[16]) {
    vc_look look = test_make_random_look(seed, 50);
    dvec3 axes[3], eye = dvec3_add(dvec3_load(look.eye), (dvec3){offset, 0, -offset});
    axes[2] = dvec3_normalize(dvec3_sub(dvec3_load(look.eye), dvec3_load(look.target)));
    axes[0] = dvec3_normalize(dvec3_cross(dvec3_load(look.up), axes[2]));
    axes[1] = dvec3_cross(axes[2], axes[0]);
    for (int row_index = 0; row_index < 3; row_index++) {
        double row[4];
        plane_from_normal_point(row, axes[row_index], eye);
        for (int column = 0; column < 4; column++)
            view[4 * column + row_index] = (float)row[column];
    }
    view[3] = view[7] = view[11] = 0;
    view[15] = 1;
}

// The bits of a projection variant.
enum { ORTHOGRAPHIC = 1, LEFT_HANDED = 2, INFINITE_FAR = 4, OBLIQUE = 8, VARIANT_COUNT = 16 };

// Builds an off-center projection with depth from 0 to 1, and then converts it to `depth`.
static void make_random_projection(uint64_t *seed, int variant, vc_depth depth, float matrix[16]) {
    float z_near = rng_between(seed, 0.1F, 5), z_far = rng_between(seed, 60, 150);
    memset(matrix, 0, sizeof(float[16]));
    matrix[0] = rng_between(seed, 0.5F, 2) / (variant & ORTHOGRAPHIC ? 40 : 1);
    matrix[5] = rng_between(seed, -2, -0.5F) / (variant & ORTHOGRAPHIC ? 40 : 1);
    matrix[variant & ORTHOGRAPHIC ? 12 : 8] = rng_between(seed, -1.5F, 1.5F);
    matrix[10] = variant & ORTHOGRAPHIC   ? 1 / (z_near - z_far)
                 : variant & INFINITE_FAR ? -1
                                          : z_far / (z_near - z_far);
    matrix[14] = z_near * matrix[10];
    matrix[variant & ORTHOGRAPHIC ? 15 : 11] = variant & ORTHOGRAPHIC ? 1 : -1;
    if (variant & OBLIQUE) matrix[2] = 0.2F * matrix[10];
    for (int column = 0; column < 16; column += 4) {
        if (depth == VC_DEPTH_MINUS_ONE_TO_ONE)
            matrix[column + 2] = 2 * matrix[column + 2] - matrix[column + 3];
        if (depth == VC_DEPTH_ONE_TO_ZERO)
            matrix[column + 2] = matrix[column + 3] - matrix[column + 2];
    }
    for (int row_index = 0; variant & LEFT_HANDED && row_index < 4; row_index++)
        matrix[8 + row_index] = -matrix[8 + row_index];
}

// Returns the minimum signed distance from `point` to a plane of the clip volume; negative outside.
static double compute_clip_distance(const vc_camera *camera, const float point[3]) {
    double min_distance = HUGE_VAL;
    for (int side = 0; side < 6; side++) {
        double plane[4] = {},
               w_weight = side == 4 && camera->depth != VC_DEPTH_MINUS_ONE_TO_ONE ? 0 : 1;
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 4; k++)
                plane[column] += (w_weight * camera->projection[4 * k + 3] +
                                  (side % 2 ? -1.0 : 1.0) * camera->projection[4 * k + side / 2]) *
                                 camera->view[4 * column + k];
        min_distance = fmin(min_distance, plane_signed_distance(plane, dvec3_load_floats(point)) /
                                              dvec3_length(dvec3_load(plane)));
    }
    return min_distance;
}

constexpr int POINT_COUNT = 400;

// Half of the outside points are moved onto the surface of the volume, to the last bit, by
// bisection.
static void generate_points(uint64_t *seed, const vc_camera *camera, double offset,
                            float points[POINT_COUNT][3]) {
    const float *inside = nullptr;
    for (int i = 0; i < POINT_COUNT; i++) {
        float *point = points[i];
        for (int k = 0; k < 3; k++)
            point[k] = rng_between(seed, -120, 120) + (float)((1 - k) * offset);
        if (compute_clip_distance(camera, point) >= 0) inside = point;
        else if (inside && i % 2) {
            float outside[3] = {point[0], point[1], point[2]}, midpoint[3];
            memcpy(point, inside, sizeof midpoint);
            for (int step = 0; step < 30; step++) {
                for (int k = 0; k < 3; k++) midpoint[k] = (point[k] + outside[k]) / 2;
                memcpy(compute_clip_distance(camera, midpoint) >= 0 ? point : outside, midpoint,
                       sizeof midpoint);
            }
        }
    }
}

TEST_EACH(camera_observer_matches_clip_volume_for_every_projection, 3) {
    uint64_t seed = 1;
    uint32_t visible_count = 0;
    for (int iteration = 0; iteration < 4 * VARIANT_COUNT; iteration++) {
        double offset = iteration / VARIANT_COUNT % 2 ? 1e5 : 0;
        float view[16], projection[16], points[POINT_COUNT][3];
        vc_camera camera = {view, projection, (vc_depth)_i, nullptr};
        make_random_view(&seed, offset, view);
        make_random_projection(&seed, iteration % VARIANT_COUNT, camera.depth, projection);
        generate_points(&seed, &camera, offset, points);
        vc_stage *stage = nullptr;
        vc_query *query = nullptr;
        vc_observer observer;
        vc_ids visible;
        ASSERT_OK(vc_stage_create(nullptr, &stage, &error));
        for (float (*point)[3] = points; point < points + POINT_COUNT; point++)
            ASSERT_OK(vc_entity_add(
                stage,
                &(vc_entity_desc){.bounds = {{(*point)[0], (*point)[1], (*point)[2]},
                                             {(*point)[0], (*point)[1], (*point)[2]}}},
                nullptr, &error));
        ASSERT_OK(vc_stage_commit(stage, &error));
        ASSERT_OK(vc_query_create(stage, &query, &error));
        ASSERT_OK(vc_observer_camera(&observer, &camera, &error));
        ASSERT_OK(vc_query_run(query, &observer, &visible, &error));
        for (uint32_t id = 0; id < POINT_COUNT; id++) {
            double depth = compute_clip_distance(&camera, points[id]);
            EXPECT(test_contains_id(visible, id) ? depth > -0.03 - 8 * FLT_EPSILON * offset
                                                 : depth < 0,
                   "round %d: point %u at a depth of %g", iteration, id, depth);
        }
        visible_count += visible.count;
        vc_query_destroy(query);
        vc_stage_destroy(stage);
    }
    ck_assert_uint_gt(visible_count, 2000);
}

TEST_EACH(camera_stays_orthographic_with_rounding_in_last_view_row, 2) {
    const float rounding_error = _i ? 1e-17F : 3e-8F;
    const float view[16] = {1,         [3] = rounding_error, [5] = 1, [10] = 1, -rounding_error,
                            [14] = -5, 1 - FLT_EPSILON};
    const float projection[16] = {0.1F, [5] = 0.1F, [10] = -0.01F, [15] = 1};
    const vc_box inside_box = {{9, 0, 4}, {9, 0, 4}}, side_box = {{10.01F, 0, 4}, {11, 0, 4}},
                 behind_box = {{0, 0, 5.01F}, {0, 0, 6}};
    const vc_entity_desc descs[] = {
        {.bounds = inside_box}, {.bounds = side_box}, {.bounds = behind_box}};
    vc_stage *stage = nullptr;
    vc_query *query = nullptr;
    vc_observer observer;
    vc_ids visible;
    ASSERT_OK(vc_observer_camera(
        &observer, &(vc_camera){view, projection, VC_DEPTH_ZERO_TO_ONE, nullptr}, &error));
    ck_assert_int_eq(observer.sight, VC_SIGHT_PARALLEL);
    ck_assert_double_eq_tol(observer.eye[2], 5, 1e-5);
    ASSERT_OK(vc_stage_create(nullptr, &stage, &error));
    ASSERT_OK(vc_entity_add_many(stage, descs, countof(descs), nullptr, &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_query_run(query, &observer, &visible, &error));
    ck_assert(visible.count == 1 && visible.ids[0] == 0);
    vc_query_destroy(query);
    vc_stage_destroy(stage);
}

TEST(invalid_observer_parameters_fail_with_their_cause) {
    vc_observer observer;
    const float identity[16] = {1, [5] = 1, [10] = 1, [15] = 1}, zero[16] = {},
                not_finite[16] = {NAN};
    ASSERT_FAILS(VC_ERROR_CAMERA, "singular",
                 vc_observer_camera(&observer, &(vc_camera){.view = zero, identity}, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "singular",
                 vc_observer_camera(&observer, &(vc_camera){.view = identity, zero}, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "view is not",
                 vc_observer_camera(&observer, &(vc_camera){.view = not_finite, identity}, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "from",
                 vc_observer_camera(&observer, &(vc_camera){identity, identity, .from = not_finite},
                                    &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "target", vc_observer_look(&observer, &(vc_look){}, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "fovy",
                 vc_observer_look(&observer, &(vc_look){.target = {1}, .fovy = 180}, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "near is 0.1 and far is 0.05",
                 vc_observer_look(&observer, &(vc_look){.target = {1}, .z_far = 0.05}, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "near is -1; it must be above 0",
                 vc_observer_look(&observer, &(vc_look){.target = {1}, .z_near = -1}, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "eye[1] is 1e+300",
                 vc_observer_look(&observer, &(vc_look){.eye = {0, 1e300}}, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "projection is NULL",
                 vc_observer_camera(&observer, &(vc_camera){.view = identity}, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "direction is the zero vector",
                 vc_observer_spot_light(&observer, zero, zero, 30, 1, &error));
    ASSERT_FAILS(VC_ERROR_CAMERA, "direction is not finite",
                 vc_observer_spot_light(&observer, zero, not_finite, 30, 1, &error));
    ASSERT_FAILS(VC_ERROR_BOUNDS, "radius", vc_observer_sphere(&observer, zero, -1, &error));
    ASSERT_OK(vc_observer_look(&observer, &(vc_look){.target = {0, -1, 0}}, &error));
}
