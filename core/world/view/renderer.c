// Runs one frame. Whether a View is scheduled can depend on what another sees, so Views are culled
// in successive parallel batches. Their lights are computed next, and only then is anything drawn.
#include "core/world/view/view.h"

#include "common/base/arguments.h"
#include "common/base/message.h"

static bool can_draw(const vc_view *view) {
    const vc_stage *stage = view->context->stage;
    const vc_view_desc *desc = &view->desc;
    return stage && !desc->paused && vc_entity_exists(stage, desc->camera) &&
           (!desc->right_eye.generation || vc_entity_exists(stage, desc->right_eye));
}

static void schedule_view(vc_view *view) {
    if (view->is_scheduled || !can_draw(view)) return;
    view->is_scheduled = true;
    view->context->scheduled_views.items[view->context->scheduled_views.count++] = view;
}

static void schedule_sources(const vc_view *view) {
    for (uint32_t i = 0; i < view->dependencies.count; i++) {
        vc_entity trigger_entity = view->dependencies.items[i].shown_by;
        if (!trigger_entity.generation || (vc_entity_exists(view->context->stage, trigger_entity) &&
                                           visible_set_contains(&view->visible, trigger_entity.id)))
            schedule_view(view->dependencies.items[i].source);
    }
}

// `argument` is an array of Views. An unusable camera fails only its own View.
static vc_status run_cull_task(void *argument, uint32_t index, worker_context *worker,
                               vc_error *error) {
    vc_view *view = ((vc_view **)argument)[index];
    vc_status status = vci_view_cull(view, worker, error);
    if (status == VC_OK) return VC_OK;
    (void)vci_add_error_context(error, status, "View \"%s\"", view->desc.name);
    if (status != VC_ERROR_CAMERA) return status;
    view->camera_error = *error;
    return VC_OK;
}

static vc_status cull_view_batch(stage_context *context, vc_error *error) {
    uint32_t first = context->culled_count, end = context->scheduled_views.count;
    context->culled_count = end;
    if (!first) RETURN_IF_ERROR(vc_stage_commit(context->stage, error));
    RETURN_IF_ERROR(vci_worker_set_run(&context->workers, run_cull_task,
                                       context->scheduled_views.items + first, end - first,
                                       /*batch_size=*/1, error));
    for (uint32_t i = first; i < end; i++)
        if (context->scheduled_views.items[i]->camera_error.code == VC_OK)
            schedule_sources(context->scheduled_views.items[i]);
    return VC_OK;
}

static vc_status cull_views(vc_renderer *self, vc_error *error) {
    for (uint32_t i = 0; i < self->views.count; i++) {
        self->views.items[i]->is_scheduled = self->views.items[i]->drawn = false;
        self->views.items[i]->camera_error.code = VC_OK;
    }
    for (uint32_t i = 0; i < self->stage_contexts.count; i++) {
        stage_context *context = self->stage_contexts.items[i];
        context->scheduled_views.count = context->culled_count = 0;
        if (context->stage &&
            !ARRAY_RESERVE(&context->allocator, context->scheduled_views, context->view_count))
            return vci_set_memory_error(error);
    }
    for (uint32_t i = 0; i < self->views.count; i++) {
        vc_view *view = self->views.items[i];
        if (!view->dependent_count || view->desc.always) schedule_view(view);
    }
    for (bool has_progress = true; has_progress;) {
        has_progress = false;
        for (uint32_t i = 0; i < self->stage_contexts.count; i++) {
            stage_context *context = self->stage_contexts.items[i];
            if (context->culled_count == context->scheduled_views.count) continue;
            RETURN_IF_ERROR(cull_view_batch(context, error));
            has_progress = true;
        }
    }
    for (uint32_t i = 0; i < self->stage_contexts.count; i++)
        if (self->stage_contexts.items[i]->scheduled_views.count)
            RETURN_IF_ERROR(vci_sort_and_light_views(self->stage_contexts.items[i], error));
    return VC_OK;
}

static vc_status draw_view(vc_view *view, vc_error *error) {
    const vc_strategy *strategy = &view->desc.strategy;
    vc_error cause;
    cause.message[0] = 0;
    vc_status status = strategy->render(strategy, &view->renderer->backend, &view->frame, &cause);
    if (status != VC_OK)
        return vci_set_error(error, status, "View \"%s\": %s", view->desc.name,
                             cause.message[0] ? cause.message : vc_status_text(status));
    view->drawn = view->is_visible_set_drawn = true;
    view->removed_entities.count = 0;
    return VC_OK;
}

// Draws each View after its sources, by a depth-first traversal.
static vc_status draw_with_sources(vc_view *view, vc_error *error) {
    while (view) {
        view->visited = true;
        if (view->next_dependency == view->dependencies.count) {
            if (view->camera_error.code == VC_OK) RETURN_IF_ERROR(draw_view(view, error));
            view = view->traversal_parent;
            continue;
        }
        vc_view *source = view->dependencies.items[view->next_dependency++].source;
        if (source->visited || !source->is_scheduled) continue;
        source->traversal_parent = view;
        view = source;
    }
    return VC_OK;
}

vc_status vc_renderer_frame(vc_renderer *renderer, vc_error *error) {
    REQUIRE_NON_NULL(error, renderer);
    RETURN_IF_ERROR(cull_views(renderer, error));
    vci_renderer_reset_traversal(renderer);
    for (uint32_t i = 0; i < renderer->views.count; i++) {
        vc_view *view = renderer->views.items[i];
        if (view->is_scheduled && !view->visited) RETURN_IF_ERROR(draw_with_sources(view, error));
    }
    for (uint32_t i = 0; i < renderer->views.count; i++) {
        const vc_error *camera_error = &renderer->views.items[i]->camera_error;
        if (camera_error->code != VC_OK)
            return vci_set_error(error, camera_error->code, "%s", camera_error->message);
    }
    return VC_OK;
}
