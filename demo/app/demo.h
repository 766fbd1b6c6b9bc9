// The options of viscell-demo, and its three modes. Each mode returns the exit status.
#ifndef DEMO_APP_DEMO_H
#define DEMO_APP_DEMO_H

#include "demo/app/scene.h"
#include "demo/render/gl.h"

typedef struct demo_options {
    vc_level_desc level;
    const char *chain, *screenshot_path, *keys;
    uint32_t verify_pose_count, bench_pose_count; // 0 unless that mode is selected
    uint64_t seed;
    int width, height, samples_per_axis, max_frame_rate;
    bool has_camera, has_spectator, has_leak;
    float camera[2][3], spectator[2][3], leak[2][3]; // the two points of each option
} demo_options;

// Runs the window until the user quits, or draws one frame for --screenshot.
int run_interactive(const demo_options *options, gl_window *window, demo_scene *scene);
int run_verification(const demo_options *options, gl_window *window, demo_scene *scene);
int run_benchmark(const demo_options *options, gl_window *window, demo_scene *scene);

#endif
