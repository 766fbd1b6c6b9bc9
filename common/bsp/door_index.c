// Indexes the bounds of a tree's doors, and tests a camera's near face against them.
#include "common/bsp/door_index.h"

#include "common/base/bitset.h"
#include "common/bsp/start_leaves.h"
#include "common/geometry/near_face.h"
#include "common/geometry/polygon.h"

static bool mark_leaf(void *bitset, uint32_t leaf, const vc_box *) {
    bitset_insert(bitset, leaf);
    return true;
}

bool vci_build_door_index(door_index *index, leaf_index *leaves) {
    const vc_bsp *bsp = leaves->bsp;
    *index = (door_index){
        .host = leaves->host,
        .doors = vci_arena_allocate(&leaves->arena, bsp->area_portal_count, sizeof(indexed_door)),
        .adjacent_leaves = vci_arena_allocate(&leaves->arena, bitset_word_count(bsp->leaf_count),
                                              sizeof(uint64_t))};
    if (index->doors == nullptr || index->adjacent_leaves == nullptr) return false;
    const bsp_descent descent = {bsp, leaves->margin, leaves->stack, mark_leaf,
                                 index->adjacent_leaves};
    for (uint32_t i = 0; i < bsp->area_portal_count; i++) {
        const vc_area_portal *portal = &bsp->area_portals[i];
        if (portal->door == nullptr || !aabb_is_valid(&portal->bounds) ||
            aabb_half_extent_sum(&portal->bounds) == 0)
            continue;
        index->doors[index->door_count++] =
            (indexed_door){portal->bounds, leaves->host->door(leaves->host, portal->door)};
        vci_descend_aabb(&descent, get_bsp_root(bsp), &portal->bounds);
    }
    return true;
}

// Forwards each leaf to `descent`, and records whether any is adjacent to a door.
typedef struct start_leaf_visitor {
    const door_index *index;
    const bsp_descent *descent;
    bool is_near_door;
} start_leaf_visitor;

static bool visit_start_leaf(void *user, uint32_t leaf, const vc_box *clipped_box) {
    start_leaf_visitor *visitor = user;
    visitor->is_near_door |= bitset_contains(visitor->index->adjacent_leaves, leaf);
    return visitor->descent->visit(visitor->descent->user, leaf, clipped_box);
}

// A separating axis test along the axes of `box` and the near plane's normal. `corners` is null if
// the near face is unbounded. Within `margin`, a renderer's rounding decides whether it clips the
// box.
static bool may_overlap_near_face(const vc_box *box, const vc_observer *observer,
                                  const dvec3 *corners, double margin) {
    for (int axis = 0; corners != nullptr && axis < 3; axis++) {
        double plane[4] = {};
        plane[axis] = 1;
        const distance_range range = compute_distance_range(corners, 4, plane);
        if (range.high + margin < box->min[axis] || range.low - margin > box->max[axis])
            return false;
    }
    const centered_aabb centered = make_centered_aabb(box);
    return fabs(plane_signed_distance(observer->near_plane, centered.center)) <=
           dvec3_dot(dvec3_abs(dvec3_load(observer->near_plane)), centered.half_extent) + margin;
}

bool vci_visit_start_leaves_with_doors(const door_index *index, const bsp_descent *descent,
                                       const vc_observer *observer, float radius) {
    if (index->door_count == 0) return vci_visit_start_leaves(descent, observer, radius);
    start_leaf_visitor visitor = {index, descent, false};
    const bsp_descent recording_descent = {descent->bsp, descent->margin, descent->stack,
                                           visit_start_leaf, &visitor};
    if (!vci_visit_start_leaves(&recording_descent, observer, radius)) return false;
    if (!visitor.is_near_door || !has_near_face(observer)) return true;
    dvec3 corners[4];
    const bool is_bounded = vci_get_near_face(observer, corners);
    for (uint32_t i = 0; i < index->door_count; i++) {
        const indexed_door *entry = &index->doors[i];
        if (index->host->world->closed[entry->door] &&
            may_overlap_near_face(&entry->bounds, observer, is_bounded ? corners : nullptr,
                                  descent->margin) &&
            !vci_descend_aabb(descent, get_bsp_root(descent->bsp), &entry->bounds))
            return false;
    }
    return true;
}
