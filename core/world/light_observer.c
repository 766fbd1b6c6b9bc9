// Light observers. A directional light is infinitely far away, so the chain receives it as an
// orthographic camera just outside the Stage's content.
#include "core/world/light_observer.h"

#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "core/internal.h"

#include <viscell/inspect.h>

// The distance between the camera's faces and the content, relative to the content's size plus its
// distance from the origin. It is far above float rounding, and costs little resolution.
constexpr double RELATIVE_CLEARANCE = 1.0 / 1024;

// Includes the bounds of the first scheme's root Cell, so that rays start outside every room.
static vc_box compute_content_bounds(const vc_stage *stage) {
    vc_box bounds;
    vc_cell root;
    if (!vc_scheme_content(stage, 0, VC_ROOT, &bounds)) bounds = (vc_box){};
    if (vc_scheme_cell(stage, 0, VC_ROOT, &root) && root.has_bounds)
        aabb_expand(&bounds, &root.bounds);
    for (uint32_t i = 0; i < stage->unculled_entities.count; i++) {
        uint32_t id = stage->unculled_entities.items[i];
        if (entity_table_get_kind(&stage->table, id) == VC_KIND_MODEL)
            aabb_expand(&bounds, &stage->table.boxes[id]);
    }
    return bounds;
}

bool vci_chain_blocks_directional_light(const vc_stage *stage) {
    bool can_hide = false;
    for (uint32_t i = 0; i < stage->scheme_count; i++) {
        if (!plugin_can_hide(&stage->schemes[i]->plugin)) continue;
        if (!(stage->schemes[i]->traits & VC_TRAIT_BLOCKS_DIRECTIONAL_LIGHT)) return false;
        can_hide = true;
    }
    return can_hide;
}

// Clips the interval along `axis` that `center` and `half_extent` describe to the projection of
// `box`, expanded by `clearance`.
static void clip_span_to_box(const vc_box *box, dvec3 axis, double clearance, dvec3 *center,
                             double *half_extent) {
    dvec3 min_corner = dvec3_load_floats(box->min),
          size = dvec3_sub(dvec3_load_floats(box->max), min_corner);
    double box_center =
        dvec3_dot(axis, dvec3_sub(dvec3_add_scaled(min_corner, size, 0.5), *center));
    double box_half_extent = dvec3_dot(dvec3_abs(axis), size) / 2 + clearance;
    double span_min = fmax(box_center - box_half_extent, -*half_extent),
           span_max = fmin(box_center + box_half_extent, *half_extent);
    if (!(span_max - span_min >= clearance && clearance > FLT_MIN)) return;
    *center = dvec3_add_scaled(*center, axis, (span_min + span_max) / 2);
    *half_extent = (span_max - span_min) / 2;
}

// Converts a directional light's range observer to an orthographic one. Leaves `observer` unchanged
// if it has no direction, or if the content is too large for a camera.
static void make_orthographic(vc_observer *observer, const vc_box *region) {
    static const float identity[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    dvec3 forward = dvec3_load(observer->forward), center = dvec3_load(observer->eye);
    double clearance = RELATIVE_CLEARANCE * (observer->near_size + dvec3_length(center));
    double half_extent = observer->near_size + clearance;
    if (dvec3_length(forward) == 0 || !(half_extent > FLT_MIN && 4 * half_extent < FLT_MAX)) return;
    dvec3 right = dvec3_perpendicular(forward);
    const dvec3 axes[3] = {right, dvec3_cross(right, forward), forward};
    double view[16] = {[15] = 1}, row[4];
    for (int axis = 0; axis < 3; axis++) {
        double axis_half_extent = half_extent;
        if (axis < 2 && region && aabb_is_valid(region))
            clip_span_to_box(region, axes[axis], clearance, &center, &axis_half_extent);
        plane_from_normal_point(row, dvec3_scale(axes[axis], 1 / axis_half_extent), center);
        for (int column = 0; column < 4; column++) view[4 * column + axis] = row[column];
    }
    vc_observer orthographic;
    if (vci_observer_init_matrices(&orthographic, view, identity, VC_DEPTH_MINUS_ONE_TO_ONE,
                                   nullptr, nullptr) != VC_OK)
        return;
    // Nothing is beyond the far plane, and a caster query needs the plane slot.
    orthographic.volume.plane_count--;
    // A nonzero radius distinguishes a light from a camera. This one contains everything.
    dvec3_store_floats(orthographic.volume.center, dvec3_load(orthographic.eye));
    orthographic.volume.radius = (float)(4 * half_extent);
    orthographic.layers = observer->layers;
    orthographic.kinds = observer->kinds;
    orthographic.ignore_distance = true;
    *observer = orthographic;
}

vc_status vci_init_light_range_observer(const vc_stage *stage, vc_entity light,
                                        vc_observer *observer, vc_error *error) {
    RETURN_IF_ERROR(vc_entity_observer(stage, light, observer, error));
    if (observer->sight == VC_SIGHT_NONE) {
        // A directional light has no range to bound the rounding error of a caster query's planes,
        // so the content's extent is used.
        vc_box bounds = compute_content_bounds(stage);
        dvec3 min_corner = dvec3_load_floats(bounds.min),
              size = dvec3_sub(dvec3_load_floats(bounds.max), min_corner);
        dvec3_store(observer->eye, dvec3_add_scaled(min_corner, size, 0.5));
        observer->near_size = fmax(dvec3_length(size) / 2, DBL_MIN); // 0 means a zeroed observer.
    }
    observer->kinds = VC_KIND_MODEL;
    return VC_OK;
}

vc_status vci_init_light_observer(const vc_stage *stage, vc_entity light, const vc_box *region,
                                  vc_observer *observer, vc_error *error) {
    RETURN_IF_ERROR(vci_init_light_range_observer(stage, light, observer, error));
    if (observer->sight == VC_SIGHT_NONE && vci_chain_blocks_directional_light(stage))
        make_orthographic(observer, region);
    return VC_OK;
}
