// Compares the packed BVH with a plain array of boxes, through random edits.
#include "common/spatial/packed_bvh.h"
#include "tests/support/scene.h"

constexpr uint32_t MAX_ID_COUNT = 5000;

static vc_box boxes[MAX_ID_COUNT];
static bool is_present[MAX_ID_COUNT];

static void init_reference(uint64_t *seed) {
    for (uint32_t id = 0; id < MAX_ID_COUNT; id++) {
        boxes[id] = test_make_random_box(seed, 100);
        is_present[id] = false;
    }
}

// Asserts that `bvh` is valid, and has each present id exactly once, with its box.
static void assert_matches_reference(const packed_bvh *bvh) {
    ck_assert(vci_packed_bvh_is_valid(bvh));
    uint8_t occurrence_counts[MAX_ID_COUNT] = {};
    for (uint32_t slot = 0; slot < bvh->slot_count; slot++) {
        const uint32_t id = packed_bvh_get_ids(bvh)[slot];
        if (id == VC_NONE) continue;
        const vc_box box = packed_bvh_get_aabb(bvh, slot);
        EXPECT(aabb_contains(&box, &boxes[id]) && aabb_contains(&boxes[id], &box),
               "id %u has the wrong box", id);
        occurrence_counts[id]++;
    }
    for (uint32_t id = 0; id < MAX_ID_COUNT; id++)
        EXPECT(occurrence_counts[id] == is_present[id], "id %u occurs %d times", id,
               occurrence_counts[id]);
}

TEST(flat_packed_bvh_matches_reference_through_pushes_and_removals) {
    test_heap heap = {};
    const vc_allocator allocator = test_make_allocator(&heap);
    uint64_t seed = 1;
    init_reference(&seed);
    packed_bvh bvh = {.levels = BVH_LEVELS_NONE};
    for (uint32_t id = 0; id < MAX_ID_COUNT; id++) {
        EXPECT(vci_packed_bvh_push(&bvh, &allocator, id, &boxes[id]), "push %u", id);
        is_present[id] = true;
        if (rng_below(&seed, 3) == 0) {
            const uint32_t slot = rng_below(&seed, bvh.slot_count), last_slot = bvh.slot_count - 1;
            const uint32_t *ids = packed_bvh_get_ids(&bvh);
            const uint32_t expected_moved_id = slot == last_slot ? VC_NONE : ids[last_slot];
            is_present[ids[slot]] = false;
            EXPECT(vci_packed_bvh_remove(&bvh, slot) == expected_moved_id, "slot %u", slot);
        }
        if (id % 101 == 0) assert_matches_reference(&bvh);
    }
    ck_assert_uint_eq(bvh.level1_block_count + bvh.level2_block_count, 0);
    vci_packed_bvh_free(&bvh, &allocator);
    ck_assert_int_eq(bvh.levels, BVH_LEVELS_NONE);
    ck_assert_uint_eq(heap.bytes, 0);
}

TEST_EACH(built_packed_bvh_levels_contain_every_box_after_appends, 7) {
    constexpr uint32_t SPARE_SLOT_COUNT = 300;
    const uint32_t count = (const uint32_t[]){0, 1, 16, 17, 256, 257, 4097}[_i];
    uint64_t seed = 2;
    init_reference(&seed);
    uint32_t ids[MAX_ID_COUNT];
    for (uint32_t id = 0; id < count; id++) is_present[ids[id] = id] = true;

    packed_bvh bvh = {};
    test_heap heap = {};
    const vc_allocator allocator = test_make_allocator(&heap);
    // Each allocation fails in turn, and must leave nothing allocated.
    for (heap.fail_at = 1;
         !vci_packed_bvh_build(&bvh, &allocator, boxes, ids, count, SPARE_SLOT_COUNT);
         heap.fail_at++) {
        ck_assert(heap.bytes == 0 && bvh.blocks == nullptr);
        heap.requests = 0;
    }
    ck_assert_uint_gt(heap.fail_at, 1);
    ck_assert(bvh.level1_block_count > 0 && bvh.level2_block_count > 0);
    assert_matches_reference(&bvh);

    for (uint32_t id = count; id < count + SPARE_SLOT_COUNT; id++) {
        const uint32_t slot = packed_bvh_append(&bvh, id, &boxes[id]);
        if (id == 0) ck_assert(!vci_packed_bvh_is_valid(&bvh)); // Its levels are still empty.
        vci_packed_bvh_expand_levels(&bvh, slot, &boxes[id]);
        is_present[id] = true;
    }
    assert_matches_reference(&bvh);
    vci_packed_bvh_free(&bvh, &allocator);
}
