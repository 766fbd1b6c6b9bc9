// The instances that a query draws. An entity is an instance of its model's cluster mesh, except
// that tiny entities and a map's surfaces are merged into batches until they move. A wall of tiles
// is then a few clusters.
#ifndef PLUGINS_OCCLUSION_OCCLUDERS_H
#define PLUGINS_OCCLUSION_OCCLUDERS_H

#include "plugins/occlusion/batch.h"
#include "plugins/occlusion/instance_tree.h"

typedef struct occluder_instance {
    const cluster_mesh *mesh;
    occluder_batch *batch; // nullptr unless it is a batch; then it owns both this and `mesh`
    uint32_t entity;       // VC_NONE for a batch, and for the level's polygons
    uint32_t layers;
    // Copied from `mesh`, which may be freed with its model before the instance is removed.
    uint32_t root, cluster_count, triangle_count;
    float vertex_error[3]; // the most on each axis, besides the rounding of the vertices themselves
    float thickness;       // how far behind the mesh a surface that lies on it may be
    bool has_transform, is_two_sided, is_in_tree;
} occluder_instance;

typedef struct entity_record {
    uint32_t instance; // 1 + its index, or 0
    bool is_listed;    // in `changed_ids`
    bool needs_update; // it has changed since the last commit, and has not been removed
} entity_record;

// Set the first three fields and leave the others zero.
typedef struct occluder_set {
    const vc_host *host;
    const vc_allocator *allocator;
    const level_solid *solid;
    DYNAMIC_ARRAY(occluder_instance) instances;
    DYNAMIC_ARRAY(entity_record) entities;      // by id
    uint32_array free_instances, dirty_batches; // both have capacity for every instance
    uint32_array changed_ids, instanced_ids, batched_ids;
    DYNAMIC_ARRAY(bvh_entry) new_leaves;
    instance_tree tree;
    uint64_t cluster_count, triangle_count; // of the instances in the tree
} occluder_set;

// The functions that return a bool return false if allocation fails.
[[nodiscard]] bool vci_occluders_update(occluder_set *set, const uint32_t *ids, uint32_t count);
void vci_occluders_remove(occluder_set *set, const uint32_t *ids, uint32_t count);
[[nodiscard]] bool vci_occluders_commit(occluder_set *set);
void vci_occluders_free(occluder_set *set);

// The factor by which the transform scales an area, averaged over its axes.
static inline float get_area_scale(const float transform[16]) {
    return (dot_floats(transform, transform) + dot_floats(transform + 4, transform + 4) +
            dot_floats(transform + 8, transform + 8)) /
           3;
}

#endif
