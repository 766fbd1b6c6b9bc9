// Generates random camera poses: on floors, in doorways, and against walls and door panels.
#include "tools/common/poses.h"

#include "common/base/random.h"
#include "common/geometry/aabb.h"
#include "tools/common/segment.h"

constexpr int MAX_PLACEMENT_ATTEMPTS = 40;

// These three are in units of scene_stats.unit_length.
constexpr double MIN_CLEARANCE = 1.0 / 8; // between the eye and any solid
constexpr double MAX_ENTITY_OFFSET = 3;   // between the eye and the entity that it is placed near
constexpr double EYE_HEIGHT = 2.5;        // above the floor

// The heights of the nearest surfaces below and above a point, and whether each faces the point.
typedef struct vertical_gap {
    double floor, ceiling;
    bool floor_is_front_facing, ceiling_is_front_facing;
} vertical_gap;

// Updates `gap` with the triangle, if the vertical line through `point` intersects it.
static void narrow_vertical_gap(vertical_gap *gap, axis_basis axes, dvec3 point,
                                const dvec3 corners[3], bool two_sided) {
    dvec3 up = compose_vector(axes, 0, 0, 1);
    double weights[3], area = 0, height = 0;
    for (int i = 0; i < 3; i++) {
        dvec3 a = dvec3_sub(corners[(i + 1) % 3], point),
              b = dvec3_sub(corners[(i + 2) % 3], point);
        area += weights[i] = dvec3_dot(dvec3_cross(a, b), up);
        height += weights[i] * dvec3_dot(corners[i], up);
    }
    if (area == 0 || weights[0] * area < 0 || weights[1] * area < 0 || weights[2] * area < 0)
        return;
    height /= area;
    if (height <= dvec3_dot(point, up)) {
        if (height < gap->floor) return;
        gap->floor = height;
        gap->floor_is_front_facing = two_sided || area > 0;
    } else if (height < gap->ceiling) {
        gap->ceiling = height;
        gap->ceiling_is_front_facing = two_sided || area < 0;
    }
}

static vertical_gap find_vertical_gap(const scene_stats *stats, dvec3 point) {
    vertical_gap gap = {-INFINITY, INFINITY, false, true};
    vc_box vertical_line;
    dvec3_store_floats(vertical_line.min, point);
    dvec3_store_floats(vertical_line.max, point);
    vertical_line.min[stats->axes.up] = -FLT_MAX;
    vertical_line.max[stats->axes.up] = FLT_MAX;
    entity_mesh entity;
    for (uint32_t i = 0; i < stats->entity_count; i++) {
        if (!aabb_overlaps(&stats->boxes[i], &vertical_line) ||
            !get_entity_mesh(stats->level, stats->stage, stats->ids[i], &entity) ||
            (stats->has_occluders && !(entity.info.flags & VC_ENTITY_OCCLUDER)))
            continue;
        for (uint32_t triangle_index = 0; triangle_index < entity.triangle_count;
             triangle_index++) {
            dvec3 corners[3];
            get_world_triangle(&entity, triangle_index, corners);
            narrow_vertical_gap(&gap, stats->axes, point, corners,
                                entity.info.flags & VC_ENTITY_TWO_SIDED);
        }
    }
    return gap;
}

static bool is_near_solid(const scene_stats *stats, dvec3 eye) {
    const vc_bsp *bsp = vc_stage_data(stats->stage, VC_DATA_BSP);
    double clearance = MIN_CLEARANCE * stats->unit_length;
    for (int k = 0; k < 3; k++) {
        dvec3 axis = {k == 0, k == 1, k == 2};
        if (find_solid_entry(bsp, (ray_segment){eye, axis, -clearance, clearance}) < INFINITY)
            return true;
    }
    return false;
}

static dvec3 choose_direction(axis_basis axes, uint64_t *rng_state) {
    double yaw = rng_between(rng_state, 0, 2) * MATH_PI;
    double pitch = rng_between(rng_state, -0.3F, 0.2F);
    return make_direction(axes, yaw, pitch);
}

static const vc_box *choose_entity_box(const scene_stats *stats, uint64_t *rng_state) {
    return stats->entity_count ? &stats->boxes[rng_below(rng_state, stats->entity_count)]
                               : &stats->bounds;
}

static dvec3 choose_point_near_entity(const scene_stats *stats, uint64_t *rng_state) {
    const vc_box *box = choose_entity_box(stats, rng_state);
    double point[3];
    for (int k = 0; k < 3; k++) {
        double offset =
            k == stats->axes.up ? MIN_CLEARANCE : MAX_ENTITY_OFFSET * rng_between(rng_state, -1, 1);
        point[k] = fmin(fmax(aabb_center(box, k), -MAX_SCENE_COORDINATE), MAX_SCENE_COORDINATE) +
                   offset * stats->unit_length;
    }
    return dvec3_load(point);
}

// Returns a pose on a floor near a random entity, so that poses are dense where entities are. It is
// inside a wall only if every attempt was.
static viewer_pose choose_pose_on_floor(const scene_stats *stats, uint64_t *rng_state) {
    viewer_pose best = {.forward = choose_direction(stats->axes, rng_state)};
    dvec3 up = compose_vector(stats->axes, 0, 0, 1);
    enum {
        PLACEMENT_NONE,
        PLACEMENT_IN_SOLID,
        PLACEMENT_AIRBORNE,
        PLACEMENT_ON_FLOOR
    } placement = PLACEMENT_NONE;
    for (int i = 0;
         i < (stats->has_occluders ? MAX_PLACEMENT_ATTEMPTS : 1) && placement != PLACEMENT_ON_FLOOR;
         i++) {
        dvec3 eye = choose_point_near_entity(stats, rng_state);
        vertical_gap gap = find_vertical_gap(stats, eye);
        double gap_height = gap.ceiling - gap.floor;
        bool is_on_floor =
            gap.floor_is_front_facing && gap_height > 2 * MIN_CLEARANCE * stats->unit_length;
        if (is_on_floor) {
            double height = gap.floor + fmin(gap_height / 2, EYE_HEIGHT * stats->unit_length);
            eye = dvec3_add_scaled(eye, up, height - dvec3_dot(eye, up));
        }
        bool is_free = gap.ceiling_is_front_facing && !is_near_solid(stats, eye);
        if (!is_free && placement != PLACEMENT_NONE) continue;
        placement = !is_free      ? PLACEMENT_IN_SOLID
                    : is_on_floor ? PLACEMENT_ON_FLOOR
                                  : PLACEMENT_AIRBORNE;
        best.eye = eye;
    }
    // Without a floor a level view may be empty, so look at a random entity.
    dvec3 direction =
        placement == PLACEMENT_ON_FLOOR
            ? best.forward
            : dvec3_sub(get_box_center(choose_entity_box(stats, rng_state)), best.eye);
    if (dvec3_length(direction) > 0) best.forward = dvec3_normalize(direction);
    return best;
}

typedef struct doorway_polygon {
    const float *points;
    uint32_t count;
} doorway_polygon;

static doorway_polygon choose_doorway(const vc_stage *stage, uint64_t *rng_state) {
    const vc_rooms *rooms = vc_stage_data(stage, VC_DATA_ROOMS);
    const vc_bsp_portals *tree = vc_stage_data(stage, VC_DATA_BSP_PORTALS);
    const vc_regions *regions = vc_stage_data(stage, VC_DATA_REGIONS);
    if (rooms && rooms->portal_count) {
        const vc_portal *portal = &rooms->portals[rng_below(rng_state, rooms->portal_count)];
        return (doorway_polygon){portal->points, portal->point_count};
    }
    if (tree && tree->portal_count) {
        const vc_bsp_portal *portal = &tree->portals[rng_below(rng_state, tree->portal_count)];
        return (doorway_polygon){tree->points + 3 * (size_t)portal->first_point,
                                 portal->point_count};
    }
    if (!regions || !regions->region_count) return (doorway_polygon){};
    const vc_region *region = &regions->regions[rng_below(rng_state, regions->region_count)];
    if (!region->opening_count) return (doorway_polygon){};
    const vc_opening *opening = &region->openings[rng_below(rng_state, region->opening_count)];
    return (doorway_polygon){opening->points, opening->point_count};
}

// Chooses a pose in the plane of a random portal or opening, or within two near distances of it.
// Returns false if it finds none.
static bool choose_pose_in_doorway(const scene_stats *stats, uint64_t *rng_state,
                                   viewer_pose *result) {
    for (int i = 0; i < MAX_PLACEMENT_ATTEMPTS; i++) {
        doorway_polygon doorway = choose_doorway(stats->stage, rng_state);
        if (!doorway.count) continue;
        dvec3 center = {};
        for (size_t k = 0; k < doorway.count; k++)
            center = dvec3_add_scaled(center, dvec3_load_floats(doorway.points + 3 * k),
                                      1.0 / doorway.count);
        result->forward = choose_direction(stats->axes, rng_state);
        double step = rng_next(rng_state) & 1 ? 0 : rng_between(rng_state, -2, 2);
        result->eye = dvec3_add_scaled(center, result->forward, step * get_near_distance(stats));
        if (!is_near_solid(stats, result->eye)) return true;
    }
    return false;
}

viewer_pose choose_pose(const scene_stats *stats, const vc_level *level, uint32_t pose_index,
                        uint64_t *rng_state) {
    constexpr int MAX_SPAWN_POSE_COUNT = 3;
    if (pose_index < level->spawn_count && pose_index < MAX_SPAWN_POSE_COUNT)
        return (viewer_pose){dvec3_load_floats(level->spawns[pose_index].eye),
                             dvec3_load_floats(level->spawns[pose_index].forward)};
    viewer_pose result;
    return pose_index % 4 == 3 && choose_pose_in_doorway(stats, rng_state, &result)
               ? result
               : choose_pose_on_floor(stats, rng_state);
}

// Returns the distance to the first occluder or door panel along the ray, or INFINITY.
static double find_wall_distance(const scene_stats *stats, viewer_pose ray) {
    const ray_segment whole_ray = {ray.eye, ray.forward, 0, INFINITY};
    double min_distance = INFINITY;
    entity_mesh entity;
    for (uint32_t i = 0; i < stats->entity_count; i++) {
        const vc_level_entity *source = &stats->level->entities[stats->ids[i]];
        ray_segment remaining = {ray.eye, ray.forward, 0, min_distance};
        if (!(source->door || (source->flags & VC_ENTITY_OCCLUDER && source->triangle_count)) ||
            !clip_segment_to_box(&remaining, &stats->boxes[i]) ||
            !get_entity_mesh(stats->level, stats->stage, stats->ids[i], &entity))
            continue;
        for (uint32_t k = 0; k < entity.triangle_count; k++) {
            dvec3 corners[3];
            get_world_triangle(&entity, k, corners);
            const bool two_sided = source->door || source->flags & VC_ENTITY_TWO_SIDED;
            min_distance =
                fmin(min_distance, intersect_segment_triangle(whole_ray, corners, two_sided));
        }
    }
    return min_distance;
}

// Returns the bounds of a random door panel, or NULL if the level has none.
static const vc_box *choose_door_panel(const scene_stats *stats, uint64_t *rng_state) {
    const vc_box *chosen = nullptr;
    for (uint32_t i = 0, panel_count = 0; i < stats->entity_count; i++)
        if (stats->level->entities[stats->ids[i]].door && !rng_below(rng_state, ++panel_count))
            chosen = &stats->boxes[i];
    return chosen;
}

// Returns a pose just outside the panel's bounds that looks at its center, roughly along its
// thinnest axis.
static viewer_pose choose_pose_before_panel(const scene_stats *stats, const vc_box *panel,
                                            uint64_t *rng_state) {
    const dvec3 size = get_box_size(panel);
    const int axis = size.x <= size.y && size.x <= size.z ? 0 : size.y <= size.z ? 1 : 2;
    const dvec3 normal = {axis == 0, axis == 1, axis == 2};
    const dvec3 forward =
        dvec3_normalize(dvec3_add_scaled(dvec3_scale(normal, rng_next(rng_state) & 1 ? 2 : -2),
                                         choose_direction(stats->axes, rng_state), 1));
    const double distance = dvec3_component(size, axis) + get_near_distance(stats);
    return (viewer_pose){dvec3_add_scaled(get_box_center(panel), forward, -distance), forward};
}

// Chooses a pose so near to a wall or a door panel that the near plane clips it, wholly or in part.
// Returns false if it finds none.
static bool choose_pose_at_wall(const scene_stats *stats, bool prefers_door, uint64_t *rng_state,
                                viewer_pose *result) {
    constexpr int MAX_ATTEMPT_COUNT = 8;
    for (int attempt = 0; attempt < MAX_ATTEMPT_COUNT; attempt++) {
        const vc_box *panel = prefers_door ? choose_door_panel(stats, rng_state) : nullptr;
        if (!panel && !stats->has_occluders) return false;
        *result = panel ? choose_pose_before_panel(stats, panel, rng_state)
                        : choose_pose_on_floor(stats, rng_state);
        const double distance = find_wall_distance(stats, *result);
        if (isinf(distance)) continue;
        const double gap = get_near_distance(stats) * rng_between(rng_state, 0.1F, 1);
        result->eye = dvec3_add_scaled(result->eye, result->forward, fmax(distance - gap, 0));
        return true;
    }
    return false;
}

viewer_pose choose_check_pose(const scene_stats *stats, uint32_t pose_index, uint64_t *rng_state) {
    viewer_pose result;
    if (pose_index % 6 == 2 && choose_pose_at_wall(stats, pose_index % 12 == 8, rng_state, &result))
        return result;
    return choose_pose(stats, stats->level, pose_index, rng_state);
}

uint32_t choose_pose_layers(const scene_stats *stats, uint32_t pose_index, uint64_t *rng_state) {
    const uint32_t layer_count = (uint32_t)__builtin_popcount(stats->layers);
    if (layer_count < 2 || pose_index % 2 == 0) return 0;
    uint32_t layers = stats->layers;
    for (uint32_t i = rng_below(rng_state, layer_count); i > 0; i--) layers &= layers - 1;
    return layers & -layers;
}

// Returns true if the line from `eye` to `target` crosses the bounds of an occluder that do not
// contain `target`.
static bool is_occluder_box_between(const scene_stats *stats, dvec3 eye, dvec3 target) {
    entity_mesh entity;
    for (uint32_t i = 0; i < stats->entity_count; i++) {
        ray_segment line = {eye, dvec3_sub(target, eye), 0, 1};
        if (clip_segment_to_box(&line, &stats->boxes[i]) && line.to < 1 &&
            get_entity_mesh(stats->level, stats->stage, stats->ids[i], &entity) &&
            entity.info.flags & VC_ENTITY_OCCLUDER)
            return true;
    }
    return false;
}

viewer_pose choose_pose_facing(const scene_stats *stats, const vc_box *box, uint64_t *rng_state) {
    dvec3 center = get_box_center(box);
    viewer_pose result;
    for (int i = 0; i < MAX_PLACEMENT_ATTEMPTS; i++) {
        result.forward = choose_direction(stats->axes, rng_state);
        result.eye =
            dvec3_add_scaled(center, result.forward, -MAX_ENTITY_OFFSET * stats->unit_length);
        if (!is_occluder_box_between(stats, result.eye, center)) break;
    }
    return result;
}

bool should_close_door(uint32_t pose_index, uint64_t *rng_state) {
    return pose_index % 3 == 1 ? rng_next(rng_state) & 1 : pose_index % 3 == 2;
}
