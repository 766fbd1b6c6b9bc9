// Replays camera lines on a Stage. Each function exits with EXIT_BAD_INPUT on failure.
#ifndef TOOLS_CLI_REPLAYER_H
#define TOOLS_CLI_REPLAYER_H

#include "tools/cli/camera_file.h"

// How often a timed replay runs each camera line. The fastest run is reported.
constexpr int TIMING_PASS_COUNT = 5;

// A Stage with a query, and the arguments from which both can be created again.
typedef struct camera_replayer {
    const vc_level *level;
    const char *path, *chain;
    vc_stage *stage;
    vc_query *query;
} camera_replayer;

camera_replayer open_replayer(const vc_level *level, const char *path, const char *chain);
void close_replayer(camera_replayer *replayer);

// Sets the doors and applies the moves of the camera line.
void apply_camera(camera_replayer *replayer, const camera_record *camera);
// Applies the camera line, and returns the result of its query.
vc_ids replay_camera(camera_replayer *replayer, const camera_record *camera);

// time_replay runs all the cameras `pass_count` times, each pass from the level's initial state. In
// the last pass it calls `report` with each result, and with the camera's minimum time to apply its
// moves, make its observer and run its query.
typedef void replay_callback(void *user, uint32_t index, vc_ids visible, uint64_t nanoseconds);
void time_replay(camera_replayer *replayer, const camera_list *cameras, int pass_count,
                 replay_callback *report, void *user);

#endif
