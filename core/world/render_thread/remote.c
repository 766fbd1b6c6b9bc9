// Attaches a Stage to the render thread, and detaches it.
#include "core/world/render_thread/render_thread.h"

#include "common/base/arguments.h"
#include "common/base/message.h"
#include "core/internal.h"
#include "core/world/view/view.h"

#include <math.h>

vc_status vci_remote_copy_door_names(void *remote, vc_renderer *, vc_error *error) {
    vc_remote *self = remote;
    for (uint32_t door = self->doors.list.count; door < vc_door_count(self->stage); door++)
        if (vci_name_table_insert(&self->doors, &self->graphics->desc.allocator,
                                  vc_door_name(self->stage, door)) == VC_NONE)
            return vci_set_memory_error(error);
    return VC_OK;
}

// This runs on the render thread, because a hook may have built the Stage and may still be drawing
// it.
static vc_status attach_on_thread(void *user, vc_renderer *renderer, vc_error *error) {
    vc_remote *self = user;
    vc_graphics *graphics = self->graphics;
    if (self->stage->has_remote)
        return vci_set_error(error, VC_ERROR_STATE, "the Stage already has a remote");
    const entity_table *table = &self->stage->table;
    uint32_t id_limit = table->id_limit;
    self->first_generation = table->first_generation;
    if (!ARRAY_EXTEND(&graphics->desc.allocator, self->slots, id_limit) ||
        !ARRAY_RESERVE(&graphics->desc.allocator, self->free_ids, id_limit))
        return vci_set_memory_error(error);
    for (uint32_t id = id_limit; id--;) {
        vc_entity entity = vc_stage_entity(self->stage, id);
        self->slots.items[id] = (handle_slot){entity.generation, (table->generations[id] - 1) | 1,
                                              (uint8_t)entity_table_get_kind(table, id), false};
        if (!entity.generation) self->free_ids.items[self->free_ids.count++] = id;
    }
    RETURN_IF_ERROR(vci_remote_copy_door_names(self, renderer, error));
    self->stage->has_remote = true;
    self->next = graphics->remotes;
    graphics->remotes = self;
    return VC_OK;
}

vc_status vc_remote_attach(vc_graphics *graphics, vc_stage *stage, vc_remote **remote,
                           vc_error *error) {
    REQUIRE_NON_NULL(error, graphics, stage, remote);
    const vc_graphics_desc *desc = &graphics->desc;
    vc_remote *self = vci_allocate(&desc->allocator, 1, sizeof *self);
    if (!self) return vci_set_memory_error(error);
    self->graphics = graphics;
    self->stage = stage;
    self->interpolator = (stage_interpolator){
        .stage = stage, .allocator = desc->allocator, .duration_seconds = desc->tick_seconds};
    vc_status status = vc_graphics_run(graphics, attach_on_thread, self, error);
    if (status == VC_OK) *remote = self;
    else vci_remote_destroy(self);
    return status;
}

static void unlink_remote(vc_remote *remote) {
    for (vc_remote **link = &remote->graphics->remotes; *link; link = &(*link)->next) {
        if (*link != remote) continue;
        *link = remote->next;
        return;
    }
}

void vci_remote_destroy(vc_remote *remote) {
    const vc_allocator *allocator = &remote->graphics->desc.allocator;
    unlink_remote(remote);
    vc_stream_destroy(remote->stream);
    vci_interpolator_free(&remote->interpolator);
    vci_name_table_free(&remote->doors, allocator);
    ARRAY_FREE(allocator, remote->slots);
    ARRAY_FREE(allocator, remote->free_ids);
    ARRAY_FREE(allocator, remote->undo);
    vci_name_table_free(&remote->cell_names, allocator);
    ARRAY_FREE(allocator, remote->reported_loaded);
    ARRAY_FREE(allocator, remote->places);
    ARRAY_FREE(allocator, remote->latest);
    vci_free(allocator, remote);
}

void vci_remote_release_stage(vc_remote *remote) {
    vci_interpolator_advance(&remote->interpolator, INFINITY);
    remote->stage->has_remote = false;
}

static vc_status detach_on_thread(void *user, vc_renderer *renderer, vc_error *error) {
    vc_remote *self = user;
    const char *name = vci_renderer_find_view_name(renderer, self->stage);
    if (name)
        return vci_set_error(error, VC_ERROR_STATE, "View \"%s\" still draws the Stage", name);
    vci_remote_release_stage(self);
    vci_remote_destroy(self);
    return VC_OK;
}

vc_status vc_remote_detach(vc_remote *remote, vc_error *error) {
    REQUIRE_NON_NULL(error, remote);
    if (remote->graphics->open_tick->words.count)
        return vci_set_error(error, VC_ERROR_STATE,
                             "submit or cancel the open tick before detaching");
    return vc_graphics_run(remote->graphics, detach_on_thread, remote, error);
}
