// Sorts boxes so that neighbors in space are neighbors in the array: each aligned run of 16, 256,
// 4096 and so on is approximately a subtree of a k-d tree.
#ifndef COMMON_SPATIAL_KD_SORT_H
#define COMMON_SPATIAL_KD_SORT_H

#include "common/base/memory.h"
#include "common/geometry/aabb.h"

// The center of a box, scaled by 1/4 so that differences do not overflow.
typedef struct kd_centroid {
    alignas(16) float position[3];
    uint32_t id;
} kd_centroid;

static inline kd_centroid kd_make_centroid(const vc_box *box, uint32_t id) {
    return (kd_centroid){
        {0.25F * aabb_center(box, 0), 0.25F * aabb_center(box, 1), 0.25F * aabb_center(box, 2)},
        id};
}

// Allocates `count` centroids and the scratch memory to sort them. Returns nullptr on failure.
kd_centroid *vci_kd_allocate_centroids(const vc_allocator *allocator, uint32_t count);
void vci_kd_sort_centroids(kd_centroid *centroids, uint32_t count);

// Sorts `ids`, which index `boxes`. Returns false, with `ids` unchanged, if allocation fails.
bool vci_kd_sort_ids(const vc_box *boxes, uint32_t *ids, uint32_t count,
                     const vc_allocator *allocator);

#endif
