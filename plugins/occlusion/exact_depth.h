// The depth of a pixel that several draws cover together, by overlapping or by abutting.
#ifndef PLUGINS_OCCLUSION_EXACT_DEPTH_H
#define PLUGINS_OCCLUSION_EXACT_DEPTH_H

#include "plugins/occlusion/kernels.h"

// An edge on the screen in doubles, with the tolerances of its ends.
typedef struct projected_edge {
    double ax, ay, bx, by, dx, dy, inverse_length, tolerances[2];
} projected_edge;

// The edges that one thread projected last, since a long edge crosses many pixels. It changes no
// result. Zeroed keys make it empty.
constexpr uint32_t EDGE_CACHE_SIZE = 128;
typedef struct edge_cache {
    const uint32_t *keys[EDGE_CACHE_SIZE]; // the address of each one's source
    projected_edge edges[EDGE_CACHE_SIZE];
} edge_cache;

static inline void clear_edge_cache(edge_cache *cache) {
    memset(cache->keys, 0, sizeof cache->keys);
}

// Returns a depth that is at least the pixel's own. It depends on nothing but the draws, and is
// computed once; any thread may call this.
float vci_get_exact_depth(const screen *view, const occlusion_kernels *kernels, edge_cache *cache,
                          uint32_t x, uint32_t y);

// Returns the nearest draw that covers a point in the pixel and writes its depth, or returns
// nullptr.
const draw_record *vci_find_nearest_draw(const screen *view, const occlusion_kernels *kernels,
                                         uint32_t x, uint32_t y, float *depth);

#endif
