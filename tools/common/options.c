// argp parsers for LEVEL, --data and --cells, and parsers of numeric option arguments.
#include "tools/common/options.h"

#include "common/base/ascii.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

uint64_t parse_integer(const struct argp_state *state, const char *option, const char *argument,
                       uint64_t min, uint64_t max) {
    char *end;
    errno = 0;
    uint64_t value = strtoull(argument, &end, 10);
    if (!ascii_is_digit(*argument) || *end || errno || value < min || value > max)
        argp_error(state, "%s takes an integer from %" PRIu64 " to %" PRIu64 ", not \"%s\"", option,
                   min, max, argument);
    return value;
}

double parse_positive_number(const struct argp_state *state, const char *option,
                             const char *argument) {
    char *end;
    double value = strtod(argument, &end);
    if (*end || !(value > 0) || isinf(value))
        argp_error(state, "%s takes a number above 0, not \"%s\"", option, argument);
    return value;
}

void parse_point_pair(const struct argp_state *state, const char *option, const char *argument,
                      float points[2][3]) {
    const char *cursor = argument;
    for (int i = 0; i < 6; i++) {
        char *end;
        float value = points[i / 3][i % 3] = strtof(cursor, &end);
        if (end == cursor || !isfinite(value) || *end != ",,:,,"[i])
            argp_error(state, "%s takes two points as X,Y,Z:X,Y,Z, not \"%s\"", option, argument);
        cursor = end + 1;
    }
}

enum { KEY_DATA = 0x100, KEY_CELLS };

static error_t parse_data(int key, char *argument, struct argp_state *state) {
    vc_level_desc *level = state->input;
    if (key == ARGP_KEY_INIT) level->logger = warning_logger;
    else if (key == KEY_DATA) level->data_folder = argument;
    else return ARGP_ERR_UNKNOWN;
    return 0;
}

static error_t parse_optional_level(int key, char *argument, struct argp_state *state) {
    vc_level_desc *level = state->input;
    if (key != ARGP_KEY_ARG) return parse_data(key, argument, state);
    if (level->path)
        argp_error(state, "\"%s\" is a second LEVEL, after \"%s\"; expected one", argument,
                   level->path);
    level->path = argument;
    return 0;
}

static error_t parse_level(int key, char *argument, struct argp_state *state) {
    if (key == ARGP_KEY_NO_ARGS) argp_error(state, "no LEVEL is given");
    return parse_optional_level(key, argument, state);
}

static error_t parse_cells(int key, char *argument, struct argp_state *state) {
    if (key != KEY_CELLS) return ARGP_ERR_UNKNOWN;
    *(const char **)state->input = argument;
    return 0;
}

static const struct argp_option data_options[] = {
    {"data", KEY_DATA, "DIR", 0,
     "A directory of .pk3 archives; LEVEL may then be a name inside them, such as maps/oa_dm1.bsp",
     0},
    {}};
static const struct argp_option cells_options[] = {
    {"cells", KEY_CELLS, "CHAIN", 0,
     "Plugin names or paths, separated by commas and each with any options, instead of the "
     "level's own: bsp,occlusion:shapes=1",
     0},
    {}};

const struct argp data_argp = {.options = data_options, .parser = parse_data};
const struct argp level_argp = {.options = data_options, .parser = parse_level};
const struct argp optional_level_argp = {.options = data_options, .parser = parse_optional_level};
const struct argp cells_argp = {.options = cells_options, .parser = parse_cells};
