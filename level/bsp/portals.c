// Converts the faces of a BSP tree to portals and occluders, and assigns doors to the portals
// between areas.
#include "common/base/message.h"
#include "common/base/union_find.h"
#include "common/geometry/aabb.h"
#include "level/bsp/passages.h"
#include "level/bsp/solid_faces.h"

// Real maps stay below a tenth of each limit. A damaged one could otherwise take quadratic time.
constexpr uint32_t MAX_TREE_DEPTH = 2048;
constexpr uint32_t MAX_FACES_PER_LEAF = 64;
constexpr uint32_t MAX_AREA_PORTALS = 4096;

// A face narrower than this fraction of the tree's tolerance is a crack from rounding. It is a
// portal like any other, except between two areas, where it would bypass their doors.
constexpr double CRACK_WIDTH_RATIO = 0.25;
// The tolerance for merging solid faces, as a fraction of the tree's. Its error accumulates.
constexpr double MERGE_TOLERANCE_RATIO = 0.0625;

typedef enum detour_state : uint8_t { DETOUR_UNKNOWN, DETOUR_NONE, DETOUR_EXISTS } detour_state;

typedef struct tree_portal_builder {
    const vc_bsp *bsp;
    const vc_allocator *allocator;
    uint64_t face_budget; // The remaining number of faces, holes and door portals.
    bool has_too_many_faces, has_too_many_area_portals;
    DYNAMIC_ARRAY(vc_bsp_portal) portals;
    DYNAMIC_ARRAY(float) points;
    DYNAMIC_ARRAY(vc_area_portal) area_portals;
    solid_face_merger solid;
    const bsp_surface_info *surfaces; // May be null.
    passage_builder passages;
    uint32_t *area_sets;   // By area: the union-find parents for has_detour.
    detour_state *detours; // By area portal: the cached result of has_detour.
} tree_portal_builder;

// Returns false if fewer than `count` faces remain in the budget.
static bool spend_face_budget(tree_portal_builder *builder, uint32_t count) {
    builder->has_too_many_faces = count > builder->face_budget;
    if (!builder->has_too_many_faces) builder->face_budget -= count;
    return !builder->has_too_many_faces;
}

static bool connects_areas(const vc_area_portal *door, int32_t front, int32_t back) {
    return (door->areas[0] == front && door->areas[1] == back) ||
           (door->areas[0] == back && door->areas[1] == front);
}

static bool overlaps_portal(const tree_portal_builder *builder, const vc_area_portal *door,
                            const vc_bsp_portal *portal) {
    vc_box box = aabb_make_empty();
    aabb_expand_to_points(&box, builder->points.items + 3 * (size_t)portal->first_point,
                          portal->point_count);
    for (int k = 0; k < 3; k++) {
        box.min[k] -= builder->bsp->tolerance;
        box.max[k] += builder->bsp->tolerance;
    }
    return aabb_overlaps(&box, &door->bounds);
}

// Returns true if the tree's own area portals also connect the two areas through a third one.
static bool has_detour(const tree_portal_builder *builder, int32_t front, int32_t back) {
    const vc_bsp *bsp = builder->bsp;
    uint32_t index = 0;
    while (index < bsp->area_portal_count &&
           !connects_areas(&bsp->area_portals[index], front, back))
        index++;
    if (index == bsp->area_portal_count) return false;
    if (builder->detours[index] != DETOUR_UNKNOWN) return builder->detours[index] == DETOUR_EXISTS;
    for (uint32_t i = 0; i < bsp->area_portal_count; i++)
        for (int side = 0; side < 2; side++) {
            const uint32_t area = (uint32_t)bsp->area_portals[i].areas[side];
            builder->area_sets[area] = area;
        }
    for (uint32_t i = 0; i < bsp->area_portal_count; i++) {
        const vc_area_portal *other = &bsp->area_portals[i];
        if (connects_areas(other, front, back)) continue;
        const uint32_t root = union_find_root(builder->area_sets, (uint32_t)other->areas[0]);
        builder->area_sets[root] = union_find_root(builder->area_sets, (uint32_t)other->areas[1]);
    }
    const bool exists = union_find_root(builder->area_sets, (uint32_t)front) ==
                        union_find_root(builder->area_sets, (uint32_t)back);
    builder->detours[index] = exists ? DETOUR_EXISTS : DETOUR_NONE;
    return exists;
}

// Sight passes if any of a portal's doors is open, so it is listed once for each. Doors that cover
// the portal shut it by themselves. Otherwise it is shut only when the game hides the whole area
// behind it: when all doors between the two areas are closed, and no other way joins them.
static bool add_door_portals(tree_portal_builder *builder, const bsp_face *face,
                             vc_bsp_portal portal) {
    const int32_t front = builder->bsp->leaves[face->leaves[0]].area;
    const int32_t back = builder->bsp->leaves[face->leaves[1]].area;
    const bool is_covered =
        !builder->surfaces || builder->surfaces->is_covered_by_doors(builder->surfaces->user, face);
    if (!is_covered && has_detour(builder, front, back))
        return ARRAY_PUSH(builder->allocator, builder->portals, portal);
    // The first pass takes the doors at the portal, and the second any door between the areas.
    const uint32_t old_count = builder->portals.count;
    for (int takes_any_door = !is_covered;
         takes_any_door < 2 && builder->portals.count == old_count; takes_any_door++)
        for (uint32_t i = 0; i < builder->area_portals.count; i++) {
            const vc_area_portal *door = &builder->area_portals.items[i];
            if (!connects_areas(door, front, back) ||
                !(takes_any_door || overlaps_portal(builder, door, &portal)))
                continue;
            portal.door = door->door ? i : VC_NONE;
            if (!spend_face_budget(builder, 1) ||
                !ARRAY_PUSH(builder->allocator, builder->portals, portal))
                return false;
        }
    if (builder->portals.count > old_count) return true;
    builder->has_too_many_area_portals = builder->area_portals.count >= MAX_AREA_PORTALS;
    return !builder->has_too_many_area_portals &&
           ARRAY_PUSH(builder->allocator, builder->portals, portal) &&
           ARRAY_PUSH(builder->allocator, builder->area_portals,
                      (vc_area_portal){.areas = {front, back}});
}

static bool add_portal(void *user, const bsp_face *face, const bool is_crossed_from[2]) {
    tree_portal_builder *builder = user;
    const int32_t front = builder->bsp->leaves[face->leaves[0]].area;
    const int32_t back = builder->bsp->leaves[face->leaves[1]].area;
    const bool joins_areas = front >= 0 && back >= 0 && front != back;
    const double min_width = joins_areas ? CRACK_WIDTH_RATIO * builder->bsp->tolerance : 0;
    if (!(vci_bsp_face_get_width(face) > min_width)) return true;
    const bool is_reversed = !is_crossed_from[0];
    const uint32_t count = face->point_count;
    vc_bsp_portal portal = {.leaves = {face->leaves[is_reversed], face->leaves[!is_reversed]},
                            .first_point = builder->points.count / 3,
                            .point_count = count,
                            .door = VC_NONE,
                            .one_way = is_crossed_from[0] != is_crossed_from[1]};
    for (int k = 0; k < 4; k++)
        portal.plane[k] =
            (float)builder->bsp->nodes[face->node].plane[k] * (is_reversed ? -1.0F : 1.0F);
    if (!ARRAY_RESERVE(builder->allocator, builder->points,
                       builder->points.count + 3 * (size_t)count))
        return false;
    for (uint32_t i = 0; i < count; i++, builder->points.count += 3)
        dvec3_store_floats(builder->points.items + builder->points.count,
                           face->points[is_reversed ? count - 1 - i : i]);
    if (joins_areas) return add_door_portals(builder, face, portal);
    return ARRAY_PUSH(builder->allocator, builder->portals, portal);
}

// A face with a hole is no occluder. The surfaces that cover the rest of it are.
static bool add_solid_face(tree_portal_builder *builder, const bsp_face *face) {
    if (!builder->surfaces) return vci_solid_faces_add(&builder->solid, builder->bsp, face);
    const bsp_face *holes = nullptr;
    const uint32_t count = builder->surfaces->find_holes(builder->surfaces->user, face, &holes);
    if (!spend_face_budget(builder, count)) return false;
    for (uint32_t i = 0; i < count; i++)
        if (!vci_passages_add_hole(&builder->passages, &holes[i])) return false;
    return vci_passages_add_face(&builder->passages, face) &&
           (count || vci_solid_faces_add(&builder->solid, builder->bsp, face));
}

static bool add_face(void *user, const bsp_face *face) {
    tree_portal_builder *builder = user;
    if (!spend_face_budget(builder, 1)) return false;
    const bool is_front_solid = builder->bsp->leaves[face->leaves[0]].cluster < 0;
    const bool is_back_solid = builder->bsp->leaves[face->leaves[1]].cluster < 0;
    if (is_front_solid && is_back_solid) return vci_passages_add_face(&builder->passages, face);
    if (is_front_solid || is_back_solid) return add_solid_face(builder, face);
    return face->leaves[0] == face->leaves[1] || add_portal(builder, face, (bool[]){true, true});
}

static bool add_passages(tree_portal_builder *builder, vc_bsp *bsp, memory_arena *arena,
                         bsp_surface_info *surfaces) {
    return vci_passages_add_leaves(&builder->passages, bsp, arena, surfaces) &&
           vci_passages_visit_portals(&builder->passages, surfaces->passage_leaves, add_portal,
                                      builder);
}

static vc_status validate_depth(const vc_bsp *bsp, const vc_allocator *allocator, vc_error *error) {
    uint32_t *depths = vci_allocate(allocator, bsp->node_count, sizeof *depths), max_depth = 0;
    if (!depths) return vci_set_memory_error(error);
    for (uint32_t i = 0; i < bsp->node_count; i++) {
        for (int side = 0; side < 2; side++)
            if (bsp->nodes[i].children[side] >= 0)
                depths[bsp->nodes[i].children[side]] = depths[i] + 1;
        if (depths[i] > max_depth) max_depth = depths[i];
    }
    vci_free(allocator, depths);
    if (max_depth < MAX_TREE_DEPTH) return VC_OK;
    return vci_set_error(error, VC_ERROR_LIMIT, "the tree is %u nodes deep; the limit is %u",
                         max_depth + 1, MAX_TREE_DEPTH);
}

// Copies the portals to `arena`. It converts each `door` from an area portal's index to a door's.
static bool store_portals(tree_portal_builder *builder, memory_arena *arena,
                          vc_bsp_portals *portals) {
    const char **doors = vci_arena_allocate(arena, builder->area_portals.count, sizeof *doors);
    uint32_t *door_indices =
                 vci_arena_allocate(arena, builder->area_portals.count, sizeof *door_indices),
             count = 0;
    if (!doors || !door_indices) return false;
    for (uint32_t i = 0; i < builder->area_portals.count; i++) {
        door_indices[i] = count;
        if (builder->area_portals.items[i].door)
            doors[count++] = builder->area_portals.items[i].door;
    }
    for (uint32_t i = 0; i < builder->portals.count; i++)
        if (builder->portals.items[i].door != VC_NONE)
            builder->portals.items[i].door = door_indices[builder->portals.items[i].door];
    *portals =
        (vc_bsp_portals){.portals = vci_arena_copy(arena, builder->portals.items,
                                                   builder->portals.count, sizeof(vc_bsp_portal)),
                         .portal_count = builder->portals.count,
                         .points = vci_arena_copy(arena, builder->points.items,
                                                  builder->points.count, sizeof(float)),
                         .point_count = builder->points.count / 3,
                         .doors = doors,
                         .door_count = count};
    return !arena->failed;
}

vc_status vci_bsp_build_portals_with_surfaces(vc_bsp *bsp, bsp_surface_info *surfaces,
                                              memory_arena *arena, vc_bsp_portals *portals,
                                              vc_occluders *solid, vc_error *error) {
    const vc_allocator *allocator = &arena->allocator;
    RETURN_IF_ERROR(validate_depth(bsp, allocator, error));
    tree_portal_builder builder = {
        .bsp = bsp,
        .allocator = allocator,
        .face_budget = (uint64_t)bsp->leaf_count * MAX_FACES_PER_LEAF,
        .has_too_many_area_portals = bsp->area_portal_count > MAX_AREA_PORTALS,
        .solid = {.allocator = allocator, .tolerance = MERGE_TOLERANCE_RATIO * bsp->tolerance},
        .surfaces = surfaces,
        .passages = {.bsp = bsp, .allocator = allocator},
        .area_sets = vci_allocate(allocator, bsp->area_count, sizeof *builder.area_sets),
        .detours = vci_allocate(allocator, bsp->area_portal_count, sizeof *builder.detours)};
    bool succeeded = !builder.has_too_many_area_portals && builder.area_sets && builder.detours;
    for (uint32_t i = 0; succeeded && i < bsp->area_portal_count; i++)
        succeeded = ARRAY_PUSH(allocator, builder.area_portals, bsp->area_portals[i]);
    succeeded = succeeded &&
                vci_bsp_visit_faces(bsp, allocator, surfaces != nullptr, add_face, &builder) &&
                (!surfaces || add_passages(&builder, bsp, arena, surfaces)) &&
                vci_solid_faces_merge(&builder.solid, arena, solid) &&
                store_portals(&builder, arena, portals);
    if (succeeded && builder.area_portals.count > bsp->area_portal_count) {
        const vc_area_portal *area_portals = vci_arena_copy(
            arena, builder.area_portals.items, builder.area_portals.count, sizeof *area_portals);
        succeeded = area_portals != nullptr;
        if (succeeded) {
            bsp->area_portals = area_portals;
            bsp->area_portal_count = builder.area_portals.count;
        }
    }
    ARRAY_FREE(allocator, builder.portals);
    ARRAY_FREE(allocator, builder.points);
    ARRAY_FREE(allocator, builder.area_portals);
    vci_solid_faces_free(&builder.solid);
    vci_passages_free(&builder.passages);
    vci_free(allocator, builder.area_sets);
    vci_free(allocator, builder.detours);
    if (builder.has_too_many_faces)
        return vci_set_error(error, VC_ERROR_LIMIT, "the tree has more than %u faces for each leaf",
                             MAX_FACES_PER_LEAF);
    if (builder.has_too_many_area_portals)
        return vci_set_error(error, VC_ERROR_LIMIT, "the tree has more than %u area portals",
                             MAX_AREA_PORTALS);
    return succeeded ? VC_OK : vci_set_memory_error(error);
}

vc_status vci_bsp_build_portals(vc_bsp *bsp, memory_arena *arena, vc_bsp_portals *portals,
                                vc_occluders *solid, vc_error *error) {
    return vci_bsp_build_portals_with_surfaces(bsp, nullptr, arena, portals, solid, error);
}
