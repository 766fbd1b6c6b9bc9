// vc_query_explain: describes why an entity is culled or visible, from a real run of the chain.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "core/query/query.h"

#include <string.h>
#include <viscell/inspect.h>

#define APPEND_TEXT(explanation, ...)                                                              \
    vci_append_format((explanation)->text, sizeof(explanation)->text, __VA_ARGS__)

// Returns the bit of the first test of `volume` that culls `box`, or 0.
static uint32_t find_failed_test(const vc_stage *stage, const vc_volume *volume,
                                 const vc_box *box) {
    for (uint32_t test = 1; test <= VOLUME_TEST_SPHERE; test *= 2)
        if (test & volume_test_mask(volume) &&
            stage->kernels->classify_aabb(volume, test, box) == VC_INVISIBLE)
            return test;
    return 0;
}

static void append_cell_name(const vc_stage *stage, vc_explanation *explanation) {
    vc_cell info;
    APPEND_TEXT(explanation, "Cell %u", explanation->cell);
    if (vc_scheme_cell(stage, explanation->scheme, explanation->cell, &info) && info.name)
        APPEND_TEXT(explanation, " (%s)", info.name);
}

static void explain_outside_volume(const vc_stage *stage, const vc_observer *observer, uint32_t id,
                                   vc_explanation *explanation) {
    static const char *const plane_names[] = {"left", "right", "bottom", "top", "near", "far"};
    const entity_store *store = &stage->schemes[0]->store;
    uint32_t test = find_failed_test(stage, &observer->volume, &stage->table.boxes[id]);
    bool is_cell_culled = false;
    explanation->scheme = 0;
    explanation->cell = store->locations.items[id].cell;
    // Find the highest culled ancestor. The root's bounds exclude the dynamic entities.
    for (uint32_t cell = explanation->cell;
         cell != VC_NONE && (cell != VC_ROOT || !store->dynamic_list.slot_count);
         cell = store->nodes.items[cell].parent) {
        uint32_t failed_test =
            find_failed_test(stage, &observer->volume, &store->nodes.items[cell].bounds);
        if (!failed_test) break;
        explanation->cell = cell;
        test = failed_test;
        is_cell_culled = true;
    }
    APPEND_TEXT(explanation, "culled by %s: %s", store->plugin->name,
                is_cell_culled ? "all of " : "its box, in ");
    append_cell_name(stage, explanation);
    APPEND_TEXT(explanation, is_cell_culled ? " is " : ", is ");
    size_t plane = (size_t)__builtin_ctz(test);
    if (test == VOLUME_TEST_SPHERE) APPEND_TEXT(explanation, "out of range");
    else if (observer_is_camera(observer) && plane < countof(plane_names))
        APPEND_TEXT(explanation, "outside the frustum (behind its %s plane)", plane_names[plane]);
    else APPEND_TEXT(explanation, "outside the volume (behind plane %u)", (unsigned)plane);
}

// Names the highest invisible ancestor of the entity's Cell, and stores it in `explanation->cell`;
// or else names the Cell itself.
static void append_cell_visibility(const vc_query *query, vc_explanation *explanation) {
    const scheme_instance *scheme = query->stage->schemes[explanation->scheme];
    bool is_invisible = false;
    for (uint32_t cell = explanation->cell; scheme->plugin.verdicts && cell != VC_NONE;
         cell = scheme->store.nodes.items[cell].parent) {
        uint8_t visibility = VC_PARTLY_VISIBLE;
        scheme->plugin.verdicts(scheme->self, &query->scheme_states[explanation->scheme].pass,
                                &cell, 1, &visibility);
        if (visibility != VC_INVISIBLE) continue;
        explanation->cell = cell;
        is_invisible = true;
    }
    APPEND_TEXT(explanation, "%s", is_invisible ? "" : "it is hidden within ");
    append_cell_name(query->stage, explanation);
    APPEND_TEXT(explanation, "%s", is_invisible ? " is invisible" : "");
}

// Any other use of a scheme's scratch memory sets another observer in its pass, which this detects.
static bool is_trace_current(const vc_query *query, const vc_observer *observer) {
    const explain_trace *trace = &query->trace;
    const vc_world *world = &query->stage->world;
    bool is_current =
        trace->revision == world->revision && trace->door_revision == world->door_revision &&
        memcmp((const char *)&trace->observer, (const char *)observer, sizeof *observer) == 0;
    for (uint32_t scheme_index = 0; scheme_index < query->stage->scheme_count; scheme_index++)
        is_current &= query->scheme_states[scheme_index].pass.observer == &trace->observer;
    return is_current;
}

// Runs the chain, and records how many schemes keep each entity. pass_marks is cleared only when
// base_mark would overflow, so a trace costs no more than a query.
static void trace_chain(vc_query *query, const vc_observer *observer) {
    const vc_stage *stage = query->stage;
    explain_trace *trace = &query->trace;
    if (trace->pass_marks.count < stage->table.id_limit ||
        trace->base_mark > UINT8_MAX - 2 * VC_MAX_SCHEMES) {
        trace->pass_marks.count = trace->pass_marks.capacity;
        memset(trace->pass_marks.items, 0, trace->pass_marks.count);
        trace->base_mark = 0;
    }
    trace->base_mark += VC_MAX_SCHEMES;
    memcpy(&trace->observer, observer, sizeof *observer);
    trace->revision = stage->world.revision;
    trace->door_revision = stage->world.door_revision;
    for (uint32_t scheme_index = 0, count = 0; scheme_index < stage->scheme_count; scheme_index++) {
        count = vci_query_run_scheme(query, scheme_index, &trace->observer, true, count);
        const uint32_t *ids = query->result.items;
        uint8_t *pass_marks = trace->pass_marks.items,
                mark = (uint8_t)(trace->base_mark + scheme_index + 1);
        for (uint32_t i = 0; i < count; i++) pass_marks[ids[i]] = mark;
    }
}

static void explain_chain(vc_query *query, const vc_observer *observer, uint32_t id,
                          vc_explanation *explanation) {
    const vc_stage *stage = query->stage;
    *explanation = (vc_explanation){
        .visible = true, .scheme = VC_NONE, .cell = vc_scheme_cell_of(stage, 0, id)};
    APPEND_TEXT(explanation, "visible: in the %s",
                observer_is_camera(observer) ? "frustum" : "volume");
    if (observer->sight == VC_SIGHT_NONE) return;
    if (!is_trace_current(query, observer)) trace_chain(query, observer);
    for (uint32_t scheme_index = 0; scheme_index < stage->scheme_count; scheme_index++) {
        const scheme_instance *scheme = stage->schemes[scheme_index];
        char plugin_text[sizeof explanation->text];
        plugin_text[0] = 0;
        if (scheme->plugin.explain)
            scheme->plugin.explain(scheme->self, &query->scheme_states[scheme_index].pass, id,
                                   plugin_text, sizeof plugin_text);
        plugin_text[sizeof plugin_text - 1] = 0;
        if (query->trace.pass_marks.items[id] > query->trace.base_mark + scheme_index) {
            if (plugin_text[0])
                APPEND_TEXT(explanation, "; %s: %s", scheme->plugin.name, plugin_text);
            continue;
        }
        *explanation = (vc_explanation){.scheme = scheme_index,
                                        .cell = vc_scheme_cell_of(stage, scheme_index, id)};
        APPEND_TEXT(explanation, "culled by %s: ", scheme->plugin.name);
        size_t length = strlen(explanation->text);
        append_cell_visibility(query, explanation);
        if (plugin_text[0])
            snprintf(explanation->text + length, sizeof explanation->text - length, "%s",
                     plugin_text);
        return;
    }
}

vc_status vc_query_explain(vc_query *query, const vc_observer *observer, uint32_t id,
                           vc_explanation *explanation, vc_error *error) {
    REQUIRE_NON_NULL(error, query, observer, explanation);
    const vc_stage *stage = query->stage;
    const entity_table *table = &stage->table;
    RETURN_IF_ERROR(vci_query_prepare(query, observer, error));
    if (id >= table->id_limit)
        return vci_set_error(error, VC_ERROR_HANDLE, "there is no entity %u: the id limit is %u",
                             id, table->id_limit);
    if (!entity_table_is_live(table, id))
        return vci_set_error(error, VC_ERROR_HANDLE, "there is no entity %u: the id is free", id);
    if (!ARRAY_RESERVE(&query->allocator, query->trace.pass_marks, table->id_limit))
        return vci_set_memory_error(error);
    *explanation = (vc_explanation){.scheme = VC_NONE, .cell = VC_NONE};
    bool is_outside = find_failed_test(stage, &observer->volume, &table->boxes[id]);
    if (table->flags[id] & VC_ENTITY_HIDDEN) APPEND_TEXT(explanation, "not returned: it is hidden");
    else if (entity_table_get_public_flags(table, id) & VC_ENTITY_UNDRAWN)
        APPEND_TEXT(explanation, "not returned: it is undrawn");
    else if (table->flags[id] & ENTITY_FLAG_CAMERA)
        APPEND_TEXT(explanation, "not returned: it is a camera");
    else if (!vci_observer_selects_entity(table, observer, id))
        APPEND_TEXT(explanation, "not returned: the observer asks for other layers or kinds");
    else if (entity_table_is_frustum_only(table, id)) {
        explanation->visible = !is_outside;
        APPEND_TEXT(explanation, "%s: it is frustum-only, and %s the observer's volume",
                    is_outside ? "not returned" : "visible", is_outside ? "outside" : "in");
    } else if (entity_table_get_cull_mode(table, id) == CULL_MODE_UNCULLED) {
        explanation->visible = !is_outside || observer_is_camera(observer);
        APPEND_TEXT(explanation, explanation->visible ? "visible: it is always visible"
                                                      : "not returned: it is out of range");
    } else if (is_outside) explain_outside_volume(stage, observer, id, explanation);
    else
        for (uint32_t face_index = 0;
             !explanation->visible && face_index < query_get_face_count(query, observer);
             face_index++) {
            vc_observer face_buffer;
            const vc_observer *face = vci_query_get_face(query, observer, face_index, &face_buffer);
            if (!find_failed_test(stage, &face->volume, &table->boxes[id]))
                explain_chain(query, face, id, explanation);
        }
    return VC_OK;
}
