// Checks a scheme's behavior apart from visibility: purity, explanations, thread safety and leaks.
#include "common/base/random.h"
#include "conform/checks/test_run.h"

// An explanation repeats the query, so only a few entities of each are sampled.
constexpr int EXPLAINED_ENTITY_COUNT = 3;
// More tasks than threads, each of which repeats its queries, so that they overlap.
constexpr int CONCURRENT_TASK_COUNT = 8;
constexpr int REPEATS_PER_TASK = 2;
// malloc's heap may grow for other reasons, but not this many times in a row.
constexpr int RESTART_COUNT = 24;

// Runs the `count` observers, starting at index `first`, on a new vc_query. Writes the hash of each
// result to `hashes`, or 0 if a call fails.
static void hash_results_with_new_query(const vc_stage *stage, const vc_observer *observers,
                                        uint32_t count, uint32_t first, uint64_t *hashes) {
    vc_query *query = nullptr;
    const bool has_query = vc_query_create(stage, &query, nullptr) == VC_OK;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t observer_index = (first + i) % count;
        vc_ids visible;
        bool has_succeeded = has_query && vc_query_run(query, &observers[observer_index], &visible,
                                                       nullptr) == VC_OK;
        hashes[observer_index] = has_succeeded ? vci_hash_ids(visible) : 0;
    }
    vc_query_destroy(query);
}

void vci_check_purity(test_run *run, test_stage *tested, const vc_observer *observer) {
    size_t request_count = tested->heap.request_count;
    vc_ids repeated;
    CALL_OR_RETURN(run, tested, vc_query_run(tested->query, observer, &repeated, &error));
    CHECK_THAT(run, tested, VC_CHECK_PURE, tested->heap.request_count == request_count,
               "a warm query allocates");
    CHECK_THAT(run, tested, VC_CHECK_PURE, vci_hash_ids(repeated) == tested->result_hash,
               "the same query, run again, gives a different result");
    uint64_t new_query_hash = 0;
    hash_results_with_new_query(tested->stage, observer, 1, 0, &new_query_hash);
    CHECK_THAT(run, tested, VC_CHECK_PURE, new_query_hash == tested->result_hash,
               "the result depends on earlier queries: a new vc_query gives a different one");
}

static void check_polyline_is_finite(void *is_finite, vc_ink, const float *points, uint32_t count) {
    for (uint32_t i = 0; i < 3 * count; i++) *(bool *)is_finite &= isfinite(points[i]) != 0;
}

static void check_image_is_finite(void *is_finite, const float *pixels, uint32_t width,
                                  uint32_t height) {
    if (width && height) *(bool *)is_finite &= isfinite(pixels[(size_t)width * height - 1]) != 0;
}

void vci_check_explanations(test_run *run, test_stage *tested, const vc_observer *observer) {
    uint32_t limit = vc_stage_id_limit(tested->stage), explained_count = 0;
    uint64_t random_state = run->reference.view_volume.view->seed;
    uint32_t first = rng_below(&random_state, limit);
    for (uint32_t i = 0; i < limit && explained_count < EXPLAINED_ENTITY_COUNT; i++) {
        uint32_t id = (first + i) % limit;
        if (run->reference.visibility[id] < IN_VOLUME) continue;
        vc_explanation explanation;
        CALL_OR_RETURN(run, tested,
                       vc_query_explain(tested->query, observer, id, &explanation, &error));
        CHECK_THAT(run, tested, VC_CHECK_EXPLAIN, explanation.visible == run->kept[id],
                   "entity %u is %s, but its explanation is \"%.200s\"", id,
                   run->kept[id] ? "returned" : "culled", explanation.text);
        explained_count++;
    }
    if (tested->role != STANDALONE) return;
    bool is_finite = true;
    vc_canvas canvas = {check_polyline_is_finite, check_image_is_finite, &is_finite};
    CALL_OR_RETURN(run, tested,
                   vc_query_draw(tested->query, observer, tested->scheme, &canvas, &error));
    CHECK_THAT(run, tested, VC_CHECK_EXPLAIN, is_finite,
               "its drawing has a number that is not finite");
}

// The state that the tasks of the thread check share.
typedef struct concurrent_queries {
    const vc_stage *stage;
    const vc_observer *observers;
    uint32_t count;
    uint64_t expected_hashes[MAX_OBSERVER_COUNT];
    atomic_bool has_mismatch;
} concurrent_queries;

static void run_concurrent_task(void *argument, uint32_t index, uint32_t) {
    concurrent_queries *queries = argument;
    for (int repeat = 0; repeat < REPEATS_PER_TASK; repeat++) {
        uint64_t hashes[MAX_OBSERVER_COUNT];
        hash_results_with_new_query(queries->stage, queries->observers, queries->count, index,
                                    hashes);
        for (uint32_t i = 0; i < queries->count; i++)
            if (hashes[i] != queries->expected_hashes[i]) queries->has_mismatch = true;
    }
}

void vci_check_threads(test_run *run, test_stage *tested) {
    concurrent_queries queries = {.stage = tested->stage, .observers = run->observers};
    queries.count =
        run->observer_count < MAX_OBSERVER_COUNT ? run->observer_count : MAX_OBSERVER_COUNT;
    vci_set_child_activity(run->job, run->result, "in concurrent queries", tested->message_suffix);
    hash_results_with_new_query(queries.stage, queries.observers, queries.count, 0,
                                queries.expected_hashes);
    vc_jobs jobs = vc_pool_jobs(run->pool);
    vc_jobs_run(&jobs, run_concurrent_task, &queries, CONCURRENT_TASK_COUNT);
    CHECK_THAT(run, tested, VC_CHECK_THREADS, !queries.has_mismatch,
               "queries that run at the same time give different results than they do alone");
}

// Detects leaks of memory that is not from the host: the process grows each time that the scheme is
// recreated.
void vci_check_malloc_leaks(test_run *run, test_stage *tested) {
    size_t previous_malloc_bytes = 0, previous_host_bytes = SIZE_MAX;
    for (int restart = 0; restart <= RESTART_COUNT; restart++) {
        vci_set_child_activity(run->job, run->result, "when it was started again", "");
        CALL_OR_RETURN(run, tested,
                       vc_stage_set_chain(tested->stage, run->job->desc->plugin, &error));
        hash_results_with_new_query(tested->stage, run->observers, 1, 0, &(uint64_t){});
        size_t malloc_bytes = vci_get_malloc_byte_count();
        if (malloc_bytes <= previous_malloc_bytes || tested->heap.byte_count > previous_host_bytes)
            return;
        previous_malloc_bytes = malloc_bytes;
        previous_host_bytes = tested->heap.byte_count;
    }
    vci_record_check_failure(run, tested, VC_CHECK_LEAKS,
                             "malloc's heap grew in each of %d restarts of the scheme",
                             RESTART_COUNT);
}
