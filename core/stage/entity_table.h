// The entities of a Stage, as one array (a column) for each property, indexed by id. An optional
// column is nullptr until some entity needs it.
#ifndef CORE_STAGE_ENTITY_TABLE_H
#define CORE_STAGE_ENTITY_TABLE_H

#include "common/base/invariant.h"
#include "common/base/memory.h"

// The bits of entity_table.flags, beside the public VC_ENTITY_ ones.
enum {
    ENTITY_BASIC_FLAGS = VC_ENTITY_ORIGINAL - 1, // The mask of those that a caller may set.

    ENTITY_FLAG_LIGHT = 32,
    ENTITY_FLAG_CAMERA = 64,
    ENTITY_FLAG_CHANGED = 128, // The id is in entity_table.changed.
};

// The public flags that do not fit in entity_table.flags, and all that a caller may set.
constexpr uint32_t ENTITY_EXTENDED_FLAGS = VC_ENTITY_UNDRAWN | VC_ENTITY_FRUSTUM_ONLY;
constexpr uint32_t ENTITY_PUBLIC_FLAGS = ENTITY_BASIC_FLAGS | ENTITY_EXTENDED_FLAGS;

// The optional columns.
enum {
    ENTITY_COLUMN_POSES = 1,
    ENTITY_COLUMN_LAYERS = 2,
    ENTITY_COLUMN_USER_DATA = 4,
    ENTITY_COLUMN_COMPONENTS = 8,
    ENTITY_COLUMN_PUBLIC_FLAGS = 16,
};

typedef struct entity_pose {
    float axes[4][3]; // The transform's columns. All bits are set (NaN) if the entity has none.
    vc_box local;     // The local bounds.
} entity_pose;

// The entity's kind selects the member.
typedef union entity_component {
    vc_model *model;
    vc_light *light;
    vc_lens *lens;
} entity_component;

typedef struct entity_table {
    const vc_allocator *allocator;
    vc_world *world;             // Its pointers are updated when the columns move.
    uint32_t id_limit, capacity; // Every id in use is below `id_limit`.
    uint32_t count, light_count, undrawn_count;
    uint32_t first_generation; // Of the first entity with each id.
    uint32_t first_free;    // The head of the list of free ids, whose links are stored in `boxes`.
    uint32_t common_layers; // Layers that every entity is in.
    uint32_t columns;       // The ENTITY_COLUMN_ bits of the allocated columns.

    uint32_t *generations; // Odd while the id has an entity.
    uint8_t *flags;
    vc_box *boxes; // World bounds.
    entity_pose *poses;
    uint32_t *layers;
    uint64_t *user_data;
    entity_component *components;
    // The flags exactly as the caller set them. It is allocated for the first extended flag.
    uint16_t *public_flags;

    DYNAMIC_ARRAY(void *)
    spare_components;          // Preallocated blocks, each large enough for a light or a lens.
    bool has_non_move_changes; // Some change since the last commit was not a move.
    uint32_array changed;      // The ids changed since the last commit.
} entity_table;

void vci_entity_table_init(entity_table *table, const vc_allocator *allocator, vc_world *world);
// Also releases the entities' components.
void vci_entity_table_free(entity_table *table);

// Allocates `columns`, ids below `id_limit`, and capacity for `change_count` more changes. The
// functions below that edit the table rely on this, and cannot fail.
vc_status vci_entity_table_reserve(entity_table *table, uint32_t columns, size_t id_limit,
                                   uint32_t change_count, vc_error *error);

// Preallocates the components of `count` lights or cameras.
vc_status vci_entity_table_reserve_components(entity_table *table, uint32_t count, vc_error *error);

// Returns the handle that the next added entity would get.
vc_entity vci_entity_table_peek_handle(const entity_table *table);
// Creates an entity with default properties at the free id of `entity`.
void vci_entity_table_insert(entity_table *table, vc_entity entity);
void vci_entity_table_remove(entity_table *table, uint32_t id);

static inline bool entity_table_is_live(const entity_table *table, uint32_t id) {
    return id < table->id_limit && table->generations[id] % 2;
}

static inline bool entity_table_contains(const entity_table *table, vc_entity entity) {
    return entity.id < table->id_limit && table->generations[entity.id] == entity.generation &&
           entity.generation % 2;
}

// Returns VC_ERROR_HANDLE unless `table` contains `entity`.
vc_status vci_validate_entity_handle(const entity_table *table, vc_entity entity, vc_error *error);

// Records that the bounds of `id` have changed, and clears its `cleared_flags`.
static inline void entity_table_mark_moved(entity_table *table, uint32_t id,
                                           uint32_t cleared_flags) {
    uint8_t flags = table->flags[id];
    ASSERT_INVARIANT(flags & ENTITY_FLAG_CHANGED || table->changed.count < table->changed.capacity);
    if (!(flags & ENTITY_FLAG_CHANGED)) table->changed.items[table->changed.count++] = id;
    table->flags[id] = (uint8_t)((flags & ~cleared_flags) | ENTITY_FLAG_CHANGED);
}

// As entity_table_mark_moved, for any other change.
static inline void entity_table_mark_changed(entity_table *table, uint32_t id,
                                             uint32_t cleared_flags) {
    table->has_non_move_changes = true;
    entity_table_mark_moved(table, id, cleared_flags);
}

static inline vc_kind entity_table_get_kind(const entity_table *table, uint32_t id) {
    uint32_t flags = table->flags[id];
    return flags & ENTITY_FLAG_LIGHT    ? VC_KIND_LIGHT
           : flags & ENTITY_FLAG_CAMERA ? VC_KIND_CAMERA
                                        : VC_KIND_MODEL;
}

static inline uint32_t entity_table_get_layers(const entity_table *table, uint32_t id) {
    return table->layers ? table->layers[id] : 1;
}

static inline vc_model *entity_table_get_model(const entity_table *table, uint32_t id) {
    return table->components && entity_table_get_kind(table, id) == VC_KIND_MODEL
               ? table->components[id].model
               : nullptr;
}

static inline uint32_t entity_table_get_public_flags(const entity_table *table, uint32_t id) {
    return table->public_flags ? table->public_flags[id] : table->flags[id] & ENTITY_BASIC_FLAGS;
}

// Replaces the public flags of `id`. An extended flag requires ENTITY_COLUMN_PUBLIC_FLAGS.
static inline void entity_table_set_public_flags(entity_table *table, uint32_t id, uint32_t flags) {
    ASSERT_INVARIANT(table->public_flags != nullptr || !(flags & ENTITY_EXTENDED_FLAGS));
    if (table->public_flags != nullptr) {
        table->undrawn_count -= (table->public_flags[id] & VC_ENTITY_UNDRAWN) != 0;
        table->undrawn_count += (flags & VC_ENTITY_UNDRAWN) != 0;
        table->public_flags[id] = (uint16_t)flags;
        // To the store and the plugins, this bit means that the entity bypasses the schemes.
        if (flags & VC_ENTITY_FRUSTUM_ONLY) flags |= VC_ENTITY_ALWAYS_VISIBLE;
    }
    table->flags[id] = (uint8_t)((table->flags[id] & ~(uint32_t)ENTITY_BASIC_FLAGS) |
                                 (flags & ENTITY_BASIC_FLAGS));
}

// Returns whether `id` bypasses the schemes, but a camera's frustum still culls it.
static inline bool entity_table_is_frustum_only(const entity_table *table, uint32_t id) {
    const uint32_t mask = VC_ENTITY_FRUSTUM_ONLY | VC_ENTITY_ALWAYS_VISIBLE;
    return (entity_table_get_public_flags(table, id) & mask) == VC_ENTITY_FRUSTUM_ONLY;
}

// How a query treats an entity. A free id counts as hidden.
typedef enum entity_cull_mode {

    CULL_MODE_EXCLUDED, // No query returns it, and no scheme has it.
    CULL_MODE_CHAIN,    // The schemes cull it.
    CULL_MODE_UNCULLED, // It bypasses the schemes: see vc_stage.unculled_entities.
} entity_cull_mode;

static inline entity_cull_mode entity_table_get_cull_mode(const entity_table *table, uint32_t id) {
    uint32_t flags = table->flags[id];
    if (!(flags &
          (VC_ENTITY_HIDDEN | ENTITY_FLAG_CAMERA | VC_ENTITY_ALWAYS_VISIBLE | ENTITY_FLAG_LIGHT)))
        return CULL_MODE_CHAIN;
    if (flags & (VC_ENTITY_HIDDEN | ENTITY_FLAG_CAMERA)) return CULL_MODE_EXCLUDED;
    bool is_unculled = flags & VC_ENTITY_ALWAYS_VISIBLE ||
                       table->components[id].light->type == VC_LIGHT_DIRECTIONAL;
    return is_unculled ? CULL_MODE_UNCULLED : CULL_MODE_CHAIN;
}

// Writes the transform of `id`. If it has none, writes the identity and returns false.
bool vci_entity_table_get_transform(const entity_table *table, uint32_t id, float transform[16]);

#endif
