// Maintains the dynamic set's masks by cluster as entities move, and culls by them.
#include "plugins/bsp/dynamic_set.h"

#include "common/base/bitset.h"

// A rebuild reserves 1/N more slots than it fills.
constexpr uint32_t SPARE_SLOT_DIVISOR = 8;
// Rebuild when more than 1/N of the slots are dead.
constexpr uint32_t DEAD_SLOT_DIVISOR = 4;
// A rebuild costs less than moving each entity once. It is due when the blocks' mean relative
// growth times the moves per entity exceeds this: at a growth of one fifth, after five moves each.
constexpr double REBUILD_THRESHOLD = 1.0;
// A move that would enlarge its block by more than this factor takes a new slot instead.
constexpr double MAX_BLOCK_GROWTH = 2.0;

constexpr uint32_t HASH_BUCKET_COUNT = 64;

// The slots of one group that are in one cluster.
typedef struct dynamic_cluster_mask {
    slot_mask slots;
    uint32_t cluster;
    uint32_t next; // The next mask in its hash bucket.
} dynamic_cluster_mask;

struct dynamic_slot_group {
    DYNAMIC_ARRAY(dynamic_cluster_mask) masks;
    // A bit for each range of cluster numbers in which it has a mask. This rejects most groups
    // quickly, since a tree gives nearby clusters similar numbers.
    uint64_t cluster_ranges;
    // A hash table of `masks` by cluster. A link is an index plus one, or 0 at the end of a chain.
    uint32_t hash_buckets[HASH_BUCKET_COUNT];
};

// Adds `slot` to the mask of `cluster`. If this is the first call for that cluster with the current
// stamp, it increments `*unique_count`.
static bool add_slot_to_cluster(bsp_dynamic_set *set, uint32_t slot, uint32_t cluster,
                                uint32_t *unique_count) {
    if (set->cluster_stamps[cluster] == set->stamp) return true;
    set->cluster_stamps[cluster] = set->stamp;
    ++*unique_count;
    dynamic_slot_group *group = &set->groups[slot / GROUP_SLOT_COUNT];
    uint32_t *head = &group->hash_buckets[cluster % HASH_BUCKET_COUNT], link = *head;
    while (link != 0 && group->masks.items[link - 1].cluster != cluster)
        link = group->masks.items[link - 1].next;
    if (link == 0) {
        if (!ARRAY_PUSH(&set->table.arena.allocator, group->masks,
                        (dynamic_cluster_mask){.cluster = cluster, .next = *head}))
            return false;
        link = *head = group->masks.count;
        bitset_insert(&group->cluster_ranges, cluster >> set->range_shift);
    }
    slot_mask *slots = &group->masks.items[link - 1].slots;
    set->cluster_counts[slot] += !slot_mask_contains(slots, slot % GROUP_SLOT_COUNT);
    slot_mask_insert(slots, slot % GROUP_SLOT_COUNT);
    return true;
}

bool vci_dynamic_set_assign_clusters(bsp_dynamic_set *set, uint32_t slot) {
    const leaf_index *leaves = set->leaves;
    const vc_bsp *bsp = leaves->bsp;
    if (bsp->pvs == nullptr) return true;
    set->stamp++;
    uint32_t unique_count = 0;
    if (leaves->is_everywhere && !add_slot_to_cluster(set, slot, bsp->cluster_count, &unique_count))
        return false;
    for (uint32_t i = 0; i < leaves->overlap_count; i++) {
        const uint32_t cluster = (uint32_t)bsp->leaves[leaves->overlaps[i].leaf].cluster;
        if (!add_slot_to_cluster(set, slot, cluster, &unique_count)) return false;
    }
    // Any further masks that contain the slot are those of clusters that the entity has left.
    const dynamic_slot_group *group = &set->groups[slot / GROUP_SLOT_COUNT];
    for (uint32_t i = 0; set->cluster_counts[slot] > unique_count; i++) {
        ASSERT_INVARIANT(i < group->masks.count);
        dynamic_cluster_mask *mask = &group->masks.items[i];
        if (slot_mask_contains(&mask->slots, slot % GROUP_SLOT_COUNT) &&
            set->cluster_stamps[mask->cluster] != set->stamp) {
            slot_mask_remove(&mask->slots, slot % GROUP_SLOT_COUNT);
            set->cluster_counts[slot]--;
        }
    }
    return true;
}

// Assigns the last `count` slots to their clusters.
static bool assign_last_slots(bsp_dynamic_set *set, uint32_t count) {
    const packed_bvh *bvh = &set->table.bvh;
    const uint32_t first_slot = bvh->slot_count - count;
    for (uint32_t i = 0; i < count; i++) {
        vci_locate_entity(set->leaves, packed_bvh_get_ids(bvh) + first_slot, count, i);
        if (!vci_dynamic_set_assign_clusters(set, first_slot + i)) return false;
    }
    return true;
}

void vci_dynamic_set_free(bsp_dynamic_set *set) {
    const uint32_t group_count = count_slot_groups(set->table.bvh.slot_count);
    for (uint32_t i = 0; set->groups != nullptr && i < group_count; i++)
        ARRAY_FREE(&set->table.arena.allocator, set->groups[i].masks);
    vci_slot_table_free(&set->table);
    *set = (bsp_dynamic_set){.leaves = set->leaves};
}

bool vci_dynamic_set_rebuild(bsp_dynamic_set *set, const uint32_t *ids, uint32_t count) {
    vci_dynamic_set_free(set);
    if (count == 0) return true;
    const leaf_index *leaves = set->leaves;
    if (!vci_slot_table_build(&set->table, &leaves->arena.allocator, leaves->host->world->boxes,
                              ids, count, count / SPARE_SLOT_DIVISOR + VC_LANES))
        return false;
    const size_t cluster_count = leaves->bsp->pvs != nullptr ? leaves->bsp->cluster_count : 0;
    const uint32_t capacity = set->table.bvh.slot_capacity;
    memory_arena *arena = &set->table.arena;
    set->groups = vci_arena_allocate(arena, count_slot_groups(capacity), sizeof *set->groups);
    set->cluster_counts = vci_arena_allocate(arena, capacity, sizeof *set->cluster_counts);
    set->cluster_stamps = vci_arena_allocate(arena, cluster_count + 1, sizeof *set->cluster_stamps);
    set->range_shift = 6; // A range is a whole number of the words of a bitset.
    while (cluster_count >> set->range_shift >= 64) set->range_shift++;
    return !arena->failed && assign_last_slots(set, count);
}

bool vci_dynamic_set_needs_rebuild(const bsp_dynamic_set *set, uint32_t new_count) {
    const packed_bvh *bvh = &set->table.bvh;
    // A rebuild has a fixed cost of about one group of entities.
    const double cost = bvh->slot_count + GROUP_SLOT_COUNT;
    return new_count > bvh->slot_capacity - bvh->slot_count ||
           set->table.dead_slot_count > bvh->slot_count / DEAD_SLOT_DIVISOR ||
           set->growth_sum * VC_LANES * set->move_count > REBUILD_THRESHOLD * cost * cost;
}

bool vci_dynamic_set_append(bsp_dynamic_set *set, const uint32_t *ids, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        vci_slot_table_append(&set->table, ids[i], &set->leaves->host->world->boxes[ids[i]]);
    return assign_last_slots(set, count);
}

bool vci_dynamic_set_try_move(bsp_dynamic_set *set, uint32_t slot, const vc_box *box) {
    packed_bvh *bvh = &set->table.bvh;
    vc_box bounds = packed_bvh_get_block_bounds(bvh, slot);
    if (!aabb_contains(&bounds, box)) {
        const double old_size = aabb_half_extent_sum(&bounds);
        aabb_expand(&bounds, box);
        const double new_size = aabb_half_extent_sum(&bounds);
        if (new_size > MAX_BLOCK_GROWTH * old_size && slot < bvh->sorted_slot_count) return false;
        if (new_size > old_size) set->growth_sum += 1 - old_size / new_size;
        vci_slot_table_expand_bounds(&set->table, slot, box);
    }
    packed_bvh_set_aabb(bvh, slot, box);
    set->move_count++;
    return true;
}

slot_mask vci_dynamic_set_select_slots(const bsp_dynamic_set *set, uint32_t group,
                                       const uint64_t *clusters) {
    const dynamic_slot_group *source = &set->groups[group];
    slot_mask selected = {};
    for (uint32_t i = 0; i < source->masks.count; i++) {
        const dynamic_cluster_mask *mask = &source->masks.items[i];
        const uint16_t selector = (uint16_t)-bitset_contains(clusters, mask->cluster);
        for (int block = 0; block < VC_LANES; block++)
            selected.lanes[block] |= mask->slots.lanes[block] & selector;
    }
    return selected;
}

uint32_t vci_dynamic_set_cull(const bsp_dynamic_set *set, const vc_volume *volume,
                              const uint64_t *clusters, uint32_t *out) {
    const slot_table *table = &set->table;
    const vc_host *host = set->leaves->host;
    uint64_t visible_ranges = 0;
    for (size_t word = 0; word <= set->leaves->bsp->cluster_count / 64; word++)
        visible_ranges |= (uint64_t)(clusters[word] != 0) << (64 * word >> set->range_shift);
    const uint32_t group_count = count_slot_groups(table->bvh.slot_count);
    uint32_t count = 0;
    for (uint32_t first_group = 0; first_group < group_count; first_group += MAX_SPAN_GROUP_COUNT) {
        slot_mask masks[MAX_SPAN_GROUP_COUNT];
        uint16_t block_masks[MAX_SPAN_GROUP_COUNT] = {};
        slot_span span = {first_group, 0, masks, block_masks};
        const uint32_t remaining_count = group_count - first_group;
        uint64_t visible_groups = vci_slot_table_cull_groups(
            table, host, volume, packed_bvh_get_level2(&table->bvh), first_group,
            remaining_count < MAX_SPAN_GROUP_COUNT ? remaining_count : MAX_SPAN_GROUP_COUNT);
        while (visible_groups != 0) {
            const uint32_t i = pop_lowest_bit(&visible_groups);
            if (!(set->groups[first_group + i].cluster_ranges & visible_ranges)) continue;
            masks[i] = vci_dynamic_set_select_slots(set, first_group + i, clusters);
            block_masks[i] = slot_mask_get_blocks(&masks[i]);
            span.group_count = i + 1;
        }
        if (span.group_count > 0)
            count += vci_slot_table_cull_span(table, host, volume, &span, out + count);
    }
    return count;
}
