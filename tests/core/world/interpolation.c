// Compares the interpolation of random transforms with cglm's, on each instruction set.
#include "tests/core/world/fixture.h"

#include <cglm/affine.h>
#include <cglm/quat.h>

constexpr int ENTITY_COUNT = 203;
constexpr int STEP_COUNT = 5;

typedef struct transform_parts {
    versor rotation;
    vec3 translation;
    mat4 scale_shear;
} transform_parts;

static transform_parts make_random_parts(uint64_t *seed, bool mirrored) {
    transform_parts out = {.scale_shear = GLM_MAT4_IDENTITY_INIT};
    for (int k = 0; k < 4; k++) out.rotation[k] = rng_between(seed, -1, 1);
    glm_quat_normalize(out.rotation);
    for (int k = 0; k < 3; k++) {
        out.translation[k] = rng_between(seed, -9, 9);
        out.scale_shear[k][k] = rng_between(seed, 0.2F, 3);
    }
    out.scale_shear[2][0] = rng_between(seed, -1, 1);
    if (mirrored) out.scale_shear[2][2] *= -1;
    return out;
}

static void blend_reference(transform_parts endpoints[2], float t, float out[16]) {
    versor rotation;
    mat4 matrix, scale_shear;
    glm_quat_slerp(endpoints[0].rotation, endpoints[1].rotation, t, rotation);
    glm_quat_mat4(rotation, matrix);
    for (int k = 0; k < 4; k++)
        glm_vec4_lerp(endpoints[0].scale_shear[k], endpoints[1].scale_shear[k], t, scale_shear[k]);
    glm_mat4_mul(matrix, scale_shear, matrix);
    glm_vec3_lerp(endpoints[0].translation, endpoints[1].translation, t, matrix[3]);
    memcpy(out, matrix, sizeof matrix);
}

typedef struct interpolation_run {
    vc_stage *stage;
    _Atomic double time;
    float drawn[STEP_COUNT][ENTITY_COUNT][16];
    int step;
} interpolation_run;

static double read_clock(void *user) { return ((interpolation_run *)user)->time; }

static vc_status read_transforms(void *user, vc_renderer *, vc_error *error) {
    interpolation_run *self = user;
    for (uint32_t id = 0; id < ENTITY_COUNT; id++) {
        vc_entity_info info;
        vc_status status =
            vc_entity_describe(self->stage, vc_stage_entity(self->stage, id), &info, error);
        if (status != VC_OK) return status;
        memcpy(self->drawn[self->step][id], info.transform, sizeof info.transform);
    }
    return VC_OK;
}

// Each entity first gets another target, which the tick's later move overrides.
static interpolation_run *run_interpolation(vc_simd simd, float from[ENTITY_COUNT][16],
                                            float to[ENTITY_COUNT][16]) {
    interpolation_run *self = calloc(1, sizeof *self);
    vc_graphics *graphics = nullptr;
    vc_remote *remote = nullptr;
    vc_entity entities[ENTITY_COUNT];
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.simd = simd}, &self->stage, &error));
    for (int i = 0; i < ENTITY_COUNT; i++) entities[i] = add_box(self->stage, from[i]);
    vc_graphics_desc desc = {.user = self, .tick_seconds = STEP_COUNT - 1, .clock = read_clock};
    ASSERT_OK(vc_graphics_start(&desc, &graphics, &error));
    ASSERT_OK(vc_remote_attach(graphics, self->stage, &remote, &error));
    for (int i = 0; i < ENTITY_COUNT; i++) {
        ASSERT_OK(vc_remote_move(remote, entities[i], TRANSLATION(99, 0, 0), &error));
        ASSERT_OK(vc_remote_move(remote, entities[i], to[i], &error));
        if (i % 3) continue;
        ASSERT_OK(vc_remote_move(remote, entities[i], to[i], &error));
    }
    ASSERT_OK(vc_graphics_submit(graphics, &error));
    for (; self->step < STEP_COUNT; self->step++) {
        self->time = self->step;
        ASSERT_OK(vc_graphics_flush(graphics, &error));
        ASSERT_OK(vc_graphics_run(graphics, read_transforms, self, &error));
    }
    vc_graphics_stop(graphics);
    vc_stage_destroy(self->stage);
    return self;
}

static void expect_near(const float actual[16], const float expected[16], int entity_index) {
    for (int k = 0; k < 16; k++)
        EXPECT(fabsf(actual[k] - expected[k]) <= 2e-3F * (1 + fabsf(expected[k])),
               "entity %d, element %d: %g, not %g", entity_index, k, actual[k], expected[k]);
}

TEST(interpolation_matches_reference_on_every_instruction_set) {
    uint64_t seed = 1;
    transform_parts endpoints[ENTITY_COUNT][2];
    float from[ENTITY_COUNT][16], to[ENTITY_COUNT][16], expected[16];
    for (int i = 0; i < ENTITY_COUNT; i++) {
        for (int end = 0; end < 2; end++) endpoints[i][end] = make_random_parts(&seed, i % 4 == 0);
        blend_reference(endpoints[i], 0, from[i]);
        blend_reference(endpoints[i], 1, to[i]);
    }
    interpolation_run *base = run_interpolation(VC_SIMD_BASE, from, to);
    for (int step = 0; step < STEP_COUNT; step++)
        for (int i = 0; i < ENTITY_COUNT; i++) {
            blend_reference(endpoints[i], (float)step / (STEP_COUNT - 1), expected);
            expect_near(base->drawn[step][i], expected, i);
        }
    for (vc_simd simd = VC_SIMD_AVX2; simd <= vc_simd_best(); simd++) {
        interpolation_run *simd_run = run_interpolation(simd, from, to);
        ck_assert_mem_eq(simd_run->drawn, base->drawn, sizeof base->drawn);
        free(simd_run);
    }
    free(base);
}

TEST(interpolation_reaches_target_for_singular_and_huge_transforms) {
    const float sizes[] = {0, 1e-30F, 1e-10F, 1, 1e10F, 1e30F, 3e38F, -3e38F};
    uint64_t seed = 2;
    float endpoints[2][ENTITY_COUNT][16];
    for (int i = 0; i < 2 * ENTITY_COUNT; i++) {
        float *matrix = endpoints[i % 2][i / 2];
        make_random_transform(&seed, 1, matrix);
        for (int k = 0; k < 15; k++) {
            uint64_t column = 4 * (uint64_t)i + (uint64_t)k / 4;
            matrix[k] *= sizes[rng_below(&column, countof(sizes))];
        }
    }
    interpolation_run *result = run_interpolation(VC_SIMD_BEST, endpoints[0], endpoints[1]);
    for (int i = 0; i < ENTITY_COUNT; i++)
        expect_near(result->drawn[STEP_COUNT - 1][i], endpoints[1][i], i);
    free(result);
}
