// Ear clipping (Meisters, "Polygons have ears"), shortest diagonal first, with a k-d tree of the
// corners for the containment test.
//
// The signed triangles of any clipping order sum to the polygon's winding number. So if none is
// clockwise, they cover exactly the polygon; otherwise the result is reported as ambiguous.
#include "level/formats/mesh/triangulate.h"

#include "common/rooms/convex_volume.h"

#include <float.h>
#include <stdlib.h>

// These bound the time for a face on which the k-d tree prunes badly. A long thin query takes steps
// in proportion to the square root of the corner count.
constexpr double MAX_STEP_FACTOR = 4;
constexpr double MIN_STEPS_PER_CORNER = 256;
constexpr double MAX_STEPS_PER_CORNER = 2048;

typedef struct projected_point {
    double x, y;
} projected_point;

typedef struct polygon_corner {
    projected_point position;
    uint32_t previous, next;
    uint32_t version; // Of its valid ear_candidate.
    uint32_t tree_index;
    bool is_clipped;
} polygon_corner;

// The subtree of a range of nodes has its root at the range's midpoint.
typedef struct corner_tree_node {
    projected_point position, min, max;
    uint32_t corner, remaining_count;
} corner_tree_node;

// In the order in which corners are clipped. A collinear corner comes last, so that it stays a
// vertex of the triangles and forms no T-junction.
typedef enum corner_type { CORNER_SPIKE, CORNER_CONVEX, CORNER_COLLINEAR } corner_type;

typedef struct ear_candidate {
    corner_type type;
    double squared_diagonal;
    uint32_t corner, version;
} ear_candidate;

typedef struct ear_clipper {
    triangulator *state;
    polygon_corner *corners;
    const uint32_t *indices;
    uint32_t corner_count, remaining_count, first_corner;
    double tolerance; // A distance: the rounding of the face's coordinates to floats.
    uint64_t step_count;
} ear_clipper;

// A candidate triangle, whose third edge is the diagonal.
typedef struct ear {
    uint32_t corners[3];
    projected_point points[3], min, max;
    double thresholds[3]; // The tolerance times each edge's length.
} ear;

// Twice the signed area.
static double compute_orientation(projected_point a, projected_point b, projected_point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static double compute_squared_distance(projected_point a, projected_point b) {
    return (b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y);
}

// 1 if the triangle is counter-clockwise, -1 if clockwise, 0 if it is thinner than `tolerance`.
static int classify_triangle(projected_point a, projected_point b, projected_point c,
                             double tolerance) {
    double orientation = compute_orientation(a, b, c);
    double squared_length =
        max_double(compute_squared_distance(a, b),
                   max_double(compute_squared_distance(b, c), compute_squared_distance(c, a)));
    if (orientation * orientation <= tolerance * tolerance * squared_length) return 0;
    return orientation > 0 ? 1 : -1;
}

// Projects the face along its Newell normal, about which it is counter-clockwise.
static void project_corners(ear_clipper *clipper, const float *positions) {
    const uint32_t *indices = clipper->indices;
    uint32_t count = clipper->corner_count;
    dvec3 origin = dvec3_load_floats(positions + 3 * (size_t)indices[0]);
    dvec3 normal = {}, previous = {}, magnitude = dvec3_abs(origin);
    for (uint32_t i = 1; i < count; i++) {
        dvec3 point = dvec3_load_floats(positions + 3 * (size_t)indices[i]);
        magnitude =
            (dvec3){max_double(magnitude.x, fabs(point.x)), max_double(magnitude.y, fabs(point.y)),
                    max_double(magnitude.z, fabs(point.z))};
        point = dvec3_sub(point, origin);
        normal = dvec3_add(normal, dvec3_cross(previous, point));
        previous = point;
    }
    normal = dvec3_normalize(normal);
    // A face with no area has no normal. Its lobes may still cancel, as those of a bow tie do.
    clipper->state->is_ambiguous = dvec3_dot(normal, normal) == 0;
    dvec3 x_axis = dvec3_perpendicular(normal), y_axis = dvec3_cross(normal, x_axis);
    clipper->tolerance = FLT_EPSILON * max_double(dvec3_dot(magnitude, dvec3_abs(x_axis)),
                                                  dvec3_dot(magnitude, dvec3_abs(y_axis)));
    for (uint32_t i = 0; i < count; i++) {
        dvec3 point = dvec3_sub(dvec3_load_floats(positions + 3 * (size_t)indices[i]), origin);
        clipper->corners[i] = (polygon_corner){{dvec3_dot(point, x_axis), dvec3_dot(point, y_axis)},
                                               (i + count - 1) % count,
                                               (i + 1) % count};
    }
}

static int compare_x(const void *a, const void *b) {
    const corner_tree_node *first = a, *second = b;
    double difference = first->position.x - second->position.x;
    return (difference > 0) - (difference < 0);
}

static int compare_y(const void *a, const void *b) {
    const corner_tree_node *first = a, *second = b;
    double difference = first->position.y - second->position.y;
    return (difference > 0) - (difference < 0);
}

// The axes alternate, so that long thin queries in either direction are pruned.
static void build_tree(ear_clipper *clipper, uint32_t begin, uint32_t end, bool splits_x) {
    if (begin == end) return;
    corner_tree_node *nodes = clipper->state->tree.items, *root = &nodes[(begin + end) / 2];
    qsort(nodes + begin, end - begin, sizeof *nodes, splits_x ? compare_x : compare_y);
    root->min = root->max = root->position;
    for (uint32_t i = begin; i < end; i++) {
        projected_point p = nodes[i].position;
        root->min = (projected_point){min_double(root->min.x, p.x), min_double(root->min.y, p.y)};
        root->max = (projected_point){max_double(root->max.x, p.x), max_double(root->max.y, p.y)};
    }
    root->remaining_count = end - begin;
    clipper->corners[root->corner].tree_index = (begin + end) / 2;
    build_tree(clipper, begin, (begin + end) / 2, !splits_x);
    build_tree(clipper, (begin + end) / 2 + 1, end, !splits_x);
}

static void remove_from_tree(ear_clipper *clipper, uint32_t tree_index) {
    for (uint32_t begin = 0, end = clipper->corner_count;;) {
        uint32_t root = (begin + end) / 2;
        clipper->state->tree.items[root].remaining_count--;
        if (root == tree_index) return;
        if (tree_index < root) end = root;
        else begin = root + 1;
    }
}

// 1 if the point is on the inner side of the edge, -1 if on the outer, 0 if on its line.
static int classify_point(const ear *triangle, int edge, projected_point point) {
    double orientation =
        compute_orientation(triangle->points[edge], triangle->points[(edge + 1) % 3], point);
    return (orientation > triangle->thresholds[edge]) - (orientation < -triangle->thresholds[edge]);
}

// A corner on the ear's boundary, such as the other side of a keyhole's slit, obstructs it only if
// it is within the diagonal or one of its edges enters the ear.
static bool corner_obstructs_ear(const ear_clipper *clipper, uint32_t index, const ear *triangle) {
    const polygon_corner *corner = &clipper->corners[index];
    if (corner->is_clipped) return false;
    int sides[3];
    for (int edge = 0; edge < 3; edge++) {
        sides[edge] = classify_point(triangle, edge, corner->position);
        if (sides[edge] < 0 || index == triangle->corners[edge]) return false;
    }
    if (sides[0] && sides[1]) return true;
    for (int i = 0; i < 2; i++) {
        projected_point neighbor = clipper->corners[i ? corner->next : corner->previous].position;
        bool enters = true;
        for (int edge = 0; edge < 3; edge++)
            enters &= sides[edge] || classify_point(triangle, edge, neighbor) > 0;
        if (enters) return true;
    }
    return false;
}

static bool is_ear_obstructed(ear_clipper *clipper, const ear *triangle, uint32_t begin,
                              uint32_t end) {
    if (begin == end) return false;
    uint32_t root = (begin + end) / 2;
    const corner_tree_node *node = &clipper->state->tree.items[root];
    clipper->step_count++;
    if (!node->remaining_count || node->min.x > triangle->max.x || node->max.x < triangle->min.x ||
        node->min.y > triangle->max.y || node->max.y < triangle->min.y)
        return false;
    for (int edge = 0; edge < 3; edge++) {
        projected_point a = triangle->points[edge], b = triangle->points[(edge + 1) % 3];
        projected_point innermost = {b.y < a.y ? node->max.x : node->min.x,
                                     b.x > a.x ? node->max.y : node->min.y};
        if (classify_point(triangle, edge, innermost) < 0) return false;
    }
    return corner_obstructs_ear(clipper, node->corner, triangle) ||
           is_ear_obstructed(clipper, triangle, begin, root) ||
           is_ear_obstructed(clipper, triangle, root + 1, end);
}

static bool is_ear(ear_clipper *clipper, uint32_t index) {
    ear triangle = {{clipper->corners[index].previous, index, clipper->corners[index].next},
                    .min = {INFINITY, INFINITY},
                    .max = {-INFINITY, -INFINITY}};
    double tolerance = clipper->tolerance;
    for (int i = 0; i < 3; i++) {
        projected_point p = triangle.points[i] = clipper->corners[triangle.corners[i]].position;
        projected_point next = clipper->corners[triangle.corners[(i + 1) % 3]].position;
        triangle.thresholds[i] = tolerance * sqrt(compute_squared_distance(p, next));
        triangle.min = (projected_point){min_double(triangle.min.x, p.x - tolerance),
                                         min_double(triangle.min.y, p.y - tolerance)};
        triangle.max = (projected_point){max_double(triangle.max.x, p.x + tolerance),
                                         max_double(triangle.max.y, p.y + tolerance)};
    }
    return !is_ear_obstructed(clipper, &triangle, 0, clipper->corner_count);
}

static bool has_priority(const ear_candidate *a, const ear_candidate *b) {
    return a->type != b->type ? a->type < b->type : a->squared_diagonal < b->squared_diagonal;
}

// Invalidates the corner's earlier candidate. False when memory runs out.
static bool push_candidate(ear_clipper *clipper, uint32_t index) {
    polygon_corner *corner = &clipper->corners[index];
    projected_point a = clipper->corners[corner->previous].position, b = corner->position;
    projected_point c = clipper->corners[corner->next].position;
    int orientation = classify_triangle(a, b, c, clipper->tolerance);
    bool is_straight = (b.x - a.x) * (c.x - b.x) + (b.y - a.y) * (c.y - b.y) > 0;
    corner_type flat_type = is_straight ? CORNER_COLLINEAR : CORNER_SPIKE;
    ear_candidate candidate = {orientation ? CORNER_CONVEX : flat_type,
                               compute_squared_distance(a, c), index, ++corner->version};
    if (orientation < 0) return true;
    triangulator *state = clipper->state;
    if (!ARRAY_PUSH(state->allocator, state->heap, candidate)) return false;
    ear_candidate *heap = state->heap.items;
    uint32_t slot = state->heap.count - 1;
    for (; slot && has_priority(&candidate, &heap[(slot - 1) / 2]); slot = (slot - 1) / 2)
        heap[slot] = heap[(slot - 1) / 2];
    heap[slot] = candidate;
    return true;
}

static ear_candidate pop_candidate(triangulator *state) {
    ear_candidate *heap = state->heap.items, first = heap[0], last = heap[--state->heap.count];
    uint32_t slot = 0;
    for (uint32_t child; (child = 2 * slot + 1) < state->heap.count; slot = child) {
        child += child + 1 < state->heap.count && has_priority(&heap[child + 1], &heap[child]);
        if (!has_priority(&heap[child], &last)) break;
        heap[slot] = heap[child];
    }
    heap[slot] = last;
    return first;
}

static void clip_corner(ear_clipper *clipper, uint32_t index) {
    polygon_corner *corner = &clipper->corners[index];
    uint32_array *triangles = &clipper->state->triangles;
    triangles->items[triangles->count++] = clipper->indices[corner->previous];
    triangles->items[triangles->count++] = clipper->indices[index];
    triangles->items[triangles->count++] = clipper->indices[corner->next];
    clipper->corners[corner->previous].next = corner->next;
    clipper->corners[corner->next].previous = corner->previous;
    corner->is_clipped = true;
    corner->version++;
    if (clipper->first_corner == index) clipper->first_corner = corner->next;
    clipper->remaining_count--;
}

// Clipping changes only its neighbors' status, except where the boundary touches itself. So the
// remaining corners are all queued again when the heap runs empty. False when memory runs out.
static bool clip_ears(ear_clipper *clipper) {
    triangulator *state = clipper->state;
    double steps_per_corner = MIN_STEPS_PER_CORNER + MAX_STEP_FACTOR * sqrt(clipper->corner_count);
    uint64_t max_step_count =
        clipper->corner_count * (uint64_t)min_double(steps_per_corner, MAX_STEPS_PER_CORNER);
    for (uint32_t previous_count = 0;
         clipper->remaining_count > 3 && clipper->remaining_count != previous_count;) {
        previous_count = clipper->remaining_count;
        state->heap.count = 0;
        for (uint32_t i = 0, index = clipper->first_corner; i < previous_count; i++) {
            if (!push_candidate(clipper, index)) return false;
            index = clipper->corners[index].next;
        }
        clipper->step_count += previous_count;
        while (state->heap.count && clipper->remaining_count > 3 &&
               clipper->step_count < max_step_count) {
            ear_candidate candidate = pop_candidate(state);
            const polygon_corner *corner = &clipper->corners[candidate.corner];
            if (candidate.version != corner->version ||
                (candidate.type == CORNER_CONVEX && !is_ear(clipper, candidate.corner)))
                continue;
            clip_corner(clipper, candidate.corner);
            remove_from_tree(clipper, corner->tree_index);
            if (!push_candidate(clipper, corner->previous) ||
                !push_candidate(clipper, corner->next))
                return false;
        }
    }
    return true;
}

// Returns the minimum orientation among the triangles of a fan over the remaining corners.
static int classify_fan(const ear_clipper *clipper) {
    const polygon_corner *corners = clipper->corners, *apex = &corners[clipper->first_corner];
    int min_orientation = 1;
    for (uint32_t i = apex->next; i != apex->previous; i = corners[i].next) {
        int orientation = classify_triangle(apex->position, corners[i].position,
                                            corners[corners[i].next].position, clipper->tolerance);
        if (orientation < min_orientation) min_orientation = orientation;
    }
    return min_orientation;
}

bool vci_triangulate_polygon(triangulator *state, const float *positions, const uint32_t *indices,
                             uint32_t corner_count) {
    state->triangles.count = 0;
    state->is_ambiguous = false;
    if (!ARRAY_RESERVE(state->allocator, state->triangles, 3 * ((size_t)corner_count - 2)) ||
        !ARRAY_RESERVE(state->allocator, state->corners, corner_count))
        return false;
    if (corner_count == 3) {
        memcpy(state->triangles.items, indices, 3 * sizeof *indices);
        state->triangles.count = 3;
        return true;
    }
    ear_clipper clipper = {state, state->corners.items, indices, corner_count, corner_count};
    project_corners(&clipper, positions);
    // A fan from the first corner is what renderers draw for a convex face, planar or not.
    if (!state->is_ambiguous && classify_fan(&clipper) <= 0) {
        if (!ARRAY_RESERVE(state->allocator, state->tree, corner_count)) return false;
        for (uint32_t i = 0; i < corner_count; i++)
            state->tree.items[i] = (corner_tree_node){clipper.corners[i].position, .corner = i};
        build_tree(&clipper, 0, corner_count, true);
        if (!clip_ears(&clipper)) return false;
        state->is_ambiguous = classify_fan(&clipper) < 0;
    }
    while (clipper.remaining_count > 2)
        clip_corner(&clipper, clipper.corners[clipper.first_corner].next);
    return true;
}

void vci_release_triangulator(triangulator *state) {
    ARRAY_FREE(state->allocator, state->triangles);
    ARRAY_FREE(state->allocator, state->corners);
    ARRAY_FREE(state->allocator, state->tree);
    ARRAY_FREE(state->allocator, state->heap);
}
