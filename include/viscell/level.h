// libviscell-level: levels from files, as plain data and as builders of Stages. docs/levels.md has
// the formats.
//
// Threads: any number of threads may load levels, and read one level, at once.
#ifndef VISCELL_LEVEL_H
#define VISCELL_LEVEL_H

#include "art.h"
#include "builder.h"
#include "data.h"
#include "entity.h"

// The maximum size of a file. Input past this or the next limits gives VC_ERROR_LIMIT.
#define VC_MAX_FILE_BYTES (1U << 30)

// The maximum unpacked size of one file in a .pk3 archive.
#define VC_MAX_ARCHIVED_BYTES (1U << 27)

// The maximum ratio of that size, past 1 MiB, to the size of the whole archive.
#define VC_MAX_UNPACKING_RATIO 100U

// The maximum triangle count of a map or a mesh scene.
#define VC_MAX_LEVEL_TRIANGLES (1U << 24)

// The maximum number of level data types in a level.
#define VC_MAX_DATA_KINDS 256U

// One entity of a level. Its id is its index in vc_level.entities.
typedef struct vc_level_entity {
    const char *name;       // May be NULL.
    vc_box bounds;          // Local bounds.
    const float *transform; // The local-to-world matrix; NULL is the identity.
    // `triangle_count` local triangles of nine floats, counter-clockwise from the front.
    const float *triangles;
    uint32_t triangle_count;
    uint32_t layers, flags; // As in vc_entity_desc.
    const char *door;       // The door whose panel this entity is, or NULL.
    bool movable;           // It blocks nothing in a bake.
    float color[4];         // RGBA, for viewers; all zero if the level gives none.
    // The last this many of `triangles` block no sight, even if the entity is an occluder.
    uint32_t transparent_triangle_count;
} vc_level_entity;

// The arguments of one call of vc_stage_set_data.
typedef struct vc_level_data {
    const char *kind; // The data type's name.
    const void *data; // The struct that goes with it.
} vc_level_data;

// A viewpoint where a player starts or passes.
typedef struct vc_spawn {
    float eye[3], forward[3]; // A world position, and a unit direction.
} vc_spawn;

// A file that the level was read from.
typedef struct vc_level_source {
    const char *path; // As it was opened.
    // Whether `path` is a name inside the data directory's archives.
    bool in_data_folder;
    uint64_t hash; // XXH3 of its bytes; 0 in a build without xxHash.
} vc_level_source;

// A level, which owns all that it points to if this library created it. One that you fill in
// yourself can be built, written and baked too.
typedef struct vc_level {
    vc_axis up;                      // The axis that points up.
    const char *chain;               // The chain, as for vc_stage_set_chain.
    const vc_level_entity *entities; // An array of `entity_count` entities.
    uint32_t entity_count;
    // An array of `data_count` elements, one for each data type.
    const vc_level_data *data;
    uint32_t data_count;
    // The `door_count` doors that neither an entity nor the data names.
    const char *const *doors;
    uint32_t door_count;
    const vc_spawn *spawns; // `spawn_count` viewpoints, the most useful first.
    uint32_t spawn_count;
    const vc_level_source *sources; // `source_count` files, the level's own first.
    uint32_t source_count;
    // Render data, if it was requested and the format has any; or NULL.
    const vc_art *art;
    // The file does not name `chain`, so a bake may choose another.
    bool chain_is_default;
} vc_level;

// What to load.
typedef struct vc_level_desc {
    const char *path; // A .json, .bsp, .gltf, .glb, .obj, .fbx or .vcb file.
    // A directory of .pk3 archives, or NULL. `path` may then be a name inside them.
    const char *data_folder;
    bool art;               // Also loads the render data of art.h.
    vc_allocator allocator; // For the level.
    vc_logger logger;       // Receives warnings about the files.
} vc_level_desc;

// Loads the level at `desc->path`. The caller owns `*level`.
// Errors: VC_ERROR_FILE if a file cannot be read; VC_ERROR_DATA, VC_ERROR_BOUNDS or
// VC_ERROR_UNKNOWN for invalid content; VC_ERROR_LIMIT; VC_ERROR_UNSUPPORTED for a format or a
// feature that this build lacks. The message names the file and the location in it.
VC_API vc_status vc_level_load(const vc_level_desc *desc, vc_level **level, vc_error *error);

// Frees a `level` that this library created. It may be NULL.
VC_API void vc_level_destroy(vc_level *level);

// Returns the level's data of the type `kind`, which the level owns, or NULL.
VC_API const void *vc_level_find(const vc_level *level, const char *kind);

// Returns a builder, for vc_stage_build, of a Stage with the content of `level`. The level must
// outlive the builder, but not the Stage.
VC_API vc_builder vc_builder_level(const vc_level *level);

// Finds `desc->path` as vc_level_load would, and calls `take` with `user` and the file's `size`
// bytes, which are valid during the call.
// Errors: VC_ERROR_FILE; VC_ERROR_LIMIT.
VC_API vc_status vc_level_read_file(const vc_level_desc *desc,
                                    void (*take)(void *user, const void *bytes, size_t size),
                                    void *user, vc_error *error);

// Calls `take` with `user` and the name of each map in `desc->data_folder`, such as
// "maps/oa_dm1.bsp", in alphabetical order. `name` is valid during the call.
// Errors: VC_ERROR_FILE if the directory cannot be read.
VC_API vc_status vc_level_list_maps(const vc_level_desc *desc,
                                    void (*take)(void *user, const char *name), void *user,
                                    vc_error *error);

#endif
