#include "plugins/occlusion/mesh_cache.h"

#include "plugins/occlusion/tuning.h"

// One parallel loop builds this many meshes at most. It starts once each worker has so many
// triangles, and at least one mesh.
constexpr uint32_t MAX_JOB_COUNT = 128;
constexpr size_t TRIANGLES_PER_WORKER = 16384;

typedef struct build_job {
    const vc_model *model;
    const float *triangles;
    uint32_t triangle_count;
    size_t offset; // of its workspace
} build_job;

typedef struct build_queue {
    build_job jobs[MAX_JOB_COUNT];
    uint32_t job_count;
    size_t triangle_count, size, capacity;
    char *memory;
} build_queue;

static void run_build_job(void *argument, uint32_t index, uint32_t) {
    const build_queue *queue = argument;
    const build_job *job = &queue->jobs[index];
    vci_build_cluster_mesh(queue->memory + job->offset, job->triangles, job->triangle_count,
                           (cluster_options){CLUSTER_TRIANGLE_COUNT, 1});
}

// Allocators need not be thread-safe, so all allocation happens before and after the loop.
static bool flush_queue(build_queue *queue, const vc_host *host, const vc_allocator *allocator) {
    if (queue->job_count == 0) return true;
    if (queue->size > queue->capacity) {
        vci_free(allocator, queue->memory);
        queue->capacity = queue->size;
        queue->memory = vci_reallocate(allocator, nullptr, queue->capacity);
        if (queue->memory == nullptr) return false;
    }
    host->jobs.run(host->jobs.user, run_build_job, queue, queue->job_count);
    for (const build_job *job = queue->jobs; job < queue->jobs + queue->job_count; job++) {
        const cluster_mesh *mesh = (const cluster_mesh *)(queue->memory + job->offset);
        if (!host->add_model_cache(job->model, CLUSTER_MESH_KEY, mesh, mesh->size)) return false;
    }
    queue->job_count = 0;
    queue->triangle_count = queue->size = 0;
    return true;
}

static bool is_queued(const build_queue *queue, const vc_model *model) {
    for (uint32_t i = 0; i < queue->job_count; i++)
        if (queue->jobs[i].model == model) return true;
    return false;
}

bool vci_cache_cluster_meshes(const vc_host *host, const vc_allocator *allocator,
                              const uint32_t *ids, uint32_t count) {
    build_queue queue;
    queue.job_count = 0;
    queue.triangle_count = queue.size = queue.capacity = 0;
    queue.memory = nullptr;
    bool is_ok = true;
    for (uint32_t i = 0; is_ok && i < count; i++) {
        vc_shape shape;
        host->get_occluder_mesh(host, ids[i], &shape);
        if (shape.triangle_count == 0 || host->find_model_cache(shape.model, CLUSTER_MESH_KEY) ||
            is_queued(&queue, shape.model))
            continue;
        queue.jobs[queue.job_count++] =
            (build_job){shape.model, shape.triangles, shape.triangle_count, queue.size};
        queue.size += vci_get_cluster_workspace_size(shape.triangle_count);
        queue.triangle_count += shape.triangle_count;
        if (queue.job_count == MAX_JOB_COUNT ||
            (queue.job_count >= host->jobs.workers &&
             queue.triangle_count >= TRIANGLES_PER_WORKER * host->jobs.workers))
            is_ok = flush_queue(&queue, host, allocator);
    }
    is_ok = is_ok && flush_queue(&queue, host, allocator);
    vci_free(allocator, queue.memory);
    return is_ok;
}

cluster_mesh *vci_create_cluster_mesh(const vc_allocator *allocator, const float *triangles,
                                      uint32_t triangle_count, cluster_options options) {
    void *workspace =
        vci_reallocate(allocator, nullptr, vci_get_cluster_workspace_size(triangle_count));
    if (workspace == nullptr) return nullptr;
    const cluster_mesh *built =
        vci_build_cluster_mesh(workspace, triangles, triangle_count, options);
    cluster_mesh *mesh = vci_reallocate(allocator, nullptr, built->size);
    if (mesh != nullptr) memcpy(mesh, built, built->size);
    vci_free(allocator, workspace);
    return mesh;
}
