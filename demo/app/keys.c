// Handles the keys that issue a command. play.c handles the movement keys.
#include "demo/app/session.h"

#include <sys/stat.h>
#include <unistd.h>

// If the chain cannot be set the index still advances, so that the next key press skips it.
static void advance_chain(demo_session *session, uint32_t step_count) {
    session->chain_index = (session->chain_index + step_count) % session->chains.list.count;
    vc_error error;
    if (hot_reload_set_chain(&session->hot_reload, session->chains.list.items[session->chain_index],
                             &error) == VC_OK)
        session_show_message(session, "chain %s", session->hot_reload.chain);
    else
        session_show_message(session, "%s stays active: %s", session->hot_reload.chain,
                             error.message);
}

static void toggle_nearest_door(demo_session *session) {
    door_state *nearest = find_nearest_door(&session->game, session->controls.culling_camera.eye);
    if (!nearest) {
        session_show_message(session, "this level has no doors");
        return;
    }
    nearest->should_be_open ^= true;
    if (session->is_single_frame)
        set_door_immediately(&session->game, (uint32_t)(nearest - session->game.doors.items),
                             nearest->should_be_open);
    session_show_message(session, "door %s %s", nearest->name,
                         nearest->should_be_open ? "opens" : "closes");
}

static void save_numbered_screenshot(demo_session *session) {
    char name[32];
    int number = 0;
    do snprintf(name, sizeof name, "viscell-%d.png", ++number);
    while (lstat(name, &(struct stat){}) == 0);
    if (access(".", W_OK)) {
        session_show_message(session, "cannot write %s: the working directory is not writable",
                             name);
        return;
    }
    session_save_screenshot(session, name);
    const viewer_pose *pose = &session->controls.player;
    dvec3 target =
        dvec3_add_scaled(pose->eye, pose->forward, 16 * session->scene->stats.unit_length);
    session_show_message(session, "saved %s, from --camera %g,%g,%g:%g,%g,%g", name, pose->eye.x,
                         pose->eye.y, pose->eye.z, target.x, target.y, target.z);
}

bool session_handle_key(demo_session *session, int key) {
    control_state *controls = &session->controls;
    switch (key) {
    case 'c': advance_chain(session, 1); break;
    case 'x': advance_chain(session, session->chains.list.count - 1); break;
    case 'e': toggle_nearest_door(session); break;
    case 'f':
        if (!(controls->is_frozen ^= true)) controls->player = controls->culling_camera;
        session_show_message(session, controls->is_frozen ? "culling is frozen; fly out and look"
                                                          : "culling follows you");
        break;
    case 'l':
        controls->pass_per_light ^= true;
        session_show_message(session, controls->pass_per_light ? "one pass per light"
                                                               : "several lights per pass");
        break;
    case 'o': controls->overlay = (controls->overlay + 1) % OVERLAY_MODE_COUNT; break;
    case 'm': controls->show_map ^= true; break;
    case 'h': controls->show_panel ^= true; break;
    case 'p': save_numbered_screenshot(session); break;
    default: return false;
    }
    session_publish_controls(session);
    return true;
}
