// The checks of SCRIPT_DATA_UPDATES. One Stage applies each change to the level data incrementally,
// through `retake`. Another creates a new scheme from the same data. The first must keep every
// entity that the second keeps.
#include "common/base/random.h"
#include "conform/checks/test_run.h"

// A plugin may reject a mutation, so a step tries up to this many.
constexpr int MAX_MUTATION_ATTEMPTS = 4;

static test_stage *get_updated_stage(test_run *run) { return &run->stages[0]; }
static test_stage *get_rebuilt_stage(test_run *run) { return &run->stages[1]; }

// Returns the next value of `data_type`, which may be nullptr, and describes it in
// `run->data_change`.
static const void *choose_data(test_run *run, const char *data_type, uint64_t *random_state,
                               memory_arena *arena) {
    const vc_value *current = vc_stage_data(get_updated_stage(run)->stage, data_type);
    uint32_t choice = rng_below(random_state, 16);
    bool is_removed = choice == 0 && current, is_restored = choice < 4 || !current;
    snprintf(run->data_change, sizeof run->data_change, "%.60s%s", data_type,
             is_removed    ? " removed"
             : is_restored ? " restored"
                           : "");
    if (is_removed) return nullptr;
    if (is_restored) return vci_scene_get_data(run->job->scene, data_type);
    if (!is_third_party_data_type(data_type)) {
        vci_scene_edit_data(run->job->scene, rng_next(random_state), &run->reference.arena,
                            run->scene);
        vci_append_format(run->data_change, sizeof run->data_change, " edited");
        return vci_scene_get_data(run->scene, data_type);
    }
    vc_value changed =
        vci_mutate_value(current, random_state, run->scene->number % 2, arena, run->data_change);
    return vci_arena_copy(arena, &changed, 1, sizeof changed);
}

static vc_status rebuild_scheme(test_run *run, const char *data_type, const void *data,
                                vc_error *error) {
    vc_stage *stage = get_rebuilt_stage(run)->stage;
    vci_set_child_activity(run->job, run->result, "when it was started on changed level data", "");
    RETURN_IF_ERROR(vc_stage_set_data(stage, data_type, data, error));
    return vc_stage_set_chain(stage, run->job->desc->plugin, error);
}

// Returns nullptr if the scene has no data that the plugin reads.
static const char *choose_data_type(const test_run *run, uint64_t *random_state) {
    const plugin_profile *profile = run->job->profile;
    uint32_t first = rng_below(random_state, profile->data_type_count);
    for (uint32_t i = 0; i < profile->data_type_count; i++) {
        const char *data_type = profile->data_types[(first + i) % profile->data_type_count];
        if (vci_scene_get_data(run->job->scene, data_type)) return data_type;
    }
    return nullptr;
}

void vci_update_level_data(test_run *run, uint64_t seed) {
    test_stage *updated = get_updated_stage(run), *rebuilt = get_rebuilt_stage(run);
    const char *data_type = choose_data_type(run, &seed);
    if (!data_type) return;
    bool is_accepted = false;
    for (int attempt = 0; attempt < MAX_MUTATION_ATTEMPTS && !is_accepted; attempt++) {
        memory_arena arena = {};
        vci_set_child_activity(run->job, run->result, nullptr, nullptr);
        const void *data = choose_data(run, data_type, &seed, &arena);
        if (arena.failed || run->reference.arena.failed)
            (void)vci_set_memory_error(&run->result->error);
        bool is_mutated = data && is_third_party_data_type(data_type) &&
                          data != vci_scene_get_data(run->job->scene, data_type);
        run->result->has_unvalidated_data = is_mutated;
        is_accepted =
            !run->result->error.code && rebuild_scheme(run, data_type, data, nullptr) == VC_OK;
        run->result->has_unvalidated_data = false;
        run->has_mutated_data |= is_accepted && is_mutated;
        vci_arena_free(&arena);
    }
    if (is_accepted) {
        CALL_OR_RETURN(run, updated,
                       vc_stage_set_data(updated->stage, data_type,
                                         vc_stage_data(rebuilt->stage, data_type), &error));
        run->has_edits = true;
    } else {
        snprintf(run->data_change, sizeof run->data_change, "%.60s", data_type);
        CALL_OR_RETURN(
            run, rebuilt,
            rebuild_scheme(run, data_type, vc_stage_data(updated->stage, data_type), &error));
    }
}

void vci_check_updated_scheme(test_run *run, const vc_observer *observer) {
    test_stage *updated = get_updated_stage(run), *rebuilt = get_rebuilt_stage(run);
    vc_ids expected, actual;
    vci_set_child_activity(run->job, run->result, "in a query after its level data changed", "");
    run->result->has_unvalidated_data = run->has_mutated_data;
    CALL_OR_RETURN(run, rebuilt, vc_query_run(rebuilt->query, observer, &expected, &error));
    run->result->has_unvalidated_data = false;
    CALL_OR_RETURN(run, updated, vc_query_run(updated->query, observer, &actual, &error));
    vci_mark_kept_entities(run, actual);
    for (uint32_t i = 0; i < expected.count && !has_run_ended(run); i++) {
        uint32_t id = expected.ids[i];
        CHECK_THAT(
            run, updated, VC_CHECK_LOST, id >= run->reference.entity_limit || run->kept[id],
            "entity %u is culled after `retake`, but a new scheme on the same data keeps it; "
            "the last change: %s",
            id, run->data_change);
    }
}
