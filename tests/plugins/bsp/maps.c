// Tests of the data that is computed from real Quake 3 maps: a new PVS, and the leaves' lists.
#include "common/geometry/aabb.h"
#include "common/geometry/polygon.h"
#include "level/bake/pvs/pvs.h"
#include "tests/support/test.h"

#include <viscell/level.h>

static vc_level *load_map(const char *path) {
    vc_level *level;
    ASSERT_OK(vc_level_load(
        &(vc_level_desc){.path = path, .data_folder = test_get_maps_directory()}, &level, &error));
    return level;
}

TEST_MAPS(computed_pvs_differs_from_map_pvs_by_under_two_percent, 1) {
    vc_level *level = load_map("maps/oa_dm1.bsp");
    const vc_bsp *bsp = vc_level_find(level, VC_DATA_BSP);
    const size_t row_size = (bsp->cluster_count + 7) / 8;
    uint8_t *rows = calloc(bsp->cluster_count, row_size);
    // The map's compiler sees nothing through solid, so those portals and their cluster are
    // omitted.
    vc_bsp_portals portals = *(const vc_bsp_portals *)vc_level_find(level, VC_DATA_BSP_PORTALS);
    while (portals.portals[portals.portal_count - 1].leaves[0] > bsp->node_count ||
           portals.portals[portals.portal_count - 1].leaves[1] > bsp->node_count)
        portals.portal_count--;
    ASSERT_OK(vci_compute_pvs(&(pvs_desc){.bsp = bsp, .portals = &portals}, rows, &error));
    int map_bit_count = 0, differing_bit_count = 0;
    for (size_t i = 0; i < (bsp->cluster_count - 1) * row_size; i++) {
        map_bit_count += __builtin_popcount(bsp->pvs[i]);
        differing_bit_count += __builtin_popcount(bsp->pvs[i] ^ rows[i]);
    }
    ck_assert_int_lt(differing_bit_count, map_bit_count / 50);
    free(rows);
    vc_level_destroy(level);
}

// Returns true if the leaf at `point` is solid, or lists entity `id` with bounds near that point.
static bool is_listed_at_point(const vc_bsp *bsp, uint32_t id, dvec3 point) {
    int32_t child = 0;
    while (child >= 0)
        child =
            bsp->nodes[child].children[plane_signed_distance(bsp->nodes[child].plane, point) < 0];
    const vc_bsp_leaf *leaf = &bsp->leaves[~child];
    vc_box neighborhood;
    dvec3_store_floats(neighborhood.min, dvec3_sub(point, (dvec3){0.1, 0.1, 0.1}));
    dvec3_store_floats(neighborhood.max, dvec3_add(point, (dvec3){0.1, 0.1, 0.1}));
    for (uint32_t i = leaf->first_entity; i < leaf->first_entity + leaf->entity_count; i++)
        if (bsp->leaf_entities[i] == id && aabb_overlaps(&bsp->leaf_entity_parts[i], &neighborhood))
            return true;
    return leaf->cluster < 0;
}

// This map's own lists omit seven surfaces from leaves that they overlap.
TEST_MAPS(map_loader_lists_each_triangle_in_leaf_in_front_of_it, 1) {
    // Barycentric weights that keep the sample point off the planes of the map's grid.
    static const double weights[3] = {0.2718, 0.3141, 0.4141};
    vc_level *level = load_map("maps/ps9ctf.bsp");
    const vc_bsp *bsp = vc_level_find(level, VC_DATA_BSP);
    for (uint32_t id = 0; id < level->entity_count; id++) {
        const vc_level_entity *entity = &level->entities[id];
        for (size_t i = 0; !entity->movable && i < entity->triangle_count; i++) {
            dvec3 corners[3], point = {};
            for (size_t k = 0; k < 3; k++) {
                corners[k] = dvec3_load_floats(entity->triangles + 9 * i + 3 * k);
                point = dvec3_add_scaled(point, corners[k], weights[k]);
            }
            point = dvec3_add_scaled(point, dvec3_normalize(vci_compute_polygon_normal(corners, 3)),
                                     0.01);
            EXPECT(is_listed_at_point(bsp, id, point), "triangle %zu of surface %u", i, id);
        }
    }
    vc_level_destroy(level);
}
