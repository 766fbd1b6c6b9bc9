// The town scene: two-storey houses at random angles, assembled from a modular kit. The pieces abut
// without sharing vertices, and curved props make up most of the triangles.
#include "common/base/random.h"
#include "levels/scenes/scene_builder.h"

constexpr float MODULE_SIZE = 4;
constexpr float STOREY_HEIGHT = 3;
constexpr float WALL_THICKNESS = 0.2F;
constexpr float TABLE_HEIGHT = 0.8F;
constexpr int MODULES_PER_SIDE = 3;
constexpr int STOREY_COUNT = 2;
constexpr double LOT_SIZE = 22;

// Each piece is centered on the origin in x and z, and a wall runs along x.
typedef struct modular_kit {
    vc_level_entity solid_wall, window_wall, door_wall, slab, table, vase;
} modular_kit;

typedef struct house_frame {
    dvec3 center;
    double yaw;
} house_frame;

static void add_wall_part(scene_builder *builder, float min_x, float max_x, float min_y,
                          float max_y) {
    if (min_x < max_x && min_y < max_y)
        scene_add_box(builder, (vc_box){{min_x, min_y, -WALL_THICKNESS / 2},
                                        {max_x, max_y, WALL_THICKNESS / 2}});
}

// Returns a wall with an opening of `half_width` from `bottom` to `top`.
static vc_level_entity make_wall(scene_builder *builder, float half_width, float bottom,
                                 float top) {
    const float height = STOREY_HEIGHT - WALL_THICKNESS;
    add_wall_part(builder, -MODULE_SIZE / 2, -half_width, 0, height);
    add_wall_part(builder, half_width, MODULE_SIZE / 2, 0, height);
    add_wall_part(builder, -half_width, half_width, 0, bottom);
    add_wall_part(builder, -half_width, half_width, top, height);
    return scene_finish_mesh(builder, 0xDCCBA8, VC_ENTITY_OCCLUDER);
}

static modular_kit make_kit(scene_builder *builder) {
    static const float VASE_PROFILE[][2] = {{0, 0},         {0.08F, 0},     {0.13F, 0.08F},
                                            {0.16F, 0.18F}, {0.14F, 0.28F}, {0.07F, 0.36F},
                                            {0.05F, 0.44F}, {0.09F, 0.5F},  {0, 0.5F}};
    modular_kit kit;
    kit.solid_wall = make_wall(builder, 0, 0, 0);
    kit.window_wall = make_wall(builder, 0.6F, 1, 2.2F);
    kit.door_wall = make_wall(builder, 0.5F, 0, 2.1F);
    scene_add_box(builder, (vc_box){{-MODULE_SIZE / 2, -WALL_THICKNESS, -MODULE_SIZE / 2},
                                    {MODULE_SIZE / 2, 0, MODULE_SIZE / 2}});
    kit.slab = scene_finish_mesh(builder, 0xA9603F, VC_ENTITY_OCCLUDER);
    scene_add_box(builder,
                  (vc_box){{-0.6F, TABLE_HEIGHT - 0.05F, -0.4F}, {0.6F, TABLE_HEIGHT, 0.4F}});
    scene_add_box(builder, (vc_box){{-0.08F, 0, -0.08F}, {0.08F, TABLE_HEIGHT - 0.05F, 0.08F}});
    kit.table = scene_finish_mesh(builder, 0x7A5230, VC_ENTITY_OCCLUDER);
    scene_add_lathe(builder, VASE_PROFILE, countof(VASE_PROFILE), 48);
    kit.vase = scene_finish_mesh(builder, 0x3563B5, VC_ENTITY_OCCLUDER);
    return kit;
}

// `x` and `z` are in modules from the house's corner, and `y` is in meters.
static dvec3 house_to_world(const house_frame *house, double x, double y, double z) {
    const dvec3 local = {(x - MODULES_PER_SIDE / 2.0) * MODULE_SIZE, y,
                         (z - MODULES_PER_SIDE / 2.0) * MODULE_SIZE};
    return dvec3_add(house->center, rotate_about_y(local, house->yaw));
}

static void add_walls(scene_builder *builder, const modular_kit *kit, const house_frame *house,
                      int storey) {
    const double y = storey * (double)STOREY_HEIGHT;
    for (int line = 0; line <= MODULES_PER_SIDE; line++)
        for (int i = 0; i < 2 * MODULES_PER_SIDE; i++) {
            const bool is_along_z = i >= MODULES_PER_SIDE,
                       is_exterior = line % MODULES_PER_SIDE == 0;
            const double offset = i % MODULES_PER_SIDE + 0.5;
            const bool is_entrance = storey == 0 && line == 0 && i == MODULES_PER_SIDE / 2;
            const bool has_opening = rng_below(&builder->rng_state, 2) == 0;
            const vc_level_entity *wall = is_entrance    ? &kit->door_wall
                                          : !has_opening ? &kit->solid_wall
                                          : is_exterior  ? &kit->window_wall
                                                         : &kit->door_wall;
            const dvec3 position = is_along_z ? house_to_world(house, line, y, offset)
                                              : house_to_world(house, offset, y, line);
            scene_add_instance(builder, *wall, position,
                               house->yaw + (is_along_z ? MATH_PI / 2 : 0), 1);
        }
}

static void add_house(scene_builder *builder, const modular_kit *kit, const house_frame *house) {
    for (int storey = 0; storey <= STOREY_COUNT; storey++) {
        const double y = storey * (double)STOREY_HEIGHT;
        if (storey < STOREY_COUNT) add_walls(builder, kit, house, storey);
        for (int row = 0; row < MODULES_PER_SIDE; row++)
            for (int column = 0; column < MODULES_PER_SIDE; column++) {
                const double x = column + 0.5, z = row + 0.5;
                scene_add_instance(builder, kit->slab, house_to_world(house, x, y, z), house->yaw,
                                   1);
                if (storey == STOREY_COUNT) continue;
                scene_add_instance(builder, kit->table, house_to_world(house, x, y, z), house->yaw,
                                   1);
                for (int i = -1; i <= 1; i++)
                    scene_add_instance(builder, kit->vase,
                                       house_to_world(house, x + 0.1 * i, y + TABLE_HEIGHT, z), 0,
                                       scene_random(builder, 0.6F, 1.2F));
            }
    }
}

static house_frame get_house_frame(uint32_t index, uint32_t size) {
    const uint32_t column = index % size, row = index / size;
    uint64_t seed = index;
    return (house_frame){{(column + 0.5) * LOT_SIZE, 0, (row + 0.5) * LOT_SIZE},
                         MATH_PI * rng_between(&seed, 0, 2)};
}

const vc_level *create_town_scene(uint32_t size, memory_arena *arena) {
    scene_builder builder = {.arena = arena};
    const modular_kit kit = make_kit(&builder);
    const float width = (float)(size * LOT_SIZE), ground_y = -WALL_THICKNESS / 2;
    scene_add_box(&builder, (vc_box){{0, -1, 0}, {width, ground_y, width}});
    scene_add_entity(&builder, scene_finish_mesh(&builder, 0x8D8A80, VC_ENTITY_OCCLUDER));
    for (uint32_t i = 0; i < size * size; i++) {
        const house_frame house = get_house_frame(i, size);
        add_house(&builder, &kit, &house);
    }
    // The spawn points alternate between a street corner and a corner of a ground-floor room.
    while (builder.spawn_count < SCENE_SPAWN_COUNT) {
        const house_frame house = get_house_frame(rng_below(&builder.rng_state, size * size), size);
        const double module = rng_below(&builder.rng_state, MODULES_PER_SIDE) + 0.2;
        const dvec3 street =
            dvec3_add(house.center, (dvec3){0.45 * LOT_SIZE, ground_y, 0.45 * LOT_SIZE});
        scene_add_spawn(&builder,
                        builder.spawn_count % 2 ? house_to_world(&house, module, 0, 0.2) : street);
    }
    return scene_finish_level(&builder);
}
