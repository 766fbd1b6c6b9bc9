/* The solid of a BSP tree as an occluder. */
#include "common/bsp/traversal.h"
#include "level/bsp/tree.h"
#include "tests/plugins/occlusion/fixture.h"
#include "tests/support/ray_caster.h"

enum { DEPTH = 7, NODES = (1 << DEPTH) - 1, POINTS = 400 };

typedef struct maze {
    vc_bsp_node nodes[NODES];
    vc_bsp_leaf leaves[NODES + 1];
    vc_bsp bsp;
} maze;

/* Cuts mostly along the axes, and now and then very near the last cut, to leave a slit. */
static void divide(maze *m, uint64_t *seed, int32_t at, double low[3], double high[3]) {
    uint32_t axis = rng_below(seed, 3);
    double share = rng_below(seed, 8) ? random_between(seed, 0.2, 0.8) : 0.002;
    double center[3], normal[3] = {0};
    for (uint32_t k = 0; k < 3; k++)
        center[k] = low[k] + (high[k] - low[k]) * (k == axis ? share : 0.5);
    normal[axis] = 1;
    dvec3 tilt = random_point(seed, rng_below(seed, 5) ? 0 : 0.5);
    plane_from_normal_point(m->nodes[at].plane,
                            dvec3_normalize(dvec3_add(dvec3_load(normal), tilt)),
                            dvec3_load(center));
    for (int side = 0; side < 2; side++) {
        int32_t child = 2 * at + 1 + side;
        double *moved = side ? &high[axis] : &low[axis], was = *moved;
        m->nodes[at].children[side] = child < NODES ? child : ~(child - NODES);
        *moved = center[axis];
        if (child < NODES) divide(m, seed, child, low, high);
        *moved = was;
    }
}

static fixture open_maze(maze *m, uint64_t *seed) {
    divide(m, seed, 0, (double[]){-100, -100, -100}, (double[]){100, 100, 100});
    for (int i = 0; i <= NODES; i++)
        m->leaves[i] = (vc_bsp_leaf){.cluster = rng_below(seed, 5) < 2 ? -1 : 0, .area = -1};
    m->bsp = (vc_bsp){.nodes = m->nodes,
                      .node_count = NODES,
                      .leaves = m->leaves,
                      .leaf_count = NODES + 1,
                      .cluster_count = 1,
                      .bounds = {{-100, -100, -100}, {100, 100, 100}},
                      .tolerance = 1e-4F};
    memory_arena arena = {0};
    vc_bsp_portals portals;
    vc_occluders faces;
    fixture s = fixture_create(&(vc_stage_desc){.chain = "octree,occlusion"}, NULL);
    ASSERT_OK(vci_bsp_build_portals(&m->bsp, &arena, &portals, &faces, &error));
    ASSERT_OK(vc_stage_set_data(s.stage, VC_DATA_BSP, &m->bsp, &error));
    ASSERT_OK(vc_stage_set_data(s.stage, VC_DATA_OCCLUDERS, &faces, &error));
    vci_arena_free(&arena);
    return s;
}

// Whether `ray` comes within four tolerances of a solid leaf below `child`.
static bool ray_hits_solid(const vc_bsp *bsp, int32_t child, test_ray ray) {
    if (child < 0) return bsp->leaves[~child].cluster < 0;
    const vc_bsp_node *node = &bsp->nodes[child];
    for (int side = 0; side < 2; side++) {
        const double sign = 1 - 2 * side;
        test_ray part = ray;
        if (clip_ray_to_half_space(&part, dvec3_scale(dvec3_load(node->plane), -sign),
                                   sign * node->plane[3] + 4 * bsp->tolerance) &&
            ray_hits_solid(bsp, node->children[side], part))
            return true;
    }
    return false;
}

static bool segment_hits_solid(const vc_bsp *bsp, dvec3 from, dvec3 to) {
    return ray_hits_solid(bsp, 0, (test_ray){from, dvec3_sub(to, from), 0, 1});
}

TEST(solid_culls_three_quarters_of_occluded_boxes_and_no_visible_box) {
    uint32_t clear = 0, blocked = 0, culled = 0;
    for (uint64_t scene = 0; scene < 20; scene++) {
        maze m;
        uint64_t seed = scene;
        fixture s = open_maze(&m, &seed);
        dvec3 points[POINTS];
        for (int i = 0; i < POINTS; i++)
            fixture_add_box(&s, points[i] = random_point(&seed, 100), 0.01);
        for (int view = 0; view < 20; view++) {
            dvec3 eye = random_point(&seed, 100);
            vc_observer observer = fixture_look_at(&s, eye, random_point(&seed, 50), 80);
            vc_ids visible = fixture_query(&s, &observer);
            vc_counters counters[VC_MAX_SCHEMES];
            vc_query_counters(s.query, counters);
            if (segment_hits_solid(&m.bsp, eye, eye)) {
                EXPECT(counters[1].kept == counters[1].given, "an eye in the solid lost something");
                continue;
            }
            uint32_t seen = 0;
            for (uint32_t id = 0; id < POINTS; id++) {
                if (segment_hits_solid(&m.bsp, eye, points[id])) continue;
                if (!test_contains_id(visible, id))
                    EXPECT(!fixture_is_point_visible(&s, &observer, points[id]), "scene %u lost %u",
                           (unsigned)scene, id);
                seen += test_contains_id(visible, id);
            }
            clear += seen;
            blocked += counters[1].given - seen;
            culled += counters[1].given - counters[1].kept;
        }
        fixture_destroy(&s);
    }
    EXPECT(clear > 2000 && culled > blocked * 3 / 4, "%u clear; culled %u of %u", clear, culled,
           blocked);
}

/* Each leaf is a cluster, and a third of them see all the others. The rest see only themselves. */
TEST(a_pvs_spares_only_the_faces_that_the_eyes_cluster_cannot_see) {
    enum { CLUSTERS = NODES + 1, VIEWS = 200 };
    maze m;
    uint64_t seed = 1;
    fixture s = open_maze(&m, &seed);
    for (int i = 0; i < POINTS; i++) fixture_add_box(&s, random_point(&seed, 100), 0.01);
    uint8_t rows[CLUSTERS][CLUSTERS / 8] = {0};
    for (int32_t i = 0; i < CLUSTERS; i++) {
        if (m.leaves[i].cluster == 0) m.leaves[i].cluster = i;
        for (int k = 0; k < CLUSTERS; k++)
            rows[i][k / 8] |= (uint8_t)((k % 3 == 0 || k == i) << k % 8);
    }
    m.bsp.cluster_count = CLUSTERS;
    uint32_t kept[2][2] = {0}; /* by whether there is a PVS, and whether the eye sees all */
    for (int has_pvs = 0; has_pvs < 2; has_pvs++) {
        m.bsp.pvs = has_pvs ? (const uint8_t *)rows : NULL;
        ASSERT_OK(vc_stage_set_data(s.stage, VC_DATA_BSP, &m.bsp, &error));
        uint64_t views = seed;
        for (int view = 0; view < VIEWS; view++) {
            dvec3 eye = random_point(&views, 100);
            vc_observer observer = fixture_look_at(&s, eye, random_point(&views, 50), 80);
            kept[has_pvs][find_bsp_leaf(&m.bsp, eye) % 3 == 0] +=
                fixture_query(&s, &observer).count;
        }
    }
    ck_assert_uint_eq(kept[1][1], kept[0][1]);
    ck_assert_uint_gt(kept[1][0], kept[0][0]);
    fixture_destroy(&s);
}

/* Each is one triangle with its back to the eye, so it is kept only where that may not be all. */
TEST(a_maps_surface_is_tested_by_its_fronts_unless_it_sways) {
    enum { FLAT, CURVED, RIPPLING, UNLISTED_LOW_ID, SLIDING, UNLISTED };
    const vc_box bounds[] = {[FLAT] = {{0, 0, 1}, {4, 4, 1}},
                             [CURVED] = {{0, 0, 1}, {4.01F, 4, 1}},
                             [RIPPLING] = {{0, 0, 1}, {4, 4, 1.01F}},
                             [UNLISTED_LOW_ID] = {{0, 0, 1}, {4, 4, 1}},
                             [SLIDING] = {{-0.01F, 0, 1}, {4.01F, 4, 1}},
                             [UNLISTED] = {{0, 0, 1}, {4, 4, 1}}};
    const uint32_t listed_ids[] = {FLAT, CURVED, RIPPLING, SLIDING};
    const vc_bsp_leaf leaves[] = {{.area = -1, .entity_count = countof(listed_ids)},
                                  {.cluster = -1, .area = -1}};
    const vc_bsp bsp = {.nodes = &(vc_bsp_node){{0, 0, 1, 0}, {~0, ~1}},
                        .node_count = 1,
                        .leaves = leaves,
                        .leaf_count = 2,
                        .leaf_entities = listed_ids,
                        .leaf_entity_count = countof(listed_ids),
                        .cluster_count = 1,
                        .bounds = {{-50, -50, -50}, {50, 50, 50}}};
    const vc_occluders ground = {&(vc_occluder){0, 3}, 1, (float[]){-9, -9, 0, 9, -9, 0, 0, 9, 0},
                                 3};
    fixture s = fixture_create(&(vc_stage_desc){.chain = "occlusion:shapes=1"}, NULL);
    ASSERT_OK(vc_stage_set_data(s.stage, VC_DATA_BSP, &bsp, &error));
    ASSERT_OK(vc_stage_set_data(s.stage, VC_DATA_OCCLUDERS, &ground, &error));
    vc_model_desc shape = {.triangles = (float[]){0, 0, 1, 0, 4, 1, 4, 0, 1}, .triangle_count = 1};
    for (uint32_t id = 0; id <= UNLISTED; id++) {
        vc_entity_desc desc = {.bounds = bounds[id]};
        ASSERT_OK(vc_model_create(&shape, &desc.model, &error));
        ASSERT_OK(vc_entity_add(s.stage, &desc, NULL, &error));
        vc_model_release(desc.model);
    }
    vc_observer observer = fixture_look_at(&s, (dvec3){0, 0, 20}, (dvec3){0}, 60);
    vc_ids visible = fixture_query(&s, &observer);
    for (uint32_t id = 0; id <= UNLISTED; id++)
        EXPECT(test_contains_id(visible, id) == (id >= RIPPLING), "wrong on entity %u", id);
    fixture_destroy(&s);
}

TEST(level_occluders_with_many_corners_hide_from_their_fronts_without_a_tree) {
    constexpr uint32_t CORNERS = 40;
    float points[3 * CORNERS];
    for (size_t i = 0; i < CORNERS; i++) {
        double angle = 2 * MATH_PI * (double)i / CORNERS;
        dvec3_store_floats(points + 3 * i, (dvec3){5 * cos(angle), 5 * sin(angle), 0});
    }
    vc_occluders disc = {&(vc_occluder){0, CORNERS}, 1, points, CORNERS};
    fixture s = fixture_create(&(vc_stage_desc){.chain = "occlusion"}, NULL);
    ASSERT_OK(vc_stage_set_data(s.stage, VC_DATA_OCCLUDERS, &disc, &error));
    uint32_t behind = fixture_add_box(&s, (dvec3){0, 0, -5}, 3),
             before = fixture_add_box(&s, (dvec3){0, 0, 5}, 1);
    vc_observer front = fixture_look_at(&s, (dvec3){0, 0, 20}, (dvec3){0}, 60);
    vc_observer back = fixture_look_at(&s, (dvec3){0, 0, -20}, (dvec3){0}, 60);
    EXPECT(!test_contains_id(fixture_query(&s, &front), behind), "the disc leaks");
    EXPECT(test_contains_id(fixture_query(&s, &back), before), "the disc hides from behind");
    fixture_destroy(&s);
}
