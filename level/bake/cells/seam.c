// Treats a thin opening as a segment, and tests whether the margins of nearby on-plane fragments
// cover all of it.
#include "level/bake/cells/seam.h"

#include "common/geometry/polygon.h"

// Fragments past either limit are ignored, which can only leave an opening open.
constexpr uint32_t MAX_INTERVAL_COUNT = 64;
constexpr uint32_t MAX_TESTED_FRAGMENTS = 1 << 14;

// An occluder that is perpendicular to the opening still closes it. One that sight meets from
// behind does not.
constexpr double MIN_BLOCKING_COSINE = -0.5;

// The part of the segment, which runs from 0 to 1, that one fragment covers.
typedef struct covered_interval {
    distance_range range;
    uint32_t door;
} covered_interval;

typedef struct seam_search {
    const partition_node *nodes;
    dvec3 ends[2], eye_normal;
    double width, max_margin;
    uint32_t tested_count, interval_count;
    covered_interval intervals[MAX_INTERVAL_COUNT];
} seam_search;

// Clips `range` to the points p of the segment for which dot(normal, p - point) <= margin.
static void clip_range(const seam_search *search, dvec3 normal, dvec3 point, double margin,
                       distance_range *range) {
    double clearance = margin - dvec3_dot(normal, dvec3_sub(search->ends[0], point));
    double rate = dvec3_dot(normal, dvec3_sub(search->ends[1], search->ends[0]));
    if (rate > 0) range->high = fmin(range->high, clearance / rate);
    else if (rate < 0) range->low = fmax(range->low, clearance / rate);
    else if (clearance < 0) range->high = -1;
}

static void add_covered_interval(seam_search *search, const on_plane_fragment *fragment,
                                 dvec3 normal) {
    double cosine = dvec3_dot(normal, search->eye_normal);
    bool blocks = (fragment->blocks[0] && cosine > MIN_BLOCKING_COSINE) ||
                  (fragment->blocks[1] && -cosine > MIN_BLOCKING_COSINE);
    if (!blocks || search->width > fragment->margin) return;
    distance_range range = {0, 1};
    // The fragment's bounds reject most cases early, and also bevel its sharp corners.
    for (int axis = 0; axis < 3 && range.low <= range.high; axis++) {
        dvec3 direction = {axis == 0, axis == 1, axis == 2};
        distance_range extent =
            compute_distance_range(fragment->points, fragment->point_count,
                                   (double[]){direction.x, direction.y, direction.z, 0});
        clip_range(search, direction, (dvec3){}, extent.high + fragment->margin, &range);
        clip_range(search, dvec3_scale(direction, -1), (dvec3){}, fragment->margin - extent.low,
                   &range);
    }
    if (range.low > range.high) return;
    dvec3 fragment_normal =
        dvec3_normalize(vci_compute_polygon_normal(fragment->points, fragment->point_count));
    if (dvec3_dot(fragment_normal, fragment_normal) == 0) return;
    clip_range(search, fragment_normal, fragment->points[0], fragment->margin, &range);
    clip_range(search, dvec3_scale(fragment_normal, -1), fragment->points[0], fragment->margin,
               &range);
    for (uint32_t i = 0; i < fragment->point_count; i++) {
        dvec3 edge =
            dvec3_sub(fragment->points[(i + 1) % fragment->point_count], fragment->points[i]);
        clip_range(search, dvec3_normalize(dvec3_cross(edge, fragment_normal)), fragment->points[i],
                   fragment->margin, &range);
    }
    if (range.low <= range.high && search->interval_count < MAX_INTERVAL_COUNT)
        search->intervals[search->interval_count++] = (covered_interval){range, fragment->door};
}

static void search_subtree(seam_search *search, int32_t child) {
    while (child >= 0 && search->tested_count < MAX_TESTED_FRAGMENTS) {
        const partition_node *node = &search->nodes[child];
        distance_range distances = compute_distance_range(search->ends, 2, node->plane);
        bool is_in_front = distances.high >= -search->max_margin,
             is_behind = distances.low <= search->max_margin;
        if (is_in_front && is_behind) {
            for (uint32_t i = 0;
                 i < node->fragment_count && search->tested_count++ < MAX_TESTED_FRAGMENTS; i++)
                add_covered_interval(search, &node->fragments[i], dvec3_load(node->plane));
            search_subtree(search, node->children[1]);
        }
        child = node->children[!is_in_front];
    }
}

static bool is_segment_covered(const seam_search *search, uint32_t door) {
    for (double covered_end = 0, previous_end = -1; covered_end > previous_end;) {
        previous_end = covered_end;
        for (const covered_interval *interval = search->intervals;
             interval < search->intervals + search->interval_count; interval++)
            if ((interval->door == VC_NONE || interval->door == door) &&
                interval->range.low <= covered_end)
                covered_end = fmax(covered_end, interval->range.high);
        if (covered_end >= 1) return true;
    }
    return false;
}

static dvec3 find_farthest_point(dvec3 from, const dvec3 *points, uint32_t count) {
    dvec3 best = from;
    for (uint32_t i = 0; i < count; i++) {
        dvec3 offset = dvec3_sub(points[i], from), max_offset = dvec3_sub(best, from);
        if (dvec3_dot(offset, offset) > dvec3_dot(max_offset, max_offset)) best = points[i];
    }
    return best;
}

bool vci_is_seam(const space_partition *partition, const dvec3 *points, uint32_t count, double area,
                 dvec3 eye_normal, uint32_t *door) {
    seam_search search;
    search.max_margin = partition->max_margin;
    if (area > search.max_margin * 4 * partition->size) return false;
    search.ends[0] = find_farthest_point(points[0], points, count);
    search.ends[1] = find_farthest_point(search.ends[0], points, count);
    dvec3 direction = dvec3_normalize(dvec3_sub(search.ends[1], search.ends[0]));
    search.width = 0;
    for (uint32_t i = 0; i < count; i++)
        search.width =
            fmax(search.width,
                 dvec3_length(dvec3_cross(direction, dvec3_sub(points[i], search.ends[0]))));
    if (search.width > search.max_margin) return false;

    search.nodes = partition->uncollapsed_nodes;
    search.eye_normal = eye_normal;
    search.tested_count = search.interval_count = 0;
    search_subtree(&search, 0);
    *door = VC_NONE;
    for (uint32_t i = 0; !is_segment_covered(&search, *door); i++) {
        while (i < search.interval_count && search.intervals[i].door == VC_NONE) i++;
        *door = i < search.interval_count ? search.intervals[i].door : VC_NONE;
        if (i >= search.interval_count) return false;
    }
    return true;
}
