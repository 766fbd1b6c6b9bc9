// Interleaves the scene types and scripts that suit a plugin into one repeating cycle.
#include "conform/schedule.h"

#include <stdcountof.h>

static bool has_updatable_data(const plugin_profile *profile, scene_type type,
                               const vc_stage *level) {
    if (!profile->supports_data_updates) return false;
    if (type == SCENE_LEVEL)
        return profile->data_type_count && vci_profile_suits_scene(profile, type, level);
    return type == SCENE_ROOMS || type == SCENE_GROUPS || type == SCENE_REGIONS;
}

scene_schedule vci_make_scene_schedule(const plugin_profile *profile, const vc_stage *level) {
    // Each generated scene has new geometry for the full checks. A level's geometry stays the same,
    // so its scenes go mostly to more observers.
    static const script_type generated_scripts[] = {
        SCRIPT_EDITS, SCRIPT_SIGHT_LINES, SCRIPT_EDITS, SCRIPT_DATA_UPDATES,
        SCRIPT_EDITS, SCRIPT_SIGHT_LINES, SCRIPT_EDITS};
    static const script_type level_scripts[] = {
        SCRIPT_EDITS,       SCRIPT_SIGHT_LINES,  SCRIPT_DATA_UPDATES, SCRIPT_SIGHT_LINES,
        SCRIPT_SIGHT_LINES, SCRIPT_DATA_UPDATES, SCRIPT_SIGHT_LINES};
    static_assert(countof(level_scripts) == countof(generated_scripts));
    static_assert(countof(level_scripts) * SCENE_LEVEL < MAX_SCHEDULE_LENGTH);

    scene_schedule schedule = {};
    for (size_t i = 0; i < countof(level_scripts); i++)
        for (scene_type type = SCENE_ROOMS; type <= SCENE_LEVEL; type++) {
            if (level ? type != SCENE_LEVEL : !vci_profile_suits_scene(profile, type, nullptr))
                continue;
            script_type script = level ? level_scripts[i] : generated_scripts[i];
            if (script != SCRIPT_DATA_UPDATES || has_updatable_data(profile, type, level))
                schedule.cycle[schedule.length++] = (scene_desc){type, script};
        }
    schedule.cycle[schedule.length++] = (scene_desc){SCENE_OPEN, SCRIPT_EDITS};
    return schedule;
}

scene_desc vci_get_scheduled_scene(const scene_schedule *schedule, uint32_t index) {
    scene_desc desc = schedule->cycle[index % schedule->length];
    for (uint32_t i = 0; i < schedule->length; i++)
        if (schedule->cycle[i].type == desc.type && schedule->cycle[i].script == desc.script)
            desc.number += index / schedule->length + (i < index % schedule->length);
    return desc;
}
