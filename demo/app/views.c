// Creates the Views, and places their cameras for each frame.
#include "demo/app/views.h"

#include "common/geometry/aabb.h"

// Vertical fields of view, in degrees.
constexpr double MAIN_FOVY = 62;
constexpr double MONITOR_FOVY = 55;
// The monitor's camera pans with this amplitude in radians, at this angular frequency.
constexpr double PAN_ANGLE = 0.25;
constexpr double PAN_SPEED = 0.5;

flat_face get_face_toward(const demo_scene *scene, uint32_t id, dvec3 eye) {
    vc_box box = get_world_bounds(scene->stage, id);
    axis_basis axes = scene->stats.axes;
    bool is_east = aabb_half_extent(&box, axes.east) < aabb_half_extent(&box, axes.north);
    dvec3 normal = compose_vector(axes, is_east, !is_east, 0), size = get_box_size(&box);
    if (dvec3_dot(dvec3_sub(eye, get_box_center(&box)), normal) < 0)
        normal = dvec3_scale(normal, -1);
    dvec3 right = dvec3_cross(scene->up, normal);
    return (flat_face){
        .center = dvec3_add_scaled(get_box_center(&box), normal, fabs(dvec3_dot(size, normal)) / 2),
        .width_vector = dvec3_scale(right, fabs(dvec3_dot(size, right))),
        .height_vector = dvec3_scale(scene->up, dvec3_dot(size, scene->up)),
        .normal = normal};
}

view_set add_view_cameras(const demo_scene *scene) {
    view_set views = {.scene = scene};
    for (int kind = 0; kind < VIEW_COUNT; kind++) {
        views.cameras[kind] = add_camera(scene->stage);
        views.surface_ids[kind] = VC_NONE;
    }
    return views;
}

vc_status create_views(view_set *views, vc_renderer *renderer, void *const *targets,
                       vc_error *error) {
    static const char *const names[VIEW_COUNT] = {"player", "mirror", "monitor", "chrome"};
    const demo_scene *scene = views->scene;
    const uint32_array *monitors = &scene->ids_by_role[ROLE_MONITOR];
    for (int kind = 0; kind < VIEW_COUNT; kind++) {
        vc_view_desc desc = {.name = names[kind],
                             .stage = scene->stage,
                             .camera = views->cameras[kind],
                             .target = targets[kind],
                             .paused = kind == VIEW_MONITOR ? !monitors->count : kind != VIEW_MAIN};
        RETURN_IF_ERROR(vc_view_create(renderer, &desc, &views->views[kind], error));
    }
    for (uint32_t i = 0; i < monitors->count; i++)
        RETURN_IF_ERROR(vc_view_depend(views->views[VIEW_MAIN], views->views[VIEW_MONITOR],
                                       vc_stage_entity(scene->stage, monitors->items[i]), error));
    return set_view_lighting(views, vc_strategy_pass_per_light(), error);
}

vc_status set_view_lighting(view_set *views, vc_strategy lighting, vc_error *error) {
    for (int kind = 0; kind < VIEW_COUNT; kind++) {
        vc_view_desc desc = *vc_view_describe(views->views[kind]);
        desc.strategy = kind == VIEW_CHROME ? vc_strategy_cube(lighting) : lighting;
        RETURN_IF_ERROR(vc_view_set(views->views[kind], &desc, error));
    }
    return VC_OK;
}

// Returns the nearest entity of `role` that is not behind the player, or VC_NONE. Vertical distance
// has extra weight, to prefer the player's own floor.
static uint32_t find_nearest_ahead(const demo_scene *scene, entity_role role, viewer_pose player) {
    uint32_t nearest = VC_NONE;
    double min_distance = INFINITY;
    for (uint32_t i = 0; i < scene->ids_by_role[role].count; i++) {
        vc_box box = get_world_bounds(scene->stage, scene->ids_by_role[role].items[i]);
        dvec3 offset = dvec3_sub(get_box_center(&box), player.eye);
        double distance = dvec3_length(offset) + 4 * fabs(dvec3_dot(offset, scene->up));
        if (dvec3_dot(offset, player.forward) < -dvec3_length(get_box_size(&box)) ||
            distance >= min_distance)
            continue;
        min_distance = distance;
        nearest = scene->ids_by_role[role].items[i];
    }
    return nearest;
}

static vc_status set_view_surface(view_set *views, view_kind kind, uint32_t id, vc_error *error) {
    if (views->surface_ids[kind] == id) return VC_OK;
    views->surface_ids[kind] = id;
    vc_view_desc desc = *vc_view_describe(views->views[kind]);
    desc.paused = id == VC_NONE;
    RETURN_IF_ERROR(vc_view_set(views->views[kind], &desc, error));
    vc_view_undepend(views->views[VIEW_MAIN], views->views[kind]);
    if (id == VC_NONE) return VC_OK;
    return vc_view_depend(views->views[VIEW_MAIN], views->views[kind],
                          vc_stage_entity(views->scene->stage, id), error);
}

// The camera is the player's reflection. Its near plane is the mirror, and its `from` point is just
// in front of the mirror.
static vc_status aim_mirror(view_set *views, dvec3 eye, vc_error *error) {
    const demo_scene *scene = views->scene;
    flat_face face = get_face_toward(scene, views->surface_ids[VIEW_MIRROR], eye);
    dvec3 offset = dvec3_sub(eye, face.center);
    double height = dvec3_dot(offset, face.normal), depth = fmax(height, scene->z_near);
    viewer_pose reflected_pose = {dvec3_add_scaled(eye, face.normal, -height - depth), face.normal};
    double x = dvec3_dot(offset, dvec3_normalize(face.width_vector)),
           y = -dvec3_dot(offset, scene->up);
    double half_width = fmax(dvec3_length(face.width_vector), scene->z_near) / 2;
    double half_height = fmax(dvec3_length(face.height_vector), scene->z_near) / 2;
    dvec3 from = dvec3_add_scaled(face.center, face.normal, scene->z_near);
    return aim_camera(scene->stage, views->cameras[VIEW_MIRROR],
                      make_pose_transform(reflected_pose, scene->up),
                      make_infinite_frustum(x - half_width, x + half_width, y - half_height,
                                            y + half_height, depth),
                      &from, error);
}

static vc_status aim_monitor(view_set *views, double seconds, vc_error *error) {
    const demo_scene *scene = views->scene;
    viewer_pose panned = scene->start_pose;
    panned.forward = dvec3_add_scaled(panned.forward, dvec3_cross(scene->up, panned.forward),
                                      PAN_ANGLE * sin(PAN_SPEED * seconds));
    return aim_camera(
        scene->stage, views->cameras[VIEW_MONITOR], make_pose_transform(panned, scene->up),
        make_infinite_perspective(MONITOR_FOVY, 16.0 / 9, scene->z_near), nullptr, error);
}

static vc_status aim_chrome(view_set *views, vc_error *error) {
    const demo_scene *scene = views->scene;
    vc_box ball = get_world_bounds(scene->stage, views->surface_ids[VIEW_CHROME]);
    return aim_camera(scene->stage, views->cameras[VIEW_CHROME],
                      glms_translate_make(to_vec3s(get_box_center(&ball))),
                      make_infinite_perspective(90, 1, scene->z_near), nullptr, error);
}

mat4s get_main_projection(const demo_scene *scene, double aspect) {
    return make_infinite_perspective(MAIN_FOVY, aspect, scene->z_near);
}

vc_status aim_view_cameras(view_set *views, viewer_pose player, double aspect, double seconds,
                           vc_error *error) {
    const demo_scene *scene = views->scene;
    RETURN_IF_ERROR(set_view_surface(views, VIEW_MIRROR,
                                     find_nearest_ahead(scene, ROLE_MIRROR, player), error));
    RETURN_IF_ERROR(set_view_surface(views, VIEW_CHROME,
                                     find_nearest_ahead(scene, ROLE_CHROME, player), error));
    if (views->surface_ids[VIEW_MIRROR] != VC_NONE)
        RETURN_IF_ERROR(aim_mirror(views, player.eye, error));
    if (views->surface_ids[VIEW_CHROME] != VC_NONE) RETURN_IF_ERROR(aim_chrome(views, error));
    RETURN_IF_ERROR(aim_monitor(views, seconds, error));
    return aim_camera(scene->stage, views->cameras[VIEW_MAIN],
                      make_pose_transform(player, scene->up), get_main_projection(scene, aspect),
                      nullptr, error);
}
