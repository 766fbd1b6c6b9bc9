// The voxel scene: hills with caves, meshed in cubic chunks with one quad for each exposed face.
#include "common/base/random.h"
#include "levels/scenes/scene_builder.h"

constexpr int CHUNK_SIZE = 16;
constexpr int WORLD_HEIGHT = 4 * CHUNK_SIZE;
constexpr uint32_t CREATURES_PER_COLUMN = 20;
// Two noise fields that are both this near to 0.5 form a tunnel.
constexpr double TUNNEL_HALF_WIDTH = 0.07;

typedef struct voxel_grid {
    int width;      // In voxels, along x and z.
    bool *is_solid; // Indexed by x, then z, then y.
} voxel_grid;

static size_t get_voxel_index(const voxel_grid *grid, int x, int y, int z) {
    return ((size_t)x * (size_t)grid->width + (size_t)z) * WORLD_HEIGHT + (size_t)y;
}

// Below the grid and beside it counts as solid, so that its sides get no faces.
static bool is_solid(const voxel_grid *grid, int x, int y, int z) {
    if (y >= WORLD_HEIGHT) return false;
    return y < 0 || x < 0 || z < 0 || x >= grid->width || z >= grid->width ||
           grid->is_solid[get_voxel_index(grid, x, y, z)];
}

static void fill_column(voxel_grid *grid, int x, int z) {
    const double height = 24 + 28 * sample_value_noise((dvec3){x / 45.0, 0, z / 45.0}) +
                          8 * sample_value_noise((dvec3){x / 13.0, 1, z / 13.0});
    for (int y = 0; y < height; y++) {
        const dvec3 point = {x / 22.0, y / 14.0, z / 22.0};
        grid->is_solid[get_voxel_index(grid, x, y, z)] =
            y == 0 || fabs(sample_value_noise(point) - 0.5) > TUNNEL_HALF_WIDTH ||
            fabs(sample_value_noise(dvec3_add(point, (dvec3){0.4, 50.3, 0.7})) - 0.5) >
                TUNNEL_HALF_WIDTH;
    }
}

static void add_exposed_faces(scene_builder *builder, const voxel_grid *grid, int x, int y, int z) {
    const vc_box box = {{(float)x, (float)y, (float)z},
                        {(float)(x + 1), (float)(y + 1), (float)(z + 1)}};
    for (int face = 0; face < 6; face++) {
        int neighbor[3] = {x, y, z};
        neighbor[face / 2] += face % 2 ? 1 : -1;
        if (!is_solid(grid, neighbor[0], neighbor[1], neighbor[2]))
            scene_add_box_face(builder, box, face);
    }
}

static void add_chunk(scene_builder *builder, const voxel_grid *grid, int min_x, int min_y,
                      int min_z) {
    for (int x = min_x; x < min_x + CHUNK_SIZE; x++)
        for (int z = min_z; z < min_z + CHUNK_SIZE; z++)
            for (int y = min_y; y < min_y + CHUNK_SIZE; y++)
                if (is_solid(grid, x, y, z)) add_exposed_faces(builder, grid, x, y, z);
    const uint32_t color = min_y < 2 * CHUNK_SIZE ? 0x85817A : 0x6F9A4C;
    scene_add_entity(builder, scene_finish_mesh(builder, color, VC_ENTITY_OCCLUDER));
}

// Returns a random point on a floor, outdoors or in a cave, with two empty voxels above it.
static dvec3 find_random_floor(scene_builder *builder, const voxel_grid *grid) {
    while (true) {
        const int x = (int)rng_below(&builder->rng_state, (uint32_t)grid->width);
        const int z = (int)rng_below(&builder->rng_state, (uint32_t)grid->width);
        const int y = (int)rng_below(&builder->rng_state, WORLD_HEIGHT);
        if (is_solid(grid, x, y - 1, z) && !is_solid(grid, x, y, z) && !is_solid(grid, x, y + 1, z))
            return (dvec3){x + 0.5, y, z + 0.5};
    }
}

const vc_level *create_voxel_scene(uint32_t size, memory_arena *arena) {
    voxel_grid grid = {.width = (int)size * CHUNK_SIZE};
    grid.is_solid =
        vci_allocate(&arena->allocator, get_voxel_index(&grid, grid.width, 0, 0), sizeof(bool));
    if (grid.is_solid == nullptr) return nullptr;
    for (int i = 0; i < grid.width * grid.width; i++)
        fill_column(&grid, i / grid.width, i % grid.width);

    scene_builder builder = {.arena = arena};
    for (int x = 0; x < grid.width; x += CHUNK_SIZE)
        for (int z = 0; z < grid.width; z += CHUNK_SIZE)
            for (int y = 0; y < WORLD_HEIGHT; y += CHUNK_SIZE) add_chunk(&builder, &grid, x, y, z);
    scene_add_box(&builder, (vc_box){{-0.3F, 0, -0.2F}, {0.3F, 0.8F, 0.2F}});
    scene_add_box(&builder, (vc_box){{-0.2F, 0.8F, -0.2F}, {0.2F, 1.2F, 0.2F}});
    vc_level_entity creature = scene_finish_mesh(&builder, 0xD8A070, 0);
    creature.movable = true;
    for (uint32_t i = 0; i < size * size * CREATURES_PER_COLUMN; i++) {
        const dvec3 position = find_random_floor(&builder, &grid);
        scene_add_instance(&builder, creature, position, MATH_PI * scene_random(&builder, 0, 2), 1);
    }
    while (builder.spawn_count < SCENE_SPAWN_COUNT)
        scene_add_spawn(&builder, find_random_floor(&builder, &grid));
    vci_free(&arena->allocator, grid.is_solid);
    return scene_finish_level(&builder);
}
