// Tests of the PVS computation on generated trees, against the pairs of clusters that sampled
// segments connect.
#include "level/bake/pvs/pvs.h"

#include "tests/plugins/bsp/test_tree.h"

static size_t get_pvs_size(const test_tree *tree) {
    return (size_t)tree->bsp.cluster_count * ((tree->bsp.cluster_count + 7) / 8);
}

static uint8_t *compute_pvs(test_tree *tree, pvs_desc desc) {
    uint8_t *rows = vci_arena_allocate(&tree->arena, 1, get_pvs_size(tree));
    desc.bsp = &tree->bsp;
    desc.portals = &tree->portals;
    ASSERT_OK(vci_compute_pvs(&desc, rows, &error));
    return rows;
}

// Returns the index in a PVS of the bit for two leaves' clusters.
static size_t get_bit_index(const test_tree *tree, uint32_t from_leaf, uint32_t to_leaf) {
    return (size_t)tree->leaves[from_leaf].cluster * ((tree->bsp.cluster_count + 7) / 8 * 8) +
           (size_t)tree->leaves[to_leaf].cluster;
}

// Returns the bit of the PVS `rows` for two squares of a floor plan.
static bool is_square_visible(const test_tree *tree, const uint8_t *rows, double x, double z,
                              double to_x, double to_z) {
    size_t bit = get_bit_index(tree, find_reference_leaf(tree, (dvec3){x + 0.5, 0.5, z + 0.5}),
                               find_reference_leaf(tree, (dvec3){to_x + 0.5, 0.5, to_z + 0.5}));
    return rows[bit / 8] >> bit % 8 & 1;
}

static uint32_t count_bits(const test_tree *tree, const uint8_t *rows) {
    uint32_t count = 0;
    for (size_t i = 0; i < get_pvs_size(tree); i++) count += (uint32_t)__builtin_popcount(rows[i]);
    return count;
}

static bool is_superset(const test_tree *tree, const uint8_t *superset, const uint8_t *subset) {
    for (size_t i = 0; i < get_pvs_size(tree); i++)
        if (subset[i] & ~superset[i]) return false;
    return true;
}

// Returns a PVS of the pairs that random segments connect. `is_crossing_blocked` is null, or a
// matrix by source leaf and target leaf.
static uint8_t *sample_pvs(test_tree *tree, const bool *is_crossing_blocked) {
    uint8_t *rows = vci_arena_allocate(&tree->arena, 1, get_pvs_size(tree));
    for (int i = 0; i < 60000; i++) {
        segment_trace trace;
        trace_segment(tree, sample_open_point(tree), sample_open_point(tree), &trace);
        for (uint32_t first = 0; first < trace.leaf_count; first++)
            for (uint32_t last = first; last < trace.leaf_count; last++) {
                if (last > first && is_crossing_blocked &&
                    is_crossing_blocked[trace.leaves[last - 1] * tree->bsp.leaf_count +
                                        trace.leaves[last]])
                    break;
                size_t bit = get_bit_index(tree, trace.leaves[first], trace.leaves[last]);
                rows[bit / 8] |= (uint8_t)(1 << bit % 8);
            }
    }
    return rows;
}

TEST_EACH(pvs_contains_every_sampled_pair_and_few_more, 8) {
    test_tree *tree = create_random_tree(_i, 7);
    const uint8_t *sampled_rows = sample_pvs(tree, nullptr),
                  *rows = compute_pvs(tree, (pvs_desc){});
    ck_assert(is_superset(tree, rows, sampled_rows));
    // The bound is generous, since the samples miss thin leaves.
    ck_assert_uint_lt(count_bits(tree, rows), count_bits(tree, sampled_rows) * 7 / 4);

    // A lower effort or time limit gives more bits, and still every sampled pair.
    const uint8_t *sweep_only_rows = compute_pvs(tree, (pvs_desc){.effort = 1e-12});
    ck_assert(is_superset(tree, sweep_only_rows, rows) &&
              count_bits(tree, sweep_only_rows) > count_bits(tree, rows));
    ck_assert(is_superset(tree, compute_pvs(tree, (pvs_desc){.effort = 2e-4}), sampled_rows));
    ck_assert(is_superset(tree, compute_pvs(tree, (pvs_desc){.seconds = 1e-9}), sweep_only_rows));
    destroy_test_tree(tree);
}

TEST_EACH(pvs_respects_one_way_portals_with_multi_leaf_clusters, 4) {
    test_tree *tree = create_random_tree(_i, 7);
    uint32_t leaf_count = tree->bsp.leaf_count;
    bool *is_crossing_blocked = vci_arena_allocate(&tree->arena, leaf_count, leaf_count);
    for (uint32_t i = 0; i < leaf_count; i++)
        if (tree->leaves[i].cluster >= 0) tree->leaves[i].cluster /= 2;
    tree->bsp.cluster_count = (tree->bsp.cluster_count + 1) / 2;
    uint32_t two_way_bit_count = count_bits(tree, compute_pvs(tree, (pvs_desc){}));
    for (uint32_t i = 0; i < tree->portals.portal_count; i += 2) {
        vc_bsp_portal *portal = (vc_bsp_portal *)&tree->portals.portals[i];
        portal->one_way = is_crossing_blocked[portal->leaves[1] * leaf_count + portal->leaves[0]] =
            true;
    }
    const uint8_t *rows = compute_pvs(tree, (pvs_desc){});
    ck_assert(is_superset(tree, rows, sample_pvs(tree, is_crossing_blocked)));
    ck_assert_uint_lt(count_bits(tree, rows), two_way_bit_count);
    destroy_test_tree(tree);
}

TEST(pvs_extends_around_one_corner_but_not_two) {
    test_tree *tree =
        create_grid_tree((const char *[]){"....###", "###.###", "###.###", "###...."}, 4);
    const uint8_t *rows = compute_pvs(tree, (pvs_desc){});
    ck_assert(is_square_visible(tree, rows, 0, 0, 3, 1) &&
              is_square_visible(tree, rows, 2, 0, 3, 3) &&
              is_square_visible(tree, rows, 3, 3, 2, 0));
    ck_assert(is_square_visible(tree, rows, 2, 0, 4, 3) &&
              !is_square_visible(tree, rows, 2, 0, 5, 3));
    ck_assert(!is_square_visible(tree, rows, 0, 0, 3, 2) &&
              !is_square_visible(tree, rows, 0, 0, 6, 3));
    destroy_test_tree(tree);
}

TEST(pvs_extends_through_leaf_thinner_than_tolerance) {
    test_tree *tree = create_grid_tree((const char *[]){"........"}, 1);
    for (uint32_t i = 0; i < tree->bsp.node_count; i++)
        if (tree->nodes[i].plane[3] == -3) tree->nodes[i].plane[3] = -4 + 1e-8;
    ASSERT_OK(vci_bsp_build_portals(&tree->bsp, &tree->arena, &tree->portals, &tree->solid_faces,
                                    &error));
    ck_assert_uint_eq(count_bits(tree, compute_pvs(tree, (pvs_desc){})), 8 * 8);
    destroy_test_tree(tree);
}

TEST_EACH(pvs_is_identical_for_any_thread_count_and_simd_set, 2) {
    test_tree *tree = create_random_tree(_i, 8);
    vc_pool *pool;
    ASSERT_OK(vc_pool_create(3, nullptr, &pool, &error));
    const uint8_t *rows = compute_pvs(tree, (pvs_desc){.effort = 2e-3});
    for (vc_simd simd = VC_SIMD_BASE; simd <= vc_simd_best(); simd++)
        ck_assert_mem_eq(
            compute_pvs(tree, (pvs_desc){.jobs = vc_pool_jobs(pool), .simd = simd, .effort = 2e-3}),
            rows, get_pvs_size(tree));
    vc_pool_destroy(pool);
    destroy_test_tree(tree);
}

static bool cancel_at_half(void *user, double fraction) {
    double *last = user;
    ck_assert(*last <= fraction && fraction <= 1);
    return (*last = fraction) < 0.5;
}

TEST(pvs_progress_is_monotonic_until_canceled) {
    test_tree *tree = create_random_tree(0, 7);
    double last = 0;
    pvs_desc desc = {
        .bsp = &tree->bsp, .portals = &tree->portals, .progress = cancel_at_half, .user = &last};
    ASSERT_FAILS(
        VC_ERROR_CANCELLED, "cancelled",
        vci_compute_pvs(&desc, vci_arena_allocate(&tree->arena, 1, get_pvs_size(tree)), &error));
    ck_assert(last >= 0.5 && last < 1);
    destroy_test_tree(tree);
}

TEST(pvs_computation_reports_allocation_failures_and_invalid_leaf_index) {
    test_tree *tree = create_random_tree(0, 5);
    uint8_t *rows = vci_arena_allocate(&tree->arena, 1, get_pvs_size(tree));
    pvs_desc desc = {.bsp = &tree->bsp, .portals = &tree->portals};
    for (size_t fail_at = 1;; fail_at++) {
        test_heap heap = {.fail_at = fail_at};
        desc.allocator = test_make_allocator(&heap);
        vc_status status = vci_compute_pvs(&desc, rows, nullptr);
        ck_assert_uint_eq(heap.bytes, 0);
        ck_assert_int_eq(status, heap.requests < fail_at ? VC_OK : VC_ERROR_MEMORY);
        if (status == VC_OK) break;
    }
    desc.allocator = (vc_allocator){};
    ((vc_bsp_portal *)tree->portals.portals)->leaves[1] = 999;
    ASSERT_FAILS(VC_ERROR_DATA, "leaves[1] is 999", vci_compute_pvs(&desc, rows, &error));
    destroy_test_tree(tree);
}
