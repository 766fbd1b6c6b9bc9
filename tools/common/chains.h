// Chooses the schemes and chains that apply to a level, for `viscell compare` and the demo.
#ifndef TOOLS_COMMON_CHAINS_H
#define TOOLS_COMMON_CHAINS_H

#include "common/base/name_table.h"
#include "tools/common/poses.h"

// Adds to `chains` each available plugin whose input data the level has, the recommended chains of
// those plugins, and `extra_chain`, which may be NULL.
void add_applicable_chains(name_table *chains, const scene_stats *stats, const char *extra_chain);

// Adds `chain` unless `chains` already contains it.
void add_chain(name_table *chains, const char *chain);

#endif
