// Streaming: which stream cells are visible from a position, or soon may be. A stream cell
// (vc_place) is a Cell with a name and bounds, such as a room or a group, of any scheme in the
// chain. It need not hold any entity yet.
//
// Threads: a vc_stream is a query of its Stage, which one thread at a time may use.
#ifndef VISCELL_STREAM_H
#define VISCELL_STREAM_H

#include "stage.h"

typedef struct vc_stream vc_stream;

// The parameters of a stream, in world units.
typedef struct vc_stream_desc {
    // The prefetch distance: how far the position may move while a cell loads. A cell this near is
    // required even behind a closed door, and so is what is visible from it. By default, half a
    // typical cell's width.
    float lead;
    // The unload hysteresis: a cell stays loaded until the position is this far from where the cell
    // was last required. By default, `lead`.
    float slack;
    float range; // The maximum view distance; no limit by default.
} vc_stream_desc;

// One stream cell.
typedef struct vc_place {
    const char *name; // The Cell's name, valid as long as the stream.
    vc_box bounds;    // Its world bounds.
    float distance;   // From the position to the nearest point of `bounds`.
    bool visible;     // Whether it is visible from the position, in any direction.
} vc_place;

// A list of stream cells, nearest first.
typedef struct vc_places {
    const vc_place *places; // `count` cells, owned by the stream.
    uint32_t count;
} vc_places;

// The result of an update. A cell that the chain no longer names is in no list, since nothing shows
// that it is out of sight.
typedef struct vc_streaming {
    // The cells that should be in memory, and all the others.
    vc_places loaded, absent;
    vc_places load, unload; // The changes since the last update.
} vc_streaming;

// Creates a stream of `stage`, with no cell loaded. `desc` may be NULL. The caller owns `*stream`.
// Errors: VC_ERROR_ARGUMENT for a distance that is negative or not a number.
VC_API vc_status vc_stream_create(const vc_stage *stage, const vc_stream_desc *desc,
                                  vc_stream **stream, vc_error *error);

// Frees `stream`, which may be NULL, before or after its Stage.
VC_API void vc_stream_destroy(vc_stream *stream);

// Decides which cells to load for the world `position`. The lists in `streaming` are valid until
// the next update.
// Errors: VC_ERROR_ARGUMENT if `position` is not finite; VC_ERROR_STATE if the Stage has
// uncommitted edits or is destroyed.
VC_API vc_status vc_stream_update(vc_stream *stream, const float position[3],
                                  vc_streaming *streaming, vc_error *error);

#endif
