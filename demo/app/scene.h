// A level and its Stage, with the lights and cameras that the demo adds.
#ifndef DEMO_APP_SCENE_H
#define DEMO_APP_SCENE_H

#include "demo/app/matrices.h"
#include "tools/common/level_loading.h"

// How the demo draws or animates an entity. Most roles follow from the prefix of its name.
typedef enum entity_role {
    ROLE_NONE,
    ROLE_LAMP,
    ROLE_MIRROR,
    ROLE_MONITOR,
    ROLE_CHROME, // a ball that reflects a cube map
    ROLE_DOOR,   // this role and the following ones move
    ROLE_FAN,
    ROLE_BALL,
    ROLE_WALKER, // a figure that walks back and forth
    ROLE_COUNT
} entity_role;

entity_role get_entity_role(const vc_level_entity *entity);

typedef struct demo_scene {
    const vc_level *level;
    vc_stage *stage;
    scene_stats stats;  // before any entity moved
    bool has_lightmaps; // it is a Quake 3 map, whose art contains its lighting
    dvec3 up;
    double z_near; // the near plane distance of every camera
    uint32_array ids_by_role[ROLE_COUNT];
    viewer_pose start_pose; // of the player, and of the monitor's camera
} demo_scene;

// The scene's Stage has no chain yet. `path` is used in error messages.
demo_scene create_scene(const vc_level *level, const char *path, vc_jobs jobs);
void release_scene(demo_scene *scene);

// Adds the sun, and a point light under each lamp, unless the level has lightmaps.
void add_scene_lights(demo_scene *scene);

// A light's color is stored in its entity's user value.
void add_light(vc_stage *stage, vc_light light, mat4s transform, vec3s color);
vec3s decode_light_color(uint64_t user);

vc_entity add_camera(vc_stage *stage);
// Sets the camera's transform and lens. `from` is the lens's `from` point, or NULL.
vc_status aim_camera(vc_stage *stage, vc_entity camera, mat4s transform, mat4s projection,
                     const dvec3 *from, vc_error *error);

// Returns true if the box is wide, and much wider than it is high.
bool is_floor_or_ceiling(const demo_scene *scene, const vc_box *box);

// Returns the entity's current world bounds.
vc_box get_world_bounds(const vc_stage *stage, uint32_t id);

#endif
