// Decodes textures on first use, and sets the OpenGL state of each material.
#include "demo/render/materials.h"

#include <stb_image.h>

constexpr int LIGHTMAP_TEXTURE_UNIT = 3;
constexpr int BASE_COLOR_TEXTURE_UNIT = 5;

material_set create_materials(const vc_art *art) {
    material_set materials = {art, allocate_zeroed(art->material_count, sizeof *materials.textures),
                              create_texture(GL_TEXTURE_2D_ARRAY, GL_LINEAR)};
    glTexImage3D(GL_TEXTURE_2D_ARRAY, 0, GL_RGB8, VC_LIGHTMAP_SIZE, VC_LIGHTMAP_SIZE,
                 (GLsizei)art->lightmap_count, 0, GL_RGB, GL_UNSIGNED_BYTE, art->lightmaps);
    return materials;
}

void release_materials(material_set *materials) {
    glDeleteTextures((GLsizei)materials->art->material_count, materials->textures);
    glDeleteTextures(1, &materials->lightmaps);
    free(materials->textures);
}

// Returns the color to use for a missing image. It keeps the material's transparency.
static const uint8_t *get_fallback_texel(const vc_material *material) {
    static const uint8_t sky[] = {110, 150, 205, 255}, wall[] = {150, 146, 138, 255},
                         glass[] = {190, 205, 215, 70}, glow[] = {25, 25, 25, 255},
                         white[] = {255, 255, 255, 255};
    if (material->sky) return sky;
    if (material->blend == VC_BLEND_ADD) return glow;
    if (material->blend == VC_BLEND_MULTIPLY) return white;
    return material->blend == VC_BLEND_ALPHA || material->alpha_test ? glass : wall;
}

static GLuint load_texture(const vc_material *material, const uint8_t fallback_texel[4]) {
    int width = 1, height = 1;
    uint8_t *pixels = nullptr;
    if (material->image_bytes) {
        pixels = stbi_load_from_memory(material->image_bytes, (int)material->image_size, &width,
                                       &height, nullptr, 4);
        if (!pixels) print_message("warning: %s: %s", material->image, stbi_failure_reason());
    }
    GLuint texture = create_texture(GL_TEXTURE_2D, GL_LINEAR);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, pixels ? width : 1, pixels ? height : 1, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, pixels ? pixels : fallback_texel);
    stbi_image_free(pixels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_REPEAT);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_REPEAT);
    return texture;
}

// Materials that have the same image share a texture.
static GLuint get_base_color_texture(material_set *materials, uint32_t index) {
    const vc_material *source_materials = materials->art->materials;
    for (uint32_t i = 0; !materials->textures[index] && i < materials->art->material_count; i++)
        if (source_materials[i].image_bytes == source_materials[index].image_bytes)
            materials->textures[index] = materials->textures[i];
    if (!materials->textures[index])
        materials->textures[index] =
            load_texture(&source_materials[index], (uint8_t[]){255, 255, 255, 255});
    return materials->textures[index];
}

void use_base_color_material(material_set *materials, GLuint program, uint32_t index) {
    static const GLint wrap_modes[] = {[VC_WRAP_REPEAT] = GL_REPEAT,
                                       [VC_WRAP_CLAMP_TO_EDGE] = GL_CLAMP_TO_EDGE,
                                       [VC_WRAP_MIRRORED_REPEAT] = GL_MIRRORED_REPEAT};
    const GLint location = glGetUniformLocation(program, "material");
    set_int_uniform(program, "base_texture", BASE_COLOR_TEXTURE_UNIT);
    if (index == VC_NONE) {
        glUniform4f(location, false, false, false, 0);
        return;
    }
    const vc_material *material = &materials->art->materials[index];
    const vc_material_sampling *sampling = &materials->art->material_sampling[index];
    glUniform4f(location, true, material->image_bytes != nullptr, material->unlit,
                material->alpha_test ? sampling->alpha_cutoff : 0);
    if (!material->image_bytes) return;
    glActiveTexture(GL_TEXTURE0 + BASE_COLOR_TEXTURE_UNIT);
    glBindTexture(GL_TEXTURE_2D, get_base_color_texture(materials, index));
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, wrap_modes[sampling->wrap[0]]);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, wrap_modes[sampling->wrap[1]]);
    glActiveTexture(GL_TEXTURE0);
}

void use_map_material(material_set *materials, GLuint program, uint32_t index) {
    const vc_material *material = &materials->art->materials[index];
    if (!materials->textures[index])
        materials->textures[index] = load_texture(material, get_fallback_texel(material));
    bind_texture_uniform(program, "image", 0, GL_TEXTURE_2D, materials->textures[index]);
    bind_texture_uniform(program, "lightmaps", LIGHTMAP_TEXTURE_UNIT, GL_TEXTURE_2D_ARRAY,
                         materials->lightmaps);
    set_int_uniform(program, "is_sky", material->sky);
    set_int_uniform(program, "is_unlit", material->unlit || material->sky);
    set_int_uniform(program, "is_alpha_tested", material->alpha_test);

    static const GLenum factors[][2] = {[VC_BLEND_OPAQUE] = {GL_ONE, GL_ZERO},
                                        [VC_BLEND_ALPHA] = {GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA},
                                        [VC_BLEND_ADD] = {GL_ONE, GL_ONE},
                                        [VC_BLEND_MULTIPLY] = {GL_DST_COLOR, GL_ZERO}};
    glBlendFunc(factors[material->blend][0], factors[material->blend][1]);
    glDepthMask(material->blend == VC_BLEND_OPAQUE);
    float offset = material->decal ? -2 : 0;
    glPolygonOffset(offset, offset + REDRAW_DEPTH_OFFSET);
}
