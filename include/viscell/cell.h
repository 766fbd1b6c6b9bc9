// The plugin ABI. A plugin exports one const vc_plugin, and uses no symbol of the core. See
// docs/plugins.md.
//
// A scheme is one instance of a plugin. It defines which Cells exist, which one each entity is
// assigned to, and each Cell's visibility. The core stores the entities of each Cell, maintains the
// bounds of each Cell's content, traverses the tree, and tests boxes against the observer's volume.
//
// The two rules: all in a fully visible Cell is visible; all in an invisible Cell is invisible. A
// plugin never prints, aborts or keeps global state.
//
// Compatibility: vc_host and vc_plugin grow at the end, and their `size` says which fields exist.
// vc_world, vc_change and vc_pass, which the core allocates, and vc_cell, which it zeroes, may grow
// at the end too. The other structs are frozen, because plugins allocate them or index arrays of
// them.
#ifndef VISCELL_CELL_H
#define VISCELL_CELL_H

#include "data.h"
#include "depth_buffer.h"
#include "draw.h"
#include "entity.h"

// The core loads only plugins of this version.
#define VC_ABI_VERSION 1

// The id of the root Cell, which accepts any entity. The plugin numbers the other Cells densely.
#define VC_ROOT 0U

// The number of boxes in a block. Every id list has this much capacity past its last possible
// entry, so that kernels can store whole vectors.
#define VC_LANES 16

// The visibility of a Cell.
typedef enum vc_verdict { VC_INVISIBLE, VC_PARTLY_VISIBLE, VC_FULLY_VISIBLE } vc_verdict;

// The description of a Cell.
typedef struct vc_cell {
    uint32_t parent; // VC_NONE for the root.
    // Whether `bounds` is set. If not, debug drawing shows the content's bounds.
    bool has_bounds;
    vc_box bounds; // For drawing and streaming only: entities may extend past it.
    // NULL, or a name that makes it a stream cell, such as a room's. The scheme owns it.
    const char *name;
} vc_cell;

// VC_LANES boxes as a structure of arrays (SoA), aligned to 64 bytes. Frozen.
typedef struct vc_block {
    float min[3][VC_LANES], max[3][VC_LANES]; // Indexed by axis, and then by lane.
} vc_block;

// A bit of vc_world.flags: the entity is the first with its id, and its transform, bounds and model
// are as they were when it was added, and as any baked data records them. Only then do entity lists
// in level data apply to it.
enum { VC_ENTITY_ORIGINAL = 16 };

// A read-only view of the Stage's entity arrays. The arrays are reallocated between calls, so keep
// no pointer into them.
typedef struct vc_world {
    uint32_t id_limit; // The length of the arrays that are indexed by entity id.
    // World bounds by id: finite, but possibly as large as FLT_MAX.
    const vc_box *boxes;
    // The low 8 bits of the VC_ENTITY_ flags by id; unnamed bits are the core's. An entity with
    // VC_ENTITY_FRUSTUM_ONLY has ALWAYS_VISIBLE here, since it too bypasses the schemes.
    const uint8_t *flags;
    const uint32_t *layers; // Layer masks by id; NULL while every mask is 1.
    const bool *closed;     // By door index.
    uint64_t door_revision; // Changes when a door opens or closes; never 0.
    uint64_t revision;      // Changes with each commit that had edits; never 0.
    vc_axis up;             // The Stage's up axis.
    // Changes when an entity releases a model. Until then, an address identifies a model.
    uint64_t model_revision;
} vc_world;

// A mesh instance: an entity's triangles and transform. Frozen.
typedef struct vc_shape {
    // The same for entities that share their triangles; or NULL.
    const vc_model *model;
    // `triangle_count` local triangles of nine floats, which the model owns.
    const float *triangles;
    uint32_t triangle_count;
    float transform[16]; // Local to world.
} vc_shape;

// The core's services to one scheme, valid from `create` to `destroy`. Pass the struct itself as
// `host`.
typedef struct vc_host vc_host;
struct vc_host {
    uint32_t size;         // sizeof(vc_host) in the core.
    vc_simd simd;          // The instruction set for the plugin's own kernels; never BEST.
    const vc_world *world; // The Stage's entities and doors.
    vc_jobs jobs;          // The Stage's job system; `run` is never NULL.

    // Edit calls only. As realloc, aligned to 64 bytes; a `size` of 0 frees.
    void *(*resize)(const vc_host *host, void *memory, size_t size);
    // Edit calls only. Writes a printf-style message to the Stage's logger.
    void (*log)(const vc_host *host, vc_log_level level, const char *format, ...);
    // Edit calls only. Sets the printf-style error message of the current call, and returns
    // `status`.
    vc_status (*fail)(const vc_host *host, vc_status status, const char *format, ...);
    // Edit calls only. Returns the Stage's data of a type that is in vc_plugin.reads, or NULL. It
    // is valid until `retake` or `destroy`.
    const void *(*data)(const vc_host *host, const char *kind);
    // Edit calls only. Returns the index of the door called `name`, or VC_NONE if `name` is NULL or
    // unknown.
    uint32_t (*door)(const vc_host *host, const char *name);

    // Any call. Returns the member `key` of `object`, or NULL if `object` is NULL or lacks it.
    const vc_value *(*member)(const vc_value *object, const char *key);
    // Any call. Writes all the triangles of the entity with `id` to `shape`, or none if they could
    // mislead: if its bounds do not contain them, or if it is an occluder and some of them do not
    // block sight.
    void (*shape)(const vc_host *host, uint32_t id, vc_shape *shape);

    // Any call. Writes to `out` those of the `count` entities in `ids` that `volume` does not cull,
    // and returns their number. `out` has capacity for count + VC_LANES ids, and may be `ids`.
    uint32_t (*cull_ids)(const vc_host *host, const vc_volume *volume, const uint32_t *ids,
                         uint32_t count, uint32_t *out);
    // Any call. Likewise for `block_count` blocks of your own. `ids` has VC_LANES ids for each
    // block, and `lanes` a mask of the lanes to test.
    uint32_t (*cull_blocks)(const vc_host *host, const vc_volume *volume, const vc_block *blocks,
                            const uint32_t *ids, const uint16_t *lanes, uint32_t block_count,
                            uint32_t *out);

    // Query calls only. Likewise for the entities that this scheme assigned to `cell` and, if
    // `below`, to its descendants. It does not call `verdicts`.
    uint32_t (*cull_cell)(const vc_host *host, const vc_volume *volume, uint32_t cell, bool below,
                          uint32_t *out);
    // Query calls only. Writes to `bounds` the AABB of the entities in `cell` and its descendants.
    // Returns false if there are none.
    bool (*content)(const vc_host *host, uint32_t cell, vc_box *bounds);

    // Any call. Writes to `mesh` the triangles by which the entity with `id` blocks sight: none
    // unless it is an occluder, and only opaque ones. This and the following fields were added
    // after 0.1.0, so check `size`.
    void (*get_occluder_mesh)(const vc_host *host, uint32_t id, vc_shape *mesh);

    // Edit calls only. A model can cache read-only blocks that plugins derive from it, for all
    // Stages, until it is freed. Returns the block of `model` whose format and version `key` names,
    // or NULL.
    const void *(*find_model_cache)(const vc_model *model, const char *key);
    // Edit calls only. Stores a copy of the `size` bytes at `data`, aligned to 64, unless `model`
    // has `key` already. Returns the stored block, or NULL if allocation fails.
    const void *(*add_model_cache)(const vc_model *model, const char *key, const void *data,
                                   size_t size);
};

// The indices of an array whose items changed, are new, or are now past its end. Frozen.
typedef struct vc_edits {
    const uint32_t *places; // `count` indices, without duplicates.
    uint32_t count;
} vc_edits;

// How the arrays of rooms.h differ from those that the scheme last read. It is valid during
// `retake`.
typedef struct vc_change vc_change;
struct vc_change {
    vc_edits rooms, portals, groups, regions; // The changed indices of each array.
    // Marks the entities that overlap `box` for reassignment.
    void (*disturb)(const vc_change *change, const vc_box *box);
};

// An option that a chain can give the plugin: a number, a choice or a string. Frozen.
typedef struct vc_option {
    const char *name, *help;   // Its name in a chain, and a line for `viscell plugins`.
    double fallback, min, max; // A number's default value and range.
    const char *choices;       // NULL, or "x|y|z": the value is the index of one of these.
    bool is_text, is_whole;    // Whether it takes any string, or only integers.
} vc_option;

// The value of one option. Frozen.
typedef struct vc_setting {
    double number;    // The number or the choice's index; `fallback` if not given.
    const char *text; // The string as given, or NULL. Valid during `create`.
} vc_setting;

// The context of one query, for one scheme.
typedef struct vc_pass {
    // Its `sight` is never VC_SIGHT_NONE: the core runs range queries alone.
    const vc_observer *observer;
    // `scratch_size` bytes, aligned to 64, that belong to the querying thread. They are zero when
    // the scheme is new or the size has changed, and otherwise as the last query left them.
    void *scratch;
    // `explain`, `draw`, or `verdicts` for every Cell, will follow `begin`.
    bool inspecting;
} vc_pass;

enum {
    // A bit of vc_plugin.flags: the plugin uses occluders' triangles.
    VC_PLUGIN_READS_SHAPES = 1,
    // The plugin hides nothing of its own. While moves cost more than queries gain, the core may
    // `remove` moving entities, keep them in a dynamic list in the root, and `place` them again
    // when they stop. It never does so if the plugin has `verdicts`, `gather` or `narrow`.
    VC_PLUGIN_MAY_FLATTEN = 2,
};

// The bits that vc_plugin.get_traits returns. Each allows an optimization of lights and shadows, so
// omitting one is always safe.
enum {
    // Whatever the scheme hides from an orthographic camera outside the Stage's content receives no
    // light from that direction. Unless every scheme that hides entities has this trait, a
    // directional light lights every model.
    VC_TRAIT_BLOCKS_DIRECTIONAL_LIGHT = 1,
    // The scheme currently hides entities only behind other entities' triangles, which a shadow map
    // draws, or hides none. Unless every scheme that hides entities has this trait, the chain culls
    // no shadow casters.
    VC_TRAIT_ENTITY_OCCLUDERS_ONLY = 2,
    // A query costs far more than listing the entities in its volume, and its result depends only
    // on those entities, the doors and the level data. Links and Views then cache the results of
    // point lights and spot lights.
    VC_TRAIT_EXPENSIVE_QUERIES = 4,
};

// A plugin's descriptor. Every callback may be NULL, and `self` is the scheme's state from
// `create`.
//
// Threads: the edit calls, from `create` to `commit`, run one at a time and never during a query.
// After one fails, the core only calls `destroy`, so nothing need be undone. The other calls change
// nothing but the scratch memory, and may run on many threads at once.
struct vc_plugin {
    uint32_t abi, size;         // VC_ABI_VERSION and sizeof(vc_plugin).
    const char *name, *summary; // Its name in a chain, and a one-line description.
    uint32_t flags;             // VC_PLUGIN_ bits.
    // NULL, or an array that ends with an option without a name.
    const vc_option *options;
    // NULL, or the names of the level data types that it reads, ending with NULL.
    const char *const *reads;

    // Creates a scheme, and writes its state to `self`. `settings` has one element for each option.
    // If it sets `*self` and fails, `destroy` follows.
    vc_status (*create)(const vc_host *host, const vc_setting *settings, void **self);
    void (*destroy)(void *self); // Frees the scheme.

    // Assigns to Cells the `count` entities in `ids`, which are new to the scheme or have changed.
    // `cells` holds each one's current Cell or VC_NONE; overwrite it with the deepest Cell that
    // accepts the entity. If this is NULL, the root is the only Cell; otherwise `cell_limit`,
    // `cell` and `accepts` are required.
    vc_status (*place)(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells);
    // Reports that the `count` entities in `ids` were removed or hidden.
    void (*remove)(void *self, const uint32_t *ids, uint32_t count);
    // Rebuilds the subtree under `cell`, for a scheme that adapts to its content. `ids` has all
    // `count` entities of that subtree, which the core then assigns again. It is called for the
    // root before the first `place`, and for a Cell whose entity count has doubled or fallen to a
    // third, or that holds thousands of moving entities itself.
    vc_status (*divide)(void *self, uint32_t cell, const uint32_t *ids, uint32_t count);
    // Reports that data of a type in `reads` was edited or replaced, and that the old copy is
    // freed. To update the scheme incrementally, call `change->disturb` for every entity whose Cell
    // may change or disappear, and return true; Cells keep their parents. False, or a NULL
    // callback, makes the core create a new scheme instead.
    bool (*retake)(void *self, const vc_change *change);
    // Ends the edits of one commit.
    vc_status (*commit)(void *self);

    // Returns a number above every Cell id.
    uint32_t (*cell_limit)(const void *self);
    // Describes `cell` in `info`, which arrives zeroed. Returns false for an id that is not in use.
    bool (*cell)(const void *self, uint32_t cell, vc_cell *info);
    // Returns whether the entity with `id`, which has a Cell, is allowed in `cell` or in a
    // descendant of it.
    bool (*accepts)(const void *self, uint32_t cell, uint32_t id);

    // Returns the size of vc_pass.scratch, in bytes. The core calls it after each commit.
    size_t (*scratch_size)(const void *self);
    // Returns whether the scheme requires a projection; also called after each commit. If so, the
    // core replaces a VC_SIGHT_AROUND observer by the six faces of a cube.
    bool (*needs_screen)(const void *self);
    // Starts each query, before the callbacks below.
    void (*begin)(const void *self, const vc_pass *pass);
    // Classifies the `count` Cells in `cells`: writes a vc_verdict for each to `verdicts`, whatever
    // its parent's was. The core limits it by the volume test of the Cell's content, so a scheme
    // need not test the frustum: VC_FULLY_VISIBLE means that it hides nothing in that subtree. A
    // NULL callback means VC_FULLY_VISIBLE, or VC_PARTLY_VISIBLE if there is `gather` or `narrow`.
    void (*verdicts)(const void *self, const vc_pass *pass, const uint32_t *cells, uint32_t count,
                     uint8_t *verdicts);
    // Replaces the core's traversal when the scheme is first in its chain. Writes to `out` the
    // assigned entities that may be visible, each once and none that the volume culls, and returns
    // their number. `out` has capacity for id_limit + VC_LANES ids.
    uint32_t (*gather)(const void *self, const vc_pass *pass, uint32_t *out);
    // Filters the `count` entities in `ids` in place, and returns the number that may be visible.
    // The volume culls none of them. It runs after the core's traversal, or after an earlier
    // scheme, where it replaces `verdicts` and `gather`.
    uint32_t (*narrow)(const void *self, const vc_pass *pass, uint32_t *ids, uint32_t count);

    // Writes to `text`, a buffer of `size` bytes, why the scheme culled the entity with `id`, or
    // the path by which it is seen; or nothing.
    void (*explain)(const void *self, const vc_pass *pass, uint32_t id, char *text, size_t size);
    // Draws the scheme's debug geometry, other than its Cells, on `canvas`.
    void (*draw)(const void *self, const vc_pass *pass, const vc_canvas *canvas);

    // Added after 0.1.0. Writes the scheme's depth buffer for `pass`, whose observer has a
    // projection. `buffer->depths` may point into the scratch memory.
    void (*get_depth_buffer)(const void *self, const vc_pass *pass, vc_depth_buffer *buffer);
    // Added after 0.1.0. Returns the scheme's VC_TRAIT_ bits; a NULL callback means none. It is an
    // edit call that follows each `commit`, so it may use `host->data`.
    uint32_t (*get_traits)(const void *self, const vc_host *host);
};

// Define the descriptor as: VC_PLUGIN(grid) = {VC_PLUGIN_HEAD, .name = "grid", ...}; With
// VC_STATIC_PLUGIN defined, its symbol is vc_plugin_grid, for vc_stage_desc.plugins.
#define VC_PLUGIN_HEAD .abi = VC_ABI_VERSION, .size = sizeof(vc_plugin)
#ifdef VC_STATIC_PLUGIN
#define VC_PLUGIN(name)                                                                            \
    VC_API const vc_plugin vc_plugin_##name;                                                       \
    const vc_plugin vc_plugin_##name
#else
#define VC_PLUGIN(name)                                                                            \
    VC_API const vc_plugin viscell_plugin;                                                         \
    const vc_plugin viscell_plugin
#endif

#endif
