// The state of the `absportal` scheme, and of its queries.
//
// Each region is a Cell directly under the root, and is identified by that Cell's id. An entity is
// in the smallest region that contains it without touching the surface. A region can hide an entity
// only if it contains the eye, or is among the `enclosing_regions` of the entity's Cell, so a query
// ignores all others. "The eye" means every point at which the observer's rays start.
#ifndef PLUGINS_ABSPORTAL_SCHEME_H
#define PLUGINS_ABSPORTAL_SCHEME_H

#include "common/rooms/containment_index.h"
#include "common/rooms/door_panel.h"
#include "common/rooms/multi_frustum_filter.h"
#include "common/rooms/portal_frustum.h"

typedef struct region_opening {
    portal_polygon polygon; // Its normal points out of the region.
    uint32_t door;          // A door index, or VC_NONE.
    uint32_t face_mask;     // The VC_FACE_ bits of the region's faces that it may be in.
} region_opening;

typedef struct region_record {
    // The surface, with its rounding error and its openings, lies between these two boxes.
    vc_box inner_bounds, outer_bounds;
    vc_box box; // As authored.
    region_opening *openings;
    uint32_t opening_count;
    bool is_dirty;           // During an update: `enclosing_regions` must be recomputed.
    aabb_rtree opening_tree; // The bounds of the openings that have an area.
    // This region and each larger one that it overlaps, ascending.
    uint32_array enclosing_regions;
    memory_arena arena; // For `openings`.
} region_record;

typedef struct absportal_scheme {
    containment_index index; // Of each region's `inner_bounds`. It must be the first member.
    const frustum_filter_kernels *kernels;
    const vc_regions *data;
    DYNAMIC_ARRAY(region_record) regions; // By Cell id.
    uint32_array dirty_regions;
    size_t opening_count; // Of all regions.
    // The number of openings that the scratch memory has capacity for. It grows geometrically, so
    // that edits seldom change the scratch size.
    size_t opening_capacity;
} absportal_scheme;

// Where the eye is, relative to a region's surface.
typedef enum eye_side { EYE_STRADDLING, EYE_INSIDE, EYE_OUTSIDE } eye_side;

// One query's results for one region. Each is computed on first use, and is valid while its stamp
// equals region_query.stamp.
typedef struct region_state {
    uint64_t side_stamp, frusta_stamp, hidden_stamp;
    eye_side side;
    uint32_t first_frustum, frustum_count; // A range of region_query.frusta.
    uint32_t face_mask;                    // The union for the openings that have a frustum.
    bool is_hidden;
    uint32_t last_run; // During `narrow`: one plus the index of its last id run, or 0.
} region_state;

// A range of consecutive entities in an id list that are in the same Cell.
typedef struct cell_id_run {
    uint32_t start, end;
    uint32_t previous_run; // One plus the index of the Cell's previous run, or 0.
} cell_id_run;

// One query. It is at the start of the scratch memory, and its arrays follow it.
typedef struct region_query {
    view_rays rays;
    uint64_t stamp;             // Incremented for each query.
    region_state *states;       // By Cell id.
    vc_volume *frusta;          // One for each open opening that is in view.
    uint32_t *frustum_openings; // The opening index for each of `frusta`.
    uint32_t frustum_count;
    uint32_t *eye_regions; // The regions that contain the eye, smallest first.
    uint32_t eye_region_count;
    uint32_t *candidate_openings; // The openings of one region that may be in view.
    uint32_t *pending_cells;      // The Cells that `gather` or `narrow` must process.
    multi_frustum_filter *filters;
    uint8_t *is_cell_in_view; // By Cell id; all zero between uses.
    uint32_t *candidate_ids;  // A temporary list of entity ids.
    cell_id_run *runs;
    uint64_t *marked_ids; // A bitset of entity ids, which is empty between uses.
} region_query;

static inline bool is_opening_closed(const absportal_scheme *scheme,
                                     const region_opening *opening) {
    return opening->door != VC_NONE && scheme->index.host->world->closed[opening->door];
}

// Returns true if a closed door in `opening` blocks `rays`.
static inline bool is_opening_blocked(const absportal_scheme *scheme, const view_rays *rays,
                                      const region_opening *opening) {
    return is_opening_closed(scheme, opening) && !vci_may_clip_door_panel(rays, &opening->polygon);
}

eye_side vci_absportal_get_eye_side(const absportal_scheme *scheme, region_query *query,
                                    uint32_t region_id);
// Returns the filter that consists of a region's surface and the frusta through its open openings.
// The eye must not straddle that surface.
multi_frustum_filter vci_absportal_get_filter(const absportal_scheme *scheme, region_query *query,
                                              uint32_t region_id);
// Returns true if a region's surface lies between the eye and all of `box`.
bool vci_absportal_separates(const absportal_scheme *scheme, region_query *query,
                             uint32_t region_id, const vc_box *box);
// Returns true if all entities in `cell` are hidden; or if it has none, its whole region.
bool vci_absportal_is_content_hidden(const absportal_scheme *scheme, region_query *query,
                                     uint32_t cell);

// The query callbacks of vc_plugin, in region_state.c, gather.c and inspect.c.
size_t vci_absportal_get_scratch_size(const void *self);
void vci_absportal_begin_query(const void *self, const vc_pass *pass);
void vci_absportal_classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                                  uint32_t count, uint8_t *verdicts);
uint32_t vci_absportal_collect_visible(const void *self, const vc_pass *pass, uint32_t *out);
uint32_t vci_absportal_filter_visible(const void *self, const vc_pass *pass, uint32_t *ids,
                                      uint32_t count);
void vci_absportal_explain(const void *self, const vc_pass *pass, uint32_t id, char *text,
                           size_t size);
void vci_absportal_draw(const void *self, const vc_pass *pass, const vc_canvas *canvas);

#endif
