// Owns everything that draws a scene's frames. After frame_renderer_init, it belongs to the thread
// that has the OpenGL context.
#ifndef DEMO_RENDER_FRAME_RENDERER_H
#define DEMO_RENDER_FRAME_RENDERER_H

#include "demo/app/logo.h"
#include "demo/app/panel.h"
#include "demo/render/gl_backend.h"
#include "demo/render/overlay.h"

#include <viscell/bake.h>

// The texture of an image that is drawn over the scene. A height of 0 disables it.
typedef struct inset_texture {
    GLuint texture;
    int width, height;
} inset_texture;

enum { INSET_PANEL, INSET_TEXT, INSET_MAP, INSET_DEPTH, INSET_COUNT };

typedef struct frame_renderer {
    const demo_scene *scene;
    int samples_per_axis;
    bool is_software;     // a software renderer gets smaller shadow maps and targets
    bool is_single_frame; // every frame must be complete, so no update is deferred
    bool loads_all_groups;
    const vc_leak *leak;

    control_state controls;
    view_set views;
    demo_logo logo;
    gl_backend backend;
    mesh_set *meshes;
    view_target view_targets[VIEW_COUNT], logo_target;
    vc_view *logo_view;
    vc_query *query;
    debug_overlay overlay;
    GLuint empty_vertex_array;

    inset_texture insets[INSET_COUNT];
    top_down_map map;
    double last_eye_height; // at the previous call of draw_map
    GLuint pointer_buffer;  // a pixel buffer that receives the id under the pointer, plus one
    uint32_t hovered_id;
    char hovered_text[1200];
    uint64_t frame_count, frame_count_start_ns;
} frame_renderer;

// First set the fields that precede `controls`, and leave the others zero.
void frame_renderer_init(frame_renderer *self);
void frame_renderer_release(frame_renderer *self);

vc_status frame_renderer_start(frame_renderer *self, vc_renderer *renderer, vc_error *error);
void frame_renderer_stop(frame_renderer *self);

// Call these before and after vc_renderer_frame.
vc_status frame_renderer_begin_frame(frame_renderer *self, const control_state *controls,
                                     vc_error *error);
vc_status frame_renderer_end_frame(frame_renderer *self, vc_error *error);

// Draws the finished frame and its insets into the buffer that is bound.
void frame_renderer_present(frame_renderer *self);
rgb_image capture_screenshot(frame_renderer *self);

// Redraws the insets for the finished frame; `frames_per_second` is 0 if it is not known.
vc_status frame_renderer_update_insets(frame_renderer *self, double frames_per_second,
                                       vc_error *error);

#endif
