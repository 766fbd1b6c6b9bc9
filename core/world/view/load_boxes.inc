// Loads the boxes of a list of entities into six vectors: min x, y, z and max x, y, z.
#ifndef CORE_WORLD_VIEW_LOAD_BOXES_INC
#define CORE_WORLD_VIEW_LOAD_BOXES_INC

#include <viscell/query.h>

// Returns the ids from index `first` on, and loads their boxes. Lanes past the end of the list
// repeat an id.
SIMD_INLINE vi load_boxes(const vc_box *boxes, vc_ids list, size_t first, vf box[6]) {
    constexpr int PREFETCH_DISTANCE = 48;
    uint32_t tail[SIMD_WIDTH];
    const uint32_t *ids = list.ids + first;
    if (first + PREFETCH_DISTANCE + SIMD_WIDTH <= list.count) {
#pragma GCC unroll 16
        for (int lane = 0; lane < SIMD_WIDTH; lane++)
            __builtin_prefetch(&boxes[ids[PREFETCH_DISTANCE + lane]]);
    } else if (first + SIMD_WIDTH > list.count) {
        for (size_t lane = 0; lane < SIMD_WIDTH; lane++)
            tail[lane] = ids[first + lane < list.count ? lane : 0];
        ids = tail;
    }
    vf_gather_boxes(boxes, ids, box);
    return vi_load(ids);
}

#endif
