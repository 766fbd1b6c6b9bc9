// Runs a vc_stream for each viewpoint, and reports the groups that enter or leave their union.
#include "demo/app/group_streamer.h"

#include "common/base/invariant.h"

group_streamer group_streamer_create(const demo_scene *scene) {
    group_streamer streamer = {.groups = vc_level_find(scene->level, VC_DATA_GROUPS)};
    if (!streamer.groups) return streamer;
    streamer.is_loaded = allocate_zeroed(streamer.groups->group_count, sizeof *streamer.is_loaded);
    for (uint32_t i = 0; i < streamer.groups->group_count; i++)
        if (vci_name_table_insert(&streamer.names, &default_allocator,
                                  streamer.groups->groups[i].name) == VC_NONE)
            exit_with_error("out of memory");
    CHECK_OR_EXIT(
        vc_stage_create(&(vc_stage_desc){.up = scene->level->up}, &streamer.stage, &error));
    CHECK_OR_EXIT(vc_stage_set_data(streamer.stage, VC_DATA_GROUPS, streamer.groups, &error));
    CHECK_OR_EXIT(vc_stage_set_chain(streamer.stage, "visgroup", &error));
    for (int i = 0; i < VIEWPOINT_COUNT; i++)
        CHECK_OR_EXIT(vc_stream_create(streamer.stage, nullptr, &streamer.streams[i], &error));
    return streamer;
}

void group_streamer_release(group_streamer *streamer) {
    if (!streamer->stage) return;
    for (int i = 0; i < VIEWPOINT_COUNT; i++) vc_stream_destroy(streamer->streams[i]);
    vc_stage_destroy(streamer->stage);
    vci_name_table_free(&streamer->names, &default_allocator);
    free(streamer->is_loaded);
}

void group_streamer_update(group_streamer *streamer, const game_state *game, dvec3 player_position,
                           uint32_t budget, group_change_callback *on_change, void *user) {
    if (!streamer->stage) return;
    for (uint32_t i = 0; i < game->doors.count; i++) {
        const door_state *door = &game->doors.items[i];
        // This fails only for a door that no group uses, which this Stage does not have.
        (void)vc_door_set_named(streamer->stage, door->name, is_door_open(door), nullptr);
    }
    bool *is_required = allocate_zeroed(streamer->groups->group_count, sizeof *is_required);
    for (int i = 0; i < (game->scene->ids_by_role[ROLE_MONITOR].count ? VIEWPOINT_COUNT : 1); i++) {
        vc_streaming streaming;
        vec3s position = to_vec3s(i ? game->scene->start_pose.eye : player_position);
        CHECK_OR_EXIT(vc_stream_update(streamer->streams[i], position.raw, &streaming, &error));
        for (const vc_place *cell = streaming.loaded.places;
             cell < streaming.loaded.places + streaming.loaded.count; cell++) {
            uint32_t group = vci_name_table_find(&streamer->names, cell->name);
            is_required[group] = true;
            if (streamer->is_loaded[group] || !budget) continue;
            budget--;
            streamer->loaded_count++;
            on_change(user, group, streamer->is_loaded[group] = true);
        }
    }
    for (uint32_t group = 0; group < streamer->groups->group_count; group++) {
        if (is_required[group] || !streamer->is_loaded[group]) continue;
        streamer->loaded_count--;
        on_change(user, group, streamer->is_loaded[group] = false);
    }
    ASSERT_INVARIANT(streamer->loaded_count <= streamer->groups->group_count);
    free(is_required);
}
