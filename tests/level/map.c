// Tests the Quake 3 map reader on the sample map: surfaces, the tree, doors, patches and damaged
// files.
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "tests/level/support.h"

static vc_level *load_map(const sample_map *map) {
    return load_level(test_write_temp_file("two.bsp", map, sizeof *map), nullptr);
}

static dvec3 get_triangle_normal(const float *triangle) {
    dvec3 a = dvec3_load_floats(triangle);
    return dvec3_cross(dvec3_sub(dvec3_load_floats(triangle + 3), a),
                       dvec3_sub(dvec3_load_floats(triangle + 6), a));
}

TEST(map_surface_becomes_entity_with_same_index) {
    sample_map map;
    init_sample_map(&map);
    vc_level *level = load_map(&map);
    const vc_level_entity *entities = level->entities;
    ck_assert(level->entity_count == SAMPLE_SURFACE_COUNT && level->up == VC_AXIS_Z);
    ck_assert_str_eq(level->chain, "portal");
    EXPECT_BOX_EQ(entities[EAST_FLOOR].bounds, {272, 0, 0}, {512, 256, 0});
    ck_assert(entities[EAST_FLOOR].triangle_count == 2 &&
              get_triangle_normal(entities[EAST_FLOOR].triangles).z > 0);
    EXPECT_BOX_EQ(entities[FLARE].bounds, {100, 100, 100}, {100, 100, 100});
    EXPECT_BOX_EQ(entities[CAULK].bounds, {0, 0, 0}, {0, 256, 128});
    ck_assert(!entities[FLARE].triangle_count && !entities[CAULK].triangle_count);
    for (uint32_t id = 0; id < SAMPLE_SURFACE_COUNT; id++)
        EXPECT(entities[id].flags == VC_ENTITY_TWO_SIDED,
               "without scripts, nothing is known of surface %u", id);
    vc_level_destroy(level);
}

TEST(submodel_bounds_contain_every_instance) {
    sample_map map;
    init_sample_map(&map);
    size_t length = strlen(map.text);
    snprintf(map.text + length, sizeof map.text - length,
             "{\"model\" \"*1\" \"origin\" \"256 28 0\"}");
    vc_level *level = load_map(&map);
    const vc_level_entity *panel = &level->entities[DOOR_PANEL];
    ck_assert(panel->movable && panel->transform[12] == 256 && panel->transform[13] == 128);
    EXPECT_BOX_EQ(panel->bounds, {-4, -134, -2}, {4, 34, 130});
    ck_assert_str_eq(panel->door, "*1");
    vc_level_destroy(level);
}

TEST(map_tree_omits_leaves_unreachable_from_root) {
    sample_map map;
    init_sample_map(&map);
    vc_level *level = load_map(&map);
    const vc_bsp *bsp = vc_level_find(level, VC_DATA_BSP);
    // The wall is not drawn, so its two solid leaves have passage leaves, in one more cluster.
    ck_assert(bsp->node_count == 4 && bsp->leaf_count == 5 + 2 && bsp->cluster_count == 3 + 1);
    ck_assert_msg(bsp->leaf_entity_count == 2 * DOOR_PANEL,
                  "each world surface is listed once, and has a signature");
    const vc_bsp_leaf *east = &bsp->leaves[~bsp->nodes[0].children[0]];
    ck_assert(east->cluster == 2 && east->area == 1 && east->entity_count == 3);
    ck_assert(bsp->leaf_entities[east->first_entity] == EAST_FLOOR &&
              bsp->nodes[0].plane[3] == -256);
    ck_assert(bsp->pvs[0] == 7 && bsp->pvs[1] == 7 && bsp->pvs[2] == 6);
    ck_assert(bsp->area_portal_count == 1);
    ck_assert_str_eq(bsp->area_portals[0].door, "*1");
    const vc_bsp_portals *portals = vc_level_find(level, VC_DATA_BSP_PORTALS);
    uint32_t two_way_count = 0;
    for (uint32_t i = 0; i < portals->portal_count; i++)
        two_way_count += !portals->portals[i].one_way;
    ck_assert(two_way_count == 2 && portals->door_count == 1);
    vc_stage_destroy(build_stage(level, ""));
    vc_level_destroy(level);
}

static bool is_east_floor_visible(const vc_stage *stage) {
    vc_observer observer;
    ASSERT_OK(vc_observer_look(&observer,
                               &(vc_look){{16, 128, 50}, {500, 128, 50}, .up = {0, 0, 1}}, &error));
    return get_visible_mask(stage, &observer) >> EAST_FLOOR & 1;
}

TEST(door_can_be_closed_without_surfaces_or_areas) {
    sample_map map;
    init_sample_map(&map);
    map.models[1].surface_count = 0;
    *strstr(strstr(map.text, "func_door"), "256") = '1';
    test_write_temp_file("a.bsp", &map, sizeof map);
    vc_level *level =
        load_level(write_text("a.json", "{'viscell':1,'map':'a.bsp','doors':['own']}"), nullptr);
    ck_assert(!((const vc_bsp *)vc_level_find(level, VC_DATA_BSP))->area_portals[0].door);
    vc_stage *stage = build_stage(level, "");
    ASSERT_OK(vc_door_set_named(stage, "*1", false, &error));
    ASSERT_OK(vc_door_set_named(stage, "own", false, &error));
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

TEST_EACH(doorway_without_area_is_closed_only_by_door, 2) {
    sample_map map;
    init_sample_map(&map);
    cover_sample_map_wall(&map);
    map.leaves[2].area = -1;
    map.models[1].bounds.min[0] = -8;
    for (int has_door = 1; has_door >= 0; has_door--) {
        vc_level *level = load_map(&map);
        vc_stage *stage = build_stage(level, _i ? "portal" : "bsp");
        ck_assert(is_east_floor_visible(stage));
        if (has_door) {
            ASSERT_OK(vc_door_set_named(stage, "*1", false, &error));
            ck_assert(!is_east_floor_visible(stage));
            *strstr(map.text, "door") = 'p';
        }
        vc_stage_destroy(stage);
        vc_level_destroy(level);
    }
}

// The sample map with a second mover, "*2", that joins the two areas away from the doorway.
typedef struct two_mover_map {
    sample_map map;
    q3_model models[3];
    uint32_t indices[12];
} two_mover_map;

static vc_level *load_two_mover_map(const char *class_name, bool is_door_opaque) {
    two_mover_map file;
    sample_map *map = &file.map;
    init_sample_map(map);
    cover_sample_map_wall(map);
    const size_t length = strlen(map->text);
    snprintf(map->text + length, sizeof map->text - length,
             "{ \"classname\" \"%s\" \"model\" \"*2\" }", class_name);
    memcpy(file.models, map->models, sizeof map->models);
    file.models[2] = (q3_model){.bounds = {{240, 8, 0}, {264, 40, 64}}};
    file.models[1].bounds.min[2] = -8;
    file.models[1].bounds.max[2] = 136;
    map->header.lumps[Q3_LUMP_MODELS].offset = offsetof(two_mover_map, models);
    map->header.lumps[Q3_LUMP_MODELS].size = sizeof file.models;

    // The door's quad fills the doorway, and is drawn from both sides. Unless the door is opaque,
    // one triangle is missing.
    q3_surface *door = &map->surfaces[DOOR_PANEL];
    for (uint32_t k = 0; k < 4; k++)
        map->vertices[door->first_vertex + k].position[2] = k < 2 ? -8 : 136;
    const uint32_t indices[] = {0, 2, 1, 0, 3, 2, 0, 1, 2, 0, 2, 3};
    memcpy(file.indices, indices, sizeof indices);
    map->header.lumps[Q3_LUMP_INDICES].offset = offsetof(two_mover_map, indices);
    map->header.lumps[Q3_LUMP_INDICES].size = sizeof file.indices;
    door->index_count = is_door_opaque ? 12 : 9;
    return load_level(test_write_temp_file("two.bsp", &file, sizeof file), nullptr);
}

TEST_EACH(door_closes_portal_only_if_covering_or_area_is_disconnected, 4) {
    const bool is_door_opaque = _i % 2, is_lift = _i / 2;
    vc_level *level = load_two_mover_map(is_lift ? "func_plat" : "func_door", is_door_opaque);
    vc_stage *stage = build_stage(level, "portal");
    ck_assert(is_east_floor_visible(stage));
    ASSERT_OK(vc_door_set_named(stage, "*1", false, &error));
    ck_assert(is_east_floor_visible(stage) == !is_door_opaque);
    if (!is_lift) {
        ASSERT_OK(vc_door_set_named(stage, "*2", false, &error));
        ck_assert(!is_east_floor_visible(stage));
    }
    vc_stage_destroy(stage);
    vc_level_destroy(level);
}

TEST(spawns_list_player_starts_first_and_skip_solid) {
    sample_map map;
    init_sample_map(&map);
    vc_level *level = load_map(&map);
    ck_assert(level->spawn_count == 2 && level->spawns[1].eye[0] == 400);
    ck_assert(level->spawns[0].eye[2] == 50 && level->spawns[0].forward[1] == 1);
    vc_level_destroy(level);
}

TEST(patch_has_one_segment_in_straight_direction) {
    sample_map map;
    init_sample_map(&map);
    vc_level *level = load_map(&map);
    const vc_level_entity *arch = &level->entities[ARCH];
    ck_assert(arch->triangle_count == 12 && get_triangle_normal(arch->triangles).z > 0);
    ck_assert(arch->bounds.min[1] == 200 && arch->bounds.max[1] == 232);
    vc_level_destroy(level);
}

TEST_EACH(patch_bounds_contain_curve_tightly, 20) {
    uint64_t seed = (uint64_t)_i;
    sample_map map;
    init_sample_map(&map);
    q3_vertex *controls = map.vertices + map.surfaces[ARCH].first_vertex;
    for (int i = 0; i < 27; i++) controls[i / 3].position[i % 3] = rng_between(&seed, 0, 100);
    vc_box curve = aabb_make_empty();
    for (int row = 0; row <= 100; row++)
        for (int column = 0; column <= 100; column++) {
            double s = row / 100.0, t = column / 100.0;
            const double u[3] = {(1 - s) * (1 - s), 2 * s * (1 - s), s * s};
            const double v[3] = {(1 - t) * (1 - t), 2 * t * (1 - t), t * t};
            dvec3 sum = {};
            for (int i = 0; i < 9; i++)
                sum = dvec3_add_scaled(sum, dvec3_load_floats(controls[i].position),
                                       u[i / 3] * v[i % 3]);
            float point[3];
            dvec3_store_floats(point, sum);
            aabb_expand_to_points(&curve, point, 1);
        }
    vc_level *level = load_map(&map);
    const vc_box *bounds = &level->entities[ARCH].bounds;
    ck_assert(level->entities[ARCH].triangle_count == 72 && aabb_contains(bounds, &curve));
    for (int k = 0; k < 3; k++)
        ck_assert(bounds->min[k] > curve.min[k] - 2 && bounds->max[k] < curve.max[k] + 2);
    vc_level_destroy(level);
}

#define FIELD_OFFSET(member) offsetof(sample_map, member)
constexpr uint32_t NAN_BITS = 0x7FC00000;

// Each overwrites four bytes of the sample map.
static const struct {
    size_t offset;
    uint32_t value;
    const char *expected_message;
} corruptions[] = {
    {FIELD_OFFSET(header.magic), 0, "IBSP"},
    {FIELD_OFFSET(header.lumps[Q3_LUMP_NODES].size), 0x7FFFFFF0, "node lump ends past"},
    {FIELD_OFFSET(header.lumps[Q3_LUMP_NODES].offset), 0xFFFFFFFC, "node lump ends past"},
    {FIELD_OFFSET(header.lumps[Q3_LUMP_SURFACES].size), 100, "not a multiple of 104"},
    {FIELD_OFFSET(header.lumps[Q3_LUMP_MODELS].size), 0, "no world model"},
    {FIELD_OFFSET(text), 0x41414141, "entity lump is damaged"},
    {FIELD_OFFSET(nodes[1].children[0]), 0, "node 0 is reached twice"},
    {FIELD_OFFSET(nodes[0].children[0]), 1, "node 1 is reached twice"},
    {FIELD_OFFSET(nodes[1].children[0]), 4, "node 4 of 4"},
    {FIELD_OFFSET(nodes[1].children[0]), 0x80000000, "leaf 2147483647 of 6"},
    {FIELD_OFFSET(nodes[2].plane), 4, "node 2: it names plane 4"},
    {FIELD_OFFSET(planes[1].normal[1]), NAN_BITS, "plane 1"},
    {FIELD_OFFSET(leaves[1].cluster), 0x7FFFFFFF, "leaf 1: cluster is 2147483647"},
    {FIELD_OFFSET(leaves[1].surface_count), 0xFFFFFFFF, "leaf 1: first_surface 0 + surface_count"},
    {FIELD_OFFSET(leaf_surfaces[0]), SAMPLE_SURFACE_COUNT, "lists surface 9"},
    {FIELD_OFFSET(pvs.row_count), 0x40000000, "visibility lump"},
    {FIELD_OFFSET(surfaces[GLASS].shader), 6, "surface 2: it names shader 6"},
    {FIELD_OFFSET(surfaces[GLASS].type), 9, "surface 2: its type"},
    {FIELD_OFFSET(surfaces[GLASS].index_count), 0x7FFFFFFF,
     "surface 2: first_index 0 + index_count"},
    {FIELD_OFFSET(surfaces[ARCH].patch_width), 0x55555557, "surface 3: the patch has"},
    {FIELD_OFFSET(indices[1]), 4, "vertex 4 of its 4"},
    {FIELD_OFFSET(models[1].surface_count), 2, "model 1"},
};

TEST_EACH(map_error_names_corrupt_field, countof(corruptions)) {
    sample_map map;
    init_sample_map(&map);
    memcpy((char *)&map + corruptions[_i].offset, &corruptions[_i].value,
           sizeof corruptions[_i].value);
    const char *path = test_write_temp_file("two.bsp", &map, sizeof map);
    ASSERT_FAILS(VC_ERROR_DATA, corruptions[_i].expected_message,
                 try_load_level(path, nullptr, &error));
}

TEST(map_is_rejected_if_truncated) {
    sample_map map;
    init_sample_map(&map);
    for (size_t size = 4; size < sizeof map; size += 97)
        ASSERT_FAILS(VC_ERROR_DATA, "truncated",
                     try_load_level(test_write_temp_file("two.bsp", &map, size), nullptr, &error));
}

TEST(map_is_rejected_if_tree_is_too_deep) {
    static struct {
        sample_map map;
        q3_node chain[2000];
    } file;
    init_sample_map(&file.map);
    for (int i = 0; i < 2000; i++)
        file.chain[i] = (q3_node){.children = {~4, i < 1999 ? i + 1 : ~1}};
    file.map.header.lumps[Q3_LUMP_NODES].offset = sizeof file.map;
    file.map.header.lumps[Q3_LUMP_NODES].size = sizeof file.chain;
    ASSERT_FAILS(
        VC_ERROR_LIMIT, "deeper",
        try_load_level(test_write_temp_file("a.bsp", &file, sizeof file), nullptr, &error));
}

TEST(map_is_rejected_if_shared_indices_exceed_triangle_limit) {
    static struct {
        sample_map map;
        q3_surface surfaces[1000];
        uint32_t indices[30000];
    } file;
    init_sample_map(&file.map);
    for (int i = 0; i < 1000; i++)
        file.surfaces[i] =
            (q3_surface){.type = Q3_TRIANGLES, .vertex_count = 3, .index_count = 30000};
    file.map.header.lumps[Q3_LUMP_SURFACES].offset = sizeof file.map;
    file.map.header.lumps[Q3_LUMP_SURFACES].size = sizeof file.surfaces;
    file.map.header.lumps[Q3_LUMP_INDICES].offset = sizeof file.map + sizeof file.surfaces;
    file.map.header.lumps[Q3_LUMP_INDICES].size = sizeof file.indices;
    ASSERT_FAILS(
        VC_ERROR_LIMIT, "triangles",
        try_load_level(test_write_temp_file("a.bsp", &file, sizeof file), nullptr, &error));
}

TEST(map_pvs_is_ignored_if_it_lacks_clusters) {
    sample_map map;
    init_sample_map(&map);
    map.pvs.row_count = 2;
    vc_level *level = load_map(&map);
    ck_assert(!((const vc_bsp *)vc_level_find(level, VC_DATA_BSP))->pvs);
    vc_level_destroy(level);
}
