// The volume that contains the shadow casters of a view. A shadow falls in a view only if its
// caster overlaps the convex hull of the view and the light. The hull's planes are the view's
// planes that have the light in front, plus one plane through the light and each silhouette edge of
// the view.
#include "core/world/view/caster_volume.h"

#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "common/geometry/volume.h"
#include "core/internal.h"
#include "core/world/light_observer.h"

#include <string.h>

// The core adds this many planes when it passes one cube face of a point light to a scheme.
constexpr uint32_t CUBE_FACE_PLANE_COUNT = 5;

receiver_volume vci_make_receiver_volume(const vc_observer *view, const vc_shadow *shadow,
                                         double margin) {
    receiver_volume volume = {.count = 0};
    dvec3 forward = dvec3_load(view->forward), eye = dvec3_load(view->eye);
    if (shadow->z_far > 0 && isfinite(shadow->z_far))
        plane_from_normal_point(volume.planes[volume.count++], dvec3_scale(forward, -1),
                                dvec3_add_scaled(eye, forward, shadow->z_far));
    if (shadow->z_near > 0)
        plane_from_normal_point(volume.planes[volume.count++], forward,
                                dvec3_add_scaled(eye, forward, shadow->z_near));
    for (uint32_t i = 0; i < view->volume.plane_count; i++, volume.count++)
        for (int k = 0; k < 4; k++) volume.planes[volume.count][k] = view->volume.planes[i][k];
    for (uint32_t i = 0; i < volume.count && margin > 0; i++)
        volume.planes[i][3] += margin * dvec3_length(dvec3_load(volume.planes[i]));
    return volume;
}

vc_box vci_compute_cascade_bounds(const vc_observer *view, float depth) {
    double half_extent = view->near_size + view->spread * depth;
    vc_box box;
    for (int k = 0; k < 3; k++) {
        box.min[k] = (float)(view->eye[k] - half_extent);
        box.max[k] = (float)(view->eye[k] + half_extent);
    }
    return box;
}

// Returns whether the intersection line of planes `a` and `b` touches the volume. Any pair gives a
// valid bounding plane of the hull, and this only selects the useful ones, so rounding is harmless.
static bool planes_share_edge(const receiver_volume *view, uint32_t a, uint32_t b) {
    const double *first = view->planes[a], *second = view->planes[b];
    dvec3 direction = dvec3_cross(dvec3_load(first), dvec3_load(second));
    double length_squared = dvec3_dot(direction, direction), t_min = -HUGE_VAL, t_max = HUGE_VAL;
    if (length_squared == 0) return false;
    dvec3 weighted_normals = dvec3_sub(dvec3_scale(dvec3_load(first), second[3]),
                                       dvec3_scale(dvec3_load(second), first[3]));
    dvec3 point = dvec3_scale(dvec3_cross(weighted_normals, direction), 1 / length_squared);
    for (uint32_t i = 0; i < view->count; i++) {
        if (i == a || i == b) continue;
        double distance = plane_signed_distance(view->planes[i], point);
        double rate = dvec3_dot(dvec3_load(view->planes[i]), direction);
        if (rate > 0) t_min = fmax(t_min, -distance / rate);
        else if (rate < 0) t_max = fmin(t_max, -distance / rate);
        else if (distance < 0) return false;
    }
    return t_min <= t_max;
}

void vci_add_hull_planes(vc_observer *casters, const receiver_volume *view,
                         const vc_entity_info *light) {
    // In homogeneous coordinates: a directional light is a point at infinity.
    bool is_directional = light->light.type == VC_LIGHT_DIRECTIONAL;
    dvec3 position = dvec3_load_floats(light->transform + (is_directional ? 8 : 12));
    double position_w = is_directional ? 0 : 1;
    uint32_t max_plane_count =
        VC_MAX_PLANES - (casters->sight == VC_SIGHT_AROUND ? CUBE_FACE_PLANE_COUNT : 0);
    double light_distances[VC_MAX_PLANES + 2];
    for (uint32_t i = 0; i < view->count; i++)
        light_distances[i] =
            dvec3_dot(dvec3_load(view->planes[i]), position) + view->planes[i][3] * position_w;
    for (uint32_t a = 0; a < view->count; a++)
        for (uint32_t b = 0; b < view->count && casters->volume.plane_count < max_plane_count;
             b++) {
            if (light_distances[a] <= 0 || light_distances[b] >= 0 ||
                !planes_share_edge(view, a, b))
                continue;
            double plane[4];
            for (int k = 0; k < 4; k++)
                plane[k] = light_distances[a] * view->planes[b][k] -
                           light_distances[b] * view->planes[a][k];
            vci_volume_add_plane(&casters->volume, plane, casters);
        }
    for (uint32_t i = 0; i < view->count && casters->volume.plane_count < max_plane_count; i++)
        if (light_distances[i] >= 0)
            vci_volume_add_plane(&casters->volume, view->planes[i], casters);
}

bool vci_chain_has_undrawn_occluders(const vc_stage *stage) {
    if (stage->table.undrawn_count > 0) return true;
    for (uint32_t i = 0; i < stage->scheme_count; i++) {
        const vc_plugin *plugin = &stage->schemes[i]->plugin;
        if (!plugin_can_hide(plugin)) continue;
        if (!(stage->schemes[i]->traits & VC_TRAIT_ENTITY_OCCLUDERS_ONLY)) return true;
    }
    return false;
}

vc_status vci_validate_shadow(const vc_entity_info *light, const vc_shadow *shadow,
                              const vc_observer *view, vc_error *error) {
    if (light->kind != VC_KIND_LIGHT)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "entity %u is not a light",
                             shadow->light.id);
    if ((unsigned)shadow->face > VC_CUBE_MINUS_Z)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "face is %u, maximum %d",
                             (unsigned)shadow->face, VC_CUBE_MINUS_Z);
    if (shadow->face && light->light.type != VC_LIGHT_POINT)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "face is %d, but entity %u is not a point light", (int)shadow->face,
                             shadow->light.id);
    if (!(shadow->z_near >= 0 && shadow->z_near <= FLT_MAX))
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "z_near is %g, but must be finite and at least 0", shadow->z_near);
    if (!(shadow->z_far == 0 || shadow->z_far > shadow->z_near))
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "z_far is %g, but must be 0 or exceed z_near %g", shadow->z_far,
                             shadow->z_near);
    if (view) RETURN_IF_ERROR(vci_validate_observer(view, error));
    bool has_depth = view && (view->sight == VC_SIGHT_POINT || view->sight == VC_SIGHT_PARALLEL);
    if ((shadow->z_near > 0 || shadow->z_far > 0) && !has_depth)
        return vci_set_error(
            error, VC_ERROR_ARGUMENT,
            "z_near %g and z_far %g define a cascade, which needs a camera's observer as its view",
            shadow->z_near, shadow->z_far);
    return VC_OK;
}

vc_status vc_observer_casters(vc_observer *casters, const vc_stage *stage, const vc_shadow *shadow,
                              const vc_observer *view, vc_error *error) {
    REQUIRE_NON_NULL(error, casters, stage, shadow);
    vc_entity_info light;
    vc_observer light_observer, result;
    RETURN_IF_ERROR(vc_entity_describe(stage, shadow->light, &light, error));
    RETURN_IF_ERROR(vci_validate_shadow(&light, shadow, view, error));
    RETURN_IF_ERROR(vci_require_committed(stage, error));
    vc_box region =
        shadow->z_far > 0 ? vci_compute_cascade_bounds(view, shadow->z_far) : aabb_make_empty();
    RETURN_IF_ERROR(vci_init_light_observer(stage, shadow->light, &region, &light_observer, error));
    if (shadow->face)
        vci_observer_init_cube_face(&result, &light_observer, shadow->face - VC_CUBE_PLUS_X);
    else result = light_observer;

    if (shadow->ignore_walls || vci_chain_has_undrawn_occluders(stage))
        result.sight = VC_SIGHT_NONE;
    if (view) {
        receiver_volume receivers = vci_make_receiver_volume(view, shadow, /*margin=*/0);
        vci_add_hull_planes(&result, &receivers, &light);
    }
    *casters = result;
    return VC_OK;
}

void vc_cube_face_view(const float position[3], vc_cube_face face, float view[16]) {
    if (position == nullptr || view == nullptr) return;
    // The rows of each view matrix: right, up and back. The images of a cube map are upside down.
    static const signed char rows[CUBE_MAP_FACE_COUNT][3][3] = {
        {{0, 0, -1}, {0, -1, 0}, {-1, 0, 0}}, {{0, 0, 1}, {0, -1, 0}, {1, 0, 0}},
        {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}},   {{1, 0, 0}, {0, 0, -1}, {0, 1, 0}},
        {{1, 0, 0}, {0, -1, 0}, {0, 0, -1}},  {{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}};
    const signed char (*face_rows)[3] =
        rows[((unsigned)face - VC_CUBE_PLUS_X) % CUBE_MAP_FACE_COUNT];
    memset(view, 0, sizeof(float[16]));
    for (int row = 0; row < 3; row++)
        for (int k = 0; k < 3; k++) {
            view[4 * k + row] = face_rows[row][k];
            view[12 + row] -= view[4 * k + row] * position[k];
        }
    view[15] = 1;
}
