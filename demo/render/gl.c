// Creates the SDL window and its OpenGL 3.3 context, and wraps the OpenGL calls that the demo
// repeats.
#include "demo/render/gl.h"

// With no display, SDL falls back on drivers that show nothing.
static bool has_display() {
    if (SDL_Init(SDL_INIT_VIDEO)) return false;
    const char *driver = SDL_GetCurrentVideoDriver();
    return SDL_GetHint(SDL_HINT_VIDEODRIVER) ||
           (strcmp(driver, "offscreen") != 0 && strcmp(driver, "dummy") != 0);
}

gl_window open_window(int width, int height, bool hidden) {
    // Without this, Wayland's library prints its own error line before SDL fails.
    if (!SDL_getenv("WAYLAND_DISPLAY")) SDL_setenv("XDG_RUNTIME_DIR", "/nonexistent", false);
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, hidden ? "1" : "0");
    if (!has_display())
        exit_with_error("there is no display; \"viscell compare --map PNG\" needs none");
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    SDL_GL_SetAttribute(SDL_GL_DEPTH_SIZE, 0);
    Uint32 flags = SDL_WINDOW_OPENGL | (hidden ? SDL_WINDOW_HIDDEN : SDL_WINDOW_RESIZABLE);
    gl_window window = {.handle = SDL_CreateWindow("viscell", SDL_WINDOWPOS_CENTERED,
                                                   SDL_WINDOWPOS_CENTERED, width, height, flags)};
    if (!window.handle || !(window.context = SDL_GL_CreateContext(window.handle)) ||
        !gladLoadGL(__extension__(GLADloadfunc) SDL_GL_GetProcAddress) || !GLAD_GL_VERSION_3_3)
        exit_with_error("there is no OpenGL 3.3 here: %s", SDL_GetError());
    snprintf(window.renderer, sizeof window.renderer, "%s", (const char *)glGetString(GL_RENDERER));
    window.is_software = strstr(window.renderer, "llvmpipe") || strstr(window.renderer, "softpipe");
    glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    return window;
}

void swap_window_buffers(gl_window *window) {
    GLsync previous_fence = window->last_frame_fence;
    window->last_frame_fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    SDL_GL_SwapWindow(window->handle);
    glFlush();
    if (previous_fence) glClientWaitSync(previous_fence, 0, UINT64_MAX);
    glDeleteSync(previous_fence);
}

void close_window(gl_window *window) {
    SDL_GL_DeleteContext(window->context);
    SDL_DestroyWindow(window->handle);
    SDL_Quit();
}

static void attach_shader(GLuint program, GLenum type, const char *source, const char *defines) {
    const char *parts[] = {"#version 330 core\n",
                           type == GL_VERTEX_SHADER ? "#define VERTEX\n#define VARYING out\n"
                                                    : "#define FRAGMENT\n#define VARYING in\n",
                           defines, "\n#line 1\n", source};
    GLuint shader = glCreateShader(type);
    glShaderSource(shader, countof(parts), parts, nullptr);
    glCompileShader(shader);
    GLint compiled;
    char log[1024];
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    glGetShaderInfoLog(shader, sizeof log, nullptr, log);
    if (!compiled) exit_with_error("a shader does not compile: %s", log);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

GLuint create_shader_program(const char *source, const char *defines) {
    GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER, source, defines);
    attach_shader(program, GL_FRAGMENT_SHADER, source, defines);
    glLinkProgram(program);
    GLint linked;
    char log[1024];
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof log, nullptr, log);
    if (!linked) exit_with_error("a shader does not link: %s", log);
    return program;
}

void set_int_uniform(GLuint program, const char *name, int value) {
    glUniform1i(glGetUniformLocation(program, name), value);
}

void set_vector_uniform(GLuint program, const char *name, vec3s value) {
    glUniform3fv(glGetUniformLocation(program, name), 1, value.raw);
}

void set_matrix_uniform(GLuint program, const char *name, mat4s value) {
    glUniformMatrix4fv(glGetUniformLocation(program, name), 1, GL_FALSE, AS_FLOATS(value));
}

void bind_texture_uniform(GLuint program, const char *name, GLuint unit, GLenum type,
                          GLuint texture) {
    glActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(type, texture);
    glActiveTexture(GL_TEXTURE0);
    set_int_uniform(program, name, (int)unit);
}

GLuint create_texture(GLenum type, GLint filter) {
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(type, texture);
    glTexParameteri(type, GL_TEXTURE_MIN_FILTER, filter);
    glTexParameteri(type, GL_TEXTURE_MAG_FILTER, filter);
    glTexParameteri(type, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(type, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    return texture;
}

static GLuint create_framebuffer(GLuint depth) {
    GLuint buffer;
    glGenFramebuffers(1, &buffer);
    glBindFramebuffer(GL_FRAMEBUFFER, buffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, depth, 0);
    return buffer;
}

static GLenum get_face_target(const render_target *target, uint32_t face) {
    return target->type == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_POSITIVE_X + face
                                               : target->type;
}

render_target create_render_target(GLenum type, int width, int height) {
    render_target target = {.width = width, .height = height, .type = type};
    target.color = create_texture(type, GL_LINEAR);
    for (uint32_t face = 0; face < (type == GL_TEXTURE_CUBE_MAP ? 6 : 1); face++)
        glTexImage2D(get_face_target(&target, face), 0, GL_RGBA16F, width, height, 0, GL_RGBA,
                     GL_FLOAT, nullptr);
    target.ids = create_texture(GL_TEXTURE_2D, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RG32UI, width, height, 0, GL_RG_INTEGER, GL_UNSIGNED_INT,
                 nullptr);
    target.depth = create_texture(GL_TEXTURE_2D, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT32F, width, height, 0, GL_DEPTH_COMPONENT,
                 GL_FLOAT, nullptr);
    target.color_framebuffer = create_framebuffer(target.depth);
    target.id_framebuffer = create_framebuffer(target.depth);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, target.ids, 0);
    if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
        exit_with_error("OpenGL cannot create a render target of %d by %d pixels", width, height);
    return target;
}

void release_render_target(render_target *target) {
    glDeleteFramebuffers(2, (GLuint[]){target->color_framebuffer, target->id_framebuffer});
    glDeleteTextures(3, (GLuint[]){target->color, target->ids, target->depth});
}

void begin_depth_pass(GLuint buffer, int width, int height) {
    glBindFramebuffer(GL_FRAMEBUFFER, buffer);
    glViewport(0, 0, width, height);
    glDisable(GL_BLEND);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_LESS);
    glDepthMask(GL_TRUE);
}

void begin_id_pass(const render_target *target) {
    begin_depth_pass(target->id_framebuffer, target->width, target->height);
    glClearBufferuiv(GL_COLOR, 0, (GLuint[4]){});
    glClear(GL_DEPTH_BUFFER_BIT);
}

void begin_color_pass(const render_target *target, uint32_t face, vec3s background) {
    glBindFramebuffer(GL_FRAMEBUFFER, target->color_framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, get_face_target(target, face),
                           target->color, 0);
    glClearBufferfv(GL_COLOR, 0, glms_vec4(background, 0).raw);
    glDepthFunc(GL_LEQUAL);
    glDepthMask(GL_FALSE);
}

rgb_image read_framebuffer(int width, int height) {
    rgb_image image = create_image(width, height, (rgb_color){});
    for (int y = 0; y < height; y++)
        glReadPixels(0, height - 1 - y, width, 1, GL_RGB, GL_UNSIGNED_BYTE,
                     image.pixels + y * image.stride);
    return image;
}
