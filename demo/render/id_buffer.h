// Draws images of entity ids for --verify. They are clipped as a renderer clips, and use linear
// depth so that they can be compared exactly.
#ifndef DEMO_RENDER_ID_BUFFER_H
#define DEMO_RENDER_ID_BUFFER_H

#include "demo/render/meshes.h"
#include "demo/render/shaders.h"
#include "tools/common/ray_geometry.h"

#include <viscell/render.h>

typedef struct id_renderer {
    const demo_scene *scene;
    mesh_set *meshes;
    shader_cache shaders;
    render_target target;
    ray_geometry declared; // its blockers are drawn as no entity
} id_renderer;

// The Stage's door panels must be in their closed positions.
id_renderer create_id_renderer(const demo_scene *scene, int width, int height);
void release_id_renderer(id_renderer *renderer);

// Two images in each array, one after the other and each with its bottom row first: the opaque
// surfaces, and then the same with the transparent surfaces over them.
typedef struct id_images {
    size_t pixel_count; // of one image
    uint32_t *ids;      // each id plus one
    float *depths;      // along the view direction; NULL unless they were requested
    // For each opaque pixel: the id plus one of the model that shadows it, or 0. See
    // shadow_check.h.
    uint32_t *caster_ids;
} id_images;

id_images draw_id_images(id_renderer *renderer, const vc_eye *eye, vc_ids entities,
                         bool reads_depths);
void release_id_images(id_images *images);

bool shows_opaque_entity(const id_images *images, uint32_t id);

#endif
