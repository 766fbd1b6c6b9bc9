// Shrinks a failing scene by delta debugging (Zeller and Hildebrandt): removes successively shorter
// ranges of its arrays, and keeps each removal after which the same check still fails.
#include "common/base/clock.h"
#include "conform/checks/test_run.h"

#include <string.h>

// Bounds the number of child processes for one failure.
constexpr int MAX_RUN_COUNT = 400;
// While a hang is shrunk, the timeout is divided by this, so that several runs fit in the budget.
constexpr int HANG_TIMEOUT_DIVISOR = 20;

typedef struct shrink_state {
    test_job job;
    conform_scene *scene;
    vc_check check;
    test_result *latest_failure;
    uint32_t run_count;
    uint64_t deadline_ns;
} shrink_state;

static bool has_budget(const shrink_state *shrinker) {
    return shrinker->run_count < MAX_RUN_COUNT && vci_get_time_ns() < shrinker->deadline_ns;
}

static bool still_fails(shrink_state *shrinker) {
    test_result result;
    shrinker->run_count++;
    vci_run_child_job(&shrinker->job, &result);
    if (result.error.code || !(result.failed >> shrinker->check & 1)) return false;
    *shrinker->latest_failure = result;
    return true;
}

// Removes `length` items at `first`, and restores them unless the check still fails. `backup` has
// capacity for `*count` items.
static bool try_removing_range(shrink_state *shrinker, char *items, uint32_t *count,
                               size_t item_size, uint32_t first, uint32_t length, char *backup) {
    char *start = items + first * item_size;
    size_t tail_size = (*count - first) * item_size;
    memcpy(backup, start, tail_size);
    memcpy(start, backup + length * item_size, tail_size - length * item_size);
    *count -= length;
    if (still_fails(shrinker)) return true;
    memcpy(start, backup, tail_size);
    *count += length;
    return false;
}

// A generated scene owns its arrays, so `items` may be written although it is const.
static void shrink_array(shrink_state *shrinker, const void *items, uint32_t *count,
                         size_t item_size) {
    char *backup = vci_allocate(nullptr, *count, item_size);
    for (uint32_t range_length = *count; backup && range_length;
         range_length = range_length > 1 ? (range_length + 1) / 2 : 0)
        for (uint32_t first = 0; first < *count && has_budget(shrinker);) {
            uint32_t length = range_length < *count - first ? range_length : *count - first;
            if (!try_removing_range(shrinker, (char *)items, count, item_size, first, length,
                                    backup))
                first += length;
        }
    vci_free(nullptr, backup);
}

// Most failures need only the last query, and queries take most of the time.
static void remove_earlier_queries(shrink_state *shrinker) {
    conform_scene *scene = shrinker->scene;
    uint32_t count = scene->steps.count, kept_count = 0;
    scene_step *original_steps =
        vci_arena_copy(&scene->arena, scene->steps.items, count, sizeof *original_steps);
    if (!original_steps) return;
    for (uint32_t i = 0; i < count; i++)
        if (original_steps[i].type != STEP_QUERY || i + 1 == count)
            scene->steps.items[kept_count++] = original_steps[i];
    scene->steps.count = kept_count;
    if (kept_count == count || still_fails(shrinker)) return;
    memcpy(scene->steps.items, original_steps, count * sizeof *original_steps);
    scene->steps.count = count;
}

static void remove_leaf_lists(shrink_state *shrinker) {
    vc_bsp *bsp = &shrinker->scene->bsp, original_bsp = *bsp;
    vc_bsp_leaf *unlisted_leaves = vci_arena_copy(&shrinker->scene->arena, bsp->leaves,
                                                  bsp->leaf_count, sizeof *unlisted_leaves);
    if (!unlisted_leaves) return;
    for (uint32_t i = 0; i < bsp->leaf_count; i++)
        unlisted_leaves[i].first_entity = unlisted_leaves[i].entity_count = 0;
    bsp->leaves = unlisted_leaves;
    bsp->leaf_entity_count = 0;
    if (!still_fails(shrinker)) *bsp = original_bsp;
}

void vci_shrink_scene(test_job job, conform_scene *scene, vc_check check, test_result *result) {
    shrink_state shrinker = {job, scene, check, result,
                             .deadline_ns = vci_get_time_ns() + (uint64_t)(job.seconds * 1e9)};
    if (check == VC_CHECK_HANG) shrinker.job.seconds /= HANG_TIMEOUT_DIVISOR;
    shrinker.job.fatal_checks = 1U << check;
    if (result->failed_steps[check] < scene->steps.count)
        scene->steps.count = result->failed_steps[check] + 1;
    remove_earlier_queries(&shrinker);
    shrink_array(&shrinker, scene->steps.items, &scene->steps.count, sizeof(scene_step));
    if (scene->level) return;
    remove_leaf_lists(&shrinker);
    shrink_array(&shrinker, scene->rooms.portals, &scene->rooms.portal_count, sizeof(vc_portal));
    // Removing a room that a portal names makes the data invalid, which would itself fail
    // VC_CHECK_CALLS.
    if (check != VC_CHECK_CALLS)
        shrink_array(&shrinker, scene->rooms.rooms, &scene->rooms.room_count, sizeof(vc_room));
    shrink_array(&shrinker, scene->groups.groups, &scene->groups.group_count, sizeof(vc_group));
    shrink_array(&shrinker, scene->regions.regions, &scene->regions.region_count,
                 sizeof(vc_region));
    shrink_array(&shrinker, scene->occluders.occluders, &scene->occluders.occluder_count,
                 sizeof(vc_occluder));
}
