// Implements scene.h.
#include "tests/support/scene.h"

#include "common/geometry/vector.h"

vc_box test_make_random_box(uint64_t *seed, float world_size) {
    uint32_t shape = rng_below(seed, 64);
    vc_box box;
    for (uint32_t axis = 0; axis < 3; axis++) {
        float max_size = shape == 3                    ? 0
                         : shape == 4 || shape == axis ? world_size
                                                       : world_size / 50;
        box.min[axis] = rng_between(seed, -world_size, world_size);
        box.max[axis] = box.min[axis] + rng_between(seed, 0, max_size);
    }
    return box;
}

vc_look test_make_random_look(uint64_t *seed, float world_size) {
    vc_look look = {.fovy = rng_between(seed, 5, 140), .aspect = rng_between(seed, 0.5F, 3)};
    for (int axis = 0; axis < 3; axis++) {
        look.eye[axis] = rng_between(seed, -1.5F * world_size, 1.5F * world_size);
        look.target[axis] = rng_between(seed, -world_size, world_size);
        look.up[axis] = rng_between(seed, -1, 1);
    }
    look.z_near = rng_between(seed, world_size / 1000, world_size / 5);
    look.z_far = rng_below(seed, 4) ? rng_between(seed, world_size / 2, 4 * world_size) : 0;
    return look;
}

vc_stage *test_create_random_stage(const vc_stage_desc *desc, uint32_t count, uint64_t seed,
                                   float world_size) {
    vc_stage *stage = nullptr;
    ASSERT_OK(vc_stage_create(desc, &stage, &error));
    for (uint32_t i = 0; i < count; i++)
        ASSERT_OK(vc_entity_add(
            stage, &(vc_entity_desc){.bounds = test_make_random_box(&seed, world_size)}, nullptr,
            &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    return stage;
}

static double compute_support_distance(const vc_box *box, dvec3 eye, dvec3 normal) {
    dvec3 corner = {normal.x > 0 ? box->max[0] : box->min[0],
                    normal.y > 0 ? box->max[1] : box->min[1],
                    normal.z > 0 ? box->max[2] : box->min[2]};
    return dvec3_dot(dvec3_normalize(normal), dvec3_sub(corner, eye));
}

double test_compute_frustum_depth(const vc_look *look, const vc_box *box) {
    dvec3 eye = dvec3_load(look->eye),
          forward = dvec3_normalize(dvec3_sub(dvec3_load(look->target), eye));
    dvec3 right = dvec3_normalize(dvec3_cross(forward, dvec3_load(look->up))),
          up = dvec3_cross(right, forward);
    double half_height = tan(look->fovy * MATH_PI / 360),
           depth = compute_support_distance(box, eye, forward) - look->z_near;
    if (look->z_far > 0)
        depth =
            fmin(depth, compute_support_distance(box, eye, dvec3_scale(forward, -1)) + look->z_far);
    for (int sign = -1; sign <= 1; sign += 2) {
        depth = fmin(depth, compute_support_distance(
                                box, eye, dvec3_add_scaled(forward, up, sign / half_height)));
        depth =
            fmin(depth, compute_support_distance(
                            box, eye,
                            dvec3_add_scaled(forward, right, sign / (half_height * look->aspect))));
    }
    return depth;
}

uint64_t test_assert_frustum_result(vc_query *query, const vc_stage *stage, const vc_look *look,
                                    double tolerance) {
    vc_observer observer;
    vc_ids visible;
    ASSERT_OK(vc_observer_look(&observer, look, &error));
    ASSERT_OK(vc_query_run(query, &observer, &visible, &error));
    uint32_t id_limit = vc_stage_id_limit(stage);
    uint8_t *is_returned = calloc(id_limit + 1, 1);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < visible.count; i++) {
        uint64_t id = visible.ids[i];
        EXPECT(id < id_limit && !is_returned[id], "id %u is duplicated or out of range",
               visible.ids[i]);
        is_returned[id] = 1;
        hash += rng_next(&id);
    }
    for (uint32_t id = 0; id < id_limit; id++) {
        vc_entity_info info;
        bool is_shown =
            vc_entity_describe(stage, vc_stage_entity(stage, id), &info, nullptr) == VC_OK &&
            !(info.flags & VC_ENTITY_HIDDEN);
        double depth = !is_shown ? -HUGE_VAL
                       : info.flags & VC_ENTITY_ALWAYS_VISIBLE
                           ? 0
                           : test_compute_frustum_depth(look, &info.world_bounds);
        EXPECT(is_returned[id] ? depth >= -tolerance : depth < 0,
               "entity %u was %s at a depth of %g", id, is_returned[id] ? "returned" : "culled",
               depth);
    }
    free(is_returned);
    return hash;
}
