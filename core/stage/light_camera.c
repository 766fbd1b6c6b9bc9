// The observers and the bounds of light and camera entities.
#include "core/stage/light_camera.h"

#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "core/query/observer.h"
#include "core/stage/stage.h"

static const float LOCAL_ORIGIN[3] = {}, LOCAL_FORWARD[3] = {0, 0, -1};

static vc_status make_light_observer(const vc_light *light, const float position[3],
                                     const float direction[3], vc_observer *observer,
                                     vc_error *error) {
    switch (light->type) {
    case VC_LIGHT_POINT: return vc_observer_point_light(observer, position, light->range, error);
    case VC_LIGHT_SPOT:
        if (dvec3_length(dvec3_load_floats(direction)) ==
            0) // The transform is singular; as in vci_compute_light_bounds.
            return vc_observer_point_light(observer, position, light->range, error);
        return vc_observer_spot_light(observer, position, direction, light->angle, light->range,
                                      error);
    case VC_LIGHT_DIRECTIONAL: // It has no visibility origin, and an unbounded volume.
        *observer = (vc_observer){.ignore_distance = true, .near_size = FLT_MAX};
        dvec3_store(observer->forward, dvec3_normalize(dvec3_load_floats(direction)));
        return VC_OK;
    }
    return vci_set_error(error, VC_ERROR_ARGUMENT, "type is %d, which is not a vc_light_type",
                         (int)light->type);
}

vc_status vci_validate_light(const vc_light *light, vc_error *error) {
    vc_observer observer;
    return make_light_observer(light, LOCAL_ORIGIN, LOCAL_FORWARD, &observer, error);
}

vc_status vci_validate_lens(const vc_lens *lens, vc_error *error) {
    vc_observer observer;
    const double identity[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    return vci_observer_init_matrices(&observer, identity, lens->projection, lens->depth,
                                      lens->has_from ? lens->from : nullptr, error);
}

// Returns how far a spot light of range 1 extends along a direction whose cosine with its axis is
// `axis_cosine`. `angle` is in radians.
static double get_spot_extent(double axis_cosine, double angle) {
    double angle_past_rim = acos(fmax(-1, fmin(axis_cosine, 1))) - angle;
    return angle_past_rim <= 0 ? 1 : fmax(cos(angle_past_rim), 0);
}

static float round_up_to_float(double value) {
    return value < (double)FLT_MAX ? nextafterf((float)value, FLT_MAX) : FLT_MAX;
}

vc_box vci_compute_light_bounds(const vc_light *light, const float *transform) {
    const float *position = transform ? transform + 12 : LOCAL_ORIGIN;
    dvec3 axis = transform ? dvec3_scale(dvec3_normalize(dvec3_load_floats(transform + 8)), -1)
                           : dvec3_load_floats(LOCAL_FORWARD);
    bool is_spot = light->type == VC_LIGHT_SPOT && dvec3_dot(axis, axis) > 0;
    double range = light->type == VC_LIGHT_DIRECTIONAL ? HUGE_VAL : (double)light->range;
    double angle = (double)light->angle * (MATH_PI / 180);
    vc_box box;
    for (int k = 0; k < 3; k++) {
        double coordinate = position[k], axis_cosine = dvec3_component(axis, k);
        box.min[k] = -round_up_to_float(
            range * (is_spot ? get_spot_extent(-axis_cosine, angle) : 1) - coordinate);
        box.max[k] = round_up_to_float(range * (is_spot ? get_spot_extent(axis_cosine, angle) : 1) +
                                       coordinate);
    }
    return box;
}

static vc_status make_camera_observer(const vc_lens *lens, const float transform[16],
                                      vc_observer *observer, vc_error *error) {
    dvec3 axes[4];
    for (size_t k = 0; k < 4; k++) axes[k] = dvec3_load_floats(transform + 4 * k);
    double determinant = dvec3_dot(axes[0], dvec3_cross(axes[1], axes[2])), view[16] = {[15] = 1};
    if (determinant == 0)
        return vci_set_error(error, VC_ERROR_CAMERA, "the camera's transform has no inverse");
    for (int row_index = 0; row_index < 3; row_index++) {
        double row[4];
        plane_from_normal_point(
            row,
            dvec3_scale(dvec3_cross(axes[(row_index + 1) % 3], axes[(row_index + 2) % 3]),
                        1 / determinant),
            axes[3]);
        for (int column_index = 0; column_index < 4; column_index++)
            view[4 * column_index + row_index] = row[column_index];
    }
    return vci_observer_init_matrices(observer, view, lens->projection, lens->depth,
                                      lens->has_from ? lens->from : nullptr, error);
}

vc_status vc_entity_observer(const vc_stage *stage, vc_entity entity, vc_observer *observer,
                             vc_error *error) {
    REQUIRE_NON_NULL(error, stage, observer);
    const entity_table *table = &stage->table;
    RETURN_IF_ERROR(vci_validate_entity_handle(table, entity, error));
    float transform[16];
    vci_entity_table_get_transform(table, entity.id, transform);
    const float direction[3] = {-transform[8], -transform[9], -transform[10]};
    vc_kind kind = entity_table_get_kind(table, entity.id);
    vc_status status =
        kind == VC_KIND_LIGHT ? make_light_observer(table->components[entity.id].light,
                                                    transform + 12, direction, observer, error)
        : kind == VC_KIND_CAMERA
            ? make_camera_observer(table->components[entity.id].lens, transform, observer, error)
            : vci_set_error(error, VC_ERROR_ARGUMENT, "only a camera or a light is an observer");
    if (status != VC_OK) return vci_add_error_context(error, status, "entity %u", entity.id);
    observer->layers = entity_table_get_layers(table, entity.id);
    return VC_OK;
}
