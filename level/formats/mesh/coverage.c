// Recursive subtraction of convex polygons, with bisection where a region overlaps many.
#include "level/formats/mesh/coverage.h"

// A region that overlaps more polygons than the threshold is bisected, down to the given depth.
constexpr uint32_t BISECTION_THRESHOLD = 24;
constexpr uint32_t MAX_BISECTION_DEPTH = 16;
// Each level of recursion holds two outlines on the stack.
constexpr uint32_t MAX_RECURSION_DEPTH = 48;
constexpr uint64_t MAX_TESTS_PER_POLYGON = 2048;
// As a fraction of the tolerance: an edge too short to have a direction.
constexpr double MIN_EDGE_FRACTION = 0x1p-8;

typedef struct subtraction {
    double tolerance;
    uint64_t remaining_test_count;
    gap_set *gaps;
} subtraction;

rectangle vci_merge_rectangles(const rectangle *a, const rectangle *b) {
    return (rectangle){{min_double(a->min[0], b->min[0]), min_double(a->min[1], b->min[1])},
                       {max_double(a->max[0], b->max[0]), max_double(a->max[1], b->max[1])}};
}

rectangle vci_compute_bounding_rectangle(const dvec3 *points, uint32_t point_count) {
    rectangle bounds = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (const dvec3 *p = points; p < points + point_count; p++)
        bounds = vci_merge_rectangles(&bounds, &(rectangle){{p->x, p->y}, {p->x, p->y}});
    return bounds;
}

// Merges the pair whose union adds the least area, while that is nearly free or the set is full.
void vci_add_gap_rectangle(gap_set *gaps, rectangle gap) {
    constexpr double MAX_FREE_GROWTH = 1.01;
    rectangle *items = gaps->items;
    items[gaps->count++] = gap;
    while (gaps->count > 1) {
        uint32_t first = 0, second = 1;
        double min_growth = INFINITY;
        for (uint32_t i = 0; i < gaps->count; i++)
            for (uint32_t k = i + 1; k < gaps->count; k++) {
                rectangle merged = vci_merge_rectangles(&items[i], &items[k]);
                double growth = get_rectangle_area(&merged) -
                                MAX_FREE_GROWTH *
                                    (get_rectangle_area(&items[i]) + get_rectangle_area(&items[k]));
                if (growth >= min_growth) continue;
                min_growth = growth;
                first = i;
                second = k;
            }
        if (min_growth > 0 && gaps->count <= MAX_GAP_COUNT) return;
        items[first] = vci_merge_rectangles(&items[first], &items[second]);
        items[second] = items[--gaps->count];
    }
}

// A region with no capacity for another corner stays whole, which errs toward uncovered.
static void clip_region(inline_polygon *region, const double plane[4]) {
    if (region->count >= MAX_POLYGON_CORNER_COUNT) return;
    dvec3 clipped[MAX_POLYGON_CORNER_COUNT];
    region->count = vci_clip_polygon(region->points, region->count, plane, 0, clipped);
    memcpy(region->points, clipped, region->count * sizeof *clipped);
}

void vci_clip_to_rectangle(inline_polygon *region, const rectangle *bounds) {
    for (int axis = 0; axis < 2; axis++) {
        clip_region(region, (double[]){1 - axis, axis, 0, -bounds->min[axis]});
        clip_region(region, (double[]){axis - 1, -axis, 0, bounds->max[axis]});
    }
}

bool vci_make_coverage_polygon(const dvec3 *points, uint32_t point_count, double tolerance,
                               coverage_polygon *polygon) {
    double signed_area = vci_compute_polygon_normal(points, point_count).z / 2;
    polygon->area = fabs(signed_area);
    if (!(polygon->area > tolerance * tolerance)) return false;
    polygon->bounds = vci_compute_bounding_rectangle(points, point_count);
    for (int axis = 0; axis < 2; axis++) {
        polygon->bounds.min[axis] -= tolerance;
        polygon->bounds.max[axis] += tolerance;
    }
    polygon->edge_count = 0;
    for (uint32_t i = 0; i < point_count; i++) {
        dvec3 edge = dvec3_sub(points[i + 1 < point_count ? i + 1 : 0], points[i]);
        dvec3 normal = {edge.y, -edge.x, 0};
        double length = dvec3_length(normal);
        if (length < tolerance * MIN_EDGE_FRACTION) continue;
        double *plane = polygon->edge_planes[polygon->edge_count++];
        plane_from_normal_point(plane, dvec3_scale(normal, copysign(1 / length, signed_area)),
                                points[i]);
        plane[3] -= tolerance;
    }
    return true;
}

static bool overlaps_region(const coverage_polygon *polygon, const inline_polygon *region,
                            const rectangle *region_bounds, double tolerance) {
    if (!rectangles_overlap(&polygon->bounds, region_bounds)) return false;
    for (uint32_t i = 0; i < polygon->edge_count; i++)
        if (compute_distance_range(region->points, region->count, polygon->edge_planes[i]).low >=
            -tolerance / 4)
            return false;
    return true;
}

static bool contains_point(const coverage_polygon *polygon, dvec3 point) {
    for (uint32_t i = 0; i < polygon->edge_count; i++)
        if (plane_signed_distance(polygon->edge_planes[i], point) > 0) return false;
    return true;
}

// Moves the polygons that overlap `region` to the start, and returns their count. The first is the
// largest that contains the region's center, so that subtracting it removes much of the region.
static uint32_t select_overlapping(const inline_polygon *region, const rectangle *bounds,
                                   double tolerance, const coverage_polygon **polygons,
                                   uint32_t polygon_count) {
    dvec3 center = {};
    for (uint32_t i = 0; i < region->count; i++) center = dvec3_add(center, region->points[i]);
    center = dvec3_scale(center, 1.0 / region->count);
    uint32_t count = 0;
    double best_score = -INFINITY;
    for (uint32_t i = 0; i < polygon_count; i++) {
        const coverage_polygon *polygon = polygons[i];
        if (!overlaps_region(polygon, region, bounds, tolerance)) continue;
        polygons[i] = polygons[count];
        polygons[count] = polygon;
        double score = contains_point(polygon, center) ? polygon->area : -1 / polygon->area;
        if (score > best_score) {
            best_score = score;
            polygons[count] = polygons[0];
            polygons[0] = polygon;
        }
        count++;
    }
    return count;
}

// Modifies `region`.
static void subtract_polygons(subtraction *state, inline_polygon *region,
                              const coverage_polygon **polygons, uint32_t polygon_count,
                              uint32_t depth) {
    if (region->count < 3) return;
    rectangle bounds = vci_compute_bounding_rectangle(region->points, region->count);
    if (depth > MAX_RECURSION_DEPTH || polygon_count > state->remaining_test_count)
        polygon_count = 0;
    state->remaining_test_count -= polygon_count;
    polygon_count = select_overlapping(region, &bounds, state->tolerance, polygons, polygon_count);
    if (!polygon_count) {
        vci_add_gap_rectangle(state->gaps, bounds);
        return;
    }
    inline_polygon part;
    if (polygon_count > BISECTION_THRESHOLD && depth < MAX_BISECTION_DEPTH &&
        8 * polygons[0]->area < get_rectangle_area(&bounds)) {
        int axis = bounds.max[1] - bounds.min[1] > bounds.max[0] - bounds.min[0];
        double center = (bounds.min[axis] + bounds.max[axis]) / 2;
        for (int sign = -1; sign <= 1; sign += 2) {
            part = *region;
            clip_region(&part, (double[]){sign * (1 - axis), sign * axis, 0, -sign * center});
            subtract_polygons(state, &part, polygons, polygon_count, depth + 1);
        }
        return;
    }
    for (uint32_t i = 0; i < polygons[0]->edge_count && region->count >= 3; i++) {
        const double *plane = polygons[0]->edge_planes[i];
        if (compute_distance_range(region->points, region->count, plane).high <=
            state->tolerance / 4)
            continue;
        part = *region;
        clip_region(&part, plane);
        subtract_polygons(state, &part, polygons + 1, polygon_count - 1, depth + 1);
        clip_region(region, (double[]){-plane[0], -plane[1], 0, -plane[3]});
    }
}

void vci_find_uncovered_gaps(const inline_polygon *region, const coverage_polygon **polygons,
                             uint32_t polygon_count, double tolerance, gap_set *gaps) {
    subtraction state = {tolerance, MAX_TESTS_PER_POLYGON * polygon_count, gaps};
    inline_polygon remainder = *region;
    subtract_polygons(&state, &remainder, polygons, polygon_count, 0);
}
