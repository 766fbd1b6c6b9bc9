// Tests the helpers of common/: arrays, name tables, geometry and the k-d sort.
#include "common/base/message.h"
#include "common/base/name_table.h"
#include "common/geometry/aabb.h"
#include "common/geometry/polygon.h"
#include "common/spatial/kd_sort.h"
#include "tests/support/test.h"

TEST(dynamic_array_keeps_items_and_alignment_when_growing) {
    test_heap heap = {};
    vc_allocator allocator = test_make_allocator(&heap);
    uint32_array array = {};
    for (uint32_t i = 0; i < 100000; i++) {
        EXPECT(ARRAY_PUSH(&allocator, array, i * 7), "push %u", i);
        EXPECT((uintptr_t)array.items % 64 == 0, "misaligned at %u", i);
    }
    for (uint32_t i = 0; i < array.count; i++) EXPECT(array.items[i] == i * 7, "item %u", i);
    ARRAY_FREE(&allocator, array);
    ck_assert_uint_eq(heap.bytes, 0);
}

TEST(name_table_keeps_indices_and_suggests_nearest_name) {
    name_table names = {};
    char name[32];
    for (uint32_t i = 0; i < 2000; i++) {
        snprintf(name, sizeof name, "door-%u", i % 1000);
        EXPECT(vci_name_table_insert(&names, nullptr, name) == i % 1000, "%s", name);
    }
    vci_name_table_truncate(&names, nullptr, 500);
    for (uint32_t i = 0; i < 1000; i++) {
        snprintf(name, sizeof name, "door-%u", i);
        EXPECT(vci_name_table_find(&names, name) == (i < 500 ? i : VC_NONE), "%s", name);
    }
    ASSERT_FAILS(VC_ERROR_UNKNOWN, "mean \"door-417\"",
                 vci_name_table_set_error(&names, "door", "Dor-417", &error));
    vci_name_table_free(&names, nullptr);
}

TEST(transformed_aabb_contains_every_corner) {
    uint64_t seed = 1;
    for (int iteration = 0; iteration < 20000; iteration++) {
        float matrix[16] = {[15] = 1}, scale = ldexpf(1, iteration % 60 - 20);
        vc_box box;
        for (int i = 0; i < 15; i++) matrix[i] = i % 4 < 3 ? rng_between(&seed, -9, 9) : 0;
        for (int k = 0; k < 3; k++) {
            box.min[k] = rng_between(&seed, -scale, scale);
            box.max[k] = box.min[k] + rng_between(&seed, 0, 1);
        }
        vc_box transformed = vci_transform_aabb(&box, matrix);
        for (int corner = 0; corner < 8; corner++) {
            dvec3 point = {corner & 1 ? box.max[0] : box.min[0],
                           corner & 2 ? box.max[1] : box.min[1],
                           corner & 4 ? box.max[2] : box.min[2]};
            point = dvec3_transform(matrix, point);
            for (int k = 0; k < 3; k++)
                EXPECT(transformed.min[k] <= dvec3_component(point, k) &&
                           dvec3_component(point, k) <= transformed.max[k],
                       "%d", iteration);
        }
    }
}

TEST(clipped_polygon_halves_sum_to_original_area) {
    uint64_t seed = 2;
    const dvec3 square[] = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}};
    for (int iteration = 0; iteration < 1000; iteration++) {
        double plane[4], area = 0;
        for (int k = 0; k < 4; k++) plane[k] = rng_between(&seed, -1, 1);
        for (int side = 0; side < 2; side++) {
            dvec3 half[5];
            area +=
                vci_compute_polygon_normal(half, vci_clip_polygon(square, 4, plane, 0, half)).z / 2;
            for (int k = 0; k < 4; k++) plane[k] = -plane[k];
        }
        EXPECT(fabs(area - 4) < 1e-12, "area %g", area);
    }
}

TEST(kd_sort_keeps_every_id_and_groups_neighbors) {
    constexpr uint32_t COUNT = 5000;
    constexpr uint32_t STRIDE =
        1237; // STRIDE is coprime to COUNT, so the boxes are a shuffled row.
    static vc_box boxes[COUNT];
    static uint32_t ids[COUNT];
    static bool seen[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        float x = i ? (float)(i * STRIDE % COUNT) : -1e30F; // Box 0 is an outlier.
        boxes[ids[i] = i] = (vc_box){{x, 0, 0}, {x, 1, 1}};
    }
    ck_assert(vci_kd_sort_ids(boxes, ids, COUNT, nullptr));
    float width_sum = 0;
    for (uint32_t first = 0; first < COUNT; first += VC_LANES) {
        vc_box block = aabb_make_empty();
        for (uint32_t i = first; i < first + VC_LANES && i < COUNT; i++) {
            EXPECT(ids[i] < COUNT && !seen[ids[i]], "id %u at %u", ids[i], i);
            seen[ids[i]] = true;
            if (ids[i]) aabb_expand(&block, &boxes[ids[i]]);
        }
        width_sum += block.max[0] - block.min[0];
    }
    EXPECT(width_sum < 4 * COUNT, "the blocks cover the row %g times", (double)width_sum / COUNT);
}
