// A sweep first computes a conservative bound of every row. Then, while the budget lasts, a search
// tightens the rows, cheapest first. Rows are processed in batches, and each reads only what
// earlier batches wrote, so the result does not depend on which thread finishes first.
#include "level/bake/pvs/pvs.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "level/bake/pvs/row.h"
#include "level/bake/pvs/sweep.h"
#include "level/bake/pvs/transpose.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A batch has enough rows to keep many cores busy, and few enough that later rows use the results
// of earlier ones and that progress is reported often.
constexpr uint32_t TARGET_BATCH_COUNT = 64;
constexpr uint32_t MIN_BATCH_SIZE = 16;
constexpr uint32_t MAX_BATCH_SIZE = 64;

// The default budgets of the search, in portal tests: for each cluster of a level, at least for a
// whole level, and for one portal into one cluster.
constexpr double CLUSTER_BUDGET = 8'000;
constexpr double MIN_LEVEL_BUDGET = 2e7;
constexpr double PAIR_BUDGET = 1'500;
// The default budget of the sweep. It takes minutes, and only a huge, open level exhausts it.
constexpr double SWEEP_BUDGET = 1e10;

// The sweep's part of the reported progress.
constexpr double SWEEP_PROGRESS_FRACTION = 0.4;

typedef struct row_task {
    uint32_t cluster;
    uint32_t visible_count; // In its row after the sweep, which predicts the cost of its search.
    uint64_t test_count;
    bool is_complete;
} row_task;

typedef struct pvs_worker {
    alignas(64) sweep_scratch scratch; // Aligned to prevent false sharing.
    row_worker searcher;
} pvs_worker;

typedef struct pvs_builder {
    const pvs_desc *desc;
    pvs_state state;
    sweep_class_graph classes[SWEEP_CLASS_COUNT];
    const sweep_kernels *kernels;
    pvs_worker *workers;
    uint32_t worker_count;
    row_task *tasks;
    // A range of clusters in the sweep, and of `tasks` in the search.
    uint32_t batch_start, batch_size;
    uint64_t *results; // The rows of the current batch.
    uint64_t start_ns;
    double budget; // Of the search, in portal tests.
    bool is_sweep_budget_spent;
} pvs_builder;

static uint64_t *get_row(const pvs_builder *builder, uint32_t cluster) {
    return builder->state.rows + cluster * builder->state.row_word_count;
}

static uint32_t count_batch_rows(const pvs_builder *builder) {
    uint32_t remaining_count = builder->state.graph.cluster_count - builder->batch_start;
    return remaining_count < builder->batch_size ? remaining_count : builder->batch_size;
}

static vc_status report_progress(const pvs_builder *builder, double done_fraction,
                                 vc_error *error) {
    const pvs_desc *desc = builder->desc;
    if (desc->seconds > 0)
        done_fraction = fmax(done_fraction, (double)(vci_get_time_ns() - builder->start_ns) * 1e-9 /
                                                desc->seconds);
    if (!desc->progress || desc->progress(desc->user, fmin(done_fraction, 1))) return VC_OK;
    return vci_set_error(error, VC_ERROR_CANCELLED, "the PVS was cancelled");
}

static void sweep_row(void *argument, uint32_t index, uint32_t worker_index) {
    const pvs_builder *builder = argument;
    const cluster_graph *graph = &builder->state.graph;
    uint32_t source = builder->batch_start + index;
    uint64_t *row = get_row(builder, source);
    if (builder->is_sweep_budget_spent || vci_get_time_ns() >= builder->state.deadline_ns) {
        memset(row, 0xFF, builder->state.row_word_count * sizeof *row);
        row[builder->state.row_word_count - 1] >>= -graph->cluster_count % 64;
        return;
    }
    bitset_insert(row, source);
    for (uint32_t i = graph->exits.first_portal[source]; i < graph->exits.first_portal[source + 1];
         i++)
        bitset_insert(row, graph->exits.target_clusters[i]);
    for (int i = 0; i < SWEEP_CLASS_COUNT; i++)
        builder->kernels->sweep_class(&builder->classes[i], source, graph->epsilon,
                                      &builder->workers[worker_index].scratch, row);
}

// If all portals are two-way, a pair of clusters is hidden if either of its rows says so.
static void intersect_with_transpose(const pvs_builder *builder) {
    uint32_t cluster_count = builder->state.graph.cluster_count;
    for (uint32_t block_row = 0; block_row < builder->state.row_word_count; block_row++)
        for (uint32_t block_column = 0; block_column < builder->state.row_word_count;
             block_column++) {
            uint64_t block[64] = {};
            for (uint32_t i = 0; i < 64 && 64 * block_row + i < cluster_count; i++)
                block[i] = get_row(builder, 64 * block_row + i)[block_column];
            transpose_bit_matrix(block);
            for (uint32_t i = 0; i < 64 && 64 * block_column + i < cluster_count; i++)
                get_row(builder, 64 * block_column + i)[block_row] &= block[i];
        }
}

static int compare_by_visible_count(const void *left, const void *right) {
    const row_task *a = left, *b = right;
    if (a->visible_count != b->visible_count) return a->visible_count < b->visible_count ? -1 : 1;
    return (a->cluster > b->cluster) - (a->cluster < b->cluster);
}

static void search_row(void *argument, uint32_t index, uint32_t worker_index) {
    const pvs_builder *builder = argument;
    row_task *task = &builder->tasks[builder->batch_start + index];
    row_worker *searcher = &builder->workers[worker_index].searcher;
    task->is_complete = vci_compute_pvs_row(
        searcher, task->cluster, builder->results + index * builder->state.row_word_count);
    task->test_count = searcher->search.test_count;
}

static void store_result(pvs_builder *builder, const row_task *task, const uint64_t *result) {
    uint64_t *row = get_row(builder, task->cluster);
    for (size_t word = 0; word < builder->state.row_word_count; word++) {
        uint64_t hidden = row[word] & ~result[word];
        row[word] &= result[word];
        while (hidden && builder->state.graph.is_symmetric)
            bitset_remove(get_row(builder, (uint32_t)(64 * word) + pop_lowest_bit(&hidden)),
                          task->cluster);
    }
    if (task->is_complete) bitset_insert(builder->state.complete_rows, task->cluster);
}

static vc_status tighten_rows(pvs_builder *builder, vc_error *error) {
    pvs_state *state = &builder->state;
    uint32_t cluster_count = state->graph.cluster_count;
    for (uint32_t i = 0; i < cluster_count; i++) {
        builder->tasks[i].cluster = i;
        for (size_t word = 0; word < state->row_word_count; word++)
            builder->tasks[i].visible_count +=
                (uint32_t)__builtin_popcountll(get_row(builder, i)[word]);
    }
    qsort(builder->tasks, cluster_count, sizeof *builder->tasks, compare_by_visible_count);
    double spent_count = 0;
    for (builder->batch_start = 0;
         builder->batch_start < cluster_count && spent_count < builder->budget &&
         vci_get_time_ns() < state->deadline_ns;
         builder->batch_start += builder->batch_size) {
        vc_jobs_run(&builder->desc->jobs, search_row, builder, count_batch_rows(builder));
        for (uint32_t i = 0; i < count_batch_rows(builder); i++) {
            store_result(builder, &builder->tasks[builder->batch_start + i],
                         builder->results + i * state->row_word_count);
            spent_count += (double)builder->tasks[builder->batch_start + i].test_count;
        }
        double done_fraction =
            fmax(spent_count / builder->budget, (double)builder->batch_start / cluster_count);
        RETURN_IF_ERROR(report_progress(
            builder, SWEEP_PROGRESS_FRACTION + (1 - SWEEP_PROGRESS_FRACTION) * done_fraction,
            error));
    }
    return report_progress(builder, 1, error);
}

static bool allocate_builder(pvs_builder *builder, memory_arena *arena) {
    pvs_state *state = &builder->state;
    uint32_t cluster_count = state->graph.cluster_count;
    builder->worker_count = builder->desc->jobs.run ? builder->desc->jobs.workers : 1;
    size_t row_word_count = state->row_word_count = bitset_word_count(cluster_count);
    builder->batch_size = cluster_count / TARGET_BATCH_COUNT > MIN_BATCH_SIZE
                              ? cluster_count / TARGET_BATCH_COUNT
                              : MIN_BATCH_SIZE;
    if (builder->batch_size > MAX_BATCH_SIZE) builder->batch_size = MAX_BATCH_SIZE;
    state->rows = vci_arena_allocate(arena, cluster_count, row_word_count * sizeof(uint64_t));
    state->complete_rows = vci_arena_allocate(arena, row_word_count, sizeof(uint64_t));
    builder->results =
        vci_arena_allocate(arena, builder->batch_size, row_word_count * sizeof(uint64_t));
    builder->tasks = vci_arena_allocate(arena, cluster_count, sizeof *builder->tasks);
    builder->workers = vci_arena_allocate(arena, builder->worker_count, sizeof *builder->workers);
    for (uint32_t i = 0; !arena->failed && i < builder->worker_count; i++) {
        builder->workers[i].scratch = (sweep_scratch){
            .intervals = vci_arena_allocate(arena, cluster_count, sizeof(slope_intervals)),
            .pending = vci_arena_allocate(arena, row_word_count, sizeof(uint64_t)),
            .reached = vci_arena_allocate(arena, row_word_count, sizeof(uint64_t)),
            .row_word_count = row_word_count};
        vci_init_row_worker(&builder->workers[i].searcher, state, arena);
    }
    return !arena->failed && vci_build_sweep_classes(&state->graph, arena, builder->classes);
}

static vc_status build_rows(pvs_builder *builder, memory_arena *arena, vc_error *error) {
    const pvs_desc *desc = builder->desc;
    pvs_state *state = &builder->state;
    double effort = desc->effort > 0 ? desc->effort : 1;
    double scale = desc->seconds > 0 && !(desc->effort > 0) ? INFINITY : effort;
    builder->budget = scale * fmax(MIN_LEVEL_BUDGET, CLUSTER_BUDGET * desc->bsp->cluster_count);
    state->pair_budget = (uint64_t)(PAIR_BUDGET * fmin(fmax(effort, 1), 0x1p32));
    state->deadline_ns = desc->seconds > 0
                             ? builder->start_ns + (uint64_t)fmin(desc->seconds * 1e9, 0x1p62)
                             : UINT64_MAX;
    vc_simd simd = desc->simd ? desc->simd : vc_simd_best();
    state->kernels = SIMD_SELECT(simd, vci_beam_kernels);
    builder->kernels = SIMD_SELECT(simd, vci_sweep_kernels);
    RETURN_IF_ERROR(vci_build_cluster_graph(desc->bsp, desc->portals, arena, &state->graph, error));
    if (!allocate_builder(builder, arena)) return vci_set_memory_error(error);
    // Limits a batch's duration, so that progress and cancellation respond in any level.
    state->row_budget = (uint64_t)fmin(scale * MIN_LEVEL_BUDGET / builder->batch_size, 0x1p62);

    uint32_t cluster_count = state->graph.cluster_count;
    for (builder->batch_start = 0; builder->batch_start < cluster_count;
         builder->batch_start += builder->batch_size) {
        vc_jobs_run(&desc->jobs, sweep_row, builder, count_batch_rows(builder));
        uint64_t spent_count = 0;
        for (uint32_t i = 0; i < builder->worker_count; i++)
            spent_count += builder->workers[i].scratch.test_count;
        builder->is_sweep_budget_spent = (double)spent_count > SWEEP_BUDGET * fmax(scale, 1);
        RETURN_IF_ERROR(report_progress(
            builder, SWEEP_PROGRESS_FRACTION * builder->batch_start / cluster_count, error));
    }
    if (state->graph.is_symmetric) intersect_with_transpose(builder);
    return tighten_rows(builder, error);
}

vc_status vci_compute_pvs(const pvs_desc *desc, uint8_t *rows, vc_error *error) {
    memory_arena arena = {.allocator = desc->allocator};
    pvs_builder builder = {.desc = desc, .start_ns = vci_get_time_ns()};
    vc_status status = build_rows(&builder, &arena, error);
    uint32_t cluster_count = desc->bsp->cluster_count, row_size = (cluster_count + 7) / 8;
    for (uint32_t row = 0; status == VC_OK && row < cluster_count; row++)
        for (uint32_t i = 0; i < row_size; i++)
            *rows++ = (uint8_t)(get_row(&builder, row)[i / 8] >> i % 8 * 8);
    vci_arena_free(&arena);
    return status;
}
