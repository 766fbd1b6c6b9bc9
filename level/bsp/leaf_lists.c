// Rebuilds the entity list of each leaf by clipping the entities' triangles through the BSP tree.
//
// A map compiler lists a curve by a coarse copy, a model by its corners, and a wall by its hull.
// That suffices for a PVS, but a view through portals needs every leaf that a surface is in, and no
// other.
#include "common/base/bitset.h"
#include "common/bsp/traversal.h"
#include "common/geometry/aabb.h"
#include "common/geometry/polygon.h"
#include "level/bsp/tree.h"

// A fragment with this many points is not clipped further, and goes whole to both sides.
constexpr uint32_t MAX_FRAGMENT_POINTS = 12;

// Past this average, the remaining entities keep their old lists. Real maps need fewer than ten.
constexpr int64_t MAX_FRAGMENTS_PER_TRIANGLE = 256;

// A triangle is shallow to a plane if the cosine between their normals is at least SHALLOW_COSINE.
// A tiny offset may then expose or bury much of its area, so it is listed on both sides while it is
// within SHALLOW_TOLERANCES times the tree's tolerance.
constexpr double SHALLOW_COSINE = 0.9;
constexpr float SHALLOW_TOLERANCES = 16;

// Any other triangle is listed beyond a plane unless it only ends there. A vertex is on the plane
// within DOUBLE_ERROR of the tree's largest coordinate, which is far below any float's precision.
constexpr double DOUBLE_ERROR = 0x1p-44;
// The vertices of a map's surface, or of an occluder with no transform, were rounded to floats in
// the same way as those that define the plane. Such a vertex is also on the plane within this
// fraction of its own coordinates, which is at most half a unit in the last place.
constexpr double VERTEX_ERROR = 0x1p-25;

// One entity in one leaf.
typedef struct leaf_entry {
    uint32_t leaf, id;
    vc_box part; // The bounds of the entity's part in the leaf.
} leaf_entry;

// Caches, for a node, the first node at or below it whose plane the entity's bounds straddle.
typedef struct descent_cache_entry {
    uint32_t entity_tag; // The id plus one of the entity for which `child` is valid.
    int32_t child;
} descent_cache_entry;

typedef struct leaf_list_builder {
    const vc_bsp *bsp;
    const uint32_t *passage_leaves; // By leaf, or null.

    bool is_in_open_leaf;               // The entity has an entry outside the passage leaves.
    DYNAMIC_ARRAY(leaf_entry) entries;  // Has capacity for the entity to be in every leaf.
    uint32_t *last_entries;             // By leaf: the index of its last entry, plus one.
    descent_cache_entry *descent_cache; // By node.
    vc_box bounds;                      // Of the current entity, in world space.
    int64_t fragment_budget;
    uint32_t id, first_entry;   // The current entity, and the index of its first entry.
    double max_displacement;    // How far the entity's shader may move its vertices.
    dvec3 normal;               // Of the current triangle.
    const double *wall_offsets; // By node, or nullptr; see vci_bsp_refine_baked_leaf_lists.
    double double_error;
    bool has_rounded_vertices; // VERTEX_ERROR applies to the entity.
} leaf_list_builder;

// Returns the leaf that lists what is in `leaf`, or VC_NONE. A fragment that only touches a solid
// leaf is listed on the other side of that face, where the portal out of the passage leaf leads.
static uint32_t get_listing_leaf(const leaf_list_builder *builder, uint32_t leaf,
                                 bool only_touches) {
    if (builder->passage_leaves && !only_touches) leaf = builder->passage_leaves[leaf];
    return builder->bsp->leaves[leaf].cluster < 0 ? VC_NONE : leaf;
}

static void add_fragment(leaf_list_builder *builder, uint32_t tree_leaf, bool only_touches,
                         const dvec3 *points, uint32_t count) {
    builder->fragment_budget--;
    const uint32_t leaf = get_listing_leaf(builder, tree_leaf, only_touches);
    if (leaf == VC_NONE) return;
    builder->is_in_open_leaf |= leaf == tree_leaf;
    if (builder->last_entries[leaf] <= builder->first_entry) {
        builder->entries.items[builder->entries.count++] =
            (leaf_entry){leaf, builder->id, aabb_make_empty()};
        builder->last_entries[leaf] = builder->entries.count;
    }
    float max_displacement = (float)builder->max_displacement;
    for (const dvec3 *p = points; p < points + count; p++) {
        float x = (float)p->x, y = (float)p->y, z = (float)p->z;
        aabb_expand(&builder->entries.items[builder->last_entries[leaf] - 1].part,
                    &(vc_box){{x - max_displacement, y - max_displacement, z - max_displacement},
                              {x + max_displacement, y + max_displacement, z + max_displacement}});
    }
}

static inline int32_t skip_unstraddled_nodes(const leaf_list_builder *builder, int32_t child) {
    if (child < 0) return child;
    descent_cache_entry *cached = &builder->descent_cache[child];
    if (cached->entity_tag != builder->id + 1)
        *cached = (descent_cache_entry){
            builder->id + 1, find_straddled_node(builder->bsp, child, &builder->bounds,
                                                 SHALLOW_TOLERANCES * builder->bsp->tolerance)};
    return cached->child;
}

// Whether a vertex is beyond the plane on `side`, or may be beyond a wall that is up to
// `wall_offset` short of the plane.
static bool extends_past_plane(const leaf_list_builder *builder, const dvec3 *points,
                               uint32_t count, const double plane[4], int side,
                               double wall_offset) {
    const dvec3 weights = dvec3_scale(dvec3_abs(dvec3_load(plane)), VERTEX_ERROR);
    for (const dvec3 *point = points; point < points + count; point++) {
        const double distance = (side == 0 ? 1 : -1) * plane_signed_distance(plane, *point);
        const double limit =
            builder->has_rounded_vertices ? dvec3_dot(weights, dvec3_abs(*point)) : -wall_offset;
        if (distance > limit + builder->double_error) return true;
    }
    return false;
}

// Clips a polygon through the subtree `child`, and adds each fragment to its leaf. `only_touches`
// means that the polygon does not extend into the subtree's space by more than rounding.
static void clip_into_subtree(leaf_list_builder *builder, int32_t child, bool only_touches,
                              const dvec3 *points, uint32_t count) {
    while ((child = skip_unstraddled_nodes(builder, child)) >= 0) {
        const vc_bsp_node *node = &builder->bsp->nodes[child];
        distance_range range = compute_distance_range(points, count, node->plane);
        double min_distance = range.low, max_distance = range.high,
               tolerance = builder->bsp->tolerance;
        double margin = builder->max_displacement + SHALLOW_TOLERANCES * tolerance;
        bool is_in_front = max_distance >= -margin, is_in_back = min_distance <= margin;
        if (is_in_front && is_in_back && builder->max_displacement == 0 &&
            (max_distance > margin || min_distance < -margin) &&
            fabs(dvec3_dot(builder->normal, dvec3_load(node->plane))) < SHALLOW_COSINE) {
            margin = builder->wall_offsets != nullptr ? builder->wall_offsets[child] : 0;
            is_in_front = extends_past_plane(builder, points, count, node->plane, 0, margin);
            is_in_back = extends_past_plane(builder, points, count, node->plane, 1, margin);
        }
        if (!is_in_front) {
            child = node->children[1];
            continue;
        }
        if (!is_in_back) {
            child = node->children[0];
            continue;
        }
        for (int side = 0; side < 2 && builder->fragment_budget > 0; side++) {
            int32_t next = skip_unstraddled_nodes(builder, node->children[side]);
            const double depth = side ? -min_distance : max_distance,
                         other_depth = side ? max_distance : -min_distance;
            const bool is_behind =
                (dvec3_dot(builder->normal, dvec3_load(node->plane)) > 0) == side;
            const bool touches = only_touches || (depth <= SHALLOW_TOLERANCES * tolerance &&
                                                  (other_depth > margin || is_behind));
            if (next < 0 && get_listing_leaf(builder, (uint32_t)~next, touches) == VC_NONE)
                continue;
            bool is_cut = (side ? max_distance > margin : min_distance < -margin) &&
                          count < MAX_FRAGMENT_POINTS;
            dvec3 clipped[MAX_FRAGMENT_POINTS];
            double plane[4];
            for (int k = 0; k < 4; k++) plane[k] = side ? -node->plane[k] : node->plane[k];
            plane[3] += margin;
            uint32_t clipped_count =
                is_cut ? vci_clip_polygon(points, count, plane, 0, clipped) : 0;
            clip_into_subtree(builder, next, touches, clipped_count ? clipped : points,
                              clipped_count ? clipped_count : count);
        }
        return;
    }
    add_fragment(builder, (uint32_t)~child, only_touches, points, count);
}

// Lists the current entity. Returns false if it must also keep its old entries: a skybox, for
// example, is far outside the tree, but is listed where it is visible.
static bool list_entity(leaf_list_builder *builder, const vc_level_entity *entity) {
    const float *transform = entity->transform;
    if (transform != nullptr && builder->wall_offsets == nullptr) return false;
    vc_box triangle_bounds = aabb_make_empty();
    aabb_expand_to_points(&triangle_bounds, entity->triangles, 3 * (size_t)entity->triangle_count);
    double growth[3];
    for (int k = 0; k < 3; k++)
        growth[k] = fmax(0, fmax((double)triangle_bounds.min[k] - entity->bounds.min[k],
                                 (double)entity->bounds.max[k] - triangle_bounds.max[k]));
    builder->max_displacement = dvec3_length(dvec3_load(growth));
    builder->first_entry = builder->entries.count;
    builder->is_in_open_leaf = false;
    builder->bounds =
        transform != nullptr ? vci_transform_aabb(&entity->bounds, transform) : entity->bounds;
    builder->has_rounded_vertices = builder->wall_offsets == nullptr ||
                                    (entity->flags & VC_ENTITY_OCCLUDER && transform == nullptr);
    for (size_t i = 0; i < entity->triangle_count && builder->fragment_budget > 0; i++) {
        const float *positions = entity->triangles + 9 * i;
        dvec3 corners[3] = {dvec3_load_floats(positions), dvec3_load_floats(positions + 3),
                            dvec3_load_floats(positions + 6)};
        for (int k = 0; transform != nullptr && k < 3; k++)
            corners[k] = dvec3_transform(transform, corners[k]);
        builder->normal = dvec3_normalize(vci_compute_polygon_normal(corners, 3));
        clip_into_subtree(builder, get_bsp_root(builder->bsp), false, corners, 3);
    }
    if (builder->fragment_budget <= 0) builder->entries.count = builder->first_entry;
    return builder->fragment_budget > 0 && builder->is_in_open_leaf &&
           aabb_contains(&builder->bsp->bounds, &builder->bounds);
}

// `keeps_old_entries` is a zeroed bitset by entity id.
static bool collect_entries(leaf_list_builder *builder, const vc_level_entity *entities,
                            uint32_t count, const vc_allocator *allocator,
                            uint64_t *keeps_old_entries) {
    const vc_bsp *bsp = builder->bsp;
    for (uint32_t i = 0; i < bsp->leaf_entity_count; i++)
        bitset_insert(keeps_old_entries, bsp->leaf_entities[i]);
    builder->fragment_budget = (int64_t)bsp->leaf_count * MAX_FRAGMENTS_PER_TRIANGLE;
    for (builder->id = 0; builder->id < count && builder->fragment_budget > 0; builder->id++) {
        if (!bitset_contains(keeps_old_entries, builder->id)) continue;
        if (!ARRAY_RESERVE(allocator, builder->entries,
                           (size_t)builder->entries.count + bsp->leaf_count))
            return false;
        builder->fragment_budget +=
            (int64_t)entities[builder->id].triangle_count * MAX_FRAGMENTS_PER_TRIANGLE;
        if (list_entity(builder, &entities[builder->id]))
            bitset_remove(keeps_old_entries, builder->id);
    }
    for (uint32_t leaf = 0; leaf < bsp->leaf_count; leaf++)
        for (uint32_t i = 0; bsp->leaves[leaf].cluster >= 0 && i < bsp->leaves[leaf].entity_count;
             i++) {
            uint32_t id = bsp->leaf_entities[bsp->leaves[leaf].first_entity + i];
            if (bitset_contains(keeps_old_entries, id) &&
                !ARRAY_PUSH(allocator, builder->entries,
                            (leaf_entry){leaf, id, entities[id].bounds}))
                return false;
        }
    return true;
}

static bool store_leaf_lists(const leaf_list_builder *builder, vc_bsp *bsp, memory_arena *arena) {
    uint32_t count = builder->entries.count, total = 0;
    vc_bsp_leaf *leaves = vci_arena_copy(arena, bsp->leaves, bsp->leaf_count, sizeof *leaves);
    uint32_t *ids = vci_arena_allocate(arena, count, sizeof *ids);
    vc_box *parts = vci_arena_allocate(arena, count, sizeof *parts);
    if (!leaves || !ids || !parts) return false;
    for (uint32_t i = 0; i < bsp->leaf_count; i++) leaves[i].entity_count = 0;
    for (uint32_t i = 0; i < count; i++) leaves[builder->entries.items[i].leaf].entity_count++;
    for (uint32_t i = 0; i < bsp->leaf_count; i++)
        leaves[i].first_entity = total += leaves[i].entity_count;
    for (uint32_t i = count; i--;) {
        uint32_t index = --leaves[builder->entries.items[i].leaf].first_entity;
        ids[index] = builder->entries.items[i].id;
        parts[index] = builder->entries.items[i].part;
    }
    bsp->leaves = leaves;
    bsp->leaf_entities = ids;
    bsp->leaf_entity_parts = parts;
    bsp->leaf_entity_count = count;
    return true;
}

static bool rebuild_leaf_lists(vc_bsp *bsp, const vc_level_entity *entities, uint32_t count,
                               const double *wall_offsets, const uint32_t *passage_leaves,
                               memory_arena *arena) {
    const vc_allocator *allocator = &arena->allocator;
    leaf_list_builder builder = {
        .bsp = bsp, .last_entries = vci_allocate(allocator, bsp->leaf_count, sizeof(uint32_t))};
    builder.wall_offsets = wall_offsets;
    builder.double_error = DOUBLE_ERROR * aabb_max_abs_coordinate(&bsp->bounds);
    builder.passage_leaves = passage_leaves;
    builder.descent_cache = vci_allocate(allocator, bsp->node_count, sizeof *builder.descent_cache);
    uint64_t *keeps_old_entries =
        vci_allocate(allocator, bitset_word_count(count), sizeof *keeps_old_entries);
    bool succeeded = builder.last_entries && builder.descent_cache && keeps_old_entries &&
                     collect_entries(&builder, entities, count, allocator, keeps_old_entries) &&
                     store_leaf_lists(&builder, bsp, arena);
    vci_free(allocator, keeps_old_entries);
    vci_free(allocator, builder.last_entries);
    vci_free(allocator, builder.descent_cache);
    ARRAY_FREE(allocator, builder.entries);
    return succeeded;
}

bool vci_bsp_refine_leaf_lists(vc_bsp *bsp, const vc_level_entity *entities, uint32_t count,
                               memory_arena *arena) {
    return rebuild_leaf_lists(bsp, entities, count, nullptr, nullptr, arena);
}

bool vci_bsp_refine_baked_leaf_lists(vc_bsp *bsp, const vc_level_entity *entities, uint32_t count,
                                     const double *wall_offsets, memory_arena *arena) {
    return rebuild_leaf_lists(bsp, entities, count, wall_offsets, nullptr, arena);
}

bool vci_bsp_refine_leaf_lists_with_passages(vc_bsp *bsp, const uint32_t *passage_leaves,
                                             const vc_level_entity *entities, uint32_t count,
                                             memory_arena *arena) {
    return rebuild_leaf_lists(bsp, entities, count, nullptr, passage_leaves, arena);
}
