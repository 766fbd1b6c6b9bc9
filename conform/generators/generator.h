// The state of a scene generator. Generators work in layout space: a box some tens of units across,
// with y up. A random transform rotates, mirrors, scales and translates that into world space.
#ifndef CONFORM_GENERATORS_GENERATOR_H
#define CONFORM_GENERATORS_GENERATOR_H

#include "common/base/random.h"
#include "conform/reference/reference.h"

#include <setjmp.h>

typedef struct scene_generator {
    conform_scene *scene;
    const plugin_profile *profile;
    uint64_t random_state;
    jmp_buf *out_of_memory; // The scene owns all memory, so longjmp leaks nothing.

    vec3 axes[3], origin; // The layout-to-world transform.
    double unit_length;   // The length of each of `axes`.
    bool is_axis_aligned, is_mirrored;
    vc_box bounds; // In world space.

    // These are set before the script is generated.
    uint32_t initial_entity_count; // The scene's first steps add them.
    reference_state reference;     // Has those entities and the level data.
} scene_generator;

// C does not specify the evaluation order of arguments and initializers. A seed gives the same
// scene under every compiler only if no expression has two unsequenced random draws.
static inline double random_between(scene_generator *generator, double low, double high) {
    return low + (high - low) * rng_between(&generator->random_state, 0, 1);
}
static inline uint32_t random_below(scene_generator *generator, uint32_t limit) {
    return rng_below(&generator->random_state, limit);
}
static inline bool random_one_in(scene_generator *generator, uint32_t n) {
    return random_below(generator, n) == 0;
}
// Returns a number from a log-uniform distribution.
static inline double random_log_between(scene_generator *generator, double low, double high) {
    return exp(random_between(generator, log(low), log(high)));
}

// Abandons the scene unless `allocated` is true.
static inline void require_allocation(const scene_generator *generator, bool allocated) {
    if (!allocated) longjmp(*generator->out_of_memory, 1);
}

static inline void push_step(scene_generator *generator, scene_step step) {
    require_allocation(generator, ARRAY_PUSH(nullptr, generator->scene->steps, step));
}

// generator.c
void *vci_generator_allocate(scene_generator *generator, size_t count, size_t size);
const char *vci_generate_name(scene_generator *generator, const char *prefix, uint32_t number);
const char *vci_generate_door(scene_generator *generator);
vec3 vci_random_direction(scene_generator *generator);
vec3 vci_random_point_in_box(scene_generator *generator, const vc_box *box);
// Chooses the transform for a layout of `size`. Unless `allows_rotation`, it keeps boxes
// axis-aligned.
void vci_generate_layout_transform(scene_generator *generator, vec3 size, bool allows_rotation);
// Sets `generator->bounds`, and the scene's margin for those coordinates.
void vci_generator_set_bounds(scene_generator *generator, const vc_box *bounds);
// These transform from layout space to world space.
vec3 vci_transform_layout_point(const scene_generator *generator, vec3 point);
const float *vci_transform_layout_points(scene_generator *generator, const vec3 *points,
                                         uint32_t count);
const float *vci_transform_layout_corners(scene_generator *generator, const vc_box *box);
vc_box vci_transform_layout_box(const scene_generator *generator, const vc_box *box);
// Writes the corners of `face`, counter-clockwise from outside. Faces are numbered -x, +x, -y, +y,
// -z, +z.
void vci_get_layout_box_face(const vc_box *box, uint32_t face, vec3 corners[4]);
// Returns a random doorway or window in `face` of `box`, which is in layout space. The polygon is
// in world space, has either winding, and is added to the scene's apertures.
scene_aperture vci_generate_opening(scene_generator *generator, const vc_box *box, uint32_t face);
void vci_generator_add_aperture(scene_generator *generator, const float *points, uint32_t count);

// script.c
void vci_generator_add_entity(scene_generator *generator, scene_step step);
// Adds an entity with exactly the bounds of `points`, such as a door panel.
void vci_generator_add_flat_entity(scene_generator *generator, const float *points, uint32_t count);
// The first `opaque_count` triangles are opaque.
void vci_generator_add_mesh_entity(scene_generator *generator, const float *triangles,
                                   uint32_t count, uint32_t opaque_count, uint32_t flags);
// Adds `count` entities of all sizes in and around `box`, which is in world space.
void vci_scatter_entities(scene_generator *generator, const vc_box *box, uint32_t count);
// Generates rounds of queries, with edits between them.
void vci_generate_edit_script(scene_generator *generator);

// Generates changes to the level data, with queries after each.
void vci_generate_data_update_script(scene_generator *generator);

// sight_lines.c
void vci_generate_sight_line_script(scene_generator *generator);

// poses.c
typedef struct observer_pose {
    vec3 eye, right, up, forward;
    double z_near;
    bool is_on_long_line;
} observer_pose;

// Uses the layers and doors of the view that the generator's reference is set to.
observer_pose vci_generate_pose(scene_generator *generator);
// Returns the distance at which `ray` leaves the scene's bounds and a border around them.
double vci_get_exit_distance(const scene_generator *generator, const sight_ray *ray);
// Rotates a unit vector by a random angle, from about 1 to about 45 degrees.
vec3 vci_perturb_direction(scene_generator *generator, vec3 direction);

// views.c
scene_view *vci_generate_view(scene_generator *generator);

// Each generates the level data and the initial entities of one scene type.
void vci_generate_open_scene(scene_generator *generator);
void vci_generate_room_scene(scene_generator *generator);
void vci_generate_group_scene(scene_generator *generator);
void vci_generate_region_scene(scene_generator *generator);
void vci_generate_bsp_scene(scene_generator *generator);
void vci_generate_occluder_scene(scene_generator *generator);
void vci_generate_level_scene(scene_generator *generator);

#endif
