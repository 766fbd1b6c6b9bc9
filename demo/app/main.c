// The entry point of viscell-demo: parses the options, opens the window and the level, and runs one
// mode.
#include "demo/app/demo.h"
#include "tools/common/output.h"

constexpr int MAX_POSE_COUNT = 100000;
constexpr int MAX_WINDOW_SIZE = 8192;

enum {
    KEY_SCREENSHOT = 0x100,
    KEY_VERIFY,
    KEY_BENCH,
    KEY_SEED,
    KEY_SIZE,
    KEY_SAMPLES,
    KEY_FPS,
    KEY_KEYS,
    KEY_CAMERA,
    KEY_SPECTATOR,
    KEY_LEAK
};

static const struct argp_option option_list[] = {
    {"screenshot", KEY_SCREENSHOT, "PNG", 0, "Write one frame, and exit", 0},
    {"verify", KEY_VERIFY, "N", 0,
     "Draw entity ids for N poses with culling and without, and exit with 1 if a pixel differs; "
     "without --cells, for every chain that fits",
     0},
    {"bench", KEY_BENCH, "N", 0, "Time whole frames at N poses, with culling and without", 0},
    {"seed", KEY_SEED, "N", 0, "Pick other poses", 0},
    {"size", KEY_SIZE, "WxH", 0, "The image size in pixels (1280x720; 320x180 for --verify)", 0},
    {"samples", KEY_SAMPLES, "N", 0,
     "Samples along each side of a pixel, 1 or 2 (2; 1 with a software renderer)", 0},
    {"fps", KEY_FPS, "N", 0, "Draw at most this many frames a second", 0},
    {"keys", KEY_KEYS, "LETTERS", 0, "Press these keys at the start", 0},
    {"camera", KEY_CAMERA, "EYE:TARGET", 0, "Start here; each is X,Y,Z", 0},
    {"onlooker", KEY_SPECTATOR, "EYE:TARGET", 0, "Start frozen, and watch from here", 0},
    {"leak", KEY_LEAK, "FROM:TO", 0, "Draw a path from one point to another with all doors closed",
     0},
    {}};

static void parse_size(const struct argp_state *state, char *argument, demo_options *options) {
    char *separator = strpbrk(argument, "xX");
    if (!separator)
        exit_with_error("--size takes a width and a height, as 1280x720, not \"%s\"", argument);
    *separator = 0;
    options->width = (int)parse_integer(state, "--size", argument, 16, MAX_WINDOW_SIZE);
    options->height = (int)parse_integer(state, "--size", separator + 1, 16, MAX_WINDOW_SIZE);
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    demo_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->level;
        state->child_inputs[1] = &options->chain;
        break;
    case KEY_SCREENSHOT: options->screenshot_path = argument; break;
    case KEY_VERIFY:
        options->verify_pose_count =
            (uint32_t)parse_integer(state, "--verify", argument, 1, MAX_POSE_COUNT);
        break;
    case KEY_BENCH:
        options->bench_pose_count =
            (uint32_t)parse_integer(state, "--bench", argument, 1, MAX_POSE_COUNT);
        break;
    case KEY_SEED: options->seed = parse_integer(state, "--seed", argument, 0, UINT64_MAX); break;
    case KEY_SIZE: parse_size(state, argument, options); break;
    case KEY_SAMPLES:
        options->samples_per_axis = (int)parse_integer(state, "--samples", argument, 1, 2);
        break;
    case KEY_FPS:
        options->max_frame_rate = (int)parse_integer(state, "--fps", argument, 1, 1000);
        break;
    case KEY_KEYS: options->keys = argument; break;
    case KEY_CAMERA:
        parse_point_pair(state, "--camera", argument, options->camera);
        options->has_camera = true;
        break;
    case KEY_SPECTATOR:
        parse_point_pair(state, "--onlooker", argument, options->spectator);
        options->has_spectator = true;
        break;
    case KEY_LEAK:
        parse_point_pair(state, "--leak", argument, options->leak);
        options->has_leak = true;
        break;
    case ARGP_KEY_SUCCESS:
        if (!!options->screenshot_path + !!options->verify_pose_count +
                !!options->bench_pose_count >
            1)
            argp_error(state, "give only one of --screenshot, --verify and --bench");
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp argp = {
    .options = option_list,
    .parser = parse_option,
    .args_doc = "[LEVEL]",
    .doc =
        "Walk through a level and watch it being culled.\v" LEVEL_HELP
        " Without one, the bundled school opens.\n\n"
        "W A S D fly, Q and Z rise and sink, Shift speeds up, and dragging turns the camera. C and "
        "X "
        "swap the chain, E opens the nearest door, F freezes the culling camera, O steps through "
        "the overlays, L switches between one pass per light and several lights per pass, M and "
        "H hide the map and the panel, P saves a screenshot, and Escape quits.",
    .children =
        (const struct argp_child[]){{.argp = &optional_level_argp}, {.argp = &cells_argp}, {}}};

// Returns the chain that the level must be baked for before the first frame, or NULL if that may be
// any chain. A level with rooms starts with its own chain, and is baked for the others in the
// background.
static const char *get_initial_chain(const demo_options *options, const vc_level *level,
                                     bool is_hidden) {
    bool has_rooms = vc_level_find(level, VC_DATA_ROOMS);
    if (options->keys && strpbrk(options->keys, "cxCX")) return nullptr;
    if (!has_rooms) return is_hidden ? options->chain : nullptr;
    return options->chain || options->verify_pose_count ? options->chain : level->chain;
}

int main(int argc, char **argv) {
    static char name[] = "viscell-demo";
    init_program(argv[0] = name);
    demo_options options = {.level.art = true, .seed = 1};
    argp_parse(&argp, argc, argv, 0, nullptr, &options);
    if (!options.width) {
        options.width = options.verify_pose_count ? 320 : 1280;
        options.height = options.width * 9 / 16;
    }
    bool is_hidden =
        options.screenshot_path || options.verify_pose_count || options.bench_pose_count;
    gl_window window = open_window(options.width, options.height, is_hidden);
    if (!options.samples_per_axis) options.samples_per_axis = window.is_software ? 1 : 2;

    vc_pool *pool;
    CHECK_OR_EXIT(vc_pool_create(0, nullptr, &pool, &error));
    vc_level *loaded = open_level(&options.level);
    reserve_output(options.screenshot_path);
    vc_level *baked =
        bake_if_unbaked(loaded, options.level.path, get_initial_chain(&options, loaded, is_hidden));
    demo_scene scene = create_scene(baked ? baked : loaded, options.level.path, vc_pool_jobs(pool));
    int status = (options.verify_pose_count  ? run_verification
                  : options.bench_pose_count ? run_benchmark
                                             : run_interactive)(&options, &window, &scene);
    release_scene(&scene);
    vc_level_destroy(baked);
    vc_level_destroy(loaded);
    vc_pool_destroy(pool);
    close_window(&window);
    return status;
}
