// A level's triangles in OpenGL buffers, and drawing any list of its entities in few calls.
//
// The triangles are in chunks that are loaded separately. Chunk 0 is always loaded, and chunk i + 1
// has the entities inside group i.
#ifndef DEMO_RENDER_MESHES_H
#define DEMO_RENDER_MESHES_H

#include "demo/app/scene.h"
#include "demo/render/gl.h"

typedef struct mesh_set mesh_set;

// The scene must outlive the result. Unless `load_all` is set, only chunk 0 is loaded.
mesh_set *create_meshes(const demo_scene *scene, bool load_all);
void destroy_meshes(mesh_set *meshes);
void set_group_loaded(mesh_set *meshes, uint32_t group, bool loaded);

// Which parts of a list's entities to draw, and how.
enum {
    DRAW_LIT = 1,         // opaque or alpha-masked, and lit by the demo's lights
    DRAW_LIGHTMAPPED = 2, // opaque, with a map's textures and lightmaps
    DRAW_GLASS = 4,
    DRAW_LIGHTMAPPED_TRANSPARENT = 8, // blended or alpha-tested
    DRAW_OPAQUE = DRAW_LIT | DRAW_LIGHTMAPPED,
    DRAW_TRANSPARENT = DRAW_GLASS | DRAW_LIGHTMAPPED_TRANSPARENT,

    DRAW_WITH_MAP_MATERIALS = 16, // with the texture and blending of each of a map's materials
    // One draw for each submesh. A driver's rounding of a triangle's depth may depend on what else
    // is in the draw.
    DRAW_UNMERGED = 32,
    // The program, the vertex array and face culling are as the last call left them.
    DRAW_KEEP_STATE = 64,
};

// Draws with the program that is in use, in an order that does not depend on the list's.
void draw_meshes(mesh_set *meshes, GLuint program, vc_ids list, int flags);

// Draws the DRAW_GLASS parts of the entities, the farthest entity from `eye` first.
void draw_glass_back_to_front(mesh_set *meshes, GLuint program, vc_ids list, dvec3 eye);

// Draws triangles, three floats for each corner, with the id of no entity.
void draw_triangles_without_entity(GLuint program, const float *corners, uint32_t corner_count);

#endif
