// Creates, reads and removes links. update.c computes them.
#include "core/world/links/links.h"

#include "common/base/arguments.h"
#include "common/base/invariant.h"
#include "common/base/message.h"
#include "core/world/light_cache.h"

static vc_ids get_sparse_observers(const vc_links *self, uint32_t id) {
    if (id >= self->observer_lists.count) return (vc_ids){};
    return (vc_ids){observer_list_get_ids(&self->observer_lists.items[id]),
                    self->observer_lists.items[id].count};
}

bool vc_links_has(const vc_links *links, uint32_t observer, uint32_t id) {
    if (links == nullptr) return false;
    const observer_entry *entry = links_find_entry(links, observer);
    if (entry && entry->is_dense) return visible_set_contains(&entry->current, id);
    return id < links->observer_lists.count &&
           observer_list_find(&links->observer_lists.items[id], observer) <
               links->observer_lists.items[id].count;
}

uint32_t vc_links_observers(const vc_links *links, uint32_t id, uint32_t kinds, uint32_t *observers,
                            uint32_t capacity) {
    if (links == nullptr) return 0;
    if (observers == nullptr) capacity = 0;
    vc_ids list = get_sparse_observers(links, id);
    uint32_t count = 0;
    for (uint32_t i = 0; i < links->dense_entries.count + list.count; i++) {
        bool is_dense = i < links->dense_entries.count;
        const observer_entry *entry =
            is_dense ? links->dense_entries.items[i]
                     : links_find_entry(links, list.ids[i - links->dense_entries.count]);
        if (!(kinds & (entry->is_camera ? VC_KIND_CAMERA : VC_KIND_LIGHT))) continue;
        if (is_dense && !visible_set_contains(&entry->current, id)) continue;
        if (count < capacity) observers[count] = entry->id;
        count++;
    }
    return count;
}

// Removing an entity removes only its inverse links, because searching a long list for each removal
// would take quadratic time. The first reader then compacts the list in one pass.
const visible_set *vci_links_compact_entry(const vc_links *self, observer_entry *entry) {
    if (!atomic_load_explicit(&entry->has_removed_ids, memory_order_acquire))
        return &entry->current;
    vci_monitor_lock((thread_monitor *)&self->compaction_monitor);
    uint32_array *lists[] = {&entry->current.models, &entry->current.lights};
    for (size_t k = 0; k < countof(lists) && entry->has_removed_ids; k++) {
        uint32_t kept_count = 0, *ids = lists[k]->items;
        for (uint32_t i = 0; i < lists[k]->count; i++)
            if (vc_links_has(self, entry->id, ids[i])) ids[kept_count++] = ids[i];
        lists[k]->count = kept_count;
    }
    entry->has_removed_ids = false;
    vci_monitor_unlock((thread_monitor *)&self->compaction_monitor);
    return &entry->current;
}

vc_ids vc_links_models(const vc_links *links, uint32_t observer) {
    if (links == nullptr) return (vc_ids){};
    observer_entry *entry = links_find_entry(links, observer);
    const visible_set *visible = entry ? vci_links_compact_entry(links, entry) : nullptr;
    return visible ? ARRAY_AS_IDS(visible->models) : (vc_ids){};
}

vc_ids vc_links_lights(const vc_links *links, uint32_t camera) {
    if (links == nullptr) return (vc_ids){};
    observer_entry *entry = links_find_entry(links, camera);
    const visible_set *visible = entry ? vci_links_compact_entry(links, entry) : nullptr;
    return visible ? ARRAY_AS_IDS(visible->lights) : (vc_ids){};
}

static void free_entry(vc_links *self, observer_entry *entry) {
    self->entries_by_id.items[entry->id] = nullptr;
    vci_visible_set_free(&entry->current, &self->allocator);
    vci_visible_set_free(&entry->pending, &self->allocator);
    ARRAY_FREE(&self->allocator, entry->changes);
    vci_free(&self->allocator, entry);
}

static bool is_light_seen_by_camera(const vc_links *self, uint32_t id) {
    for (uint32_t i = 0; i < self->dense_entries.count; i++)
        if (visible_set_contains(&self->dense_entries.items[i]->current, id)) return true;
    return get_sparse_observers(self, id).count; // Only cameras are linked to lights.
}

void vci_links_remove_unseen_lights(vc_links *self, vc_ids lights) {
    for (uint32_t i = 0; i < lights.count; i++) {
        observer_entry *light = links_find_entry(self, lights.ids[i]);
        if (light && !light->is_requested && !is_light_seen_by_camera(self, light->id))
            vci_links_remove_entry(self, light);
    }
}

void vci_links_unlist_entry(vc_links *self, const observer_entry *entry) {
    observer_entry_array *entries = entry->is_dense ? &self->dense_entries : &self->sparse_entries;
    ASSERT_INVARIANT(entry->index < entries->count && entries->items[entry->index] == entry);
    entries->items[entry->index] = entries->items[--entries->count];
    entries->items[entry->index]->index = entry->index;
}

void vci_links_remove_entry(vc_links *self, observer_entry *entry) {
    const visible_set *visible = vci_links_compact_entry(self, entry);
    vci_links_unlist_entry(self, entry);
    if (!entry->is_dense) {
        vci_observer_lists_remove(self->observer_lists.items, ARRAY_AS_IDS(visible->models),
                                  entry->id);
        vci_observer_lists_remove(self->observer_lists.items, ARRAY_AS_IDS(visible->lights),
                                  entry->id);
    }
    vci_links_remove_unseen_lights(self, ARRAY_AS_IDS(visible->lights));
    free_entry(self, entry);
}

void vc_links_forget(vc_links *links, vc_entity observer) {
    if (links == nullptr) return;
    observer_entry *entry = links_find_entry(links, observer.id);
    if (!entry || !vc_entity_exists(links->stage, observer)) return;
    entry->is_requested = false;
    vci_links_remove_unseen_lights(links, (vc_ids){&observer.id, 1});
}

static void handle_entity_removal(stage_listener *listener, uint32_t id) {
    vc_links *self = (vc_links *)listener;
    vci_light_cache_remove(&self->workers, id);
    observer_entry *entry = links_find_entry(self, id);
    if (entry) vci_links_remove_entry(self, entry);
    for (uint32_t i = 0; i < self->dense_entries.count; i++) {
        if (!visible_set_contains(&self->dense_entries.items[i]->current, id)) continue;
        bitset_remove(self->dense_entries.items[i]->current.bitset.items, id);
        self->dense_entries.items[i]->has_removed_ids = true;
    }
    vc_ids list = get_sparse_observers(self, id);
    for (uint32_t i = 0; i < list.count; i++)
        links_find_entry(self, list.ids[i])->has_removed_ids = true;
    if (list.count) self->observer_lists.items[id].count = 0;
}

static void handle_stage_destruction(stage_listener *listener) {
    vc_links *self = (vc_links *)listener;
    for (uint32_t id = 0; id < self->entries_by_id.count; id++)
        if (self->entries_by_id.items[id]) free_entry(self, self->entries_by_id.items[id]);
    for (uint32_t id = 0; id < self->observer_lists.count; id++)
        if (self->observer_lists.items[id].capacity)
            vci_free(&self->allocator, self->observer_lists.items[id].heap_ids);
    ARRAY_FREE(&self->allocator, self->entries_by_id);
    ARRAY_FREE(&self->allocator, self->observer_lists);
    ARRAY_FREE(&self->allocator, self->queue);
    ARRAY_FREE(&self->allocator, self->dense_entries);
    ARRAY_FREE(&self->allocator, self->sparse_entries);
    vci_worker_set_free(&self->workers);
    self->stage = nullptr;
}

vc_status vc_links_create(vc_stage *stage, vc_links **links, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, links);
    vc_links *self = vci_allocate(&stage->allocator, 1, sizeof *self);
    if (!self) return vci_set_memory_error(error);
    self->stage = stage;
    self->allocator = stage->allocator;
    vc_status status = vci_worker_set_init(&self->workers, stage, error);
    if (status == VC_OK) status = vci_monitor_init(&self->compaction_monitor, error);
    if (status != VC_OK) {
        handle_stage_destruction(&self->listener);
        vci_free(&stage->allocator, self);
        return status;
    }
    self->listener =
        (stage_listener){stage->listeners, handle_entity_removal, handle_stage_destruction};
    stage->listeners = &self->listener;
    *links = self;
    return VC_OK;
}

void vc_links_destroy(vc_links *links) {
    if (!links) return;
    if (links->stage) vci_stage_remove_listener(links->stage, &links->listener);
    handle_stage_destruction(&links->listener);
    vci_monitor_destroy(&links->compaction_monitor);
    vc_allocator allocator = links->allocator;
    vci_free(&allocator, links);
}
