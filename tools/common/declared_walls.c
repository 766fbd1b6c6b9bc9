// Decides when an entity behind a declared wall counts as hidden on purpose, and not as missed.
#include "tools/common/declared_walls.h"

#include "tools/common/entity_mesh.h"
#include "tools/common/map_visibility.h"
#include "tools/common/program.h"

#include <string.h>

// Returns the level's data of type `kind` if a scheme of the chain reads it, and otherwise NULL.
static const void *find_chain_data(const vc_level *level, const vc_stage *stage, const char *kind) {
    for (uint32_t i = 0; i < vc_scheme_count(stage); i++) {
        const vc_plugin *plugin = vc_scheme_plugin(stage, i);
        for (const char *const *data_kind = plugin ? plugin->reads : nullptr;
             data_kind && *data_kind; data_kind++)
            if (strcmp(*data_kind, kind) == 0) return vc_level_find(level, kind);
    }
    return nullptr;
}

// Returns true if the chain reads data that declares walls, which a third party's data may do too.
// A baked BSP tree declares none: it is derived from the occluders.
static bool has_declared_walls(const vc_level *level, const vc_stage *stage) {
    for (uint32_t i = 0; i < level->data_count; i++) {
        const char *kind = level->data[i].kind;
        const bool is_tree =
            strcmp(kind, VC_DATA_BSP) == 0 || strcmp(kind, VC_DATA_BSP_PORTALS) == 0;
        if (strcmp(kind, VC_DATA_OCCLUDERS) != 0 && (!is_tree || find_map_tree(level)) &&
            find_chain_data(level, stage, kind))
            return true;
    }
    return false;
}

bool has_undrawn_declared_walls(const vc_level *level, const vc_stage *stage, uint32_t layers) {
    bool draws_walls = vc_level_find(level, VC_DATA_BSP), omits_walls = false;
    for (uint32_t id = 0; id < level->entity_count; id++) {
        const vc_level_entity *entity = &level->entities[id];
        if (!(entity->flags & VC_ENTITY_OCCLUDER) || entity->flags & VC_ENTITY_HIDDEN ||
            !entity->triangle_count)
            continue;
        if (!layers || layers & (entity->layers ? entity->layers : 1)) draws_walls = true;
        else omits_walls = true;
    }
    return (omits_walls || !draws_walls) && has_declared_walls(level, stage);
}

static void add_declared_boxes(clipped_walls *walls, const vc_level *level, const vc_stage *stage) {
    const vc_rooms *rooms = find_chain_data(level, stage, VC_DATA_ROOMS);
    const vc_groups *groups = find_chain_data(level, stage, VC_DATA_GROUPS);
    const vc_regions *regions = find_chain_data(level, stage, VC_DATA_REGIONS);
    for (uint32_t i = 0; rooms && i < rooms->room_count; i++)
        PUSH_OR_EXIT(walls->declared_boxes, get_room_bounds(&rooms->rooms[i]));
    for (uint32_t i = 0; groups && i < groups->group_count; i++)
        PUSH_OR_EXIT(walls->declared_boxes, groups->groups[i].box);
    for (uint32_t i = 0; regions && i < regions->region_count; i++)
        PUSH_OR_EXIT(walls->declared_boxes, regions->regions[i].box);
}

clipped_walls find_clipped_walls(const vc_level *level, const vc_stage *stage,
                                 const camera_rays *rays, const vc_observer *observer) {
    clipped_walls walls = {};
    if (observer->has_from) return walls; // a mirror's eye is behind its wall by design
    double near_radius = 0;
    ray_segment ray;
    for (int corner = 0; corner < 4; corner++)
        if (get_pixel_ray(rays, corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, &ray))
            near_radius = fmax(near_radius, ray.from);
    entity_mesh entity;
    for (uint32_t id = 0; id < level->entity_count; id++)
        if (level->entities[id].flags & VC_ENTITY_OCCLUDER &&
            get_entity_mesh(level, stage, id, &entity) &&
            point_aabb_distance(dvec3_load(observer->eye), &entity.info.world_bounds) < near_radius)
            add_entity_geometry(&walls.near_geometry, level, stage, id);
    if (walls.near_geometry.blockers.count) add_declared_boxes(&walls, level, stage);
    return walls;
}

void release_clipped_walls(clipped_walls *walls) {
    release_ray_geometry(&walls->near_geometry);
    ARRAY_FREE(&default_allocator, walls->declared_boxes);
}

static bool clips_occluder(const clipped_walls *walls, ray_segment ray) {
    const ray_segment clipped_part = {ray.origin, ray.direction, 0, ray.from};
    for (uint32_t i = 0; i < walls->near_geometry.blockers.count; i++) {
        const ray_triangle *triangle = &walls->near_geometry.blockers.items[i];
        dvec3 corners[3];
        for (int k = 0; k < 3; k++) corners[k] = dvec3_load_floats(triangle->corners[k]);
        if (intersect_segment_triangle(clipped_part, corners, triangle->two_sided) < INFINITY)
            return true;
    }
    return false;
}

double get_declared_wall_distance(const clipped_walls *walls, ray_segment ray) {
    double min_distance = INFINITY;
    if (!walls->declared_boxes.count || !clips_occluder(walls, ray)) return min_distance;
    for (uint32_t i = 0; i < walls->declared_boxes.count; i++) {
        ray_segment inside = ray;
        if (clip_segment_to_box(&inside, &walls->declared_boxes.items[i]))
            min_distance = fmin(min_distance, inside.from > ray.from ? inside.from : inside.to);
    }
    return min_distance;
}
