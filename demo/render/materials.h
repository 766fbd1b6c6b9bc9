// A level's textures: a Quake 3 map's, with its lightmaps, or a glTF's base colors.
#ifndef DEMO_RENDER_MATERIALS_H
#define DEMO_RENDER_MATERIALS_H

#include "demo/render/gl.h"

typedef struct material_set {
    const vc_art *art;
    GLuint *textures; // by material; 0 until it is first drawn. Materials may share one.
    GLuint lightmaps;
} material_set;

material_set create_materials(const vc_art *art);
void release_materials(material_set *materials);

// Sets the program's uniforms, and the blending and depth state, for a map's material.
void use_map_material(material_set *materials, GLuint program, uint32_t index);
// Sets the material uniforms of shaders/entity.glsl for a glTF's material. With an `index` of
// VC_NONE the vertex colors count alone, and `materials` may be NULL.
void use_base_color_material(material_set *materials, GLuint program, uint32_t index);

#endif
