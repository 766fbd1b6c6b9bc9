// The `explain` and `draw` callbacks of `portal` on a BSP tree, which read a finished flood.
#include "common/base/message.h"
#include "common/bsp/baked_occluders.h"
#include "common/geometry/polygon.h"
#include "plugins/portal/bsp/scheme.h"

#include <string.h>

// An explanation names at most this many spaces of a path, or closed doors.
constexpr uint32_t MAX_NAME_COUNT = 12;

// Each of a view's eight planes can add one point to a quad.
constexpr uint32_t MAX_CLIPPED_POINT_COUNT = 4 + 8;

static bool is_entity_in_view(const portal_bsp_scheme *scheme, const bsp_flood *flood,
                              uint32_t space, uint32_t id) {
    if (!flood->spaces[space].is_reached) return false;
    const uint32_t count =
        scheme->kernels->collect_entities(scheme, flood, &space, 1, flood->visible_ids);
    const bool is_in_view = flood->id_marks[id];
    clear_id_marks(flood->id_marks, flood->visible_ids, count);
    return is_in_view;
}

static void append_space_name(const portal_bsp_scheme *scheme, const char *prefix, uint32_t space,
                              char *text, size_t size) {
    const uint32_t leaf_count = scheme->leaves.bsp->leaf_count;
    if (space < leaf_count) vci_append_format(text, size, "%s leaf %u", prefix, space);
    else vci_append_format(text, size, "%s zone %u", prefix, space - leaf_count);
}

// Returns true if `edge` is in its source's view, and leads to `space` or to a leaf of that zone.
static bool edge_exposes_space(const portal_bsp_scheme *scheme, const bsp_flood *flood,
                               uint32_t edge, uint32_t space) {
    const uint32_t target = flood->edge_targets[edge];
    const bool is_leaf = target < scheme->leaves.bsp->leaf_count;
    return (target == space || (is_leaf && scheme->zones.zone_by_leaf[target] == space)) &&
           !octagon_is_zero(octagon_intersect(flood->spaces[flood->edge_sources[edge]].view,
                                              flood->edge_bounds[edge]));
}

// Appends a path from `space` back to a start leaf. Some edge into a space always precedes the
// edges out of it, so one backward pass over the edges finds a path.
static void append_path(const portal_bsp_scheme *scheme, const bsp_flood *flood, uint32_t space,
                        char *text, size_t size) {
    append_space_name(scheme, "seen in", space, text, size);
    uint32_t step_count = 0;
    for (uint32_t edge = flood->spaces[space].first_edge; edge-- > 0;) {
        if (!edge_exposes_space(scheme, flood, edge, space)) continue;
        space = flood->edge_sources[edge];
        edge = flood->spaces[space].first_edge;
        if (step_count++ < MAX_NAME_COUNT) append_space_name(scheme, ", from", space, text, size);
    }
    if (step_count > MAX_NAME_COUNT)
        append_space_name(scheme, ", and so on back to", space, text, size);
    vci_append_format(text, size, ", where sight starts");
}

static bool is_portal_closed(const portal_bsp_scheme *scheme, const bsp_flood *flood,
                             const vc_bsp_portal *portal) {
    return portal->door != VC_NONE && flood->closed_doors[scheme->stage_doors[portal->door]];
}

// Appends the names of the closed doors that have a reached leaf on exactly one side.
static void append_blocking_doors(const portal_bsp_scheme *scheme, const bsp_flood *flood,
                                  char *text, size_t size) {
    const vc_bsp_portals *portals = scheme->portals;
    uint32_t doors[MAX_NAME_COUNT], door_count = 0;
    for (uint32_t i = 0; i < portals->portal_count && door_count < MAX_NAME_COUNT; i++) {
        const vc_bsp_portal *portal = &portals->portals[i];
        if (!is_portal_closed(scheme, flood, portal) ||
            is_leaf_reached(scheme, flood, portal->leaves[0]) ==
                is_leaf_reached(scheme, flood, portal->leaves[1]))
            continue;
        doors[door_count] = scheme->stage_doors[portal->door];
        uint32_t first_match = 0;
        while (doors[first_match] != doors[door_count]) first_match++;
        if (first_match == door_count)
            vci_append_format(text, size, "%s%s",
                              door_count++ > 0 ? ", " : " (closed: ", portals->doors[portal->door]);
    }
    if (door_count > 0) vci_append_format(text, size, ")");
}

// Returns the explanation for an entity that no view decides, or nullptr.
static const char *get_fixed_explanation(const portal_bsp_scheme *scheme, const bsp_flood *flood,
                                         uint32_t id) {
    if (flood->fallback == FALLBACK_FLOAT_RANGE)
        return "the observer's projection overflows a float, so only the frustum counts";
    if (flood->fallback == FALLBACK_NO_START_LEAF)
        return "sight starts in solid or in no leaf, so only the frustum counts";
    const uint32_t first_link = scheme->buckets.first_links.items[id];
    if (first_link == VC_NONE) return "it is buried in solid";
    if (scheme->buckets.links.items[first_link].bucket == scheme->zones.space_count)
        return "it leaves the tree's bounds or spans too many leaves, so only the frustum counts";
    return nullptr;
}

void vci_portal_bsp_explain_entity(const void *self, const vc_pass *pass, uint32_t id, char *text,
                                   size_t size) {
    const portal_bsp_scheme *scheme = self;
    const bsp_flood *flood = pass->scratch;
    if (flood->fallback == FALLBACK_INVALID_OCCLUDER) {
        vci_explain_invalid_occluder(flood->invalid_occluder, text, size);
        return;
    }
    const char *explanation = get_fixed_explanation(scheme, flood, id);
    if (explanation != nullptr) {
        vci_append_format(text, size, "%s", explanation);
        return;
    }
    const bucket_link *links = scheme->buckets.links.items;
    uint32_t leaf = VC_NONE, reached_leaf = VC_NONE, leaf_count = 0;
    for (uint32_t i = scheme->buckets.first_links.items[id]; i != VC_NONE; i = links[i].next) {
        const uint32_t space = links[i].bucket;
        if (is_entity_in_view(scheme, flood, space, id)) {
            if (!is_cluster_in_pvs(flood, scheme->space_clusters[space]) &&
                is_entity_outside_pvs(&scheme->leaves, flood, id))
                vci_append_format(text, size,
                                  "the portals expose it, but it is outside the map's own PVS");
            else append_path(scheme, flood, space, text, size);
            return;
        }
        if (space >= scheme->leaves.bsp->leaf_count) continue;
        leaf = space;
        leaf_count++;
        if (is_leaf_reached(scheme, flood, leaf)) reached_leaf = leaf;
    }
    if (reached_leaf != VC_NONE)
        vci_append_format(text, size, "it is outside the view through the portals into leaf %u",
                          reached_leaf);
    else vci_append_format(text, size, "sight does not reach leaf %u", leaf);
    if (leaf_count > 1)
        vci_append_format(text, size, ", and shows in none of its %u other leaves", leaf_count - 1);
    append_blocking_doors(scheme, flood, text, size);
}

// Clips the quad in the first four `points` to `view`, in place, and returns the new point count.
static uint32_t clip_quad_to_view(const vc_observer *observer, screen_octagon view,
                                  dvec3 points[MAX_CLIPPED_POINT_COUNT]) {
    static const double directions[8][2] = {{1, 0},  {0, 1},  {1, 1},   {1, -1},
                                            {-1, 0}, {0, -1}, {-1, -1}, {-1, 1}};
    uint32_t count = 4;
    for (int side = 0; side < 8; side++) {
        double plane[4];
        for (int k = 0; k < 4; k++)
            plane[k] = octagon_get_extent(view, side) * observer->screen[2][k] -
                       directions[side][0] * observer->screen[0][k] -
                       directions[side][1] * observer->screen[1][k];
        dvec3 clipped[MAX_CLIPPED_POINT_COUNT];
        count = vci_clip_polygon(points, count, plane, 0, clipped);
        memcpy(points, clipped, count * sizeof *clipped);
    }
    return count;
}

// If sight crosses `portal` from the leaf on `side`, draws the part of it that is in that leaf's
// view and returns true.
static bool draw_visible_part(const portal_bsp_scheme *scheme, const vc_pass *pass,
                              const vc_bsp_portal *portal, int side, const vc_canvas *canvas) {
    const bsp_flood *flood = pass->scratch;
    const uint32_t leaf = portal->leaves[side];
    float eye_distance = 0;
    for (int k = 0; k < 4; k++) eye_distance += portal->plane[k] * flood->eye[k];
    if (!is_leaf_reached(scheme, flood, leaf) || (eye_distance < 0) != side ||
        (side && portal->one_way))
        return false;
    const float *points = scheme->portals->points + 3 * (size_t)portal->first_point;
    screen_octagon view = flood->spaces[leaf].view;
    octagon_expand(&view, flood->spaces[scheme->zones.zone_by_leaf[leaf]].view);
    bool is_visible = false;
    for (uint32_t quad = 0; quad < get_portal_quad_count(portal); quad++) {
        dvec3 polygon[MAX_CLIPPED_POINT_COUNT];
        for (uint32_t i = 0; i < 4; i++)
            polygon[i] = dvec3_load_floats(points + 3 * get_quad_point_index(portal, quad, i));
        const uint32_t count = clip_quad_to_view(pass->observer, view, polygon);
        if (count < 3) continue;
        float line_loop[MAX_CLIPPED_POINT_COUNT][3];
        for (uint32_t i = 0; i < count; i++) dvec3_store_floats(line_loop[i], polygon[i]);
        canvas->outline(canvas->user, VC_INK_FRUSTUM, line_loop[0], count);
        is_visible = true;
    }
    return is_visible;
}

// Draws only the portals of the reached leaves, which a whole map's portals would obscure.
void vci_portal_bsp_draw_portals(const void *self, const vc_pass *pass, const vc_canvas *canvas) {
    const portal_bsp_scheme *scheme = self;
    const bsp_flood *flood = pass->scratch;
    const vc_bsp_portals *portals = scheme->portals;
    if (flood->fallback != FALLBACK_NONE) return;
    for (uint32_t i = 0; i < portals->portal_count; i++) {
        const vc_bsp_portal *portal = &portals->portals[i];
        if (!is_leaf_reached(scheme, flood, portal->leaves[0]) &&
            !is_leaf_reached(scheme, flood, portal->leaves[1]))
            continue;
        vc_ink category = VC_INK_PORTAL_UNSEEN;
        if (is_portal_closed(scheme, flood, portal)) category = VC_INK_PORTAL_CLOSED;
        else if (draw_visible_part(scheme, pass, portal, 0, canvas) ||
                 draw_visible_part(scheme, pass, portal, 1, canvas))
            category = VC_INK_PORTAL_PASSED;
        canvas->outline(canvas->user, category, portals->points + 3 * (size_t)portal->first_point,
                        portal->point_count);
    }
}
