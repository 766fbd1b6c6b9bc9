// Convex hulls: Andrew's monotone chain in a plane, and gift wrapping (Chand and Kapur) in space.
#include "common/rooms/convex_hull.h"

#include "common/rooms/convex_volume.h"
#include "common/spatial/rtree.h"

static bool is_left_turn(dvec3 a, dvec3 b, dvec3 c, dvec3 normal) {
    return dvec3_dot(dvec3_cross(dvec3_sub(b, a), dvec3_sub(c, a)), normal) > 0;
}

// It sorts along an oblique direction, because points that tie, such as those on an edge of a box,
// would be ordered by rounding error alone.
uint32_t vci_compute_hull_2d(dvec3 *points, uint32_t point_count, dvec3 normal, dvec3 *hull) {
    if (point_count < 3) return 0;
    dvec3 u = dvec3_perpendicular(normal);
    dvec3 sort_direction = dvec3_add_scaled(u, dvec3_cross(normal, u), 1 / MATH_PI);
    for (uint32_t gap = get_first_shell_gap(point_count); gap; gap /= 3)
        for (uint32_t i = gap; i < point_count; i++) {
            dvec3 point = points[i];
            uint32_t slot = i;
            for (;
                 slot >= gap && dvec3_dot(dvec3_sub(points[slot - gap], point), sort_direction) > 0;
                 slot -= gap)
                points[slot] = points[slot - gap];
            points[slot] = point;
        }
    uint32_t hull_count = 0, min_pop_count = 2;
    for (uint32_t step = 0; step < 2 * point_count - 1; step++) {
        if (step == point_count) min_pop_count = hull_count + 1;
        dvec3 point = points[step < point_count ? step : 2 * point_count - 2 - step];
        while (hull_count >= min_pop_count &&
               !is_left_turn(hull[hull_count - 2], hull[hull_count - 1], point, normal))
            hull_count--;
        hull[hull_count++] = point;
    }
    // Rounding may put a point on both chains.
    return hull_count - 1 < point_count ? hull_count - 1 : point_count;
}

// Returns the point that is farthest from the line through `origin` along the unit `direction`, or
// from `origin` itself if `direction` is zero.
static dvec3 find_farthest_point(const dvec3 *points, uint32_t point_count, dvec3 origin,
                                 dvec3 direction) {
    dvec3 farthest = origin;
    double max_squared_distance = 0;
    for (uint32_t i = 0; i < point_count; i++) {
        dvec3 offset = dvec3_sub(points[i], origin);
        offset = dvec3_add_scaled(offset, direction, -dvec3_dot(offset, direction));
        if (dvec3_dot(offset, offset) <= max_squared_distance) continue;
        max_squared_distance = dvec3_dot(offset, offset);
        farthest = points[i];
    }
    return farthest;
}

dvec3 vci_estimate_plane_normal(const dvec3 *points, uint32_t point_count) {
    dvec3 first = find_farthest_point(points, point_count, points[0], (dvec3){});
    dvec3 to_second = dvec3_sub(find_farthest_point(points, point_count, first, (dvec3){}), first);
    return dvec3_normalize(dvec3_cross(
        to_second,
        dvec3_sub(find_farthest_point(points, point_count, first, dvec3_normalize(to_second)),
                  first)));
}

// The state of gift wrapping. Each step visits only the points and faces that the R-trees find
// nearby.
typedef struct hull_builder {
    const float *points;
    uint32_t point_count, plane_count;
    double tolerance;
    double (*planes)[4];
    memory_arena arena;
    aabb_rtree point_tree, face_tree;
    // The result of the last query of either tree.
    uint32_t *query_ids;
} hull_builder;

// Up to this many points, testing all of them is faster than making an initial estimate.
constexpr uint32_t ESTIMATE_POINT_THRESHOLD = 64;
// The radius of the search for that estimate, as a multiple of the geometric mean of the lengths of
// a corner's two edges.
constexpr double ESTIMATE_RADIUS_FACTOR = 2.5;

static dvec3 get_queried_point(const hull_builder *builder, uint32_t i) {
    return dvec3_load_floats(builder->points + 3 * builder->query_ids[i]);
}

// Appends to the `count` ids in builder->query_ids the points under `node_index` that are at most
// `max_distance` in front of `plane`. Returns the new count.
static uint32_t find_points_below(const hull_builder *builder, uint32_t node_index,
                                  const double plane[4], double max_distance, uint32_t count) {
    const rtree_node *node = &builder->point_tree.nodes[node_index];
    const float *rows[3];
    for (int axis = 0; axis < 3; axis++)
        rows[axis] = plane[axis] > 0 ? node->block.min[axis] : node->block.max[axis];
    for (uint32_t lane = 0; node->lanes >> lane & 1; lane++) {
        dvec3 lowest_corner = {rows[0][lane], rows[1][lane], rows[2][lane]};
        bool is_below = plane_signed_distance(plane, lowest_corner) <= max_distance;
        builder->query_ids[count] = node->ids[lane];
        if (!node->has_child_nodes) count += is_below;
        else if (is_below)
            count = find_points_below(builder, node->ids[lane], plane, max_distance, count);
    }
    return count;
}

// Rotates a supporting plane about the line through `anchor` along `edge` until it meets a point,
// and returns its new normal. The plane rises on the side that cross(edge, normal) points to. The
// points within `search_radius` give an estimate, and only points behind that can improve it.
static dvec3 pivot_plane(const hull_builder *builder, dvec3 normal, dvec3 anchor, dvec3 edge,
                         double search_radius) {
    dvec3 outward = dvec3_cross(edge, normal), new_normal = dvec3_scale(normal, -1);
    // Of the rotation angle.
    double max_cotangent = -INFINITY;
    vc_box search_bounds = vci_aabb_from_point(anchor);
    search_bounds = vci_aabb_add_margin(&search_bounds, search_radius);
    for (int pass = builder->point_count <= ESTIMATE_POINT_THRESHOLD; pass < 2; pass++) {
        double estimate[4];
        plane_from_normal_point(estimate, new_normal, anchor);
        uint32_t count = pass ? find_points_below(builder, 0, estimate, builder->tolerance, 0)
                              : vci_rtree_find_overlaps(&builder->point_tree, &search_bounds,
                                                        builder->query_ids);
        for (uint32_t i = 0; i < count; i++) {
            dvec3 offset = dvec3_sub(get_queried_point(builder, i), anchor);
            double height = dvec3_dot(offset, normal);
            if (height > builder->tolerance && dvec3_dot(offset, outward) > max_cotangent * height)
                max_cotangent = dvec3_dot(offset, outward) / height;
        }
        if (isfinite(max_cotangent))
            new_normal = dvec3_normalize(dvec3_sub(dvec3_scale(normal, max_cotangent), outward));
    }
    return new_normal;
}

// Writes the supporting `plane` with `normal`, starting from the hull point `anchor`, and returns
// the outermost point. Leaves in builder->query_ids `count` points that include those on `plane`.
static dvec3 fit_support_plane(const hull_builder *builder, dvec3 normal, dvec3 anchor,
                               double plane[4], uint32_t *count) {
    plane_from_normal_point(plane, normal, anchor);
    *count = find_points_below(builder, 0, plane, builder->tolerance, 0);
    for (uint32_t i = 0; i < *count; i++)
        if (dvec3_dot(dvec3_sub(get_queried_point(builder, i), anchor), normal) < 0)
            anchor = get_queried_point(builder, i);
    plane_from_normal_point(plane, normal, anchor);
    return anchor;
}

static uint32_t find_points_on_plane(const hull_builder *builder, const double plane[4],
                                     dvec3 *out) {
    uint32_t count = find_points_below(builder, 0, plane, builder->tolerance, 0);
    for (uint32_t i = 0; i < count; i++) out[i] = get_queried_point(builder, i);
    return count;
}

// Adds the face with `normal`, unless a nearby face has the same normal.
static void add_face(hull_builder *builder, dvec3 normal, dvec3 anchor) {
    // The cosine of an angle that is too small for floats to represent.
    constexpr double SAME_NORMAL_COSINE = 1 - 0x1p-40;
    if (builder->plane_count == 2 * builder->point_count || builder->arena.failed) return;
    uint32_t count = 0;
    vc_box bounds = vci_aabb_from_point(
        fit_support_plane(builder, normal, anchor, builder->planes[builder->plane_count], &count));
    for (uint32_t i = 0; i < count; i++)
        aabb_expand_to_points(&bounds, builder->points + 3 * builder->query_ids[i], 1);
    for (uint32_t i = vci_rtree_find_overlaps(&builder->face_tree, &bounds, builder->query_ids);
         i--;)
        if (dvec3_dot(normal, dvec3_load(builder->planes[builder->query_ids[i]])) >
            SAME_NORMAL_COSINE)
            return;
    builder->arena.failed = !vci_rtree_insert(&builder->face_tree, &builder->arena.allocator,
                                              builder->plane_count++, &bounds);
}

// Returns true if a face other than `face` contains the edge from `start` to `end`.
static bool has_adjacent_face(const hull_builder *builder, uint32_t face, dvec3 start, dvec3 end) {
    vc_box start_bounds = vci_aabb_from_point(start);
    for (uint32_t i =
             vci_rtree_find_overlaps(&builder->face_tree, &start_bounds, builder->query_ids);
         i--;) {
        const double *plane = builder->planes[builder->query_ids[i]];
        if (builder->query_ids[i] != face &&
            plane_signed_distance(plane, start) <= builder->tolerance &&
            plane_signed_distance(plane, end) <= builder->tolerance)
            return true;
    }
    return false;
}

// Returns `direction` projected into the plane with `normal`, and normalized.
static dvec3 project_direction(dvec3 normal, dvec3 direction) {
    return dvec3_normalize(dvec3_add_scaled(direction, normal, -dvec3_dot(direction, normal)));
}

// Pivots a supporting plane from a vertex onto an edge, and from that edge onto a face.
static void add_first_face(hull_builder *builder, dvec3 *buffer) {
    dvec3 normal = {1, 0, 0}, anchor = dvec3_load_floats(builder->points);
    for (int pivot_count = 0; pivot_count < 2; pivot_count++) {
        double plane[4];
        anchor = fit_support_plane(builder, normal, anchor, plane, &(uint32_t){});
        uint32_t coplanar_count = find_points_on_plane(builder, plane, buffer);
        dvec3 to_farthest =
            dvec3_sub(find_farthest_point(buffer, coplanar_count, anchor, (dvec3){}), anchor);
        dvec3 edge = dvec3_length(to_farthest) > 2 * builder->tolerance
                         ? project_direction(normal, to_farthest)
                         : dvec3_perpendicular(normal);
        dvec3 to_third_point =
            dvec3_sub(find_farthest_point(buffer, coplanar_count, anchor, edge), anchor);
        if (dvec3_length(dvec3_cross(to_third_point, edge)) > 2 * builder->tolerance) break;
        normal = pivot_plane(builder, normal, anchor, edge, 0);
    }
    add_face(builder, normal, anchor);
}

// Adds the missing neighbors of `face`.
static void wrap_edges(hull_builder *builder, uint32_t face, dvec3 *buffer) {
    dvec3 normal = dvec3_load(builder->planes[face]), *corners = buffer + builder->point_count;
    uint32_t corner_count = vci_compute_hull_2d(
        buffer, find_points_on_plane(builder, builder->planes[face], buffer), normal, corners);
    for (uint32_t i = 0; i < corner_count && !builder->arena.failed; i++) {
        dvec3 start = corners[i], end = corners[(i + 1) % corner_count],
              previous = corners[(i + corner_count - 1) % corner_count];
        if (has_adjacent_face(builder, face, start, end)) continue;
        double search_radius =
            sqrt(dvec3_length(dvec3_sub(end, start)) * dvec3_length(dvec3_sub(previous, start))) *
            ESTIMATE_RADIUS_FACTOR;
        add_face(builder,
                 pivot_plane(builder, normal, start,
                             project_direction(normal, dvec3_sub(end, start)), search_radius),
                 start);
    }
}

// Each plane is placed against the outermost point, so rounding can enlarge the hull but never
// excludes a point.
uint32_t vci_compute_hull_planes(const float *points, uint32_t point_count, double tolerance,
                                 memory_arena *arena, double (*planes)[4]) {
    hull_builder builder = {points,    point_count, 0,
                            tolerance, planes,      .arena.allocator = arena->allocator};
    dvec3 *buffer = vci_arena_allocate(&builder.arena, point_count, sizeof(dvec3[3]));
    builder.query_ids = vci_arena_allocate(&builder.arena, point_count, sizeof(uint32_t[2]));
    for (uint32_t i = 0; i < point_count && !builder.arena.failed; i++) {
        vc_box point = aabb_make_empty();
        aabb_expand_to_points(&point, points + 3 * i, 1);
        builder.arena.failed = !vci_rtree_insert(&builder.point_tree, &arena->allocator, i, &point);
    }
    if (!builder.arena.failed) add_first_face(&builder, buffer);
    for (uint32_t face = 0; face < builder.plane_count && !builder.arena.failed; face++)
        wrap_edges(&builder, face, buffer);
    arena->failed |= builder.arena.failed;
    vci_rtree_free(&builder.point_tree, &arena->allocator);
    vci_rtree_free(&builder.face_tree, &arena->allocator);
    vci_arena_free(&builder.arena);
    return builder.plane_count;
}
