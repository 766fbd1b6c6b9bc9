// The internals of the render thread. The game thread writes commands to the open tick
// (commands.c). The render thread applies whole ticks (tick.c) and draws frames (render_thread.c).
// They share only the fields that the monitor guards.
#ifndef CORE_WORLD_RENDER_THREAD_RENDER_THREAD_H
#define CORE_WORLD_RENDER_THREAD_RENDER_THREAD_H

#include "common/base/name_table.h"
#include "core/internal.h"
#include "core/world/render_thread/interpolator.h"
#include "core/world/render_thread/report.h"

#include <viscell/remote.h>

// The type of a command. Each comment gives its payload.
typedef enum command_opcode {
    OPCODE_CALL,       // call_payload, followed by the user's data.
    OPCODE_MOVES,      // Any number of move_payload.
    OPCODE_ADD,        // add_payload.
    OPCODE_CLONE,      // clone_payload.
    OPCODE_REMOVE,     // None.
    OPCODE_TELEPORT,   // A matrix of 16 floats.
    OPCODE_SET_BOUNDS, // vc_box.
    OPCODE_SET_FLAGS,  // toggle_payload.
    OPCODE_SET_LAYERS, // toggle_payload.
    OPCODE_SET_USER,   // uint64_t.
    OPCODE_SET_MODEL,  // A vc_model pointer that holds a reference.
    OPCODE_SET_LIGHT,  // vc_light.
    OPCODE_SET_LENS,   // vc_lens.
    OPCODE_SET_DOOR,   // toggle_payload.
} command_opcode;

typedef struct tick_command {
    command_opcode opcode;
    uint32_t payload_word_count;
    vc_remote *remote;
    vc_entity entity;
    uint64_t payload[];
} tick_command;

typedef struct call_payload {
    void (*call)(void *data);
} call_payload;

// A call's data may contain SIMD vectors. Reallocating a tick's buffer preserves this alignment.
constexpr uint32_t CALL_DATA_ALIGNMENT = 64;

static inline void *get_call_data(call_payload *call) {
    char *end = (char *)(call + 1);
    return end + (0 - (uintptr_t)end) % CALL_DATA_ALIGNMENT;
}

// The pointers in `desc` only indicate which of the copies below are present, and the payload ends
// after the last of those. It holds a reference to its model.
typedef struct add_payload {
    vc_entity_desc desc;
    float transform[16];
    union {
        vc_light light;
        vc_lens lens;
    };
} add_payload;

// The entity to copy.
typedef struct clone_payload {
    vc_remote *remote;
    vc_entity entity;
    vc_kind kind;
} clone_payload;

// `value` is a flag mask, a layer mask or a door index.
typedef struct toggle_payload {
    uint32_t value;
    bool on;
} toggle_payload;

typedef struct tick_buffer {
    uint64_array words;           // Consecutive commands.
    uint32_t last_command_offset; // In words.
    double time;                  // The clock's value at submission.
} tick_buffer;

// The game thread's record of one entity id.
typedef struct handle_slot {
    uint32_t generation;      // 0 if the id is free.
    uint32_t last_generation; // The last generation that was allocated.
    uint8_t kind;
    bool is_new; // Added in the open tick.
} handle_slot;

// The state of a slot before a command of the open tick changed it.
typedef struct handle_undo_record {
    uint32_t id;
    handle_slot slot;
} handle_undo_record;

// The capacity that the tick being applied requires on one Stage. `component_count` counts new
// lights and cameras.
typedef struct tick_requirements {
    uint32_t id_limit, component_count;
    size_t move_count;
    bool has_commands;
} tick_requirements;

struct vc_remote {
    vc_graphics *graphics;
    vc_remote *next; // Changes only while the game thread waits for the render thread.

    // Owned by the game thread.
    DYNAMIC_ARRAY(handle_slot) slots;
    uint32_t first_generation;
    uint32_array free_ids;
    DYNAMIC_ARRAY(handle_undo_record) undo; // For the open tick's additions and removals.
    name_table doors;
    name_table cell_names;
    DYNAMIC_ARRAY(bool) reported_loaded; // Indexed as `cell_names`.
    DYNAMIC_ARRAY(vc_place) places;

    // Owned by the render thread.
    vc_stage *stage;
    stage_interpolator interpolator;
    tick_requirements requirements;
    vc_stream *stream;
    vc_entity stream_entity;

    // Guarded by the monitor: the stream cells, with the loaded ones first.
    DYNAMIC_ARRAY(vc_place) latest;
    uint32_t latest_loaded_count;
};

// A hook call that the game thread waits for.
typedef struct hook_request {
    vc_graphics_hook *hook;
    void *user;
    vc_error *error;
    vc_status status;
    bool is_done;
} hook_request;

struct vc_graphics {
    vc_graphics_desc desc;
    platform_thread thread;
    vc_remote *remotes;
    tick_buffer *open_tick;
    // The size of the largest recent tick, with exponential decay.
    uint32_t recent_peak_word_count;
    report_exchange reports;

    // Owned by the render thread.
    vc_renderer *renderer;
    uint64_t frames, next_frame_time_ns;
    double now;
    bool changed;          // Something has changed since the last frame.
    bool streams_outdated; // A tick or a request has arrived since the streams were updated.
    bool handles_diverged; // A Stage's entities no longer match the game thread's handles.
    // Why the thread ended by itself. The game thread reads it after `ended` is set.
    vc_error fatal_error;

    thread_monitor monitor; // Guards the following fields.
    uint64_t submitted_count, applied_count;
    uint64_t wake_count;  // Incremented when the game thread has work for the render thread.
    uint64_t stall_count; // How often applying a tick has failed to allocate.
    hook_request *request;
    bool stopping, ended;
    tick_buffer ticks[]; // A ring buffer of queue_ticks + 1 ticks, including the open one.
};

// Appends a command to the open tick. Returns its payload of `size` bytes, or nullptr if allocation
// fails.
void *vci_tick_append_command(vc_graphics *graphics, command_opcode opcode, vc_remote *remote,
                              vc_entity entity, size_t size);
// Applies every command of `tick` and clears it, or fails before applying any.
vc_status vci_tick_apply(vc_graphics *graphics, tick_buffer *tick, vc_error *error);
void vci_tick_clear(tick_buffer *tick);

vc_status vci_remote_validate_handle(const vc_remote *remote, vc_entity entity, vc_error *error);
// Ends the remote's part of the open tick, which was submitted or, if `undo`, cancelled.
void vci_remote_close_tick(vc_remote *remote, bool undo);
// A hook that copies the names of new doors. It runs while the game thread waits.
vc_status vci_remote_copy_door_names(void *remote, vc_renderer *renderer, vc_error *error);
// Updates and publishes the remote's stream. Render thread only.
vc_status vci_remote_update_stream(vc_remote *remote, vc_error *error);
// Finishes the remote's moves. This is the render thread's last access to its Stage.
void vci_remote_release_stage(vc_remote *remote);
void vci_remote_destroy(vc_remote *remote);

#endif
