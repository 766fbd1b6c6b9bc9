// Many instances of few models: their memory, their edits, and the jobs that draw them.
#include "tests/plugins/occlusion/fixture.h"

static const vc_stage_desc occlusion_only = {.chain = "occlusion"};

// The square [-1, 1]^2 that faces +z, as `size` by `size` quads.
static vc_model *create_panel(uint32_t size, vc_allocator allocator) {
    float *triangles = calloc((size_t)size * size, sizeof(float[18]));
    ck_assert_ptr_nonnull(triangles);
    for (size_t corner = 0; corner < 6 * (size_t)size * size; corner++) {
        const size_t quad = corner / 6, x = quad % size + (0b010110 >> corner % 6 & 1),
                     y = quad / size + (0b110100 >> corner % 6 & 1);
        triangles[3 * corner] = 2 * (float)x / (float)size - 1;
        triangles[3 * corner + 1] = 2 * (float)y / (float)size - 1;
    }
    vc_model *model;
    ASSERT_OK(vc_model_create(&(vc_model_desc){.triangles = triangles,
                                               .triangle_count = 2 * size * size,
                                               .allocator = allocator},
                              &model, &error));
    free(triangles);
    return model;
}

static vc_entity add_panel(vc_stage *stage, vc_model *model, dvec3 position) {
    float transform[16] = {1, [5] = 1, [10] = 1, [15] = 1};
    dvec3_store_floats(transform + 12, position);
    vc_entity entity;
    ASSERT_OK(vc_entity_add(
        stage, &(vc_entity_desc){.model = model, .transform = transform, .flags = WALL}, &entity,
        &error));
    return entity;
}

TEST(model_is_prepared_once_for_all_instances_and_stages) {
    test_heap model_heap = {}, stage_heap = {};
    vc_model *model = create_panel(100, test_make_allocator(&model_heap));
    const size_t model_size = model_heap.bytes;
    fixture stages[2];
    for (int i = 0; i < 2; i++) {
        stages[i] = fixture_create(
            &(vc_stage_desc){.chain = "occlusion", .allocator = test_make_allocator(&stage_heap)},
            nullptr);
        for (int k = 0; k < 500; k++) add_panel(stages[i].stage, model, (dvec3){});
        ASSERT_OK(vc_stage_commit(stages[i].stage, &error));
        EXPECT(model_heap.requests == 2, "%zu allocations for the model",
               (size_t)model_heap.requests);
    }
    EXPECT(model_heap.bytes < 3 * model_size, "the model grew to %zu bytes",
           (size_t)model_heap.bytes);
    EXPECT(stage_heap.bytes < 2000 * 1000, "1,000 instances take %zu bytes",
           (size_t)stage_heap.bytes);
    vc_model_release(model);
    for (int i = 0; i < 2; i++) fixture_destroy(&stages[i]);
    EXPECT(model_heap.bytes == 0, "%zu bytes leaked", (size_t)model_heap.bytes);
}

// Each site of a grid has a box, which is hidden exactly when a panel is at that site. Panels of
// two triangles are batched, and the larger ones are instances.
TEST_EACH(occluders_hide_only_at_their_current_sites_after_random_edits, 2) {
    constexpr uint32_t SIDE = 24;
    constexpr uint32_t SITE_COUNT = SIDE * SIDE;
    uint64_t seed = (uint64_t)_i;
    fixture s =
        fixture_create(&(vc_stage_desc){.chain = "occlusion:width=384:height=384"}, nullptr);
    vc_model *models[2] = {create_panel(1, (vc_allocator){}), create_panel(2, (vc_allocator){})};
    dvec3 sites[SITE_COUNT];
    vc_entity panels[SITE_COUNT];
    bool has_panel[SITE_COUNT] = {};
    for (uint32_t i = 0; i < SITE_COUNT; i++) {
        const uint32_t column = i % SIDE, row = i / SIDE;
        sites[i] = (dvec3){3.0 * column - 1.5 * (SIDE - 1), 3.0 * row - 1.5 * (SIDE - 1), 0};
        fixture_add_box(&s, dvec3_add(sites[i], (dvec3){0, 0, -1}), 0.2);
    }
    const float view[16] = {1, [5] = 1, [10] = 1, [14] = -10, 1};
    const float projection[16] = {1 / 36.0F, [5] = 1 / 36.0F, [10] = -0.04F, [14] = -1, 1};
    vc_observer observer;
    ASSERT_OK(vc_observer_camera(&observer, &(vc_camera){.view = view, .projection = projection},
                                 &error));
    for (uint32_t step = 0; step < 150; step++) {
        const bool is_growing = step % 100 < 60;
        for (uint32_t edits = 1 + rng_below(&seed, _i ? 300 : 40); edits > 0; edits--) {
            const uint32_t site = rng_below(&seed, SITE_COUNT),
                           other = rng_below(&seed, SITE_COUNT);
            if (!has_panel[site] && is_growing)
                panels[site] = add_panel(s.stage, models[rng_below(&seed, 2)], sites[site]);
            else if (!has_panel[site]) continue;
            else if (has_panel[other] || !is_growing)
                ASSERT_OK(vc_entity_remove(s.stage, panels[site], &error));
            else {
                float transform[16] = {1, [5] = 1, [10] = 1, [15] = 1};
                dvec3_store_floats(transform + 12, sites[other]);
                ASSERT_OK(vc_entity_move(s.stage, panels[other] = panels[site], transform, &error));
                has_panel[other] = true;
            }
            has_panel[site] = !has_panel[site];
        }
        const vc_ids visible = fixture_query(&s, &observer);
        for (uint32_t i = 0; i < SITE_COUNT; i++)
            EXPECT(test_contains_id(visible, i) != has_panel[i], "step %u: site %u is wrong", step,
                   i);
    }
    for (int i = 0; i < 2; i++) vc_model_release(models[i]);
    fixture_destroy(&s);
}

// Its panels abut, so that their edges are matched across entities and across strips.
TEST(query_gives_the_same_result_with_a_thread_pool) {
    vc_pool *pool;
    ASSERT_OK(vc_pool_create(3, nullptr, &pool, &error));
    vc_model *model = create_panel(24, (vc_allocator){});
    fixture stages[2] = {
        fixture_create(&occlusion_only, nullptr),
        fixture_create(&(vc_stage_desc){.chain = "occlusion", .jobs = vc_pool_jobs(pool)},
                       nullptr)};
    constexpr uint32_t BOX_COUNT = 6000;
    for (int i = 0; i < 2; i++) {
        uint64_t seed = 1;
        for (uint32_t k = 0; k < BOX_COUNT; k++)
            fixture_add_box(&stages[i], dvec3_add((dvec3){0, 0, -9}, random_point(&seed, 8)), 0.05);
        for (int y = -9; y <= 9; y += 2)
            for (int x = -9; x <= 9; x += 2)
                if (rng_below(&seed, 12))
                    add_panel(stages[i].stage, model,
                              (dvec3){x, y, rng_below(&seed, 4) ? 0 : -0.01});
    }
    for (uint64_t seed = 0; seed < 8; seed++) {
        const dvec3 eye = dvec3_add((dvec3){0, 0, 9}, random_point(&(uint64_t){seed}, 3));
        const vc_observer observer = fixture_look_at(&stages[0], eye, (dvec3){}, 60);
        const vc_ids expected = fixture_query(&stages[0], &observer),
                     actual = fixture_query(&stages[1], &observer);
        EXPECT(actual.count == expected.count && expected.count < BOX_COUNT * 3 / 4,
               "%u and %u are kept", actual.count, expected.count);
        for (uint32_t i = 0; i < actual.count; i++)
            EXPECT(test_contains_id(expected, actual.ids[i]), "entity %u differs", actual.ids[i]);
    }
    vc_model_release(model);
    for (int i = 0; i < 2; i++) fixture_destroy(&stages[i]);
    vc_pool_destroy(pool);
}
