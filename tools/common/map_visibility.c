// Applies a Quake 3 map's areas and PVS to single points, with no help from any plugin.
#include "tools/common/map_visibility.h"

#include "tools/common/program.h"

const vc_bsp *find_map_tree(const vc_level *level) {
    const vc_bsp *tree = vc_level_find(level, VC_DATA_BSP);
    if (!tree || !tree->node_count) return nullptr;
    // A bake makes portals, no areas, and one solid leaf, which is the first.
    const bool may_be_baked = vc_level_find(level, VC_DATA_BSP_PORTALS) && !tree->area_count;
    for (uint32_t i = may_be_baked ? 1 : 0; i < tree->leaf_count; i++)
        if (tree->leaves[i].cluster < 0) return tree;
    return nullptr;
}

static const vc_bsp_leaf *find_leaf(const vc_bsp *tree, dvec3 point) {
    int32_t index = 0;
    while (index >= 0) {
        const vc_bsp_node *node = &tree->nodes[index];
        index = node->children[plane_signed_distance(node->plane, point) < 0];
    }
    return &tree->leaves[~index];
}

static bool is_area_portal_open(const vc_area_portal *portal, const vc_stage *stage) {
    uint32_t door;
    return !portal->door || vc_door_find(stage, portal->door, &door, nullptr) != VC_OK ||
           vc_door_is_open(stage, door);
}

static bool *find_reachable_areas(const vc_bsp *tree, const vc_stage *stage, int32_t start_area) {
    bool *reachable = allocate_zeroed(tree->area_count, sizeof *reachable);
    reachable[start_area] = true;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (uint32_t i = 0; i < tree->area_portal_count; i++) {
            const vc_area_portal *portal = &tree->area_portals[i];
            bool *first = &reachable[portal->areas[0]], *second = &reachable[portal->areas[1]];
            if (*first != *second && is_area_portal_open(portal, stage))
                *first = *second = has_grown = true;
        }
    }
    return reachable;
}

map_visibility create_map_visibility(const vc_bsp *tree, const vc_stage *stage, dvec3 eye) {
    map_visibility visibility = {.tree = tree};
    if (!tree) return visibility;
    const vc_bsp_leaf *leaf = find_leaf(tree, eye);
    if (leaf->cluster < 0) return visibility;
    if (tree->pvs)
        visibility.pvs_row = tree->pvs + (size_t)leaf->cluster * ((tree->cluster_count + 7) / 8);
    if (leaf->area >= 0) visibility.reachable_areas = find_reachable_areas(tree, stage, leaf->area);
    return visibility;
}

void release_map_visibility(map_visibility *visibility) { free(visibility->reachable_areas); }

bool is_culled_by_map(const map_visibility *visibility, dvec3 point, bool is_behind_solid) {
    if (!visibility->tree) return false;
    const vc_bsp_leaf *leaf = find_leaf(visibility->tree, point);
    if (leaf->cluster < 0) return is_behind_solid;
    if (visibility->reachable_areas && leaf->area >= 0 && !visibility->reachable_areas[leaf->area])
        return true;
    return is_behind_solid && visibility->pvs_row &&
           !(visibility->pvs_row[leaf->cluster / 8] >> leaf->cluster % 8 & 1);
}
