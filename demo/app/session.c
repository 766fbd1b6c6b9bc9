// Starts the graphics thread, implements its hooks, and sends it each tick's commands.
#include "demo/app/session.h"

#include "tools/common/chains.h"

constexpr int MAX_GROUP_LOADS_PER_TICK = 6;
constexpr int MESSAGE_TICKS = 60; // how long a message is shown

// Enough that a slow frame of a software renderer does not block input.
constexpr int MAX_QUEUED_TICKS = 50;

// The hooks, which run on the graphics thread.

static vc_status start_drawing(void *user, vc_renderer *, vc_error *error) {
    demo_session *session = user;
    if (SDL_GL_MakeCurrent(session->window->handle, session->window->context))
        return vci_set_error(error, VC_ERROR_UNSUPPORTED, "OpenGL: %s", SDL_GetError());
    SDL_GL_SetSwapInterval(1);
    return VC_OK;
}

static vc_status start_frame_renderer(void *user, vc_renderer *renderer, vc_error *error) {
    demo_session *session = user;
    return frame_renderer_start(&session->frame_renderer, renderer, error);
}

static vc_status before_frame(void *user, vc_renderer *, vc_error *error) {
    demo_session *session = user;
    if (!session->frame_renderer.query) return VC_OK;
    SDL_LockMutex(session->lock);
    control_state controls = session->shared_controls;
    SDL_UnlockMutex(session->lock);
    return frame_renderer_begin_frame(&session->frame_renderer, &controls, error);
}

static vc_status after_frame(void *user, vc_renderer *, vc_error *error) {
    demo_session *session = user;
    if (!session->frame_renderer.query) return VC_OK;
    RETURN_IF_ERROR(frame_renderer_end_frame(&session->frame_renderer, error));
    if (session->is_single_frame) return VC_OK;
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    frame_renderer_present(&session->frame_renderer);
    swap_window_buffers(session->window);
    return VC_OK;
}

static void stop_drawing(void *user) {
    demo_session *session = user;
    frame_renderer_stop(&session->frame_renderer);
    SDL_GL_MakeCurrent(session->window->handle, nullptr);
}

typedef struct chain_change {
    vc_stage *stage;
    const char *chain;
} chain_change;

static vc_status change_chain(void *user, vc_renderer *, vc_error *error) {
    const chain_change *change = user;
    return vc_stage_set_chain(change->stage, change->chain, error);
}

// Lists the chains that apply to the level, those listed earlier, and the active one.
static void list_chains(demo_session *session) {
    name_table previous = session->chains;
    session->chains = (name_table){};
    add_applicable_chains(&session->chains, &session->scene->stats, nullptr);
    for (uint32_t i = 0; i < previous.list.count; i++)
        add_chain(&session->chains, previous.list.items[i]);
    vci_name_table_free(&previous, &default_allocator);
    add_chain(&session->chains, session->hot_reload.chain);
    session->chain_index = vci_name_table_find(&session->chains, session->hot_reload.chain);
}

// The main thread is blocked during this call. The baked level has the same entities as the
// original.
static vc_status install_baked_data(void *user, vc_renderer *, vc_error *error) {
    demo_session *session = user;
    static const char *const kinds[] = {VC_DATA_BSP, VC_DATA_BSP_PORTALS};
    for (size_t i = 0; i < countof(kinds); i++)
        RETURN_IF_ERROR(vc_stage_set_data(session->scene->stage, kinds[i],
                                          vc_level_find(session->bake.baked, kinds[i]), error));
    session->bake.baked->art = session->scene->level->art;
    session->scene->level = session->bake.baked;
    list_chains(session);
    return VC_OK;
}

typedef struct screenshot_request {
    frame_renderer *frame_renderer;
    rgb_image image;
} screenshot_request;

static vc_status run_screenshot_request(void *user, vc_renderer *, vc_error *) {
    screenshot_request *request = user;
    request->image = capture_screenshot(request->frame_renderer);
    return VC_OK;
}

typedef struct group_load {
    frame_renderer *frame_renderer;
    uint32_t group;
    bool loaded;
} group_load;

static void load_group(void *data) {
    const group_load *load = data;
    set_group_loaded(load->frame_renderer->meshes, load->group, load->loaded);
}

// The rest runs on the main thread.

static vc_status send_chain(void *user, const char *chain, vc_error *error) {
    demo_session *session = user;
    return vc_graphics_run(session->graphics, change_chain,
                           &(chain_change){session->scene->stage, chain}, error);
}

static void send_group(void *user, uint32_t group, bool loaded) {
    demo_session *session = user;
    group_load load = {&session->frame_renderer, group, loaded};
    CHECK_OR_EXIT(vc_graphics_send(session->graphics, load_group, &load, sizeof load, &error));
}

static viewer_pose make_pose_from_points(const float points[2][3], const char *option) {
    dvec3 eye = dvec3_load_floats(points[0]),
          direction = dvec3_sub(dvec3_load_floats(points[1]), eye);
    if (dvec3_length(direction) == 0) exit_with_error("%s: the target is at the eye", option);
    return (viewer_pose){eye, dvec3_normalize(direction)};
}

static void set_up_game(demo_session *session, const demo_options *options) {
    demo_scene *scene = session->scene;
    session->hot_reload = hot_reload_create(scene);
    CHECK_OR_EXIT(hot_reload_set_chain(
        &session->hot_reload, options->chain ? options->chain : scene->level->chain, &error));
    list_chains(session);
    if (!session->is_single_frame && scene->stats.has_occluders &&
        vc_level_find(scene->level, VC_DATA_ROOMS) && !vc_level_find(scene->level, VC_DATA_BSP))
        async_bake_start(&session->bake, scene->level);
    add_scene_lights(scene);
    session->game = create_game(scene);
    apply_game_state(&session->game, scene->stage);
    session->group_streamer = group_streamer_create(scene);

    viewer_pose start = options->has_camera ? make_pose_from_points(options->camera, "--camera")
                                            : scene->start_pose;
    session->controls = (control_state){
        .player = start,
        .culling_camera = start,
        .is_frozen = options->has_spectator,
        .show_panel = true,
        .show_map = true,
        .width = options->width,
        .height = options->height,
        .pointer_x = options->width / 2,
        .pointer_y = options->height / 2,
        .group_count =
            session->group_streamer.groups ? session->group_streamer.groups->group_count : 0};
    if (options->has_spectator)
        session->controls.player = make_pose_from_points(options->spectator, "--onlooker");
    if (!options->has_leak) return;
    CHECK_OR_EXIT(vc_level_trace_leak(scene->level, options->leak[0], options->leak[1],
                                      &session->leak, &error));
    session_show_message(session, session->leak.point_count ? "the leak is the pink line"
                                                            : "there is no leak between them");
}

void session_start(demo_session *session, const demo_options *options, gl_window *window,
                   demo_scene *scene) {
    *session = (demo_session){.scene = scene,
                              .window = window,
                              .lock = SDL_CreateMutex(),
                              .is_single_frame = options->screenshot_path};
    if (!session->lock) exit_with_error("out of memory");
    set_up_game(session, options);
    session_publish_controls(session);
    session->frame_renderer = (frame_renderer){.scene = scene,
                                               .samples_per_axis = options->samples_per_axis,
                                               .is_software = window->is_software,
                                               .is_single_frame = session->is_single_frame,
                                               .leak = &session->leak};
    frame_renderer_init(&session->frame_renderer);

    SDL_GL_MakeCurrent(window->handle, nullptr);
    vc_graphics_desc desc = {.backend = gl_backend_get_callbacks(&session->frame_renderer.backend),
                             .start = start_drawing,
                             .before_frame = before_frame,
                             .after_frame = after_frame,
                             .stop = stop_drawing,
                             .user = session,
                             .tick_seconds = session->is_single_frame ? 0 : TICK_SECONDS,
                             .frame_rate = options->max_frame_rate,
                             .queue_ticks = MAX_QUEUED_TICKS,
                             .on_demand = session->is_single_frame};
    CHECK_OR_EXIT(vc_graphics_start(&desc, &session->graphics, &error));
    CHECK_OR_EXIT(
        vc_remote_attach(session->graphics, scene->stage, &session->scene_remote, &error));
    CHECK_OR_EXIT(vc_remote_attach(session->graphics, session->frame_renderer.logo.scene.stage,
                                   &session->logo_remote, &error));
    CHECK_OR_EXIT(vc_graphics_run(session->graphics, start_frame_renderer, session, &error));
    session->hot_reload.set_chain = send_chain;
    session->hot_reload.user = session;
}

void session_stop(demo_session *session) {
    vc_graphics_stop(session->graphics);
    frame_renderer_release(&session->frame_renderer);
    vc_leak_release(&session->leak);
    group_streamer_release(&session->group_streamer);
    hot_reload_release(&session->hot_reload);
    release_game(&session->game);
    if (session->bake.level) session->scene->level = session->bake.level;
    async_bake_release(&session->bake);
    vci_name_table_free(&session->chains, &default_allocator);
    SDL_DestroyMutex(session->lock);
}

void session_publish_controls(demo_session *session) {
    control_state *controls = &session->controls;
    if (!controls->is_frozen) controls->culling_camera = controls->player;
    controls->loaded_group_count = session->group_streamer.loaded_count;
    snprintf(controls->chain, sizeof controls->chain, "%s", session->hot_reload.chain);
    SDL_LockMutex(session->lock);
    session->shared_controls = *controls;
    SDL_UnlockMutex(session->lock);
}

void session_show_message(demo_session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(session->controls.message, sizeof session->controls.message, format, arguments);
    va_end(arguments);
    session->message_end_tick = session->game.tick_count + MESSAGE_TICKS;
    print_sanitized_line("%s", session->controls.message);
    flush_stdout();
}

static void reload_plugins(demo_session *session) {
    vc_error error;
    if (hot_reload_set_chain(&session->hot_reload, session->hot_reload.chain, &error) == VC_OK)
        session_show_message(session, "reloaded %s", session->hot_reload.chain);
    else session_show_message(session, "the old build stays active: %s", error.message);
}

static void finish_baking(demo_session *session) {
    vc_error *error = &session->bake.error;
    if (session->bake.baked &&
        vc_graphics_run(session->graphics, install_baked_data, session, error) == VC_OK)
        session_show_message(session, "the level is baked, so C can now select bsp");
    else session_show_message(session, "the level is left unbaked: %s", error->message);
}

void session_tick(demo_session *session) {
    if (async_bake_poll(&session->bake)) finish_baking(session);
    if (hot_reload_poll(&session->hot_reload)) reload_plugins(session);
    bool is_first_tick = !session->game.tick_count;
    tick_game(&session->game);
    if (session->game.tick_count > session->message_end_tick) session->controls.message[0] = 0;
    send_game_state(&session->game, session->scene_remote);
    mat4s rotation = get_logo_rotation((double)session->game.tick_count * TICK_SECONDS);
    CHECK_OR_EXIT(vc_remote_move(session->logo_remote, session->frame_renderer.logo.knot_entity,
                                 AS_FLOATS(rotation), &error));
    group_streamer_update(
        &session->group_streamer, &session->game, session->controls.culling_camera.eye,
        is_first_tick ? UINT32_MAX : MAX_GROUP_LOADS_PER_TICK, send_group, session);
    session_publish_controls(session);
    CHECK_OR_EXIT(vc_graphics_submit(session->graphics, &error));

    vc_report report;
    CHECK_OR_EXIT(vc_graphics_poll(session->graphics, &report, &error));
    if (report.problem.code != VC_OK) session_show_message(session, "%s", report.problem.message);
}

void session_save_screenshot(demo_session *session, const char *path) {
    screenshot_request request = {.frame_renderer = &session->frame_renderer};
    CHECK_OR_EXIT(vc_graphics_flush(session->graphics, &error));
    CHECK_OR_EXIT(vc_graphics_run(session->graphics, run_screenshot_request, &request, &error));
    save_png(request.image, path);
    free(request.image.pixels);
}
