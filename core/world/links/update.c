// Computes links. Each step that can fail either writes to the pending sets or undoes itself, so a
// failed update leaves the current links unchanged.
#include "core/world/links/links.h"

#include "common/base/arguments.h"
#include "common/base/message.h"
#include "core/world/light_cache.h"

static vc_status add_entry(vc_links *self, vc_entity entity, vc_error *error) {
    vc_entity_info info;
    RETURN_IF_ERROR(vc_entity_describe(self->stage, entity, &info, error));
    if (info.kind == VC_KIND_MODEL)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "entity %u is a model, not a camera or a light", entity.id);
    bool is_camera = info.kind == VC_KIND_CAMERA;
    bool is_dense = self->dense_entries.count < MAX_UNCONDITIONAL_DENSE_COUNT &&
                    (is_camera || info.light.type == VC_LIGHT_DIRECTIONAL);
    observer_entry_array *entries = is_dense ? &self->dense_entries : &self->sparse_entries;
    if (!ARRAY_EXTEND(&self->allocator, self->entries_by_id, entity.id + 1) ||
        !ARRAY_RESERVE(&self->allocator, *entries, entries->count + 1))
        return vci_set_memory_error(error);
    observer_entry *entry = vci_allocate(&self->allocator, 1, sizeof *entry);
    if (!entry) return vci_set_memory_error(error);
    *entry =
        (observer_entry){entity.id, entries->count, .is_camera = is_camera, .is_dense = is_dense};
    self->entries_by_id.items[entity.id] = entries->items[entries->count++] = entry;
    return VC_OK;
}

static vc_status enqueue_observer(vc_links *self, vc_entity entity, vc_error *error) {
    RETURN_IF_ERROR(vci_validate_entity_handle(&self->stage->table, entity, error));
    if (!ARRAY_RESERVE(&self->allocator, self->queue, self->queue.count + 1))
        return vci_set_memory_error(error);
    if (!links_find_entry(self, entity.id)) RETURN_IF_ERROR(add_entry(self, entity, error));
    observer_entry *entry = self->entries_by_id.items[entity.id];
    if (!entry->is_queued) self->queue.items[self->queue.count++] = entry;
    entry->is_queued = true;
    return VC_OK;
}

typedef struct link_task_args {
    const vc_links *links;
    uint32_t first;
} link_task_args;

static vc_status query_observer(void *argument, uint32_t index, worker_context *worker,
                                vc_error *error) {
    const link_task_args *args = argument;
    const vc_links *self = args->links;
    const vc_stage *stage = self->stage;
    observer_entry *entry = self->queue.items[args->first + index];
    vc_observer observer;
    vc_ids result;
    vc_entity entity = vc_stage_entity(stage, entry->id);
    if (entry->is_camera) {
        RETURN_IF_ERROR(vc_entity_observer(stage, entity, &observer, error));
        RETURN_IF_ERROR(vc_query_run(worker->query, &observer, &result, error));
    } else {
        RETURN_IF_ERROR(
            vci_find_lit_models(&self->workers, worker, entity, nullptr, &result, error));
    }
    if (entry->is_dense && !vci_visible_set_clear(&entry->pending, stage))
        return vci_set_memory_error(error);
    bool succeeded = entry->is_camera
                         ? vci_visible_set_fill_lists(&entry->pending, stage, result, &observer, 1)
                         : id_list_copy(&self->allocator, &entry->pending.models, result);
    if (succeeded && entry->is_dense) vci_visible_set_fill_bitset(&entry->pending);
    return succeeded ? VC_OK : vci_set_memory_error(error);
}

static vc_status run_queue_tasks(vc_links *self, worker_task_fn *task, uint32_t first,
                                 vc_error *error) {
    uint32_t count = self->queue.count - first;
    uint32_t batch_size = count > 2 * LIGHTS_PER_TASK ? LIGHTS_PER_TASK : 1;
    return vci_worker_set_run(&self->workers, task, &(link_task_args){self, first}, count,
                              batch_size, error);
}

// Writes to `out` the ids of `visible` whose bit equals `expected_bit`, and returns their count.
// Clears the bits of all its ids.
static uint32_t filter_and_clear_bits(const visible_set *visible, uint64_t *scratch_bitset,
                                      bool expected_bit, uint32_t *out) {
    const vc_ids lists[] = {ARRAY_AS_IDS(visible->models), ARRAY_AS_IDS(visible->lights)};
    size_t count = 0;
    for (size_t k = 0; k < countof(lists); k++)
        for (size_t i = 0; i < lists[k].count; i++) {
            uint32_t id = out[count] = lists[k].ids[i];
            count += bitset_contains(scratch_bitset, id) == expected_bit;
            bitset_remove(scratch_bitset, id);
        }
    return (uint32_t)count;
}

static vc_status find_changes(void *argument, uint32_t index, worker_context *worker,
                              vc_error *error) {
    const vc_links *self = ((const link_task_args *)argument)->links;
    observer_entry *entry = self->queue.items[index];
    entry->changes.count = entry->added_count = 0;
    if (entry->is_dense) return VC_OK;
    const visible_set *current = vci_links_compact_entry(self, entry);
    if (!vci_grow_id_bitset(&worker->scratch_bitset, self->stage) ||
        !ARRAY_RESERVE(&self->allocator, entry->changes,
                       visible_set_get_count(current) + visible_set_get_count(&entry->pending) + 1))
        return vci_set_memory_error(error);
    uint64_t *scratch_bitset = worker->scratch_bitset.items;
    id_list_insert_into_bitset(ARRAY_AS_IDS(current->models), scratch_bitset);
    id_list_insert_into_bitset(ARRAY_AS_IDS(current->lights), scratch_bitset);
    entry->added_count =
        filter_and_clear_bits(&entry->pending, scratch_bitset, false, entry->changes.items);
    entry->changes.count =
        entry->added_count + filter_and_clear_bits(current, scratch_bitset, true,
                                                   entry->changes.items + entry->added_count);
    return VC_OK;
}

static vc_ids get_added_ids(const observer_entry *entry) {
    return (vc_ids){entry->changes.items, entry->added_count};
}

static vc_status update_lists_incrementally(vc_links *self, vc_error *error) {
    RETURN_IF_ERROR(run_queue_tasks(self, find_changes, 0, error));
    observer_entry **queue = self->queue.items;
    for (uint32_t i = 0; i < self->queue.count; i++) {
        if (vci_observer_lists_insert(self->observer_lists.items, get_added_ids(queue[i]),
                                      queue[i]->id, &self->allocator))
            continue;
        while (i--)
            vci_observer_lists_remove(self->observer_lists.items, get_added_ids(queue[i]),
                                      queue[i]->id);
        return vci_set_memory_error(error);
    }
    for (uint32_t i = 0; i < self->queue.count; i++) {
        const observer_entry *entry = queue[i];
        if (entry->is_dense) continue;
        vc_ids removed_ids = {entry->changes.items + entry->added_count,
                              entry->changes.count - entry->added_count};
        vci_observer_lists_remove(self->observer_lists.items, removed_ids, entry->id);
    }
    return VC_OK;
}

// Empties the observer lists, and fills them from the current sets or, with `use_pending`, from the
// pending ones. The lists never shrink, so restoring the current sets cannot fail.
static bool rebuild_lists(vc_links *self, bool use_pending) {
    for (uint32_t id = 0; id < self->observer_lists.count; id++)
        self->observer_lists.items[id].count = 0;
    for (uint32_t i = 0; i < self->sparse_entries.count; i++) {
        const observer_entry *entry = self->sparse_entries.items[i];
        const visible_set *visible =
            use_pending && entry->is_queued ? &entry->pending : &entry->current;
        if (!vci_observer_lists_insert(self->observer_lists.items, ARRAY_AS_IDS(visible->models),
                                       entry->id, &self->allocator) ||
            !vci_observer_lists_insert(self->observer_lists.items, ARRAY_AS_IDS(visible->lights),
                                       entry->id, &self->allocator))
            return false;
    }
    return true;
}

// Removing a link from a list costs several times as much as inserting one. An update of most links
// therefore rebuilds the lists, unless nearly all of them are empty.
static vc_status update_observer_lists(vc_links *self, vc_error *error) {
    if (!self->sparse_entries.count) return VC_OK;
    size_t updated_count = 0, unchanged_count = 0;
    for (uint32_t i = 0; i < self->queue.count; i++)
        if (!self->queue.items[i]->is_dense)
            updated_count += visible_set_get_count(&self->queue.items[i]->pending);
    if (!ARRAY_EXTEND(&self->allocator, self->observer_lists, self->stage->table.id_limit))
        return vci_set_memory_error(error);
    if (2 * updated_count <= self->observer_lists.count)
        return update_lists_incrementally(self, error);
    for (uint32_t i = 0; i < self->sparse_entries.count; i++) {
        observer_entry *entry = self->sparse_entries.items[i];
        unchanged_count +=
            visible_set_get_count(vci_links_compact_entry(self, entry)) * !entry->is_queued;
    }
    if (unchanged_count > updated_count) return update_lists_incrementally(self, error);
    if (rebuild_lists(self, true)) return VC_OK;
    rebuild_lists(self, false);
    return vci_set_memory_error(error);
}

// Makes a camera dense if it has no links yet and sees enough entities. Returns false if allocation
// fails.
static bool promote_to_dense(vc_links *self, observer_entry *entry) {
    if (entry->is_linked || entry->is_dense || !entry->is_camera ||
        visible_set_get_count(&entry->pending) <
            self->stage->table.id_limit / DENSE_VISIBILITY_DIVISOR + VC_LANES)
        return true;
    if (!ARRAY_RESERVE(&self->allocator, self->dense_entries, self->dense_entries.count + 1) ||
        !vci_grow_id_bitset(&entry->pending.bitset, self->stage))
        return false;
    vci_visible_set_fill_bitset(&entry->pending);
    vci_links_unlist_entry(self, entry);
    entry->is_dense = true;
    entry->index = self->dense_entries.count;
    self->dense_entries.items[self->dense_entries.count++] = entry;
    return true;
}

static vc_status compute_pending_links(vc_links *self, const vc_entity *observers, uint32_t count,
                                       vc_error *error) {
    for (uint32_t i = 0; i < count; i++)
        RETURN_IF_ERROR(enqueue_observer(self, observers[i], error));
    RETURN_IF_ERROR(vc_stage_commit(self->stage, error));
    if (!vci_light_cache_prepare(&self->workers, self->stage)) return vci_set_memory_error(error);
    uint32_t requested_count = self->queue.count;
    RETURN_IF_ERROR(run_queue_tasks(self, query_observer, 0, error));
    for (uint32_t i = 0; i < requested_count; i++) {
        if (!promote_to_dense(self, self->queue.items[i])) return vci_set_memory_error(error);
        vc_ids lights = ARRAY_AS_IDS(self->queue.items[i]->pending.lights);
        for (uint32_t k = 0; k < lights.count; k++)
            RETURN_IF_ERROR(
                enqueue_observer(self, vc_stage_entity(self->stage, lights.ids[k]), error));
    }
    RETURN_IF_ERROR(run_queue_tasks(self, query_observer, requested_count, error));
    return update_observer_lists(self, error);
}

vc_status vc_links_update(vc_links *links, const vc_entity *observers, uint32_t count,
                          vc_error *error) {
    REQUIRE_NON_NULL(error, links);
    REQUIRE_ARRAY(error, observers, count);
    if (!links->stage) return vci_set_error(error, VC_ERROR_STATE, "the Stage is destroyed");
    links->queue.count = 0;
    vc_status status = compute_pending_links(links, observers, count, error);
    uint32_t camera_count = 0;
    for (uint32_t i = 0; i < links->queue.count; i++) {
        observer_entry *entry = links->queue.items[i];
        entry->is_queued = false;
        if (status != VC_OK) {
            if (!entry->is_linked) vci_links_remove_entry(links, entry);
            continue;
        }
        SWAP_VALUES(entry->current, entry->pending);
        atomic_store_explicit(&entry->has_removed_ids, false, memory_order_relaxed);
        entry->is_linked = true;
        if (entry->is_camera) links->queue.items[camera_count++] = entry;
    }
    if (status != VC_OK) return status;
    for (uint32_t i = 0; i < count; i++)
        links->entries_by_id.items[observers[i].id]->is_requested = true;
    for (uint32_t i = 0; i < camera_count; i++)
        vci_links_remove_unseen_lights(links, ARRAY_AS_IDS(links->queue.items[i]->pending.lights));
    return VC_OK;
}
