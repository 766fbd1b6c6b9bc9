// Parses the keywords and stages of one shader definition.
//
// The first stage decides whether what lies behind the surface shows through; later stages are
// drawn over it. Each keyword consumes the same arguments as in the game, even if one is a brace.
#include "level/formats/quake3/shader_definition.h"

#include <float.h>
#include <math.h>

constexpr uint32_t MAX_STAGE_COUNT = 8;
constexpr uint32_t REST_OF_LINE = UINT32_MAX;
constexpr uint32_t WAVEFORM_ARGUMENTS = 5; // function, base, amplitude, phase, frequency
constexpr uint32_t VECTOR_ARGUMENTS = 5;   // ( x y z )

typedef struct shader_stage {
    script_token image;
    vc_blend blend;
    bool has_texture, has_alpha_test, is_lit, is_animated, is_reflection;
    bool may_be_skipped; // By a setting, or where nothing was drawn before it.
    float scroll[2];
} shader_stage;

typedef struct parser_state {
    script_lexer *lexer;
    shader_definition result;
    uint32_t stage_count;
    shader_stage main_stage; // The stage that represents the shader in vc_material.
    bool deforms_normals;
    bool starts_with_lightmap; // Or with another built-in image.
} parser_state;

static void skip_arguments(script_lexer *lexer, uint32_t max_count) {
    while (max_count-- && vci_lexer_read_argument(lexer).length) continue;
}

static bool is_one_of(script_token token, const char *const *words) {
    while (*words && !vci_token_equals(token, *words)) words++;
    return *words;
}

#define IS_ONE_OF(token, ...) is_one_of(token, (const char *const[]){__VA_ARGS__, nullptr})

static vc_blend parse_blend(script_lexer *lexer) {
    const script_token source = vci_lexer_read_argument(lexer);
    if (vci_token_equals(source, "add")) return VC_BLEND_ADD;
    if (vci_token_equals(source, "filter")) return VC_BLEND_MULTIPLY;
    if (vci_token_equals(source, "blend")) return VC_BLEND_ALPHA;
    const script_token target = vci_lexer_read_argument(lexer);
    if (vci_token_equals(source, "gl_one") && vci_token_equals(target, "gl_zero"))
        return VC_BLEND_OPAQUE;
    if (vci_token_equals(source, "gl_zero") && vci_token_equals(target, "gl_one"))
        return VC_BLEND_INVISIBLE;
    if (IS_ONE_OF(source, "gl_dst_color", "gl_zero")) return VC_BLEND_MULTIPLY;
    return IS_ONE_OF(target, "gl_one", "gl_one_minus_src_color") ? VC_BLEND_ADD : VC_BLEND_ALPHA;
}

// Returns false for an unknown keyword.
static bool parse_stage_keyword(script_lexer *lexer, script_token keyword, shader_stage *stage) {
    if (IS_ONE_OF(keyword, "map", "clampmap", "animmap")) {
        const bool is_sequence = vci_token_equals(keyword, "animmap");
        skip_arguments(lexer, is_sequence); // the frequency
        const script_token image = vci_lexer_read_argument(lexer);
        stage->has_texture = image.length > 0;
        stage->is_lit |= vci_token_equals(image, "$lightmap");
        if (!vci_token_has_prefix(image, "$")) stage->image = image;
        skip_arguments(lexer, is_sequence ? REST_OF_LINE : 0);
    } else if (vci_token_equals(keyword, "videomap")) {
        skip_arguments(lexer, 1); // if the video cannot be played, the stage has no texture
    } else if (vci_token_equals(keyword, "blendfunc")) {
        stage->blend = parse_blend(lexer);
    } else if (vci_token_equals(keyword, "alphafunc")) {
        stage->has_alpha_test = true;
        skip_arguments(lexer, 1);
    } else if (vci_token_equals(keyword, "detail")) {
        stage->may_be_skipped = true;
    } else if (vci_token_equals(keyword, "depthfunc")) {
        stage->may_be_skipped |= vci_token_equals(vci_lexer_read_argument(lexer), "equal");
    } else if (vci_token_equals(keyword, "rgbgen")) {
        const script_token source = vci_lexer_read_argument(lexer);
        stage->is_lit |= IS_ONE_OF(source, "vertex", "exactvertex");
        if (vci_token_equals(source, "wave")) skip_arguments(lexer, WAVEFORM_ARGUMENTS);
        if (vci_token_equals(source, "const")) skip_arguments(lexer, VECTOR_ARGUMENTS);
    } else if (vci_token_equals(keyword, "alphagen")) {
        const script_token source = vci_lexer_read_argument(lexer);
        if (vci_token_equals(source, "wave")) skip_arguments(lexer, WAVEFORM_ARGUMENTS);
        if (IS_ONE_OF(source, "const", "portal")) skip_arguments(lexer, 1);
    } else if (IS_ONE_OF(keyword, "tcgen", "texgen")) {
        const script_token source = vci_lexer_read_argument(lexer);
        stage->is_reflection = vci_token_equals(source, "environment");
        if (vci_token_equals(source, "vector")) skip_arguments(lexer, 2 * VECTOR_ARGUMENTS);
    } else if (vci_token_equals(keyword, "tcmod")) {
        stage->is_animated = true;
        const bool is_scroll = vci_token_equals(vci_lexer_read_argument(lexer), "scroll");
        for (int k = 0; is_scroll && k < 2; k++)
            stage->scroll[k] = vci_token_to_float(vci_lexer_read_argument(lexer));
        skip_arguments(lexer, REST_OF_LINE);
    } else {
        return vci_token_equals(keyword, "depthwrite");
    }
    return true;
}

// How well the stage alone represents its shader. Glows, reflections and animations rank lower.
static int rank_stage(const shader_stage *stage) {
    if (!stage->image.length) return 0;
    return 1 + 4 * !stage->is_reflection + 2 * (stage->blend != VC_BLEND_ADD) + !stage->is_animated;
}

static void add_stage(parser_state *parser, const shader_stage *stage) {
    shader_properties *shader = &parser->result.shader;
    vc_material *material = &shader->material;
    if (parser->stage_count++ == 0) {
        material->blend = stage->blend;
        material->alpha_test = stage->has_alpha_test;
        // The game stops drawing at the first stage that has no texture.
        shader->is_transparent |=
            stage->may_be_skipped || !stage->has_texture || stage->has_alpha_test;
        parser->starts_with_lightmap = !stage->image.length;
    }
    if (stage->is_lit) material->unlit = false;
    // With r_vertexLight, a later stage and its alpha test may replace a first one that is a
    // lightmap.
    shader->is_transparent |= stage->has_alpha_test && parser->starts_with_lightmap;
    const bool has_cutout = material->alpha_test && parser->main_stage.image.length;
    if (!has_cutout && rank_stage(stage) > rank_stage(&parser->main_stage))
        parser->main_stage = *stage;
}

static float parse_magnitude(script_lexer *lexer) {
    return fabsf(vci_token_to_float(vci_lexer_read_argument(lexer)));
}

// Every wave function stays within -1 and 1.
static float parse_waveform_peak(script_lexer *lexer) {
    skip_arguments(lexer, 1);
    const float base = parse_magnitude(lexer);
    const float amplitude = parse_magnitude(lexer);
    skip_arguments(lexer, 2);
    return fminf(base + amplitude, FLT_MAX);
}

static void parse_deform(parser_state *parser) {
    script_lexer *lexer = parser->lexer;
    shader_properties *shader = &parser->result.shader;
    const script_token type = vci_lexer_read_argument(lexer);
    shader->is_transparent = true;
    shader->is_billboard |= vci_token_has_prefix(type, "autosprite");
    float direction[3] = {1, 1, 1}, distance = 0;
    if (IS_ONE_OF(type, "wave", "bulge")) {
        const bool is_wave = vci_token_equals(type, "wave");
        skip_arguments(lexer, 1); // the wavelength
        const float height = is_wave ? parse_waveform_peak(lexer) : parse_magnitude(lexer);
        skip_arguments(lexer, !is_wave); // a bulge's speed
        if (parser->deforms_normals) distance = height;
        else shader->max_normal_offset = fminf(shader->max_normal_offset + height, FLT_MAX);
    } else if (vci_token_equals(type, "move")) {
        for (int k = 0; k < 3; k++) direction[k] = parse_magnitude(lexer);
        distance = parse_waveform_peak(lexer);
    } else if (vci_token_equals(type, "normal")) {
        parser->deforms_normals = true;
        skip_arguments(lexer, 2);
    }
    for (int k = 0; k < 3; k++) shader->max_axis_offset[k] += direction[k] * distance;
}

// Returns false for an unknown keyword.
static bool parse_keyword(parser_state *parser, script_token keyword) {
    script_lexer *lexer = parser->lexer;
    shader_properties *shader = &parser->result.shader;
    if (vci_token_has_prefix(keyword, "qer") || vci_token_has_prefix(keyword, "q3map") ||
        vci_token_equals(keyword, "tesssize")) {
        skip_arguments(lexer, REST_OF_LINE);
    } else if (vci_token_equals(keyword, "surfaceparm")) {
        shader->is_transparent |=
            IS_ONE_OF(vci_lexer_read_argument(lexer), "trans", "nodraw", "sky", "fog", "water",
                      "slime", "lava", "skip", "alphashadow");
    } else if (vci_token_equals(keyword, "cull")) {
        // An unknown side changes nothing.
        const script_token side = vci_lexer_read_argument(lexer);
        const bool shows_both = IS_ONE_OF(side, "none", "twosided", "disable");
        const bool shows_back_only = IS_ONE_OF(side, "back", "backside", "backsided");
        if (shows_both || shows_back_only) shader->has_one_sided_definition = shows_back_only;
        shader->is_transparent |= shows_back_only;
        shader->material.two_sided |= shows_both || shows_back_only;
    } else if (vci_token_equals(keyword, "deformvertexes")) {
        parse_deform(parser);
    } else if (vci_token_equals(keyword, "sort")) {
        shader->is_transparent |= !IS_ONE_OF(vci_lexer_read_argument(lexer), "opaque", "3");
    } else if (vci_token_equals(keyword, "skyparms")) { // drawn at the far plane
        shader->is_transparent = shader->material.sky = true;
        parser->result.sky_box = vci_lexer_read_argument(lexer);
        skip_arguments(lexer, 2);
    } else if (vci_token_equals(keyword, "polygonoffset")) {
        shader->is_decal = shader->material.decal = true;
    } else if (IS_ONE_OF(keyword, "portal", "fogparms")) {
        shader->is_transparent = true;
        skip_arguments(lexer, vci_token_equals(keyword, "fogparms") ? REST_OF_LINE : 0);
    } else if (IS_ONE_OF(keyword, "light", "clamptime")) {
        skip_arguments(lexer, 1);
    } else {
        return IS_ONE_OF(keyword, "nomipmaps", "nopicmip", "entitymergable");
    }
    return true;
}

// Inside a definition, the game checks only a token's first character for a brace.
static bool parse_stage(parser_state *parser) {
    shader_stage stage = {};
    for (;;) {
        const script_token token = vci_lexer_read_token(parser->lexer);
        if (vci_token_has_prefix(token, "}")) break;
        if (!parse_stage_keyword(parser->lexer, token, &stage)) return false;
    }
    add_stage(parser, &stage);
    return parser->stage_count <= MAX_STAGE_COUNT;
}

static bool parse_body(parser_state *parser) {
    vci_lexer_read_token(parser->lexer);
    for (;;) {
        const script_token token = vci_lexer_read_token(parser->lexer);
        if (vci_token_has_prefix(token, "}")) return true;
        if (!(vci_token_has_prefix(token, "{") ? parse_stage(parser)
                                               : parse_keyword(parser, token)))
            return false;
    }
}

shader_definition vci_parse_shader_definition(script_lexer *lexer) {
    parser_state parser = {
        lexer, .result.shader = {.has_one_sided_definition = true, .material.unlit = true}};
    shader_definition *result = &parser.result;
    result->is_rejected = !parse_body(&parser);
    vc_material *material = &result->shader.material;
    if (!parser.stage_count && !material->sky) material->blend = VC_BLEND_INVISIBLE;
    // With r_vertexLight, a decal loses a first stage that is a lightmap.
    result->shader.is_transparent |= material->decal && parser.starts_with_lightmap;
    // Another engine may know the keyword, and what follows it was not parsed.
    result->shader.is_transparent |= result->is_rejected || material->blend != VC_BLEND_OPAQUE;
    result->image = parser.main_stage.image;
    memcpy(material->scroll, parser.main_stage.scroll, sizeof material->scroll);
    return *result;
}
