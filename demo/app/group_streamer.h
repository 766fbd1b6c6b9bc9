// Decides which groups' meshes to keep loaded. It streams a separate Stage that has the level's
// groups and no entities, so it works with whatever chain the user selects.
#ifndef DEMO_APP_GROUP_STREAMER_H
#define DEMO_APP_GROUP_STREAMER_H

#include "common/base/name_table.h"
#include "demo/app/game.h"

constexpr int VIEWPOINT_COUNT = 2; // the player and the monitor's camera

typedef struct group_streamer {
    vc_stage *stage; // NULL if the level has no groups
    vc_stream *streams[VIEWPOINT_COUNT];
    const vc_groups *groups;
    name_table names; // indexed like the groups
    bool *is_loaded;
    uint32_t loaded_count;
} group_streamer;

group_streamer group_streamer_create(const demo_scene *scene);
void group_streamer_release(group_streamer *streamer);

// group_streamer_update calls `on_change` for at most `budget` groups to load, nearest first, and
// for every group to unload.
typedef void group_change_callback(void *user, uint32_t group, bool loaded);
void group_streamer_update(group_streamer *streamer, const game_state *game, dvec3 player_position,
                           uint32_t budget, group_change_callback *on_change, void *user);

#endif
