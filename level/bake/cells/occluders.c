// Collects the triangles of a level's static occluders and doors, and checks them against the
// limits of a bake.
#include "level/bake/cells/occluders.h"

#include "common/base/message.h"
#include "common/geometry/bounds_fit.h"
#include "common/geometry/polygon.h"
#include "level/entity_geometry.h"

// The tree extends past the occluders, and the coordinates of its portals must still fit in floats.
constexpr double MAX_OCCLUDER_COORDINATE = 1e30;

// How far the tree extends past the occluders, in multiples of their largest extent: always, and at
// most in order to contain an entity. More would widen the margins of every query.
constexpr float MIN_BOUNDS_PADDING = 1;
constexpr float MAX_BOUNDS_PADDING = 32;

static double get_max_abs_component(dvec3 v) { return fmax(fabs(v.x), fmax(fabs(v.y), fabs(v.z))); }

static world_triangle transform_triangle(const float points[9], const float *transform) {
    world_triangle triangle = {};
    for (int i = 0; i < 3; i++) {
        dvec3 local = dvec3_load_floats(points + 3 * i);
        triangle.corners[i] = transform ? dvec3_transform(transform, local) : local;
        double size = get_max_abs_component(triangle.corners[i]);
        for (int k = 0; transform && k < 3; k++) // Large terms may cancel; their errors do not.
            size = fmax(size, get_max_abs_component(dvec3_load_floats(transform + 4 * k)) *
                                  fabs(dvec3_component(local, k)));
        triangle.tolerance = fmax(triangle.tolerance, size * RELATIVE_ROUNDING_ERROR);
    }
    if (transform && is_mirror_transform(transform)) { // Keeps the same side as the front.
        dvec3 second = triangle.corners[1];
        triangle.corners[1] = triangle.corners[2];
        triangle.corners[2] = second;
    }
    return triangle;
}

static world_triangle get_world_triangle(const vc_level_entity *entity, uint32_t index) {
    return transform_triangle(entity->triangles + 9 * (size_t)index, entity->transform);
}

// A triangle thinner than its tolerance has no reliable plane. It is skipped, and the margins of
// its neighbors close the crack that it leaves.
static bool add_occluder(bake_context *context, bake_occluders *occluders,
                         occluder_triangle occluder) {
    const dvec3 *corners = occluder.geometry.corners;
    double max_edge_length = 0;
    for (int i = 0; i < 3; i++)
        max_edge_length =
            fmax(max_edge_length, dvec3_length(dvec3_sub(corners[i], corners[(i + 1) % 3])));
    occluder.area = dvec3_length(vci_compute_polygon_normal(corners, 3)) / 2;
    if (!(2 * occluder.area > max_edge_length * occluder.geometry.tolerance)) return true;
    for (int i = 0; i < 3; i++) {
        float point[3];
        dvec3_store_floats(point, corners[i]);
        aabb_expand_to_points(&occluders->bounds, point, 1);
    }
    return ARRAY_PUSH(context->allocator, occluders->triangles, occluder);
}

// Writes the 12 outward-facing triangles of `box` to `output`.
static void write_box_triangles(const vc_box *box, float *output) {
    static const int square[2][6] = {{0, 2, 3, 0, 3, 1}, {0, 1, 3, 0, 3, 2}};
    const float *ends[2] = {box->min, box->max};
    for (int face = 0; face < 6; face++) {
        int axis = face / 2, u = (axis + 1) % 3, v = (axis + 2) % 3;
        for (int i = 0; i < 6; i++, output += 3) {
            output[axis] = ends[face % 2][axis];
            output[u] = ends[square[face % 2][i] % 2][u];
            output[v] = ends[square[face % 2][i] / 2][v];
        }
    }
}

// See vc_model_fits_bounds. All-zero bounds mean those of the triangles.
static bool has_stale_triangles(const vc_level_entity *entity) {
    if (aabb_contains(&(vc_box){}, &entity->bounds)) return false;
    const vc_box triangle_bounds =
        vci_compute_triangle_bounds(entity->triangles, entity->triangle_count);
    return !fits_bounds(&triangle_bounds, &entity->bounds);
}

bool vci_is_static_occluder(const vc_level_entity *entity) {
    return entity->flags & VC_ENTITY_OCCLUDER && !(entity->flags & VC_ENTITY_HIDDEN) &&
           !entity->movable && !entity->door &&
           entity->triangle_count > entity->transparent_triangle_count &&
           !has_stale_triangles(entity);
}

static bool blocks_sight(const vc_level_entity *entity) {
    if (!entity->door) return vci_is_static_occluder(entity);
    return !(entity->flags & VC_ENTITY_HIDDEN) && !has_stale_triangles(entity);
}

vc_status vci_validate_bake_occluders(const vc_level *level, vc_error *error) {
    uint64_t count = 0;
    for (uint32_t id = 0; id < level->entity_count; id++)
        count += level->entities[id].triangle_count;
    if (count > VC_MAX_LEVEL_TRIANGLES)
        return vci_set_error(error, VC_ERROR_LIMIT,
                             "the level has %llu triangles, but a bake takes at most %u",
                             (unsigned long long)count, VC_MAX_LEVEL_TRIANGLES);
    for (uint32_t id = 0; id < level->entity_count; id++) {
        const vc_level_entity *entity = &level->entities[id];
        if (!blocks_sight(entity)) continue;
        vc_box box = entity->bounds;
        aabb_expand_to_points(&box, entity->triangles, 3 * (size_t)entity->triangle_count);
        if (entity->transform) box = vci_transform_aabb(&box, entity->transform);
        const double max_coordinate = fmax(get_max_abs_component(dvec3_load_floats(box.min)),
                                           get_max_abs_component(dvec3_load_floats(box.max)));
        if (!(max_coordinate <= MAX_OCCLUDER_COORDINATE))
            return vci_set_error(error, VC_ERROR_LIMIT,
                                 "entity %u: a coordinate has magnitude %g, but a bake takes "
                                 "occluders and doors only within %g of the origin",
                                 id, max_coordinate, MAX_OCCLUDER_COORDINATE);
    }
    return VC_OK;
}

static bool add_entity(bake_context *context, bake_occluders *occluders, vc_level_entity entity) {
    occluder_triangle occluder = {.door = VC_NONE, .two_sided = entity.flags & VC_ENTITY_TWO_SIDED};
    float box[12 * 9];
    const bool has_triangles = entity.triangle_count > 0;
    entity.triangle_count -= entity.transparent_triangle_count;
    if (entity.door) {
        occluder.door = vci_name_table_insert(&occluders->doors, context->allocator, entity.door);
        if (occluder.door == VC_NONE) return false;
        if (!has_triangles) {
            write_box_triangles(&entity.bounds, box);
            entity.triangles = box;
            entity.triangle_count = 12;
        }
    }
    for (uint32_t i = 0; i < entity.triangle_count; i++) {
        occluder.geometry = get_world_triangle(&entity, i);
        if (!add_occluder(context, occluders, occluder)) return false;
    }
    return true;
}

static vc_box pad_bounds(vc_box box, float padding) {
    float size = 0;
    for (int k = 0; k < 3; k++) size = max_float(size, box.max[k] - box.min[k]);
    for (int k = 0; k < 3; k++) {
        box.min[k] -= padding * size;
        box.max[k] += padding * size;
    }
    return box;
}

static void compute_padded_bounds(const vc_level *level, bake_occluders *occluders) {
    vc_box limit = pad_bounds(occluders->bounds, MAX_BOUNDS_PADDING);
    occluders->padded_bounds = pad_bounds(occluders->bounds, MIN_BOUNDS_PADDING);
    for (uint32_t i = 0; i < level->entity_count; i++) {
        const vc_level_entity *entity = &level->entities[i];
        vc_box box = entity->bounds;
        if (entity->transform) box = vci_transform_aabb(&box, entity->transform);
        if (aabb_contains(&limit, &box)) aabb_expand(&occluders->padded_bounds, &box);
    }
}

bool vci_collect_occluders(bake_context *context, const vc_level *level,
                           bake_occluders *occluders) {
    *occluders = (bake_occluders){.bounds = aabb_make_empty()};
    for (uint32_t i = 0; i < level->entity_count; i++)
        if (blocks_sight(&level->entities[i]) &&
            !add_entity(context, occluders, level->entities[i]))
            return false;
    if (occluders->triangles.count) compute_padded_bounds(level, occluders);
    return vci_group_coplanar_occluders(context, occluders);
}

void vci_free_occluders(bake_context *context, bake_occluders *occluders) {
    ARRAY_FREE(context->allocator, occluders->triangles);
    ARRAY_FREE(context->allocator, occluders->group_planes);
    vci_name_table_free(&occluders->doors, context->allocator);
}
