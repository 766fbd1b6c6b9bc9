// Groups the occluders that share a plane. The plane of one small triangle, once rounded, deviates
// from the rest of a large floor. So a group grows from its largest occluder, and its plane is
// refitted as it grows.
#include "common/geometry/polygon.h"
#include "level/bake/cells/occluders.h"

#include <stdlib.h>

typedef struct sorted_corner {
    float position[3];
    uint32_t index; // 3 * the occluder's index, plus 0, 1 or 2.
} sorted_corner;

typedef struct group_builder {
    bake_context *context;
    bake_occluders *occluders;
    uint32_t *next_corners; // By corner: the next corner at the same position, in a circular list.
    uint32_t *last_tested_groups; // By occluder: 1 + the last group for which it was a candidate.
    uint32_array members, candidates;
} group_builder;

// Past this many occluders at one vertex, the others are found through their other vertices, or
// form another group.
constexpr uint32_t MAX_CORNER_NEIGHBORS = 16;

// The axes are chosen among the normals of the first AXIS_CANDIDATE_COUNT groups, by the area of
// the largest AXIS_VOTER_COUNT occluders that are parallel to each.
constexpr uint32_t AXIS_VOTER_COUNT = 1'024;
constexpr uint32_t AXIS_CANDIDATE_COUNT = 64;
// In radians: directions within about this angle count as parallel, or as perpendicular.
constexpr double PARALLEL_ANGLE = 0.01;

static int compare_by_area_descending(const void *left, const void *right) {
    const occluder_triangle *a = left, *b = right;
    return a->area != b->area ? THREE_WAY_COMPARE(b->area, a->area)
                              : THREE_WAY_COMPARE(a->group_index, b->group_index);
}

static int compare_positions(const sorted_corner *a, const sorted_corner *b) {
    int k = a->position[0] != b->position[0] ? 0 : a->position[1] != b->position[1] ? 1 : 2;
    return THREE_WAY_COMPARE(a->position[k], b->position[k]);
}

static int compare_corners(const void *left, const void *right) {
    const sorted_corner *a = left, *b = right;
    int order = compare_positions(a, b);
    return order ? order : THREE_WAY_COMPARE(a->index, b->index);
}

static bool link_corners(group_builder *builder) {
    uint32_t count = 3 * builder->occluders->triangles.count;
    sorted_corner *corners = vci_allocate(builder->context->allocator, count, sizeof *corners);
    if (!corners) return false;
    for (uint32_t i = 0; i < count; i++) {
        dvec3_store_floats(corners[i].position,
                           builder->occluders->triangles.items[i / 3].geometry.corners[i % 3]);
        corners[i].index = i;
    }
    qsort(corners, count, sizeof *corners, compare_corners);
    for (uint32_t i = 0, first = 0; i < count; i++) {
        bool is_last = i + 1 == count || compare_positions(&corners[i], &corners[i + 1]);
        builder->next_corners[corners[i].index] = corners[is_last ? first : i + 1].index;
        if (is_last) first = i + 1;
    }
    vci_free(builder->context->allocator, corners);
    return true;
}

// Fits a plane to `members`. In the sum over adjacent triangles, the errors of the inner vertices
// cancel.
static fitted_plane fit_group_plane(const occluder_triangle *occluders, const uint32_t *members,
                                    uint32_t count) {
    dvec3 origin = occluders[members[0]].geometry.corners[0], normal = {}, weighted_offset = {};
    double area = 0;
    for (uint32_t i = 0; i < count; i++) {
        const occluder_triangle *occluder = &occluders[members[i]];
        normal = dvec3_add(normal, vci_compute_polygon_normal(occluder->geometry.corners, 3));
        for (int k = 0; k < 3; k++)
            weighted_offset = dvec3_add_scaled(
                weighted_offset, dvec3_sub(occluder->geometry.corners[k], origin), occluder->area);
        area += 3 * occluder->area;
    }
    fitted_plane group_plane = {};
    normal = dvec3_normalize(normal);
    plane_from_normal_point(group_plane.plane, normal,
                            dvec3_add_scaled(origin, weighted_offset, 1 / area));
    for (int k = 0; k < 3; k++) {
        double size =
            dvec3_dot(dvec3_abs(normal), dvec3_abs(occluders[members[0]].geometry.corners[k]));
        group_plane.tolerance = fmax(group_plane.tolerance, size * RELATIVE_ROUNDING_ERROR / 2);
    }
    return group_plane;
}

static bool is_in_plane(const occluder_triangle *occluder, const fitted_plane *group_plane) {
    const world_triangle *triangle = &occluder->geometry;
    for (int k = 0; k < 3; k++)
        if (fabs(plane_signed_distance(group_plane->plane, triangle->corners[k])) >
            fmax(triangle->tolerance, group_plane->tolerance))
            return false;
    return dvec3_dot(vci_compute_polygon_normal(triangle->corners, 3),
                     dvec3_load(group_plane->plane)) > occluder->area;
}

static bool add_group_member(group_builder *builder, uint32_t occluder_index,
                             uint32_t group_index) {
    builder->occluders->triangles.items[occluder_index].group_index = group_index;
    for (uint32_t start = 3 * occluder_index; start < 3 * occluder_index + 3; start++)
        for (uint32_t corner = builder->next_corners[start], steps = 0;
             corner != start && steps < MAX_CORNER_NEIGHBORS;
             corner = builder->next_corners[corner], steps++) {
            uint32_t other = corner / 3;
            if (builder->occluders->triangles.items[other].group_index != VC_NONE ||
                builder->last_tested_groups[other] == group_index + 1)
                continue;
            builder->last_tested_groups[other] = group_index + 1;
            if (!ARRAY_PUSH(builder->context->allocator, builder->candidates, other)) return false;
        }
    return ARRAY_PUSH(builder->context->allocator, builder->members, occluder_index);
}

static bool grow_group(group_builder *builder, uint32_t seed) {
    occluder_triangle *occluders = builder->occluders->triangles.items;
    uint32_t group_index = builder->occluders->group_planes.count;
    fitted_plane group_plane = fit_group_plane(occluders, &seed, 1);
    builder->members.count = builder->candidates.count = 0;
    if (!add_group_member(builder, seed, group_index)) return false;
    // Each round tests again the candidates that the previous plane rejected.
    for (uint32_t fitted_count = 0; builder->members.count > fitted_count + fitted_count / 8;) {
        fitted_count = builder->members.count;
        uint32_t rejected_count = 0;
        for (uint32_t i = 0; i < builder->candidates.count; i++) {
            uint32_t occluder = builder->candidates.items[i];
            if (!is_in_plane(&occluders[occluder], &group_plane))
                builder->candidates.items[rejected_count++] = occluder;
            else if (!add_group_member(builder, occluder, group_index)) return false;
        }
        builder->candidates.count = rejected_count;
        group_plane = fit_group_plane(occluders, builder->members.items, builder->members.count);
    }
    if (!is_in_plane(&occluders[seed], &group_plane))
        group_plane = fit_group_plane(occluders, &seed, 1);
    for (uint32_t i = 1; i < builder->members.count; i++) {
        occluder_triangle *occluder = &occluders[builder->members.items[i]];
        if (!is_in_plane(occluder, &group_plane)) occluder->group_index = VC_NONE;
    }
    return ARRAY_PUSH(builder->context->allocator, builder->occluders->group_planes, group_plane);
}

// Returns the total area of those of the largest occluders that face along or against `normal`.
static double sum_parallel_area(const bake_occluders *occluders, dvec3 normal) {
    double area = 0;
    for (uint32_t i = 0; i < occluders->triangles.count && i < AXIS_VOTER_COUNT; i++) {
        const occluder_triangle *occluder = &occluders->triangles.items[i];
        if (fabs(dvec3_dot(
                normal, dvec3_load(occluders->group_planes.items[occluder->group_index].plane))) >
            1 - PARALLEL_ANGLE * PARALLEL_ANGLE)
            area += occluder->area;
    }
    return area;
}

static void find_axes(bake_occluders *occluders) {
    dvec3 *axes = occluders->axes;
    for (int k = 0; k < 2; k++) {
        double max_area = 0;
        axes[k] = k ? dvec3_perpendicular(axes[0]) : (dvec3){1, 0, 0};
        for (uint32_t i = 0; i < occluders->group_planes.count && i < AXIS_CANDIDATE_COUNT; i++) {
            dvec3 normal = dvec3_load(occluders->group_planes.items[i].plane);
            double area = k && fabs(dvec3_dot(normal, axes[0])) > PARALLEL_ANGLE
                              ? 0
                              : sum_parallel_area(occluders, normal);
            if (area > max_area) axes[k] = normal;
            max_area = fmax(max_area, area);
        }
    }
    axes[2] = dvec3_normalize(dvec3_cross(axes[0], axes[1]));
}

bool vci_group_coplanar_occluders(bake_context *context, bake_occluders *occluders) {
    uint32_t count = occluders->triangles.count;
    if (!count) return true;
    // Until the sort is done, group_index is the tie-breaker.
    for (uint32_t i = 0; i < count; i++) occluders->triangles.items[i].group_index = i;
    qsort(occluders->triangles.items, count, sizeof(occluder_triangle), compare_by_area_descending);
    for (uint32_t i = 0; i < count; i++) occluders->triangles.items[i].group_index = VC_NONE;

    group_builder builder = {
        .context = context,
        .occluders = occluders,
        .next_corners = vci_allocate(context->allocator, count, 3 * sizeof(uint32_t)),
        .last_tested_groups = vci_allocate(context->allocator, count, sizeof(uint32_t))};
    bool ok = builder.next_corners && builder.last_tested_groups && link_corners(&builder);
    for (uint32_t i = 0; ok && i < count; i++)
        if (occluders->triangles.items[i].group_index == VC_NONE) ok = grow_group(&builder, i);
    if (ok) find_axes(occluders);
    vci_free(context->allocator, builder.next_corners);
    vci_free(context->allocator, builder.last_tested_groups);
    ARRAY_FREE(context->allocator, builder.members);
    ARRAY_FREE(context->allocator, builder.candidates);
    return ok;
}
