// The descent of a BSP tree with one box, and with a batch of boxes.
#include "common/bsp/descent.h"

#include "common/geometry/polygon.h"

// Returns the maximum signed distance of `box` from `plane`, which a `sign` of -1 flips.
static double get_max_signed_distance(const vc_box *box, const double plane[4], double sign) {
    double distance = sign * plane[3];
    for (int axis = 0; axis < 3; axis++) {
        const double slope = sign * plane[axis];
        distance += slope * (slope > 0 ? box->max[axis] : box->min[axis]);
    }
    return distance;
}

void vci_clip_aabb_to_side(vc_box *box, const vc_bsp_node *node, int side, float margin) {
    const double sign = side ? -1 : 1;
    const double max_distance = get_max_signed_distance(box, node->plane, sign) + margin;
    for (int axis = 0; max_distance >= 0 && axis < 3; axis++) {
        const double slope = sign * node->plane[axis];
        if (fabs(slope) * ((double)box->max[axis] - box->min[axis]) <= max_distance) continue;
        if (slope > 0) box->min[axis] = (float)(box->max[axis] - max_distance / slope);
        else box->max[axis] = (float)(box->min[axis] - max_distance / slope);
    }
}

static bool passes_filter_planes(const descent_filter *filter, const vc_box *box) {
    for (uint32_t i = 0; filter->volume != nullptr && i < filter->volume->plane_count; i++) {
        const float *plane = filter->volume->planes[i];
        if (get_max_signed_distance(box, (double[]){plane[0], plane[1], plane[2], plane[3]}, 1) < 0)
            return false;
    }
    return filter->plane == nullptr || get_max_signed_distance(box, filter->plane, 1) >= 0;
}

bool vci_descend_filtered(const bsp_descent *descent, int32_t child, const vc_box *box,
                          const descent_filter *filter) {
    const vc_bsp *bsp = descent->bsp;
    descent_step *top = descent->stack;
    *top++ = (descent_step){child, *box};
    while (top > descent->stack) {
        descent_step step = *--top;
        if (!passes_filter_planes(filter, &step.box)) continue;
        step.child = find_straddled_node(bsp, step.child, &step.box, descent->margin);
        if (step.child < 0) {
            const uint32_t leaf = (uint32_t)~step.child;
            if (bsp->leaves[leaf].cluster < 0 ? filter->stops_at_solid
                                              : !descent->visit(descent->user, leaf, &step.box))
                return false;
            continue;
        }
        const vc_bsp_node *node = &bsp->nodes[step.child];
        const distance_range quad_range = filter->quad != nullptr
                                              ? compute_distance_range(filter->quad, 4, node->plane)
                                              : (distance_range){};
        for (int side = 0; side < 2; side++) {
            if (side ? quad_range.low > descent->margin : quad_range.high < -descent->margin)
                continue;
            *top = (descent_step){node->children[side], step.box};
            vci_clip_aabb_to_side(&top++->box, node, side, descent->margin);
        }
    }
    return true;
}

bool vci_descend_aabb(const bsp_descent *descent, int32_t child, const vc_box *box) {
    return vci_descend_filtered(descent, child, box, &(descent_filter){});
}

// Splits fragments[front] at its node. It keeps the front part, and fragments[back] gets the rest.
static void split_fragment(const vc_bsp *bsp, float margin, aabb_fragment *fragments,
                           uint32_t front, uint32_t back) {
    aabb_fragment *sides[2] = {&fragments[front], &fragments[back]};
    const vc_bsp_node *node = &bsp->nodes[sides[0]->step.child];
    sides[1]->step.box = sides[0]->step.box;
    sides[1]->next = sides[0]->next;
    sides[0]->next = back;
    for (int side = 0; side < 2; side++) {
        sides[side]->step.child = node->children[side];
        vci_clip_aabb_to_side(&sides[side]->step.box, node, side, margin);
    }
}

void vci_descend_batch(const vc_bsp *bsp, float margin,
                       aabb_fragment fragments[MAX_BATCH_FRAGMENT_COUNT], uint32_t count) {
    // The indices of the fragments that are still descending, and of those that a plane has
    // stopped. Each index is stored first and counted conditionally, so that the loops have no
    // branches.
    uint32_t active[MAX_BATCH_FRAGMENT_COUNT + 1], straddling[MAX_BATCH_FRAGMENT_COUNT + 1];
    uint32_t active_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        fragments[i].next = 0;
        active[active_count] = i;
        active_count += fragments[i].step.child >= 0;
    }
    while (active_count > 0) {
        for (uint32_t i = 0; i < active_count; i++)
            fragments[active[i]].centered = make_centered_aabb(&fragments[active[i]].step.box);
        uint32_t straddling_count = 0;
        while (active_count > 0) {
            uint32_t next_count = 0;
            for (uint32_t i = 0; i < active_count; i++) {
                aabb_fragment *fragment = &fragments[active[i]];
                straddling[straddling_count] = active[next_count] = active[i];
                const int32_t child = fragment->step.child;
                int32_t next_child;
                const int32_t descends =
                    is_on_one_side(&bsp->nodes[child], &fragment->centered, margin, &next_child);
                fragment->step.child = child ^ ((next_child ^ child) & -descends);
                next_count += (uint32_t)(descends & (next_child >= 0));
                straddling_count += !descends;
            }
            active_count = next_count;
        }
        for (uint32_t i = 0; i < straddling_count && count < MAX_BATCH_FRAGMENT_COUNT; i++) {
            const uint32_t front = straddling[i], back = count++;
            split_fragment(bsp, margin, fragments, front, back);
            active[active_count] = front;
            active_count += fragments[front].step.child >= 0;
            active[active_count] = back;
            active_count += fragments[back].step.child >= 0;
        }
    }
}
