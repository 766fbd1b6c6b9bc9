// The data of the sample map, the sample level file and its cameras.
#include "tests/level/samples.h"

#include <string.h>

const char sample_scripts[] = "textures/glass\n{\n\tcull none\n"
                              "\t{\n\t\tmap textures/pane.tga\n\t\tblendFunc blend\n\t}\n}\n"
                              "// drawn from both sides\n"
                              "textures/banner\n{\n\tcull disable\n"
                              "\t{\n\t\tmap $lightmap\n\t}\n"
                              "\t{\n\t\tmap textures/cloth.tga\n\t\tblendFunc filter\n"
                              "\t\ttcMod scroll 0.5 -1\n\t}\n}\n"
                              "textures/water\n{\n\tdeformVertexes wave 64 sin 1 -3 0 .5\n"
                              "\tdeformVertexes move -2 0 0 triangle 0 1 0 1\n"
                              "\t{\n\t\tanimMap 2 textures/wave1.tga textures/wave2.tga\n\t}\n}\n";

const char sample_level[] =
    "{\"viscell\": 1, \"up\": \"z\", \"cells\": [{\"use\": \"octree\", \"depth\": 6}],\n"
    "\"entities\": [\n"
    "{\"name\": \"desk\", \"min\": [1, 1, 0], \"max\": [2, 2, 1], \"color\": [1, 0.5, 0]},\n"
    "{\"name\": \"wall\", \"triangles\": [8,0,0, 8,2,0, 8,2,3], \"occluder\": true,"
    " \"two_sided\": true},\n"
    "{\"triangles_of\": 1, \"transform\": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,3,0,1], \"layers\": 6,"
    " \"movable\": true},\n"
    "{\"name\": \"leaf\", \"min\": [7.9, 2, 0], \"max\": [8.1, 3, 2], \"door\": \"front\"},\n"
    "{\"min\": [12, 2, 0], \"max\": [13, 3, 1]},\n"
    "{\"min\": [0, 0, 0], \"max\": [0, 0, 0], \"hidden\": true},\n"
    "{\"min\": [90, 0, 0], \"max\": [91, 1, 1], \"always_visible\": true}],\n"
    "\"doors\": [\"spare\"],\n"
    "\"rooms\": [{\"name\": \"class\", \"min\": [0, 0, 0], \"max\": [8, 6, 3]},\n"
    "{\"name\": \"hall\", \"points\": [[8,0,0], [8,9,0], [8,0,9], [30,0,0]]}],\n"
    "\"portals\": [{\"rooms\": [\"class\", \"hall\"], \"door\": \"front\", \"one_way\": true,\n"
    "\"points\": [[8,2,0], [8,3,0], [8,3,2], [8,2,2]]}],\n"
    "\"groups\": [{\"name\": \"floor\", \"min\": [0, 0, 0], \"max\": [8, 6, 1],"
    " \"walls\": [\"-x\", \"+z\"],\n\"doors\": [\"front\"], \"distance\": 30,"
    " \"inside\": {\"min\": [0, 0, 0], \"max\": [8, 6, 3]}}],\n"
    "\"regions\": [{\"name\": \"wing\", \"min\": [0, 0, 0], \"max\": [8, 6, 3], \"openings\":\n"
    "[{\"points\": [[8,2,0], [8,3,0], [8,3,2], [8,2,2]], \"door\": \"front\"}]}],\n"
    "\"spawns\": [{\"eye\": [4, 3, 1.5], \"forward\": [2, 0, 0]}],\n"
    "\"data\": {\"acme.grid/1\": {\"size\": 0.1, \"tags\": [\"a\", true, null]}}}\n";

const char sample_cameras[] =
    "{\"eye\": [4, 2.5, 1], \"target\": [20, 2.5, 1]}\n"
    "{\"eye\": [4, 2.5, 1], \"target\": [0, 0, 1], \"up\": [0, 0, 1], \"fovy\": 90, \"aspect\": 1,"
    " \"near\": 0.5, \"far\": 50, \"closed\": [\"front\"], \"layers\": 3}\n"
    "{\"view\": [1,0,0,0, 0,1,0,0, 0,0,1,0, -4,-3,-9,1], \"depth\": \"0..1\", \"from\": [4, 3, 2],"
    " \"projection\": [1,0,0,0, 0,1,0,0, 0,0,-1,-1, 0,0,-0.5,0], \"move\": [{\"entity\": 0,"
    " \"min\": [0,0,0], \"max\": [1,1,1]}, {\"entity\": 1, \"transform\":"
    " [1,0,0,0, 0,1,0,0, 0,0,1,0, 1,2,3,1]}]}\n";

enum { STONE_SHADER, GLASS_SHADER, CAULK_SHADER, BANNER_SHADER, WATER_SHADER, GLOW_SHADER };

static const sample_map MAP_TEMPLATE = {
    .header = {{'I', 'B', 'S', 'P'}, .version = Q3_VERSION},
    .text = "{\n\"classname\" \"worldspawn\"\n\"message\" \"a } b\"\n}\n"
            "{\n\"origin\" \"400 128 8\"\n\"classname\" \"item_health\"\n}\n"
            "{\n\"classname\" \"func_door\"\n\"model\" \"*1\"\n\"origin\" \"256 128 0\"\n}\n"
            "{\n\"classname\" \"info_player_deathmatch\"\n\"origin\" \"64 128 24\"\n"
            "\"angle\" \"90\"\n}\n"
            "{\n\"classname\" \"item_health\"\n\"origin\" \"252 8 8\"\n}\n",
    .shaders = {{.name = "textures/stone"},
                {.name = "textures/Glass"},
                {"textures/caulk", .surface_flags = Q3_SURFACE_NODRAW},
                {.name = "textures/banner"},
                {.name = "textures/water"},
                {.name = "flareshader"}},
    .planes = {{{1, 0, 0}, 256}, {{1, 0, 0}, 248}, {{0, 1, 0}, 96}, {{0, 1, 0}, 160}},
    // The children do not all follow their parents, and no node refers to leaf 0.
    .nodes = {{0, .children = {~3, 3}},
              {3, .children = {~4, ~2}},
              {2, .children = {1, ~5}},
              {1, .children = {2, ~1}}},
    .leaves = {{0, 0, .first_surface = 0, .surface_count = SAMPLE_SURFACE_COUNT},
               {0, 0, .first_surface = 0, .surface_count = 5},
               {1, 0, .first_surface = 8, .surface_count = 1},
               {2, 1, .first_surface = 5, .surface_count = 3},
               {-1, .area = -1},
               {-1, .area = -1}},
    .leaf_surfaces = {WEST_FLOOR, ARCH, FLARE, CAULK, WATER, EAST_FLOOR, GLASS, BANNER, DOOR_PANEL},
    .models = {{{{0, 0, 0}, {512, 256, 128}}, .surface_count = DOOR_PANEL},
               {{{-2, -32, 0}, {2, 32, 128}}, DOOR_PANEL, .surface_count = 1}},
    .indices = {0, 2, 1, 0, 3, 2},
    .pvs = {3, 8, {{7}, {7}, {6}}},
};

// Adds a rectangle that faces +z or +x, whichever `box` is flat along. Returns the next free
// vertex.
static uint32_t add_quad(sample_map *map, uint32_t id, uint32_t shader, vc_box box,
                         uint32_t first_vertex) {
    map->surfaces[id] = (q3_surface){shader, .type = Q3_PLANAR, first_vertex, 4, .index_count = 6};
    int u = box.min[0] == box.max[0], v = u + 1;
    for (uint32_t i = 0; i < 4; i++) {
        q3_vertex *vertex = &map->vertices[first_vertex + i];
        bool is_max_u = i == 1 || i == 2, is_max_v = i >= 2;
        *vertex = (q3_vertex){.uv = {is_max_u, is_max_v}, .color = {200, 100, 50, 255}};
        memcpy(vertex->position, box.min, sizeof box.min);
        vertex->normal[(v + 1) % 3] = 1;
        if (is_max_u) vertex->position[u] = box.max[u];
        if (is_max_v) vertex->position[v] = box.max[v];
    }
    return first_vertex + 4;
}

void init_sample_map(sample_map *map) {
    *map = MAP_TEMPLATE;
    uint32_t next_vertex =
        add_quad(map, WEST_FLOOR, STONE_SHADER, (vc_box){{0, 0, 0}, {248, 256, 0}}, 0);
    next_vertex =
        add_quad(map, EAST_FLOOR, STONE_SHADER, (vc_box){{272, 0, 0}, {512, 256, 0}}, next_vertex);
    next_vertex =
        add_quad(map, GLASS, GLASS_SHADER, (vc_box){{400, 96, 0}, {400, 160, 64}}, next_vertex);
    next_vertex =
        add_quad(map, CAULK, CAULK_SHADER, (vc_box){{0, 0, 0}, {0, 256, 128}}, next_vertex);
    next_vertex =
        add_quad(map, BANNER, BANNER_SHADER, (vc_box){{480, 120, 32}, {480, 136, 96}}, next_vertex);
    next_vertex =
        add_quad(map, WATER, WATER_SHADER, (vc_box){{32, 32, 16}, {64, 64, 16}}, next_vertex);
    next_vertex =
        add_quad(map, DOOR_PANEL, STONE_SHADER, (vc_box){{2, -32, 0}, {2, 32, 128}}, next_vertex);
    map->surfaces[FLARE] = (q3_surface){GLOW_SHADER, .type = Q3_FLARE, .origin = {100, 100, 100}};
    map->surfaces[ARCH] =
        (q3_surface){STONE_SHADER, .type = Q3_PATCH, next_vertex, 9, .patch_width = 3, 3};
    static const float heights[3] = {0, 90, 40};
    for (uint32_t row = 0; row < 3; row++)
        for (uint32_t column = 0; column < 3; column++)
            map->vertices[next_vertex++] = (q3_vertex){
                .position = {100 + 32 * (float)column, 200 + 16 * (float)row, heights[column]}};

#define SET_LUMP(index, member)                                                                    \
    (map->header.lumps[index].offset = offsetof(sample_map, member),                               \
     map->header.lumps[index].size = sizeof map->member)
    SET_LUMP(Q3_LUMP_ENTITIES, text);
    SET_LUMP(Q3_LUMP_SHADERS, shaders);
    SET_LUMP(Q3_LUMP_PLANES, planes);
    SET_LUMP(Q3_LUMP_NODES, nodes);
    SET_LUMP(Q3_LUMP_LEAVES, leaves);
    SET_LUMP(Q3_LUMP_LEAF_SURFACES, leaf_surfaces);
    SET_LUMP(Q3_LUMP_MODELS, models);
    SET_LUMP(Q3_LUMP_VERTICES, vertices);
    SET_LUMP(Q3_LUMP_INDICES, indices);
    SET_LUMP(Q3_LUMP_SURFACES, surfaces);
    SET_LUMP(Q3_LUMP_VISIBILITY, pvs);
}

void cover_sample_map_wall(sample_map *map) {
    // Seen from the front, each runs from the first (x, y) on the left to the second.
    static const struct {
        uint32_t id;
        float ends[2][2];
    } walls[] = {{ARCH, {{248, 264}, {248, 160}}},
                 {FLARE, {{248, 160}, {256, 160}}},
                 {CAULK, {{256, 96}, {248, 96}}},
                 {WATER, {{248, 96}, {248, -8}}}};
    const uint32_t first_vertices[] = {
        map->surfaces[ARCH].first_vertex, map->surfaces[ARCH].first_vertex + 4,
        map->surfaces[CAULK].first_vertex, map->surfaces[WATER].first_vertex};
    for (size_t i = 0; i < sizeof walls / sizeof *walls; i++) {
        map->surfaces[walls[i].id] =
            (q3_surface){STONE_SHADER, .type = Q3_PLANAR, first_vertices[i], 4, .index_count = 6};
        for (uint32_t k = 0; k < 4; k++) {
            const float *end = walls[i].ends[k == 1 || k == 2];
            map->vertices[first_vertices[i] + k] =
                (q3_vertex){.position = {end[0], end[1], k >= 2 ? 136 : -8}};
        }
    }
    map->leaves[2].first_surface = 0;
    map->leaves[2].surface_count = map->leaves[1].surface_count;
}
