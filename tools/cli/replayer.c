// Applies each camera line to a Stage, runs its query, and times both.
#include "tools/cli/replayer.h"

#include "common/base/clock.h"

camera_replayer open_replayer(const vc_level *level, const char *path, const char *chain) {
    camera_replayer replayer = {level, path, chain, open_stage(level, path, chain, (vc_jobs){}),
                                nullptr};
    CHECK_OR_EXIT(vc_query_create(replayer.stage, &replayer.query, &error));
    return replayer;
}

void close_replayer(camera_replayer *replayer) {
    vc_query_destroy(replayer->query);
    vc_stage_destroy(replayer->stage);
}

void apply_camera(camera_replayer *replayer, const camera_record *camera) {
    CHECK_LINE_OR_EXIT(camera, vc_camera_line_apply(camera->line, replayer->stage, &error));
}

static vc_ids run_query(camera_replayer *replayer, const camera_record *camera,
                        const vc_observer *observer) {
    vc_ids visible;
    CHECK_LINE_OR_EXIT(camera, vc_query_run(replayer->query, observer, &visible, &error));
    return visible;
}

vc_ids replay_camera(camera_replayer *replayer, const camera_record *camera) {
    apply_camera(replayer, camera);
    return run_query(replayer, camera, &camera->line->observer);
}

// Times the work that a game does for one frame. If the file has no moves, applying a line only
// sets its doors, which is not timed.
static uint64_t time_camera(camera_replayer *replayer, const camera_record *camera, bool has_moves,
                            vc_ids *visible) {
    const vc_camera_line *line = camera->line;
    if (!has_moves) apply_camera(replayer, camera);
    uint64_t start_ns = vci_get_time_ns();
    if (has_moves) apply_camera(replayer, camera);
    vc_observer observer;
    vc_error error;
    vc_status status = line->camera.view ? vc_observer_camera(&observer, &line->camera, &error)
                                         : vc_observer_look(&observer, &line->look, &error);
    observer.layers = line->observer.layers;
    if (status == VC_OK) status = vc_query_run(replayer->query, &observer, visible, &error);
    uint64_t elapsed_ns = vci_get_time_ns() - start_ns;
    if (status != VC_OK)
        exit_with_error("%s: line %zu: %s", camera->file_name, camera->line_number, error.message);
    return elapsed_ns;
}

static bool contains_moves(const camera_list *cameras) {
    for (uint32_t i = 0; i < cameras->count; i++)
        if (cameras->items[i].line->move_count) return true;
    return false;
}

void time_replay(camera_replayer *replayer, const camera_list *cameras, int pass_count,
                 replay_callback *report, void *user) {
    uint64_t *min_ns = allocate_zeroed(cameras->count, sizeof *min_ns);
    bool has_moves = contains_moves(cameras);
    for (int pass = 0; pass < pass_count && cameras->count; pass++) {
        if (pass && has_moves) {
            close_replayer(replayer);
            *replayer = open_replayer(replayer->level, replayer->path, replayer->chain);
            // An untimed run allocates the new query's buffers.
            run_query(replayer, cameras->items, &cameras->items->line->observer);
        }
        for (uint32_t i = 0; i < cameras->count; i++) {
            vc_ids visible;
            uint64_t elapsed_ns = time_camera(replayer, &cameras->items[i], has_moves, &visible);
            if (!pass || elapsed_ns < min_ns[i]) min_ns[i] = elapsed_ns;
            if (pass == pass_count - 1) report(user, i, visible, min_ns[i]);
        }
    }
    free(min_ns);
}
