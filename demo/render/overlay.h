// The debug drawing of any chain's schemes, shown as lines in the scene.
#ifndef DEMO_RENDER_OVERLAY_H
#define DEMO_RENDER_OVERLAY_H

#include "demo/app/controls.h"
#include "demo/render/shaders.h"

typedef struct line_vertex {
    float position[3];
    uint8_t color[4];
} line_vertex;

// Initialize it to zero.
typedef struct debug_overlay {
    DYNAMIC_ARRAY(line_vertex) vertices;
    int enabled_overlays;  // OVERLAY_ bits
    rgb_image depth_image; // the last image that a scheme drew; its width is 0 if none did
    GLuint vertex_array, buffer;
} debug_overlay;

// Replaces the contents with what each scheme draws for `observer`.
vc_status overlay_collect(debug_overlay *overlay, const vc_stage *stage, vc_query *query,
                          const vc_observer *observer, const control_state *controls,
                          vc_error *error);
// These add a polyline and the outline of a box, each in a highlight color.
void overlay_add_path(debug_overlay *overlay, const float *points, uint32_t count);
void overlay_add_box(debug_overlay *overlay, const vc_box *box);

// Draws into the bound framebuffer. Lines behind surfaces are fainter.
void overlay_draw(debug_overlay *overlay, shader_cache *shaders, mat4s view_projection,
                  int thickness);
void overlay_release(debug_overlay *overlay);

#endif
