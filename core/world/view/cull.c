// Culls one View: computes its eyes, runs its query, filters by screen size, sorts, and finds the
// entities that entered and left.
#include "core/world/view/view.h"

#include "common/base/message.h"
#include "core/world/radix_sort.h"
#include "core/world/view/view_metrics.h"

#include <cglm/mat4.h>

static vc_status init_eye(vc_eye *eye, const vc_stage *stage, vc_entity camera, vc_error *error) {
    vc_entity_info info;
    RETURN_IF_ERROR(vc_entity_describe(stage, camera, &info, error));
    RETURN_IF_ERROR(vc_entity_observer(stage, camera, &eye->observer, error));
    memcpy(eye->projection, info.lens.projection, sizeof eye->projection);
    mat4 transform, view;
    memcpy(transform, info.transform, sizeof transform);
    glm_mat4_inv(transform, view);
    memcpy(eye->view, view, sizeof eye->view);
    return VC_OK;
}

// Each face has the depth mapping of the camera's projection, and a 90 degree field of view.
static vc_status init_cube_eyes(vc_view *view, vc_error *error) {
    vc_entity_info info;
    RETURN_IF_ERROR(vc_entity_describe(view->context->stage, view->desc.camera, &info, error));
    const float *lens_projection = info.lens.projection;
    if (lens_projection[11] == 0)
        return vci_set_error(error, VC_ERROR_CAMERA,
                             "a cube map needs a perspective lens, but projection[11] is 0");
    float scale = 1 / fabsf(lens_projection[11]),
          signed_scale = lens_projection[11] < 0 ? scale : -scale;
    const float projection[16] = {[0] = 1,
                                  [5] = 1,
                                  [10] = lens_projection[10] * signed_scale,
                                  [11] = -1,
                                  [14] = lens_projection[14] * scale};
    for (uint32_t face = 0; face < VC_MAX_EYES; face++) {
        vc_eye *eye = &view->eyes[face];
        vc_cube_face_view(info.transform + 12, (vc_cube_face)(VC_CUBE_PLUS_X + face), eye->view);
        memcpy(eye->projection, projection, sizeof projection);
        vc_camera camera = {eye->view, eye->projection, info.lens.depth,
                            info.lens.has_from ? info.lens.from : nullptr};
        RETURN_IF_ERROR(vc_observer_camera(&eye->observer, &camera, error));
        eye->observer.layers = info.layers;
    }
    return VC_OK;
}

static vc_status init_frame_eyes(vc_view *view, vc_error *error) {
    const vc_view_desc *desc = &view->desc;
    uint32_t count = desc->strategy.cube ? VC_MAX_EYES : desc->right_eye.generation ? 2 : 1;
    view->frame =
        (vc_frame){view, desc->name, desc->stage, desc->target, view->eyes, .eye_count = count};
    if (desc->strategy.cube) RETURN_IF_ERROR(init_cube_eyes(view, error));
    else RETURN_IF_ERROR(init_eye(&view->eyes[0], desc->stage, desc->camera, error));
    if (count == 2) RETURN_IF_ERROR(init_eye(&view->eyes[1], desc->stage, desc->right_eye, error));
    for (uint32_t eye = 0; eye < count && desc->layers; eye++)
        view->eyes[eye].observer.layers = desc->layers;
    return VC_OK;
}

// Ids are unrelated to position. When the Stage's boxes exceed the CPU caches, reading them by
// ascending id is several times as fast as reading them in query order.
static vc_ids sort_large_list_by_id(vc_ids list, uint64_array *scratch_bitset, uint32_t *out) {
    constexpr uint32_t MAX_CACHED_BOX_COUNT = 200000;
    if (scratch_bitset->count < MAX_CACHED_BOX_COUNT / 64 ||
        is_sparse_in_bitset(list.count / 2, scratch_bitset))
        return list;
    id_list_insert_into_bitset(list, scratch_bitset->items);
    uint32_t *end = out;
    for (uint32_t word = 0; word < scratch_bitset->count; word++) {
        for (uint64_t remaining = scratch_bitset->items[word]; remaining;)
            *end++ = 64 * word + pop_lowest_bit(&remaining);
        scratch_bitset->items[word] = 0;
    }
    return (vc_ids){out, list.count};
}

// Removes from `list` the models below the View's min_size, and orders the rest for fast sorting.
// Returns false if allocation fails.
static bool prefilter_result(const vc_view *view, worker_context *worker, const vc_observer *eyes,
                             uint32_t eye_count, vc_ids *list) {
    const vc_stage *stage = view->context->stage;
    float min_size = view->desc.min_size;
    if (min_size == 0 && !view->desc.sort) return true;
    if (!vci_grow_id_bitset(&worker->scratch_bitset, stage) ||
        !ARRAY_RESERVE(&stage->allocator, worker->id_scratch, (size_t)list->count + VC_LANES))
        return false;
    uint32_t *out = worker->id_scratch.items;
    *list = sort_large_list_by_id(*list, &worker->scratch_bitset, out);
    if (min_size > 0)
        *list = (vc_ids){
            out, SIMD_SELECT(stage->simd, vci_view_metric_kernels)
                     ->filter_by_screen_size(&stage->table, *list, eyes, eye_count, min_size, out)};
    return true;
}

// Stores each face's visible set, and writes their union to `result`.
static vc_status query_cube(vc_view *view, worker_context *worker, vc_ids *result,
                            vc_error *error) {
    const vc_stage *stage = view->context->stage;
    uint32_array *face_union = &worker->union_scratch;
    face_union->count = 0;
    for (int face = 0; face < VC_MAX_EYES; face++) {
        visible_set *visible = &view->faces[face];
        const vc_observer *eye = &view->eyes[face].observer;
        vc_ids ids;
        RETURN_IF_ERROR(vc_query_run(worker->query, eye, &ids, error));
        if (!vci_visible_set_clear(visible, stage) ||
            !id_list_copy(&stage->allocator, &visible->models, ids))
            return vci_set_memory_error(error);
        vci_visible_set_fill_bitset(visible);
        if (!prefilter_result(view, worker, eye, 1, &ids) ||
            !ARRAY_RESERVE(&stage->allocator, *face_union,
                           (size_t)face_union->count + ids.count + 1))
            return vci_set_memory_error(error);
        memcpy(face_union->items + face_union->count, ids.ids, ids.count * sizeof *ids.ids);
        face_union->count += ids.count;
    }
    if (!vci_grow_id_bitset(&worker->scratch_bitset, stage)) return vci_set_memory_error(error);
    face_union->count =
        bitset_filter_unique(worker->scratch_bitset.items, face_union->items, face_union->count);
    bitset_clear_sparse(worker->scratch_bitset.items, face_union->items, face_union->count);
    *result = ARRAY_AS_IDS(*face_union);
    return VC_OK;
}

static vc_status query_eyes(vc_view *view, worker_context *worker, const vc_observer *eyes,
                            vc_ids *result, vc_error *error) {
    uint32_t count = view->frame.eye_count;
    if (count == VC_MAX_EYES) return query_cube(view, worker, result, error);
    RETURN_IF_ERROR(count == 1 ? vc_query_run(worker->query, eyes, result, error)
                               : vc_query_run_any(worker->query, eyes, count, result, error));
    return prefilter_result(view, worker, eyes, count, result) ? VC_OK
                                                               : vci_set_memory_error(error);
}

static void sort_and_unpack(uint32_array *list, uint64_t *pairs) {
    vci_radix_sort_pairs(pairs, list->count);
    for (size_t i = 0, count = list->count; i < count; i++) list->items[i] = (uint32_t)pairs[i];
}

static bool sort_lights(vc_view *view, worker_context *worker) {
    uint32_array *lights = &view->visible.lights;
    if (!ARRAY_RESERVE(&view->context->allocator, worker->sort_scratch, 2 * (size_t)lights->count))
        return false;
    for (uint32_t i = 0; i < lights->count; i++)
        worker->sort_scratch.items[i] = pack_sort_pair(lights->items[i], lights->items[i]);
    sort_and_unpack(lights, worker->sort_scratch.items);
    return true;
}

vc_status vci_view_sort_models(vc_view *view, worker_context *worker, vc_error *error) {
    const vc_stage *stage = view->context->stage;
    vc_ids models = view->frame.models;
    if (!view->desc.sort || !models.count) return VC_OK;
    if (!ARRAY_RESERVE(&stage->allocator, worker->sort_scratch,
                       2 * (size_t)models.count + VC_LANES))
        return vci_set_memory_error(error);
    const view_metric_kernels *kernels = SIMD_SELECT(stage->simd, vci_view_metric_kernels);
    kernels->make_distance_sort_pairs(&stage->table, models, &view->eyes->observer,
                                      worker->sort_scratch.items);
    sort_and_unpack(&view->visible.models, worker->sort_scratch.items);
    return VC_OK;
}

// Writes to `out` the entities that are in `set` but not in `other`, and returns the end of the
// output.
static vc_entity *append_set_difference(const entity_table *table, const visible_set *set,
                                        const visible_set *other, vc_entity *out) {
    const vc_ids lists[] = {ARRAY_AS_IDS(set->models), ARRAY_AS_IDS(set->lights)};
    for (size_t k = 0; k < countof(lists); k++)
        for (size_t i = 0; i < lists[k].count; i++) {
            uint32_t id = lists[k].ids[i];
            if (!bitset_contains(other->bitset.items, id) && bitset_contains(set->bitset.items, id))
                *out++ = (vc_entity){id, table->generations[id]};
        }
    return out;
}

static bool find_events(vc_view *view) {
    const vc_stage *stage = view->context->stage;
    size_t visible_count = visible_set_get_count(&view->visible),
           total_count = visible_count + visible_set_get_count(&view->previous);
    if (!vci_grow_id_bitset(&view->previous.bitset, stage) ||
        !ARRAY_RESERVE(&stage->allocator, view->removed_entities, visible_count) ||
        !ARRAY_RESERVE(&stage->allocator, view->events, total_count + 1))
        return false;
    // Indexed by the new visibility: left, then entered.
    vc_entity *lists[] = {view->events.items + visible_count, view->events.items};
    vc_entity *ends[] = {lists[0], lists[1]};
    if (is_sparse_in_bitset(total_count, &view->visible.bitset)) {
        ends[0] = append_set_difference(&stage->table, &view->previous, &view->visible, ends[0]);
        ends[1] = append_set_difference(&stage->table, &view->visible, &view->previous, ends[1]);
    } else {
        const uint64_t *current_words = view->visible.bitset.items,
                       *previous_words = view->previous.bitset.items;
        for (uint32_t word = 0, word_count = view->visible.bitset.count; word < word_count; word++)
            for (uint64_t changed = current_words[word] ^ previous_words[word]; changed;) {
                uint32_t bit = pop_lowest_bit(&changed), id = 64 * word + bit;
                *ends[current_words[word] >> bit & 1]++ =
                    (vc_entity){id, stage->table.generations[id]};
            }
    }
    for (uint32_t i = 0; i < view->removed_entities.count; i++)
        *ends[0]++ = view->removed_entities.items[i];
    view->frame.left = (vc_entities){lists[0], (uint32_t)(ends[0] - lists[0])};
    view->frame.entered = (vc_entities){lists[1], (uint32_t)(ends[1] - lists[1])};
    return true;
}

vc_status vci_view_cull(vc_view *view, worker_context *worker, vc_error *error) {
    if (view->is_visible_set_drawn) SWAP_VALUES(view->visible, view->previous);
    view->is_visible_set_drawn = false;
    RETURN_IF_ERROR(init_frame_eyes(view, error));
    uint32_t count = view->frame.eye_count;
    vc_observer eyes[VC_MAX_EYES];
    for (uint32_t eye = 0; eye < count; eye++) eyes[eye] = view->eyes[eye].observer;
    vc_ids result;
    RETURN_IF_ERROR(query_eyes(view, worker, eyes, &result, error));

    const vc_stage *stage = view->context->stage;
    if (!vci_visible_set_clear(&view->visible, stage) ||
        !vci_visible_set_fill_lists(&view->visible, stage, result, eyes, count))
        return vci_set_memory_error(error);
    vci_visible_set_fill_bitset(&view->visible);
    if (!sort_lights(view, worker) || !find_events(view)) return vci_set_memory_error(error);
    view->frame.models = ARRAY_AS_IDS(view->visible.models);
    view->frame.lights = ARRAY_AS_IDS(view->visible.lights);
    return VC_OK;
}

bool vc_frame_shows(const vc_frame *frame, uint32_t eye, uint32_t id) {
    if (frame == nullptr) return false;
    const vc_view *view = frame->view;
    return eye < frame->eye_count && visible_set_contains(&view->visible, id) &&
           (frame->eye_count < VC_MAX_EYES || visible_set_contains(&view->faces[eye], id));
}
