// The main thread's loop: it handles input as it arrives, and ticks the game ten times per second.
#include "common/base/ascii.h"
#include "common/base/clock.h"
#include "demo/app/session.h"

constexpr int INPUT_TIMEOUT_MS = 4;

constexpr double RADIANS_PER_PIXEL = 0.004;
constexpr double MAX_PITCH = 0.49 * MATH_PI;
constexpr double SHIFT_SPEED_FACTOR = 4;
constexpr double WHEEL_SPEED_FACTOR = 1.3;

static void turn_player(demo_session *session, int delta_x, int delta_y) {
    axis_basis axes = session->scene->stats.axes;
    dvec3 *direction = &session->controls.player.forward;
    double yaw =
        atan2(dvec3_component(*direction, axes.north), dvec3_component(*direction, axes.east)) -
        delta_x * RADIANS_PER_PIXEL;
    double pitch =
        asin(fmax(-1, fmin(1, dvec3_component(*direction, axes.up)))) - delta_y * RADIANS_PER_PIXEL;
    *direction = make_direction(axes, yaw, fmax(-MAX_PITCH, fmin(MAX_PITCH, pitch)));
}

static void move_player(demo_session *session, double distance) {
    const Uint8 *key_states = SDL_GetKeyboardState(nullptr);
    viewer_pose *player = &session->controls.player;
    dvec3 up = session->scene->up, right = dvec3_normalize(dvec3_cross(player->forward, up));
    dvec3 direction =
        dvec3_scale(player->forward, key_states[SDL_SCANCODE_W] - key_states[SDL_SCANCODE_S]);
    direction =
        dvec3_add_scaled(direction, right, key_states[SDL_SCANCODE_D] - key_states[SDL_SCANCODE_A]);
    direction =
        dvec3_add_scaled(direction, up, key_states[SDL_SCANCODE_Q] - key_states[SDL_SCANCODE_Z]);
    player->eye =
        dvec3_add_scaled(player->eye, dvec3_normalize(direction),
                         SDL_GetModState() & KMOD_SHIFT ? SHIFT_SPEED_FACTOR * distance : distance);
}

// Returns false if the user has quit.
static bool handle_event(demo_session *session, const SDL_Event *event, double *speed) {
    control_state *controls = &session->controls;
    switch (event->type) {
    case SDL_QUIT: return false;
    case SDL_KEYDOWN:
        if (event->key.keysym.sym == SDLK_ESCAPE) return false;
        if (!event->key.repeat) session_handle_key(session, event->key.keysym.sym);
        break;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP: SDL_SetRelativeMouseMode(event->type == SDL_MOUSEBUTTONDOWN); break;
    case SDL_MOUSEMOTION:
        if (event->motion.state) turn_player(session, event->motion.xrel, event->motion.yrel);
        controls->pointer_x = event->motion.state ? controls->width / 2 : event->motion.x;
        controls->pointer_y = event->motion.state ? controls->height / 2 : event->motion.y;
        break;
    case SDL_MOUSEWHEEL: *speed *= pow(WHEEL_SPEED_FACTOR, event->wheel.y); break;
    case SDL_WINDOWEVENT:
        SDL_GL_GetDrawableSize(session->window->handle, &controls->width, &controls->height);
        break;
    default: break;
    }
    return true;
}

static void run_window(demo_session *session) {
    const scene_stats *stats = &session->scene->stats;
    double speed = fmax(stats->unit_length, fmin(8 * stats->unit_length,
                                                 dvec3_length(get_box_size(&stats->bounds)) / 12));
    uint64_t start_ns = vci_get_time_ns();
    double next_tick = 0;
    session_show_message(session, "drawing with %s", session->window->renderer);
    for (;;) {
        SDL_Event event;
        for (bool has_event = SDL_WaitEventTimeout(&event, INPUT_TIMEOUT_MS); has_event;
             has_event = SDL_PollEvent(&event))
            if (!handle_event(session, &event, &speed)) return;
        double seconds = (double)(vci_get_time_ns() - start_ns) / 1e9;
        move_player(session, speed * fmin(seconds - session->controls.seconds, TICK_SECONDS));
        session->controls.seconds = seconds;
        session_publish_controls(session);
        if (seconds < next_tick) continue;
        next_tick = fmax(next_tick + TICK_SECONDS, seconds);
        session_tick(session);
    }
}

int run_interactive(const demo_options *options, gl_window *window, demo_scene *scene) {
    demo_session *session = allocate_zeroed(1, sizeof *session);
    session_start(session, options, window, scene);
    for (const char *key = options->keys; key && *key; key++)
        if (!session_handle_key(session, ascii_to_lower(*key)))
            exit_with_error("--keys: \"%c\" is not a command key", *key);
    if (options->screenshot_path) {
        session->controls.message[0] = 0;
        session_tick(session);
        session_save_screenshot(session, options->screenshot_path);
    } else {
        run_window(session);
    }
    session_stop(session);
    free(session);
    return EXIT_SUCCESS;
}
