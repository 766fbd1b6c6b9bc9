// The demo's shader programs, each compiled on first use.
#ifndef DEMO_RENDER_SHADERS_H
#define DEMO_RENDER_SHADERS_H

#include "demo/render/gl.h"

constexpr int LIGHTS_PER_PASS = 8;

typedef enum shader_id {
    SHADER_IDS,
    SHADER_EXACT_IDS,
    SHADER_LIT,
    SHADER_LIGHTMAPPED,
    SHADER_GLASS,
    SHADER_CHROME,
    SHADER_SCREEN,
    SHADER_VIEW,
    SHADER_PANEL,
    SHADER_LINES,
    SHADER_COUNT
} shader_id;

// Initialize it to zero. The programs are freed with their OpenGL context.
typedef struct shader_cache {
    GLuint programs[SHADER_COUNT];
} shader_cache;

GLuint use_shader(shader_cache *cache, shader_id id);

#endif
