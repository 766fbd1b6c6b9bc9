// The state of the `portal` scheme on a BSP tree, and of its queries.
//
// A query is a flood fill through the portals, from the leaves in which the observer's lines of
// sight start. Each space (a leaf or a zone; see zones.h) that it reaches has a view: an octagon on
// the screen around all the portals through which it is seen. An entity is kept if its part in such
// a space overlaps that space's view.
#ifndef PLUGINS_PORTAL_BSP_SCHEME_H
#define PLUGINS_PORTAL_BSP_SCHEME_H

#include "common/bsp/bsp_portal.h"
#include "common/bsp/door_index.h"
#include "common/simd/simd_target.h"
#include "plugins/portal/bsp/buckets.h"
#include "plugins/portal/bsp/octagon.h"
#include "plugins/portal/bsp/zones.h"

// A portal, or one quadrilateral of its fan.
typedef struct bsp_portal_quad {
    float corners[3][4]; // By axis, and then by corner.
} bsp_portal_quad;

// The exits of one space. An exit is a portal quad in one direction.
typedef struct exit_range {
    uint32_t first, count;
    bool has_door; // At least one of them has a door.
} exit_range;

// The exits of all spaces in SoA form, padded so that a whole vector can be loaded from any.
typedef struct exit_table {
    exit_range *ranges; // By space.
    uint32_t count;
    // The planes, which face the space. Those of one space start at 4 * first, as a row of x, then
    // rows of y, z and w.
    float *planes;
    uint32_t *quad_indices; // In `quads`.
    uint32_t *targets;      // The spaces that they lead to.
    uint32_t *doors;        // The Stage's doors, or VC_NONE.
    bsp_portal_quad *quads;
} exit_table;

// The state of one space in a query. It is all zero until the flood reaches the space.
typedef struct space_state {
    screen_octagon view;
    uint32_t first_edge, edge_count;
    bool is_reached; // Its edges have been listed.
    bool is_queued;  // Its view has grown since it was last propagated.
} space_state;

// Why the portals do not apply to a query, so that the scheme culls nothing.
typedef enum flood_fallback : uint8_t {
    FALLBACK_NONE,
    FALLBACK_FLOAT_RANGE,     // The projection overflows floats.
    FALLBACK_NO_START_LEAF,   // Lines of sight start in solid, or in no leaf.
    FALLBACK_INVALID_OCCLUDER // A baked occluder in view has changed.
} flood_fallback;

// A query that starts in more leaves than this does not use the PVS.
constexpr uint32_t MAX_PVS_ROW_COUNT = 4;

// The state of one query, at the start of the scratch memory.
typedef struct bsp_flood {
    float clip_rows[3][4]; // The x, y and w rows of the clip matrix.
    float eye[4];          // Homogeneous: a direction for an orthographic observer.
    // An exit faces the eye, and is in range, if the eye's distance from its plane is between
    // these.
    float min_plane_distance, max_plane_distance;
    float min_w;       // Points with a smaller clip w are not projected.
    float clip_margin; // The error bound of clip x, y or their sum, from a point's margin.
    // If `has_far_limit`, the flood stops behind `far_plane`, and at `range` from the eye unless
    // that is 0.
    bool has_far_limit;
    float far_plane[4], range;
    flood_fallback fallback;
    uint32_t invalid_occluder; // Its id, for FALLBACK_INVALID_OCCLUDER.
    const bool *closed_doors;
    // The PVS rows of the start leaves if sight has entered see-through solid; otherwise none. The
    // game draws only the surfaces that these rows contain, however much a hole exposes.
    const uint8_t *pvs_rows[MAX_PVS_ROW_COUNT];
    uint32_t pvs_row_count;

    space_state *spaces;
    uint32_t *reached_spaces, reached_count;
    uint32_t *frontier, frontier_count; // The queued spaces: one level of the flood.
    uint32_t *spare_frontier;           // Receives the next level.

    // An edge is an exit of a reached space that is open and faces the eye.
    uint32_t *edge_quads, *edge_sources, *edge_targets, edge_count;
    screen_octagon *edge_bounds; // Of the projected quad.

    uint8_t *id_marks;     // By id; all zero between callbacks.
    uint32_t *visible_ids; // Has capacity for every id.
} bsp_flood;

typedef struct portal_bsp_scheme portal_bsp_scheme;

typedef struct bsp_flood_kernels {
    // Propagates the views from the frontier until none grows.
    void (*propagate_views)(const portal_bsp_scheme *scheme, bsp_flood *flood);
    // Writes to `out` the ids of the entities that are in the views of `spaces`, marks them in
    // `flood->id_marks`, and returns their count.
    uint32_t (*collect_entities)(const portal_bsp_scheme *scheme, const bsp_flood *flood,
                                 const uint32_t *spaces, uint32_t space_count, uint32_t *out);
} bsp_flood_kernels;

SIMD_DECLARE(bsp_flood_kernels, vci_bsp_flood_kernels);

struct portal_bsp_scheme {
    leaf_index leaves;
    const vc_bsp_portals *portals;
    const bsp_flood_kernels *kernels;
    uint32_t *stage_doors; // The Stage's door for each of `portals->doors`.
    door_index door_panels;
    zone_map zones;
    uint32_t leaf_budget;            // UINT32_MAX for no limit.
    uint32_t *overlap_index_by_zone; // For add_leaf_overlap.
    vc_box *space_bounds;
    int32_t *space_clusters; // By space: the cluster of one of its leaves.
    int32_t passage_cluster; // Of the leaves inside see-through solid; -1 without those or a PVS.
    exit_table exits;
    bucket_table buckets; // One for each space, and then one for the entities that are everywhere.
    // The offsets of the arrays of bsp_flood in the scratch memory, and its total size.
    struct {
        size_t stack, spaces, reached_spaces, frontier, edge_quads, edge_sources, edge_targets;
        size_t edge_bounds, spare_frontier, id_marks, visible_ids, size;
    } layout;
};

// Returns true if `leaf` is open, and the flood reached it or its zone.
static inline bool is_leaf_reached(const portal_bsp_scheme *scheme, const bsp_flood *flood,
                                   uint32_t leaf) {
    const uint32_t zone = scheme->zones.zone_by_leaf[leaf];
    return zone != VC_NONE && (flood->spaces[leaf].is_reached || flood->spaces[zone].is_reached);
}

static inline bool is_cluster_in_pvs(const bsp_flood *flood, int32_t cluster) {
    uint32_t bits = 0;
    for (uint32_t i = 0; i < flood->pvs_row_count; i++)
        bits |= flood->pvs_rows[i][(uint32_t)cluster / 8];
    return bits >> (uint32_t)cluster % 8 & 1;
}

// Returns true if the query uses the PVS, and no leaf that lists entity `id` is in it.
static inline bool is_entity_outside_pvs(const leaf_index *leaves, const bsp_flood *flood,
                                         uint32_t id) {
    if (flood->pvs_row_count == 0 || !is_listed_entity(leaves, id)) return false;
    for (uint32_t i = leaves->reference_offsets[id]; i < leaves->reference_offsets[id + 1]; i++)
        if (is_cluster_in_pvs(flood, leaves->bsp->leaves[leaves->references[i].leaf].cluster))
            return false;
    return true;
}

// Sets `scheme->exits` from the portals between the leaves and those between the zones.
vc_status vci_build_exit_table(portal_bsp_scheme *scheme);

// Sets `scheme->layout`. Call it after each commit.
void vci_portal_bsp_update_scratch_layout(portal_bsp_scheme *scheme);

// The query callbacks of vc_plugin: begin, verdicts, gather, narrow, explain and draw.
void vci_portal_bsp_begin_query(const void *self, const vc_pass *pass);
void vci_portal_bsp_classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                                   uint32_t count, uint8_t *verdicts);
uint32_t vci_portal_bsp_collect_visible(const void *self, const vc_pass *pass, uint32_t *out);
uint32_t vci_portal_bsp_filter_visible(const void *self, const vc_pass *pass, uint32_t *ids,
                                       uint32_t count);
void vci_portal_bsp_explain_entity(const void *self, const vc_pass *pass, uint32_t id, char *text,
                                   size_t size);
void vci_portal_bsp_draw_portals(const void *self, const vc_pass *pass, const vc_canvas *canvas);

#endif
