// The reference's rules for groups and regions. Unlike a wall, each of them applies only to some
// entities. A depth is a signed distance from a box's surface, positive inside.
#include "conform/reference/reference.h"

// Returns how far `entity` is inside `box`, which is negative if it protrudes.
static double get_entity_depth(const vc_box *box, const entity_state *entity) {
    double depth = INFINITY;
    for (int k = 0; k < 3; k++) {
        double low = entity->min[k] - box->min[k], high = box->max[k] - entity->max[k];
        if (low < depth) depth = low;
        if (high < depth) depth = high;
    }
    return depth;
}

static bool is_disjoint(const vc_box *box, const entity_state *entity) {
    for (int k = 0; k < 3; k++)
        if (entity->min[k] > box->max[k] || entity->max[k] < box->min[k]) return true;
    return false;
}

static ray_span intersect_box(const vc_box *box, const sight_ray *ray) {
    double planes[6][4];
    vci_make_box_planes(box, planes);
    return vci_clip_span_to_planes(WHOLE_LINE, ray, (double *)planes, 6, 0);
}

static vec3 get_visibility_origin(const reference_state *reference, const sight_ray *ray) {
    const scene_view *view = reference->view_volume.view;
    return view->has_from ? vec3_load_floats(view->from) : ray->origin;
}

void vci_reference_prepare_regions(reference_state *reference) {
    const vc_regions *region_data = &reference->scene->regions;
    reference->openings = vci_arena_allocate(&reference->arena, region_data->region_count,
                                             sizeof *reference->openings);
    for (uint32_t i = 0; reference->openings && i < region_data->region_count; i++) {
        const vc_region *region = &region_data->regions[i];
        reference->openings[i] =
            vci_arena_allocate(&reference->arena, region->opening_count, sizeof(bounded_plane));
        for (uint32_t k = 0; reference->openings[i] && k < region->opening_count; k++)
            vci_make_bounded_plane_from_floats(&reference->arena, region->openings[k].points,
                                               region->openings[k].point_count,
                                               &reference->openings[i][k]);
    }
}

// Returns whether `ray` starts on the entity's side of the region's surface, or crosses it through
// an unblocked opening.
static bool region_allows_ray(const reference_state *reference, uint32_t region_index,
                              const sight_ray *ray, const entity_state *entity) {
    const vc_region *region = &reference->scene->regions.regions[region_index];
    bool is_inside = get_entity_depth(&region->box, entity) > 0;
    if (!is_inside && !is_disjoint(&region->box, entity)) return true;
    double side = is_inside ? 1 : -1; // Makes depths positive on the entity's side.
    double origin_depth = side * vci_get_depth_in_box(&region->box, ray->origin);
    double start_depth =
        side * vci_get_depth_in_box(&region->box, get_visibility_origin(reference, ray));
    if (origin_depth > reference->margin) return start_depth > reference->margin;

    ray_span inside = intersect_box(&region->box, ray);
    double crossing = is_inside ? inside.from : inside.to;
    for (uint32_t k = 0; k < region->opening_count && !is_span_empty(inside); k++) {
        const bounded_plane *opening = &reference->openings[region_index][k];
        double depth =
            fabs(vci_get_depth_in_box(&region->box, opening->center)) + reference->margin;
        ray_span slab = vci_intersect_ray_with_slab(ray, opening, depth);
        if (vci_passes_through_polygon(ray, opening, slab, reference->margin) &&
            crossing <= slab.to && (crossing >= slab.from || slab.from == 0) &&
            !vci_scene_is_door_closed(reference->scene, reference->view_volume.view,
                                      region->openings[k].door))
            return true;
    }
    return false;
}

bool vci_reference_regions_allow_ray(const reference_state *reference, const sight_ray *ray,
                                     const entity_state *entity) {
    for (uint32_t i = 0; i < reference->scene->regions.region_count; i++)
        if (!region_allows_ray(reference, i, ray, entity)) return false;
    return true;
}

// Returns whether `ray` may see the members of `group`.
static bool group_allows_ray(const reference_state *reference, const vc_group *group,
                             const sight_ray *ray) {
    const view_volume *volume = &reference->view_volume;
    const vc_box *interior = group->has_inside ? &group->inside : &group->box;
    vec3 start = volume->is_eye_in_level ? volume->eye : get_visibility_origin(reference, ray);
    if (vci_get_depth_in_box(interior, start) > reference->margin) return true;

    double distance =
        fmax(get_box_distance(start, &group->box), get_box_distance(volume->eye, &group->box));
    if (group->distance > 0 && volume->has_projection &&
        distance > group->distance - reference->margin)
        return false;

    // The near plane has clipped the group's walls and doors.
    if (volume->is_eye_in_level &&
        vci_get_depth_in_box(interior, ray->origin) > reference->margin &&
        vci_get_depth_in_box(&group->box, ray->origin) > reference->margin)
        return true;

    uint32_t closed_count = 0;
    for (uint32_t i = 0; i < group->door_count; i++)
        closed_count += vci_scene_is_door_closed(reference->scene, volume->view, group->doors[i]);
    if (closed_count && closed_count == group->door_count) return false;

    ray_span inside = intersect_box(&group->box, ray);
    if (is_span_empty(inside)) return false;
    if (inside.from < reference->margin)
        return vci_get_depth_in_box(&group->box, ray->origin) > reference->margin &&
               volume->has_projection;
    double planes[6][4];
    vci_make_box_planes(&group->box, planes);
    for (int face = 0; face < 6; face++)
        if (group->walls >> face & 1 &&
            get_plane_distance(planes[face], get_ray_point(ray, inside.from)) < reference->margin)
            return false;
    return true;
}

static double get_box_volume(const vc_box *box) {
    return (double)get_box_half_extent(box, 0) * get_box_half_extent(box, 1) *
           get_box_half_extent(box, 2);
}

// An entity belongs to the smallest group that contains it. If rounding or a tie makes that
// ambiguous, every candidate must allow the ray.
bool vci_reference_groups_allow_ray(const reference_state *reference, const sight_ray *ray,
                                    const entity_state *entity) {
    const vc_groups *group_data = &reference->scene->groups;
    const double tie_ratio = 1 + 16 * FLT_EPSILON;
    double min_volume = INFINITY,
           min_certain_depth = entity->description.has_transform ? reference->margin : 0;
    for (uint32_t i = 0; i < group_data->group_count; i++)
        if (get_entity_depth(&group_data->groups[i].box, entity) >= min_certain_depth)
            min_volume = fmin(min_volume, get_box_volume(&group_data->groups[i].box));
    for (uint32_t i = 0; i < group_data->group_count; i++) {
        const vc_group *group = &group_data->groups[i];
        if (get_entity_depth(&group->box, entity) >= -reference->margin &&
            get_box_volume(&group->box) <= min_volume * tie_ratio &&
            !group_allows_ray(reference, group, ray))
            return false;
    }
    return true;
}
