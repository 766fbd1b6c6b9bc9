// Assigns each entity to the smallest of a set of boxes that contains it, for `visgroup` and
// `absportal`. Each box is a Cell directly under the root, and its Cell id is its index plus one.
#ifndef COMMON_ROOMS_CONTAINMENT_INDEX_H
#define COMMON_ROOMS_CONTAINMENT_INDEX_H

#include "common/spatial/rtree.h"

// A Cell accepts an entity that overlaps `bounds` and is inside `expanded_bounds`.
typedef struct containment_cell {
    vc_box bounds, expanded_bounds;
    // The union of `expanded_bounds` over the smaller Cells that overlap this one; and over all.
    vc_box smaller_overlapping_bounds, overlapping_bounds;
    bool exists;
    bool has_overlapping_bounds; // The two unions are up to date.
} containment_cell;

typedef struct containment_index {
    const vc_host *host;
    vc_allocator allocator;
    uint32_t cell_count;                   // Includes the root.
    DYNAMIC_ARRAY(containment_cell) cells; // By Cell id; an unused one has empty bounds.
    aabb_rtree tree;                       // The `expanded_bounds`, with Cell ids.
    uint32_array query_ids;                // A buffer with capacity for any query of `tree`.
    uint32_array entity_cells;             // The Cell id by entity id. Only its capacity is set.
} containment_index;

static inline containment_index make_containment_index(const vc_host *host) {
    return (containment_index){host, vci_make_host_allocator(host), 1, .tree.simd = host->simd};
}

// Sets the number of boxes. The caller must then set each Cell that was added or removed. This and
// the next function return false if allocation fails.
bool vci_containment_resize(containment_index *index, uint32_t box_count);
// Sets the bounds of `cell`, or removes it if they are empty, and marks the affected entities for
// reassignment. `change` is null in a new scheme.
bool vci_containment_set_cell(containment_index *index, uint32_t cell, const vc_box *bounds,
                              const vc_box *expanded_bounds, const vc_change *change);
void vci_containment_free(containment_index *index);

// Compares two Cells in a total order by size, in which a Cell precedes any that contains it. The
// root is last.
bool vci_containment_precedes(const containment_index *index, uint32_t first_cell,
                              uint32_t second_cell);

// The `place`, `cell_limit` and `accepts` callbacks of a scheme whose first member is a
// containment_index.
vc_status vci_containment_assign_cells(void *self, const uint32_t *ids, uint32_t count,
                                       uint32_t *cells);
uint32_t vci_containment_get_cell_limit(const void *self);
bool vci_containment_accepts_entity(const void *self, uint32_t cell, uint32_t id);

#endif
