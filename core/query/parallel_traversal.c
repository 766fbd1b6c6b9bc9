// Divides a store into subtrees and ranges of the dynamic list, and culls each in a task.
#include "core/query/parallel_traversal.h"

#include <stdatomic.h>
#include <string.h>

constexpr uint32_t MAX_CELL_TASK_COUNT = 2048;
// A task covers at most 1/N of the entities, but that limit is at least MIN_TASK_SIZE.
constexpr uint32_t TASK_SIZE_DIVISOR = 256;
constexpr uint32_t MIN_TASK_SIZE = 16'384;
// A dynamic entity takes at least this many times as long as one in the tree.
constexpr uint32_t DYNAMIC_ENTITY_WEIGHT = 2;

// What the tasks of one traversal share.
typedef struct task_context {
    const entity_store *store;
    const cell_traversal *traversal;
    const uint32_t
        *cells; // The subtree of each of the first tasks; the others take the dynamic list.
    uint32_t cell_count;
    uint32_t *worker_buffers, buffer_capacity; // One buffer of ids for each worker.
    uint32_t *out;
    atomic_uint out_count, visited_cell_count;
} task_context;

static uint32_t get_max_task_size(const entity_store *store) {
    uint32_t max_size = store_get_entity_count(store) / TASK_SIZE_DIVISOR / VC_LANES * VC_LANES;
    return max_size > MIN_TASK_SIZE ? max_size : MIN_TASK_SIZE;
}

size_t vci_get_parallel_scratch_count(const entity_store *store, const vc_jobs *jobs) {
    return MAX_CELL_TASK_COUNT + (size_t)jobs->workers * (get_max_task_size(store) + VC_LANES);
}

// A task's offset in `out` depends on its count, so it first collects its ids in its worker's
// buffer, which stays in that core's cache.
static void run_task(void *argument, uint32_t index, uint32_t worker) {
    task_context *context = argument;
    cell_traversal traversal = {.nodes = context->traversal->nodes,
                                .volume = context->traversal->volume};
    uint32_t *ids = context->worker_buffers + (size_t)worker * context->buffer_capacity;
    uint32_t count = 0, max_size = context->buffer_capacity - VC_LANES;
    if (index < context->cell_count)
        count = context->store->kernels->traverse(
            &traversal, (cell_visit){context->cells[index], volume_test_mask(traversal.volume)},
            ids);
    else {
        uint32_t first = (index - context->cell_count) * max_size,
                 remaining_count = context->store->dynamic_list.slot_count - first;
        count =
            store_cull_dynamic_list(context->store, traversal.volume, first,
                                    remaining_count < max_size ? remaining_count : max_size, ids);
    }
    memcpy(context->out + atomic_fetch_add(&context->out_count, count), ids, count * sizeof *ids);
    context->visited_cell_count += traversal.visited_cell_count;
}

uint32_t vci_traverse_in_parallel(const entity_store *store, const vc_jobs *jobs,
                                  cell_traversal *traversal, uint32_t *scratch, uint32_t *out) {
    const cell_node *nodes = traversal->nodes;
    uint32_t *cells = scratch, queue_end = 1, cell_task_count = 0, count = 0, task_entity_count = 0;
    uint32_t max_size = get_max_task_size(store), tests = volume_test_mask(traversal->volume);
    cells[0] = VC_ROOT;
    // `cells` is a breadth-first queue. Cells that are small enough to be tasks are moved to its
    // front; the entities of larger ones are culled here.
    for (uint32_t next = 0; next < queue_end; next++) {
        const cell_node *node = &nodes[cells[next]];
        if (store->kernels->classify_aabb(traversal->volume, tests, &node->bounds) == VC_INVISIBLE)
            continue;
        if (node->subtree_count <= max_size) {
            cells[cell_task_count++] = cells[next];
            task_entity_count += node->subtree_count;
            continue;
        }
        traversal->skip_descendants = node->children.slot_count <= MAX_CELL_TASK_COUNT - queue_end;
        count += store->kernels->traverse(traversal, (cell_visit){cells[next], tests}, out + count);
        for (uint32_t i = 0; traversal->skip_descendants && i < node->children.slot_count; i++)
            queue_end += (cells[queue_end] = packed_bvh_get_ids(&node->children)[i]) != VC_NONE;
    }
    traversal->skip_descendants = false;
    task_context context = {store,
                            traversal,
                            cells,
                            cell_task_count,
                            scratch + MAX_CELL_TASK_COUNT,
                            max_size + VC_LANES,
                            out,
                            count,
                            0};
    bool should_use_workers =
        task_entity_count + (uint64_t)DYNAMIC_ENTITY_WEIGHT * store->dynamic_list.slot_count >=
        PARALLEL_ENTITY_THRESHOLD / 2;
    vc_jobs_run(should_use_workers ? jobs : nullptr, run_task, &context,
                cell_task_count + (store->dynamic_list.slot_count + max_size - 1) / max_size);
    traversal->visited_cell_count += context.visited_cell_count;
    return context.out_count;
}
