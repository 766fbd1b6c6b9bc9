// Compares the chains that need no level data with the plain reference, on every instruction set.
#include "common/geometry/aabb.h"
#include "tests/support/scene.h"

static const char *const chains[] = {"", "octree", "quadtree", "octree:leaf=8",
                                     "quadtree:leaf=40:up=x,octree:depth=1"};
constexpr int CHAIN_COUNT = countof(chains);

static uint64_t verify_random_frustums(const vc_stage *stage, uint64_t seed, int camera_count,
                                       float size) {
    vc_query *query = nullptr;
    uint64_t hash = 0;
    ASSERT_OK(vc_query_create(stage, &query, &error));
    while (camera_count--) {
        vc_look look = test_make_random_look(&seed, size);
        hash += test_assert_frustum_result(query, stage, &look, 1e-5 * size);
    }
    vc_query_destroy(query);
    return hash;
}

static uint32_t count_cells_in_use(const vc_stage *stage) {
    uint32_t count = 0;
    vc_cell info;
    for (uint32_t cell = 0; cell < vc_scheme_cell_limit(stage, 0); cell++)
        count += vc_scheme_cell(stage, 0, cell, &info);
    return count;
}

TEST_EACH(frustum_query_matches_reference_for_every_chain_and_instruction_set, 9) {
    static const uint32_t counts[] = {0, 1, 15, 16, 17, 256, 257, 3000, 4500};
    float size = ldexpf(1, 10 * (_i % 8) - 40);
    uint64_t expected_hash = 0;
    for (vc_simd simd = VC_SIMD_BASE; simd <= vc_simd_best(); simd++)
        for (int chain = 0; chain < CHAIN_COUNT; chain++) {
            vc_stage *stage = test_create_random_stage(
                &(vc_stage_desc){.chain = chains[chain], .simd = simd}, counts[_i], 7, size);
            uint64_t hash = verify_random_frustums(stage, 8, 12, size);
            if (simd == VC_SIMD_BASE && !chain) expected_hash = hash;
            EXPECT(hash == expected_hash, "\"%s\" on %s differs", chains[chain],
                   vc_simd_name(simd));
            vc_stage_destroy(stage);
        }
}

static void apply_random_edit(vc_stage *stage, uint64_t *seed, bool may_add) {
    vc_entity entity = vc_stage_entity(stage, rng_below(seed, vc_stage_id_limit(stage)));
    vc_box box = test_make_random_box(seed, rng_below(seed, 100) ? 100 : 1e4F);
    float transform[16] = {[15] = 1};
    for (int i = 0; i < 15; i++) transform[i] = i % 4 < 3 ? rng_between(seed, -1, 1) : 0;
    uint32_t choice = rng_below(seed, 10);
    if (may_add && choice < 4)
        ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = box}, nullptr, &error));
    else if (!entity.generation) return;
    else if (choice < 5) ASSERT_OK(vc_entity_remove(stage, entity, &error));
    else if (choice < 7) ASSERT_OK(vc_entity_set_bounds(stage, entity, &box, &error));
    else if (choice == 7) ASSERT_OK(vc_entity_move(stage, entity, transform, &error));
    else ASSERT_OK(vc_entity_set_flags(stage, entity, choice - 7, !rng_below(seed, 3), &error));
}

TEST_EACH(edited_stage_matches_fresh_build_after_random_edits, CHAIN_COUNT) {
    test_heap heap = {};
    vc_stage *stage = test_create_random_stage(
        &(vc_stage_desc){.chain = chains[_i], .allocator = test_make_allocator(&heap)}, 50, 1, 100);
    uint64_t seed = 2 + (uint64_t)_i;
    for (uint32_t frame = 0; frame < 90; frame++) {
        for (uint32_t edit_count = rng_below(&seed, frame % 7 ? 60 : 3000); edit_count--;)
            apply_random_edit(stage, &seed, frame < 50);
        ASSERT_OK(vc_stage_commit(stage, &error));
        uint64_t hash = verify_random_frustums(stage, frame, 2, 100);
        if (frame % 30 < 29) continue;
        ASSERT_OK(vc_stage_set_chain(stage, chains[_i], &error));
        ck_assert_uint_eq(verify_random_frustums(stage, frame, 2, 100), hash);
    }
    vc_stage_destroy(stage);
    ck_assert_uint_eq(heap.bytes, 0);
}

TEST_EACH(tree_returns_all_entities_when_they_coincide, 2) {
    vc_stage *stage = test_create_random_stage(&(vc_stage_desc){.chain = chains[1 + _i]}, 0, 0, 1);
    for (int i = 0; i < 100000; i++)
        ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = {{1, 2, 3}, {1, 2, 3}}}, nullptr,
                                &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    verify_random_frustums(stage, 3, 3, 5);
    ck_assert_uint_eq(count_cells_in_use(stage), 1);
    vc_stage_destroy(stage);
}

TEST_EACH(frustum_query_matches_reference_with_extreme_boxes, CHAIN_COUNT) {
    vc_stage *stage = test_create_random_stage(&(vc_stage_desc){.chain = chains[_i]}, 1500, 4, 100);
    const vc_box extreme_boxes[] = {{{-FLT_MAX, -FLT_MAX, -FLT_MAX}, {FLT_MAX, FLT_MAX, FLT_MAX}},
                                    {{FLT_MAX, FLT_MAX, FLT_MAX}, {FLT_MAX, FLT_MAX, FLT_MAX}},
                                    {{-FLT_MAX, 0, 1e30F}, {-FLT_MAX, 0, 1e30F}}};
    for (uint32_t i = 0; i < 120; i++)
        ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = extreme_boxes[i % 3]}, nullptr,
                                &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    verify_random_frustums(stage, 5, 20, 100);
    ASSERT_OK(vc_stage_set_chain(stage, chains[_i], &error));
    verify_random_frustums(stage, 5, 20, 100);
    vc_stage_destroy(stage);
}

TEST_EACH(tree_frees_cells_when_entities_are_removed, 2) {
    vc_stage *stage = test_create_random_stage(
        &(vc_stage_desc){.chain = _i ? "octree:leaf=16" : "quadtree:leaf=16"}, 4000, 6, 100);
    uint32_t initial_cell_count = count_cells_in_use(stage);
    ck_assert_uint_gt(initial_cell_count, 200);
    for (uint32_t id = 0; id < 4000; id++) {
        ASSERT_OK(vc_entity_remove(stage, vc_stage_entity(stage, id), &error));
        ASSERT_OK(vc_stage_commit(stage, &error));
        if (id == 3800) ck_assert_uint_lt(count_cells_in_use(stage), initial_cell_count / 4);
    }
    ck_assert_uint_eq(count_cells_in_use(stage), 1);
    vc_stage_destroy(stage);
}

TEST(tree_stays_shallow_when_all_entities_drift) {
    // The second scheme is examined, since only the first has a dynamic list.
    vc_stage *stage =
        test_create_random_stage(&(vc_stage_desc){.chain = "octree,octree:leaf=32"}, 1000, 9, 100);
    for (int frame = 1; frame <= 300; frame++) {
        const float translation[16] = {1, [5] = 1, [10] = 1, [12] = 20 * (float)frame, [15] = 1};
        for (uint32_t id = 0; id < 1000; id++)
            ASSERT_OK(vc_entity_move(stage, vc_stage_entity(stage, id), translation, &error));
        ASSERT_OK(vc_stage_commit(stage, &error));
    }
    for (uint32_t id = 0; id < 1000; id++) {
        uint32_t depth = 0;
        for (vc_cell info = {.parent = vc_scheme_cell_of(stage, 1, id)};
             vc_scheme_cell(stage, 1, info.parent, &info);)
            depth++;
        EXPECT(depth >= 1 && depth <= 8, "entity %u is %u Cells deep", id, depth);
    }
    vc_stage_destroy(stage);
}

TEST_EACH(unsplittable_cell_is_rebuilt_after_entities_disperse, 2) {
    constexpr uint32_t ENTITY_COUNT = 10000;
    const float size = _i ? 100 : 0; // All are as large as the world, or at one point.
    vc_stage *stage = test_create_random_stage(&(vc_stage_desc){.chain = "octree"}, 0, 0, 1);
    for (uint32_t i = 0; i < ENTITY_COUNT; i++)
        ASSERT_OK(vc_entity_add(
            stage, &(vc_entity_desc){.bounds = {{-size, -size, -size}, {size, size, size}}},
            nullptr, &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    uint64_t seed = 12;
    for (uint32_t id = 0; id < ENTITY_COUNT; id++) {
        vc_box box = test_make_random_box(&seed, 100);
        ASSERT_OK(vc_entity_set_bounds(stage, vc_stage_entity(stage, id), &box, &error));
        if (id % 100 == 99) ASSERT_OK(vc_stage_commit(stage, &error));
    }
    ck_assert_uint_gt(count_cells_in_use(stage), 4);
    verify_random_frustums(stage, 13, 3, 100);
    vc_stage_destroy(stage);
}

TEST(cell_entities_stay_spatially_sorted_with_outliers) {
    constexpr uint32_t ENTITY_COUNT = 1024;
    constexpr uint32_t STRIDE = 389; // A row of points, added out of order.
    vc_stage *stage = test_create_random_stage(nullptr, 0, 0, 1);
    for (uint32_t i = 0; i < ENTITY_COUNT; i++) {
        float x = (float)(i * STRIDE % ENTITY_COUNT), offset = i == 1 ? 1e9F : i == 2 ? -1e30F : 0;
        ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = {{x + offset}, {x + offset}}},
                                nullptr, &error));
    }
    ASSERT_OK(vc_stage_commit(stage, &error));
    uint32_t cursor = 0, previous_x = 0, path_length = 0;
    for (uint32_t id; (id = vc_scheme_next_entity(stage, 0, VC_ROOT, &cursor)) != VC_NONE;) {
        uint32_t x = id * STRIDE % ENTITY_COUNT;
        path_length += x > previous_x ? x - previous_x : previous_x - x;
        previous_x = x;
    }
    ck_assert_uint_lt(path_length, ENTITY_COUNT * VC_LANES / 2);
    vc_stage_destroy(stage);
}

TEST_EACH(range_query_returns_exactly_the_overlapping_entities, 9) {
    static const char *const range_chains[] = {"octree:leaf=100", "", "octree:leaf=1"};
    int simd = VC_SIMD_BASE + _i % 3 <= (int)vc_simd_best() ? VC_SIMD_BASE + _i % 3 : VC_SIMD_BEST;
    vc_stage *stage = test_create_random_stage(
        &(vc_stage_desc){.chain = range_chains[_i / 3], .simd = (vc_simd)simd}, 2000, 10, 100);
    vc_query *query = nullptr;
    ASSERT_OK(vc_query_create(stage, &query, &error));
    uint64_t seed = 11;
    for (int iteration = 0; iteration < 30; iteration++) {
        vc_box range = test_make_random_box(&seed, 100);
        float radius = rng_between(&seed, 0, 130);
        for (int axis = 0; axis < 3; axis++) range.max[axis] += radius;
        vc_observer observer;
        vc_ids found;
        ASSERT_OK(iteration % 2 ? vc_observer_box(&observer, &range, &error)
                                : vc_observer_sphere(&observer, range.min, radius, &error));
        ASSERT_OK(vc_query_run(query, &observer, &found, &error));
        for (uint32_t id = 0; id < 2000; id++) {
            vc_entity_info info;
            ASSERT_OK(vc_entity_describe(stage, vc_stage_entity(stage, id), &info, &error));
            double squared_distance = 0;
            for (int axis = 0; axis < 3; axis++)
                squared_distance +=
                    pow(fmax(0, fmax((double)info.bounds.min[axis] - range.min[axis],
                                     (double)range.min[axis] - info.bounds.max[axis])),
                        2);
            bool overlaps = iteration % 2 ? aabb_overlaps(&range, &info.bounds)
                                          : sqrt(squared_distance) <= radius;
            EXPECT(test_contains_id(found, id) == overlaps, "round %d, entity %u", iteration, id);
        }
    }
    vc_query_destroy(query);
    vc_stage_destroy(stage);
}
