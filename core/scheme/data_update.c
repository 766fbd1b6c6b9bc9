// Lets a scheme apply changed level data incrementally, and collects the entities that it
// invalidates: those must be assigned to Cells again.
#include "core/stage/stage.h"

// Once a plugin's overlapping boxes have hit each entity this often on average, all entities are
// invalidated, which bounds the cost.
constexpr uint64_t MAX_HITS_PER_ENTITY = 4;

typedef struct data_update {
    vc_change change; // First, so that `invalidate_bounds` can find the other fields.
    scheme_instance *scheme;
    uint64_t hit_count; // UINT64_MAX once every entity is invalidated.
} data_update;

// Implements vc_change.disturb. Each collected entity has ENTITY_FLAG_CHANGED until the plugin
// returns, which keeps it from being collected twice.
static void invalidate_bounds(const vc_change *change, const vc_box *box) {
    data_update *update = (data_update *)change;
    const vc_host *host = &update->scheme->host;
    uint32_array *ids = &update->scheme->invalidated_ids;
    uint8_t *flags = update->scheme->stage->table.flags;
    uint64_t max_hit_count = MAX_HITS_PER_ENTITY * (uint64_t)host->world->id_limit;
    vc_box finite_box; // A plugin may express "everywhere" with infinities.
    for (int k = 0; k < 3; k++) {
        finite_box.min[k] = max_float(box->min[k], -FLT_MAX);
        finite_box.max[k] = min_float(box->max[k], FLT_MAX);
    }
    vc_observer observer;
    if (update->hit_count == UINT64_MAX ||
        vc_observer_box(&observer, &finite_box, nullptr) != VC_OK)
        return;
    if (update->hit_count > max_hit_count) observer.volume = (vc_volume){};
    uint32_t *hits = ids->items + ids->count;
    uint32_t count = host->cull_cell(host, &observer.volume, VC_ROOT, true, hits);
    update->hit_count = update->hit_count > max_hit_count ? UINT64_MAX : update->hit_count + count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = ids->items[ids->count] = hits[i];
        ids->count += !(flags[id] & ENTITY_FLAG_CHANGED);
        flags[id] |= ENTITY_FLAG_CHANGED;
    }
}

bool vci_scheme_update_data(scheme_instance *scheme) {
    entity_table *table = &scheme->stage->table;
    const authored_list *lists = scheme->stage->authored.lists;
    uint32_array *ids = &scheme->invalidated_ids;
    data_update update = {{get_list_edits(&lists[LIST_ROOMS]), get_list_edits(&lists[LIST_PORTALS]),
                           get_list_edits(&lists[LIST_GROUPS]),
                           get_list_edits(&lists[LIST_REGIONS]), invalidate_bounds},
                          .scheme = scheme};
    ids->count = 0;
    if (!ARRAY_RESERVE(table->allocator, *ids, 2 * (size_t)table->id_limit + VC_LANES))
        return false;
    bool is_applied = scheme->plugin.retake(scheme->self, &update.change);
    for (uint32_t i = 0; i < ids->count; i++)
        table->flags[ids->items[i]] &= (uint8_t)~ENTITY_FLAG_CHANGED;
    for (uint32_t i = 0; i < table->changed.count; i++)
        ids->items[ids->count++] = table->changed.items[i];
    return is_applied;
}
