// The storage behind a vc_level: its arena, its list of data and its list of source files.
#include "level/level_storage.h"

#include "common/base/invariant.h"
#include "common/base/message.h"
#include "common/base/name_table.h"

#include <string.h>

typedef struct level_storage {
    vc_level level; // The first member, so that a cast converts between the two pointers.
    memory_arena arena;
    DYNAMIC_ARRAY(vc_level_data) data;
    DYNAMIC_ARRAY(vc_level_source) sources;
    name_table source_paths; // Has the same indices as `sources`.
} level_storage;

vc_status vci_level_create(const vc_allocator *allocator, vc_level **level, vc_error *error) {
    level_storage *storage = vci_allocate(allocator, 1, sizeof *storage);
    if (!storage) return vci_set_memory_error(error);
    if (allocator) storage->arena.allocator = *allocator;
    *level = &storage->level;
    return VC_OK;
}

void vc_level_destroy(vc_level *level) {
    if (!level) return;
    level_storage *storage = (level_storage *)level;
    vc_allocator allocator = storage->arena.allocator;
    vci_arena_free(&storage->arena);
    ARRAY_FREE(&allocator, storage->data);
    ARRAY_FREE(&allocator, storage->sources);
    vci_name_table_free(&storage->source_paths, &allocator);
    vci_free(&allocator, storage);
}

memory_arena *vci_level_get_arena(vc_level *level) { return &((level_storage *)level)->arena; }

bool vci_level_has_explicit_chain(const vc_level *level) {
    return level->chain && !(level->chain_is_default && strcmp(level->chain, "octree") == 0);
}

// Returns `level->data_count` if there is no data of that type.
static uint32_t find_data_index(const vc_level *level, const char *kind) {
    uint32_t i = 0;
    while (i < level->data_count && strcmp(level->data[i].kind, kind) != 0) i++;
    return i;
}

const void *vc_level_find(const vc_level *level, const char *kind) {
    if (level == nullptr || kind == nullptr) return nullptr;
    uint32_t index = find_data_index(level, kind);
    return index < level->data_count ? level->data[index].data : nullptr;
}

vc_status vci_level_set_data(vc_level *level, const char *data_type, const void *data,
                             vc_error *error) {
    level_storage *storage = (level_storage *)level;
    uint32_t index = find_data_index(level, data_type);
    if (index < storage->data.count) storage->data.items[index].data = data;
    else if (!ARRAY_PUSH(&storage->arena.allocator, storage->data,
                         (vc_level_data){data_type, data}))
        return vci_set_memory_error(error);
    level->data = storage->data.items;
    level->data_count = storage->data.count;
    return VC_OK;
}

vc_status vci_level_add_source(vc_level *level, const vc_level_source *source, vc_error *error) {
    level_storage *storage = (level_storage *)level;
    const vc_allocator *allocator = &storage->arena.allocator;
    if (vci_name_table_find(&storage->source_paths, source->path) != VC_NONE) return VC_OK;
    if (!ARRAY_RESERVE(allocator, storage->sources, storage->sources.count + 1))
        return vci_set_memory_error(error);
    level->sources = storage->sources.items;
    uint32_t index = vci_name_table_insert(&storage->source_paths, allocator, source->path);
    if (index == VC_NONE) return vci_set_memory_error(error);
    ASSERT_INVARIANT(index == storage->sources.count);
    storage->sources.items[index] = *source;
    storage->sources.items[index].path = storage->source_paths.list.items[index];
    level->source_count = ++storage->sources.count;
    return VC_OK;
}
