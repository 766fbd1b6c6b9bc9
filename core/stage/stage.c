// The life cycle of a Stage: creation, destruction, commits and changes of chain.
#include "core/stage/stage.h"

#include "common/base/arguments.h"
#include "common/base/message.h"
#include "core/scheme/chain.h"
#include "core/scheme/loader.h"

#include <string.h>
#include <viscell/builder.h>

// A commit never frees an array of changed ids whose capacity is at most this.
constexpr uint32_t MIN_TRIMMED_CAPACITY = 256;

static void run_jobs_serially(void *, vc_task *task, void *argument, uint32_t count) {
    vc_jobs_run(nullptr, task, argument, count);
}

static vc_status validate_stage_desc(const vc_stage_desc *desc, vc_error *error) {
    if ((unsigned)desc->up > VC_AXIS_Z)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "up is %d, which is not a vc_axis",
                             (int)desc->up);
    if ((unsigned)desc->simd > (unsigned)vc_simd_best())
        return vci_set_error(error, VC_ERROR_UNSUPPORTED,
                             "simd is %d, but this machine supports nothing wider than %s",
                             (int)desc->simd, vc_simd_name(VC_SIMD_BEST));
    if (desc->jobs.run && !desc->jobs.workers)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "jobs.run is set, but jobs.workers is 0");
    for (uint32_t i = 0; desc->plugins && desc->plugins[i]; i++)
        RETURN_IF_ERROR(vci_add_error_context(error, vci_validate_plugin(desc->plugins[i], error),
                                              "linked-in plugin %u", i));
    return VC_OK;
}

// On failure, `*out` may hold a partly built Stage for the caller to destroy.
static vc_status create_without_chain(const vc_stage_desc *desc, vc_stage **out, vc_error *error) {
    RETURN_IF_ERROR(validate_stage_desc(desc, error));
    vc_stage *stage = *out = vci_allocate(&desc->allocator, 1, sizeof *stage);
    if (!stage) return vci_set_memory_error(error);
    stage->allocator = desc->allocator;
    stage->logger = desc->logger;
    stage->jobs = desc->jobs.run ? desc->jobs : (vc_jobs){run_jobs_serially, nullptr, 1};
    stage->simd = desc->simd ? desc->simd : vc_simd_best();
    stage->kernels = SIMD_SELECT(stage->simd, vci_store_kernels);
    stage->world =
        (vc_world){.up = desc->up ? desc->up : VC_AXIS_Y, .door_revision = 1, .revision = 1};
    stage->needs_full_commit = true;
    vci_entity_table_init(&stage->table, &stage->allocator, &stage->world);
    const char *path = desc->plugin_path ? desc->plugin_path : "";
    bool is_copied = (stage->plugin_path = vci_copy_string(&stage->allocator, path, strlen(path)));
    for (uint32_t i = 0; is_copied && desc->plugins && desc->plugins[i]; i++)
        is_copied = ARRAY_PUSH(&stage->allocator, stage->linked_plugins, desc->plugins[i]);
    return is_copied ? VC_OK : vci_set_memory_error(error);
}

vc_status vc_stage_build(const vc_builder *builder, const vc_stage_desc *desc, vc_stage **stage,
                         vc_error *error) {
    REQUIRE_NON_NULL(error, builder, stage);
    vc_stage_desc merged_desc = desc ? *desc : (vc_stage_desc){};
    if (!merged_desc.chain) merged_desc.chain = builder->chain;
    if (!merged_desc.up) merged_desc.up = builder->up;
    vc_stage *created = nullptr;
    vc_status status = create_without_chain(&merged_desc, &created, error);
    if (status == VC_OK && builder->fill) status = builder->fill(builder->source, created, error);
    if (status == VC_OK) status = vc_stage_set_chain(created, merged_desc.chain, error);
    if (status == VC_OK) *stage = created;
    else vc_stage_destroy(created);
    return status;
}

vc_builder vc_builder_one_cell() { return (vc_builder){}; }
vc_builder vc_builder_quadtree(vc_axis up) { return (vc_builder){.chain = "quadtree", .up = up}; }
vc_builder vc_builder_octree() { return (vc_builder){.chain = "octree"}; }

vc_status vc_stage_create(const vc_stage_desc *desc, vc_stage **stage, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    return vc_stage_build(&(vc_builder){}, desc, stage, error);
}

void vci_stage_remove_listener(vc_stage *stage, stage_listener *listener) {
    stage_listener **link = &stage->listeners;
    while (*link && *link != listener) link = &(*link)->next;
    if (*link) *link = listener->next;
}

void vc_stage_destroy(vc_stage *stage) {
    if (!stage) return;
    for (stage_listener *listener; (listener = stage->listeners);) {
        stage->listeners = listener->next;
        if (listener->destroyed) listener->destroyed(listener);
    }
    while (stage->query_counters.first) vci_unregister_query_counter(stage->query_counters.first);
    vc_allocator allocator = stage->allocator;
    while (stage->scheme_count) vci_scheme_destroy(stage->schemes[--stage->scheme_count]);
    for (uint32_t i = 0; i < stage->data.count; i++) vci_arena_free(&stage->data.items[i].arena);
    vci_authored_free(&stage->authored, &allocator);
    vci_entity_table_free(&stage->table);
    vci_name_table_free(&stage->doors, &allocator);
    const void *allocations[] = {stage->data.items,
                                 stage->signatures.indices.items,
                                 stage->signatures.is_mismatched.items,
                                 stage->closed.items,
                                 stage->unculled_entities.items,
                                 stage->linked_plugins.items,
                                 stage->plugin_path,
                                 stage->chain,
                                 stage};
    for (size_t i = 0; i < countof(allocations); i++) vci_free(&allocator, allocations[i]);
}

vc_status vci_require_committed(const vc_stage *stage, vc_error *error) {
    if (stage_is_committed(stage)) return VC_OK;
    return vci_set_error(error, VC_ERROR_STATE,
                         "the Stage has uncommitted edits; call vc_stage_commit before a query");
}

// Moves the frustum-only entities to the start of `unculled_entities`, and counts them.
static void partition_unculled_entities(vc_stage *stage) {
    uint32_t *ids = stage->unculled_entities.items, count = 0;
    for (uint32_t i = 0; i < stage->unculled_entities.count; i++) {
        const uint32_t id = ids[i];
        if (!entity_table_is_frustum_only(&stage->table, id)) continue;
        ids[i] = ids[count];
        ids[count++] = id;
    }
    stage->frustum_only_count = count;
}

// Updates `unculled_entities` and the revision. It can be repeated after a failure.
static vc_status begin_commit(vc_stage *stage, vc_error *error) {
    const entity_table *table = &stage->table;
    uint32_array *unculled = &stage->unculled_entities;
    uint32_t kept_count = 0;
    stage->world.id_limit = table->id_limit;
    stage->world.revision++;
    if (!table->has_non_move_changes) return VC_OK;
    for (uint32_t i = 0; i < unculled->count; i++)
        if (!(table->flags[unculled->items[i]] & ENTITY_FLAG_CHANGED))
            unculled->items[kept_count++] = unculled->items[i];
    unculled->count = kept_count;
    for (uint32_t i = 0; i < table->changed.count; i++) {
        uint32_t id = table->changed.items[i];
        if (entity_table_get_cull_mode(table, id) == CULL_MODE_UNCULLED &&
            !ARRAY_PUSH(&stage->allocator, *unculled, id))
            return vci_set_memory_error(error);
    }
    if (table->public_flags != nullptr) partition_unculled_entities(stage);
    return VC_OK;
}

static inline void clear_changes(vc_stage *stage) {
    uint32_array *changed = &stage->table.changed;
    uint8_t *flags = stage->table.flags;
    const uint32_t *ids = changed->items, count = changed->count;
    for (uint32_t i = 0; i < count; i++) flags[ids[i]] &= (uint8_t)~ENTITY_FLAG_CHANGED;
    // A large array is kept only while consecutive commits use at least a quarter of it.
    uint64_t change_count = count + stage->dynamic_move_count;
    uint64_t sustained_count =
        change_count < stage->last_change_count ? change_count : stage->last_change_count;
    if (changed->capacity > MIN_TRIMMED_CAPACITY && !stage->has_remote &&
        changed->capacity / 4 > sustained_count)
        ARRAY_FREE(&stage->allocator, *changed);
    stage->last_change_count = change_count;
    stage->dynamic_move_count = 0;
    changed->count = 0;
}

static void end_commit(vc_stage *stage) {
    clear_changes(stage);
    vci_authored_clear_edits(&stage->authored);
    stage->buffer_revision++;
    stage->table.has_non_move_changes = stage->needs_full_commit = stage->requires_projection =
        false;
    for (uint32_t i = 0; i < stage->scheme_count; i++) {
        const scheme_instance *scheme = stage->schemes[i];
        stage->requires_projection |=
            scheme->plugin.needs_screen && scheme->plugin.needs_screen(scheme->self);
    }
    const vc_plugin *first = &stage->schemes[0]->plugin;
    stage->is_volume_only = stage->scheme_count == 1 && !stage->requires_projection &&
                            !first->begin && !plugin_can_hide(first);
}

// Returns whether only entities in the dynamic list have moved, and no maintenance is pending.
static bool has_only_dynamic_moves(const vc_stage *stage) {
    const entity_store *store = &stage->schemes[0]->store;
    return !stage->table.changed.count && !stage->needs_full_commit &&
           store->policy.sweep_quota < VC_LANES && !store->has_degraded_bvh;
}

// Returns whether the scheme's tree should be rebuilt.
static bool update_migration_policy(vc_stage *stage, entity_store *store) {
    const entity_table *table = &stage->table;
    uint32_t entity_count =
        store_get_entity_count(store) + table->changed.count; // Hidden entities cost nothing.
    if (entity_count > table->count) entity_count = table->count;
    store->policy.dynamic_move_count += (float)stage->dynamic_move_count;
    return vci_update_migration_policy(&store->policy, entity_count, store_get_dynamic_count(store),
                                       table->changed.count + stage->dynamic_move_count,
                                       vci_collect_query_counts(&stage->query_counters));
}

vc_status vc_stage_commit(vc_stage *stage, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    if (!stage->scheme_count)
        return vc_stage_set_chain(stage, nullptr,
                                  error); // A builder's `fill` commits before there is a chain.
    scheme_instance *first = stage->schemes[0];
    bool needs_rebuild = first->allows_dynamic_list && first->start_serial &&
                         update_migration_policy(stage, &first->store);
    if (stage_is_committed(stage)) {
        // A failed restart keeps the old scheme, whereas a failed update would leave none to query.
        if (needs_rebuild && vci_scheme_restart(first))
            stage->buffer_revision++, stage->world.revision++;
        for (uint32_t i = 0; i < stage->scheme_count; i++)
            vci_store_optimize(&stage->schemes[i]->store);
        return VC_OK;
    }
    if (has_only_dynamic_moves(stage)) {
        stage->world.revision++;
        clear_changes(stage);
        return VC_OK;
    }
    stage->data_revision += stage->needs_full_commit;
    stage->needs_full_commit = true; // Until every scheme has succeeded.
    RETURN_IF_ERROR(begin_commit(stage, error));
    for (uint32_t i = 0; i < stage->scheme_count; i++)
        RETURN_IF_ERROR(vci_scheme_commit(stage->schemes[i], error));
    end_commit(stage);
    return VC_OK;
}

vc_status vc_stage_set_chain(vc_stage *stage, const char *chain, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    if (!chain) chain = "";
    scheme_instance *schemes[VC_MAX_SCHEMES];
    uint32_t count = 0;
    char *chain_copy = vci_copy_string(&stage->allocator, chain, strlen(chain));
    vc_status status = chain_copy ? vci_open_chain(stage, chain, schemes, &count, error)
                                  : vci_set_memory_error(error);
    if (status == VC_OK) status = begin_commit(stage, error);
    for (uint32_t i = 0; status == VC_OK && i < count; i++)
        status = vci_scheme_commit(schemes[i], error);
    if (status != VC_OK) {
        while (count) vci_scheme_destroy(schemes[--count]);
        vci_free(&stage->allocator, chain_copy);
        return status;
    }
    while (stage->scheme_count) vci_scheme_destroy(stage->schemes[--stage->scheme_count]);
    vci_free(&stage->allocator, stage->chain);
    stage->chain = chain_copy;
    for (uint32_t i = 0; i < count; i++) stage->schemes[stage->scheme_count++] = schemes[i];
    end_commit(stage);
    return VC_OK;
}

const char *vc_stage_chain(const vc_stage *stage) {
    if (stage == nullptr) return "";
    return stage->chain ? stage->chain : "";
}
vc_axis vc_stage_up(const vc_stage *stage) {
    if (stage == nullptr) return VC_AXIS_DEFAULT;
    return stage->world.up;
}
vc_allocator vc_stage_allocator(const vc_stage *stage) {
    if (stage == nullptr) return (vc_allocator){};
    return stage->allocator;
}
