// The command-line options that several subcommands and the demo have in common.
#ifndef TOOLS_COMMON_OPTIONS_H
#define TOOLS_COMMON_OPTIONS_H

#include "tools/common/program.h"

// Child parsers whose input is a vc_level_desc. `data_argp` reads --data and sets the logger.
// `level_argp` also reads one required LEVEL, and `optional_level_argp` one optional LEVEL.
extern const struct argp data_argp, level_argp, optional_level_argp;
#define LEVEL_HELP                                                                                 \
    "LEVEL is a level file (.json), a Quake 3 map (.bsp), a mesh scene (.gltf, .glb, .obj, "       \
    ".fbx) or a baked level (.vcb)."
// Reads --cells; its input is a `const char *`.
extern const struct argp cells_argp;

// Each function parses the `argument` of `option`, and exits with a usage error if it is invalid.
//
// Returns a decimal integer in [min, max].
uint64_t parse_integer(const struct argp_state *state, const char *option, const char *argument,
                       uint64_t min, uint64_t max);
// Returns a finite number above 0.
double parse_positive_number(const struct argp_state *state, const char *option,
                             const char *argument);
// Parses X,Y,Z:X,Y,Z into `points`.
void parse_point_pair(const struct argp_state *state, const char *option, const char *argument,
                      float points[2][3]);

#endif
