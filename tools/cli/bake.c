// `viscell bake`: bakes a level and writes it as a .vcb file, with a progress bar.
#include "common/base/clock.h"
#include "tools/cli/subcommand.h"
#include "tools/common/level_loading.h"
#include "tools/common/output.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>
#include <viscell/bake.h>

enum { KEY_THREADS = 0x200, KEY_SECONDS, KEY_EFFORT, KEY_NO_PVS };

constexpr uint32_t MAX_THREAD_COUNT = 1024;
constexpr int BAR_WIDTH = 30; // in characters

// The time between two updates of the progress bar.
constexpr double TERMINAL_UPDATE_SECONDS = 0.1;
constexpr double LOG_UPDATE_SECONDS = 5;

typedef struct bake_arguments {
    vc_level_desc level;
    vc_bake_desc bake;
    const char *output_path;
    uint32_t thread_count;
    bool is_quiet;
} bake_arguments;

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    bake_arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT: state->child_inputs[0] = &arguments->level; break;
    case 'o': arguments->output_path = argument; break;
    case 'q': arguments->is_quiet = true; break;
    case KEY_THREADS:
        arguments->thread_count =
            (uint32_t)parse_integer(state, "--threads", argument, 1, MAX_THREAD_COUNT);
        break;
    case KEY_SECONDS:
        arguments->bake.seconds = parse_positive_number(state, "--seconds", argument);
        break;
    case KEY_EFFORT:
        arguments->bake.effort = parse_positive_number(state, "--effort", argument);
        break;
    case KEY_NO_PVS: arguments->bake.skip_pvs = true; break;
    case ARGP_KEY_END:
        if (!arguments->output_path) argp_error(state, "no -o OUT.vcb is given");
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static atomic_int received_signal;

static void record_signal(int signal_number) { received_signal = signal_number; }

// The first signal cancels the bake cleanly. A second one of the same kind terminates the process.
static void install_signal_handlers() {
    struct sigaction action = {.sa_handler = record_signal,
                               .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
}

// On a terminal the bar is redrawn on one line. Otherwise each update is a new line.
typedef struct progress_bar {
    bool is_quiet, is_terminal, is_drawn;
    uint64_t last_draw_ns;
} progress_bar;

static bool draw_progress_bar(void *user, const vc_bake_progress *progress) {
    static const char full_bar[BAR_WIDTH + 1] = "##############################";
    progress_bar *bar = user;
    double elapsed_seconds = (double)(vci_get_time_ns() - bar->last_draw_ns) * 1e-9;
    if (!bar->is_quiet &&
        elapsed_seconds > (bar->is_terminal ? TERMINAL_UPDATE_SECONDS : LOG_UPDATE_SECONDS)) {
        char remaining_text[32] = "";
        if (progress->seconds_left >= 0)
            snprintf(remaining_text, sizeof remaining_text, ", %.0f s left",
                     ceil(progress->seconds_left));
        fprintf(stderr,
                bar->is_terminal ? "\r%-7s [%-*.*s] %3.0f%%%s\033[K" : "%-7s [%-*.*s] %3.0f%%%s\n",
                progress->step, BAR_WIDTH, (int)(progress->done * BAR_WIDTH), full_bar,
                floor(progress->done * 100), remaining_text);
        bar->last_draw_ns = vci_get_time_ns();
        bar->is_drawn = bar->is_terminal;
    }
    return !received_signal;
}

static void erase_progress_bar(progress_bar *bar) {
    if (bar->is_drawn) fputs("\r\033[K", stderr);
    bar->is_drawn = false;
}

static void write_warning(void *user, vc_log_level level, const char *message) {
    if (level == VC_LOG_WARNING) erase_progress_bar(user);
    warning_logger.write(warning_logger.user, level, message);
}

static vc_level *bake_level(bake_arguments *arguments, const vc_level *level) {
    vc_pool *pool = nullptr;
    CHECK_OR_EXIT(vc_pool_create(arguments->thread_count, nullptr, &pool, &error));
    progress_bar progress = {arguments->is_quiet, isatty(STDERR_FILENO), false, 0};
    if (!progress.is_terminal) progress.last_draw_ns = vci_get_time_ns();
    arguments->bake.jobs = vc_pool_jobs(pool);
    arguments->bake.progress = draw_progress_bar;
    arguments->bake.user = &progress;
    arguments->bake.logger = (vc_logger){write_warning, &progress};
    vc_level *baked = nullptr;
    vc_error error;
    install_signal_handlers();
    vc_status status = vc_level_bake(level, &arguments->bake, &baked, &error);
    erase_progress_bar(&progress);
    vc_pool_destroy(pool);
    if (received_signal) {
        print_message("interrupted; %s is unchanged", arguments->output_path);
        raise(received_signal);
    }
    if (status != VC_OK) exit_with_error("%s: %s", arguments->level.path, error.message);
    return baked;
}

static int run_subcommand(int argc, char **argv) {
    static const struct argp_option options[] = {
        {"output", 'o', "OUT.vcb", 0,
         "The file to write; an existing one is replaced only on success", 0},
        {"threads", KEY_THREADS, "N", 0, "One for each core by default; the result is the same", 0},
        {"seconds", KEY_SECONDS, "N", 0,
         "Tighten the PVS for at most this long, instead of its default work budget", 0},
        {"effort", KEY_EFFORT, "N", 0, "The PVS's work budget, as a multiple of the default", 0},
        {"no-pvs", KEY_NO_PVS, nullptr, 0, "Only cells and portals, which is all that portal needs",
         0},
        {"quiet", 'q', nullptr, 0, "No progress and no summary", 0},
        {}};
    static const struct argp_child children[] = {{.argp = &level_argp}, {}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "LEVEL -o OUT.vcb",
        .doc =
            "Computes cells, portals and a PVS from a level's occluders, and writes a level with "
            "the same entity ids on which bsp and portal work. A Quake 3 map keeps its tree.",
        .children = children};
    bake_arguments arguments = {};
    argp_parse(&parser, argc, argv, 0, nullptr, &arguments);
    uint64_t start_ns = vci_get_time_ns();
    CHECK_OR_EXIT(vc_level_check_save(arguments.output_path, &error));
    vc_level *level = open_level(&arguments.level);
    reserve_output(arguments.output_path);
    if (arguments.bake.seconds > 0) // the time limit includes loading
        arguments.bake.seconds =
            fmax(arguments.bake.seconds - (double)(vci_get_time_ns() - start_ns) * 1e-9, 1e-9);
    vc_level *baked = bake_level(&arguments, level);
    vc_level_destroy(level);
    CHECK_OR_EXIT(vc_level_save(baked, arguments.output_path, &error));
    const vc_bsp *bsp = vc_level_find(baked, VC_DATA_BSP);
    const vc_bsp_portals *portals = vc_level_find(baked, VC_DATA_BSP_PORTALS);
    if (!arguments.is_quiet)
        print_message("wrote %s in %.1f s: %u clusters, %u portals, %u doors",
                      arguments.output_path, (double)(vci_get_time_ns() - start_ns) * 1e-9,
                      bsp->cluster_count, portals->portal_count, portals->door_count);
    vc_level_destroy(baked);
    return EXIT_SUCCESS;
}

DEFINE_SUBCOMMAND(bake) = {"bake", "Compute cells, portals and a PVS, and write a .vcb",
                           run_subcommand};
