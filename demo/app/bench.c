// `viscell-demo --bench`: times whole frames with no culling, with the frustum alone, and with a
// chain.
#include "common/base/clock.h"
#include "demo/app/demo.h"
#include "demo/app/game.h"
#include "demo/render/frame_renderer.h"

constexpr int RUNS_PER_POSE = 2;

typedef struct frame_benchmark {
    const demo_options *options;
    demo_scene *scene;
    game_state game;
    frame_renderer frame_renderer;
    vc_renderer *renderer;
    render_target screen;
} frame_benchmark;

// Returns the nanoseconds from moving the entities to the last pixel: culling, shadows, every View,
// and the pass that fills the window.
static uint64_t time_frame(frame_benchmark *benchmark, viewer_pose pose) {
    control_state controls = {.player = pose,
                              .culling_camera = pose,
                              .width = benchmark->options->width,
                              .height = benchmark->options->height};
    uint64_t start_ns = vci_get_time_ns();
    tick_game(&benchmark->game);
    apply_game_state(&benchmark->game, benchmark->scene->stage);
    CHECK_OR_EXIT(frame_renderer_begin_frame(&benchmark->frame_renderer, &controls, &error));
    CHECK_OR_EXIT(vc_renderer_frame(benchmark->renderer, &error));
    begin_color_pass(&benchmark->screen, 0, GLMS_VEC3_ZERO);
    frame_renderer_present(&benchmark->frame_renderer);
    glFinish();
    return vci_get_time_ns() - start_ns;
}

// Returns the mean over the poses of each pose's minimum frame time.
static double measure_frame_milliseconds(frame_benchmark *benchmark, const char *chain) {
    demo_scene *scene = benchmark->scene;
    CHECK_OR_EXIT(vc_stage_set_chain(scene->stage, chain, &error));
    uint64_t rng_state = benchmark->options->seed, total_ns = 0;
    for (uint32_t i = 0; i < benchmark->options->bench_pose_count; i++) {
        viewer_pose pose = choose_pose(&scene->stats, scene->level, i, &rng_state);
        uint64_t min_ns = UINT64_MAX;
        for (int run = 0; run < RUNS_PER_POSE; run++) {
            uint64_t elapsed_ns = time_frame(benchmark, pose);
            min_ns = SDL_min(min_ns, elapsed_ns);
        }
        total_ns += min_ns;
    }
    return (double)total_ns / 1e6 / benchmark->options->bench_pose_count;
}

int run_benchmark(const demo_options *options, gl_window *window, demo_scene *scene) {
    frame_benchmark *benchmark = allocate_zeroed(1, sizeof *benchmark);
    add_scene_lights(scene);
    *benchmark = (frame_benchmark){
        options, scene, create_game(scene),
        .frame_renderer = {.scene = scene,
                           .samples_per_axis = options->samples_per_axis,
                           .is_software = window->is_software,
                           .loads_all_groups = true},
        .screen = create_render_target(GL_TEXTURE_2D, options->width, options->height)};
    frame_renderer_init(&benchmark->frame_renderer);
    vc_backend callbacks = gl_backend_get_callbacks(&benchmark->frame_renderer.backend);
    CHECK_OR_EXIT(vc_renderer_create(&callbacks, nullptr, &benchmark->renderer, &error));
    CHECK_OR_EXIT(frame_renderer_start(&benchmark->frame_renderer, benchmark->renderer, &error));

    const char *chain = options->chain ? options->chain : scene->level->chain;
    double chain_ms = measure_frame_milliseconds(benchmark, chain),
           frustum_ms = measure_frame_milliseconds(benchmark, "");
    for (uint32_t id = 0; id < scene->level->entity_count; id++)
        CHECK_OR_EXIT(vc_entity_set_flags(scene->stage, vc_stage_entity(scene->stage, id),
                                          VC_ENTITY_ALWAYS_VISIBLE, true, &error));
    double unculled_ms = measure_frame_milliseconds(benchmark, "");
    printf("A whole frame of %s, %d by %d, on %s\n", options->level.path, options->width,
           options->height, window->renderer);
    printf("  %-28s %9.2f ms\n", "no culling", unculled_ms);
    printf("  %-28s %9.2f ms %7.1f times as fast\n", "frustum only", frustum_ms,
           unculled_ms / frustum_ms);
    printf("  %-28s %9.2f ms %7.1f times as fast\n", chain, chain_ms, unculled_ms / chain_ms);

    vc_renderer_destroy(benchmark->renderer);
    release_render_target(&benchmark->screen);
    frame_renderer_stop(&benchmark->frame_renderer);
    frame_renderer_release(&benchmark->frame_renderer);
    release_game(&benchmark->game);
    free(benchmark);
    return EXIT_SUCCESS;
}
