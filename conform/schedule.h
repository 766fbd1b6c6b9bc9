// Which scenes a plugin is tested on, and in which order.
#ifndef CONFORM_SCHEDULE_H
#define CONFORM_SCHEDULE_H

#include "conform/scene.h"

// Enough for every script of every scene type; schedule.c asserts it.
constexpr int MAX_SCHEDULE_LENGTH = 64;

// One cycle of scenes, which repeats. Only each one's `type` and `script` are set.
typedef struct scene_schedule {
    scene_desc cycle[MAX_SCHEDULE_LENGTH];
    uint32_t length;
} scene_schedule;

// `level` is the Stage with the user's level, or nullptr.
scene_schedule vci_make_scene_schedule(const plugin_profile *profile, const vc_stage *level);
// Returns the `type`, `script` and `number` of the scene at `index`.
scene_desc vci_get_scheduled_scene(const scene_schedule *schedule, uint32_t index);

#endif
