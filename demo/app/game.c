// Animates door panels, fans, balls and walkers as functions of the tick count.
#include "demo/app/game.h"

#include "common/base/invariant.h"
#include "common/geometry/aabb.h"

constexpr int DOOR_OPEN_TICKS = 6;

constexpr double DOOR_OPEN_ANGLE = 0.48 * MATH_PI;
constexpr double FAN_TURNS_PER_SECOND = 0.7;
constexpr double WALKER_RADIANS_PER_SECOND = 0.6;

game_state create_game(const demo_scene *scene) {
    game_state game = {.scene = scene};
    for (uint32_t i = 0; i < vc_door_count(scene->stage); i++)
        PUSH_OR_EXIT(game.doors,
                     (door_state){.name = format_string("%s", vc_door_name(scene->stage, i)),
                                  .box = aabb_make_empty()});
    for (entity_role role = ROLE_DOOR; role < ROLE_COUNT; role++)
        for (uint32_t i = 0; i < scene->ids_by_role[role].count; i++) {
            animated_entity actor = {
                .entity = vc_stage_entity(scene->stage, scene->ids_by_role[role].items[i]),
                .role = role};
            vc_entity_info info;
            CHECK_OR_EXIT(vc_entity_describe(scene->stage, actor.entity, &info, &error));
            actor.rest_transform = load_matrix(info.transform);
            actor.box = info.world_bounds;
            if (role == ROLE_DOOR) {
                CHECK_OR_EXIT(vc_door_find(scene->stage,
                                           scene->level->entities[actor.entity.id].door,
                                           &actor.door, &error));
                aabb_expand(&game.doors.items[actor.door].box, &actor.box);
            }
            PUSH_OR_EXIT(game.actors, actor);
        }
    for (uint32_t i = 0; i < game.doors.count; i++)
        set_door_immediately(&game, i, !aabb_is_valid(&game.doors.items[i].box));
    return game;
}

void release_game(game_state *game) {
    for (uint32_t i = 0; i < game->doors.count; i++) free(game->doors.items[i].name);
    ARRAY_FREE(&default_allocator, game->doors);
    ARRAY_FREE(&default_allocator, game->actors);
}

void set_door_immediately(game_state *game, uint32_t door_index, bool open) {
    door_state *door = &game->doors.items[door_index];
    door->should_be_open = open;
    door->open_ticks = open ? DOOR_OPEN_TICKS : 0;
}

bool is_door_open(const door_state *door) { return door->open_ticks > 0; }

door_state *find_nearest_door(game_state *game, dvec3 point) {
    door_state *nearest = nullptr;
    for (uint32_t i = 0; i < game->doors.count; i++) {
        door_state *door = &game->doors.items[i];
        if (aabb_is_valid(&door->box) &&
            (!nearest ||
             point_aabb_distance(point, &door->box) < point_aabb_distance(point, &nearest->box)))
            nearest = door;
    }
    return nearest;
}

void tick_game(game_state *game) {
    game->tick_count++;
    for (uint32_t i = 0; i < game->doors.count; i++) {
        door_state *door = &game->doors.items[i];
        door->was_open = door->open_ticks > 0;
        door->open_ticks +=
            door->should_be_open ? door->open_ticks < DOOR_OPEN_TICKS : -(door->open_ticks > 0);
        ASSERT_INVARIANT(door->open_ticks >= 0 && door->open_ticks <= DOOR_OPEN_TICKS);
    }
}

static mat4s make_rotation_about(const demo_scene *scene, dvec3 pivot, double angle) {
    mat4s rotation = glms_mat4_identity();
    glm_rotate_atm(rotation.raw, to_vec3s(pivot).raw, (float)angle, to_vec3s(scene->up).raw);
    return rotation;
}

// Returns the horizontal axis along which the box is longer.
static dvec3 get_longer_horizontal_axis(const demo_scene *scene, const vc_box *box) {
    axis_basis axes = scene->stats.axes;
    bool is_east = aabb_half_extent(box, axes.east) > aabb_half_extent(box, axes.north);
    return compose_vector(axes, is_east, !is_east, 0);
}

// A Quake 3 map's doors slide up into the wall. Any other door rotates about a vertical edge.
static mat4s get_door_motion(const demo_scene *scene, const door_state *door) {
    double open_fraction = glm_smooth((float)door->open_ticks / DOOR_OPEN_TICKS);
    dvec3 size = get_box_size(&door->box),
          width_axis = get_longer_horizontal_axis(scene, &door->box);
    if (scene->has_lightmaps)
        return glms_translate_make(
            to_vec3s(dvec3_scale(scene->up, 0.95 * open_fraction * dvec3_dot(size, scene->up))));
    dvec3 hinge =
        dvec3_add_scaled(get_box_center(&door->box), width_axis, -dvec3_dot(size, width_axis) / 2);
    return make_rotation_about(scene, hinge, open_fraction * DOOR_OPEN_ANGLE);
}

static mat4s get_actor_motion(const game_state *game, const animated_entity *actor) {
    const demo_scene *scene = game->scene;
    if (actor->role == ROLE_DOOR) return get_door_motion(scene, &game->doors.items[actor->door]);
    double seconds = (double)game->tick_count * TICK_SECONDS + actor->entity.id;
    double height = dvec3_dot(get_box_size(&actor->box), scene->up);
    dvec3 center = get_box_center(&actor->box);
    if (actor->role == ROLE_FAN)
        return make_rotation_about(scene, center,
                                   2 * MATH_PI * fmod(seconds * FAN_TURNS_PER_SECOND, 1));
    if (actor->role == ROLE_BALL)
        return glms_translate_make(
            to_vec3s(dvec3_scale(scene->up, 4 * height * fabs(sin(2.5 * seconds)))));
    dvec3 walk_direction = dvec3_cross(scene->up, get_longer_horizontal_axis(scene, &actor->box));
    return glms_translate_make(
        to_vec3s(dvec3_scale(walk_direction, height * sin(WALKER_RADIANS_PER_SECOND * seconds))));
}

void apply_game_state(const game_state *game, vc_stage *stage) {
    for (uint32_t i = 0; i < game->doors.count; i++)
        CHECK_OR_EXIT(vc_door_set(stage, i, is_door_open(&game->doors.items[i]), &error));
    for (uint32_t i = 0; i < game->actors.count; i++) {
        const animated_entity *actor = &game->actors.items[i];
        mat4s transform = glms_mat4_mul(get_actor_motion(game, actor), actor->rest_transform);
        CHECK_OR_EXIT(vc_entity_move(stage, actor->entity, AS_FLOATS(transform), &error));
    }
}

void send_game_state(const game_state *game, vc_remote *remote) {
    for (uint32_t i = 0; i < game->doors.count; i++) {
        const door_state *door = &game->doors.items[i];
        CHECK_OR_EXIT(vc_remote_set_door(remote, door->name, is_door_open(door), &error));
    }
    for (uint32_t i = 0; i < game->actors.count; i++) {
        const animated_entity *actor = &game->actors.items[i];
        const door_state *door =
            actor->role == ROLE_DOOR ? &game->doors.items[actor->door] : nullptr;
        if (door && !door->open_ticks && !door->was_open) continue;
        mat4s transform = glms_mat4_mul(get_actor_motion(game, actor), actor->rest_transform);
        CHECK_OR_EXIT(vc_remote_move(remote, actor->entity, AS_FLOATS(transform), &error));
    }
}
