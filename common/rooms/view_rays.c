// Derives view rays from an observer, and tests polygons and boxes against them.
#include "common/rooms/view_rays.h"

#include "common/geometry/near_face.h"
#include "common/simd/simd_base.h"

// The sine of the largest angle by which rounding and widening rotate a plane of the volume.
constexpr double MAX_PLANE_ROTATION = 0x1p-16;

// Clips an unbounded near face well beyond all boxes of `tree`, and returns its corner count.
static uint32_t clip_near_face(view_rays *rays, const aabb_rtree *tree) {
    double max_distance = 0;
    for (uint32_t lane = 0; tree->count && tree->nodes->lanes >> lane; lane++) {
        vc_box box = block_get_aabb(&tree->nodes->block, lane);
        max_distance = max_double(
            point_aabb_distance(rays->eye, &box) + 2 * aabb_half_extent_sum(&box), max_distance);
    }
    return max_distance > 0
               ? vci_clip_near_face(rays->observer, 2 * max_distance, rays->near_face.points)
               : 0;
}

static void compute_ray_start(view_rays *rays, const aabb_rtree *tree) {
    const vc_observer *observer = rays->observer;
    rays->has_position = !rays->is_parallel || observer->has_from;
    rays->has_virtual_eye = rays->is_parallel || observer->has_from;
    rays->start_bounds = rays->position = vci_aabb_from_point(dvec3_load(observer->from));
    rays->near_face.count = 0;
    rays->is_start_unknown = false;
    if (!has_near_face(observer)) return;
    rays->near_face.count =
        vci_get_near_face(observer, rays->near_face.points) ? 4 : clip_near_face(rays, tree);
    rays->is_start_unknown = !rays->near_face.count;
    rays->start_bounds = vci_inline_polygon_get_bounds(&rays->near_face);
    if (rays->has_position) aabb_expand(&rays->start_bounds, &rays->position);
}

// Moves `plane` back until `point` is in front of it, by more than the rounding error of a float
// test.
static void expand_plane_to_point(float plane[4], dvec3 point) {
    dvec3 normal = dvec3_load_floats(plane);
    double offset =
        8 * FLT_EPSILON * dvec3_dot(dvec3_abs(normal), dvec3_abs(point)) - dvec3_dot(normal, point);
    if (offset > plane[3]) plane[3] = (float)fmin(offset, FLT_MAX);
}

void vci_view_rays_init(view_rays *rays, const vc_observer *observer, const aabb_rtree *tree) {
    rays->observer = observer;
    rays->is_parallel = observer->sight == VC_SIGHT_PARALLEL;
    rays->eye = dvec3_load(observer->eye);
    rays->forward = dvec3_load(observer->forward);
    rays->parallel_entry_faces = 0;
    // Rays that are parallel to a face within rounding error do not enter by it.
    for (int axis = 0; axis < 3; axis++)
        if (fabs(observer->forward[axis]) > FLT_EPSILON)
            rays->parallel_entry_faces |= 1U << (2 * axis + (observer->forward[axis] < 0));
    compute_ray_start(rays, tree);

    vc_volume *volume = &rays->extended_volume;
    *volume = observer->volume;
    if (rays->is_parallel ||
        dvec3_length(dvec3_sub(rays->eye, dvec3_load_floats(volume->center))) > volume->radius)
        volume->radius = 0;
    rays->plane_count = rays->far_plane_mask = 0;
    for (uint32_t i = 0; i < volume->plane_count; i++) {
        float *plane = volume->planes[i];
        dvec3 normal = dvec3_load_floats(plane);
        if (rays->has_virtual_eye) {
            dvec3 unit_normal = dvec3_normalize(normal);
            if (dvec3_length(dvec3_sub(unit_normal, dvec3_load(observer->near_plane))) <
                MAX_PLANE_ROTATION)
                continue;
        }
        if (!rays->is_parallel) expand_plane_to_point(plane, rays->eye);
        for (int corner = 0; rays->is_parallel && corner < 4; corner++)
            expand_plane_to_point(plane, dvec3_load(observer->near_face[corner]));
        if (rays->is_parallel &&
            dvec3_dot(dvec3_normalize(normal), rays->forward) > MAX_PLANE_ROTATION)
            continue;
        rays->far_plane_mask |= (uint32_t)(dvec3_dot(normal, rays->forward) < 0)
                                << rays->plane_count;
        dvec3_store(rays->planes[rays->plane_count], normal);
        rays->planes[rays->plane_count++][3] = plane[3];
    }
}

bool vci_near_face_overlaps_box(const view_rays *rays, const vc_box *box) {
    double planes[6][4];
    convex_volume volume = vci_convex_volume_wrap_box(box, planes);
    return vci_convex_volume_overlaps_polygon(&volume, &rays->near_face);
}

bool vci_view_rays_clip(const view_rays *rays, inline_polygon *polygon, uint32_t *clip_mask) {
    return vci_inline_polygon_clip(polygon, rays->planes[0], rays->plane_count, 0, clip_mask);
}

// Tests SIMD_WIDTH planes at a time, and adds the terms in the same order as the culling kernels.
bool vci_volume_culls_box(const vc_volume *volume, const vc_box *box) {
    for (uint32_t first_plane = 0; first_plane < volume->plane_count; first_plane += SIMD_WIDTH) {
        uint32_t plane_indices[SIMD_WIDTH];
        for (uint32_t i = 0; i < SIMD_WIDTH; i++)
            plane_indices[i] =
                first_plane + i < volume->plane_count ? first_plane + i : first_plane;
        vf plane[4], terms[3];
        vf_gather4(volume->planes[0], 4, plane_indices, plane);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            terms[axis] = vf_max(plane[axis] * box->min[axis], plane[axis] * box->max[axis]);
        if (vf_less_mask(terms[0] + terms[1] + terms[2], -plane[3])) return true;
    }
    if (!(volume->radius > 0)) return false;
    vc_box center = aabb_make_empty();
    aabb_expand_to_points(&center, volume->center, 1);
    return vci_aabb_get_distance(&center, box) > volume->radius * (1 + 8.0 * FLT_EPSILON);
}

bool vci_volume_keeps_entity(const vc_host *host, const vc_volume *volume, uint32_t id) {
    uint32_t kept_ids[1 + VC_LANES];
    return host->cull_ids(host, volume, &id, 1, kept_ids) != 0;
}
