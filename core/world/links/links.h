// The internals of vc_links. Each observer stores the lists of entities that it sees. The inverse
// relation has two forms. A dense observer, such as a camera or a directional light, sees much of
// the Stage and has a bit for each entity. A sparse observer, such as a small light, is in the
// observer list of each entity that it sees.
#ifndef CORE_WORLD_LINKS_LINKS_H
#define CORE_WORLD_LINKS_LINKS_H

#include "core/internal.h"
#include "core/world/links/observer_list.h"
#include "core/world/visible_set.h"
#include "core/world/worker_set.h"

#include <stdatomic.h>
#include <viscell/links.h>

// Listing an entity's observers tests every bitset, so only this many observers are dense
// regardless of what they see. A later camera is dense if its first update sees at least
// 1/DENSE_VISIBILITY_DIVISOR of the entities.
constexpr uint32_t MAX_UNCONDITIONAL_DENSE_COUNT = 32;
constexpr uint32_t DENSE_VISIBILITY_DIVISOR = 64;

// The links of one camera or light.
typedef struct observer_entry {
    // Its entity id, and its index in `dense_entries` or `sparse_entries`.
    uint32_t id, index;
    bool is_camera, is_dense;
    bool is_requested;           // Passed to vc_links_update, and not only seen by a camera.
    bool is_queued;              // Part of the update in progress.
    bool is_linked;              // False until its first update succeeds.
    atomic_bool has_removed_ids; // The lists in `current` still contain removed entities.
    // The links in use, and the result of the update in progress.
    visible_set current, pending;
    // For a sparse observer: the `added_count` ids that `pending` adds, and then those that it
    // removes.
    uint32_array changes;
    uint32_t added_count;
} observer_entry;

typedef DYNAMIC_ARRAY(observer_entry *) observer_entry_array;

struct vc_links {
    stage_listener listener;
    vc_stage *stage; // Null after the Stage is destroyed.
    vc_allocator allocator;
    worker_set workers;
    thread_monitor compaction_monitor;
    observer_entry_array entries_by_id, dense_entries, sparse_entries, queue;
    // By entity id: the sparse observers that see the entity.
    DYNAMIC_ARRAY(observer_list) observer_lists;
};

static inline observer_entry *links_find_entry(const vc_links *links, uint32_t id) {
    return id < links->entries_by_id.count ? links->entries_by_id.items[id] : nullptr;
}

// Removes the ids of removed entities from the lists of `entry`, and returns its current set.
// Thread-safe.
const visible_set *vci_links_compact_entry(const vc_links *self, observer_entry *entry);
// Removes `entry` from `dense_entries` or `sparse_entries`.
void vci_links_unlist_entry(vc_links *self, const observer_entry *entry);
// Removes all links of `entry`, and frees it.
void vci_links_remove_entry(vc_links *self, observer_entry *entry);
// Removes the entries of those `lights` that no camera sees and that were not requested.
void vci_links_remove_unseen_lights(vc_links *self, vc_ids lights);

#endif
