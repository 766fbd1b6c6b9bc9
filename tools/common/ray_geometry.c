// Converts a level's entities, doors, portals and occluders to the triangles and boxes that
// reference rays are cast at.
#include "tools/common/ray_geometry.h"

#include "common/base/name_table.h"
#include "tools/common/entity_mesh.h"
#include "tools/common/map_visibility.h"
#include "tools/common/program.h"

#include <string.h>

// Returns true if the entity's bounds do not contain its triangles, as for a skinned pose. It is
// then drawn anywhere within its bounds, and blocks nothing.
static bool has_stale_triangles(const entity_mesh *entity) {
    // Relative to the largest coordinate; it exceeds any rounding of the bounds.
    constexpr float RELATIVE_TOLERANCE = 1e-4F;
    const vc_box *bounds = &entity->info.bounds;
    float tolerance = 0;
    for (int k = 0; k < 3; k++)
        tolerance = fmaxf(tolerance, RELATIVE_TOLERANCE * fmaxf(-bounds->min[k], bounds->max[k]));
    for (size_t i = 0; i < 9 * (size_t)entity->triangle_count; i++)
        if (entity->triangles[i] < bounds->min[i % 3] - tolerance ||
            entity->triangles[i] > bounds->max[i % 3] + tolerance)
            return true;
    return false;
}

// Returns true if all of the entity's triangles face the same direction.
static bool is_flat(const entity_mesh *entity) {
    // The length of the summed normals, as a fraction of the summed areas.
    constexpr double MIN_ALIGNMENT = 0.999;
    dvec3 normal_sum = {};
    double area_sum = 0;
    for (uint32_t i = 0; i < entity->triangle_count; i++) {
        dvec3 corners[3];
        get_world_triangle(entity, i, corners);
        const dvec3 normal =
            dvec3_cross(dvec3_sub(corners[1], corners[0]), dvec3_sub(corners[2], corners[0]));
        normal_sum = dvec3_add(normal_sum, normal);
        area_sum += dvec3_length(normal);
    }
    return dvec3_length(normal_sum) >= MIN_ALIGNMENT * area_sum;
}

static bool has_authored_spaces(const vc_level *level) {
    return vc_level_find(level, VC_DATA_ROOMS) || vc_level_find(level, VC_DATA_GROUPS) ||
           vc_level_find(level, VC_DATA_REGIONS);
}

static void push_reversed(ray_triangle_array *triangles, ray_triangle triangle) {
    ray_triangle reversed = triangle;
    memcpy(reversed.corners[0], triangle.corners[2], sizeof *triangle.corners);
    memcpy(reversed.corners[2], triangle.corners[0], sizeof *triangle.corners);
    PUSH_OR_EXIT(*triangles, reversed);
}

void add_entity_geometry(ray_geometry *geometry, const vc_level *level, const vc_stage *stage,
                         uint32_t id) {
    entity_mesh entity;
    if (!get_entity_mesh(level, stage, id, &entity)) return;
    const vc_level_entity *source = &level->entities[id];
    const bool is_box = !entity.triangles || has_stale_triangles(&entity);
    if (is_box)
        PUSH_OR_EXIT(geometry->box_entities,
                     (box_entity){entity.info.world_bounds, id, entity.info.layers});
    if (is_box && !source->door) return;

    uint32_t door = VC_NONE;
    if (source->door) CHECK_OR_EXIT(vc_door_find(stage, source->door, &door, &error));
    // A flat panel closes its doorway from both sides. So does any panel at an authored portal,
    // where the author has declared that sight ends, even if the near plane clips its front.
    const bool back_blocks = source->door && (has_authored_spaces(level) || is_flat(&entity));
    for (uint32_t i = 0; i < entity.triangle_count; i++) {
        const vc_material *material = get_triangle_material(level, id, i);
        ray_triangle triangle = {.entity = is_box ? VC_NONE : id,
                                 .layers = entity.info.layers,
                                 .door = VC_NONE,
                                 .two_sided = source->flags & VC_ENTITY_TWO_SIDED ||
                                              (material && material->two_sided),
                                 .is_opaque = is_triangle_opaque(level, id, i)};
        dvec3 corners[3];
        get_world_triangle(&entity, i, corners);
        for (int k = 0; k < 3; k++) dvec3_store_floats(triangle.corners[k], corners[k]);
        const bool always_blocks = triangle.is_opaque && source->flags & VC_ENTITY_OCCLUDER;
        PUSH_OR_EXIT(*(always_blocks ? &geometry->blockers : &geometry->non_blockers), triangle);
        if (!triangle.is_opaque || !source->door) continue;
        triangle.door = door;
        triangle.entity = id;
        PUSH_OR_EXIT(geometry->blockers, triangle);
        triangle.entity = VC_NONE;
        if (back_blocks && !triangle.two_sided) push_reversed(&geometry->blockers, triangle);
    }
}

constexpr ray_triangle DECLARED_BLOCKER = {
    .entity = VC_NONE, .layers = UINT32_MAX, .door = VC_NONE, .is_opaque = true};

static void add_polygon(ray_geometry *geometry, const float *points, size_t point_count,
                        ray_triangle triangle) {
    for (size_t i = 2; i < point_count; i++) {
        memcpy(triangle.corners[0], points, sizeof *triangle.corners);
        memcpy(triangle.corners[1], points + 3 * (i - 1), 2 * sizeof *triangle.corners);
        PUSH_OR_EXIT(geometry->blockers, triangle);
    }
}

static void add_door_polygon(ray_geometry *geometry, const vc_stage *stage, const char *door_name,
                             const float *points, uint32_t point_count) {
    ray_triangle triangle = DECLARED_BLOCKER;
    triangle.two_sided = true;
    if (vc_door_find(stage, door_name, &triangle.door, nullptr) == VC_OK)
        add_polygon(geometry, points, point_count, triangle);
}

vc_box get_room_bounds(const vc_room *room) {
    vc_box box = room->box;
    for (size_t i = 0; i < 3 * (size_t)room->point_count; i++) {
        box.min[i % 3] = i < 3 ? room->points[i] : fminf(box.min[i % 3], room->points[i]);
        box.max[i % 3] = i < 3 ? room->points[i] : fmaxf(box.max[i % 3], room->points[i]);
    }
    return box;
}

// Returns the center of the part of the room that is nearest to `point`.
static dvec3 find_room_center(const vc_rooms *rooms, const char *name, dvec3 point) {
    dvec3 center = point;
    double min_distance = INFINITY;
    for (const vc_room *room = rooms->rooms; room < rooms->rooms + rooms->room_count; room++) {
        if (strcmp(room->name, name) != 0) continue;
        const vc_box box = get_room_bounds(room);
        double distance = -INFINITY;
        for (int k = 0; k < 3; k++)
            distance = fmax(distance, fmax(box.min[k] - dvec3_component(point, k),
                                           dvec3_component(point, k) - box.max[k]));
        if (distance >= min_distance) continue;
        min_distance = distance;
        center = get_box_center(&box);
    }
    return center;
}

// Adds a blocker whose front faces the portal's second room.
static void add_one_way_portal(ray_geometry *geometry, const vc_rooms *rooms,
                               const vc_portal *portal) {
    const dvec3 point = dvec3_load_floats(portal->points);
    const dvec3 direction = dvec3_sub(find_room_center(rooms, portal->rooms[1], point),
                                      find_room_center(rooms, portal->rooms[0], point));
    const uint32_t first_index = geometry->blockers.count;
    add_polygon(geometry, portal->points, portal->point_count, DECLARED_BLOCKER);
    for (uint32_t i = first_index; i < geometry->blockers.count; i++) {
        float (*corners)[3] = geometry->blockers.items[i].corners;
        const dvec3 b = dvec3_load_floats(corners[1]), c = dvec3_load_floats(corners[2]);
        if (dvec3_dot(dvec3_cross(dvec3_sub(b, point), dvec3_sub(c, point)), direction) >= 0)
            continue;
        dvec3_store_floats(corners[1], c);
        dvec3_store_floats(corners[2], b);
    }
}

static void add_authored_openings(ray_geometry *geometry, const vc_level *level,
                                  const vc_stage *stage) {
    name_table doors_with_panels = {};
    for (uint32_t id = 0; id < level->entity_count; id++) {
        const char *door = level->entities[id].door;
        if (door && vci_name_table_insert(&doors_with_panels, &default_allocator, door) == VC_NONE)
            exit_with_error("out of memory");
    }
    const vc_rooms *rooms = vc_level_find(level, VC_DATA_ROOMS);
    for (uint32_t i = 0; rooms && i < rooms->portal_count; i++) {
        const vc_portal *portal = &rooms->portals[i];
        if (portal->door && vci_name_table_find(&doors_with_panels, portal->door) == VC_NONE)
            add_door_polygon(geometry, stage, portal->door, portal->points, portal->point_count);
        if (portal->one_way) add_one_way_portal(geometry, rooms, portal);
    }
    const vc_regions *regions = vc_level_find(level, VC_DATA_REGIONS);
    for (uint32_t i = 0; regions && i < regions->region_count; i++)
        for (uint32_t k = 0; k < regions->regions[i].opening_count; k++) {
            const vc_opening *opening = &regions->regions[i].openings[k];
            if (opening->door && vci_name_table_find(&doors_with_panels, opening->door) == VC_NONE)
                add_door_polygon(geometry, stage, opening->door, opening->points,
                                 opening->point_count);
        }
    vci_name_table_free(&doors_with_panels, &default_allocator);
}

void add_declared_blockers(ray_geometry *geometry, const vc_level *level, const vc_stage *stage) {
    add_authored_openings(geometry, level, stage);
    const bool is_map = find_map_tree(level);
    const vc_bsp_portals *portals = is_map ? vc_level_find(level, VC_DATA_BSP_PORTALS) : nullptr;
    for (uint32_t i = 0; portals && i < portals->portal_count; i++) {
        const vc_bsp_portal *portal = &portals->portals[i];
        if (portal->door == VC_NONE) continue;
        add_door_polygon(geometry, stage, portals->doors[portal->door],
                         portals->points + 3 * (size_t)portal->first_point, portal->point_count);
    }
    // A map's occluders that belong to no entity are the faces of its solid.
    if (is_map && !is_solid_opaque(level)) return;
    const vc_occluders *occluders = vc_level_find(level, VC_DATA_OCCLUDERS);
    for (uint32_t i = 0; occluders && i < occluders->occluder_count; i++)
        add_polygon(geometry, occluders->points + 3 * (size_t)occluders->occluders[i].first_point,
                    occluders->occluders[i].point_count, DECLARED_BLOCKER);
}

void release_ray_geometry(ray_geometry *geometry) {
    ARRAY_FREE(&default_allocator, geometry->blockers);
    ARRAY_FREE(&default_allocator, geometry->non_blockers);
    ARRAY_FREE(&default_allocator, geometry->box_entities);
}

bool is_solid_opaque(const vc_level *level) {
    for (uint32_t id = 0; level->art && id < level->entity_count; id++)
        if (level->entities[id].flags & VC_ENTITY_OCCLUDER) return false;
    return true;
}
