// Chooses camera poses in a level for which the user has given no cameras.
#ifndef TOOLS_COMMON_POSES_H
#define TOOLS_COMMON_POSES_H

#include "tools/common/scene_stats.h"

#include <viscell/level.h>

typedef struct viewer_pose {
    dvec3 eye, forward;
} viewer_pose;

// Returns the level's spawn points for the first three indices, if it has them. Other indices give
// random poses, every fourth one in a doorway.
viewer_pose choose_pose(const scene_stats *stats, const vc_level *level, uint32_t pose_index,
                        uint64_t *rng_state);

// As choose_pose, but every sixth pose is against a wall or a closed door, so that the near plane
// clips it.
viewer_pose choose_check_pose(const scene_stats *stats, uint32_t pose_index, uint64_t *rng_state);
// Returns the pose's layer mask: 0, which means all layers, except that each odd index gets one
// random layer if the level uses several.
uint32_t choose_pose_layers(const scene_stats *stats, uint32_t pose_index, uint64_t *rng_state);

// Returns a pose that looks at `box` from a short distance, with no occluder between them if
// possible.
viewer_pose choose_pose_facing(const scene_stats *stats, const vc_box *box, uint64_t *rng_state);

// Decides whether one door is closed. Of each three poses, the first has no door closed, the second
// a random half of them, and the third all.
bool should_close_door(uint32_t pose_index, uint64_t *rng_state);

#endif
