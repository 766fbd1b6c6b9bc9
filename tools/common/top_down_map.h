// A top-down view of a level, cut at a given height like a floor plan. It stores the entity id at
// each pixel, so it is rasterized once and can then be colored for any number of query results.
#ifndef TOOLS_COMMON_TOP_DOWN_MAP_H
#define TOOLS_COMMON_TOP_DOWN_MAP_H

#include "tools/common/poses.h"
#include "tools/common/rgb_image.h"

typedef struct top_down_map {
    int width, height;             // the top row is first
    dvec3 origin, right, down, up; // in world space: the top left corner, and unit axes
    double pixels_per_unit, cut_height;
    uint32_t *ids;    // VC_NONE where there is nothing
    float *depths;    // the smallest depth is visible
    uint8_t *is_wall; // for each pixel
} top_down_map;

// What a chain did with an entity, which selects its color.
typedef enum cull_outcome {
    OUTCOME_CULLED,
    OUTCOME_KEPT,   // kept, but hit by no reference ray
    OUTCOME_SEEN,   // kept and visible
    OUTCOME_MISSED, // culled although it is visible
    OUTCOME_COUNT
} cull_outcome;

extern const rgb_color OUTCOME_COLORS[OUTCOME_COUNT], MAP_BACKGROUND_COLOR;

// Rasterizes `bounds`, with its longer side horizontal and `size` pixels long.
top_down_map rasterize_top_down_map(const scene_stats *stats, const vc_box *bounds,
                                    double cut_height, int size);
void release_top_down_map(top_down_map *map);

// Colors each pixel by `outcomes`, a cull_outcome for each entity id, and draws the observer.
// `image` must have the size of the map.
void draw_top_down_map(const top_down_map *map, const uint8_t *outcomes,
                       const vc_observer *observer, rgb_image image);

// Returns the bounds of the level without its few outlying or huge entities.
vc_box get_top_down_bounds(const scene_stats *stats);

#endif
