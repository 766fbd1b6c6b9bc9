// Tests that entities that keep moving go to the dynamic list, and return to the tree when they
// stop.
#include "common/geometry/aabb.h"
#include "tests/support/scene.h"

typedef struct stage_fixture {
    test_heap heap;
    vc_stage *stage;
    vc_query *query;
    uint64_t seed;
} stage_fixture;

static void init_fixture_with_chain(stage_fixture *fixture, uint32_t count, const char *chain,
                                    const vc_plugin *plugin) {
    const vc_stage_desc desc = {.chain = chain,
                                .plugins = (const vc_plugin *const[]){plugin, nullptr},
                                .allocator = test_make_allocator(&fixture->heap)};
    fixture->stage = test_create_random_stage(&desc, count, 2, 100);
    ASSERT_OK(vc_query_create(fixture->stage, &fixture->query, &error));
}

static void init_fixture(stage_fixture *fixture, uint32_t count) {
    init_fixture_with_chain(fixture, count, "octree:leaf=100", nullptr);
}

static void destroy_fixture(stage_fixture *fixture) {
    vc_query_destroy(fixture->query);
    vc_stage_destroy(fixture->stage);
    ck_assert_uint_eq(fixture->heap.bytes, 0);
}

// Counts the dynamic entities, and the few that are too large for any Cell but the root.
static uint32_t count_root_cell_entities(const stage_fixture *fixture) {
    uint32_t count = 0;
    for (uint32_t cursor = 0;
         vc_scheme_next_entity(fixture->stage, 0, VC_ROOT, &cursor) != VC_NONE;)
        count++;
    return count;
}

// Gives every `id_stride`th entity from `first_id` random bounds.
static void move_entities_randomly(stage_fixture *fixture, uint32_t first_id, uint32_t id_stride) {
    for (uint32_t id = first_id; id < vc_stage_id_limit(fixture->stage); id += id_stride) {
        vc_box box = test_make_random_box(&fixture->seed, 100);
        ASSERT_OK(vc_entity_set_bounds(fixture->stage, vc_stage_entity(fixture->stage, id), &box,
                                       &error));
    }
}

static void commit_and_run_queries(stage_fixture *fixture, int query_count) {
    vc_observer empty_range;
    ASSERT_OK(vc_observer_sphere(&empty_range, (const float[]){1e6F, 0, 0}, 1, &error));
    ASSERT_OK(vc_stage_commit(fixture->stage, &error));
    while (query_count--)
        ASSERT_OK(vc_query_run(fixture->query, &empty_range, &(vc_ids){}, &error));
}

static void commit_and_verify_frustum(stage_fixture *fixture) {
    ASSERT_OK(vc_stage_commit(fixture->stage, &error));
    vc_look look = test_make_random_look(&fixture->seed, 100);
    test_assert_frustum_result(fixture->query, fixture->stage, &look, 1e-3);
}

// Runs frames in which every `id_stride`th entity moves, and some of those are hidden or shown.
static void run_random_frames(stage_fixture *fixture, int frame_count, uint32_t id_stride) {
    for (int frame = 0; frame < frame_count; frame++) {
        move_entities_randomly(fixture, 0, id_stride);
        for (uint32_t id = 0; frame % 4 == 1 && id < vc_stage_id_limit(fixture->stage);
             id += id_stride)
            ASSERT_OK(vc_entity_show(fixture->stage, vc_stage_entity(fixture->stage, id),
                                     rng_below(&fixture->seed, 8), &error));
        commit_and_verify_frustum(fixture);
    }
}

TEST(dynamic_list_holds_only_entities_that_keep_moving) {
    constexpr uint32_t ENTITY_COUNT = 3000;
    constexpr uint32_t ID_STRIDE = 3;
    stage_fixture fixture = {.seed = 4};
    init_fixture(&fixture, ENTITY_COUNT);
    uint32_t oversized_count = count_root_cell_entities(&fixture);
    run_random_frames(&fixture, /*frame_count=*/12, ID_STRIDE);
    vc_box root_bounds;
    ck_assert(vc_scheme_content(fixture.stage, 0, VC_ROOT, &root_bounds));
    for (uint32_t id = 0; id < ENTITY_COUNT; id++) {
        vc_entity_info info;
        ASSERT_OK(
            vc_entity_describe(fixture.stage, vc_stage_entity(fixture.stage, id), &info, &error));
        if (info.flags & VC_ENTITY_HIDDEN) continue;
        EXPECT(aabb_contains(&root_bounds, &info.world_bounds), "entity %u is outside the root",
               id);
        EXPECT(id % ID_STRIDE || vc_scheme_cell_of(fixture.stage, 0, id) == VC_ROOT, "entity %u",
               id);
    }
    ck_assert_uint_le(count_root_cell_entities(&fixture),
                      ENTITY_COUNT / ID_STRIDE + 2 * oversized_count);

    // Half of them stop, and eventually return. At 11 queries a frame the others stay dynamic.
    for (int frame = 0; frame < 140; frame++) {
        move_entities_randomly(&fixture, /*first_id=*/0, 2 * ID_STRIDE);
        commit_and_run_queries(&fixture, /*query_count=*/11);
    }
    ck_assert_uint_le(count_root_cell_entities(&fixture),
                      ENTITY_COUNT / ID_STRIDE / 2 + 2 * oversized_count);
    ck_assert_uint_ge(count_root_cell_entities(&fixture), ENTITY_COUNT / ID_STRIDE / 3);

    // With many queries a frame, the tree is cheaper for those too.
    for (int frame = 0; frame < 4; frame++) {
        commit_and_run_queries(&fixture, /*query_count=*/500);
        run_random_frames(&fixture, /*frame_count=*/1, 2 * ID_STRIDE);
    }
    ck_assert_uint_le(count_root_cell_entities(&fixture), 2 * oversized_count);
    destroy_fixture(&fixture);
}

TEST_EACH(dynamic_list_admits_few_moving_entities_only_if_they_repeat, 2) {
    constexpr uint32_t ENTITY_COUNT = 10000;
    constexpr uint32_t ID_STRIDE = 100;
    constexpr uint32_t MOVING_COUNT = ENTITY_COUNT / ID_STRIDE;
    stage_fixture fixture = {};
    init_fixture(&fixture, ENTITY_COUNT);
    for (uint32_t frame = 0; frame < ID_STRIDE; frame++) {
        move_entities_randomly(&fixture, _i ? frame : 0, ID_STRIDE);
        commit_and_run_queries(&fixture, /*query_count=*/1);
    }
    uint32_t dynamic_count = 0;
    for (uint32_t id = 0; id < ENTITY_COUNT; id += _i ? 1 : ID_STRIDE)
        dynamic_count += vc_scheme_cell_of(fixture.stage, 0, id) == VC_ROOT;
    if (_i) ck_assert_uint_lt(dynamic_count, ENTITY_COUNT / 25);
    else ck_assert_uint_eq(dynamic_count, MOVING_COUNT);

    // One frame in which everything moves, as in an origin shift, must not empty the tree.
    move_entities_randomly(&fixture, /*first_id=*/0, /*id_stride=*/1);
    commit_and_verify_frustum(&fixture);
    ck_assert_uint_lt(count_root_cell_entities(&fixture), ENTITY_COUNT / 10);
    destroy_fixture(&fixture);
}

TEST_EACH(dynamic_list_fills_across_idle_frames_only_with_queries, 2) {
    constexpr uint32_t ENTITY_COUNT = 2000;
    stage_fixture fixture = {};
    init_fixture(&fixture, ENTITY_COUNT);
    for (int tick = 0; tick < 16; tick++) {
        move_entities_randomly(&fixture, /*first_id=*/0, /*id_stride=*/1);
        for (int frame = 0; frame < 6; frame++) commit_and_run_queries(&fixture, _i);
    }
    if (_i) ck_assert_uint_eq(count_root_cell_entities(&fixture), ENTITY_COUNT);
    else ck_assert_uint_lt(count_root_cell_entities(&fixture), ENTITY_COUNT / 10);
    commit_and_verify_frustum(&fixture);
    destroy_fixture(&fixture);
}

TEST(dynamic_list_persists_through_query_bursts_and_recurring_pauses) {
    constexpr uint32_t ENTITY_COUNT = 2000;
    stage_fixture fixture = {};
    init_fixture(&fixture, ENTITY_COUNT);
    for (int frame = 0; frame < 40; frame++) {
        move_entities_randomly(&fixture, /*first_id=*/0, /*id_stride=*/1);
        commit_and_run_queries(&fixture, frame == 30 ? 300 : 1);
        if (frame > 10) ck_assert_uint_eq(count_root_cell_entities(&fixture), ENTITY_COUNT);
    }
    int rebuild_count = 0;
    for (int iteration = 0; iteration < 4; iteration++) {
        for (int frame = 0; frame < 300; frame++) {
            if (frame < 6) move_entities_randomly(&fixture, /*first_id=*/0, /*id_stride=*/1);
            commit_and_run_queries(&fixture, /*query_count=*/1);
        }
        rebuild_count += count_root_cell_entities(&fixture) < ENTITY_COUNT;
    }
    ck_assert_int_eq(rebuild_count, 1);
    for (int frame = 0; frame < 1000; frame++) commit_and_run_queries(&fixture, /*query_count=*/1);
    ck_assert_uint_lt(count_root_cell_entities(&fixture), ENTITY_COUNT / 10);
    destroy_fixture(&fixture);
}

TEST(dynamic_list_policy_ignores_hidden_entities) {
    constexpr uint32_t ENTITY_COUNT = 20000;
    constexpr uint32_t ID_STRIDE = 10;
    stage_fixture fixture = {};
    init_fixture(&fixture, ENTITY_COUNT);
    for (uint32_t id = 0; id < ENTITY_COUNT; id++)
        ASSERT_OK(vc_entity_show(fixture.stage, vc_stage_entity(fixture.stage, id),
                                 id % ID_STRIDE == 0, &error));
    commit_and_run_queries(&fixture, /*query_count=*/1000);
    for (int frame = 0; frame < 12; frame++) {
        move_entities_randomly(&fixture, /*first_id=*/0, ID_STRIDE);
        commit_and_run_queries(&fixture, /*query_count=*/8);
    }
    ck_assert_uint_eq(count_root_cell_entities(&fixture), ENTITY_COUNT / ID_STRIDE);
    destroy_fixture(&fixture);
}

TEST(dynamic_list_admits_new_entities_only_to_replace_removed_ones) {
    constexpr uint32_t ENTITY_COUNT = 2000;
    constexpr uint32_t REMOVED_COUNT = 200;
    constexpr uint32_t ADDED_COUNT = 1000;
    stage_fixture fixture = {};
    init_fixture(&fixture, ENTITY_COUNT);
    for (int frame = 0; frame < 10; frame++) {
        move_entities_randomly(&fixture, /*first_id=*/0, /*id_stride=*/2);
        commit_and_run_queries(&fixture, /*query_count=*/1);
    }
    for (uint32_t id = 0; id < 2 * REMOVED_COUNT; id += 2)
        ASSERT_OK(vc_entity_remove(fixture.stage, vc_stage_entity(fixture.stage, id), &error));
    commit_and_verify_frustum(&fixture);
    uint32_t initial_count = count_root_cell_entities(&fixture);
    for (uint32_t i = 0; i < ADDED_COUNT; i++) {
        float x = rng_between(&fixture.seed, -100, 100);
        ASSERT_OK(vc_entity_add(fixture.stage, &(vc_entity_desc){.bounds = {{x, x, x}, {x, x, x}}},
                                nullptr, &error));
    }
    commit_and_verify_frustum(&fixture);
    ck_assert_uint_ge(count_root_cell_entities(&fixture),
                      initial_count + REMOVED_COUNT - REMOVED_COUNT / 10);
    ck_assert_uint_le(count_root_cell_entities(&fixture),
                      initial_count + REMOVED_COUNT + REMOVED_COUNT / 10);
    destroy_fixture(&fixture);
}

TEST(dynamic_list_matches_reference_for_any_chain_and_size) {
    static const char *const chains[] = {"", "octree:leaf=40", "quadtree:leaf=40,octree:leaf=9"};
    for (uint32_t iteration = 0; iteration < 12; iteration++) {
        stage_fixture fixture = {.seed = iteration};
        uint32_t count = 1 + rng_below(&fixture.seed, iteration % 2 ? 100 : 2500);
        init_fixture_with_chain(&fixture, count, chains[iteration % 3], nullptr);
        for (int phase = 0; phase < 6; phase++) {
            run_random_frames(&fixture, /*frame_count=*/8, 1 + rng_below(&fixture.seed, 6));
            for (uint32_t i = 0; i < count / 4; i++) { // Each new entity reuses the removed id.
                vc_entity removed_entity =
                    vc_stage_entity(fixture.stage, rng_below(&fixture.seed, count));
                const vc_entity_desc desc = {.bounds = test_make_random_box(&fixture.seed, 100)};
                ASSERT_OK(vc_entity_remove(fixture.stage, removed_entity, &error));
                ASSERT_OK(vc_entity_add(fixture.stage, &desc, nullptr, &error));
            }
            commit_and_verify_frustum(&fixture);
            commit_and_run_queries(&fixture, (int)rng_below(&fixture.seed, 400));
        }
        destroy_fixture(&fixture);
    }
}

static vc_status create_with_host(const vc_host *host, const vc_setting *, void **self) {
    *self = (void *)host;
    return VC_OK;
}

static uint32_t gather_from_root(const void *self, const vc_pass *pass, uint32_t *out) {
    const vc_host *host = self;
    return host->cull_cell(host, &pass->observer->volume, VC_ROOT, true, out);
}

static bool invalidate_all_bounds(void *, const vc_change *change) {
    change->disturb(change, &(vc_box){{-FLT_MAX, -FLT_MAX, -FLT_MAX}, {FLT_MAX, FLT_MAX, FLT_MAX}});
    return true;
}

TEST_EACH(dynamic_list_works_with_gather_and_retake_callbacks, 2) {
    static const char *const reads[] = {"acme.note/1", nullptr};
    const vc_plugin plugin = {VC_PLUGIN_HEAD,
                              .name = "acme",
                              .flags = VC_PLUGIN_MAY_FLATTEN,
                              .reads = reads,
                              .create = create_with_host,
                              .retake = invalidate_all_bounds,
                              .gather = _i ? gather_from_root : nullptr};
    stage_fixture fixture = {};
    init_fixture_with_chain(&fixture, 200, "acme", &plugin);
    for (int frame = 0; frame < 20; frame++) {
        move_entities_randomly(&fixture, /*first_id=*/0, /*id_stride=*/2);
        ASSERT_OK(vc_stage_set_data(fixture.stage, reads[0], &(vc_value){.type = VC_VALUE_NUMBER},
                                    &error));
        commit_and_run_queries(&fixture, /*query_count=*/1);
        commit_and_verify_frustum(&fixture);
    }
    destroy_fixture(&fixture);
}

TEST(dynamic_list_migration_survives_any_allocation_failure) {
    constexpr uint32_t ENTITY_COUNT = 1100;
    for (size_t request = 1, requests = 2; request <= requests; request++) {
        stage_fixture fixture = {.seed = 8};
        init_fixture(&fixture, ENTITY_COUNT);
        commit_and_run_queries(&fixture, /*query_count=*/1);
        size_t initial_count = fixture.heap.requests;
        fixture.heap.fail_at = request > 1 ? initial_count + request - 1 : 0;
        for (int frame = 0; frame < 8; frame++) {
            for (uint32_t id = 0; id < ENTITY_COUNT; id += 5) {
                vc_box box = test_make_random_box(&fixture.seed, 100);
                vc_entity entity = vc_stage_entity(fixture.stage, id);
                if (vc_entity_set_bounds(fixture.stage, entity, &box, nullptr) != VC_OK)
                    ASSERT_OK(vc_entity_set_bounds(fixture.stage, entity, &box, &error));
            }
            const vc_status status =
                vc_stage_commit(fixture.stage, nullptr); // The next line retries it.
            ck_assert(status == VC_OK || status == VC_ERROR_MEMORY);
            commit_and_run_queries(&fixture, frame == 6 ? 1000 : 1);
        }
        if (request == 1) requests = fixture.heap.requests - initial_count;
        fixture.heap.fail_at = 0;
        ck_assert_uint_lt(count_root_cell_entities(&fixture), ENTITY_COUNT / 5);
        commit_and_verify_frustum(&fixture);
        destroy_fixture(&fixture);
    }
}

TEST(idle_commit_succeeds_when_tree_rebuild_cannot_allocate) {
    constexpr uint32_t ENTITY_COUNT = 300;
    stage_fixture fixture = {.seed = 6};
    init_fixture(&fixture, ENTITY_COUNT);
    run_random_frames(&fixture, /*frame_count=*/12, 1);
    uint32_t dynamic_count = count_root_cell_entities(&fixture);
    ck_assert_uint_gt(dynamic_count, ENTITY_COUNT * 3 / 4);
    commit_and_run_queries(&fixture, /*query_count=*/3000);
    size_t failure_count = 0;
    while (count_root_cell_entities(&fixture) == dynamic_count) {
        ck_assert_uint_lt(failure_count, 200);
        fixture.heap.fail_at = fixture.heap.requests + ++failure_count;
        ASSERT_OK(vc_stage_commit(fixture.stage, &error));
        fixture.heap.fail_at = 0;
        vc_look look = test_make_random_look(&fixture.seed, 100);
        test_assert_frustum_result(fixture.query, fixture.stage, &look, 1e-3);
    }
    ck_assert_uint_gt(failure_count, 5);
    destroy_fixture(&fixture);
}

TEST(dynamic_list_policy_keeps_tree_after_large_load) {
    stage_fixture fixture = {};
    init_fixture(&fixture, 270000);
    commit_and_run_queries(&fixture, /*query_count=*/1);
    commit_and_run_queries(&fixture, /*query_count=*/1);
    ck_assert_uint_gt(vc_scheme_cell_limit(fixture.stage, 0), 1);
    destroy_fixture(&fixture);
}
