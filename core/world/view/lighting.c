// Computes the lighting of a frame. Each light is queried once, however many Views see it, and each
// View then keeps the part of the result that it sees.
#include "core/world/view/view.h"

#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "core/world/light_cache.h"
#include "core/world/light_observer.h"
#include "core/world/radix_sort.h"

static bool collect_visible_lights(stage_context *context) {
    context->lights.count = 0;
    for (uint32_t i = 0; i < context->scheduled_views.count; i++) {
        vc_ids lights = context->scheduled_views.items[i]->frame.lights;
        if (!lights.count) continue;
        if (!ARRAY_EXTEND(&context->allocator, context->light_indices,
                          lights.ids[lights.count - 1] + 1))
            return false;
        for (uint32_t k = 0; k < lights.count; k++) {
            uint32_t id = lights.ids[k], *light_index = &context->light_indices.items[id];
            if (*light_index < context->lights.count && context->lights.items[*light_index] == id)
                continue;
            *light_index = context->lights.count;
            if (!ARRAY_PUSH(&context->allocator, context->lights, id)) return false;
        }
    }
    return ARRAY_EXTEND(&context->allocator, context->lit_models_by_light, context->lights.count);
}

static bool is_directional(const stage_context *context, uint32_t light) {
    return context->stage->table.components[light].light->type == VC_LIGHT_DIRECTIONAL;
}

// Such a light lights every model in its layers, so it needs no query.
static bool is_unblocked_directional(const stage_context *context, uint32_t light) {
    return is_directional(context, light) && !vci_chain_blocks_directional_light(context->stage);
}

static vc_status query_light(const stage_context *context, uint32_t index, worker_context *worker,
                             vc_error *error) {
    vc_entity light = vc_stage_entity(context->stage, context->lights.items[index]);
    if (is_unblocked_directional(context, light.id)) return VC_OK;
    vc_ids result;
    RETURN_IF_ERROR(vci_find_lit_models(&context->workers, worker, light, &context->visible_bounds,
                                        &result, error));
    bool succeeded =
        id_list_copy(&context->allocator, &context->lit_models_by_light.items[index], result);
    return succeeded ? VC_OK : vci_set_memory_error(error);
}

// The first `sort_count` tasks each sort a View. Each later task queries a batch of lights.
typedef struct sort_and_query_args {
    const stage_context *context;
    uint32_t sort_count;
} sort_and_query_args;

static vc_status run_sort_or_query_task(void *argument, uint32_t index, worker_context *worker,
                                        vc_error *error) {
    const sort_and_query_args *args = argument;
    const stage_context *context = args->context;
    if (index < args->sort_count)
        return vci_view_sort_models(context->scheduled_views.items[index], worker, error);
    uint32_t first = (index - args->sort_count) * LIGHTS_PER_TASK;
    for (uint32_t i = first; i < context->lights.count && i < first + LIGHTS_PER_TASK; i++)
        RETURN_IF_ERROR(query_light(context, i, worker, error));
    return VC_OK;
}

// Returns a superset of the models of `view` that the light lights.
static vc_ids get_candidate_models(const vc_view *view, uint32_t light) {
    const stage_context *context = view->context;
    if (is_unblocked_directional(context, light)) return view->frame.models;
    return ARRAY_AS_IDS(context->lit_models_by_light.items[context->light_indices.items[light]]);
}

static uint32_t write_lit_models(const vc_view *view, uint32_t light, uint32_t *out) {
    vc_ids list = get_candidate_models(view, light);
    if (!is_unblocked_directional(view->context, light))
        return id_list_filter_by_bitset(list, view->visible.bitset.items, out);
    const entity_table *table = &view->context->stage->table;
    uint32_t count = 0, layers = entity_table_get_layers(table, light);
    for (size_t i = 0; i < list.count; i++) {
        out[count] = list.ids[i];
        count +=
            layers & table->common_layers || layers & entity_table_get_layers(table, list.ids[i]);
    }
    return count;
}

static bool list_lit_models(vc_view *view) {
    const stage_context *context = view->context;
    vc_ids lights = view->frame.lights;
    size_t max_count = 1;
    for (uint32_t i = 0; i < lights.count; i++)
        max_count += get_candidate_models(view, lights.ids[i]).count;
    if (!ARRAY_RESERVE(&context->allocator, view->lit, lights.count) ||
        !ARRAY_RESERVE(&context->allocator, view->lit_models, max_count))
        return false;
    view->lit_models.count = 0;
    for (uint32_t i = 0; i < lights.count; i++) {
        uint32_t *out = view->lit_models.items + view->lit_models.count;
        uint32_t count = write_lit_models(view, lights.ids[i], out);
        view->lit.items[i] = (vc_ids){out, count};
        view->lit_models.count += count;
    }
    view->frame.lit = view->lit.items;
    return true;
}

// Transposes the (light, model) pairs to a list of lights for each model, by a counting sort.
static bool list_lights_of_models(vc_view *view, worker_context *worker) {
    const vc_allocator *allocator = &view->context->allocator;
    const vc_frame *frame = &view->frame;
    if (!ARRAY_RESERVE(allocator, worker->id_scratch, vc_stage_id_limit(frame->stage)) ||
        !ARRAY_RESERVE(allocator, view->light_offsets, frame->models.count + 1) ||
        !ARRAY_RESERVE(allocator, view->model_lights, (size_t)view->lit_models.count + 1))
        return false;
    uint32_t *cursors = worker->id_scratch.items, *offsets = view->light_offsets.items, total = 0;
    vc_ids models = frame->models, pairs = ARRAY_AS_IDS(view->lit_models);
    for (size_t i = 0; i < models.count; i++) cursors[models.ids[i]] = 0;
    for (size_t i = 0; i < pairs.count; i++) cursors[pairs.ids[i]]++;
    for (size_t i = 0; i < models.count; i++) {
        uint32_t count = cursors[models.ids[i]];
        offsets[i] = cursors[models.ids[i]] = total;
        total += count;
    }
    offsets[models.count] = total;
    for (uint32_t k = 0; k < frame->lights.count; k++) {
        vc_ids lit = frame->lit[k];
        uint32_t light = frame->lights.ids[k], *out = view->model_lights.items;
        for (size_t i = 0; i < lit.count; i++) out[cursors[lit.ids[i]]++] = light;
    }
    return true;
}

// Returns a 16-bit hash.
static uint32_t hash_light_list(const uint32_t *ids, uint32_t count) {
    uint32_t hash = 0;
    for (uint32_t i = 0; i < count; i++) hash = (hash + ids[i] + 1) * UINT32_C(0x9E3779B1);
    return hash >> 16;
}

// Reorders the models so that those with the same first-pass lights are adjacent, and among them
// those with the same remaining lights. A strategy can then draw each run as one batch.
static bool group_models_by_lights(vc_view *view, worker_context *worker,
                                   uint32_t lights_per_pass) {
    uint32_array *models = &view->visible.models;
    if (!ARRAY_RESERVE(&view->context->allocator, worker->sort_scratch, 2 * (size_t)models->count))
        return false;
    const uint32_t *offsets = view->light_offsets.items;
    uint64_t *pairs = worker->sort_scratch.items;
    uint32_t unlit_count = 0, lit = 0;
    for (uint32_t i = 0; i < models->count; i++) {
        const uint32_t *lights = view->model_lights.items + offsets[i];
        uint32_t count = offsets[i + 1] - offsets[i],
                 first = count < lights_per_pass ? count : lights_per_pass;
        uint32_t key =
            hash_light_list(lights, first) << 16 | hash_light_list(lights + first, count - first);
        if (count) pairs[lit++] = pack_sort_pair(key, models->items[i]);
        else models->items[unlit_count++] = models->items[i];
    }
    vci_radix_sort_pairs(pairs, lit);
    for (uint32_t i = 0; i < lit; i++) models->items[unlit_count + i] = (uint32_t)pairs[i];
    return list_lights_of_models(view, worker);
}

static vc_status run_lighting_task(void *argument, uint32_t index, worker_context *worker,
                                   vc_error *error) {
    vc_view *view = ((vc_view **)argument)[index];
    if (!view->frame.lights.count) return VC_OK;
    bool succeeded = list_lit_models(view) && list_lights_of_models(view, worker);
    uint32_t lights_per_pass = view->desc.strategy.lights_per_pass;
    if (succeeded && lights_per_pass && !view->desc.sort)
        succeeded = group_models_by_lights(view, worker, lights_per_pass);
    return succeeded ? VC_OK : vci_set_memory_error(error);
}

// The margin around the visible models, relative to the diagonal of their bounds. It lets a
// directional light's result serve caster queries, whose filters sample outside the receivers.
constexpr float RELATIVE_VISIBLE_MARGIN = 1.0F / 32;

static void update_visible_bounds(stage_context *context) {
    vc_box bounds = aabb_make_empty();
    for (uint32_t i = 0; i < context->scheduled_views.count; i++) {
        vc_ids models = context->scheduled_views.items[i]->frame.models;
        for (size_t k = 0; k < models.count; k++)
            aabb_expand(&bounds, &context->stage->table.boxes[models.ids[k]]);
    }
    float half_diagonal = hypotf(hypotf(aabb_half_extent(&bounds, 0), aabb_half_extent(&bounds, 1)),
                                 aabb_half_extent(&bounds, 2));
    context->visible_margin =
        aabb_is_valid(&bounds) ? 2 * RELATIVE_VISIBLE_MARGIN * half_diagonal : 0;
    for (int k = 0; k < 3; k++) {
        context->visible_bounds.min[k] = bounds.min[k] - context->visible_margin;
        context->visible_bounds.max[k] = bounds.max[k] + context->visible_margin;
    }
}

// Sort times vary as much as the Views do, so the light queries share a parallel loop with the
// sorts to balance the load.
vc_status vci_sort_and_light_views(stage_context *context, vc_error *error) {
    if (!collect_visible_lights(context) ||
        !vci_light_cache_prepare(&context->workers, context->stage))
        return vci_set_memory_error(error);
    for (uint32_t i = 0; i < context->lights.count; i++) {
        if (!is_directional(context, context->lights.items[i])) continue;
        if (vci_chain_blocks_directional_light(context->stage)) update_visible_bounds(context);
        break;
    }
    context->light_revision = context->stage->world.revision;
    context->light_data_revision = context->stage->data_revision;
    context->light_scheme_start_count = context->stage->scheme_start_count;
    bool any_view_sorts = false;
    for (uint32_t i = 0; i < context->scheduled_views.count; i++)
        any_view_sorts |= context->scheduled_views.items[i]->desc.sort;
    uint32_t batch_count = (context->lights.count + LIGHTS_PER_TASK - 1) / LIGHTS_PER_TASK;
    sort_and_query_args args = {context, any_view_sorts ? context->scheduled_views.count : 0};
    if (any_view_sorts || batch_count)
        RETURN_IF_ERROR(vci_worker_set_run(&context->workers, run_sort_or_query_task, &args,
                                           args.sort_count + batch_count, /*batch_size=*/1, error));
    if (!batch_count) return VC_OK;
    return vci_worker_set_run(&context->workers, run_lighting_task, context->scheduled_views.items,
                              context->scheduled_views.count, /*batch_size=*/1, error);
}

vc_ids vc_frame_lights_of(const vc_frame *frame, uint32_t index) {
    if (frame == nullptr) return (vc_ids){};
    if (!frame->lights.count || index >= frame->models.count) return (vc_ids){};
    const uint32_t *start = frame->view->light_offsets.items + index;
    return (vc_ids){frame->view->model_lights.items + start[0], start[1] - start[0]};
}
