// Generates the voxel plugin's test level: random tunnels in solid voxels, a mesh for each chunk,
// and small entities in the tunnels.
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/random.h"
#include "tests/conform/voxel.h"

#include <stdcountof.h>

constexpr int CHUNK_SIZE = VOXEL_CHUNK_SIZE;
constexpr int ITEM_COUNT = 24;
constexpr int TUNNEL_LENGTH = 60;

typedef struct voxel_terrain {
    const voxel_level_desc *desc;
    uint64_t random;
    char *rows; // Each ends in a NUL.
    memory_arena arena;
} voxel_terrain;

// Returns nullptr outside the grid.
static char *get_voxel(const voxel_terrain *terrain, const int coordinates[3]) {
    const uint32_t *size = terrain->desc->size;
    for (int k = 0; k < 3; k++)
        if ((uint32_t)coordinates[k] >= size[k]) return nullptr;
    return &terrain
                ->rows[(size_t)coordinates[0] +
                       (size[0] + 1) * ((size_t)coordinates[1] + size[1] * (size_t)coordinates[2])];
}

static bool is_solid(const voxel_terrain *terrain, const int coordinates[3]) {
    const char *voxel = get_voxel(terrain, coordinates);
    return voxel && *voxel == '#';
}

// A random walk with momentum, one to three voxels wide.
static void generate_tunnel(voxel_terrain *terrain) {
    float position[3], velocity[3] = {};
    int width = 1 + (int)rng_below(&terrain->random, 3);
    for (int k = 0; k < 3; k++)
        position[k] = rng_between(&terrain->random, 0, (float)terrain->desc->size[k]);
    for (int step = 0; step < TUNNEL_LENGTH; step++) {
        for (int k = 0; k < 3; k++) {
            velocity[k] = 0.9F * velocity[k] + rng_between(&terrain->random, -0.3F, 0.3F);
            position[k] += velocity[k];
            if (position[k] < 1 || position[k] > (float)terrain->desc->size[k] - 2)
                velocity[k] = position[k] < 1 ? 0.5F : -0.5F;
        }
        for (int i = 0; i < width * width * width; i++) {
            char *voxel = get_voxel(terrain, (int[]){(int)position[0] + i % width,
                                                     (int)position[1] + i / width % width,
                                                     (int)position[2] + i / width / width});
            if (voxel) *voxel = '.';
        }
    }
}

static void write_face(const voxel_terrain *terrain, const int coordinates[3], int face,
                       float corners[6][3]) {
    static const int steps[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    int axis = face / 2, u = (axis + 2 - face % 2) % 3, v = 3 - axis - u;
    for (int i = 0; i < 6; i++) {
        int corner[3] = {coordinates[0], coordinates[1], coordinates[2]};
        corner[axis] += face % 2;
        corner[u] += steps[i][0];
        corner[v] += steps[i][1];
        for (int k = 0; k < 3; k++)
            corners[i][k] = terrain->desc->origin[k] + terrain->desc->edge * (float)corner[k];
    }
}

static vc_status add_chunk_mesh(const voxel_terrain *terrain, const int first[3], vc_stage *stage,
                                vc_error *error) {
    float faces[6 * CHUNK_SIZE * CHUNK_SIZE * CHUNK_SIZE][6][3];
    uint32_t face_count = 0;
    for (int i = 0; i < CHUNK_SIZE * CHUNK_SIZE * CHUNK_SIZE; i++) {
        int coordinates[3] = {first[0] + i % CHUNK_SIZE, first[1] + i / CHUNK_SIZE % CHUNK_SIZE,
                              first[2] + i / CHUNK_SIZE / CHUNK_SIZE};
        for (int face = 0; face < 6 && is_solid(terrain, coordinates); face++) {
            int next[3] = {coordinates[0], coordinates[1], coordinates[2]};
            next[face / 2] += face % 2 ? 1 : -1;
            if (!is_solid(terrain, next))
                write_face(terrain, coordinates, face, faces[face_count++]);
        }
    }
    if (!face_count) return VC_OK;
    vc_entity_desc entity = {.layers = terrain->desc->layers, .flags = VC_ENTITY_OCCLUDER};
    if (terrain->desc->is_two_sided) entity.flags |= VC_ENTITY_TWO_SIDED;
    vc_model_desc model = {.triangles = (float *)faces, .triangle_count = 2 * face_count};
    RETURN_IF_ERROR(vc_model_create(&model, &entity.model, error));
    vc_status status = vc_entity_add(stage, &entity, nullptr, error);
    vc_model_release(entity.model);
    return status;
}

static vc_status add_entities(voxel_terrain *terrain, vc_stage *stage, vc_error *error) {
    const voxel_level_desc *desc = terrain->desc;
    for (int z = 0; z < (int)desc->size[2]; z += CHUNK_SIZE)
        for (int y = 0; y < (int)desc->size[1]; y += CHUNK_SIZE)
            for (int x = 0; x < (int)desc->size[0]; x += CHUNK_SIZE)
                RETURN_IF_ERROR(add_chunk_mesh(terrain, (int[]){x, y, z}, stage, error));
    for (int count = 0; count < ITEM_COUNT;) {
        int coordinates[3];
        vc_entity_desc item = {.layers = desc->layers};
        for (int k = 0; k < 3; k++) {
            coordinates[k] = (int)rng_below(&terrain->random, desc->size[k]);
            item.bounds.min[k] = desc->origin[k] + desc->edge * ((float)coordinates[k] + 0.25F);
            item.bounds.max[k] = item.bounds.min[k] + desc->edge / 2;
        }
        if (is_solid(terrain, coordinates)) continue;
        RETURN_IF_ERROR(vc_entity_add(stage, &item, nullptr, error));
        count++;
    }
    return VC_OK;
}

static vc_status set_voxel_data(voxel_terrain *terrain, vc_stage *stage, vc_error *error) {
    const voxel_level_desc *desc = terrain->desc;
    size_t width = desc->size[0];
    uint32_t count = desc->size[1] * desc->size[2] * (desc->has_number_list ? desc->size[0] : 1);
    vc_value size[3], origin[3], *items = vci_arena_allocate(&terrain->arena, count, sizeof *items);
    if (!items) return vci_set_memory_error(error);
    for (size_t i = 0; i < count; i++)
        items[i] = desc->has_number_list
                       ? (vc_value){VC_VALUE_NUMBER, .number = terrain->rows[i + i / width] == '#'}
                       : (vc_value){VC_VALUE_TEXT, .text = terrain->rows + i * (width + 1)};
    for (int k = 0; k < 3; k++) {
        size[k] = (vc_value){VC_VALUE_NUMBER, .number = desc->size[k]};
        origin[k] = (vc_value){VC_VALUE_NUMBER, .number = desc->origin[k]};
    }
    const vc_value members[] = {
        {VC_VALUE_LIST, 3, "size", .items = size},
        {VC_VALUE_LIST, 3, "origin", .items = origin},
        {VC_VALUE_NUMBER, .key = "edge", .number = desc->edge},
        {VC_VALUE_NUMBER, .key = "layers", .number = desc->layers},
        {VC_VALUE_LIST, count, desc->has_number_list ? "voxels" : "rows", .items = items},
    };
    vc_value root = {VC_VALUE_OBJECT, countof(members), .items = members};
    return vc_stage_set_data(stage, VOXEL_DATA_KIND, &root, error);
}

static vc_status fill_stage(const void *source, vc_stage *stage, vc_error *error) {
    const voxel_level_desc *desc = source;
    size_t row_count = (size_t)desc->size[1] * desc->size[2], stride = desc->size[0] + 1;
    voxel_terrain terrain = {desc, desc->seed};
    terrain.rows = vci_arena_allocate(&terrain.arena, row_count, stride);
    if (!terrain.rows) return vci_set_memory_error(error);
    for (size_t row = 0; row < row_count; row++)
        memset(terrain.rows + row * stride, '#', stride - 1);
    for (uint32_t i = 0; i < desc->tunnel_count; i++) generate_tunnel(&terrain);
    vc_status status = add_entities(&terrain, stage, error);
    if (status == VC_OK) status = set_voxel_data(&terrain, stage, error);
    vci_arena_free(&terrain.arena);
    return status;
}

vc_builder make_voxel_level_builder(const voxel_level_desc *desc) {
    return (vc_builder){.fill = fill_stage, .source = desc};
}
