// Derives the area portals, which a map does not store. As in the game, a door joins the areas that
// it touches. So does a lift or a button, which has no door name and so counts as always open.
#include "common/base/message.h"
#include "common/base/union_find.h"
#include "common/geometry/aabb.h"
#include "level/bsp/tree.h"
#include "level/formats/quake3/map.h"

// These limits keep a damaged map from taking quadratic time.
constexpr uint32_t MAX_DOOR_COUNT = 1024;
constexpr uint32_t MAX_AREAS_PER_DOOR = 8;
constexpr uint32_t MAX_FACES_PER_LEAF = 64;

// The game expands a model's bounds by one unit when it loads it, and by one more when it links it.
constexpr float CONTACT_MARGIN = 2;

typedef struct touched_areas {
    int32_t areas[MAX_AREAS_PER_DOOR];
    uint32_t count;
} touched_areas;

// A union-find of the open leaves that have no area, in which adjacent ones are joined.
typedef struct unassigned_leaf_sets {
    const vc_bsp_leaf *leaves;
    uint32_t *parents;
    int32_t *areas; // By root: the area of any leaf that is adjacent to the set, or -1.
    uint64_t face_budget;
} unassigned_leaf_sets;

static bool join_unassigned_leaves(void *user, const bsp_face *face) {
    unassigned_leaf_sets *sets = user;
    for (int side = 0; side < 2; side++) {
        const vc_bsp_leaf *leaf = &sets->leaves[face->leaves[side]];
        const vc_bsp_leaf *neighbor = &sets->leaves[face->leaves[!side]];
        if (leaf->cluster < 0 || neighbor->cluster < 0 || leaf->area >= 0) continue;
        uint32_t root = union_find_root(sets->parents, face->leaves[side]),
                 neighbor_root = union_find_root(sets->parents, face->leaves[!side]);
        if (sets->areas[root] < 0) sets->areas[root] = sets->areas[neighbor_root];
        if (neighbor->area < 0) sets->parents[neighbor_root] = root;
    }
    return --sets->face_budget > 0;
}

// Some compilers give no area to the leaves inside an area portal's brush. This gives them the area
// of one side, so that the two areas meet at a face that a door can close.
static vc_status assign_missing_areas(q3_map *map) {
    vc_bsp_leaf *leaves = (vc_bsp_leaf *)map->bsp->leaves;
    uint32_t count = map->bsp->leaf_count;
    unassigned_leaf_sets sets = {leaves, vci_arena_allocate(&map->scratch, count, sizeof(uint32_t)),
                                 vci_arena_allocate(&map->scratch, count, sizeof(int32_t)),
                                 (uint64_t)MAX_FACES_PER_LEAF * count};
    if (map->scratch.failed) return vci_set_memory_error(map->error);
    bool has_unassigned_leaf = false;
    for (uint32_t i = 0; i < count; i++) {
        sets.parents[i] = i;
        sets.areas[i] = leaves[i].area;
        has_unassigned_leaf |= leaves[i].cluster >= 0 && leaves[i].area < 0;
    }
    if (has_unassigned_leaf &&
        !vci_bsp_visit_open_faces(map->bsp, &map->scratch.allocator, join_unassigned_leaves, &sets))
        return sets.face_budget ? vci_set_memory_error(map->error)
                                : vci_set_error(map->error, VC_ERROR_LIMIT,
                                                "the tree has more than %u faces for each leaf",
                                                MAX_FACES_PER_LEAF);
    for (uint32_t i = 0; i < count; i++)
        leaves[i].area = sets.areas[union_find_root(sets.parents, i)];
    return VC_OK;
}

// Adds the areas of the leaves below `child` that `box` overlaps.
static void collect_touched_areas(const vc_bsp *bsp, int32_t child, const vc_box *box,
                                  touched_areas *touched) {
    if (child < 0) {
        int32_t area = bsp->leaves[~child].area;
        for (uint32_t i = 0; i < touched->count; i++)
            if (touched->areas[i] == area) return;
        if (area >= 0 && touched->count < MAX_AREAS_PER_DOOR)
            touched->areas[touched->count++] = area;
        return;
    }
    const vc_bsp_node *node = &bsp->nodes[child];
    double distance = node->plane[3], radius = 0;
    for (int k = 0; k < 3; k++) {
        distance += node->plane[k] * aabb_center(box, k);
        radius += fabs(node->plane[k]) * aabb_half_extent(box, k);
    }
    if (distance + radius >= 0) collect_touched_areas(bsp, node->children[0], box, touched);
    if (distance - radius < 0) collect_touched_areas(bsp, node->children[1], box, touched);
}

// Returns the number of area portals that `model` creates, and writes them to `out` unless it is
// null.
static uint32_t make_area_portals(const q3_map *map, uint32_t model, vc_area_portal *out) {
    q3_placement *placement = &map->placements[model];
    vc_box box = map->models.items[model].bounds;
    for (int k = 0; k < 3; k++) {
        placement->contact_bounds.min[k] = box.min[k] - CONTACT_MARGIN;
        placement->contact_bounds.max[k] = box.max[k] + CONTACT_MARGIN;
        box.min[k] = placement->contact_bounds.min[k] + placement->origin[k];
        box.max[k] = placement->contact_bounds.max[k] + placement->origin[k];
    }
    touched_areas touched = {};
    placement->world_contact_bounds = box;
    if (placement->is_mover && aabb_is_valid(&box))
        collect_touched_areas(map->bsp, 0, &box, &touched);
    uint32_t count = 0;
    for (uint32_t i = 0; i < touched.count; i++)
        for (uint32_t j = 0; j < i; j++, count++)
            if (out)
                out[count] =
                    (vc_area_portal){{touched.areas[j], touched.areas[i]}, placement->door, box};
    placement->joins_areas = count > 0;
    return count;
}

vc_status vci_q3_find_area_portals(q3_map *map) {
    vc_bsp *bsp = map->bsp;
    uint32_t door_count = 0, count = 0;
    for (uint32_t i = 0; i < map->models.count; i++) door_count += map->placements[i].is_mover;
    if (door_count > MAX_DOOR_COUNT)
        return vci_set_error(map->error, VC_ERROR_LIMIT,
                             "the map has %u doors, lifts and buttons, maximum %u", door_count,
                             MAX_DOOR_COUNT);
    if (bsp->area_count < 2 || !bsp->node_count) return VC_OK;
    RETURN_IF_ERROR(assign_missing_areas(map));
    for (uint32_t i = 0; i < map->models.count; i++) count += make_area_portals(map, i, nullptr);
    vc_area_portal *portals = vci_arena_allocate(map->arena, count, sizeof *portals);
    if (!portals) return vci_set_memory_error(map->error);
    bsp->area_portals = portals;
    for (uint32_t i = 0; i < map->models.count; i++)
        bsp->area_portal_count += make_area_portals(map, i, portals + bsp->area_portal_count);
    return VC_OK;
}
