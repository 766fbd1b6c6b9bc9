// A door shuts the points of a portal at which every line of sight meets an opaque triangle: one of
// its panels, or of the fixed frame beside them. Triangles are projected onto the portal along a
// set of directions, since sight passes obliquely between slats and around an offset panel.
#include "level/formats/mesh/doors.h"

#include "common/base/name_table.h"

// Entities are indexed in runs of triangles, so that a large wall mesh is not scanned per portal.
constexpr uint32_t RUN_TRIANGLE_COUNT = 64;
// As a fraction of the search distance: a crack that six printed decimals can leave.
constexpr double MIN_TOLERANCE = 0x1p-18;
// A door whose gaps exceed this fraction of the opening's area is not worth the extra portals.
constexpr double MAX_GAP_FRACTION = 0.9;
// Tangents of the angles from the normal at which sight is tested, each at several azimuths. The
// coarse set is every second slope and azimuth.
static const double slopes[] = {0.25, 0.6, 1.2, 3, 7, 16};
constexpr uint32_t AZIMUTH_COUNT = 8;

typedef struct triangle_range {
    const vc_level_entity *entity;
    uint32_t first_triangle, end_triangle;
} triangle_range;

// In the portal's frame, where z is the distance in front of its plane.
typedef struct local_triangle {
    dvec3 points[3], normal;
    const vc_level_entity *entity;
} local_triangle;

struct door_finder {
    const vc_level *level;
    const vc_allocator *allocator;
    overlap_index panels, walls, run_tree; // By entity id, entity id and index in `runs`.
    bool *has_runs;                        // By entity id.
    DYNAMIC_ARRAY(triangle_range) runs;

    // These describe the current portal.
    dvec3 origin, axes[3];
    double tolerance, max_depth;
    inline_polygon outline;
    DYNAMIC_ARRAY(local_triangle) triangles;
    DYNAMIC_ARRAY(coverage_polygon) polygons; // These two have capacity for all of `triangles`.
    DYNAMIC_ARRAY(const coverage_polygon *) polygon_order;
};

// The triangles that block sight in one coverage test.
typedef struct projection {
    const char *door;              // This door's panels, if not null, and all fixed walls.
    distance_range depth;          // The range of z that they are clipped to.
    dvec3 direction;               // Toward the eye; z is 1 or -1.
    const double *back_face_depth; // If not null, faces in the plane at this z count either way.
} projection;

static uint32_t count_opaque_triangles(const vc_level_entity *entity) {
    return entity->triangle_count - entity->transparent_triangle_count;
}

static vc_box get_world_bounds(const vc_level_entity *entity, vc_box local_bounds) {
    return entity->transform ? vci_transform_aabb(&local_bounds, entity->transform) : local_bounds;
}

door_finder *vci_create_door_finder(const vc_level *level, const vc_allocator *allocator) {
    door_finder *finder = vci_allocate(allocator, 1, sizeof *finder);
    if (!finder) return nullptr;
    finder->level = level;
    finder->allocator = allocator;
    finder->has_runs = vci_allocate(allocator, level->entity_count, sizeof *finder->has_runs);
    bool ok = finder->has_runs;
    for (int pass = 0; pass < 2 && (pass == 0 || finder->panels.count); pass++)
        for (uint32_t id = 0; ok && id < level->entity_count; id++) {
            const vc_level_entity *entity = &level->entities[id];
            bool is_wall = entity->flags & VC_ENTITY_OCCLUDER && !entity->movable && !entity->door;
            if (entity->flags & VC_ENTITY_HIDDEN || !(pass ? is_wall : entity->door != nullptr))
                continue;
            vc_box bounds = get_world_bounds(entity, entity->bounds);
            if (aabb_is_valid(&bounds))
                ok = overlap_index_insert(pass ? &finder->walls : &finder->panels, allocator, id,
                                          &bounds);
        }
    if (ok) return finder;
    vci_destroy_door_finder(finder);
    return nullptr;
}

void vci_destroy_door_finder(door_finder *finder) {
    if (!finder) return;
    const vc_allocator *allocator = finder->allocator;
    overlap_index_free(&finder->panels, allocator);
    overlap_index_free(&finder->walls, allocator);
    overlap_index_free(&finder->run_tree, allocator);
    ARRAY_FREE(allocator, finder->runs);
    ARRAY_FREE(allocator, finder->triangles);
    ARRAY_FREE(allocator, finder->polygons);
    ARRAY_FREE(allocator, finder->polygon_order);
    vci_free(allocator, finder->has_runs);
    vci_free(allocator, finder);
}

static dvec3 convert_to_local(const door_finder *finder, dvec3 point) {
    point = dvec3_sub(point, finder->origin);
    return (dvec3){dvec3_dot(point, finder->axes[0]), dvec3_dot(point, finder->axes[1]),
                   dvec3_dot(point, finder->axes[2])};
}

// The x axis follows the longest edge, so that rectangles fit the gaps of a rectangular door.
static void set_portal_frame(door_finder *finder, const portal_shape *portal,
                             const vc_box *bounds) {
    dvec3 longest_edge = {};
    for (size_t i = 0; i < portal->point_count; i++) {
        dvec3 edge =
            dvec3_sub(dvec3_load_floats(portal->points + 3 * ((i + 1) % portal->point_count)),
                      dvec3_load_floats(portal->points + 3 * i));
        if (dvec3_length(edge) > dvec3_length(longest_edge)) longest_edge = edge;
    }
    finder->origin = portal->center;
    finder->axes[2] = portal->normal;
    finder->axes[1] = dvec3_normalize(dvec3_cross(portal->normal, longest_edge));
    finder->axes[0] = dvec3_cross(finder->axes[1], portal->normal);
    finder->tolerance =
        fmax(vci_aabb_get_rounding_error(bounds), MIN_TOLERANCE * portal->search_distance);
    finder->max_depth = portal->search_distance / 2;

    // With too many corners, every `stride`-th edge bounds a slightly larger polygon.
    double size = 4 * portal->search_distance;
    finder->outline =
        (inline_polygon){4, {{-size, -size}, {size, -size}, {size, size}, {-size, size}}};
    size_t stride = 1 + portal->point_count / (MAX_POLYGON_CORNER_COUNT * 5 / 8);
    for (size_t i = 0; i < portal->point_count; i += stride) {
        dvec3 start = convert_to_local(finder, dvec3_load_floats(portal->points + 3 * i));
        dvec3 end = convert_to_local(
            finder, dvec3_load_floats(portal->points + 3 * ((i + 1) % portal->point_count)));
        double plane[4];
        plane_from_normal_point(
            plane, dvec3_normalize((dvec3){start.y - end.y, end.x - start.x, 0}), start);
        inline_polygon clipped;
        clipped.count = vci_clip_polygon(finder->outline.points, finder->outline.count, plane,
                                         finder->tolerance / 16, clipped.points);
        finder->outline = clipped;
    }
}

static bool index_found_entities(door_finder *finder, const uint32_array *ids) {
    for (uint32_t i = 0; i < ids->count; i++) {
        if (finder->has_runs[ids->items[i]]) continue;
        finder->has_runs[ids->items[i]] = true;
        const vc_level_entity *entity = &finder->level->entities[ids->items[i]];
        uint32_t count = count_opaque_triangles(entity);
        for (uint32_t first = 0; first < count; first += RUN_TRIANGLE_COUNT) {
            uint32_t end = count - first > RUN_TRIANGLE_COUNT ? first + RUN_TRIANGLE_COUNT : count;
            vc_box bounds = aabb_make_empty();
            aabb_expand_to_points(&bounds, entity->triangles + 9 * (size_t)first,
                                  3 * (end - first));
            bounds = get_world_bounds(entity, bounds);
            if (!overlap_index_insert(&finder->run_tree, finder->allocator, finder->runs.count,
                                      &bounds) ||
                !ARRAY_PUSH(finder->allocator, finder->runs, (triangle_range){entity, first, end}))
                return false;
        }
    }
    return true;
}

static local_triangle get_local_triangle(const door_finder *finder, const vc_level_entity *entity,
                                         size_t index) {
    local_triangle triangle = {.entity = entity};
    bool is_mirrored = entity->transform && is_mirror_transform(entity->transform);
    for (size_t k = 0; k < 3; k++) {
        dvec3 point = dvec3_load_floats(entity->triangles + 9 * index + 3 * k);
        if (entity->transform) point = dvec3_transform(entity->transform, point);
        triangle.points[is_mirrored ? 2 - k : k] = convert_to_local(finder, point);
    }
    triangle.normal = vci_compute_polygon_normal(triangle.points, 3);
    return triangle;
}

static bool collect_triangles(door_finder *finder, const vc_box *search_bounds) {
    overlap_index_search(&finder->walls, search_bounds);
    if (!index_found_entities(finder, &finder->panels.found) ||
        !index_found_entities(finder, &finder->walls.found))
        return false;
    overlap_index_search(&finder->run_tree, search_bounds);
    finder->triangles.count = 0;
    for (uint32_t i = 0; i < finder->run_tree.found.count; i++) {
        const triangle_range *run = &finder->runs.items[finder->run_tree.found.items[i]];
        for (uint32_t index = run->first_triangle; index < run->end_triangle; index++) {
            local_triangle triangle = get_local_triangle(finder, run->entity, index);
            distance_range depth =
                compute_distance_range(triangle.points, 3, (double[]){0, 0, 1, 0});
            if (depth.low <= finder->max_depth && depth.high >= -finder->max_depth &&
                !ARRAY_PUSH(finder->allocator, finder->triangles, triangle))
                return false;
        }
    }
    return ARRAY_RESERVE(finder->allocator, finder->polygons, finder->triangles.count) &&
           ARRAY_RESERVE(finder->allocator, finder->polygon_order, finder->triangles.count);
}

static bool is_panel_of(const vc_level_entity *entity, const char *door) {
    return door && entity->door && strcmp(entity->door, door) == 0;
}

// Returns the number of points.
static uint32_t clip_to_depth(const local_triangle *triangle, distance_range depth,
                              dvec3 points[MAX_POLYGON_POINT_COUNT]) {
    distance_range span = compute_distance_range(triangle->points, 3, (double[]){0, 0, 1, 0});
    if (span.high < depth.low || span.low > depth.high) return 0;
    if (span.low >= depth.low && span.high <= depth.high) {
        memcpy(points, triangle->points, sizeof triangle->points);
        return 3;
    }
    dvec3 clipped[4];
    uint32_t count =
        vci_clip_polygon(triangle->points, 3, (double[]){0, 0, 1, -depth.low}, 0, clipped);
    return vci_clip_polygon(clipped, count, (double[]){0, 0, -1, depth.high}, 0, points);
}

// Sight that meets a jamb from behind is inside the wall, whose surface has already blocked it.
static bool faces_eye(const local_triangle *triangle, dvec3 direction) {
    if (dvec3_dot(triangle->normal, direction) > 0 || triangle->entity->flags & VC_ENTITY_TWO_SIDED)
        return true;
    return !triangle->entity->door && 2 * fabs(triangle->normal.z) < dvec3_length(triangle->normal);
}

static bool is_coplanar(const local_triangle *triangle, double depth, double tolerance) {
    distance_range span = compute_distance_range(triangle->points, 3, (double[]){0, 0, 1, -depth});
    return span.low >= -tolerance && span.high <= tolerance;
}

static void find_projected_gaps(door_finder *finder, const inline_polygon *region, projection view,
                                gap_set *gaps) {
    distance_range depth = {view.depth.low - finder->tolerance,
                            view.depth.high + finder->tolerance};
    double tolerance = finder->tolerance * dvec3_length(view.direction);
    uint32_t count = 0;
    for (uint32_t i = 0; i < finder->triangles.count; i++) {
        const local_triangle *triangle = &finder->triangles.items[i];
        const vc_level_entity *entity = triangle->entity;
        if (!faces_eye(triangle, view.direction) &&
            !(view.back_face_depth &&
              is_coplanar(triangle, *view.back_face_depth, finder->tolerance)))
            continue;
        if (entity->door && !is_panel_of(entity, view.door)) continue;
        dvec3 points[MAX_POLYGON_POINT_COUNT];
        uint32_t point_count = clip_to_depth(triangle, depth, points);
        for (uint32_t k = 0; k < point_count; k++)
            points[k] =
                dvec3_add_scaled(points[k], view.direction, -points[k].z * view.direction.z);
        coverage_polygon *polygon = &finder->polygons.items[count];
        if (vci_make_coverage_polygon(points, point_count, tolerance, polygon))
            finder->polygon_order.items[count++] = polygon;
    }
    vci_find_uncovered_gaps(region, finder->polygon_order.items, count, tolerance, gaps);
}

static distance_range make_span(double a, double b) {
    return (distance_range){fmin(a, b), fmax(a, b)};
}

// The portal without the margin that lies inside the wall, where a wall faces out on each side.
static inline_polygon find_opening(door_finder *finder) {
    gap_set gaps = {};
    for (int sign = -1; sign <= 1; sign += 2) {
        projection view = {nullptr, make_span(0, sign * finder->max_depth), {0, 0, sign}};
        find_projected_gaps(finder, &finder->outline, view, &gaps);
    }
    inline_polygon opening = finder->outline;
    for (uint32_t i = 1; i < gaps.count; i++)
        gaps.items[0] = vci_merge_rectangles(&gaps.items[0], &gaps.items[i]);
    if (gaps.count) vci_clip_to_rectangle(&opening, &gaps.items[0]);
    return opening;
}

// The depths that the door's triangles over the opening span, with the portal's own. `panel_depths`
// are likely to lie within the panels: the mean by projected area, and that of the largest
// triangle. False if none has any projected area.
static bool measure_door_depth(const door_finder *finder, const inline_polygon *opening,
                               const char *door, distance_range *depth, double panel_depths[2]) {
    rectangle opening_bounds = vci_compute_bounding_rectangle(opening->points, opening->count);
    double total_area = 0, max_area = 0, weighted_depth = 0;
    *depth = (distance_range){};
    for (uint32_t i = 0; i < finder->triangles.count; i++) {
        const local_triangle *triangle = &finder->triangles.items[i];
        if (!is_panel_of(triangle->entity, door)) continue;
        dvec3 points[MAX_POLYGON_POINT_COUNT];
        uint32_t count = clip_to_depth(
            triangle, (distance_range){-finder->max_depth, finder->max_depth}, points);
        rectangle bounds = vci_compute_bounding_rectangle(points, count);
        if (!rectangles_overlap(&bounds, &opening_bounds)) continue;
        distance_range span = compute_distance_range(points, count, (double[]){0, 0, 1, 0});
        *depth = (distance_range){fmin(depth->low, span.low), fmax(depth->high, span.high)};
        double area = fabs(vci_compute_polygon_normal(points, count).z);
        total_area += area;
        weighted_depth += area * (span.low + span.high) / 2;
        if (area > max_area) panel_depths[1] = (span.low + span.high) / 2;
        max_area = fmax(max_area, area);
    }
    panel_depths[0] = total_area > 0 ? weighted_depth / total_area : 0;
    return total_area > 0;
}

// What one door leaves open, to an eye in front of the portal and to one behind it.
typedef struct door_gaps {
    gap_set sides[2];
    double offset;
} door_gaps;

// The points of the plane at `plane_depth` that are neither on a panel nor between two surfaces
// that face outward. Sight may reach those from between the tested directions.
static door_gaps find_exposed_points(door_finder *finder, const inline_polygon *opening,
                                     const char *door, distance_range depth, double plane_depth) {
    door_gaps gaps = {};
    const distance_range halves[2] = {make_span(plane_depth, depth.high),
                                      make_span(plane_depth, depth.low)};
    for (int side = 0; side < 2; side++) {
        projection near = {door, halves[side], {0, 0, side ? -1 : 1}};
        projection far = {door, halves[!side], {0, 0, side ? 1 : -1}, &plane_depth};
        find_projected_gaps(finder, opening, near, &gaps.sides[side]);
        find_projected_gaps(finder, opening, far, &gaps.sides[side]);
    }
    return gaps;
}

static bool has_gaps(const door_gaps *gaps) { return gaps->sides[0].count || gaps->sides[1].count; }

static void add_oblique_gaps(door_finder *finder, const inline_polygon *opening, const char *door,
                             distance_range depth, bool is_coarse, door_gaps *gaps) {
    uint32_t step = is_coarse ? 2 : 1;
    for (uint32_t i = step - 1; i < countof(slopes); i += step)
        for (uint32_t k = step - 1; k < AZIMUTH_COUNT; k += step)
            for (int side = 0; side < 2; side++) {
                double azimuth = k * 2 * MATH_PI / AZIMUTH_COUNT;
                dvec3 direction = {slopes[i] * cos(azimuth), slopes[i] * sin(azimuth),
                                   side ? -1 : 1};
                find_projected_gaps(finder, opening, (projection){door, depth, direction},
                                    &gaps->sides[side]);
            }
}

// Where surfaces face the portal from both sides, it lies in the air between two panels. Sight that
// passes a gap elsewhere may reach it there.
static void add_points_between_layers(const door_finder *finder, const char *door,
                                      distance_range depth, door_gaps *gaps) {
    gap_set layers[2] = {};
    for (uint32_t i = 0; i < finder->triangles.count; i++) {
        const local_triangle *triangle = &finder->triangles.items[i];
        if (!is_panel_of(triangle->entity, door)) continue;
        bool is_behind = triangle->normal.z > 0;
        distance_range range = is_behind ? (distance_range){depth.low, -finder->tolerance}
                                         : (distance_range){finder->tolerance, depth.high};
        dvec3 points[MAX_POLYGON_POINT_COUNT];
        uint32_t count = clip_to_depth(triangle, range, points);
        if (fabs(vci_compute_polygon_normal(points, count).z) >
            finder->tolerance * finder->max_depth)
            vci_add_gap_rectangle(&layers[is_behind],
                                  vci_compute_bounding_rectangle(points, count));
    }
    for (const rectangle *a = layers[0].items; a < layers[0].items + layers[0].count; a++)
        for (const rectangle *b = layers[1].items; b < layers[1].items + layers[1].count; b++) {
            rectangle overlap = {{fmax(a->min[0], b->min[0]), fmax(a->min[1], b->min[1])},
                                 {fmin(a->max[0], b->max[0]), fmin(a->max[1], b->max[1])}};
            for (int side = 0; side < 2 && rectangles_overlap(a, b); side++)
                if (gaps->sides[side].count) vci_add_gap_rectangle(&gaps->sides[side], overlap);
        }
}

// False if the door has no opaque area over the opening.
static bool find_door_gaps(door_finder *finder, const inline_polygon *opening, const char *door,
                           bool is_named, door_gaps *gaps) {
    distance_range depth;
    double panel_depths[2] = {};
    if (!measure_door_depth(finder, opening, door, &depth, panel_depths)) return false;
    *gaps = find_exposed_points(finder, opening, door, depth, 0);
    // Panels with no holes that are set off from the portal shut it if the frame seals them. An
    // author who names the door states that it does.
    for (int i = 0; i < 2 && has_gaps(gaps); i++) {
        door_gaps leaks = find_exposed_points(finder, opening, door, depth, panel_depths[i]);
        if (has_gaps(&leaks)) continue;
        if (!is_named) add_oblique_gaps(finder, opening, door, depth, false, &leaks);
        if (has_gaps(&leaks)) break;
        *gaps = (door_gaps){.offset = panel_depths[i]};
        return true;
    }
    // Sight can still pass between the slats of a door with a layer on each side of the portal.
    if (!has_gaps(gaps)) add_oblique_gaps(finder, opening, door, depth, true, gaps);
    if (!has_gaps(gaps)) return true;
    add_oblique_gaps(finder, opening, door, depth, false, gaps);
    add_points_between_layers(finder, door, depth, gaps);
    return true;
}

// Clips each rectangle to the opening. Returns the area left open, as the mean of both sides.
static double convert_gaps(const door_finder *finder, const inline_polygon *opening,
                           const door_gaps *gaps, door_fit *fit) {
    gap_set merged = gaps->sides[0];
    for (uint32_t i = 0; i < gaps->sides[1].count; i++)
        vci_add_gap_rectangle(&merged, gaps->sides[1].items[i]);
    double area = 0;
    fit->offset = gaps->offset;
    fit->gap_count = 0;
    for (uint32_t i = 0; i < merged.count; i++) {
        // Expanded past the coverage margin, and to a width that rounding to floats keeps.
        rectangle bounds = merged.items[i];
        for (int axis = 0; axis < 2; axis++) {
            bounds.min[axis] -= 16 * finder->tolerance;
            bounds.max[axis] += 16 * finder->tolerance;
        }
        inline_polygon *gap = &fit->gaps[fit->gap_count];
        *gap = *opening;
        vci_clip_to_rectangle(gap, &bounds);
        area += vci_compute_polygon_normal(gap->points, gap->count).z / 2;
        for (dvec3 *p = gap->points; p < gap->points + gap->count; p++)
            *p = dvec3_add_scaled(dvec3_add_scaled(finder->origin, finder->axes[0], p->x),
                                  finder->axes[1], p->y);
        fit->gap_count += gap->count >= 3;
    }
    for (int side = 0; side < 2; side++) fit->is_open_from[side] = gaps->sides[side].count;
    return area * (fit->is_open_from[0] + fit->is_open_from[1]) / 2;
}

// Whether the bounds of the door's panels, opaque or not, lie over the center of the portal.
static bool is_modeled_closed(const door_finder *finder, const char *door) {
    rectangle bounds = vci_compute_bounding_rectangle(nullptr, 0);
    for (uint32_t i = 0; i < finder->panels.found.count; i++) {
        const vc_level_entity *panel = &finder->level->entities[finder->panels.found.items[i]];
        if (!is_panel_of(panel, door)) continue;
        dvec3 corners[8];
        for (int k = 0; k < 8; k++) {
            dvec3 corner = aabb_corner(&panel->bounds, k);
            corners[k] = convert_to_local(
                finder, panel->transform ? dvec3_transform(panel->transform, corner) : corner);
        }
        distance_range depth = compute_distance_range(corners, 8, (double[]){0, 0, 1, 0});
        if (depth.low > finder->max_depth || depth.high < -finder->max_depth) continue;
        // A panel that is swung or slid open does not reach past the rim of the portal.
        rectangle panel_bounds = vci_compute_bounding_rectangle(corners, 8);
        rectangle interior =
            vci_compute_bounding_rectangle(finder->outline.points, finder->outline.count);
        for (int axis = 0; axis < 2; axis++) {
            interior.min[axis] *= 0.9;
            interior.max[axis] *= 0.9;
        }
        if (rectangles_overlap(&panel_bounds, &interior))
            bounds = vci_merge_rectangles(&bounds, &panel_bounds);
    }
    return rectangles_overlap(&bounds, &(rectangle){});
}

bool vci_fit_door(door_finder *finder, const portal_shape *portal, const char *named_door,
                  door_fit *fit) {
    fit->door = named_door;
    fit->offset = 0;
    fit->gap_count = 0;
    vc_box bounds = aabb_make_empty();
    aabb_expand_to_points(&bounds, portal->points, portal->point_count);
    vc_box search_bounds = vci_aabb_add_margin(&bounds, portal->search_distance / 2);
    overlap_index_search(&finder->panels, &search_bounds);
    const uint32_array *panel_ids = &finder->panels.found;
    if (!panel_ids->count) return true;
    set_portal_frame(finder, portal, &bounds);
    // A named door that is modelled open has no closed geometry to test.
    if (named_door && !is_modeled_closed(finder, named_door)) return true;
    if (!collect_triangles(finder, &search_bounds)) return false;

    fit->door = nullptr;
    inline_polygon opening = find_opening(finder);
    double min_area =
        MAX_GAP_FRACTION * vci_compute_polygon_normal(opening.points, opening.count).z / 2;
    name_table tested_doors = {};
    bool ok = true;
    for (uint32_t i = 0; ok && min_area > 0 && i < panel_ids->count; i++) {
        const char *door = finder->level->entities[panel_ids->items[i]].door;
        if ((named_door && strcmp(door, named_door) != 0) ||
            vci_name_table_find(&tested_doors, door) != VC_NONE)
            continue;
        ok = vci_name_table_insert(&tested_doors, finder->allocator, door) != VC_NONE;
        door_gaps gaps;
        if (!find_door_gaps(finder, &opening, door, named_door, &gaps)) continue;
        door_fit candidate = {door};
        double area = convert_gaps(finder, &opening, &gaps, &candidate);
        if (area >= min_area) continue;
        min_area = area;
        *fit = candidate;
    }
    vci_name_table_free(&tested_doors, finder->allocator);
    return ok;
}
