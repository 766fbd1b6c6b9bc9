// Tests allocation failures, and memory use over a long run.
#include "common/geometry/aabb.h"
#include "tests/support/scene.h"

// Allows `call` to fail once, with VC_ERROR_MEMORY. It must then leave `stage` unchanged, and
// succeed when repeated.
#define RETRY_ON_MEMORY_ERROR(stage, call)                                                         \
    do {                                                                                           \
        uint64_t hash_before = hash_stage(stage);                                                  \
        vc_error error;                                                                            \
        vc_status status = (call);                                                                 \
        if (status == VC_OK) break;                                                                \
        EXPECT(status == VC_ERROR_MEMORY, "%s: %s", #call, error.message);                         \
        EXPECT(hash_stage(stage) == hash_before, "%s changed the Stage", #call);                   \
        EXPECT((call) == VC_OK, "%s again: %s", #call, error.message);                             \
    } while (0)

static uint64_t hash_stage(const vc_stage *stage) {
    if (!stage) return 0;
    uint64_t hash = vc_door_count(stage) + 100 * strlen(vc_stage_chain(stage)) +
                    !vc_stage_data(stage, VC_DATA_GROUPS);
    for (uint32_t id = 0; id < vc_stage_id_limit(stage); id++) {
        vc_entity_info info;
        if (vc_entity_describe(stage, vc_stage_entity(stage, id), &info, nullptr) == VC_OK)
            hash = hash * 31 + (uint64_t)(info.world_bounds.max[0] + 1e4F) + info.flags +
                   info.layers + info.user;
    }
    return hash;
}

static uint64_t run_edit_sequence(test_heap *heap) {
    const vc_stage_desc desc = {.chain = "octree:leaf=40", .allocator = test_make_allocator(heap)};
    const vc_group group = {"hall", .doors = (const char *const[]){"front", "back"},
                            .door_count = 2};
    const float translation[16] = {1, [5] = 1, [10] = 1, [12] = 30, [15] = 1};
    vc_stage *stage = nullptr, *other_stage = nullptr;
    vc_query *query = nullptr;
    vc_entity_desc descs[120];
    vc_entity entities[120], light;
    uint64_t seed = 1;
    for (size_t i = 0; i < countof(descs); i++)
        descs[i] = (vc_entity_desc){.bounds = test_make_random_box(&seed, 100)};
    RETRY_ON_MEMORY_ERROR(stage, vc_stage_create(&desc, &stage, &error));
    RETRY_ON_MEMORY_ERROR(other_stage, vc_stage_create(&desc, &other_stage, &error));
    RETRY_ON_MEMORY_ERROR(stage, vc_entity_add_many(stage, descs, 120, entities, &error));
    RETRY_ON_MEMORY_ERROR(stage, vc_stage_commit(stage, &error));
    RETRY_ON_MEMORY_ERROR(
        stage, vc_entity_add(stage, &(vc_entity_desc){.light = &(vc_light){.range = 5}, .user = 1},
                             &light, &error));
    RETRY_ON_MEMORY_ERROR(stage, vc_entity_set_layers(stage, entities[0], 3, &error));
    RETRY_ON_MEMORY_ERROR(
        stage, vc_entity_set_flags(stage, entities[1], VC_ENTITY_ALWAYS_VISIBLE, true, &error));
    RETRY_ON_MEMORY_ERROR(
        stage, vc_stage_set_data(stage, VC_DATA_GROUPS, &(vc_groups){&group, 1}, &error));
    RETRY_ON_MEMORY_ERROR(stage, vc_entity_transfer(stage, light, other_stage, &light, &error));
    for (size_t i = 2; i < 90; i += 4)
        RETRY_ON_MEMORY_ERROR(stage, vc_entity_move(stage, entities[i], translation, &error));
    for (size_t i = 91; i < 120; i++)
        RETRY_ON_MEMORY_ERROR(stage, vc_entity_remove(stage, entities[i], &error));
    RETRY_ON_MEMORY_ERROR(stage, vc_stage_commit(stage, &error));
    RETRY_ON_MEMORY_ERROR(stage, vc_stage_set_chain(stage, "quadtree:leaf=60,octree", &error));
    RETRY_ON_MEMORY_ERROR(stage, vc_query_create(stage, &query, &error));
    vc_observer whole_stage;
    ASSERT_OK(vc_observer_sphere(&whole_stage, (const float[3]){}, 1e6F, &error));
    RETRY_ON_MEMORY_ERROR(stage, vc_query_run_any(query, &whole_stage, 1, &(vc_ids){}, &error));
    vc_look look = test_make_random_look(&seed, 100);
    uint64_t result_hash =
        test_assert_frustum_result(query, stage, &look, 1e-3) + vc_stage_entity_count(other_stage);
    vc_query_destroy(query);
    vc_stage_destroy(stage);
    vc_stage_destroy(other_stage);
    EXPECT(heap->bytes == 0, "a leak when request %zu fails", heap->fail_at);
    return result_hash;
}

TEST(edit_sequence_survives_any_allocation_failure) {
    test_heap reference_heap = {};
    uint64_t result_hash = run_edit_sequence(&reference_heap);
    ck_assert_uint_gt(reference_heap.requests, 100);
    for (size_t request = 1; request <= reference_heap.requests; request++)
        EXPECT(run_edit_sequence(&(test_heap){.fail_at = request}) == result_hash, "request %zu",
               request);
}

static vc_stage *create_stage_and_query(test_heap *heap, uint32_t count, vc_query **query) {
    const vc_stage_desc desc = {.chain = "octree:leaf=100", .allocator = test_make_allocator(heap)};
    vc_stage *stage = test_create_random_stage(&desc, count, 2, 100);
    ASSERT_OK(vc_query_create(stage, query, &error));
    return stage;
}

TEST(query_allocates_nothing_when_warm) {
    test_heap heap = {};
    vc_query *query = nullptr;
    vc_stage *stage = create_stage_and_query(&heap, 1000, &query);
    uint64_t seed = 3;
    size_t warm_request_count = 0;
    for (int iteration = 0; iteration < 20; iteration++) {
        vc_look look = test_make_random_look(&seed, 100);
        test_assert_frustum_result(query, stage, &look, 1e-3);
        if (!iteration) warm_request_count = heap.requests;
    }
    ck_assert_uint_eq(heap.requests, warm_request_count);
    vc_query_destroy(query);
    vc_stage_destroy(stage);
}

TEST(memory_use_stays_bounded_through_edits_and_chain_swaps) {
    constexpr uint32_t ENTITY_COUNT = 3000;
    constexpr int FRAME_COUNT = 2000;
    constexpr int CHAIN_SWAP_INTERVAL = 200;
    test_heap heap = {};
    vc_query *query = nullptr;
    vc_stage *stage = create_stage_and_query(&heap, ENTITY_COUNT, &query);
    uint64_t seed = 5;
    size_t baseline_bytes = 0;
    for (int frame = 1; frame <= FRAME_COUNT; frame++) {
        for (int i = 0; i < 50; i++) {
            ASSERT_OK(vc_entity_remove(
                stage, vc_stage_entity(stage, rng_below(&seed, ENTITY_COUNT)), &error));
            ASSERT_OK(vc_entity_add(stage,
                                    &(vc_entity_desc){.bounds = test_make_random_box(&seed, 100)},
                                    nullptr, &error));
        }
        ASSERT_OK(vc_stage_commit(stage, &error));
        if (frame % CHAIN_SWAP_INTERVAL) continue;
        vc_look look = test_make_random_look(&seed, 100);
        test_assert_frustum_result(query, stage, &look, 1e-3);
        if (!baseline_bytes) baseline_bytes = heap.bytes;
        EXPECT(heap.bytes < baseline_bytes + baseline_bytes / 8, "%zu bytes in frame %d, from %zu",
               heap.bytes, frame, baseline_bytes);
        ASSERT_OK(
            vc_stage_set_chain(stage, frame % 3 ? "octree:leaf=100" : "quadtree:leaf=100", &error));
    }
    vc_query_destroy(query);
    vc_stage_destroy(stage);
}
