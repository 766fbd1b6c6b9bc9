// An R-tree of boxes with a buffer for the results of an overlap search.
#ifndef LEVEL_FORMATS_MESH_OVERLAP_INDEX_H
#define LEVEL_FORMATS_MESH_OVERLAP_INDEX_H

#include "common/spatial/rtree.h"

// All zero is an empty index.
typedef struct overlap_index {
    aabb_rtree tree;
    uint32_t count;
    uint32_array found; // The ids that the last search found, ascending.
} overlap_index;

// Returns false if memory runs out.
static inline bool overlap_index_insert(overlap_index *index, const vc_allocator *allocator,
                                        uint32_t id, const vc_box *box) {
    index->count++;
    return ARRAY_RESERVE(allocator, index->found, index->count + VC_LANES) &&
           vci_rtree_insert(&index->tree, allocator, id, box);
}

static inline void overlap_index_search(overlap_index *index, const vc_box *box) {
    index->found.count =
        index->count ? vci_rtree_find_overlaps(&index->tree, box, index->found.items) : 0;
    if (index->found.count) vci_shell_sort_ids(index->found.items, index->found.count);
}

static inline void overlap_index_free(overlap_index *index, const vc_allocator *allocator) {
    vci_rtree_free(&index->tree, allocator);
    ARRAY_FREE(allocator, index->found);
}

#endif
