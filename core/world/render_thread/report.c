// Captures snapshots of the Views, and computes the events between two snapshots.
#include "core/world/render_thread/report.h"

#include "common/base/message.h"
#include "core/world/view/view.h"

static void append_handles(entity_handle_array *out, const vc_stage *stage, vc_ids list) {
    vc_entity *end = out->items + out->count;
    for (size_t i = 0; i < list.count; i++)
        end[i] = (vc_entity){list.ids[i], stage->table.generations[list.ids[i]]};
    out->count += list.count;
}

vc_status vci_reports_capture(report_exchange *reports, const vc_renderer *renderer, uint64_t ticks,
                              uint64_t frames, vc_error *error) {
    frame_snapshot *captured = &reports->captured;
    captured->ticks = ticks;
    captured->frames = frames;
    captured->id_limit = captured->views.count = captured->entities.count = 0;
    for (uint32_t i = 0; i < renderer->views.count; i++) {
        const vc_view *view = renderer->views.items[i];
        const vc_frame *frame = vc_view_frame(view);
        view_snapshot entry = {view, view->serial, captured->entities.count,
                               frame ? frame->models.count + frame->lights.count : 0};
        if (!ARRAY_PUSH(&reports->allocator, captured->views, entry) ||
            !ARRAY_RESERVE(&reports->allocator, captured->entities,
                           (size_t)entry.first + entry.count + 1))
            return vci_set_memory_error(error);
        if (!frame) continue;
        append_handles(&captured->entities, frame->stage, frame->models);
        append_handles(&captured->entities, frame->stage, frame->lights);
        uint32_t limit = vc_stage_id_limit(frame->stage);
        if (limit > captured->id_limit) captured->id_limit = limit;
    }
    return VC_OK;
}

void vci_reports_publish(report_exchange *reports) {
    SWAP_VALUES(reports->captured, reports->latest);
    reports->is_latest_new = true;
}

vc_status vci_reports_acquire(report_exchange *reports, bool *has_new_frame, vc_report *report,
                              vc_error *error) {
    *has_new_frame = reports->is_latest_new;
    if (reports->is_latest_new) {
        const frame_snapshot *latest = &reports->latest;
        size_t changes = (size_t)latest->entities.count + reports->acquired.entities.count + 1;
        if (!ARRAY_RESERVE(&reports->allocator, reports->view_results, latest->views.count) ||
            !ARRAY_RESERVE(&reports->allocator, reports->changes, changes) ||
            !ARRAY_EXTEND(&reports->allocator, reports->generations, latest->id_limit))
            return vci_set_memory_error(error);
        SWAP_VALUES(reports->previous, reports->acquired);
        SWAP_VALUES(reports->acquired, reports->latest);
        reports->is_latest_new = false;
    }
    report->problem = reports->first_error;
    reports->first_error = (vc_error){};
    return VC_OK;
}

static vc_entities get_view_entities(const frame_snapshot *snapshot, const view_snapshot *entry) {
    return (vc_entities){snapshot->entities.items + entry->first, entry->count};
}

// Appends to `changes` the entities of `list` that are not in `other`, and returns them.
static vc_entities append_difference(report_exchange *reports, vc_entities list,
                                     vc_entities other) {
    uint32_t *generations = reports->generations.items, count = 0;
    vc_entity *out = reports->changes.items + reports->changes.count;
    for (uint32_t i = 0; i < other.count; i++)
        generations[other.entities[i].id] = other.entities[i].generation;
    for (uint32_t i = 0; i < list.count; i++) {
        out[count] = list.entities[i];
        count += generations[list.entities[i].id] != list.entities[i].generation;
    }
    for (uint32_t i = 0; i < other.count; i++) generations[other.entities[i].id] = 0;
    reports->changes.count += count;
    return (vc_entities){out, count};
}

void vci_reports_compute_events(report_exchange *reports, bool has_new_frame, vc_report *report) {
    const frame_snapshot *current = &reports->acquired, *previous = &reports->previous;
    reports->changes.count = 0;
    for (uint32_t i = 0, previous_index = 0; i < current->views.count; i++) {
        const view_snapshot *entry = &current->views.items[i];
        vc_sighting *view_result = &reports->view_results.items[i];
        *view_result =
            (vc_sighting){.view = entry->view, .visible = get_view_entities(current, entry)};
        if (!has_new_frame) continue;
        while (previous_index < previous->views.count &&
               previous->views.items[previous_index].serial < entry->serial)
            previous_index++;
        vc_entities previous_entities = {};
        if (previous_index < previous->views.count &&
            previous->views.items[previous_index].serial == entry->serial)
            previous_entities = get_view_entities(previous, &previous->views.items[previous_index]);
        view_result->entered = append_difference(reports, view_result->visible, previous_entities);
        view_result->left = append_difference(reports, previous_entities, view_result->visible);
    }
    report->ticks = current->ticks;
    report->frames = current->frames;
    report->views = reports->view_results.items;
    report->view_count = current->views.count;
}

void vci_reports_free(report_exchange *reports) {
    frame_snapshot *snapshots[] = {&reports->captured, &reports->latest, &reports->acquired,
                                   &reports->previous};
    for (size_t i = 0; i < countof(snapshots); i++) {
        ARRAY_FREE(&reports->allocator, snapshots[i]->views);
        ARRAY_FREE(&reports->allocator, snapshots[i]->entities);
    }
    ARRAY_FREE(&reports->allocator, reports->view_results);
    ARRAY_FREE(&reports->allocator, reports->changes);
    ARRAY_FREE(&reports->allocator, reports->generations);
}
