// The functions of inspect.h that report a scheme's Cells, their entities and their visibility.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "core/query/query.h"

#include <string.h>
#include <viscell/inspect.h>

// Returns nullptr if `scheme_index` is out of range, or if the Stage has uncommitted edits.
static const scheme_instance *find_committed_scheme(const vc_stage *stage, uint32_t scheme_index) {
    return scheme_index < stage->scheme_count && stage_is_committed(stage)
               ? stage->schemes[scheme_index]
               : nullptr;
}

uint32_t vc_scheme_count(const vc_stage *stage) {
    if (stage == nullptr) return 0;
    return stage->scheme_count;
}

const vc_plugin *vc_scheme_plugin(const vc_stage *stage, uint32_t scheme) {
    if (stage == nullptr) return nullptr;
    return scheme < stage->scheme_count ? &stage->schemes[scheme]->plugin : nullptr;
}

uint32_t vc_scheme_cell_limit(const vc_stage *stage, uint32_t scheme) {
    if (stage == nullptr) return 0;
    const scheme_instance *instance = find_committed_scheme(stage, scheme);
    return !instance                     ? 0
           : instance->plugin.cell_limit ? instance->plugin.cell_limit(instance->self)
                                         : 1;
}

bool vc_scheme_cell(const vc_stage *stage, uint32_t scheme, uint32_t cell, vc_cell *info) {
    if (stage == nullptr || info == nullptr) return false;
    if (cell >= vc_scheme_cell_limit(stage, scheme)) return false;
    const scheme_instance *instance = stage->schemes[scheme];
    *info = (vc_cell){.parent = instance->plugin.cell ? 0 : VC_NONE};
    return !instance->plugin.cell || instance->plugin.cell(instance->self, cell, info);
}

bool vc_scheme_content(const vc_stage *stage, uint32_t scheme, uint32_t cell, vc_box *bounds) {
    if (stage == nullptr || bounds == nullptr) return false;
    const scheme_instance *instance = find_committed_scheme(stage, scheme);
    return instance && instance->host.content(&instance->host, cell, bounds);
}

uint32_t vc_scheme_next_entity(const vc_stage *stage, uint32_t scheme, uint32_t cell,
                               uint32_t *cursor) {
    if (stage == nullptr || cursor == nullptr) return VC_NONE;
    const scheme_instance *instance = find_committed_scheme(stage, scheme);
    const cell_node *node = instance ? store_find_node(&instance->store, cell) : nullptr;
    uint32_t id = VC_NONE;
    while (node && id == VC_NONE && *cursor < node->entities.slot_count)
        id = packed_bvh_get_ids(&node->entities)[(*cursor)++];
    uint32_t tree_slot_count = node ? node->entities.slot_count : 0;
    if (instance && id == VC_NONE && cell == VC_ROOT &&
        *cursor - tree_slot_count < instance->store.dynamic_list.slot_count)
        id = packed_bvh_get_ids(&instance->store.dynamic_list)[(*cursor)++ - tree_slot_count];
    return id;
}

uint32_t vc_scheme_cell_of(const vc_stage *stage, uint32_t scheme, uint32_t id) {
    if (stage == nullptr) return VC_NONE;
    const scheme_instance *instance = find_committed_scheme(stage, scheme);
    return instance && id < instance->store.locations.count
               ? instance->store.locations.items[id].cell
               : VC_NONE;
}

bool vc_scheme_accepts(const vc_stage *stage, uint32_t scheme, uint32_t cell, uint32_t id) {
    if (stage == nullptr) return false;
    vc_cell info;
    if (vc_scheme_cell_of(stage, scheme, id) == VC_NONE ||
        !vc_scheme_cell(stage, scheme, cell, &info))
        return false;
    const scheme_instance *instance = stage->schemes[scheme];
    if (instance->store.locations.items[id].is_dynamic) return cell == VC_ROOT;
    return !instance->plugin.accepts || instance->plugin.accepts(instance->self, cell, id);
}

// Writes the plugin's vc_verdict for each Cell to `own`. With `should_merge`, `own` holds the
// values for earlier cube map faces, and a Cell on which they differ becomes VC_PARTLY_VISIBLE.
static void classify_all_cells(vc_query *query, uint32_t scheme_index, const vc_observer *observer,
                               bool should_merge, uint8_t *own) {
    constexpr uint32_t CELL_BATCH_SIZE = 256;
    const scheme_instance *scheme = query->stage->schemes[scheme_index];
    const vc_plugin *plugin = &scheme->plugin;
    const vc_pass *pass = vci_query_begin_scheme(query, scheme_index, observer, true);
    uint32_t id_limit = vc_scheme_cell_limit(query->stage, scheme_index);
    for (uint32_t cell = 0; cell < id_limit;) {
        uint32_t cells[CELL_BATCH_SIZE], count = 0;
        uint8_t cell_visibility[CELL_BATCH_SIZE];
        for (vc_cell info; cell < id_limit && count < CELL_BATCH_SIZE; cell++)
            if (vc_scheme_cell(query->stage, scheme_index, cell, &info)) cells[count++] = cell;
            else own[cell] = VC_PARTLY_VISIBLE;
        memset(cell_visibility,
               plugin->gather || plugin->narrow ? VC_PARTLY_VISIBLE : VC_FULLY_VISIBLE, count);
        if (plugin->verdicts && count)
            plugin->verdicts(scheme->self, pass, cells, count, cell_visibility);
        for (uint32_t i = 0; i < count; i++)
            own[cells[i]] = should_merge && own[cells[i]] != cell_visibility[i]
                                ? VC_PARTLY_VISIBLE
                                : cell_visibility[i];
    }
}

vc_status vc_query_verdicts(vc_query *query, const vc_observer *observer, uint32_t scheme,
                            uint8_t *verdicts, uint8_t *own, vc_error *error) {
    REQUIRE_NON_NULL(error, query, observer);
    const vc_stage *stage = query->stage;
    RETURN_IF_ERROR(vci_query_prepare(query, observer, error));
    if (scheme >= stage->scheme_count)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "scheme is %u, but the chain has %u schemes",
                             scheme, stage->scheme_count);
    if (!own) own = verdicts;
    if (!own) return VC_OK;
    uint32_t id_limit = vc_scheme_cell_limit(stage, scheme);
    if (observer->sight == VC_SIGHT_NONE) memset(own, VC_FULLY_VISIBLE, id_limit);
    else
        for (uint32_t face_index = 0; face_index < query_get_face_count(query, observer);
             face_index++) {
            vc_observer face;
            classify_all_cells(query, scheme,
                               vci_query_get_face(query, observer, face_index, &face),
                               face_index > 0, own);
        }
    for (uint32_t cell = 0; verdicts && cell < id_limit; cell++) {
        const vc_volume *volume = &observer->volume;
        vc_box content;
        if (!vc_scheme_content(stage, scheme, cell, &content)) {
            verdicts[cell] = VC_PARTLY_VISIBLE;
            continue;
        }
        uint8_t volume_visibility =
            (uint8_t)stage->kernels->classify_aabb(volume, volume_test_mask(volume), &content);
        verdicts[cell] = own[cell] < volume_visibility ? own[cell] : volume_visibility;
    }
    return VC_OK;
}
