// Finds a tree's baked occluders, and checks that they still block sight.
#include "common/bsp/baked_occluders.h"

#include "common/base/bitset.h"
#include "common/base/message.h"

bool vci_find_baked_occluders(leaf_index *index) {
    const vc_bsp *bsp = index->bsp;
    baked_occluder_set *occluders = &index->baked_occluders;
    const size_t word_count = bitset_word_count(index->listed_id_limit);
    occluders->members = vci_arena_allocate(&index->arena, word_count, sizeof(uint64_t));
    occluders->two_sided = vci_arena_allocate(&index->arena, word_count, sizeof(uint64_t));
    if (occluders->members == nullptr || occluders->two_sided == nullptr) return false;
    for (const vc_bsp_leaf *leaf = bsp->leaves; leaf < bsp->leaves + bsp->leaf_count; leaf++)
        for (uint32_t i = 0; leaf->cluster < 0 && i < leaf->entity_count; i++) {
            const uint32_t id = bsp->leaf_entities[leaf->first_entity + i];
            const bool is_repeated = bitset_contains(occluders->members, id);
            occluders->count += !is_repeated;
            bitset_insert(is_repeated ? occluders->two_sided : occluders->members, id);
        }
    occluders->ids = vci_arena_allocate(&index->arena, occluders->count, sizeof *occluders->ids);
    if (occluders->ids == nullptr) return false;
    for (uint32_t id = 0, count = 0; count < occluders->count; id++)
        if (bitset_contains(occluders->members, id)) occluders->ids[count++] = id;
    occluders->is_dirty = true;
    return true;
}

void vci_mark_baked_occluders_dirty(leaf_index *index, const uint32_t *ids, uint32_t count) {
    baked_occluder_set *occluders = &index->baked_occluders;
    for (uint32_t i = 0; occluders->count > 0 && i < count; i++)
        if (ids[i] < index->listed_id_limit && bitset_contains(occluders->members, ids[i]))
            occluders->is_dirty = true;
}

static uint32_t get_entity_layers(const vc_world *world, uint32_t id) {
    return world->layers != nullptr && id < world->id_limit ? world->layers[id]
                                                            : DEFAULT_OCCLUDER_LAYERS;
}

// Returns true if occluder `id` is as it was baked, and is in one of `observer_layers`.
static bool is_occluder_valid(const leaf_index *index, uint32_t id, uint32_t observer_layers) {
    const vc_world *world = index->host->world;
    uint32_t required_flags = VC_ENTITY_ORIGINAL | VC_ENTITY_OCCLUDER;
    if (bitset_contains(index->baked_occluders.two_sided, id))
        required_flags |= VC_ENTITY_TWO_SIDED;
    return id < world->id_limit &&
           (world->flags[id] & (required_flags | VC_ENTITY_HIDDEN)) == required_flags &&
           (observer_layers == 0 || observer_layers & get_entity_layers(world, id));
}

void vci_update_baked_occluders(leaf_index *index) {
    const vc_world *world = index->host->world;
    baked_occluder_set *occluders = &index->baked_occluders;
    if (!occluders->is_dirty) return;
    occluders->is_dirty = false;
    occluders->suspect_count = occluders->layers = 0;
    for (uint32_t i = 0; i < occluders->count; i++) {
        const uint32_t id = occluders->ids[i];
        occluders->layers |= get_entity_layers(world, id);
        // Schemes are not told of edits to an always-visible entity, so each query must check it.
        if (is_occluder_valid(index, id, DEFAULT_OCCLUDER_LAYERS) &&
            !(world->flags[id] & VC_ENTITY_ALWAYS_VISIBLE))
            continue;
        occluders->ids[i] = occluders->ids[occluders->suspect_count];
        occluders->ids[occluders->suspect_count++] = id;
    }
}

uint32_t vci_find_visible_invalid_occluder(const leaf_index *index, const vc_pass *pass,
                                           leaf_flags_fn *get_leaf_flags) {
    const baked_occluder_set *occluders = &index->baked_occluders;
    const uint32_t count = get_suspect_occluder_count(index, pass->observer);
    const uint32_t layers = pass->observer->layers;
    // If no occluder is in the observer's layers, any of them serves as the result.
    if (count > 0 && layers != 0 && !(layers & occluders->layers)) return occluders->ids[0];
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t id = occluders->ids[i];
        if (is_occluder_valid(index, id, layers)) continue;
        const uint32_t first = index->reference_offsets[id], end = index->reference_offsets[id + 1];
        // An occluder that no open leaf lists may have been anywhere.
        uint32_t flags = first == end ? LEAF_VISIBLE_FLAGS : 0;
        for (uint32_t k = first; k < end; k++)
            flags |= get_leaf_flags(index, pass, index->references[k].leaf);
        if ((flags & LEAF_VISIBLE_FLAGS) == LEAF_VISIBLE_FLAGS) return id;
    }
    return VC_NONE;
}

void vci_explain_invalid_occluder(uint32_t id, char *text, size_t size) {
    vci_append_format(text, size,
                      "entity %u was baked as a wall but no longer blocks sight there, so only the "
                      "frustum counts (mark it movable, and bake again)",
                      id);
}
