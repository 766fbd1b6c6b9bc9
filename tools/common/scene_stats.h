// Statistics of a Stage's entities that are not hidden: their bounds, typical size and layers.
#ifndef TOOLS_COMMON_SCENE_STATS_H
#define TOOLS_COMMON_SCENE_STATS_H

#include "tools/common/entity_mesh.h"

// Sizes and camera positions are clamped to this, so that their squares fit in a float.
constexpr double MAX_SCENE_COORDINATE = 1e16;

typedef struct scene_stats {
    const vc_level *level;
    const vc_stage *stage;
    axis_basis axes;
    uint32_t entity_count; // the length of `ids` and `boxes`
    uint32_t *ids;
    vc_box *boxes, bounds; // in world space: of each entity, and of all
    double unit_length;    // the median entity's longest side, used as the level's unit of length
    bool has_occluders;
    uint32_t layers; // the union of the entities' layer masks
} scene_stats;

scene_stats compute_scene_stats(const vc_level *level, const vc_stage *stage);
void release_scene_stats(scene_stats *stats);

// Returns a near plane distance that suits the level's unit of length.
double get_near_distance(const scene_stats *stats);

#endif
