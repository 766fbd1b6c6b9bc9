// A remote is the game thread's proxy for a Stage that lives on the render thread. Its calls mirror
// those of entity.h, with the same parameters and errors. Each is validated at once and queued in
// the open tick, and none blocks unless its comment says so.
//
// Threads: see graphics.h.
#ifndef VISCELL_REMOTE_H
#define VISCELL_REMOTE_H

#include "graphics.h"

typedef struct vc_remote vc_remote;

// Hands `stage` to the render thread, and blocks until that has it. Its entities keep their
// handles. `graphics` owns `*remote`.
// Errors: VC_ERROR_STATE if the Stage already has a remote.
VC_API vc_status vc_remote_attach(vc_graphics *graphics, vc_stage *stage, vc_remote **remote,
                                  vc_error *error);

// Finishes the remote's moves, frees it, and returns its Stage to the caller. Blocks until that is
// done.
// Errors: VC_ERROR_STATE if the open tick has commands, or the Stage still has Views.
VC_API vc_status vc_remote_detach(vc_remote *remote, vc_error *error);

// Queues vc_entity_add. The handle in `entity`, which may be NULL, is valid at once.
VC_API vc_status vc_remote_add(vc_remote *remote, const vc_entity_desc *desc, vc_entity *entity,
                               vc_error *error);

// Queues vc_entity_remove. The handle is stale at once.
VC_API vc_status vc_remote_remove(vc_remote *remote, vc_entity entity, vc_error *error);

// Queues vc_entity_clone. `to` is a remote of the same render thread, and `copy` may be NULL.
VC_API vc_status vc_remote_clone(vc_remote *remote, vc_entity entity, vc_remote *to,
                                 vc_entity *copy, vc_error *error);

// Queues vc_entity_transfer. `to` is another remote of the same render thread, and `moved` may be
// NULL.
VC_API vc_status vc_remote_transfer(vc_remote *remote, vc_entity entity, vc_remote *to,
                                    vc_entity *moved, vc_error *error);

// Returns whether `entity` is a current handle, with the open tick applied.
VC_API bool vc_remote_exists(const vc_remote *remote, vc_entity entity);

// Interpolates `entity` to `transform` over vc_graphics_desc.tick_seconds, by the shortest
// rotation. It is culled where it is drawn. An entity that this tick added moves at once.
VC_API vc_status vc_remote_move(vc_remote *remote, vc_entity entity, const float transform[16],
                                vc_error *error);

// As vc_remote_move, for `count` elements of `entities`. `transforms` has 16 floats for each.
VC_API vc_status vc_remote_move_many(vc_remote *remote, const vc_entity *entities,
                                     const float *transforms, uint32_t count, vc_error *error);

// Queues vc_entity_move, with no interpolation.
VC_API vc_status vc_remote_teleport(vc_remote *remote, vc_entity entity, const float transform[16],
                                    vc_error *error);

// Queues vc_entity_set_bounds.
VC_API vc_status vc_remote_set_bounds(vc_remote *remote, vc_entity entity, const vc_box *bounds,
                                      vc_error *error);

// Queues vc_entity_set_flags.
VC_API vc_status vc_remote_set_flags(vc_remote *remote, vc_entity entity, uint32_t flags, bool on,
                                     vc_error *error);

// Queues vc_entity_set_layers.
VC_API vc_status vc_remote_set_layers(vc_remote *remote, vc_entity entity, uint32_t layers,
                                      vc_error *error);

// Queues vc_entity_set_user.
VC_API vc_status vc_remote_set_user(vc_remote *remote, vc_entity entity, uint64_t user,
                                    vc_error *error);

// Queues vc_entity_set_model. The command holds a reference to `model`, which may be NULL.
VC_API vc_status vc_remote_set_model(vc_remote *remote, vc_entity entity, vc_model *model,
                                     vc_error *error);

// Queues vc_entity_set_light.
VC_API vc_status vc_remote_set_light(vc_remote *remote, vc_entity entity, const vc_light *light,
                                     vc_error *error);

// Queues vc_entity_set_lens.
VC_API vc_status vc_remote_set_lens(vc_remote *remote, vc_entity entity, const vc_lens *lens,
                                    vc_error *error);

// Queues vc_door_set_named. A door opens when the tick applies, and closes when the tick's moves
// end, which is when its panel is drawn closed. For a door that the Stage gained after it was
// attached, this blocks once.
VC_API vc_status vc_remote_set_door(vc_remote *remote, const char *name, bool open,
                                    vc_error *error);

// Streams the Stage around the entity `around`, replacing any earlier stream. `desc` may be NULL.
// Blocks until the render thread has started it.
// Errors: those of vc_stream_create.
VC_API vc_status vc_remote_stream(vc_remote *remote, vc_entity around, const vc_stream_desc *desc,
                                  vc_error *error);

// Writes to `streaming` the stream cells as of the latest tick drawn, and the changes since the
// last call. The lists are valid until the next call.
VC_API vc_status vc_remote_places(vc_remote *remote, vc_streaming *streaming, vc_error *error);

#endif
