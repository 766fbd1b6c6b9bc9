// OpenGL helpers: the window, shader programs, textures and render targets.
#ifndef DEMO_RENDER_GL_H
#define DEMO_RENDER_GL_H

#include <glad/gl.h>

#include "demo/app/matrices.h"
#include "tools/common/program.h"
#include "tools/common/rgb_image.h"

#include <SDL.h>

typedef struct gl_window {
    SDL_Window *handle;
    SDL_GLContext context; // current on the thread that opened the window
    char renderer[128];
    bool is_software;
    GLsync last_frame_fence;
} gl_window;

// Exits with a one-line message if there is no display, or no OpenGL 3.3.
gl_window open_window(int width, int height, bool hidden);
// Presents the frame, and waits for the previous one, so that the driver cannot queue many stale
// frames.
void swap_window_buffers(gl_window *window);
void close_window(gl_window *window);

// `source` contains both shaders, selected by the macros VERTEX and FRAGMENT. `defines` is inserted
// before it.
GLuint create_shader_program(const char *source, const char *defines);

// These set a uniform of the program, which must be in use.
void set_int_uniform(GLuint program, const char *name, int value);
void set_vector_uniform(GLuint program, const char *name, vec3s value);
void set_matrix_uniform(GLuint program, const char *name, mat4s value);
void bind_texture_uniform(GLuint program, const char *name, GLuint unit, GLenum type,
                          GLuint texture);

// The last two arguments of glVertexAttribPointer, which takes an offset as a pointer.
#define VERTEX_FIELD(type, field) sizeof(type), (const void *)offsetof(type, field) /* NOLINT */

// Returns a bound texture that has `filter` and clamped edges, but no storage yet.
GLuint create_texture(GLenum type, GLint filter);

// A polygon offset for a surface that is drawn again, so that it passes its own depth however the
// driver rounds it this time.
constexpr float REDRAW_DEPTH_OFFSET = -4.0F;

// Binds the framebuffer `buffer`, with depth testing and depth writes on and blending off.
void begin_depth_pass(GLuint buffer, int width, int height);

// A color texture and an entity id texture that share one depth buffer. Each id is stored plus one.
typedef struct render_target {
    int width, height;
    GLenum type; // of `color`: GL_TEXTURE_2D or GL_TEXTURE_CUBE_MAP
    GLuint color, ids, depth, color_framebuffer, id_framebuffer;
} render_target;

render_target create_render_target(GLenum type, int width, int height);
void release_render_target(render_target *target);
// Each binds and clears its framebuffer. begin_id_pass also sets the viewport. `face` selects a
// cube map face.
void begin_id_pass(const render_target *target);
void begin_color_pass(const render_target *target, uint32_t face, vec3s background);

// Returns the pixels of the framebuffer that is bound for reading.
rgb_image read_framebuffer(int width, int height);

#endif
