// Replays the same cameras through each chain, and checks each result against the reference rays.
#ifndef TOOLS_CLI_COMPARE_COMPARISON_H
#define TOOLS_CLI_COMPARE_COMPARISON_H

#include "tools/cli/replayer.h"
#include "tools/common/chains.h"
#include "tools/common/top_down_map.h"

#ifdef HAVE_EMBREE
constexpr bool HAS_RAY_CASTER = true;
#else
constexpr bool HAS_RAY_CASTER = false;
#endif

typedef struct chain_result {
    const char *chain;
    double mean_ns, mean_entity_count, mean_triangle_count; // for one query
    uint64_t missed_count; // visible but culled by mistake, summed over the cameras
    uint64_t hidden_count; // the same, but culled on purpose
    char *first_miss;      // its camera line and explanation, or NULL
    uint8_t *outcomes;     // a cull_outcome for each id, at the first camera
} chain_result;

typedef struct chain_comparison {
    const vc_level *level;
    const vc_level *unbaked_level; // for the rays, so that no error of a bake reaches them
    const char *path;
    camera_list cameras;
    bool has_occluders;

    uint32_array *visible_ids; // for each camera, the ids that the reference rays hit
    uint64_t *blocking_doors;  // a bitset of the doors that block rays or have a panel
    chain_result reference;    // the mean entity and triangle counts of `visible_ids`
    DYNAMIC_ARRAY(chain_result) results;
} chain_comparison;

// Sets `visible_ids`, `blocking_doors` and `reference`. Without Embree each camera's list is
// empty.
void find_reference_visibility(chain_comparison *comparison);
// Adds a result for each chain. One that cannot be set up is skipped with a warning, unless
// `are_required` is set or it is the level's own.
void run_comparison(chain_comparison *comparison, const name_table *chains, bool are_required);
void release_comparison(chain_comparison *comparison);

// The estimated cost of a frame is its query time plus these costs for each entity and triangle
// that the query keeps.
constexpr int ENTITY_COST_NS = 500;
constexpr int TRIANGLE_COST_NS = 1;
// Returns the chain with the cheapest frame among those that miss nothing, or NULL.
const chain_result *find_best_chain(const chain_comparison *comparison);

void print_table(const chain_comparison *comparison);
void print_json(const chain_comparison *comparison);
void write_map_image(const chain_comparison *comparison, const char *path);

#endif
