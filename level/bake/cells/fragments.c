// Clips occluder fragments by a split plane, and records those that lie in it.
#include "level/bake/cells/fragments.h"

#include "common/base/random.h"
#include "common/geometry/polygon.h"

#include <string.h>

// The margin of an on-plane fragment, in tolerances. A fragment that crosses a plane by one
// tolerance is not clipped, so the margin must be larger than that.
constexpr double FRAGMENT_MARGIN = 1.5;

// In tolerances. A fragment of the chosen coplanar group is within one tolerance of its plane, and
// must count as coplanar even if clipping has moved its vertices by a few roundings of a double.
constexpr double COPLANAR_DISTANCE = 1.001;

// A coplanar fragment whose normal has a smaller cosine with the node's is no larger than its
// tolerance. It is dropped, which can only leave a gap open.
constexpr double MIN_ON_PLANE_COSINE = 0.5;

// A node with at most this many on-plane fragments keeps them in order.
constexpr uint32_t UNSHUFFLED_FRAGMENT_COUNT = 16;

static triangle_fragment *allocate_fragment(fragment_splitter *splitter,
                                            const occluder_triangle *occluder,
                                            uint32_t point_capacity) {
    triangle_fragment *fragment = vci_arena_allocate(
        &splitter->region_arena, sizeof *fragment + point_capacity * sizeof(dvec3), 1);
    if (fragment) fragment->occluder = occluder;
    return fragment;
}

const triangle_fragment *vci_create_whole_fragment(fragment_splitter *splitter,
                                                   const occluder_triangle *occluder) {
    triangle_fragment *fragment = allocate_fragment(splitter, occluder, 3);
    if (!fragment) return nullptr;
    fragment->area = occluder->area;
    fragment->point_count = 3;
    memcpy(fragment->points, occluder->geometry.corners, sizeof occluder->geometry.corners);
    return fragment;
}

static bool add_clipped_fragment(fragment_splitter *splitter, const triangle_fragment *fragment,
                                 const double plane[4], int side, fragment_list *list) {
    triangle_fragment *clipped =
        allocate_fragment(splitter, fragment->occluder, fragment->point_count + 1);
    if (!clipped) return false;
    double oriented_plane[4];
    orient_plane(plane, side, oriented_plane);
    clipped->point_count = vci_clip_polygon(fragment->points, fragment->point_count, oriented_plane,
                                            0, clipped->points);
    clipped->area =
        dvec3_length(vci_compute_polygon_normal(clipped->points, clipped->point_count)) / 2;
    return clipped->point_count < 3 ||
           ARRAY_PUSH(&splitter->region_arena.allocator, *list, clipped);
}

static bool add_on_plane_fragment(fragment_splitter *splitter, on_plane_fragment on_plane) {
    on_plane.points =
        vci_arena_copy(&splitter->node_arena, on_plane.points, on_plane.point_count, sizeof(dvec3));
    return on_plane.points &&
           ARRAY_PUSH(&splitter->region_arena.allocator, splitter->on_plane, on_plane);
}

static dvec3 get_group_normal(const fragment_splitter *splitter,
                              const occluder_triangle *occluder) {
    return dvec3_load(splitter->occluders->group_planes.items[occluder->group_index].plane);
}

// Records a `fragment` that lies in the node's plane. It is then on the boundary of both sides.
static bool consume_coplanar_fragment(fragment_splitter *splitter,
                                      const triangle_fragment *fragment, double tolerance,
                                      partition_node *node, region_fragments sides[2]) {
    const occluder_triangle *occluder = fragment->occluder;
    double cosine = dvec3_dot(get_group_normal(splitter, occluder), dvec3_load(node->plane));
    if (fabs(cosine) < MIN_ON_PLANE_COSINE) return true;
    int front_side = cosine < 0;
    on_plane_fragment on_plane = {fragment->points,
                                  fragment->point_count,
                                  occluder->door,
                                  (float)(FRAGMENT_MARGIN * tolerance),
                                  {0}};
    on_plane.blocks[front_side] = true;
    on_plane.blocks[!front_side] = occluder->two_sided;
    const vc_allocator *allocator = &splitter->region_arena.allocator;
    return add_on_plane_fragment(splitter, on_plane) &&
           (occluder->door != VC_NONE ||
            (ARRAY_PUSH(allocator, sides[front_side].by_role[FRAGMENT_FACING_IN], fragment) &&
             ARRAY_PUSH(allocator, sides[!front_side].by_role[FRAGMENT_FACING_OUT], fragment)));
}

// Where an edge of `fragment` lies in the node's plane, adds an on-plane strip along it, as wide as
// the fragment's tolerance.
static bool add_edge_strips(fragment_splitter *splitter, const triangle_fragment *fragment,
                            const partition_node *node) {
    double tolerance = fragment->occluder->geometry.tolerance;
    dvec3 half_width = dvec3_scale(get_group_normal(splitter, fragment->occluder), tolerance / 2);
    for (uint32_t i = 0; i < fragment->point_count; i++) {
        dvec3 start = fragment->points[i], end = fragment->points[(i + 1) % fragment->point_count];
        if (fabs(plane_signed_distance(node->plane, start)) > tolerance ||
            fabs(plane_signed_distance(node->plane, end)) > tolerance ||
            dvec3_length(dvec3_sub(start, end)) < tolerance)
            continue;
        dvec3 strip[4] = {dvec3_sub(start, half_width), dvec3_sub(end, half_width),
                          dvec3_add(end, half_width), dvec3_add(start, half_width)};
        if (!add_on_plane_fragment(
                splitter,
                (on_plane_fragment){
                    strip, 4, VC_NONE, (float)(FRAGMENT_MARGIN * tolerance), {true, true}}))
            return false;
    }
    return true;
}

static bool split_fragment(fragment_splitter *splitter, const triangle_fragment *fragment, int role,
                           const split_choice *choice, region_fragments sides[2],
                           partition_node *node) {
    double tolerance = fmax(fragment->occluder->geometry.tolerance, choice->splitter.tolerance);
    distance_range distances =
        compute_distance_range(fragment->points, fragment->point_count, node->plane);
    bool is_coplanar = fmax(-distances.low, distances.high) <= COPLANAR_DISTANCE * tolerance;
    if (is_coplanar && role == FRAGMENT_INTERIOR) {
        node->max_fragment_offset =
            fmax(node->max_fragment_offset, fmax(-distances.low, distances.high));
        return consume_coplanar_fragment(splitter, fragment, tolerance, node, sides);
    }
    if (distances.low < -tolerance && distances.high > tolerance)
        return add_clipped_fragment(splitter, fragment, node->plane, 0, &sides[0].by_role[role]) &&
               add_clipped_fragment(splitter, fragment, node->plane, 1, &sides[1].by_role[role]);
    if (is_coplanar) return true;
    if (choice->is_edge_plane && !add_edge_strips(splitter, fragment, node)) return false;
    return ARRAY_PUSH(&splitter->region_arena.allocator,
                      sides[distances.high < -distances.low].by_role[role], fragment);
}

static bool store_on_plane_fragments(fragment_splitter *splitter, partition_node *node) {
    if (!splitter->on_plane.count) return true;
    on_plane_fragment *fragments =
        vci_arena_allocate(&splitter->node_arena, splitter->on_plane.count, sizeof *fragments);
    if (!fragments) return false;
    // Shuffles, since clipping a face by fragments in scanline order takes nearly quadratic time.
    uint64_t random_state = 0;
    for (uint32_t i = UNSHUFFLED_FRAGMENT_COUNT; i < splitter->on_plane.count; i++) {
        on_plane_fragment *other = &splitter->on_plane.items[rng_below(&random_state, i + 1)],
                          swapped = *other;
        *other = splitter->on_plane.items[i];
        splitter->on_plane.items[i] = swapped;
    }
    for (int is_door_pass = 0; is_door_pass < 2; is_door_pass++)
        for (uint32_t i = 0; i < splitter->on_plane.count; i++)
            if ((splitter->on_plane.items[i].door != VC_NONE) == is_door_pass)
                fragments[node->fragment_count++] = splitter->on_plane.items[i];
    node->fragments = fragments;
    return true;
}

bool vci_split_fragments(fragment_splitter *splitter, const region_fragments *region,
                         const split_choice *choice, region_fragments sides[2],
                         partition_node *node) {
    memcpy(node->plane, choice->splitter.plane, sizeof node->plane);
    splitter->on_plane.count = 0;
    for (int role = 0; role < FRAGMENT_ROLE_COUNT; role++)
        for (uint32_t i = 0; i < region->by_role[role].count; i++)
            if (!split_fragment(splitter, region->by_role[role].items[i], role, choice, sides,
                                node))
                return false;
    return store_on_plane_fragments(splitter, node);
}
