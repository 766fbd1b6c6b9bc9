// Embeds the GLSL sources, and assembles each program from a prelude, a body and a variant macro.
#include "demo/render/shaders.h"

static const char entity_glsl[] = {
#embed "../shaders/entity.glsl"
    , '\0'};
static const char fullscreen_glsl[] = {
#embed "../shaders/fullscreen.glsl"
    , '\0'};
static const char ids_glsl[] = {
#embed "../shaders/ids.glsl"
    , '\0'};
static const char lines_glsl[] = {
#embed "../shaders/lines.glsl"
    , '\0'};
static const char lit_glsl[] = {
#embed "../shaders/lit.glsl"
    , '\0'};
static const char lightmapped_glsl[] = {
#embed "../shaders/lightmapped.glsl"
    , '\0'};
static const char reflective_glsl[] = {
#embed "../shaders/reflective.glsl"
    , '\0'};

GLuint use_shader(shader_cache *cache, shader_id id) {
    static const struct {
        const char *prelude, *body, *variant;
    } sources[SHADER_COUNT] = {
        [SHADER_IDS] = {entity_glsl, ids_glsl, "DEFAULT"},
        [SHADER_EXACT_IDS] = {entity_glsl, ids_glsl, "EXACT"},
        [SHADER_LIT] = {entity_glsl, lit_glsl, "DEFAULT"},
        [SHADER_LIGHTMAPPED] = {entity_glsl, lightmapped_glsl, "DEFAULT"},
        [SHADER_GLASS] = {entity_glsl, reflective_glsl, "GLASS"},
        [SHADER_CHROME] = {entity_glsl, reflective_glsl, "CHROME"},
        [SHADER_SCREEN] = {entity_glsl, reflective_glsl, "SCREEN"},
        [SHADER_VIEW] = {"", fullscreen_glsl, "VIEW"},
        [SHADER_PANEL] = {"", fullscreen_glsl, "PANEL"},
        [SHADER_LINES] = {"", lines_glsl, "DEFAULT"},
    };
    if (!cache->programs[id]) {
        char *prelude = format_string("#define %s\n#define LIGHTS_PER_PASS %d\n%s",
                                      sources[id].variant, LIGHTS_PER_PASS, sources[id].prelude);
        cache->programs[id] = create_shader_program(sources[id].body, prelude);
        free(prelude);
    }
    glUseProgram(cache->programs[id]);
    return cache->programs[id];
}
