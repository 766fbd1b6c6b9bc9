#include "plugins/occlusion/solid.h"

#include "common/base/bitset.h"
#include "common/bsp/traversal.h"
#include "common/geometry/aabb.h"
#include "common/geometry/near_face.h"
#include "common/geometry/polygon.h"
#include "plugins/occlusion/mesh_cache.h"
#include "plugins/occlusion/tuning.h"

#include <stdlib.h>
#include <string.h>

// The capacity for a polygon that planes have cut, and how deep a search goes before it answers
// "open".
enum { MAX_CLIPPED_POINTS = 2 * MAX_POLYGON_POINTS, MAX_SPLITS = 128 };

// In tolerances of the tree: how far behind a face the solid is looked for, and how far into the
// solid a map's compiler may have left a surface that is meant to lie on it.
constexpr float PROBE_DEPTH = 3;
constexpr float SURFACE_DEPTH = 8;

// An edge moves out by at most this many times its polygon's width: larger ones fill more pixels.
constexpr float MAX_GROWTH = 2;

// Planes are told apart in steps of this share of a normal, or of the tree's size. A face is looked
// for in so many of the largest in its plane.
constexpr double PLANE_STEP = 0x1p-12;
enum { MAX_CONTAINERS = 256 };

// The most entries in a mesh's table by cluster.
enum { MAX_TABLE_ENTRIES = 1 << 24 };

typedef struct point_list {
    dvec3 points[MAX_CLIPPED_POINTS + 1];
    uint32_t count;
} point_list;

// Gives the part on one side, in `buffer`. With too many points for that, it gives the whole.
static const point_list *clip_points(const point_list *from, const double plane[4], double sign,
                                     point_list *buffer) {
    if (from->count >= MAX_CLIPPED_POINTS) return from;
    double side[4] = {sign * plane[0], sign * plane[1], sign * plane[2], sign * plane[3]};
    buffer->count = vci_clip_polygon(from->points, from->count, side, 0, buffer->points);
    return buffer;
}

// Likewise, in whichever of the two buffers `from` is not.
static const point_list *clip_again(const point_list *from, const double plane[4], double sign,
                                    point_list buffers[2]) {
    return clip_points(from, plane, sign, &buffers[from == buffers]);
}

// A search of the open leaves that a shape touches.
typedef struct leaf_search {
    const vc_bsp *bsp;
    int32_t start; // the root, or a child that holds all of the shape
    double edge[4];
    double nearest; // falls to the least distance in front of `edge` of any part in one of them
    uint8_t *visible_row; // if not nullptr, it gains their rows of the PVS instead
    bool has_holes;       // see-through solid counts as opaque: see solid_holes.h
} leaf_search;

static bool is_solid_leaf(const leaf_search *search, int32_t child) {
    const vc_bsp_leaf *leaf = &search->bsp->leaves[~child];
    return search->has_holes ? leaf->cluster < 0 : is_opaque_leaf(leaf);
}

static size_t get_row_size(const vc_bsp *bsp) { return ((size_t)bsp->cluster_count + 7) / 8; }

// Goes down to a leaf, or to the first node whose plane the shape crosses or lies in.
static inline int32_t descend_tree(const vc_bsp *bsp, int32_t child_index, const point_list *shape,
                                   bool *crosses) {
    double tolerance = bsp->tolerance;
    while (child_index >= 0) {
        const vc_bsp_node *node = &bsp->nodes[child_index];
        distance_range span = compute_distance_range(shape->points, shape->count, node->plane);
        // Branches, not an index: searches that follow each other mostly go the same way.
        bool front = span.high > tolerance;
        *crosses = span.low < -tolerance;
        if (*crosses) {
            if (front) break;
            child_index = node->children[1];
        } else {
            if (!front) break;
            child_index = node->children[0];
        }
    }
    return child_index;
}

static void search_leaves(leaf_search *search, int32_t child_index, const point_list *shape,
                          uint32_t splits) {
    const vc_bsp *bsp = search->bsp;
    double nearest = compute_distance_range(shape->points, shape->count, search->edge).low;
    if (nearest >= search->nearest) return;
    bool crosses = false;
    child_index = descend_tree(bsp, child_index, shape, &crosses);
    if (child_index >= 0 && splits < MAX_SPLITS) {
        const vc_bsp_node *node = &bsp->nodes[child_index];
        // What is found on the side that is nearer to the edge often spares the other.
        bool back_first = dvec3_dot(dvec3_load(node->plane), dvec3_load(search->edge)) > 0;
        for (int turn = 0; turn < 2 && nearest < search->nearest; turn++) {
            int side = turn ^ back_first;
            int32_t child = node->children[side];
            if (child < 0 && is_solid_leaf(search, child)) continue;
            point_list part;
            bool is_cut = crosses && (child >= 0 || !search->visible_row); // a row needs no shape
            search_leaves(search, child,
                          is_cut ? clip_points(shape, node->plane, 1 - 2 * side, &part) : shape,
                          splits + 1);
        }
        return;
    }
    if (child_index < 0 && is_solid_leaf(search, child_index)) return;
    if (!search->visible_row) search->nearest = nearest;
    else if (child_index >= 0) memset(search->visible_row, UINT8_MAX, get_row_size(bsp));
    else if (bsp->leaves[~child_index].cluster >= 0)
        byte_bitset_union(search->visible_row,
                          bsp->pvs + (size_t)bsp->leaves[~child_index].cluster * get_row_size(bsp),
                          get_row_size(bsp));
}

// Copies points of the polygon's plane: with `side` -1 to just behind it, with 1 to just in front.
static void offset_points(const vc_bsp *bsp, const dvec3 *points, uint32_t count,
                          const occluder_polygon *face, double side, point_list *out) {
    dvec3 step = dvec3_scale(dvec3_load(face->plane), side * PROBE_DEPTH * bsp->tolerance);
    out->count = count;
    for (uint32_t i = 0; i < count; i++) out->points[i] = dvec3_add(points[i], step);
}

static void search_offset_polygon(leaf_search *search, const dvec3 *points, uint32_t count,
                                  const occluder_polygon *face, double side) {
    point_list shape;
    offset_points(search->bsp, points, count, face, side, &shape);
    search_leaves(search, search->start, &shape, 0);
}

// The lowest child that holds all that is just behind a part of the polygon's plane.
static int32_t find_node_behind(const vc_bsp *bsp, const point_list *part,
                                const occluder_polygon *face) {
    point_list shape;
    offset_points(bsp, part->points, part->count, face, -1, &shape);
    return descend_tree(bsp, 0, &shape, &(bool){false});
}

bool vci_is_on_solid(const level_solid *solid, const dvec3 *points, uint32_t count) {
    if (!solid->bsp) return false;
    occluder_polygon face = {};
    dvec3_store(face.plane, dvec3_normalize(vci_compute_polygon_normal(points, count)));
    if (dvec3_length(dvec3_load(face.plane)) == 0) return false;
    leaf_search search = {solid->bsp, .nearest = 1, .has_holes = solid->holes.packets.count > 0};
    search_offset_polygon(&search, points, count, &face, -1);
    return search.nearest > 0;
}

// In each eight rows, bit j of a byte of row i changes places with bit i of that byte of row j.
static void transpose_bytes(uint64_t *rows, size_t words) {
    for (size_t step = 1; step < 8; step *= 2) {
        uint64_t mask = UINT64_MAX / ((1U << step) + 1); // 0x55..., 0x33..., 0x0F...
        for (size_t row = 0; row < VC_LANES; row++)
            for (size_t i = row * words; !(row & step) && i < (row + 1) * words; i++) {
                uint64_t differ = (rows[i] >> step ^ rows[i + step * words]) & mask;
                rows[i] ^= differ << step;
                rows[i + step * words] ^= differ;
            }
    }
}

// `rows` has capacity for a row of the PVS, of so many words, for each lane.
static void list_packet_lanes(const vc_bsp *bsp, polygon_mesh *mesh, uint32_t index, uint64_t *rows,
                              size_t words) {
    size_t first = (size_t)index * VC_LANES, size = words * sizeof *rows;
    uint8_t *bytes = memset(rows, 0, VC_LANES * size);
    for (size_t lane = 0; lane < VC_LANES && first + lane < mesh->polygons.count; lane++) {
        const occluder_polygon *face = &mesh->polygons.items[first + lane];
        leaf_search search = {bsp, .nearest = 1, .visible_row = bytes + lane * size};
        search_offset_polygon(&search, get_polygon_points(mesh, face), face->point_count, face, 1);
    }
    transpose_bytes(rows, words);
    uint16_t *lanes = mesh->lanes_by_cluster + index;
    for (size_t i = 0; i < bsp->cluster_count; i++) {
        const uint8_t *low = bytes + i % 8 * size + i / 8;
        lanes[i * mesh->packet_count] = (uint16_t)(*low | low[8 * size] << 8);
    }
}

// Fills in a packed mesh's `lanes_by_cluster` from the PVS, if there is one.
static bool list_lanes_by_cluster(const level_solid *solid, polygon_mesh *mesh,
                                  const vc_allocator *allocator) {
    const vc_bsp *bsp = solid->bsp;
    if (!bsp || !bsp->pvs || (uint64_t)bsp->cluster_count * mesh->packet_count > MAX_TABLE_ENTRIES)
        return true;
    size_t words = bitset_word_count(bsp->cluster_count);
    uint64_t *rows = vci_allocate(allocator, VC_LANES * words, sizeof *rows);
    mesh->lanes_by_cluster = vci_allocate(allocator, bsp->cluster_count,
                                          mesh->packet_count * sizeof *mesh->lanes_by_cluster);
    bool is_ok = rows && mesh->lanes_by_cluster;
    for (uint32_t i = 0; is_ok && i < mesh->packet_count; i++)
        list_packet_lanes(bsp, mesh, i, rows, words);
    vci_free(allocator, rows);
    return is_ok;
}

// The planes that stand on a polygon's edges, facing out.
static void compute_edge_planes(const polygon_mesh *mesh, const occluder_polygon *face,
                                double edges[][4]) {
    const dvec3 *points = get_polygon_points(mesh, face);
    for (uint32_t i = 0; i < face->point_count; i++) {
        dvec3 along = dvec3_sub(points[(i + 1) % face->point_count], points[i]);
        plane_from_normal_point(
            edges[i], dvec3_normalize(dvec3_cross(along, dvec3_load(face->plane))), points[i]);
    }
}

// The part of a polygon's plane that is within `limit` of each edge, and in the tree's bounds.
static const point_list *compute_growth_limit(const level_solid *solid,
                                              const occluder_polygon *face, double edges[][4],
                                              double limit, point_list buffers[2]) {
    const vc_box *box = &solid->bsp->bounds;
    double size =
        2 * dvec3_length(dvec3_sub(dvec3_load_floats(box->max), dvec3_load_floats(box->min)));
    dvec3 normal = dvec3_load(face->plane), point = *get_polygon_points(&solid->faces, face);
    dvec3 u = dvec3_scale(dvec3_perpendicular(normal), size), v = dvec3_cross(normal, u);
    const dvec3 all[] = {dvec3_add(point, u), dvec3_add(point, v), dvec3_sub(point, u),
                         dvec3_sub(point, v)};
    memcpy(buffers->points, all, sizeof all);
    buffers->count = countof(all);
    const point_list *shape = buffers;
    for (uint32_t i = 0; i < face->point_count; i++) {
        const double *edge = edges[i], end[4] = {edge[0], edge[1], edge[2], edge[3] - limit};
        shape = clip_again(shape, end, -1, buffers);
    }
    for (int k = 0; k < 3; k++) {
        double axis[4] = {};
        axis[k] = 1;
        distance_range span = compute_distance_range(shape->points, shape->count, axis);
        axis[3] = -box->min[k];
        if (span.low < box->min[k]) shape = clip_again(shape, axis, 1, buffers);
        axis[3] = -box->max[k];
        if (span.high > box->max[k]) shape = clip_again(shape, axis, -1, buffers);
    }
    return shape;
}

// Pushes each edge in turn outward until it meets open space, or has gone `limit`.
static const point_list *grow_face(const level_solid *solid, const occluder_polygon *face,
                                   double limit, point_list results[2]) {
    double edges[MAX_POLYGON_POINTS][4];
    compute_edge_planes(&solid->faces, face, edges);
    const point_list *expanded_faces = compute_growth_limit(solid, face, edges, limit, results);
    int32_t start = find_node_behind(solid->bsp, expanded_faces, face);
    for (uint32_t pushed = 0; pushed < face->point_count; pushed++) {
        double *edge = edges[pushed];
        point_list buffers[2];
        const point_list *beyond = clip_points(expanded_faces, edge, 1, buffers);
        for (uint32_t i = pushed + 1; i < face->point_count; i++)
            beyond = clip_again(beyond, edges[i], -1, buffers);
        leaf_search search = {solid->bsp, start, .nearest = limit,
                              .has_holes = solid->holes.packets.count > 0};
        memcpy(search.edge, edge, sizeof search.edge);
        search_offset_polygon(&search, beyond->points, beyond->count, face, -1);
        edge[3] -= fmax(0, search.nearest);
        if (search.nearest < limit) expanded_faces = clip_again(expanded_faces, edge, -1, results);
        // A cut gives the whole if rounding has bent it. That must not stand in open space.
        if (compute_distance_range(expanded_faces->points, expanded_faces->count, edge).high >
            solid->bsp->tolerance) {
            offset_points(solid->bsp, get_polygon_points(&solid->faces, face), face->point_count,
                          face, 0, results);
            return results;
        }
    }
    return expanded_faces;
}

static bool contains_face(const level_solid *solid, const occluder_polygon *large,
                          const occluder_polygon *small) {
    double edges[MAX_POLYGON_POINTS][4], tolerance = solid->bsp->tolerance;
    for (int k = 0; k < 3; k++)
        if (small->bounds.min[k] < large->bounds.min[k] - 2 * tolerance ||
            small->bounds.max[k] > large->bounds.max[k] + 2 * tolerance)
            return false;
    const dvec3 *points = get_polygon_points(&solid->faces, small);
    distance_range span = compute_distance_range(points, small->point_count, large->plane);
    if (span.low < -tolerance || span.high > tolerance) return false;
    compute_edge_planes(&solid->expanded_faces, large, edges);
    for (uint32_t i = 0; i < large->point_count; i++)
        if (compute_distance_range(points, small->point_count, edges[i]).high > tolerance)
            return false;
    return true;
}

// A face, and roughly its plane. Rounding may part two faces of one plane, which costs only time.
typedef struct face_order {
    double plane[4];
    const occluder_polygon *face;
} face_order;

static int compare_planes(const face_order *a, const face_order *b) {
    for (int k = 0; k < 4; k++)
        if (a->plane[k] != b->plane[k]) return a->plane[k] < b->plane[k] ? -1 : 1;
    return 0;
}

static int compare_faces(const void *left, const void *right) {
    const face_order *a = left, *b = right;
    if (compare_planes(a, b)) return compare_planes(a, b);
    if (a->face->area != b->face->area) return a->face->area > b->face->area ? -1 : 1;
    return (a->face > b->face) - (a->face < b->face);
}

// In each plane the largest face grows first, and those that it then holds are left out.
static bool grow_in_order(level_solid *solid, const vc_allocator *allocator,
                          const face_order *order) {
    polygon_mesh *expanded_faces = &solid->expanded_faces;
    for (uint32_t i = 0, first = 0; i < solid->faces.polygons.count; i++) {
        if (i && compare_planes(&order[i - 1], &order[i])) first = expanded_faces->polygons.count;
        bool is_contained = false;
        for (uint32_t k = first;
             k < expanded_faces->polygons.count && k < first + MAX_CONTAINERS && !is_contained; k++)
            is_contained = contains_face(solid, &expanded_faces->polygons.items[k], order[i].face);
        if (is_contained) continue;
        occluder_polygon properties = *order[i].face;
        // Faces cannot overlap at an outer corner. The backs behind it stop what slips through.
        properties.is_two_sided = vci_is_on_solid(
            solid, get_polygon_points(&solid->faces, &properties), properties.point_count);
        point_list buffers[2];
        const point_list *shape =
            grow_face(solid, &properties, MAX_GROWTH * sqrtf(properties.area), buffers);
        if (!vci_add_polygon(expanded_faces, allocator, shape->points, shape->count, &properties))
            return false;
    }
    return true;
}

static bool grow_all(level_solid *solid, const vc_allocator *allocator) {
    uint32_t count = solid->faces.polygons.count;
    face_order *order = vci_allocate(allocator, count, sizeof *order);
    if (!order) return false;
    double step = PLANE_STEP * (aabb_max_abs_coordinate(&solid->bsp->bounds) + DBL_MIN);
    for (uint32_t i = 0; i < count; i++) {
        const occluder_polygon *face = order[i].face = &solid->faces.polygons.items[i];
        for (int k = 0; k < 4; k++)
            order[i].plane[k] = round(face->plane[k] / (k < 3 ? PLANE_STEP : step));
    }
    qsort(order, count, sizeof *order, compare_faces);
    bool is_ok = grow_in_order(solid, allocator, order);
    vci_free(allocator, order);
    return is_ok && vci_pack_polygons(&solid->expanded_faces, allocator) &&
           list_lanes_by_cluster(solid, &solid->expanded_faces, allocator);
}

static bool add_faces(polygon_mesh *mesh, const vc_allocator *allocator, const vc_occluders *faces,
                      float tolerance) {
    dvec3 *points = vci_allocate(allocator, faces->point_count, sizeof *points);
    bool is_ok = points != nullptr;
    for (size_t i = 0; is_ok && i < faces->point_count; i++)
        points[i] = dvec3_load_floats(faces->points + 3 * i);
    for (uint32_t i = 0; is_ok && i < faces->occluder_count; i++) {
        const vc_occluder *face = &faces->occluders[i];
        occluder_polygon properties = {.thickness = SURFACE_DEPTH * tolerance, .source_index = i};
        is_ok = vci_add_polygon(mesh, allocator, points + face->first_point, face->point_count,
                                &properties);
    }
    vci_free(allocator, points);
    return is_ok;
}

// Cuts each face into a fan of triangles.
static bool build_face_clusters(level_solid *solid, const vc_allocator *allocator) {
    const polygon_mesh *faces = &solid->faces;
    float *triangles = vci_allocate(allocator, faces->points.count, sizeof(float[9]));
    if (!triangles) return false;
    size_t count = 0;
    for (uint32_t i = 0; i < faces->polygons.count; i++) {
        const dvec3 *points = get_polygon_points(faces, &faces->polygons.items[i]);
        for (uint32_t k = 2; k < faces->polygons.items[i].point_count; k++, count++) {
            dvec3_store_floats(triangles + 9 * count, points[0]);
            dvec3_store_floats(triangles + 9 * count + 3, points[k - 1]);
            dvec3_store_floats(triangles + 9 * count + 6, points[k]);
        }
    }
    solid->clusters = vci_create_cluster_mesh(allocator, triangles, (uint32_t)count,
                                              (cluster_options){MAP_CLUSTER_TRIANGLE_COUNT, 1});
    vci_free(allocator, triangles);
    return solid->clusters != nullptr;
}

bool vci_init_solid(level_solid *solid, const vc_allocator *allocator, const vc_occluders *faces,
                    const vc_bsp *bsp, const vc_bsp_portals *portals) {
    if (!faces) return true;
    if (!add_faces(&solid->faces, allocator, faces, bsp ? bsp->tolerance : 0)) return false;
    if (bsp && bsp->node_count && solid->faces.polygons.count) solid->bsp = bsp;
    if (!vci_find_solid_holes(&solid->holes, allocator, solid->bsp, portals)) return false;
    for (uint32_t i = 0; solid->bsp && i < bsp->leaf_entity_count; i++)
        if (bsp->leaf_entities[i] >= solid->surface_limit)
            solid->surface_limit = bsp->leaf_entities[i] + 1;
    solid->vertex_error = bsp ? bsp->tolerance : 0;
    solid->thickness = SURFACE_DEPTH * solid->vertex_error;
    bool is_ok =
        (!solid->bsp || grow_all(solid, allocator)) && build_face_clusters(solid, allocator);
    vci_free_polygon_mesh(&solid->faces, allocator);
    return is_ok;
}

void vci_free_solid(level_solid *solid, const vc_allocator *allocator) {
    vci_free_polygon_mesh(&solid->faces, allocator);
    vci_free_polygon_mesh(&solid->expanded_faces, allocator);
    vci_free(allocator, solid->clusters);
    ARRAY_FREE(allocator, solid->holes.packets);
}

// Whether the quad may touch a solid leaf under `child`. True if that takes more than `max_splits`
// nested splits to decide.
static bool may_touch_solid(const vc_bsp *bsp, int32_t child, const dvec3 quad[4], int max_splits) {
    while (child >= 0) {
        const vc_bsp_node *node = &bsp->nodes[child];
        distance_range span = compute_distance_range(quad, 4, node->plane);
        bool is_in_front = span.low > bsp->tolerance;
        if (!is_in_front && span.high >= -bsp->tolerance &&
            (!max_splits || may_touch_solid(bsp, node->children[0], quad, max_splits - 1)))
            return true;
        child = node->children[!is_in_front];
    }
    return bsp->leaves[~child].cluster < 0;
}

solid_form vci_choose_solid_form(const level_solid *solid, const vc_observer *observer,
                                 uint32_t *pvs_cluster) {
    *pvs_cluster = VC_NONE;
    if (!solid->clusters || !solid->clusters->cluster_count) return SOLID_NONE;
    const vc_bsp *bsp = solid->bsp;
    // Sight that starts on a near face may start in the solid, where only the real faces hold.
    if (!bsp || observer->sight == VC_SIGHT_PARALLEL || observer->has_from) return SOLID_FACES;
    for (int k = 0; k < 3; k++)
        if (observer->eye[k] < bsp->bounds.min[k] || observer->eye[k] > bsp->bounds.max[k])
            return SOLID_NONE;
    const int32_t eye_cluster = bsp->leaves[find_bsp_leaf(bsp, dvec3_load(observer->eye))].cluster;
    if (eye_cluster < 0) return SOLID_NONE;
    dvec3 near_face[4];
    if (has_near_face(observer) &&
        (!vci_get_near_face(observer, near_face) || may_touch_solid(bsp, 0, near_face, MAX_SPLITS)))
        return SOLID_FACES;
    *pvs_cluster = (uint32_t)eye_cluster;
    return SOLID_EXPANDED;
}
