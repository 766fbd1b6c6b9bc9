// A line from a source cluster that crosses the solid enters it at a hole that the source sees
// through open portals. So a target cluster is added to the source's row if a segment between their
// bounding boxes crosses such a hole. Whatever lies beyond the hole is assumed to block nothing.
#include "level/bsp/hole_pvs.h"

#include "common/bsp/bsp_portal.h"
#include "common/bsp/traversal.h"
#include "common/geometry/aabb.h"
#include "level/bsp/tree.h"

// After this many tests of a hole for one row, the row's remaining targets count as visible.
constexpr uint64_t MAX_TESTS_PER_ROW = 1 << 20;

// The coplanar holes of one cluster.
typedef struct hole_group {
    float plane[4]; // Faces the cluster.
    vc_box bounds;  // Includes the tree's tolerance.
    uint32_t cluster;
} hole_group;

typedef struct hole_pvs_builder {
    const vc_bsp *bsp;
    uint32_t tree_leaf_count; // The leaves from this index on are passage leaves.
    vc_box *source_bounds;    // By cluster: its space.
    vc_box *target_bounds;    // By cluster: its space, and the entities that it lists.
    hole_group *holes;
    uint32_t hole_count;
    hole_group *visible_holes; // Those that the current source sees.
    double rounding_error;     // Of a float coordinate.
} hole_pvs_builder;

// Returns one more than the largest leaf index that a node refers to.
static uint32_t count_tree_leaves(const vc_bsp *bsp) {
    int32_t min_child = ~0;
    for (uint32_t i = 0; i < bsp->node_count; i++)
        for (int side = 0; side < 2; side++)
            if (bsp->nodes[i].children[side] < min_child) min_child = bsp->nodes[i].children[side];
    return (uint32_t)~min_child + 1;
}

uint32_t vci_bsp_count_open_portals(const vc_bsp *bsp, const vc_bsp_portals *portals) {
    const uint32_t tree_leaf_count = count_tree_leaves(bsp);
    uint32_t count = portals->portal_count;
    for (; count > 0; count--) {
        const uint32_t *leaves = portals->portals[count - 1].leaves;
        const uint32_t last_leaf = leaves[0] > leaves[1] ? leaves[0] : leaves[1];
        // An index past the last leaf stays, for the baker to report.
        if (last_leaf < tree_leaf_count || last_leaf >= bsp->leaf_count) break;
    }
    return count;
}

static void add_leaf_vertex(const hole_pvs_builder *builder, uint32_t leaf, dvec3 vertex) {
    const int32_t cluster = builder->bsp->leaves[leaf].cluster;
    float point[3];
    dvec3_store_floats(point, vertex);
    if (cluster >= 0) aabb_expand_to_points(&builder->source_bounds[cluster], point, 1);
}

static bool add_face_vertices(void *user, const bsp_face *face) {
    for (uint32_t i = 0; i < face->point_count; i++)
        for (int side = 0; side < 2; side++)
            add_leaf_vertex(user, face->leaves[side], face->points[i]);
    return true;
}

// Each vertex of a leaf is on one of its faces, or is a corner of the tree's bounds.
static bool compute_source_bounds(hole_pvs_builder *builder, const vc_allocator *allocator) {
    const vc_bsp *bsp = builder->bsp;
    for (uint32_t i = 0; i < bsp->cluster_count; i++) builder->source_bounds[i] = aabb_make_empty();
    for (int i = 0; i < 8; i++) {
        const dvec3 corner = aabb_corner(&bsp->bounds, i);
        add_leaf_vertex(builder, find_bsp_leaf(bsp, corner), corner);
    }
    return vci_bsp_visit_open_faces(bsp, allocator, add_face_vertices, builder);
}

// No row contains the cluster of the passage leaves. So the part of an entity that is buried in the
// solid counts toward each cluster that lists the entity.
static bool compute_target_bounds(const hole_pvs_builder *builder, memory_arena *scratch) {
    const vc_bsp *bsp = builder->bsp;
    memcpy(builder->target_bounds, builder->source_bounds, bsp->cluster_count * sizeof(vc_box));
    if (bsp->leaf_entity_parts == nullptr) return true;
    size_t id_limit = 0;
    for (uint32_t i = 0; i < bsp->leaf_entity_count; i++)
        if (bsp->leaf_entities[i] >= id_limit) id_limit = (size_t)bsp->leaf_entities[i] + 1;
    vc_box *buried_bounds = vci_arena_allocate(scratch, id_limit, sizeof *buried_bounds);
    if (buried_bounds == nullptr) return false;
    for (size_t id = 0; id < id_limit; id++) buried_bounds[id] = aabb_make_empty();
    // In reverse order, the passage leaves come first.
    for (uint32_t index = bsp->leaf_count; index-- > 0;) {
        const vc_bsp_leaf *leaf = &bsp->leaves[index];
        for (uint32_t i = 0; leaf->cluster >= 0 && i < leaf->entity_count; i++) {
            const vc_box *part = &bsp->leaf_entity_parts[leaf->first_entity + i];
            vc_box *buried = &buried_bounds[bsp->leaf_entities[leaf->first_entity + i]];
            if (index >= builder->tree_leaf_count) {
                aabb_expand(buried, part);
                continue;
            }
            aabb_expand(&builder->target_bounds[leaf->cluster], buried);
            if (!aabb_contains(&bsp->bounds, part))
                aabb_expand(&builder->target_bounds[leaf->cluster], part);
        }
    }
    return true;
}

static bool is_same_group(const hole_group *a, const hole_group *b) {
    bool is_same = a->cluster == b->cluster;
    for (int k = 0; k < 4; k++) is_same &= a->plane[k] == b->plane[k];
    return is_same;
}

// A hole is a portal from a leaf of the tree into a passage leaf.
static void collect_holes(hole_pvs_builder *builder, const vc_bsp_portals *portals) {
    const vc_bsp *bsp = builder->bsp;
    for (uint32_t i = 0; i < portals->portal_count; i++) {
        const vc_bsp_portal *portal = &portals->portals[i];
        const bool is_reversed = portal->leaves[0] >= builder->tree_leaf_count;
        const int32_t cluster = bsp->leaves[portal->leaves[is_reversed]].cluster;
        if (is_reversed == (portal->leaves[1] >= builder->tree_leaf_count) || cluster < 0 ||
            (is_reversed && portal->one_way))
            continue;
        hole_group hole = {.bounds = aabb_make_empty(), .cluster = (uint32_t)cluster};
        get_portal_plane(portals, portal, hole.plane);
        for (int k = 0; is_reversed && k < 4; k++) hole.plane[k] = -hole.plane[k];
        aabb_expand_to_points(&hole.bounds, portals->points + 3 * (size_t)portal->first_point,
                              portal->point_count);
        for (int axis = 0; axis < 3; axis++) {
            hole.bounds.min[axis] -= bsp->tolerance + (float)builder->rounding_error;
            hole.bounds.max[axis] += bsp->tolerance + (float)builder->rounding_error;
        }
        const uint32_t count = builder->hole_count;
        if (count > 0 && is_same_group(&builder->holes[count - 1], &hole))
            aabb_expand(&builder->holes[count - 1].bounds, &hole.bounds);
        else builder->holes[builder->hole_count++] = hole;
    }
}

// Returns how far `box` extends in front of `plane` if `sign` is 1, or behind it if `sign` is -1.
static double get_max_distance(const centered_aabb *box, const float plane[4], double sign) {
    const dvec3 normal = dvec3_load_floats(plane);
    return sign * (dvec3_dot(normal, box->center) + plane[3]) +
           dvec3_dot(dvec3_abs(normal), box->half_extent);
}

// Narrows the range of t to where start + t * (end - start) <= limit.
static void clip_range(double start, double end, double limit, double range[2]) {
    if (start <= limit && end <= limit) return;
    const double t = start > limit && end > limit ? INFINITY : (limit - start) / (end - start);
    if (start > limit) range[0] = t > range[0] ? t : range[0];
    else range[1] = t < range[1] ? t : range[1];
}

// Returns true if a segment from `source` to `target` touches `box`. The points at the fraction t
// of all such segments fill the interpolation of the two boxes.
static bool shaft_overlaps_box(const vc_box *source, const vc_box *target, const vc_box *box) {
    double range[2] = {0, 1};
    for (int axis = 0; axis < 3 && range[0] <= range[1]; axis++) {
        clip_range(source->min[axis], target->min[axis], box->max[axis], range);
        clip_range(-source->max[axis], -target->max[axis], -box->min[axis], range);
    }
    return range[0] <= range[1];
}

static bool row_contains(const uint8_t *row, uint32_t cluster) {
    return row[cluster / 8] >> cluster % 8 & 1;
}

// `map_row` is the source's row in the map's own PVS, or null.
static void extend_row(const hole_pvs_builder *builder, uint32_t source, const uint8_t *map_row,
                       uint8_t *row) {
    const vc_box *source_bounds = &builder->source_bounds[source];
    if (!aabb_is_valid(source_bounds)) return;
    const centered_aabb source_box = make_centered_aabb(source_bounds);
    uint32_t hole_count = 0;
    for (uint32_t i = 0; i < builder->hole_count; i++) {
        const hole_group *hole = &builder->holes[i];
        if (row_contains(row, hole->cluster) &&
            get_max_distance(&source_box, hole->plane, 1) > builder->rounding_error)
            builder->visible_holes[hole_count++] = *hole;
    }
    uint64_t test_count = 0;
    for (uint32_t target = 0; hole_count > 0 && target < builder->bsp->cluster_count; target++) {
        const vc_box *target_bounds = &builder->target_bounds[target];
        if (row_contains(row, target) || (map_row != nullptr && !row_contains(map_row, target)) ||
            !aabb_is_valid(target_bounds))
            continue;
        const centered_aabb target_box = make_centered_aabb(target_bounds);
        bool is_visible = test_count > MAX_TESTS_PER_ROW;
        for (uint32_t i = 0; i < hole_count && !is_visible; i++, test_count++) {
            const hole_group *hole = &builder->visible_holes[i];
            is_visible = get_max_distance(&target_box, hole->plane, -1) > builder->rounding_error &&
                         shaft_overlaps_box(source_bounds, target_bounds, &hole->bounds);
        }
        row[target / 8] |= (uint8_t)(is_visible << target % 8);
    }
}

bool vci_bsp_add_hole_visibility(const vc_bsp *bsp, const vc_bsp_portals *portals,
                                 const vc_allocator *allocator, uint8_t *rows) {
    if (vci_bsp_count_open_portals(bsp, portals) == portals->portal_count) return true;
    memory_arena scratch = {.allocator = *allocator};
    hole_pvs_builder builder = {
        .bsp = bsp,
        .tree_leaf_count = count_tree_leaves(bsp),
        .source_bounds = vci_arena_allocate(&scratch, bsp->cluster_count, sizeof(vc_box)),
        .target_bounds = vci_arena_allocate(&scratch, bsp->cluster_count, sizeof(vc_box)),
        .holes = vci_arena_allocate(&scratch, portals->portal_count, sizeof(hole_group)),
        .visible_holes = vci_arena_allocate(&scratch, portals->portal_count, sizeof(hole_group)),
        .rounding_error = FLT_EPSILON * aabb_max_abs_coordinate(&bsp->bounds)};
    const bool succeeded = !scratch.failed && compute_source_bounds(&builder, allocator) &&
                           compute_target_bounds(&builder, &scratch);
    if (succeeded) {
        collect_holes(&builder, portals);
        const size_t row_size = (bsp->cluster_count + 7) / 8;
        for (uint32_t source = 0; source < bsp->cluster_count; source++)
            extend_row(&builder, source,
                       bsp->pvs != nullptr ? bsp->pvs + source * row_size : nullptr,
                       rows + source * row_size);
    }
    vci_arena_free(&scratch);
    return succeeded;
}
