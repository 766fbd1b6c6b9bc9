// Lists the plugins whose data a level has, and the recommended chains of them.
#include "tools/common/chains.h"

#include "tools/common/program.h"

#include <string.h>

void add_chain(name_table *chains, const char *chain) {
    if (vci_name_table_insert(chains, &default_allocator, chain) == VC_NONE)
        exit_with_error("out of memory");
}

typedef struct plugin_search {
    const scene_stats *stats;
    name_table applicable_names;
} plugin_search;

static void add_plugin_if_applicable(void *user, const vc_plugin_report *report) {
    plugin_search *search = user;
    const vc_plugin *plugin = report->plugin;
    if (!plugin || report->shadowed) return;
    bool reads_meshes = plugin->flags & VC_PLUGIN_READS_SHAPES;
    bool is_applicable =
        reads_meshes ? search->stats->has_occluders : !plugin->reads || !*plugin->reads;
    for (const char *const *kind = plugin->reads; kind && *kind; kind++)
        is_applicable |= vc_stage_data(search->stats->stage, *kind) != nullptr;
    if (is_applicable) add_chain(&search->applicable_names, report->name);
}

// Each row yields the chain of its applicable schemes, provided that the first one is applicable.
static const char *const recommended_chains[][3] = {
    {"octree", "visgroup", "absportal"},
    {"bsp", "visgroup", "absportal"},
    {"absportal", "visgroup"},
    {"portal", "visgroup"},
    {"octree", "occlusion"},
    {"bsp", "occlusion"},
    {"portal", "occlusion"},
    {"portal", "occlusion:shapes=1"},
};

static bool is_scheme_applicable(const name_table *applicable_names, const char *scheme) {
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(scheme, ":"), scheme);
    return vci_name_table_find(applicable_names, name) != VC_NONE;
}

void add_applicable_chains(name_table *chains, const scene_stats *stats, const char *extra_chain) {
    plugin_search search = {.stats = stats};
    CHECK_OR_EXIT(vc_stage_list_plugins(stats->stage, add_plugin_if_applicable, &search, &error));
    static const char *const simplest_first[] = {"octree",   "quadtree",  "bsp",      "portal",
                                                 "visgroup", "absportal", "occlusion"};
    for (size_t i = 0; i < countof(simplest_first); i++)
        if (is_scheme_applicable(&search.applicable_names, simplest_first[i]))
            add_chain(chains, simplest_first[i]);
    for (uint32_t i = 0; i < search.applicable_names.list.count; i++)
        add_chain(chains, search.applicable_names.list.items[i]);

    for (size_t i = 0; i < countof(recommended_chains); i++) {
        if (!is_scheme_applicable(&search.applicable_names, recommended_chains[i][0])) continue;
        char chain[96] = "";
        for (size_t k = 0; k < countof(recommended_chains[i]) && recommended_chains[i][k]; k++)
            if (is_scheme_applicable(&search.applicable_names, recommended_chains[i][k]))
                vci_append_format(chain, sizeof chain, "%s%s", k ? "," : "",
                                  recommended_chains[i][k]);
        add_chain(chains, chain);
    }
    if (extra_chain && *extra_chain) add_chain(chains, extra_chain);
    vci_name_table_free(&search.applicable_names, &default_allocator);
}
