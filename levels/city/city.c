#include "levels/city/city.h"

#include "common/base/random.h"
#include "common/geometry/vector.h"

#include <stdcountof.h>
#include <string.h>

constexpr int SPAWN_COUNT = 256;

/* A block is two lots each way. */
constexpr float LOT_SIZE = 24;
constexpr float STREET_WIDTH = 14;
constexpr float BLOCK_PITCH = 2 * LOT_SIZE + STREET_WIDTH;
constexpr float EYE_HEIGHT = 1.7F;

typedef struct city_builder {
    vc_level_entity *entities;
    float (*transforms)[16];
    const float *cube;
    uint32_t blocks_per_row;
    uint64_t seed;
} city_builder;

/* From 0 to 1 in y, and about 0 in x and z. */
static const vc_box cube_bounds = {{-0.5F, 0, -0.5F}, {0.5F, 1, 0.5F}};

static void make_cube(float *out) {
    static const int corners[2][6][2] = {{{0, 0}, {1, 1}, {1, 0}, {0, 0}, {0, 1}, {1, 1}},
                                         {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}}};
    for (int face = 0; face < 6; face++)
        for (int i = 0; i < 6; i++, out += 3) {
            const int *corner = corners[face % 2][i];
            int axis = face / 2;
            out[axis] = cube_bounds.min[axis] + (float)(face % 2);
            for (int k = 1; k < 3; k++)
                out[(axis + k) % 3] = cube_bounds.min[(axis + k) % 3] + (float)corner[k - 1];
        }
}

static float random_float(city_builder *builder, float low, float high) {
    return rng_between(&builder->seed, low, high);
}

static void set_box_occluder(city_builder *builder, uint32_t id, const float base_position[3],
                             const float size[3], float yaw, float grey) {
    float c = cosf(yaw), s = sinf(yaw);
    const float matrix[16] = {c * size[0],
                              0,
                              -s * size[0],
                              0,
                              0,
                              size[1],
                              0,
                              0,
                              s * size[2],
                              0,
                              c * size[2],
                              0,
                              base_position[0],
                              base_position[1],
                              base_position[2],
                              1};
    memcpy(builder->transforms[id], matrix, sizeof matrix);
    builder->entities[id] = (vc_level_entity){.bounds = cube_bounds,
                                              .transform = builder->transforms[id],
                                              .triangles = builder->cube,
                                              .triangle_count = 12,
                                              .flags = VC_ENTITY_OCCLUDER,
                                              .color = {grey, grey, 0.9F * grey, 1}};
}

/* Half fill their lots and so touch their neighbours; the others leave alleys, and are turned. */
static void add_building(city_builder *builder, uint32_t id) {
    uint32_t column = id / 4 % builder->blocks_per_row, row = id / 4 / builder->blocks_per_row;
    float base_position[3] = {BLOCK_PITCH * (float)column + LOT_SIZE * (id & 1 ? 1.5F : 0.5F), 0,
                              BLOCK_PITCH * (float)row + LOT_SIZE * (id & 2 ? 1.5F : 0.5F)};
    float height_factor = random_float(builder, 0, 1),
          size[3] = {LOT_SIZE, 8 + 72 * height_factor * height_factor * height_factor, LOT_SIZE},
          yaw = 0;
    if (rng_below(&builder->seed, 2)) {
        size[0] *= random_float(builder, 0.6F, 0.85F);
        size[2] *= random_float(builder, 0.6F, 0.85F);
        yaw = random_float(builder, -0.15F, 0.15F);
    }
    set_box_occluder(builder, id, base_position, size, yaw, random_float(builder, 0.5F, 0.85F));
}

static const struct {
    float half_width, height; /* of its box */
    float distance_range[2],
        height_range[2]; /* from the edge of its lot, and from the ground; or on the roof */
    float color[4];
} props[] = {
    {1.1F, 1.5F, {3, 6}, {0, 0}, {0.8F, 0.2F, 0.2F, 1}},    /* a car */
    {0.3F, 1.8F, {0.4F, 2}, {0, 0}, {0.2F, 0.4F, 0.8F, 1}}, /* a person */
    {0.15F, 6, {2, 2.2F}, {0, 0}, {0.2F, 0.2F, 0.2F, 1}},   /* a lamp */
    {0.6F, 1, {0.6F, 0.7F}, {3, 7}, {0.9F, 0.8F, 0.2F, 1}}, /* a sign */
    {1.2F, 2.5F, {0, 0}, {0, 0}, {0.45F, 0.55F, 0.5F, 1}},  /* a tank on the roof */
};

static void add_prop(city_builder *builder, uint32_t id, uint32_t building) {
    const float *transform = builder->transforms[building];
    uint32_t kind = rng_below(&builder->seed, countof(props));
    float base_position[3] = {
        transform[12],
        random_float(builder, props[kind].height_range[0], props[kind].height_range[1]),
        transform[14]};
    if (props[kind].distance_range[1] > 0) { /* along one of the two streets that its lot is on */
        size_t axis = 2 * (size_t)rng_below(&builder->seed, 2);
        float outward = building & (axis ? 2 : 1) ? 1 : -1;
        base_position[axis] +=
            outward * (LOT_SIZE / 2 + random_float(builder, props[kind].distance_range[0],
                                                   props[kind].distance_range[1]));
        base_position[2 - axis] += random_float(builder, -LOT_SIZE / 2, LOT_SIZE / 2);
    } else {
        base_position[0] += random_float(builder, -LOT_SIZE / 5, LOT_SIZE / 5);
        base_position[1] = transform[5];
        base_position[2] += random_float(builder, -LOT_SIZE / 5, LOT_SIZE / 5);
    }
    float half_width = props[kind].half_width;
    vc_level_entity *prop = &builder->entities[id];
    prop->bounds =
        (vc_box){{base_position[0] - half_width, base_position[1], base_position[2] - half_width},
                 {base_position[0] + half_width, base_position[1] + props[kind].height,
                  base_position[2] + half_width}};
    memcpy(prop->color, props[kind].color, sizeof prop->color);
}

static vc_spawn make_spawn(city_builder *builder, uint32_t rows) {
    float blocks[3] = {(float)builder->blocks_per_row, 0, (float)rows};
    size_t axis = 2 * (size_t)rng_below(&builder->seed, 2);
    vc_spawn spawn = {.eye[1] = EYE_HEIGHT};
    spawn.eye[axis] = BLOCK_PITCH * floorf(random_float(builder, 0, blocks[axis])) -
                      random_float(builder, 1, STREET_WIDTH - 1);
    spawn.eye[2 - axis] = BLOCK_PITCH * random_float(builder, 0, blocks[2 - axis]);
    float yaw = random_float(builder, 0, 2 * (float)MATH_PI);
    spawn.forward[0] = cosf(yaw);
    spawn.forward[2] = sinf(yaw);
    return spawn;
}

bool city_is_street(float x, float z) {
    return x - BLOCK_PITCH * floorf(x / BLOCK_PITCH) > 2 * LOT_SIZE ||
           z - BLOCK_PITCH * floorf(z / BLOCK_PITCH) > 2 * LOT_SIZE;
}

const vc_level *city_create(uint32_t building_count, memory_arena *arena) {
    uint32_t count = building_count * CITY_ENTITIES_PER_BUILDING, blocks = (building_count + 3) / 4;
    vc_level *level = vci_arena_allocate(arena, 1, sizeof *level);
    float *cube = vci_arena_allocate(arena, 12, 9 * sizeof *cube);
    vc_spawn *spawns = vci_arena_allocate(arena, SPAWN_COUNT, sizeof *spawns);
    city_builder builder = {
        vci_arena_allocate(arena, count, sizeof *builder.entities),
        vci_arena_allocate(arena, building_count + 1, sizeof *builder.transforms), cube,
        (uint32_t)ceil(sqrt(blocks)), 1};
    if (arena->failed) return nullptr;
    make_cube(cube);
    for (uint32_t id = 0; id < building_count; id++) add_building(&builder, id);
    float width = BLOCK_PITCH * (float)builder.blocks_per_row, center = (width - STREET_WIDTH) / 2;
    set_box_occluder(&builder, building_count, (float[]){center, -1, center},
                     (float[]){width + STREET_WIDTH, 1, width + STREET_WIDTH}, 0, 0.35F);
    for (uint32_t id = building_count + 1; id < count; id++)
        add_prop(&builder, id, id % building_count);
    for (uint32_t i = 0; i < SPAWN_COUNT; i++)
        spawns[i] =
            make_spawn(&builder, (blocks + builder.blocks_per_row - 1) / builder.blocks_per_row);
    *level = (vc_level){.up = VC_AXIS_Y,
                        .chain = "occlusion",
                        .entities = builder.entities,
                        .entity_count = count,
                        .spawns = spawns,
                        .spawn_count = SPAWN_COUNT};
    return level;
}
