// The logo that spins in the panel: a trefoil knot on its own Stage, with its own light and camera.
#ifndef DEMO_APP_LOGO_H
#define DEMO_APP_LOGO_H

#include "demo/app/scene.h"

typedef struct demo_logo {
    vc_level level;
    vc_level_entity knot;
    float *triangles;
    demo_scene scene;
    vc_entity knot_entity, camera;
} demo_logo;

void init_logo(demo_logo *logo);
void release_logo(demo_logo *logo);

mat4s get_logo_rotation(double seconds);

#endif
