#include "plugins/occlusion/bvh.h"

bvh_entry vci_bvh_summarize_node(const occluder_bvh_node *node, uint32_t index) {
    bvh_entry summary = {aabb_make_empty(), 0, index};
    for (uint32_t lane = 0; lane < VC_LANES && node->areas[lane] > 0; lane++) {
        const vc_box bounds = block_get_aabb(&node->bounds, lane);
        aabb_expand(&summary.bounds, &bounds);
        summary.area = max_float(summary.area, node->areas[lane]);
    }
    return summary;
}

static uint32_t count_parents(uint32_t count) { return (count + VC_LANES - 1) / VC_LANES; }

uint32_t vci_bvh_count_nodes(uint32_t leaf_count) {
    uint32_t level_count = count_parents(leaf_count), total = level_count;
    while (level_count > 1) total += level_count = count_parents(level_count);
    return total;
}

void vci_bvh_build(occluder_bvh_node *nodes, const bvh_entry *leaves, uint32_t leaf_count,
                   kd_centroid *centroids) {
    for (uint32_t i = 0; i < leaf_count; i++) centroids[i] = kd_make_centroid(&leaves[i].bounds, i);
    vci_kd_sort_centroids(centroids, leaf_count);
    memset(nodes, 0, vci_bvh_count_nodes(leaf_count) * sizeof *nodes);
    for (uint32_t i = 0; i < leaf_count; i++)
        set_bvh_entry(&nodes[i / VC_LANES], i % VC_LANES, &leaves[centroids[i].id]);
    for (uint32_t first = 0, count = count_parents(leaf_count); count > 1;
         first += count, count = count_parents(count))
        for (uint32_t i = 0; i < count; i++) {
            const bvh_entry entry = vci_bvh_summarize_node(&nodes[first + i], first + i);
            set_bvh_entry(&nodes[first + count + i / VC_LANES], i % VC_LANES, &entry);
        }
}
