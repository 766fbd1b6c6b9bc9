// Validation of compiled level data: a BSP tree, its portals, and occluder polygons.
#include "common/base/bitset.h"
#include "common/base/memory.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "core/data/validate.h"

// The tolerance of a unit normal's squared length. Rounding stays far below it.
constexpr double UNIT_LENGTH_TOLERANCE = 0.01;

// The limit of clusters, areas and listed entity ids. Schemes allocate a few words for each, so a
// corrupt number must be rejected before that.
constexpr uint32_t MAX_INDEX_COUNT = 1 << 24;

// Leaves' ranges of leaf_entities may overlap. Past MAX_INDEX_COUNT entries, their total length may
// be at most this many times that of the array.
constexpr uint32_t MAX_RANGE_OVERLAP_FACTOR = 16;

static vc_status validate_plane(dvec3 normal, double offset, bool may_be_zero, vc_error *error) {
    if (!isfinite(normal.x) || !isfinite(normal.y) || !isfinite(normal.z) || !isfinite(offset))
        return vci_set_error(error, VC_ERROR_DATA, "plane is not finite");
    const double squared_length = dvec3_dot(normal, normal);
    if (fabs(squared_length - 1) <= UNIT_LENGTH_TOLERANCE || (may_be_zero && squared_length == 0))
        return VC_OK;
    return vci_set_error(error, VC_ERROR_DATA, "its plane's normal has length %g, expected 1",
                         sqrt(squared_length));
}

// `has_parent` has a bit for each node that is a child of an earlier node.
static vc_status validate_node(const vc_bsp *bsp, uint32_t index, uint64_t *has_parent,
                               vc_error *error) {
    const vc_bsp_node *node = &bsp->nodes[index];
    RETURN_IF_ERROR(validate_plane(dvec3_load(node->plane), node->plane[3], false, error));
    if (index > 0 && !bitset_contains(has_parent, index))
        return vci_set_error(error, VC_ERROR_DATA, "it is no node's child");
    for (int side = 0; side < 2; side++) {
        const int32_t child = node->children[side];
        if (child < 0) {
            if ((uint32_t)~child < bsp->leaf_count) continue;
            return vci_set_error(error, VC_ERROR_DATA, "child %d is leaf %d, but leaf_count is %u",
                                 child, ~child, bsp->leaf_count);
        }
        if ((uint32_t)child <= index)
            return vci_set_error(error, VC_ERROR_DATA, "child %d is not a later node", child);
        if ((uint32_t)child >= bsp->node_count)
            return vci_set_error(error, VC_ERROR_DATA, "child %d is not below node_count %u", child,
                                 bsp->node_count);
        if (bitset_contains(has_parent, (uint32_t)child))
            return vci_set_error(error, VC_ERROR_DATA, "child %d already has a parent", child);
        bitset_insert(has_parent, (uint32_t)child);
    }
    return VC_OK;
}

static vc_status validate_nodes(const vc_bsp *bsp, const vc_allocator *allocator, vc_error *error) {
    uint64_t *has_parent =
        vci_allocate(allocator, bitset_word_count(bsp->node_count), sizeof *has_parent);
    vc_status status = has_parent != nullptr ? VC_OK : vci_set_memory_error(error);
    for (uint32_t i = 0; status == VC_OK && i < bsp->node_count; i++) {
        status = validate_node(bsp, i, has_parent, error);
        if (status != VC_OK) status = vci_add_error_context(error, status, "node %u", i);
    }
    vci_free(allocator, has_parent);
    return status;
}

static vc_status validate_leaves(const vc_bsp *bsp, vc_error *error) {
    uint64_t total_length = 0;
    for (uint32_t i = 0; i < bsp->leaf_count; i++) {
        const vc_bsp_leaf *leaf = &bsp->leaves[i];
        if (leaf->cluster != -1 && (uint32_t)leaf->cluster >= bsp->cluster_count)
            return vci_set_error(error, VC_ERROR_DATA,
                                 "leaf %u: cluster is %d, but cluster_count is %u", i,
                                 leaf->cluster, bsp->cluster_count);
        if (leaf->area != -1 && (uint32_t)leaf->area >= bsp->area_count)
            return vci_set_error(error, VC_ERROR_DATA, "leaf %u: area is %d, but area_count is %u",
                                 i, leaf->area, bsp->area_count);
        if ((uint64_t)leaf->first_entity + leaf->entity_count > bsp->leaf_entity_count)
            return vci_set_error(
                error, VC_ERROR_DATA,
                "leaf %u: first_entity %u + entity_count %u exceeds leaf_entity_count %u", i,
                leaf->first_entity, leaf->entity_count, bsp->leaf_entity_count);
        total_length += leaf->entity_count;
    }
    uint64_t max_length =
        (uint64_t)MAX_RANGE_OVERLAP_FACTOR * bsp->leaf_entity_count + MAX_INDEX_COUNT;
    if (max_length > UINT32_MAX) max_length = UINT32_MAX;
    if (total_length <= max_length) return VC_OK;
    return vci_set_error(error, VC_ERROR_LIMIT,
                         "the leaves' entity ranges have a total length of %.0f, maximum %.0f",
                         (double)total_length, (double)max_length);
}

static vc_status validate_leaf_entities(const vc_bsp *bsp, vc_error *error) {
    for (uint32_t i = 0; i < bsp->leaf_entity_count; i++) {
        if (bsp->leaf_entities[i] >= MAX_INDEX_COUNT)
            return vci_set_error(error, VC_ERROR_LIMIT,
                                 "leaf_entities[%u] lists entity %u, maximum %u", i,
                                 bsp->leaf_entities[i], MAX_INDEX_COUNT - 1);
        if (bsp->leaf_entity_parts != nullptr && !aabb_is_valid(&bsp->leaf_entity_parts[i]))
            return vci_set_error(error, VC_ERROR_DATA,
                                 "leaf_entity_parts[%u] is inverted or not finite", i);
    }
    return VC_OK;
}

vc_status vci_validate_bsp(const vc_bsp *bsp, const vc_allocator *allocator, vc_error *error) {
    if (bsp->leaf_count == 0)
        return vci_set_error(error, VC_ERROR_DATA, "leaf_count is 0, minimum 1");
    REQUIRE_DATA_ARRAY(error, bsp, leaves, leaf_count);
    REQUIRE_DATA_ARRAY(error, bsp, nodes, node_count);
    REQUIRE_DATA_ARRAY(error, bsp, leaf_entities, leaf_entity_count);
    REQUIRE_DATA_ARRAY(error, bsp, area_portals, area_portal_count);
    if (!(bsp->tolerance >= 0 && bsp->tolerance <= FLT_MAX))
        return vci_set_error(error, VC_ERROR_DATA,
                             "tolerance is %g, and must be finite and not negative",
                             (double)bsp->tolerance);
    RETURN_IF_ERROR(
        vci_add_error_context(error, vci_validate_aabb(&bsp->bounds, error), "the tree"));
    RETURN_IF_ERROR(validate_leaves(bsp, error));
    for (uint32_t i = 0; i < bsp->area_portal_count; i++)
        for (int side = 0; side < 2; side++)
            if ((uint32_t)bsp->area_portals[i].areas[side] >= bsp->area_count)
                return vci_set_error(error, VC_ERROR_DATA,
                                     "area portal %u: areas[%d] is %d, but area_count is %u", i,
                                     side, bsp->area_portals[i].areas[side], bsp->area_count);
    if (bsp->cluster_count > MAX_INDEX_COUNT)
        return vci_set_error(error, VC_ERROR_LIMIT, "cluster_count is %u, maximum %u",
                             bsp->cluster_count, MAX_INDEX_COUNT);
    if (bsp->area_count > MAX_INDEX_COUNT)
        return vci_set_error(error, VC_ERROR_LIMIT, "area_count is %u, maximum %u", bsp->area_count,
                             MAX_INDEX_COUNT);
    RETURN_IF_ERROR(validate_leaf_entities(bsp, error));
    return validate_nodes(bsp, allocator, error);
}

// Validates a polygon's range in an array of `total_count` points.
static vc_status validate_point_range(uint32_t first_point, uint32_t point_count,
                                      uint32_t total_count, vc_error *error) {
    if (point_count < MIN_POLYGON_POINT_COUNT)
        return vci_set_error(error, VC_ERROR_DATA, "point_count is %u, minimum %u", point_count,
                             MIN_POLYGON_POINT_COUNT);
    if ((uint64_t)first_point + point_count <= total_count) return VC_OK;
    return vci_set_error(error, VC_ERROR_DATA, "first_point %u + point_count %u exceeds %u",
                         first_point, point_count, total_count);
}

static vc_status validate_bsp_portal(const vc_bsp_portals *data, const vc_bsp_portal *portal,
                                     vc_error *error) {
    RETURN_IF_ERROR(
        validate_point_range(portal->first_point, portal->point_count, data->point_count, error));
    if (portal->door != VC_NONE && portal->door >= data->door_count)
        return vci_set_error(error, VC_ERROR_DATA, "door is %u, but door_count is %u", portal->door,
                             data->door_count);
    return validate_plane(dvec3_load_floats(portal->plane), portal->plane[3], /*may_be_zero=*/true,
                          error);
}

vc_status vci_validate_bsp_portals(const vc_bsp_portals *data, vc_error *error) {
    RETURN_IF_ERROR(vci_validate_points(data->points, data->point_count, error));
    REQUIRE_DATA_ARRAY(error, data, portals, portal_count);
    for (uint32_t i = 0; i < data->portal_count; i++) {
        const vc_status status = validate_bsp_portal(data, &data->portals[i], error);
        if (status != VC_OK) return vci_add_error_context(error, status, "portal %u", i);
    }
    return vci_validate_door_names(data->doors, data->door_count, error);
}

vc_status vci_validate_occluders(const vc_occluders *data, vc_error *error) {
    RETURN_IF_ERROR(vci_validate_points(data->points, data->point_count, error));
    REQUIRE_DATA_ARRAY(error, data, occluders, occluder_count);
    for (uint32_t i = 0; i < data->occluder_count; i++) {
        const vc_status status =
            validate_point_range(data->occluders[i].first_point, data->occluders[i].point_count,
                                 data->point_count, error);
        if (status != VC_OK) return vci_add_error_context(error, status, "occluder %u", i);
    }
    return VC_OK;
}
