// The holes of one plane are flooded together. A line through one of them can cross a face only if
// the face reaches behind that plane, and the holes reach in front of the face. A second flood,
// backward from the exits, drops the solid leaves that lead to no open one.
#include "level/bsp/passages.h"

#include "common/geometry/aabb.h"

#include <stdlib.h>

// The floods may test each face this often on average. After that all faces count as crossed.
constexpr uint64_t MAX_TESTS_PER_FACE = 512;

// A face as seen from one of its solid leaves, with all that the floods read.
typedef struct face_link {
    float center[3], half_size[3]; // of the face's bounds
    float plane[4];                // facing this leaf
    uint32_t face_index, side;
    uint32_t target;          // the leaf on the other side
    uint32_t opposite;        // the link from `target`, or VC_NONE if that leaf is open
    uint32_t crossable_epoch; // the last flood that could cross from `target` into this leaf
} face_link;

typedef struct flood_state {
    passage_builder *builder;
    uint32_t *first_link; // by leaf, and one more
    face_link *links;
    uint32_t epoch;                         // identifies the current plane
    uint32_t *reached_epoch, *useful_epoch; // by leaf
    uint32_t *queue, *useful_queue;
    uint32_t useful_count;
    bool *is_crossed;           // by leaf
    bool (*is_crossed_from)[2]; // by face and side
    uint64_t test_count;
} flood_state;

static bool is_solid(const vc_bsp *bsp, uint32_t leaf) { return bsp->leaves[leaf].cluster < 0; }

static bool copy_face(passage_builder *builder, const bsp_face *face, passage_face *copy) {
    *copy = (passage_face){face->node,
                           {face->leaves[0], face->leaves[1]},
                           builder->points.count,
                           face->point_count,
                           .bounds = aabb_make_empty()};
    memcpy(copy->plane, builder->bsp->nodes[face->node].plane, sizeof copy->plane);
    for (uint32_t i = 0; i < face->point_count; i++) {
        float point[3];
        dvec3_store_floats(point, face->points[i]);
        aabb_expand_to_points(&copy->bounds, point, 1);
        if (!ARRAY_PUSH(builder->allocator, builder->points, face->points[i])) return false;
    }
    return true;
}

bool vci_passages_add_face(passage_builder *builder, const bsp_face *face) {
    passage_face copy;
    return copy_face(builder, face, &copy) && ARRAY_PUSH(builder->allocator, builder->faces, copy);
}

bool vci_passages_add_hole(passage_builder *builder, const bsp_face *hole) {
    passage_face copy;
    if (!copy_face(builder, hole, &copy)) return false;
    const bool is_front_solid = is_solid(builder->bsp, hole->leaves[0]);
    copy.is_crossed_from[is_front_solid] = true;
    for (int k = 0; is_front_solid && k < 4; k++) copy.plane[k] = -copy.plane[k];
    return ARRAY_PUSH(builder->allocator, builder->holes, copy);
}

static int compare_planes(const passage_face *a, const passage_face *b) {
    for (int k = 0; k < 4; k++)
        if (a->plane[k] != b->plane[k]) return a->plane[k] < b->plane[k] ? -1 : 1;
    return 0;
}

static int compare_holes(const void *left, const void *right) {
    const passage_face *a = left, *b = right;
    const int order = compare_planes(a, b);
    return order ? order : (a->first_point > b->first_point) - (a->first_point < b->first_point);
}

// The greatest signed distance of a box from `plane`.
static float get_max_distance(const float center[3], const float half_size[3],
                              const float plane[4]) {
    float distance = plane[3];
    for (int k = 0; k < 3; k++) distance += plane[k] * center[k] + fabsf(plane[k]) * half_size[k];
    return distance;
}

static face_link make_link(const passage_face *face, uint32_t face_index, uint32_t side) {
    face_link link = {.face_index = face_index, side, face->leaves[!side], VC_NONE};
    for (int k = 0; k < 3; k++) {
        link.center[k] = aabb_center(&face->bounds, k);
        link.half_size[k] = aabb_half_extent(&face->bounds, k);
    }
    for (int k = 0; k < 4; k++) link.plane[k] = (float)(side ? -face->plane[k] : face->plane[k]);
    return link;
}

// A counting sort of the faces by solid leaf.
static void link_faces(const flood_state *flood) {
    const passage_builder *builder = flood->builder;
    for (uint32_t i = 0; i < builder->faces.count; i++)
        for (uint32_t side = 0; side < 2; side++) {
            const uint32_t leaf = builder->faces.items[i].leaves[side];
            flood->first_link[leaf] += is_solid(builder->bsp, leaf);
        }
    for (uint32_t leaf = 0; leaf < builder->bsp->leaf_count; leaf++)
        flood->first_link[leaf + 1] += flood->first_link[leaf];
    for (uint32_t i = 0; i < builder->faces.count; i++) {
        const passage_face *face = &builder->faces.items[i];
        uint32_t indices[2];
        for (uint32_t side = 0; side < 2; side++) {
            const uint32_t leaf = face->leaves[side];
            indices[side] = is_solid(builder->bsp, leaf) ? --flood->first_link[leaf] : VC_NONE;
        }
        for (uint32_t side = 0; side < 2; side++) {
            if (indices[side] == VC_NONE) continue;
            flood->links[indices[side]] = make_link(face, i, side);
            flood->links[indices[side]].opposite = indices[!side];
        }
    }
}

static void enqueue(uint32_t *epochs, uint32_t epoch, uint32_t *queue, uint32_t *count,
                    uint32_t leaf) {
    if (epochs[leaf] != epoch) queue[(*count)++] = leaf;
    epochs[leaf] = epoch;
}

static void mark_useful(flood_state *flood, uint32_t leaf) {
    enqueue(flood->useful_epoch, flood->epoch, flood->useful_queue, &flood->useful_count, leaf);
    flood->is_crossed[leaf] = true;
}

static void flood_forward(flood_state *flood, const passage_face *holes, uint32_t hole_count,
                          bool keeps_dead_ends) {
    vc_box hole_bounds = aabb_make_empty();
    uint32_t count = 0;
    for (uint32_t i = 0; i < hole_count; i++) {
        const uint32_t leaf = holes[i].leaves[holes[i].is_crossed_from[0]];
        aabb_expand(&hole_bounds, &holes[i].bounds);
        enqueue(flood->reached_epoch, flood->epoch, flood->queue, &count, leaf);
        mark_useful(flood, leaf);
    }
    // The holes' bounds, and their plane facing the solid.
    const face_link source = make_link(&(passage_face){.plane = {holes->plane[0], holes->plane[1],
                                                                 holes->plane[2], holes->plane[3]},
                                                       .bounds = hole_bounds},
                                       0, 1);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t leaf = flood->queue[i];
        if (keeps_dead_ends) mark_useful(flood, leaf);
        for (uint32_t k = flood->first_link[leaf]; k < flood->first_link[leaf + 1]; k++) {
            const face_link *link = &flood->links[k];
            flood->test_count++;
            if (get_max_distance(link->center, link->half_size, source.plane) <= 0 ||
                get_max_distance(source.center, source.half_size, link->plane) <= 0)
                continue;
            if (link->opposite != VC_NONE) {
                flood->links[link->opposite].crossable_epoch = flood->epoch;
                enqueue(flood->reached_epoch, flood->epoch, flood->queue, &count, link->target);
            } else {
                flood->is_crossed_from[link->face_index][link->side] = true;
                mark_useful(flood, leaf);
            }
        }
    }
}

static void flood_backward(flood_state *flood) {
    for (uint32_t i = 0; i < flood->useful_count; i++) {
        const uint32_t leaf = flood->useful_queue[i];
        for (uint32_t k = flood->first_link[leaf]; k < flood->first_link[leaf + 1]; k++) {
            const face_link *link = &flood->links[k];
            if (link->crossable_epoch != flood->epoch) continue;
            flood->is_crossed_from[link->face_index][!link->side] = true;
            mark_useful(flood, link->target);
        }
    }
    flood->useful_count = 0;
}

static void cross_all_faces(const flood_state *flood) {
    const passage_builder *builder = flood->builder;
    for (uint32_t i = 0; i < builder->faces.count; i++)
        for (uint32_t side = 0; side < 2; side++) {
            passage_face *face = &builder->faces.items[i];
            face->is_crossed_from[side] = is_solid(builder->bsp, face->leaves[side]);
            flood->is_crossed[face->leaves[side]] = face->is_crossed_from[side];
        }
}

static bool find_crossed_leaves(passage_builder *builder, bool keeps_dead_ends,
                                memory_arena *scratch, bool *is_crossed) {
    const size_t leaf_count = builder->bsp->leaf_count, face_count = builder->faces.count;
    flood_state flood = {
        .builder = builder,
        .first_link = vci_arena_allocate(scratch, leaf_count + 1, sizeof(uint32_t)),
        .links = vci_arena_allocate(scratch, 2 * face_count, sizeof(face_link)),
        .reached_epoch = vci_arena_allocate(scratch, leaf_count, sizeof(uint32_t)),
        .useful_epoch = vci_arena_allocate(scratch, leaf_count, sizeof(uint32_t)),
        .is_crossed_from = vci_arena_allocate(scratch, face_count, sizeof(bool[2])),
        .queue = vci_arena_allocate(scratch, leaf_count, sizeof(uint32_t)),
        .useful_queue = vci_arena_allocate(scratch, leaf_count, sizeof(uint32_t))};
    flood.is_crossed = is_crossed;
    if (scratch->failed) return false;
    link_faces(&flood);
    passage_face *holes = builder->holes.items;
    qsort(holes, builder->holes.count, sizeof *holes, compare_holes);
    for (uint32_t first = 0, end = 0; first < builder->holes.count; first = end) {
        if (flood.test_count > MAX_TESTS_PER_FACE * face_count) {
            cross_all_faces(&flood);
            return true;
        }
        while (end < builder->holes.count && !compare_planes(&holes[first], &holes[end])) end++;
        flood.epoch++;
        flood_forward(&flood, holes + first, end - first, keeps_dead_ends);
        flood_backward(&flood);
    }
    for (size_t i = 0; i < face_count; i++)
        memcpy(builder->faces.items[i].is_crossed_from, flood.is_crossed_from[i], sizeof(bool[2]));
    return true;
}

// The new cluster's own row is full, since sight never starts there.
static bool add_cluster(vc_bsp *bsp, memory_arena *arena) {
    const size_t old_count = bsp->cluster_count++;
    if (!bsp->pvs) return true;
    const size_t old_size = (old_count + 7) / 8, size = (old_count + 8) / 8;
    uint8_t *pvs = vci_arena_allocate(arena, old_count + 1, size);
    if (!pvs) return false;
    for (size_t row = 0; row < old_count; row++)
        memcpy(pvs + row * size, bsp->pvs + row * old_size, old_size);
    for (size_t bit = 0; bit <= old_count; bit++)
        pvs[old_count * size + bit / 8] |= (uint8_t)(1 << bit % 8);
    bsp->pvs = pvs;
    return true;
}

static bool append_leaves(vc_bsp *bsp, const bool *is_crossed, memory_arena *arena,
                          bsp_surface_info *surfaces) {
    const uint32_t old_count = bsp->leaf_count;
    uint32_t count = old_count;
    for (uint32_t leaf = 0; leaf < old_count; leaf++) count += is_crossed[leaf];
    vc_bsp_leaf *leaves = vci_arena_allocate(arena, count, sizeof *leaves);
    uint32_t *passage_leaves = vci_arena_allocate(arena, old_count, sizeof *passage_leaves);
    if (!leaves || !passage_leaves) return false;
    for (uint32_t leaf = 0; leaf < old_count; leaf++) {
        leaves[leaf] = bsp->leaves[leaf];
        passage_leaves[leaf] = is_crossed[leaf] ? bsp->leaf_count++ : leaf;
        if (!is_crossed[leaf]) continue;
        leaves[leaf].area = 0;
        leaves[passage_leaves[leaf]] = (vc_bsp_leaf){(int32_t)bsp->cluster_count, .area = -1};
    }
    if (!bsp->area_count) bsp->area_count = 1;
    bsp->leaves = leaves;
    surfaces->passage_leaves = passage_leaves;
    return add_cluster(bsp, arena);
}

bool vci_passages_add_leaves(passage_builder *builder, vc_bsp *bsp, memory_arena *arena,
                             bsp_surface_info *surfaces) {
    if (!builder->holes.count) return true;
    memory_arena scratch = {.allocator = *builder->allocator};
    bool *is_crossed = vci_arena_allocate(&scratch, bsp->leaf_count, sizeof *is_crossed);
    const bool succeeded =
        find_crossed_leaves(builder, surfaces->has_surfaces_outside, &scratch, is_crossed) &&
        append_leaves(bsp, is_crossed, arena, surfaces);
    vci_arena_free(&scratch);
    return succeeded;
}

bool vci_passages_visit_portals(const passage_builder *builder, const uint32_t *passage_leaves,
                                passage_visitor *visit, void *user) {
    for (uint32_t i = 0; i < builder->holes.count + builder->faces.count; i++) {
        const passage_face *face = i < builder->holes.count
                                       ? &builder->holes.items[i]
                                       : &builder->faces.items[i - builder->holes.count];
        if (!face->is_crossed_from[0] && !face->is_crossed_from[1]) continue;
        const bsp_face portal = {face->node,
                                 {passage_leaves[face->leaves[0]], passage_leaves[face->leaves[1]]},
                                 builder->points.items + face->first_point,
                                 face->point_count};
        if (!visit(user, &portal, face->is_crossed_from)) return false;
    }
    return true;
}

void vci_passages_free(passage_builder *builder) {
    ARRAY_FREE(builder->allocator, builder->faces);
    ARRAY_FREE(builder->allocator, builder->holes);
    ARRAY_FREE(builder->allocator, builder->points);
}
