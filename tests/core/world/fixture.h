// Test fixtures for core/world: small scenes, and a back end that records its draw calls as text.
#ifndef TESTS_CORE_WORLD_FIXTURE_H
#define TESTS_CORE_WORLD_FIXTURE_H

#include "tests/support/scene.h"

#include <math.h>
#include <stdio.h>
#include <viscell/world.h>

#define TRANSLATION(x, y, z) ((const float[16]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1})
// A translation and a 180 degree rotation about y, so that a camera looks along +z.
#define HALF_TURN(x, y, z) ((const float[16]){-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, x, y, z, 1})
#define UNIT_BOX ((vc_box){{-0.5F, -0.5F, -0.5F}, {0.5F, 0.5F, 0.5F}})

// A perspective lens with a 90 degree field of view on both axes, from depth 0.1 to 100.
extern const vc_lens square_lens;

vc_stage *create_stage(const char *chain);
// Adds `count` rooms "room-0", "room-1"... of 10 by 10 by 10, in a row along -z from the origin,
// and sets the chain to `portal`. "door-0" is a 2 by 2 opening between the first two, and so on.
void add_rooms(vc_stage *stage, uint32_t count);

vc_entity add_box(vc_stage *stage, const float transform[16]);
vc_entity add_camera(vc_stage *stage, const float transform[16]);
vc_entity add_light(vc_stage *stage, vc_light light, const float transform[16]);
vc_entity add_point_light(vc_stage *stage, float range, const float transform[16]);

// Writes a random rotation, with a translation of at most `size` on each axis.
void make_random_transform(uint64_t *seed, float size, float transform[16]);
vc_light make_random_light(uint64_t *seed, float size);

// Returns the ids in ascending order, as "1 2 5". The string stays valid for the next seven calls.
const char *format_ids(vc_ids list);
const char *format_entities(vc_entities list);

// Records each eye of each View as "name:eye{", then its batches as "(models|lights)" with "+"
// before the additive ones, then "}".
typedef struct draw_recorder {
    char text[4096];
} draw_recorder;

vc_renderer *create_recording_renderer(draw_recorder *recorder);
// Renders a frame, and returns the recorded text.
const char *record_frame(vc_renderer *renderer, draw_recorder *recorder);

vc_view *add_view(vc_renderer *renderer, vc_view_desc desc);

#endif
