// The heuristics that choose a split plane. Any plane gives a correct tree; they affect only its
// size and how much it culls.
#include "level/bake/cells/split_plane.h"

#include <stdlib.h>

// A plane is scored on at most this many fragments.
constexpr uint32_t MAX_SAMPLE_COUNT = 32;
// With at most this many fragments, the largest group's plane is used, however unbalanced.
constexpr uint32_t SMALL_REGION_FRAGMENT_COUNT = 8;
// About this many fragments of each facing have their edges tried as planes.
constexpr uint32_t EDGE_SAMPLE_COUNT = 6;
// In tolerances. A narrower fragment may be in the region only because of rounding.
constexpr double MIN_EDGE_FRAGMENT_WIDTH = 8;

// A median plane must have at least this reduction: see estimate_reduction.
constexpr double MIN_MEDIAN_REDUCTION = 0.05;
// An edge plane must reduce a leaf's impurity to less than this fraction.
constexpr double MAX_IMPURITY_RATIO = 0.7;

// Returns the index of the coplanar group that has the largest area in `fragments`.
static uint32_t find_largest_group(const fragment_list *fragments) {
    uint32_t best_group = fragments->items[0]->occluder->group_index;
    double max_area = 0;
    for (uint32_t i = 0; i < fragments->count;) {
        const triangle_fragment *first = fragments->items[i];
        double area = 0;
        for (; i < fragments->count &&
               fragments->items[i]->occluder->group_index == first->occluder->group_index;
             i++)
            area += fragments->items[i]->area;
        if (area > max_area) best_group = first->occluder->group_index;
        max_area = fmax(max_area, area);
    }
    return best_group;
}

static uint32_t get_sample_count(const fragment_list *fragments) {
    return fragments->count < MAX_SAMPLE_COUNT ? fragments->count : MAX_SAMPLE_COUNT;
}

static const triangle_fragment *get_sample(const fragment_list *fragments, uint32_t i) {
    return fragments->items[(uint64_t)fragments->count * (2 * i + 1) /
                            (2 * (uint64_t)get_sample_count(fragments))];
}

// Returns the reduction of `plane`: the fraction of `fragments` that its more populated side does
// not receive. It is at most 0.5, unless some fragments lie in the plane.
static double estimate_reduction(const fragment_list *fragments, const double plane[4]) {
    uint32_t front_count = 0, back_count = 0, count = get_sample_count(fragments);
    for (uint32_t i = 0; i < count; i++) {
        const triangle_fragment *fragment = get_sample(fragments, i);
        distance_range distances =
            compute_distance_range(fragment->points, fragment->point_count, plane);
        front_count += distances.high > fragment->occluder->geometry.tolerance;
        back_count += distances.low < -fragment->occluder->geometry.tolerance;
    }
    return 1 - (double)(front_count > back_count ? front_count : back_count) / count;
}

static int compare_doubles(const void *a, const void *b) {
    return THREE_WAY_COMPARE(*(const double *)a, *(const double *)b);
}

// Writes the best plane through the median along one of `axes`, and returns its reduction.
static double choose_median_plane(const fragment_list *fragments, const dvec3 axes[3],
                                  fitted_plane *splitter) {
    double best_reduction = 0, best_score = 0, positions[MAX_SAMPLE_COUNT];
    uint32_t count = get_sample_count(fragments);
    for (int k = 0; k < 3; k++) {
        for (uint32_t i = 0; i < count; i++)
            positions[i] = dvec3_dot(get_sample(fragments, i)->points[0], axes[k]);
        qsort(positions, count, sizeof *positions, compare_doubles);
        fitted_plane candidate = {.plane[3] = -positions[count / 2]};
        dvec3_store(candidate.plane, axes[k]);
        double reduction = estimate_reduction(fragments, candidate.plane);
        double score = reduction * reduction * (positions[count - 1] - positions[0]);
        if (score <= best_score) continue;
        best_score = score;
        best_reduction = reduction;
        *splitter = candidate;
    }
    return best_reduction;
}

// Prefers large occluders, since their planes contain the doorways. If the largest divides the
// other fragments unevenly, splits at a median instead. That keeps the planes of small objects
// local, and a fine curved mesh from taking quadratic time.
static fitted_plane choose_interior_plane(const bake_occluders *occluders,
                                          const fragment_list *fragments) {
    fitted_plane largest = occluders->group_planes.items[find_largest_group(fragments)],
                 median = largest;
    if (fragments->count <= SMALL_REGION_FRAGMENT_COUNT) return largest;
    double min_reduction = 2 * estimate_reduction(fragments, largest.plane) + MIN_MEDIAN_REDUCTION;
    return min_reduction < 0.5 &&
                   choose_median_plane(fragments, occluders->axes, &median) > min_reduction
               ? median
               : largest;
}

// Returns the Gini impurity, weighted by area. It is 0 if the occluders on a region's boundary all
// face in or all face out.
static double compute_impurity(double inward_area, double outward_area) {
    return inward_area + outward_area > 0
               ? inward_area * outward_area / (inward_area + outward_area)
               : 0;
}

static double compute_split_impurity(const fragment_list fragments[FRAGMENT_ROLE_COUNT],
                                     const double plane[4]) {
    double areas[2][FRAGMENT_ROLE_COUNT] = {};
    for (int role = FRAGMENT_FACING_IN; role <= FRAGMENT_FACING_OUT; role++)
        for (uint32_t i = 0; i < fragments[role].count; i++) {
            const triangle_fragment *fragment = fragments[role].items[i];
            distance_range distances =
                compute_distance_range(fragment->points, fragment->point_count, plane);
            double tolerance = fragment->occluder->geometry.tolerance;
            bool is_straddling = distances.low < -tolerance && distances.high > tolerance;
            double front_fraction = is_straddling
                                        ? distances.high / (distances.high - distances.low)
                                        : distances.high >= -distances.low;
            areas[0][role] += front_fraction * fragment->area;
            areas[1][role] += (1 - front_fraction) * fragment->area;
        }
    return compute_impurity(areas[0][FRAGMENT_FACING_IN], areas[0][FRAGMENT_FACING_OUT]) +
           compute_impurity(areas[1][FRAGMENT_FACING_IN], areas[1][FRAGMENT_FACING_OUT]);
}

// A leaf that is in front of one occluder and behind another contains a gap: a missing face, or the
// step between two nearly flush occluders. Unsplit, the leaf would join both sides over its whole
// width. A plane through an occluder's edge turns the gap into a portal of its true size. Returns
// false if no such plane helps enough.
static bool choose_edge_plane(const bake_occluders *occluders,
                              const fragment_list fragments[FRAGMENT_ROLE_COUNT],
                              fitted_plane *splitter) {
    static const double all_in_front[4] = {0, 0, 0, 1};
    double max_impurity = compute_split_impurity(fragments, all_in_front) * MAX_IMPURITY_RATIO,
           min_impurity = max_impurity;
    for (int role = FRAGMENT_FACING_IN; role <= FRAGMENT_FACING_OUT && max_impurity > 0; role++)
        for (uint32_t i = 0; i < fragments[role].count;
             i += 1 + fragments[role].count / EDGE_SAMPLE_COUNT) {
            const occluder_triangle *occluder = fragments[role].items[i]->occluder;
            const dvec3 *corners = occluder->geometry.corners;
            for (int k = 0; k < 3; k++) {
                dvec3 edge = dvec3_sub(corners[(k + 1) % 3], corners[k]);
                dvec3 normal = dvec3_cross(
                    edge, dvec3_load(occluders->group_planes.items[occluder->group_index].plane));
                fitted_plane candidate = {};
                plane_from_normal_point(candidate.plane, dvec3_normalize(normal), corners[k]);
                const triangle_fragment *fragment = fragments[role].items[i];
                distance_range distances = compute_distance_range(
                    fragment->points, fragment->point_count, candidate.plane);
                if (distances.high < -occluder->geometry.tolerance ||
                    distances.low > -MIN_EDGE_FRAGMENT_WIDTH * occluder->geometry.tolerance)
                    continue;
                double impurity = compute_split_impurity(fragments, candidate.plane);
                if (impurity >= min_impurity) continue;
                min_impurity = impurity;
                *splitter = candidate;
            }
        }
    return min_impurity < max_impurity;
}

bool vci_choose_split_plane(const bake_occluders *occluders,
                            const fragment_list fragments[FRAGMENT_ROLE_COUNT],
                            split_choice *choice) {
    choice->is_edge_plane = !fragments[FRAGMENT_INTERIOR].count;
    if (choice->is_edge_plane) return choose_edge_plane(occluders, fragments, &choice->splitter);
    choice->splitter = choose_interior_plane(occluders, &fragments[FRAGMENT_INTERIOR]);
    return true;
}
