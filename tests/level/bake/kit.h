// Seeded modular buildings: instances of a few meshes, which abut, overlap and intersect.
#ifndef TESTS_LEVEL_BAKE_KIT_H
#define TESTS_LEVEL_BAKE_KIT_H

#include <viscell/level.h>

constexpr uint32_t KIT_MAX_ENTITIES = 256;
constexpr uint32_t KIT_MAX_MESHES = 16;
constexpr uint32_t KIT_MAX_MESH_TRIANGLES = 48;

typedef struct kit_mesh {
    float triangles[KIT_MAX_MESH_TRIANGLES * 9];
    uint32_t triangle_count;
} kit_mesh;

// `level` points into the struct, so do not copy it.
typedef struct kit_building {
    vc_level level;
    vc_level_entity entities[KIT_MAX_ENTITIES];
    float transforms[KIT_MAX_ENTITIES][16];
    kit_mesh meshes[KIT_MAX_MESHES];
    uint32_t first_prop_id; // The entities from this id on are small quads that occlude nothing.
    double size[3];         // In its own space, the building reaches from the origin to this point.
    double rotation[3][3], translation[3]; // From that space to the world; rows first.
    double max_coordinate;                 // In the world.
    uint64_t random;
} kit_building;

// `seed % 3` chooses no rotation, a yaw or any rotation, and `seed / 3 % 3` the distance from the
// origin: 0, 300 or 9,000. Free the result with free().
kit_building *create_kit_building(uint32_t seed);

void transform_kit_point(const kit_building *kit, const double local[3], double world[3]);

#endif
