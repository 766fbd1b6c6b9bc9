// From the space that players see, a map shows only the fronts of its opaque surfaces. So a point
// from which a ray meets the back of one is enclosed, as a light probe inside geometry is.
#include "level/formats/quake3/enclosure.h"

#include "common/bsp/traversal.h"
#include "common/geometry/aabb.h"

// Unit vectors around +z, off the axes and diagonals on which a map's edges lie.
static constexpr dvec3 DIRECTIONS[] = {
    {0.031, 0.047, 0.9984},    {0.9650, 0.081, 0.2494},  {-0.073, 0.9656, 0.2496},
    {-0.9644, -0.089, 0.2490}, {0.067, -0.9661, 0.2493}, {0.53, 0.47, 0.7058},
    {-0.46, 0.54, 0.7048},     {-0.55, -0.45, 0.7036},   {0.48, -0.52, 0.7065}};

// A ray's end is probed at this fraction of its length, clear of the surface that stopped it.
constexpr double PROBE_RATIO = 0.75;

typedef struct enclosure_ray {
    const q3_map *map;
    dvec3 origin, direction;
    double inverse_direction[3];
    double hit_distance; // of the nearest hit so far
    bool hits_back_face;
    int64_t test_count;
} enclosure_ray;

static bool intersects_box(const enclosure_ray *ray, const vc_box *box) {
    double entry = 0, exit = ray->hit_distance;
    for (int k = 0; k < 3; k++) {
        const double start = dvec3_component(ray->origin, k);
        const double a = (box->min[k] - start) * ray->inverse_direction[k];
        const double b = (box->max[k] - start) * ray->inverse_direction[k];
        const double low = a < b ? a : b, high = a < b ? b : a;
        entry = low > entry ? low : entry;
        exit = high < exit ? high : exit;
    }
    return entry <= exit;
}

// Moller and Trumbore (1997).
static void intersect_surface(enclosure_ray *ray, uint32_t id) {
    const vc_level_entity *entity = &ray->map->level->entities[id];
    ray->test_count += entity->triangle_count;
    for (size_t i = 0; i < entity->triangle_count; i++) {
        const float *corners = entity->triangles + 9 * i;
        const dvec3 a = dvec3_load_floats(corners);
        const dvec3 ab = dvec3_sub(dvec3_load_floats(corners + 3), a);
        const dvec3 ac = dvec3_sub(dvec3_load_floats(corners + 6), a);
        const dvec3 p = dvec3_cross(ray->direction, ac), offset = dvec3_sub(ray->origin, a);
        const double determinant = dvec3_dot(ab, p), scaled_u = dvec3_dot(offset, p);
        if (scaled_u * (determinant - scaled_u) < 0 || determinant == 0) continue;
        const dvec3 q = dvec3_cross(offset, ab);
        const double u = scaled_u / determinant, v = dvec3_dot(ray->direction, q) / determinant;
        const double distance = dvec3_dot(ac, q) / determinant;
        if (v < 0 || u + v > 1 || distance <= 0 || distance >= ray->hit_distance) continue;
        ray->hit_distance = distance;
        ray->hits_back_face = determinant < 0 && ray->map->opacities[id] == OPAQUE_FROM_FRONT;
    }
}

// Visits the leaves between the two distances, front to back, up to the first hit or solid leaf.
static void trace_subtree(enclosure_ray *ray, int32_t child, double entry, double exit) {
    const vc_bsp *bsp = ray->map->bsp;
    while (child >= 0) {
        ray->test_count++;
        const vc_bsp_node *node = &bsp->nodes[child];
        const double start = plane_signed_distance(node->plane, ray->origin);
        const double rate = dvec3_dot(dvec3_load(node->plane), ray->direction);
        const bool starts_behind = start + entry * rate < 0, ends_behind = start + exit * rate < 0;
        if (starts_behind != ends_behind) {
            const double crossing = -start / rate;
            trace_subtree(ray, node->children[starts_behind], entry, crossing);
            if (ray->hit_distance <= crossing) return;
            entry = crossing;
        }
        child = node->children[ends_behind];
    }
    const vc_bsp_leaf *leaf = &bsp->leaves[~child];
    if (leaf->cluster < 0 && entry < ray->hit_distance) {
        ray->hit_distance = entry;
        ray->hits_back_face = false;
    }
    ray->test_count += leaf->entity_count;
    for (uint32_t i = 0; i < leaf->entity_count; i++) {
        const uint32_t id = bsp->leaf_entities[leaf->first_entity + i];
        if (ray->map->opacities[id] != NOT_OPAQUE &&
            intersects_box(ray, &ray->map->level->entities[id].bounds))
            intersect_surface(ray, id);
    }
}

static enclosure_ray cast_ray(const q3_map *map, dvec3 origin, dvec3 direction, int64_t *budget) {
    enclosure_ray result = {map,
                            origin,
                            direction,
                            {1 / direction.x, 1 / direction.y, 1 / direction.z},
                            .hit_distance = 2 * aabb_half_extent_sum(&map->bsp->bounds)};
    if (*budget > 0) trace_subtree(&result, get_bsp_root(map->bsp), 0, result.hit_distance);
    *budget -= result.test_count;
    return result;
}

static dvec3 get_direction(dvec3 normal, size_t index) {
    const dvec3 tangent = dvec3_perpendicular(normal), local = DIRECTIONS[index];
    const dvec3 in_plane =
        dvec3_add_scaled(dvec3_scale(tangent, local.x), dvec3_cross(normal, tangent), local.y);
    return dvec3_add_scaled(in_plane, normal, local.z);
}

bool vci_q3_is_enclosed(const q3_map *map, dvec3 point, dvec3 normal, int64_t *budget) {
    for (size_t i = 0; i < countof(DIRECTIONS); i++)
        if (cast_ray(map, point, get_direction(normal, i), budget).hits_back_face) return true;
    return false;
}

bool vci_q3_is_enclosed_without_gaps(const q3_map *map, dvec3 point, dvec3 normal,
                                     int64_t *budget) {
    dvec3 probes[countof(DIRECTIONS)];
    size_t probe_count = 0;
    for (size_t i = 0; i < countof(DIRECTIONS); i++) {
        const enclosure_ray result = cast_ray(map, point, get_direction(normal, i), budget);
        if (!result.hits_back_face)
            probes[probe_count++] =
                dvec3_add_scaled(point, result.direction, PROBE_RATIO * result.hit_distance);
    }
    if (probe_count == countof(DIRECTIONS)) return false;
    for (size_t i = 0; i < probe_count; i++)
        if (!vci_q3_is_enclosed(map, probes[i], normal, budget) &&
            !vci_q3_is_enclosed(map, probes[i], dvec3_scale(normal, -1), budget))
            return false;
    return true;
}
