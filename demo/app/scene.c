// Assigns a role to each entity, chooses the start pose, and adds lights and cameras to the Stage.
#include "demo/app/scene.h"

#include "common/base/ascii.h"
#include "common/geometry/aabb.h"
#include "tools/common/top_down_map.h"

// In units of scene_stats.unit_length.
constexpr double MIN_FLOOR_WIDTH = 5;
constexpr double LAMP_RANGE = 18;
constexpr double LAMP_LIGHT_OFFSET = 1.5;

constexpr vec3s SUN_COLOR = {{1.5F, 1.28F, 0.92F}};
constexpr vec3s LAMP_COLOR = {{0.72F, 0.65F, 0.52F}};

entity_role get_entity_role(const vc_level_entity *entity) {
    static const struct {
        const char *prefix;
        entity_role role;
    } names[] = {{"lamp", ROLE_LAMP},    {"mirror", ROLE_MIRROR}, {"monitor", ROLE_MONITOR},
                 {"globe", ROLE_CHROME}, {"trophy", ROLE_CHROME}, {"fan", ROLE_FAN},
                 {"ball", ROLE_BALL},    {"pupil", ROLE_WALKER}};
    if (entity->door) return ROLE_DOOR;
    for (size_t i = 0; entity->name && i < countof(names); i++)
        if (ascii_strncasecmp(entity->name, names[i].prefix, strlen(names[i].prefix)) == 0)
            return names[i].role < ROLE_DOOR || entity->movable ? names[i].role : ROLE_NONE;
    return ROLE_NONE;
}

// A level with no spawn points and no rooms is shown whole, from outside.
static viewer_pose choose_start_pose(const demo_scene *scene) {
    uint64_t rng_state = 1;
    if (scene->level->spawn_count || vc_level_find(scene->level, VC_DATA_ROOMS))
        return choose_pose(&scene->stats, scene->level, 0, &rng_state);
    vc_box bounds = get_top_down_bounds(&scene->stats);
    dvec3 forward = make_direction(scene->stats.axes, 1.2 * MATH_PI, -0.5);
    double distance = 0.8 * dvec3_length(get_box_size(&bounds)) + scene->stats.unit_length / 4;
    return (viewer_pose){dvec3_add_scaled(get_box_center(&bounds), forward, -distance), forward};
}

demo_scene create_scene(const vc_level *level, const char *path, vc_jobs jobs) {
    demo_scene scene = {.level = level, .stage = open_stage(level, path, "", jobs)};
    scene.stats = compute_scene_stats(level, scene.stage);
    scene.has_lightmaps = level->art && !level->art->has_base_colors;
    scene.up = compose_vector(scene.stats.axes, 0, 0, 1);
    scene.z_near = 2 * get_near_distance(&scene.stats);
    for (uint32_t id = 0; id < level->entity_count; id++) {
        entity_role role = get_entity_role(&level->entities[id]);
        if (role != ROLE_NONE) PUSH_OR_EXIT(scene.ids_by_role[role], id);
    }
    scene.start_pose = choose_start_pose(&scene);
    return scene;
}

void release_scene(demo_scene *scene) {
    for (int role = 0; role < ROLE_COUNT; role++)
        ARRAY_FREE(&default_allocator, scene->ids_by_role[role]);
    release_scene_stats(&scene->stats);
    vc_stage_destroy(scene->stage);
}

// A light's color is packed as three fixed-point channels.
constexpr int COLOR_BITS = 16;
constexpr int COLOR_SCALE = 4096;

void add_light(vc_stage *stage, vc_light light, mat4s transform, vec3s color) {
    vc_entity_desc desc = {
        .light = &light, .layers = UINT32_MAX, .transform = AS_FLOATS(transform)};
    for (int k = 0; k < 3; k++)
        desc.user |= (uint64_t)(color.raw[k] * COLOR_SCALE) << k * COLOR_BITS;
    CHECK_OR_EXIT(vc_entity_add(stage, &desc, nullptr, &error));
}

vec3s decode_light_color(uint64_t user) {
    vec3s color;
    for (int k = 0; k < 3; k++)
        color.raw[k] = (float)(uint16_t)(user >> k * COLOR_BITS) / COLOR_SCALE;
    return color;
}

void add_scene_lights(demo_scene *scene) {
    if (scene->has_lightmaps) return;
    viewer_pose sun = {.forward = compose_vector(scene->stats.axes, -0.7, 0.25, -0.66)};
    add_light(scene->stage, (vc_light){.type = VC_LIGHT_DIRECTIONAL},
              make_pose_transform(sun, scene->up), SUN_COLOR);
    vc_light point_light = {.type = VC_LIGHT_POINT,
                            .range = (float)(LAMP_RANGE * scene->stats.unit_length)};
    for (uint32_t i = 0; i < scene->ids_by_role[ROLE_LAMP].count; i++) {
        vc_box lamp_bounds = get_world_bounds(scene->stage, scene->ids_by_role[ROLE_LAMP].items[i]);
        dvec3 position = dvec3_add_scaled(get_box_center(&lamp_bounds), scene->up,
                                          -LAMP_LIGHT_OFFSET * scene->stats.unit_length);
        add_light(scene->stage, point_light, glms_translate_make(to_vec3s(position)), LAMP_COLOR);
    }
}

static vc_lens make_lens(mat4s projection) {
    vc_lens lens = {};
    memcpy(lens.projection, &projection, sizeof lens.projection);
    return lens;
}

vc_entity add_camera(vc_stage *stage) {
    vc_lens lens = make_lens(make_infinite_perspective(90, 1, 1));
    vc_entity camera;
    CHECK_OR_EXIT(vc_entity_add(stage, &(vc_entity_desc){.lens = &lens, .layers = UINT32_MAX},
                                &camera, &error));
    return camera;
}

vc_status aim_camera(vc_stage *stage, vc_entity camera, mat4s transform, mat4s projection,
                     const dvec3 *from, vc_error *error) {
    vc_lens lens = make_lens(projection);
    if ((lens.has_from = from)) dvec3_store_floats(lens.from, *from);
    RETURN_IF_ERROR(vc_entity_set_lens(stage, camera, &lens, error));
    return vc_entity_move(stage, camera, AS_FLOATS(transform), error);
}

bool is_floor_or_ceiling(const demo_scene *scene, const vc_box *box) {
    axis_basis axes = scene->stats.axes;
    dvec3 size = get_box_size(box);
    double width = fmin(dvec3_component(size, axes.east), dvec3_component(size, axes.north));
    return width > MIN_FLOOR_WIDTH * scene->stats.unit_length &&
           width > 4 * dvec3_component(size, axes.up);
}

vc_box get_world_bounds(const vc_stage *stage, uint32_t id) {
    vc_entity_info info;
    CHECK_OR_EXIT(vc_entity_describe(stage, vc_stage_entity(stage, id), &info, &error));
    return info.world_bounds;
}
