// The rooms, portals, groups and regions of a Stage. Each list has a hash index of its names and a
// record of the edited indices, so that the cost of an edit does not depend on the level's size.
#ifndef CORE_DATA_AUTHORED_LIST_H
#define CORE_DATA_AUTHORED_LIST_H

#include "common/data/data_types.h"
#include "core/data/validate.h"

typedef enum authored_list_id : uint8_t {
    LIST_ROOMS,
    LIST_PORTALS,
    LIST_GROUPS,
    LIST_REGIONS,
    AUTHORED_LIST_COUNT,
} authored_list_id;

// An item is indexed by string keys. Key 0 is its name, and a portal's others are its rooms' names.
constexpr uint32_t MAX_ITEM_KEY_COUNT = 3;

typedef struct authored_item_type {
    builtin_type_id data_type; // The type of level data that has the list.
    const data_schema *schema;
    item_validator_fn *validate;
    uint32_t key_count;
    size_t key_offsets[MAX_ITEM_KEY_COUNT];
} authored_item_type;

// Indexed by authored_list_id.
extern const authored_item_type vci_authored_item_types[AUTHORED_LIST_COUNT];

// All zero, apart from `type`, is an empty list.
typedef struct authored_list {
    const authored_item_type *type;
    uint32_t count, capacity; // The capacity is 0 or a power of two.
    char *items;
    struct item_record *records; // By index: the item's memory and hash links.
    uint32_t *buckets;           // `capacity` hash buckets, each the first node of a linked list.
    uint32_array edited_indices; // Since the last commit.
} authored_list;

typedef struct authored_data {
    authored_list lists[AUTHORED_LIST_COUNT];
    // Views of the lists, as plugins read them.
    vc_rooms rooms;
    vc_groups groups;
    vc_regions regions;
} authored_data;

static inline void *get_list_item(const authored_list *list, uint32_t index) {
    return list->items + index * list->type->schema->size;
}

static inline const char *get_item_key(const authored_item_type *type, const void *item,
                                       uint32_t key) {
    return *(const char *const *)(const void *)((const char *)item + type->key_offsets[key]);
}

static inline vc_edits get_list_edits(const authored_list *list) {
    return (vc_edits){list->edited_indices.items, list->edited_indices.count};
}

// Returns the next index whose item is called `name`, or with `by_room` is a portal of that room,
// or else VC_NONE. `*cursor` starts at 0, and stays 0 if nothing matches. The order is arbitrary,
// and a portal from a room to itself is returned twice.
uint32_t vci_authored_list_find(const authored_list *list, const char *name, bool by_room,
                                uint32_t *cursor);

// Reserves `count` items, which may move them. Returns false if allocation fails.
[[nodiscard]] bool vci_authored_list_reserve(authored_list *list, const vc_allocator *allocator,
                                             uint32_t count);
// Replaces the item at `index`, or appends one if that is the count. The list takes ownership of
// `arena`, which holds what `item` points to.
void vci_authored_list_set(authored_list *list, uint32_t index, const void *item,
                           memory_arena arena);
// Removes the item at `index`, and moves the last item there.
void vci_authored_list_remove(authored_list *list, uint32_t index);

void vci_authored_update_views(authored_data *authored);
void vci_authored_clear_edits(authored_data *authored);
void vci_authored_free(authored_data *authored, const vc_allocator *allocator);

// Implements vc_stage_set_data for an authored `type`.
vc_status vci_set_authored_data(vc_stage *stage, const builtin_type *type, const void *data,
                                vc_error *error);

#endif
