// The state that the user controls. The main thread writes it, and each frame is drawn from a copy.
#ifndef DEMO_APP_CONTROLS_H
#define DEMO_APP_CONTROLS_H

#include "demo/app/matrices.h"

enum { OVERLAY_PORTALS = 1, OVERLAY_CELLS = 2, OVERLAY_MODE_COUNT = 4 };

typedef struct control_state {
    viewer_pose player, culling_camera; // drawn from, and culled from; equal unless `is_frozen`
    bool is_frozen, pass_per_light, show_panel, show_map;
    int overlay;              // OVERLAY_ bits
    int width, height;        // of the window
    int pointer_x, pointer_y; // in pixels from the window's top left corner
    double seconds;           // since the window opened
    uint32_t loaded_group_count, group_count;
    char chain[96], message[400];
} control_state;

#endif
