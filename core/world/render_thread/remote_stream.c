// Streaming on the render thread. That thread publishes which stream cells are loaded. The game
// thread derives the events from the state that it last reported, so none is lost however rarely it
// polls.
#include "core/world/render_thread/render_thread.h"

#include "common/base/arguments.h"
#include "common/base/message.h"

typedef struct stream_request {
    vc_remote *remote;
    vc_entity stream_entity;
    const vc_stream_desc *desc;
} stream_request;

static vc_status start_stream(void *user, vc_renderer *, vc_error *error) {
    const stream_request *request = user;
    vc_remote *self = request->remote;
    vc_stream *stream = nullptr;
    RETURN_IF_ERROR(vc_stream_create(self->stage, request->desc, &stream, error));
    vc_stream_destroy(self->stream);
    self->stream = stream;
    self->stream_entity = request->stream_entity;
    // Their names belonged to the old stream.
    self->latest.count = self->latest_loaded_count = 0;
    return VC_OK;
}

vc_status vc_remote_stream(vc_remote *remote, vc_entity stream_entity, const vc_stream_desc *desc,
                           vc_error *error) {
    REQUIRE_NON_NULL(error, remote);
    RETURN_IF_ERROR(vci_remote_validate_handle(remote, stream_entity, error));
    return vc_graphics_run(remote->graphics, start_stream,
                           &(stream_request){remote, stream_entity, desc}, error);
}

static bool publish_cells(vc_remote *self, const vc_streaming *state) {
    size_t count = (size_t)state->loaded.count + state->absent.count;
    if (!ARRAY_RESERVE(&self->graphics->desc.allocator, self->latest, count)) return false;
    self->latest.count = 0;
    self->latest_loaded_count = state->loaded.count;
    for (uint32_t i = 0; i < state->loaded.count; i++)
        self->latest.items[self->latest.count++] = state->loaded.places[i];
    for (uint32_t i = 0; i < state->absent.count; i++)
        self->latest.items[self->latest.count++] = state->absent.places[i];
    return true;
}

vc_status vci_remote_update_stream(vc_remote *remote, vc_error *error) {
    vc_entity_info info;
    if (!remote->stream ||
        vc_entity_describe(remote->stage, remote->stream_entity, &info, nullptr) != VC_OK)
        return VC_OK;
    const float *target =
        vci_interpolator_get_target(&remote->interpolator, remote->stream_entity.id);
    vc_streaming state;
    RETURN_IF_ERROR(vc_stage_commit(remote->stage, error));
    RETURN_IF_ERROR(
        vc_stream_update(remote->stream, (target ? target : info.transform) + 12, &state, error));
    vci_monitor_lock(&remote->graphics->monitor);
    bool succeeded = publish_cells(remote, &state);
    vci_monitor_unlock(&remote->graphics->monitor);
    return succeeded ? VC_OK : vci_set_memory_error(error);
}

// Copies the cells, with names that the game thread owns, and reserves capacity for the events
// after them. The caller holds the monitor.
static bool copy_published_cells(vc_remote *self, vc_streaming *state) {
    const vc_allocator *allocator = &self->graphics->desc.allocator;
    uint32_t count = self->latest.count, loaded = self->latest_loaded_count;
    if (!ARRAY_RESERVE(allocator, self->places, 2 * (size_t)count + 1)) return false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t name_index =
            vci_name_table_insert(&self->cell_names, allocator, self->latest.items[i].name);
        if (name_index == VC_NONE ||
            !ARRAY_EXTEND(allocator, self->reported_loaded, name_index + 1))
            return false;
        self->places.items[i] = self->latest.items[i];
        self->places.items[i].name = self->cell_names.list.items[name_index];
    }
    state->loaded = (vc_places){self->places.items, loaded};
    state->absent = (vc_places){self->places.items + loaded, count - loaded};
    return true;
}

static vc_places collect_changed_cells(vc_remote *self, vc_places list, bool loaded,
                                       vc_place *events) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        bool *reported = &self->reported_loaded
                              .items[vci_name_table_find(&self->cell_names, list.places[i].name)];
        if (*reported != loaded) events[count++] = list.places[i];
        *reported = loaded;
    }
    return (vc_places){events, count};
}

vc_status vc_remote_places(vc_remote *remote, vc_streaming *streaming, vc_error *error) {
    REQUIRE_NON_NULL(error, remote, streaming);
    vc_streaming state;
    vci_monitor_lock(&remote->graphics->monitor);
    bool succeeded = copy_published_cells(remote, &state);
    vci_monitor_unlock(&remote->graphics->monitor);
    if (!succeeded) return vci_set_memory_error(error);
    vc_place *events = remote->places.items + state.loaded.count + state.absent.count;
    state.load = collect_changed_cells(remote, state.loaded, true, events);
    state.unload = collect_changed_cells(remote, state.absent, false, events + state.load.count);
    *streaming = state;
    return VC_OK;
}
