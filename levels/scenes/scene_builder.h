// Accumulates the meshes, instances and spawn points of a generated scene.
#ifndef LEVELS_SCENES_SCENE_BUILDER_H
#define LEVELS_SCENES_SCENE_BUILDER_H

#include "common/geometry/vector.h"
#include "levels/scenes/scenes.h"

// Set `arena`, and leave the other fields zero. An allocation failure sets `arena->failed`.
typedef struct scene_builder {
    memory_arena *arena;
    uint64_t rng_state;
    DYNAMIC_ARRAY(float) coordinates; // The triangles of the mesh in progress.
    DYNAMIC_ARRAY(vc_level_entity) entities;
    vc_spawn spawns[SCENE_SPAWN_COUNT];
    uint32_t spawn_count;
} scene_builder;

// These add to the mesh in progress. A quad's corners are counter-clockwise from its front.
void scene_add_quad(scene_builder *builder, const dvec3 corners[4]);
void scene_add_box(scene_builder *builder, vc_box box);
// `face` is 0 to 5, for -x, +x, -y, +y, -z and +z.
void scene_add_box_face(scene_builder *builder, vc_box box, int face);
// Revolves `profile`, which has `point_count` ascending pairs of radius and height, about the y
// axis.
void scene_add_lathe(scene_builder *builder, const float (*profile)[2], uint32_t point_count,
                     uint32_t segment_count);

// Ends the mesh in progress, and returns an entity of it that is not yet in the scene. `color` is
// 0xRRGGBB.
vc_level_entity scene_finish_mesh(scene_builder *builder, uint32_t color, uint32_t flags);
// Adds `entity` as it is, unless it has no triangles.
void scene_add_entity(scene_builder *builder, vc_level_entity entity);
// Adds an instance of `mesh`, scaled, rotated by `yaw` radians about y, and moved to `position`.
void scene_add_instance(scene_builder *builder, vc_level_entity mesh, dvec3 position, double yaw,
                        double scale);
// Adds a spawn point at a standing player's eye above `ground`, facing a random direction.
void scene_add_spawn(scene_builder *builder, dvec3 ground);

double scene_random(scene_builder *builder, float low, float high);
// Returns smooth value noise from 0 to 1, with features about one unit apart.
double sample_value_noise(dvec3 point);
dvec3 rotate_about_y(dvec3 vector, double yaw);

// Frees the builder's arrays, and returns the level, or nullptr after an allocation failure.
const vc_level *scene_finish_level(scene_builder *builder);

#endif
