// Collects the world bounds of a Stage's entities, and derives a unit of length from them.
#include "tools/common/scene_stats.h"

#include "common/geometry/aabb.h"
#include "tools/common/program.h"

constexpr int MAX_SAMPLE_COUNT = 1024;

// In units of scene_stats.unit_length.
constexpr double NEAR_DISTANCE = 1.0 / 32;

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double get_longest_side(const vc_box *box) {
    double side = 0;
    for (int k = 0; k < 3; k++) side = fmax(side, (double)box->max[k] - box->min[k]);
    return side;
}

static double estimate_median_size(const scene_stats *stats) {
    double sizes[MAX_SAMPLE_COUNT];
    uint32_t count = 0;
    for (uint32_t i = 0; i < stats->entity_count; i += stats->entity_count / MAX_SAMPLE_COUNT + 1)
        if ((sizes[count] = get_longest_side(&stats->boxes[i])) > 0) count++;
    qsort(sizes, count, sizeof *sizes, compare_doubles);
    if (count) return sizes[count / 2];
    double scene_size = get_longest_side(&stats->bounds); // every entity is a point
    return scene_size > 0 ? scene_size / 16 : 1;
}

scene_stats compute_scene_stats(const vc_level *level, const vc_stage *stage) {
    uint32_t id_limit = vc_stage_id_limit(stage);
    scene_stats stats = {.level = level,
                         .stage = stage,
                         .axes = make_axis_basis(level->up),
                         .ids = allocate_zeroed(id_limit, sizeof *stats.ids),
                         .boxes = allocate_zeroed(id_limit, sizeof *stats.boxes),
                         .bounds = aabb_make_empty()};
    entity_mesh entity;
    for (uint32_t id = 0; id < id_limit; id++) {
        if (!get_entity_mesh(level, stage, id, &entity)) continue;
        stats.ids[stats.entity_count] = id;
        stats.boxes[stats.entity_count++] = entity.info.world_bounds;
        aabb_expand(&stats.bounds, &entity.info.world_bounds);
        stats.layers |= entity.info.layers;
        stats.has_occluders |= entity.triangles && entity.info.flags & VC_ENTITY_OCCLUDER;
    }
    if (!stats.entity_count) stats.bounds = (vc_box){{}, {}};
    stats.unit_length = fmin(estimate_median_size(&stats), MAX_SCENE_COORDINATE);
    return stats;
}

void release_scene_stats(scene_stats *stats) {
    free(stats->ids);
    free(stats->boxes);
}

double get_near_distance(const scene_stats *stats) { return NEAR_DISTANCE * stats->unit_length; }
