// The terrain scene: a chunked height field of ridged noise, with trees and rocks.
#include "levels/scenes/scene_builder.h"

constexpr uint32_t CHUNK_QUAD_COUNT = 32; // Along each side.
constexpr double QUAD_SIZE = 2;
constexpr double CHUNK_SIZE = CHUNK_QUAD_COUNT * QUAD_SIZE;
constexpr uint32_t PROPS_PER_CHUNK = 60;

static dvec3 get_surface_point(double x, double z) {
    double height = 0, amplitude = 60, frequency = 1.0 / 170;
    for (int octave = 0; octave < 5; octave++, amplitude *= 0.42, frequency *= 2.1) {
        const double noise = sample_value_noise((dvec3){x * frequency, octave, z * frequency});
        height += amplitude * (1 - fabs(2 * noise - 1));
    }
    return (dvec3){x, height, z};
}

static void add_chunk(scene_builder *builder, uint32_t column, uint32_t row) {
    dvec3 points[CHUNK_QUAD_COUNT + 1][CHUNK_QUAD_COUNT + 1];
    for (uint32_t i = 0; i <= CHUNK_QUAD_COUNT; i++)
        for (uint32_t j = 0; j <= CHUNK_QUAD_COUNT; j++)
            points[i][j] = get_surface_point(column * CHUNK_SIZE + i * QUAD_SIZE,
                                             row * CHUNK_SIZE + j * QUAD_SIZE);
    for (uint32_t i = 0; i < CHUNK_QUAD_COUNT; i++)
        for (uint32_t j = 0; j < CHUNK_QUAD_COUNT; j++)
            scene_add_quad(builder, (dvec3[]){points[i][j], points[i][j + 1], points[i + 1][j + 1],
                                              points[i + 1][j]});
    scene_add_entity(builder, scene_finish_mesh(builder, 0x7D9455, VC_ENTITY_OCCLUDER));
}

static dvec3 get_random_surface_point(scene_builder *builder, uint32_t size) {
    const double x = size * CHUNK_SIZE * scene_random(builder, 0, 1);
    return get_surface_point(x, size * CHUNK_SIZE * scene_random(builder, 0, 1));
}

const vc_level *create_terrain_scene(uint32_t size, memory_arena *arena) {
    static const float TREE_PROFILE[][2] = {{0.2F, -0.5F}, {0.2F, 1.5F}, {1.8F, 1.5F},
                                            {0.7F, 4},     {1.2F, 4},    {0, 7}};
    static const float ROCK_PROFILE[][2] = {
        {0, -0.8F}, {1.1F, -0.4F}, {1.2F, 0.3F}, {0.7F, 1}, {0, 1.2F}};
    scene_builder builder = {.arena = arena};
    for (uint32_t i = 0; i < size * size; i++) add_chunk(&builder, i % size, i / size);
    scene_add_lathe(&builder, TREE_PROFILE, countof(TREE_PROFILE), 10);
    const vc_level_entity tree =
        scene_finish_mesh(&builder, 0x2F6A38, 0); // Foliage does not occlude.
    scene_add_lathe(&builder, ROCK_PROFILE, countof(ROCK_PROFILE), 9);
    const vc_level_entity rock = scene_finish_mesh(&builder, 0x8A8782, VC_ENTITY_OCCLUDER);
    for (uint32_t i = 0; i < size * size * PROPS_PER_CHUNK; i++) {
        const dvec3 position = get_random_surface_point(&builder, size);
        const double yaw = MATH_PI * scene_random(&builder, 0, 2);
        scene_add_instance(&builder, i % 4 ? tree : rock, position, yaw,
                           scene_random(&builder, 0.6F, 1.5F));
    }
    while (builder.spawn_count < SCENE_SPAWN_COUNT)
        scene_add_spawn(&builder, get_random_surface_point(&builder, size));
    return scene_finish_level(&builder);
}
