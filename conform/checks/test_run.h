// A test run executes one scene on several Stages in lockstep, and checks each after every commit
// and query. A failure ends its step, and also the run if the Stages are no longer usable.
#ifndef CONFORM_CHECKS_TEST_RUN_H
#define CONFORM_CHECKS_TEST_RUN_H

#include "common/base/message.h"
#include "conform/checks/tracking_heap.h"
#include "conform/generators/mutate.h"
#include "conform/reference/reference.h"

#include <viscell/conform.h>

// The result of a job. It has no pointers, because a child process returns it in shared memory.
typedef struct test_result {
    bool finished;
    // A new scheme is running on mutated data that may break its format. A crash or a hang then
    // only ends the scene.
    bool has_unvalidated_data;
    vc_error error; // An error of the test itself, and not of the plugin.
    plugin_profile profile;
    char activity[96];      // The plugin call in progress, for the message of a crash or a hang.
    uint32_t step, queries; // The index of the current step, and the number of queries run.
    uint32_t failed_steps[VC_CHECK_COUNT]; // By vc_check: the step of its first failure.
    uint32_t ran, failed;                  // A bit for each vc_check.
    char messages[VC_CHECK_COUNT][400];
    vc_conform_culling culling;
} test_result;

// The work of one child process.
typedef struct test_job {
    const vc_conform_desc *desc;
    const plugin_profile *profile;
    const conform_scene *scene;
    double seconds; // The timeout of one activity.
    void (*run)(const struct test_job *job, test_result *result);
    uint32_t fatal_checks; // A bit for each further check whose failure ends the test run.
} test_job;

// child_process.c. Runs `job` in a child process, and records a crash or a hang as a failure.
void vci_run_child_job(const test_job *job, test_result *result);
// Records that `activity` is about to call the plugin, and restarts the timeout. A null `activity`
// stops the timer, so that the reference's time does not count.
void vci_set_child_activity(const test_job *job, test_result *result, const char *activity,
                            const char *message_suffix);

// shrink.c. Removes from `scene` whatever `check` still fails without, and updates `result`.
void vci_shrink_scene(test_job job, conform_scene *scene, vc_check check, test_result *result);

// The two values of test_job.run. The first, in profile.c, fills in `result->profile`.
void vci_load_plugin_profile(const test_job *job, test_result *result);
void vci_run_scene(const test_job *job, test_result *result);

// The configuration in which a Stage runs the plugin.
typedef enum stage_role {
    STANDALONE,     // The only scheme of its chain.
    CHAINED,        // Second in a chain, after the id filter, and with a thread pool.
    OTHER_SIMD,     // On a SIMD instruction set other than the best.
    FAULT_INJECTED, // Its allocations fail, one after another.
    REBUILT,        // It creates a new scheme whenever the level data changes.
} stage_role;

// The id filter is a scheme that culls an arbitrary fifth of the entities.
static inline bool id_filter_keeps(uint32_t id) { return id % 5 != 3; }

// The plugin on one Stage.
typedef struct test_stage {
    stage_role role;
    char message_suffix[64]; // Names the role in failure messages.
    tracking_heap heap;
    vc_stage *stage;
    vc_query *query;
    uint32_t scheme;           // The plugin's index in the chain.
    uint64_t result_hash;      // The hash of the last query's ids.
    uint32_array cell_parents; // By Cell id.
    uint32_array cell_order;   // The Cells in use, parents first.
} test_stage;

// STANDALONE, CHAINED, two of OTHER_SIMD, and FAULT_INJECTED.
constexpr int MAX_STAGE_COUNT = 5;
// The number of recent observers that the thread check repeats.
constexpr int MAX_OBSERVER_COUNT = 8;

typedef struct test_run {
    const test_job *job;
    conform_scene *scene; // A copy of the job's scene, with the current level data.
    test_result *result;
    reference_state reference;
    vc_pool *pool;
    test_stage stages[MAX_STAGE_COUNT];
    uint32_t stage_count;
    uint32_t *ids; // By scene_step.entity: the id in the Stages, or VC_NONE.
    uint8_t *kept; // By id: whether it is in the current query's result.
    bool step_failed, has_edits, has_chain, has_removed, has_mutated_data;
    vc_observer observers[MAX_OBSERVER_COUNT]; // A ring buffer of the latest observers.
    uint32_t observer_count;
    char data_change[MUTATION_DESCRIPTION_SIZE]; // Describes the latest change to the level data.
} test_run;

// Records a failure of `check` unless `condition` is true, and returns `condition`.
#define CHECK_THAT(run, tested, check, condition, ...)                                             \
    ((run)->result->ran |= 1U << (check),                                                          \
     (condition) || vci_record_check_failure(run, tested, check, __VA_ARGS__))
// Evaluates a call that may use `&error`. Unless it gives VC_OK, records a failure and returns from
// the enclosing function.
#define CALL_OR_RETURN(run, tested, ...)                                                           \
    do {                                                                                           \
        vc_error error;                                                                            \
        if ((__VA_ARGS__) != VC_OK) {                                                              \
            vci_record_call_failure(run, tested, &error);                                          \
            return;                                                                                \
        }                                                                                          \
    } while (0)

// Records the first failure of `check`, with a printf-style message. Returns false.
PRINTF_FORMAT(4, 5)
bool vci_record_check_failure(test_run *run, const test_stage *tested, vc_check check,
                              const char *format, ...);
void vci_record_call_failure(test_run *run, const test_stage *tested, const vc_error *error);
static inline bool has_run_ended(const test_run *run) {
    const uint32_t fatal = 1U << VC_CHECK_CALLS | 1U << VC_CHECK_TREE | 1U << VC_CHECK_PLACEMENT |
                           1U << VC_CHECK_MEMORY;
    return run->step_failed || run->result->failed & (fatal | run->job->fatal_checks) ||
           run->result->error.code;
}
static inline bool is_assigned_to_cell(const entity_state *entity) {
    constexpr uint32_t BYPASS_FLAGS =
        VC_ENTITY_HIDDEN | VC_ENTITY_ALWAYS_VISIBLE | VC_ENTITY_FRUSTUM_ONLY;
    return entity->exists && !(entity->description.flags & BYPASS_FLAGS);
}

// cells.c. Call it after a commit.
void vci_check_cell_tree(test_run *run, test_stage *tested);
// query_results.c. Call it after vci_reference_classify_entities for the same observer.
void vci_check_query_result(test_run *run, test_stage *tested, const vc_observer *observer);
// Checks only the view's targets, and casts a ray only at one that is culled.
void vci_check_sight_targets(test_run *run, test_stage *tested, const vc_observer *observer);
// Sets `run->kept` from `visible`.
void vci_mark_kept_entities(test_run *run, vc_ids visible);
// Returns a hash that does not depend on the order of the ids.
uint64_t vci_hash_ids(vc_ids visible);
// data_updates.c
void vci_update_level_data(test_run *run, uint64_t seed);
void vci_check_updated_scheme(test_run *run, const vc_observer *observer);
// runtime_checks.c
void vci_check_purity(test_run *run, test_stage *tested, const vc_observer *observer);
void vci_check_explanations(test_run *run, test_stage *tested, const vc_observer *observer);
void vci_check_threads(test_run *run, test_stage *tested);
void vci_check_malloc_leaks(test_run *run, test_stage *tested);

#endif
