// The light cache. A local light's rays stay inside its volume, so no entity outside can change its
// result. Each result is stored with a 64-bit hash of everything inside the volume. Each cube face
// of a point light has its own hash, so that a moving entity invalidates only the faces that it
// overlaps.
#include "core/world/light_cache.h"

#include "common/base/message.h"
#include "common/base/random.h"
#include "core/internal.h"
#include "core/world/light_observer.h"
#include "core/world/visible_set.h"

struct light_cache_entry {
    uint64_t hashes[CUBE_MAP_FACE_COUNT]; // 0 for a face with no result.
    uint32_array face_results[CUBE_MAP_FACE_COUNT];
};

// Returns the chain index of the first scheme with expensive queries, or the scheme count.
static uint32_t find_first_expensive_scheme(const vc_stage *stage) {
    uint32_t scheme_index = 0;
    while (scheme_index < stage->scheme_count &&
           !(stage->schemes[scheme_index]->traits & VC_TRAIT_EXPENSIVE_QUERIES))
        scheme_index++;
    return scheme_index;
}

bool vci_light_cache_prepare(worker_set *workers, const vc_stage *stage) {
    if (stage->table.light_count && find_first_expensive_scheme(stage) < stage->scheme_count)
        return ARRAY_EXTEND(&workers->allocator, workers->light_cache, stage->table.id_limit);
    vci_light_cache_free(workers);
    return true;
}

void vci_light_cache_free(worker_set *workers) {
    for (uint32_t id = 0; id < workers->light_cache.count; id++)
        vci_light_cache_remove(workers, id);
    ARRAY_FREE(&workers->allocator, workers->light_cache);
}

void vci_light_cache_remove(worker_set *workers, uint32_t light_id) {
    light_cache_entry *entry =
        light_id < workers->light_cache.count ? workers->light_cache.items[light_id] : nullptr;
    if (!entry) return;
    for (int face = 0; face < CUBE_MAP_FACE_COUNT; face++)
        ARRAY_FREE(&workers->allocator, entry->face_results[face]);
    vci_free(&workers->allocator, entry);
    workers->light_cache.items[light_id] = nullptr;
}

// Mixes `size` bytes, a multiple of 8, into `hash`.
static uint64_t hash_combine(uint64_t hash, const void *bytes, size_t size) {
    for (size_t offset = 0; offset < size; offset += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + offset, sizeof word);
        word ^= hash;
        hash = rng_next(&word);
    }
    return hash;
}

static uint64_t hash_entity(const entity_table *table, uint32_t id) {
    const uint32_t attributes[] = {id, table->generations[id],
                                   table->flags[id] | entity_table_get_public_flags(table, id) << 8,
                                   entity_table_get_layers(table, id)};
    const uint64_t model = (uintptr_t)entity_table_get_model(table, id);
    uint64_t hash = hash_combine(hash_combine(0, attributes, sizeof attributes), &table->boxes[id],
                                 sizeof(vc_box));
    // An entity without a model affects a query only through its box.
    if (!model) return hash;
    hash = hash_combine(hash, &model, sizeof model);
    return table->poses ? hash_combine(hash, table->poses[id].axes, sizeof table->poses->axes)
                        : hash;
}

// Hashes the light and everything else that its query depends on, except other entities. A new
// model can reuse an address, but under the same handle only after a model replacement.
// `requires_projection` decides whether the light is split into faces.
static uint64_t hash_light_state(const vc_stage *stage, uint32_t light_id) {
    const vc_light *light = stage->table.components[light_id].light;
    const uint64_t revisions[] = {stage->scheme_start_count,  stage->data_revision,
                                  stage->world.door_revision, stage->model_replacement_count,
                                  stage->requires_projection, light->type};
    float parameters[18] = {[16] = light->range, light->angle};
    vci_entity_table_get_transform(&stage->table, light_id, parameters);
    uint64_t hash = hash_combine(hash_entity(&stage->table, light_id), revisions, sizeof revisions);
    return hash_combine(hash, parameters, sizeof parameters);
}

// Hashes the models with all of `flags` among the first `count` ids of the query's result. The hash
// is a sum, because the order of a result is unspecified.
static uint64_t hash_query_result(const vc_query *query, uint32_t count, uint32_t flags) {
    const entity_table *table = &query->stage->table;
    uint64_t sum = 0;
    for (const uint32_t *id = query->result.items; id < query->result.items + count; id++)
        if ((table->flags[*id] & flags) == flags &&
            entity_table_get_kind(table, *id) == VC_KIND_MODEL)
            sum += hash_entity(table, *id);
    return sum;
}

// Hashes the models in the observer's volume, in any layer. A model that the schemes before the
// expensive one cull counts only if it is an occluder: inside a closed group, for example, it still
// hides what is behind it.
static uint64_t hash_volume_contents(vc_query *query, const vc_observer *observer) {
    const vc_stage *stage = query->stage;
    const uint32_array *unculled = &stage->unculled_entities;
    uint32_t expensive_index = find_first_expensive_scheme(stage);
    uint32_t count =
        stage->kernels->cull_ids(&observer->volume, stage->table.boxes, unculled->items,
                                 unculled->count, query->result.items);
    uint64_t hash = hash_query_result(query, count, 0);
    count = vci_query_run_scheme(query, 0, &(vc_observer){.volume = observer->volume}, false, 0);
    if (expensive_index) hash += hash_query_result(query, count, VC_ENTITY_OCCLUDER);
    for (uint32_t scheme_index = 0; scheme_index < expensive_index; scheme_index++)
        count = vci_query_run_scheme(query, scheme_index, observer, false, count);
    return hash + hash_query_result(query, count, 0);
}

static vc_status update_face_result(light_cache_entry *entry, uint32_t face, vc_query *query,
                                    const vc_observer *observer, uint64_t hash, vc_error *error) {
    const vc_stage *stage = query->stage;
    RETURN_IF_ERROR(vci_query_prepare(query, observer, error));
    hash += hash_volume_contents(query, observer);
    if (hash && hash == entry->hashes[face]) return VC_OK;
    vc_ids result;
    RETURN_IF_ERROR(vc_query_run(query, observer, &result, error));
    if (!id_list_copy(&stage->allocator, &entry->face_results[face], result))
        return vci_set_memory_error(error);
    entry->hashes[face] = hash;
    return VC_OK;
}

vc_status vci_find_lit_models(const worker_set *workers, worker_context *worker, vc_entity light,
                              const vc_box *region, vc_ids *result, vc_error *error) {
    const vc_stage *stage = worker->query->stage;
    vc_observer light_observer, face_observer;
    RETURN_IF_ERROR(vci_init_light_observer(stage, light, region, &light_observer, error));
    if (!workers->light_cache.count ||
        stage->table.components[light.id].light->type == VC_LIGHT_DIRECTIONAL)
        return vc_query_run(worker->query, &light_observer, result, error);

    light_cache_entry **entry = &workers->light_cache.items[light.id];
    if (!*entry) *entry = vci_allocate(&workers->allocator, 1, sizeof **entry);
    if (!*entry) return vci_set_memory_error(error);
    uint64_t light_hash = hash_light_state(stage, light.id);
    uint32_t face_count = query_get_face_count(worker->query, &light_observer), count = 0;
    size_t max_count = 1;
    for (uint32_t face = 0; face < face_count; face++) {
        const vc_observer *observer =
            vci_query_get_face(worker->query, &light_observer, face, &face_observer);
        RETURN_IF_ERROR(
            update_face_result(*entry, face, worker->query, observer, light_hash, error));
        max_count += (*entry)->face_results[face].count;
    }
    if (!vci_grow_id_bitset(&worker->scratch_bitset, stage) ||
        !ARRAY_RESERVE(&workers->allocator, worker->id_scratch, max_count))
        return vci_set_memory_error(error);
    for (uint32_t face = 0; face < face_count; face++) {
        const uint32_array *face_result = &(*entry)->face_results[face];
        count += bitset_copy_unique(worker->scratch_bitset.items, face_result->items,
                                    face_result->count, worker->id_scratch.items + count);
    }
    bitset_clear_sparse(worker->scratch_bitset.items, worker->id_scratch.items, count);
    *result = (vc_ids){worker->id_scratch.items, count};
    return VC_OK;
}
