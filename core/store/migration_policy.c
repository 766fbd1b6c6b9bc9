// Implements the cost model of migration_policy.h.
#include "core/store/migration_policy.h"

#include "common/geometry/aabb.h"

// Costs measured by bench/motion. Only their ratios matter.
constexpr float TREE_COMMIT_NS = 60; // The fixed cost of a commit that updates the tree.
constexpr float TREE_MOVE_NS = 20;
constexpr float UNCACHED_TREE_MOVE_NS = 60; // Above MAX_CACHED_ENTITY_COUNT.
constexpr float TREE_BUILD_NS = 50;         // For each entity.
constexpr float ROUND_TRIP_NS = 250;        // Leaving the tree and returning, with the later sort.
constexpr float LINEAR_TEST_NS = 0.35F;     // Testing one dynamic entity in one query.

// Fixed costs, in entities: of having a dynamic list, for each query; and of restarting a scheme.
constexpr float DYNAMIC_LIST_OVERHEAD = 32;
constexpr float RESTART_OVERHEAD = 200;

constexpr uint32_t MAX_CACHED_ENTITY_COUNT = 250'000;
// Below this entity count a tree saves few tests.
constexpr uint32_t SMALL_STAGE_THRESHOLD = 1024;

// The fraction of the tree's update cost that is spent on migrating entities that may not move
// again.
constexpr float SPECULATION_FRACTION = 1.0F / 32;
// Under MIGRATE_WITHIN_BUDGET, migration stops at this fraction of the entities, so that a query by
// itself stays nearly as fast as in a new tree.
constexpr float MAX_DYNAMIC_FRACTION = 0.02F;
// The tree must lose this many frames' update cost before all moving entities migrate, so that a
// single event, such as an origin shift, does not empty it.
constexpr float LOSING_FRAME_COUNT = 3;

// The counts and the estimated costs of one frame.
typedef struct frame_costs {
    float entity_count, dynamic_count, move_count, dynamic_move_count;
    float move_ns;        // The cost of one move in the tree.
    float update_ns;      // The cost of the frame's moves, if all were in the tree.
    float test_ns;        // The cost of one dynamic entity to the frame's queries.
    float tree_saving_ns; // What a tree of all entities would save them, against a linear scan.
} frame_costs;

static frame_costs estimate_frame_costs(const migration_policy *policy, uint32_t entity_count,
                                        uint32_t dynamic_count, uint64_t query_count) {
    frame_costs frame = {.entity_count = (float)entity_count,
                         .dynamic_count = (float)dynamic_count,
                         .move_count = policy->move_count,
                         .dynamic_move_count = policy->dynamic_move_count,
                         .move_ns = entity_count > MAX_CACHED_ENTITY_COUNT ? UNCACHED_TREE_MOVE_NS
                                                                           : TREE_MOVE_NS,
                         .test_ns = LINEAR_TEST_NS * (float)query_count};
    // A tree avoids nearly all the tests of a linear scan, unless it is small.
    const uint32_t avoided_test_count = entity_count < SMALL_STAGE_THRESHOLD
                                            ? entity_count / 8
                                            : entity_count - SMALL_STAGE_THRESHOLD * 2 / 3;
    frame.tree_saving_ns = frame.test_ns * (float)avoided_test_count;
    frame.update_ns = frame.move_count > 0 ? TREE_COMMIT_NS + frame.move_count * frame.move_ns : 0;
    return frame;
}

// Updates excess_cost_ns, and returns true if the tree costs more than a linear scan. A frame with
// no moves, as when a game's logic runs at a lower rate than its rendering, subtracts only what the
// tree saves in it.
static bool update_excess_cost(migration_policy *policy, const frame_costs *frame) {
    policy->excess_cost_ns =
        max_float(policy->excess_cost_ns + frame->update_ns - frame->tree_saving_ns, 0);
    const float migrating_count =
        max_float(frame->move_count, frame->entity_count < (float)SMALL_STAGE_THRESHOLD
                                         ? frame->entity_count
                                         : frame->dynamic_count);
    if (policy->mode >= MIGRATE_ALL_MOVING) {
        policy->excess_cost_ns =
            min_float(policy->excess_cost_ns,
                      LOSING_FRAME_COUNT * TREE_COMMIT_NS + ROUND_TRIP_NS * migrating_count);
        return policy->excess_cost_ns > 0;
    }
    return frame->update_ns > frame->tree_saving_ns &&
           policy->excess_cost_ns >=
               LOSING_FRAME_COUNT * (TREE_COMMIT_NS + frame->move_ns * migrating_count);
}

// Updates migration_budget, and returns false if the dynamic list has lost enough time to be
// emptied. The budget receives half of what the list saves, all that it loses, and
// SPECULATION_FRACTION of what it would save if the entities that moved in the tree did so in every
// frame.
static bool update_migration_budget(migration_policy *policy, const frame_costs *frame) {
    const float avoided_update_ns = frame->dynamic_move_count * frame->move_ns;
    const float saving_ns =
        frame->dynamic_count > 0
            ? avoided_update_ns - frame->test_ns * (frame->dynamic_count + DYNAMIC_LIST_OVERHEAD)
            : 0;
    const float potential_saving_ns =
        frame->update_ns - avoided_update_ns -
        frame->test_ns * (frame->move_count - frame->dynamic_move_count + DYNAMIC_LIST_OVERHEAD);
    const float budget =
        policy->migration_budget + (min_float(saving_ns, saving_ns / 2) +
                                    max_float(potential_saving_ns, 0) * SPECULATION_FRACTION) /
                                       ROUND_TRIP_NS;
    const bool is_at_limit = max_float(frame->move_count, frame->dynamic_count) >
                             frame->entity_count * MAX_DYNAMIC_FRACTION;
    const float max_budget =
        is_at_limit ? 0 : frame->dynamic_count / 4 + frame->move_count * SPECULATION_FRACTION + 1;
    const float min_budget = -frame->dynamic_count / 2;
    policy->migration_budget = max_float(min_float(budget, max_budget), min_budget);
    return budget >= min_budget;
}

// Updates idle_cost_ns and the backoff, and returns true if a full rebuild is due.
static bool update_idle_cost(migration_policy *policy, const frame_costs *frame) {
    const float cost_ns = min_float(frame->test_ns * frame->dynamic_count, frame->tree_saving_ns);
    policy->rebuild_backoff_ns =
        max_float(policy->rebuild_backoff_ns - (frame->tree_saving_ns - cost_ns), 0);
    policy->idle_cost_ns = frame->move_count > 0 ? 0 : policy->idle_cost_ns + cost_ns;
    return policy->idle_cost_ns >
           TREE_BUILD_NS * (frame->entity_count + RESTART_OVERHEAD) + policy->rebuild_backoff_ns;
}

bool vci_update_migration_policy(migration_policy *policy, uint32_t entity_count,
                                 uint32_t dynamic_count, uint64_t change_count,
                                 uint64_t query_count) {
    policy->move_count += (float)change_count;
    // Without queries the tree is kept at any cost, since many queries may follow.
    if (!query_count) return false;
    const frame_costs frame =
        estimate_frame_costs(policy, entity_count, dynamic_count, query_count);
    policy->move_count = policy->dynamic_move_count = 0;
    if (update_excess_cost(policy, &frame))
        policy->mode = entity_count < SMALL_STAGE_THRESHOLD ? MIGRATE_ALL : MIGRATE_ALL_MOVING;
    else
        policy->mode =
            update_migration_budget(policy, &frame) ? MIGRATE_WITHIN_BUDGET : MIGRATE_BACK_TO_TREE;

    // A stationary entity returns to the tree once its tests have cost as much as a round trip.
    // Under MIGRATE_BACK_TO_TREE, each frame spends as long on returning entities as on testing
    // them.
    const float slots_per_ns =
        policy->mode == MIGRATE_BACK_TO_TREE ? 1 / TREE_MOVE_NS : 1 / ROUND_TRIP_NS;
    const float sweep_quota =
        min_float(policy->sweep_quota + frame.test_ns * frame.dynamic_count * slots_per_ns,
                  frame.dynamic_count);
    policy->sweep_quota = policy->mode == MIGRATE_ALL ? 0 : sweep_quota;
    return update_idle_cost(policy, &frame);
}
