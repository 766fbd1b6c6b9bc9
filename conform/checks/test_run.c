// Runs a scene's script on each Stage of a test run, and calls the checks after each step.
#include "conform/checks/test_run.h"

#include "common/base/invariant.h"
#include "common/base/random.h"

// The size of the pool for the CHAINED Stage and for the thread check.
constexpr int THREAD_COUNT = 4;
// Fault injection repeats each commit many times, so only one scene in this many has it.
constexpr int FAULT_INJECTION_PERIOD = 3;

bool vci_record_check_failure(test_run *run, const test_stage *tested, vc_check check,
                              const char *format, ...) {
    // The Stages without fault injection have passed this step, so the recovery is at fault.
    if (tested->role == FAULT_INJECTED) check = VC_CHECK_MEMORY;
    run->step_failed = true;
    run->result->ran |= 1U << check;
    if (run->result->failed >> check & 1) return false;
    run->result->failed_steps[check] = run->result->step;
    run->result->failed |= 1U << check;
    char *message = run->result->messages[check];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof run->result->messages[check], format, arguments);
    va_end(arguments);
    vci_append_format(message, sizeof run->result->messages[check], "%s", tested->message_suffix);
    return false;
}

void vci_record_call_failure(test_run *run, const test_stage *tested, const vc_error *error) {
    // The core validates each Cell that receives an entity, and rejects an invalid tree.
    bool is_tree_error = error->code == VC_ERROR_PLUGIN;
    vci_record_check_failure(run, tested, is_tree_error ? VC_CHECK_TREE : VC_CHECK_CALLS, "%s",
                             error->message);
}

static uint32_t filter_ids(const void *, const vc_pass *, uint32_t *ids, uint32_t count) {
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (id_filter_keeps(ids[i])) ids[kept_count++] = ids[i];
    return kept_count;
}

static const vc_plugin id_filter = {VC_PLUGIN_HEAD, .name = "conform-id-filter",
                                    .narrow = filter_ids};

static void set_stage_data(test_run *run, test_stage *tested) {
    const plugin_profile *profile = run->job->profile;
    for (uint32_t i = 0; i < profile->data_type_count; i++) {
        const void *data = vci_scene_get_data(run->scene, profile->data_types[i]);
        if (data)
            CALL_OR_RETURN(run, tested,
                           vc_stage_set_data(tested->stage, profile->data_types[i], data, &error));
    }
}

static void create_stage(test_run *run, test_stage *tested, vc_simd simd) {
    const vc_conform_desc *desc = run->job->desc;
    size_t plugin_count = 0;
    while (desc->plugins && desc->plugins[plugin_count]) plugin_count++;
    const vc_plugin **plugins =
        vci_arena_allocate(&run->reference.arena, plugin_count + 2, sizeof *plugins);
    if (!plugins) {
        (void)vci_set_memory_error(&run->result->error);
        return;
    }
    for (size_t i = 0; i <= plugin_count; i++)
        plugins[i] = i < plugin_count ? desc->plugins[i] : &id_filter;
    vc_stage_desc stage_desc = {.plugin_path = desc->plugin_path, .plugins = plugins, .simd = simd};
    stage_desc.up = run->scene->up;
    stage_desc.allocator = vci_make_tracking_allocator(&tested->heap);
    if (tested->role == CHAINED) stage_desc.jobs = vc_pool_jobs(run->pool);
    CALL_OR_RETURN(run, tested, vc_stage_create(&stage_desc, &tested->stage, &error));

    set_stage_data(run, tested);
    tested->heap.is_querying = true;
    CALL_OR_RETURN(run, tested, vc_query_create(tested->stage, &tested->query, &error));
    tested->heap.is_querying = false;
}

static void add_stage(test_run *run, stage_role role, vc_simd simd, const char *message_suffix) {
    ASSERT_INVARIANT(run->stage_count < MAX_STAGE_COUNT);
    test_stage *tested = &run->stages[run->stage_count++];
    tested->role = role;
    tested->scheme = role == CHAINED;
    if (*message_suffix)
        snprintf(tested->message_suffix, sizeof tested->message_suffix, " (%s)", message_suffix);
    if (!has_run_ended(run)) create_stage(run, tested, simd);
}

// The first commit sets the chain, so that the scheme starts with the initial entities.
static vc_status commit_once(test_run *run, test_stage *tested, vc_error *error) {
    if (run->has_chain) return vc_stage_commit(tested->stage, error);
    constexpr size_t CHAIN_SIZE = 4200; // A path of PATH_MAX bytes, and the filter's name.
    char chain[CHAIN_SIZE] = "";
    if (tested->role == CHAINED) vci_append_format(chain, sizeof chain, "%s,", id_filter.name);
    vci_append_format(chain, sizeof chain, "%s", run->job->desc->plugin);
    return vc_stage_set_chain(tested->stage, chain, error);
}

// Fails an early allocation, and then successively later ones, until a commit succeeds.
static vc_status commit_with_allocation_failures(test_run *run, test_stage *tested,
                                                 vc_error *error) {
    uint64_t random_state = run->scene->number;
    for (uint32_t request_offset = 1;;
         request_offset += 1 + rng_below(&random_state, request_offset / 32 + 1)) {
        tested->heap.failing_request = tested->heap.request_count + request_offset;
        vc_status status = commit_once(run, tested, error);
        bool has_injected_failure = tested->heap.request_count >= tested->heap.failing_request;
        tested->heap.failing_request = 0;
        run->result->ran |= 1U << VC_CHECK_MEMORY;
        if (status != VC_ERROR_MEMORY || !has_injected_failure) return status;
    }
}

static void commit_and_check(test_run *run) {
    for (test_stage *tested = run->stages;
         tested < run->stages + run->stage_count && !has_run_ended(run); tested++) {
        vci_set_child_activity(run->job, run->result, "in a commit", tested->message_suffix);
        CALL_OR_RETURN(run, tested,
                       tested->role == FAULT_INJECTED
                           ? commit_with_allocation_failures(run, tested, &error)
                           : commit_once(run, tested, &error));
        vci_set_child_activity(run->job, run->result, "when asked about its Cells",
                               tested->message_suffix);
        vci_check_cell_tree(run, tested);
    }
    run->has_chain = true;
    run->has_edits = false;
    run->result->ran |= 1U << VC_CHECK_CALLS;
}

static vc_status apply_edit(vc_stage *stage, const scene_step *step, uint32_t *id,
                            vc_error *error) {
    vc_entity entity = vc_stage_entity(stage, *id);
    switch (step->type) {
    case STEP_MOVE: return vc_entity_move(stage, entity, step->transform, error);
    case STEP_RESIZE: return vc_entity_set_bounds(stage, entity, &step->bounds, error);
    case STEP_SET_FLAGS: return vc_entity_set_flags(stage, entity, step->flags, true, error);
    case STEP_CLEAR_FLAGS: return vc_entity_set_flags(stage, entity, step->flags, false, error);
    case STEP_REMOVE: return vc_entity_remove(stage, entity, error);
    default: break;
    }
    vc_entity_desc desc = {.bounds = step->bounds, .layers = step->layers, .flags = step->flags};
    desc.transform = step->has_transform ? step->transform : nullptr;
    desc.model = step->model;
    RETURN_IF_ERROR(vc_entity_add(stage, &desc, &entity, error));
    *id = entity.id;
    return VC_OK;
}

static void apply_edit_to_all_stages(test_run *run, const scene_step *step) {
    ASSERT_INVARIANT(step->entity < run->scene->entity_count);
    uint32_t *id = &run->ids[step->entity];
    if (step->type != STEP_ADD && *id == VC_NONE) return;
    for (test_stage *tested = run->stages; tested < run->stages + run->stage_count; tested++)
        CALL_OR_RETURN(run, tested, apply_edit(tested->stage, step, id, &error));
    vci_reference_apply_edit(&run->reference, *id, step);
    if (step->type == STEP_REMOVE) *id = VC_NONE;
    run->has_removed |= step->type == STEP_REMOVE;
    run->has_edits = true;
}

static void run_set_data_step(test_run *run, uint64_t seed) {
    if (run->scene->script == SCRIPT_DATA_UPDATES) {
        if (run->has_edits || !run->has_chain) commit_and_check(run);
        if (!has_run_ended(run)) vci_update_level_data(run, seed);
        return;
    }
    vci_scene_edit_data(run->job->scene, seed, &run->reference.arena, run->scene);
    if (!vci_reference_reload_authored_data(&run->reference))
        (void)vci_set_memory_error(&run->result->error);
    for (test_stage *tested = run->stages;
         tested < run->stages + run->stage_count && !has_run_ended(run); tested++)
        set_stage_data(run, tested);
    run->has_edits = true;
}

// Adds hidden entities in place of those that shrinking removed, so that the next id is `next_id`.
static void add_placeholder_entities(test_run *run, uint32_t next_id) {
    if (run->has_removed || !scene_requires_stable_ids(run->scene)) return;
    for (uint32_t id = vc_stage_id_limit(run->stages[0].stage); id < next_id; id++)
        apply_edit_to_all_stages(
            run, &(scene_step){STEP_ADD, id, .flags = VC_ENTITY_HIDDEN, .layers = 1});
}

static void set_doors(test_run *run, test_stage *tested, const scene_view *view) {
    for (uint32_t door = 0; door < vc_door_count(tested->stage); door++) {
        bool closed = vci_scene_is_door_closed(run->scene, view, vc_door_name(tested->stage, door));
        CALL_OR_RETURN(run, tested, vc_door_set(tested->stage, door, !closed, &error));
    }
}

static void run_all_query_checks(test_run *run, test_stage *tested, const vc_observer *observer) {
    // It would repeat that failure.
    if (tested->role == FAULT_INJECTED && run->result->failed) return;
    tested->heap.is_querying = true;
    uint64_t hash_before = tested->role == STANDALONE ? vci_hash_tracked_memory(&tested->heap) : 0;
    vci_check_query_result(run, tested, observer);
    if (tested->role == STANDALONE && !has_run_ended(run)) {
        CHECK_THAT(run, tested, VC_CHECK_PURE,
                   vci_hash_tracked_memory(&tested->heap) == hash_before,
                   "a query wrote to the scheme's own memory; only the pass's scratch may change");
        vci_check_purity(run, tested, observer);
    }
    vci_set_child_activity(run->job, run->result, "when asked to explain or draw",
                           tested->message_suffix);
    if (tested->role <= CHAINED && !has_run_ended(run))
        vci_check_explanations(run, tested, observer);
    tested->heap.is_querying = false;
}

static void run_query_step(test_run *run, const scene_view *view) {
    script_type script = run->scene->script;
    vc_observer *observer = &run->observers[run->observer_count++ % MAX_OBSERVER_COUNT];
    CALL_OR_RETURN(run, run->stages, vci_scene_make_observer(view, observer, &error));
    if (run->has_edits || !run->has_chain) commit_and_check(run);
    for (uint32_t i = 0; i < run->stage_count; i++) set_doors(run, &run->stages[i], view);
    if (has_run_ended(run)) return;
    run->result->queries++;
    if (script == SCRIPT_DATA_UPDATES) {
        vci_check_updated_scheme(run, observer);
        return;
    }
    vci_set_child_activity(run->job, run->result, nullptr, nullptr);
    if (!vci_reference_set_view(&run->reference, view) ||
        (script == SCRIPT_EDITS && !vci_reference_classify_entities(&run->reference)))
        (void)vci_set_memory_error(&run->result->error);
    for (test_stage *tested = run->stages;
         tested < run->stages + run->stage_count && !has_run_ended(run); tested++) {
        vci_set_child_activity(run->job, run->result, "in a query", tested->message_suffix);
        if (script == SCRIPT_EDITS) run_all_query_checks(run, tested, observer);
        else vci_check_sight_targets(run, tested, observer);
    }
}

static void add_stages(test_run *run) {
    const conform_scene *scene = run->scene;
    add_stage(run, STANDALONE, VC_SIMD_BEST, "");
    if (scene->script == SCRIPT_DATA_UPDATES) add_stage(run, REBUILT, VC_SIMD_BEST, "");
    else add_stage(run, CHAINED, VC_SIMD_BEST, "second in a chain");
    if (scene->script != SCRIPT_EDITS) return;
    for (vc_simd simd = VC_SIMD_BASE; simd < vc_simd_best(); simd++)
        add_stage(run, OTHER_SIMD, simd, vc_simd_name(simd));
    if (scene->number % FAULT_INJECTION_PERIOD == FAULT_INJECTION_PERIOD - 1 && !scene->level)
        add_stage(run, FAULT_INJECTED, VC_SIMD_BEST, "after a failed allocation");
}

static void run_script(test_run *run) {
    const conform_scene *scene = run->scene;
    bool runs_all_checks = scene->script == SCRIPT_EDITS;
    add_stages(run);
    for (uint32_t i = 0; i < scene->steps.count && !has_run_ended(run); i++) {
        const scene_step *step = &scene->steps.items[i];
        run->result->step = i;
        if (step->type == STEP_ADD) add_placeholder_entities(run, step->entity);
        if (step->type == STEP_QUERY) run_query_step(run, step->view);
        else if (step->type == STEP_SET_DATA) run_set_data_step(run, step->seed);
        else apply_edit_to_all_stages(run, step);
        if (!runs_all_checks) continue; // The first failure ends such a script.
        bool is_last = i + 1 == scene->steps.count;
        if (step->type == STEP_QUERY && (is_last || step[1].type != STEP_QUERY) &&
            !has_run_ended(run))
            vci_check_threads(run, &run->stages[i % 2 && !is_last ? CHAINED : STANDALONE]);
        run->step_failed = false;
    }
    if (runs_all_checks && !has_run_ended(run) && run->has_chain && !scene->level)
        vci_check_malloc_leaks(run, run->stages);
}

void vci_run_scene(const test_job *job, test_result *result) {
    conform_scene current_scene = *job->scene;
    test_run run = {.job = job, .scene = &current_scene, .result = result};
    if (vci_reference_create(&run.reference, &current_scene)) {
        run.ids =
            vci_arena_allocate(&run.reference.arena, job->scene->entity_count, sizeof *run.ids);
        run.kept = vci_arena_allocate(&run.reference.arena, run.reference.entity_limit, 1);
    }
    if (!run.ids || !run.kept) (void)vci_set_memory_error(&result->error);
    else if (vc_pool_create(THREAD_COUNT, nullptr, &run.pool, &result->error) == VC_OK) {
        for (uint32_t i = 0; i < job->scene->entity_count; i++) run.ids[i] = VC_NONE;
        run_script(&run);
    }
    for (test_stage *tested = run.stages; tested < run.stages + run.stage_count; tested++) {
        vci_set_child_activity(job, result, "when its Stage was destroyed", tested->message_suffix);
        vc_query_destroy(tested->query);
        vc_stage_destroy(tested->stage);
        if (!has_run_ended(&run))
            CHECK_THAT(&run, tested, VC_CHECK_LEAKS, !tested->heap.byte_count,
                       "%zu bytes from the host are still allocated after vc_stage_destroy",
                       tested->heap.byte_count);
        vci_free_tracked_memory(&tested->heap);
        ARRAY_FREE(nullptr, tested->cell_parents);
        ARRAY_FREE(nullptr, tested->cell_order);
    }
    vc_pool_destroy(run.pool);
    vci_reference_destroy(&run.reference);
}
