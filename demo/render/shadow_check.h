// The shadow check of --verify: each pixel that a shadow map of all models shadows must also be
// shadowed by a map of only the frame's casters.
#ifndef DEMO_RENDER_SHADOW_CHECK_H
#define DEMO_RENDER_SHADOW_CHECK_H

#include "demo/render/id_buffer.h"

// Adds the directional light whose shadows are checked to the Stage of `scene`.
vc_entity add_shadow_check_light(const demo_scene *scene);

// Draws a shadow map of all the level's entities, and fills in `images->caster_ids` from it.
// `images` was drawn from `eye`, with depths.
void find_pixel_casters(id_renderer *renderer, vc_entity light, const vc_eye *eye,
                        id_images *images);

// Returns the number of pixels of `expected` whose surface is in `frame`, but whose caster is not
// among the frame's casters. If there is one, writes its caster's id to `lost_id`.
uint64_t count_lost_shadow_pixels(const id_renderer *renderer, vc_entity light,
                                  const vc_frame *frame, const id_images *expected,
                                  uint32_t *lost_id);

#endif
