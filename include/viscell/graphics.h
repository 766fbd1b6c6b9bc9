// The render thread (vc_graphics): a renderer and its Stages on a thread of their own. The game
// sends them commands through remote.h, grouped in ticks.
//
// Threads: one game thread at a time may make the calls of these two headers, and the render thread
// never.
//
// Errors: once a hook has failed and ended the thread, each call that submits to it or waits for it
// returns that hook's error.
#ifndef VISCELL_GRAPHICS_H
#define VISCELL_GRAPHICS_H

#include "stream.h"
#include "view.h"

typedef struct vc_graphics vc_graphics;

// A callback that runs on the render thread. It may use `renderer`, its Views and the Stages
// directly, but may not add or remove entities on a Stage that has a remote, since the game
// allocates those handles. On failure it fills in `error`.
typedef vc_status vc_graphics_hook(void *user, vc_renderer *renderer, vc_error *error);

// The parameters of a render thread. Each hook may be NULL. A hook that fails ends the thread.
typedef struct vc_graphics_desc {
    vc_backend backend;      // The renderer's back end.
    vc_graphics_hook *start; // Runs first: make the graphics context current here.
    // Runs with each entity at the transform it will be drawn with.
    vc_graphics_hook *before_frame;
    vc_graphics_hook *after_frame; // Runs after each frame: swap buffers here.
    void (*stop)(void *user);      // Runs last, if `start` succeeded.
    void *user;                    // Passed to the hooks and to `clock`.

    double tick_seconds; // The duration of a move; 0 turns interpolation off.
    double frame_rate;   // The maximum frames a second; 240 by default.
    bool on_demand;      // Renders no frames while nothing changes.
    // How many ticks may wait before submitting blocks; 4 by default.
    uint32_t queue_ticks;
    // Returns seconds, for interpolation. Both threads call it. By default, a monotonic clock.
    double (*clock)(void *user);
    vc_allocator allocator; // For the renderer and the command queue.
} vc_graphics_desc;

// Starts a render thread, and returns when its `start` hook has. `desc` may be NULL. The caller
// owns `*graphics`.
// Errors: that of `start`; VC_ERROR_ARGUMENT for a negative `tick_seconds` or `frame_rate`.
VC_API vc_status vc_graphics_start(const vc_graphics_desc *desc, vc_graphics **graphics,
                                   vc_error *error);

// Applies the submitted ticks, discards the open one, joins the thread, and frees `graphics`, its
// renderer and its remotes. The Stages return to the caller with every move finished. `graphics`
// may be NULL.
VC_API void vc_graphics_stop(vc_graphics *graphics);

// Closes the open tick, whose commands then apply together between two frames. Blocks while the
// queue is full. After a failure the tick is still open.
VC_API vc_status vc_graphics_submit(vc_graphics *graphics, vc_error *error);

// Discards the open tick. Handles that it allocated become stale, and those that it removed are
// valid again.
VC_API void vc_graphics_cancel(vc_graphics *graphics);

// Adds a command of your own to the open tick. `call` runs on the render thread, with a copy of the
// `size` bytes at `data` that is aligned to 64 bytes.
VC_API vc_status vc_graphics_send(vc_graphics *graphics, void (*call)(void *data), const void *data,
                                  size_t size, vc_error *error);

// Runs `hook` with `user` between two frames, after the submitted ticks, and waits for it. Use it
// to create Views, swap a chain or read pixels.
// Errors: that of `hook`, which does not end the thread.
VC_API vc_status vc_graphics_run(vc_graphics *graphics, vc_graphics_hook *hook, void *user,
                                 vc_error *error);

// Waits until a new frame shows all the submitted ticks.
// Errors: that frame's.
VC_API vc_status vc_graphics_flush(vc_graphics *graphics, vc_error *error);

// What one View saw in the latest frame, which is nothing if it was not scheduled.
typedef struct vc_sighting {
    const vc_view *view; // Identifies the View. The game thread must not use it.
    // Its entities, and the changes since the last report.
    vc_entities visible, entered, left;
} vc_sighting;

// The state of the render thread as of its latest frame.
typedef struct vc_report {
    uint64_t ticks, frames;   // The counts of applied ticks and of rendered frames.
    const vc_sighting *views; // An array of `view_count` elements, one for each View.
    uint32_t view_count;
    // The first failure of a frame or tick since the last report, or VC_OK.
    vc_error problem;
} vc_report;

// Writes the latest state to `report`, without waiting for a frame. Its arrays are valid until the
// next poll.
VC_API vc_status vc_graphics_poll(vc_graphics *graphics, vc_report *report, vc_error *error);

#endif
