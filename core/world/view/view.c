// Creates and destroys renderers and Views, and maintains the acyclic graph of dependencies between
// Views.
#include "core/world/view/view.h"

#include "common/base/arguments.h"
#include "common/base/invariant.h"
#include "common/base/message.h"
#include "core/world/light_cache.h"

vc_status vc_renderer_create(const vc_backend *backend, const vc_allocator *allocator,
                             vc_renderer **renderer, vc_error *error) {
    REQUIRE_NON_NULL(error, renderer);
    vc_renderer *self = vci_allocate(allocator, 1, sizeof *self);
    if (!self) return vci_set_memory_error(error);
    if (allocator) self->allocator = *allocator;
    if (backend) self->backend = *backend;
    *renderer = self;
    return VC_OK;
}

void vc_renderer_destroy(vc_renderer *renderer) {
    if (!renderer) return;
    while (renderer->views.count) vc_view_destroy(renderer->views.items[renderer->views.count - 1]);
    vc_allocator allocator = renderer->allocator;
    ARRAY_FREE(&allocator, renderer->views);
    ARRAY_FREE(&allocator, renderer->stage_contexts);
    vci_free(&allocator, renderer);
}

// The id may be reused before the next frame, so the handle to report in frame.left is saved now.
static void handle_entity_removal(stage_listener *listener, uint32_t id) {
    stage_context *context = (stage_context *)listener;
    vci_light_cache_remove(&context->workers, id);
    for (uint32_t i = 0; i < context->renderer->views.count; i++) {
        vc_view *view = context->renderer->views.items[i];
        visible_set *drawn_set = view->is_visible_set_drawn ? &view->visible : &view->previous;
        if (view->context != context || !visible_set_contains(drawn_set, id)) continue;
        bitset_remove(drawn_set->bitset.items, id);
        ASSERT_INVARIANT(view->removed_entities.count < view->removed_entities.capacity);
        view->removed_entities.items[view->removed_entities.count++] =
            vc_stage_entity(context->stage, id);
    }
}

static void free_frame(vc_view *view) {
    const vc_allocator *allocator = &view->context->allocator;
    vci_visible_set_free(&view->visible, allocator);
    vci_visible_set_free(&view->previous, allocator);
    for (int face = 0; face < VC_MAX_EYES; face++)
        vci_visible_set_free(&view->faces[face], allocator);
    ARRAY_FREE(allocator, view->removed_entities);
    ARRAY_FREE(allocator, view->events);
    ARRAY_FREE(allocator, view->lit);
    ARRAY_FREE(allocator, view->lit_models);
    ARRAY_FREE(allocator, view->light_offsets);
    ARRAY_FREE(allocator, view->model_lights);
    view->drawn = false;
    // The caller may still hold a pointer to the frame, whose lists are now freed.
    view->frame = (vc_frame){.view = view, .name = view->desc.name};
}

// Frees everything that came from the Stage's allocator.
static void handle_stage_destruction(stage_listener *listener) {
    stage_context *context = (stage_context *)listener;
    for (uint32_t i = 0; i < context->renderer->views.count; i++)
        if (context->renderer->views.items[i]->context == context)
            free_frame(context->renderer->views.items[i]);
    for (uint32_t i = 0; i < context->lit_models_by_light.count; i++)
        ARRAY_FREE(&context->allocator, context->lit_models_by_light.items[i]);
    ARRAY_FREE(&context->allocator, context->lit_models_by_light);
    ARRAY_FREE(&context->allocator, context->lights);
    ARRAY_FREE(&context->allocator, context->light_indices);
    ARRAY_FREE(&context->allocator, context->scheduled_views);
    vc_caster_query_destroy(context->caster_query);
    context->caster_query = nullptr;
    vci_worker_set_free(&context->workers);
    context->stage = nullptr;
}

static vc_status acquire_stage_context(vc_view *view, vc_stage *stage, vc_error *error) {
    vc_renderer *renderer = view->renderer;
    for (uint32_t i = 0; i < renderer->stage_contexts.count; i++)
        if (renderer->stage_contexts.items[i]->stage == stage)
            view->context = renderer->stage_contexts.items[i];
    if (!view->context) {
        if (!ARRAY_RESERVE(&renderer->allocator, renderer->stage_contexts,
                           renderer->stage_contexts.count + 1))
            return vci_set_memory_error(error);
        stage_context *context = vci_allocate(&renderer->allocator, 1, sizeof *context);
        if (!context) return vci_set_memory_error(error);
        *context = (stage_context){
            .listener = {stage->listeners, handle_entity_removal, handle_stage_destruction},
            .stage = stage,
            .allocator = stage->allocator,
            .renderer = renderer};
        vc_status status = vci_worker_set_init(&context->workers, stage, error);
        if (status != VC_OK) {
            vci_free(&renderer->allocator, context);
            return status;
        }
        stage->listeners = &context->listener;
        view->context = renderer->stage_contexts.items[renderer->stage_contexts.count++] = context;
    }
    view->context->view_count++;
    return VC_OK;
}

static void release_stage_context(stage_context *context) {
    ASSERT_INVARIANT(context->view_count > 0);
    if (--context->view_count) return;
    vc_renderer *renderer = context->renderer;
    if (context->stage) vci_stage_remove_listener(context->stage, &context->listener);
    handle_stage_destruction(&context->listener);
    uint32_t index = 0;
    while (renderer->stage_contexts.items[index] != context) index++;
    renderer->stage_contexts.items[index] =
        renderer->stage_contexts.items[--renderer->stage_contexts.count];
    vci_free(&renderer->allocator, context);
}

const char *vci_renderer_find_view_name(const vc_renderer *renderer, const vc_stage *stage) {
    for (uint32_t i = 0; i < renderer->views.count; i++)
        if (renderer->views.items[i]->context->stage == stage)
            return renderer->views.items[i]->desc.name;
    return nullptr;
}

static vc_status validate_camera(const vc_stage *stage, vc_entity camera, vc_error *error) {
    vc_entity_info info;
    RETURN_IF_ERROR(vc_entity_describe(stage, camera, &info, error));
    if (info.kind == VC_KIND_CAMERA) return VC_OK;
    return vci_set_error(error, VC_ERROR_ARGUMENT, "entity %u is not a camera", camera.id);
}

static vc_status validate_view_desc(const vc_view_desc *desc, vc_error *error) {
    if (!desc->stage) return vci_set_error(error, VC_ERROR_ARGUMENT, "stage is NULL");
    if (!(desc->min_size >= 0))
        return vci_set_error(error, VC_ERROR_ARGUMENT, "min_size is %g, minimum 0", desc->min_size);
    RETURN_IF_ERROR(validate_camera(desc->stage, desc->camera, error));
    if (!desc->right_eye.generation) return VC_OK;
    if (desc->strategy.cube)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "right_eye is set, but a cube map cannot be stereo");
    return validate_camera(desc->stage, desc->right_eye, error);
}

vc_status vc_view_set(vc_view *view, const vc_view_desc *desc, vc_error *error) {
    REQUIRE_NON_NULL(error, view, desc);
    char default_name[24];
    snprintf(default_name, sizeof default_name, "%u", (unsigned)view->serial);
    const char *name = desc->name ? desc->name : default_name;
    if (view->context && desc->stage != view->context->stage)
        return vci_set_error(error, VC_ERROR_STATE, "View \"%s\" cannot change its Stage", name);
    RETURN_IF_ERROR(
        vci_add_error_context(error, validate_view_desc(desc, error), "View \"%s\"", name));
    if (!view->desc.name || strcmp(name, view->desc.name) != 0) {
        char *copy = vci_copy_string(&view->renderer->allocator, name, strlen(name));
        if (!copy) return vci_set_memory_error(error);
        vci_free(&view->renderer->allocator, view->desc.name);
        view->desc.name = copy;
    }
    name = view->desc.name;
    view->desc = *desc;
    view->frame.name = view->desc.name = name;
    if (!desc->strategy.render) view->desc.strategy.render = vc_strategy_pass_per_light().render;
    return VC_OK;
}

const vc_view_desc *vc_view_describe(const vc_view *view) {
    if (view == nullptr) return nullptr;
    return &view->desc;
}

vc_status vc_view_create(vc_renderer *renderer, const vc_view_desc *desc, vc_view **view,
                         vc_error *error) {
    REQUIRE_NON_NULL(error, renderer, desc);
    if (!ARRAY_RESERVE(&renderer->allocator, renderer->views, renderer->views.count + 1))
        return vci_set_memory_error(error);
    vc_view *self = vci_allocate(&renderer->allocator, 1, sizeof *self);
    if (!self) return vci_set_memory_error(error);
    self->renderer = renderer;
    self->serial = renderer->last_serial + 1;
    vc_status status = vc_view_set(self, desc, error);
    if (status == VC_OK) status = acquire_stage_context(self, desc->stage, error);
    if (status != VC_OK) {
        vci_free(&renderer->allocator, self->desc.name);
        vci_free(&renderer->allocator, self);
        return status;
    }
    renderer->last_serial++;
    renderer->views.items[renderer->views.count++] = self;
    if (view) *view = self;
    return VC_OK;
}

void vc_view_destroy(vc_view *view) {
    if (!view) return;
    vc_renderer *renderer = view->renderer;
    while (view->dependencies.count) vc_view_undepend(view, view->dependencies.items[0].source);
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < renderer->views.count; i++) {
        vc_view *other = renderer->views.items[i];
        vc_view_undepend(other, view);
        if (other != view) renderer->views.items[kept_count++] = other;
    }
    renderer->views.count = kept_count;
    ASSERT_INVARIANT(view->dependent_count == 0);
    free_frame(view);
    release_stage_context(view->context);
    ARRAY_FREE(&renderer->allocator, view->dependencies);
    vci_free(&renderer->allocator, view->desc.name);
    vci_free(&renderer->allocator, view);
}

void vci_renderer_reset_traversal(vc_renderer *renderer) {
    for (uint32_t i = 0; i < renderer->views.count; i++) {
        vc_view *view = renderer->views.items[i];
        view->traversal_parent = nullptr;
        view->next_dependency = 0;
        view->visited = false;
    }
}

// A depth-first search. If it finds a path, the dependency before `next_dependency` in each View on
// the path is the edge to the next View.
static bool has_dependency_path(vc_view *from, const vc_view *to) {
    vci_renderer_reset_traversal(from->renderer);
    while (from && from != to) {
        from->visited = true;
        if (from->next_dependency == from->dependencies.count) {
            from = from->traversal_parent;
            continue;
        }
        vc_view *next = from->dependencies.items[from->next_dependency++].source;
        if (next->visited) continue;
        next->traversal_parent = from;
        from = next;
    }
    return from != nullptr;
}

static vc_status set_cycle_error(const vc_view *view, const vc_view *source, vc_error *error) {
    char path[sizeof error->message] = "";
    for (const vc_view *node = source; node != view;
         node = node->dependencies.items[node->next_dependency - 1].source)
        vci_append_format(path, sizeof path, "%s -> ", node->desc.name);
    return vci_set_error(error, VC_ERROR_CYCLE, "Views would depend on each other: %s -> %s%s",
                         view->desc.name, path, view->desc.name);
}

vc_status vc_view_depend(vc_view *view, vc_view *source, vc_entity shown_by, vc_error *error) {
    REQUIRE_NON_NULL(error, view, source);
    if (source->renderer != view->renderer)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "View \"%s\" cannot depend on View \"%s\" of another renderer",
                             view->desc.name, source->desc.name);
    if (shown_by.generation &&
        !(view->context->stage && vc_entity_exists(view->context->stage, shown_by)))
        return vci_set_error(error, VC_ERROR_HANDLE, "entity %u is not on the Stage of View \"%s\"",
                             shown_by.id, view->desc.name);
    for (uint32_t i = 0; i < view->dependencies.count; i++) {
        const view_dependency *dependency = &view->dependencies.items[i];
        if (dependency->source == source && entity_handles_equal(dependency->shown_by, shown_by))
            return VC_OK;
    }
    if (has_dependency_path(source, view)) return set_cycle_error(view, source, error);
    if (!ARRAY_PUSH(&view->renderer->allocator, view->dependencies,
                    (view_dependency){source, shown_by}))
        return vci_set_memory_error(error);
    source->dependent_count++;
    return VC_OK;
}

void vc_view_undepend(vc_view *view, const vc_view *source) {
    if (view == nullptr || source == nullptr) return;
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < view->dependencies.count; i++) {
        view_dependency dependency = view->dependencies.items[i];
        if (dependency.source == source) dependency.source->dependent_count--;
        else view->dependencies.items[kept_count++] = dependency;
    }
    view->dependencies.count = kept_count;
}

const vc_frame *vc_view_frame(const vc_view *view) {
    if (view == nullptr) return nullptr;
    return view->drawn ? &view->frame : nullptr;
}
