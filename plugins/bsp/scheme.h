// The state of the `bsp` scheme. It keeps an entity that is in a cluster of the observer's PVS, and
// in an area that no closed door disconnects from the observer.
#ifndef PLUGINS_BSP_SCHEME_H
#define PLUGINS_BSP_SCHEME_H

#include "common/bsp/door_index.h"
#include "plugins/bsp/areas.h"
#include "plugins/bsp/dynamic_set.h"
#include "plugins/bsp/static_set.h"

// An entity's location is its slot in the static set, or LOCATION_DYNAMIC plus its slot in the
// dynamic set, or one of the last two values.
constexpr uint32_t LOCATION_DYNAMIC = 1U << 31;
constexpr uint32_t LOCATION_PENDING = VC_NONE - 1; // It gets a slot at the next commit.
constexpr uint32_t LOCATION_ABSENT = VC_NONE;

typedef struct bsp_scheme {
    leaf_index leaves;
    uint32_t cluster_count;      // 0 if there is no PVS.
    uint32_t *area_portal_doors; // By area portal: the Stage's door, or VC_NONE.
    door_index door_panels;
    bsp_static_set static_set;
    bsp_dynamic_set dynamic_set;

    // By entity id.
    uint32_array locations;
    DYNAMIC_ARRAY(uint64_t) area_masks;
    DYNAMIC_ARRAY(bool) is_new; // It has never moved, and joins the static set at its next rebuild.

    uint32_array pending_ids; // May contain duplicates, and ids that are no longer pending.
    uint32_t new_count;       // The number of entities with `is_new`.
    // The entity count at which the static set last exceeded its memory budget, or 0.
    uint32_t rejected_count;

    // The largest group capacity that each set has had.
    uint32_t max_static_group_count, max_dynamic_group_count;
    // The offsets of a query's arrays in the scratch memory, and its total size; see query.c.
    struct {
        size_t area_parents, connected_areas, stack, start_bitset, start_clusters, visible_clusters;
        size_t static_masks, dynamic_masks, has_dynamic_mask, size;
    } layout;
} bsp_scheme;

// Sets `scheme->layout`. Call it after each commit.
void vci_bsp_update_scratch_layout(bsp_scheme *scheme);

// The query callbacks of vc_plugin: begin, verdicts, gather, narrow, explain and draw.
void vci_bsp_begin_query(const void *self, const vc_pass *pass);
void vci_bsp_classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                            uint32_t count, uint8_t *verdicts);
uint32_t vci_bsp_collect_visible(const void *self, const vc_pass *pass, uint32_t *out);
uint32_t vci_bsp_filter_visible(const void *self, const vc_pass *pass, uint32_t *ids,
                                uint32_t count);
void vci_bsp_explain_entity(const void *self, const vc_pass *pass, uint32_t id, char *text,
                            size_t size);
void vci_bsp_draw_doors(const void *self, const vc_pass *pass, const vc_canvas *canvas);

#endif
