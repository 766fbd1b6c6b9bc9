// Computes each chain's time, kept entities and misses, and selects the best chain.
#include "tools/cli/compare/comparison.h"

#include "common/base/bitset.h"
#include "tools/cli/compare/ray_caster.h"

#include <string.h>

static void add_to_mean(const chain_comparison *comparison, chain_result *result, vc_ids ids) {
    uint64_t triangle_count = 0;
    for (uint32_t i = 0; i < ids.count; i++)
        triangle_count += comparison->level->entities[ids.ids[i]].triangle_count;
    result->mean_entity_count += (double)ids.count / comparison->cameras.count;
    result->mean_triangle_count += (double)triangle_count / comparison->cameras.count;
}

void find_reference_visibility(chain_comparison *comparison) {
    comparison->visible_ids =
        allocate_zeroed(comparison->cameras.count, sizeof *comparison->visible_ids);
#ifdef HAVE_EMBREE
    uint64_t *moving_ids =
        allocate_zeroed(bitset_word_count(comparison->level->entity_count), sizeof *moving_ids);
    for (const camera_record *camera = comparison->cameras.items;
         camera < comparison->cameras.items + comparison->cameras.count; camera++)
        for (uint32_t i = 0; i < camera->line->move_count; i++)
            if (camera->line->moves[i].id < comparison->level->entity_count)
                bitset_insert(moving_ids, camera->line->moves[i].id);
    camera_replayer replayer = open_replayer(comparison->level, comparison->path, "");
    ray_caster *caster = create_ray_caster(comparison->unbaked_level, replayer.stage, moving_ids);
    comparison->blocking_doors = allocate_zeroed(bitset_word_count(vc_door_count(replayer.stage)),
                                                 sizeof *comparison->blocking_doors);
    add_blocking_doors(caster, comparison->blocking_doors);
    for (uint32_t i = 0; i < comparison->cameras.count; i++) {
        const camera_record *camera = &comparison->cameras.items[i];
        apply_camera(&replayer, camera);
        if (camera->line->move_count) update_moving_geometry(caster);
        comparison->visible_ids[i] = find_visible_entities(caster, camera->line, nullptr);
        add_to_mean(comparison, &comparison->reference,
                    (vc_ids){comparison->visible_ids[i].items, comparison->visible_ids[i].count});
    }
    destroy_ray_caster(caster);
    close_replayer(&replayer);
    free(moving_ids);
#endif
}

// The state of one chain's replay.
typedef struct chain_run {
    chain_comparison *comparison;
    camera_replayer *replayer;
    chain_result result;
    uint64_t *kept_set; // a bitset of ids, which is empty between uses
} chain_run;

// Returns the ids of `expected` that are not in `ids`.
static uint32_array find_absent_ids(chain_run *run, vc_ids ids, const uint32_array *expected) {
    uint32_array absent = {};
    for (uint32_t i = 0; i < ids.count; i++) bitset_insert(run->kept_set, ids.ids[i]);
    for (uint32_t i = 0; i < expected->count; i++)
        if (!bitset_contains(run->kept_set, expected->items[i]))
            PUSH_OR_EXIT(absent, expected->items[i]);
    bitset_clear_sparse(run->kept_set, ids.ids, ids.count);
    return absent;
}

// Removes from `missed` what is visible only through a declared wall whose occluder the near
// plane clips. That depends on the chain, so the rays are cast again.
static void remove_behind_clipped_walls(chain_run *run, const camera_record *camera,
                                        uint32_array *missed) {
#ifdef HAVE_EMBREE
    const vc_level *level = run->comparison->unbaked_level;
    const vc_stage *stage = run->replayer->stage;
    const camera_rays rays = make_rays_from_line(camera->line);
    clipped_walls walls = find_clipped_walls(level, stage, &rays, &camera->line->observer);
    if (walls.declared_boxes.count) {
        uint64_t *no_ids = allocate_zeroed(bitset_word_count(level->entity_count), sizeof *no_ids);
        ray_caster *caster = create_ray_caster(level, stage, no_ids);
        uint32_array visible = find_visible_entities(caster, camera->line, &walls);
        uint32_array hidden = find_absent_ids(run, (vc_ids){visible.items, visible.count}, missed);
        uint32_array remaining = find_absent_ids(run, (vc_ids){hidden.items, hidden.count}, missed);
        ARRAY_FREE(&default_allocator, *missed);
        *missed = remaining;
        ARRAY_FREE(&default_allocator, hidden);
        ARRAY_FREE(&default_allocator, visible);
        destroy_ray_caster(caster);
        free(no_ids);
    }
    release_clipped_walls(&walls);
#else
    (void)run, (void)camera, (void)missed;
#endif
}

// Returns the ids of `culled_visible` that are culled by mistake. It repeats the query without what
// the author hides on purpose: groups' distances, and doors that have no geometry to block a ray.
static uint32_array find_missed(chain_run *run, const camera_record *camera,
                                const uint32_array *culled_visible) {
    camera_replayer *replayer = run->replayer;
    if (!culled_visible->count ||
        has_undrawn_declared_walls(replayer->level, replayer->stage, camera->line->layers))
        return (uint32_array){};
    for (uint32_t door = 0; door < vc_door_count(replayer->stage); door++)
        if (!bitset_contains(run->comparison->blocking_doors, door))
            CHECK_OR_EXIT(vc_door_set(replayer->stage, door, true, &error));
    vc_observer observer = camera->line->observer;
    observer.ignore_distance = true;
    vc_ids visible;
    CHECK_OR_EXIT(vc_query_run(replayer->query, &observer, &visible, &error));
    uint32_array missed = find_absent_ids(run, visible, culled_visible);
    if (missed.count) remove_behind_clipped_walls(run, camera, &missed);
    if (missed.count && !run->result.first_miss) {
        vc_explanation explanation;
        entity_name_buffer buffer;
        CHECK_OR_EXIT(
            vc_query_explain(replayer->query, &observer, *missed.items, &explanation, &error));
        run->result.first_miss = format_string(
            "camera line %zu, id %u: %s: %s", camera->line_number, *missed.items,
            get_entity_name(replayer->level, *missed.items, buffer), explanation.text);
    }
    return missed;
}

static void set_outcomes(uint8_t *outcomes, const uint32_t *ids, uint32_t count,
                         cull_outcome outcome) {
    for (uint32_t i = 0; i < count; i++) outcomes[ids[i]] = (uint8_t)outcome;
}

static void evaluate_result(void *user, uint32_t index, vc_ids visible, uint64_t nanoseconds) {
    chain_run *run = user;
    const chain_comparison *comparison = run->comparison;
    const uint32_array *reference_ids = &comparison->visible_ids[index];
    run->result.mean_ns += (double)nanoseconds / comparison->cameras.count;
    add_to_mean(comparison, &run->result, visible);
    if (!index) set_outcomes(run->result.outcomes, visible.ids, visible.count, OUTCOME_KEPT);

    uint32_array culled_visible = find_absent_ids(run, visible, reference_ids);
    uint32_array missed = find_missed(run, &comparison->cameras.items[index], &culled_visible);
    run->result.missed_count += missed.count;
    run->result.hidden_count += culled_visible.count - missed.count;
    if (!index) {
        set_outcomes(run->result.outcomes, reference_ids->items, reference_ids->count,
                     OUTCOME_SEEN);
        set_outcomes(run->result.outcomes, culled_visible.items, culled_visible.count,
                     OUTCOME_CULLED);
        set_outcomes(run->result.outcomes, missed.items, missed.count, OUTCOME_MISSED);
    }
    ARRAY_FREE(&default_allocator, culled_visible);
    ARRAY_FREE(&default_allocator, missed);
}

void run_comparison(chain_comparison *comparison, const name_table *chains, bool are_required) {
    uint64_t *kept_set =
        allocate_zeroed(bitset_word_count(comparison->level->entity_count), sizeof *kept_set);
    for (uint32_t i = 0; i < chains->list.count; i++) {
        camera_replayer replayer = open_replayer(comparison->level, comparison->path, "");
        replayer.chain = chains->list.items[i];
        vc_error error;
        if (vc_stage_set_chain(replayer.stage, replayer.chain, &error) == VC_OK) {
            chain_run run = {comparison,
                             &replayer,
                             {.chain = replayer.chain,
                              .outcomes = allocate_zeroed(comparison->level->entity_count, 1)},
                             kept_set};
            time_replay(&replayer, &comparison->cameras, TIMING_PASS_COUNT, evaluate_result, &run);
            PUSH_OR_EXIT(comparison->results, run.result);
        } else if (are_required || (comparison->level->chain &&
                                    strcmp(replayer.chain, comparison->level->chain) == 0)) {
            exit_with_error("%s: %s", comparison->path, error.message);
        } else {
            print_message("warning: %s is left out: %s", replayer.chain, error.message);
        }
        close_replayer(&replayer);
    }
    free(kept_set);
}

void release_comparison(chain_comparison *comparison) {
    for (uint32_t i = 0; i < comparison->results.count; i++) {
        free(comparison->results.items[i].first_miss);
        free(comparison->results.items[i].outcomes);
    }
    for (uint32_t i = 0; i < comparison->cameras.count; i++)
        ARRAY_FREE(&default_allocator, comparison->visible_ids[i]);
    free(comparison->visible_ids);
    free(comparison->blocking_doors);
    ARRAY_FREE(&default_allocator, comparison->results);
    release_camera_list(&comparison->cameras);
}

static double estimate_frame_cost(const chain_result *result) {
    return result->mean_ns + ENTITY_COST_NS * result->mean_entity_count +
           TRIANGLE_COST_NS * result->mean_triangle_count;
}

const chain_result *find_best_chain(const chain_comparison *comparison) {
    const chain_result *best = nullptr;
    for (uint32_t i = 0; i < comparison->results.count; i++) {
        const chain_result *result = &comparison->results.items[i];
        if (!result->missed_count &&
            (!best || estimate_frame_cost(result) < estimate_frame_cost(best)))
            best = result;
    }
    return best;
}
