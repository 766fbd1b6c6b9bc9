// The opaque polygons of a scene, in a BVH. Each blocks sight up to the scene's margin past its
// edges, so a crack within rounding is no gap.
#include "common/base/invariant.h"
#include "conform/reference/reference.h"

// A node with at most this many polygons is not split.
constexpr int MAX_LEAF_SIZE = 4;
// Bounds the recursion when midpoint splits are uneven.
constexpr int MAX_DEPTH = 48;

typedef struct double_box {
    double min[3], max[3];
} double_box;

typedef struct bvh_occluder {
    bounded_plane polygon;
    double_box bounds;
    uint32_t layers;
    uint32_t entity; // As scene_step.entity; VC_NONE for a polygon of the level data.
    bool two_sided;
} bvh_occluder;

typedef struct occluder_bvh_node {
    double_box bounds;
    uint32_t first, count;
    struct occluder_bvh_node *children; // Two, the lower along `axis` first; nullptr for a leaf.
    int axis;
} occluder_bvh_node;

struct occluder_bvh {
    memory_arena arena;
    DYNAMIC_ARRAY(bvh_occluder) occluders;
    occluder_bvh_node root;
    double margin;
};

constexpr double_box EMPTY_BOUNDS = {{DBL_MAX, DBL_MAX, DBL_MAX}, {-DBL_MAX, -DBL_MAX, -DBL_MAX}};

static void add_point(double_box *box, vec3 point, double margin) {
    for (int k = 0; k < 3; k++) {
        double coordinate = vec3_get(point, k);
        if (coordinate - margin < box->min[k]) box->min[k] = coordinate - margin;
        if (coordinate + margin > box->max[k]) box->max[k] = coordinate + margin;
    }
}

static void push_occluder(occluder_bvh *bvh, const bvh_occluder *item) {
    if (item->polygon.count && !ARRAY_PUSH(nullptr, bvh->occluders, *item))
        bvh->arena.failed = true;
}

static void collect_level_polygons(occluder_bvh *bvh, const vc_occluders *data) {
    for (uint32_t i = 0; i < data->occluder_count; i++) {
        const float *points = data->points + 3 * (size_t)data->occluders[i].first_point;
        uint32_t count = data->occluders[i].point_count;
        bvh_occluder item = {.bounds = EMPTY_BOUNDS, .layers = UINT32_MAX, .entity = VC_NONE};
        vci_make_bounded_plane_from_floats(&bvh->arena, points, count, &item.polygon);
        for (uint32_t k = 0; k < count; k++)
            add_point(&item.bounds, vec3_load_floats(points + 3 * k), bvh->margin);
        push_occluder(bvh, &item);
    }
}

static void collect_entity_triangles(occluder_bvh *bvh, const entity_state *entity) {
    const scene_step *description = &entity->description;
    if (!entity->exists || !(description->flags & VC_ENTITY_OCCLUDER) ||
        description->flags & VC_ENTITY_HIDDEN)
        return;
    // Renderers disagree on which side a reflected triangle shows, so both sides block.
    bool two_sided = description->flags & VC_ENTITY_TWO_SIDED ||
                     (description->has_transform && is_reflection(description->transform));
    for (uint32_t i = 0; i < entity->opaque_triangle_count; i++) {
        vec3 corners[3];
        vci_get_world_triangle(entity, i, corners);
        bvh_occluder item = {{}, EMPTY_BOUNDS, description->layers, description->entity, two_sided};
        vci_make_bounded_plane(&bvh->arena, corners, 3, &item.polygon);
        for (int k = 0; k < 3; k++) add_point(&item.bounds, corners[k], bvh->margin);
        push_occluder(bvh, &item);
    }
}

// Splits at the midpoint of the axis along which the polygons' centers are spread most.
static void build_node(occluder_bvh *bvh, occluder_bvh_node *node, int depth) {
    bvh_occluder *items = bvh->occluders.items + node->first;
    double_box centers = node->bounds = EMPTY_BOUNDS;
    for (uint32_t i = 0; i < node->count; i++) {
        add_point(&node->bounds, vec3_load(items[i].bounds.min), 0);
        add_point(&node->bounds, vec3_load(items[i].bounds.max), 0);
        add_point(&centers, items[i].polygon.center, 0);
    }
    if (node->count <= MAX_LEAF_SIZE || depth == MAX_DEPTH) return;
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (centers.max[k] - centers.min[k] > centers.max[axis] - centers.min[axis]) axis = k;
    uint32_t low_count = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        bvh_occluder item = items[i];
        if (2 * vec3_get(item.polygon.center, axis) >= centers.min[axis] + centers.max[axis])
            continue;
        items[i] = items[low_count];
        items[low_count++] = item;
    }
    if (low_count) node->children = vci_arena_allocate(&bvh->arena, 2, sizeof *node);
    if (!node->children) return;
    ASSERT_INVARIANT(low_count < node->count);
    node->axis = axis;
    node->children[0] = (occluder_bvh_node){.first = node->first, .count = low_count};
    node->children[1] =
        (occluder_bvh_node){.first = node->first + low_count, .count = node->count - low_count};
    for (int side = 0; side < 2; side++) build_node(bvh, &node->children[side], depth + 1);
}

void vci_occluder_bvh_destroy(occluder_bvh *bvh) {
    if (!bvh) return;
    ARRAY_FREE(nullptr, bvh->occluders);
    vci_arena_free(&bvh->arena);
    vci_free(nullptr, bvh);
}

occluder_bvh *vci_occluder_bvh_create(const reference_state *reference) {
    occluder_bvh *bvh = vci_allocate(nullptr, 1, sizeof *bvh);
    if (!bvh) return nullptr;
    bvh->margin = reference->margin;
    collect_level_polygons(bvh, &reference->scene->occluders);
    for (uint32_t id = 0; id < reference->entity_limit; id++)
        collect_entity_triangles(bvh, &reference->entities[id]);
    bvh->root.count = bvh->occluders.count;
    if (bvh->root.count) build_node(bvh, &bvh->root, 0);
    if (!bvh->arena.failed) return bvh;
    vci_occluder_bvh_destroy(bvh);
    return nullptr;
}

// The search for the nearest hit of one ray.
typedef struct ray_traversal {
    const occluder_bvh *bvh;
    const sight_ray *ray;
    double origin[3], inverse_direction[3];
    uint32_t layers;
    ray_hit hit;
} ray_traversal;

// A ray in the plane of a face gives NaN, which fails both comparisons and so counts as inside.
static bool intersects_bounds(const ray_traversal *traversal, const double_box *box) {
    double from = 0, to = traversal->hit.distance;
    for (int k = 0; k < 3; k++) {
        double inverse = traversal->inverse_direction[k];
        double entry = ((inverse < 0 ? box->max : box->min)[k] - traversal->origin[k]) * inverse;
        double exit = ((inverse < 0 ? box->min : box->max)[k] - traversal->origin[k]) * inverse;
        from = entry > from ? entry : from;
        to = exit < to ? exit : to;
    }
    return from <= to;
}

static void intersect_occluder(ray_traversal *traversal, const bvh_occluder *item) {
    const bounded_plane *polygon = &item->polygon;
    double margin = traversal->bvh->margin;
    if (!(traversal->layers & item->layers) || !intersects_bounds(traversal, &item->bounds)) return;
    if (!item->two_sided && get_plane_distance(polygon->plane, traversal->ray->origin) < -margin)
        return;
    ray_span span = vci_intersect_ray_with_slab(traversal->ray, polygon, margin);
    span = vci_clip_span_to_planes(span, traversal->ray, (double *)polygon->edge_planes,
                                   polygon->count, -margin);
    if (!is_span_empty(span))
        span = vci_clip_span_to_box(span, traversal->ray, item->bounds.min, item->bounds.max);
    if (is_span_empty(span)) return;
    double distance = fmin(
        fmax(vci_intersect_ray_with_plane(traversal->ray, polygon->plane), span.from), span.to);
    if (distance < traversal->hit.distance) traversal->hit = (ray_hit){distance, item->entity};
}

static void traverse_node(ray_traversal *traversal, const occluder_bvh_node *node) {
    if (!intersects_bounds(traversal, &node->bounds)) return;
    if (node->children) {
        bool nearer = traversal->inverse_direction[node->axis] < 0;
        traverse_node(traversal, &node->children[nearer]);
        traverse_node(traversal, &node->children[!nearer]);
        return;
    }
    for (uint32_t i = 0; i < node->count; i++)
        intersect_occluder(traversal, &traversal->bvh->occluders.items[node->first + i]);
}

ray_hit vci_occluder_bvh_trace(const occluder_bvh *bvh, const sight_ray *ray, uint32_t layers,
                               double max_distance) {
    ray_traversal traversal = {bvh, ray, .layers = layers ? layers : UINT32_MAX,
                               .hit = {max_distance, VC_NONE}};
    for (int k = 0; k < 3; k++) {
        traversal.origin[k] = vec3_get(ray->origin, k);
        traversal.inverse_direction[k] = 1 / vec3_get(ray->direction, k);
    }
    if (bvh->root.count) traverse_node(&traversal, &bvh->root);
    return traversal.hit;
}
