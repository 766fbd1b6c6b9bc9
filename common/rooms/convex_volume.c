// Constructs convex volumes, and tests points, boxes, lines and polygons against them.
#include "common/rooms/convex_volume.h"

#include "common/geometry/aabb.h"
#include "common/rooms/box_face.h"
#include "common/rooms/convex_hull.h"

#include <string.h>

// These limit the time and the stack use of vci_convex_volumes_cover.
constexpr int MAX_COVER_STEP_COUNT = 256;
constexpr int MAX_COVER_DEPTH = 16;

double vci_aabb_get_rounding_error(const vc_box *box) {
    return 2 * (double)FLT_EPSILON * max_float(aabb_max_abs_coordinate(box), FLT_MIN);
}

// Returns a float that is not below `value`, clamped to the finite range.
static float round_up(double value) {
    value += fabs(value) * FLT_EPSILON;
    return value > FLT_MAX ? FLT_MAX : value < -FLT_MAX ? -FLT_MAX : (float)value;
}

vc_box vci_aabb_add_margin(const vc_box *box, double margin) {
    vc_box expanded;
    for (int axis = 0; axis < 3; axis++) {
        expanded.min[axis] = -round_up(margin - box->min[axis]);
        expanded.max[axis] = round_up(margin + box->max[axis]);
    }
    return expanded;
}

bool vci_aabb_is_smaller(const vc_box *a, const vc_box *b) {
    double volumes[2] = {1, 1}, extent_sum_difference = 0;
    for (int axis = 0; axis < 3; axis++) {
        double extents[2] = {(double)a->max[axis] - a->min[axis],
                             (double)b->max[axis] - b->min[axis]};
        volumes[0] *= extents[0];
        volumes[1] *= extents[1];
        extent_sum_difference += extents[0] - extents[1];
    }
    return volumes[0] != volumes[1] ? volumes[0] < volumes[1] : extent_sum_difference < 0;
}

static vc_box make_rounded_box(dvec3 min, dvec3 max) {
    return (vc_box){{-round_up(-min.x), -round_up(-min.y), -round_up(-min.z)},
                    {round_up(max.x), round_up(max.y), round_up(max.z)}};
}

vc_box vci_aabb_from_point(dvec3 point) { return make_rounded_box(point, point); }

double vci_aabb_get_distance(const vc_box *a, const vc_box *b) {
    double squared_distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        double gap =
            max_double((double)a->min[axis] - b->max[axis], (double)b->min[axis] - a->max[axis]);
        squared_distance += max_double(gap, 0) * max_double(gap, 0);
    }
    return sqrt(squared_distance);
}

static uint32_t count_corners_behind(const inline_polygon *polygon, const double plane[4],
                                     double tolerance) {
    uint32_t behind_count = 0;
    for (uint32_t i = 0; i < polygon->count; i++)
        behind_count += plane_signed_distance(plane, polygon->points[i]) < -tolerance;
    return behind_count;
}

static void copy_polygon(inline_polygon *destination, const inline_polygon *source) {
    destination->count = source->count;
    memcpy(destination->points, source->points, source->count * sizeof *source->points);
}

bool vci_inline_polygon_clip(inline_polygon *polygon, const double *planes, uint32_t plane_count,
                             double tolerance, uint32_t *clip_mask) {
    uint32_t remaining_mask = 0;
    // Classify first, because most polygons are entirely inside or outside.
    for (uint32_t i = 0; i < plane_count; i++) {
        uint32_t behind_count = count_corners_behind(polygon, planes + 4 * i, tolerance);
        if (behind_count == polygon->count) return false;
        remaining_mask |= (uint32_t)(behind_count > 0) << i;
    }
    for (*clip_mask = remaining_mask; remaining_mask && polygon->count < MAX_POLYGON_CORNER_COUNT;
         remaining_mask &= remaining_mask - 1) {
        const double *plane = planes + 4 * __builtin_ctz(remaining_mask);
        const double offset_plane[4] = {plane[0], plane[1], plane[2], plane[3] + tolerance};
        inline_polygon clipped;
        clipped.count =
            vci_clip_polygon(polygon->points, polygon->count, offset_plane, 0, clipped.points);
        if (!clipped.count) return false;
        copy_polygon(polygon, &clipped);
    }
    return true;
}

static bool clip_by_plane(inline_polygon *polygon, const double plane[4], double tolerance) {
    uint32_t clip_mask = 0;
    return vci_inline_polygon_clip(polygon, plane, 1, tolerance, &clip_mask);
}

void vci_inline_polygon_from_face(inline_polygon *polygon, const vc_box *box, int face) {
    float quad[4][3];
    aabb_get_face_quad(box, face, quad);
    polygon->count = 4;
    for (int i = 0; i < 4; i++) polygon->points[i] = dvec3_load_floats(quad[i]);
}

vc_box vci_inline_polygon_get_bounds(const inline_polygon *polygon) {
    dvec3 min = {INFINITY, INFINITY, INFINITY}, max = dvec3_scale(min, -1);
    for (const dvec3 *point = polygon->points; point < polygon->points + polygon->count; point++) {
        min = (dvec3){min_double(point->x, min.x), min_double(point->y, min.y),
                      min_double(point->z, min.z)};
        max = (dvec3){max_double(point->x, max.x), max_double(point->y, max.y),
                      max_double(point->z, max.z)};
    }
    return polygon->count ? make_rounded_box(min, max) : aabb_make_empty();
}

void vci_inline_polygon_draw(const inline_polygon *polygon, vc_ink ink, const vc_canvas *canvas) {
    float points[3 * MAX_POLYGON_CORNER_COUNT];
    if (polygon->count < 2) return;
    for (uint32_t i = 0; i < 3 * polygon->count; i++)
        points[i] = (float)fmax(
            -FLT_MAX, fmin(dvec3_component(polygon->points[i / 3], (int)(i % 3)), FLT_MAX));
    canvas->outline(canvas->user, ink, points, polygon->count);
}

convex_volume vci_convex_volume_wrap_box(const vc_box *box, double planes[6][4]) {
    memset(planes, 0, 6 * sizeof *planes);
    for (int axis = 0; axis < 3; axis++) {
        planes[2 * axis][axis] = 1;
        planes[2 * axis][3] = -box->min[axis];
        planes[2 * axis + 1][axis] = -1;
        planes[2 * axis + 1][3] = box->max[axis];
    }
    double tolerance = vci_aabb_get_rounding_error(box);
    return (convex_volume){vci_aabb_add_margin(box, tolerance), 6, true, planes, tolerance};
}

bool vci_convex_volume_from_box(convex_volume *volume, const vc_box *box, memory_arena *arena) {
    double (*planes)[4] = vci_arena_allocate(arena, 6, sizeof *planes);
    if (planes) *volume = vci_convex_volume_wrap_box(box, planes);
    return planes != nullptr;
}

bool vci_convex_volume_from_points(convex_volume *volume, const float *points, uint32_t point_count,
                                   memory_arena *arena) {
    vc_box bounds = aabb_make_empty();
    aabb_expand_to_points(&bounds, points, point_count);
    double (*planes)[4] =
        vci_allocate(&arena->allocator, 2 * (size_t)point_count + 6, sizeof *planes);
    if (planes && vci_convex_volume_from_box(volume, &bounds, arena)) {
        uint32_t hull_plane_count =
            vci_compute_hull_planes(points, point_count, volume->tolerance, arena, planes);
        // The planes of the bounds close a flat hull.
        memcpy(planes + hull_plane_count, volume->planes, 6 * sizeof *planes);
        volume->is_box = false;
        volume->plane_count = hull_plane_count + 6;
        volume->planes = vci_arena_copy(arena, planes, volume->plane_count, sizeof *planes);
    } else {
        arena->failed = true;
    }
    vci_free(&arena->allocator, planes);
    return !arena->failed;
}

double vci_convex_volume_get_depth(const convex_volume *volume, const vc_box *box) {
    double depth = INFINITY;
    for (uint32_t i = 0; i < volume->plane_count; i++) {
        const double *plane = volume->planes[i];
        double distance = !volume->is_box ? aabb_get_corner_distance(plane, box, false)
                          : i % 2         ? plane[3] - box->max[i / 2]
                                          : plane[3] + box->min[i / 2];
        depth = distance < depth ? distance : depth;
    }
    return depth;
}

bool vci_convex_volume_contains(const convex_volume *volume, dvec3 point) {
    for (uint32_t i = 0; i < volume->plane_count; i++)
        if (plane_signed_distance(volume->planes[i], point) < -volume->tolerance) return false;
    return true;
}

bool vci_convex_volume_overlaps_box(const convex_volume *volume, const vc_box *box, double margin) {
    for (int axis = 0; axis < 3; axis++)
        if (box->min[axis] - margin > volume->bounds.max[axis] ||
            box->max[axis] + margin < volume->bounds.min[axis])
            return false;
    for (uint32_t i = 0; !volume->is_box && i < volume->plane_count; i++)
        if (aabb_get_corner_distance(volume->planes[i], box, true) < -volume->tolerance - margin)
            return false;
    return true;
}

bool vci_convex_volume_overlaps_polygon(const convex_volume *volume,
                                        const inline_polygon *polygon) {
    inline_polygon inside;
    copy_polygon(&inside, polygon);
    for (uint32_t i = 0; i < volume->plane_count; i++)
        if (!clip_by_plane(&inside, volume->planes[i], volume->tolerance)) return false;
    return true;
}

bool vci_convex_volume_intersect_line(const convex_volume *volume, dvec3 point, dvec3 direction,
                                      double interval[2]) {
    // The sine of the angle by which rounding may rotate a small face.
    constexpr double PARALLEL_SINE = 0x1p-12;
    const double origin[3] = {point.x, point.y, point.z},
                 step[3] = {direction.x, direction.y, direction.z};
    interval[0] = -INFINITY;
    interval[1] = INFINITY;
    for (uint32_t i = 0; i < volume->plane_count; i++) {
        const double *plane = volume->planes[i];
        uint32_t axis = i / 2;
        double distance = volume->is_box ? plane[axis] * origin[axis] + plane[3]
                                         : plane_signed_distance(plane, point);
        double slope =
            volume->is_box ? plane[axis] * step[axis] : dvec3_dot(dvec3_load(plane), direction);
        if (slope > PARALLEL_SINE) interval[0] = max_double(-distance / slope, interval[0]);
        else if (slope < -PARALLEL_SINE) interval[1] = min_double(-distance / slope, interval[1]);
        else if (distance < -volume->tolerance) return false;
    }
    return interval[0] <= interval[1] && isfinite(interval[1] - interval[0]);
}

// Subtracts from `polygon` the first volume that it overlaps. The other volumes must cover each
// remaining fragment.
static bool is_covered(const convex_volume *volumes, const uint32_t *indices, uint32_t index_count,
                       const inline_polygon *polygon, int depth, int *step_count) {
    while (index_count && !vci_convex_volume_overlaps_polygon(&volumes[*indices], polygon))
        indices++, index_count--;
    if (!index_count || depth == MAX_COVER_DEPTH || ++*step_count > MAX_COVER_STEP_COUNT)
        return false;
    const convex_volume *volume = &volumes[*indices];
    inline_polygon inside, fragment;
    copy_polygon(&inside, polygon);
    for (uint32_t i = 0; i < volume->plane_count; i++) {
        const double *plane = volume->planes[i];
        if (!count_corners_behind(&inside, plane, volume->tolerance)) continue;
        const double flipped_plane[4] = {-plane[0], -plane[1], -plane[2],
                                         -plane[3] - volume->tolerance};
        copy_polygon(&fragment, &inside);
        if (clip_by_plane(&fragment, flipped_plane, 0) &&
            !is_covered(volumes, indices + 1, index_count - 1, &fragment, depth + 1, step_count))
            return false;
        if (!clip_by_plane(&inside, plane, volume->tolerance)) break;
    }
    return true;
}

bool vci_convex_volumes_cover(const convex_volume *volumes, const uint32_t *indices,
                              uint32_t index_count, const inline_polygon *polygon) {
    int step_count = 0;
    return is_covered(volumes, indices, index_count, polygon, 0, &step_count);
}
