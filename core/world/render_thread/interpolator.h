// Interpolates the entities of one Stage between the transforms of successive ticks, and delays
// closing a door until its tick's moves end.
#ifndef CORE_WORLD_RENDER_THREAD_INTERPOLATOR_H
#define CORE_WORLD_RENDER_THREAD_INTERPOLATOR_H

#include "common/base/memory.h"

typedef struct move_payload {
    vc_entity entity;
    float transform[16];
    uint64_t is_immediate;
} move_payload;

typedef struct pending_door_close {
    bool pending;
    double start;
} pending_door_close;

typedef struct stage_interpolator {
    vc_stage *stage;
    vc_allocator allocator;
    double duration_seconds; // The duration of each move.
    DYNAMIC_ARRAY(struct entity_interpolation) interpolations;
    // By entity id: its index in `interpolations` plus one, or 0.
    uint32_array interpolation_indices;
    DYNAMIC_ARRAY(pending_door_close) doors;
    uint32_t pending_close_count; // How many of `doors` are pending.
} stage_interpolator;

// Reserves capacity for `move_count` more moves of ids below `id_limit`, and for the Stage's doors.
// No other function here allocates.
bool vci_interpolator_reserve(stage_interpolator *interpolator, uint32_t id_limit,
                              size_t move_count);
void vci_interpolator_free(stage_interpolator *interpolator);

// Starts each move from the transform that its entity has at the time `start`.
void vci_interpolator_start_moves(stage_interpolator *interpolator, const move_payload *moves,
                                  uint32_t count, double start);
// Returns the entity's target transform, or nullptr if it is not moving.
const float *vci_interpolator_get_target(const stage_interpolator *interpolator, uint32_t id);
// Stops the entity's interpolation, and leaves its transform unchanged.
void vci_interpolator_cancel(stage_interpolator *interpolator, uint32_t id);
// Opens a door immediately, or closes it when a move that began at `start` ends.
void vci_interpolator_set_door(stage_interpolator *interpolator, uint32_t door, bool open,
                               double start);
// Sets the transforms and doors for the time `now`, which may be infinite. Returns whether any move
// or door is still pending.
bool vci_interpolator_advance(stage_interpolator *interpolator, double now);

#endif
