// The OpenGL back end that the library's lighting strategies draw with.
//
// For each eye it first draws a pass of entity ids. The batches then shade only the nearest surface
// at each pixel. Transparent surfaces, and those that show another View, are drawn last.
#ifndef DEMO_RENDER_GL_BACKEND_H
#define DEMO_RENDER_GL_BACKEND_H

#include "demo/app/views.h"
#include "demo/render/meshes.h"
#include "demo/render/shaders.h"

// What a View's `target` points to.
typedef struct view_target {
    render_target target;
    const demo_scene *scene;
    mesh_set *meshes;
    vec3s background;
    int shadow_map_size;          // the part of the shadow map that it uses, in texels
    const view_set *nested_views; // the Views that its entities show; may be NULL

    // If set, the View is drawn from `spectator` instead of the camera that it was culled for.
    bool has_spectator;
    viewer_pose spectator;
} view_target;

// A light, as shaders/lit.glsl reads it. The sun's range is 0.
typedef struct light_uniform {
    float position[3], range, color[4];
} light_uniform;

typedef struct gl_backend {
    shader_cache shaders;
    GLuint shadow_map, shadow_framebuffer;
    int shadow_map_size;
    mat4s shadow_matrix;
    vec3s shadow_texel;                  // see shaders/lit.glsl
    vec3s sun_direction, sun_color;      // the direction points toward the sun
    DYNAMIC_ARRAY(light_uniform) lights; // by id, for the lights of the View that is being drawn
    mat4s view_projection;               // of the eye that is being drawn
    dvec3 eye;
    uint32_array drawn_ids;

    // An eye may have thousands of batches, so each sets only what differs from the last.
    GLuint lit_program;
    GLint batch_uniform, lights_uniform;
    bool is_additive;
} gl_backend;

void gl_backend_start(gl_backend *backend, int shadow_map_size);
void gl_backend_stop(gl_backend *backend);
vc_backend gl_backend_get_callbacks(gl_backend *backend);

// Returns the product of the projection and view matrices that `eye` is drawn with.
mat4s get_view_projection(const vc_frame *frame, uint32_t eye);

#endif
