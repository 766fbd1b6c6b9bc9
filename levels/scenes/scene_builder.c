#include "levels/scenes/scene_builder.h"

#include "common/base/random.h"
#include "common/geometry/aabb.h"
#include "common/rooms/box_face.h"

constexpr double EYE_HEIGHT = 1.7;

static void add_triangle(scene_builder *builder, dvec3 a, dvec3 b, dvec3 c) {
    const uint32_t first = builder->coordinates.count;
    if (!ARRAY_EXTEND(&builder->arena->allocator, builder->coordinates, first + 9)) {
        builder->arena->failed = true;
        return;
    }
    dvec3_store_floats(builder->coordinates.items + first, a);
    dvec3_store_floats(builder->coordinates.items + first + 3, b);
    dvec3_store_floats(builder->coordinates.items + first + 6, c);
}

void scene_add_quad(scene_builder *builder, const dvec3 corners[4]) {
    add_triangle(builder, corners[0], corners[1], corners[2]);
    add_triangle(builder, corners[0], corners[2], corners[3]);
}

void scene_add_box_face(scene_builder *builder, vc_box box, int face) {
    float quad[4][3];
    dvec3 corners[4];
    aabb_get_face_quad(&box, face, quad);
    for (int i = 0; i < 4; i++) corners[i] = dvec3_load_floats(quad[i]);
    scene_add_quad(builder, corners);
}

void scene_add_box(scene_builder *builder, vc_box box) {
    for (int face = 0; face < 6; face++) scene_add_box_face(builder, box, face);
}

dvec3 rotate_about_y(dvec3 vector, double yaw) {
    return (dvec3){cos(yaw) * vector.x + sin(yaw) * vector.z, vector.y,
                   cos(yaw) * vector.z - sin(yaw) * vector.x};
}

void scene_add_lathe(scene_builder *builder, const float (*profile)[2], uint32_t point_count,
                     uint32_t segment_count) {
    for (uint32_t segment = 0; segment < segment_count; segment++) {
        const double start_yaw = 2 * MATH_PI * segment / segment_count;
        const double end_yaw = 2 * MATH_PI * ((segment + 1) % segment_count) / segment_count;
        for (uint32_t i = 0; i + 1 < point_count; i++) {
            const dvec3 low = {profile[i][0], profile[i][1], 0};
            const dvec3 high = {profile[i + 1][0], profile[i + 1][1], 0};
            const dvec3 first = rotate_about_y(low, start_yaw),
                        third = rotate_about_y(high, end_yaw);
            if (low.x > 0) add_triangle(builder, first, rotate_about_y(low, end_yaw), third);
            if (high.x > 0) add_triangle(builder, first, third, rotate_about_y(high, start_yaw));
        }
    }
}

vc_level_entity scene_finish_mesh(scene_builder *builder, uint32_t color, uint32_t flags) {
    const uint32_t coordinate_count = builder->coordinates.count;
    vc_level_entity mesh = {.bounds = aabb_make_empty(),
                            .triangles = vci_arena_copy(builder->arena, builder->coordinates.items,
                                                        coordinate_count, sizeof(float)),
                            .triangle_count = coordinate_count / 9,
                            .flags = flags,
                            .color[3] = 1};
    aabb_expand_to_points(&mesh.bounds, builder->coordinates.items, coordinate_count / 3);
    for (int channel = 0; channel < 3; channel++)
        mesh.color[channel] = (float)(color >> (16 - 8 * channel) & 255) / 256;
    builder->coordinates.count = 0;
    return mesh;
}

void scene_add_entity(scene_builder *builder, vc_level_entity entity) {
    if (entity.triangle_count > 0)
        builder->arena->failed |=
            !ARRAY_PUSH(&builder->arena->allocator, builder->entities, entity);
}

void scene_add_instance(scene_builder *builder, vc_level_entity mesh, dvec3 position, double yaw,
                        double scale) {
    float transform[16] = {[5] = (float)scale, [15] = 1};
    dvec3_store_floats(transform, rotate_about_y((dvec3){scale, 0, 0}, yaw));
    dvec3_store_floats(transform + 8, rotate_about_y((dvec3){0, 0, scale}, yaw));
    dvec3_store_floats(transform + 12, position);
    mesh.transform = vci_arena_copy(builder->arena, transform, 1, sizeof transform);
    scene_add_entity(builder, mesh);
}

double scene_random(scene_builder *builder, float low, float high) {
    return rng_between(&builder->rng_state, low, high);
}

void scene_add_spawn(scene_builder *builder, dvec3 ground) {
    vc_spawn *spawn = &builder->spawns[builder->spawn_count++];
    dvec3_store_floats(spawn->eye, dvec3_add(ground, (dvec3){0, EYE_HEIGHT, 0}));
    dvec3_store_floats(spawn->forward,
                       rotate_about_y((dvec3){1, 0, 0}, MATH_PI * scene_random(builder, 0, 2)));
}

double sample_value_noise(dvec3 point) {
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        uint64_t hash = 0;
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            const double coordinate = dvec3_component(point, axis), lower = floor(coordinate);
            const double t = coordinate - lower, smooth_t = t * t * (3 - 2 * t);
            const int offset = corner >> axis & 1;
            weight *= offset ? smooth_t : 1 - smooth_t;
            hash = hash * 1'000'003 + (uint64_t)((int64_t)lower + offset);
        }
        sum += weight * rng_between(&hash, 0, 1);
    }
    return sum;
}

const vc_level *scene_finish_level(scene_builder *builder) {
    memory_arena *arena = builder->arena;
    const vc_level level = {
        .up = VC_AXIS_Y,
        .chain = "occlusion",
        .entities = vci_arena_copy(arena, builder->entities.items, builder->entities.count,
                                   sizeof(vc_level_entity)),
        .entity_count = builder->entities.count,
        .spawns = vci_arena_copy(arena, builder->spawns, builder->spawn_count, sizeof(vc_spawn)),
        .spawn_count = builder->spawn_count};
    ARRAY_FREE(&arena->allocator, builder->coordinates);
    ARRAY_FREE(&arena->allocator, builder->entities);
    const vc_level *stored_level = vci_arena_copy(arena, &level, 1, sizeof level);
    return arena->failed ? nullptr : stored_level;
}
