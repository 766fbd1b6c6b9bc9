// Generates the modular buildings of kit.h.
#include "tests/level/bake/kit.h"

#include "common/base/random.h"
#include "common/geometry/aabb.h"

#include <stdlib.h>

constexpr uint16_t MODULE_SIZE = 4;
constexpr uint16_t STOREY_HEIGHT = 3;
constexpr uint32_t PROP_COUNT = 40;

typedef enum mesh_type {
    MESH_WALL,
    MESH_DOORWAY,
    MESH_WINDOW,
    MESH_SLIT,
    MESH_SHEET,
    WALL_TYPE_COUNT,
    MESH_FLOOR = WALL_TYPE_COUNT,
    MESH_PILLAR,
    MESH_PROP,
} mesh_type;

static float draw_float(kit_building *kit, float min, float max) {
    return rng_between(&kit->random, min, max);
}

static bool draw_bool(kit_building *kit, float probability) {
    return draw_float(kit, 0, 1) < probability;
}

// Adds the two triangles of one face, which points outward.
static void add_box_face(kit_mesh *mesh, vc_box box, int axis, int side) {
    static const int corners[2][6] = {{0, 2, 3, 0, 3, 1}, {0, 1, 3, 0, 3, 2}};
    const float *limits[2] = {box.min, box.max};
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    float *vertex = mesh->triangles + 9 * (size_t)mesh->triangle_count;
    for (int i = 0; i < 6; i++, vertex += 3) {
        vertex[axis] = limits[side][axis];
        vertex[u] = limits[corners[side][i] % 2][u];
        vertex[v] = limits[corners[side][i] / 2][v];
    }
    mesh->triangle_count += 2;
}

static void add_box(kit_mesh *mesh, vc_box box) {
    for (int face = 0; face < 6; face++) add_box_face(mesh, box, face / 2, face % 2);
}

// A wall along x, of up to four boxes around an opening. `opening` is its half width, and the
// heights of its bottom and top.
static void add_wall_mesh(kit_mesh *mesh, float half_thickness, const float opening[3]) {
    const float z = half_thickness, end = MODULE_SIZE / 2.0F, x = opening[0];
    add_box(mesh, (vc_box){{-end, 0, -z}, {-x, STOREY_HEIGHT, z}});
    add_box(mesh, (vc_box){{x, 0, -z}, {end, STOREY_HEIGHT, z}});
    if (opening[1] > 0) add_box(mesh, (vc_box){{-x, 0, -z}, {x, opening[1], z}});
    if (opening[2] < STOREY_HEIGHT)
        add_box(mesh, (vc_box){{-x, opening[2], -z}, {x, STOREY_HEIGHT, z}});
}

static void build_meshes(kit_building *kit) {
    kit_mesh *meshes = kit->meshes;
    const float z = draw_bool(kit, 0.5F) ? 0.15F : 0.125F, end = MODULE_SIZE / 2.0F;
    add_box(&meshes[MESH_WALL], (vc_box){{-end, 0, -z}, {end, STOREY_HEIGHT, z}});
    add_wall_mesh(&meshes[MESH_DOORWAY], z, (float[]){0.5F, 0, 2.1F});
    add_wall_mesh(&meshes[MESH_WINDOW], z, (float[]){0.4F, 1, 1.8F});
    add_wall_mesh(&meshes[MESH_SLIT], z, (float[]){0.01F, 0, STOREY_HEIGHT});
    add_box_face(&meshes[MESH_SHEET], (vc_box){{-end, 0, 0}, {end, STOREY_HEIGHT, 0}}, 2, 1);
    add_box(&meshes[MESH_FLOOR], (vc_box){{-end, -z, -end}, {end, 0, end}});
    add_box(&meshes[MESH_PILLAR], (vc_box){{-0.3F, 0, -0.3F}, {0.3F, STOREY_HEIGHT, 0.3F}});
    add_box_face(&meshes[MESH_PROP], (vc_box){{-0.1F, -0.2F, 0}, {0.1F, 0, 0}}, 2, 1);
}

void transform_kit_point(const kit_building *kit, const double local[3], double world[3]) {
    for (int row = 0; row < 3; row++) {
        world[row] = kit->translation[row];
        for (int k = 0; k < 3; k++) world[row] += kit->rotation[row][k] * local[k];
    }
}

// `yaw` is in quarter turns, and a whole number of them is exact.
static void add_instance(kit_building *kit, mesh_type type, const double position[3], double yaw,
                         uint32_t flags) {
    const uint32_t id = kit->level.entity_count++;
    if (id >= KIT_MAX_ENTITIES) abort();
    double cosine = cos(yaw * M_PI_2), sine = sin(yaw * M_PI_2), origin[3];
    if (yaw == round(yaw)) {
        cosine = round(cosine);
        sine = round(sine);
    }
    const double mirror = draw_bool(kit, 0.2F) ? -1 : 1;
    const double axes[3][3] = {{mirror * cosine, 0, -mirror * sine}, {0, 1, 0}, {sine, 0, cosine}};
    float *transform = kit->transforms[id];
    transform_kit_point(kit, position, origin);
    for (int row = 0; row < 3; row++) {
        const double *rotation = kit->rotation[row];
        for (int column = 0; column < 3; column++)
            transform[4 * column + row] =
                (float)(rotation[0] * axes[column][0] + rotation[1] * axes[column][1] +
                        rotation[2] * axes[column][2]);
        transform[12 + row] = (float)origin[row];
        kit->max_coordinate = fmax(kit->max_coordinate, fabs(origin[row]) + MODULE_SIZE);
    }
    transform[15] = 1;
    const kit_mesh *mesh = &kit->meshes[type];
    vc_level_entity *entity = &kit->entities[id];
    *entity = (vc_level_entity){.bounds = aabb_make_empty(),
                                .transform = transform,
                                .triangles = mesh->triangles,
                                .triangle_count = mesh->triangle_count,
                                .flags = flags};
    aabb_expand_to_points(&entity->bounds, mesh->triangles, 3 * (size_t)mesh->triangle_count);
}

static void add_wall(kit_building *kit, double x, double y, double z, double yaw) {
    if (draw_bool(kit, 0.2F)) return;
    const mesh_type type = rng_below(&kit->random, WALL_TYPE_COUNT);
    const bool is_two_sided = type == MESH_SHEET && draw_bool(kit, 0.7F);
    if (draw_bool(kit, 0.1F)) x += draw_float(kit, -0.2F, 0.2F);
    if (draw_bool(kit, 0.05F)) yaw += draw_float(kit, -0.05F, 0.05F);
    if (draw_bool(kit, 0.5F)) yaw += 2;
    add_instance(kit, type, (double[]){x, y, z}, yaw,
                 VC_ENTITY_OCCLUDER | (is_two_sided ? VC_ENTITY_TWO_SIDED : 0));
}

// Each grid point has the walls that start at it, and the floor of the module beyond it.
static void add_storey(kit_building *kit, uint32_t module_count, double y, bool has_walls) {
    for (uint32_t row = 0; row <= module_count; row++)
        for (uint32_t column = 0; column <= module_count; column++) {
            const double x = column * MODULE_SIZE, z = row * MODULE_SIZE, half = MODULE_SIZE / 2.0F;
            if (row < module_count && column < module_count && draw_bool(kit, 0.85F))
                add_instance(kit, MESH_FLOOR, (double[]){x + half, y, z + half},
                             rng_below(&kit->random, 4), VC_ENTITY_OCCLUDER);
            if (!has_walls) continue;
            if (column < module_count) add_wall(kit, x + half, y, z, 0);
            if (row < module_count) add_wall(kit, x, y, z + half, 1);
            if (draw_bool(kit, 0.1F))
                add_instance(kit, MESH_PILLAR, (double[]){x, y, z}, draw_bool(kit, 0.5F) ? 0 : 0.5,
                             VC_ENTITY_OCCLUDER);
        }
}

// Every other prop is under a floor, but for a tip that is a few float roundings high.
static void add_props(kit_building *kit, uint32_t storey_count) {
    kit->first_prop_id = kit->level.entity_count;
    for (uint32_t i = 0; i < PROP_COUNT; i++) {
        double position[3];
        for (int k = 0; k < 3; k++) position[k] = draw_float(kit, 0, (float)kit->size[k]);
        if (i % 2 == 1) {
            position[1] = rng_below(&kit->random, storey_count + 1) * STOREY_HEIGHT;
            position[1] += draw_float(kit, 1, 4) * FLT_EPSILON * kit->max_coordinate;
        }
        add_instance(kit, MESH_PROP, position, draw_float(kit, 0, 4), 0);
    }
}

static void choose_placement(kit_building *kit, uint32_t seed) {
    static const float distances[] = {0, 300, 9000};
    const double yaw = seed % 3 >= 1 ? draw_float(kit, 0, 6) : 0;
    const double pitch = seed % 3 == 2 ? draw_float(kit, 0, 6) : 0;
    const double rotation[3][3] = {{cos(yaw), sin(yaw) * sin(pitch), sin(yaw) * cos(pitch)},
                                   {0, cos(pitch), -sin(pitch)},
                                   {-sin(yaw), cos(yaw) * sin(pitch), cos(yaw) * cos(pitch)}};
    const float distance = distances[seed / 3 % 3];
    for (int row = 0; row < 3; row++) {
        for (int k = 0; k < 3; k++) kit->rotation[row][k] = rotation[row][k];
        kit->translation[row] = draw_float(kit, -distance, distance);
    }
}

kit_building *create_kit_building(uint32_t seed) {
    kit_building *kit = calloc(1, sizeof *kit);
    if (kit == nullptr) abort();
    kit->level.entities = kit->entities;
    kit->random = seed;
    choose_placement(kit, seed);
    build_meshes(kit);
    const uint32_t storey_count = draw_bool(kit, 0.3F) ? 2 : 1;
    const uint32_t module_count = storey_count == 2 ? 2 : 3;
    kit->size[0] = kit->size[2] = module_count * MODULE_SIZE;
    kit->size[1] = storey_count * STOREY_HEIGHT;
    for (uint32_t storey = 0; storey <= storey_count; storey++)
        add_storey(kit, module_count, storey * STOREY_HEIGHT, storey < storey_count);
    add_props(kit, storey_count);
    return kit;
}
