// The storage of the entity table: its columns, and its list of free ids.
#include "core/stage/entity_table.h"

#include "common/base/message.h"
#include "common/base/random.h"

#include <math.h>
#include <string.h>

// The capacity grows by 1 / GROWTH_DIVISOR of itself, plus MIN_GROWTH ids.
constexpr uint32_t GROWTH_DIVISOR = 32;
constexpr uint32_t MIN_GROWTH = 32;

// A node of the doubly linked list of free ids, stored in the box of its id.
typedef struct free_link {
    uint32_t previous, next;
} free_link;

void vci_entity_table_init(entity_table *table, const vc_allocator *allocator, vc_world *world) {
    // Each Stage starts at another generation, so that it rejects the others' handles.
    uint64_t seed = (uintptr_t)table;
    *table = (entity_table){.allocator = allocator,
                            .world = world,
                            .first_generation = (uint32_t)rng_next(&seed) | 1,
                            .first_free = VC_NONE,
                            .common_layers = UINT32_MAX};
}

static void release_component(entity_table *table, uint32_t id) {
    if (!table->components) return;
    vc_kind kind = entity_table_get_kind(table, id);
    table->world->model_revision += kind == VC_KIND_MODEL && table->components[id].model;
    if (kind == VC_KIND_MODEL) vc_model_release(table->components[id].model);
    else if (kind == VC_KIND_LIGHT) vci_free(table->allocator, table->components[id].light);
    else vci_free(table->allocator, table->components[id].lens);
    table->components[id] = (entity_component){};
}

void vci_entity_table_free(entity_table *table) {
    for (uint32_t id = 0; table->components && id < table->id_limit; id++)
        release_component(table, id);
    for (uint32_t i = 0; i < table->spare_components.count; i++)
        vci_free(table->allocator, table->spare_components.items[i]);
    ARRAY_FREE(table->allocator, table->spare_components);
    const void *arrays[] = {table->generations, table->flags,        table->boxes,
                            table->poses,       table->layers,       table->user_data,
                            table->components,  table->public_flags, table->changed.items};
    for (size_t i = 0; i < countof(arrays); i++) vci_free(table->allocator, arrays[i]);
}

static void set_defaults(entity_table *table, uint32_t columns, uint32_t id) {
    if (columns & ENTITY_COLUMN_POSES) {
        memset(table->poses[id].axes, 0xFF, sizeof table->poses[id].axes);
        table->poses[id].local = table->boxes[id];
    }
    if (columns & ENTITY_COLUMN_PUBLIC_FLAGS)
        table->public_flags[id] = table->flags[id] & ENTITY_BASIC_FLAGS;
    if (columns & ENTITY_COLUMN_LAYERS) table->layers[id] = 1;
    if (columns & ENTITY_COLUMN_USER_DATA) table->user_data[id] = 0;
    if (columns & ENTITY_COLUMN_COMPONENTS) table->components[id] = (entity_component){};
}

static bool resize_column(entity_table *table, void *column, size_t size, uint32_t capacity) {
    uint32_t initial_capacity = 0;
    bool is_resized = vci_grow_array(table->allocator, column, &initial_capacity, capacity, size);
    table->world->boxes = table->boxes;
    table->world->flags = table->flags;
    table->world->layers = table->layers;
    return is_resized;
}

// Adds one optional column at a time, so that a failure leaves each complete or absent.
static bool resize_columns(entity_table *table, uint32_t columns, uint32_t capacity) {
    const struct {
        void *column;
        size_t size;
        uint32_t column_bit;
    } arrays[] = {{&table->generations, sizeof(uint32_t), 0},
                  {&table->flags, sizeof(uint8_t), 0},
                  {&table->boxes, sizeof(vc_box), 0},
                  {&table->poses, sizeof(entity_pose), ENTITY_COLUMN_POSES},
                  {&table->layers, sizeof(uint32_t), ENTITY_COLUMN_LAYERS},
                  {&table->user_data, sizeof(uint64_t), ENTITY_COLUMN_USER_DATA},
                  {&table->components, sizeof(entity_component), ENTITY_COLUMN_COMPONENTS},
                  {&table->public_flags, sizeof(uint16_t), ENTITY_COLUMN_PUBLIC_FLAGS}};
    for (size_t i = 0; i < countof(arrays); i++) {
        uint32_t added_bit = arrays[i].column_bit & columns & ~table->columns;
        bool in_use = !arrays[i].column_bit || arrays[i].column_bit & table->columns;
        if (!added_bit && !(in_use && capacity > table->capacity)) continue;
        if (!resize_column(table, arrays[i].column, arrays[i].size, capacity)) return false;
        for (uint32_t id = 0; added_bit && id < table->id_limit; id++)
            set_defaults(table, added_bit, id);
        table->columns |= added_bit;
    }
    table->capacity = capacity;
    return true;
}

vc_status vci_entity_table_reserve(entity_table *table, uint32_t columns, size_t id_limit,
                                   uint32_t change_count, vc_error *error) {
    if (id_limit > VC_MAX_ENTITIES)
        return vci_set_error(error, VC_ERROR_LIMIT,
                             "%zu entities are requested, but a Stage holds at most %u", id_limit,
                             VC_MAX_ENTITIES);
    uint32_t capacity = table->capacity;
    if (id_limit > capacity) { // Small steps limit the unused memory, and realloc remaps a large
                               // block without copying it.
        capacity += capacity / GROWTH_DIVISOR + MIN_GROWTH;
        if (capacity < id_limit) capacity = (uint32_t)id_limit;
    }
    size_t change_capacity = (size_t)table->changed.count + change_count;
    bool is_unchanged = capacity == table->capacity && !(columns & ~table->columns);
    if ((is_unchanged || resize_columns(table, columns, capacity)) &&
        ARRAY_RESERVE(table->allocator, table->changed,
                      change_capacity < capacity ? change_capacity : capacity))
        return VC_OK;
    return vci_set_memory_error(error);
}

vc_status vci_entity_table_reserve_components(entity_table *table, uint32_t count,
                                              vc_error *error) {
    if (!ARRAY_RESERVE(table->allocator, table->spare_components, count))
        return vci_set_memory_error(error);
    while (table->spare_components.count < count) {
        static_assert(sizeof(vc_lens) >= sizeof(vc_light));
        void *component = vci_reallocate(table->allocator, nullptr, sizeof(vc_lens));
        if (!component) return vci_set_memory_error(error);
        table->spare_components.items[table->spare_components.count++] = component;
    }
    return VC_OK;
}

static free_link get_link(const entity_table *table, uint32_t id) {
    free_link link;
    memcpy(&link, &table->boxes[id], sizeof link);
    return link;
}

static void set_link(entity_table *table, uint32_t id, uint32_t previous, uint32_t next) {
    memcpy(&table->boxes[id], &(free_link){previous, next}, sizeof(free_link));
}

// Makes two free ids adjacent. VC_NONE stands for an end of the list.
static void link_free_ids(entity_table *table, uint32_t previous, uint32_t next) {
    if (previous == VC_NONE) table->first_free = next;
    else set_link(table, previous, get_link(table, previous).previous, next);
    if (next != VC_NONE) set_link(table, next, previous, get_link(table, next).next);
}

static void push_free_id(entity_table *table, uint32_t id) {
    link_free_ids(table, id, table->first_free);
    link_free_ids(table, VC_NONE, id);
}

vc_entity vci_entity_table_peek_handle(const entity_table *table) {
    if (table->first_free == VC_NONE) return (vc_entity){table->id_limit, table->first_generation};
    return (vc_entity){table->first_free, table->generations[table->first_free] + 1};
}

void vci_entity_table_insert(entity_table *table, vc_entity entity) {
    uint32_t id = entity.id;
    ASSERT_INVARIANT(id < table->capacity && !entity_table_is_live(table, id) &&
                     entity.generation % 2 == 1);
    if (id < table->id_limit) {
        free_link link = get_link(table, id);
        link_free_ids(table, link.previous, link.next);
    }
    for (; table->id_limit <= id; table->id_limit++) {
        uint32_t new_id = table->id_limit;
        table->generations[new_id] = table->first_generation - 1;
        table->flags[new_id] = VC_ENTITY_HIDDEN | VC_ENTITY_ORIGINAL;
        table->boxes[new_id] = (vc_box){};
        if (new_id == id) continue;
        set_defaults(table, table->columns, new_id);
        push_free_id(table, new_id);
    }
    table->generations[id] = entity.generation;
    table->boxes[id] = (vc_box){};
    table->count++;
    set_defaults(table, table->columns, id);
    entity_table_mark_changed(table, id, VC_ENTITY_HIDDEN);
}

void vci_entity_table_remove(entity_table *table, uint32_t id) {
    ASSERT_INVARIANT(entity_table_is_live(table, id));
    release_component(table, id);
    table->light_count -= entity_table_get_kind(table, id) == VC_KIND_LIGHT;
    table->count--;
    ASSERT_INVARIANT(table->light_count <= table->count);
    table->generations[id]++;
    entity_table_set_public_flags(table, id, VC_ENTITY_HIDDEN);
    entity_table_mark_changed(table, id, UINT32_MAX);
    table->flags[id] |= VC_ENTITY_HIDDEN;
    push_free_id(table, id);
}

vc_status vci_validate_entity_handle(const entity_table *table, vc_entity entity, vc_error *error) {
    if (entity_table_contains(table, entity)) return VC_OK;
    if (!entity.generation)
        return vci_set_error(error, VC_ERROR_HANDLE, "the entity's handle is empty");
    return vci_set_error(
        error, VC_ERROR_HANDLE,
        "entity %u: the handle is stale; the entity was removed, or is on another Stage",
        entity.id);
}

bool vci_entity_table_get_transform(const entity_table *table, uint32_t id, float transform[16]) {
    bool has_transform = table->poses && !isnan(table->poses[id].axes[0][0]);
    for (int column = 0; column < 4; column++)
        for (int row = 0; row < 4; row++)
            transform[4 * column + row] = has_transform && row < 3
                                              ? table->poses[id].axes[column][row]
                                              : (float)(row == column);
    return has_transform;
}
