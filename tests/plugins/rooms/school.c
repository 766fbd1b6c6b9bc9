// Tests the school level: its content, and that its rooms, groups and regions agree with its
// triangles.
#include "levels/school/school.h"

#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "tests/support/ray_caster.h"
#include "tests/support/test.h"

typedef struct school_fixture {
    memory_arena arena;
    const vc_level *level;
    vc_stage *stage;
    vc_query *query;
} school_fixture;

static void init_school(school_fixture *school) {
    *school = (school_fixture){};
    school->level = school_create(1, &school->arena);
    ck_assert(school->level);
    vc_builder builder = vc_builder_level(school->level);
    ASSERT_OK(vc_stage_build(&builder, nullptr, &school->stage, &error));
    ASSERT_OK(vc_query_create(school->stage, &school->query, &error));
}

static void destroy_school(school_fixture *school) {
    vc_query_destroy(school->query);
    vc_stage_destroy(school->stage);
    vci_arena_free(&school->arena);
}

static void set_all_doors(school_fixture *school, bool is_open) {
    for (uint32_t door = 0; door < vc_door_count(school->stage); door++)
        ASSERT_OK(vc_door_set(school->stage, door, is_open, &error));
}

static void fail_on_warning(void *, const vc_doubt *doubt) {
    EXPECT(doubt->level != VC_LOG_WARNING, "%s", doubt->text);
}

TEST(school_has_expected_size_and_no_warnings) {
    school_fixture school;
    init_school(&school);
    const vc_groups *groups = vc_level_find(school.level, VC_DATA_GROUPS);
    uint32_t floor_group_count = 0, panel_count = 0;
    for (uint32_t i = 0; i < groups->group_count; i++)
        floor_group_count += groups->groups[i].door_count == 2;
    for (uint32_t i = 0; i < school.level->entity_count; i++)
        panel_count += school.level->entities[i].door != nullptr;
    ck_assert_uint_ge(floor_group_count, 24);
    ck_assert_uint_ge(school.level->entity_count, 20000);
    ck_assert_uint_eq(panel_count, vc_door_count(school.stage));
    ASSERT_OK(vc_stage_doubt_rooms(school.stage, fail_on_warning, nullptr, &error));
    destroy_school(&school);
}

static uint32_t count_kept_from_corridor(school_fixture *school, const char *chain) {
    uint32_t kept_count = 0;
    ASSERT_OK(vc_stage_set_chain(school->stage, chain, &error));
    for (int i = 0; i < 16; i++) {
        vc_look look = {{8 + 2.7 * i, 5.2, 8.9},
                        .target = {8 + 2.7 * i + cos(i), 5.2, 8.9 + sin(i)}};
        vc_observer observer;
        vc_ids visible;
        ASSERT_OK(vc_observer_look(&observer, &look, &error));
        ASSERT_OK(vc_query_run(school->query, &observer, &visible, &error));
        kept_count += visible.count;
    }
    return kept_count;
}

TEST(school_corridor_keeps_under_fifth_of_frustum_with_doors_closed) {
    school_fixture school;
    init_school(&school);
    set_all_doors(&school, false);
    uint32_t octree_count = count_kept_from_corridor(&school, "octree");
    ck_assert_uint_lt(5 * count_kept_from_corridor(&school, "portal"), octree_count);
    ck_assert_uint_lt(5 * count_kept_from_corridor(&school, "absportal,visgroup"), octree_count);
    destroy_school(&school);
}

// Returns the distance along the ray to the surface of `box`, or infinity if it misses.
static double intersect_box(const vc_box *box, dvec3 eye, dvec3 direction) {
    test_ray ray = {eye, direction, 0, INFINITY};
    if (!clip_ray_to_box(&ray, box, 0)) return INFINITY;
    return ray.t_min > 0 ? ray.t_min : ray.t_max;
}

static double intersect_triangle(const float *points, dvec3 eye, dvec3 direction) {
    test_ray ray = {eye, direction, 0, INFINITY};
    return clip_ray_to_float_triangle(&ray, points) ? ray.t_min : INFINITY;
}

static double get_wall_distance(const vc_level *level, bool is_open, dvec3 eye, dvec3 direction) {
    double nearest = INFINITY;
    for (const vc_level_entity *entity = level->entities;
         entity < level->entities + level->entity_count; entity++) {
        if (!entity->triangle_count || (entity->door && is_open) ||
            isinf(intersect_box(&entity->bounds, eye, direction)))
            continue;
        for (uint32_t i = 0; i < entity->triangle_count; i++)
            nearest = fmin(nearest, intersect_triangle(entity->triangles + 9 * i, eye, direction));
    }
    return nearest;
}

static dvec3 get_random_point_in(uint64_t *seed, const vc_box *box) {
    double point[3];
    for (int axis = 0; axis < 3; axis++)
        point[axis] = rng_between(seed, box->min[axis], box->max[axis]);
    return dvec3_load(point);
}

// Each ray runs from a classroom's floor group to the facade above it.
TEST(school_windows_block_rays_from_floor_groups) {
    school_fixture school;
    init_school(&school);
    const vc_groups *groups = vc_level_find(school.level, VC_DATA_GROUPS);
    uint64_t seed = 7;
    uint32_t ray_count = 0;
    for (const vc_group *group = groups->groups; group < groups->groups + groups->group_count;
         group++) {
        if (!group->door_count) continue;
        vc_box facade = group->inside;
        if (group->walls & VC_FACE_MIN_Z) facade.max[2] = facade.min[2];
        else facade.min[2] = facade.max[2];
        facade.min[1] = group->box.max[1];
        for (int i = 0; i < 20; i++, ray_count++) {
            dvec3 start = get_random_point_in(&seed, &group->box);
            dvec3 direction = dvec3_sub(get_random_point_in(&seed, &facade), start);
            EXPECT(get_wall_distance(school.level, false, start, direction) < 1.001,
                   "group %s is visible through a window", group->name);
        }
    }
    ck_assert_uint_gt(ray_count, 400);
    destroy_school(&school);
}

// The eye is anywhere in a room or a wall, or in the air in front of the building.
TEST_EACH(schemes_keep_entities_that_ray_hits_before_wall, 3) {
    static const char *const chains[] = {"portal", "visgroup", "absportal"};
    school_fixture school;
    init_school(&school);
    ASSERT_OK(vc_stage_set_chain(school.stage, chains[_i], &error));
    uint64_t seed = (uint64_t)_i;
    uint32_t hit_count = 0;
    for (int iteration = 0; iteration < 300; iteration++) {
        bool is_open = iteration % 2, is_outdoors = iteration % 5 == 0;
        const vc_box eye_bounds = {{0, 0, is_outdoors ? -9 : 0},
                                   {58.6F, is_outdoors ? 16 : 10.6F, 41.2F}};
        vc_look look = {.fovy = 90};
        uint32_t target_id = rng_below(&seed, school.level->entity_count);
        for (int axis = 0; axis < 3; axis++) {
            look.eye[axis] = rng_between(&seed, eye_bounds.min[axis], eye_bounds.max[axis]);
            look.target[axis] = aabb_center(&school.level->entities[target_id].bounds, axis);
        }
        vc_observer observer;
        vc_ids visible;
        set_all_doors(&school, is_open);
        ASSERT_OK(vc_observer_look(&observer, &look, &error));
        ASSERT_OK(vc_query_run(school.query, &observer, &visible, &error));
        dvec3 eye = dvec3_load(look.eye), direction = dvec3_load(observer.forward);
        double wall_distance = get_wall_distance(school.level, is_open, eye, direction);
        for (uint32_t id = 0; id < school.level->entity_count; id++) {
            const vc_box *box = &school.level->entities[id].bounds;
            if (fabs(aabb_center(box, 0) - eye.x) > wall_distance + aabb_half_extent(box, 0))
                continue;
            double distance = intersect_box(box, eye, direction);
            if (distance > wall_distance || distance < 0.2 || isinf(distance)) continue;
            EXPECT(test_contains_id(visible, id), "iteration %d culls visible entity %s", iteration,
                   school.level->entities[id].name);
            hit_count++;
        }
    }
    ck_assert_uint_gt(hit_count, 300);
    destroy_school(&school);
}
