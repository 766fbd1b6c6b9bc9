// A node's polygon is clipped into faces by the planes of its descendants, and each face by the
// edges of the on-plane fragments that overlap it. A part is dropped only if it is covered, never
// because it is small.
#include "level/bake/cells/faces.h"

#include "common/geometry/polygon.h"
#include "level/bake/cells/seam.h"

#include <string.h>

// The nodes in one task of the parallel loop.
constexpr uint32_t BATCH_NODE_COUNT = 512;

// If the normals of two adjacent edges have a smaller cosine, their margins meet far from the
// corner, so a further plane bevels it.
constexpr double SHARP_CORNER_COSINE = -0.9;

// A polygon and the fragments that may overlap it, as ranges of the clipper's two stacks.
typedef struct face_part {
    uint32_t first_point, point_count, first_fragment, fragment_count;
    int32_t children[2]; // The node or leaf that it has descended to on each side of the node.
} face_part;

typedef struct face_clipper {
    const vc_allocator *allocator;
    const space_partition *partition;
    const partition_node *node;
    DYNAMIC_ARRAY(dvec3) points;
    DYNAMIC_ARRAY(const on_plane_fragment *) fragments;
    DYNAMIC_ARRAY(face_part) pending_parts;
    DYNAMIC_ARRAY(fitted_plane) edge_planes; // Those of the fragment that is being subtracted.
    leaf_face face;
} face_clipper;

static distance_range get_part_distances(const face_clipper *clipper, const face_part *part,
                                         const double plane[4]) {
    return compute_distance_range(clipper->points.items + part->first_point, part->point_count,
                                  plane);
}

static double compute_part_area(const face_clipper *clipper, const face_part *part) {
    return dvec3_length(vci_compute_polygon_normal(clipper->points.items + part->first_point,
                                                   part->point_count)) /
           2;
}

// Replaces `part` with its portion on `side` of `plane`, which is pushed onto the stacks.
static bool clip_part(face_clipper *clipper, face_part *part, const double plane[4], int side) {
    if (!ARRAY_RESERVE(clipper->allocator, clipper->points,
                       clipper->points.count + part->point_count + 1) ||
        !ARRAY_RESERVE(clipper->allocator, clipper->fragments,
                       clipper->fragments.count + part->fragment_count))
        return false;
    double oriented_plane[4];
    orient_plane(plane, side, oriented_plane);
    uint32_t first_fragment = clipper->fragments.count;
    for (uint32_t i = 0; i < part->fragment_count; i++) {
        const on_plane_fragment *fragment = clipper->fragments.items[part->first_fragment + i];
        if (compute_distance_range(fragment->points, fragment->point_count, oriented_plane).high >
            -fragment->margin)
            clipper->fragments.items[clipper->fragments.count++] = fragment;
    }
    part->first_fragment = first_fragment;
    part->fragment_count = clipper->fragments.count - first_fragment;
    part->point_count = vci_clip_polygon(
        clipper->points.items + part->first_point, part->point_count, oriented_plane,
        clipper->partition->precision, clipper->points.items + clipper->points.count);
    part->first_point = clipper->points.count;
    clipper->points.count += part->point_count;
    return true;
}

// Queues the portion of `part` on `side` of `plane`. A pending part marks the tops of the stacks,
// so all above it is free again when it is popped.
static bool defer_part(face_clipper *clipper, face_part part, const double plane[4], int side) {
    return clip_part(clipper, &part, plane, side) &&
           (part.point_count < 3 || ARRAY_PUSH(clipper->allocator, clipper->pending_parts, part));
}

static face_part pop_part(face_clipper *clipper) {
    face_part part = clipper->pending_parts.items[--clipper->pending_parts.count];
    clipper->points.count = part.first_point + part.point_count;
    clipper->fragments.count = part.first_fragment + part.fragment_count;
    return part;
}

static bool add_opening(face_clipper *clipper, const face_part *part, uint32_t side,
                        uint32_t door) {
    leaf_face *face = &clipper->face;
    open_fragment opening = {side, door, face->points.count, part->point_count,
                             compute_part_area(clipper, part)};
    dvec3 eye_normal = dvec3_scale(dvec3_load(clipper->node->plane), side ? -1 : 1);
    uint32_t seam_door = VC_NONE;
    if (vci_is_seam(clipper->partition, clipper->points.items + part->first_point,
                    part->point_count, opening.area, eye_normal, &seam_door)) {
        if (seam_door == VC_NONE) return true;
        opening.door = seam_door;
    }
    if (!ARRAY_RESERVE(clipper->allocator, face->points, face->points.count + part->point_count))
        return false;
    memcpy(face->points.items + opening.first_point, clipper->points.items + part->first_point,
           part->point_count * sizeof(dvec3));
    face->points.count += part->point_count;
    return ARRAY_PUSH(clipper->allocator, face->openings, opening);
}

static void add_edge_plane(face_clipper *clipper, dvec3 outward, dvec3 point, double margin) {
    double *plane = clipper->edge_planes.items[clipper->edge_planes.count++].plane;
    plane_from_normal_point(plane, outward, point);
    plane[3] -= margin;
}

// Builds the outward planes that enclose `fragment` and its margin, or none if it has no area.
static bool build_edge_planes(face_clipper *clipper, const on_plane_fragment *fragment) {
    uint32_t count = fragment->point_count;
    clipper->edge_planes.count = 0;
    if (!ARRAY_RESERVE(clipper->allocator, clipper->edge_planes, 2 * count)) return false;
    dvec3 normal = dvec3_load(clipper->node->plane);
    double signed_area = dvec3_dot(vci_compute_polygon_normal(fragment->points, count), normal);
    if (fabs(signed_area) <= clipper->partition->precision * fragment->margin) return true;
    if (signed_area < 0) normal = dvec3_scale(normal, -1);
    dvec3 first_outward = {}, previous_outward = {};
    for (uint32_t i = 0; i <= count; i++) {
        dvec3 corner = fragment->points[i % count],
              edge = dvec3_sub(fragment->points[(i + 1) % count], corner);
        dvec3 outward = i == count ? first_outward : dvec3_cross(edge, normal);
        if (i < count && dvec3_length(outward) <= clipper->partition->precision) continue;
        outward = dvec3_normalize(outward);
        if (!clipper->edge_planes.count) first_outward = outward;
        if (i < count) add_edge_plane(clipper, outward, corner, fragment->margin);
        // The edge directions give the bevel's normal most accurately.
        if (dvec3_dot(previous_outward, outward) < SHARP_CORNER_COSINE)
            add_edge_plane(
                clipper, dvec3_normalize(dvec3_cross(normal, dvec3_sub(previous_outward, outward))),
                corner, fragment->margin);
        previous_outward = outward;
    }
    if (clipper->edge_planes.count < 3) clipper->edge_planes.count = 0;
    return true;
}

static bool is_outside_edge_planes(const face_clipper *clipper, const face_part *part) {
    for (uint32_t i = 0; i < clipper->edge_planes.count; i++)
        if (get_part_distances(clipper, part, clipper->edge_planes.items[i].plane).low >= 0)
            return true;
    return !clipper->edge_planes.count;
}

// Subtracts from `part` the first fragment that blocks sight from `side`, and queues the remainder.
// A part that no fragment overlaps becomes an opening.
static bool subtract_fragment(face_clipper *clipper, face_part part, uint32_t side) {
    while (part.fragment_count) {
        const on_plane_fragment *fragment = clipper->fragments.items[part.first_fragment];
        part.first_fragment++;
        part.fragment_count--;
        if (!fragment->blocks[side]) continue;
        if (!build_edge_planes(clipper, fragment)) return false;
        if (is_outside_edge_planes(clipper, &part)) continue;
        for (uint32_t i = 0; i < clipper->edge_planes.count && part.point_count >= 3; i++) {
            const double *edge_plane = clipper->edge_planes.items[i].plane;
            if (get_part_distances(clipper, &part, edge_plane).high <=
                clipper->partition->precision)
                continue;
            if (!defer_part(clipper, part, edge_plane, 0) ||
                !clip_part(clipper, &part, edge_plane, 1))
                return false;
        }
        return fragment->door == VC_NONE || part.point_count < 3 ||
               add_opening(clipper, &part, side, fragment->door);
    }
    return add_opening(clipper, &part, side, VC_NONE);
}

static bool find_openings(face_clipper *clipper, const face_part *whole) {
    leaf_face *face = &clipper->face;
    face->area = compute_part_area(clipper, whole);
    face->openings.count = face->points.count = 0;
    uint32_t base_count = clipper->pending_parts.count;
    for (uint32_t side = 0; side < 2; side++) {
        face->leaves[side] = (uint32_t)~whole->children[side];
        if (!subtract_fragment(clipper, *whole, side)) return false;
        while (clipper->pending_parts.count > base_count)
            if (!subtract_fragment(clipper, pop_part(clipper), side)) return false;
    }
    return true;
}

// Descends with `part` to a leaf on each side, and queues what is clipped off on the way.
static bool descend_to_leaves(face_clipper *clipper, face_part *part) {
    double precision = clipper->partition->precision;
    for (int side = 0; side < 2; side++)
        while (part->children[side] >= 0 && part->point_count >= 3) {
            const partition_node *descendant =
                &clipper->partition->nodes.items[part->children[side]];
            distance_range distances = get_part_distances(clipper, part, descendant->plane);
            bool is_in_front = distances.high > precision, is_behind = distances.low < -precision;
            // It is coplanar with the descendant too, so the normals decide.
            if (!is_in_front && !is_behind) {
                is_in_front = (dvec3_dot(dvec3_load(descendant->plane),
                                         dvec3_load(clipper->node->plane)) > 0) != side;
            } else if (is_in_front && is_behind) {
                part->children[side] = descendant->children[1];
                if (!defer_part(clipper, *part, descendant->plane, 1) ||
                    !clip_part(clipper, part, descendant->plane, 0))
                    return false;
            }
            part->children[side] = descendant->children[!is_in_front];
        }
    return true;
}

static bool trim_part(face_clipper *clipper, face_part *part, const double plane[4], int side) {
    distance_range distances = get_part_distances(clipper, part, plane);
    return (side ? distances.high <= 0 : distances.low >= 0) ||
           clip_part(clipper, part, plane, side);
}

// Queues the polygon in which the node's plane intersects the node's region.
static bool push_node_polygon(face_clipper *clipper) {
    const space_partition *partition = clipper->partition;
    const partition_node *node = clipper->node;
    if (!ARRAY_RESERVE(clipper->allocator, clipper->points, 4) ||
        !ARRAY_RESERVE(clipper->allocator, clipper->fragments, node->fragment_count))
        return false;
    dvec3 normal = dvec3_load(node->plane), center = dvec3_scale(normal, -node->plane[3]);
    dvec3 u = dvec3_scale(dvec3_perpendicular(normal), 3 * partition->size),
          v = dvec3_cross(normal, u);
    dvec3 square[4] = {dvec3_add(center, u), dvec3_add(center, v), dvec3_sub(center, u),
                       dvec3_sub(center, v)};
    memcpy(clipper->points.items, square, sizeof square);
    clipper->points.count = 4;
    clipper->fragments.count = 0;
    face_part part = {.point_count = 4, .children = {node->children[0], node->children[1]}};
    for (uint32_t link = node->parent; link != VC_NONE;
         link = partition->nodes.items[link / 2].parent)
        if (!trim_part(clipper, &part, partition->nodes.items[link / 2].plane, (int)(link % 2)))
            return false;
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++) {
            double plane[4] = {[3] = -(side ? partition->bounds.max : partition->bounds.min)[axis]};
            plane[axis] = 1;
            if (!trim_part(clipper, &part, plane, side)) return false;
        }
    for (; part.fragment_count < node->fragment_count; part.fragment_count++)
        clipper->fragments.items[part.fragment_count] = &node->fragments[part.fragment_count];
    return part.point_count < 3 || ARRAY_PUSH(clipper->allocator, clipper->pending_parts, part);
}

uint32_t vci_count_face_batches(const space_partition *partition) {
    return (partition->nodes.count + BATCH_NODE_COUNT - 1) / BATCH_NODE_COUNT;
}

bool vci_visit_faces(bake_context *context, const space_partition *partition, uint32_t batch,
                     face_visitor *visit, void *user) {
    face_clipper clipper = {.allocator = context->allocator, .partition = partition};
    bool ok = true;
    for (uint32_t i = batch * BATCH_NODE_COUNT;
         ok && i < partition->nodes.count && i / BATCH_NODE_COUNT == batch; i++) {
        clipper.node = &partition->nodes.items[i];
        clipper.face.node = i;
        ok = !context->cancelled && push_node_polygon(&clipper);
        while (ok && clipper.pending_parts.count) {
            face_part part = pop_part(&clipper);
            ok = descend_to_leaves(&clipper, &part);
            if (ok && part.point_count >= 3 && part.children[0] != part.children[1])
                ok = find_openings(&clipper, &part) && visit(user, &clipper.face);
        }
    }
    ARRAY_FREE(context->allocator, clipper.points);
    ARRAY_FREE(context->allocator, clipper.fragments);
    ARRAY_FREE(context->allocator, clipper.pending_parts);
    ARRAY_FREE(context->allocator, clipper.edge_planes);
    ARRAY_FREE(context->allocator, clipper.face.openings);
    ARRAY_FREE(context->allocator, clipper.face.points);
    return ok;
}
