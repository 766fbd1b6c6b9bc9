// A plugin that culls every third entity, visible or not, for the tests of checks that must report
// it.
#include <viscell/cell.h>

static uint32_t filter_ids(const void *, const vc_pass *, uint32_t *ids, uint32_t count) {
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (ids[i] % 3 != 1) ids[kept_count++] = ids[i];
    return kept_count;
}

VC_PLUGIN(overculling) = {VC_PLUGIN_HEAD, .name = "overculling",
                          .summary = "Culls every third entity", .narrow = filter_ids};
