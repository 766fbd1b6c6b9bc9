// Buckets: lists of entities with their AABBs in SoA form, one for each leaf or zone. An entity may
// have entries in many buckets, and is removed from them all in time proportional to their number.
#ifndef PLUGINS_PORTAL_BSP_BUCKETS_H
#define PLUGINS_PORTAL_BSP_BUCKETS_H

#include "common/base/memory.h"

// A bucket's AABBs are six rows of `capacity` floats: center x, y, z, and half extent x, y, z.
constexpr size_t BUCKET_CENTER_ROW = 0;
constexpr size_t BUCKET_HALF_EXTENT_ROW = 3;
constexpr size_t BUCKET_ROW_COUNT = 6;

// A range of entries in the pool.
typedef struct entity_bucket {
    uint32_t first, count, capacity;
} entity_bucket;

// The entries of all buckets, padded so that a whole vector can be loaded from any. Ids and floats
// are in separate arrays, since an id read as a float is subnormal, and some processors multiply
// those very slowly.
typedef struct bucket_pool {
    uint32_array ids;
    uint32_array link_indices;  // The index of each entry's bucket_link.
    DYNAMIC_ARRAY(float) boxes; // A bucket's rows start at BUCKET_ROW_COUNT * first.
} bucket_pool;

// A node in the linked list of one entity's entries.
typedef struct bucket_link {
    uint32_t bucket;
    uint32_t index; // Of the entry within the bucket.
    uint32_t next;  // VC_NONE at the end of the list.
} bucket_link;

typedef struct bucket_table {
    const vc_allocator *allocator;
    entity_bucket *buckets;
    uint32_t bucket_count, entry_count;
    bucket_pool pool;
    uint32_t compacted_size;  // The entry count plus the bucket count, at the last compaction.
    uint32_array first_links; // By id: the head of its list, or VC_NONE.
    DYNAMIC_ARRAY(bucket_link) links;
    uint32_t first_free_link; // The head of the list of unused links, or VC_NONE.
} bucket_table;

// Each function that is [[nodiscard]] returns false if allocation fails.

// Creates `bucket_count` empty buckets, with memory for about `expected_entry_count` entries.
[[nodiscard]] bool vci_buckets_init(bucket_table *table, const vc_allocator *allocator,
                                    uint32_t bucket_count, size_t expected_entry_count);
void vci_buckets_free(bucket_table *table);
// Allows the ids below `id_limit`.
[[nodiscard]] bool vci_buckets_reserve_ids(bucket_table *table, uint32_t id_limit);

// Does nothing if `id` is already the bucket's last entry. So add an entity to all its buckets
// before adding the next.
[[nodiscard]] bool vci_buckets_insert(bucket_table *table, uint32_t bucket_index, uint32_t id,
                                      const vc_box *box);
// Removes entity `id` from every bucket.
void vci_buckets_remove(bucket_table *table, uint32_t id);
// Compacts the pool, if the gaps that growing buckets left behind have become large.
[[nodiscard]] bool vci_buckets_compact(bucket_table *table);

// Copies to `out` the `ids` whose byte in `marks` is 0, sets those bytes, and returns their count.
// `out` needs capacity for one more. Bytes are faster here than a bitset, in which nearby ids would
// wait for each other's stores.
static inline uint32_t copy_unmarked_ids(uint8_t *marks, const uint32_t *ids, uint32_t count,
                                         uint32_t *out) {
    uint32_t copied_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t id = out[copied_count] = ids[i];
        copied_count += !marks[id];
        marks[id] = 1;
    }
    return copied_count;
}

static inline void clear_id_marks(uint8_t *marks, const uint32_t *ids, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) marks[ids[i]] = 0;
}

#endif
