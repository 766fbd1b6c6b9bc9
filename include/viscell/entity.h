// Entities: the models, cameras and lights of a Stage. Edits take effect at the next commit.
//
// Every call that takes a vc_entity and returns a status gives VC_ERROR_HANDLE if the entity is not
// on that Stage. A batch (a `_many` call) applies whole or not at all.
#ifndef VISCELL_ENTITY_H
#define VISCELL_ENTITY_H

#include "model.h"
#include "observer.h"
#include "stage.h"

// The maximum number of entities on a Stage.
#define VC_MAX_ENTITIES (1U << 30)

// A handle to an entity. All zero is no entity.
typedef struct vc_entity {
    // Queries return bare ids. A Stage allocates them from 0, so they can index your own arrays. A
    // removed entity's id is reused with another generation, which makes the old handle stale.
    uint32_t id, generation;
} vc_entity;

// The type of an entity. The values are bits, so that they form masks.
typedef enum vc_kind { VC_KIND_MODEL = 1, VC_KIND_LIGHT = 2, VC_KIND_CAMERA = 4 } vc_kind;

// The flags of an entity.
enum {
    VC_ENTITY_HIDDEN = 1, // No query returns it, and it hides nothing.
    // Every camera returns it. Lights and range queries test its bounds.
    VC_ENTITY_ALWAYS_VISIBLE = 2,
    // Its model's opaque triangles block sight from their front.
    VC_ENTITY_OCCLUDER = 4,
    VC_ENTITY_TWO_SIDED = 8, // With OCCLUDER, they block sight from their back too.
    // No query returns it, but unlike a hidden entity it still blocks sight if it is an occluder.
    VC_ENTITY_UNDRAWN = 256,
    // Only the observer's volume culls it, and no wall, door or occluder does: for an outline that
    // is seen through walls. No scheme has it, so it may hide nothing. ALWAYS_VISIBLE overrides
    // this.
    VC_ENTITY_FRUSTUM_ONLY = 512,
};

// The type of a light. A directional light is infinitely far away, like the sun.
typedef enum vc_light_type { VC_LIGHT_POINT, VC_LIGHT_SPOT, VC_LIGHT_DIRECTIONAL } vc_light_type;

// A light is at its entity's origin, and points along its -z axis. It determines the entity's
// bounds.
typedef struct vc_light {
    vc_light_type type; // Selects which of the fields below apply.
    float range;        // Point and spot: in world units, whatever the transform's scale.
    float angle;        // Spot: degrees from the axis to the rim, above 0 and up to 180.
} vc_light;

// A camera's projection. Its view matrix is the inverse of its entity's transform. Queries never
// return cameras.
typedef struct vc_lens {
    float projection[16]; // As vc_camera.projection.
    vc_depth depth;       // The projection's clip-space depth convention.
    bool has_from;        // Whether `from` is set.
    float from[3];        // The visibility origin, in the world; see vc_camera.from.
} vc_lens;

// The parameters of a new entity. At most one of `model`, `light` and `lens` is set.
typedef struct vc_entity_desc {
    vc_kind kind;           // By default, what `light` or `lens` implies, or a model.
    vc_box bounds;          // Local bounds; if all zero, the model's.
    const float *transform; // An affine local-to-world matrix; NULL is the identity.
    uint32_t layers;        // A mask of 32 layers; 0 means 1.
    uint32_t flags;         // VC_ENTITY_ flags.
    uint64_t user;          // A value of your own, for vc_stage_user.
    vc_model *model;        // The entity takes a reference to it. May be NULL.
    const vc_light *light;  // Makes the entity a light. May be NULL.
    const vc_lens *lens;    // Makes the entity a camera. May be NULL.
} vc_entity_desc;

// The current state of an entity, uncommitted edits included. The fields are as in vc_entity_desc.
typedef struct vc_entity_info {
    vc_kind kind;
    vc_box bounds, world_bounds; // Local bounds, and their AABB under `transform`.
    float transform[16];
    uint32_t layers, flags;
    uint64_t user;
    vc_model *model; // Borrowed from the entity, or NULL.
    vc_light light;  // Valid for a light.
    vc_lens lens;    // Valid for a camera.
    // It is the first entity with its id, and its transform, bounds and model are as added.
    bool original;
} vc_entity_info;

// Adds an entity to `stage`, and writes its handle to `entity`, which may be NULL.
// Errors: VC_ERROR_BOUNDS for invalid bounds or an invalid transform; VC_ERROR_ARGUMENT or
// VC_ERROR_CAMERA for another invalid field; VC_ERROR_LIMIT past VC_MAX_ENTITIES.
VC_API vc_status vc_entity_add(vc_stage *stage, const vc_entity_desc *desc, vc_entity *entity,
                               vc_error *error);

// As vc_entity_add, for `count` elements of `descs`. `entities` is NULL, or receives `count`
// handles.
VC_API vc_status vc_entity_add_many(vc_stage *stage, const vc_entity_desc *descs, uint32_t count,
                                    vc_entity *entities, vc_error *error);

// Removes `entity`, with its links, and releases its model.
VC_API vc_status vc_entity_remove(vc_stage *stage, vc_entity entity, vc_error *error);

// Adds a copy of `entity` to the Stage `to`, which may be `stage`. The copy shares the model. Its
// handle is written to `copy`, which may be NULL.
VC_API vc_status vc_entity_clone(const vc_stage *stage, vc_entity entity, vc_stage *to,
                                 vc_entity *copy, vc_error *error);

// Moves `entity` from `stage` to the Stage `to`. The old handle becomes stale, and the new one is
// written to `moved`, which may be NULL.
// Errors: VC_ERROR_ARGUMENT if `to` is `stage`.
VC_API vc_status vc_entity_transfer(vc_stage *stage, vc_entity entity, vc_stage *to,
                                    vc_entity *moved, vc_error *error);

// Sets the local-to-world matrix of `entity`. `transform` is affine, and may mirror, shear or
// flatten.
// Errors: VC_ERROR_BOUNDS if it is not finite or not affine.
VC_API vc_status vc_entity_move(vc_stage *stage, vc_entity entity, const float transform[16],
                                vc_error *error);

// As vc_entity_move, for `count` elements of `entities`. `transforms` has 16 floats for each.
VC_API vc_status vc_entity_move_many(vc_stage *stage, const vc_entity *entities,
                                     const float *transforms, uint32_t count, vc_error *error);

// Sets the local bounds of `entity`. With no transform they are its world bounds, so an engine that
// has those can move entities this way.
// Errors: VC_ERROR_BOUNDS if `bounds` is invalid; VC_ERROR_ARGUMENT for a light.
VC_API vc_status vc_entity_set_bounds(vc_stage *stage, vc_entity entity, const vc_box *bounds,
                                      vc_error *error);

// As vc_entity_set_bounds, for `count` elements of `entities` and of `bounds`.
VC_API vc_status vc_entity_set_bounds_many(vc_stage *stage, const vc_entity *entities,
                                           const vc_box *bounds, uint32_t count, vc_error *error);

// Sets (if `on`) or clears the VC_ENTITY_ bits in `flags`, and leaves the others.
// Errors: VC_ERROR_ARGUMENT for an unknown bit.
VC_API vc_status vc_entity_set_flags(vc_stage *stage, vc_entity entity, uint32_t flags, bool on,
                                     vc_error *error);

// Clears VC_ENTITY_HIDDEN if `shown`, and otherwise sets it.
VC_API vc_status vc_entity_show(vc_stage *stage, vc_entity entity, bool shown, vc_error *error);

// Sets the layer mask of `entity`; 0 means 1. An occluder hides only for observers that share a
// layer with it.
VC_API vc_status vc_entity_set_layers(vc_stage *stage, vc_entity entity, uint32_t layers,
                                      vc_error *error);

// Sets the value that vc_stage_user returns. It takes effect without a commit.
VC_API vc_status vc_entity_set_user(vc_stage *stage, vc_entity entity, uint64_t user,
                                    vc_error *error);

// Gives `entity` a reference to `model` and the model's bounds, and releases its old model. NULL
// `model` keeps the bounds.
// Errors: VC_ERROR_ARGUMENT for a light or a camera.
VC_API vc_status vc_entity_set_model(vc_stage *stage, vc_entity entity, vc_model *model,
                                     vc_error *error);

// Replaces the parameters of a light entity.
// Errors: VC_ERROR_ARGUMENT if `entity` is not a light, or `light` is invalid.
VC_API vc_status vc_entity_set_light(vc_stage *stage, vc_entity entity, const vc_light *light,
                                     vc_error *error);

// Replaces the projection of a camera entity.
// Errors: VC_ERROR_ARGUMENT if `entity` is not a camera; VC_ERROR_CAMERA if `lens` is invalid.
VC_API vc_status vc_entity_set_lens(vc_stage *stage, vc_entity entity, const vc_lens *lens,
                                    vc_error *error);

// Writes the current state of `entity` to `info`.
VC_API vc_status vc_entity_describe(const vc_stage *stage, vc_entity entity, vc_entity_info *info,
                                    vc_error *error);

// Returns whether `entity` is a current handle on `stage`.
VC_API bool vc_entity_exists(const vc_stage *stage, vc_entity entity);

// Initializes `observer` from the transform and layers of a camera or light entity. A directional
// light's covers everything, and no wall stops it; shadow.h has the observer that walls do stop.
// Errors: VC_ERROR_ARGUMENT for a model; VC_ERROR_CAMERA if the transform is singular.
VC_API vc_status vc_entity_observer(const vc_stage *stage, vc_entity entity, vc_observer *observer,
                                    vc_error *error);

// Returns the handle of the entity with `id`, such as one from a query, or all zero if the id is
// free.
VC_API vc_entity vc_stage_entity(const vc_stage *stage, uint32_t id);

// Returns the user value of the entity with `id`, or 0 if the id is free.
VC_API uint64_t vc_stage_user(const vc_stage *stage, uint32_t id);

// Returns the number of entities on `stage`, hidden ones included.
VC_API uint32_t vc_stage_entity_count(const vc_stage *stage);

// Returns a number above every id in use: the length of an array indexed by id.
VC_API uint32_t vc_stage_id_limit(const vc_stage *stage);

#endif
