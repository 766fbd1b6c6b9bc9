// The reference's rules for a BSP tree. Solid leaves block sight, and so does whatever the PVS, the
// areas and the portals exclude. A `wide_path` has every leaf within the scene's margin of the ray.
#include "conform/reference/reference.h"

// The portals of each leaf, as a linked list from `first[leaf]` through `next`. An entry is 2 *
// portal index + side.
struct portal_lists {
    bounded_plane *polygons;
    uint32_t *first, *next;
};

void vci_reference_prepare_bsp(reference_state *reference) {
    const vc_bsp *bsp = &reference->scene->bsp;
    const vc_bsp_portals *portal_data = &reference->scene->bsp_portals;
    for (uint32_t i = 0; i < bsp->leaf_entity_count; i++)
        if (bsp->leaf_entities[i] < reference->entity_limit)
            reference->entities[bsp->leaf_entities[i]].is_listed = true;
    if (!portal_data->portal_count || !bsp->leaf_count) return;

    struct portal_lists lists = {
        vci_arena_allocate(&reference->arena, portal_data->portal_count, sizeof *lists.polygons),
        vci_arena_allocate(&reference->arena, bsp->leaf_count, sizeof *lists.first),
        vci_arena_allocate(&reference->arena, portal_data->portal_count, 2 * sizeof *lists.next),
    };
    reference->portal_lists = vci_arena_copy(&reference->arena, &lists, 1, sizeof lists);
    if (reference->arena.failed) return;
    for (uint32_t leaf = 0; leaf < bsp->leaf_count; leaf++) lists.first[leaf] = VC_NONE;
    for (uint32_t i = 0; i < portal_data->portal_count; i++) {
        const vc_bsp_portal *portal = &portal_data->portals[i];
        vci_make_bounded_plane_from_floats(&reference->arena,
                                           portal_data->points + 3 * (size_t)portal->first_point,
                                           portal->point_count, &lists.polygons[i]);
        for (uint32_t side = 0; side < (portal->one_way ? 1 : 2); side++) {
            if (portal->leaves[side] >= bsp->leaf_count) continue;
            lists.next[2 * i + side] = lists.first[portal->leaves[side]];
            lists.first[portal->leaves[side]] = 2 * i + side;
        }
    }
}

const vc_bsp_leaf *vci_reference_find_bsp_leaf(const vc_bsp *bsp, vec3 point) {
    int32_t child = bsp->node_count ? 0 : ~0;
    while (child >= 0)
        child = bsp->nodes[child].children[get_plane_distance(bsp->nodes[child].plane, point) < 0];
    return &bsp->leaves[~child];
}

static void trace_subtree(const vc_bsp *bsp, int32_t child, const sight_ray *ray, ray_span span,
                          double margin, leaf_path *path) {
    if (is_span_empty(span) || span.from >= path->end) return;
    if (child < 0) {
        if (bsp->leaves[~child].cluster >= 0 && path->count < MAX_PATH_LEAF_COUNT) {
            path->spans[path->count++] = (struct leaf_span){(uint32_t)~child, span};
        } else {
            path->solid_leaf = (uint32_t)~child;
            path->end = span.from;
        }
        return;
    }
    const vc_bsp_node *node = &bsp->nodes[child];
    const double *front = node->plane, back[4] = {-front[0], -front[1], -front[2], -front[3]};
    int first_side = vec3_dot(vec3_load(front), ray->direction) > 0;
    for (int i = 0; i < 2; i++) {
        int side = first_side ^ i;
        ray_span clipped = vci_clip_span_to_planes(span, ray, side ? back : front, 1, -margin);
        trace_subtree(bsp, node->children[side], ray, clipped, margin, path);
    }
}

void vci_reference_trace_bsp_leaves(const vc_bsp *bsp, const sight_ray *ray, double margin,
                                    leaf_path *path) {
    double planes[6][4];
    vci_make_box_planes(&bsp->bounds, planes);
    path->count = 0;
    path->solid_leaf = VC_NONE;
    path->end = INFINITY;
    ray_span inside =
        vci_clip_span_to_planes((ray_span){0, INFINITY}, ray, (double *)planes, 6, -margin);
    trace_subtree(bsp, bsp->node_count ? 0 : ~0, ray, inside, margin, path);
}

static bool are_areas_connected(const reference_state *reference, int32_t a, int32_t b) {
    const vc_bsp *bsp = &reference->scene->bsp;
    if (a == b || a < 0 || b < 0) return true;
    for (uint32_t i = 0; i < bsp->area_portal_count; i++) {
        const int32_t *areas = bsp->area_portals[i].areas;
        if (((areas[0] == a && areas[1] == b) || (areas[0] == b && areas[1] == a)) &&
            !vci_scene_is_door_closed(reference->scene, reference->view_volume.view,
                                      bsp->area_portals[i].door))
            return true;
    }
    return false;
}

// Returns the distance at which `path` first enters a leaf that the PVS or a closed door hides from
// an earlier leaf.
static double trace_pvs_and_areas(const reference_state *reference, const leaf_path *path) {
    const vc_bsp *bsp = &reference->scene->bsp;
    size_t row_size = (bsp->cluster_count + 7) / 8;
    double hit_distance = INFINITY;
    int32_t area = -1;
    for (uint32_t i = 0; i < path->count; i++) {
        const vc_bsp_leaf *leaf = &bsp->leaves[path->spans[i].leaf];
        bool is_visible = are_areas_connected(reference, area, leaf->area);
        if (leaf->area >= 0) area = leaf->area;
        for (uint32_t j = 0; j <= i && is_visible && bsp->pvs; j++) {
            size_t from = (size_t)bsp->leaves[path->spans[j].leaf].cluster,
                   to = (size_t)leaf->cluster;
            is_visible = bsp->pvs[from * row_size + to / 8] >> to % 8 & 1;
        }
        if (!is_visible)
            hit_distance = fmin(hit_distance, path->spans[i].span.from - reference->margin);
    }
    return hit_distance;
}

static bool passes_through_portal(const reference_state *reference, const sight_ray *ray,
                                  uint32_t from, uint32_t to) {
    const vc_bsp_portals *portal_data = &reference->scene->bsp_portals;
    for (uint32_t i = reference->portal_lists->first[from]; i != VC_NONE;
         i = reference->portal_lists->next[i]) {
        const vc_bsp_portal *portal = &portal_data->portals[i / 2];
        const bounded_plane *polygon = &reference->portal_lists->polygons[i / 2];
        const char *door = portal->door == VC_NONE ? nullptr : portal_data->doors[portal->door];
        ray_span slab = vci_intersect_ray_with_slab(ray, polygon, reference->margin);
        if (portal->leaves[!(i % 2)] == to &&
            vci_passes_through_polygon(ray, polygon, slab, reference->margin) &&
            !vci_scene_is_door_closed(reference->scene, reference->view_volume.view, door))
            return true;
    }
    return false;
}

// Returns the distance at which `ray` first passes between two leaves without an open portal.
static double trace_portals(const reference_state *reference, const sight_ray *ray,
                            const leaf_path *path, const leaf_path *wide_path) {
    // An eye on a plane is in two leaves, and sees only what both do.
    for (uint32_t i = 0; i < wide_path->count && path->count; i++) {
        uint32_t leaf = wide_path->spans[i].leaf, start_leaf = path->spans[0].leaf;
        if (wide_path->spans[i].span.from == 0 && leaf != start_leaf &&
            !passes_through_portal(reference, ray, leaf, start_leaf) &&
            !(path->count > 1 && leaf == path->spans[1].leaf))
            return -INFINITY;
    }
    for (uint32_t i = 1; i < path->count; i++)
        if (!passes_through_portal(reference, ray, path->spans[i - 1].leaf, path->spans[i].leaf))
            return path->spans[i].span.from - reference->margin;
    return INFINITY;
}

// Finds the first open leaf in which the ray is at least `inset` from each plane, and the distance
// at which it enters. Returns false if there is none.
static bool find_open_leaf(const vc_bsp *bsp, int32_t index, const sight_ray *ray, ray_span span,
                           double inset, struct leaf_span *found) {
    if (is_span_empty(span)) return false;
    if (index < 0) {
        *found = (struct leaf_span){(uint32_t)~index, span};
        return bsp->leaves[~index].cluster >= 0;
    }
    const vc_bsp_node *node = &bsp->nodes[index];
    const double *front = node->plane, back[4] = {-front[0], -front[1], -front[2], -front[3]};
    int first_side = vec3_dot(vec3_load(front), ray->direction) > 0;
    for (int i = 0; i < 2; i++) {
        int side = first_side ^ i;
        ray_span clipped = vci_clip_span_to_planes(span, ray, side ? back : front, 1, inset);
        if (find_open_leaf(bsp, node->children[side], ray, clipped, inset, found)) return true;
    }
    return false;
}

// A renderer culls the back faces of the solid that a ray starts in, and draws what is beyond.
// Returns the distance at which the ray is clear of that solid, or NaN if rounding decides.
static double find_solid_exit(const reference_state *reference, const sight_ray *ray) {
    const vc_bsp *bsp = &reference->scene->bsp;
    double planes[6][4];
    vci_make_box_planes(&bsp->bounds, planes);
    ray_span inside = vci_clip_span_to_planes((ray_span){0, INFINITY}, ray, (double *)planes, 6, 0);
    struct leaf_span touched, entered;
    int32_t root = bsp->node_count ? 0 : ~0;
    bool is_clear = find_open_leaf(bsp, root, ray, inside, -reference->margin, &touched) &&
                    find_open_leaf(bsp, root, ray, inside, 2 * reference->margin, &entered) &&
                    touched.leaf == entered.leaf && touched.span.from > 0;
    return is_clear ? entered.span.from : NAN;
}

// Returns the distance at which `ray` is blocked. It starts in an open leaf, or outside the tree's
// bounds.
static double trace_open_space(const reference_state *reference, const sight_ray *ray,
                               const leaf_path *path) {
    leaf_path wide_path;
    vci_reference_trace_bsp_leaves(&reference->scene->bsp, ray, reference->margin, &wide_path);
    // An entity on the face that the ray hits is visible, but not one that the ray reaches by
    // grazing a corner.
    double distance = wide_path.solid_leaf == path->solid_leaf ? path->end : wide_path.end;
    distance = fmin(distance, trace_pvs_and_areas(reference, &wide_path));
    return reference->portal_lists ? fmin(distance, trace_portals(reference, ray, path, &wide_path))
                                   : distance;
}

double vci_reference_trace_bsp(const reference_state *reference, const sight_ray *ray,
                               leaf_path *path) {
    const vc_bsp *bsp = &reference->scene->bsp;
    const scene_view *view = reference->view_volume.view;
    if (!bsp->leaf_count) return INFINITY;
    if (view->has_from) { // The data applies only to rays that start in the leaf of `from`.
        if (vci_reference_find_bsp_leaf(bsp, vec3_load_floats(view->from)) !=
            vci_reference_find_bsp_leaf(bsp, ray->origin))
            return -INFINITY;
    }
    vci_reference_trace_bsp_leaves(bsp, ray, 0, path);
    if (path->end > 0) return trace_open_space(reference, ray, path);

    double exit_distance = find_solid_exit(reference, ray);
    if (isnan(exit_distance)) return -INFINITY;
    sight_ray beyond = {get_ray_point(ray, exit_distance), ray->direction};
    vci_reference_trace_bsp_leaves(bsp, &beyond, 0, path);
    double distance = exit_distance + trace_open_space(reference, &beyond, path);
    for (uint32_t i = 0; i < path->count; i++) {
        path->spans[i].span.from += exit_distance;
        path->spans[i].span.to += exit_distance;
    }
    return distance;
}

bool vci_reference_is_listed_on_path(const reference_state *reference, const leaf_path *path,
                                     uint32_t id, ray_span entity_span) {
    const vc_bsp *bsp = &reference->scene->bsp;
    for (uint32_t i = 0; i < path->count; i++) {
        ray_span span_in_leaf = path->spans[i].span;
        const vc_bsp_leaf *leaf = &bsp->leaves[path->spans[i].leaf];
        if (span_in_leaf.from > entity_span.to - reference->margin ||
            span_in_leaf.to < entity_span.from - reference->margin)
            continue;
        for (uint32_t k = 0; k < leaf->entity_count; k++)
            if (bsp->leaf_entities[leaf->first_entity + k] == id) return true;
    }
    return false;
}
