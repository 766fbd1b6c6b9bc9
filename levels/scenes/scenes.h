// Generated scenes of the kinds that engines draw today: dense meshes, chunks and instances. Units
// are meters, with y up. Each function returns a level that `arena` owns, or nullptr if allocation
// fails. The same size always gives the same level.
#ifndef LEVELS_SCENES_SCENES_H
#define LEVELS_SCENES_SCENES_H

#include "common/base/memory.h"

#include <viscell/level.h>

constexpr uint32_t SCENE_DEFAULT_SIZE = 12;
constexpr uint32_t SCENE_MAX_SIZE = 64;
constexpr uint32_t SCENE_SPAWN_COUNT = 64;

// A height field of `size` by `size` chunks of 2,048 triangles, with instanced trees and rocks.
const vc_level *create_terrain_scene(uint32_t size, memory_arena *arena);
// A voxel world of `size` by `size` columns of chunks, with caves and one quad for each face.
const vc_level *create_voxel_scene(uint32_t size, memory_arena *arena);
// `size` by `size` furnished houses, assembled from abutting instances of a modular kit.
const vc_level *create_town_scene(uint32_t size, memory_arena *arena);

typedef struct scene_generator_entry {
    const char *name;
    const vc_level *(*create)(uint32_t size, memory_arena *arena);
} scene_generator_entry;

static const scene_generator_entry SCENE_TYPES[] = {
    {"terrain", create_terrain_scene}, {"voxel", create_voxel_scene}, {"town", create_town_scene}};

#endif
