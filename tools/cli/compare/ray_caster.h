// The entities that a renderer draws for a camera, found by casting rays with no help from any
// scheme. tools/common/ray_geometry.h says what blocks a ray.
#ifndef TOOLS_CLI_COMPARE_RAY_CASTER_H
#define TOOLS_CLI_COMPARE_RAY_CASTER_H

#include "tools/common/declared_walls.h"

#include <viscell/replay.h>

constexpr int RAY_COLUMN_COUNT = 256;
constexpr int RAY_ROW_COUNT = 144;

typedef struct ray_caster ray_caster;

// `stage` is built from `level`, and `moving_ids` is the set of the ids that will ever move. All
// three must outlive the ray caster.
ray_caster *create_ray_caster(const vc_level *level, const vc_stage *stage,
                              const uint64_t *moving_ids);
void destroy_ray_caster(ray_caster *caster);

// Call it after any entity of `moving_ids` has moved.
void update_moving_geometry(ray_caster *caster);

// Returns the visible ids in ascending order. The line's doors and moves must have been applied to
// the Stage. `walls` may be NULL; otherwise its declared surfaces block rays too.
uint32_array find_visible_entities(ray_caster *caster, const vc_camera_line *line,
                                   const clipped_walls *walls);

// Adds to the set `doors` each door that blocks rays or has a panel. The others are only names.
void add_blocking_doors(const ray_caster *caster, uint64_t *doors);

#endif
