// Converts a map's tree, leaf lists and PVS to a vc_bsp. The tree is traversed from its root, since
// the lumps also hold the submodels' leaves and unused leaves, which claim cluster 0.
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "level/formats/quake3/map.h"

#include <string.h>

constexpr uint32_t MAX_TREE_DEPTH = 1024;
constexpr int32_t NODE_LIMIT = 1 << 20; // Exclusive; also of cluster and area indices.
constexpr uint32_t MAX_LEAF_SURFACE_COUNT = 1 << 24;

// These two are in the game's units, in which a player is 56 tall. Its compilers snap planes to
// within a hundredth of a unit, and expand the world's bounds by 8 before they make portals.
constexpr float PLANE_SNAP_ERROR = 0x1p-6F;
constexpr float WORLD_MARGIN = 8;
// The rounding error of a plane, as a fraction of the largest coordinate.
constexpr float RELATIVE_ROUNDING_ERROR = 8 * FLT_EPSILON;

typedef struct tree_reader {
    q3_map *map;
    vc_bsp_node *nodes;
    vc_bsp_leaf *leaves;
    uint32_t *file_leaves; // By leaf: its index in the file.
    bool *is_visited;      // By node index in the file.
} tree_reader;

static vc_status add_leaf(const tree_reader *reader, uint32_t index, int32_t *child) {
    q3_map *map = reader->map;
    vc_bsp *bsp = map->bsp;
    if (index >= map->leaves.count)
        return vci_set_error(map->error, VC_ERROR_DATA, "the tree names leaf %u of %u", index,
                             map->leaves.count);
    const q3_leaf *leaf = &map->leaves.items[index];
    vc_bsp_leaf added = {.cluster = -1, .area = -1};
    if (leaf->cluster >= 0) {
        if (leaf->cluster >= NODE_LIMIT)
            return vci_set_error(map->error, VC_ERROR_DATA, "leaf %u: cluster is %d, maximum %d",
                                 index, leaf->cluster, NODE_LIMIT - 1);
        if (leaf->area >= NODE_LIMIT)
            return vci_set_error(map->error, VC_ERROR_DATA, "leaf %u: area is %d, maximum %d",
                                 index, leaf->area, NODE_LIMIT - 1);
        if (!q3_is_valid_range(leaf->first_surface, leaf->surface_count, map->leaf_surfaces.count))
            return vci_set_error(map->error, VC_ERROR_DATA,
                                 "leaf %u: first_surface %u + surface_count %u exceeds %u", index,
                                 leaf->first_surface, leaf->surface_count,
                                 map->leaf_surfaces.count);
        if (leaf->surface_count > MAX_LEAF_SURFACE_COUNT - bsp->leaf_entity_count)
            return vci_set_error(map->error, VC_ERROR_LIMIT,
                                 "the leaves list more than %u surfaces", MAX_LEAF_SURFACE_COUNT);
        added = (vc_bsp_leaf){leaf->cluster, leaf->area < 0 ? -1 : leaf->area,
                              .entity_count = leaf->surface_count};
        bsp->leaf_entity_count += leaf->surface_count;
        if (added.cluster >= (int32_t)bsp->cluster_count)
            bsp->cluster_count = (uint32_t)added.cluster + 1;
        if (added.area >= (int32_t)bsp->area_count) bsp->area_count = (uint32_t)added.area + 1;
    }
    *child = ~(int32_t)bsp->leaf_count;
    reader->file_leaves[bsp->leaf_count] = index;
    reader->leaves[bsp->leaf_count++] = added;
    return VC_OK;
}

static vc_status read_plane(const q3_map *map, uint32_t index, double out[4]) {
    if (index >= map->planes.count)
        return vci_set_error(map->error, VC_ERROR_DATA, "it names plane %u of %u", index,
                             map->planes.count);
    const q3_plane *plane = &map->planes.items[index];
    dvec3 normal = dvec3_load_floats(plane->normal);
    double length = dvec3_length(normal);
    if (!(length > 0.5 && length < 2))
        return vci_set_error(map->error, VC_ERROR_DATA,
                             "plane %u: the length of its normal is %g, expected 1", index, length);
    if (!isfinite(plane->distance))
        return vci_set_error(map->error, VC_ERROR_DATA,
                             "plane %u: distance is %g, which is not finite", index,
                             plane->distance);
    dvec3_store(out, dvec3_scale(normal, 1 / length));
    out[3] = -plane->distance / length;
    return VC_OK;
}

static vc_status add_subtree(const tree_reader *reader, int32_t file_child, uint32_t depth,
                             int32_t *child) {
    if (file_child < 0) return add_leaf(reader, (uint32_t)~file_child, child);
    q3_map *map = reader->map;
    if ((uint32_t)file_child >= map->nodes.count)
        return vci_set_error(map->error, VC_ERROR_DATA, "the tree names node %d of %u", file_child,
                             map->nodes.count);
    if (reader->is_visited[file_child])
        return vci_set_error(map->error, VC_ERROR_DATA,
                             "node %d is reached twice: the tree has a cycle or a shared branch",
                             file_child);
    if (depth == MAX_TREE_DEPTH)
        return vci_set_error(map->error, VC_ERROR_LIMIT, "the tree is deeper than %u nodes",
                             MAX_TREE_DEPTH);
    reader->is_visited[file_child] = true;
    const q3_node *node = &map->nodes.items[file_child];
    *child = (int32_t)map->bsp->node_count++;
    vc_bsp_node *added = &reader->nodes[*child];
    RETURN_IF_ERROR(vci_add_error_context(map->error, read_plane(map, node->plane, added->plane),
                                          "node %d", file_child));
    RETURN_IF_ERROR(add_subtree(reader, node->children[0], depth + 1, &added->children[0]));
    return add_subtree(reader, node->children[1], depth + 1, &added->children[1]);
}

// Copies the leaves' lists of surfaces. It omits those of submodels, which the game moves.
static vc_status copy_leaf_surfaces(const tree_reader *reader) {
    q3_map *map = reader->map;
    const q3_model *world = map->models.items;
    uint32_t *ids = vci_arena_allocate(map->arena, map->bsp->leaf_entity_count, sizeof *ids);
    if (!ids) return vci_set_memory_error(map->error);
    uint32_t count = 0;
    for (uint32_t i = 0; i < map->bsp->leaf_count; i++) {
        vc_bsp_leaf *leaf = &reader->leaves[i];
        uint32_t first = map->leaves.items[reader->file_leaves[i]].first_surface;
        leaf->first_entity = count;
        for (uint32_t k = 0; k < leaf->entity_count; k++) {
            uint32_t id = map->leaf_surfaces.items[first + k];
            if (id >= map->surfaces.count)
                return vci_set_error(map->error, VC_ERROR_DATA, "leaf %u lists surface %u of %u",
                                     reader->file_leaves[i], id, map->surfaces.count);
            if (id - world->first_surface < world->surface_count) ids[count++] = id;
        }
        leaf->entity_count = count - leaf->first_entity;
    }
    map->bsp->leaf_entities = ids;
    map->bsp->leaf_entity_count = count;
    return VC_OK;
}

static vc_status read_pvs(q3_map *map) {
    vc_bsp *bsp = map->bsp;
    struct {
        uint32_t row_count, row_size;
    } header = {};
    if (map->visibility.count <= sizeof header || !bsp->cluster_count) return VC_OK;
    memcpy(&header, map->visibility.items, sizeof header);
    if ((uint64_t)header.row_count * header.row_size > map->visibility.count - sizeof header ||
        header.row_count > 8 * (uint64_t)header.row_size)
        return vci_set_error(map->error, VC_ERROR_DATA,
                             "the visibility lump does not hold %u rows of %u bytes",
                             header.row_count, header.row_size);
    if (header.row_count < bsp->cluster_count) {
        vci_log(&map->loader->desc->logger, VC_LOG_WARNING,
                "the map's PVS is ignored: it has %u clusters, and the leaves have %u",
                header.row_count, bsp->cluster_count);
        return VC_OK;
    }
    size_t row_size = (bsp->cluster_count + 7) / 8;
    uint8_t *pvs = vci_arena_allocate(map->arena, bsp->cluster_count, row_size);
    if (!pvs) return vci_set_memory_error(map->error);
    for (size_t row = 0; row < bsp->cluster_count; row++) {
        uint8_t *bits = pvs + row * row_size;
        memcpy(bits, map->visibility.items + sizeof header + row * header.row_size, row_size);
        bits[row_size - 1] &= (uint8_t)(0xFF >> (8 * row_size - bsp->cluster_count));
        bits[row / 8] |= (uint8_t)(1 << row % 8);
    }
    bsp->pvs = pvs;
    return VC_OK;
}

static vc_status read_bounds(q3_map *map) {
    vc_box box = map->models.items[0].bounds;
    RETURN_IF_ERROR(vci_add_error_context(map->error, vci_validate_aabb(&box, map->error),
                                          "the world's model"));
    float max_abs_coordinate = 0;
    for (int k = 0; k < 3; k++) {
        box.min[k] -= WORLD_MARGIN;
        box.max[k] += WORLD_MARGIN;
        max_abs_coordinate = max_float(max_abs_coordinate, max_float(-box.min[k], box.max[k]));
    }
    map->bsp->bounds = box;
    map->bsp->tolerance = max_float(PLANE_SNAP_ERROR, max_abs_coordinate * RELATIVE_ROUNDING_ERROR);
    return VC_OK;
}

vc_status vci_q3_read_tree(q3_map *map) {
    size_t count = map->nodes.count;
    if (count >= NODE_LIMIT)
        return vci_set_error(map->error, VC_ERROR_LIMIT, "the tree has %zu nodes, maximum %d",
                             count, NODE_LIMIT - 1);
    map->bsp = vci_arena_allocate(map->arena, 1, sizeof *map->bsp);
    tree_reader reader = {.map = map};
    reader.nodes = vci_arena_allocate(map->arena, count, sizeof(vc_bsp_node));
    // A binary tree has one more leaf than it has nodes.
    reader.leaves = vci_arena_allocate(map->arena, count + 1, sizeof(vc_bsp_leaf));
    reader.file_leaves = vci_arena_allocate(&map->scratch, count + 1, sizeof(uint32_t));
    reader.is_visited = vci_arena_allocate(&map->scratch, count, sizeof(bool));
    if (map->arena->failed || map->scratch.failed) return vci_set_memory_error(map->error);
    map->bsp->nodes = reader.nodes;
    map->bsp->leaves = reader.leaves;
    int32_t root = 0;
    RETURN_IF_ERROR(add_subtree(&reader, count ? 0 : ~0, 0, &root));
    RETURN_IF_ERROR(copy_leaf_surfaces(&reader));
    RETURN_IF_ERROR(read_pvs(map));
    return read_bounds(map);
}
