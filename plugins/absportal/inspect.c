// The `explain` and `draw` callbacks, which describe what the regions hide.
#include "common/base/message.h"
#include "plugins/absportal/scheme.h"

// Appends to the buffer `text` of `size` bytes, which the calling function has.
#define APPEND_TEXT(...) vci_append_format(text, size, __VA_ARGS__)

static void append_hidden_reason(const absportal_scheme *scheme, uint32_t region_id,
                                 bool is_eye_inside, uint32_t frustum_count, char *text,
                                 size_t size) {
    const region_record *region = &scheme->regions.items[region_id];
    const vc_region *source = &scheme->data->regions[region_id - 1];
    uint32_t closed_count = 0;
    APPEND_TEXT("%s region %s, and ", is_eye_inside ? "the eye is in" : "it is in", source->name);
    if (frustum_count == 1) APPEND_TEXT("it is beside the one opening in view");
    else if (frustum_count) APPEND_TEXT("it is beside all %u openings in view", frustum_count);
    else APPEND_TEXT("no open opening is in view");
    for (uint32_t i = 0; i < region->opening_count; i++)
        if (is_opening_closed(scheme, &region->openings[i]))
            APPEND_TEXT("%s%s", closed_count++ ? ", " : " (closed: ", source->openings[i].door);
    if (closed_count) APPEND_TEXT(")");
}

// Appends the opening by which the entity `id` is visible, if `region_id` applies to it. If there
// is none, replaces `text` by the reason and returns false.
static bool explain_region(const absportal_scheme *scheme, region_query *query, uint32_t region_id,
                           uint32_t id, char *text, size_t size) {
    const vc_region *source = &scheme->data->regions[region_id - 1];
    if (!vci_absportal_separates(scheme, query, region_id, &scheme->index.host->world->boxes[id]))
        return true;
    bool is_eye_inside = vci_absportal_get_eye_side(scheme, query, region_id) == EYE_INSIDE;
    const multi_frustum_filter filter = vci_absportal_get_filter(scheme, query, region_id);
    for (uint32_t i = 0; i < filter.frustum_count; i++) {
        if (!vci_volume_keeps_entity(scheme->index.host, &filter.frusta[i], id)) continue;
        uint32_t opening_index =
            query->frustum_openings[query->states[region_id].first_frustum + i];
        APPEND_TEXT("%s %s region %s by ", text[0] ? "," : "seen",
                    is_eye_inside ? "out of" : "into", source->name);
        if (source->openings[opening_index].door)
            APPEND_TEXT("door %s", source->openings[opening_index].door);
        else APPEND_TEXT("opening %u", opening_index);
        return true;
    }
    text[0] = 0;
    append_hidden_reason(scheme, region_id, is_eye_inside, filter.frustum_count, text, size);
    return false;
}

void vci_absportal_explain(const void *self, const vc_pass *pass, uint32_t id, char *text,
                           size_t size) {
    const absportal_scheme *scheme = self;
    region_query *query = pass->scratch;
    const region_record *entity_region =
        &scheme->regions.items[scheme->index.entity_cells.items[id]];
    for (uint32_t i = 0; i < query->eye_region_count; i++)
        if (!explain_region(scheme, query, query->eye_regions[i], id, text, size)) return;
    for (uint32_t i = 0; i < entity_region->enclosing_regions.count; i++)
        if (!explain_region(scheme, query, entity_region->enclosing_regions.items[i], id, text,
                            size))
            return;
    if (!text[0]) APPEND_TEXT("no region's surface lies between it and the eye");
}

void vci_absportal_draw(const void *self, const vc_pass *pass, const vc_canvas *canvas) {
    static const portal_frustum all_rays;
    const absportal_scheme *scheme = self;
    region_query *query = pass->scratch;
    for (uint32_t region_id = 1; region_id < scheme->index.cell_count; region_id++) {
        const region_record *region = &scheme->regions.items[region_id];
        eye_side side = vci_absportal_get_eye_side(scheme, query, region_id);
        bool is_tested =
            side != EYE_STRADDLING && !vci_absportal_is_content_hidden(scheme, query, region_id);
        for (uint32_t i = 0; i < region->opening_count; i++) {
            const region_opening *opening = &region->openings[i];
            const directed_polygon portal = {&opening->polygon, side == EYE_OUTSIDE};
            portal_frustum frustum;
            inline_polygon section;
            bool is_crossed =
                is_tested && opening->polygon.corner_count &&
                !is_opening_blocked(scheme, &query->rays, opening) &&
                vci_portal_frustum_clip(&query->rays, &all_rays, portal, &frustum, &section);
            vci_portal_polygon_draw(&opening->polygon,
                                    is_crossed                           ? VC_INK_PORTAL_PASSED
                                    : is_opening_closed(scheme, opening) ? VC_INK_PORTAL_CLOSED
                                                                         : VC_INK_PORTAL_UNSEEN,
                                    canvas);
            if (is_crossed)
                vci_portal_frustum_draw(&query->rays, &frustum, portal, &region->box, canvas);
        }
    }
}
