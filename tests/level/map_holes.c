// Sight through the solid of a Quake 3 map, where nothing opaque is drawn on it.
#include "tests/level/support.h"

#include <viscell/bake.h>

enum : uint32_t {
    TILES_PER_SIDE = 4,
    TILE_COUNT = TILES_PER_SIDE * TILES_PER_SIDE,
    TARGET_COUNT = 12,
    SURFACE_COUNT = TILE_COUNT + TARGET_COUNT,
};
constexpr float HALF_WIDTH = 128;
constexpr float TILE_SIZE = 64;
constexpr float TARGET_SIZE = 8;

typedef enum tile_type : uint32_t {
    TILE_OPAQUE,
    TILE_BLENDED,
    TILE_ALPHA_TESTED,
    TILE_DEFORMED,
    TILE_BACK_SIDED,
    TILE_SKY,
    TILE_CAULK,
    SHADER_COUNT,
    TILE_MISSING = SHADER_COUNT,
    TILE_REVERSED,
    TILE_TYPE_COUNT,
} tile_type;

static const char scripts[] = "blended { { map a blendFunc blend } }\n"
                              "tested { { map a alphaFunc GE128 } }\n"
                              "deformed { deformVertexes move 0 64 0 sin 0 1 0 1 { map a } }\n"
                              "back { cull back { map a } }\n"
                              "sky { skyParms - 512 - }\n";

// Two open leaves, and between them a slab from x = 0 to 8 of three solid ones. Tiles lie on the
// slab's west face, and targets stand east of it. The bytes of the struct are the .bsp file.
typedef struct slab_map {
    q3_header header;
    q3_shader shaders[SHADER_COUNT];
    q3_plane planes[4];
    q3_node nodes[4];
    q3_leaf leaves[3];
    uint32_t leaf_surfaces[SURFACE_COUNT];
    q3_model model;
    q3_vertex vertices[SURFACE_COUNT][4];
    uint32_t indices[12];
    q3_surface surfaces[SURFACE_COUNT];
} slab_map;

// Sets surface `id` to a square that faces -x, from the corner `min`.
static void set_square(slab_map *map, uint32_t id, tile_type type, const float min[3], float size) {
    for (int i = 0; i < 4; i++)
        map->vertices[id][i] =
            (q3_vertex){.position = {min[0], min[1] + (i == 1 || i == 2 ? size : 0),
                                     min[2] + (i >= 2 ? size : 0)}};
    map->surfaces[id] = (q3_surface){type < SHADER_COUNT ? type : TILE_OPAQUE,
                                     .type = Q3_PLANAR,
                                     .first_vertex = 4 * id,
                                     .vertex_count = type == TILE_MISSING ? 0 : 4,
                                     .first_index = type == TILE_REVERSED ? 6 : 0,
                                     .index_count = 6};
}

static void set_tile(slab_map *map, uint32_t id, tile_type type, float x) {
    const uint32_t column = id % TILES_PER_SIDE, row = id / TILES_PER_SIDE;
    const float min[3] = {x, (float)column * TILE_SIZE - HALF_WIDTH,
                          (float)row * TILE_SIZE - HALF_WIDTH};
    set_square(map, id, type, min, TILE_SIZE);
}

static void init_slab_map(slab_map *map, uint64_t *seed) {
    *map = (slab_map){
        .header = {{'I', 'B', 'S', 'P'}, .version = Q3_VERSION},
        .shaders = {{"opaque"},
                    {"blended"},
                    {"tested"},
                    {"deformed"},
                    {"back"},
                    {"sky"},
                    {"caulk", .surface_flags = Q3_SURFACE_NODRAW}},
        .planes = {{{1, 0, 0}, 0}, {{1, 0, 0}, 8}, {{1, 0, 0}, 4}, {{0, 0.6F, 0.8F}, 10}},
        .nodes = {{0, {1, ~0}}, {1, {~1, 2}}, {2, {3, ~2}}, {3, {~2, ~2}}},
        .leaves = {{0, 0, .surface_count = TILE_COUNT},
                   {1, 0, .first_surface = TILE_COUNT, .surface_count = TARGET_COUNT},
                   {-1, -1}},
        // The tree reaches 8 units past the model, and so exactly to the tiles' border.
        .model = {{{-256, -120, -120}, {256, 120, 120}}, .surface_count = SURFACE_COUNT},
        .indices = {0, 1, 2, 0, 2, 3, 2, 1, 0, 3, 2, 0}};
    for (uint32_t id = 0; id < SURFACE_COUNT; id++) {
        map->leaf_surfaces[id] = id;
        const float min[3] = {rng_between(seed, 16, 200), rng_between(seed, -100, 100),
                              rng_between(seed, -100, 100)};
        if (id < TILE_COUNT) set_tile(map, id, TILE_OPAQUE, 0);
        else set_square(map, id, TILE_BLENDED, min, TARGET_SIZE);
    }
#define SET_LUMP(index, member)                                                                    \
    (map->header.lumps[index].offset = offsetof(slab_map, member),                                 \
     map->header.lumps[index].size = sizeof map->member)
    SET_LUMP(Q3_LUMP_SHADERS, shaders);
    SET_LUMP(Q3_LUMP_PLANES, planes);
    SET_LUMP(Q3_LUMP_NODES, nodes);
    SET_LUMP(Q3_LUMP_LEAVES, leaves);
    SET_LUMP(Q3_LUMP_LEAF_SURFACES, leaf_surfaces);
    SET_LUMP(Q3_LUMP_MODELS, model);
    SET_LUMP(Q3_LUMP_VERTICES, vertices);
    SET_LUMP(Q3_LUMP_INDICES, indices);
    SET_LUMP(Q3_LUMP_SURFACES, surfaces);
}

static vc_level *load_slab_map(const slab_map *map) {
    write_text("slab/scripts/slab.shader", scripts);
    return load_level(test_write_temp_file("slab.bsp", map, sizeof *map),
                      test_get_temp_path("slab"));
}

// Returns a bit for each target that the query returns. The view holds all targets.
static uint32_t query_targets(const vc_stage *stage, const float eye[3]) {
    const vc_look look = {{eye[0], eye[1], eye[2]}, {100, 0, 0}, .up = {0, 0, 1}, .fovy = 150};
    vc_observer observer;
    ASSERT_OK(vc_observer_look(&observer, &look, &error));
    return get_visible_mask(stage, &observer) >> TILE_COUNT;
}

// The reference: a bit for each target with a corner that shows through a tile.
static uint32_t trace_targets(const slab_map *map, const tile_type *tiles, const float eye[3]) {
    uint32_t visible = 0;
    for (uint32_t i = 0; i < 4 * TARGET_COUNT; i++) {
        const float *corner = map->vertices[TILE_COUNT + i / 4][i % 4].position;
        const float t = eye[0] / (eye[0] - corner[0]);
        const int column = (int)((eye[1] + t * (corner[1] - eye[1]) + HALF_WIDTH) / TILE_SIZE);
        const int row = (int)((eye[2] + t * (corner[2] - eye[2]) + HALF_WIDTH) / TILE_SIZE);
        if (tiles[row * (int)TILES_PER_SIDE + column] != TILE_OPAQUE) visible |= 1U << i / 4;
    }
    return visible;
}

static void check_against_rays(const vc_level *level, const char *chain, const slab_map *map,
                               const tile_type *tiles, uint64_t seed) {
    vc_stage *stage = build_stage(level, chain);
    uint32_t ever_visible = 0, ever_culled = 0;
    for (int i = 0; i < 40; i++) {
        const float eye[3] = {rng_between(&seed, -240, -100), rng_between(&seed, -100, 100),
                              rng_between(&seed, -100, 100)};
        const uint32_t expected = trace_targets(map, tiles, eye), kept = query_targets(stage, eye);
        EXPECT(!(expected & ~kept), "%s, camera %d: targets %#x are culled", chain, i,
               expected & ~kept);
        ever_visible |= expected;
        ever_culled |= ~kept & ((1U << TARGET_COUNT) - 1);
    }
    EXPECT(ever_visible, "no ray passes the slab");
    EXPECT(ever_culled || strcmp(chain, "bsp") == 0, "%s culls nothing", chain);
    vc_stage_destroy(stage);
}

TEST_EACH(solid_passes_sight_where_nothing_opaque_is_drawn, 2 * (TILE_TYPE_COUNT - 1)) {
    uint64_t seed = (uint64_t)_i;
    slab_map map;
    init_slab_map(&map, &seed);
    tile_type tiles[TILE_COUNT] = {};
    static const uint32_t inner_tiles[] = {5, 6, 9, 10};
    const uint32_t id = inner_tiles[_i / 3 % 4];
    tiles[id] = 1 + (uint32_t)_i % (TILE_TYPE_COUNT - 1);
    set_tile(&map, id, tiles[id], 0);
    vc_level *level = load_slab_map(&map);
    static const char *const chains[] = {"portal", "portal:budget=1", "occlusion",
                                         "portal,occlusion", "bsp,occlusion"};
    for (size_t i = 0; i < countof(chains); i++)
        check_against_rays(level, chains[i], &map, tiles, seed);
    vc_level *baked = nullptr;
    ASSERT_OK(vc_level_bake(level, nullptr, &baked, &error));
    check_against_rays(baked, "bsp", &map, tiles, seed);
    check_against_rays(baked, "portal", &map, tiles, seed);
    vc_level_destroy(baked);
    vc_level_destroy(level);
}

// The tiles lie on the slab, then as far from it as a compiler's snapping, then as detail brushes.
TEST_EACH(solid_blocks_sight_behind_opaque_surfaces, 3) {
    static const float offsets[] = {0, -0.125F, -6};
    uint64_t seed = 1;
    slab_map map;
    init_slab_map(&map, &seed);
    for (uint32_t id = 0; id < TILE_COUNT; id++) set_tile(&map, id, TILE_OPAQUE, offsets[_i]);
    vc_level *level = load_slab_map(&map);
    vc_stage *stage = build_stage(level, "portal");
    ck_assert_uint_eq(query_targets(stage, (float[]){-100, 0, 0}), 0);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

TEST(surface_buried_in_solid_shows_through_a_hole) {
    uint64_t seed = 1;
    slab_map map;
    init_slab_map(&map, &seed);
    set_tile(&map, 10, TILE_BLENDED, 0);
    set_square(&map, TILE_COUNT, TILE_OPAQUE, (float[]){6, 20, 20}, TARGET_SIZE);
    vc_level *level = load_slab_map(&map);
    vc_stage *stage = build_stage(level, "portal,occlusion");
    ck_assert(query_targets(stage, (float[]){-100, 0, 0}) & 1);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
    inject_load_allocation_failures(
        (vc_level_desc){test_get_temp_path("slab.bsp"), .data_folder = test_get_temp_path("slab")});
}

TEST(added_entity_inside_solid_shows_through_a_hole) {
    uint64_t seed = 1;
    slab_map map;
    init_slab_map(&map, &seed);
    set_tile(&map, 10, TILE_BLENDED, 0);
    vc_level *level = load_slab_map(&map);
    vc_stage *stage = build_stage(level, "portal,occlusion");
    ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = {{2, 20, 20}, {6, 28, 28}}}, nullptr,
                            &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    ck_assert(query_targets(stage, (float[]){-100, 0, 0}) >> TARGET_COUNT & 1);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

// The tiles stand off the slab as detail brushes, with a slit one unit wide between two columns.
// Two surfaces are the slit's sides. Rays from the samples of the slab's face all meet tiles.
TEST(solid_passes_sight_through_slit_between_detail_brushes) {
    uint64_t seed = 1;
    slab_map map;
    init_slab_map(&map, &seed);
    constexpr float SLIT_Y = 64;
    for (uint32_t id = 0; id < TILE_COUNT; id++) {
        set_tile(&map, id, TILE_OPAQUE, -6);
        for (int i = 0; i < 4 && id % TILES_PER_SIDE == 3; i++)
            if (map.vertices[id][i].position[1] == SLIT_Y) map.vertices[id][i].position[1] += 1;
    }
    for (uint32_t side = 0; side < 2; side++) {
        const uint32_t id = TILE_COUNT + side;
        set_square(&map, id, side == 0 ? TILE_REVERSED : TILE_OPAQUE, (float[3]){}, 0);
        for (int i = 0; i < 4; i++) {
            float *position = map.vertices[id][i].position;
            position[0] = i == 1 || i == 2 ? 0 : -6;
            position[1] = SLIT_Y + (float)(1 - side);
            position[2] = i >= 2 ? HALF_WIDTH : -HALF_WIDTH;
        }
    }
    map.leaves[0].surface_count += 2;
    set_square(&map, TILE_COUNT + 2, TILE_BLENDED, (float[]){50, SLIT_Y - 4, 0}, TARGET_SIZE);
    vc_level *level = load_slab_map(&map);
    vc_stage *stage = build_stage(level, "portal,occlusion");
    ck_assert(query_targets(stage, (float[]){-100, SLIT_Y + 0.5F, 4}) >> 2 & 1);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

// In case 0, the map's own PVS says that neither side of the slab sees the other.
TEST_EACH(hole_exposes_only_what_the_maps_own_pvs_contains, 2) {
    struct {
        slab_map map;
        uint32_t row_count, row_size;
        uint8_t rows[2];
    } file = {.row_count = 2, .row_size = 1, .rows = {_i ? 3 : 1, _i ? 3 : 2}};
    uint64_t seed = 1;
    init_slab_map(&file.map, &seed);
    set_tile(&file.map, 10, TILE_CAULK, 0);
    file.map.header.lumps[Q3_LUMP_VISIBILITY].offset = sizeof file.map;
    file.map.header.lumps[Q3_LUMP_VISIBILITY].size = sizeof file - sizeof file.map;
    vc_level *level = load_level(test_write_temp_file("slab.bsp", &file, sizeof file), nullptr);
    vc_stage *stage = build_stage(level, "portal");
    ck_assert_int_eq(query_targets(stage, (float[]){-20, 32, 32}) != 0, _i);
    vc_stage_destroy(stage);
    vc_level *baked = nullptr;
    ASSERT_OK(vc_level_bake(level, nullptr, &baked, &error));
    const vc_bsp *bsp = vc_level_find(baked, VC_DATA_BSP);
    ck_assert_int_eq(bsp->pvs[0], _i ? 3 : 1);
    vc_level_destroy(baked);
    vc_level_destroy(level);
}

TEST_MAPS(surface_shows_through_the_blended_solid_of_a_real_map, 1) {
    vc_level *level = load_level("maps/oa_dm6.bsp", test_get_maps_directory());
    vc_stage *stage = build_stage(level, "portal,occlusion");
    vc_observer observer;
    ASSERT_OK(vc_observer_look(
        &observer, &(vc_look){{1512, -432, 70}, {1512, -1432, 70}, .up = {0, 0, 1}}, &error));
    vc_query *query = nullptr;
    vc_ids ids;
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_query_run(query, &observer, &ids, &error));
    ck_assert(test_contains_id(ids, 119));
    vc_query_destroy(query);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}
