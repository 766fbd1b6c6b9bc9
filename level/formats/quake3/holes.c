// Finds the parts of the solid's faces, and of the doorways, that no opaque surface covers.
#include "level/formats/quake3/holes.h"

#include "common/geometry/aabb.h"
#include "common/geometry/polygon.h"
#include "level/formats/quake3/enclosure.h"
#include "level/formats/quake3/uncovered_region.h"

// In the game's units. Its compilers snap vertices to an eighth of one, so a surface may lie this
// far from the face that it was made for, and its edges this far from its neighbors'.
constexpr double MAX_PLANE_DISTANCE = 0.25;
constexpr double MAX_CRACK_WIDTH = 0.125;

// A fragment is sampled at its center, and this fraction of the way from there to each corner.
constexpr double CORNER_SAMPLE_RATIO = 0.75;

// Slits are searched for this far inside a fragment's border, where the surfaces that enclose it
// stand.
constexpr double SLIT_BORDER_WIDTH = 2;

// Tests of a surface or a triangle, for each byte of the file. Past this, every remaining face
// counts as a hole.
constexpr int64_t MAX_TESTS_PER_BYTE = 64;
constexpr int64_t MIN_TEST_BUDGET = 1 << 24;

typedef struct hole_finder {
    const q3_map *map;
    int64_t budget;
    uncovered_region uncovered;
    bsp_face holes[MAX_FRAGMENT_COUNT];
} hole_finder;

static vc_box get_face_bounds(const bsp_face *face, double margin) {
    vc_box bounds = aabb_make_empty();
    const dvec3 growth = {margin, margin, margin};
    for (uint32_t i = 0; i < face->point_count; i++) {
        vc_box around;
        dvec3_store_floats(around.min, dvec3_sub(face->points[i], growth));
        dvec3_store_floats(around.max, dvec3_add(face->points[i], growth));
        aabb_expand(&bounds, &around);
    }
    return bounds;
}

// Subtracts the surface's opaque triangles that touch `bounds` and, after translation by `origin`,
// lie within `max_distance` of `plane`.
static void subtract_surface(hole_finder *finder, uint32_t id, dvec3 origin, const vc_box *bounds,
                             const double plane[4], double max_distance) {
    const vc_level_entity *entity = &finder->map->level->entities[id];
    const surface_opacity opacity = finder->map->opacities[id];
    if (opacity == NOT_OPAQUE) return;
    finder->budget -= entity->triangle_count;
    for (size_t i = 0; i < entity->triangle_count && finder->uncovered.fragment_count; i++) {
        dvec3 corners[3];
        size_t count = 0;
        for (; count < 3; count++) {
            corners[count] =
                dvec3_add(dvec3_load_floats(entity->triangles + 9 * i + 3 * count), origin);
            if (fabs(plane_signed_distance(plane, corners[count])) > max_distance) break;
        }
        if (count < 3) continue;
        vc_box box = aabb_make_empty();
        aabb_expand_to_points(&box, entity->triangles + 9 * i, 3);
        if (!aabb_overlaps(&box, bounds)) continue;
        finder->budget -= finder->uncovered.fragment_count;
        if (finder->budget <= 0) return;
        vci_uncovered_region_subtract(&finder->uncovered, corners,
                                      opacity == OPAQUE_FROM_BOTH_SIDES);
    }
}

static bool is_fragment_enclosed(hole_finder *finder, const uncovered_fragment *fragment) {
    const dvec3 normal = finder->uncovered.normal;
    dvec3 center = {};
    for (uint32_t i = 0; i < fragment->point_count; i++)
        center = dvec3_add_scaled(center, fragment->points[i], 1.0 / fragment->point_count);
    const dvec3 origin = dvec3_add_scaled(center, normal, MAX_CRACK_WIDTH);
    if (!vci_q3_is_enclosed_without_gaps(finder->map, origin, normal, &finder->budget))
        return false;
    for (uint32_t i = 0; i < fragment->point_count; i++) {
        const dvec3 point =
            dvec3_add_scaled(origin, dvec3_sub(fragment->points[i], center), CORNER_SAMPLE_RATIO);
        if (!vci_q3_is_enclosed(finder->map, point, normal, &finder->budget)) return false;
    }
    return true;
}

// Finds the segment in which a triangle crosses `plane`. Returns false if there is none.
static bool intersect_triangle_with_plane(const dvec3 corners[3], const double plane[4],
                                          dvec3 ends[2]) {
    int count = 0;
    for (int i = 0, previous = 2; i < 3; previous = i++) {
        const double start = plane_signed_distance(plane, corners[previous]);
        const double end = plane_signed_distance(plane, corners[i]);
        if ((start < 0) != (end < 0) && count < 2)
            ends[count++] = dvec3_add_scaled(
                corners[previous], dvec3_sub(corners[i], corners[previous]), start / (start - end));
    }
    return count == 2;
}

// Sets `center` to the middle of the part of a segment that is over the interior of `hole`, which
// is counter-clockwise around `normal`. Returns false if there is no such part.
static bool clip_segment_to_hole(const bsp_face *hole, dvec3 normal, const dvec3 ends[2],
                                 dvec3 *center) {
    double min_t = 0, max_t = 1;
    for (uint32_t i = 0, previous = hole->point_count - 1; i < hole->point_count; previous = i++) {
        const dvec3 inward =
            dvec3_cross(normal, dvec3_sub(hole->points[i], hole->points[previous]));
        const double border = SLIT_BORDER_WIDTH * dvec3_length(inward);
        const double start = dvec3_dot(inward, dvec3_sub(ends[0], hole->points[i])) - border;
        const double end = dvec3_dot(inward, dvec3_sub(ends[1], hole->points[i])) - border;
        if (start < 0 && end < 0) return false;
        if (start < 0) min_t = fmax(min_t, start / (start - end));
        if (end < 0) max_t = fmin(max_t, start / (start - end));
    }
    *center = dvec3_add_scaled(ends[0], dvec3_sub(ends[1], ends[0]), (min_t + max_t) / 2);
    return min_t < max_t;
}

// Samples can miss a slit between two detail brushes on `hole`. But a slit's sides are surfaces
// that stand on the hole, so this tests a point just in front of each such surface of `leaf`.
static bool has_slit(hole_finder *finder, const vc_bsp_leaf *leaf, const bsp_face *hole) {
    const q3_map *map = finder->map;
    const dvec3 normal = finder->uncovered.normal;
    const dvec3 winding_normal = dvec3_load(map->bsp->nodes[hole->node].plane);
    double plane[4];
    plane_from_normal_point(plane, normal,
                            dvec3_add_scaled(hole->points[0], normal, MAX_PLANE_DISTANCE));
    const vc_box bounds = get_face_bounds(hole, 2 * MAX_PLANE_DISTANCE);
    finder->budget -= leaf->entity_count;
    for (uint32_t i = 0; i < leaf->entity_count; i++) {
        const uint32_t id = map->bsp->leaf_entities[leaf->first_entity + i];
        const vc_level_entity *entity = &map->level->entities[id];
        // A patch is skipped, since where its edge lies depends on how it is tessellated.
        if (map->opacities[id] == NOT_OPAQUE || map->surfaces.items[id].type == Q3_PATCH ||
            !aabb_overlaps(&entity->bounds, &bounds))
            continue;
        finder->budget -= entity->triangle_count;
        if (finder->budget <= 0) return true;
        for (size_t k = 0; k < entity->triangle_count; k++) {
            const float *positions = entity->triangles + 9 * k;
            const dvec3 corners[3] = {dvec3_load_floats(positions),
                                      dvec3_load_floats(positions + 3),
                                      dvec3_load_floats(positions + 6)};
            dvec3 ends[2], point;
            if (!intersect_triangle_with_plane(corners, plane, ends) ||
                !clip_segment_to_hole(hole, winding_normal, ends, &point))
                continue;
            point = dvec3_add_scaled(point, dvec3_normalize(vci_compute_polygon_normal(corners, 3)),
                                     MAX_CRACK_WIDTH);
            if (!vci_q3_is_enclosed(map, point, normal, &finder->budget)) return true;
        }
    }
    return false;
}

static uint32_t find_holes(void *user, const bsp_face *face, const bsp_face **holes) {
    hole_finder *finder = user;
    const vc_bsp *bsp = finder->map->bsp;
    const bool is_front_solid = bsp->leaves[face->leaves[0]].cluster < 0;
    const double *plane = bsp->nodes[face->node].plane;
    const dvec3 normal = dvec3_scale(dvec3_load(plane), is_front_solid ? -1 : 1);
    *holes = face;
    if (finder->budget <= 0 ||
        !vci_uncovered_region_reset(&finder->uncovered, face, normal, MAX_CRACK_WIDTH))
        return 1;
    const vc_box bounds = get_face_bounds(face, MAX_PLANE_DISTANCE);
    const vc_bsp_leaf *leaf = &bsp->leaves[face->leaves[is_front_solid]];
    finder->budget -= leaf->entity_count;
    for (uint32_t i = 0; i < leaf->entity_count && finder->uncovered.fragment_count; i++) {
        const uint32_t id = bsp->leaf_entities[leaf->first_entity + i];
        if (aabb_overlaps(&finder->map->level->entities[id].bounds, &bounds))
            subtract_surface(finder, id, (dvec3){}, &bounds, plane, MAX_PLANE_DISTANCE);
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < finder->uncovered.fragment_count; i++) {
        const uncovered_fragment *fragment = &finder->uncovered.fragments[i];
        const bsp_face hole = {face->node,
                               {face->leaves[0], face->leaves[1]},
                               fragment->points,
                               fragment->point_count};
        if (vci_bsp_face_get_width(&hole) > MAX_CRACK_WIDTH &&
            (!is_fragment_enclosed(finder, fragment) || has_slit(finder, leaf, &hole)))
            finder->holes[count++] = hole;
    }
    *holes = finder->holes;
    return count;
}

// Whether the opaque surfaces of the doors that touch `face` cover it, as seen from both sides.
static bool is_covered_by_doors(void *user, const bsp_face *face) {
    hole_finder *finder = user;
    const q3_map *map = finder->map;
    const double *plane = map->bsp->nodes[face->node].plane;
    const vc_box bounds = get_face_bounds(face, 0);
    for (int side = 0; side < 2; side++) {
        const dvec3 normal = dvec3_scale(dvec3_load(plane), side ? -1 : 1);
        if (!vci_uncovered_region_reset(&finder->uncovered, face, normal, MAX_CRACK_WIDTH))
            return false;
        for (uint32_t i = 0; i < map->models.count && finder->budget-- > 0; i++) {
            const q3_placement *placement = &map->placements[i];
            if (!placement->door || !placement->joins_areas ||
                !aabb_overlaps(&placement->world_contact_bounds, &bounds))
                continue;
            const q3_model *model = &map->models.items[i];
            for (uint32_t k = 0; k < model->surface_count && finder->budget-- > 0; k++)
                subtract_surface(finder, model->first_surface + k,
                                 dvec3_load_floats(placement->origin), &placement->contact_bounds,
                                 plane, INFINITY);
        }
        if (finder->uncovered.fragment_count) return false;
    }
    return true;
}

bool vci_q3_init_surface_info(q3_map *map, bsp_surface_info *surfaces) {
    hole_finder *finder = vci_arena_allocate(&map->scratch, 1, sizeof *finder);
    if (!finder) return false;
    finder->map = map;
    finder->budget = MIN_TEST_BUDGET + MAX_TESTS_PER_BYTE * (int64_t)map->file_size;
    *surfaces = (bsp_surface_info){
        .user = finder, .find_holes = find_holes, .is_covered_by_doors = is_covered_by_doors};
    const vc_bsp *bsp = map->bsp;
    for (uint32_t i = 0; i < bsp->leaf_entity_count; i++)
        surfaces->has_surfaces_outside |=
            !aabb_overlaps(&bsp->bounds, &map->level->entities[bsp->leaf_entities[i]].bounds);
    return true;
}
