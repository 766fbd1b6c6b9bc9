// The storage and the name index of a list of rooms, portals, groups or regions.
#include "core/data/authored_list.h"

#include "common/base/invariant.h"

const authored_item_type vci_authored_item_types[AUTHORED_LIST_COUNT] = {
    [LIST_ROOMS] =
        {BUILTIN_ROOMS, &vci_room_schema, vci_validate_room, 1, {offsetof(vc_room, name)}},
    [LIST_PORTALS] = {BUILTIN_ROOMS,
                      &vci_portal_schema,
                      vci_validate_portal,
                      3,
                      {offsetof(vc_portal, name), offsetof(vc_portal, rooms[0]),
                       offsetof(vc_portal, rooms[1])}},
    [LIST_GROUPS] =
        {BUILTIN_GROUPS, &vci_group_schema, vci_validate_group, 1, {offsetof(vc_group, name)}},
    [LIST_REGIONS] =
        {BUILTIN_REGIONS, &vci_region_schema, vci_validate_region, 1, {offsetof(vc_region, name)}},
};

constexpr uint32_t MIN_LIST_CAPACITY = 4;

// The keys in one hash bucket form a doubly linked list. The node of a key is numbered
// MAX_ITEM_KEY_COUNT * index + key + 1, and 0 is no node.
typedef struct key_links {
    uint32_t previous, next;
} key_links;

typedef struct item_record {
    memory_arena arena; // Holds what the item points to.
    key_links links[MAX_ITEM_KEY_COUNT];
    bool is_edited; // The index is in `edited_indices`.
} item_record;

static key_links *get_links(const authored_list *list, uint32_t node) {
    return &list->records[(node - 1) / MAX_ITEM_KEY_COUNT].links[(node - 1) % MAX_ITEM_KEY_COUNT];
}

static uint32_t *get_bucket(const authored_list *list, const char *name) {
    return &list->buckets[vci_hash_string(name) & (list->capacity - 1)];
}

// Returns nullptr for a key that is not indexed. No caller looks up the portals to VC_OUTSIDE,
// which could be most of them.
static const char *get_indexed_key(const authored_list *list, uint32_t index, uint32_t key) {
    const char *name = get_item_key(list->type, get_list_item(list, index), key);
    return key > 0 && are_strings_equal(name, VC_OUTSIDE) ? nullptr : name;
}

static void link_keys(authored_list *list, uint32_t index) {
    for (uint32_t key = 0; key < list->type->key_count; key++) {
        const char *name = get_indexed_key(list, index, key);
        if (name == nullptr) continue;
        const uint32_t node = MAX_ITEM_KEY_COUNT * index + key + 1;
        uint32_t *head = get_bucket(list, name);
        *get_links(list, node) = (key_links){.next = *head};
        if (*head != 0) get_links(list, *head)->previous = node;
        *head = node;
    }
}

static void unlink_keys(authored_list *list, uint32_t index) {
    for (uint32_t key = 0; key < list->type->key_count; key++) {
        const char *name = get_indexed_key(list, index, key);
        if (name == nullptr) continue;
        const key_links links = list->records[index].links[key];
        uint32_t *incoming =
            links.previous != 0 ? &get_links(list, links.previous)->next : get_bucket(list, name);
        ASSERT_INVARIANT(*incoming == MAX_ITEM_KEY_COUNT * index + key + 1);
        *incoming = links.next;
        if (links.next != 0) get_links(list, links.next)->previous = links.previous;
    }
}

uint32_t vci_authored_list_find(const authored_list *list, const char *name, bool by_room,
                                uint32_t *cursor) {
    if (name == nullptr || list->count == 0) return VC_NONE;
    uint32_t node = *cursor != 0 ? get_links(list, *cursor)->next : *get_bucket(list, name);
    for (; node != 0; node = get_links(list, node)->next) {
        const uint32_t index = (node - 1) / MAX_ITEM_KEY_COUNT;
        const uint32_t key = (node - 1) % MAX_ITEM_KEY_COUNT;
        ASSERT_INVARIANT(index < list->count);
        if ((key > 0) != by_room || !are_strings_equal(get_indexed_key(list, index, key), name))
            continue;
        *cursor = node;
        return index;
    }
    return VC_NONE;
}

bool vci_authored_list_reserve(authored_list *list, const vc_allocator *allocator, uint32_t count) {
    if (count <= list->capacity) return true;
    uint32_t capacity = MIN_LIST_CAPACITY;
    while (capacity < count) capacity *= 2;
    char *items = vci_reallocate(allocator, list->items, capacity * list->type->schema->size);
    if (items != nullptr) list->items = items;
    item_record *records = vci_reallocate(allocator, list->records, capacity * sizeof *records);
    if (records != nullptr) list->records = records;
    if (items == nullptr || records == nullptr ||
        !ARRAY_RESERVE(allocator, list->edited_indices, capacity))
        return false;
    uint32_t *buckets = vci_allocate(allocator, capacity, sizeof *buckets);
    if (buckets == nullptr) return false;
    memset(records + list->capacity, 0, (capacity - list->capacity) * sizeof *records);
    vci_free(allocator, list->buckets);
    list->buckets = buckets;
    list->capacity = capacity;
    for (uint32_t index = 0; index < list->count; index++) link_keys(list, index);
    return true;
}

static void mark_edited(authored_list *list, uint32_t index) {
    uint32_array *edited = &list->edited_indices;
    if (!list->records[index].is_edited) edited->items[edited->count++] = index;
    list->records[index].is_edited = true;
}

void vci_authored_list_set(authored_list *list, uint32_t index, const void *item,
                           memory_arena arena) {
    ASSERT_INVARIANT(index <= list->count && index < list->capacity);
    if (index < list->count) {
        unlink_keys(list, index);
        vci_arena_free(&list->records[index].arena);
    } else {
        list->count++;
    }
    memcpy(get_list_item(list, index), item, list->type->schema->size);
    list->records[index].arena = arena;
    link_keys(list, index);
    mark_edited(list, index);
}

void vci_authored_list_remove(authored_list *list, uint32_t index) {
    ASSERT_INVARIANT(index < list->count);
    const uint32_t last = --list->count;
    unlink_keys(list, last);
    mark_edited(list, last);
    if (index == last) vci_arena_free(&list->records[last].arena);
    else vci_authored_list_set(list, index, get_list_item(list, last), list->records[last].arena);
}

void vci_authored_update_views(authored_data *authored) {
    const authored_list *lists = authored->lists;
    authored->rooms = (vc_rooms){(void *)lists[LIST_ROOMS].items, lists[LIST_ROOMS].count,
                                 (void *)lists[LIST_PORTALS].items, lists[LIST_PORTALS].count};
    authored->groups = (vc_groups){(void *)lists[LIST_GROUPS].items, lists[LIST_GROUPS].count};
    authored->regions = (vc_regions){(void *)lists[LIST_REGIONS].items, lists[LIST_REGIONS].count};
}

void vci_authored_clear_edits(authored_data *authored) {
    for (size_t i = 0; i < countof(authored->lists); i++) {
        authored_list *list = &authored->lists[i];
        uint32_array *edited = &list->edited_indices;
        while (edited->count > 0) list->records[edited->items[--edited->count]].is_edited = false;
    }
}

void vci_authored_free(authored_data *authored, const vc_allocator *allocator) {
    for (size_t i = 0; i < countof(authored->lists); i++) {
        authored_list *list = &authored->lists[i];
        while (list->count > 0) vci_arena_free(&list->records[--list->count].arena);
        vci_free(allocator, list->items);
        vci_free(allocator, list->records);
        vci_free(allocator, list->buckets);
        ARRAY_FREE(allocator, list->edited_indices);
    }
}
