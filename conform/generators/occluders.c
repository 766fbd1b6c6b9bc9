// Generates a scene of occluders: tiled walls, walls with a slit, and boxes. They are entities or
// VC_DATA_OCCLUDERS, depending on what the plugin reads.
#include "conform/generators/generator.h"

#include <string.h>

// The number of walls and boxes in a scene.
constexpr int STRUCTURE_COUNT = 10;
// The quads of one mesh: at most 3 by 3 tiles.
constexpr int MAX_QUAD_COUNT = 9;
constexpr int MAX_POLYGON_COUNT = 2 * MAX_QUAD_COUNT * STRUCTURE_COUNT;

// The arrays that the scene's VC_DATA_OCCLUDERS points to.
typedef struct occluder_storage {
    vc_occluder polygons[MAX_POLYGON_COUNT];
    float points[MAX_POLYGON_COUNT][4][3];
} occluder_storage;

// A rectangle in the layout: corner + u * across + v * up, for u and v from 0 to 1.
typedef struct wall_rectangle {
    vec3 corner, across, up;
} wall_rectangle;

static void get_subrectangle(const wall_rectangle *wall, double u0, double u1, double v0, double v1,
                             vec3 quad[4]) {
    for (int i = 0; i < 4; i++)
        quad[i] =
            vec3_add_scaled(vec3_add_scaled(wall->corner, wall->across, i == 1 || i == 2 ? u1 : u0),
                            wall->up, i >= 2 ? v1 : v0);
}

// Adds an entity with `count` quads, which are in layout space. It blocks nothing if `flags` is 0.
static void add_quads(scene_generator *generator, occluder_storage *storage, const vec3 *quads,
                      uint32_t count, uint32_t flags) {
    static const uint32_t triangle_indices[2][6] = {{0, 1, 2, 0, 2, 3}, {0, 3, 2, 0, 2, 1}};
    const float *points = vci_transform_layout_points(generator, quads, 4 * count);
    vc_occluders *data = &generator->scene->occluders;
    bool is_level_data = vci_profile_reads_data_type(generator->profile, VC_DATA_OCCLUDERS) &&
                         flags &&
                         (!(generator->profile->flags & VC_PLUGIN_READS_SHAPES) ||
                          generator->scene->number % 3 == 1);
    float triangles[MAX_QUAD_COUNT][6][3];
    for (uint32_t quad_index = 0; quad_index < count; quad_index++) {
        const float *quad = points + 12 * quad_index;
        for (int i = 0; i < 6; i++)
            memcpy(triangles[quad_index][i], quad + 3 * triangle_indices[generator->is_mirrored][i],
                   sizeof triangles[quad_index][i]);
        if (!is_level_data) continue;
        for (int i = 0; i < 4; i++)
            memcpy(storage->points[data->occluder_count][i],
                   quad + 3 * (generator->is_mirrored ? 3 - i : i), 3 * sizeof *quad);
        storage->polygons[data->occluder_count++] = (vc_occluder){data->point_count, 4};
        data->point_count += 4;
    }
    // Some occluders end in transparent quads, like a wall that is joined with its windows.
    uint32_t opaque_count = flags && !is_level_data && random_one_in(generator, 4)
                                ? random_below(generator, count)
                                : count;
    for (uint32_t quad_index = opaque_count; quad_index < count; quad_index++)
        vci_generator_add_aperture(generator, points + 12 * quad_index, 4);
    vci_generator_add_mesh_entity(generator, (const float *)triangles, 2 * count, 2 * opaque_count,
                                  is_level_data ? 0 : flags);
}

static wall_rectangle generate_wall(scene_generator *generator, const vc_box *layout_bounds) {
    vec3 direction = random_one_in(generator, 2) ? (vec3){1, 0, 0} : (vec3){0, 0, 1},
         up = {0, 1, 0};
    if (random_one_in(generator, 2)) direction = vec3_scale(direction, -1);
    if (random_one_in(generator, 3)) {
        direction = vci_random_direction(generator);
        up = get_perpendicular(direction);
    }
    wall_rectangle wall = {.across = vec3_scale(direction, random_log_between(generator, 4, 30))};
    wall.up = vec3_scale(up, random_between(generator, 3, 10));
    wall.corner = vec3_add_scaled(vci_random_point_in_box(generator, layout_bounds),
                                  vec3_add(wall.across, wall.up), -0.5);
    return wall;
}

static void add_tiled_wall(scene_generator *generator, occluder_storage *storage,
                           const wall_rectangle *wall, uint32_t flags) {
    vec3 quads[MAX_QUAD_COUNT][4];
    uint32_t count = 0, tiles_per_side = 1 + random_below(generator, 3),
             missing_tile = random_below(generator, 2 * MAX_QUAD_COUNT);
    for (uint32_t i = 0; i < tiles_per_side * tiles_per_side; i++) {
        uint32_t u = i % tiles_per_side, v = i / tiles_per_side;
        get_subrectangle(wall, (double)u / tiles_per_side, (u + 1.0) / tiles_per_side,
                         (double)v / tiles_per_side, (v + 1.0) / tiles_per_side, quads[count]);
        if (i && i == missing_tile)
            vci_generator_add_aperture(generator,
                                       vci_transform_layout_points(generator, quads[count], 4), 4);
        else count++;
    }
    add_quads(generator, storage, (const vec3 *)quads, count, flags);
    get_subrectangle(wall, 0.2, 0.3, 0.4, 0.5, quads[0]); // A decal in the wall's plane.
    if (random_one_in(generator, 2)) add_quads(generator, storage, quads[0], 1, 0);
    else
        vci_generator_add_flat_entity(generator,
                                      vci_transform_layout_points(generator, quads[0], 4), 4);
}

static void add_wall_with_slit(scene_generator *generator, occluder_storage *storage,
                               const wall_rectangle *wall, uint32_t flags) {
    double width =
        random_log_between(generator, 6 * generator->scene->margin / generator->unit_length, 0.2) /
        vec3_length(wall->across);
    double slit_start = random_between(generator, 0.2, 0.7);
    vec3 quads[3][4];
    get_subrectangle(wall, 0, slit_start, 0, 1, quads[0]);
    get_subrectangle(wall, slit_start + width, 1, 0, 1, quads[1]);
    get_subrectangle(wall, slit_start, slit_start + width, 0, 1, quads[2]);
    vci_generator_add_aperture(generator, vci_transform_layout_points(generator, quads[2], 4), 4);
    bool is_one_mesh = random_one_in(generator, 2);
    add_quads(generator, storage, (const vec3 *)quads, is_one_mesh ? 2 : 1, flags);
    if (!is_one_mesh) add_quads(generator, storage, quads[1], 1, flags);
}

static void add_box_occluder(scene_generator *generator, occluder_storage *storage,
                             const vc_box *layout_bounds, uint32_t flags) {
    vc_box block;
    vec3_store_floats(block.min,
                      vec3_sub(vci_random_point_in_box(generator, layout_bounds), (vec3){2, 4, 2}));
    for (int k = 0; k < 3; k++)
        block.max[k] = block.min[k] + (float)random_between(generator, 2, 9);
    vec3 quads[6][4];
    for (uint32_t face = 0; face < 6; face++) vci_get_layout_box_face(&block, face, quads[face]);
    add_quads(generator, storage, (const vec3 *)quads, random_one_in(generator, 4) ? 5 : 6, flags);
}

void vci_generate_occluder_scene(scene_generator *generator) {
    const vc_box layout_bounds = {{0, 0, 0}, {30, 6, 30}};
    vci_generate_layout_transform(generator, vec3_load_floats(layout_bounds.max), true);
    occluder_storage *storage = vci_generator_allocate(generator, 1, sizeof *storage);
    generator->scene->occluders =
        (vc_occluders){storage->polygons, .points = (const float *)storage->points};
    for (int i = 0; i < STRUCTURE_COUNT; i++) {
        uint32_t flags =
            VC_ENTITY_OCCLUDER | (random_one_in(generator, 2) ? VC_ENTITY_TWO_SIDED : 0);
        if (random_one_in(generator, 10)) flags = 0; // A transparent structure.
        wall_rectangle wall = generate_wall(generator, &layout_bounds);
        uint32_t choice = random_below(generator, 5);
        if (choice < 2) add_wall_with_slit(generator, storage, &wall, flags);
        else if (choice < 4) add_tiled_wall(generator, storage, &wall, flags);
        else add_box_occluder(generator, storage, &layout_bounds, flags);
    }
    for (int i = 0; i < 20; i++) { // Oblique quads, much smaller than their bounds.
        wall_rectangle wall = generate_wall(generator, &layout_bounds);
        vec3 quad[4];
        get_subrectangle(&wall, 0.4, 0.5, 0.3, 0.6, quad);
        add_quads(generator, storage, quad, 1, 0);
    }
    vc_box world_bounds = vci_transform_layout_box(generator, &layout_bounds);
    vci_scatter_entities(generator, &world_bounds, 100);
}
