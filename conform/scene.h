// A scene is level data and a script of edits and queries. It is plain data, and it stays valid
// when any step is dropped, so that it can be shrunk.
#ifndef CONFORM_SCENE_H
#define CONFORM_SCENE_H

#include "common/base/memory.h"
#include "common/base/name_table.h"
#include "conform/geometry.h"

#include <viscell/viscell.h>

// The level data that a scene has.
typedef enum scene_type {
    SCENE_OPEN, // No level data, and nothing that blocks sight.
    SCENE_ROOMS,
    SCENE_GROUPS,
    SCENE_REGIONS,
    SCENE_BSP,
    SCENE_OCCLUDERS,
    SCENE_LEVEL, // The user's level, from vc_conform_desc.level.
} scene_type;

// What happens in a scene after its first entities were added.
typedef enum script_type {
    SCRIPT_EDITS,        // Entity edits, and a few queries with every check.
    SCRIPT_SIGHT_LINES,  // Many queries, with probe entities on their longest lines of sight.
    SCRIPT_DATA_UPDATES, // Changes to the level data, and a comparison with a new scheme.
} script_type;

// An entity that the line of sight through `point` is expected to reach.
typedef struct sight_target {
    uint32_t entity; // As scene_step.entity.
    vec3 point;
} sight_target;

// Which vc_observer_ function creates the observer.
typedef enum view_type {
    VIEW_LOOK,
    VIEW_MATRICES,
    VIEW_POINT_LIGHT,
    VIEW_SPOT_LIGHT,
    VIEW_SPHERE,
    VIEW_BOX,
} view_type;

// The arguments from which an observer is created, and the door states of its query.
typedef struct scene_view {
    view_type type;
    vc_look look;                              // For VIEW_LOOK.
    float matrix[16], projection[16], from[3]; // For VIEW_MATRICES, with the next two.
    vc_depth depth;
    bool has_from;
    float position[3], direction[3], angle, range; // For lights and VIEW_SPHERE.
    vc_box box;                                    // For VIEW_BOX.
    uint32_t layers;
    uint64_t closed_doors;       // Door n of the scene is closed if bit n % 64 is set.
    uint64_t seed;               // Seeds the reference's lines of sight.
    const sight_target *targets; // Only in SCRIPT_SIGHT_LINES.
    uint32_t target_count;
} scene_view;

typedef enum step_type {
    STEP_ADD,
    STEP_MOVE,
    STEP_RESIZE,
    STEP_SET_FLAGS,
    STEP_CLEAR_FLAGS,
    STEP_REMOVE,
    STEP_SET_DATA, // See vci_scene_edit_data and vci_update_level_data.
    STEP_QUERY,    // Commits any edits first.
} step_type;

// One step of a script. Its `type` determines which other fields apply.
typedef struct scene_step {
    step_type type;
    uint32_t entity; // An index that, unlike a Stage's ids, is never reused.
    uint32_t flags, layers;
    uint64_t seed;
    vc_model *model;
    const scene_view *view;
    vc_box bounds;
    bool has_transform;
    float transform[16];
} scene_step;

// A convex polygon that lines of sight may pass through, such as a portal or a slit. Observers are
// placed in apertures, and rays are aimed at them.
typedef struct scene_aperture {
    const float *points;
    uint32_t count;
} scene_aperture;

// A profile has a fixed size, because a child process returns it in shared memory.
constexpr int MAX_DATA_TYPE_COUNT = 16;
constexpr int DATA_TYPE_NAME_SIZE = 128;

// A copy of the fields of a vc_plugin that select scenes. The parent process never loads the
// plugin.
typedef struct plugin_profile {
    char name[64];
    uint32_t flags, data_type_count;
    bool supports_data_updates;
    char data_types[MAX_DATA_TYPE_COUNT][DATA_TYPE_NAME_SIZE];
} plugin_profile;

typedef struct occluder_bvh occluder_bvh;

// The user's level.
typedef struct test_level {
    vc_stage *stage;         // Has its entities and data, third-party types included.
    occluder_bvh *occluders; // Built while its first scene is generated.
} test_level;

// The parameters that determine a scene.
typedef struct scene_desc {
    scene_type type;
    script_type script;
    uint32_t number; // The index among the scenes with the same type and script.
    uint64_t seed;
    test_level *level; // For SCENE_LEVEL.
} scene_desc;

typedef struct conform_scene {
    scene_type type;
    script_type script;
    uint32_t number; // As in scene_desc.
    vc_axis up;
    // The rounding margin, in world units. The reference ignores lines of sight that pass nearer
    // than this to an edge.
    double margin;

    // A data type is present if its first count is not 0.
    vc_rooms rooms;
    vc_groups groups;
    vc_regions regions;
    vc_bsp bsp;
    vc_bsp_portals bsp_portals;
    vc_occluders occluders;
    test_level *level; // In a generated scene, nullptr.

    name_table doors;
    DYNAMIC_ARRAY(scene_aperture) apertures;
    DYNAMIC_ARRAY(scene_step) steps;
    uint32_t entity_count;
    DYNAMIC_ARRAY(vc_model *) models;
    memory_arena arena;
} conform_scene;

static inline bool is_third_party_data_type(const char *data_type) {
    return strncmp(data_type, "viscell.", strlen("viscell.")) != 0;
}

// profile.c
// Returns whether the plugin reads any level data, or occluders' triangles.
bool vci_profile_reads_data(const plugin_profile *profile);
bool vci_profile_reads_data_type(const plugin_profile *profile, const char *data_type);
// Returns whether scenes of `type` have data that the plugin reads. `level` may be nullptr.
bool vci_profile_suits_scene(const plugin_profile *profile, scene_type type, const vc_stage *level);

// The same arguments give the same scene. Returns nullptr if memory runs out.
conform_scene *vci_scene_create(const plugin_profile *profile, const scene_desc *desc);
void vci_scene_destroy(conform_scene *scene);

// Returns whether the level data may refer to entities by id. If so, a hidden placeholder takes the
// id of each entity that shrinking removes.
static inline bool scene_requires_stable_ids(const conform_scene *scene) {
    return scene->level || scene->bsp.leaf_entity_count;
}
// data_edits.c. Writes to `edited` a random variant of the rooms, groups and regions of `base`.
// `arena` records an allocation failure.
void vci_scene_edit_data(const conform_scene *base, uint64_t seed, memory_arena *arena,
                         conform_scene *edited);
// Returns the scene's data for vc_stage_set_data, or nullptr if it has none of `data_type`.
const void *vci_scene_get_data(const conform_scene *scene, const char *data_type);
bool vci_scene_is_door_closed(const conform_scene *scene, const scene_view *view, const char *door);
vc_status vci_scene_make_observer(const scene_view *view, vc_observer *observer, vc_error *error);

#endif
