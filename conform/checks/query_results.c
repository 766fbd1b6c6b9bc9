// Checks one query's result and Cell verdicts against the two Cell rules, the reference, and each
// other.
#include "common/base/random.h"
#include "conform/checks/test_run.h"

#include <string.h>

// The nearest Cell at or above a given Cell with each of these verdicts, or VC_NONE.
typedef struct decisive_ancestors {
    uint32_t fully_visible, invisible;
} decisive_ancestors;

uint64_t vci_hash_ids(vc_ids visible) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < visible.count; i++) sum += rng_next(&(uint64_t){visible.ids[i]});
    return sum;
}

// Returns whether the scheme alone decides if the entity is in the result: no flag, layer mask or
// earlier scheme does.
static bool is_candidate(const test_run *run, const test_stage *tested, uint32_t id) {
    const entity_state *entity = &run->reference.entities[id];
    const view_volume *volume = &run->reference.view_volume;
    return is_assigned_to_cell(entity) && !(entity->description.flags & VC_ENTITY_UNDRAWN) &&
           (!volume->view->layers || volume->view->layers & entity->description.layers) &&
           (tested->role != CHAINED || volume->is_range_query || id_filter_keeps(id));
}

// Returns why `id` must not be next in the result, as the end of a sentence; or nullptr if it may
// be.
static const char *get_stray_reason(const test_run *run, const test_stage *tested, uint32_t id) {
    if (id >= run->reference.entity_limit || !run->reference.entities[id].exists)
        return "does not exist";
    uint32_t flags = run->reference.entities[id].description.flags;
    if (run->kept[id]) return "is in it already";
    if (flags & VC_ENTITY_HIDDEN) return "is hidden";
    if (flags & VC_ENTITY_UNDRAWN) return "is undrawn";
    if (flags & VC_ENTITY_ALWAYS_VISIBLE) return nullptr;
    if (!(flags & VC_ENTITY_FRUSTUM_ONLY) && !is_candidate(run, tested, id))
        return "was not given to the scheme";
    return run->reference.visibility[id] == OUT_OF_VOLUME
               ? "is wholly outside the observer's volume"
               : nullptr;
}

static void check_id_list(test_run *run, test_stage *tested, vc_ids visible) {
    memset(run->kept, 0, run->reference.entity_limit);
    for (uint32_t i = 0; i < visible.count; i++) {
        uint32_t id = visible.ids[i];
        const char *reason = get_stray_reason(run, tested, id);
        CHECK_THAT(run, tested, VC_CHECK_STRAY, !reason, "the result has entity %u, which %s", id,
                   reason);
        if (id < run->reference.entity_limit) run->kept[id] = true;
    }
    for (uint32_t id = 0; id < run->reference.entity_limit; id++)
        if (run->reference.visibility[id] == SEEN && is_candidate(run, tested, id))
            CHECK_THAT(run, tested, VC_CHECK_LOST, run->kept[id],
                       "entity %u is culled, but a line of sight reaches it", id);
    tested->result_hash = vci_hash_ids(visible);
}

// Checks each Cell's verdict against its ancestors', and fills in `ancestors_by_cell`.
static void check_verdicts(test_run *run, test_stage *tested, const uint8_t *verdicts,
                           const uint8_t *plugin_verdicts, decisive_ancestors *ancestors_by_cell) {
    for (uint32_t i = 0; i < tested->cell_order.count; i++) {
        uint32_t cell = tested->cell_order.items[i];
        decisive_ancestors ancestors = i ? ancestors_by_cell[tested->cell_parents.items[cell]]
                                         : (decisive_ancestors){VC_NONE, VC_NONE};
        CHECK_THAT(run, tested, VC_CHECK_CALLS, plugin_verdicts[cell] <= VC_FULLY_VISIBLE,
                   "the verdict on Cell %u is %d, which is not a vc_verdict", cell,
                   plugin_verdicts[cell]);
        CHECK_THAT(run, tested, VC_CHECK_RULE_1,
                   ancestors.fully_visible == VC_NONE || verdicts[cell] != VC_INVISIBLE,
                   "Cell %u is fully visible, but Cell %u below it is invisible",
                   ancestors.fully_visible, cell);
        CHECK_THAT(run, tested, VC_CHECK_RULE_2,
                   ancestors.invisible == VC_NONE || verdicts[cell] != VC_FULLY_VISIBLE,
                   "Cell %u is invisible, but Cell %u below it is fully visible",
                   ancestors.invisible, cell);
        if (verdicts[cell] == VC_FULLY_VISIBLE) ancestors.fully_visible = cell;
        if (verdicts[cell] == VC_INVISIBLE) ancestors.invisible = cell;
        ancestors_by_cell[cell] = ancestors;
    }
}

static void check_entities_against_verdicts(test_run *run, test_stage *tested,
                                            const decisive_ancestors *ancestors_by_cell) {
    const vc_plugin *plugin = vc_scheme_plugin(tested->stage, tested->scheme);
    bool has_fast_path = plugin->gather || plugin->narrow;
    for (uint32_t id = 0; id < run->reference.entity_limit; id++) {
        if (!is_candidate(run, tested, id)) continue;
        decisive_ancestors ancestors =
            ancestors_by_cell[vc_scheme_cell_of(tested->stage, tested->scheme, id)];
        CHECK_THAT(run, tested, has_fast_path ? VC_CHECK_FAST_PATHS : VC_CHECK_RULE_1,
                   ancestors.fully_visible == VC_NONE || run->kept[id],
                   "Cell %u is fully visible, but entity %u in or below it is culled",
                   ancestors.fully_visible, id);
        if (ancestors.invisible == VC_NONE) continue;
        CHECK_THAT(run, tested, has_fast_path ? VC_CHECK_FAST_PATHS : VC_CHECK_RULE_2,
                   !run->kept[id], "Cell %u is invisible, but entity %u in or below it is returned",
                   ancestors.invisible, id);
        CHECK_THAT(run, tested, VC_CHECK_RULE_2, run->reference.visibility[id] != SEEN,
                   "Cell %u is invisible, but a line of sight reaches entity %u in or below it",
                   ancestors.invisible, id);
    }
}

static void add_culling_statistics(test_run *run, test_stage *tested, const uint8_t *verdicts,
                                   const uint8_t *plugin_verdicts) {
    vc_conform_culling *statistics = &run->result->culling;
    for (uint32_t id = 0; id < run->reference.entity_limit; id++) {
        if (!is_candidate(run, tested, id)) continue;
        statistics->entities++;
        statistics->in_volume += run->reference.visibility[id] >= IN_VOLUME || run->kept[id];
        statistics->kept += run->kept[id];
        statistics->seen += run->reference.visibility[id] == SEEN;
    }
    for (uint32_t i = 0; i < tested->cell_order.count; i++) {
        uint32_t cell = tested->cell_order.items[i];
        if (!vc_scheme_content(tested->stage, tested->scheme, cell, &(vc_box){})) continue;
        statistics->verdicts[verdicts[cell]]++;
        statistics->own[plugin_verdicts[cell] % countof(statistics->own)]++;
    }
}

// `verdicts` has capacity for two verdicts for each Cell.
static void check_cell_rules(test_run *run, test_stage *tested, const vc_observer *observer,
                             uint8_t *verdicts, decisive_ancestors *ancestors_by_cell) {
    uint8_t *plugin_verdicts = verdicts + tested->cell_parents.count;
    CALL_OR_RETURN(run, tested,
                   vc_query_verdicts(tested->query, observer, tested->scheme, verdicts,
                                     plugin_verdicts, &error));
    check_verdicts(run, tested, verdicts, plugin_verdicts, ancestors_by_cell);
    check_entities_against_verdicts(run, tested, ancestors_by_cell);
    // The reference bounds a spot light by its sphere, which would distort the statistics.
    const view_volume *volume = &run->reference.view_volume;
    if (tested->role == STANDALONE && !volume->is_range_query &&
        volume->view->type != VIEW_SPOT_LIGHT)
        add_culling_statistics(run, tested, verdicts, plugin_verdicts);
}

void vci_mark_kept_entities(test_run *run, vc_ids visible) {
    memset(run->kept, 0, run->reference.entity_limit);
    for (uint32_t i = 0; i < visible.count; i++)
        if (visible.ids[i] < run->reference.entity_limit) run->kept[visible.ids[i]] = true;
}

void vci_check_sight_targets(test_run *run, test_stage *tested, const vc_observer *observer) {
    const scene_view *view = run->reference.view_volume.view;
    vc_ids visible;
    CALL_OR_RETURN(run, tested, vc_query_run(tested->query, observer, &visible, &error));
    vci_mark_kept_entities(run, visible);
    for (uint32_t i = 0; i < view->target_count; i++) {
        uint32_t id = run->ids[view->targets[i].entity];
        vec3 point = view->targets[i].point;
        if (id == VC_NONE || !is_candidate(run, tested, id)) continue;
        CHECK_THAT(run, tested, VC_CHECK_LOST,
                   run->kept[id] || !vci_reference_sees_entity_through(&run->reference, id, point),
                   "entity %u is culled, but a line of sight reaches it through [%.9g, %.9g, %.9g]",
                   id, point.x, point.y, point.z);
    }
}

void vci_check_query_result(test_run *run, test_stage *tested, const vc_observer *observer) {
    vc_ids visible;
    CALL_OR_RETURN(run, tested, vc_query_run(tested->query, observer, &visible, &error));
    if (tested->role == OTHER_SIMD) {
        CHECK_THAT(run, tested, VC_CHECK_SIMD, vci_hash_ids(visible) == run->stages[0].result_hash,
                   "the result differs from that of %s", vc_simd_name(vc_simd_best()));
        return;
    }
    check_id_list(run, tested, visible);
    uint8_t *verdicts = vci_allocate(nullptr, tested->cell_parents.count, 2);
    decisive_ancestors *ancestors_by_cell =
        vci_allocate(nullptr, tested->cell_parents.count, sizeof *ancestors_by_cell);
    if (verdicts && ancestors_by_cell)
        check_cell_rules(run, tested, observer, verdicts, ancestors_by_cell);
    else (void)vci_set_memory_error(&run->result->error);
    vci_free(nullptr, verdicts);
    vci_free(nullptr, ancestors_by_cell);
}
