// Draws the images that are shown over the scene: the panel of statistics and keys, the map, and
// lines of text. They are drawn on the CPU, at the size that they have in a window 1,080 pixels
// high.
#ifndef DEMO_APP_PANEL_H
#define DEMO_APP_PANEL_H

#include "demo/app/controls.h"
#include "demo/app/views.h"
#include "tools/common/top_down_map.h"

constexpr int PANEL_WIDTH = 470;
constexpr int PANEL_MARGIN = 14;
constexpr int LOGO_SIZE = 104;
constexpr int MAP_SIZE = 460;

// The statistics of one frame of the player's View.
typedef struct frame_stats {
    vc_counters schemes[VC_MAX_SCHEMES];
    uint32_t scheme_count, entity_count, light_count;
    uint64_t triangle_count;
    char view_names[64];
    double frames_per_second;
} frame_stats;

// Runs `query` again for the player's View, to time each scheme of the chain.
vc_status measure_frame(const view_set *views, vc_query *query, frame_stats *stats,
                        vc_error *error);

rgb_image draw_panel(const demo_scene *scene, const control_state *controls,
                     const frame_stats *stats);
// Draws `count` strings, wrapped to `width` pixels. If all are empty, the image's height is 0.
rgb_image draw_text_lines(const char *const *texts, int count, int width);

// Colors `map` for `frame`. It rasterizes `map` again, which is slow, only once the culling camera
// has stopped on another floor. The caller keeps `last_eye_height` between calls.
rgb_image draw_map(top_down_map *map, double *last_eye_height, const demo_scene *scene,
                   const vc_frame *frame);

#endif
