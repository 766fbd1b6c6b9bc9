// The cost model that decides which moving entities leave the tree for the dynamic list.
//
// One move costs the tree about as much as 50 box tests, so an entity that moves in every frame is
// cheaper in the dynamic list unless a frame has many queries. But its future moves are unknown,
// and leaving the tree and returning is expensive. The policy therefore keeps two balances:
//
// - excess_cost_ns: once the tree costs more than a linear scan of all entities, every entity that
//   moves becomes dynamic.
// - migration_budget: otherwise, entities migrate only as fast as the list's savings cover the
// cost.
//
// As in the ski rental problem, the policy changes mode only after the old mode has lost about as
// much time as the change will take. Query results are the same in every mode.
#ifndef CORE_STORE_MIGRATION_POLICY_H
#define CORE_STORE_MIGRATION_POLICY_H

#include <stdint.h>

// Which entities go to the dynamic list. Code relies on the order of these values.
typedef enum migration_mode {
    MIGRATE_WITHIN_BUDGET, // Entities that move, as far as migration_budget allows.
    MIGRATE_BACK_TO_TREE,  // None: the list costs more than it saves, and is being emptied.
    MIGRATE_ALL_MOVING,    // All that move: tree updates cost more than the tree saves.
    MIGRATE_ALL,           // All: the same, with too few entities for both a tree and a list.
} migration_mode;

// All zero is the initial state. A frame lasts from one commit that follows a query to the next.
typedef struct migration_policy {
    // The outputs. The store decrements the budget and the quota as it uses them.
    migration_mode mode;
    float migration_budget; // How many more entities may become dynamic; it may be negative.
    float sweep_quota;      // How many dynamic entities to check for having stopped.

    float move_count;         // In this frame.
    float dynamic_move_count; // How many of those were moves of dynamic entities.
    float excess_cost_ns;     // How much more than a linear scan the tree has cost recently.
    float idle_cost_ns;       // What the dynamic list has cost queries since the last move.
    float rebuild_backoff_ns; // How far idle_cost_ns must exceed the cost of a new tree.
} migration_policy;

// Call once for each commit, with the changes and queries since the last call. `entity_count`
// includes the `dynamic_count` dynamic entities. Returns true if these have been stationary for so
// long that a full rebuild would already have saved its cost.
bool vci_update_migration_policy(migration_policy *policy, uint32_t entity_count,
                                 uint32_t dynamic_count, uint64_t change_count,
                                 uint64_t query_count);

// Returns the policy for that rebuilt tree. If its entities also migrate before it has saved its
// cost, the next rebuild waits longer: an exponential backoff.
static inline migration_policy make_policy_after_rebuild(const migration_policy *old_policy) {
    return (migration_policy){.rebuild_backoff_ns = 2 * old_policy->idle_cost_ns};
}

#endif
