// A plugin's profile: the level data that it reads, and therefore the scene types that exercise it.
#include "conform/checks/test_run.h"

#include <string.h>

static vc_status fill_profile(const vc_plugin *plugin, test_result *result) {
    plugin_profile *profile = &result->profile;
    snprintf(profile->name, sizeof profile->name, "%s", plugin->name);
    profile->flags = plugin->flags;
    profile->supports_data_updates = plugin->retake != nullptr;
    for (const char *const *data_type = plugin->reads; data_type && *data_type; data_type++) {
        if (profile->data_type_count == MAX_DATA_TYPE_COUNT)
            return vci_set_error(&result->error, VC_ERROR_LIMIT,
                                 "%s: reads has more than %d data types, the test's maximum",
                                 plugin->name, MAX_DATA_TYPE_COUNT);
        if (strlen(*data_type) >= DATA_TYPE_NAME_SIZE)
            return vci_set_error(&result->error, VC_ERROR_LIMIT,
                                 "%s: reads[%u] has %zu bytes, maximum %d", plugin->name,
                                 profile->data_type_count, strlen(*data_type),
                                 DATA_TYPE_NAME_SIZE - 1);
        snprintf(profile->data_types[profile->data_type_count++], DATA_TYPE_NAME_SIZE, "%s",
                 *data_type);
    }
    return VC_OK;
}

void vci_load_plugin_profile(const test_job *job, test_result *result) {
    vc_stage *stage = nullptr;
    vc_stage_desc desc = {job->desc->plugin, job->desc->plugin_path, .plugins = job->desc->plugins};
    vci_set_child_activity(job, result, "while it was loaded and started on an empty Stage", "");
    if (vc_stage_create(&desc, &stage, &result->error) != VC_OK) return;
    // The status is returned in `result->error`.
    if (vc_scheme_count(stage) == 1) (void)fill_profile(vc_scheme_plugin(stage, 0), result);
    else
        (void)vci_set_error(&result->error, VC_ERROR_ARGUMENT,
                            "\"%s\" is a chain of %u schemes; expected one plugin",
                            job->desc->plugin, vc_scheme_count(stage));
    vc_stage_destroy(stage);
}

bool vci_profile_reads_data(const plugin_profile *profile) {
    return profile->data_type_count || profile->flags & VC_PLUGIN_READS_SHAPES;
}

bool vci_profile_reads_data_type(const plugin_profile *profile, const char *data_type) {
    for (uint32_t i = 0; i < profile->data_type_count; i++)
        if (!strcmp(profile->data_types[i], data_type)) return true;
    return false;
}

static bool level_has_read_data(const plugin_profile *profile, const vc_stage *level) {
    for (uint32_t i = 0; i < profile->data_type_count; i++)
        if (vc_stage_data(level, profile->data_types[i])) return true;
    if (!(profile->flags & VC_PLUGIN_READS_SHAPES)) return false;
    for (uint32_t id = 0; id < vc_stage_id_limit(level); id++) {
        vc_entity_info info;
        if (vc_entity_describe(level, vc_stage_entity(level, id), &info, nullptr) == VC_OK &&
            info.model && info.flags & VC_ENTITY_OCCLUDER)
            return true;
    }
    return false;
}

bool vci_profile_suits_scene(const plugin_profile *profile, scene_type type,
                             const vc_stage *level) {
    switch (type) {
    case SCENE_ROOMS: return vci_profile_reads_data_type(profile, VC_DATA_ROOMS);
    case SCENE_GROUPS: return vci_profile_reads_data_type(profile, VC_DATA_GROUPS);
    case SCENE_REGIONS: return vci_profile_reads_data_type(profile, VC_DATA_REGIONS);
    case SCENE_BSP: return vci_profile_reads_data_type(profile, VC_DATA_BSP);
    case SCENE_OCCLUDERS:
        return vci_profile_reads_data_type(profile, VC_DATA_OCCLUDERS) ||
               profile->flags & VC_PLUGIN_READS_SHAPES;
    case SCENE_LEVEL: return level && level_has_read_data(profile, level);
    default: return false;
    }
}
