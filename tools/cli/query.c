// `viscell query`: prints the ids of the entities that each camera may see.
#include "common/base/bitset.h"
#include "tools/cli/replayer.h"
#include "tools/cli/subcommand.h"

#include <inttypes.h>
#include <string.h>

enum { KEY_TIME = 0x100 };

typedef struct query_arguments {
    vc_level_desc level;
    const char *cameras_path, *chain;
    bool is_timed;
} query_arguments;

// Sorts ids by inserting them in a bitset, which is empty between results.
typedef struct id_printer {
    uint64_t *id_set;
    size_t word_count;
    char digits[1000][8]; // "000" to "999", padded so that a 4-byte copy stays in bounds
} id_printer;

// Ascending ids share all but their last three digits with their neighbors, so printf is called
// once for each thousand. Called for each id, it would be nearly all of the command's time.
static void print_ids(const id_printer *printer, vc_ids visible) {
    constexpr int PREFIX_CAPACITY = 16;
    constexpr int MAX_BYTES_PER_WORD = 64 * PREFIX_CAPACITY;
    for (uint32_t i = 0; i < visible.count; i++) bitset_insert(printer->id_set, visible.ids[i]);
    char text[1 << 16], *end = text, prefix[PREFIX_CAPACITY] = ", ";
    size_t prefix_size = 2, skipped_size = 2; // the first id has no comma before it
    uint32_t prefix_base = 0;                 // the multiple of 1,000 whose digits are in `prefix`
    for (size_t word = 0; word < printer->word_count; word++) {
        for (uint64_t bits = printer->id_set[word]; bits;) {
            uint32_t id = (uint32_t)word * 64 + pop_lowest_bit(&bits);
            if (id - prefix_base >= 1000) {
                prefix_base = id - id % 1000;
                prefix_size = (size_t)snprintf(prefix, sizeof prefix, ", %u", id / 1000);
            }
            memcpy(end, prefix, sizeof prefix);
            size_t leading_zero_count = id < 100 ? 1U + (id < 10) : 0;
            memcpy(end + prefix_size, printer->digits[id - prefix_base] + leading_zero_count, 4);
            end += prefix_size + 3 - leading_zero_count;
        }
        printer->id_set[word] = 0;
        if (end == text ||
            (word + 1 < printer->word_count && end < text + sizeof text - MAX_BYTES_PER_WORD))
            continue;
        fwrite(text + skipped_size, 1, (size_t)(end - text) - skipped_size, stdout);
        end = text;
        skipped_size = 0;
    }
}

static void print_result(const id_printer *printer, vc_ids visible, const uint64_t *nanoseconds) {
    fputs("{\"visible\": [", stdout);
    print_ids(printer, visible);
    if (nanoseconds) printf("], \"ns\": %" PRIu64 "}\n", *nanoseconds);
    else fputs("]}\n", stdout);
    if (ferror(stdout)) flush_stdout();
}

static void print_timed_result(void *user, uint32_t, vc_ids visible, uint64_t nanoseconds) {
    print_result(user, visible, &nanoseconds);
}

static error_t parse_option(int key, char *, struct argp_state *state) {
    query_arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &arguments->level;
        state->child_inputs[1] = &arguments->cameras_path;
        state->child_inputs[2] = &arguments->chain;
    } else if (key == KEY_TIME) arguments->is_timed = true;
    else return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"time", KEY_TIME, nullptr, 0,
             "Play the whole file five times on one thread, and add \"ns\": the line's fastest "
             "time for its moves and its query",
             0},
            {}},
    .parser = parse_option,
    .args_doc = "LEVEL --cameras FILE",
    .doc = "Print the entities that each camera may see.\v"
           "The result for each camera line is one line, {\"visible\": [ids]}, with the ids "
           "ascending. A pipe is answered line by line. " LEVEL_HELP,
    .children = (const struct argp_child[]){
        {.argp = &level_argp}, {.argp = &cameras_argp}, {.argp = &cells_argp}, {}}};

static int run_subcommand(int argc, char **argv) {
    query_arguments arguments = {};
    argp_parse(&argp, argc, argv, 0, nullptr, &arguments);
    vc_level *level = open_level(&arguments.level);
    camera_replayer replayer = open_replayer(level, arguments.level.path, arguments.chain);
    id_printer printer = {.word_count = bitset_word_count(vc_stage_id_limit(replayer.stage))};
    printer.id_set = allocate_zeroed(printer.word_count, sizeof *printer.id_set);
    for (uint32_t i = 0; i < 1000; i++)
        snprintf(printer.digits[i], sizeof *printer.digits, "%03u", i);

    if (arguments.is_timed) {
        camera_list cameras = read_camera_list(open_camera_file(arguments.cameras_path, level->up));
        time_replay(&replayer, &cameras, TIMING_PASS_COUNT, print_timed_result, &printer);
        release_camera_list(&cameras);
    } else {
        camera_file file = open_camera_file(arguments.cameras_path, level->up);
        for (camera_record camera; read_next_camera(&file, &camera);
             vc_camera_line_destroy(camera.line)) {
            print_result(&printer, replay_camera(&replayer, &camera), nullptr);
            if (file.is_interactive) flush_stdout();
        }
    }
    free(printer.id_set);
    close_replayer(&replayer);
    vc_level_destroy(level);
    return EXIT_SUCCESS;
}

DEFINE_SUBCOMMAND(query) = {"query", "Print the entities that each camera may see", run_subcommand};
