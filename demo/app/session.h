// The state of a running demo. It belongs to the main thread, except where a field says otherwise.
#ifndef DEMO_APP_SESSION_H
#define DEMO_APP_SESSION_H

#include "demo/app/async_bake.h"
#include "demo/app/demo.h"
#include "demo/app/group_streamer.h"
#include "demo/app/hot_reload.h"
#include "demo/render/frame_renderer.h"

typedef struct demo_session {
    demo_scene *scene;
    gl_window *window;
    game_state game;
    group_streamer group_streamer;
    hot_reload hot_reload;
    async_bake bake;
    name_table chains;
    uint32_t chain_index;
    control_state controls;
    uint64_t message_end_tick;
    vc_leak leak;

    vc_graphics *graphics;
    vc_remote *scene_remote, *logo_remote;
    SDL_mutex *lock;
    control_state shared_controls; // under `lock`; the graphics thread reads it
    frame_renderer frame_renderer; // owned by the graphics thread
    bool is_single_frame;          // --screenshot: draw one frame, on demand
} demo_session;

void session_start(demo_session *session, const demo_options *options, gl_window *window,
                   demo_scene *scene);
void session_stop(demo_session *session);

// Copies `control_state` to `shared_controls`, for the graphics thread.
void session_publish_controls(demo_session *session);
// Advances the game by one tick, and submits the tick's commands.
void session_tick(demo_session *session);
// Shows a message in the window, and prints it to standard output.
PRINTF_FORMAT(2, 3) void session_show_message(demo_session *session, const char *format, ...);
void session_save_screenshot(demo_session *session, const char *path);

// Runs the command of `key`. Returns false if the key has none.
bool session_handle_key(demo_session *session, int key);

#endif
