// Generates grids of rooms with doorways, curved meshes and random modeling flaws.
#include "tests/level/bake/building.h"

#include "common/base/random.h"
#include "common/geometry/aabb.h"

#include <stdlib.h>

#define ABORT_UNLESS(succeeds) ((succeeds) ? (void)0 : abort())

constexpr double CRACK_WIDTH = 0.002;
constexpr double SLIVER_WIDTH = 1e-5;

static double draw_float(test_building *building, float min, float max) {
    return rng_between(&building->random, min, max);
}

static bool draw_bool(test_building *building, double probability) {
    return draw_float(building, 0, 1) < probability;
}

dvec3 transform_building_point(const test_building *building, dvec3 point) {
    return building->transform ? dvec3_transform(building->transform, point) : point;
}

static void add_triangle(test_building *building, dvec3 a, dvec3 b, dvec3 c) {
    dvec3 corners[3] = {a, b, c};
    ABORT_UNLESS(
        ARRAY_RESERVE(nullptr, building->pending_triangles, building->pending_triangles.count + 9));
    for (int i = 0; i < 3; i++, building->pending_triangles.count += 3)
        dvec3_store_floats(building->pending_triangles.items + building->pending_triangles.count,
                           transform_building_point(building, corners[i]));
}

void add_rectangle(test_building *building, dvec3 corner, dvec3 u, dvec3 v) {
    dvec3 opposite = dvec3_add(dvec3_add(corner, u), v);
    add_triangle(building, corner, dvec3_add(corner, u), opposite);
    add_triangle(building, corner, opposite, dvec3_add(corner, v));
}

uint32_t finish_entity(test_building *building, uint32_t flags) {
    vc_level_entity entity = {
        .bounds = aabb_make_empty(),
        .triangles = vci_arena_copy(&building->arena, building->pending_triangles.items,
                                    building->pending_triangles.count, sizeof(float)),
        .triangle_count = building->pending_triangles.count / 9,
        .flags = flags};
    aabb_expand_to_points(&entity.bounds, building->pending_triangles.items,
                          building->pending_triangles.count / 3);
    building->pending_triangles.count = 0;
    ABORT_UNLESS(entity.triangles && ARRAY_PUSH(nullptr, building->entities, entity));
    building->level.entities = building->entities.items;
    return building->level.entity_count++;
}

uint32_t add_marker(test_building *building, dvec3 position) {
    add_triangle(building, position, dvec3_add(position, (dvec3){0.1, 0, 0.05}),
                 dvec3_add(position, (dvec3){0, 0.1, 0}));
    return finish_entity(building, 0);
}

dvec3 get_room_center(uint32_t x, uint32_t z) {
    return (dvec3){x * ROOM_PITCH + ROOM_SIZE / 2, ROOM_HEIGHT / 2, z * ROOM_PITCH + ROOM_SIZE / 2};
}

static void add_strips(test_building *building, dvec3 corner, dvec3 u, dvec3 v,
                       double flaw_probability) {
    double split_fraction = draw_float(building, 0.2F, 0.8F),
           height_fraction = draw_float(building, 0.2F, 0.8F);
    bool is_cracked = draw_bool(building, flaw_probability);
    double gap = (is_cracked ? CRACK_WIDTH : SLIVER_WIDTH) / dvec3_length(u);
    dvec3 seam = dvec3_add_scaled(corner, u, split_fraction),
          remainder = dvec3_add_scaled(seam, u, gap);
    add_rectangle(building, corner, dvec3_scale(u, split_fraction), v);
    if (is_cracked)
        ABORT_UNLESS(ARRAY_PUSH(nullptr, building->cracks,
                                dvec3_add_scaled(dvec3_add_scaled(seam, u, gap / 2), v, 0.5)));
    else add_rectangle(building, seam, dvec3_scale(u, gap), v);
    u = dvec3_scale(u, 1 - split_fraction - gap);
    add_rectangle(building, remainder, u, dvec3_scale(v, height_fraction));
    add_rectangle(building, dvec3_add_scaled(remainder, v, height_fraction), u,
                  dvec3_scale(v, 1 - height_fraction));
}

static void add_face(test_building *building, dvec3 corner, dvec3 u, dvec3 v,
                     double flaw_probability) {
    if (draw_bool(building, flaw_probability / 4)) return;
    add_strips(building, corner, u, v, flaw_probability);
    // A duplicate face.
    if (draw_bool(building, flaw_probability)) add_strips(building, corner, u, v, 1);
    finish_entity(building, VC_ENTITY_OCCLUDER |
                                (draw_bool(building, flaw_probability) ? VC_ENTITY_TWO_SIDED : 0));
}

// `along` is a unit vector, and the wall faces the cross product of `along` and +y. A doorway's
// frame extends halfway to the next room.
static void add_wall(test_building *building, dvec3 corner, dvec3 along, bool is_doorway,
                     double flaw_probability) {
    const dvec3 up = {0, ROOM_HEIGHT, 0}, jamb = {0, 3, 0};
    if (!is_doorway) {
        add_face(building, corner, dvec3_scale(along, ROOM_SIZE), up, flaw_probability);
        return;
    }
    dvec3 left = dvec3_add_scaled(corner, along, 3), right = dvec3_add_scaled(corner, along, 5);
    dvec3 width = dvec3_scale(along, 2);
    dvec3 depth =
        dvec3_scale(dvec3_cross(along, dvec3_normalize(up)), (ROOM_SIZE - ROOM_PITCH) / 2);
    add_face(building, corner, dvec3_scale(along, 3), up, flaw_probability);
    add_face(building, right, dvec3_scale(along, 3), up, flaw_probability);
    add_face(building, dvec3_add(left, jamb), width, dvec3_sub(up, jamb), flaw_probability);
    add_rectangle(building, left, width, depth);
    add_rectangle(building, dvec3_add(left, jamb), depth, width);
    add_rectangle(building, left, depth, jamb);
    add_rectangle(building, right, jamb, depth);
    finish_entity(building, VC_ENTITY_OCCLUDER);
}

static dvec3 get_blob_point(dvec3 center, double radius, uint32_t ring, uint32_t step,
                            uint32_t detail) {
    double polar_angle = MATH_PI * ring / detail,
           azimuth = MATH_PI * (step % (2 * detail)) / detail;
    radius *= 1 + 0.2 * sin(3 * polar_angle) * sin(4 * azimuth + center.x);
    dvec3 direction = {sin(polar_angle) * cos(azimuth), cos(polar_angle),
                       -sin(polar_angle) * sin(azimuth)};
    return dvec3_add_scaled(center, direction, radius);
}

// Adds a closed mesh that is curved everywhere. It may intersect the floor.
static void add_blob(test_building *building, dvec3 center, uint32_t detail) {
    double radius = draw_float(building, 0.3F, 0.9F);
    for (uint32_t ring = 0; ring < detail; ring++)
        for (uint32_t step = 0; step < 2 * detail; step++) {
            dvec3 a = get_blob_point(center, radius, ring, step, detail);
            dvec3 c = get_blob_point(center, radius, ring + 1, step + 1, detail);
            add_triangle(building, a, get_blob_point(center, radius, ring + 1, step, detail), c);
            add_triangle(building, a, c, get_blob_point(center, radius, ring, step + 1, detail));
        }
    finish_entity(building, VC_ENTITY_OCCLUDER);
}

static dvec3 draw_point_near(test_building *building, dvec3 center, float max_offset) {
    dvec3 position = center;
    position.x += draw_float(building, -max_offset, max_offset);
    position.y += draw_float(building, -max_offset, max_offset) / 2;
    position.z += draw_float(building, -max_offset, max_offset);
    return position;
}

static void add_room_contents(test_building *building, dvec3 center, const room_grid_desc *desc) {
    for (int i = 0; desc->detail && i < 3; i++)
        add_blob(building, draw_point_near(building, center, 3), desc->detail);
    for (int i = 0; i < 4; i++) add_marker(building, draw_point_near(building, center, 3.5F));
    for (int i = 0; i < 4; i++) {
        if (!draw_bool(building, desc->flaw_probability)) continue;
        dvec3 corners[3];
        for (int k = 0; k < 3; k++) corners[k] = draw_point_near(building, center, 6);
        add_triangle(building, corners[0], corners[1], corners[2]);
        finish_entity(building, VC_ENTITY_OCCLUDER | (i % 2 ? VC_ENTITY_TWO_SIDED : 0));
    }
}

// Returns true if room (x, z) has a doorway to the next room along `axis` (0 for x, 1 for z).
static bool has_doorway(const room_grid_desc *desc, uint64_t seed, uint32_t x, uint32_t z,
                        int axis) {
    if (x >= desc->rooms_per_side || z >= desc->rooms_per_side ||
        (axis ? z : x) + 1 == desc->rooms_per_side)
        return false;
    seed += 2 * ((uint64_t)x * desc->rooms_per_side + z) + (uint64_t)axis;
    return rng_between(&seed, 0, 1) < desc->doorway_probability;
}

void add_room_grid(test_building *building, room_grid_desc desc) {
    const dvec3 east = {ROOM_SIZE, 0, 0}, south = {0, 0, ROOM_SIZE};
    uint64_t seed = rng_next(&building->random);
    for (uint32_t i = 0; i < desc.rooms_per_side * desc.rooms_per_side; i++) {
        uint32_t x = i % desc.rooms_per_side, z = i / desc.rooms_per_side;
        dvec3 position = {x * ROOM_PITCH, 0, z * ROOM_PITCH};
        add_face(building, position, south, east, desc.flaw_probability);
        add_face(building, dvec3_add(position, (dvec3){0, ROOM_HEIGHT, 0}), east, south,
                 desc.flaw_probability);
        add_wall(building, position, (dvec3){1, 0, 0}, has_doorway(&desc, seed, x, z - 1, 1),
                 desc.flaw_probability);
        add_wall(building, dvec3_add(position, east), (dvec3){0, 0, 1},
                 has_doorway(&desc, seed, x, z, 0), desc.flaw_probability);
        add_wall(building, dvec3_add(dvec3_add(position, east), south), (dvec3){-1, 0, 0},
                 has_doorway(&desc, seed, x, z, 1), desc.flaw_probability);
        add_wall(building, dvec3_add(position, south), (dvec3){0, 0, -1},
                 has_doorway(&desc, seed, x - 1, z, 0), desc.flaw_probability);
        add_room_contents(building, get_room_center(x, z), &desc);
    }
}

void free_building(test_building *building) {
    ARRAY_FREE(nullptr, building->entities);
    ARRAY_FREE(nullptr, building->pending_triangles);
    ARRAY_FREE(nullptr, building->cracks);
    vci_arena_free(&building->arena);
}
