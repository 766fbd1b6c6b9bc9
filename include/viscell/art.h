// Render data: the materials, texture coordinates and lightmaps of a Quake 3 map or a glTF scene.
// Culling needs none of it. The level owns it all.
#ifndef VISCELL_ART_H
#define VISCELL_ART_H

#include "base.h"

// The width and height of a lightmap, in texels.
#define VC_LIGHTMAP_SIZE 128

// How a material combines with the render target.
typedef enum vc_blend {
    VC_BLEND_OPAQUE,
    VC_BLEND_ALPHA,
    VC_BLEND_ADD,
    VC_BLEND_MULTIPLY,
    VC_BLEND_INVISIBLE, // Nothing is drawn.
} vc_blend;

// A Quake 3 shader or a glTF material, reduced to one image.
typedef struct vc_material {
    const char *name; // As in the file.
    // The image's name in the data directory or the glTF; NULL if there is none.
    const char *image;
    const void *image_bytes; // That file's `image_size` bytes: TGA, JPEG or PNG.
    size_t image_size;
    float scroll[2];     // Added to the UVs each second.
    vc_blend blend;      // Its blend mode.
    bool alpha_test;     // Discards texels whose alpha is below 0.5.
    bool two_sided, sky; // Whether back faces are drawn, and whether it shows the sky.
    bool unlit;          // It uses neither a lightmap nor vertex lighting.
    bool decal;          // It lies on another surface, and needs a depth offset.
} vc_material;

// How texture coordinates outside 0 to 1 are sampled.
typedef enum vc_wrap_mode {
    VC_WRAP_REPEAT,
    VC_WRAP_CLAMP_TO_EDGE,
    VC_WRAP_MIRRORED_REPEAT,
} vc_wrap_mode;

// The properties of a glTF material that vc_material has no field for.
typedef struct vc_material_sampling {
    vc_wrap_mode wrap[2]; // Along u and v.
    float alpha_cutoff;   // With alpha_test, the threshold that replaces 0.5.
} vc_material_sampling;

// The attributes of one triangle corner.
typedef struct vc_art_vertex {
    float uv[2], lightmap_uv[2]; // From the image's top left corner.
    uint8_t color[4];            // RGBA.
} vc_art_vertex;

// The render data of one entity.
typedef struct vc_art_surface {
    uint32_t material;             // An index in vc_art.materials.
    uint32_t lightmap;             // A lightmap index, or VC_NONE for vertex lighting.
    const vc_art_vertex *vertices; // Three for each of the entity's triangles.
} vc_art_surface;

// The render data of a level. Only the library allocates it, so it may grow at the end.
typedef struct vc_art {
    // `surface_count` surfaces, by entity id. Entities that a level file adds have none.
    const vc_art_surface *surfaces;
    uint32_t surface_count;
    const vc_material *materials; // An array of `material_count` materials.
    uint32_t material_count;
    // `lightmap_count` RGB squares of VC_LIGHTMAP_SIZE, as stored. Quake 3 draws them, and the
    // vertex colors, four times as bright.
    const uint8_t *lightmaps;
    uint32_t lightmap_count;

    // True for a glTF, which has no baked lighting: the renderer lights each material that is not
    // `unlit`. The base color is the vertex color times the texel (white without an image), also
    // for an `unlit` material. Both have sRGB-encoded RGB and linear alpha, and VC_BLEND_OPAQUE
    // without alpha_test ignores that alpha. Instances of a mesh share their `vertices`, and
    // materials that have the same image share their `image_bytes`.
    bool has_base_colors;
    // NULL for a Quake 3 map. Otherwise, by entity id, an array with the material index of each
    // triangle, which overrides vc_art_surface.material. Equal indices come in runs.
    const uint32_t *const *triangle_materials;
    // By material index; NULL for a Quake 3 map.
    const vc_material_sampling *material_sampling;
} vc_art;

#endif
