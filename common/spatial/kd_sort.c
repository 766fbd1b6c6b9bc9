#include "common/spatial/kd_sort.h"

#include "common/simd/simd_base.h"

constexpr uint32_t BUCKET_COUNT = 32;

// Writes the centroids to `out` in approximate order along their longest axis, by a counting sort.
// The order matters only at `split_index`. `centroids` is overwritten.
static void partition_by_axis(kd_centroid *centroids, kd_centroid *out, uint8_t *keys,
                              uint32_t count, uint32_t split_index) {
    const vi position_mask = {-1, -1, -1, 0};
    vf low = vf_splat(FLT_MAX), high = -low;
    for (uint32_t i = 0; i < count; i++) {
        vf p = (vf)((vi)vf_load((const float *)&centroids[i]) & position_mask);
        low = vf_min(low, p);
        high = vf_max(high, p);
    }
    vf size = high - low;
    int axis = size[1] > size[0];
    if (size[2] > size[axis]) axis = 2;
    float start = low[axis],
          scale = (BUCKET_COUNT - 0.5F) / max_float(size[axis], BUCKET_COUNT * FLT_MIN);
    uint32_t bucket_ends[BUCKET_COUNT] = {};
    for (uint32_t i = 0; i < count; i++)
        bucket_ends[keys[i] = (uint8_t)((centroids[i].position[axis] - start) * scale)]++;
    for (uint32_t key = 0, sum = 0; key < BUCKET_COUNT; key++) {
        sum += bucket_ends[key];
        bucket_ends[key] = sum - bucket_ends[key];
    }
    for (uint32_t i = 0; i < count; i++) out[bucket_ends[keys[i]]++] = centroids[i];

    // A few outliers leave all other centroids unsorted in one bucket, which is then partitioned
    // again. Each level divides the range on one axis by BUCKET_COUNT, so the range of floats
    // bounds the recursion depth.
    uint32_t key = 0;
    while (bucket_ends[key] <= split_index) key++;
    uint32_t first = key ? bucket_ends[key - 1] : 0, bucket_size = bucket_ends[key] - first;
    if (bucket_size == count || bucket_size <= count / 2) return;
    memcpy(centroids + first, out + first, bucket_size * sizeof *out);
    partition_by_axis(centroids + first, out + first, keys, bucket_size, split_index - first);
}

// `centroids` and `scratch` swap roles at each level of the recursion; one of them is `out`.
static void sort_subtree(kd_centroid *centroids, kd_centroid *scratch, kd_centroid *out,
                         uint8_t *keys, uint32_t count) {
    if (count <= VC_LANES) {
        if (centroids != out) memcpy(out, centroids, count * sizeof *out);
        return;
    }
    uint32_t subtree_size = VC_LANES;
    while (subtree_size <= (count - 1) / VC_LANES) subtree_size *= VC_LANES;
    uint32_t split_index = ((count - 1) / subtree_size + 1) / 2 * subtree_size;
    partition_by_axis(centroids, scratch, keys, count, split_index);
    sort_subtree(scratch, centroids, out, keys, split_index);
    sort_subtree(scratch + split_index, centroids + split_index, out + split_index, keys,
                 count - split_index);
}

kd_centroid *vci_kd_allocate_centroids(const vc_allocator *allocator, uint32_t count) {
    return vci_reallocate(allocator, nullptr, count * (2 * sizeof(kd_centroid) + 1) + 1);
}

void vci_kd_sort_centroids(kd_centroid *centroids, uint32_t count) {
    sort_subtree(centroids, centroids + count, centroids,
                 (uint8_t *)(centroids + 2 * (size_t)count), count);
}

bool vci_kd_sort_ids(const vc_box *boxes, uint32_t *ids, uint32_t count,
                     const vc_allocator *allocator) {
    kd_centroid *centroids = vci_kd_allocate_centroids(allocator, count);
    if (!centroids) return false;
    for (uint32_t i = 0; i < count; i++) centroids[i] = kd_make_centroid(&boxes[ids[i]], ids[i]);
    vci_kd_sort_centroids(centroids, count);
    for (uint32_t i = 0; i < count; i++) ids[i] = centroids[i].id;
    vci_free(allocator, centroids);
    return true;
}
