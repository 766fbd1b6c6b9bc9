// Builds a portal polygon: flattens the authored points to a convex polygon, then probes along its
// normal to find where its two sides meet.
#include "common/rooms/portal_polygon.h"

#include "common/rooms/convex_hull.h"

#include <string.h>

// With more parts than this, a side is first reduced to the parts that a probe can hit.
constexpr uint32_t PART_SELECTION_THRESHOLD = 8;
// The capacity of that selection, which is on the stack. If it overflows, all parts are probed.
constexpr uint32_t MAX_SELECTED_PART_COUNT = 512;

// Writes to `out` a polygon that contains `corners`, whose edges lie on support lines at equal
// angles. Returns its corner count.
static uint32_t circumscribe_polygon(const dvec3 *corners, uint32_t corner_count, dvec3 normal,
                                     dvec3 *out) {
    const double angle_step = 2 * MATH_PI / MAX_PORTAL_CORNER_COUNT;
    dvec3 u = dvec3_perpendicular(normal), v = dvec3_cross(normal, u),
          directions[MAX_PORTAL_CORNER_COUNT];
    double support_distances[MAX_PORTAL_CORNER_COUNT] = {};
    for (uint32_t i = 0; i < MAX_PORTAL_CORNER_COUNT; i++) {
        directions[i] =
            dvec3_add_scaled(dvec3_scale(u, cos(i * angle_step)), v, sin(i * angle_step));
        for (uint32_t j = 0; j < corner_count; j++)
            support_distances[i] = max_double(
                support_distances[i], dvec3_dot(dvec3_sub(corners[j], corners[0]), directions[i]));
    }
    for (uint32_t i = 0; i < MAX_PORTAL_CORNER_COUNT; i++) {
        double tangent_offset = (support_distances[(i + 1) % MAX_PORTAL_CORNER_COUNT] -
                                 support_distances[i] * cos(angle_step)) /
                                sin(angle_step);
        out[i] = dvec3_add_scaled(dvec3_add_scaled(corners[0], directions[i], support_distances[i]),
                                  dvec3_cross(normal, directions[i]), tangent_offset);
    }
    return MAX_PORTAL_CORNER_COUNT;
}

// Moves each corner outward by about `margin`, so that portals that share an edge leave no crack
// between them. Returns `corner_count`.
static uint32_t expand_corners(const dvec3 *corners, uint32_t corner_count, double margin,
                               dvec3 *out) {
    for (uint32_t i = 0; i < corner_count; i++) {
        dvec3 from_previous =
            dvec3_normalize(dvec3_sub(corners[i], corners[(i + corner_count - 1) % corner_count]));
        dvec3 from_next = dvec3_normalize(dvec3_sub(corners[i], corners[(i + 1) % corner_count]));
        out[i] = dvec3_add_scaled(corners[i], dvec3_add(from_previous, from_next), margin);
    }
    return corner_count;
}

// Fits the plane of `polygon`, writes the convex hull of `points` in it to `buffer`, and returns
// the corner count. It overwrites `points`. `buffer` needs a capacity of 2 * point_count.
static uint32_t flatten_points(portal_polygon *polygon, dvec3 *points, uint32_t point_count,
                               dvec3 *buffer) {
    dvec3 normal = vci_estimate_plane_normal(points, point_count);
    normal = dvec3_normalize(vci_compute_polygon_normal(
        buffer, vci_compute_hull_2d(points, point_count, normal, buffer)));
    if (dvec3_length(normal) == 0) return 0;
    double min_height = INFINITY, max_height = -INFINITY;
    for (uint32_t i = 0; i < point_count; i++) {
        min_height = min_double(min_height, dvec3_dot(points[i], normal));
        max_height = max_double(max_height, dvec3_dot(points[i], normal));
    }
    dvec3_store(polygon->plane, normal);
    polygon->plane[3] = -(min_height + max_height) / 2;
    polygon->warp =
        max_height - min_height > 2 * polygon->tolerance ? (max_height - min_height) / 2 : 0;
    for (uint32_t i = 0; i < point_count; i++)
        points[i] =
            dvec3_add_scaled(points[i], normal, -plane_signed_distance(polygon->plane, points[i]));

    uint32_t corner_count = vci_compute_hull_2d(points, point_count, normal, buffer);
    if (corner_count > MAX_PORTAL_CORNER_COUNT) {
        corner_count = vci_compute_hull_2d(
            points, circumscribe_polygon(buffer, corner_count, normal, points), normal, buffer);
    }
    return vci_compute_hull_2d(
        points, expand_corners(buffer, corner_count, polygon->tolerance, points), normal, buffer);
}

void vci_portal_polygon_get_edge_plane(const portal_polygon *polygon, uint32_t edge,
                                       double plane[4]) {
    dvec3 from = polygon->corners[edge], to = polygon->corners[(edge + 1) % polygon->corner_count];
    plane_from_normal_point(
        plane, dvec3_normalize(dvec3_cross(dvec3_load(polygon->plane), dvec3_sub(to, from))), from);
}

static void compute_center_and_width(portal_polygon *polygon) {
    for (uint32_t i = 0; i < polygon->corner_count; i++)
        polygon->center =
            dvec3_add_scaled(polygon->center, polygon->corners[i], 1.0 / polygon->corner_count);
    polygon->width = INFINITY;
    for (uint32_t i = 0; i < polygon->corner_count; i++) {
        double edge_plane[4], max_distance = 0;
        vci_portal_polygon_get_edge_plane(polygon, i, edge_plane);
        for (uint32_t j = 0; j < polygon->corner_count; j++)
            max_distance =
                max_double(max_distance, plane_signed_distance(edge_plane, polygon->corners[j]));
        polygon->width = min_double(polygon->width, max_double(max_distance, polygon->tolerance));
    }
}

// Writes the contiguous `interval` of the line along `normal` that is inside `side` and nearest to
// `point`. Returns false if the line misses `side`.
static bool intersect_side(const portal_side *side, dvec3 point, dvec3 normal, double interval[2]) {
    double min_distance = INFINITY, part_interval[2];
    interval[0] = -INFINITY;
    interval[1] = INFINITY;
    for (uint32_t i = 0; i < side->count; i++) {
        if (!vci_convex_volume_intersect_line(&side->volumes[side->indices[i]], point, normal,
                                              part_interval))
            continue;
        if (max_double(part_interval[0], -part_interval[1]) >= min_distance) continue;
        min_distance = max_double(part_interval[0], -part_interval[1]);
        memcpy(interval, part_interval, sizeof part_interval);
    }
    // Alternate the direction, so that a row of parts takes few passes in either listed order.
    for (bool has_grown = side->count > 1 && isfinite(min_distance), is_reversed = false; has_grown;
         is_reversed = !is_reversed) {
        has_grown = false;
        for (uint32_t step = 0; step < side->count; step++) {
            uint32_t i = is_reversed ? side->count - 1 - step : step;
            double margin = 2 * side->volumes[side->indices[i]].tolerance;
            if (!vci_convex_volume_intersect_line(&side->volumes[side->indices[i]], point, normal,
                                                  part_interval) ||
                part_interval[0] > interval[1] + margin || part_interval[1] < interval[0] - margin)
                continue;
            has_grown |= part_interval[0] < interval[0] || part_interval[1] > interval[1];
            interval[0] = min_double(interval[0], part_interval[0]);
            interval[1] = max_double(interval[1], part_interval[1]);
        }
    }
    return !side->count || isfinite(min_distance);
}

// Where the first side ends and the second begins, on a line along the normal.
typedef struct side_boundary {
    double heights[2];
    // 1 if the second side is in front of the first, -1 if it is behind, and 0 if neither.
    int direction;
} side_boundary;

// Finds the `boundary` on the line along the normal through `point`. Returns false if the line
// misses a side.
static bool probe_boundary(portal_polygon *polygon, const portal_side sides[2], dvec3 point,
                           side_boundary *boundary) {
    double intervals[2][2];
    bool hits_both = true, is_nested[2];
    for (int side_index = 0; side_index < 2; side_index++) {
        bool hits_side = intersect_side(&sides[side_index], point, dvec3_load(polygon->plane),
                                        intervals[side_index]);
        polygon->misses_side[side_index] &= !hits_side;
        hits_both &= hits_side;
    }
    if (!hits_both) return false;
    double margin = 4 * polygon->tolerance;
    for (int side_index = 0; side_index < 2; side_index++)
        is_nested[side_index] = intervals[side_index][0] >= intervals[!side_index][0] - margin &&
                                intervals[side_index][1] <= intervals[!side_index][1] + margin;
    if (is_nested[0] && is_nested[1]) {
        *boundary = (side_boundary){};
    } else if (is_nested[0] || is_nested[1]) { // One side encloses the other.
        const double *inner_interval = intervals[is_nested[1]];
        bool use_upper_end = fabs(inner_interval[1]) < fabs(inner_interval[0]);
        *boundary = (side_boundary){{inner_interval[use_upper_end], inner_interval[use_upper_end]},
                                    use_upper_end == is_nested[0] ? 1 : -1};
    } else {
        bool is_forward = intervals[1][0] > intervals[0][0];
        *boundary = (side_boundary){{intervals[0][is_forward], intervals[1][!is_forward]},
                                    is_forward ? 1 : -1};
    }
    return true;
}

// Reverses the normal and the winding of `polygon`.
static void flip_polygon(portal_polygon *polygon) {
    for (int axis = 0; axis < 4; axis++) polygon->plane[axis] = -polygon->plane[axis];
    for (uint32_t i = 0, j = polygon->corner_count - 1; i < j; i++, j--) {
        dvec3 corner = polygon->corners[i];
        polygon->corners[i] = polygon->corners[j];
        polygon->corners[j] = corner;
    }
    double min_height = polygon->min_height, zone_min_height = polygon->zone_min_height;
    polygon->min_height = -polygon->max_height;
    polygon->max_height = -min_height;
    polygon->zone_min_height = -polygon->zone_max_height;
    polygon->zone_max_height = -zone_min_height;
}

// Returns `side` without the parts that no line along the normal through `polygon` can hit, so that
// the probes need not test them. The result may point to `selected`.
static portal_side select_parts_along_normal(const portal_polygon *polygon, portal_side side,
                                             uint32_t selected[MAX_SELECTED_PART_COUNT]) {
    constexpr double MAX_SKEW =
        // Larger than the slope that vci_convex_volume_intersect_line treats as parallel.
        0x1p-10;
    if (side.count <= PART_SELECTION_THRESHOLD) return side;
    double radius = 0;
    for (uint32_t i = 0; i < polygon->corner_count; i++)
        radius = max_double(radius, dvec3_length(dvec3_sub(polygon->corners[i], polygon->center)));
    uint32_t selected_count = 0;
    for (uint32_t i = 0; i < side.count; i++) {
        const vc_box *box = &side.volumes[side.indices[i]].bounds;
        dvec3 box_min = dvec3_load_floats(box->min),
              half_extent = dvec3_scale(dvec3_sub(dvec3_load_floats(box->max), box_min), 0.5);
        dvec3 to_box = dvec3_sub(dvec3_add(box_min, half_extent), polygon->center),
              lateral_offset = dvec3_cross(to_box, dvec3_load(polygon->plane));
        double max_distance = radius + half_extent.x + half_extent.y + half_extent.z +
                              MAX_SKEW * fabs(dvec3_dot(to_box, dvec3_load(polygon->plane)));
        if (dvec3_dot(lateral_offset, lateral_offset) > max_distance * max_distance) continue;
        if (selected_count == MAX_SELECTED_PART_COUNT) return side;
        selected[selected_count++] = side.indices[i];
    }
    return selected_count ? (portal_side){side.volumes, selected, selected_count}
                          // An empty side would mean all of space.
                          : side;
}

// Sets the thickness, the zone and the orientation of `polygon`, by probing its center and a point
// near each corner. A probe whose boundary is far from the first one's has hit another wing of a
// room, and is ignored.
static void fit_to_sides(portal_polygon *polygon, const portal_side sides[2]) {
    // The fraction of the way from a corner to the center, to keep clear of floors and ceilings.
    constexpr double CORNER_INSET = 1.0 / 64;
    double min_offset = INFINITY, max_offset = -INFINITY, first_heights[2] = {};
    uint32_t probe_count = 0;
    int direction_sum = 0;
    polygon->misses_side[0] = polygon->misses_side[1] = true;
    polygon->min_height = polygon->zone_min_height = -polygon->warp;
    polygon->max_height = polygon->zone_max_height = polygon->warp;
    for (uint32_t i = 0; i <= polygon->corner_count; i++) {
        dvec3 to_corner = i ? dvec3_sub(polygon->corners[i - 1], polygon->center) : (dvec3){};
        side_boundary boundary;
        if (!probe_boundary(polygon, sides,
                            dvec3_add_scaled(polygon->center, to_corner, 1 - CORNER_INSET),
                            &boundary))
            continue;
        if (!probe_count) memcpy(first_heights, boundary.heights, sizeof first_heights);
        if (max_double(fabs(boundary.heights[0] - first_heights[0]),
                       fabs(boundary.heights[1] - first_heights[1])) > 2 * dvec3_length(to_corner))
            continue;
        probe_count++;
        direction_sum += boundary.direction;
        double min_height = min_double(boundary.heights[0], boundary.heights[1]),
               max_height = max_double(boundary.heights[0], boundary.heights[1]);
        double offset = max_double(min_height, min_double(0, max_height));
        if (fabs(offset) <= 2 * polygon->tolerance) offset = 0;
        min_offset = min_double(min_offset, offset);
        max_offset = max_double(max_offset, offset);
        polygon->min_height = min_double(polygon->min_height, offset);
        polygon->max_height = max_double(polygon->max_height, offset);
        bool has_gap = (boundary.heights[1] - boundary.heights[0]) * boundary.direction >
                       4 * polygon->tolerance;
        if (has_gap) polygon->gap = max_double(polygon->gap, max_height - min_height);
        polygon->zone_min_height =
            min_double(polygon->zone_min_height, has_gap ? min_height : offset);
        polygon->zone_max_height =
            max_double(polygon->zone_max_height, has_gap ? max_height : offset);
    }
    polygon->is_thick = polygon->max_height > polygon->min_height;
    if (!probe_count) return;
    polygon->offset = max_double(max_offset, -min_offset);
    polygon->max_tilt =
        2 * (max_offset - min_offset + 2 * polygon->warp + polygon->tolerance) / polygon->width;
    polygon->is_oriented = direction_sum == (int)probe_count || direction_sum == -(int)probe_count;
    if (direction_sum < 0) flip_polygon(polygon);
}

void vci_portal_polygon_extrude(const portal_polygon *polygon, double min_height, double max_height,
                                inline_polygon *prism) {
    dvec3 normal = dvec3_load(polygon->plane);
    prism->count = 2 * polygon->corner_count;
    for (uint32_t i = 0; i < polygon->corner_count; i++) {
        prism->points[i] = dvec3_add_scaled(polygon->corners[i], normal, min_height);
        prism->points[polygon->corner_count + i] =
            dvec3_add_scaled(polygon->corners[i], normal, max_height);
    }
}

static vc_box get_prism_bounds(const portal_polygon *polygon, double min_height,
                               double max_height) {
    inline_polygon prism;
    vci_portal_polygon_extrude(polygon, min_height, max_height, &prism);
    vc_box bounds = vci_inline_polygon_get_bounds(&prism);
    return vci_aabb_add_margin(&bounds, polygon->tolerance);
}

bool vci_portal_polygon_build(portal_polygon *polygon, const float *points, uint32_t point_count,
                              const portal_side sides[2], memory_arena *arena) {
    *polygon = (portal_polygon){.bounds = aabb_make_empty()};
    aabb_expand_to_points(&polygon->bounds, points, point_count);
    polygon->tolerance = vci_aabb_get_rounding_error(&polygon->bounds);
    dvec3 stack_buffer[3 * MAX_PORTAL_CORNER_COUNT];
    dvec3 *buffer = point_count <= MAX_PORTAL_CORNER_COUNT
                        ? stack_buffer
                        : vci_arena_allocate(arena, point_count, sizeof(dvec3[3]));
    if (!buffer) return false;
    for (uint32_t i = 0; i < point_count; i++) buffer[i] = dvec3_load_floats(points + 3 * i);
    uint32_t corner_count = flatten_points(polygon, buffer, point_count, buffer + point_count);
    if (corner_count < 3) return true;
    polygon->corners = vci_arena_copy(arena, buffer + point_count, corner_count, sizeof *buffer);
    if (!polygon->corners) return false;
    polygon->corner_count = corner_count;
    compute_center_and_width(polygon);
    uint32_t selected[2][MAX_SELECTED_PART_COUNT];
    fit_to_sides(polygon,
                 (portal_side[2]){select_parts_along_normal(polygon, sides[0], selected[0]),
                                  select_parts_along_normal(polygon, sides[1], selected[1])});
    polygon->bounds = get_prism_bounds(polygon, polygon->min_height, polygon->max_height);
    return true;
}

bool vci_portal_polygon_build_opening(portal_polygon *polygon, const vc_opening *opening,
                                      const vc_box *box, memory_arena *arena) {
    double planes[6][4];
    const convex_volume volume = vci_convex_volume_wrap_box(box, planes);
    const portal_side sides[2] = {{&volume, &(uint32_t){}, 1}, {}};
    return vci_portal_polygon_build(polygon, opening->points, opening->point_count, sides, arena);
}

void vci_portal_polygon_get_prism_planes(const portal_polygon *polygon, double min_height,
                                         double max_height, double (*planes)[4]) {
    for (int axis = 0; axis < 4; axis++) {
        planes[0][axis] = polygon->plane[axis];
        planes[1][axis] = -polygon->plane[axis];
    }
    planes[0][3] -= min_height;
    planes[1][3] += max_height;
    for (uint32_t i = 0; i < polygon->corner_count; i++)
        vci_portal_polygon_get_edge_plane(polygon, i, planes[i + 2]);
}

bool vci_portal_polygon_build_zone(const portal_polygon *polygon, convex_volume *zone,
                                   memory_arena *arena) {
    double (*planes)[4] = vci_arena_allocate(arena, polygon->corner_count + 2, sizeof *planes);
    if (!planes) return false;
    *zone = (convex_volume){
        get_prism_bounds(polygon, polygon->zone_min_height, polygon->zone_max_height),
        polygon->corner_count + 2, false, planes, polygon->tolerance};
    vci_portal_polygon_get_prism_planes(polygon, polygon->zone_min_height, polygon->zone_max_height,
                                        planes);
    return true;
}

void vci_portal_polygon_draw(const portal_polygon *polygon, vc_ink ink, const vc_canvas *canvas) {
    inline_polygon outline;
    vci_portal_polygon_extrude(polygon, 0, 0, &outline);
    outline.count = polygon->corner_count;
    vci_inline_polygon_draw(&outline, ink, canvas);
}
