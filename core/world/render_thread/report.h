// Returns results from the render thread. After each frame it publishes a snapshot of what each
// View sees, and the game thread compares the latest snapshot with the one that it acquired before.
// Memory is bounded however rarely the game polls, and the events always sum to the visible set.
#ifndef CORE_WORLD_RENDER_THREAD_REPORT_H
#define CORE_WORLD_RENDER_THREAD_REPORT_H

#include "core/world/id_list.h"

#include <viscell/graphics.h>

// One View's range of frame_snapshot.entities.
typedef struct view_snapshot {
    const vc_view *view;
    uint64_t serial;
    uint32_t first, count;
} view_snapshot;

typedef struct frame_snapshot {
    uint64_t ticks, frames;
    uint32_t id_limit;
    DYNAMIC_ARRAY(view_snapshot) views; // By ascending serial.
    entity_handle_array entities;
} frame_snapshot;

typedef struct report_exchange {
    vc_allocator allocator;
    frame_snapshot captured; // Owned by the render thread.
    frame_snapshot latest;   // The monitor guards this and the next two fields.
    bool is_latest_new;
    vc_error first_error;
    frame_snapshot acquired, previous; // The game thread owns these and the following fields.
    DYNAMIC_ARRAY(vc_sighting) view_results;
    entity_handle_array changes;
    uint32_array generations; // By entity id; all zero between calls.
} report_exchange;

// The render thread captures a snapshot, and then publishes it while it holds the monitor.
vc_status vci_reports_capture(report_exchange *reports, const vc_renderer *renderer, uint64_t ticks,
                              uint64_t frames, vc_error *error);
void vci_reports_publish(report_exchange *reports);

// The game thread acquires the latest snapshot while it holds the monitor, and then computes the
// events.
vc_status vci_reports_acquire(report_exchange *reports, bool *has_new_frame, vc_report *report,
                              vc_error *error);
void vci_reports_compute_events(report_exchange *reports, bool has_new_frame, vc_report *report);

void vci_reports_free(report_exchange *reports);

#endif
