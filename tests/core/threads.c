// Tests concurrent queries, and one query that runs on several threads.
#include "tests/support/scene.h"

typedef struct thread_fixture {
    vc_pool *pool;
    vc_stage *stage;
    atomic_uint parallel_for_count;
} thread_fixture;

static void run_jobs_counted(void *user, vc_task *task, void *argument, uint32_t count) {
    thread_fixture *fixture = user;
    vc_jobs jobs = vc_pool_jobs(fixture->pool);
    fixture->parallel_for_count++;
    vc_jobs_run(&jobs, task, argument, count);
}

static void init_fixture(thread_fixture *fixture, uint32_t count) {
    uint64_t seed = 1;
    ASSERT_OK(vc_pool_create(3, nullptr, &fixture->pool, &error));
    ASSERT_OK(
        vc_stage_create(&(vc_stage_desc){.chain = "octree", .jobs = {run_jobs_counted, fixture, 3}},
                        &fixture->stage, &error));
    while (count--)
        ASSERT_OK(vc_entity_add(fixture->stage,
                                &(vc_entity_desc){.bounds = test_make_random_box(&seed, 100)},
                                nullptr, &error));
    ASSERT_OK(vc_stage_commit(fixture->stage, &error));
}

static void verify_frustum_task(void *argument, uint32_t index, uint32_t) {
    const thread_fixture *fixture = argument;
    vc_look look = index ? test_make_random_look(&(uint64_t){index}, 100)
                         : (vc_look){{0, 0, 150}, {}, {0, 1, 0}, 70, 1, .z_near = 1};
    vc_query *query = nullptr;

    ASSERT_OK(vc_query_create(fixture->stage, &query, &error));
    test_assert_frustum_result(query, fixture->stage, &look, 1e-3);
    vc_query_destroy(query);
}

TEST(queries_are_created_run_and_destroyed_concurrently) {
    thread_fixture fixture = {};
    init_fixture(&fixture, 3000);
    run_jobs_counted(&fixture, verify_frustum_task, &fixture, 40);
    vc_stage_destroy(fixture.stage);
    vc_pool_destroy(fixture.pool);
}

TEST(query_runs_in_parallel_on_large_stage) {
    thread_fixture fixture = {};
    init_fixture(&fixture, 420000);
    verify_frustum_task(&fixture, 0, 0);
    ck_assert_uint_eq(fixture.parallel_for_count, 1);

    // It also runs in parallel when many entities have moved to the dynamic list.
    vc_query *query = nullptr;
    uint64_t seed = 2;
    ASSERT_OK(vc_query_create(fixture.stage, &query, &error));
    for (int frame = 0; frame < 6; frame++) {
        for (uint32_t id = 0; id < 40001; id++) {
            float x = (float)(id % 100), z = rng_between(&seed, 0, 99);
            vc_box box = {{x, 0, z}, {x, 1, z}};
            ASSERT_OK(vc_entity_set_bounds(fixture.stage, vc_stage_entity(fixture.stage, id), &box,
                                           &error));
        }
        ASSERT_OK(vc_stage_commit(fixture.stage, &error));
        vc_observer whole_stage;
        ASSERT_OK(vc_observer_sphere(&whole_stage, (const float[3]){}, 1e6F, &error));
        ASSERT_OK(vc_query_run(query, &whole_stage, &(vc_ids){}, &error));
    }
    ck_assert_uint_eq(vc_scheme_cell_of(fixture.stage, 0, 40000), VC_ROOT);
    fixture.parallel_for_count = 0;
    verify_frustum_task(&fixture, 0, 0);
    ck_assert_uint_eq(fixture.parallel_for_count, 1);
    vc_query_destroy(query);
    vc_stage_destroy(fixture.stage);
    vc_pool_destroy(fixture.pool);
}
