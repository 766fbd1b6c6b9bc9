// Inserts and removes bucket entries. A full bucket moves to the end of the pool with twice the
// capacity, and an occasional compaction reclaims the gaps.
#include "plugins/portal/bsp/buckets.h"

#include "common/base/invariant.h"
#include "common/geometry/aabb.h"

#include <string.h>

// Doubling leaves gaps, so the first fill takes about this many times the entry count.
constexpr size_t INITIAL_POOL_FACTOR = 3;
// The pool is compacted when it has grown by this factor. Each bucket that receives an entry after
// a compaction doubles once, and that alone must not trigger the next.
constexpr size_t COMPACTION_FACTOR = 8;

static void free_pool(const bucket_table *table, bucket_pool *pool) {
    ARRAY_FREE(table->allocator, pool->ids);
    ARRAY_FREE(table->allocator, pool->link_indices);
    ARRAY_FREE(table->allocator, pool->boxes);
}

void vci_buckets_free(bucket_table *table) {
    if (table->allocator == nullptr) return;
    vci_free(table->allocator, table->buckets);
    free_pool(table, &table->pool);
    ARRAY_FREE(table->allocator, table->first_links);
    ARRAY_FREE(table->allocator, table->links);
}

bool vci_buckets_reserve_ids(bucket_table *table, uint32_t id_limit) {
    uint32_array *first_links = &table->first_links;
    if (!ARRAY_RESERVE(table->allocator, *first_links, id_limit)) return false;
    while (first_links->count < id_limit) first_links->items[first_links->count++] = VC_NONE;
    return true;
}

static bool reserve_pool(const bucket_table *table, bucket_pool *pool, size_t entry_count) {
    return ARRAY_RESERVE(table->allocator, pool->ids, entry_count + VC_LANES) &&
           ARRAY_RESERVE(table->allocator, pool->link_indices, entry_count + VC_LANES) &&
           ARRAY_RESERVE(table->allocator, pool->boxes, entry_count * BUCKET_ROW_COUNT + VC_LANES);
}

bool vci_buckets_init(bucket_table *table, const vc_allocator *allocator, uint32_t bucket_count,
                      size_t expected_entry_count) {
    *table = (bucket_table){.allocator = allocator,
                            .buckets = vci_allocate(allocator, bucket_count, sizeof(entity_bucket)),
                            .bucket_count = bucket_count,
                            .first_free_link = VC_NONE};
    return table->buckets != nullptr &&
           reserve_pool(table, &table->pool, INITIAL_POOL_FACTOR * expected_entry_count);
}

static float *get_rows(const bucket_pool *pool, const entity_bucket *bucket) {
    return pool->boxes.items + (size_t)bucket->first * BUCKET_ROW_COUNT;
}

// Copies `bucket` to the end of `destination`, which has the memory reserved and may be the pool
// that the bucket is in.
static void move_bucket(const bucket_table *table, entity_bucket *bucket, bucket_pool *destination,
                        uint32_t capacity) {
    const bucket_pool *source = &table->pool;
    const entity_bucket old = *bucket;
    *bucket = (entity_bucket){destination->ids.count, old.count, capacity};
    destination->ids.count += capacity;
    float *rows = get_rows(destination, bucket);
    uint32_t *ids = destination->ids.items + bucket->first;
    memset(rows, 0, ((size_t)capacity * BUCKET_ROW_COUNT + VC_LANES) * sizeof *rows);
    memset(ids, 0, ((size_t)capacity + VC_LANES) * sizeof *ids);
    if (old.count == 0) return;
    memcpy(ids, source->ids.items + old.first, old.count * sizeof *ids);
    memcpy(destination->link_indices.items + bucket->first, source->link_indices.items + old.first,
           old.count * sizeof(uint32_t));
    for (size_t row = 0; row < BUCKET_ROW_COUNT; row++)
        memcpy(rows + row * capacity, get_rows(source, &old) + row * old.capacity,
               old.count * sizeof *rows);
}

bool vci_buckets_insert(bucket_table *table, uint32_t bucket_index, uint32_t id,
                        const vc_box *box) {
    bucket_pool *pool = &table->pool;
    entity_bucket *bucket = &table->buckets[bucket_index];
    if (bucket->count > 0 && pool->ids.items[bucket->first + bucket->count - 1] == id) return true;
    if (bucket->count == bucket->capacity) {
        const size_t capacity = 2 * (size_t)bucket->count + 2;
        if (!reserve_pool(table, pool, pool->ids.count + capacity)) return false;
        move_bucket(table, bucket, pool, (uint32_t)capacity);
    }
    if (table->first_free_link == VC_NONE) {
        if (!ARRAY_PUSH(table->allocator, table->links, (bucket_link){.next = VC_NONE}))
            return false;
        table->first_free_link = table->links.count - 1;
    }
    const uint32_t link_index = table->first_free_link, index = bucket->count++;
    bucket_link *link = &table->links.items[link_index];
    table->first_free_link = link->next;
    *link = (bucket_link){bucket_index, index, table->first_links.items[id]};
    table->first_links.items[id] = link_index;
    table->entry_count++;

    pool->ids.items[bucket->first + index] = id;
    pool->link_indices.items[bucket->first + index] = link_index;
    float *column = get_rows(pool, bucket) + index;
    for (size_t axis = 0; axis < 3; axis++) {
        column[(BUCKET_CENTER_ROW + axis) * bucket->capacity] = aabb_center(box, (int)axis);
        column[(BUCKET_HALF_EXTENT_ROW + axis) * bucket->capacity] =
            aabb_half_extent(box, (int)axis);
    }
    return true;
}

void vci_buckets_remove(bucket_table *table, uint32_t id) {
    const bucket_pool *pool = &table->pool;
    while (table->first_links.items[id] != VC_NONE) {
        const uint32_t link_index = table->first_links.items[id];
        bucket_link *link = &table->links.items[link_index];
        entity_bucket *bucket = &table->buckets[link->bucket];
        uint32_t *ids = pool->ids.items + bucket->first;
        uint32_t *link_indices = pool->link_indices.items + bucket->first;
        ASSERT_INVARIANT(link->index < bucket->count && ids[link->index] == id &&
                         link_indices[link->index] == link_index);
        // The bucket's last entry moves into the gap.
        const uint32_t index = link->index, last = --bucket->count;
        float *row = get_rows(pool, bucket);
        for (size_t i = 0; i < BUCKET_ROW_COUNT; i++, row += bucket->capacity)
            row[index] = row[last];
        ids[index] = ids[last];
        link_indices[index] = link_indices[last];
        table->links.items[link_indices[last]].index = index;

        table->first_links.items[id] = link->next;
        link->next = table->first_free_link;
        table->first_free_link = link_index;
        table->entry_count--;
    }
}

bool vci_buckets_compact(bucket_table *table) {
    if (table->pool.ids.count <= COMPACTION_FACTOR * table->compacted_size) return true;
    bucket_pool pool = {};
    if (!reserve_pool(table, &pool, table->entry_count)) {
        free_pool(table, &pool);
        return false;
    }
    for (uint32_t i = 0; i < table->bucket_count; i++)
        move_bucket(table, &table->buckets[i], &pool, table->buckets[i].count);
    ASSERT_INVARIANT(pool.ids.count == table->entry_count);
    free_pool(table, &table->pool);
    table->pool = pool;
    table->compacted_size = pool.ids.count + table->bucket_count;
    return true;
}
