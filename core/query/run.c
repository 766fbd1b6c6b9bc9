// Runs an observer through the chain.
#include "common/base/arguments.h"
#include "common/base/bitset.h"
#include "common/base/clock.h"
#include "common/base/message.h"
#include "core/query/parallel_traversal.h"
#include "core/query/query.h"

#include <string.h>

const vc_observer *vci_query_get_face(const vc_query *query, const vc_observer *observer,
                                      uint32_t face_index, vc_observer *buffer) {
    if (query_get_face_count(query, observer) == 1) return observer;
    vci_observer_init_cube_face(buffer, observer, face_index);
    return buffer;
}

const vc_pass *vci_query_begin_scheme(vc_query *query, uint32_t scheme_index,
                                      const vc_observer *observer, bool inspecting) {
    const scheme_instance *scheme = query->stage->schemes[scheme_index];
    vc_pass *pass = &query->scheme_states[scheme_index].pass;
    pass->observer = observer;
    pass->inspecting = inspecting;
    if (scheme->plugin.begin) scheme->plugin.begin(scheme->self, pass);
    return pass;
}

// Culls the store of the first scheme by `volume` into `result`, and returns the count. If `pass`
// is null, the plugin does not classify Cells.
[[gnu::always_inline]] static inline uint32_t
traverse_first_scheme(vc_query *query, const vc_volume *volume, const vc_pass *pass) {
    const scheme_instance *scheme = query->stage->schemes[0];
    query->counter.run_count++;
    cell_traversal traversal = {scheme->store.nodes.items, volume, scheme->plugin.verdicts,
                                scheme->self, pass};
    cell_visit root = {VC_ROOT, volume_test_mask(volume)};
    if (pass && traversal.classify_cells) {
        uint8_t visibility = VC_PARTLY_VISIBLE;
        traversal.classify_cells(scheme->self, pass, &root.cell, 1, &visibility);
        if (visibility == VC_INVISIBLE) return 0;
        if (visibility != VC_FULLY_VISIBLE) root.tests |= TEST_PLUGIN_VISIBILITY;
    }
    uint32_t *out = query->result.items;
    const entity_store *store = &scheme->store;
    uint32_t count = 0;
    if (should_traverse_in_parallel(store, &query->stage->jobs) &&
        !(root.tests & TEST_PLUGIN_VISIBILITY))
        count = vci_traverse_in_parallel(store, &query->stage->jobs, &traversal,
                                         query->scratch_ids.items, out);
    else {
        if (traversal.nodes[VC_ROOT].subtree_count)
            count = store->kernels->traverse(&traversal, root, out);
        if (store->dynamic_list.slot_count)
            count += store_cull_dynamic_list(store, volume, 0, store->dynamic_list.slot_count,
                                             out + count);
    }
    query->scheme_states[0].counters.cells += traversal.visited_cell_count;
    return count;
}

uint32_t vci_query_run_scheme(vc_query *query, uint32_t scheme_index, const vc_observer *observer,
                              bool inspecting, uint32_t count) {
    if (observer->sight == VC_SIGHT_NONE)
        return traverse_first_scheme(query, &observer->volume, nullptr);
    const scheme_instance *scheme = query->stage->schemes[scheme_index];
    const vc_plugin *plugin = &scheme->plugin;
    const vc_pass *pass = vci_query_begin_scheme(query, scheme_index, observer, inspecting);
    if (!scheme_index) {
        if (plugin->gather) return plugin->gather(scheme->self, pass, query->result.items);
        count = traverse_first_scheme(query, &observer->volume, pass);
    }
    if (!count) return 0;
    if (plugin->narrow) return plugin->narrow(scheme->self, pass, query->result.items, count);
    if (scheme_index && plugin->gather) return vci_filter_by_gather(query, scheme_index, count);
    return scheme_index && plugin->verdicts ? vci_filter_by_verdicts(query, scheme_index, count)
                                            : count;
}

static uint32_t get_selected_kinds(const vc_observer *observer) {
    return observer->kinds ? observer->kinds : VC_KIND_MODEL | VC_KIND_LIGHT;
}

bool vci_observer_selects_entity(const entity_table *table, const vc_observer *observer,
                                 uint32_t id) {
    return (!observer->layers || observer->layers & entity_table_get_layers(table, id)) &&
           get_selected_kinds(observer) & entity_table_get_kind(table, id);
}

// Undrawn entities pass through the chain like any other, since schemes use them as occluders.
[[gnu::noinline]] static uint32_t remove_undrawn_entities(const entity_table *table, uint32_t *ids,
                                                          uint32_t count) {
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t id = ids[kept_count] = ids[i];
        kept_count += !(table->public_flags[id] & VC_ENTITY_UNDRAWN);
    }
    return kept_count;
}

// Appends the entities that bypass the chain to the `count` ids of `result`, and then filters by
// flag, layer and kind. Returns the new count.
[[gnu::always_inline]] static inline uint32_t
finalize_result(vc_query *query, const vc_observer *observer, uint32_t count) {
    const vc_stage *stage = query->stage;
    const entity_table *table = &stage->table;
    const uint32_array *unculled = &stage->unculled_entities;
    uint32_t *ids = query->result.items, kinds = get_selected_kinds(observer), kept_count = 0;
    if (unculled->count) {
        static const vc_volume unbounded_volume;
        const vc_volume *volume =
            observer_is_camera(observer) ? &unbounded_volume : &observer->volume;
        const uint32_t first = stage->frustum_only_count;
        if (first > 0)
            count += stage->kernels->cull_ids(&observer->volume, table->boxes, unculled->items,
                                              first, ids + count);
        count += stage->kernels->cull_ids(volume, table->boxes, unculled->items + first,
                                          unculled->count - first, ids + count);
    }
    if (table->undrawn_count > 0) count = remove_undrawn_entities(table, ids, count);
    if (observer->layers && !(observer->layers & table->common_layers)) {
        for (uint32_t i = 0; table->layers && i < count; i++) {
            ids[kept_count] = ids[i];
            kept_count += (table->layers[ids[i]] & observer->layers) != 0;
        }
        count = kept_count;
    }
    if (kinds & VC_KIND_MODEL && (kinds & VC_KIND_LIGHT || !table->light_count)) return count;
    if (!(kinds & (VC_KIND_MODEL | VC_KIND_LIGHT))) return 0;
    uint32_t required_flag = kinds & VC_KIND_LIGHT ? ENTITY_FLAG_LIGHT : 0;
    kept_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        ids[kept_count] = ids[i];
        kept_count += (table->flags[ids[i]] & ENTITY_FLAG_LIGHT) == required_flag;
    }
    return kept_count;
}

static inline uint32_t run_chain(vc_query *query, const vc_observer *observer) {
    const vc_stage *stage = query->stage;
    uint32_t count = store_get_entity_count(&stage->schemes[0]->store);
    for (uint32_t scheme_index = 0; scheme_index < stage->scheme_count; scheme_index++) {
        vc_counters *counters = &query->scheme_states[scheme_index].counters;
        uint64_t start_ns = query->is_timing_enabled ? vci_get_time_ns() : 0;
        counters->given += count;
        if (!scheme_index || (count && observer->sight != VC_SIGHT_NONE))
            count = vci_query_run_scheme(query, scheme_index, observer, false, count);
        counters->kept += count;
        if (query->is_timing_enabled) counters->nanoseconds += vci_get_time_ns() - start_ns;
    }
    return finalize_result(query, observer, count);
}

static void reset_counters(vc_query *query) {
    for (uint32_t scheme_index = 0; scheme_index < query->stage->scheme_count; scheme_index++)
        query->scheme_states[scheme_index].counters = (vc_counters){};
}

[[gnu::noinline]] static vc_status run_general_path(vc_query *query, const vc_observer *observer,
                                                    vc_ids *visible, vc_error *error) {
    RETURN_IF_ERROR(vci_query_prepare(query, observer, error));
    if (query_get_face_count(query, observer) > 1)
        return vc_query_run_any(query, observer, 1, visible, error);
    reset_counters(query);
    *visible = (vc_ids){query->result.items, run_chain(query, observer)};
    return VC_OK;
}

// The fast path is for a chain that culls by the volume alone. It saves a third of a small query's
// time.
vc_status vc_query_run(vc_query *query, const vc_observer *observer, vc_ids *visible,
                       vc_error *error) {
    REQUIRE_NON_NULL(error, query, observer, visible);
    const vc_stage *stage = query->stage;
    if (!query_has_stage(query) || !stage->is_volume_only || query->is_timing_enabled ||
        query->buffer_revision != stage->buffer_revision || !stage_is_committed(stage) ||
        !observer_is_initialized(observer))
        return run_general_path(query, observer, visible, error);
    vc_counters *counters = &query->scheme_states[0].counters;
    *counters = (vc_counters){.given = store_get_entity_count(&stage->schemes[0]->store)};
    counters->kept = traverse_first_scheme(query, &observer->volume, nullptr);
    *visible = (vc_ids){query->result.items, finalize_result(query, observer, counters->kept)};
    return VC_OK;
}

vc_status vc_query_run_any(vc_query *query, const vc_observer *observers, uint32_t count,
                           vc_ids *visible, vc_error *error) {
    REQUIRE_NON_NULL(error, query, visible);
    REQUIRE_ARRAY(error, observers, count);
    RETURN_IF_ERROR(vci_validate_query_stage(query, error));
    for (uint32_t i = 0; i < count; i++)
        RETURN_IF_ERROR(vci_query_prepare(query, &observers[i], error));
    if (!vci_query_reserve_union(query)) return vci_set_memory_error(error);
    reset_counters(query);
    uint32_t *union_ids = query->union_ids.items, *face_ids = query->result.items, union_count = 0,
             marked_count = 0;
    uint64_t *union_set = query->union_set.items;
    for (const vc_observer *observer = observers; observer < observers + count; observer++)
        for (uint32_t face_index = 0; face_index < query_get_face_count(query, observer);
             face_index++) {
            vc_observer face;
            uint32_t face_id_count =
                run_chain(query, vci_query_get_face(query, observer, face_index, &face));
            if (!union_count)
                memcpy(union_ids, face_ids, (union_count = face_id_count) * sizeof *union_ids);
            else if (face_id_count) {
                // Ids enter the set only here, so those of the last observer never do.
                for (; marked_count < union_count; marked_count++)
                    bitset_insert(union_set, union_ids[marked_count]);
                for (uint32_t i = 0; i < face_id_count; i++) {
                    union_ids[union_count] = face_ids[i];
                    union_count += !bitset_contains(union_set, face_ids[i]);
                }
            }
        }
    size_t word_count = query->union_set.capacity;
    // Clear the set by the cheaper of the two methods.
    if (marked_count > word_count / 8) memset(union_set, 0, word_count * sizeof *union_set);
    else bitset_clear_sparse(union_set, union_ids, marked_count);
    *visible = (vc_ids){union_ids, union_count};
    return VC_OK;
}
