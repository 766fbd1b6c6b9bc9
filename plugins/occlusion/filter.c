// Tests Cells and entities against the frame.
#include "plugins/occlusion/scheme.h"
#include "plugins/occlusion/tuning.h"

// A Cell's bounds grow by this fraction of their largest coordinate, so that rounding never hides a
// Cell and keeps an entity in it.
constexpr float CELL_RELATIVE_PADDING = 0x1p-16F;

constexpr uint32_t MAX_FILTER_JOBS = 64;

typedef struct filter_job {
    const occlusion *scheme;
    const screen *view;
    uint32_t *ids, count, ids_per_job;
    uint32_t kept_counts[MAX_FILTER_JOBS];
} filter_job;

static vc_box pad_cell_bounds(vc_box box) {
    const float padding = CELL_RELATIVE_PADDING * aabb_max_abs_coordinate(&box);
    for (int k = 0; k < 3; k++) {
        box.min[k] = max_float(box.min[k] - padding, -FLT_MAX);
        box.max[k] = min_float(box.max[k] + padding, FLT_MAX);
    }
    return box;
}

void vci_classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                        uint32_t count, uint8_t *visibilities) {
    const occlusion *scheme = self;
    const vc_host *host = scheme->cells.host;
    const frame *f = vci_render_frame(scheme, pass);
    memset(visibilities, f->draw_count == 0 ? VC_FULLY_VISIBLE : VC_PARTLY_VISIBLE, count);
    for (uint32_t first = 0; f->draw_count > 0 && first < count; first += VC_LANES) {
        alignas(64) vc_block boxes = {};
        uint32_t lanes = 0;
        for (uint32_t lane = 0; lane < VC_LANES && first + lane < count; lane++) {
            vc_box box;
            if (!host->content(host, cells[first + lane], &box)) continue;
            box = pad_cell_bounds(box);
            block_set_aabb(&boxes, lane, &box);
            lanes |= 1U << lane;
        }
        screen_rects rects;
        for (lanes &= ~scheme->kernels->test_rects(&f->view, &boxes, lanes, &rects); lanes != 0;
             lanes &= lanes - 1)
            visibilities[first + (uint32_t)__builtin_ctz(lanes)] = VC_INVISIBLE;
    }
}

// `ids` has VC_LANES entries to spare.
static uint32_t filter_ids(const occlusion *scheme, const screen *view, uint32_t *ids,
                           uint32_t count) {
    count = scheme->kernels->test_ids(view, scheme->cells.host->world->boxes, ids, count);
    return scheme->tests_triangles ? vci_filter_by_triangles(scheme, view, ids, count) : count;
}

// Works on a copy, since the kernels write past the ids that they keep.
static void run_filter_job(void *argument, uint32_t index, uint32_t) {
    constexpr uint32_t COPY_SIZE = 1024;
    filter_job *job = argument;
    const uint32_t start = index * job->ids_per_job;
    const uint32_t end =
        job->count - start < job->ids_per_job ? job->count : start + job->ids_per_job;
    uint32_t kept_count = 0, ids[COPY_SIZE + VC_LANES];
    for (uint32_t first = start; first < end; first += COPY_SIZE) {
        uint32_t count = end - first < COPY_SIZE ? end - first : COPY_SIZE;
        memcpy(ids, job->ids + first, count * sizeof *ids);
        count = filter_ids(job->scheme, job->view, ids, count);
        memcpy(job->ids + start + kept_count, ids, count * sizeof *ids);
        kept_count += count;
    }
    job->kept_counts[index] = kept_count;
}

uint32_t vci_filter_entities(const void *self, const vc_pass *pass, uint32_t *ids, uint32_t count) {
    const occlusion *scheme = self;
    const frame *f = vci_render_frame(scheme, pass);
    if (f->draw_count == 0) return count;
    const vc_jobs *jobs = &scheme->cells.host->jobs;
    // After a frame of several strips the workers are awake, so that even a short list gains.
    const uint32_t min_job_size =
        f->layout.strip_count > 1 ? JOB_ENTITY_COUNT : 32 * JOB_ENTITY_COUNT;
    if (jobs->workers < 2 || count <= min_job_size) return filter_ids(scheme, &f->view, ids, count);
    const uint32_t share = count / MAX_FILTER_JOBS + 1;
    filter_job job = {scheme, &f->view, ids, count, share > min_job_size ? share : min_job_size};
    const uint32_t job_count = (count - 1) / job.ids_per_job + 1;
    jobs->run(jobs->user, run_filter_job, &job, job_count);
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < job_count; kept_count += job.kept_counts[i++])
        memmove(ids + kept_count, ids + i * job.ids_per_job, job.kept_counts[i] * sizeof *ids);
    return kept_count;
}
