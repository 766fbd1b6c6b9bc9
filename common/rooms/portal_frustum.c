// Clips and merges portal frusta. portal_frustum.h describes them.
#include "common/rooms/portal_frustum.h"

#include "common/geometry/volume.h"
#include "common/rooms/convex_hull.h"

#include <string.h>

// An eye within this multiple of a polygon's tolerance counts as being in the portal.
constexpr double EYE_MARGIN_FACTOR = 4;
// Parallel rays whose angle to a portal has a smaller sine may run along it.
constexpr double GRAZING_SINE = 0x1p-10;
// The clipping tolerance, as a multiple of a polygon's: far above the rounding error of doubles,
// and far below that of floats.
constexpr double CLIP_TOLERANCE_FACTOR = 0x1p-20;

// Returns the direction, not normalized, of the ray through `point`.
static dvec3 get_ray_direction(const view_rays *rays, dvec3 point) {
    return rays->is_parallel ? rays->forward : dvec3_sub(point, rays->eye);
}

// Returns true if `rays` can cross `portal` only in the opposite direction.
static bool is_back_facing(const view_rays *rays, directed_polygon portal) {
    const portal_polygon *polygon = portal.polygon;
    if (!polygon->is_oriented) return false;
    dvec3 ray = get_ray_direction(rays, polygon->center);
    double opposing_distance =
        dvec3_dot(ray, dvec3_load(polygon->plane)) * (portal.is_backward ? 1 : -1);
    if (!rays->is_parallel)
        opposing_distance -= (portal.is_backward ? -polygon->min_height : polygon->max_height) +
                             EYE_MARGIN_FACTOR * polygon->tolerance;
    double max_tilt = polygon->max_tilt + (rays->is_parallel ? GRAZING_SINE : 0);
    return opposing_distance > 0 &&
           opposing_distance * opposing_distance > max_tilt * max_tilt * dvec3_dot(ray, ray);
}

// Returns the largest signed distance from `plane` to a corner of `polygon`.
static inline double get_max_distance(const double plane[4], const inline_polygon *polygon) {
    double max_distance = -INFINITY;
    for (uint32_t i = 0; i < polygon->count; i++) {
        double distance = plane_signed_distance(plane, polygon->points[i]);
        max_distance = distance > max_distance ? distance : max_distance;
    }
    return max_distance;
}

static inline double get_min_distance(const double plane[4], const inline_polygon *polygon) {
    const double flipped_plane[4] = {-plane[0], -plane[1], -plane[2], -plane[3]};
    return -get_max_distance(flipped_plane, polygon);
}

// Writes the face of `prism` that the eye is farthest behind; or for parallel rays, a plane
// perpendicular to them. Returns false if the eye is in `prism`.
static bool find_front_plane(const view_rays *rays, const portal_polygon *polygon,
                             const inline_polygon *prism, double front_plane[4]) {
    double max_distance = rays->is_parallel ? -1 : EYE_MARGIN_FACTOR * polygon->tolerance, plane[4];
    bool is_found = false;
    for (uint32_t face = 0; face < (rays->is_parallel ? 1 : polygon->corner_count + 2); face++) {
        if (face >= 2) vci_portal_polygon_get_edge_plane(polygon, face - 2, plane);
        else if (rays->is_parallel) dvec3_store(plane, rays->forward);
        else dvec3_store(plane, dvec3_scale(dvec3_load(polygon->plane), face ? -1 : 1));
        plane[3] = 0;
        plane[3] = -get_min_distance(plane, prism);
        double distance = rays->is_parallel ? 0 : -plane_signed_distance(plane, rays->eye);
        if (distance <= max_distance) continue;
        max_distance = distance;
        is_found = true;
        memcpy(front_plane, plane, sizeof plane);
    }
    return is_found;
}

// Replaces `prism` by its silhouette as the observer sees it, in `front_plane`.
static void project_prism(const view_rays *rays, const double front_plane[4],
                          inline_polygon *prism) {
    dvec3 normal = dvec3_load(front_plane), points[2 * MAX_PORTAL_CORNER_COUNT];
    for (uint32_t i = 0; i < prism->count; i++) {
        dvec3 point = prism->points[i], ray = get_ray_direction(rays, point);
        points[i] = dvec3_add_scaled(
            point, ray, -plane_signed_distance(front_plane, point) / dvec3_dot(ray, normal));
    }
    prism->count = vci_compute_hull_2d(points, prism->count, normal, prism->points);
}

// Returns true if all of `polygon` is before the front plane of `frustum`, or before the near plane
// of an observer with a virtual eye.
static bool is_before_frustum(const view_rays *rays, const portal_frustum *frustum,
                              const inline_polygon *polygon, double tolerance) {
    return (frustum->plane_count && get_max_distance(frustum->planes[0], polygon) < -tolerance) ||
           (rays->has_virtual_eye &&
            get_max_distance(rays->observer->near_plane, polygon) < -tolerance);
}

typedef enum silhouette_result {
    SILHOUETTE_HIDDEN, // The portal is before the incoming frustum's front, or the near plane.
    SILHOUETTE_FOUND,
    SILHOUETTE_AROUND_EYE, // The eye is in the portal, which therefore restricts no ray.
} silhouette_result;

// Writes the `silhouette` of `polygon`, counterclockwise about a `front_plane` that faces away from
// the eye.
static silhouette_result compute_silhouette(const view_rays *rays, const portal_frustum *incoming,
                                            const portal_polygon *polygon, double front_plane[4],
                                            inline_polygon *silhouette) {
    double normal_distance =
        dvec3_dot(get_ray_direction(rays, polygon->center), dvec3_load(polygon->plane));
    double margin = EYE_MARGIN_FACTOR * polygon->tolerance;
    bool is_flat =
        !polygon->is_thick && fabs(normal_distance) > (rays->is_parallel ? GRAZING_SINE : margin);
    if (is_flat) {
        silhouette->count = polygon->corner_count;
        for (uint32_t i = 0; i < polygon->corner_count; i++)
            silhouette->points[i] =
                polygon->corners[normal_distance > 0 ? i : polygon->corner_count - 1 - i];
        for (int axis = 0; axis < 4; axis++)
            front_plane[axis] = normal_distance > 0 ? polygon->plane[axis] : -polygon->plane[axis];
    } else {
        vci_portal_polygon_extrude(polygon, polygon->min_height - polygon->tolerance,
                                   polygon->max_height + polygon->tolerance, silhouette);
    }
    if (is_before_frustum(rays, incoming, silhouette, margin)) return SILHOUETTE_HIDDEN;
    if (is_flat) return SILHOUETTE_FOUND;
    if (!find_front_plane(rays, polygon, silhouette, front_plane)) return SILHOUETTE_AROUND_EYE;
    project_prism(rays, front_plane, silhouette);
    return silhouette->count >= 3 ? SILHOUETTE_FOUND : SILHOUETTE_AROUND_EYE;
}

// Does nothing if `frustum` is full, which only widens it.
static void append_plane(portal_frustum *frustum, const double plane[4]) {
    if (frustum->plane_count < MAX_PORTAL_FRUSTUM_PLANE_COUNT)
        memcpy(frustum->planes[frustum->plane_count++], plane, sizeof(double[4]));
}

// Appends the planes through those edges of `silhouette` that bound `section`, or through all edges
// if `section` is null.
static void append_edge_planes(const view_rays *rays, const inline_polygon *silhouette,
                               const inline_polygon *section, double tolerance,
                               portal_frustum *frustum) {
    dvec3 previous = silhouette->points[silhouette->count - 1];
    for (uint32_t i = 0; i < silhouette->count; previous = silhouette->points[i++]) {
        dvec3 edge = dvec3_sub(silhouette->points[i], previous);
        if (dvec3_dot(edge, edge) < tolerance * tolerance)
            // The edge is too short to define a plane.
            continue;
        if (frustum->plane_count == MAX_PORTAL_FRUSTUM_PLANE_COUNT) return;
        double *side_plane = frustum->planes[frustum->plane_count];
        plane_from_normal_point(
            side_plane, dvec3_normalize(dvec3_cross(get_ray_direction(rays, previous), edge)),
            previous);
        frustum->plane_count += !section || get_min_distance(side_plane, section) <= tolerance;
    }
}

bool vci_portal_frustum_clip(const view_rays *rays, const portal_frustum *incoming,
                             directed_polygon portal, portal_frustum *clipped,
                             inline_polygon *section) {
    const portal_polygon *polygon = portal.polygon;
    if (is_back_facing(rays, portal)) return false;
    inline_polygon silhouette;
    silhouette_result result =
        compute_silhouette(rays, incoming, polygon, clipped->planes[0], &silhouette);
    if (result == SILHOUETTE_HIDDEN) return false;
    clipped->plane_count = clipped->inherited_count = section->count = 0;
    if (result == SILHOUETTE_AROUND_EYE) return true;

    section->count = silhouette.count;
    memcpy(section->points, silhouette.points, silhouette.count * sizeof *silhouette.points);
    uint32_t clip_mask = 0, side_count = incoming->plane_count ? incoming->plane_count - 1 : 0;
    if (!vci_inline_polygon_clip(section, incoming->planes[1], side_count,
                                 CLIP_TOLERANCE_FACTOR * polygon->tolerance, &clip_mask) ||
        !vci_view_rays_clip(rays, section, &clipped->observer_plane_mask))
        return false;

    clipped->plane_count = 1;
    clipped->planes[0][3] += polygon->tolerance;
    for (uint32_t remaining_mask = clip_mask; remaining_mask;
         remaining_mask &= remaining_mask - 1) {
        const double *side_plane = incoming->planes[1 + __builtin_ctz(remaining_mask)];
        if (get_min_distance(side_plane, section) <= 0) append_plane(clipped, side_plane);
    }
    clipped->inherited_count = clipped->plane_count - 1;
    append_edge_planes(rays, &silhouette,
                       clip_mask || clipped->observer_plane_mask ? section : nullptr,
                       polygon->tolerance, clipped);
    return true;
}

bool vci_portal_frustum_is_disjoint(const portal_frustum *frustum, directed_polygon portal,
                                    const inline_polygon *other_section) {
    for (uint32_t i = 1; i <= frustum->inherited_count; i++)
        if (get_max_distance(frustum->planes[i], other_section) <
            -EYE_MARGIN_FACTOR * portal.polygon->tolerance)
            return true;
    return false;
}

// Resets `side_planes` to a frustum with no sides, whose front plane accepts everything.
static void reset_side_planes(portal_frustum *side_planes) {
    side_planes->plane_count = 1;
    side_planes->inherited_count = 0;
    memset(side_planes->planes[0], 0, sizeof side_planes->planes[0]);
}

// Appends to `side_planes` the inherited planes of `frustum` that contain `section`, or all of them
// if `section` is null.
static void append_containing_planes(portal_frustum *side_planes, const portal_frustum *frustum,
                                     const inline_polygon *section, double tolerance) {
    for (uint32_t i = 1; i <= frustum->inherited_count; i++)
        if (!section ||
            get_min_distance(frustum->planes[i], section) >= -2 * CLIP_TOLERANCE_FACTOR * tolerance)
            append_plane(side_planes, frustum->planes[i]);
}

// Recomputes the `section` of `frustum`. Returns false if it is empty.
static bool compute_section(const view_rays *rays, const portal_frustum *frustum,
                            directed_polygon portal, inline_polygon *section) {
    portal_frustum side_planes, unused_frustum;
    reset_side_planes(&side_planes);
    append_containing_planes(&side_planes, frustum, nullptr, 0);
    return vci_portal_frustum_clip(rays, &side_planes, portal, &unused_frustum, section);
}

bool vci_portal_frustum_merge(const view_rays *rays, directed_polygon portal,
                              portal_frustum *frustum, const portal_frustum *other,
                              const inline_polygon *other_section, bool use_whole_portal) {
    portal_frustum side_planes;
    inline_polygon section;
    reset_side_planes(&side_planes);
    append_containing_planes(&side_planes, frustum, other_section, portal.polygon->tolerance);
    if (side_planes.plane_count == frustum->inherited_count + 1) return false;
    if (use_whole_portal || !compute_section(rays, frustum, portal, &section))
        reset_side_planes(&side_planes);
    else append_containing_planes(&side_planes, other, &section, portal.polygon->tolerance);
    if (!vci_portal_frustum_clip(rays, &side_planes, portal, frustum, &section))
        frustum->plane_count = frustum->inherited_count = 0;
    return true;
}

void vci_portal_frustum_get_volume(const view_rays *rays, const portal_frustum *frustum,
                                   vc_volume *volume) {
    if (!frustum->plane_count) {
        *volume = rays->extended_volume;
        return;
    }
    volume->plane_count = 0;
    volume->radius = rays->extended_volume.radius;
    memcpy(volume->center, rays->extended_volume.center, sizeof volume->center);
    vci_volume_add_unit_planes(volume, (const double *)frustum->planes, frustum->plane_count,
                               rays->observer);
    uint32_t remaining_mask = frustum->observer_plane_mask | rays->far_plane_mask;
    for (; remaining_mask && volume->plane_count < VC_MAX_PLANES;
         remaining_mask &= remaining_mask - 1, volume->plane_count++)
        for (int axis = 0; axis < 4; axis++)
            volume->planes[volume->plane_count][axis] =
                (float)rays->planes[__builtin_ctz(remaining_mask)][axis];
}

void vci_portal_frustum_draw(const view_rays *rays, const portal_frustum *frustum,
                             directed_polygon portal, const vc_box *room_bounds,
                             const vc_canvas *canvas) {
    inline_polygon section, far_section, edge;
    if (!compute_section(rays, frustum, portal, &section)) return;
    double max_extent = 0;
    for (int axis = 0; axis < 3; axis++)
        max_extent = fmax(max_extent, 2.0 * aabb_half_extent(room_bounds, axis));
    double planes[6][4], interval[2];
    convex_volume room_volume = vci_convex_volume_wrap_box(room_bounds, planes);
    far_section.count = section.count;
    edge.count = 2;
    for (uint32_t i = 0; i < section.count; i++) {
        dvec3 ray = dvec3_normalize(get_ray_direction(rays, section.points[i]));
        bool hits_room =
            vci_convex_volume_intersect_line(&room_volume, section.points[i], ray, interval);
        double length =
            hits_room && interval[1] > portal.polygon->width / 4 ? interval[1] : max_extent / 4;
        edge.points[0] = section.points[i];
        edge.points[1] = far_section.points[i] = dvec3_add_scaled(section.points[i], ray, length);
        vci_inline_polygon_draw(&edge, VC_INK_FRUSTUM, canvas);
    }
    vci_inline_polygon_draw(&section, VC_INK_FRUSTUM, canvas);
    vci_inline_polygon_draw(&far_section, VC_INK_FRUSTUM, canvas);
}
