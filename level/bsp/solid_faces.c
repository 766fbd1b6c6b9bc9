// Merges coplanar faces greedily: two are joined if they share an edge and their union is convex.
#include "level/bsp/solid_faces.h"

#include <stdlib.h>

// A face tries to merge with at most this many earlier faces of its plane. Faces come in the tree's
// order, so neighbors are close in the list, and the limit prevents quadratic time on a large
// floor.
constexpr uint32_t MAX_MERGE_CANDIDATES = 256;

static dvec3 get_corner(const solid_face_merger *merger, const solid_face *face, uint32_t i) {
    return merger->points.items[face->first_point + i % face->point_count];
}

// Returns the distance of the corner `b` from the line through `a` and `c`; negative if it is
// concave.
static double get_convexity(const double plane[4], dvec3 a, dvec3 b, dvec3 c) {
    return dvec3_dot(dvec3_cross(dvec3_sub(b, a), dvec3_normalize(dvec3_sub(c, a))),
                     dvec3_load(plane));
}

// Drops the collinear points of `face`, and computes its bounding sphere.
static void simplify_face(solid_face_merger *merger, solid_face *face) {
    dvec3 *points = merger->points.items + face->first_point;
    uint32_t kept_count = 0, count = face->point_count;
    for (uint32_t i = 0; i < count; i++) {
        dvec3 previous = points[kept_count ? kept_count - 1 : count - 1],
              next = points[(i + 1) % count];
        if (get_convexity(face->plane, previous, points[i], next) > merger->tolerance)
            points[kept_count++] = points[i];
    }
    face->point_count = kept_count;
    face->center = dvec3_scale(dvec3_add(points[0], points[kept_count / 2]), 0.5);
    double max_distance_squared = 0;
    for (uint32_t i = 0; i < kept_count; i++) {
        dvec3 offset = dvec3_sub(points[i], face->center);
        max_distance_squared = dvec3_dot(offset, offset) > max_distance_squared
                                   ? dvec3_dot(offset, offset)
                                   : max_distance_squared;
    }
    face->radius = sqrt(max_distance_squared) + merger->tolerance;
}

bool vci_solid_faces_add(solid_face_merger *merger, const vc_bsp *bsp, const bsp_face *face) {
    bool is_reversed = bsp->leaves[face->leaves[0]].cluster < 0;
    uint32_t count = face->point_count;
    solid_face added = {.first_point = merger->points.count, .point_count = count};
    for (int k = 0; k < 4; k++)
        added.plane[k] = bsp->nodes[face->node].plane[k] * (1 - 2 * is_reversed);
    for (uint32_t i = 0; i < count; i++)
        if (!ARRAY_PUSH(merger->allocator, merger->points,
                        face->points[is_reversed ? count - 1 - i : i]))
            return false;
    simplify_face(merger, &added);
    return added.point_count < 3 || ARRAY_PUSH(merger->allocator, merger->faces, added);
}

static int compare_planes(const solid_face *a, const solid_face *b) {
    for (int k = 0; k < 4; k++)
        if (a->plane[k] != b->plane[k]) return a->plane[k] < b->plane[k] ? -1 : 1;
    return 0;
}

static int compare_faces(const void *left, const void *right) {
    const solid_face *a = left, *b = right;
    int order = compare_planes(a, b);
    return order ? order : (a->first_point > b->first_point) - (a->first_point < b->first_point);
}

static bool is_same_point(const solid_face_merger *merger, dvec3 a, dvec3 b) {
    return dvec3_dot(dvec3_sub(a, b), dvec3_sub(a, b)) <= merger->tolerance * merger->tolerance;
}

// Returns true if `a` and `b` share an edge and their union is convex. The edge then runs from
// a[*a_index] to a[*a_index + 1], and from b[*b_index + 1] to b[*b_index].
static bool find_shared_edge(const solid_face_merger *merger, const solid_face *a,
                             const solid_face *b, uint32_t *a_index, uint32_t *b_index) {
    dvec3 offset = dvec3_sub(a->center, b->center);
    if (dvec3_dot(offset, offset) > (a->radius + b->radius) * (a->radius + b->radius)) return false;
    const dvec3 *a_points = merger->points.items + a->first_point;
    const dvec3 *b_points = merger->points.items + b->first_point;
    for (*a_index = 0; *a_index < a->point_count; ++*a_index)
        for (uint32_t k = 0; k < b->point_count; k++) {
            if (!is_same_point(merger, a_points[*a_index], b_points[k])) continue;
            *b_index = k + b->point_count - 1;
            dvec3 end = get_corner(merger, a, *a_index + 1);
            if (is_same_point(merger, end, get_corner(merger, b, *b_index)))
                return get_convexity(a->plane, get_corner(merger, a, *a_index + a->point_count - 1),
                                     a_points[*a_index],
                                     get_corner(merger, b, *b_index + 2)) >= -merger->tolerance &&
                       get_convexity(a->plane, get_corner(merger, b, *b_index + b->point_count - 1),
                                     end,
                                     get_corner(merger, a, *a_index + 2)) >= -merger->tolerance;
        }
    return false;
}

// Merges coplanar faces from index `first` on into the face at index `last`, and empties them.
static bool merge_neighbors(solid_face_merger *merger, uint32_t first, uint32_t last) {
    solid_face *a = &merger->faces.items[last];
    for (uint32_t other = last; other-- > first;) {
        solid_face *b = &merger->faces.items[other];
        uint32_t a_index, b_index;
        if (!b->point_count || !find_shared_edge(merger, a, b, &a_index, &b_index)) continue;
        uint32_t start = merger->points.count, count = a->point_count + b->point_count - 2;
        if (!ARRAY_RESERVE(merger->allocator, merger->points, (size_t)start + count)) return false;
        dvec3 *out = merger->points.items + start;
        for (uint32_t k = 1; k <= a->point_count; k++) *out++ = get_corner(merger, a, a_index + k);
        for (uint32_t k = 2; k < b->point_count; k++) *out++ = get_corner(merger, b, b_index + k);
        merger->points.count += count;
        a->first_point = start;
        a->point_count = count;
        b->point_count = 0;
        simplify_face(merger, a);
        other = last;
    }
    return true;
}

bool vci_solid_faces_merge(solid_face_merger *merger, memory_arena *arena,
                           vc_occluders *occluders) {
    solid_face *faces = merger->faces.items;
    uint32_t count = merger->faces.count, point_count = 0;
    if (count) qsort(faces, count, sizeof *faces, compare_faces);
    for (uint32_t first = 0, i = 0; i < count; i++) {
        if (compare_planes(&faces[first], &faces[i])) first = i;
        if (i - first > MAX_MERGE_CANDIDATES) first++;
        if (!merge_neighbors(merger, first, i)) return false;
    }
    for (uint32_t i = 0; i < count; i++) point_count += faces[i].point_count;

    vc_occluder *list = vci_arena_allocate(arena, count, sizeof *list);
    float *points = vci_arena_allocate(arena, point_count, 3 * sizeof *points);
    if (!list || !points) return false;
    *occluders = (vc_occluders){.occluders = list, .points = points};
    for (const solid_face *face = faces; count--; face++) {
        if (face->point_count < 3) continue;
        list[occluders->occluder_count++] =
            (vc_occluder){occluders->point_count, face->point_count};
        for (uint32_t i = 0; i < face->point_count; i++)
            dvec3_store_floats(points + 3 * (size_t)occluders->point_count++,
                               get_corner(merger, face, i));
    }
    return true;
}

void vci_solid_faces_free(solid_face_merger *merger) {
    ARRAY_FREE(merger->allocator, merger->faces);
    ARRAY_FREE(merger->allocator, merger->points);
}
